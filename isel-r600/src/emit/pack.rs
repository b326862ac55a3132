//! Packing ALU operations into groups (V10), with forwarding (V16), and groups into clauses (V18).

use lanec_ir::{EntityRef, Inst, Operand, OperandKind, Result, Symbol};
use lanec_r600_isa::limits::{ALU_CLAUSE_WORDS, CONSTANT_BUFFERS, FIRST_CLAUSE_TEMPORARY};
use lanec_r600_isa::{Alu, AluFlags, AluOp, Channel, ClauseOp, Control, Gpr, Processor, Select, Source, Unit};
use smallvec::SmallVec;

use super::{Emission, Emitter};
use crate::group::{BUFFER_DWORDS, Group, Member, Read, TAIL_WORDS, inline_source, modified_bits};
use crate::machine::{
    ABS, CLAMP, FRAME, INDEXED, Kind, MASKED, Modified, NEG, PARAMETER, SPECIAL, SPECIAL_SOURCES, UPDATES_MASK,
    UPDATES_PREDICATE,
};
use crate::ports::TRANS;
use crate::slots;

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
    /// Its forwarded sources, literals and cached constants are filled in when its group closes.
    alu: Alu,
    /// What it reads, were nothing forwarded.
    reads: [Read; 3],
    /// Whether it has no result, and so takes any slot.
    is_free: bool,
    traits: Traits,
}

/// The channels of registers that the members of a group write, by id or by slot.
#[derive(Clone, Copy)]
struct Written([u32; 5]);

impl Written {
    const NONE: Self = Self([u32::MAX; 5]);

    #[inline]
    fn key(number: u32, channel: Channel) -> u32 {
        number << 2 | channel as u32
    }

    #[inline]
    fn note(&mut self, place: usize, alu: &Alu) {
        if alu.write && !alu.indexed {
            self.0[place] = Self::key(alu.gpr.0.into(), alu.channel);
        }
    }

    /// The place of the member that writes what `read` names.
    #[inline]
    fn find(&self, read: Read) -> Option<usize> {
        let Read::Register(number, channel) = read else { return None };
        self.0.iter().position(|&key| key == Self::key(number, channel))
    }
}

/// The open ALU clause.
pub(super) struct AluClause {
    /// Where its words start.
    start: usize,
    group: Group,
    /// The open group's operations and what they write, by their members' ids.
    operations: SmallVec<[Operation; 5]>,
    written: Written,
    in_group: Traits,
    in_clause: Traits,
    /// What the previous group wrote, by slot, and whether it was a reduction.
    previous: Written,
    reduced: bool,
    /// A bit for each channel of a temporary that the clause has written.
    temporaries: u16,
}

impl AluClause {
    pub(super) fn new(processor: Processor, start: usize) -> Self {
        Self {
            start,
            group: Group::first(processor, ALU_CLAUSE_WORDS),
            operations: SmallVec::new(),
            written: Written::NONE,
            in_group: Traits::empty(),
            in_clause: Traits::empty(),
            previous: Written::NONE,
            reduced: false,
            temporaries: 0,
        }
    }

    /// Whether `operation` must wait for a later group or clause.
    #[inline(always)]
    fn must_wait(&self, Operation { alu, reads, traits, .. }: &Operation) -> bool {
        let is_written = |read| self.written.find(read).is_some();
        let clashes = || {
            self.in_group.intersects(traits.excluded())
                || (traits.contains(Traits::BARRIER)
                    && self.in_clause.intersects(Traits::INTERPOLATES | Traits::UPDATES))
        };
        reads.iter().any(|&read| is_written(read))
            || (alu.write && is_written(Read::Register(alu.gpr.0.into(), alu.channel)))
            || (!traits.is_empty() && clashes())
    }

    /// Adds all of `bundle` to the open group, or none.
    #[inline(always)]
    fn add(&mut self, bundle: &[Operation]) -> bool {
        match bundle {
            [only] => !self.must_wait(only) && self.add_one(only),
            _ if bundle.iter().any(|operation| self.must_wait(operation)) => false,
            _ => {
                let before = (self.group, self.written, self.in_group, self.operations.len());
                let fits = bundle.iter().all(|operation| self.add_one(operation));
                if !fits {
                    (self.group, self.written, self.in_group, _) = before;
                    self.operations.truncate(before.3);
                }
                fits
            }
        }
    }

