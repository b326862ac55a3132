//! Selection of vector operations, as a part of the scalar selector's backward sweep.
//!
//! Most operations become a [`Recipe`](rows::Recipe): a row of the instruction table with its sources. A `select` can
//! then run the recipe of its arm under a predicate. A vector that is shorter than a Q register is foreign, and packed
//! in core registers, but it seldom gets there: its extension, truncation, load and store fold into each other.

mod arithmetic;
mod constants;
mod memory;
mod moves;
mod predicates;
mod rows;
mod shuffles;

use lanec_arm_isa::Op;
use lanec_ir::{Inst, Opcode as O, Operand, Result};

use super::lanes::{class_of, is_full, is_mask, is_promoted};
use super::loops::COUNTER;
use super::opcodes::{self, is_ours};
use crate::machine::{CORE, PREDICATE, opcode};
use crate::select::Selector;
use crate::subtarget::Features;

impl Selector<'_> {
    /// Whether [`Self::vector`] is to select `inst`.
    #[inline]
    pub(crate) fn is_vector_work(&self, inst: Inst) -> bool {
        let (input, operation) = (self.input, self.input.opcode(inst));
        let has_vector = || input.operands(inst).iter().any(|operand| operand.ty().is_vector());
        match operation {
            O::BRANCH => self.made_by::<0>(input.sources(inst)[0], opcodes::LOOP_CONTINUES).is_some(),
            O::PARAMS | O::CALL | O::RETURN | O::ASM | O::COPY | O::FREEZE | O::BITCAST => false,
            _ if !operation.is_generic() => is_ours(operation),
            _ if !has_vector() || !self.subtarget.has(Features::MVE) => false,
            O::BUILD => class_of(input.result(inst).ty()).is_some(),
            O::SPLIT => class_of(input.sources(inst)[0].ty()).is_some(),
            _ => input
                .operands(inst)
                .iter()
                .any(|operand| class_of(operand.ty()).is_some() || operation == O::STORE && is_promoted(operand.ty())),
        }
    }

    /// Selects an operation on vectors or predicates, or a part of a hardware loop.
    pub(crate) fn vector(&mut self, inst: Inst) -> Result<()> {
        let input = self.input;
        let operation = input.opcode(inst);
        let is_loop = matches!(operation, O::BRANCH | opcodes::LOOP_START | opcodes::LOOP_CONTINUES);
        let done = match is_loop {
            true => self.loop_control(inst),
            false if self.subtarget.has(Features::MVE) => self.vector_operation(inst),
            false => None,
        };
        done.ok_or_else(|| self.unsupported(inst))
    }

    fn vector_operation(&mut self, inst: Inst) -> Option<()> {
        let input = self.input;
        let result = input.results(inst).first().map_or(Operand::ABSENT, |result| result.plain());
        let register = match (input.opcode(inst), input.sources(inst)) {
            (O::STORE | O::MASKED_STORE, _) => return self.vector_store(inst),
            (opcodes::LOAD_TWO | opcodes::LOAD_FOUR, _) => return self.interleaved_load(inst),
            (opcodes::STORE_TWO | opcodes::STORE_FOUR, _) => return self.interleaved_store(inst),
            (O::SPLIT, &[whole]) => return self.split_vector(inst, whole),
            (O::EXTRACT_LANE, &[vector, index]) => return self.extract_piece(result, vector, index.as_const()? as u32),
            (O::LOAD | O::MASKED_LOAD, _) if is_promoted(result.ty()) => {
                let widened = self.vector_load(inst, false)?;
                return self.pack(result, widened);
            }
            (O::TRUNC, &[source]) if is_promoted(result.ty()) => {
                let source = self.register(source);
                return self.pack(result, source);
            }
            (O::LOAD | O::MASKED_LOAD, _) => self.vector_load(inst, false)?,
            (opcodes::FROM_PREDICATE, &[mask]) if is_mask(mask.ty()) => self.predicate_bits(mask),
            (opcodes::TO_PREDICATE, &[bits]) if is_mask(result.ty()) => {
                match self.made_by(bits, opcodes::FROM_PREDICATE) {
                    Some([mask]) => self.register(mask),
                    None => {
                        let bits = self.word(bits, 0);
                        self.copy(PREDICATE, bits)
                    }
                }
            }
            (opcodes::ADD_WITH_CARRY | opcodes::SUBTRACT_WITH_CARRY, _)
            | (opcodes::MASKED_ADD_WITH_CARRY | opcodes::MASKED_SUBTRACT_WITH_CARRY, _) => return self.long_sum(inst),
            (operation, _) if !operation.is_generic() => return self.early_row(inst),
            _ if is_mask(result.ty()) => self.predicate_operation(inst)?,
            _ if !is_full(result.ty()) => return None,
            (O::SELECT, &[condition, then, otherwise]) => self.select_lanes(condition, then, otherwise)?,
            (O::BUILD, parts) => self.build_vector(result.ty(), parts)?,
            (O::INSERT_LANE, &[vector, lane, index]) => {
                let vector = self.register(vector);
                self.insert_lane(vector, result.ty(), index.as_const()? as u32, lane)?
            }
            (O::SHUFFLE, _) => self.shuffle(inst)?,
            (operation @ (O::ZEXT | O::SEXT), &[source]) => self.widen(result.ty(), source, operation == O::SEXT)?,
            _ => {
                let recipe = self.recipe(inst)?;
                self.cook(recipe, None)?[0]
            }
        };
        self.bind(result, register);
        Some(())
    }

    /// The counter of a hardware loop is `lr` itself, which the allocator leaves alone in such a function.
    fn loop_control(&mut self, inst: Inst) -> Option<()> {
        match (self.input.opcode(inst), self.input.sources(inst)) {
            (O::BRANCH, &[_, header, exit]) => {
                self.feed_phis();
                self.emit(opcode(Op::LE), &[COUNTER], &[COUNTER, header]);
                self.emit(O::JUMP, &[], &[exit]);
            }
            (opcodes::LOOP_START, counts @ ([_] | [_, _])) => {
                let counts: rows::Operands = counts.iter().map(|&count| self.register_of(count, CORE)).collect();
                self.emit(opcode(Op::DLS), &[COUNTER], &counts);
            }
            (opcodes::LOOP_CONTINUES, []) if !self.is_wanted(*self.input.results(inst).first()?) => {}
            _ => return None,
        }
        Some(())
    }
}
