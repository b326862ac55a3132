//! Turning any control flow into nested `if`, `loop` and `break`.

use super::{
    MakeReducible,
    regions::{Lists, source_of_lanes},
    repair::RepairDominance,
};
use lanec_ir::{
    Block, Builder, Error, Function, Graph, IntPredicate, Opcode, Operand, Origin, Renames, Result, Stage, Table, Type,
    analysis::{Dominators, Loop, Loops},
};
use smallvec::SmallVec;
use std::mem;

/// A block that lanes are on their way to, with what they bring for its phis.
#[derive(Clone, Debug)]
struct Goal {
    block: Block,
    values: SmallVec<[Operand; 2]>,
}

/// Where the code that has been structured so far ends: a block without a terminator.
#[derive(Clone, Debug)]
struct End {
    block: Block,
    /// Sorted by block.
    goals: Vec<Goal>,
    /// The number of each lane's goal.
    label: Operand,
}

impl End {
    fn towards(block: Block, goals: Vec<Goal>, label: Operand) -> Self {
        let label = if let [only] = &goals[..] { label_of(only.block) } else { label };
        Self { block, goals, label }
    }
}

fn label_of(block: Block) -> Operand {
    Operand::constant(Type::I32, block.as_u32().into())
}

/// Gives a function the shape that [`Outline`](super::Outline) reads.
///
/// - The two arms of a branch meet in a block of their own, unless one arm is a `break`.
/// - A loop has one way in, one latch and one exit block. Each `break` is a block that jumps there.
/// - There is one `return`, and every edge into a block with phis is a jump.
///
/// No code is copied. Each block is placed inside the construct of its immediate dominator. Lanes that are bound
/// for a block further on carry its number in a phi, and a block is guarded by a test of that number only where
/// lanes with other goals pass by. Code that is structured already gets neither.
#[derive(Debug, Default)]
pub struct Structure {
    reducible: MakeReducible,
    dominators: Dominators,
    loops: Loops,
    state: State,
    repair: RepairDominance,
}

#[derive(Debug, Default)]
struct State {
    /// The goals of each block's terminator as it was, the first target first.
    targets: Table<Block, SmallVec<[Goal; 2]>>,
    /// The blocks that are placed after each block's own branch, in order.
    followers: Lists<Block, Block>,
    /// The blocks that are placed as an arm of their only predecessor's branch.
    is_arm: Table<Block, bool>,
    /// The end of each block and all that is placed within it.
    ends: Table<Block, Option<End>>,
    breaks: Table<Loop, Vec<End>>,
    renames: Renames,
}

impl Structure {
    /// Structures `func`, which has no `switch`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Generic, "structure")?;
        let last = |block| func.terminator(block);
        if let Some(switch) = func.blocks().map(last).find(|&last| func.opcode(last) == Opcode::SWITCH) {
            return Err(Error::invalid(func.origin(switch), "`structure` takes no `switch`; legalise first"));
        }
        if func.block_count() == 1 {
            return Ok(());
        }
        if func.blocks().any(|block| func.preds(block).iter().any(|edge| edge.block >= block)) {
            self.reducible.run(func, &mut self.dominators, &mut self.loops)?;
        }
        let finish = unify_returns(func);
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
        self.state.take_apart(func, &self.dominators, &self.loops, finish);
        let mut rebuild = Rebuild { func, loops: &self.loops, state: &mut self.state, finish, origin: Origin::UNKNOWN };
        for &block in self.loops.nested_order().iter().rev().filter(|&&block| block != finish) {
            rebuild.place(block);
        }
        let end = rebuild.state.ends[Block::ENTRY].take().expect("the entry is placed");
        rebuild.enter(end.block, &end.goals[0]);
        self.state.renames.apply_to_all(func);
        func.sort_blocks();
        self.dominators.compute(func, Graph::Linear);
        self.repair.run(func, &self.dominators);
        Ok(())
    }
}

