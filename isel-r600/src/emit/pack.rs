//! Packing ALU operations into groups (V10), with forwarding (V16), and groups into clauses (V18).

use lanec_ir::{EntityRef, Inst, Operand, OperandKind, Result, Symbol};
use lanec_r600_isa::limits::{ALU_CLAUSE_WORDS, CONSTANT_BUFFERS, FIRST_CLAUSE_TEMPORARY};
use lanec_r600_isa::{Alu, AluFlags, AluOp, Channel, ClauseOp, Control, Gpr, Processor, Select, Source, Unit};
use smallvec::SmallVec;

use super::Emission;
use crate::group::{BUFFER_DWORDS, Group, Member, Read, TRANS, inline_source, modified_bits};
use crate::machine::{
    ABS, CLAMP, INDEXED, Kind, MASKED, Modified, NEG, PARAMETER, SLOT, SPECIAL, SPECIAL_SOURCES, UPDATES_MASK,
    UPDATES_PREDICATE,
};
use crate::slots;

/// The most words of what must follow an LDS read or `MOVA_INT` in its clause.
const TAIL_WORDS: u8 = 2;
/// Keeps an indexed read from sharing a port with a plain one.
const INDEXED_REGISTERS: u32 = 1 << 8;

bitflags::bitflags! {
    /// What operations do that others in their group or clause must heed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct Traits: u16 {
        const LDS = 1;
        const PUSHES = 1 << 1;
        const POPS_A = 1 << 2;
        const POPS_B = 1 << 3;
        const SETS_ADDRESS = 1 << 4;
        const INDEXES = 1 << 5;
        const WRITES_INDEXED = 1 << 6;
        const WRITES_FRAME = 1 << 7;
        const READS_FRAME = 1 << 8;
        const BARRIER = 1 << 9;
        const KILLS = 1 << 10;
        const UPDATES = 1 << 11;
        const INTERPOLATES = 1 << 12;
    }
}

impl Traits {
    /// What must not come before these in their group.
    fn excluded(self) -> Self {
        const ENDS: Traits = Traits::BARRIER.union(Traits::KILLS);
        const RULES: [(Traits, Traits); 9] = [
            (Traits::LDS, Traits::LDS.union(ENDS)),
            (Traits::POPS_A, Traits::POPS_A.union(Traits::PUSHES)),
            (Traits::POPS_B, Traits::POPS_B.union(Traits::PUSHES)),
            (Traits::SETS_ADDRESS, Traits::SETS_ADDRESS.union(Traits::INDEXES).union(ENDS)),
            (Traits::INDEXES, Traits::SETS_ADDRESS.union(Traits::WRITES_FRAME)),
            (Traits::READS_FRAME.union(Traits::WRITES_FRAME), Traits::WRITES_INDEXED),
            (ENDS, ENDS.union(Traits::LDS).union(Traits::UPDATES)),
            (Traits::UPDATES, Traits::UPDATES.union(ENDS)),
            (Traits::INTERPOLATES, Traits::BARRIER),
        ];
        RULES.iter().filter(|rule| self.intersects(rule.0)).fold(Self::empty(), |all, rule| all | rule.1)
    }
}

/// An operation on its way into a group.
#[derive(Clone, Copy)]
struct Operation {
    /// Its literals and cached constants are filled in when its group closes.
    alu: Alu,
    /// Its registers are all taken to need a port, until it is known which are forwarded.
    reads: [Read; 3],
    /// Whether it has no result, and so takes any slot.
    is_free: bool,
    traits: Traits,
}

/// The open ALU clause.
pub(super) struct AluClause {
    /// Where its words start.
    start: usize,
    group: Group,
    /// The open group's operations, by their members' ids.
    operations: SmallVec<[Operation; 5]>,
    in_group: Traits,
    in_clause: Traits,
    /// The registers that the previous group wrote, with the sources that forward them.
    previous: SmallVec<[(Gpr, Channel, Source); 5]>,
    /// A bit for each channel of a temporary that the clause has written.
    temporaries: u16,
}

