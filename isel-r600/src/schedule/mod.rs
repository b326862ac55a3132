//! Scheduling straight into groups and clauses.

mod alu;
mod fetch;
mod graph;
mod pressure;
mod webs;

pub(crate) use webs::required_channels;

use lanec_ir::{Block, Builder, EntityRef, Function, Inst, Opcode, Operand, Result, Stage, Table, Type, Value};
use lanec_r600_isa::{Channel, Processor};
use smallvec::SmallVec;

use crate::machine::{self, Kind, channel_of, fact, in_channel, tuple, width};
use graph::{Graph, Place};
use pressure::Pressure;
use webs::Webs;

/// How far past the first unscheduled instruction the scheduler looks.
const WINDOW: usize = 256;

/// Orders each block so that it packs into few groups and clauses, and gives each value a channel.
///
/// It is a list scheduler that fills one group at a time, the longest remaining path first. A result's channel picks
/// its slot, so channels are chosen as slots are found. Values that live within one ALU clause go to the clause
/// temporaries. What it leaves is an order and a class for each value: the [`Emitter`](crate::Emitter) forms the
/// groups again from the registers, so whatever the allocator adds in between is still packed correctly.
#[derive(Debug, Default)]
pub struct Schedule {
    webs: Webs,
    graph: Graph,
    pressure: Pressure,
    lists: Lists,
    /// For each value, the group that computes it, counting from 1 through the function.
    computed_in: Table<Value, u32>,
    groups: u32,
    /// For each value, the place in its block of the last ALU instruction that reads it; past all for an unused one.
    last_read: Table<Value, u32>,
}

/// The nodes that wait for nothing.
#[derive(Debug, Default)]
struct Lists {
    /// Those that are not sorted into the other lists yet.
    fresh: Vec<u32>,
    /// The most urgent last.
    alu: Vec<u32>,
    fetches: Vec<u32>,
    controls: Vec<u32>,
}

impl Schedule {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function, processor: Processor) -> Result<()> {
        func.expect_stage(Stage::Selected, "schedule")?;
        machine::expect_isa(func)?;
        if is_scheduled(func) {
            return Ok(());
        }
        self.webs.build(func);
        self.graph.start(func);
        self.pressure.start(func, &self.webs);
        self.computed_in.reset(func.value_bound(), 0);
        self.last_read.reset(func.value_bound(), u32::MAX);
        self.groups = 1;
        for block in func.blocks() {
            self.graph.build(func, block, &self.webs);
            self.pressure.enter(func, block);
            let terminators: SmallVec<[Inst; 2]> = func[block].insts[self.graph.nodes.len()..].into();
            func[block].insts.clear();
            let mut run = Run { state: self, builder: Builder::new(func, block), processor, frontier: 0, admitted: 0 };
            run.block(block, &terminators)?;
        }
        func.facts.set(fact::CHANNEL_DEMAND, self.pressure.channel_bound().into());
        retype_operands(func);
        Ok(())
    }
}

/// Whether `func` has been scheduled. Its order and its classes must then stay as they are.
pub(crate) fn is_scheduled(func: &Function) -> bool {
    func.facts.get(fact::CHANNEL_DEMAND).is_some()
}

/// The scheduling of one block.
struct Run<'a> {
    state: &'a mut Schedule,
    builder: Builder<'a>,
    processor: Processor,
    /// The first node that is not scheduled. It never waits for another, and is never held back.
    frontier: usize,
    /// How many nodes the window has reached.
    admitted: usize,
}

