//! The records of instructions other than calls, phis and terminators.

use super::{Decoder, body::Instruction, codes::inst, module::alignment, stream::Fields};
use crate::{
    emit::{Address, Cast, MemoryOptions, Operands, Val},
    keywords, types,
};
use lanec_ir::{Flags, FloatPredicate, Head, IntPredicate, Opcode, Operand, Ordering, Result, Type};

/// The union of the entries of `table` whose bits are set.
fn flags_of(bits: Option<u64>, table: &[Flags]) -> Flags {
    table.iter().enumerate().filter(|(bit, _)| bits.unwrap_or(0) >> bit & 1 != 0).map(|(_, &flags)| flags).collect()
}

pub(super) fn float_flags(bits: Option<u64>) -> Flags {
    flags_of(
        bits,
        &[Flags::FAST, Flags::NNAN, Flags::NINF, Flags::NSZ, Flags::ARCP, Flags::CONTRACT, Flags::AFN, Flags::REASSOC],
    )
}

pub(super) fn address_flags(bits: u64) -> Flags {
    flags_of(Some(bits), &[Flags::INBOUNDS | Flags::NSW, Flags::NSW, Flags::NUW])
}

/// The operation `number` on a `ty`, with the flags that may be left in `fields`.
#[inline]
pub(super) fn binary_head(number: u64, ty: Type, fields: &mut Fields) -> Result<Head> {
    use Opcode as O;
    const ON_FLOATS: [Opcode; 7] = [O::FADD, O::FSUB, O::FMUL, O::UDIV, O::FDIV, O::UREM, O::FREM];
    const ON_INTEGERS: [Opcode; 13] =
        [O::ADD, O::SUB, O::MUL, O::UDIV, O::SDIV, O::UREM, O::SREM, O::SHL, O::LSHR, O::ASHR, O::AND, O::OR, O::XOR];
    let opcode = *fields.look_up(if ty.is_float() { &ON_FLOATS[..] } else { &ON_INTEGERS }, number)?;
    Ok(opcode.with_flags(match (opcode, fields.optional()) {
        (_, None) => Flags::empty(),
        (O::ADD | O::SUB | O::MUL | O::SHL, bits) => flags_of(bits, &[Flags::NUW, Flags::NSW]),
        (O::UDIV | O::SDIV | O::LSHR | O::ASHR, bits) => flags_of(bits, &[Flags::EXACT]),
        (O::OR, bits) => flags_of(bits, &[Flags::DISJOINT]),
        (_, bits) => float_flags(bits.filter(|_| ty.is_float())),
    }))
}

pub(super) fn cast_kind(number: u64, fields: &Fields) -> Result<Cast> {
    use {Cast::*, Opcode as O};
    #[rustfmt::skip]
    const KINDS: [Cast; 14] = [
        Same(O::TRUNC), Same(O::ZEXT), Same(O::SEXT), Same(O::FPTOUI), Same(O::FPTOSI), Same(O::UITOFP),
        Same(O::SITOFP), Same(O::FPTRUNC), Same(O::FPEXT), PointerToInt, IntToPointer, Same(O::BITCAST),
        Same(O::SPACE_CAST), PointerToInt,
    ];
    fields.look_up(&KINDS, number).copied()
}

fn atomic_opcode(number: u64) -> Option<Opcode> {
    use Opcode as O;
    #[rustfmt::skip]
    const OPCODES: [Opcode; 17] = [
        O::ATOMIC_XCHG, O::ATOMIC_ADD, O::ATOMIC_SUB, O::ATOMIC_AND, O::ATOMIC_NAND, O::ATOMIC_OR, O::ATOMIC_XOR,
        O::ATOMIC_SMAX, O::ATOMIC_SMIN, O::ATOMIC_UMAX, O::ATOMIC_UMIN, O::ATOMIC_FADD, O::ATOMIC_FSUB, O::ATOMIC_FMAX,
        O::ATOMIC_FMIN, O::ATOMIC_INC, O::ATOMIC_DEC,
    ];
    OPCODES.get(number as usize).copied()
}

