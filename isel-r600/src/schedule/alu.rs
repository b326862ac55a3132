//! Forming ALU clauses and their groups.

use lanec_ir::{Error, Inst, Operand, Result, Value};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Select, limits};
use smallvec::SmallVec;

use super::graph::Place;
use super::{Run, Schedule};
use crate::group::{Group, Member, Read, TAIL_WORDS};
use crate::machine::{Kind, Op, TEMPORARY_UNITS, alu, special, temporary, width};
use crate::slots::{self, Part};

/// Some words are left for the allocator's copies, so that those seldom split a clause.
const CLAUSE_WORDS: usize = limits::ALU_CLAUSE_WORDS - 4;
/// How many operations may fail to fit before a group is closed.
const ATTEMPTS: usize = 12;
/// Keeps the numbers of the frame's registers apart from those of values.
const FRAME_REGISTERS: u32 = 1 << 29;

/// The first half of a pair, whose second half opens the next group.
struct Pair {
    /// Two LDS reads may have become one.
    nodes: SmallVec<[u32; 2]>,
    inst: Inst,
}

struct Clause {
    group: Group,
    /// Where its instructions start in the block.
    start: usize,
    /// The nodes whose results the open group computes.
    finishing: SmallVec<[u32; 8]>,
    pair: Option<Pair>,
    has_lds: bool,
    /// Whether the open group is the last that the clause may have.
    ends: bool,
    interpolates: bool,
}

