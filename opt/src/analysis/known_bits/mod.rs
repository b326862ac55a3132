//! Which bits of each integer and address are known, by one forward sweep.

mod bits;
mod counters;
mod launch;

pub use bits::Bits;
pub(crate) use bits::low_mask;
pub use launch::LaunchBounds;

use lanec_ir::{
    Block, EntityRef, Flags, Function, Head, Inst, Module, Opcode, Operand, OperandKind, Table, Type, Value,
};

/// The most lanes that any wave has.
const MAX_WAVE_SIZE: u64 = 64;

/// What is known of the values of one generic function.
#[derive(Clone, Debug, Default)]
pub struct KnownBits {
    values: Table<Value, Option<Bits>>,
    launch: LaunchBounds,
}

/// Whether values of `ty` have [`Bits`].
#[inline]
fn is_tracked(ty: Type) -> bool {
    (ty.is_int() || ty.is_pointer()) && ty.lane_bits() <= 64
}

impl KnownBits {
    /// Works out all values of `func`.
    pub fn compute(&mut self, func: &Function, module: &Module) {
        self.start(func, module);
        for block in func.blocks() {
            for list in [&func[block].phis, &func[block].insts] {
                list.iter().for_each(|&inst| self.learn(func, block, inst));
            }
        }
    }

    /// Forgets all, for a sweep that calls [`learn`](Self::learn) as it goes.
    pub fn start(&mut self, func: &Function, module: &Module) {
        self.values.reset(func.value_bound(), None);
        self.launch = LaunchBounds::of(func, module);
    }

    /// The bounds on the launch that the function belongs to.
    pub fn launch(&self) -> &LaunchBounds {
        &self.launch
    }

    /// What is known of `operand`. Nothing is of a float, and of over 64 bits this describes the lowest 64.
    #[inline(always)]
    pub fn of(&self, operand: Operand) -> Bits {
        if let Some(&Some(bits)) = operand.as_value().and_then(|value| self.values.get(value)) {
            return bits;
        }
        let width = operand.ty().lane_bits().clamp(1, 64);
        operand.as_const().map_or(Bits::unknown(width), |bits| Bits::constant(width, bits))
    }

    /// As [`of`](Self::of), and it knows the alignment of stack slots.
    #[inline]
    pub fn of_address(&self, func: &Function, operand: Operand) -> Bits {
        match operand.as_slot() {
            Some(slot) => self.of(operand).aligned(func[slot].align.at(operand.offset().into()).bytes().ilog2()),
            None => self.of(operand),
        }
    }

    /// Whether the `add`, `sub`, `mul` or `shl` of `sources` never wraps as a `signed` or unsigned number, by its flags
    /// or their bits. An `or` counts as a sum if its sources have no bit in common.
    pub fn never_wraps(&self, head: Head, sources: [Operand; 2], signed: bool) -> bool {
        let Head { opcode, flags, .. } = head;
        if flags.intersects(Flags::DISJOINT | if signed { Flags::NSW } else { Flags::NUW }) {
            return true;
        }
        let (ty, [x, y]) = (sources[0].ty(), sources.map(|source| self.of(source)));
        let fits = |greatest: u128| greatest <= (ty.lane_mask() >> u32::from(signed)).into();
        let fits_signed = |bits: u32| signed && bits <= ty.lane_bits();
        let is_positive_and_nsw = flags.contains(Flags::NSW) && x.is_non_negative() && y.is_non_negative();
        let (x_max, y_max, count) = (u128::from(x.max()), u128::from(y.max()), y.max().min(u64::BITS.into()) as u32);
        ty.lane_bits() <= u64::BITS
            && match opcode {
                Opcode::ADD | Opcode::OR if x.possible() & y.possible() == 0 => true,
                Opcode::ADD => {
                    is_positive_and_nsw || fits(x_max + y_max) || fits_signed(x.signed_bits().max(y.signed_bits()) + 1)
                }
                Opcode::SUB => fits_signed(x.signed_bits().max(y.signed_bits()) + 1) || (!signed && x.min() >= y.max()),
                Opcode::MUL => {
                    is_positive_and_nsw || fits(x_max * y_max) || fits_signed(x.signed_bits() + y.signed_bits())
                }
                Opcode::SHL => is_positive_and_nsw || fits(x_max << count) || fits_signed(x.signed_bits() + count),
                _ => false,
            }
    }

