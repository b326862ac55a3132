//! What is known of the wave on one linear edge, and what happens where such edges meet.

use super::Sweep;
use crate::code::{MaskOp, constant_mask};
use lanec_amdgpu_isa::Op;
use lanec_ir::{Block, Effects, Graph, Inst, LoopHints, Opcode, Operand, Type};
use smallvec::SmallVec;
use std::mem;

/// A block of at most this many instructions costs less to run for no lane than to test for that.
const CHEAP_BLOCK: usize = 8;

/// The lanes that wait at a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lanes {
    /// None; the running lanes are on their way there.
    None,
    /// Some. They need no mask of their own, since the block restores an earlier one.
    Some,
    /// Those of this mask.
    Mask(Operand),
    /// Those of `mask`, which are those of `saved` that did not go to `sibling`.
    Rest { mask: Operand, saved: Operand, sibling: Block },
}

impl Lanes {
    pub fn mask(self) -> Option<Operand> {
        match self {
            Self::Mask(mask) | Self::Rest { mask, .. } => Some(mask),
            Self::None | Self::Some => None,
        }
    }
}

/// A block that is still to run.
#[derive(Clone, Debug)]
pub(super) struct Waiting {
    pub block: Block,
    pub lanes: Lanes,
    /// What each of its scalar phis is so far.
    pub values: SmallVec<[Operand; 1]>,
}

#[derive(Clone, Debug)]
pub(super) struct Wave {
    /// The furthest block first.
    pub waiting: Vec<Waiting>,
    /// The earliest block that is known to have had exactly the running lanes.
    pub named_after: Block,
    /// A value that equals `exec`.
    pub saved: Option<Operand>,
    pub may_be_empty: bool,
}

impl Wave {
    fn position(&self, block: Block) -> Result<usize, usize> {
        self.waiting.binary_search_by(|waiting| block.cmp(&waiting.block))
    }

    fn find(&self, block: Block) -> Option<&Waiting> {
        self.position(block).ok().map(|index| &self.waiting[index])
    }

    /// The earliest block that is still to run.
    pub fn next(&self) -> Option<Block> {
        self.waiting.last().map(|waiting| waiting.block)
    }

    /// Notes that the running lanes have changed, and are those of `block`.
    pub fn rename(&mut self, block: Block) {
        (self.named_after, self.saved) = (block, None);
    }
}

/// What `exec` holds on an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exec {
    /// Lanes for the block that it leads to, besides those that wait there.
    Joins,
    /// No lane.
    Empty,
    /// Lanes that wait elsewhere by now.
    Stale,
}

/// A linear edge whose target has not been reached yet.
#[derive(Clone, Debug)]
pub(super) struct Arrival {
    pub from: Block,
    pub exec: Exec,
    pub wave: Wave,
}

/// A loop whose latch has not been reached yet.
#[derive(Debug)]
pub(super) struct OpenLoop {
    pub latch: Block,
    pub has_divergent_exit: bool,
    /// The phis of its header for what waits after the loop: the block, and the index of the value or none for the lanes.
    carried: Vec<(Inst, Block, Option<usize>)>,
}

