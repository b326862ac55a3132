//! The vocabulary of expansions, and the folding that keeps their output tidy.

use super::{
    dispatch::count_type,
    lowering::{Lowering, Operands},
    shape::{Shape, WORD},
};
use lanec_ir::{
    Effects, FloatMode, FloatPredicate, Head, IntPredicate, Opcode, Operand, Type,
    eval::{self, Number},
};
use smallvec::{SmallVec, smallvec};

/// An operand, or a number that takes its type from the operand beside it.
pub(super) trait Source: Copy {
    fn with_type(self, ty: Type) -> Operand;
}

impl Source for Operand {
    fn with_type(self, _: Type) -> Operand {
        self
    }
}

impl Source for f64 {
    fn with_type(self, ty: Type) -> Operand {
        Operand::float(ty, self)
    }
}

macro_rules! integer_sources {
    ($($integer:ty)*) => {$(
        impl Source for $integer {
            fn with_type(self, ty: Type) -> Operand {
                Operand::int(ty, self.into())
            }
        }
    )*};
}
integer_sources!(i32 u32 i64);

macro_rules! binary {
    ($($name:ident $opcode:ident,)*) => {$(
        pub fn $name(&mut self, left: Operand, right: impl Source) -> Operand {
            self.binary(Opcode::$opcode, left, right)
        }
    )*};
}

macro_rules! shifts {
    ($($name:ident $opcode:ident,)*) => {$(
        pub fn $name(&mut self, shifted: Operand, count: impl Source) -> Operand {
            self.binary(Opcode::$opcode, shifted, count.with_type(count_type(shifted.ty())))
        }
    )*};
}

/// How many producers are followed to learn the size of a number.
const LOOK_BACK: u32 = 4;
/// No work-group has more than 1024 work-items.
const LOCAL_ID_BITS: u32 = 10;