impl AluClause {
    pub(super) fn new(processor: Processor, start: usize) -> Self {
        Self {
            start,
            group: Group::first(processor, ALU_CLAUSE_WORDS),
            operations: SmallVec::new(),
            in_group: Traits::empty(),
            in_clause: Traits::empty(),
            previous: SmallVec::new(),
            temporaries: 0,
        }
    }

    fn is_written(&self, gpr: Gpr, channel: Channel) -> bool {
        self.operations.iter().any(|other| other.alu.write && (other.alu.gpr, other.alu.channel) == (gpr, channel))
    }

    /// Whether `operation` must wait for a later group.
    fn depends(&self, operation: &Operation) -> bool {
        let alu = &operation.alu;
        let reads_written = |source: &Source| matches!(source.select, Select::Gpr(gpr) if self.is_written(gpr, source.channel));
        (!operation.traits.is_empty() && self.in_group.intersects(operation.traits.excluded()))
            || alu.used_sources().iter().any(reads_written)
            || (alu.write && self.is_written(alu.gpr, alu.channel))
    }

    /// Makes `operation` read from `PV` and `PS` what the previous group left there.
    fn forwarded(&self, mut operation: Operation) -> Operation {
        for (source, read) in operation.alu.sources.iter_mut().zip(&mut operation.reads) {
            let is_source = |&&(gpr, channel, _): &&(Gpr, Channel, Source)| (Select::Gpr(gpr), channel) == (source.select, source.channel);
            if let Some(&(.., forward)) = self.previous.iter().find(is_source) {
                (source.select, source.channel, *read) = (forward.select, forward.channel, Read::Forwarded);
            }
        }
        operation
    }

    /// Adds all of `bundle` to the open group, or none.
    fn add(&mut self, bundle: &[Operation]) -> bool {
        let traits = bundle.iter().fold(Traits::empty(), |all, operation| all | operation.traits);
        let has_tail = traits.intersects(Traits::PUSHES | Traits::SETS_ADDRESS);
        let spoils_barrier = Traits::INTERPOLATES | Traits::UPDATES;
        if bundle.iter().any(|operation| self.depends(operation))
            || (traits.contains(Traits::BARRIER) && self.in_clause.intersects(spoils_barrier))
            || (has_tail && self.group.spare_words() <= TAIL_WORDS.into())
        {
            return false;
        }
        let (first, reserved) = (self.operations.len(), if has_tail { TAIL_WORDS } else { 0 });
        let before = (bundle.len() > 1).then_some(self.group);
        self.group.reserve(reserved);
        let fits = bundle.iter().all(|&operation| self.add_one(operation));
        self.group.release(reserved);
        if fits {
            self.in_group |= traits;
            self.in_clause |= traits;
        } else {
            self.operations.truncate(first);
            self.group = before.unwrap_or(self.group);
        }
        fits
    }

    fn add_one(&mut self, operation: Operation) -> bool {
        let mut operation = self.forwarded(operation);
        let member = Member { op: operation.alu.op, id: self.operations.len() as u32, reads: operation.reads };
        if operation.is_free {
            let open = Channel::ALL.into_iter().find(|&channel| self.group.slots[channel as usize].is_none());
            operation.alu.channel = open.unwrap_or_default();
        }
        let fits = self.group.place(member, operation.alu.channel);
        self.operations.extend(fits.then_some(operation));
        fits
    }

    /// Whether the clause ends with a comparison that updates the execute mask.
    pub(super) fn decides_branch(&self) -> bool {
        self.operations.last().is_some_and(|operation| operation.alu.update_mask)
    }

    /// Makes the lanes that fail that comparison leave the loop, as Cayman does it.
    pub(super) fn break_on_failure(&mut self) {
        self.operations.last_mut().into_iter().for_each(|operation| operation.alu.output_modifier = Alu::BREAK);
    }
}

fn temporary_bit(gpr: Gpr, channel: Channel) -> u16 {
    gpr.0.checked_sub(FIRST_CLAUSE_TEMPORARY).map_or(0, |number| 1 << (number * 4 + channel as u8))
}

