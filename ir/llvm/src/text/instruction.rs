//! The syntax of instructions, and of the constant expressions that mirror them.

use super::{Parser, types::address_space};
use crate::{
    emit::{Address, Cast, MemoryOptions, Notes, Operands, Val},
    keywords,
    types::{self, Ty},
};
use lanec_ir::{CallFlags, Error, Flags, FloatPredicate, IntPredicate, Opcode, Operand, Ordering, Result};
use smallvec::SmallVec;

#[inline(always)]
fn binary_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"add" => Opcode::ADD,
        b"sub" => Opcode::SUB,
        b"mul" => Opcode::MUL,
        b"udiv" => Opcode::UDIV,
        b"sdiv" => Opcode::SDIV,
        b"urem" => Opcode::UREM,
        b"srem" => Opcode::SREM,
        b"and" => Opcode::AND,
        b"or" => Opcode::OR,
        b"xor" => Opcode::XOR,
        b"shl" => Opcode::SHL,
        b"lshr" => Opcode::LSHR,
        b"ashr" => Opcode::ASHR,
        b"fadd" => Opcode::FADD,
        b"fsub" => Opcode::FSUB,
        b"fmul" => Opcode::FMUL,
        b"fdiv" => Opcode::FDIV,
        b"frem" => Opcode::FREM,
        _ => return None,
    })
}

fn cast_kind(word: &[u8]) -> Option<Cast> {
    Some(Cast::Same(match word {
        b"trunc" => Opcode::TRUNC,
        b"zext" => Opcode::ZEXT,
        b"sext" => Opcode::SEXT,
        b"fptrunc" => Opcode::FPTRUNC,
        b"fpext" => Opcode::FPEXT,
        b"fptoui" => Opcode::FPTOUI,
        b"fptosi" => Opcode::FPTOSI,
        b"uitofp" => Opcode::UITOFP,
        b"sitofp" => Opcode::SITOFP,
        b"bitcast" => Opcode::BITCAST,
        b"addrspacecast" => Opcode::SPACE_CAST,
        b"ptrtoint" | b"ptrtoaddr" => return Some(Cast::PointerToInt),
        b"inttoptr" => return Some(Cast::IntToPointer),
        _ => return None,
    }))
}

fn flag(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nuw" => Flags::NUW,
        b"nsw" | b"nusw" => Flags::NSW,
        b"inbounds" => Flags::INBOUNDS | Flags::NSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"reassoc" => Flags::REASSOC,
        b"fast" => Flags::FAST,
        b"samesign" => Flags::empty(),
        _ => return None,
    })
}

fn atomic_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"xchg" => Opcode::ATOMIC_XCHG,
        b"add" => Opcode::ATOMIC_ADD,
        b"sub" => Opcode::ATOMIC_SUB,
        b"and" => Opcode::ATOMIC_AND,
        b"nand" => Opcode::ATOMIC_NAND,
        b"or" => Opcode::ATOMIC_OR,
        b"xor" => Opcode::ATOMIC_XOR,
        b"min" => Opcode::ATOMIC_SMIN,
        b"max" => Opcode::ATOMIC_SMAX,
        b"umin" => Opcode::ATOMIC_UMIN,
        b"umax" => Opcode::ATOMIC_UMAX,
        b"uinc_wrap" => Opcode::ATOMIC_INC,
        b"udec_wrap" => Opcode::ATOMIC_DEC,
        b"fadd" => Opcode::ATOMIC_FADD,
        b"fsub" => Opcode::ATOMIC_FSUB,
        b"fmin" => Opcode::ATOMIC_FMIN,
        b"fmax" => Opcode::ATOMIC_FMAX,
        _ => return None,
    })
}

fn ordering(word: &[u8]) -> Option<Ordering> {
    Some(match word {
        b"unordered" | b"monotonic" => Ordering::Relaxed,
        b"acquire" => Ordering::Acquire,
        b"release" => Ordering::Release,
        b"acq_rel" => Ordering::AcquireRelease,
        b"seq_cst" => Ordering::Sequential,
        _ => return None,
    })
}

