//! The rules that can be checked without running: those of groups, ports and clauses.

use lanec_r600_isa::{
    Alu, AluClause, AluFlags, AluOp, Channel, ClauseOp, Control, Fetch, Flow, FlowOp, Group, Predicate, Processor,
    Program, RatOp, Select, Statement, Unit, limits,
};

use crate::error::{Fault, Located, Rule};

/// The index of slot T.
pub(crate) const TRANS: usize = 4;

/// A group's operations by slot: X, Y, Z, W, T.
pub(crate) type Slots<'a> = [Option<&'a Alu>; 5];

/// The cycle in which each bank swizzle reads each source.
const VECTOR_CYCLES: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANS_CYCLES: [[usize; 3]; 4] = [[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];
const SWIZZLE_210: u8 = 5;

/// Checks every word of `program`, executed or not.
pub(crate) fn check(program: &Program, processor: Processor, strict: bool) -> Result<(), Located> {
    let length = program.statements.len();
    for (address, statement) in program.statements.iter().enumerate() {
        check_control(statement, length, processor).map_err(|fault| (address, fault))?;
        if let Control::Alu(clause) = &statement.control {
            let mut state = Clause { header: clause, processor, strict, previous: [None; 5], seen: Seen::default() };
            for (index, group) in statement.groups.iter().enumerate() {
                state.check(group, index + 1 == statement.groups.len()).map_err(|fault| (group.address, fault))?;
            }
        }
    }
    Ok(())
}

fn check_control(statement: &Statement, length: usize, processor: Processor) -> Result<(), Fault> {
    let cayman = processor == Processor::Cayman;
    let exists = match statement.control {
        Control::Alu(clause) => clause.op != ClauseOp::Break || !cayman,
        Control::Flow(Flow { op: FlowOp::End, .. }) => cayman,
        Control::Flow(Flow { op: FlowOp::VertexClause, .. }) => !cayman,
        Control::Rat(rat) if !rat.returns => rat.op != if cayman { RatOp::StoreRaw } else { RatOp::StoreDword },
        _ => true,
    };
    Rule::Clause
        .require(exists && !(cayman && statement.ends_program), "the processor lacks this control-flow word")?;
    match statement.control {
        Control::Alu(AluClause { address, .. }) => {
            Rule::Clause.require(address as usize >= length, "a clause lies among the control-flow words")
        }
        Control::Flow(Flow { op: FlowOp::TextureClause | FlowOp::VertexClause, address, .. }) => {
            Rule::Clause.require(address % 2 == 0, "a fetch clause starts on an odd word")?;
            check_fetches(&statement.fetches)
        }
        _ => Ok(()),
    }
}

fn check_fetches(fetches: &[Fetch]) -> Result<(), Fault> {
    Rule::Clause.require(fetches.len() <= limits::FETCH_CLAUSE_LENGTH, "a fetch clause is too long")?;
    let mut written = [false; limits::GPRS as usize];
    for fetch in fetches {
        let dependent = fetch.source().is_some_and(|(gpr, _)| written[usize::from(gpr.0)]);
        Rule::Clause.require(!dependent, "a fetch takes its address from a register written in its clause")?;
        written[usize::from(fetch.destination().0.0)] = true;
    }
    Ok(())
}

/// Gives each operation its slot. Channels rise through the vector slots; what follows out of order is in T.
pub(crate) fn slots(group: &Group, processor: Processor) -> Result<Slots<'_>, Fault> {
    let mut slots = [None; 5];
    let mut next = 0;
    for alu in &group.operations {
        let unit = alu.op.unit(processor);
        Rule::Group.require(unit != Unit::Absent, "the processor lacks this operation")?;
        let slot = if unit == Unit::Trans || (alu.channel as usize) < next { TRANS } else { alu.channel as usize };
        Rule::Group.require(slot >= next, "two operations need slot T")?;
        Rule::Group.require(slot != TRANS || processor.has_trans_slot(), "an operation's slot is taken")?;
        slots[slot] = Some(alu);
        next = slot + 1;
    }
    Ok(slots)
}

/// What earlier groups of a clause did.
#[derive(Default)]
struct Seen {
    address_register: bool,
    predicate: bool,
    barrier_conflict: bool,
    queued: [usize; 2],
}

