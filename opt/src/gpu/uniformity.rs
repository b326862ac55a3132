//! Which values and branches are the same in all lanes of a wave.
//!
//! Lanes that part are taken to meet again as early as they can: in the first block that they share within one
//! turn of each loop, and after a loop once all have left it.
//!
//! Each block gets its lanes from one [source](source_of_lanes). An edge is *partial* if it may carry only some
//! of the lanes of its target's source, and a block is *narrowed* if it has a partial edge and is not sure to
//! gather all those lanes again. The edges of a divergent branch are partial, and so are those that leave what
//! a narrowed block dominates. A partial back edge means that lanes leave its loop in different turns. Each of
//! these facts is set once, so the time is linear in the code and its dominance frontiers.

use super::regions::{Lists, loops_left, source_of_lanes};
use lanec_ir::{
    Block, Convention, Declaration, Effects, Error, Function, Inst, Opcode, Operand, ParamFlags, Result, Space, Stage,
    Table, Value,
    analysis::{Dominators, Loop, Loops},
};

/// How work-items are laid out over lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    /// Lanes per wave.
    pub wave_size: u32,
    /// The size of a work-group in each dimension, if that is fixed.
    pub group_size: Option<[u32; 3]>,
}

impl Lanes {
    /// The layout for a function, whose `reqd_work_group_size` is heeded.
    pub fn of(declaration: &Declaration, wave_size: u32) -> Self {
        Self { wave_size, group_size: declaration.attributes.numbers("reqd_work_group_size") }
    }