    fn add_one(&mut self, operation: &Operation) -> bool {
        let reserved = if operation.traits.intersects(Traits::PUSHES | Traits::SETS_ADDRESS) { TAIL_WORDS } else { 0 };
        if self.group.spare_words() <= reserved.into() {
            return false;
        }
        let id = self.operations.len();
        let mut reads = operation.reads;
        reads.iter_mut().filter(|read| self.previous.find(**read).is_some()).for_each(|read| *read = Read::Forwarded);
        let channel = match operation.is_free {
            true => Channel::ALL.into_iter().find(|&channel| self.group.is_free(channel)).unwrap_or_default(),
            false => operation.alu.channel,
        };
        self.group.reserve(reserved);
        let fits = self.group.place(&Member { op: operation.alu.op, id: id as u8, reads }, channel);
        self.group.release(reserved);
        if fits {
            self.operations.push(*operation);
            self.operations[id].alu.channel = channel;
            self.written.note(id, &operation.alu);
            self.in_group |= operation.traits;
        }
        fits
    }

    /// Where the open group finds `read`, unless the source already says so.
    #[inline]
    fn locate(&self, read: Read) -> Option<Source> {
        match read {
            Read::Literal(literal) => Some(self.group.constants.literal_source(literal)),
            Read::Cached(dword) => Some(self.group.constants.cached_source(dword)),
            _ => self.previous.find(read).map(|slot| match slot {
                TRANS => Source::new(Select::PreviousScalar, Channel::X),
                _ => Source::new(Select::PreviousVector, Channel::of(if self.reduced { 0 } else { slot })),
            }),
        }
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
        match *insts {
            [only] => self.pack(&[self.operation(only)?]),
            _ => self.pack(&insts.iter().map(|&inst| self.operation(inst)).collect::<Result<SmallVec<[_; 4]>>>()?),
        }
    }

    fn pack(&mut self, bundle: &[Operation]) -> Result<()> {
        if self.alu.add(bundle) {
            return Ok(());
        }
        let ends_clause = self.alu.in_group.intersects(Traits::BARRIER | Traits::KILLS);
        self.close_group();
        if !ends_clause && self.alu.add(bundle) {
            return Ok(());
        }
        self.close_alu_clause();
        if self.alu.add(bundle) { Ok(()) } else { Err(self.invalid("no group can hold this operation")) }
    }

    #[inline(always)]
    fn operation(&self, inst: Inst) -> Result<Operation> {
        let (func, aux) = (self.func, self.func[inst].aux);
        let Kind::Alu(op) = Kind::of(func.opcode(inst)) else {
            return Err(self.invalid("only ALU operations can be bundled"));
        };
        let is_lds = op.is(AluFlags::LDS);
        if op.unit(self.processor) == Unit::Absent {
            return Err(self.invalid(&format!("{} has no `{}`", self.processor, op.name())));
        }
        let is_pseudo = if is_lds { !func.results(inst).is_empty() } else { slots::is_wide(op, aux, self.processor) };
        if is_pseudo {
            return Err(self.invalid("this instruction must be expanded before it is emitted"));
        }
        let mut operation = Operation {
            alu: Alu::new(op, Gpr(0), Channel::X, &[]),
            reads: [Read::Free; 3],
            is_free: !is_lds,
            traits: traits_of(op),
        };
        for (index, &source) in func.sources(inst)[..op.sources()].iter().enumerate() {
            (operation.alu.sources[index], operation.reads[index]) = self.source(source, op, &mut operation.traits)?;
        }
        let alu = &mut operation.alu;
        if let [result] = *func.results(inst) {
            (alu.gpr, alu.channel) = self.register(result)?;
            (alu.write, alu.indexed, operation.is_free) = (!result.has(MASKED), result.has(INDEXED), false);
            if result.reg().is_some_and(|reg| reg.bank() == FRAME) {
                operation.traits |= Traits::WRITES_FRAME;
            }
            if alu.indexed {
                operation.traits |= Traits::INDEXES | Traits::WRITES_INDEXED;
            }
        }
        if is_lds {
            alu.lds_offset =
                func.sources(inst).get(op.sources()).and_then(|offset| offset.as_const()).unwrap_or(0) as u8;
        } else {
            [alu.clamp, alu.update_mask, alu.update_predicate] =
                [CLAMP, UPDATES_MASK, UPDATES_PREDICATE].map(|field| field.get(aux) != 0);
        }
        Ok(operation)
    }

