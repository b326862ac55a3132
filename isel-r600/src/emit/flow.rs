//! Branches and loops (V21, V22), the stack's size (V23) and the bugs of `ALU_PUSH_BEFORE` (V24, V25).

use lanec_ir::Result;
use lanec_r600_isa::limits::STACK_ENTRY_ELEMENTS;
use lanec_r600_isa::{ClauseOp, Control, Flow, FlowOp, Processor};

use super::{Emission, Emitter};
use crate::machine::Op;

const LOOP_ELEMENTS: u32 = 4;
/// An arm that costs no more than this is run with no lane active, rather than jumped over.
const CHEAP_ARM: u32 = 3;
/// The most entries that one word can pop.
const MOST_POPS: u8 = 7;

#[derive(Clone, Copy, Debug)]
enum Open {
    /// `jump` is the `JUMP` or `ELSE` that skips the current arm, and `cost` what had been emitted before the arm.
    If { jump: usize, cost: u32 },
    /// `exits` is how many breaks of outer loops are open.
    Loop { start: usize, exits: usize },
}

#[derive(Debug, Default)]
pub(super) struct Nesting {
    open: Vec<Open>,
    /// The breaks whose loops have not ended.
    exits: Vec<usize>,
    /// The jumps to the program's last word.
    returns: Vec<usize>,
    /// The jumps that pop and go to the word after the last `end_if`.
    landing: Vec<usize>,
    loops: u32,
    pushes: u32,
    peak: u32,
}

impl Nesting {
    pub(super) fn clear(&mut self) {
        self.open.clear();
        self.exits.clear();
        self.returns.clear();
        self.landing.clear();
        (self.loops, self.pushes, self.peak) = (0, 0, 0);
    }

    /// The most stack elements that are in use at once.
    pub(super) fn peak(&self) -> u32 {
        self.peak
    }

    /// Notes the elements that are in use with `extra` more pushes, and gives their number.
    fn measure(&mut self, processor: Processor, extra: u32) -> u32 {
        let pushes = self.pushes + extra;
        let reserved = if processor == Processor::Cayman { 2 } else { u32::from(pushes != 0) };
        let elements = self.loops * LOOP_ELEMENTS + pushes + reserved;
        self.peak = self.peak.max(elements);
        elements
    }
}