/// Adds the one block that returns, and sends all blocks without successors there.
fn unify_returns(func: &mut Function) -> Block {
    let ends: Vec<Block> = func.blocks().filter(|&block| func.succs(block).is_empty()).collect();
    let model = ends.iter().map(|&end| func.terminator(end)).find(|&last| func.opcode(last) == Opcode::RETURN);
    let types: Vec<Type> = model.iter().flat_map(|&model| func.sources(model)).map(|source| source.ty()).collect();
    let (finish, origin) = (func.new_block(), model.map_or(Origin::UNKNOWN, |model| func.origin(model)));
    let mut builder = Builder { func, block: finish, origin };
    let phis: Vec<_> = types.iter().map(|&ty| builder.phi(finish, ty)).collect();
    let results: Vec<Operand> = phis.iter().map(|&phi| builder.func.result(phi)).collect();
    builder.terminate(if model.is_some() { Opcode::RETURN } else { Opcode::UNREACHABLE }, &results);
    for end in ends {
        let last = builder.func[end].insts.pop().expect("a block ends in a terminator");
        (builder.block, builder.origin) = (end, builder.func.origin(last));
        builder.jump(finish);
        for (index, &phi) in phis.iter().enumerate().take(builder.func.sources(last).len()) {
            builder.set_phi_source(finish, phi, end, builder.func.sources(last)[index]);
        }
    }
    finish
}

impl State {
    /// Notes where each block goes and where it is to be placed, and removes all edges.
    fn take_apart(&mut self, func: &mut Function, dominators: &Dominators, loops: &Loops, finish: Block) {
        let count = func.block_count();
        self.targets.reset(count, SmallVec::new());
        self.followers.reset(count);
        self.is_arm.reset(count, false);
        self.ends.reset(count, None);
        self.breaks.reset(loops.all().len(), Vec::new());
        self.renames.clear();
        for &block in loops.nested_order().iter().rev().filter(|&&block| block != finish) {
            let goal = |target| {
                let index = func.pred_index(Graph::Linear, block, target).expect("a target is a successor");
                Goal { block: target, values: func[target].phis.iter().map(|&phi| func.sources(phi)[index]).collect() }
            };
            self.targets[block] = func.targets(block).take(func.succs(block).len()).map(goal).collect();
            let source = source_of_lanes(dominators, loops, block);
            let mut forward = func.preds(block).iter().filter(|edge| edge.block < block);
            let only_pred = forward.next().filter(|_| forward.next().is_none()).map(|edge| edge.block);
            let stays_in_loop = loops.of(source).is_none_or(|around| loops.contains(around, block));
            self.is_arm[block] = only_pred == Some(source) && func.succs(source).len() == 2 && stays_in_loop;
            if !self.is_arm[block] && block != Block::ENTRY {
                self.followers.push(source, block);
            }
        }
        for block in func.blocks() {
            while let Some(edge) = func.succs(block).last() {
                func.remove_edge(Graph::Linear, block, edge.block);
            }
        }
    }
}

/// The making of the new edges, from the innermost and last constructs outwards.
struct Rebuild<'a> {
    func: &'a mut Function,
    loops: &'a Loops,
    state: &'a mut State,
    finish: Block,
    origin: Origin,
}

