//! One backward sweep that finds live ranges, last uses and the demand for each bank.

use crate::{
    Target, edges,
    file::{MAX_BANKS, RegisterFile, members},
    need::Step,
    operands::{clobbers, fixed_reg, is_dying, is_early, is_late},
    pieces::{is_copy_like, pieces_fit},
    units::MAX_UNITS,
};
use cranelift_entity::PrimaryMap;
use lanec_ir::{
    Block, Constraints, EntityRef, Error, Function, Inst, Opcode, Operand, Result, Type, Value,
    analysis::{LiveSet, Liveness},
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
    ty: Type,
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

/// An instruction that asks more of its registers than their classes: it is copy-like, or has constraints,
/// clobbers or undefined sources.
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
    /// The last first.
    pub landmarks: Vec<Landmark>,
    /// The highest demand for each bank.
    pub peaks: [u32; MAX_BANKS],
    tuples: crate::tuples::TupleSplitter,
    lives: PrimaryMap<Value, Life>,
    spans: Vec<Span>,
    block_starts: Vec<Position>,
    block_peaks: Vec<u32>,
}

/// The state of the sweep.
struct Sweep<'a> {
    file: &'a RegisterFile,
    lives: &'a mut PrimaryMap<Value, Life>,
    spans: &'a mut Vec<Span>,
    live: [u32; MAX_BANKS],
    /// The peak in the block so far.
    peak: [u32; MAX_BANKS],
    next_clobber: Position,
}

impl Survey {
    /// Readies `func` for its first survey.
    pub fn prepare(&mut self, func: &mut Function, target: &dyn Target) {
        self.file.update(func, target);
        self.file.banks.iter_mut().for_each(|bank| bank.margin = 0);
        self.tuples.run(func, target, &self.file);
        edges::simplify_phis(func, target, &self.file);
    }

