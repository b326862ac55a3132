//! The arithmetic of both ALUs.
//!
//! An opcode's meaning is a [`Kernel`]: a loop over plain source values. Around it, [`Alu::compute`] and
//! [`Alu::commit`] do all that is common: selecting halves and bytes, DPP, modifiers, clamping and `exec`. A scalar
//! instruction is the same with one lane, so an operation that both ALUs have is written once.

mod floats;
mod integers;
mod kernel;
mod operands;

use half::f16;
use lanec_amdgpu_isa::{Flags, Format, Generation, Instruction, Modifiers, Op, Operand, Scale, Type, scalar};

use self::kernel::{Batch, Context, Kernel};
use self::operands::Placement;
use crate::Reciprocal;
use crate::float::{Float, Mode};
use crate::registers::Registers;

/// An ALU instruction, ready to run.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    kernel: Kernel,
    /// The type of what the kernel computes, unless that is a flag alone.
    value_type: Option<Type>,
    /// Where the kernel's flags go: a lane mask, or `scc`.
    flags: Operand,
    placement: Placement,
    /// Whether the kernel runs once for each half of the sources.
    packed: bool,
    /// Whether the instruction has one lane, whatever `exec` is.
    scalar: bool,
}

impl Arithmetic {
    /// The meaning of `instruction`, if it works on each lane by itself.
    pub fn of(instruction: &Instruction, generation: Generation) -> Option<Self> {
        let op = instruction.op;
        let kernel = integers::kernel(op).or_else(|| floats::kernel(op))?;
        let results = || op.results().iter().map(|slot| slot.ty).zip(instruction.results);
        let is_flag = |ty: Type| matches!(ty, Type::Mask | Type::Bit);
        let mixes_high = matches!(op, Op::VFmaMixhiF16 | Op::VMadMixhiF16);
        let packed = !mixes_high && op.results()[0].ty.is_packed();
        let scalar = !op.is_valu() || op.name().starts_with("v_s_");
        let value_type = results().map(|(ty, _)| ty).find(|&ty| !is_flag(ty)).map(|ty| match ty {
            Type::PackedF16 => Type::F16,
            Type::PackedI16 => Type::B16,
            Type::F32 if scalar && op.format() == Format::Valu => op.sources()[0].ty,
            ty => ty,
        });
        let is_half = !packed && value_type.is_some_and(Type::is_half);
        Some(Self {
            kernel,
            value_type,
            flags: results().find(|&(ty, _)| is_flag(ty)).map_or(Operand::None, |(_, operand)| operand),
            placement: Placement::of(instruction, is_half, mixes_high, generation),
            packed,
            scalar,
        })
    }
}

/// The working values of one instruction, between reading its sources and writing its results.
pub(crate) struct Alu {
    batch: Batch,
    reciprocal: Reciprocal,
    /// The lanes that get a result.
    written: u64,
}

impl Alu {
    pub fn new(reciprocal: Reciprocal) -> Self {
        Self { batch: Batch::default(), reciprocal, written: 0 }
    }

    /// Reads the sources and computes the results.
    pub fn compute(&mut self, arithmetic: &Arithmetic, instruction: &Instruction, registers: &Registers, mode: Mode) {
        let batch = &mut self.batch;
        if instruction.op.is_valu() {
            let active = if arithmetic.scalar { 1 } else { registers.exec() };
            batch.count = (u64::BITS - active.leading_zeros()) as usize;
            self.written = operands::read_vector_sources(instruction, registers, active, batch);
        } else {
            batch.count = 1;
            operands::read_scalar_sources(instruction, registers, batch);
        }
        let context = Context {
            mode,
            clamp: instruction.controls.clamp,
            op: instruction.op,
            signed: [0, 1].map(|index| instruction.modifiers[index].contains(Modifiers::NEG)),
            reciprocal: self.reciprocal,
        };
        let run = |batch: &mut Batch| {
            (arithmetic.kernel)(batch, context);
            if instruction.controls.clamp || instruction.controls.scale != Scale::None {
                adjust_results(batch, arithmetic.value_type, instruction, mode);
            }
        };
        run(batch);
        if arithmetic.packed {
            let low = batch.values;
            for source in &mut batch.sources {
                source[..batch.count].iter_mut().for_each(|bits| *bits >>= 16);
            }
            run(batch);
            batch.values.iter_mut().zip(low).for_each(|(high, low)| *high = *high << 16 | low);
        }
    }

