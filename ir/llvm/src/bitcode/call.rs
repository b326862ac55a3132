//! The records of calls.

use super::{
    Decoder, Source, attributes::convention, body::Instruction, codes::constant, instruction::float_flags,
    metadata::View, stream::Fields, values::Value,
};
use crate::{
    emit::{Argument, Call, Intrinsic, Val},
    metadata::{Metadata, Node},
    types::Ty,
};
use lanec_ir::{CallFlags, EntityRef, InlineAsm, Result, Space};
use smallvec::SmallVec;

// The bits of a call's second field.
const TAIL: u64 = 1;
const CONVENTION: u64 = 0x3ff << 1;
const MUST_TAIL: u64 = 1 << 14;
const HAS_FLOAT_FLAGS: u64 = 1 << 17;

pub(super) fn result_type(source: &Source, mut fields: Fields) -> Result<Ty> {
    let [_, bits] = fields.numbers()?;
    fields.take((bits & HAS_FLOAT_FLAGS != 0).into())?;
    Ok(source.type_list.take_function(&mut fields)?.result)
}

impl Decoder<'_> {
    pub(super) fn call(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Val> {
        let (source, [list, bits]) = (self.source, fields.numbers()?);
        let flags = float_flags(if bits & HAS_FLOAT_FLAGS != 0 { fields.optional() } else { None }) | at.notes.flags;
        let (list, ty) = (fields.look_up(&source.attributes, list)?, source.type_list.take_function(fields)?);
        let callee = at.typed_source(fields)?;
        let intrinsic = if let Value::Intrinsic(index) = self.find(callee) {
            Some(source.intrinsics[index as usize])
        } else {
            None
        };
        let is_ignored = matches!(intrinsic, Some((Intrinsic::Ignored, _)));
        if at.has_bundle && !is_ignored {
            return Err(self.emit.unsupported("operand bundles are not supported"));
        }
        if let Some((Intrinsic::Target, name)) = intrinsic.filter(|_| ty.params.contains(&Ty::Opaque)) {
            return Err(self.emit.unknown_intrinsic(name));
        }
        let asm = self.asm(callee)?;
        let pointer = Ty::Plain(source.family.pointer_to(Space::FLAT));
        let address = if intrinsic.is_none() && asm.is_none() { self.typed(callee, pointer)? } else { Val::VOID };

        let mut arguments = SmallVec::<[Argument; 6]>::new();
        let (register, params) = match (intrinsic, &ty.params[..]) {
            (Some((Intrinsic::NamedRegister, _)), [Ty::Opaque, rest @ ..]) => (Some(at.source(fields)?), rest),
            (_, params) => (None, params),
        };
        while !is_ignored && (arguments.len() < params.len() || ty.variadic && !fields.rest.is_empty()) {
            let value = match params.get(arguments.len()) {
                Some(&ty) => self.typed(at.source(fields)?, ty)?,
                None => self.value(at.typed_source(fields)?)?,
            };
            arguments.push(Argument { value, attributes: list.at(arguments.len() + 1)? });
        }
        let (mut traits, convention) = (list.traits, convention((bits & CONVENTION) >> 1, fields.origin)?);
        traits.flags.set(CallFlags::TAIL, bits & (TAIL | MUST_TAIL) != 0);
        traits.flags.set(CallFlags::MUST_TAIL, bits & MUST_TAIL != 0);
        let (variadic, result, result_attributes) = (ty.variadic, ty.result, list.at(0)?);
        let call = Call { convention, variadic, flags, traits, result, result_attributes, arguments: &arguments };
        match (intrinsic, asm) {
            _ if let Some(node) = register => {
                let view = View {
                    bytes: source.bytes,
                    tables: [&source.metadata, self.metadata],
                    values: [&source.values, self.own],
                };
                self.emit.named_register(&view.items(Node(node as u32))?, &call)
            }
            (Some((intrinsic, name)), _) => self.emit.intrinsic(intrinsic, name, &call),
            (_, Some((asm, side_effects))) => self.emit.asm(asm, side_effects, &call),
            _ => {
                let address = self.emit.leaves(address)[0];
                let traits =
                    address.as_symbol().map_or(traits, |symbol| traits.and(source.functions[symbol.index()].1));
                self.emit.call(address, &Call { traits, ..call })
            }
        }
    }

    /// The text of the value `id`, and whether that has side effects, if it is inline assembly.
    fn asm(&mut self, id: u64) -> Result<Option<(InlineAsm, bool)>> {
        let Some(asm) = self.compound(id)?.filter(|found| found.code == constant::ASM) else { return Ok(None) };
        let mut fields = Fields { rest: &asm.numbers, origin: self.emit.out.origin };
        let [_, bits] = fields.numbers()?;
        let mut text = || fields.number().and_then(|length| fields.text(length));
        Ok(Some((InlineAsm { template: text()?, constraints: text()? }, bits & 1 != 0)))
    }
}
