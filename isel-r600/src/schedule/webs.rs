//! Which values must share a channel, and the moves that are needed where they cannot.
//!
//! A phi and its inputs form a *web*, so that the allocator can give them one register. Stores and some ALU operations
//! ask for particular channels. A move made here is packed with other work, which a copy made by the allocator is not.

use lanec_ir::{Block, Builder, EntityRef, Function, Inst, Opcode, Operand, Table, Value};
use lanec_r600_isa::{AluFlags, AluOp, Channel};

use crate::group::{Constants, Read};
use crate::machine::{CACHED, DWORD, Kind, Modified, Op, alu, channel_of, width};
use crate::slots;

/// The channels that an instruction needs its operands in, counting results first.
#[derive(Clone, Copy)]
pub(crate) struct Required([Option<Channel>; 9]);

impl Required {
    pub(crate) fn of(&self, operand: usize) -> Option<Channel> {
        self.0.get(operand).copied().flatten()
    }
}

/// What `inst` needs of its scalar operands, the members of a tuple aside.
#[inline]
pub(crate) fn required_channels(func: &Function, inst: Inst) -> Required {
    let (results, sources) = (func.results(inst).len(), func.sources(inst).len());
    let mut required = [None; 9];
    match Kind::of(func.opcode(inst)) {
        Kind::Alu(op) if slots::is_plain(op) => {}
        Kind::Alu(op) if op.is(AluFlags::REDUCES) => {
            // Each channel then fetches at most two registers.
            (0..sources).for_each(|index| required[results + index] = Some(Channel::of(index)));
        }
        Kind::Alu(op) => {
            (0..results).for_each(|index| required[index] = slots::result_channel(op, index));
            if matches!(op, AluOp::InterpXy | AluOp::InterpZw) {
                // Both are read in one cycle, so they need different ports.
                let second_pair = channel_of(func.sources(inst)[1].ty()) == Some(Channel::Z);
                let first = if second_pair { 2 } else { 0 };
                (1..3).for_each(|index| required[results + index] = Some(Channel::of(first + index - 1)));
            }
        }
        Kind::Other(Op::LaneIndex) => required[0] = Some(Channel::X),
        Kind::Other(op) => {
            if matches!(op, Op::Rat | Op::WriteScratch) {
                required[0] = Some(Channel::X);
            }
            if op.data_start().is_some_and(|start| start + 1 == sources) && op != Op::Sample {
                required[results + sources - 1] = Some(Channel::X);
            }
        }
        Kind::Generic => {}
    }
    Required(required)
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    parent: Value,
    /// At a web's root, its channel once it has one.
    channel: Option<Channel>,
    /// Whether the web has a phi.
    joined: bool,
    /// The places of its definition and of its last use, counting instructions through the function.
    defined: u32,
    last_used: u32,
    uses: u32,
}

/// What a phi of `block` takes along one edge.
#[derive(Clone, Copy, Debug)]
struct Input {
    block: Block,
    phi: Inst,
    edge: usize,
}

/// A move in `home`, for the edge out of `pred`.
#[derive(Clone, Copy, Debug)]
struct Move {
    home: Block,
    pred: Block,
    source: Operand,
    moved: Operand,
}

#[derive(Debug, Default)]
pub(super) struct Webs {
    entries: Table<Value, Entry>,
    /// The place of each block's phis.
    starts: Table<Block, u32>,
    /// For each place, how many more values are live after it than before.
    growth: Vec<i32>,
    insts: Vec<Inst>,
    /// The last edge along which each value was joined with a phi.
    taken: Table<Value, Option<(Block, Block)>>,
    /// The inputs that need a move, and the last move that each web was given.
    moves: Vec<Input>,
    last_moves: Table<Value, Option<Move>>,
}