struct Clause<'a> {
    header: &'a AluClause,
    processor: Processor,
    strict: bool,
    previous: Slots<'a>,
    seen: Seen,
}

impl<'a> Clause<'a> {
    fn check(&mut self, group: &'a Group, is_last: bool) -> Result<(), Fault> {
        let slots = slots(group, self.processor)?;
        let in_trans = |alu: &Alu| {
            matches!(alu.op.unit(self.processor), Unit::Any | Unit::Trans)
                || (alu.op == AluOp::FltToInt && !self.strict)
        };
        Rule::Group
            .require(slots[TRANS].is_none_or(in_trans), "an operation's slot is taken, and it cannot run in T")?;
        self.check_companions(&slots)?;
        check_writes(group)?;
        check_register_ports(&slots)?;
        self.check_constants(group)?;
        self.check_forwarding(group)?;
        self.check_state(group, is_last)?;
        self.previous = slots;
        Ok(())
    }

    /// Operations of several slots fill them all, and replicas agree.
    fn check_companions(&self, slots: &Slots) -> Result<(), Fault> {
        for alu in slots.iter().flatten() {
            let span = match alu.op.unit(self.processor) {
                Unit::Three => 3,
                Unit::Four => 4,
                _ => continue,
            };
            let replicated = alu.op.unit(Processor::Cypress) == Unit::Trans;
            let agrees = |other: &Alu| other.op == alu.op && (!replicated || other.sources == alu.sources);
            let whole = slots[..span].iter().all(|slot| slot.is_some_and(agrees));
            Rule::Group.require(whole, "an operation of several slots does not fill them")?;
            let ordered = !alu.op.is(AluFlags::INTERPOLATES) || alu.bank_swizzle == SWIZZLE_210;
            Rule::Port.require(ordered, "an interpolation needs bank swizzle 210")?;
        }
        Ok(())
    }

    fn check_constants(&self, group: &Group) -> Result<(), Fault> {
        let mut halves = Vec::new();
        for source in group.operations.iter().flat_map(Alu::used_sources) {
            let Select::Constant { window, index } = source.select else { continue };
            let window = self.header.windows[usize::from(window)];
            let locked = u32::from(index) < u32::from(window.lines) * limits::LINE_CONSTANTS;
            Rule::Clause.require(locked, "a constant lies outside the locked lines")?;
            let address = u32::from(window.line) * limits::LINE_CONSTANTS + u32::from(index);
            halves.push((window.buffer, address, source.channel >= Channel::Z));
        }
        halves.sort_unstable();
        halves.dedup();
        Rule::Port.require(halves.len() <= 2, "a group reads more than two half-constants")
    }

    fn check_forwarding(&self, group: &Group) -> Result<(), Fault> {
        for alu in &group.operations {
            for source in alu.used_sources() {
                let slot = match source.select {
                    Select::PreviousVector => source.channel as usize,
                    Select::PreviousScalar => TRANS,
                    _ => continue,
                };
                let usable = self.previous[slot].is_some_and(|producer| {
                    !producer.indexed
                        && !producer.op.is(AluFlags::LDS)
                        && (!producer.op.is(AluFlags::REDUCES) || slot == 0)
                        && [Predicate::Always, alu.predicate].contains(&producer.predicate)
                });
                Rule::Forwarding.require(usable, "the previous group of the clause left nothing in that slot")?;
            }
        }
        Ok(())
    }

