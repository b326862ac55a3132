//! What each generic value has become, and the operations that only regroup bits.

use super::Selector;
use crate::code::{ZERO, class_of, dword, dwords, is_vector, word};
use lanec_amdgpu_isa::{Op, machine::class};
use lanec_ir::{Block, Function, Inst, Opcode, Operand, OperandKind, Table, Type, Value};
use smallvec::SmallVec;

/// The `v_perm_b32` selector that packs the low half of source 1 under the low half of source 0.
pub(crate) const PACK_LOW_HALVES: u32 = 0x0504_0100;

pub(super) type Dwords = SmallVec<[Operand; 4]>;

/// The machine operands of each generic value: a lane mask for an `i1`, else one for each dword, packed as
/// in memory. Bits past the value's width are undefined.
#[derive(Debug, Default)]
pub(super) struct Values {
    /// Where a value starts in `dwords`, and the block that defines it.
    places: Table<Value, (u32, Block)>,
    dwords: Vec<Operand>,
}

impl Values {
    pub fn start(&mut self, func: &Function) {
        self.places.reset(func.value_bound(), (u32::MAX, Block::ENTRY));
        self.dwords.clear();
        self.dwords.reserve(func.size() * 3 / 2);
    }
}

impl Selector<'_> {
    /// Makes `dwords` what the generic `result` has become.
    pub(super) fn bind(&mut self, result: Operand, dwords: &[Operand]) {
        let value = result.as_value().expect("a generic result is a value");
        self.values.places[value] = (self.values.dwords.len() as u32, self.code.block);
        self.values.dwords.extend_from_slice(dwords);
    }

    /// As [`bind`](Self::bind), for a mask or for all dwords in one operand.
    pub(super) fn bind_whole(&mut self, result: Operand, whole: Operand) {
        if result.ty().bits() <= 32 {
            return self.bind(result, &[whole]);
        }
        self.bind(result, &[]);
        self.values.dwords.extend((0..result.ty().words()).map(|index| dword(whole, index)));
    }

    /// Makes `whole` the first result of `inst`.
    pub(super) fn define(&mut self, inst: Inst, whole: Operand) -> Option<()> {
        self.bind_whole(self.input.result(inst), whole);
        Some(())
    }

    /// Whether the generic `operand` is defined in the block that is being selected.
    pub(super) fn is_local(&self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| self.values.places[value].1 == self.code.block)
    }

    /// The first dword of `operand` if that is a value which has been selected.
    pub(super) fn selected(&self, operand: Operand) -> Option<Operand> {
        self.values.dwords.get(self.values.places[operand.as_value()?].0 as usize).copied()
    }

    /// Dword `index` of `operand`.
    #[inline(always)]
    pub(super) fn dword(&mut self, operand: Operand, index: u32) -> Operand {
        match operand.as_value() {
            Some(value) => self.values.dwords[(self.values.places[value].0 + index) as usize],
            None => self.constant_dword(operand, index),
        }
    }

    #[inline(never)]
    fn constant_dword(&mut self, operand: Operand, index: u32) -> Operand {
        match (operand.kind(), operand.as_word(index)) {
            (_, Some(bits)) => word(bits),
            (OperandKind::Undef, _) => ZERO,
            _ => {
                let address = self.named_address(operand);
                if dwords(address) == 1 { address } else { dword(address, index) }
            }
        }
    }

    /// A value of at most 32 bits.
    #[inline]
    pub(super) fn get(&mut self, operand: Operand) -> Operand {
        self.dword(operand, 0)
    }

    /// The halves of a 64-bit value, the low one first.
    pub(super) fn halves(&mut self, operand: Operand) -> [Operand; 2] {
        [self.dword(operand, 0), self.dword(operand, 1)]
    }

    /// All dwords of `operand`. Those that are undefined stay so.
    pub(super) fn all_dwords(&mut self, operand: Operand) -> Dwords {
        let each = |index| if operand.is_undef() { Operand::undef(class::S1) } else { self.dword(operand, index) };
        (0..operand.ty().words()).map(each).collect()
    }

    /// `operand` in one piece.
    #[inline]
    pub(super) fn whole(&mut self, operand: Operand) -> Operand {
        if operand.ty().bits() <= 32 {
            return self.get(operand);
        }
        let dwords: Dwords = (0..operand.ty().words()).map(|index| self.dword(operand, index)).collect();
        self.tuple(&dwords, false)
    }

    /// `operand` in one piece, in vector registers.
    pub(super) fn vector_tuple(&mut self, operand: Operand) -> Operand {
        let dwords = self.all_dwords(operand);
        self.tuple(&dwords, true)
    }

    /// These dwords as one operand: in vector registers if any is, or if that is asked for.
    pub(super) fn tuple(&mut self, dwords: &[Operand], in_vector: bool) -> Operand {
        let (first, count) = (dwords[0], dwords.len() as u32);
        let vector = in_vector || dwords.iter().copied().any(is_vector);
        match (dwords, dwords.iter().all(|dword| dword.is_const())) {
            ([_], _) if !first.is_undef() => return first,
            ([low, high], true) if !in_vector => {
                let bits = |half: &Operand| half.as_const().unwrap_or(0);
                return Operand::constant(Type::I64, bits(low) | bits(high) << 32);
            }
            _ => {}
        }
        let class = class_of(vector, count);
        let in_a_row =
            first.is_value() && (0..).zip(dwords).all(|(index, &next)| next == first.part(index, first.ty()));
        let is_aligned = vector || u32::from(first.part_start()).is_multiple_of(count.next_power_of_two().min(4));
        if in_a_row && is_aligned && is_vector(first) == vector {
            return first.with_ty(class);
        }
        self.code.op(Opcode::BUILD, class, dwords)
    }

    /// Selects `copy`, `freeze`, `bitcast`, `build` or `split`.
    pub(super) fn regroup(&mut self, inst: Inst) -> Option<()> {
        let (sources, results) = (self.input.sources(inst), self.input.results(inst));
        match (sources, results) {
            // An `i1` is a mask, whereas a vector of one is a bit in a dword.
            (&[source], &[result]) if source.ty() == Type::I1 || result.ty() == Type::I1 => {
                let whole = match [source, result].map(|operand| operand.ty() == Type::I1) {
                    [true, true] => self.mask(source),
                    [true, false] => self.extended(source, false),
                    _ => {
                        let dword = self.get(source);
                        self.lowest_bit(dword)
                    }
                };
                self.bind(result, &[whole]);
            }
            (&[source], &[result]) => {
                let defined = |dword: Operand| if dword.is_undef() { ZERO } else { dword };
                let dwords: Dwords = self.all_dwords(source).into_iter().map(defined).collect();
                self.bind(result, &dwords);
            }
            (&[low, high], &[result]) if low.ty().bits() == 16 && high.ty().bits() == 16 => {
                let packed = self.pack(low, high);
                self.bind(result, &[packed]);
            }
            (&[source], &[low, high]) if low.ty().bits() == 16 && high.ty().bits() == 16 => {
                let both = self.get(source);
                let shifted = self.code.lshr(both, 16);
                self.bind(low, &[both]);
                self.bind(high, &[shifted]);
            }
            _ if sources.iter().chain(results).all(|operand| operand.ty().bits().is_multiple_of(32)) => {
                let dwords: SmallVec<[Operand; 16]> =
                    sources.iter().flat_map(|&source| self.all_dwords(source)).collect();
                let mut rest = &dwords[..];
                for &result in results {
                    self.bind(result, rest.split_off(..result.ty().words() as usize)?);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn pack(&mut self, low: Operand, high: Operand) -> Operand {
        let halves = [self.get(low), self.get(high)];
        match halves.map(Operand::as_const) {
            _ if high.is_undef() => halves[0],
            [Some(low), Some(high)] => word((low & 0xffff | high << 16) as u32),
            [Some(0), _] => self.code.shl(halves[1], 16),
            [_, Some(0)] => self.code.field(halves[0], 0, 16, false),
            _ if halves.into_iter().any(is_vector) => {
                self.code.run(Op::VPermB32, &[halves[1], halves[0], word(PACK_LOW_HALVES)])
            }
            _ => self.code.run(Op::SPackLlB32B16, &halves),
        }
    }
}
