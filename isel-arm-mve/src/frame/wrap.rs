//! Shrink-wrapping: keeping the frame off the paths that do not need it.
//!
//! Once made, the frame stays until the function is left. So the framed blocks are those that need it, all that
//! follow them, and all that lead into the middle of that set. A short returning block that is reached both with and
//! without the frame is duplicated instead.

use lanec_ir::{Block, Function, Table};

use super::layout::Frame;
use crate::late::{copy_instructions, is_short_exit};
use crate::subtarget::{FramePointer, Goal, Subtarget};

/// The most prologues in one function.
const MOST_PROLOGUES: usize = 3;
/// Prologues move only if they then run on less than this share of the calls.
const WORTHWHILE_SHARE: f32 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Frameless,
    /// It starts with a prologue.
    Opens,
    /// A predecessor has the frame.
    Inherits,
}

#[derive(Debug, Default)]
pub(super) struct ShrinkWrap {
    states: Table<Block, State>,
    pending: Vec<Block>,
}

impl ShrinkWrap {
    pub(super) fn is_framed(&self, block: Block) -> bool {
        self.states[block] != State::Frameless
    }

    pub(super) fn opens_frame(&self, block: Block) -> bool {
        self.states[block] == State::Opens
    }

    pub(super) fn run(
        &mut self,
        func: &mut Function,
        frame: &Frame,
        subtarget: &Subtarget,
        needs_frame: &Table<Block, bool>,
    ) {
        self.states.reset(func.block_count(), State::Frameless);
        if frame.size() == 0 {
            return;
        }
        let is_pinned =
            frame.pushed_arguments > 0 || frame.restores_from_record() || super::Needs::of(func).frame_record;
        let may_move = !is_pinned && !needs_frame[Block::ENTRY] && subtarget.goal != Goal::MinimumSize;
        if may_move && self.spread(func, needs_frame, subtarget) {
            return self.duplicate_exits(func);
        }
        self.states.reset(func.block_count(), State::Inherits);
        self.states[Block::ENTRY] = State::Opens;
    }

    /// Finds the framed blocks, and says whether that is better than a prologue at the entry.
    fn spread(&mut self, func: &Function, needs_frame: &Table<Block, bool>, subtarget: &Subtarget) -> bool {
        func.blocks().filter(|&block| needs_frame[block]).for_each(|block| self.require(block));
        while let Some(block) = self.pending.pop() {
            for next in func.succs(block).iter().map(|edge| edge.block) {
                self.require(next);
                let is_new = std::mem::replace(&mut self.states[next], State::Inherits) != State::Inherits;
                if is_new && (needs_frame[next] || !is_short_exit(func, next)) {
                    func.preds(next).iter().for_each(|edge| self.require(edge.block));
                }
            }
        }
        let openers = func.blocks().filter(|&block| self.opens_frame(block));
        let (count, runs) = openers.fold((0, 0.0), |(count, runs), block| (count + 1, runs + func[block].frequency));
        let least = usize::from(subtarget.frame_pointer == FramePointer::Always);
        !self.is_framed(Block::ENTRY)
            && (least..=MOST_PROLOGUES).contains(&count)
            && runs < WORTHWHILE_SHARE * func[Block::ENTRY].frequency
    }

    fn require(&mut self, block: Block) {
        if self.states[block] == State::Frameless {
            self.states[block] = State::Opens;
            self.pending.push(block);
        }
    }

    fn duplicate_exits(&mut self, func: &mut Function) {
        for exit in func.blocks().filter(|&block| self.states[block] == State::Inherits) {
            self.pending.extend(
                func.preds(exit).iter().map(|edge| edge.block).filter(|&from| self.states[from] == State::Frameless),
            );
            if self.pending.is_empty() {
                continue;
            }
            let copy = func.new_block();
            func[copy].frequency =
                self.pending.iter().map(|&from| func[from].frequency / func.succs(from).len() as f32).sum();
            copy_instructions(func, exit, copy);
            self.pending.drain(..).for_each(|from| _ = func.redirect(from, exit, copy));
        }
        self.states.grow(func.block_count(), State::Frameless);
    }
}
