//! The code of an object, decoded once, as waves first reach it.

use std::ops::Range;

use lanec_amdgpu_isa::{
    Decoded, Flags, Format, Generation, Instruction, Op, Operand, Place, Subtarget, Unit, WaveSize, decode, scalar,
};
use smallvec::SmallVec;

use crate::alu::Arithmetic;
use crate::check::{Queue, check_operands};
use crate::code_object::CodeObject;
use crate::control::{self, Control};
use crate::cross_lane::{self, Move};
use crate::descriptor::Descriptor;
use crate::error::{Fault, illegal_if};
use crate::matrix::Product;
use crate::memory::Transfer;
use crate::registers::{BOTH_HALVES, Register, half};

/// The longest encoding.
const MAX_DWORDS: usize = 4;
/// The cache lines that the instruction prefetcher runs ahead, from gfx10.
const PREFETCHED_LINES: usize = 3;

/// How an instruction is carried out.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Arithmetic(Arithmetic),
    /// The two halves of a VOPD.
    Dual(Arithmetic, Arithmetic),
    Transfer(Transfer),
    Move(Move),
    Product(Product),
    Control(Control),
}

impl Action {
    /// The meaning of an instruction, unless the simulator lacks it.
    pub fn of(instruction: &Instruction, generation: Generation) -> Option<Self> {
        let op = instruction.op;
        control::of(op)
            .map(Self::Control)
            .or_else(|| cross_lane::move_of(op).map(Self::Move))
            .or_else(|| Product::of(op).map(Self::Product))
            .or_else(|| Transfer::of(op).map(Self::Transfer))
            .or_else(|| Arithmetic::of(instruction, generation).map(Self::Arithmetic))
    }
}

/// What a wave issues at once, with all that running and checking it needs.
pub(crate) struct Step {
    pub decoded: Decoded,
    pub action: Action,
    /// The offset in the image.
    pub address: u64,
    /// Every register that it reads, named or not. The target of a `d16` load is not among them.
    pub reads: SmallVec<[Register; 8]>,
    pub writes: SmallVec<[Register; 8]>,
    /// The halves of each of `writes` that change.
    pub written_halves: Range<usize>,
    pub queues: [Option<Queue>; 2],
    /// Whether it touches only the active lanes of its VGPRs.
    pub keeps_to_exec: bool,
    /// Whether `m0` is added to some of its register numbers.
    pub is_relative: bool,
    /// Whether it counts in `instructions`.
    pub counts: bool,
    pub issue_cycles: u32,
    pub latency: u32,
}

impl Step {
    #[inline]
    pub fn instruction(&self) -> &Instruction {
        &self.decoded.first
    }

    #[inline]
    pub fn op(&self) -> Op {
        self.decoded.first.op
    }

    /// The instruction, or both of a dual-issue pair.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        std::iter::once(&self.decoded.first).chain(&self.decoded.second)
    }

    /// The 16-bit field of a control instruction.
    #[inline]
    pub fn immediate(&self) -> u32 {
        match self.instruction().sources {
            [Operand::Constant(bits), ..] | [_, Operand::Constant(bits), ..] => u32::from(bits as u16),
            _ => 0,
        }
    }

    /// Whether this is the message that gives a wave's VGPRs back, on gfx11 or later.
    pub fn frees_vgprs(&self) -> bool {
        const DEALLOCATE_VGPRS: u32 = 3;
        self.op() == Op::SSendmsg && self.immediate() == DEALLOCATE_VGPRS
    }

    pub fn is_wide_store(&self) -> bool {
        matches!(self.action, Action::Transfer(transfer) if transfer.is_wide_store())
    }
}

pub(crate) struct Program<'a> {
    object: &'a CodeObject,
    descriptor: &'a Descriptor,
    target: Subtarget,
    /// For each dword of the image, one more than the index of the step that starts there, or 0.
    starts: Vec<u32>,
    steps: Vec<Step>,
}

impl<'a> Program<'a> {
    pub fn new(object: &'a CodeObject, descriptor: &'a Descriptor) -> Self {
        let starts = vec![0; object.image.len() / 4];
        Self { object, descriptor, target: descriptor.target, starts, steps: Vec::new() }
    }

    /// Makes sure that the instruction at `address` is decoded, and returns its index for [`Self::step`].
    #[inline]
    pub fn prepare(&mut self, address: u64) -> Result<usize, Fault> {
        match self.starts.get((address / 4) as usize) {
            Some(&start) if start != 0 && address.is_multiple_of(4) => Ok(start as usize - 1),
            _ => self.add(address),
        }
    }

    #[inline]
    pub fn step(&self, index: usize) -> &Step {
        &self.steps[index]
    }