    /// Works out the results of `inst`, which is in `block`, from what is known of its sources.
    pub fn learn(&mut self, func: &Function, block: Block, inst: Inst) {
        let Some(&result) = func.results(inst).first().filter(|result| is_tracked(result.ty())) else { return };
        let width = result.ty().lane_bits();
        match func.opcode(inst) {
            Opcode::SPLIT => self.learn_split(func, inst),
            Opcode::UMUL_WIDE => {
                let [left, right] = func.args(inst).map(|source| self.of(source));
                self.set(result, Some(left.mul(right, false)));
                self.set(func.results(inst)[1], Some(left.high_product(right)));
            }
            Opcode::PHI => {
                self.set(result, self.counter(func, block, inst).or_else(|| self.any_of(func.sources(inst))))
            }
            _ => self.set(result, self.transfer(func, inst, width)),
        }
    }

    /// Works out `operand`, if it is new here, from the few instructions before it. Nothing is known of a phi.
    pub fn recall(&mut self, func: &Function, operand: Operand) {
        const MAX_DEPTH: u32 = 4;
        self.recall_within(func, operand, MAX_DEPTH);
    }

    fn recall_within(&mut self, func: &Function, operand: Operand, depth: u32) {
        let is_new = |&value: &Value| is_tracked(operand.ty()) && !matches!(self.values.get(value), Some(Some(_)));
        let Some(inst) = operand.as_value().filter(is_new).and_then(|value| func.definition(value)) else { return };
        if func.opcode(inst) == Opcode::PHI {
            return;
        }
        if depth > 0 && func.accesses_of(inst).is_empty() {
            func.sources(inst).iter().take(3).for_each(|&source| self.recall_within(func, source, depth - 1));
        }
        self.learn(func, Block::ENTRY, inst);
    }

    #[inline(always)]
    fn set(&mut self, result: Operand, bits: Option<Bits>) {
        if let Some(value) = result.as_value() {
            self.values.grow(value.index() + 1, None);
            self.values[value] = bits;
        }
    }

    fn any_of(&self, sources: &[Operand]) -> Option<Bits> {
        sources.iter().map(|&source| self.of(source)).reduce(Bits::either)
    }

    fn learn_split(&mut self, func: &Function, inst: Inst) {
        let [whole] = func.args(inst);
        let (bits, mut start) = (self.of(whole), 0);
        for &part in func.results(inst) {
            let known = match whole.ty().is_vector() {
                _ if !is_tracked(whole.ty()) || !is_tracked(part.ty()) => None,
                true => (part.ty().lane() == whole.ty().lane()).then_some(bits),
                false if part.ty().is_vector() => None,
                false => Some(bits.lshr(Bits::constant(64, start)).resize(part.ty().bits())),
            };
            self.set(part, known);
            start += u64::from(part.ty().bits());
        }
    }

    fn build(&self, ty: Type, parts: &[Operand]) -> Option<Bits> {
        if ty.is_vector() {
            return parts.iter().all(|part| part.ty().lane() == ty.lane()).then(|| self.any_of(parts))?;
        }
        let (mut whole, mut start) = (Bits::constant(ty.bits(), 0), 0);
        for &part in parts {
            if part.ty().is_vector() {
                return None;
            }
            whole = whole.or(self.of(part).resize(ty.bits()).shl(Bits::constant(64, start), false));
            start += u64::from(part.ty().bits());
        }
        Some(whole)
    }