    /// `AR`, the predicate and the LDS queues are set before they are used, within one clause.
    fn check_state(&mut self, group: &Group, is_last: bool) -> Result<(), Fault> {
        let count = |test: &dyn Fn(&Alu) -> bool| group.operations.iter().filter(|alu| test(alu)).count();
        let reads = |alu: &Alu, test: &dyn Fn(Select) -> bool| alu.used_sources().iter().any(|each| test(each.select));
        let seen = &mut self.seen;

        let sets_address = count(&|alu| alu.op == AluOp::Mova);
        let indexes = count(&|alu| alu.indexed || reads(alu, &|select| matches!(select, Select::Indexed(_)))) != 0;
        Rule::Group.require(sets_address + usize::from(indexes) <= 1, "AR is set and used in one group")?;
        Rule::Clause.require(!indexes || seen.address_register, "AR was not set in this clause")?;
        seen.address_register |= sets_address != 0;

        let [if_set, if_clear] = [Predicate::IfSet, Predicate::IfClear].map(|it| count(&|alu| alu.predicate == it));
        Rule::Group.require(if_set == 0 || if_clear == 0, "a group has two predicate selects")?;
        Rule::Clause.require(if_set + if_clear == 0 || seen.predicate, "the predicate was not set in this clause")?;
        let updates = count(&|alu| alu.update_predicate || alu.update_mask);
        Rule::Group.require(updates <= 1, "a group sets the predicate twice")?;
        seen.predicate |= count(&|alu| alu.update_predicate) != 0;

        Rule::Group.require(count(&|alu| alu.op.is(AluFlags::LDS)) <= 1, "a group has two LDS operations")?;
        let queues = [(Select::PopA, AluFlags::QUEUE_A), (Select::PopB, AluFlags::QUEUE_B)];
        for (queued, (pop, push)) in seen.queued.iter_mut().zip(queues) {
            let pops = count(&|alu| reads(alu, &|select| select == pop));
            Rule::Group.require(pops <= 1, "a group pops an LDS queue twice")?;
            Rule::Clause.require(pops <= *queued, "an empty LDS queue is popped")?;
            *queued = *queued - pops + count(&|alu| alu.op.is(push));
            Rule::Clause.require(!is_last || *queued == 0, "a clause ends with results in an LDS queue")?;
        }

        Rule::Clause.require(
            is_last || count(&|alu| alu.op.is(AluFlags::ENDS_CLAUSE)) == 0,
            "a clause goes on after a kill or a barrier",
        )?;
        seen.barrier_conflict |=
            updates + count(&|alu| alu.op == AluOp::KillGt || alu.op.is(AluFlags::INTERPOLATES)) != 0;
        let conflict = self.strict && seen.barrier_conflict && count(&|alu| alu.op == AluOp::GroupBarrier) != 0;
        Rule::Clause.require(!conflict, "a barrier shares a clause with a kill, an interpolation or a predicate update")
    }
}

fn check_writes(group: &Group) -> Result<(), Fault> {
    let written = || group.operations.iter().filter(|alu| alu.write);
    let writers = |alu: &Alu| written().filter(|other| (other.gpr, other.channel) == (alu.gpr, alu.channel)).count();
    Rule::Group.require(written().all(|alu| writers(alu) == 1), "a group writes one channel of a register twice")
}

/// Each of three cycles fetches one register for each channel.
fn check_register_ports(slots: &Slots) -> Result<(), Fault> {
    let mut ports = [[None; 4]; 3];
    for (slot, alu) in slots.iter().enumerate().filter_map(|(slot, alu)| Some((slot, (*alu)?))) {
        let table: &[[usize; 3]] = if slot == TRANS { &TRANS_CYCLES } else { &VECTOR_CYCLES };
        let cycles = table.get(usize::from(alu.bank_swizzle));
        let cycles = cycles.ok_or(Fault::Broken(Rule::Port, "the slot lacks this bank swizzle"))?;
        let sources = alu.used_sources();
        let is_constant = |select: Select| {
            select.inline_value().is_some() || matches!(select, Select::Constant { .. } | Select::Literal)
        };
        let constants = if slot == TRANS { sources.iter().filter(|each| is_constant(each.select)).count() } else { 0 };
        Rule::Port.require(constants <= 2, "slot T reads three constants")?;

        for (index, (source, &cycle)) in sources.iter().zip(cycles).enumerate() {
            match source.select {
                Select::Gpr(_) | Select::Indexed(_) | Select::PreviousVector | Select::PreviousScalar => {
                    Rule::Port.require(cycle >= constants, "slot T reads a register in a constant's cycle")?;
                }
                Select::PopA | Select::PopB => {
                    Rule::Port.require(slot != TRANS && cycle == 0, "an LDS queue is read in T or after cycle 0")?;
                }
                _ => {}
            }
            let repeats = index == 1 && (source.select, source.channel) == (sources[0].select, sources[0].channel);
            if matches!(source.select, Select::Gpr(_) | Select::Indexed(_)) && !(repeats && slot != TRANS) {
                let port = ports[cycle][source.channel as usize].get_or_insert(source.select);
                Rule::Port.require(*port == source.select, "two registers need one read port")?;
            }
        }
    }
    Ok(())
}
