//! Vector-slot expansion (V1-V9).

use lanec_ir::{
    Access, Align, Builder, Error, Flags, Function, Inst, Opcode, Operand, OperandKind, Reg, Result, SlotKind, Space,
    Stage,
};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Component, Processor, Select, limits};
use smallvec::SmallVec;

use crate::allocate::staging_unit;
use crate::machine::{
    self, DWORD, FOR_BRANCH, FRAME, FRAME_DWORD, GPR, INDEXED, Kind, MASKED, Modified, Op, SLOT, UPDATES_MASK,
    UPDATES_PREDICATE, alu, constant, fact, special, width,
};
use crate::slots::{self, Part};
use crate::swizzle::Swizzle;

/// Rewrites each pseudo-instruction of lowered code as the operations that the hardware runs.
///
/// | before | after |
/// | --- | --- |
/// | an interpolation, dot product, reduction or cube (V1-V6) | a bundle of four slots, those without a result masked |
/// | a multiply or transcendental on Cayman (V7) | a bundle of replicas |
/// | `set_predicate` (V8) | a `PRED_SET*` that updates the execute mask or the predicate bit |
/// | an LDS operation with results (V9) | the operation, then a move from each output queue |
/// | `read_frame`, `write_frame` | a move, after `MOVA_INT` if there is an index |
/// | `copy`, `spill`, `reload` | moves and scratch accesses |
#[derive(Debug, Default)]
pub struct ExpandSlots {
    insts: Vec<Inst>,
}

impl ExpandSlots {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function, processor: Processor) -> Result<()> {
        func.expect_stage(Stage::Lowered, "expand-slots")?;
        machine::expect_isa(func)?;
        place_spill_slots(func)?;
        for block in func.blocks() {
            self.insts.clear();
            std::mem::swap(&mut self.insts, &mut func[block].insts);
            let mut expansion = Expansion { builder: Builder::new(func, block), processor };
            self.insts.iter().try_for_each(|&inst| expansion.expand(inst))?;
        }
        Ok(())
    }
}

/// Spills follow the private arrays in scratch memory, a dword to a channel.
fn place_spill_slots(func: &mut Function) -> Result<()> {
    let mut end = func.facts.get(fact::SCRATCH_ELEMENTS).unwrap_or(0).saturating_mul(ELEMENT_BYTES.into());
    for slot in func.slots.values_mut().filter(|slot| slot.kind == SlotKind::Spill && slot.offset.is_none()) {
        slot.offset = Some(end as i32);
        end = end.saturating_add(slot.size.next_multiple_of(4).into());
    }
    let elements = end.div_ceil(ELEMENT_BYTES.into());
    if elements > limits::SCRATCH_ELEMENTS.into() {
        let origin = func.all_insts().next().map(|inst| func.origin(inst)).unwrap_or_default();
        return Err(Error::limit(origin, "private arrays and spills take more scratch memory than a lane has"));
    }
    if elements != 0 {
        func.facts.set(fact::SCRATCH_ELEMENTS, elements);
    }
    Ok(())
}

const ELEMENT_BYTES: u32 = 16;

struct Expansion<'a> {
    builder: Builder<'a>,
    processor: Processor,
}