    /// Writes what [`Self::compute`] left.
    pub fn commit(&self, arithmetic: &Arithmetic, instruction: &Instruction, registers: &mut Registers) {
        let (batch, op, target) = (&self.batch, instruction.op, instruction.results[0]);
        let wide = arithmetic.value_type.is_some_and(|ty| ty.constant_bits() == u64::BITS);
        if !arithmetic.scalar {
            return self.commit_lanes(arithmetic, instruction, wide, registers);
        }
        if op.has(Flags::WRITES_EXEC) {
            let exec = Operand::Scalar(scalar::EXEC);
            let saved = if op.name().contains("wrexec") { batch.values[0] } else { registers.uniform(exec, wide) };
            registers.set_uniform(target, wide, saved);
            registers.set_uniform(exec, wide, batch.values[0]);
        } else if arithmetic.value_type.is_some() {
            registers.set_uniform(target, wide, batch.values[0]);
        }
        registers.set_uniform(arithmetic.flags, false, batch.flags[0].into());
    }

    fn commit_lanes(&self, arithmetic: &Arithmetic, instruction: &Instruction, wide: bool, registers: &mut Registers) {
        let values = &self.batch.values[..self.batch.count];
        match registers.rows_mut(instruction.results[0]) {
            [low, high, ..] if wide => {
                Placement::WHOLE.write(low, values.iter().copied(), self.written);
                Placement::WHOLE.write(high, values.iter().map(|value| value >> 32), self.written);
            }
            [row, ..] => arithmetic.placement.write(row, values.iter().copied(), self.written),
            [] => {}
        }
        let writes_exec = instruction.op.has(Flags::WRITES_EXEC);
        if writes_exec || arithmetic.flags != Operand::None {
            let flags = self.batch.flags[..self.batch.count].iter().rev();
            let mask = flags.fold(0, |mask, &flag| mask << 1 | u64::from(flag)) & self.written;
            registers.set_mask(arithmetic.flags, mask);
            if writes_exec {
                registers.set_mask(Operand::Scalar(scalar::EXEC), mask);
            }
        }
    }
}

/// Applies `omod` and `clamp` to float results. An integer kernel saturates by itself.
fn adjust_results(batch: &mut Batch, ty: Option<Type>, instruction: &Instruction, mode: Mode) {
    let adjust = match ty {
        Some(Type::F16) => adjusted::<f16>,
        Some(Type::F32) => adjusted::<f32>,
        Some(Type::F64) => adjusted::<f64>,
        _ => return,
    };
    let controls = instruction.controls;
    batch.values[..batch.count].iter_mut().for_each(|bits| *bits = adjust(*bits, controls.scale, controls.clamp, mode));
}

fn adjusted<F: Float>(bits: u64, scale: Scale, clamp: bool, mode: Mode) -> u64 {
    let mut value = F::from_raw(bits);
    // The hardware ignores `omod` in IEEE mode and where denormals are kept (H29). It never gives -0.
    if scale != Scale::None && !mode.is_ieee() && !mode.keeps_denormal_results::<F>() {
        let factor = match scale {
            Scale::Times2 => 2.0,
            Scale::Times4 => 4.0,
            _ => 0.5,
        };
        value = mode.multiply(value, F::nearest(factor)).flushed();
        value = if value.magnitude() == 0 { F::from_raw(0) } else { value };
    }
    match value {
        _ if !clamp || (value.nan() && !mode.clamps_nan_to_zero()) => value.raw(),
        _ if value.nan() || value.negative() => 0,
        _ => F::nearest(value.widen().min(1.0)).raw(),
    }
}