impl Webs {
    pub(super) fn build(&mut self, func: &mut Function) {
        self.entries.refill((0..func.value_bound()).map(|index| Self::entry(func, Value::new(index))));
        self.number(func);
        for block in func.blocks() {
            self.insts.clear();
            std::mem::swap(&mut self.insts, &mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for index in 0..self.insts.len() {
                self.constrain_operands(&mut builder, self.insts[index]);
                builder.keep(self.insts[index]);
            }
        }
        self.taken.reset(func.value_bound(), None);
        self.moves.clear();
        for block in func.blocks() {
            for edge in 0..func.preds(block).len() {
                func[block].phis.iter().for_each(|&phi| self.join_input(func, Input { block, phi, edge }));
            }
        }
        self.last_moves.reset(func.value_bound(), None);
        (0..self.moves.len()).for_each(|index| self.move_input(func, self.moves[index]));
    }

    fn entry(func: &Function, value: Value) -> Entry {
        Entry {
            parent: value,
            channel: channel_of(func.value_type(value)),
            joined: false,
            defined: 0,
            last_used: 0,
            uses: 0,
        }
    }

    /// Makes a web of its own for each new value.
    fn cover(&mut self, func: &Function) {
        for value in (self.entries.rows().len()..func.value_bound()).map(Value::new) {
            self.entries.grow(value.index() + 1, Self::entry(func, value));
        }
    }

    /// A phi's inputs count among the uses, but have no place.
    fn number(&mut self, func: &Function) {
        self.starts.reset(func.block_count() + 1, u32::MAX);
        let mut place = 0;
        for block in func.blocks() {
            self.starts[block] = place;
            for &phi in &func[block].phis {
                func.result_values(phi)
                    .for_each(|value| (self.entries[value].defined, self.entries[value].joined) = (place, true));
                func.source_values(phi).for_each(|value| self.entries[value].uses += 1);
            }
            for &inst in &func[block].insts {
                place += 1;
                func.result_values(inst).for_each(|value| self.entries[value].defined = place);
                for value in func.source_values(inst) {
                    let entry = &mut self.entries[value];
                    (entry.last_used, entry.uses) = (place, entry.uses + 1);
                }
            }
            place += 1;
        }
        self.growth.clear();
        self.growth.resize(place as usize + 1, 0);
        for entry in self.entries.rows().iter().filter(|entry| entry.last_used > entry.defined) {
            self.growth[entry.defined as usize] += 1;
            self.growth[entry.last_used as usize] -= 1;
        }
    }

    /// About the most values that are live at once in the order that the function came in.
    pub(super) fn peak_in_order(&self) -> u32 {
        let (_, peak) =
            self.growth.iter().fold((0, 0), |(live, peak), growth| (live + growth, peak.max(live + growth)));
        peak as u32
    }

    pub(super) fn use_counts(&self) -> impl Iterator<Item = (Value, u32)> {
        self.entries.rows().iter().enumerate().map(|(index, entry)| (Value::new(index), entry.uses))
    }

    #[inline]
    pub(super) fn root(&self, mut value: Value) -> Value {
        while self.entries[value].parent != value {
            value = self.entries[value].parent;
        }
        value
    }

    #[inline]
    pub(super) fn channel(&self, value: Value) -> Option<Channel> {
        self.entries[self.root(value)].channel
    }

    /// Whether `value` is a phi or a phi's input.
    #[inline]
    pub(super) fn is_joined(&self, value: Value) -> bool {
        self.entries[value].joined
    }

    /// Puts the web of `value` in `channel`, unless it is in another.
    #[inline]
    pub(super) fn constrain(&mut self, value: Value, channel: Channel) -> bool {
        let root = self.root(value);
        *self.entries[root].channel.get_or_insert(channel) == channel
    }

    /// A new value that holds `source`, without its modifiers.
    fn moved(&mut self, builder: &mut Builder<'_>, source: Operand) -> Operand {
        let result = builder.op(alu(AluOp::Mov), DWORD, &[source]);
        self.cover(builder.func);
        values(&[result]).for_each(|value| self.entries[value].uses = 1);
        result
    }

    fn constrain_operands(&mut self, builder: &mut Builder<'_>, inst: Inst) {
        let func = &*builder.func;
        let kind = Kind::of(func.opcode(inst));
        let is_cached = |source: &Operand| source.has(CACHED);
        let may_overflow = |op: AluOp| op.sources() == 3 && func.sources(inst).iter().all(is_cached);
        if matches!(kind, Kind::Alu(op) if slots::is_plain(op) && !may_overflow(op)) {
            return;
        }
        builder.origin = func.origin(inst);
        let (required, results) = (required_channels(func, inst), func.results(inst).len());
        for (index, value) in func.result_values(inst).enumerate() {
            required.of(index).map(|channel| self.constrain(value, channel));
        }
        let data = if let Kind::Other(op) = kind { op.data_start().unwrap_or(usize::MAX) } else { usize::MAX };
        let forwards = func.sources(inst).get(data..).is_some_and(|members| is_whole_fetch(func, members));
        let mut constants = Constants::default();
        for index in 0..func.sources(inst).len() {
            let source = builder.func.sources(inst)[index];
            let is_member = index >= data && required.of(results + index).is_none();
            let channel = if is_member { Some(Channel::of(index - data)) } else { required.of(results + index) };
            let suits = match (source.as_value(), channel, kind) {
                _ if width(source.ty()) > 1 || source.is_absent() || (is_member && source.is_undef()) => true,
                (Some(value), Some(channel), _) if is_member => {
                    self.entries[value].uses == 1
                        && (forwards || self.is_fresh(builder, value))
                        && self.constrain(value, channel)
                }
                (Some(value), Some(channel), _) => {
                    !self.sibling_has(builder.func, value, channel) && self.constrain(value, channel)
                }
                (Some(_), None, _) => true,
                (None, _, Kind::Alu(op)) if index < 8 && !op.is(AluFlags::INTERPOLATES) => {
                    let mut tried = constants;
                    tried.admit(Read::of_constant(source, op)).then(|| constants = tried).is_some()
                }
                (None, channel, _) => channel.is_none(),
            };
            if !suits {
                let moved = self.moved(builder, source);
                values(&[moved]).zip(channel).for_each(|(value, channel)| _ = self.constrain(value, channel));
                builder.func.sources_mut(inst)[index] = moved;
            }
        }
    }

    /// Whether another result of the instruction that defines `value` is bound to `channel`.
    fn sibling_has(&self, func: &Function, value: Value, channel: Channel) -> bool {
        let siblings = func.definition(value).map_or(&[][..], |inst| func.results(inst));
        values(siblings).any(|sibling| sibling != value && self.channel(sibling) == Some(channel))
    }

    /// Whether an ALU operation of this block defines `value`, which can then be computed straight into a tuple.
    fn is_fresh(&self, builder: &Builder<'_>, value: Value) -> bool {
        let is_alu = |inst: Inst| matches!(Kind::of(builder.func.opcode(inst)), Kind::Alu(_));
        self.entries[value].defined > self.starts[builder.block] && builder.func.definition(value).is_some_and(is_alu)
    }

    /// Joins a phi with its input along one edge, unless the two would be live together.
    fn join_input(&mut self, func: &Function, Input { block, phi, edge }: Input) {
        let (source, pred) = (func.sources(phi)[edge], func.preds(block)[edge].block);
        let Some(result) = func.result(phi).as_value().filter(|_| !source.is_undef()) else { return };
        let pred_end = self.starts[Block::new(pred.index() + 1)];
        let joins = source.as_value().is_some_and(|value| {
            let (input, is_phi) =
                (self.entries[value], func.definition(value).is_some_and(|def| func.opcode(def) == Opcode::PHI));
            let overlaps = match pred >= block {
                // Uses after the loop overlap with any input, moved or not.
                true if value == result => false,
                true => {
                    let last_used = self.entries[result].last_used;
                    input.defined <= self.starts[block] || (last_used > input.defined && last_used < pred_end)
                }
                false => input.last_used > self.starts[block] || (!is_phi && self.outlives_loop(func, input, pred)),
            };
            let repeated = self.taken[value].replace((pred, block)) == Some((pred, block));
            !overlaps && !repeated && self.unite(result, value)
        });
        if !joins {
            self.moves.push(Input { block, phi, edge });
        }
    }

    /// Joins a phi with a move of its input.
    fn move_input(&mut self, func: &mut Function, Input { block, phi, edge }: Input) {
        let (source, pred) = (func.sources(phi)[edge], func.preds(block)[edge].block);
        let Some(result) = func.result(phi).as_value() else { return };
        // A block with nothing else in it would cost a clause, so its moves go before the branch that leads to it.
        let home = match func.preds(pred) {
            [above] if func[pred].insts.len() == 1 && func[pred].phis.is_empty() => above.block,
            _ => pred,
        };
        // Both ways from that branch may then start one web with the same value.
        let root = self.root(result);
        if let Some(earlier) =
            self.last_moves[root].filter(|it| (it.home, it.source) == (home, source) && it.pred != pred)
        {
            values(&[source]).for_each(|value| self.entries[value].uses -= 1);
            values(&[earlier.moved]).for_each(|value| self.entries[value].uses += 1);
            func.sources_mut(phi)[edge] = earlier.moved;
            return;
        }
        let terminator = func[home].insts.pop();
        let mut builder = Builder::new(func, home);
        builder.origin = builder.func.origin(phi);
        let moved = self.moved(&mut builder, source);
        func[home].insts.extend(terminator);
        func.sources_mut(phi)[edge] = moved;
        values(&[moved]).for_each(|value| _ = self.unite(result, value));
        self.last_moves[root] = Some(Move { home, pred, source, moved });
    }

    /// Whether `input` comes from a block that runs less often than `pred`, and so must survive for the next time.
    fn outlives_loop(&self, func: &Function, input: Entry, pred: Block) -> bool {
        let home = self.starts.rows().partition_point(|&start| start <= input.defined) - 1;
        func[Block::new(home)].frequency < func[pred].frequency
    }

    fn unite(&mut self, phi: Value, input: Value) -> bool {
        let (ours, theirs) = (self.root(phi), self.root(input));
        let channels = [ours, theirs].map(|root| self.entries[root].channel);
        if matches!(channels, [Some(a), Some(b)] if a != b) {
            return false;
        }
        // The older root stays, which keeps the paths of a chain of phis short.
        let root = ours.min(theirs);
        for value in [ours, theirs, phi, input] {
            (self.entries[value].parent, self.entries[value].joined) = (root, true);
        }
        self.entries[root].channel = channels[0].or(channels[1]);
        true
    }
}

/// Whether `members` are the results of one fetch, which already share a register.
fn is_whole_fetch(func: &Function, members: &[Operand]) -> bool {
    let fetch = members.first().and_then(|&member| func.producer(member));
    fetch.is_some_and(|fetch| {
        matches!(Kind::of(func.opcode(fetch)), Kind::Other(Op::Fetch | Op::Sample))
            && members.iter().all(|&member| func.producer(member) == Some(fetch))
    })
}

/// The values that `operands` name.
#[inline]
fn values(operands: &[Operand]) -> impl Iterator<Item = Value> {
    operands.iter().filter_map(|operand| operand.as_value())
}
