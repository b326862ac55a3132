//! Rewrites generic code into the types and operations that a target has, as its [`Rules`] state them.
//!
//! One sweep visits each instruction. A legal one stays in place. Any other is rewritten in terms of simpler
//! generic operations, and each of those is legalised as it is made, so an expansion may use any type. A value of
//! illegal type is never emitted: a side table says which legal values stand for it.
//!
//! # What selection still sees
//!
//! Native operations on legal types, what [`Rules`] lists as common to all targets, calls of helpers, the
//! target's intrinsics, and the following.
//!
//! - `build` and `split` of a legal vector from and into its lanes or runs of them, of a 32-bit value from and into two legal
//!   16-bit ones, and of wider values from and into legal parts of a multiple of 32 bits. Only widths must
//!   agree: an `i32x4` may split into four `f32` or two pointers.
//! - A shift's count has the type of the shifted value, or is an `i32` if that value is an `i64`. Exponents, lane
//!   numbers and sizes are `i32`.
//! - Within a register, a narrow integer is zero-extended by `and`, and sign-extended by `shl` and `ashr`.
//! - `load` and `store` of a legal type other than `i1`, or of a foreign `i8`, `i16` or `i32xN`, always of a
//!   [`Width`] that the space has.
//! - `switch` only if the target has tables: on an `i32`, dense, with its cases in rising order.
//!
//! # Foreign values
//!
//! Parameters, calls, returns, inline assembly, intrinsics, accesses and whatever else the target keeps may have
//! operands of illegal types. Such a value is *foreign*. It is converted right beside that instruction, and
//! nothing else touches it:
//!
//! | type | result | source |
//! | --- | --- | --- |
//! | integer below 32 bits | `zext` or `sext` to `i32` | `trunc` from `i32` |
//! | [promoted](Rules::promote) vector | `zext` or `sext` to the legal one | `trunc` from it |
//! | a multiple of 32 bits | `split` (`bitcast` if exactly 32) | `build` (`bitcast`) |
//! | any other | `bitcast` to an integer, `zext` to a multiple of 32 bits, then as above | the reverse |
//!
//! So an extending load is `load i8` and `zext`, and a truncating store is `trunc` and `store`. A foreign source
//! may also be a constant or undef, and the combiner may later hand one instruction's foreign result straight
//! to another. Selection therefore does best to keep a foreign value in whole registers, packed as in memory,
//! with unspecified upper bits. Extending an argument or result as its [`ParamFlags`](lanec_ir::ParamFlags) ask
//! is left to selection.
//!
//! # Choices made whatever is native
//!
//! Division by a constant becomes a multiplication, unless the function is `minsize`. `fdiv` and `sqrt` use the
//! `*_approx` operations where the target has those and their flags allow it, so a native `fdiv` or `sqrt` is
//! always to be rounded correctly.

mod atomic;
mod bits;
mod bulk;
mod control;
mod convert;
mod dispatch;
mod divide;
mod elementary;
mod float;
mod integer;
mod lowering;
mod memory;
mod narrow;
mod quotient;
mod rules;
mod shape;
mod shorthand;
mod soft;
mod switch;
mod vector;
mod wave;
mod wide;

pub use rules::{CompareHelpers, Helper, Operation, Rules, Width};

use crate::DeadCode;
use lanec_ir::{Declaration, Function, Result, Stage};
use lowering::{Buffers, Lowering};

/// The legalising pass.
#[derive(Debug, Default)]
pub struct Legalise {
    buffers: Buffers,
    dead_code: DeadCode,
}

impl Legalise {
    /// Legalises `func`, which `declaration` declares. After an error the function is of no further use.
    pub fn run(&mut self, func: &mut Function, declaration: &Declaration, rules: &Rules) -> Result<()> {
        func.expect_stage(Stage::Generic, "legalise")?;
        switch::lower_all(func, rules);
        let size_before = func.inst_bound();
        Lowering::new(func, declaration, rules, &mut self.buffers).sweep()?;
        // Expansions make every part of a result, whether or not it is used.
        if func.inst_bound() > size_before { self.dead_code.run(func) } else { Ok(()) }
    }
}