impl Run<'_> {
    /// Whether registers allow `node` now.
    #[inline(always)]
    pub(super) fn may_start(&self, node: u32) -> bool {
        node as usize == self.frontier
            || self.state.pressure.allows(self.builder.func, self.inst(node), &self.state.webs)
    }

    fn inst(&self, node: u32) -> Inst {
        self.state.graph.nodes[node as usize].inst
    }

    fn new_clause(&mut self) -> Clause {
        self.state.groups += 1;
        Clause {
            group: Group::first(self.processor, CLAUSE_WORDS),
            start: self.builder.func[self.builder.block].insts.len(),
            finishing: SmallVec::new(),
            pair: None,
            has_lds: false,
            ends: false,
            interpolates: false,
        }
    }

    /// Schedules ALU operations for as long as that is better than turning to fetches and writes.
    pub(super) fn alu_clauses(&mut self, terminators: &[Inst]) -> Result<()> {
        let mut clause = self.new_clause();
        while !clause.group.is_empty() || self.wants_group() {
            self.fill_group(&mut clause);
            let is_stuck = clause.group.is_empty();
            if is_stuck && clause.start == self.builder.func[self.builder.block].insts.len() {
                let inst = self.state.lists.alu.last().map(|&node| self.inst(node));
                let origin = inst.map(|inst| self.builder.func.origin(inst)).unwrap_or_default();
                return Err(Error::invalid(origin, format!("no group of {} can hold this operation", self.processor)));
            }
            self.close_group(&mut clause);
            if is_stuck || clause.ends {
                self.close_clause(&clause, &[]);
                self.builder.emit(Op::EndClause.opcode(), &[], &[]);
                self.controls();
                clause = self.new_clause();
            }
        }
        let ends_block = self.is_finished();
        for &inst in terminators.iter().filter(|_| ends_block) {
            self.consume(inst);
            self.builder.func.source_values(inst).for_each(|value| self.state.last_read[value] = u32::MAX);
        }
        // The comparison of a branch joins the clause if it is sure to fit.
        let has_room = |inst: &Inst| {
            let mut group = clause.group;
            self.builder.func.opcode(*inst) != Op::Branch.opcode()
                || group.place(&self.member(AluOp::PredSetEInt, &self.builder.func.sources(*inst)[..2]), Channel::X)
        };
        let joins = terminators.iter().all(has_room);
        self.close_clause(&clause, if ends_block && !joins { terminators } else { &[] });
        if ends_block && !joins {
            self.builder.emit(Op::EndClause.opcode(), &[], &[]);
        }
        Ok(())
    }

    /// A fetch that is ready goes first, unless further fetches can still be made ready. What is left of the ALU work
    /// then fills the groups after it.
    fn wants_group(&self) -> bool {
        let mut startable = self.state.lists.alu.iter().rev().filter(|&&node| self.may_start(node));
        match self.has_useful_fetch() {
            true => startable.any(|&node| self.state.graph.nodes[node as usize].feeds_fetch),
            false => startable.next().is_some(),
        }
    }

    fn fill_group(&mut self, clause: &mut Clause) {
        let (mut index, mut failures) = (self.state.lists.alu.len(), 0);
        while index > 0 && failures < ATTEMPTS && !clause.group.is_full() {
            index -= 1;
            let node = self.state.lists.alu[index];
            if self.state.graph.nodes[node as usize].done || !self.may_start(node) {
                continue;
            }
            if !self.place(clause, node) {
                failures += usize::from(!clause.group.is_empty());
                continue;
            }
            let Schedule { graph, lists, .. } = &mut *self.state;
            lists.alu.remove(index);
            graph.nodes[node as usize].done = true;
            graph.release(node, true, &mut lists.fresh);
            let reopened = !lists.fresh.is_empty();
            self.advance();
            index = if reopened { self.state.lists.alu.len() } else { index.min(self.state.lists.alu.len()) };
        }
    }

    #[inline]
    fn read(&self, op: AluOp, source: Operand) -> Read {
        match (source.as_value(), source.reg()) {
            (Some(value), _) if self.state.computed_in[value] + 1 == self.state.groups => Read::Forwarded,
            (Some(value), _) => {
                let first = self.state.pressure.channel(value);
                Read::Register(value.as_u32(), Channel::of(first as usize + usize::from(source.part_start())))
            }
            (None, Some(reg)) => {
                Read::Register(FRAME_REGISTERS | u32::from(reg.unit()), Channel::of(reg.unit().into()))
            }
            (None, None) => Read::of_constant(source, op),
        }
    }

    #[inline(always)]
    fn member(&self, op: AluOp, sources: &[Operand]) -> Member {
        let mut reads = [Read::Free; 3];
        reads.iter_mut().zip(&sources[..op.sources()]).for_each(|(read, &source)| *read = self.read(op, source));
        Member { op, id: 0, reads }
    }

    /// Places an operation of one slot. A free vector slot comes before T, and since the reads do not depend on which,
    /// one attempt at each kind settles it.
    #[inline]
    fn place_single(&self, group: &mut Group, member: Member, result: Option<Value>) -> Option<Channel> {
        let unit = member.op.unit(self.processor);
        let channel = self.choose(result, |channel| group.is_free(channel) && group.has_slot(unit, channel));
        let channel = channel.or_else(|| self.choose(result, |channel| group.has_slot(unit, channel)))?;
        group.place(&member, channel).then_some(channel)
    }

    fn place_wide(
        &self,
        group: &mut Group,
        result: Option<Value>,
        parts: impl Fn(Channel) -> [Option<Part>; 4],
    ) -> Option<Channel> {
        let is_possible = (group.is_free(Channel::X) && group.is_free(Channel::Y)) || self.processor.has_trans_slot();
        let channel = self.choose(result, |channel| {
            is_possible && (channel != Channel::W || group.is_free(Channel::W) || self.processor.has_trans_slot())
        })?;
        group
            .place_all(&parts(channel).map(|part| part.map(|part| self.member(part.op, &part.sources))))
            .then_some(channel)
    }

    /// Adds `node` to the open group, if it fits.
    fn place(&mut self, clause: &mut Clause, node: u32) -> bool {
        let inst = self.inst(node);
        if self.state.graph.nodes[node as usize].place == Place::AluPair {
            return self.place_pair(clause, node);
        }
        let func = &*self.builder.func;
        let (sources, result) = (func.sources(inst), func.results(inst).first().and_then(|result| result.as_value()));
        let group = &mut clause.group;
        let channel = match Kind::of(func.opcode(inst)) {
            Kind::Alu(op) if op.is(AluFlags::LDS) => {
                let fits = !clause.has_lds && !clause.ends && group.place(&self.member(op, sources), Channel::X);
                clause.has_lds |= fits;
                fits.then_some(Channel::X)
            }
            Kind::Alu(op) if op.is(AluFlags::ENDS_CLAUSE) => {
                let clashes = clause.ends
                    || clause.has_lds
                    || clause.pair.is_some()
                    || (op == AluOp::GroupBarrier && clause.interpolates);
                let channel = if clashes { None } else { self.place_single(group, self.member(op, sources), None) };
                clause.ends |= channel.is_some();
                channel
            }
            Kind::Alu(op) if slots::is_wide(op, func[inst].aux, self.processor) => {
                clause.interpolates |= op.is(AluFlags::INTERPOLATES);
                self.place_wide(group, result, |channel| slots::parts(op, sources, channel, self.processor))
            }
            Kind::Alu(op) => self.place_single(group, self.member(op, sources), result),
            Kind::Other(Op::LaneIndex) => self.place_wide(group, result, |_| slots::lane_index_parts()),
            _ => self.place_frame_move(group, inst),
        };
        let Some(channel) = channel else { return false };
        self.consume(inst);
        self.finish(inst, channel);
        self.append(inst);
        clause.finishing.push(node);
        true
    }

    /// Puts an ALU instruction next in the block.
    #[inline]
    fn append(&mut self, inst: Inst) {
        let place = self.builder.func[self.builder.block].insts.len() as u32;
        self.builder.func.source_values(inst).for_each(|value| self.state.last_read[value] = place);
        self.builder.keep(inst);
    }

    /// Notes that the open group computes the results of `inst`, in `channel` unless they have their own.
    #[inline(always)]
    fn finish(&mut self, inst: Inst, channel: Channel) {
        for index in 0..self.builder.func.results(inst).len() {
            self.finish_result(self.builder.func.results(inst)[index], channel);
        }
    }

    #[inline]
    fn finish_result(&mut self, result: Operand, channel: Channel) {
        if let Some(value) = result.as_value() {
            self.define(value, self.state.webs.channel(value).unwrap_or(channel));
            self.state.computed_in[value] = self.state.groups;
        }
    }

    fn place_frame_move(&self, group: &mut Group, inst: Inst) -> Option<Channel> {
        let func = &*self.builder.func;
        let unit = func.sources(inst)[1].as_const().unwrap_or(0) as u32;
        let channel = Channel::of(unit as usize);
        match func.results(inst).first() {
            Some(result) => {
                let reads = [Read::Register(FRAME_REGISTERS | unit, channel), Read::Free, Read::Free];
                self.place_single(group, Member { op: AluOp::Mov, id: 0, reads }, result.as_value())
            }
            None => group.place(&self.member(AluOp::Mov, &func.sources(inst)[2..]), channel).then_some(channel),
        }
    }

    /// Places the first half of an LDS read or an indexed move. It is emitted last in its group.
    fn place_pair(&mut self, clause: &mut Clause, node: u32) -> bool {
        let inst = self.inst(node);
        if clause.pair.is_some() || clause.ends || clause.group.spare_words() <= usize::from(TAIL_WORDS) {
            return false;
        }
        clause.group.reserve(TAIL_WORDS);
        let func = &*self.builder.func;
        let mut pair = Pair { nodes: SmallVec::from_slice(&[node]), inst };
        let fits = match Kind::of(func.opcode(inst)) {
            Kind::Alu(_) if clause.has_lds => false,
            Kind::Alu(op) => {
                let member = self.member(op, func.sources(inst));
                (op == AluOp::LdsReadRet && self.place_two_reads(&mut clause.group, &mut pair))
                    || clause.group.place(&member, Channel::X)
            }
            _ => {
                let indexes = clause.finishing.iter().any(|&other| self.is_indexed_move(other));
                !indexes
                    && self
                        .place_single(&mut clause.group, self.member(AluOp::Mova, func.sources(inst)), None)
                        .is_some()
            }
        };
        if !fits {
            clause.group.release(TAIL_WORDS);
            return false;
        }
        clause.has_lds |= !self.is_indexed_move(node);
        self.consume(pair.inst);
        clause.pair = Some(pair);
        true
    }

    fn is_indexed_move(&self, node: u32) -> bool {
        self.state.graph.nodes[node as usize].place == Place::AluPair
            && !matches!(Kind::of(self.builder.func.opcode(self.inst(node))), Kind::Alu(_))
    }

    /// Makes one `LDS_READ2_RET` of the pair's read and another that is ready.
    fn place_two_reads(&mut self, group: &mut Group, pair: &mut Pair) -> bool {
        let func = &*self.builder.func;
        let channel = |inst: Inst| func.result(inst).as_value().and_then(|value| self.state.webs.channel(value));
        let suits = |&node: &u32| {
            let other = self.inst(node);
            other != pair.inst
                && func.opcode(other) == alu(AluOp::LdsReadRet)
                && !self.state.graph.nodes[node as usize].done
                && (channel(other).is_none() || channel(other) != channel(pair.inst))
        };
        let Some(node) = self.state.lists.alu.iter().rev().take(2 * ATTEMPTS).copied().find(suits) else {
            return false;
        };
        let reads = [pair.inst, self.inst(node)];
        let (results, sources) = (reads.map(|inst| func.result(inst)), reads.map(|inst| func.sources(inst)[0]));
        if !self.may_start(node) || !group.place(&self.member(AluOp::LdsRead2Ret, &sources), Channel::X) {
            return false;
        }
        let (access, origin) =
            (lanec_ir::Access::new(lanec_ir::Space::LOCAL, 0, lanec_ir::Align::of(4)), func.origin(pair.inst));
        let head = self.builder.accessing(alu(AluOp::LdsRead2Ret), access);
        pair.inst = self.builder.func.new_inst(head, &results, &sources, origin);
        pair.nodes.push(node);
        self.state.graph.nodes[node as usize].done = true;
        true
    }

    fn close_group(&mut self, clause: &mut Clause) {
        let Schedule { graph, lists, groups, .. } = &mut *self.state;
        clause.finishing.drain(..).for_each(|node| graph.release(node, false, &mut lists.fresh));
        *groups += 1;
        clause.group = clause.group.next();
        clause.has_lds = false;
        if let Some(Pair { nodes, inst }) = clause.pair.take() {
            lists.alu.retain(|node| !nodes.contains(node));
            clause.group.release(TAIL_WORDS);
            self.append(inst);
            self.place_tail(&mut clause.group, inst, self.is_indexed_move(nodes[0]));
            clause.finishing.extend(nodes);
        }
        self.advance();
    }

    /// Opens a group with the second half of a pair.
    fn place_tail(&mut self, group: &mut Group, inst: Inst, is_move: bool) {
        if is_move {
            let channel = self.place_frame_move(group, inst);
            return self.finish(inst, channel.unwrap_or_default());
        }
        let results: SmallVec<[Operand; 2]> = self.builder.func.results(inst).into();
        let wanted = |result: &Operand| result.as_value().and_then(|value| self.state.webs.channel(value));
        let reserved: SmallVec<[Channel; 2]> = results.iter().filter_map(wanted).collect();
        for (result, queue) in results.into_iter().zip([Select::PopA, Select::PopB]) {
            // X is left for the next LDS operation.
            let is_open =
                |channel: Channel| channel != Channel::X && !reserved.contains(&channel) && group.is_free(channel);
            let channel = self.choose(result.as_value(), is_open);
            let channel =
                result.as_value().and_then(|value| self.state.webs.channel(value)).or(channel).unwrap_or_default();
            group.place(&self.member(AluOp::Mov, &[special(queue)]), channel);
            self.finish_result(result, channel);
        }
    }

    /// Moves the values that live only within the clause to the clause temporaries, while there are any. What `later`
    /// reads does not.
    fn close_clause(&mut self, clause: &Clause, later: &[Inst]) {
        let (func, Schedule { pressure, webs, last_read, .. }) = (&mut *self.builder.func, &mut *self.state);
        let block = self.builder.block;

        let mut free_from = [0; TEMPORARY_UNITS as usize];
        for place in clause.start..func[block].insts.len() {
            let inst = func[block].insts[place];
            for index in 0..func.results(inst).len() {
                let result = func.results(inst)[index];
                let Some(value) = result.as_value().filter(|_| width(result.ty()) == 1) else { continue };
                let escapes = later.iter().any(|&inst| func.source_values(inst).any(|source| source == value));
                if escapes || !pressure.is_dead(value) || webs.is_joined(value) {
                    continue;
                }
                let channel = pressure.channel(value);
                let mut units = free_from.iter_mut().skip(channel as usize).step_by(4);
                if let Some(unit) = units.find(|unit| **unit <= place as u32) {
                    *unit = last_read[value];
                    func.set_value_type(value, temporary(channel));
                }
            }
        }
    }
}
