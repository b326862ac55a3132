//! Running an ALU clause, with the state that does not survive it.

use std::collections::VecDeque;

use lanec_launch::lanes_of;
use lanec_r600_isa::limits::{FIRST_CLAUSE_TEMPORARY, GPRS, LANES, LINE_CONSTANTS};
use lanec_r600_isa::{Alu, AluClause, AluFlags, AluOp, Channel, Group, Predicate, Processor, Select, Source};

use crate::arithmetic::{compute, compute_across, flush, read_float};
use crate::error::{Fault, Located, Rule};
use crate::memory::Resources;
use crate::rules::{self, Slots, TRANS};
use crate::stack::Mask;
use crate::wave::{GARBAGE, Row, Wave};

const SIGN: u32 = 1 << 31;
const TEMPORARIES: usize = (GPRS - FIRST_CLAUSE_TEMPORARY) as usize;

/// The sources of each slot.
type Operands = [[Row; 3]; 5];

/// What a clause leaves for control flow.
#[derive(Default)]
pub(crate) struct Effect {
    /// The lanes that failed a comparison which updates the execute mask.
    pub(crate) failed: Mask,
    /// Whether they leave the loop.
    pub(crate) breaks: bool,
    pub(crate) barrier: bool,
}

pub(crate) struct ClauseRun<'a, 'r> {
    wave: &'a mut Wave,
    header: &'a AluClause,
    resources: &'a mut Resources<'r>,
    previous: [Row; 5],
    address_register: Row,
    predicate: Mask,
    temporaries: [[Option<Row>; 4]; TEMPORARIES],
    queues: [VecDeque<Row>; 2],
    effect: Effect,
}

impl<'a, 'r> ClauseRun<'a, 'r> {
    pub(crate) fn new(wave: &'a mut Wave, header: &'a AluClause, resources: &'a mut Resources<'r>) -> Self {
        Self {
            wave,
            header,
            resources,
            previous: [[GARBAGE; LANES]; 5],
            address_register: [0; LANES],
            predicate: 0,
            temporaries: Default::default(),
            queues: Default::default(),
            effect: Effect::default(),
        }
    }

    pub(crate) fn run(mut self, groups: &[Group]) -> Result<Effect, Located> {
        let mut operands = [[[0; LANES]; 3]; 5];
        for group in groups {
            self.group(group, &mut operands).map_err(|fault| (group.address, fault))?;
        }
        Ok(self.effect)
    }

    /// All reads come before all writes.
    fn group(&mut self, group: &Group, operands: &mut Operands) -> Result<(), Fault> {
        let slots = rules::slots(group, self.wave.processor)?;
        let filled = || slots.iter().enumerate().filter_map(|(slot, alu)| Some((slot, (*alu)?)));
        let masks = slots.map(|alu| alu.map_or(0, |alu| self.taking_part(alu)));
        for (slot, alu) in filled() {
            for (source, row) in alu.used_sources().iter().zip(&mut operands[slot]) {
                *row = self.read(source, &group.literals, masks[slot])?;
            }
        }
        for (queue, pop) in self.queues.iter_mut().zip([Select::PopA, Select::PopB]) {
            if group.operations.iter().flat_map(Alu::used_sources).any(|source| source.select == pop) {
                queue.pop_front();
            }
        }
        for (slot, alu) in filled() {
            let mut result = [GARBAGE; LANES];
            if alu.op.is(AluFlags::LDS) {
                self.access_lds(alu, &operands[slot], masks[slot])?;
            } else {
                for lane in lanes_of(masks[slot]) {
                    result[lane] = modify(alu, self.evaluate(&slots, slot, alu, operands, lane)?);
                }
                self.retire(alu, &result, masks[slot])?;
            }
            self.previous[slot] = result;
        }
        Ok(())
    }

    fn taking_part(&self, alu: &Alu) -> Mask {
        self.wave.stack.active
            & match alu.predicate {
                Predicate::Always => Mask::MAX,
                Predicate::IfSet => self.predicate,
                Predicate::IfClear => !self.predicate,
            }
    }

    /// The register that lies `AR` places after `base` in `lane`.
    fn indexed(&self, base: u8, lane: usize) -> usize {
        self.address_register[lane].wrapping_add(base.into()) as usize
    }

    fn read(&mut self, source: &Source, literals: &[u32], mask: Mask) -> Result<Row, Fault> {
        let channel = source.channel;
        let splat = |value| [value; LANES];
        let mut row = match source.select {
            Select::Gpr(gpr) if self.wave.registers.is_temporary(gpr.0.into()) => {
                let row = self.temporaries[usize::from(gpr.0 - FIRST_CLAUSE_TEMPORARY)][channel as usize];
                row.ok_or(Fault::Broken(Rule::Clause, "a clause temporary was not written in this clause"))?
            }
            Select::Gpr(gpr) => *self.wave.registers.row(gpr.0.into(), channel)?,
            Select::Indexed(base) => {
                let mut row = splat(GARBAGE);
                for lane in lanes_of(mask) {
                    let gpr = self.indexed(base.0, lane);
                    row[lane] = self.wave.registers.row(gpr, channel)?[lane];
                }
                row
            }
            Select::Constant { window, index } => {
                let window = self.header.windows[usize::from(window)];
                let constant = u32::from(window.line) * LINE_CONSTANTS + u32::from(index);
                splat(self.resources.constant(window.buffer, constant, channel)?)
            }
            Select::PopA | Select::PopB => {
                self.queues[usize::from(source.select == Select::PopB)].front().copied().unwrap_or(splat(GARBAGE))
            }
            Select::WaveId => splat(self.wave.id),
            Select::Literal => splat(literals[channel as usize]),
            Select::PreviousVector => self.previous[channel as usize],
            Select::PreviousScalar => self.previous[TRANS],
            // There is one shader engine, and an interpolation reads its parameter for itself.
            Select::EngineId | Select::Parameter(_) => splat(0),
            inline => splat(inline.inline_value().unwrap_or(GARBAGE)),
        };
        let (keep, flip) = (if source.abs { !SIGN } else { u32::MAX }, if source.neg { SIGN } else { 0 });
        row.iter_mut().for_each(|value| *value = *value & keep ^ flip);
        Ok(row)
    }