impl Run<'_> {
    fn block(&mut self, block: Block, terminators: &[Inst]) -> Result<()> {
        for index in 0..self.builder.func[block].phis.len() {
            self.define_anywhere(self.builder.func[block].phis[index]);
        }
        self.advance();
        loop {
            self.controls();
            self.alu_clauses(terminators)?;
            if self.is_finished() {
                break;
            }
            self.controls();
            self.fetch_clauses();
        }
        terminators.iter().for_each(|&inst| self.builder.keep(inst));
        self.state.pressure.leave(self.builder.func, block);
        Ok(())
    }

    fn is_finished(&self) -> bool {
        self.frontier == self.state.graph.nodes.len()
    }

    /// Moves the window on, and sorts the nodes that have become ready into their lists.
    fn advance(&mut self) {
        let Schedule { graph, lists, .. } = &mut *self.state;
        while graph.nodes.get(self.frontier).is_some_and(|node| node.done) {
            self.frontier += 1;
        }
        while self.admitted < graph.nodes.len().min(self.frontier + WINDOW) {
            graph.admit(self.admitted as u32, &mut lists.fresh);
            self.admitted += 1;
        }
        let urgency = |node: u32| (graph.nodes[node as usize].height, !node);
        for node in lists.fresh.drain(..) {
            match graph.nodes[node as usize].place {
                Place::Alu | Place::AluPair => {
                    let place = lists.alu.partition_point(|&other| urgency(other) < urgency(node));
                    lists.alu.insert(place, node);
                }
                Place::Fetch => lists.fetches.push(node),
                Place::Control => lists.controls.push(node),
            }
        }
    }

    /// Marks a node outside any ALU clause as scheduled.
    fn retire(&mut self, node: u32) {
        let Schedule { graph, lists, .. } = &mut *self.state;
        graph.nodes[node as usize].done = true;
        graph.release(node, false, &mut lists.fresh);
    }

    /// Gives the results of `inst` whichever channels are least used, unless they have theirs.
    fn define_anywhere(&mut self, inst: Inst) {
        for index in 0..self.builder.func.results(inst).len() {
            let Some(value) = self.builder.func.results(inst)[index].as_value() else { continue };
            self.define(value, self.choose(Some(value), |_| true).unwrap_or_default());
        }
    }

    /// The best channel that `result` may have and that passes `test`.
    #[inline]
    fn choose(&self, result: Option<Value>, test: impl Fn(Channel) -> bool) -> Option<Channel> {
        match result.and_then(|value| self.state.webs.channel(value)) {
            Some(channel) => test(channel).then_some(channel),
            None => self.state.pressure.least_used(test),
        }
    }

    #[inline]
    fn define(&mut self, value: Value, channel: Channel) {
        self.state.webs.constrain(value, channel);
        self.state.pressure.define(value, channel);
        if width(self.builder.func.value_type(value)) == 1 {
            self.builder.func.set_value_type(value, in_channel(channel));
        }
    }

    fn consume(&mut self, inst: Inst) {
        self.builder.func.source_values(inst).for_each(|value| self.state.pressure.consume(value));
    }

    /// Schedules every write that is ready. Each is a word of its own, and frees registers.
    fn controls(&mut self) {
        while !self.state.lists.controls.is_empty() {
            self.state.lists.controls.sort_unstable_by_key(|&node| !node);
            while let Some(node) = self.state.lists.controls.pop() {
                let inst = self.state.graph.nodes[node as usize].inst;
                self.consume(inst);
                self.gather_data(inst);
                self.define_anywhere(inst);
                self.builder.keep(inst);
                self.retire(node);
            }
            self.advance();
        }
    }

    /// Puts the `data` sources of `inst` in one register.
    fn gather_data(&mut self, inst: Inst) {
        let Kind::Other(op) = Kind::of(self.builder.func.opcode(inst)) else { return };
        let mut sources: SmallVec<[Operand; 12]> = self.builder.func.sources(inst).into();
        let Some(start) = op.data_start().filter(|start| sources.len() > start + 1) else { return };
        self.builder.origin = self.builder.func.origin(inst);
        sources[start] = self.builder.op(Opcode::BUILD, tuple(sources.len() - start), &sources[start..]);
        self.builder.func.set_sources(inst, &sources[..=start]);
    }
}

/// Makes each operand carry the class that its value has been given. A source that needs another channel carries that
/// one, and the allocator copies it.
fn retype_operands(func: &mut Function) {
    let scalar_class = |index| Some(func.value_type(Value::new(index))).filter(|&class| width(class) == 1);
    let classes: Vec<Option<Type>> = (0..func.value_bound()).map(scalar_class).collect();
    for block in func.blocks() {
        let phis = func[block].phis.len();
        for index in 0..phis + func[block].insts.len() {
            let inst = if index < phis { func[block].phis[index] } else { func[block].insts[index - phis] };
            let (results, required) = (func.results(inst).len(), required_channels(func, inst));
            for (index, operand) in func.operands_mut(inst).iter_mut().enumerate() {
                let Some(value) = operand.as_value() else { continue };
                let class = classes[value.index()].unwrap_or(operand.ty());
                let is_other =
                    |&channel: &Channel| index >= results && width(class) == 1 && channel_of(class) != Some(channel);
                *operand = operand.with_ty(required.of(index).filter(is_other).map_or(class, in_channel));
            }
        }
    }
}
