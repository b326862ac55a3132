//! Settles the size of each branch, literal load and jump table. Each starts at its smallest and only grows.

use lanec_arm_isa::{Condition, Encoded, Flags, Instruction, Op, evaluate_with};
use lanec_ir::{Error, Result};

use super::assembler::{Assembler, Mark, Reference, is_word_relative, literal_bytes};
use super::directives::narrowed;
use crate::abi::WORD;

/// An instruction reads `pc` as its own address plus this.
pub(super) const PC_AHEAD: u32 = 4;

/// After this many rounds every reference takes its wide form, which bounds the time on a chain of branches that each
/// push the next out of range.
const PATIENCE: u32 = 12;

impl Reference {
    /// The bytes before the instruction that names the label.
    pub(super) fn lead(&self) -> u32 {
        self.prefix.map_or(0, |(_, encoded)| encoded.size()) + if self.skipped_if.is_some() { 2 } else { 0 }
    }

    /// The instruction, aimed at `target` from a reference that starts at `offset`.
    pub(super) fn aimed(&self, offset: u32, target: u32) -> Instruction {
        let mut instruction = self.instruction;
        let pc = offset + self.lead() + PC_AHEAD;
        let base = if is_word_relative(instruction.op) { pc - pc % WORD } else { pc };
        instruction.operands[instruction.op.operands().len() - 1] =
            target.wrapping_add_signed(self.addend).wrapping_sub(base) as i32;
        instruction
    }

    /// Becomes the next longer sequence with the same meaning, if there is one. Those of the loop instructions (M21)
    /// and of `cbz` write the flags, which are dead wherever these stand.
    fn lengthen(&mut self) -> Option<()> {
        let [first, second, ..] = self.may_lengthen.then_some(self.instruction.operands)?;
        let subtract = |source, amount| Instruction {
            flags: Flags::Set,
            ..Instruction::new(Op::SUB_IMM, &[first, source, amount])
        };
        let (prefix, condition) = match self.instruction.op {
            Op::CBZ => (Instruction::new(Op::CMP_IMM, &[first, 0]), Condition::Eq),
            Op::CBNZ => (Instruction::new(Op::CMP_IMM, &[first, 0]), Condition::Ne),
            Op::WLS => (subtract(second, 0), Condition::Eq),
            Op::LE => (subtract(first, 1), Condition::Hi),
            Op::B_COND => {
                let condition = Condition::from_operand(first).filter(|&it| it != Condition::Always)?;
                self.skipped_if = Some(condition.inverse());
                self.instruction = Instruction::new(Op::B, &[]);
                return Some(());
            }
            _ => return None,
        };
        self.prefix = Some((prefix, prefix.encode()?));
        (self.instruction, self.size) = (Instruction::new(Op::B_COND, &[condition as i32]), 2);
        Some(())
    }
}

impl Mark {
    /// Its size when it starts at `offset`.
    pub(super) fn size(&self, offset: u32) -> u32 {
        match self {
            Mark::Label(_) | Mark::Note(_) => 0,
            Mark::Align { bytes, .. } => offset.next_multiple_of(*bytes) - offset,
            Mark::Bytes { bytes, .. } => bytes.len() as u32,
            Mark::Distance(distance) => distance.size as u32,
            Mark::Reference(reference) => reference.lead() + u32::from(reference.size),
            Mark::Literal(literal) => literal_bytes(*literal),
            Mark::Table { targets, entry_bytes, .. } => {
                4 + (targets.len() as u32 * u32::from(*entry_bytes)).next_multiple_of(2)
            }
        }
    }
}

impl Assembler {
    /// Grows what is out of range until nothing is, and leaves the offset of every label in `labels`.
    pub(super) fn relax(&mut self) -> Result<()> {
        for round in 0.. {
            let mut variable_bytes = 0;
            for placed in &self.marks {
                let offset = placed.fixed_bytes + variable_bytes;
                if let Mark::Label(label) = placed.mark {
                    self.labels[label] = offset;
                }
                variable_bytes += placed.mark.size(offset);
            }
            if !self.grow(round == PATIENCE)? {
                break;
            }
        }
        if self.has_distances { self.settle_distances() } else { Ok(()) }
    }

    fn settle_distances(&mut self) -> Result<()> {
        for placed in &mut self.marks {
            let Mark::Distance(distance) = &placed.mark else { continue };
            let mut offsets = distance.labels.iter().map(|&label| self.labels[label].into());
            let bytes = evaluate_with(&distance.text, &mut |_| offsets.next())
                .and_then(|value| narrowed(value, distance.size))
                .ok_or_else(|| Error::invalid(self.origin, format!("`{}` is out of range", distance.text)))?;
            placed.mark = Mark::Bytes { bytes, is_code: false };
        }
        Ok(())
    }

    /// Grows each mark that does not reach at the present offsets, and says whether there was one.
    fn grow(&mut self, widen_all: bool) -> Result<bool> {
        let (mut variable_bytes, mut grew) = (0, false);
        for placed in &mut self.marks {
            let offset = placed.fixed_bytes + variable_bytes;
            variable_bytes += placed.mark.size(offset);
            match &mut placed.mark {
                Mark::Reference(reference) => {
                    let instruction = reference.aimed(offset, self.labels[reference.target]);
                    let encoded = if widen_all {
                        instruction.encode_wide().or_else(|| instruction.encode())
                    } else {
                        instruction.encode()
                    };
                    match encoded.map(Encoded::size) {
                        Some(size) if size <= u32::from(reference.size) => continue,
                        Some(size) => reference.size = size as u8,
                        None => reference.lengthen().ok_or_else(|| {
                            Error::limit(
                                self.origin,
                                format!("a {:?} instruction cannot reach its label", instruction.op),
                            )
                        })?,
                    }
                    grew = true;
                }
                Mark::Table { targets, entry_bytes, .. } => {
                    let furthest =
                        targets.iter().map(|&target| (self.labels[target] - offset - PC_AHEAD) / 2).max().unwrap_or(0);
                    if furthest > u32::from(u16::MAX) {
                        return Err(Error::limit(
                            self.origin,
                            "a jump table is too long, or has too much inline assembly among its targets",
                        ));
                    }
                    if furthest > u32::from(u8::MAX) && *entry_bytes == 1 {
                        (*entry_bytes, grew) = (2, true);
                    }
                }
                _ => {}
            }
        }
        Ok(grew)
    }
}
