//! WMMA: the product of two 16x16 matrices that are spread over a wave, plus a third.

use half::{bf16, f16};
use lanec_amdgpu_isa::{Generation, Instruction, Modifiers, Op, Operand, Subtarget};

use crate::bits::{field, low_bits, sign_extend};
use crate::float::{Float, propagate};
use crate::registers::{Registers, Row};

const SIDE: usize = 16;

/// The type of a matrix's elements. Each is exact in `f64`, and so is any sum of integer products.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    F32,
    F16,
    Bf16,
    /// E4M3, with no infinity.
    Fp8,
    /// E5M2: the top byte of an `f16`.
    Bf8,
    I32,
    /// Signed if the source has `NEG`.
    Integer(u32),
}

impl Element {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "f32" => Self::F32,
            "f16" => Self::F16,
            "bf16" => Self::Bf16,
            "fp8" => Self::Fp8,
            "bf8" => Self::Bf8,
            "i32" => Self::I32,
            "iu8" => Self::Integer(8),
            "iu4" => Self::Integer(4),
            _ => return None,
        })
    }

    fn bits(self) -> u32 {
        match self {
            Self::F32 | Self::I32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Fp8 | Self::Bf8 => 8,
            Self::Integer(bits) => bits,
        }
    }

    fn decode(self, bits: u32, negated: bool) -> f64 {
        let value = match self {
            Self::Integer(width) if negated => return sign_extend(bits.into(), width) as f64,
            Self::Integer(_) => return bits.into(),
            Self::I32 => return (bits as i32).into(),
            Self::F32 => f32::from_bits(bits).into(),
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::Bf16 => bf16::from_bits(bits as u16).into(),
            Self::Bf8 => f16::from_bits((bits << 8) as u16).into(),
            Self::Fp8 if field(bits, 0, 7) == 0x7f => f64::NAN,
            // As an `f16` with the same fields, whose exponent's bias is greater by 8.
            Self::Fp8 => f64::from(f16::from_bits((field(bits, 7, 1) << 15 | field(bits, 0, 7) << 7) as u16)) * 256.0,
        };
        if negated { -value } else { value }
    }

    fn encode(self, value: f64, clamp: bool) -> u32 {
        let value = propagate(value, []);
        match self {
            Self::F32 => (value as f32).to_bits(),
            Self::F16 => f16::nearest(value).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            _ if clamp => value as i32 as u32,
            _ => value as i64 as u32,
        }
    }
}

/// A WMMA opcode's types.
#[derive(Clone, Copy)]
pub(crate) struct Product {
    sum: Element,
    factors: [Element; 2],
}

impl Product {
    /// Reads the types from a mnemonic such as `v_wmma_f32_16x16x16_fp8_bf8`.
    pub fn of(op: Op) -> Option<Self> {
        let (sum, factors) = op.name().strip_prefix("v_wmma_")?.split_once("_16x16x16_")?;
        let (left, right) = factors.split_once('_').unwrap_or((factors, factors));
        Some(Self { sum: Element::named(sum)?, factors: [Element::named(left)?, Element::named(right)?] })
    }

    /// Runs on all lanes, whatever `exec` is.
    pub fn run(self, instruction: &Instruction, registers: &mut Registers, target: Subtarget) {
        let is_gfx12 = target.generation() == Generation::Gfx12;
        let bands = registers.lanes / SIDE;
        let (width, addend) = (self.sum.bits(), instruction.modifiers[2]);
        let high_half = width == 16 && (addend.contains(Modifiers::HIGH) || instruction.controls.high_result);
        let addends: Vec<Row> = match instruction.sources[2] {
            source @ Operand::Vector(_) => registers.rows(source).iter().take(SIDE / bands).copied().collect(),
            Operand::Constant(bits) if width == 16 => {
                vec![registers.row(Operand::Constant(bits << 16 | bits & 0xffff)); SIDE]
            }
            source => vec![registers.row(source); SIDE],
        };
        // On gfx11 each band of 16 lanes has its own copy of the factors.
        let factors_of = |band| [0, 1].map(|index| self.factor(instruction, index, registers, target, band));
        let factors: Vec<_> = (0..if is_gfx12 { 1 } else { bands }).map(factors_of).collect();
        let (lanes, results) = (registers.lanes, registers.rows_mut(instruction.results[0]));
        for (lane, item) in (0..lanes).flat_map(|lane| (0..SIDE / bands).map(move |item| (lane, item))) {
            let band = lane / SIDE;
            let (row, register, shift) = if is_gfx12 {
                (band % 2 * 8 + band / 2 * 4 + item, item * width as usize / 32, item as u32 * width % 32)
            } else {
                (item * bands + band, item, if high_half { 16 } else { 0 })
            };
            let mut bits = field(addends[register][lane], shift, width);
            if addend.contains(Modifiers::ABS) && self.sum != Element::I32 {
                bits = field(bits, 0, width - 1);
            }
            let [left, right] = &factors[band % factors.len()];
            let products = left[row].iter().zip(&right[lane % SIDE]).map(|(a, b)| a * b);
            let sum = products.fold(self.sum.decode(bits, addend.contains(Modifiers::NEG)), |sum, x| sum + x);
            let kept = results[register][lane] & !((low_bits(width) as u32) << shift);
            results[register][lane] = kept | self.sum.encode(sum, instruction.controls.clamp) << shift;
        }
    }

    /// The rows of the left factor, or the columns of the right one. The order along them is the same in both.
    fn factor(
        self,
        instruction: &Instruction,
        index: usize,
        registers: &Registers,
        target: Subtarget,
        first_band: usize,
    ) -> [[f64; SIDE]; SIDE] {
        let (element, rows) = (self.factors[index], registers.rows(instruction.sources[index]));
        let width = element.bits() as usize;
        let per_lane = usize::from(instruction.source_type(index).dwords(target)) * 32 / width;
        let value = |line: usize, position: usize| {
            let (lane, bit) = ((first_band + position / per_lane) * SIDE + line, position % per_lane * width);
            let negation = if width == 16 && position % 2 == 1 { Modifiers::NEG_HIGH } else { Modifiers::NEG };
            let bits = rows.get(bit / 32).map_or(0, |row| field(row[lane], bit as u32 % 32, width as u32));
            element.decode(bits, instruction.modifiers[index].contains(negation))
        };
        std::array::from_fn(|line| std::array::from_fn(|position| value(line, position)))
    }
}