    #[inline(always)]
    fn transfer(&self, func: &Function, inst: Inst, width: u32) -> Option<Bits> {
        let (sources, flags, unknown) = (func.sources(inst), func[inst].flags, Bits::unknown(width));
        let source = |index: usize| self.of(sources[index]);
        let nsw = flags.contains(Flags::NSW);
        let both_non_negative = || source(0).is_non_negative() && source(1).is_non_negative();
        Some(match func.opcode(inst) {
            Opcode::ADD => source(0).add(source(1), nsw),
            Opcode::PTR_ADD => self.of_address(func, sources[0]).add(source(1), false),
            Opcode::SUB => source(0).sub(source(1), flags.contains(Flags::NUW)),
            Opcode::MUL => source(0).mul(source(1), nsw),
            Opcode::UMULH => source(0).high_product(source(1)),
            Opcode::AND => source(0).and(source(1)),
            Opcode::OR => source(0).or(source(1)),
            Opcode::XOR => source(0).xor(source(1)),
            Opcode::SHL => source(0).shl(source(1), nsw),
            Opcode::LSHR => source(0).lshr(source(1)),
            Opcode::ASHR => source(0).ashr(source(1)),
            Opcode::UDIV => unknown.at_most(source(0).max() / source(1).min().max(1)),
            Opcode::UREM => unknown.at_most(source(0).max().min(source(1).max().saturating_sub(1))),
            Opcode::SDIV if both_non_negative() => unknown.at_most(source(0).max()),
            Opcode::SREM if source(0).is_non_negative() => unknown.at_most(source(0).max()),
            Opcode::SREM => unknown.with_sign_bits(source(0).sign_bits().max(source(1).sign_bits())),
            Opcode::UMIN => source(0).either(source(1)).at_most(source(0).max().min(source(1).max())),
            Opcode::SMIN if both_non_negative() => unknown.at_most(source(0).max().min(source(1).max())),
            Opcode::SMAX if source(0).is_non_negative() || source(1).is_non_negative() => {
                let max = source(0).signed_range().1.max(source(1).signed_range().1);
                source(0).either(source(1)).at_most(max as u64)
            }
            Opcode::UMAX | Opcode::SMIN | Opcode::SMAX => source(0).either(source(1)),
            Opcode::ABS if nsw || source(0).sign_bits() > 1 => {
                unknown.at_most(source(0).signed_range().0.unsigned_abs().max(source(0).signed_range().1 as u64))
            }
            Opcode::USUB_SAT => unknown.at_most(source(0).max()),
            Opcode::CTPOP => unknown.at_most(source(0).possible().count_ones().into()),
            Opcode::CTLZ | Opcode::CTTZ => {
                unknown.at_most(u64::from(width) - u64::from(flags.contains(Flags::NONZERO)))
            }
            Opcode::SELECT => source(1).either(source(2)),
            Opcode::ZEXT if flags.contains(Flags::NNEG) => source(0).non_negative().resize(width),
            Opcode::ZEXT => source(0).resize(width),
            Opcode::TRUNC if sources[0].ty().lane_bits() <= 64 => source(0).resize(width),
            Opcode::SEXT => source(0).sext(width),
            Opcode::BITCAST | Opcode::COPY if sources[0].ty().lane_bits() == width => {
                (sources[0].kind() != OperandKind::Undef).then(|| self.of_address(func, sources[0]))?
            }
            Opcode::SPLAT | Opcode::EXTRACT_LANE | Opcode::READ_FIRST_LANE | Opcode::READ_LANE => source(0),
            Opcode::BUILD => self.build(func.result(inst).ty(), sources)?,
            Opcode::LOAD => {
                let leading_zeros = func[func[inst].access()].leading_zeros.into();
                unknown.at_most(low_mask(width.saturating_sub(leading_zeros)))
            }
            Opcode::LANE_ID => unknown.at_most(MAX_WAVE_SIZE - 1),
            Opcode::WAVE_SIZE => unknown.at_most(MAX_WAVE_SIZE),
            opcode @ (Opcode::LOCAL_ID | Opcode::GROUP_SIZE | Opcode::GROUP_ID | Opcode::GROUP_COUNT) => {
                self.launch.bits(opcode, sources[0].as_const()? as usize, width)?
            }
            _ => return None,
        })
    }
}