    #[cold]
    fn add(&mut self, address: u64) -> Result<usize, Fault> {
        let step = self.analyse(self.decode(address)?, address)?;
        self.steps.push(step);
        self.starts[address as usize / 4] = self.steps.len() as u32;
        Ok(self.steps.len() - 1)
    }

    pub fn decode(&self, address: u64) -> Result<Decoded, Fault> {
        let start = address as usize;
        let segment = self.object.code.iter().find(|range| range.contains(&start) && start.is_multiple_of(4));
        let code = &self.object.image[start.min(self.object.image.len())..];
        let code = &code[..segment.ok_or(Fault::Illegal("the wave left the object's code"))?.end - start];
        let line = match self.target.generation() {
            Generation::Gfx9 => 0,
            Generation::Gfx10 => 64,
            Generation::Gfx11 | Generation::Gfx12 => 128,
        };
        illegal_if(code.len() <= PREFETCHED_LINES * line, "the prefetcher runs past the end of the code (H24)")?;
        let words: Vec<u32> =
            code.as_chunks().0.iter().take(MAX_DWORDS).map(|&word| u32::from_le_bytes(word)).collect();
        decode(self.target, &words).map_err(|error| Fault::Undecodable(error.to_string()))
    }

    /// Works out what running and checking an instruction needs.
    pub fn analyse(&self, decoded: Decoded, address: u64) -> Result<Step, Fault> {
        let (first, target) = (&decoded.first, self.target);
        check_operands(&decoded, target, self.descriptor)?;
        let action_of = |instruction| Action::of(instruction, target.generation());
        let action = match (action_of(first), decoded.second.as_ref().map(action_of)) {
            (Some(action), None) => action,
            (Some(Action::Arithmetic(x)), Some(Some(Action::Arithmetic(y)))) => Action::Dual(x, y),
            _ => return Err(Fault::Illegal("the simulator does not model this instruction")),
        };
        let (op, unit) = (first.op, first.op.unit());
        let is_half = op.results().first().is_some_and(|slot| slot.ty.is_half());
        let is_wait = op.name().starts_with("s_wait");
        let passes = if op.is_valu() && target.wave == WaveSize::Wave64 { 2 } else { 1 };
        let instructions = || std::iter::once(first).chain(&decoded.second);
        Ok(Step {
            decoded,
            action,
            address,
            reads: instructions().flat_map(|instruction| self.reads(instruction)).collect(),
            writes: instructions().flat_map(|instruction| self.writes(instruction)).collect(),
            written_halves: if is_half { half(first.controls.high_result) } else { BOTH_HALVES },
            queues: Queue::all_of(first, target.generation()),
            keeps_to_exec: !op.has(Flags::CROSS_LANE) && !first.controls.variant.is_dpp(),
            is_relative: op.name().contains("movrel"),
            counts: unit != Unit::Hint,
            issue_cycles: if is_wait { 1 } else { unit.issue_cycles() * passes },
            latency: unit.latency(),
        })
    }

    fn exec_if(&self, condition: bool) -> impl Iterator<Item = Register> + use<> {
        let dwords = if condition { self.target.wave.lanes() / u32::BITS } else { 0 };
        Register::covered_by((Operand::Scalar(scalar::EXEC), dwords as u8))
    }

    fn reads(&self, instruction: &Instruction) -> impl Iterator<Item = Register> {
        let op = instruction.op;
        let is_load_target = move |place| place == Place::Tied && op.has(Flags::LOADS);
        let sources = instruction.sized_sources(self.target).zip(op.sources());
        let named = sources.filter(move |(_, slot)| !is_load_target(slot.place)).map(|(source, _)| source);
        let swapped = (op == Op::VSwapB32).then_some((instruction.results[0], 1));
        let uses_flat_scratch = op.format() == Format::Scratch && self.target.generation() == Generation::Gfx9;
        let flat_scratch = uses_flat_scratch.then_some((Operand::Scalar(scalar::FLAT_SCRATCH), 2));
        let registers = named.chain(swapped).chain(flat_scratch).flat_map(Register::covered_by);
        registers.chain(self.exec_if(op.has(Flags::READS_EXEC)))
    }

    fn writes(&self, instruction: &Instruction) -> impl Iterator<Item = Register> {
        let swapped = (instruction.op == Op::VSwapB32).then_some((instruction.sources[0], 1));
        let registers = instruction.sized_results(self.target).chain(swapped).flat_map(Register::covered_by);
        registers.chain(self.exec_if(instruction.op.has(Flags::WRITES_EXEC)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_opcode_has_a_meaning() {
        let lacks = |op: Op| Action::of(&Instruction::bare(op), Generation::Gfx11).is_none();
        let missing: Vec<_> = Op::ALL.iter().filter(|&&op| op.format() != Format::Pseudo && lacks(op)).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }
}
