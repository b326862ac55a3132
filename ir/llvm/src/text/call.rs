//! The syntax of calls.

use super::{
    Parser,
    attributes::{convention, function_attribute, is_call_attribute},
    index::Global,
    types::address_space,
};
use crate::{
    attributes::CallTraits,
    emit::{Argument, Call, Intrinsic, Val},
    metadata::Metadata,
};
use lanec_ir::{CallFlags, EntityRef, Error, ErrorKind, InlineAsm, Operand, Result, Space};
use smallvec::SmallVec;

enum Callee<'t> {
    Address(Operand),
    /// An intrinsic, and its name after `llvm.`.
    Intrinsic(Intrinsic, &'t [u8]),
    Asm {
        asm: InlineAsm,
        side_effects: bool,
    },
}

impl<'a> Parser<'a> {
    pub(super) fn call(&mut self, call_flags: CallFlags) -> Result<Val> {
        let (flags, convention) = (self.flags(), convention(&mut self.cursor)?);
        let result_attributes = self.type_parser().param_attributes()?;
        address_space(&mut self.cursor)?;
        let (result, variadic) = (self.ty()?, self.parameter_types()?);
        let (place, callee) = (self.cursor.origin(), self.callee()?);
        let is_ignored = matches!(callee, Callee::Intrinsic(Intrinsic::Ignored, _));
        let mut arguments = SmallVec::<[Argument; 6]>::new();
        let mut register = None;
        if is_ignored {
            self.cursor.skip_group()?;
        } else {
            self.cursor.expect(b'(')?;
            if matches!(callee, Callee::Intrinsic(Intrinsic::NamedRegister, _)) && self.cursor.eat_word("metadata") {
                register = Some(self.source.metadata().node(&mut self.cursor)?);
                self.cursor.eat(b',');
            }
            self.arguments(&mut arguments).map_err(|error| self.blame_callee(&callee, error))?;
        }
        let mut traits = self.call_traits()?;
        traits.flags |= call_flags;
        if self.cursor.peek() == b'[' {
            if !is_ignored {
                return Err(Error::unsupported(self.cursor.origin(), "operand bundles are not supported"));
            }
            self.cursor.skip_group()?;
        }
        let flags = flags | self.notes()?.flags;
        let mut call = Call { convention, variadic, flags, traits, result, result_attributes, arguments: &arguments };
        match callee {
            _ if let Some(node) = register => self.emit.named_register(&self.source.metadata().items(node)?, &call),
            Callee::Intrinsic(intrinsic, name) => {
                if intrinsic == Intrinsic::Target {
                    self.emit.out.origin = place;
                }
                self.emit.intrinsic(intrinsic, name, &call)
            }
            Callee::Asm { asm, side_effects } => self.emit.asm(asm, side_effects, &call),
            Callee::Address(address) => {
                if let Some(symbol) = address.as_symbol() {
                    call.traits = traits.and(self.source.functions[symbol.index()].1);
                }
                self.emit.call(address, &call)
            }
        }
    }

    /// An argument that cannot be read is most likely the metadata of an intrinsic that is not supported either.
    #[cold]
    fn blame_callee(&self, callee: &Callee, error: Error) -> Error {
        match callee {
            Callee::Intrinsic(Intrinsic::Target, name) if error.kind() == ErrorKind::Unsupported => {
                self.emit.unknown_intrinsic(name)
            }
            _ => error,
        }
    }

    /// Passes the optional parameter list of the callee's type, and says whether it is variadic.
    #[inline]
    fn parameter_types(&mut self) -> Result<bool> {
        let mut variadic = false;
        if self.cursor.eat(b'(') {
            while !self.cursor.eat(b')') {
                variadic = self.cursor.peek_word() == b"...";
                self.cursor.skip_group()?;
            }
        }
        Ok(variadic)
    }

    fn callee(&mut self) -> Result<Callee<'a>> {
        let pointer = self.emit.types.family.pointer_to(Space::FLAT);
        if self.cursor.rest().starts_with(b"@llvm.") || self.cursor.rest().starts_with(b"@\"llvm.") {
            let mut ahead = self.cursor;
            let name = ahead.name()?;
            let spelling = name.bytes(ahead.text);
            let intrinsic = match self.source.index.globals.get(ahead.text, name) {
                Some(&Global::Intrinsic(declared)) => Some(declared),
                Some(Global::Symbol(_)) => None,
                None => Intrinsic::from_symbol(spelling),
            };
            if let Some(intrinsic) = intrinsic {
                self.cursor = ahead;
                return Ok(Callee::Intrinsic(intrinsic, &spelling["llvm.".len()..]));
            }
        }
        if !self.cursor.eat_word("asm") {
            return self.operand(pointer).map(Callee::Address);
        }
        let side_effects = self.cursor.eat_word("sideeffect");
        self.cursor.eat_word("alignstack");
        let template = self.cursor.string()?;
        self.comma()?;
        Ok(Callee::Asm { asm: InlineAsm { template, constraints: self.cursor.string()? }, side_effects })
    }

    /// The arguments after the opening bracket.
    #[inline]
    fn arguments(&mut self, arguments: &mut SmallVec<[Argument; 6]>) -> Result<()> {
        let mut goes_on = !self.cursor.eat(b')');
        while goes_on {
            let ty = self.ty()?;
            let attributes = self.type_parser().param_attributes()?;
            arguments.push(Argument { value: self.value(ty)?, attributes });
            goes_on = self.cursor.goes_on(b')')?;
        }
        Ok(())
    }

    /// The attributes after the arguments.
    #[inline]
    fn call_traits(&mut self) -> Result<CallTraits> {
        let (mut traits, mut in_place) = (CallTraits::default(), Vec::new());
        loop {
            match self.cursor.peek() {
                b'#' if self.cursor.ahead(1).is_ascii_digit() => {
                    traits = self.source.group(&mut self.cursor)?.map_or(traits, |&(_, group)| traits.and(group));
                }
                b'"' | b'a'..=b'z' if self.is_attribute_on_this_line() => {
                    function_attribute(&mut self.cursor, &mut in_place)?
                }
                _ if in_place.is_empty() => return Ok(traits),
                _ => return Ok(traits.and(CallTraits::of(&in_place.into_iter().collect()))),
            }
        }
    }

    fn is_attribute_on_this_line(&self) -> bool {
        let before = &self.cursor.text[..self.cursor.at];
        let starts_line = matches!(before.iter().rfind(|&&byte| byte != b' ' && byte != b'\t'), Some(b'\n' | b'\r'));
        !starts_line && (self.cursor.peek() == b'"' || is_call_attribute(self.cursor.peek_word()))
    }
}
