//! Leaving a block: sending its lanes on, or letting them wait.

use super::{
    Sweep, lower_uniform_branch,
    wave::{Arrival, Exec, Lanes, Wave},
};
use crate::code::{MaskOp, constant_mask};
use lanec_amdgpu_isa::{Generation, Op, machine::class};
use lanec_ir::{Block, Graph, Head, Inst, Opcode, Operand};
use smallvec::SmallVec;

impl Sweep<'_> {
    pub(super) fn leave(&mut self, block: Block, mut wave: Wave) {
        let end = self.code.func.terminator(block);
        self.code.origin = self.code.func.origin(end);
        let targets: SmallVec<[Block; 2]> = self.code.func.targets(block).collect();
        if !targets.is_empty() {
            self.code.func[block].insts.pop();
        }
        match targets[..] {
            [target] => {
                self.offer_lanes(block, &mut wave);
                self.hand_over_values(&mut wave, block, target);
                self.jump(wave, target);
            }
            [then, otherwise] => match self.code.func.sources(end)[0] {
                scc if scc.ty() == class::SCC => self.uniform_branch(block, wave, end, [then, otherwise]),
                condition => self.divergent_branch(block, wave, condition, [then, otherwise]),
            },
            _ => {}
        }
        self.loops.pop_if(|open| open.latch == block);
    }

    /// Keeps the lanes of `block` for the later one that gets them back.
    fn offer_lanes(&mut self, block: Block, wave: &mut Wave) {
        if self.plan.is_restored(block) {
            self.saved[block] = Some((self.save_lanes(wave), wave.named_after));
        }
    }

    /// Gives the scalar phis of `to` their sources from `from`. A lane mask changes only in the running lanes.
    fn hand_over_values(&mut self, wave: &mut Wave, from: Block, to: Block) {
        let edge = self.code.func.pred_index(Graph::Logical, from, to).expect("a branch has an edge to its target");
        for (index, value) in self.waiting(wave, to).values.iter_mut().enumerate() {
            let phi = self.scalar_phis[to][index];
            let source = self.code.func.sources(phi)[edge];
            let merges = self.code.func.result(phi).ty() == self.code.mask_class() && !value.is_undef();
            *value = if merges { self.merge_lanes(*value, source) } else { source };
        }
    }

    /// The mask that is `new` in the running lanes and `old` in the others.
    fn merge_lanes(&mut self, old: Operand, new: Operand) -> Operand {
        let exec = self.code.exec();
        let [all, none] = [true, false].map(|truth| constant_mask(self.code.target, truth));
        match new {
            _ if new == old || new.is_undef() => old,
            _ if new == all => self.code.mask(MaskOp::OR, &[old, exec]),
            _ if new == none => self.code.mask(MaskOp::AND_NOT, &[old, exec]),
            _ if old == all => self.code.mask(MaskOp::OR_NOT, &[new, exec]),
            _ if old == none => self.code.mask(MaskOp::AND, &[new, exec]),
            _ => {
                let parts = [self.code.mask(MaskOp::AND_NOT, &[old, exec]), self.code.mask(MaskOp::AND, &[new, exec])];
                self.code.mask(MaskOp::OR, &parts)
            }
        }
    }

    /// Lets the running lanes wait at `target`.
    pub(super) fn defer_running(&mut self, wave: &mut Wave, target: Block) {
        let exec = self.code.exec();
        let lanes = match self.waiting(wave, target).lanes.mask() {
            _ if !self.needs_mask(target) => Lanes::Some,
            Some(earlier) => Lanes::Mask(self.code.mask(MaskOp::OR, &[earlier, exec])),
            None => Lanes::Mask(self.save_lanes(wave)),
        };
        self.waiting(wave, target).lanes = lanes;
    }

    /// Forgets the blocks of the loops that all lanes leave together on the way to `target`. None waits in those.
    fn leave_loops(&self, wave: &mut Wave, target: Block) {
        if let Some(left) = self.loops.iter().find(|open| open.latch < target && !open.has_divergent_exit) {
            wave.waiting.retain(|waiting| waiting.block > left.latch);
        }
    }

    /// Ends the current block, whose lanes go to `target`.
    fn jump(&mut self, mut wave: Wave, target: Block) {
        if self.loops.last().is_some_and(|open| self.plan.loop_at(target).and_then(<[_]>::last) == Some(&open.latch)) {
            return self.close_loop(&wave, target);
        }
        self.leave_loops(&mut wave, target);
        let next = wave.next().unwrap_or(target);
        if next != target {
            self.defer_running(&mut wave, target);
        }
        self.code.effect(Opcode::JUMP, &[Operand::block(next)]);
        self.arrivals[next].push(Arrival {
            from: self.code.block,
            exec: if next == target { Exec::Joins } else { Exec::Stale },
            wave,
        });
    }

    fn is_only_way_to(&self, target: Block) -> bool {
        self.code.func.preds_in(Graph::Logical, target).len() == 1
    }

    /// `scc` is live here, so an edge that needs any code gets a block for it.
    fn uniform_branch(&mut self, block: Block, mut wave: Wave, branch: Inst, targets: [Block; 2]) {
        self.offer_lanes(block, &mut wave);
        let ways = targets.map(|target| {
            let is_plain = self.is_only_way_to(target) && self.scalar_phis[target].is_empty();
            if is_plain && wave.next().is_none_or(|next| next > target) {
                target
            } else {
                self.edge_block(block, target)
            }
        });
        self.code.func.sources_mut(branch)[1..].copy_from_slice(&ways.map(Operand::block));
        self.code.keep(branch);
        lower_uniform_branch(&mut self.code);
        // The edge to the block that comes next is laid out last, so that it falls through.
        let later = usize::from(targets[0] > block && (targets[0] < targets[1] || targets[1] <= block));
        for side in [later, 1 - later] {
            let (target, way, mut wave) = (targets[side], ways[side], wave.clone());
            if way == target {
                self.waiting(&mut wave, target);
                self.arrivals[target].push(Arrival { from: block, exec: Exec::Joins, wave });
            } else {
                self.code.func.add_edge(Graph::Linear, block, way);
                self.continue_in(way);
                self.hand_over_values(&mut wave, way, target);
                self.jump(wave, target);
            }
        }
    }

    /// The lanes for one target go on at once, and those for the other wait.
    fn divergent_branch(&mut self, block: Block, mut wave: Wave, condition: Operand, targets: [Block; 2]) {
        let is_latch = targets.iter().any(|&target| target <= block);
        let follows = |target: Block| !is_latch && target.as_u32() == block.as_u32() + 1 && self.is_only_way_to(target);
        let first = targets.into_iter().find(|&target| follows(target)).unwrap_or(targets[0].min(targets[1]));
        let (is_direct, second) = (follows(first), if first == targets[0] { targets[1] } else { targets[0] });

        // All running lanes may set these: any that does not go there now sets them again when it does.
        self.hand_over_values(&mut wave, block, second);
        let saved = self.narrow(&mut wave, condition, first == targets[0]);
        if self.plan.is_restored(block) {
            self.saved[block] = Some((saved, wave.named_after));
        }
        wave.rename(first);
        wave.may_be_empty = true;

        let exec = self.code.exec();
        self.waiting(&mut wave, second).lanes = match self.waiting(&mut wave, second).lanes.mask() {
            _ if !self.needs_mask(second) => Lanes::Some,
            earlier => match (self.code.mask(MaskOp::XOR, &[saved, exec]), earlier) {
                (mask, None) => Lanes::Rest { mask, saved, sibling: first },
                (mask, Some(earlier)) => Lanes::Mask(self.code.mask(MaskOp::OR, &[earlier, mask])),
            },
        };
        if !self.is_only_way_to(second) && !self.is_end(second) {
            // The lanes that wait run for a moment, for any copies on their edge. It mostly stays empty, and goes.
            let way = self.edge_block(block, second);
            self.fall_into(way);
            self.code.set_mask(exec, MaskOp::XOR, &[exec, saved]);
            self.code.set_mask(exec, MaskOp::AND_NOT, &[saved, exec]);
        }

        if is_direct {
            self.hand_over_values(&mut wave, block, first);
            return self.jump(wave, first);
        }
        let way = self.edge_block(block, first);
        if !self.takes_no_lanes(first) {
            self.skip_if_empty(&mut wave);
        }
        self.fall_into(way);
        self.hand_over_values(&mut wave, way, first);
        self.jump(wave, first);
    }

    /// Turns off the lanes in which `condition` is not `truth`, and gives the mask from before.
    fn narrow(&mut self, wave: &mut Wave, condition: Operand, truth: bool) -> Operand {
        let exec = self.code.exec();
        if let Some((compare, op)) = self.exec_comparison(condition, truth) {
            let (saved, func) = (self.save_lanes(wave), &*self.code.func);
            let (head, sources) = (Head { opcode: op.opcode(), ..func[compare].head() }, func.args::<2>(compare));
            self.code.emit(head, &[Operand::ABSENT], &sources);
            return saved;
        }
        match wave.saved {
            Some(saved) => {
                self.code.set_mask(exec, if truth { MaskOp::AND } else { MaskOp::AND_NOT }, &[exec, condition]);
                saved
            }
            None => self.code.mask(if truth { MaskOp::AND_SAVE } else { MaskOp::AND_NOT_SAVE }, &[condition]),
        }
    }

    /// The comparison in this block that only serves to make `condition`, and the `v_cmpx` that can stand for it.
    fn exec_comparison(&self, condition: Operand, truth: bool) -> Option<(Inst, Op)> {
        let func = &*self.code.func;
        // On gfx9 vector memory would have to keep its distance from it (H6).
        let is_worthwhile = self.uses.of(condition) == 1 && self.code.generation() != Generation::Gfx9;
        let compare = func.producer(condition).filter(|_| is_worthwhile)?;
        let op = Op::of(func.opcode(compare))?;
        let op = if truth { op } else { op.inverted()? }.writing_exec()?;
        func[self.code.block].insts.iter().rev().any(|&inst| inst == compare).then_some((compare, op))
    }
}
