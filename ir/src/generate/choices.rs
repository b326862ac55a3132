//! Decisions read from a fuzzer's bytes. Once those run out, each is the first and simplest.

use super::{Settings, edges};
use crate::{Operand, Type};
use arbitrary::Unstructured;

const ODD_INTEGERS: [u32; 10] = [2, 7, 12, 24, 31, 33, 48, 65, 96, 128];
const LANES: [u32; 8] = [2, 4, 2, 4, 3, 8, 1, 16];
/// No value has more bytes.
pub(super) const LARGEST_VALUE: u32 = 32;

pub(super) struct Choices<'a, 'data> {
    input: &'a mut Unstructured<'data>,
    pub settings: Settings,
    /// The types that this program mostly uses, so that its operations can feed each other.
    pub palette: Vec<Type>,
}

impl<'a, 'data> Choices<'a, 'data> {
    pub fn new(input: &'a mut Unstructured<'data>, settings: Settings) -> Self {
        let mut choices = Self { input, settings, palette: vec![Type::I32] };
        for _ in 0..choices.below(6) {
            let ty = choices.any_type();
            choices.palette.push(ty);
        }
        choices
    }

    pub fn is_spent(&self) -> bool {
        self.input.is_empty()
    }

    /// The bytes that are left. After [`Self::rewind`] to them, the same decisions are made again.
    pub fn rest(&self) -> &'data [u8] {
        self.input.peek_bytes(self.input.len()).unwrap_or_default()
    }

    pub fn rewind(&mut self, rest: &'data [u8]) {
        *self.input = Unstructured::new(rest);
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.input.int_in_range(0..=bound.max(1) - 1).unwrap_or(0)
    }

    /// True about once in `times`.
    pub fn one_in(&mut self, times: u32) -> bool {
        self.below(times) == times - 1
    }

    pub fn among<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    pub fn scalar_type(&mut self) -> Type {
        match self.below(16) {
            0..3 => Type::I32,
            3..6 => Type::F32,
            6 | 7 => Type::I64,
            8 | 9 => Type::I16,
            10 => Type::I8,
            11 => Type::I1,
            12 => Type::F16,
            13 if self.settings.doubles => Type::F64,
            14 if !self.settings.flushes() && self.one_in(3) => Type::BF16,
            _ => Type::int(self.among(&ODD_INTEGERS)),
        }
    }

    fn any_type(&mut self) -> Type {
        let lane = self.scalar_type();
        let vector = lane.vector(self.among(&LANES));
        if self.one_in(3) && vector.bytes() <= LARGEST_VALUE { vector } else { lane }
    }

    pub fn ty(&mut self) -> Type {
        let index = self.below(self.palette.len() as u32);
        if self.one_in(16) { self.any_type() } else { self.palette[index as usize] }
    }

    pub fn constant(&mut self, ty: Type) -> Operand {
        let lane = ty.lane();
        let bits = match self.below(4) {
            0 | 1 if lane.is_float() => {
                return Operand::float(ty, self.among(&[1.0, 0.0, 0.5, -1.0, 2.0, 4.0, -0.0, 0.3]));
            }
            0 => self.below(70).into(),
            1 => (1u64 << self.below(lane.bits().min(u64::BITS))) - u64::from(self.below(2)),
            2 => self.among(&edges::of(lane)).low(),
            _ => edges::Scatter(self.below(1 << 16).into()).number(lane).low(),
        };
        let constant = Operand::constant(ty, bits);
        match constant.as_float() {
            Some(number) if number.is_nan() => Operand::float(ty, f64::NAN),
            Some(number) if self.settings.flushes() && number.abs() < f32::MIN_POSITIVE.into() => {
                Operand::float(ty, 0.0)
            }
            _ => constant,
        }
    }
}