impl Parser<'_> {
    /// An instruction other than a terminator, with its metadata.
    #[inline]
    pub(super) fn instruction(&mut self) -> Result<Val> {
        let (start, word) = (self.cursor, self.cursor.word());
        if let Some(opcode) = binary_opcode(word) {
            let flags = self.flags();
            let ([left, right], notes) = (self.two_operands()?, self.notes()?);
            return self.emit.binary(opcode.with_flags(flags | notes.flags), left, right).map(Val::from);
        }
        let value = match word {
            b"getelementptr" => {
                let flags = self.flags();
                self.address(flags)?.into()
            }
            b"load" => return self.load(),
            b"store" => return self.store(),
            b"call" => return self.call(CallFlags::empty()),
            b"tail" | b"musttail" | b"notail" => {
                self.cursor.expect_word("call")?;
                let must = if word == b"musttail" { CallFlags::MUST_TAIL } else { CallFlags::empty() };
                return self.call(if word == b"notail" { must } else { CallFlags::TAIL | must });
            }
            b"phi" => return self.phi(),
            b"icmp" => {
                self.cursor.eat_word("samesign");
                let (predicate, [left, right]) = (self.predicate(IntPredicate::from_name)?, self.two_operands()?);
                self.emit.icmp(predicate, left, right)?.into()
            }
            b"fcmp" => {
                let (flags, predicate) = (self.flags(), self.predicate(FloatPredicate::from_name)?);
                let operands = self.two_operands()?;
                self.emit.fcmp(predicate, flags, operands)?.into()
            }
            b"select" => self.select()?,
            b"fneg" => {
                let (flags, source) = (self.flags(), self.typed_operand()?);
                self.emit.negate(flags, source)?.into()
            }
            b"freeze" => self.typed_value().map(|value| self.emit.freeze(value))?,
            b"extractelement" | b"insertelement" | b"shufflevector" => self.vector_operation(word)?.into(),
            b"extractvalue" | b"insertvalue" => self.aggregate_operation(word == b"insertvalue")?,
            b"alloca" => self.alloca()?.into(),
            b"atomicrmw" | b"cmpxchg" => return self.atomic(word == b"cmpxchg"),
            b"fence" => {
                let options = self.memory_options(false, true)?;
                self.emit.fence(&options);
                Val::VOID
            }
            b"va_arg" => {
                let (list, ty) = (self.typed_operand()?, self.comma().and_then(|()| self.plain_type())?);
                self.emit.va_arg(list, ty)?
            }
            b"invoke" | b"landingpad" | b"resume" | b"callbr" | b"catchswitch" | b"catchpad" | b"cleanuppad" => {
                return Err(keywords::unsupported_instruction(&word.escape_ascii().to_string(), start.origin()));
            }
            _ => {
                let (kind, flags) = (cast_kind(word).ok_or_else(|| start.expected("an instruction"))?, self.flags());
                self.cast(kind, flags)?.into()
            }
        };
        self.notes().map(|_| value)
    }

    /// The rest of the constant expression that starts with `word`, if one does.
    pub(super) fn expression(&mut self, word: &[u8]) -> Result<Option<Operand>> {
        let known = matches!(
            word,
            b"getelementptr" | b"icmp" | b"select" | b"extractelement" | b"insertelement" | b"shufflevector"
        );
        if !known && binary_opcode(word).is_none() && cast_kind(word).is_none() {
            return Ok(None);
        }
        let flags = self.flags();
        let predicate = if word == b"icmp" { Some(self.predicate(IntPredicate::from_name)?) } else { None };
        if self.cursor.eat_word("inrange") {
            self.cursor.skip_group()?;
        }
        self.cursor.expect(b'(')?;
        let value = match (word, cast_kind(word)) {
            (b"getelementptr", _) => self.address(flags)?,
            (b"extractelement" | b"insertelement" | b"shufflevector", _) => self.vector_operation(word)?,
            (b"select", _) => {
                let chosen = self.select()?;
                self.emit.leaves(chosen).first().copied().unwrap_or_default()
            }
            (_, Some(kind)) => self.cast(kind, flags)?,
            _ => {
                let left = self.typed_operand()?;
                self.comma()?;
                self.member_type(Ty::Plain(left.ty()))?;
                let right = self.operand(left.ty())?;
                match binary_opcode(word) {
                    Some(opcode) => self.emit.binary(opcode.with_flags(flags), left, right)?,
                    None => self.emit.icmp(predicate.expect("only a comparison is left"), left, right)?,
                }
            }
        };
        self.cursor.expect(b')').map(|()| Some(value))
    }

    #[inline(always)]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        // Most often a type follows at once, and no flag has a digit in it.
        while !self.cursor.ahead(1).is_ascii_digit()
            && let Some(flag) = self.cursor.keyword(flag)
        {
            flags |= flag;
        }
        flags
    }

    /// Passes a comma, unless metadata follows it, and says whether it did.
    #[inline]
    pub(super) fn more_operands(&mut self) -> bool {
        let mut ahead = self.cursor;
        let more = ahead.eat(b',') && ahead.peek() != b'!';
        if more {
            self.cursor = ahead;
        }
        more
    }

    /// The metadata at the end of an instruction.
    #[inline]
    pub(super) fn notes(&mut self) -> Result<Notes> {
        let mut notes = Notes::default();
        while self.cursor.eat(b',') {
            self.note(&mut notes)?;
        }
        Ok(notes)
    }

    #[inline(never)]
    fn note(&mut self, notes: &mut Notes) -> Result<()> {
        if self.cursor.peek() != b'!' {
            return Err(self.cursor.expected("metadata"));
        }
        self.source.metadata().read_note(&mut self.cursor, notes)
    }

    fn predicate<P>(&mut self, from_name: impl FnOnce(&str) -> Option<P>) -> Result<P> {
        let predicate = self.cursor.keyword(|word| from_name(str::from_utf8(word).ok()?));
        predicate.ok_or_else(|| self.cursor.expected("a predicate"))
    }

    /// `type left, right`
    #[inline]
    fn two_operands(&mut self) -> Result<[Operand; 2]> {
        let left = self.typed_operand()?;
        self.comma()?;
        Ok([left, self.operand(left.ty())?])
    }

    /// `, type operand`
    #[inline]
    fn next_operand(&mut self) -> Result<Operand> {
        self.comma()?;
        self.typed_operand()
    }

    fn cast(&mut self, kind: Cast, flags: Flags) -> Result<Operand> {
        let source = self.typed_operand()?;
        self.cursor.expect_word("to")?;
        let to = self.plain_type()?;
        self.emit.cast(kind, flags, source, to)
    }

    fn select(&mut self) -> Result<Val> {
        let (flags, condition) = (self.flags(), self.typed_operand()?);
        let mut next = || self.comma().and_then(|()| self.typed_value());
        let (then, otherwise) = (next()?, next()?);
        self.emit.select(flags, condition, then, otherwise)
    }

    fn vector_operation(&mut self, word: &[u8]) -> Result<Operand> {
        let (vector, second) = (self.typed_operand()?, self.next_operand()?);
        match word {
            b"extractelement" => self.emit.extract_element(vector, second),
            b"insertelement" => self.next_operand().and_then(|index| self.emit.insert_element(vector, second, index)),
            _ => {
                self.comma()?;
                let (mut sources, mask) = (Operands::from_slice(&[vector, second]), self.plain_type()?);
                self.constant_lanes(mask, &mut sources)?;
                self.emit.shuffle(&sources)
            }
        }
    }

    fn aggregate_operation(&mut self, inserts: bool) -> Result<Val> {
        let aggregate = self.typed_value()?;
        let member = if inserts { Some(self.comma().and_then(|()| self.typed_value())?) } else { None };
        self.comma()?;
        let mut path = SmallVec::<[u64; 4]>::from_slice(&[self.cursor.number()?]);
        while self.more_operands() {
            path.push(self.cursor.number()?);
        }
        match member {
            Some(member) => self.emit.insert_value(aggregate, member, &path),
            None => self.emit.extract_value(aggregate, &path),
        }
    }

    fn address(&mut self, flags: Flags) -> Result<Operand> {
        let (element, base) = (self.ty()?, self.next_operand()?);
        let mut indices = Operands::new();
        while self.more_operands() {
            self.cursor.eat_word("inrange");
            indices.push(self.typed_operand()?);
        }
        self.emit.address(Address { flags, element, base, indices: &indices })
    }

    fn alloca(&mut self) -> Result<Operand> {
        let (ty, mut count, mut align, mut space) = (self.ty()?, Operand::i32(1), None, 0);
        while self.more_operands() {
            match self.cursor.peek_word() {
                b"addrspace" => space = address_space(&mut self.cursor)?,
                _ if self.cursor.eat_word("align") => align = Some(self.cursor.alignment()?),
                _ => count = self.typed_operand()?,
            }
        }
        let pointer = types::pointer(self.emit.types.family, space, self.emit.out.origin)?;
        self.emit.alloca(ty, count, align, pointer)
    }

    fn load(&mut self) -> Result<Val> {
        let (atomic, volatile) = (self.cursor.eat_word("atomic"), self.cursor.eat_word("volatile"));
        let (ty, address) = (self.ty()?, self.next_operand()?);
        let options = self.memory_options(volatile, atomic)?;
        self.emit.load(ty, address, &options)
    }

    fn store(&mut self) -> Result<Val> {
        let (atomic, volatile) = (self.cursor.eat_word("atomic"), self.cursor.eat_word("volatile"));
        let (value, address) = (self.typed_value()?, self.next_operand()?);
        let options = self.memory_options(volatile, atomic)?;
        self.emit.store(value, address, &options).map(|()| Val::VOID)
    }

    fn atomic(&mut self, compares: bool) -> Result<Val> {
        self.cursor.eat_word("weak");
        let volatile = self.cursor.eat_word("volatile");
        let opcode = if compares { Some(Opcode::CMPXCHG) } else { self.cursor.keyword(atomic_opcode) };
        let opcode =
            opcode.ok_or_else(|| Error::unsupported(self.cursor.origin(), "this atomic operation is not supported"))?;
        let mut sources = Operands::from_slice(&[self.typed_operand()?, self.next_operand()?]);
        if compares {
            sources.push(self.next_operand()?);
        }
        let options = self.memory_options(volatile, true)?;
        self.emit.atomic(opcode, &sources, &options)
    }

    /// All that follows the operands of an access.
    #[inline]
    fn memory_options(&mut self, volatile: bool, atomic: bool) -> Result<MemoryOptions> {
        let mut options = MemoryOptions { volatile, ..MemoryOptions::default() };
        if atomic {
            self.atomicity(&mut options)?;
        }
        while self.cursor.eat(b',') {
            if self.cursor.eat_word("align") {
                options.align = Some(self.cursor.alignment()?);
            } else {
                self.note(&mut options.notes)?;
            }
        }
        Ok(options)
    }

    fn atomicity(&mut self, options: &mut MemoryOptions) -> Result<()> {
        if self.cursor.eat_word("syncscope") {
            self.cursor.expect(b'(')?;
            let origin = self.cursor.origin();
            options.scope = keywords::scope(self.cursor.raw_string()?, origin)?;
            self.cursor.expect(b')')?;
        }
        options.ordering = self.cursor.keyword(ordering).ok_or_else(|| self.cursor.expected("an ordering"))?;
        if let Some(on_failure) = self.cursor.keyword(ordering) {
            options.ordering = keywords::stronger(options.ordering, on_failure);
        }
        Ok(())
    }
}
