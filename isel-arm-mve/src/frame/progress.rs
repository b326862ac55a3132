//! How much of the frame stands at each instruction, which a debugger needs in order to unwind from there.

use lanec_arm_isa::{Op, reg};
use lanec_ir::{Block, Function, Inst, Table};

use super::FRAME_POINTER;
use super::layout::Frame;
use crate::abi::WORD;
use crate::machine::{SP, core, immediate, op_of};

/// The part of the frame that stands at some instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Progress {
    /// The bytes of it.
    depth: u32,
    /// Whether it is found from the frame pointer, because the stack pointer is no fixed distance from it.
    from_record: bool,
}

/// A register that the frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Saved {
    Core(u8),
    Double(u8),
}

impl Frame {
    /// The progress at the start of each block.
    pub(crate) fn progress_by_block(&self, func: &Function) -> Table<Block, Option<Progress>> {
        let (mut entries, mut pending) =
            (Table::filled(func.block_count(), None), vec![(Block::ENTRY, Progress::default())]);
        while let Some((block, progress)) = pending.pop() {
            if entries[block].is_none() {
                entries[block] = Some(progress);
                let after =
                    func[block].insts.iter().fold(progress, |progress, &inst| self.advance(progress, func, inst));
                pending.extend(func.succs(block).iter().map(|edge| (edge.block, after)));
            }
        }
        entries
    }

    /// The progress after `inst`.
    pub(crate) fn advance(&self, mut progress: Progress, func: &Function, inst: Inst) -> Progress {
        let (Some(op), results, sources) = (op_of(func.opcode(inst)), func.results(inst), func.sources(inst)) else {
            return progress;
        };
        if self.restores_from_record() && results.iter().any(|result| result.reg() == Some(core(FRAME_POINTER))) {
            progress.from_record = op != Op::POP;
        }
        let (first, last) =
            (sources.first().copied().map_or(0, immediate), sources.last().copied().map_or(0, immediate));
        let growth = match op {
            _ if !results.contains(&SP) => 0,
            Op::PUSH => (first.count_ones() * WORD) as i32,
            Op::POP => -((first.count_ones() * WORD) as i32),
            Op::FPUSH_DOUBLES => i32::from(self.saved_doubles.1) * 2 * WORD as i32,
            Op::FPOP_DOUBLES => -i32::from(self.saved_doubles.1) * 2 * WORD as i32,
            Op::STR_PRE | Op::LDR_POST => -last,
            Op::SUB_IMM if !progress.from_record => last,
            Op::ADD_IMM if !progress.from_record => -last,
            _ => 0,
        };
        Progress { depth: progress.depth.saturating_add_signed(growth), ..progress }
    }

    /// The register and the offset from it that give the caller's stack pointer.
    pub(crate) fn caller_stack(&self, progress: Progress) -> (u8, u32) {
        if progress.from_record {
            (FRAME_POINTER, (2 + self.pushed_arguments) * WORD)
        } else {
            (reg::SP, progress.depth)
        }
    }

    /// The registers that are on the stack, each with its distance below the caller's stack pointer.
    pub(crate) fn saved_registers(&self, progress: Progress) -> impl Iterator<Item = (Saved, u32)> {
        let cores =
            self.pushes().into_iter().flat_map(|push| (0..reg::PC).rev().filter(move |number| push >> number & 1 != 0));
        let (first, count) = self.saved_doubles;
        let all = cores
            .map(|number| (Saved::Core(number), WORD))
            .chain((first / 2..first / 2 + count).rev().map(|number| (Saved::Double(number), 2 * WORD)));
        let placed = all.scan(self.pushed_arguments * WORD, |depth, (register, bytes)| {
            *depth += bytes;
            Some((register, *depth))
        });
        placed.take_while(move |&(_, depth)| depth <= progress.depth)
    }
}
