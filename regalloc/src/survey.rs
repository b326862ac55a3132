//! One backward sweep that finds live ranges, last uses and the demand for each bank.

use crate::{
    Target, edges,
    file::{MAX_BANKS, RegisterFile, clobbers, fixed_reg},
    need::Step,
    pieces::is_copy_like,
    units::MAX_UNITS,
};
use lanec_ir::{
    Block, Constraints, EntityRef, Error, Function, Inst, Operand, Result, Table, Value, analysis::Liveness,
};
use std::ops::Range;

/// A place in the code. An instruction has three: where it reads, where it clobbers and where it writes.
/// A block has one more at each end, for its phis and for its edges.
pub(crate) type Position = u32;

pub(crate) const CLOBBER: Position = 1;
const WRITE: Position = 2;
pub(crate) const STEP: Position = 3;

const NONE: u32 = u32::MAX;
const PLACING: Constraints = Constraints::all().difference(Constraints::DYING);

#[derive(Clone, Copy, Debug)]
struct Life {
    first_span: u32,
    /// Where the span that the sweep is in ends, or 0 outside one.
    end: Position,
    crosses_clobber: bool,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    start: Position,
    end: Position,
    next: u32,
}

/// An instruction that has a say in which registers its values should take.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landmark {
    pub inst: Inst,
    pub position: Position,
    pub frequency: f32,
}

#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub file: RegisterFile,
    pub liveness: Liveness,
    /// Copy-like instructions and those with constraints or clobbers, the last first.
    pub landmarks: Vec<Landmark>,
    /// The highest demand for each bank.
    pub peaks: [u32; MAX_BANKS],
    tuples: crate::tuples::TupleSplitter,
    lives: Table<Value, Life>,
    spans: Vec<Span>,
    block_starts: Vec<Position>,
    block_peaks: Vec<u32>,
}

/// The state of the sweep within a block.
#[derive(Default)]
struct Tally {
    live: [u32; MAX_BANKS],
    peak: [u32; MAX_BANKS],
    next_clobber: Position,
}

impl Tally {
    #[inline]
    fn add(&mut self, bank: usize, weight: u32) {
        let bank = bank % MAX_BANKS;
        self.live[bank] += weight;
        self.peak[bank] = self.peak[bank].max(self.live[bank]);
    }
}

impl Survey {
    /// Readies `func` for its first survey.
    pub fn prepare(&mut self, func: &mut Function, target: &dyn Target) {
        self.file.update(func, target);
        self.file.banks.iter_mut().for_each(|bank| bank.margin = 0);
        edges::simplify_phis(func, target, &self.file);
        self.tuples.run(func, target, &self.file);
    }