impl Emission<'_> {
    /// A vertex shader first calls the program that fetches its inputs, which takes a stack entry.
    pub(super) fn call_fetch_shader(&mut self) {
        self.push_flow(FlowOp::CallFetch);
        self.out.nesting.peak = STACK_ENTRY_ELEMENTS;
    }

    pub(super) fn flow(&mut self, op: Op) -> Result<()> {
        if matches!(op, Op::If | Op::BreakUnless | Op::ReturnUnless) {
            return self.branch(op);
        }
        self.close_clauses();
        self.wait_for_writes();
        match (op, self.out.nesting.open.last().copied()) {
            (Op::Else, Some(Open::If { jump, .. })) => {
                let (cost, turn) = (self.cost(), self.push_flow(FlowOp::Else));
                self.aim(jump, turn, 0);
                self.out.nesting.open.pop();
                self.out.nesting.open.push(Open::If { jump: turn, cost });
            }
            (Op::EndIf, Some(Open::If { jump, cost })) => self.end_if(jump, cost),
            (Op::Loop, _) => {
                let (start, nesting) = (self.push_flow(FlowOp::LoopStart), &mut self.out.nesting);
                nesting.open.push(Open::Loop { start, exits: nesting.exits.len() });
                nesting.loops += 1;
                nesting.measure(self.processor, 0);
            }
            (Op::Break, _) if self.out.nesting.loops != 0 => {
                let exit = self.push_flow(FlowOp::LoopBreak);
                self.out.nesting.exits.push(exit);
            }
            (Op::EndLoop, Some(Open::Loop { start, exits })) => {
                let end = self.push_flow(FlowOp::LoopEnd);
                self.aim(start, end + 1, 0);
                self.aim(end, start + 1, 0);
                self.out.nesting.exits.split_off(exits).into_iter().for_each(|exit| self.aim(exit, end, 0));
                self.out.nesting.open.pop();
                self.out.nesting.loops -= 1;
            }
            _ => return Err(self.invalid("this instruction is out of place, or must be expanded before it is emitted")),
        }
        Ok(())
    }

    /// How many instructions a wave runs if it runs all so far once.
    fn cost(&self) -> u32 {
        self.groups + (self.out.controls.len() + self.out.fetch_words.len() / 2) as u32
    }

    fn aim(&mut self, word: usize, target: usize, pops: u8) {
        if let Control::Flow(flow) = &mut self.out.controls[word] {
            (flow.address, flow.pops) = (target as u32, pops);
        }
    }

    fn set_last_clause(&mut self, op: ClauseOp) {
        if let Some(Control::Alu(clause)) = self.out.controls.last_mut() {
            clause.op = op;
        }
    }

    /// Acts on the comparison that ends the open clause.
    fn branch(&mut self, op: Op) -> Result<()> {
        let is_placed = match op {
            Op::BreakUnless => self.out.nesting.loops != 0,
            Op::ReturnUnless => self.out.nesting.open.is_empty(),
            _ => true,
        };
        if !self.alu.decides_branch() || !is_placed {
            return Err(self.invalid("this branch is out of place, or follows no comparison that updates the mask"));
        }
        // The open clause has no word yet, so this comes before it.
        self.wait_for_writes();
        let is_cayman = self.processor == Processor::Cayman;
        let elements = if op == Op::ReturnUnless { 0 } else { self.out.nesting.measure(self.processor, 1) };
        let splits_push = op == Op::If
            && match self.processor {
                Processor::Redwood => elements % STACK_ENTRY_ELEMENTS < 2 || self.out.nesting.pushes >= 3,
                Processor::Cypress => false,
                Processor::Cayman => self.out.nesting.loops >= 2,
            };
        if splits_push {
            let push = self.push_flow(FlowOp::Push);
            self.aim(push, push + 1, 0);
        }
        if op == Op::BreakUnless && is_cayman {
            self.alu.break_on_failure();
        }
        self.close_alu_clause();
        match op {
            Op::If => {
                self.set_last_clause(if splits_push { ClauseOp::Plain } else { ClauseOp::PushBefore });
                let (jump, cost) = (self.push_flow(FlowOp::Jump), self.cost());
                self.out.nesting.open.push(Open::If { jump, cost });
                self.out.nesting.pushes += 1;
            }
            Op::ReturnUnless => {
                let jump = self.push_flow(FlowOp::Jump);
                self.out.nesting.returns.push(jump);
            }
            _ => self.set_last_clause(if is_cayman { ClauseOp::Plain } else { ClauseOp::Break }),
        }
        Ok(())
    }

    fn end_if(&mut self, jump: usize, cost: u32) {
        self.out.nesting.open.pop();
        self.out.nesting.pushes -= 1;
        let length = self.out.controls.len();
        let is_cheap = self.cost() - cost <= CHEAP_ARM && self.last_special.is_none_or(|special| special < jump);
        let is_plain = |control: &Control| match control {
            Control::Alu(clause) => clause.op == ClauseOp::Plain,
            Control::Flow(flow) => flow.op == FlowOp::TextureClause,
            _ => true,
        };
        let skips = !(is_cheap
            && matches!(self.out.controls[jump], Control::Flow(Flow { op: FlowOp::Jump, .. }))
            && self.out.controls[jump + 1..].iter().all(is_plain));
        if !skips {
            self.out.controls.remove(jump);
        }

        // The pop joins the arm's last word if it can. Jumps that pop and land after that word then pop one more.
        let in_arm = length > jump + 1;
        let merges = match self.out.controls.last_mut().filter(|_| in_arm) {
            Some(Control::Alu(clause))
                if matches!(clause.op, ClauseOp::Plain | ClauseOp::PopAfter)
                    && self.last_special != Some(length - 1) =>
            {
                clause.op = if clause.op == ClauseOp::Plain { ClauseOp::PopAfter } else { ClauseOp::Pop2After };
                true
            }
            Some(Control::Flow(flow)) if flow.op == FlowOp::Pop && flow.pops < MOST_POPS => {
                flow.pops += 1;
                true
            }
            _ => false,
        };
        let Emitter { controls, nesting, .. } = &mut *self.out;
        let end = controls.len();
        nesting.landing.retain(|&inner| match controls.get_mut(inner) {
            Some(Control::Flow(flow)) if merges && flow.address as usize == end => {
                flow.pops += 1;
                true
            }
            _ => false,
        });
        if !merges {
            let pop = self.push_flow(FlowOp::Pop);
            self.aim(pop, pop + 1, 1);
        }
        if skips {
            self.aim(jump, self.out.controls.len(), 1);
            self.out.nesting.landing.push(jump);
        }
    }

    /// Evergreen's last word carries END_OF_PROGRAM, which is trusted only on a write or a `NOP`.
    pub(super) fn end_program(&mut self) -> Result<()> {
        self.close_clauses();
        if !self.out.nesting.open.is_empty() {
            return Err(self.invalid("an `if` or a loop is not closed"));
        }
        self.finish_exports();
        match self.out.controls.last() {
            _ if self.processor == Processor::Cayman => _ = self.push_flow(FlowOp::End),
            Some(Control::Rat(_) | Control::Export(_)) => {}
            _ => _ = self.push_flow(FlowOp::Nop),
        }
        let last = self.out.controls.len() - 1;
        std::mem::take(&mut self.out.nesting.returns).into_iter().for_each(|jump| self.aim(jump, last, 0));
        Ok(())
    }
}