impl Expansion<'_> {
    fn expand(&mut self, inst: Inst) -> Result<()> {
        let func = &*self.builder.func;
        let (opcode, aux) = (func.opcode(inst), func[inst].aux);
        self.builder.origin = func.origin(inst);
        match Kind::of(opcode) {
            Kind::Alu(op) if op.is(AluFlags::QUEUE_A) => self.pop_results(inst),
            Kind::Alu(op) if !op.is(AluFlags::LDS) && slots::is_wide(op, aux, self.processor) => self.wide(inst, op)?,
            Kind::Other(Op::LaneIndex) => {
                let result = func.results(inst)[0];
                self.bundle(slots::lane_index_parts(), &[(Channel::X, result)], 0)?;
            }
            Kind::Other(Op::SetPredicate) => self.set_predicate(inst),
            Kind::Other(op @ (Op::ReadFrame | Op::WriteFrame)) => self.access_frame(inst, op)?,
            Kind::Generic if opcode == Opcode::COPY => {
                let (to, [from]) = (func.results(inst)[0], func.args(inst));
                (0..width(to.ty())).for_each(|unit| self.mov(unit_of(to, unit), unit_of(from, unit)));
            }
            Kind::Generic if opcode == Opcode::SPILL => self.spill(inst)?,
            Kind::Generic if opcode == Opcode::RELOAD => self.reload(inst)?,
            _ => self.builder.keep(inst),
        }
        Ok(())
    }

    fn invalid(&self, message: &str) -> Error {
        Error::invalid(self.builder.origin, message)
    }

    fn mov(&mut self, to: Operand, from: Operand) {
        self.builder.emit(alu(AluOp::Mov), &[to], &[from]);
    }

    fn wide(&mut self, inst: Inst, op: AluOp) -> Result<()> {
        let func = &*self.builder.func;
        let placed = |(index, &result): (usize, &Operand)| {
            (slots::result_channel(op, index).unwrap_or_else(|| channel(result)), result)
        };
        let results: SmallVec<[_; 4]> = func.results(inst).iter().enumerate().map(placed).collect();
        self.bundle(slots::parts(op, func.sources(inst), results[0].0, self.processor), &results, func[inst].aux)
    }

    /// Emits one slot for each part. Those with no result are masked.
    fn bundle(&mut self, parts: [Option<Part>; 4], results: &[(Channel, Operand)], aux: u32) -> Result<()> {
        if results.iter().any(|&(slot, result)| slot != channel(result)) {
            return Err(self.invalid("a result is not in the channel of the slot that computes it"));
        }
        let count = parts.iter().flatten().count();
        for (slot, part) in Channel::ALL.into_iter().zip(parts.into_iter().flatten()) {
            let masked = Operand::register(DWORD, Reg::new(GPR, slot as u16)).with(MASKED);
            let result = results.iter().find(|result| result.0 == slot).map_or(masked, |result| result.1);
            let flags = if slot as usize + 1 < count { Flags::JOINS_NEXT } else { Flags::empty() };
            let head = alu(part.op).with_aux(SLOT.set(aux, 1)).with_flags(flags);
            self.builder.emit(head, &[result], &part.sources[..part.op.sources()]);
        }
        Ok(())
    }

    fn set_predicate(&mut self, inst: Inst) {
        let (aux, sources) = (self.builder.func[inst].aux, self.builder.func.sources(inst));
        let sources = [sources[0], sources.get(1).copied().unwrap_or(constant(0))];
        let updates = if FOR_BRANCH.get(aux) != 0 { UPDATES_MASK } else { UPDATES_PREDICATE };
        self.builder.emit(alu(machine::comparison(aux)).with_aux(updates.set(0, 1)), &[], &sources);
    }

    fn pop_results(&mut self, inst: Inst) {
        let func = &*self.builder.func;
        let results: SmallVec<[Operand; 2]> = func.results(inst).into();
        let sources: SmallVec<[Operand; 3]> = func.sources(inst).into();
        self.builder.emit(func[inst].head(), &[], &sources);
        for (result, queue) in results.into_iter().zip([Select::PopA, Select::PopB]) {
            self.mov(result, special(queue));
        }
    }

    fn access_frame(&mut self, inst: Inst, op: Op) -> Result<()> {
        let func = &*self.builder.func;
        let [index, unit] = func.args(inst);
        let value = if op == Op::ReadFrame { func.results(inst)[0] } else { func.sources(inst)[2] };
        let unit = unit.as_const().filter(|&unit| unit < machine::GPR_UNITS.into());
        let unit = unit.ok_or_else(|| self.invalid("the access lies outside the frame"))?;
        let place = Operand::register(FRAME_DWORD, Reg::new(FRAME, unit as u16)).set(INDEXED, !index.is_absent());
        if !index.is_absent() {
            self.builder.emit(alu(AluOp::Mova), &[], &[index]);
        }
        if op == Op::ReadFrame {
            self.mov(value, place)
        } else {
            self.mov(place, value)
        }
        Ok(())
    }

    /// The dword of scratch memory that a spill slot's address names.
    fn spill_dword(&self, address: Operand) -> Result<usize> {
        let start = address.as_slot().and_then(|slot| self.builder.func[slot].offset);
        let start = start.ok_or_else(|| self.invalid("a spill or reload names no spill slot"))?;
        Ok(start.wrapping_add(address.offset()) as u32 as usize / 4)
    }

    fn scratch_head(&mut self, op: Op) -> lanec_ir::Head {
        self.builder.accessing(op.opcode(), Access::new(Space::PRIVATE, 4, Align::of(4)))
    }

    /// A scratch write cannot move data between channels, so a value in the wrong one goes through a staging register.
    fn spill(&mut self, inst: Inst) -> Result<()> {
        let [address, value] = self.builder.func.args(inst);
        for unit in 0..width(value.ty()) {
            let (dword, mut data) = (self.spill_dword(address)? + unit, unit_of(value, unit));
            if data.reg().is_none_or(|reg| reg.bank() != GPR) || channel(data) != Channel::of(dword) {
                let staging = Reg::new(GPR, staging_unit(self.builder.func) + dword as u16 % 4);
                let staging = Operand::register(DWORD, staging);
                self.mov(staging, std::mem::replace(&mut data, staging));
            }
            let head = self.scratch_head(Op::WriteScratch);
            self.builder.emit(
                head,
                &[],
                &[Operand::ABSENT, constant(dword as u32 / 4), constant(1 << (dword % 4)), data],
            );
        }
        let facts = &mut self.builder.func.facts;
        facts.set(fact::SPILLS, facts.get(fact::SPILLS).unwrap_or(0) + 1);
        Ok(())
    }

    fn reload(&mut self, inst: Inst) -> Result<()> {
        let (result, [address]) = (self.builder.func.results(inst)[0], self.builder.func.args(inst));
        for unit in 0..width(result.ty()) {
            let dword = self.spill_dword(address)? + unit;
            let swizzle = Swizzle::MASKED.with(0, Component::Channel(Channel::of(dword)));
            let head = self.scratch_head(Op::ReadScratch);
            let sources = [Operand::ABSENT, Operand::ABSENT, swizzle.operand(), constant(dword as u32 / 4)];
            self.builder.emit(head, &[unit_of(result, unit)], &sources);
        }
        Ok(())
    }
}

fn channel(register: Operand) -> Channel {
    Channel::of(register.reg().map_or(0, |reg| reg.unit().into()))
}

/// One channel of a register of several; anything else as it is.
fn unit_of(operand: Operand, unit: usize) -> Operand {
    match operand.reg() {
        Some(reg) if operand.kind() == OperandKind::Reg && width(operand.ty()) > 1 => {
            Operand::register(DWORD, reg.plus(unit as u16))
        }
        _ => operand,
    }
}
