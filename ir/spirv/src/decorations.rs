//! The decorations of ids and of the members of structures.

use crate::words::Instruction;
use lanec_ir::Result;
use spirv::{Decoration, Op};

/// Stands for the id itself, in place of a member's index.
const WHOLE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(crate) struct Decorations {
    /// The id, the member and the decoration; then its first operand, or 0.
    rows: Vec<([u32; 3], u32)>,
    is_sorted: bool,
    /// Whether any instruction is to be computed more strictly than by default.
    pub has_precise: bool,
}

impl Decorations {
    pub fn add(&mut self, inst: &Instruction) -> Result<()> {
        let (member, next) = if inst.op == Op::MemberDecorate { (inst.arg(1)?, 2) } else { (WHOLE, 1) };
        if self.is_sorted {
            return Err(inst.invalid("must come before the types"));
        }
        let (key, operand) = ([inst.arg(0)?, member, inst.arg(next)?], inst.arg(next + 1).unwrap_or(0));
        match Decoration::from_u32(key[2]) {
            Some(Decoration::NoContraction | Decoration::FPFastMathMode) => self.has_precise = true,
            Some(Decoration::FPRoundingMode) if operand != spirv::FPRoundingMode::RTE as u32 => {
                return Err(inst.unsupported("with a rounding other than to nearest"));
            }
            _ => {}
        }
        self.rows.push((key, operand));
        Ok(())
    }

    /// Ends the adding, and lets the asking start.
    #[inline]
    pub fn finish(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.rows.sort_unstable();
        }
    }

    pub fn of_member(&self, id: u32, member: u32, decoration: Decoration) -> Option<u32> {
        let index = self.rows.binary_search_by_key(&[id, member, decoration as u32], |row| row.0).ok()?;
        Some(self.rows[index].1)
    }

    pub fn get(&self, id: u32, decoration: Decoration) -> Option<u32> {
        self.of_member(id, WHOLE, decoration)
    }

    pub fn has(&self, id: u32, decoration: Decoration) -> bool {
        self.get(id, decoration).is_some()
    }
}
