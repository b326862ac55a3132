//! Dual issue (H30): two independent vector instructions as one VOPD.

use lanec_amdgpu_isa::machine::{self, FIRST_VGPR, UNITS};
use lanec_amdgpu_isa::{Flags, Generation, Op, Place, Type, Unit, scalar};
use lanec_ir::{Block, Function, Inst, Mods, Operand, Result, Stage};

use super::shrink::can_pair;
use crate::emit::Abi;

/// How many unpaired instructions wait for a partner.
const WINDOW: usize = 12;
/// How many instructions back a partner may be.
const REACH: u32 = 48;
/// The cycles that an instruction may be delayed for a partner.
const PATIENCE: u32 = 2;
/// How many instructions an instruction may move down, if nothing is known of when its result is needed.
const SINKING: u32 = 6;
/// The opcode numbers from which an instruction can only be the second of a pair.
const SECOND_ONLY: u8 = 16;
/// Stands for a port that reads no VGPR.
const NO_BANK: u8 = u8::MAX;

/// In wave32 from gfx11, pairs each instruction that it can with a recent one. Either the later moves up or the earlier
/// moves down, whichever the registers allow and makes neither wait.
#[derive(Debug, Default)]
pub struct DualIssue {
    registers: Vec<Register>,
    waiting: Vec<Half>,
    /// What is issued at each position of the block.
    slots: Vec<[Option<Inst>; 2]>,
    /// Positions count on from block to block, so what `registers` says of earlier ones does no harm.
    first_position: u32,
    clock: u32,
    /// Whether the first of a pair must leave the sources of the second alone.
    reads_late: bool,
}

/// The last accesses to a register.
#[derive(Clone, Copy, Debug, Default)]
struct Register {
    written: u32,
    read: u32,
    /// The cycle from which it can be read.
    ready: u32,
}

/// An instruction that could be half of a pair.
#[derive(Clone, Copy, Debug)]
struct Half {
    inst: Inst,
    op: Op,
    position: u32,
    /// The cycle at which it issues.
    cycle: u32,
    result: u16,
    /// The register of each source, or one that is never written.
    sources: [u16; 3],
    banks: [u8; 3],
    literal: Option<u32>,
    can_commute: bool,
}

/// A unit that is no register.
const NO_REGISTER: u16 = FIRST_VGPR as u16 - 1;

impl Half {
    #[inline]
    fn of(func: &Function, inst: Inst, op: Op) -> Option<Self> {
        op.dual_number().filter(|_| func[inst].aux == 0)?;
        let result = machine::units(*func.results(inst).first()?).start as u16;
        let (sources, banks) = ([NO_REGISTER; 3], [NO_BANK; 3]);
        let mut half =
            Self { inst, op, position: 0, cycle: 0, result, sources, banks, literal: None, can_commute: false };
        for (port, (&source, slot)) in func.sources(inst).iter().zip(op.sources()).enumerate() {
            let unit = if source.reg().is_some() { machine::units(source).start as u16 } else { NO_REGISTER };
            let is_vgpr = usize::from(unit) >= FIRST_VGPR;
            let fits = match slot.ty {
                Type::Mask => unit == u16::from(scalar::VCC),
                _ => is_vgpr || port == 0 || slot.place == Place::Literal,
            };
            if !fits || source.mods() != Mods(0) {
                return None;
            }
            half.sources[port] = unit;
            if is_vgpr {
                half.banks[port] = unit as u8 & if port < 2 { 3 } else { 1 };
            } else if let Some(bits) =
                source.as_const().filter(|&bits| slot.place == Place::Literal || !slot.ty.is_inline(bits))
            {
                half.literal = Some(bits as u32);
            }
        }
        half.can_commute = op.commuted().is_some() && half.banks[0] != NO_BANK && half.banks[1] != NO_BANK;
        Some(half)
    }

    fn is_second_only(&self) -> bool {
        self.op.dual_number() >= Some(SECOND_ONLY)
    }

    /// Whether the two have few enough scalar values between them.
    fn shares_bus(&self, other: &Self) -> bool {
        let scalars = [self.sources[0], self.sources[2], other.sources[0], other.sources[2]];
        let is_new = |index: usize| scalars[index] < NO_REGISTER && !scalars[..index].contains(&scalars[index]);
        let literals = usize::from(self.literal.or(other.literal).is_some());
        let one_literal = self.literal.zip(other.literal).is_none_or(|(ours, theirs)| ours == theirs);
        one_literal && literals + (0..scalars.len()).filter(|&index| is_new(index)).count() <= 2
    }
}

/// How two halves fit together.
#[derive(Clone, Copy)]
struct Fit {
    /// Whether the later instruction is the first of the pair.
    is_reversed: bool,
    /// Which of the earlier and the later has its sources exchanged, if either.
    exchanged: Option<usize>,
}