impl Emission<'_> {
    pub(super) fn pack_bundle(&mut self, insts: &[Inst]) -> Result<()> {
        self.close_fetch_clause();
        let mut bundle = SmallVec::<[Operation; 4]>::new();
        for &inst in insts {
            bundle.push(self.operation(inst)?);
        }
        if self.alu.add(&bundle) {
            return Ok(());
        }
        let ends_clause = self.alu.in_group.intersects(Traits::BARRIER | Traits::KILLS);
        self.close_group();
        if !ends_clause && self.alu.add(&bundle) {
            return Ok(());
        }
        self.close_alu_clause();
        if self.alu.add(&bundle) { Ok(()) } else { Err(self.invalid("no group can hold this operation")) }
    }

    fn operation(&self, inst: Inst) -> Result<Operation> {
        let (func, aux) = (self.func, self.func[inst].aux);
        let Kind::Alu(op) = Kind::of(func.opcode(inst)) else { return Err(self.invalid("only ALU operations can be bundled")) };
        let is_lds = op.is(AluFlags::LDS);
        if op.unit(self.processor) == Unit::Absent {
            return Err(self.invalid(&format!("{} has no `{}`", self.processor, op.name())));
        }
        if if is_lds { !func.results(inst).is_empty() } else { slots::is_wide(op, aux, self.processor) } {
            return Err(self.invalid("this instruction must be expanded before it is emitted"));
        }
        let mut operation = Operation { alu: Alu::new(op, Gpr(0), Channel::X, &[]), reads: [Read::Free; 3], is_free: !is_lds, traits: traits_of(op) };
        for (index, &source) in func.sources(inst)[..op.sources()].iter().enumerate() {
            (operation.alu.sources[index], operation.reads[index]) = self.source(source, op, &mut operation.traits)?;
        }
        let alu = &mut operation.alu;
        if let [result] = *func.results(inst) {
            (alu.gpr, alu.channel) = self.register(result)?;
            (alu.write, alu.indexed, operation.is_free) = (!result.has(MASKED), result.has(INDEXED), false);
            if result.reg().is_some_and(|reg| reg.bank() == crate::machine::FRAME) {
                operation.traits |= Traits::WRITES_FRAME;
            }
            if alu.indexed {
                operation.traits |= Traits::INDEXES | Traits::WRITES_INDEXED;
            }
        }
        if is_lds {
            alu.lds_offset = func.sources(inst).get(op.sources()).and_then(|offset| offset.as_const()).unwrap_or(0) as u8;
        } else {
            [alu.clamp, alu.update_mask, alu.update_predicate] = [CLAMP, UPDATES_MASK, UPDATES_PREDICATE].map(|field| field.get(aux) != 0);
            // A slot of a wide operation stays in its own.
            operation.is_free &= SLOT.get(aux) == 0;
        }
        Ok(operation)
    }

    #[inline]
    fn source(&self, operand: Operand, op: AluOp, traits: &mut Traits) -> Result<(Source, Read)> {
        if operand.has(ABS) && op.is_three_source() {
            return Err(self.invalid("an operation of three sources cannot take `abs`"));
        }
        let modified = |select, channel| Source { select, channel, neg: operand.has(NEG), abs: operand.has(ABS) };
        if operand.kind() == OperandKind::Reg {
            let (gpr, channel) = self.register(operand)?;
            if operand.reg().is_some_and(|reg| reg.bank() == crate::machine::FRAME) {
                *traits |= Traits::READS_FRAME;
            }
            if operand.has(INDEXED) {
                *traits |= Traits::INDEXES;
                return Ok((modified(Select::Indexed(gpr), channel), Read::Register(INDEXED_REGISTERS | u32::from(gpr.0), channel)));
            }
            return Ok((modified(Select::Gpr(gpr), channel), Read::Register(gpr.0.into(), channel)));
        }
        let (read, bits) = (Read::of_constant(operand, op), operand.as_const().unwrap_or(0) as u32);
        let source = match read {
            Read::Cached(dword) => (dword < CONSTANT_BUFFERS * BUFFER_DWORDS).then(|| modified(Select::Zero, Channel::X)),
            Read::Literal(_) if operand.as_symbol().is_some() => Some(modified(Select::Literal, Channel::X)),
            Read::Literal(_) => Some(Source::default()),
            _ if operand.has(PARAMETER) => {
                (bits / 4 < Select::PARAMETERS).then(|| modified(Select::Parameter((bits / 4) as u8), Channel::of(bits as usize)))
            }
            _ if operand.has(SPECIAL) => SPECIAL_SOURCES.get(bits as usize).map(|&select| modified(select, Channel::X)),
            _ => inline_source(modified_bits(operand), op).filter(|_| operand.is_const() || operand.is_undef()),
        };
        let source = source.ok_or_else(|| self.invalid("an ALU operation cannot read this source"))?;
        match source.select {
            Select::PopA => *traits |= Traits::POPS_A,
            Select::PopB => *traits |= Traits::POPS_B,
            _ => {}
        }
        Ok((source, read))
    }

    fn close_group(&mut self) {
        let clause = &mut self.alu;
        let (group, words) = (&clause.group, &mut self.out.alu_words);
        if group.is_empty() {
            return;
        }
        clause.previous.clear();
        let (mut remaining, written_before) = (clause.operations.len(), clause.temporaries);
        for (slot, member) in group.slots.iter().enumerate().filter_map(|(slot, member)| Some((slot, (*member)?))) {
            let mut alu = clause.operations[member.id as usize].alu;
            for (source, read) in alu.sources.iter_mut().zip(member.reads) {
                let found = match read {
                    Read::Literal(literal) => group.constants.literal_source(literal),
                    Read::Cached(dword) => group.constants.cached_source(dword),
                    Read::Register(number, channel) if number < INDEXED_REGISTERS => {
                        self.temporaries_escape |= temporary_bit(Gpr(number as u8), channel) & !written_before != 0;
                        continue;
                    }
                    _ => continue,
                };
                (source.select, source.channel) = (found.select, found.channel);
            }
            remaining -= 1;
            (alu.bank_swizzle, alu.last) = (group.swizzles[slot], remaining == 0);
            words.push(alu.encode());
            self.kills |= alu.op == AluOp::KillGt;
            if alu.write && !alu.indexed {
                let forward = match slot {
                    TRANS => Source::new(Select::PreviousScalar, Channel::X),
                    _ => Source::new(Select::PreviousVector, if alu.op.is(AluFlags::REDUCES) { Channel::X } else { alu.channel }),
                };
                clause.previous.push((alu.gpr, alu.channel, forward));
                clause.temporaries |= temporary_bit(alu.gpr, alu.channel);
            }
        }
        for (index, &literal) in group.constants.literals().iter().enumerate() {
            words.extend((index % 2 == 0).then_some(0));
            let dword = (words.len() - 1) * 2 + index % 2;
            words[dword / 2] |= u64::from(literal as u32) << (index % 2 * 32);
            self.out.relocations.extend((literal >> 32).checked_sub(1).map(|symbol| (dword as u32, Symbol::new(symbol as usize))));
        }
        self.operations += clause.operations.len() as u32;
        self.groups += 1;
        clause.operations.clear();
        (clause.group, clause.in_group) = (clause.group.next(), Traits::empty());
    }

    pub(super) fn close_alu_clause(&mut self) {
        self.close_group();
        let (start, end) = (self.alu.start, self.out.alu_words.len());
        if end > start {
            let windows = self.alu.group.constants.windows();
            let clause = lanec_r600_isa::AluClause { op: ClauseOp::Plain, address: start as u32, words: (end - start) as u8, windows };
            if self.alu.in_clause.intersects(Traits::BARRIER | Traits::UPDATES) {
 self.last_special = Some(self.out.controls.len());
}
            self.out.controls.push(Control::Alu(clause));
            self.alu = AluClause::new(self.processor, end);
        }
    }
}

fn traits_of(op: AluOp) -> Traits {
    match op {
        AluOp::Mova => Traits::SETS_ADDRESS,
        AluOp::GroupBarrier => Traits::BARRIER,
        AluOp::KillGt => Traits::KILLS,
        _ if op.is(AluFlags::QUEUE_A) => Traits::LDS | Traits::PUSHES,
        _ if op.is(AluFlags::LDS) => Traits::LDS,
        _ if op.is(AluFlags::PREDICATE) => Traits::UPDATES,
        _ if op.is(AluFlags::INTERPOLATES) => Traits::INTERPOLATES,
        _ => Traits::empty(),
    }
}