impl Lowering<'_> {
    binary!(add ADD, sub SUB, mul MUL, and AND, or OR, xor XOR, fadd FADD, fsub FSUB, fmul FMUL,);
    shifts!(shl SHL, lshr LSHR, ashr ASHR,);

    pub fn unary(&mut self, head: impl Into<Head>, source: Operand) -> Operand {
        self.op(head, source.ty(), &[source])
    }

    pub fn binary(&mut self, head: impl Into<Head>, left: Operand, right: impl Source) -> Operand {
        self.op(head, left.ty(), &[left, right.with_type(left.ty())])
    }

    pub fn ternary(&mut self, opcode: Opcode, first: Operand, second: impl Source, third: impl Source) -> Operand {
        let ty = first.ty();
        self.op(opcode, ty, &[first, second.with_type(ty), third.with_type(ty)])
    }

    /// A conversion, unless `source` has type `ty` already.
    pub fn cast(&mut self, opcode: Opcode, ty: Type, source: Operand) -> Operand {
        if source.ty() == ty { source } else { self.op(opcode, ty, &[source]) }
    }

    pub fn bitcast(&mut self, source: Operand, ty: Type) -> Operand {
        if source.ty() == ty { source } else { self.regroup(&[source], &[ty])[0] }
    }

    pub fn not(&mut self, source: Operand) -> Operand {
        self.xor(source, -1)
    }

    pub fn negate(&mut self, source: Operand) -> Operand {
        self.sub(Operand::int(source.ty(), 0), source)
    }

    /// `source`, negated where `sign` is all ones; elsewhere that is zero.
    pub fn apply_sign(&mut self, source: Operand, sign: Operand) -> Operand {
        let flipped = self.xor(source, sign);
        self.sub(flipped, sign)
    }

    /// All ones if `source` is negative, else zero.
    pub fn sign_mask(&mut self, source: Operand) -> Operand {
        if self.signed_bits(source) == 1 { source } else { self.ashr(source, source.ty().lane_bits() - 1) }
    }

    /// The least signed integer of type `ty`.
    pub fn sign_bit(&mut self, ty: Type) -> Operand {
        self.shl(Operand::int(ty, 1), ty.lane_bits() - 1)
    }

    pub fn clamp(&mut self, source: Operand, least: i64, greatest: i64) -> Operand {
        let raised = self.binary(Opcode::SMAX, source, least);
        self.binary(Opcode::SMIN, raised, greatest)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Operand, right: impl Source) -> Operand {
        let ty = left.ty();
        self.op(Opcode::ICMP.with_aux(predicate as u32), ty.with_lane(Type::I1), &[left, right.with_type(ty)])
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Operand, right: impl Source) -> Operand {
        let ty = left.ty();
        self.op(Opcode::FCMP.with_aux(predicate as u32), ty.with_lane(Type::I1), &[left, right.with_type(ty)])
    }

    /// `then` if `condition` holds, else `otherwise`.
    pub fn select(&mut self, condition: Operand, then: impl Source, otherwise: Operand) -> Operand {
        self.op(Opcode::SELECT, otherwise.ty(), &[condition, then.with_type(otherwise.ty()), otherwise])
    }

    /// The results of an operation that needs no instruction, or a simpler one.
    pub fn fold(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Option<Operands> {
        use Opcode as O;
        if !head.opcode.is_generic() || sources.iter().all(|source| source.is_value()) {
            let is_idle = head.opcode == O::SELECT && sources[1] == sources[2];
            return is_idle.then(|| smallvec![sources[1]]);
        }
        let &ty = types.first()?;
        if let [result] = types
            && let Some(constant) = evaluate(head, *result, sources)
        {
            return Some(smallvec![constant]);
        }
        let number = |operand: Operand| operand.as_signed().filter(|_| operand.ty().is_int());
        let commutes = self.func.isa.info(head.opcode).effects.contains(Effects::COMMUTATIVE);
        let (left, right) = match *sources {
            [left, right, ..] if commutes && left.is_const() && !right.is_const() => (right, left),
            [left, right, ..] => (left, right),
            _ => return None,
        };
        let zero = Operand::int(ty, 0);
        Some(match (head.opcode, number(right)) {
            (O::SELECT, _) if left.is_const() => smallvec![if number(left) == Some(0) { sources[2] } else { right }],
            (O::SELECT, _) if right == sources[2] || sources[2].is_undef() && right.is_const() => smallvec![right],
            (O::ADD | O::SUB | O::OR | O::XOR | O::SHL | O::LSHR | O::ASHR | O::PTR_ADD, Some(0)) => smallvec![left],
            (O::AND, Some(-1)) | (O::MUL, Some(1)) => smallvec![left],
            (O::AND | O::MUL | O::UMULH, Some(0)) | (O::OR, Some(-1)) => smallvec![right],
            (O::SHL | O::LSHR | O::ASHR, _) if left == zero => smallvec![zero],
            (O::UMUL_WIDE, Some(0)) => smallvec![zero, zero],
            (O::UMUL_WIDE, Some(1)) => smallvec![left, zero],
            (O::UADD_OVERFLOW | O::USUB_OVERFLOW, Some(0)) => smallvec![left, Operand::int(types[1], 0)],
            _ => return None,
        })
    }

    /// How many low bits of `number` may be ones.
    pub fn unsigned_bits(&self, number: Operand) -> u32 {
        self.unsigned_bits_within(number, LOOK_BACK)
    }

    fn unsigned_bits_within(&self, number: Operand, depth: u32) -> u32 {
        let width = number.ty().lane_bits();
        if let Some(signed) = number.as_signed() {
            return if signed < 0 { width } else { i64::BITS - signed.leading_zeros() };
        }
        if depth == 0 || !number.is_value() || !number.ty().is_int() {
            return width;
        }
        let of = |source: Operand| self.unsigned_bits_within(source, depth - 1);
        let of_words = |words: &[Operand]| {
            let top = words.iter().rposition(|&word| word != Operand::i32(0)).unwrap_or(0);
            top as u32 * WORD + of(words[top])
        };
        let count = |count: Operand| count.as_const().map(|count| count.min(width.into()) as u32);
        let Some(inst) = self.func.producer(number) else {
            return if self.shape(number.ty()) == Shape::Words { of_words(&self.parts(number)) } else { width };
        };
        width.min(match (self.func.opcode(inst), self.func.sources(inst)) {
            (Opcode::ZEXT | Opcode::TRUNC, &[source]) | (Opcode::UDIV, &[source, _]) => of(source),
            (Opcode::AND | Opcode::UMIN | Opcode::UREM, &[left, right]) => of(right).min(of(left)),
            (Opcode::OR | Opcode::XOR, &[left, right]) | (Opcode::SELECT, &[_, left, right]) => of(left).max(of(right)),
            (Opcode::ADD, &[left, right]) => of(left).max(of(right)) + 1,
            (Opcode::MUL, &[left, right]) => of(left) + of(right),
            (Opcode::LSHR, &[source, by]) => of(source).saturating_sub(count(by).unwrap_or(0)),
            (Opcode::SHL, &[source, by]) => count(by).map_or(width, |count| of(source) + count),
            (Opcode::BUILD, words @ [low, high]) if low.ty() == Type::I32 && high.ty() == Type::I32 => of_words(words),
            (Opcode::CTLZ | Opcode::CTTZ | Opcode::CTPOP, _) => width.ilog2() + 1,
            (Opcode::LOCAL_ID, _) => LOCAL_ID_BITS,
            (Opcode::LOAD, _) => width.saturating_sub(self.func.accesses_of(inst)[0].leading_zeros.into()),
            _ => width,
        })
    }

    /// How many low bits of `number` give all of it when they are sign-extended.
    pub fn signed_bits(&self, number: Operand) -> u32 {
        let width = number.ty().lane_bits();
        if let Some(signed) = number.as_signed() {
            return i64::BITS + 1 - (signed ^ signed >> (i64::BITS - 1)).leading_zeros();
        }
        match self.made_by(number) {
            Some((Opcode::SEXT, &[source])) => source.ty().lane_bits(),
            Some((Opcode::ASHR, &[_, count])) if count.is_const() => {
                width - count.as_const().map_or(0, |count| count.min(u64::from(width) - 1) as u32)
            }
            None if number.is_value() && self.shape(number.ty()) == Shape::Words && self.is_one_signed_word(number) => {
                self.signed_bits(self.parts(number)[0])
            }
            _ => width.min(self.unsigned_bits(number) + 1),
        }
    }

    fn is_one_signed_word(&self, wide: Operand) -> bool {
        let words = self.parts(wide);
        let sign = [words[0], Operand::i32(WORD as i32 - 1)];
        words[1..].iter().all(|&word| self.made_by(word) == Some((Opcode::ASHR, &sign[..])))
    }
}

/// The value of an integer operation on constants of at most 64 bits.
fn evaluate(head: Head, ty: Type, sources: &[Operand]) -> Option<Operand> {
    let is_small = |ty: Type| ty.is_int() && ty.lane_bits() <= u64::BITS;
    if !is_small(ty) || !sources.iter().all(|source| source.is_const() && is_small(source.ty())) {
        return None;
    }
    let number = |source: &Operand| Number::new(source.ty().lane(), source.as_const().unwrap_or_default());
    let numbers: SmallVec<[Number; 3]> = sources.iter().map(number).collect();
    let (result, _) = eval::evaluate(head, &numbers, &[ty], FloatMode::empty()).ok()?;
    Some(Operand::constant(ty, result.low()))
}
