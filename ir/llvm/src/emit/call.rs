//! Calls and inline assembly.

use super::{Emitter, Operands, Val};
use crate::{
    attributes::{CallTraits, ParamAttributes},
    metadata::Item,
    types::{Shape, Ty},
};
use lanec_ir::{
    CallFlags, CallSite, Convention, Effects, Flags, Head, InlineAsm, Opcode, Operand, ParamFlags, Result, Signature,
    Type,
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub value: Val,
    pub attributes: ParamAttributes,
}

/// All of a `call` but its callee.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call<'a> {
    pub convention: Convention,
    pub variadic: bool,
    pub flags: Flags,
    pub traits: CallTraits,
    pub result: Ty,
    pub result_attributes: ParamAttributes,
    pub arguments: &'a [Argument],
}

impl Emitter<'_> {
    /// The structure of two fields.
    pub(super) fn pair(&mut self, first: Type, second: Type) -> Result<Ty> {
        self.types.intern(Shape::Struct, &[Ty::Plain(first), Ty::Plain(second)], self.out.origin)
    }

    /// An instruction whose results make up a value of type `result`, if its opcode takes these types.
    #[inline]
    pub(super) fn checked(&mut self, head: impl Into<Head>, result: Ty, sources: &[Operand]) -> Result<Val> {
        let (inst, value) = match result {
            Ty::VOID => (self.out.emit(head, &[], sources), Val::VOID),
            Ty::Plain(ty) => {
                let result = self.out.func.new_value(ty);
                (self.out.emit(head, &[result], sources), result.into())
            }
            _ => {
                let value = self.generate(result, |this, ty, _| this.out.func.new_value(ty))?;
                (self.out.emit(head, &self.leaves(value), sources), value)
            }
        };
        lanec_ir::verify_types(self.out.func, self.module, inst)?;
        Ok(value)
    }

    /// `first`, then the leaves of all arguments.
    pub(super) fn argument_leaves(&self, first: Option<Operand>, call: &Call) -> Operands {
        let mut leaves = Operands::new();
        leaves.extend(first);
        for argument in call.arguments {
            match argument.value {
                Val::Plain(operand) => leaves.push(operand),
                aggregate => leaves.extend(self.leaves(aggregate)),
            }
        }
        leaves
    }

    fn call_site(&self, call: &Call) -> Result<CallSite> {
        let mut signature = Signature { convention: call.convention, variadic: call.variadic, ..Signature::default() };
        signature.params.reserve_exact(call.arguments.len());
        for Argument { value, attributes } in call.arguments {
            attributes.flatten(value.ty(), &self.types, &mut signature.params, self.out.origin)?;
        }
        call.result_attributes.flatten(call.result, &self.types, &mut signature.results, self.out.origin)?;
        let mut effects = call.traits.effects();
        effects.set(Effects::DIVERGENT, self.types.family.is_gpu());
        Ok(CallSite { effects, flags: call.traits.flags, ..CallSite::new(signature) })
    }

    pub fn call(&mut self, callee: Operand, call: &Call) -> Result<Val> {
        let mut site = self.call_site(call)?;
        if let Some(declaration) = callee.as_symbol().and_then(|symbol| self.module[symbol].as_function()) {
            if declaration.signature.convention == Convention::Kernel {
                return Err(self.invalid("a kernel cannot be called"));
            }
            inherit_attributes(&mut site.signature, &declaration.signature);
        }
        let head = Opcode::CALL.with_aux(self.out.func.calls.push(site).as_u32());
        self.checked(head, call.result, &self.argument_leaves(Some(callee), call))
    }

    /// Reads the register that `name` holds the name of, or writes the one argument of `call` to it.
    pub fn named_register(&mut self, name: &[Item], call: &Call) -> Result<Val> {
        let name = match name {
            [Item::Text(name)] if !self.types.family.is_gpu() => name.escape_ascii().to_string().to_ascii_lowercase(),
            _ => return Err(self.unsupported("this target has no registers that can be named")),
        };
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(self.unsupported(format!("the register `{name}` is not supported")));
        }
        let (template, constraints) = match (name == "sp", call.result == Ty::VOID) {
            (true, false) => ("mov $0, sp".to_owned(), "=r"),
            (true, true) => ("mov sp, $0".to_owned(), "r"),
            (false, false) => (format!("mrs $0, {name}"), "=r"),
            (false, true) => (format!("msr {name}, $0"), "r"),
        };
        self.asm(InlineAsm { template, constraints: constraints.to_owned() }, true, call)
    }

    pub fn asm(&mut self, asm: InlineAsm, side_effects: bool, call: &Call) -> Result<Val> {
        let mut site = self.call_site(call)?;
        site.flags -= CallFlags::TAIL;
        site.effects -= Effects::UNKNOWN;
        site.effects.set(Effects::ORDERED, side_effects);
        if side_effects || asm.constraints.contains("~{memory}") || asm.constraints.contains('*') {
            site.effects |= Effects::READS | Effects::WRITES;
        }
        site.asm = Some(Box::new(asm));
        let head = Opcode::ASM.with_aux(self.out.func.calls.push(site).as_u32());
        self.checked(head, call.result, &self.argument_leaves(None, call))
    }
}

/// Gives a direct call the attributes that only its callee's declaration states.
fn inherit_attributes(call: &mut Signature, callee: &Signature) {
    for (ours, theirs) in [(&mut call.params, &callee.params), (&mut call.results, &callee.results)] {
        let pairs = ours.iter_mut().zip(theirs).take_while(|(ours, theirs)| ours.ty == theirs.ty);
        for (ours, theirs) in pairs.filter(|(ours, theirs)| !(ours.flags | theirs.flags).contains(ParamFlags::MEMBER)) {
            if (theirs.flags - ours.flags).contains(ParamFlags::BYVAL) {
                (ours.size, ours.align) = (theirs.size, theirs.align);
            }
            ours.flags |= theirs.flags;
        }
    }
}