    #[inline(always)]
    fn source(&self, operand: Operand, op: AluOp, traits: &mut Traits) -> Result<(Source, Read)> {
        if operand.has(ABS) && op.is_three_source() {
            return Err(self.invalid("an operation of three sources cannot take `abs`"));
        }
        let modified = |select, channel| Source { select, channel, neg: operand.has(NEG), abs: operand.has(ABS) };
        if operand.kind() == OperandKind::Reg {
            let (gpr, channel) = self.register(operand)?;
            if operand.reg().is_some_and(|reg| reg.bank() == FRAME) {
                *traits |= Traits::READS_FRAME;
            }
            if operand.has(INDEXED) {
                *traits |= Traits::INDEXES;
                return Ok((
                    modified(Select::Indexed(gpr), channel),
                    Read::Register(INDEXED_REGISTERS | u32::from(gpr.0), channel),
                ));
            }
            return Ok((modified(Select::Gpr(gpr), channel), Read::Register(gpr.0.into(), channel)));
        }
        let (read, bits) = (Read::of_constant(operand, op), operand.as_const().unwrap_or(0) as u32);
        let source = match read {
            Read::Cached(dword) => {
                (dword < CONSTANT_BUFFERS * BUFFER_DWORDS).then(|| modified(Select::Zero, Channel::X))
            }
            Read::Literal(_) if operand.as_symbol().is_some() => Some(modified(Select::Literal, Channel::X)),
            Read::Literal(_) => Some(Source::default()),
            _ if operand.has(PARAMETER) => (bits / 4 < Select::PARAMETERS)
                .then(|| modified(Select::Parameter((bits / 4) as u8), Channel::of(bits as usize))),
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
        if clause.group.is_empty() {
            return;
        }
        let (mut remaining, mut by_slot, mut temporaries) = (clause.operations.len(), Written::NONE, 0);
        let mut reduced = false;
        for (slot, id, swizzle) in clause.group.members() {
            let operation = &clause.operations[usize::from(id)];
            let mut alu = operation.alu;
            for (source, &read) in alu.sources.iter_mut().zip(&operation.reads[..operation.alu.op.sources()]) {
                if let Some(found) = clause.locate(read) {
                    (source.select, source.channel) = (found.select, found.channel);
                } else if let Select::Gpr(gpr) = source.select {
                    self.temporaries_escape |= temporary_bit(gpr, source.channel) & !clause.temporaries != 0;
                }
            }
            remaining -= 1;
            (alu.bank_swizzle, alu.last) = (swizzle, remaining == 0);
            self.out.alu_words.push(alu.encode());
            by_slot.note(slot, &alu);
            reduced |= alu.op.is(AluFlags::REDUCES);
            temporaries |= if alu.write { temporary_bit(alu.gpr, alu.channel) } else { 0 };
        }
        self.out.push_literals(clause.group.constants.literals());
        self.kills |= clause.in_group.contains(Traits::KILLS);
        self.operations += clause.operations.len() as u32;
        self.groups += 1;
        clause.operations.clear();
        clause.temporaries |= temporaries;
        clause.in_clause |= std::mem::take(&mut clause.in_group);
        (clause.group, clause.written, clause.previous, clause.reduced) =
            (clause.group.next(), Written::NONE, by_slot, reduced);
    }

    pub(super) fn close_alu_clause(&mut self) {
        self.close_group();
        let (start, end) = (self.alu.start, self.out.alu_words.len());
        if end > start {
            let windows = self.alu.group.constants.windows();
            let clause = lanec_r600_isa::AluClause {
                op: ClauseOp::Plain,
                address: start as u32,
                words: (end - start) as u8,
                windows,
            };
            if self.alu.in_clause.intersects(Traits::BARRIER | Traits::UPDATES) {
                self.last_special = Some(self.out.controls.len());
            }
            self.out.controls.push(Control::Alu(clause));
            self.alu = AluClause::new(self.processor, end);
        }
    }
}

impl Emitter {
    /// Appends a group's literals, two to a word.
    fn push_literals(&mut self, literals: &[u64]) {
        for (index, &literal) in literals.iter().enumerate() {
            if index % 2 == 0 {
                self.alu_words.push(0);
            }
            let word = self.alu_words.len() - 1;
            self.alu_words[word] |= u64::from(literal as u32) << (index % 2 * 32);
            if let Some(symbol) = (literal >> 32).checked_sub(1) {
                self.relocations.push(((word * 2 + index % 2) as u32, Symbol::new(symbol as usize)));
            }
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