impl DualIssue {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "dual-issue")?;
        let target = Abi::of(func)?.target;
        if can_pair(target) {
            self.registers.clear();
            self.registers.resize(UNITS, Register::default());
            (self.first_position, self.clock, self.reads_late) = (1, 0, target.generation() == Generation::Gfx12);
            func.blocks().for_each(|block| self.pair_block(func, block));
        }
        Ok(())
    }

    fn pair_block(&mut self, func: &mut Function, block: Block) {
        let mut insts = std::mem::take(&mut func[block].insts);
        self.waiting.clear();
        self.slots.clear();
        let mut is_paired = false;
        for (&inst, position) in insts.iter().zip(self.first_position..) {
            self.slots.push([Some(inst), None]);
            let Some(op) = Op::of(func.opcode(inst)) else { continue };
            let was_paired = std::mem::replace(&mut is_paired, func[inst].flags.contains(lanec_ir::Flags::JOINS_NEXT));
            match Half::of(func, inst, op).filter(|_| !was_paired && !is_paired) {
                Some(half) => self.place(func, Half { position, ..half }),
                None => self.pass(func, inst, op, position),
            }
        }
        self.first_position += insts.len() as u32;
        insts.clear();
        self.slots.as_flattened().iter().flatten().for_each(|&inst| insts.push(inst));
        func[block].insts = insts;
    }

    /// Records an instruction that stays alone.
    fn pass(&mut self, func: &Function, inst: Inst, op: Op, position: u32) {
        for &source in func.sources(inst) {
            for register in &mut self.registers[machine::units(source)] {
                (register.read, self.clock) = (position, self.clock.max(register.ready));
            }
        }
        let mut is_fence = op.has(Flags::WRITES_EXEC) || op.has(Flags::SIDE_EFFECT) && op.unit() != Unit::Hint;
        for &result in func.results(inst) {
            is_fence |= machine::units(result).start == usize::from(scalar::EXEC);
            for register in &mut self.registers[machine::units(result)] {
                (register.written, register.ready) = (position, self.clock + op.unit().latency());
            }
        }
        self.clock += op.unit().issue_cycles();
        if is_fence || func[inst].flags.contains(lanec_ir::Flags::JOINS_NEXT) {
            self.waiting.clear();
        }
    }

    /// Finds a partner for `half`, or lets it wait for one.
    fn place(&mut self, func: &mut Function, mut half: Half) {
        let (sources, result) =
            (half.sources.map(|unit| self.registers[usize::from(unit)]), self.registers[usize::from(half.result)]);
        let ready = sources.iter().fold(0, |ready, source| source.ready.max(ready));
        let after = sources.iter().fold(result.written, |after, source| source.written.max(after));
        half.cycle = self.clock.max(ready);
        let found = self.waiting.iter().enumerate().find_map(|(index, earlier)| {
            if (earlier.result ^ half.result) & 1 == 0 || half.position - earlier.position > REACH {
                return None;
            }
            // A load that is about to write the result would be waited for as well.
            let rises = after < earlier.position && result.read <= earlier.position;
            let rises = rises && ready.max(result.ready) <= earlier.cycle + PATIENCE;
            (rises || self.can_sink(earlier, &half)).then(|| Some((index, rises, self.fit(earlier, &half)?)))?
        });
        let Some((index, rises, fit)) = found else {
            self.clock = half.cycle + 1;
            self.record(&half, half.position, half.cycle);
            if self.waiting.len() == WINDOW {
                self.waiting.remove(0);
            }
            return self.waiting.push(half);
        };
        let mut halves = [self.waiting.remove(index), half];
        let (position, cycle) =
            if rises { (halves[0].position, halves[0].cycle.max(ready)) } else { (half.position, half.cycle) };
        if !rises {
            self.clock = half.cycle;
        }
        // One that stays is on record, and its result may have been written again since.
        halves[usize::from(rises)..].iter().for_each(|half| self.record(half, position, cycle));
        for half in &halves {
            self.slots[(half.position - self.first_position) as usize] = [None; 2];
        }
        if let Some(side) = fit.exchanged {
            exchange_sources(func, &halves[side]);
        }
        if fit.is_reversed {
            halves.reverse();
        }
        func[halves[0].inst].flags |= lanec_ir::Flags::JOINS_NEXT;
        self.slots[(position - self.first_position) as usize] = halves.map(|half| Some(half.inst));
    }

    fn record(&mut self, half: &Half, position: u32, cycle: u32) {
        for unit in half.sources {
            let register = &mut self.registers[usize::from(unit)];
            register.read = register.read.max(position);
        }
        let result = &mut self.registers[usize::from(half.result)];
        (result.written, result.ready) = (position, cycle + Unit::Vector.latency());
    }

    /// Whether `earlier` can move down to `later`.
    fn can_sink(&self, earlier: &Half, later: &Half) -> bool {
        let result = self.registers[usize::from(earlier.result)];
        later.cycle <= earlier.cycle + SINKING
            && result.written == earlier.position
            && result.read <= earlier.position
            && !later.sources.contains(&earlier.result)
            && earlier.sources.iter().all(|&unit| self.registers[usize::from(unit)].written <= earlier.position)
    }

    fn fit(&self, earlier: &Half, later: &Half) -> Option<Fit> {
        let apart = |ours: u8, theirs: u8| ours != theirs || ours == NO_BANK;
        let ([first, second, third], theirs) = (earlier.banks, later.banks);
        if !apart(third, theirs[2]) || earlier.is_second_only() && later.is_second_only() {
            return None;
        }
        let exchanged = match () {
            () if apart(first, theirs[0]) && apart(second, theirs[1]) => None,
            () if !apart(first, theirs[1]) || !apart(second, theirs[0]) => return None,
            () => Some([earlier, later].iter().position(|half| half.can_commute)?),
        };
        let is_reversed = earlier.is_second_only();
        let overwrites = is_reversed && self.reads_late && earlier.sources.contains(&later.result);
        (!overwrites && earlier.shares_bus(later)).then_some(Fit { is_reversed, exchanged })
    }
}

fn exchange_sources(func: &mut Function, half: &Half) {
    let sources: &mut [Operand] = func.sources_mut(half.inst);
    sources.swap(0, 1);
    func[half.inst].opcode = half.op.commuted().unwrap_or(half.op).opcode();
}
