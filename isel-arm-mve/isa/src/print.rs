//! Assembly text, in the unified syntax.

use std::fmt::{self, Display, Formatter};

use crate::form::{Form, Piece};
use crate::immediate::{decode_float, spread_bytes};
use crate::instruction::Instruction;
use crate::operand::{BlockMask, Element, Kind, RANGE_COUNT_BITS, Shift};
use crate::parse::Slot;

/// An instruction as assembly text.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub(crate) form: &'a Form,
    pub(crate) instruction: &'a Instruction,
    pub(crate) symbol: Option<&'a dyn Display>,
}

impl<'a> Text<'a> {
    /// Prints `symbol` in place of the instruction's label or immediate.
    pub fn with_symbol(self, symbol: &'a dyn Display) -> Text<'a> {
        Text { symbol: Some(symbol), ..self }
    }

    fn suffix(&self, out: &mut Formatter) -> fmt::Result {
        if self.form.sets_flags(self.instruction) {
            out.write_str("s")?;
        }
        out.write_str(Slot { condition: self.instruction.condition, lanes: self.instruction.lanes }.suffix())
    }

    fn operand(&self, kind: Kind, value: i32, out: &mut Formatter) -> fmt::Result {
        let (first, count) = (value >> RANGE_COUNT_BITS, value % (1 << RANGE_COUNT_BITS));
        match kind {
            Kind::Float if self.instruction.element() == Some(Element::F64) => write!(out, "d{}", value / 2),
            Kind::Single | Kind::Float => write!(out, "s{value}"),
            Kind::Double => write!(out, "d{}", value / 2),
            Kind::Vector => write!(out, "q{}", value / 4),
            Kind::VectorPair => list(out, (0..2).map(|index| Numbered('q', value / 4 + index))),
            Kind::VectorQuad => list(out, (0..4).map(|index| Numbered('q', value / 4 + index))),
            Kind::SingleRange => list(out, (0..count).map(|index| Numbered('s', first + index))),
            Kind::DoubleRange => list(out, (0..count).map(|index| Numbered('d', first / 2 + index))),
            Kind::CoreList => {
                list(out, (0..16).filter(|bit| value >> bit & 1 != 0).flat_map(|bit| Kind::Core.name_of(bit)))
            }
            Kind::Immediate | Kind::Label => match self.symbol {
                Some(symbol) => symbol.fmt(out),
                None if value < i16::MIN.into() && kind == Kind::Immediate => write!(out, "#{value:#x}"),
                None => write!(out, "#{value}"),
            },
            Kind::Index => write!(out, "{value}"),
            Kind::FloatImmediate => write!(out, "#{:?}", decode_float(value as u8)),
            Kind::ByteMask => write!(out, "#{:#x}", spread_bytes(value as u8)),
            Kind::Block => BlockMask(value as u8)
                .later_slots()
                .try_for_each(|is_else| out.write_str(if is_else { "e" } else { "t" })),
            Kind::Shift => match Shift::from_operand(value) {
                Shift::Lsl(0) => Ok(()),
                Shift::Lsl(amount) => write!(out, ", lsl #{amount}"),
                Shift::Lsr(amount) => write!(out, ", lsr #{amount}"),
                Shift::Asr(amount) => write!(out, ", asr #{amount}"),
                Shift::Ror(amount) => write!(out, ", ror #{amount}"),
                Shift::Rrx => out.write_str(", rrx"),
            },
            Kind::Core
            | Kind::Even
            | Kind::Odd
            | Kind::Condition
            | Kind::Element
            | Kind::Special
            | Kind::FloatSystem => out.write_str(kind.name_of(value).unwrap_or("?")),
        }
    }
}

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let operands = self.instruction.op.operands();
        let is_zero = |index: u8| self.instruction.operands[usize::from(index)] == 0;
        let mut rest = &*self.form.pieces;
        while let [piece, after @ ..] = rest {
            rest = after;
            match (*piece, after) {
                (Piece::Literal(text), &[Piece::Operand(index), Piece::Literal("" | "]"), ..])
                    if is_zero(index) && is_optional(text, after, operands[usize::from(index)].kind) =>
                {
                    rest = &after[1..];
                }
                (Piece::Literal(text), _) => out.write_str(text)?,
                (Piece::Suffix, _) => self.suffix(out)?,
                (Piece::Operand(index), _) => {
                    let index = usize::from(index);
                    self.operand(operands[index].kind, self.instruction.operands[index], out)?;
                }
            }
        }
        Ok(())
    }
}

/// Whether the text `before` and the operand that opens `after` are left out when it is zero: so are offsets, shifts
/// and rotations.
pub(crate) fn is_optional(before: &str, after: &[Piece], kind: Kind) -> bool {
    let closes_address = matches!(after, [_, Piece::Literal("]"), ..]);
    kind == Kind::Immediate && (matches!(before, ", lsl " | ", ror ") || before == ", " && closes_address)
}

struct Numbered(char, i32);

impl Display for Numbered {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}", self.0, self.1)
    }
}

fn list(out: &mut Formatter, registers: impl Iterator<Item = impl Display>) -> fmt::Result {
    for (index, register) in registers.enumerate() {
        write!(out, "{}{register}", if index == 0 { "{" } else { ", " })?;
    }
    out.write_str("}")
}