    fn evaluate(&self, slots: &Slots, slot: usize, alu: &Alu, operands: &Operands, lane: usize) -> Result<u32, Fault> {
        let sources = operands[slot].each_ref().map(|row| row[lane]);
        if let Some(result) = compute(alu.op, sources) {
            return Ok(result);
        }
        let floats = std::array::from_fn(|slot| [0, 1].map(|index| read_float(operands[slot][index][lane])));
        let below = |half: u32, shift: u32| (u64::from(half) << shift & ((1 << lane) - 1)).count_ones();
        Ok(match alu.op {
            AluOp::Mova => sources[0],
            AluOp::MbcntHi => below(sources[0], 32),
            AluOp::MbcntLoAccumulate => {
                let high = slots[slot + 1].is_some_and(|next| slot + 1 != TRANS && next.op == AluOp::MbcntHi);
                Rule::Group.require(high, "MBCNT_32LO_ACCUM_PREV needs MBCNT_32HI in the next slot")?;
                below(sources[0], 0) + below(operands[slot + 1][0][lane], 32)
            }
            AluOp::InterpLoadP0 => {
                self.resources.parameter(&alu.sources[0])?.origin[alu.sources[0].channel as usize].to_bits()
            }
            AluOp::InterpXy | AluOp::InterpZw => {
                let parameter = self.resources.parameter(&alu.sources[1])?;
                Rule::Group
                    .require(alu.sources[1].channel as usize == slot, "a parameter's channel is not its slot's")?;
                let (pair, component) = (slot & 2, (slot & 1) + if alu.op == AluOp::InterpZw { 2 } else { 0 });
                let (j, i): (f32, f32) = (floats[pair][0], floats[pair + 1][0]);
                let value =
                    parameter.origin[component] + i * parameter.along_i[component] + j * parameter.along_j[component];
                if component == slot { value.to_bits() } else { GARBAGE }
            }
            op => flush(compute_across(op, floats).ok_or(Fault::Unsupported(op.name()))?[slot]).to_bits(),
        })
    }

    fn retire(&mut self, alu: &Alu, result: &Row, mask: Mask) -> Result<(), Fault> {
        let holds = || lanes_of(mask).map(|lane| Mask::from(result[lane] != 0) << lane).sum::<Mask>();
        match alu.op {
            AluOp::Mova => lanes_of(mask).for_each(|lane| self.address_register[lane] = result[lane]),
            AluOp::GroupBarrier => self.effect.barrier = true,
            AluOp::KillGt => self.wave.killed |= holds(),
            op if op.is(AluFlags::PREDICATE) => {
                if alu.update_predicate {
                    self.predicate = self.predicate & !mask | holds();
                }
                if alu.update_mask {
                    self.effect.failed |= mask & !holds();
                    self.effect.breaks |= self.wave.processor == Processor::Cayman && alu.output_modifier == Alu::BREAK;
                }
                if alu.write {
                    return Err(Fault::Unsupported("the register result of a predicate update"));
                }
            }
            _ => {}
        }
        if alu.write { self.write(alu, result, mask) } else { Ok(()) }
    }

    fn write(&mut self, alu: &Alu, result: &Row, mask: Mask) -> Result<(), Fault> {
        let (gpr, channel): (u8, Channel) = (alu.gpr.0, alu.channel);
        if alu.indexed {
            for lane in lanes_of(mask) {
                let gpr = self.indexed(gpr, lane);
                self.wave.registers.row(gpr, channel)?[lane] = result[lane];
            }
            return Ok(());
        }
        let row = match self.wave.registers.is_temporary(gpr.into()) {
            true => self.temporaries[usize::from(gpr - FIRST_CLAUSE_TEMPORARY)][channel as usize]
                .get_or_insert([GARBAGE; LANES]),
            false => self.wave.registers.row(gpr.into(), channel)?,
        };
        lanes_of(mask).for_each(|lane| row[lane] = result[lane]);
        Ok(())
    }

    fn access_lds(&mut self, alu: &Alu, operands: &[Row; 3], mask: Mask) -> Result<(), Fault> {
        let mut results = [[GARBAGE; LANES]; 2];
        for lane in lanes_of(mask) {
            [results[0][lane], results[1][lane]] =
                self.resources.access_lds(alu, operands.each_ref().map(|row| row[lane]))?;
        }
        for ((queue, result), flag) in self.queues.iter_mut().zip(results).zip([AluFlags::QUEUE_A, AluFlags::QUEUE_B]) {
            if alu.op.is(flag) {
                queue.push_back(result);
            }
        }
        Ok(())
    }
}

/// Applies the output scale and the clamp.
fn modify(alu: &Alu, result: u32) -> u32 {
    if alu.op.is(AluFlags::PREDICATE) || (alu.output_modifier == 0 && !alu.clamp) {
        return result;
    }
    let scaled = f32::from_bits(result) * [1.0, 2.0, 4.0, 0.5][usize::from(alu.output_modifier)];
    match alu.clamp {
        true if scaled.is_nan() => 0,
        true => scaled.clamp(0.0, 1.0).to_bits(),
        false => scaled.to_bits(),
    }
}
