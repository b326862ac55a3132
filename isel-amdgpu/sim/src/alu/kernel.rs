//! Turns an expression on one lane's values into a loop over a wave.

use std::cmp::Ordering;

use lanec_amdgpu_isa::{Condition, MAX_SOURCES, Op};

use crate::Reciprocal;
use crate::float::{Float, Mode};
use crate::registers::MAX_LANES;

/// An operand's bits in each lane.
pub(super) type Lanes = [u64; MAX_LANES];

/// The sources and results of one instruction.
pub(super) struct Batch {
    /// The lanes up to the last active one.
    pub count: usize,
    pub sources: [Lanes; MAX_SOURCES],
    pub values: Lanes,
    /// A compare's answer, a carry, or `scc`.
    pub flags: [bool; MAX_LANES],
}

impl Default for Batch {
    fn default() -> Self {
        Self { count: 0, sources: [[0; MAX_LANES]; MAX_SOURCES], values: [0; MAX_LANES], flags: [false; MAX_LANES] }
    }
}

impl Batch {
    #[inline(always)]
    pub fn map<R: Output>(&mut self, mode: Mode, function: impl Fn([u64; MAX_SOURCES], usize) -> R) {
        for lane in 0..self.count.min(MAX_LANES) {
            let [a, b, c, d] = &self.sources;
            function([a[lane], b[lane], c[lane], d[lane]], lane).store(
                mode,
                &mut self.values[lane],
                &mut self.flags[lane],
            );
        }
    }
}

/// What a kernel knows beside its sources.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub op: Op,
    pub mode: Mode,
    pub clamp: bool,
    /// Whether each factor of a mixed-sign dot product is signed.
    pub signed: [bool; 2],
    pub reciprocal: Reciprocal,
}

impl Context {
    /// Whether the opcode's condition holds for two values that compare like this.
    #[inline]
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        let outcome = match ordering {
            Some(Ordering::Less) => Condition::LT,
            Some(Ordering::Equal) => Condition::EQ,
            Some(Ordering::Greater) => Condition::GT,
            None => Condition::U,
        };
        self.op.condition().is_some_and(|condition| condition.contains(outcome))
    }
}

pub(super) type Kernel = fn(&mut Batch, Context);

/// A type at which a kernel reads a source. Floats obey the denormal mode.
pub(super) trait Input {
    fn load(bits: u64, mode: Mode, lane: usize) -> Self;
}

/// What a kernel can give: a value, a flag, or both.
pub(super) trait Output {
    fn store(self, mode: Mode, value: &mut u64, flag: &mut bool);
}

/// In a kernel's parameters, after the sources: the lane's own number.
pub(super) struct LaneId(pub u32);

impl Input for LaneId {
    fn load(_: u64, _: Mode, lane: usize) -> Self {
        Self(lane as u32)
    }
}

impl Input for bool {
    fn load(bits: u64, _: Mode, _: usize) -> Self {
        bits != 0
    }
}

impl Output for bool {
    fn store(self, _: Mode, _: &mut u64, flag: &mut bool) {
        *flag = self;
    }
}

impl<T: Output> Output for (T, bool) {
    fn store(self, mode: Mode, value: &mut u64, flag: &mut bool) {
        self.0.store(mode, value, flag);
        *flag = self.1;
    }
}

impl<F: Float> Input for F {
    fn load(bits: u64, mode: Mode, _: usize) -> Self {
        if mode.keeps_denormal_inputs::<F>() { F::from_raw(bits) } else { F::from_raw(bits).flushed() }
    }
}

impl<F: Float> Output for F {
    fn store(self, mode: Mode, value: &mut u64, _: &mut bool) {
        *value = if mode.keeps_denormal_results::<F>() { self } else { self.flushed() }.raw();
    }
}

/// An integer type of the ALUs.
pub(super) trait Integer: Input + Output + Copy + Ord + Into<i128> {
    const BITS: u32;

    /// The low bits of `exact`, or with `clamp` the nearest value.
    fn fit(exact: i128, clamp: bool) -> Self;

    fn wide(self) -> i128 {
        self.into()
    }

    fn wrap(exact: i128) -> Self {
        Self::fit(exact, false)
    }

    /// The bits, zero-extended.
    fn bits(self) -> u64 {
        self.wide() as u64 & crate::bits::low_bits(Self::BITS)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            const BITS: u32 = <$type>::BITS;

            #[inline]
            fn fit(exact: i128, clamp: bool) -> Self {
                (if clamp { exact.clamp(Self::MIN.into(), Self::MAX.into()) } else { exact }) as Self
            }
        }

        impl Input for $type {
            fn load(bits: u64, _: Mode, _: usize) -> Self {
                bits as Self
            }
        }

        impl Output for $type {
            fn store(self, _: Mode, value: &mut u64, _: &mut bool) {
                *value = self.bits();
            }
        }
    )*};
}
integers!(u8, i16, u16, i32, u32, i64, u64);

/// A `match` whose arms are kernels, each written as a closure over one lane's sources. `$context` names the
/// [`Context`] in their bodies.
macro_rules! kernels {
    ($context:ident, $key:expr; $($pattern:pat => |$($source:ident: $type:ty),*| $body:expr,)*) => {
        match $key {
            $($pattern => Some((|batch, $context| {
                batch.map($context.mode, |[$($source,)* ..], lane| {
                    $(let $source = <$type as $crate::alu::kernel::Input>::load($source, $context.mode, lane);)*
                    $body
                })
            }) as $crate::alu::kernel::Kernel),)*
            _ => None,
        }
    };
}
pub(super) use kernels;

/// A mnemonic's operation and type, whichever ALU and packing it has: `v_pk_min_u16` is `min` of `u16`.
pub(super) fn family(op: Op) -> Option<(&'static str, &'static str)> {
    let name = ["v_pk_", "v_s_", "v_", "s_"].into_iter().find_map(|prefix| op.name().strip_prefix(prefix))?;
    let (operation, ty) = name.rsplit_once('_')?;
    Some((if op.condition().is_some() { "cmp" } else { operation }, ty))
}