    /// Surveys `func`, marks its dying operands and drops its dead phis.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        self.file.update(func, target);
        self.liveness.compute(func)?;
        self.lives.reset(func.value_bound(), Life { first_span: NONE, end: 0, crosses_clobber: false });
        self.spans.clear();
        self.landmarks.clear();
        self.peaks = [0; MAX_BANKS];
        self.block_peaks.clear();
        self.block_peaks.resize(func.block_count() * self.file.banks.len(), 0);
        self.block_starts.clear();
        self.block_starts.push(0);
        for block in func.blocks() {
            self.block_starts.push(self.block_starts[block.index()] + func[block].insts.len() as u32 * STEP + 2);
        }
        func.blocks().rev().try_for_each(|block| self.sweep(func, block))
    }

    fn sweep(&mut self, func: &mut Function, block: Block) -> Result<()> {
        let Range { start, end } = self.positions(block);
        let mut tally = Tally { next_clobber: Position::MAX, ..Tally::default() };
        for &value in self.liveness.live_out(block) {
            let class = self.file.class_of(func, value);
            self.lives[value].end = end;
            tally.add(class.bank, class.weight);
        }
        for index in (0..func[block].insts.len()).rev() {
            let (inst, position) = (func[block].insts[index], start + 1 + index as u32 * STEP);
            self.visit(func, Landmark { inst, position, frequency: func[block].frequency }, &mut tally)?;
        }
        let mut phis = std::mem::take(&mut func[block].phis);
        phis.retain(|&phi| match func.results(phi)[0].as_value().filter(|&value| self.liveness.is_used(value)) {
            Some(value) => {
                self.close(value, start, &tally);
                true
            }
            None => false,
        });
        func[block].phis = phis;
        for index in 0..self.liveness.live_in(block).len() {
            self.close(self.liveness.live_in(block)[index], start, &tally);
        }
        let banks = self.file.banks.len();
        self.block_peaks[block.index() * banks..][..banks].copy_from_slice(&tally.peak[..banks]);
        (0..banks).for_each(|bank| self.peaks[bank] = self.peaks[bank].max(tally.peak[bank]));
        Ok(())
    }

    #[inline]
    fn visit(&mut self, func: &mut Function, at: Landmark, tally: &mut Tally) -> Result<()> {
        let Landmark { inst, position, .. } = at;
        let mut asked = Constraints::empty();
        for result in func.results_mut(inst) {
            let Some(value) = result.as_value() else { continue };
            let is_dead = self.lives[value].end == 0;
            if is_dead {
                let class = self.file.class(result.ty());
                self.lives[value].end = position + STEP;
                tally.add(class.bank, class.weight);
            }
            asked |= mark(result, is_dead);
        }
        for &result in func.results(inst) {
            let Some(value) = result.as_value() else { continue };
            let (class, is_early) = (self.file.class(result.ty()), result.constraints().contains(Constraints::EARLY));
            tally.live[class.bank] -= class.weight;
            self.close(value, if is_early { position } else { position + WRITE }, tally);
        }
        let (mut dying, mut has_other_class) = ([0; MAX_BANKS], false);
        for index in 0..func.sources(inst).len() {
            let source = func.sources(inst)[index];
            let Some(value) = source.as_value() else { continue };
            let life = &mut self.lives[value];
            if life.end == 0 {
                let class = self.file.class_of(func, value);
                tally.add(class.bank, class.weight);
                dying[class.bank % MAX_BANKS] += class.weight as u16;
            }
            let is_late = source.constraints().contains(Constraints::LATE);
            life.end = life.end.max(position + if is_late { STEP } else { 1 });
            has_other_class |= !self.file.is_always_legal(func, value, source);
            asked |= mark(&mut func.sources_mut(inst)[index], life.end <= position + STEP);
        }
        let has_clobbers = !clobbers(func, inst).is_empty();
        if has_clobbers {
            tally.next_clobber = position + CLOBBER;
        }
        if has_clobbers || has_other_class || asked.intersects(PLACING - Constraints::HINT) {
            self.weigh_constraints(func, inst, tally, dying)?;
        } else if !asked.contains(Constraints::HINT) && !is_copy_like(func.opcode(inst)) {
            return Ok(());
        }
        self.landmarks.push(at);
        Ok(())
    }

    fn weigh_constraints(&self, func: &Function, inst: Inst, tally: &mut Tally, dying: [u16; MAX_BANKS]) -> Result<()> {
        let mut banks = clobbers(func, inst).iter().fold(0_u32, |banks, range| banks | 1 << range.start.bank().0);
        for &operand in func.operands(inst).iter().filter(|operand| operand.is_value()) {
            self.validate(func, inst, operand).map_err(|rule| Error::invalid(func.origin(inst), rule))?;
            banks |= 1 << self.file.class(operand.ty()).bank;
        }
        for bank in (0..self.file.banks.len()).filter(|bank| banks >> bank & 1 != 0) {
            let need = Step::new(func, &self.file, inst, bank).need(|source, _| is_dying(source));
            let through = tally.live[bank] - u32::from(dying[bank]);

            tally.peak[bank] = tally.peak[bank].max(through + need.reading.max(need.writing));
        }
        Ok(())
    }

    fn validate(&self, func: &Function, inst: Inst, operand: Operand) -> Result<(), &'static str> {
        let class = self.file.class(operand.ty());
        if fixed_reg(operand).is_some_and(|reg| reg.unit() + class.size > MAX_UNITS) {
            return Err("a value is fixed to a register that the allocator cannot reach");
        }
        let Some(source) = operand.tie().and_then(|tie| func.sources(inst).get(tie)) else { return Ok(()) };
        let matches =
            || (self.file.class(source.ty()).bank, self.file.class(source.ty()).size) == (class.bank, class.size);
        if source.is_undef() || source.is_value() && matches() {
            return Ok(());
        }
        Err("a result is tied to a source that is no value of its bank and size")
    }

    /// Ends the sweep's way through a span of `value`, at its `start`.
    #[inline]
    fn close(&mut self, value: Value, start: Position, tally: &Tally) {
        let life = &mut self.lives[value];
        let end = std::mem::take(&mut life.end);
        life.crosses_clobber |= tally.next_clobber < end;
        match self.spans.get_mut(life.first_span as usize) {
            Some(next) if next.start == end => next.start = start,
            _ => {
                let next = std::mem::replace(&mut life.first_span, self.spans.len() as u32);
                self.spans.push(Span { start, end, next });
            }
        }
    }

    /// Where `value` is live, in order.
    #[inline]
    pub fn spans(&self, value: Value) -> impl Iterator<Item = Range<Position>> {
        let first = self.spans.get(self.lives[value].first_span as usize);
        std::iter::successors(first, |span| self.spans.get(span.next as usize)).map(|span| span.start..span.end)
    }

    /// Whether anything in a block defines `value`.
    #[inline]
    pub fn is_defined(&self, value: Value) -> bool {
        self.lives[value].first_span != NONE
    }

    #[inline]
    pub fn crosses_clobber(&self, value: Value) -> bool {
        self.lives[value].crosses_clobber
    }

    #[inline]
    pub fn positions(&self, block: Block) -> Range<Position> {
        self.block_starts[block.index()]..self.block_starts[block.index() + 1]
    }

    pub fn position_count(&self) -> Position {
        self.block_starts.last().copied().unwrap_or(0)
    }

    pub fn block_peak(&self, block: Block, bank: usize) -> u32 {
        self.block_peaks[block.index() * self.file.banks.len() + bank]
    }

    pub fn overflows(&self, bank: usize) -> bool {
        self.peaks[bank] > self.file.banks[bank].aim()
    }
}

/// Says whether the value of `operand` dies there, and gives its constraints.
#[inline]
fn mark(operand: &mut Operand, dies: bool) -> Constraints {
    let mut constraints = operand.constraints();
    constraints.set(Constraints::DYING, dies);
    *operand = operand.with_constraints(constraints);
    constraints
}

#[inline]
pub(crate) fn is_dying(operand: Operand) -> bool {
    operand.constraints().contains(Constraints::DYING)
}
