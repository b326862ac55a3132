//! A short way from machine IR to words for the commonest instructions: vector ALU work on whole dwords, with no
//! modifiers. Whatever it is unsure of it declines, and leaves to [`Instruction`](crate::Instruction).

use lanec_ir::{Function, Inst, Mods};

use crate::layout::{LITERAL, VGPRS, dual, long};
use crate::legal::Short;
use crate::machine::{SGPR, VGPR};
use crate::{Encoded, Flags, Format, Generation, Op, Place, Slot, Subtarget, Type, WaveSize};

const fn is_dword(slot: Slot) -> bool {
    matches!(slot.ty, Type::B32 | Type::F32)
}

const fn is_plain(op: Op) -> bool {
    let oddities = Flags::READS_EXEC.union(Flags::SATURATES).complement();
    let (&[result], mut sources @ [_, ..]) = (op.results(), op.sources()) else { return false };
    while let [source, rest @ ..] = sources {
        if !is_dword(*source) || !matches!((source.place, rest), (Place::Any, _) | (Place::Tied, [])) {
            return false;
        }
        sources = rest;
    }
    matches!((op.format(), result.place), (Format::Valu, Place::Vgpr)) && is_dword(result) && !op.has(oddities)
}

static IS_PLAIN: [bool; Op::ALL.len()] = {
    let (mut table, mut index) = ([false; Op::ALL.len()], 0);
    while index < table.len() {
        table[index] = is_plain(Op::ALL[index]);
        index += 1;
    }
    table
};

/// Such an instruction, with its operands as their source codes.
#[derive(Clone, Copy, Debug)]
pub struct Plain {
    op: Op,
    result: u32,
    sources: [u32; 3],
    literal: Option<u32>,
    /// Its scalar sources and literals, repeats included.
    on_bus: usize,
    /// One more than the highest VGPR that it names.
    pub vgprs: u32,
    /// The same for SGPRs. It names none but general ones.
    pub sgprs: u32,
}

impl Plain {
    /// `inst`, if it is of that kind.
    #[inline]
    pub fn of(func: &Function, inst: Inst, generation: Generation) -> Option<Self> {
        let op = Op::of(func.opcode(inst)).filter(|&op| IS_PLAIN[op as usize] && func[inst].aux == 0)?;
        let (result, sources) = (func.results(inst).first()?.reg()?, func.sources(inst));
        if result.bank() != VGPR || sources.len() != op.sources().len() {
            return None;
        }
        let unit = u32::from(result.unit());
        let mut plain =
            Self { op, result: VGPRS + unit, sources: [0; 3], literal: None, on_bus: 0, vgprs: unit + 1, sgprs: 0 };
        for ((&source, slot), code) in sources.iter().zip(op.sources()).zip(&mut plain.sources) {
            match source.reg().map(|reg| (reg.bank(), u32::from(reg.unit()))) {
                _ if source.mods() != Mods(0) => return None,
                _ if slot.place == Place::Tied => (source.reg() == Some(result)).then_some(())?,
                Some((VGPR, unit)) => (*code, plain.vgprs) = (VGPRS + unit, plain.vgprs.max(unit + 1)),
                Some((SGPR, unit)) if unit < generation.sgprs() => {
                    (*code, plain.sgprs, plain.on_bus) = (unit, plain.sgprs.max(unit + 1), plain.on_bus + 1);
                }
                _ => {
                    let bits = source.as_const()?;
                    *code = Type::B32.inline_code(bits).map_or(LITERAL, u32::from);
                    if *code == LITERAL {
                        plain.literal.replace(bits as u32).is_none().then_some(())?;
                        plain.on_bus += 1;
                    }
                }
            }
        }
        Some(plain)
    }

    /// Its short form, if the second source allows one.
    #[inline]
    fn short(&self, generation: Generation) -> Option<Short> {
        Short::of(self.op, generation).filter(|short| matches!(short, Short::Vop1(_)) || self.sources[1] >= VGPRS)
    }

    /// What [`Instruction::encode`](crate::Instruction::encode) gives.
    #[inline]
    pub fn encode(&self, generation: Generation) -> Option<Encoded> {
        let number = self.op.number(generation).filter(|_| self.on_bus <= generation.constant_bus_limit(self.op))?;
        if let Some(short) = self.short(generation) {
            return Some(Encoded::new(short.word(self.result, self.sources[0], self.sources[1]), 1, self.literal));
        }
        let head = u128::from(long::vop3_tag(generation).0) | long::OP.put(number.into());
        let source = |index: usize| long::SOURCES[index].put(self.sources[index]);
        let bits = head | long::RESULT.put(self.result) | source(0) | source(1) | source(2);
        (self.literal.is_none() || generation != Generation::Gfx9).then(|| Encoded::new(bits, 2, self.literal))
    }

    /// What [`Instruction::encode_pair`](crate::Instruction::encode_pair) gives.
    #[inline]
    pub fn encode_pair(&self, second: &Self, target: Subtarget) -> Option<Encoded> {
        let generation = target.generation();
        let half = |side: usize, half: &Self| {
            half.short(generation)?;
            dual::half(side, half.op, half.result, [half.sources[0], half.sources[1]])
        };
        let apart = |port: usize| {
            let (ours, theirs) = (self.sources[port], second.sources[port]);
            ours.min(theirs) < VGPRS || (ours ^ theirs) % 4 != 0
        };
        let is_legal = generation >= Generation::Gfx11
            && target.wave == WaveSize::Wave32
            && self.result % 2 != second.result % 2
            && apart(0)
            && apart(1)
            && self.on_bus + second.on_bus <= generation.constant_bus_limit(self.op)
            && self.literal.and(second.literal).is_none();
        let bits = u128::from(dual::TAG.0) | half(0, self)? | half(1, second)?;
        is_legal.then(|| Encoded::new(bits, 2, self.literal.or(second.literal)))
    }
}
