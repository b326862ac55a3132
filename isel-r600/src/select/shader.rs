//! The target's intrinsics, most of which are for shaders.

use lanec_ir::{Error, Inst, Operand, Result};
use lanec_r600_isa::{AluOp, Component, ExportTarget, SampleOp, Select, Unit};
use smallvec::SmallVec;

use super::{Context, Dwords};
use crate::machine::{DWORD, Op, alu, as_constant, constant};
use crate::swizzle::Swizzle;

/// One more than the highest export, texture and sampler.
const EXPORTS: u32 = 1 << 13;
const TEXTURES: u32 = 1 << 8;
const SAMPLERS: u32 = 1 << 5;
/// The bits of each texel offset in a `sample`'s operand.
pub(crate) const OFFSET_BITS: usize = 5;

/// The dwords of an intrinsic's result, and of all its sources.
fn dword_counts(op: Op) -> Option<(usize, usize)> {
    Some(match op {
        Op::Dot4 => (1, 8),
        Op::Cube => (4, 4),
        Op::InterpolateXy | Op::InterpolateZw => (2, 3),
        Op::FlatParameter => (4, 1),
        Op::RecipSqrt | Op::RecipSqrtClamped => (1, 1),
        Op::MulInt24 | Op::MulUint24 => (1, 2),
        Op::Kill => (0, 1),
        Op::StoreSwizzle => (0, 6),
        _ => sample_op(op).map(|_| (4, 13))?,
    })
}

fn sample_op(op: Op) -> Option<SampleOp> {
    Some(match op {
        Op::Tex => SampleOp::Sample,
        Op::TexCompare => SampleOp::Compare,
        Op::TexLevel => SampleOp::Level,
        Op::TexLevelCompare => SampleOp::CompareLevel,
        Op::TexBias => SampleOp::Bias,
        Op::TexBiasCompare => SampleOp::CompareBias,
        Op::TexLoad => SampleOp::Load,
        Op::TexSize => SampleOp::Size,
        Op::GradientX => SampleOp::GradientsH,
        Op::GradientY => SampleOp::GradientsV,
        _ => return None,
    })
}

impl Context<'_> {
    pub(super) fn intrinsic(&mut self, inst: Inst, op: Op) -> Result<()> {
        let func = self.input;
        let sources: SmallVec<[Operand; 13]> =
            func.sources(inst).iter().flat_map(|&source| self.dwords(source)).collect();
        let result = func.results(inst).first().copied();
        let counts = (result.map_or(0, |result| result.ty().bits() as usize / 32), sources.len());
        if func.results(inst).len() > 1
            || dword_counts(op) != Some(counts)
            || func.operands(inst).iter().any(|operand| operand.ty().lane_bits() != 32)
        {
            return Err(self.cannot_select(inst));
        }
        let results = result.map(|result| self.new_dwords(result)).unwrap_or_default();
        let (op, sources) = match op {
            Op::Dot4 => (AluOp::Dot4, &sources[..]),
            Op::Cube => (AluOp::Cube, &sources[..3]),
            Op::RecipSqrt => (AluOp::RecipSqrt, &sources[..]),
            Op::RecipSqrtClamped => (AluOp::RecipSqrtClamped, &sources[..]),
            Op::MulUint24 => (AluOp::MulUint24, &sources[..]),
            Op::MulInt24 if AluOp::MulInt24.unit(self.processor) != Unit::Absent => (AluOp::MulInt24, &sources[..]),
            Op::MulInt24 => {
                let extended =
                    [0, 1].map(|index| self.alu(AluOp::BfeInt, &[sources[index], constant(0), constant(24)]));
                (AluOp::MulLoInt, &{ extended }[..])
            }
            Op::Kill => (AluOp::KillGt, &[constant(0), sources[0]][..]),
            Op::InterpolateXy | Op::InterpolateZw | Op::FlatParameter => {
                self.immediate(sources[0], Select::PARAMETERS, "parameter")?;
                let interpolation = if op == Op::InterpolateXy { AluOp::InterpXy } else { AluOp::InterpZw };
                (if op == Op::FlatParameter { AluOp::InterpLoadP0 } else { interpolation }, &sources[..])
            }
            Op::StoreSwizzle => return self.export(&sources),
            _ => return self.sample(sample_op(op).unwrap_or(SampleOp::Sample), &results, &sources),
        };
        self.builder.emit(alu(op), &results, sources);
        Ok(())
    }

    fn immediate(&self, source: Operand, bound: u32, what: &str) -> Result<u32> {
        let error = || Error::invalid(self.builder.origin, format!("the {what} must be a constant below {bound}"));
        as_constant(source).filter(|&number| number < bound).ok_or_else(error)
    }

    /// The swizzle of an export gives 0 and 1, masks what is undefined, and reads equal channels from one.
    fn export(&mut self, sources: &[Operand]) -> Result<()> {
        let base = self.immediate(sources[4], EXPORTS, "export's index")?;
        let target = self.immediate(sources[5], ExportTarget::ALL.len() as u32, "export's kind")?;
        let (mut data, mut swizzle) = (Dwords::from_elem(Operand::undef(DWORD), 4), Swizzle::MASKED);
        for (index, &source) in sources[..4].iter().enumerate() {
            let first = sources.iter().take_while(|&&other| other != source).count();
            swizzle.0[index] = match as_constant(source) {
                _ if source.is_undef() => Component::Masked,
                Some(0) => Component::Zero,
                Some(bits) if bits == 1f32.to_bits() => Component::One,
                _ => {
                    data[first] = source;
                    Component::IDENTITY[first]
                }
            };
        }
        let fixed = [constant(target), constant(base), swizzle.operand()];
        self.builder.emit(Op::Export.opcode(), &[], &[&fixed[..], &data].concat());
        Ok(())
    }

    fn sample(&mut self, op: SampleOp, results: &[Operand], sources: &[Operand]) -> Result<()> {
        let packed = |fields: &[Operand], bits: usize| {
            fields
                .iter()
                .rev()
                .try_fold(0, |packed, &field| Some(packed << bits | as_constant(field)? & ((1 << bits) - 1)))
        };
        let (Some(offsets), Some(normalised)) = (packed(&sources[4..7], OFFSET_BITS), packed(&sources[9..], 1)) else {
            return Err(Error::invalid(self.builder.origin, "texel offsets and coordinate types must be constants"));
        };
        let (texture, sampler) =
            (self.immediate(sources[7], TEXTURES, "texture")?, self.immediate(sources[8], SAMPLERS, "sampler")?);
        let fetch = [Operand::ABSENT, Operand::ABSENT, Swizzle::first(4).operand()];
        let immediates = [op as u32, texture, sampler, offsets, normalised].map(constant);
        self.builder.emit(Op::Sample.opcode(), results, &[&fetch[..], &immediates, &sources[..4]].concat());
        Ok(())
    }
}