fn ordering(fields: &mut Fields) -> Result<Ordering> {
    use Ordering::*;
    let number = fields.number()?.wrapping_sub(1);
    fields.look_up(&[Relaxed, Relaxed, Acquire, Release, AcquireRelease, Sequential], number).copied()
}

impl Decoder<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, at: &Instruction, mut fields: Fields) -> Result<Val> {
        let fields = &mut fields;
        Ok(match at.record.code {
            inst::BINARY => {
                let [left, right] = self.alike([at.typed_source(fields)?, at.source(fields)?])?;
                let head = binary_head(fields.number()?, left.ty(), fields)?;
                self.emit.binary(head.with_flags(head.flags | at.notes.flags), left, right)?.into()
            }
            inst::CAST => self.cast(at, fields)?.into(),
            inst::GEP => {
                let (flags, element) = (address_flags(fields.number()?), self.source.type_list.take(fields)?);
                let (base, mut indices) = (self.next_operand(at, fields)?, Operands::new());
                while !fields.rest.is_empty() {
                    indices.push(self.next_operand(at, fields)?);
                }
                self.emit.address(Address { flags, element, base, indices: &indices })?.into()
            }
            inst::COMPARE => {
                let (ids, predicate) = ([at.typed_source(fields)?, at.source(fields)?], fields.number()?);
                self.compare(ids, predicate, float_flags(fields.optional()))?.into()
            }
            inst::SELECT => {
                let (then, otherwise, condition) =
                    (at.typed_source(fields)?, at.source(fields)?, self.next_operand(at, fields)?);
                let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
                self.emit.select(float_flags(fields.optional()), condition, then, otherwise)?
            }
            inst::NEGATE => {
                let source = self.next_operand(at, fields)?;
                self.emit.negate(float_flags(fields.rest.get(1).copied()), source)?.into()
            }
            inst::FREEZE => self.value(at.typed_source(fields)?).map(|value| self.emit.freeze(value))?,
            inst::EXTRACT_ELEMENT | inst::INSERT_ELEMENT | inst::SHUFFLE => self.vector_operation(at, fields)?.into(),
            inst::EXTRACT_VALUE => {
                self.value(at.typed_source(fields)?).and_then(|whole| self.emit.extract_value(whole, fields.rest))?
            }
            inst::INSERT_VALUE => {
                let (whole, part) = (self.value(at.typed_source(fields)?)?, self.value(at.typed_source(fields)?)?);
                self.emit.insert_value(whole, part, fields.rest)?
            }
            inst::CALL => self.call(at, fields)?,
            inst::ALLOCA => self.alloca(fields)?.into(),
            inst::VA_ARG => {
                let list = self.operand(at.back(fields.numbers::<2>()?[1]))?;
                self.emit.va_arg(list, self.source.type_list.take_plain(fields)?)?
            }
            inst::LOAD | inst::ATOMIC_LOAD | inst::STORE | inst::ATOMIC_STORE => self.access(at, fields)?,
            inst::FENCE | inst::CMPXCHG | inst::ATOMIC_UPDATE => self.atomic(at, fields)?,
            code => return Err(self.emit.unsupported(format!("the instruction of code {code} is not supported"))),
        })
    }

    #[inline]
    fn next_operand(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Operand> {
        self.operand(at.typed_source(fields)?)
    }

    pub(super) fn compare(&mut self, ids: [u64; 2], predicate: u64, flags: Flags) -> Result<Operand> {
        use IntPredicate::*;
        const FIRST_INTEGER: u64 = 32;
        let [left, right] = self.alike(ids)?;
        if let Some(&predicate) = FloatPredicate::ALL.get(predicate as usize) {
            return self.emit.fcmp(predicate, flags, [left, right]);
        }
        let predicate =
            [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].get(predicate.wrapping_sub(FIRST_INTEGER) as usize);
        self.emit.icmp(*predicate.ok_or_else(|| self.corrupt("a predicate is of no known kind"))?, left, right)
    }

    fn cast(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Operand> {
        let (source, to) = (self.next_operand(at, fields)?, self.source.type_list.take_plain(fields)?);
        let (kind, bits) = (cast_kind(fields.number()?, fields)?, fields.optional());
        let flags = match kind {
            Cast::Same(Opcode::TRUNC) => flags_of(bits, &[Flags::NUW, Flags::NSW]),
            Cast::Same(Opcode::ZEXT | Opcode::UITOFP) => flags_of(bits, &[Flags::NNEG]),
            _ => float_flags(bits),
        };
        self.emit.cast(kind, flags, source, to)
    }

    fn vector_operation(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Operand> {
        let vector = self.next_operand(at, fields)?;
        if at.record.code == inst::EXTRACT_ELEMENT {
            return self.next_operand(at, fields).and_then(|index| self.emit.extract_element(vector, index));
        }
        let second = self.operand(at.source(fields)?)?;
        if at.record.code == inst::INSERT_ELEMENT {
            return self.next_operand(at, fields).and_then(|index| self.emit.insert_element(vector, second, index));
        }
        let mut sources = self.lanes(at.source(fields)?)?;
        sources.insert_from_slice(0, &[vector, second]);
        self.emit.shuffle(&sources)
    }

    fn alloca(&mut self, fields: &mut Fields) -> Result<Operand> {
        let (ty, [_, count, packed]) = (self.source.type_list.take(fields)?, fields.numbers()?);
        // Three flags lie between the alignment's five low bits and its three high ones.
        let align = alignment(packed & 0x1f | packed >> 3 & 0xe0);
        let pointer =
            types::pointer(self.source.family, fields.optional().unwrap_or(self.source.stack_space), fields.origin)?;
        self.operand(count).and_then(|count| self.emit.alloca(ty, count, align, pointer))
    }

    /// An ordering and a scope.
    fn atomicity(&self, fields: &mut Fields, options: &mut MemoryOptions) -> Result<()> {
        let (ordering, scope) = (ordering(fields)?, fields.number()?);
        let name = fields.look_up(&self.source.scopes, scope)?;
        (options.ordering, options.scope) = (ordering, keywords::scope(name.as_bytes(), fields.origin)?);
        Ok(())
    }

    #[inline]
    fn access(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Val> {
        let (address, loads) = (at.typed_source(fields)?, matches!(at.record.code, inst::LOAD | inst::ATOMIC_LOAD));
        let type_or_value = if loads { fields.number()? } else { at.typed_source(fields)? };
        let [align, volatile] = fields.numbers()?;
        let mut options = MemoryOptions {
            align: alignment(align),
            volatile: volatile != 0,
            notes: at.notes,
            ..MemoryOptions::default()
        };
        if matches!(at.record.code, inst::ATOMIC_LOAD | inst::ATOMIC_STORE) {
            self.atomicity(fields, &mut options)?;
        }
        if loads {
            let (ty, address) = (self.source.type_list.get(type_or_value, fields)?, self.operand(address)?);
            return self.emit.load(ty, address, &options);
        }
        let (value, address) = (self.value(type_or_value)?, self.operand(address)?);
        self.emit.store(value, address, &options).map(|()| Val::VOID)
    }

    fn atomic(&mut self, at: &Instruction, fields: &mut Fields) -> Result<Val> {
        let mut options = MemoryOptions { notes: at.notes, ..MemoryOptions::default() };
        if at.record.code == inst::FENCE {
            self.atomicity(fields, &mut options)?;
            self.emit.fence(&options);
            return Ok(Val::VOID);
        }
        let mut sources = Operands::from_slice(&[self.next_operand(at, fields)?, self.next_operand(at, fields)?]);
        let opcode = if at.record.code == inst::CMPXCHG {
            sources.push(self.operand(at.source(fields)?)?);
            Opcode::CMPXCHG
        } else {
            atomic_opcode(fields.number()?)
                .ok_or_else(|| self.emit.unsupported("this atomic operation is not supported"))?
        };
        options.volatile = fields.number()? != 0;
        self.atomicity(fields, &mut options)?;
        if opcode == Opcode::CMPXCHG {
            options.ordering = keywords::stronger(options.ordering, ordering(fields)?);
            let _is_weak = fields.number()?;
        }
        options.align = fields.optional().and_then(alignment);
        self.emit.atomic(opcode, &sources, &options)
    }
}