    /// Surveys `func`, marks its dying operands and drops its dead phis.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        self.file.update(func, target);
        self.liveness.compute(func)?;
        let unborn = |value| Life { ty: func.value_type(value), first_span: NONE, end: 0, crosses_clobber: false };
        self.lives.clear();
        self.lives.extend((0..func.value_bound()).map(Value::new).map(unborn));
        self.spans.clear();
        self.landmarks.clear();
        self.block_peaks.resize(func.block_count() * self.file.banks.len(), 0);
        self.block_starts.clear();
        self.block_starts.push(0);
        for block in func.blocks() {
            self.block_starts.push(self.block_starts[block.index()] + func[block].insts.len() as u32 * STEP + 2);
        }
        self.sweep(func)
    }

    /// Goes up the function. Between blocks it looks only at the values that are live on just one side.
    fn sweep(&mut self, func: &mut Function) -> Result<()> {
        let (liveness, banks) = (&self.liveness, self.file.banks.len());
        let (lives, spans, nothing) = (&mut self.lives, &mut self.spans, [0; MAX_BANKS]);
        let mut sweep =
            Sweep { file: &self.file, lives, spans, live: nothing, peak: nothing, next_clobber: Position::MAX };
        let mut below = [LiveSet::default(); 2];
        self.peaks = nothing;
        for block in func.blocks().rev() {
            let (start, end) = (self.block_starts[block.index()], self.block_starts[block.index() + 1]);
            for &graph in edges::graphs_of(func, block) {
                let live_out = liveness.live_out_on(graph, block);
                below[graph as usize].without(live_out).for_each(|&value| sweep.close(value, end));
                live_out.without(below[graph as usize]).for_each(|&value| sweep.open(value, end));
                below[graph as usize] = liveness.live_in_on(graph, block);
            }
            sweep.peak = sweep.live;
            for index in (0..func[block].insts.len()).rev() {
                let (inst, position) = (func[block].insts[index], start + 1 + index as u32 * STEP);
                if sweep.visit(func, inst, position)? {
                    self.landmarks.push(Landmark { inst, position, frequency: func[block].frequency });
                }
            }
            if !func[block].phis.is_empty() {
                let mut phis = std::mem::take(&mut func[block].phis);
                phis.retain(|&phi| {
                    let value = func.results(phi)[0].as_value().filter(|&value| liveness.is_used(value));
                    value.map(|value| sweep.close(value, start)).is_some()
                });
                func[block].phis = phis;
            }
            for (bank, peak) in self.block_peaks[block.index() * banks..][..banks].iter_mut().enumerate() {
                *peak = sweep.peak[bank];
                self.peaks[bank] = self.peaks[bank].max(*peak);
            }
        }
        Ok(())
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

impl Sweep<'_> {
    /// Enters a span of `value` at its `end`.
    #[inline]
    fn open(&mut self, value: Value, end: Position) {
        let life = &mut self.lives[value];
        let class = self.file.class(life.ty);
        let bank = class.bank % MAX_BANKS;
        life.end = end;
        self.live[bank] += class.weight;
        self.peak[bank] = self.peak[bank].max(self.live[bank]);
    }

    /// Leaves a span of `value` at its `start`.
    #[inline]
    fn close(&mut self, value: Value, start: Position) {
        let life = &mut self.lives[value];
        let (class, end) = (self.file.class(life.ty), std::mem::take(&mut life.end));
        self.live[class.bank % MAX_BANKS] -= class.weight;
        life.crosses_clobber |= self.next_clobber < end;
        let next = std::mem::replace(&mut life.first_span, self.spans.len() as u32);
        self.spans.push(Span { start, end, next });
    }

    /// Goes from after `inst` to before it, and says whether it is a landmark.
    #[inline]
    fn visit(&mut self, func: &mut Function, inst: Inst, position: Position) -> Result<bool> {
        let (opcode, mut asked) = (func.opcode(inst), Constraints::empty());
        let results = func.results_mut(inst);
        for result in &mut *results {
            let Some(value) = result.as_value() else { continue };
            let is_dead = self.lives[value].end == 0;
            if is_dead {
                self.open(value, position + STEP);
            }
            asked |= mark(result, is_dead);
        }
        for &result in &*results {
            let start = if is_early(result) { position } else { position + WRITE };
            result.as_value().into_iter().for_each(|value| self.close(value, start));
        }
        let (mut has_other_class, mut has_undef) = (false, false);
        for source in func.sources_mut(inst) {
            has_undef |= source.is_undef();
            let Some(value) = source.as_value() else { continue };
            if self.lives[value].end == 0 {
                self.open(value, position + 1);
            }
            let life = &mut self.lives[value];
            if is_late(*source) {
                life.end = life.end.max(position + STEP);
            }
            has_other_class |= !self.file.is_always_legal(life.ty, *source);
            asked |= mark(source, life.end <= position + STEP);
        }
        let has_clobbers = !clobbers(func, inst).is_empty();
        if has_clobbers {
            self.next_clobber = position + CLOBBER;
        }
        let is_demanding = has_clobbers || has_other_class || asked.intersects(PLACING - Constraints::HINT);
        if is_demanding {
            self.weigh(func, inst)?;
        }
        if matches!(opcode, Opcode::BUILD | Opcode::SPLIT) && !pieces_fit(func, inst) {
            return Err(Error::invalid(func.origin(inst), "the parts of this tuple are larger than the whole"));
        }
        Ok(is_demanding || has_undef || asked.contains(Constraints::HINT) || is_copy_like(opcode))
    }

    /// Raises the peaks by the copies and clobbers that the constraints of `inst` call for.
    #[inline(never)]
    fn weigh(&mut self, func: &Function, inst: Inst) -> Result<()> {
        // No instruction needs more than room for all that it clobbers, and for each operand once more.
        let (mut most, mut banks) = ([0; MAX_BANKS], 0_u32);
        for range in clobbers(func, inst) {
            let bank = usize::from(range.start.bank().0);
            most[bank] += u32::from(range.units);
            banks |= u32::from(self.live[bank] > 0) << bank;
        }
        for &operand in func.operands(inst).iter().filter(|operand| operand.is_value()) {
            let class = self.file.class(operand.ty());
            validate(func, self.file, inst, operand).map_err(|rule| Error::invalid(func.origin(inst), rule))?;
            most[class.bank] += class.weight;
            banks |= 1 << class.bank;
        }
        for bank in members(banks) {
            if self.live[bank] + most[bank] > self.peak[bank] {
                let need = Step::new(func, self.file, inst, bank).need(|source, _| is_dying(source));
                self.peak[bank] = self.peak[bank].max(self.live[bank] - need.dying + need.reading.max(need.writing));
            }
        }
        Ok(())
    }
}

#[inline]
fn validate(func: &Function, file: &RegisterFile, inst: Inst, operand: Operand) -> Result<(), &'static str> {
    let shape = |operand: Operand| (file.class(operand.ty()).bank, file.class(operand.ty()).size);
    if fixed_reg(operand).is_some_and(|reg| reg.unit() + shape(operand).1 > MAX_UNITS) {
        return Err("a value is fixed to a register that the allocator cannot reach");
    }
    match operand.tie().and_then(|tie| func.sources(inst).get(tie)) {
        Some(&source) if !(source.is_undef() || source.is_value() && shape(source) == shape(operand)) => {
            Err("a result is tied to a source that is no value of its bank and size")
        }
        _ => Ok(()),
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
