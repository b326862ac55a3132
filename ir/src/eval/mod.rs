//! What each generic operation computes, for constant folding and the interpreter alike.
//!
//! ```
//! use lanec_ir::eval::{Failure, Number, evaluate};
//! use lanec_ir::{Flags, FloatMode, Opcode, Type};
//!
//! let sources = [Number::new(Type::I8, 200), Number::new(Type::I8, 100)];
//! let add = |flags| evaluate(Opcode::ADD.with_flags(flags), &sources, &[Type::I8], FloatMode::empty());
//! assert_eq!(add(Flags::empty()).unwrap().0.low(), 44);
//! assert_eq!(add(Flags::NUW), Err(Failure::Poison));
//! ```
//!
//! Results do not depend on the host: a NaN that arithmetic makes is always the positive quiet one, and
//! elementary functions come from `libm`.

mod float;
mod integer;
mod number;

pub use number::Number;

use crate::{FloatMode, Head, Opcode, Type};

/// Why an operation gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Its results are poison.
    Poison,
    /// Running it is undefined, as a division by zero is.
    Undefined,
    /// It is no function of one lane of each source.
    NotLanewise,
}

/// The first result of an operation, and the second if it has one.
pub type Results = (Number, Option<Number>);

/// Computes one lane of each result, of the lane types of `types`, from one lane of each source.
pub fn evaluate(head: Head, sources: &[Number], types: &[Type], mode: FloatMode) -> Result<Results, Failure> {
    let ([first, ..], [ty, ..], true) = (sources, types, is_lanewise(head.opcode)) else {
        return Err(Failure::NotLanewise);
    };
    match head.opcode {
        Opcode::COPY | Opcode::FREEZE => Ok((first.clone(), None)),
        Opcode::SELECT => Ok((sources[if first.is_zero() { 2 } else { 1 }].clone(), None)),
        _ if first.ty().is_float() || ty.is_float() => float::evaluate(head, sources, types, mode),
        _ => integer::evaluate(head, sources, ty.lane()),
    }
}

/// Whether [`evaluate`] defines `opcode`.
#[inline]
pub fn is_lanewise(opcode: Opcode) -> bool {
    opcode == Opcode::COPY || (Opcode::SELECT..=Opcode::SITOFP).contains(&opcode)
}

/// The number that leaves any other unchanged under `opcode`, which is one that reductions combine with.
pub fn identity(opcode: Opcode, ty: Type) -> Option<Number> {
    let ty = ty.lane();
    Some(match opcode {
        Opcode::ADD | Opcode::OR | Opcode::XOR | Opcode::UMAX => Number::new(ty, 0),
        Opcode::MUL => Number::new(ty, 1),
        Opcode::AND | Opcode::UMIN => Number::signed(ty, -1),
        Opcode::SMAX => Number::signed_min(ty),
        Opcode::SMIN => Number::signed_min(ty).inverted(),
        Opcode::FADD => Number::float(ty, -0.0),
        Opcode::FMUL => Number::float(ty, 1.0),
        Opcode::MINNUM | Opcode::MINIMUM | Opcode::MINIMUMNUM => Number::float(ty, f64::INFINITY),
        Opcode::MAXNUM | Opcode::MAXIMUM | Opcode::MAXIMUMNUM => Number::float(ty, f64::NEG_INFINITY),
        _ => return None,
    })
}

fn poison_if(broken: bool) -> Result<(), Failure> {
    if broken { Err(Failure::Poison) } else { Ok(()) }
}