    /// Whether all lanes of a wave have one `local_id` in `dimension`.
    fn share_id(self, dimension: usize) -> bool {
        self.group_size.is_some_and(|sizes| {
            let row: u64 = sizes.iter().take(dimension).map(|&size| u64::from(size)).product();
            sizes.get(dimension) == Some(&1) || row.is_multiple_of(self.wave_size.into())
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockFacts {
    /// Its place in the nested order of the loops.
    rank: u32,
    /// A lane may leave the function below it.
    may_end: bool,
    /// Every lane of its source comes here.
    gathers: bool,
    /// A forward edge into it is partial.
    entered_in_part: bool,
    /// It heads a loop with a partial back edge.
    repeated_in_part: bool,
    /// Its lanes may have come over different edges, or in different turns of a loop that they have left.
    join: bool,
    divergent_branch: bool,
    partial: bool,
}

/// Where lanes can go from some blocks that have one source.
#[derive(Clone, Copy, Debug, Default)]
struct Reach {
    /// The highest rank among the other blocks with that source.
    rank: u32,
    /// Back to the source, which heads a loop.
    repeats: bool,
    /// Anywhere else.
    escapes: bool,
}

impl Reach {
    fn add(&mut self, other: Self) {
        self.rank = self.rank.max(other.rank);
        self.repeats |= other.repeats;
        self.escapes |= other.escapes;
    }
}

#[derive(Clone, Copy, Debug)]
enum Event {
    /// A source of the instruction is divergent.
    Diverges(Inst),
    /// The branch that ends the block is divergent.
    Parts(Block),
    /// A partial edge runs from the first block, or from one below it, to the second.
    Partial(Block, Block),
    /// Lanes come to the block with different histories.
    Joins(Block),
}

/// The uniformity of a function's values and branches.
///
/// The function must be [reducible](super::MakeReducible), and its loops [closed](super::CloseLoops).
#[derive(Debug, Default)]
pub struct Uniformity {
    divergent: Table<Value, bool>,
    blocks: Table<Block, BlockFacts>,
    divergent_exits: Table<Loop, bool>,
    sources: Table<Block, Block>,
    /// The targets of the edges that leave what each block is the source of, directly or not.
    frontiers: Lists<Block, Block>,
    exits: Lists<Loop, (Block, Block)>,
    /// Where lanes go from each block and all below it.
    reach_from: Table<Block, Reach>,
    /// Where they go from each block and those below it that have been met so far.
    reach_within: Table<Block, Reach>,
    /// What follows if a value that is uniform so far turns out not to be.
    dependents: Lists<Value, Event>,
    events: Vec<Event>,
}

impl Uniformity {
    /// Analyses `func`. Parameters are uniform in a kernel, and elsewhere if they are `inreg`.
    pub fn compute(
        &mut self,
        func: &Function,
        declaration: &Declaration,
        dominators: &Dominators,
        loops: &Loops,
        lanes: Lanes,
    ) -> Result<()> {
        func.expect_stage(Stage::Generic, "uniformity")?;
        if !loops.is_reducible() {
            let origin = func.origin(func.terminator(Block::ENTRY));
            return Err(Error::invalid(origin, "uniformity needs reducible control flow in reverse post-order"));
        }
        self.find_frontiers(func, dominators, loops);
        self.find_gathering_blocks(func, loops);
        self.divergent.reset(func.value_bound(), false);
        self.dependents.reset(func.value_bound());
        self.seed_params(func, declaration);
        // Only a back edge can make a value divergent after its users have been met.
        let mut may_change = false;
        for &block in loops.nested_order() {
            may_change |= loops.of(block).is_some();
            for inst in func[block].phis_and_insts() {
                self.visit(func, block, inst, lanes, may_change);
            }
            self.settle(func, loops);
        }
        for &block in &loops.nested_order()[1..] {
            let (facts, source) = (self.blocks[block], self.sources[block]);
            let in_turns = loops.headed_by(source).is_some_and(|around| loops.contains(around, block));
            self.blocks[block].partial = facts.entered_in_part && !facts.gathers
                || self.blocks[source].partial
                || in_turns && self.blocks[source].repeated_in_part;
        }
        Ok(())
    }

    /// Whether active lanes may hold different values of `operand`. Constants and addresses are uniform.
    #[inline]
    pub fn is_divergent(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.divergent[value])
    }

    /// Whether the lanes that end `block` together may go on to different blocks.
    #[inline]
    pub fn has_divergent_branch(&self, block: Block) -> bool {
        self.blocks[block].divergent_branch
    }

    /// Whether `block` may run with only some of the lanes that entered the function.
    #[inline]
    pub fn is_partial(&self, block: Block) -> bool {
        self.blocks[block].partial || self.blocks[block].repeated_in_part
    }

    /// Whether lanes that enter `inner` together may leave it, or come back to its header, apart.
    #[inline]
    pub fn has_divergent_exit(&self, inner: Loop) -> bool {
        self.divergent_exits[inner]
    }

    fn find_frontiers(&mut self, func: &Function, dominators: &Dominators, loops: &Loops) {
        let count = func.block_count();
        self.blocks.reset(count, BlockFacts::default());
        self.sources.reset(count, Block::ENTRY);
        self.frontiers.reset(count);
        self.exits.reset(loops.all().len());
        self.divergent_exits.reset(loops.all().len(), false);
        self.reach_from.reset(count, Reach::default());
        self.reach_within.reset(count, Reach::default());
        for (rank, &block) in (0..).zip(loops.nested_order()) {
            self.blocks[block].rank = rank;
            self.sources[block] = source_of_lanes(dominators, loops, block);
        }
        for to in func.blocks() {
            for from in func.preds(to).iter().map(|edge| edge.block) {
                loops_left(loops, from, to).for_each(|left| self.exits.push(left, (from, to)));
                self.follow_edge(from, to);
            }
        }
    }

    /// Notes the edge in each block whose part of the tree it leaves.
    fn follow_edge(&mut self, from: Block, to: Block) {
        let repeats = to <= from;
        let top = if repeats { to } else { self.sources[to] };
        let within_top = Reach { rank: if repeats { 0 } else { self.blocks[to].rank }, repeats, escapes: false };
        let seen_from = |source| if source == top { within_top } else { Reach { escapes: true, ..Reach::default() } };
        self.reach_within[from].add(seen_from(from));
        let mut block = from;
        while block != top && self.frontiers.of(block).next() != Some(to) {
            self.frontiers.push(block, to);
            self.reach_from[block].add(seen_from(self.sources[block]));
            block = self.sources[block];
        }
    }

    fn find_gathering_blocks(&mut self, func: &Function, loops: &Loops) {
        for block in func.blocks().rev() {
            if self.blocks[block].may_end || func.succs(block).is_empty() {
                self.reach_from[block].escapes = true;
                self.blocks[self.sources[block]].may_end = true;
            }
        }
        for &block in &loops.nested_order()[1..] {
            let source = self.sources[block];
            let reach = self.reach_within[source];
            let may_repeat = reach.repeats && loops.of(source).is_some_and(|around| loops.contains(around, block));
            self.blocks[block].gathers = !reach.escapes && !may_repeat && reach.rank <= self.blocks[block].rank;
            self.reach_within[source].add(self.reach_from[block]);
        }
    }

    fn seed_params(&mut self, func: &Function, declaration: &Declaration) {
        let signature = &declaration.signature;
        for (index, value) in func.params().iter().filter_map(|param| param.as_value()).enumerate() {
            let shared = signature.params.get(index).is_some_and(|param| param.flags.contains(ParamFlags::INREG));
            self.divergent[value] = signature.convention != Convention::Kernel && !shared;
        }
    }

    #[inline]
    fn visit(&mut self, func: &Function, block: Block, inst: Inst, lanes: Lanes, may_change: bool) {
        let effects = func.info(inst).effects;
        let event = match func.opcode(inst) {
            Opcode::BRANCH | Opcode::SWITCH => Event::Parts(block),
            _ if func.results(inst).is_empty() || effects.contains(Effects::UNIFORM) => return,
            _ => Event::Diverges(inst),
        };
        let sources = func.sources(inst);
        if sources.iter().any(|&source| self.is_divergent(source)) || starts_divergence(func, inst, effects, lanes) {
            match event {
                Event::Diverges(inst) => self.mark_results(func, inst),
                _ => self.events.push(event),
            }
        } else if may_change {
            sources.iter().filter_map(|source| source.as_value()).for_each(|value| self.dependents.push(value, event));
        }
    }

    #[inline]
    fn mark_results(&mut self, func: &Function, inst: Inst) {
        for value in func.result_values(inst) {
            if !std::mem::replace(&mut self.divergent[value], true) {
                self.events.extend(self.dependents.of(value));
            }
        }
    }

    /// Draws all consequences of the pending events.
    fn settle(&mut self, func: &Function, loops: &Loops) {
        while let Some(event) = self.events.pop() {
            match event {
                Event::Diverges(inst) => self.mark_results(func, inst),
                Event::Parts(block) if func.succs(block).len() < 2 => {}
                Event::Parts(block) => {
                    self.blocks[block].divergent_branch = true;
                    self.events.extend(func.succs(block).iter().map(|edge| Event::Partial(block, edge.block)));
                }
                Event::Partial(from, to) if to <= from => self.repeat_in_part(func, loops, to),
                Event::Partial(_, to) => self.enter_in_part(func, to),
                Event::Joins(block) if std::mem::replace(&mut self.blocks[block].join, true) => {}
                Event::Joins(block) => func[block].phis.iter().for_each(|&phi| self.mark_results(func, phi)),
            }
        }
    }

    fn enter_in_part(&mut self, func: &Function, block: Block) {
        if std::mem::replace(&mut self.blocks[block].entered_in_part, true) {
            return;
        }
        if func.preds(block).iter().filter(|edge| edge.block < block).count() > 1 {
            self.events.push(Event::Joins(block));
        }
        if !self.blocks[block].gathers {
            self.events.extend(self.frontiers.of(block).map(|to| Event::Partial(block, to)));
        }
    }

    fn repeat_in_part(&mut self, func: &Function, loops: &Loops, header: Block) {
        if std::mem::replace(&mut self.blocks[header].repeated_in_part, true) {
            return;
        }
        if func.preds(header).iter().filter(|edge| edge.block >= header).count() > 1 {
            self.events.push(Event::Joins(header));
        }
        let inner = loops.of(header).expect("a back edge closes a loop");
        self.divergent_exits[inner] = true;
        self.events.extend(self.exits.of(inner).flat_map(|(from, to)| [Event::Partial(from, to), Event::Joins(to)]));
    }
}

/// Whether the results of `inst` may differ between lanes although its sources do not.
#[inline]
fn starts_divergence(func: &Function, inst: Inst, effects: Effects, lanes: Lanes) -> bool {
    match func.opcode(inst) {
        Opcode::LOCAL_ID => !func.sources(inst)[0].as_const().is_some_and(|axis| lanes.share_id(axis as usize)),
        Opcode::WAVE_REDUCE => func.sources(inst)[1].as_const() != Some(0),
        Opcode::CALL | Opcode::ASM => true,
        // One private address names another byte in each lane, and a flat one may be private.
        _ if effects.contains(Effects::READS) && !effects.contains(Effects::DIVERGENT) => {
            func.accesses_of(inst).iter().any(|access| matches!(access.space, Space::PRIVATE | Space::FLAT))
        }
        _ => effects.contains(Effects::DIVERGENT),
    }
}