impl Sweep<'_> {
    /// The entry of `wave` for `block`, which is added if need be.
    pub(super) fn waiting<'w>(&self, wave: &'w mut Wave, block: Block) -> &'w mut Waiting {
        let index = wave.position(block).unwrap_or_else(|index| {
            let values =
                self.scalar_phis[block].iter().map(|&phi| Operand::undef(self.code.func.result(phi).ty())).collect();
            wave.waiting.insert(index, Waiting { block, lanes: Lanes::None, values });
            index
        });
        &mut wave.waiting[index]
    }

    /// Whether `block` only ends the program, so that it matters neither which lanes run it nor what they bring.
    pub(super) fn is_end(&self, block: Block) -> bool {
        matches!(self.code.func[block].insts[..], [only] if self.code.func.opcode(only) == Op::SEndpgm.opcode())
    }

    /// Whether the lanes for `block` have to be collected in a mask.
    pub(super) fn needs_mask(&self, block: Block) -> bool {
        self.plan.restores(block).is_none()
    }

    /// Whether lanes can go on to `target` even if there are none. A uniform phi would take their value.
    pub(super) fn takes_no_lanes(&self, target: Block) -> bool {
        let merges_lanes = |&phi: &Inst| self.code.func.result(phi).ty() == self.code.mask_class();
        self.plan.loop_at(target).is_none() && self.scalar_phis[target].iter().all(merges_lanes)
    }

    /// Whether `block` is harmless and quick when no lane is active (H22).
    fn is_cheap(&self, block: Block) -> bool {
        let func = &*self.code.func;
        let (&end, body) = func[block].insts.split_last().expect("a block ends in a terminator");
        let is_harmless =
            |&inst: &Inst| !func.effects(inst).intersects(Effects::READS | Effects::ORDERED | Effects::CONVERGENT);
        let target =
            func.sources(end).first().and_then(|source| source.as_block()).filter(|_| func.opcode(end) == Opcode::JUMP);
        body.len() <= CHEAP_BLOCK
            && body.iter().all(is_harmless)
            && target.is_some_and(|target| self.takes_no_lanes(target))
    }

    /// Ends the current block with a branch past all that no lane waits for, taken if no lane is running.
    /// The caller adds the jump for the other case.
    pub(super) fn skip_if_empty(&mut self, wave: &mut Wave) {
        // With no lane waiting anywhere, all are here.
        if let Some(next) = wave.next().filter(|_| wave.may_be_empty) {
            self.code.effect(Op::SCbranchExecz, &[Operand::block(next)]);
            self.arrivals[next].push(Arrival { from: self.code.block, exec: Exec::Empty, wave: wave.clone() });
        }
        wave.may_be_empty = false;
    }

    /// Joins the edges into `block` and turns its lanes on. The builder is left at the end of its body.
    pub(super) fn enter(&mut self, block: Block) -> Wave {
        let mut arrivals = mem::take(&mut self.arrivals[block]);
        let restored = self.plan.restores(block).and_then(|source| self.saved[source]);
        let is_end = self.is_end(block);
        let waits = |arrival: &Arrival| arrival.wave.find(block).is_some_and(|own| own.lanes != Lanes::None);
        let gathers = arrivals.iter().any(waits) && !is_end;
        let may_be_empty = match restored {
            Some(_) => false,
            None => !is_end && arrivals.iter().any(|arrival| arrival.exec != Exec::Joins || arrival.wave.may_be_empty),
        };
        let skips = may_be_empty && !self.is_cheap(block);
        let body = mem::take(&mut self.code.func[block].insts);
        self.code.origin = self.code.func.origin(body[0]);
        if block == Block::ENTRY {
            self.code.func[block].insts = body;
            self.continue_in(block);
            return Wave { waiting: Vec::new(), named_after: block, saved: None, may_be_empty: false };
        }

        // The test for no lanes needs a block of its own, on the linear graph alone.
        let head = if skips { self.code.func.new_block() } else { block };
        self.code.func[head].frequency = self.code.func[block].frequency;
        let is_rest = Self::rest_of(block, &arrivals);
        let any_joins = self.settle_joins(block, &mut arrivals);
        for arrival in &arrivals {
            self.code.func.map_targets(arrival.from, |target| if target == block { head } else { target });
            self.code.func.add_edge(Graph::Linear, arrival.from, head);
        }
        self.continue_in(head);
        let mut wave = self.merge(arrivals, block);
        let own = wave.waiting.pop().expect("every edge has an entry for its target");
        let exec = self.code.exec();
        match (restored, own.lanes.mask()) {
            (Some((saved, name)), _) => {
                if gathers {
                    self.code.set_mask(exec, MaskOp::MOVE, &[saved]);
                }
                (wave.saved, wave.named_after) = (Some(saved), name);
            }
            (None, Some(mask)) => {
                match is_rest {
                    Some(saved) => self.code.set_mask(exec, MaskOp::XOR, &[exec, saved]),
                    None if any_joins => self.code.set_mask(exec, MaskOp::OR, &[exec, mask]),
                    None => self.code.set_mask(exec, MaskOp::MOVE, &[mask]),
                };
                wave.rename(block);
            }
            (None, None) => {}
        }
        wave.may_be_empty = may_be_empty;
        if skips {
            self.skip_if_empty(&mut wave);
            self.fall_into(block);
        }
        match self.plan.loop_at(block) {
            Some(blocks) => self.open_loop(blocks, &own, &mut wave),
            None => {
                for (index, &value) in own.values.iter().enumerate() {
                    let result = self.code.func.result(self.scalar_phis[block][index]);
                    self.code.emit(Opcode::COPY, &[result], &[value]);
                }
            }
        }
        self.code.func[block].insts.extend(body);
        wave
    }

    /// The mask that `exec` has to be taken from to give the lanes of `block`, if that holds on every edge.
    fn rest_of(block: Block, arrivals: &[Arrival]) -> Option<Operand> {
        let of = |arrival: &Arrival| match arrival.wave.find(block)?.lanes {
            Lanes::Rest { saved, sibling, .. }
                if sibling == arrival.wave.named_after && arrival.exec != Exec::Joins =>
            {
                Some(saved)
            }
            _ => None,
        };
        of(arrivals.first()?).filter(|&saved| arrivals.iter().all(|arrival| of(arrival) == Some(saved)))
    }

    /// Says whether `exec` holds lanes for `block` on some edge. If it holds stale ones on another, the former
    /// are made to wait instead.
    fn settle_joins(&mut self, block: Block, arrivals: &mut [Arrival]) -> bool {
        let has = |exec| arrivals.iter().any(|arrival| arrival.exec == exec);
        if !has(Exec::Stale) || !self.needs_mask(block) {
            return has(Exec::Joins);
        }
        for arrival in arrivals.iter_mut().filter(|arrival| arrival.exec == Exec::Joins) {
            let at = self.code.func.terminators_start(arrival.from);
            let terminators = self.code.func[arrival.from].insts.split_off(at);
            self.code.block = arrival.from;
            self.defer_running(&mut arrival.wave, block);
            self.code.func[arrival.from].insts.extend(terminators);
        }
        false
    }

    /// The wave at the start of the current block, which has `arrivals` for its predecessors and stands for `block`.
    fn merge(&mut self, mut arrivals: Vec<Arrival>, block: Block) -> Wave {
        if arrivals.len() == 1 {
            return arrivals.remove(0).wave;
        }
        let mut blocks: Vec<Block> =
            arrivals.iter().flat_map(|arrival| &arrival.wave.waiting).map(|waiting| waiting.block).collect();
        blocks.sort_unstable_by(|first, second| second.cmp(first));
        blocks.dedup();
        let first = &arrivals[0].wave;
        let mut wave = Wave { waiting: Vec::with_capacity(blocks.len()), ..*first };
        if arrivals
            .iter()
            .any(|arrival| (arrival.wave.named_after, arrival.wave.saved) != (first.named_after, first.saved))
        {
            let is_named = arrivals.iter().all(|arrival| arrival.wave.named_after == first.named_after);
            wave.rename(if is_named { first.named_after } else { block });
        }
        for block in blocks {
            let entries = || arrivals.iter().map(|arrival| arrival.wave.find(block));
            let lanes = || entries().map(|entry| entry.map_or(Lanes::None, |entry| entry.lanes));
            let (class, none) = (self.code.mask_class(), constant_mask(self.code.target, false));
            let merged = match lanes().next() {
                Some(first) if lanes().all(|other| other == first) => first,
                _ if self.needs_mask(block) => {
                    Lanes::Mask(self.phi(class, lanes().map(|lanes| lanes.mask().unwrap_or(none))))
                }
                _ => Lanes::Some,
            };
            let waiting = self.waiting(&mut wave, block);
            waiting.lanes = merged;
            for (index, value) in waiting.values.iter_mut().enumerate() {
                let undefined = *value;
                *value = self
                    .phi(undefined.ty(), entries().map(|entry| entry.map_or(undefined, |entry| entry.values[index])));
            }
        }
        wave
    }

    /// What is `sources` on the edges into the current block.
    fn phi(&mut self, class: Type, sources: impl Iterator<Item = Operand>) -> Operand {
        let sources: SmallVec<[Operand; 4]> = sources.collect();
        if sources.iter().all(|&source| source == sources[0]) {
            return sources[0];
        }
        let (block, origin, result) = (self.code.block, self.code.origin, self.code.func.new_value(class));
        let phi = self.code.func.new_inst(Opcode::PHI, &[result], &sources, origin);
        self.code.func[block].phis.push(phi);
        result
    }

    /// Gives a header the phis of its own, and those for all that lanes leave behind as they exit.
    fn open_loop(&mut self, blocks: &[Block], own: &Waiting, wave: &mut Wave) {
        let (header, latch) = (blocks[0], blocks[blocks.len() - 1]);
        let has_divergent_exit = self.code.func[header].hints.contains(LoopHints::DIVERGENT_EXIT);
        let mut open = OpenLoop { latch, has_divergent_exit, carried: Vec::new() };
        let origin = self.code.origin;
        let mut carry = |this: &mut Self, result: Operand, first: Operand, block, index| {
            let phi = this.code.func.new_inst(Opcode::PHI, &[result], &[first], origin);
            this.code.func[header].phis.push(phi);
            open.carried.push((phi, block, index));
            result
        };
        for (index, &first) in own.values.iter().enumerate() {
            let result = self.code.func.result(self.scalar_phis[header][index]);
            carry(self, result, first, header, Some(index));
        }
        let edges = blocks
            .iter()
            .filter(|_| has_divergent_exit)
            .flat_map(|&block| self.code.func.succs_in(Graph::Logical, block));
        let mut exits: Vec<Block> = edges.map(|edge| edge.block).filter(|&target| target > latch).collect();
        exits.sort_unstable();
        exits.dedup();
        for exit in exits {
            let waiting = self.waiting(wave, exit);
            waiting.lanes = if self.needs_mask(exit) {
                let (class, none) = (self.code.mask_class(), constant_mask(self.code.target, false));
                let result = self.code.func.new_value(class);
                Lanes::Mask(carry(self, result, waiting.lanes.mask().unwrap_or(none), exit, None))
            } else {
                Lanes::Some
            };
            for (index, value) in waiting.values.iter_mut().enumerate() {
                let class = self.code.func.result(self.scalar_phis[exit][index]).ty();
                let result = self.code.func.new_value(class);
                *value = carry(self, result, *value, exit, Some(index));
            }
        }
        if has_divergent_exit {
            wave.rename(header);
        }
        self.loops.push(open);
    }

    /// Ends the current block with the back edge to `header`.
    pub(super) fn close_loop(&mut self, wave: &Wave, header: Block) {
        self.code.jump(header);
        for &(phi, block, index) in &self.loops.last().expect("a latch is in a loop").carried {
            let waiting = wave.find(block).expect("what a loop carries stays until after it");
            let source = index.map_or(waiting.lanes.mask(), |index| Some(waiting.values[index]));
            self.code.func.sources_mut(phi)[1] = source.expect("these lanes have a mask");
        }
    }
}