impl Rebuild<'_> {
    fn at(&mut self, block: Block) -> Builder<'_> {
        Builder { func: self.func, block, origin: self.origin }
    }

    fn new_block(&mut self, like: Block) -> Block {
        let block = self.func.new_block();
        self.func[block].frequency = self.func[like].frequency;
        block
    }

    /// Structures `block` with all that is placed within it, which has been structured already.
    fn place(&mut self, block: Block) {
        let last = self.func[block].insts.pop().expect("a block ends in a terminator");
        self.origin = self.func.origin(last);
        let mut end = match mem::take(&mut self.state.targets[block]).into_inner() {
            Ok(goals) => self.branch(block, self.func.sources(last)[0], goals),
            Err(goal) => End::towards(block, goal.into_vec(), Operand::ABSENT),
        };
        let followers: SmallVec<[Block; 4]> = self.state.followers.of(block).collect();
        let headed = self.loops.headed_by(block);
        let inside = followers.partition_point(|&next| headed.is_none_or(|inner| self.loops.contains(inner, next)));
        end = followers[..inside].iter().fold(end, |end, &next| self.follow(end, next));
        if let Some(inner) = headed {
            end = self.close_loop(inner, end);
            end = followers[inside..].iter().fold(end, |end, &next| self.follow(end, next));
        }
        self.state.ends[block] = Some(end);
    }

    fn leaves(&self, around: Option<Loop>, goal: &Goal) -> bool {
        around.is_some_and(|around| !self.loops.contains(around, goal.block))
    }

    fn branch(&mut self, block: Block, condition: Operand, goals: [Goal; 2]) -> End {
        let around = self.loops.of(block);
        let is_arm = |this: &Self, goal: &Goal| goal.block > block && this.state.is_arm[goal.block];
        if goals.iter().all(|goal| !is_arm(self, goal) && !self.leaves(around, goal)) {
            let label = self.at(block).select(condition, label_of(goals[0].block), label_of(goals[1].block));
            let mut goals = goals.to_vec();
            goals.sort_unstable_by_key(|goal| goal.block);
            return End { block, goals, label };
        }
        let mut ends = Vec::new();
        let [then, otherwise] = goals.map(|goal| {
            if is_arm(self, &goal) {
                ends.extend(self.state.ends[goal.block].take());
                return self.arm(&goal);
            }
            let (arm, broken) = (self.new_block(block), around.filter(|_| self.leaves(around, &goal)));
            let list = broken.map_or(&mut ends, |inner| &mut self.state.breaks[inner]);
            list.push(End::towards(arm, vec![goal], Operand::ABSENT));
            arm
        });
        self.at(block).branch(condition, then, otherwise);
        self.join(ends, block)
    }

    /// The block that a branch names in order to reach `goal`.
    fn arm(&mut self, goal: &Goal) -> Block {
        if self.loops.headed_by(goal.block).is_none() {
            self.replace_phis(goal);
            return goal.block;
        }
        let arm = self.func.new_block();
        self.enter(arm, goal);
        arm
    }

    /// Ends `from` with a jump to `goal`.
    fn enter(&mut self, from: Block, goal: &Goal) {
        if self.loops.headed_by(goal.block).is_none() {
            self.replace_phis(goal);
        }
        self.at(from).jump(goal.block);
        for (index, &value) in goal.values.iter().enumerate().take(self.func[goal.block].phis.len()) {
            let phi = self.func[goal.block].phis[index];
            self.at(from).set_phi_source(goal.block, phi, from, value);
        }
    }

    fn replace_phis(&mut self, goal: &Goal) {
        for (phi, &value) in mem::take(&mut self.func[goal.block].phis).into_iter().zip(&goal.values) {
            self.state.renames.insert(self.func.result(phi), value);
        }
    }

    /// Places `next` after `end`, under a guard if some lanes are bound elsewhere.
    fn follow(&mut self, mut end: End, next: Block) -> End {
        let index = end.goals.binary_search_by_key(&next, |goal| goal.block).expect("its predecessors come first");
        let (goal, after) = (end.goals.remove(index), self.state.ends[next].take().expect("it is placed"));
        if end.goals.is_empty() {
            self.enter(end.block, &goal);
            return after;
        }
        let (arm, skip) = (self.arm(&goal), self.new_block(end.block));
        let is_bound = self.at(end.block).icmp(IntPredicate::Eq, end.label, label_of(next));
        self.at(end.block).branch(is_bound, arm, skip);
        self.join(vec![after, End::towards(skip, end.goals, end.label)], end.block)
    }

    /// Makes `body` the latch, and gives the end at which the lanes that stay in the next loop out go on.
    fn close_loop(&mut self, inner: Loop, mut body: End) -> End {
        let mut breaks = mem::take(&mut self.state.breaks[inner]);
        if breaks.is_empty() {
            let (exit, latch) = (self.new_block(Block::ENTRY), self.new_block(body.block));
            self.at(body.block).branch(Operand::FALSE, exit, latch);
            let undefined = |&phi| Operand::undef(self.func.result(phi).ty());
            let values = self.func[self.finish].phis.iter().map(undefined).collect();
            breaks.push(End::towards(exit, vec![Goal { block: self.finish, values }], Operand::ABSENT));
            body.block = latch;
        }
        self.enter(body.block, &body.goals[0]);
        let (like, outer) = (breaks[0].goals[0].block, self.loops.parent(inner));
        let end = self.join(breaks, like);
        let (leaving, staying): (Vec<Goal>, Vec<Goal>) =
            end.goals.into_iter().partition(|goal| self.leaves(outer, goal));
        let Some(outer) = outer.filter(|_| !leaving.is_empty()) else { return End { goals: staying, ..end } };
        let (fewer, is_leaving) = if leaving.len() <= staying.len() { (&leaving, true) } else { (&staying, false) };
        let arms = [self.new_block(like), self.new_block(like)];
        let mut builder = self.at(end.block);
        let tests: SmallVec<[Operand; 2]> =
            fewer.iter().map(|goal| builder.icmp(IntPredicate::Eq, end.label, label_of(goal.block))).collect();
        let is_among = tests.into_iter().reduce(|any, test| builder.binary(Opcode::OR, any, test));
        let is_among = is_among.expect("a loop leads on within the one around it");
        builder.branch(is_among, arms[usize::from(!is_leaving)], arms[usize::from(is_leaving)]);
        self.state.breaks[outer].push(End::towards(arms[0], leaving, end.label));
        End::towards(arms[1], staying, end.label)
    }

    /// Brings `ends` together in a new block, which runs about as often as `like`.
    fn join(&mut self, mut ends: Vec<End>, like: Block) -> End {
        if ends.len() == 1 {
            return ends.swap_remove(0);
        }
        let block = self.new_block(like);
        let mut arrivals = Vec::new();
        for (index, end) in ends.iter_mut().enumerate() {
            self.at(end.block).jump(block);
            arrivals.extend(end.goals.drain(..).map(|goal| (index, goal)));
        }
        arrivals.sort_by_key(|(_, goal)| goal.block);
        let merge = |same: &[(usize, Goal)]| {
            let column = |at: usize| self.merge(block, same.iter().map(|(index, goal)| (*index, goal.values[at])));
            Goal { block: same[0].1.block, values: (0..same[0].1.values.len()).map(column).collect() }
        };
        let goals = arrivals.chunk_by(|(_, first), (_, second)| first.block == second.block).map(merge).collect();
        End { block, goals, label: self.merge(block, ends.iter().map(|end| end.label).enumerate()) }
    }

    /// What is `sources[i]` when `block` is entered over edge `i`. A lone value needs no phi, even if it does not
    /// dominate the block: that is [repaired](RepairDominance) where it matters.
    fn merge(&mut self, block: Block, sources: impl Iterator<Item = (usize, Operand)>) -> Operand {
        let mut sources: SmallVec<[(usize, Operand); 4]> = sources.collect();
        let first = sources[0].1;
        sources.retain(|(_, source)| !source.is_undef());
        if sources.iter().all(|(_, source)| *source == sources[0].1) {
            return sources.first().map_or(first, |&(_, only)| only);
        }
        let phi = self.at(block).phi(block, first.ty());
        sources.into_iter().for_each(|(index, source)| self.func.sources_mut(phi)[index] = source);
        self.func.result(phi)
    }
}
