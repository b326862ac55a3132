//! How values of illegal type are held in legal ones.

use super::lowering::{Lowering, Operands};
use lanec_ir::{EntityRef, Opcode, Operand, Type};
use smallvec::smallvec;

/// The width of the parts of a wide integer.
pub(super) const WORD: u32 = 32;

/// One step from a type towards legal ones. Its parts may be illegal in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Legal,
    /// Integers in the low bits of wider ones.
    Promoted(Type),
    /// A float as the integer with its bits.
    Soft,
    /// An integer as `i32`s, the lowest first.
    Words,
    /// A vector as runs of this many lanes. The last may be shorter, and a run of one is a scalar.
    Runs(u32),
}

/// What the bits above a promoted integer hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Extension {
    #[default]
    Any,
    Zero,
    Sign,
}

impl Extension {
    pub fn of_signed(signed: bool) -> Self {
        if signed { Self::Sign } else { Self::Zero }
    }
}

/// The parts of one value, as a range of the shared pool. A foreign value has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StandIn {
    start: u32,
    count: u32,
    extension: Extension,
}

/// The type of a run of `lanes` lanes of the vector `ty`.
pub(super) fn run_type(ty: Type, lanes: u32) -> Type {
    if lanes == 1 { ty.lane() } else { ty.vector(lanes) }
}

impl Lowering<'_> {
    #[inline(always)]
    pub fn shape(&self, ty: Type) -> Shape {
        if self.rules.is_legal(ty) {
            Shape::Legal
        } else if ty.is_vector() {
            let fits = |legal: &Type| legal.lane() == ty.lane() && legal.lanes() < ty.lanes();
            let runs = || Shape::Runs(self.rules.legal_vectors().filter(fits).map(Type::lanes).max().unwrap_or(1));
            self.rules.promotion(ty).map_or_else(runs, Shape::Promoted)
        } else if ty.is_float() {
            Shape::Soft
        } else if ty.bits().is_multiple_of(WORD) {
            Shape::Words
        } else {
            Shape::Promoted(Type::int(ty.bits().next_multiple_of(WORD)))
        }
    }

    /// The types of the parts of an illegal type.
    pub fn part_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<> {
        let shape = self.shape(ty);
        let count = match shape {
            Shape::Words => ty.bits() / WORD,
            Shape::Runs(lanes) => ty.lanes().div_ceil(lanes),
            _ => 1,
        };
        (0..count).map(move |index| match shape {
            Shape::Legal => ty,
            Shape::Promoted(wide) => wide,
            Shape::Soft => ty.as_int(),
            Shape::Words => Type::I32,
            Shape::Runs(lanes) => run_type(ty, lanes.min(ty.lanes() - index * lanes)),
        })
    }

    fn stand_in(&self, operand: Operand) -> Option<StandIn> {
        self.buffers.stand_ins.get(operand.as_value()?).copied().filter(|stand_in| stand_in.count > 0)
    }

    /// Whether `operand` is a value of illegal type that an instruction really defines.
    pub fn is_foreign(&self, operand: Operand) -> bool {
        operand.is_value() && !self.rules.is_legal(operand.ty()) && self.stand_in(operand).is_none()
    }

    /// The parts of an operand of illegal type. This emits nothing.
    pub fn parts(&self, whole: Operand) -> Operands {
        if let Some(StandIn { start, count, .. }) = self.stand_in(whole) {
            return Operands::from_slice(&self.buffers.parts[start as usize..][..count as usize]);
        }
        debug_assert!(whole.is_const() || whole.is_undef() || whole.ty().is_pointer(), "{whole:?} has no parts");
        let types = self.part_types(whole.ty());
        match (whole.as_signed(), self.shape(whole.ty())) {
            (Some(number), Shape::Words) => constant_words(number, whole.ty()),
            (Some(number), _) => types.map(|ty| Operand::int(ty, number)).collect(),
            (None, _) if whole.is_undef() => types.map(Operand::undef).collect(),
            (None, _) => types.map(|ty| whole.with_ty(ty)).collect(),
        }
    }

    /// One of the [parts](Self::parts) of `whole`.
    pub fn part(&self, whole: Operand, index: usize) -> Operand {
        let stored = |stand_in: StandIn| self.buffers.parts[stand_in.start as usize + index];
        self.stand_in(whole).map_or_else(|| self.parts(whole)[index], stored)
    }

    /// The operand of illegal type `ty` that has these parts.
    pub fn compose(&mut self, ty: Type, parts: &[Operand]) -> Operand {
        match (self.shape(ty), parts) {
            _ if parts.iter().all(|part| part.is_undef()) => Operand::undef(ty),
            (Shape::Soft | Shape::Promoted(_), [part]) if part.is_const() => {
                Operand::constant(ty, part.as_const().unwrap_or_default())
            }
            (Shape::Words, [low, high]) if low.is_const() && high.is_const() => constant_pair(ty, *low, *high),
            _ => self.new_stand_in(ty, parts, Extension::Any),
        }
    }

    fn new_stand_in(&mut self, ty: Type, parts: &[Operand], extension: Extension) -> Operand {
        let whole = self.func.new_value(ty);
        let value = whole.as_value().expect("it is a value");
        let (start, count) = (self.buffers.parts.len() as u32, parts.len() as u32);
        self.buffers.parts.extend_from_slice(parts);
        self.buffers.stand_ins.grow(value.index() + 1, StandIn::default());
        self.buffers.stand_ins[value] = StandIn { start, count, extension };
        whole
    }

    /// Appends the legal values that stand for `whole`. This emits nothing.
    pub fn flatten(&self, whole: Operand, leaves: &mut Operands) {
        if self.rules.is_legal(whole.ty()) {
            return leaves.push(whole);
        }
        self.parts(whole).into_iter().for_each(|part| self.flatten(part, leaves));
    }

    /// An operand of type `ty` made of the legal values that `leaf` gives.
    pub fn assemble(&mut self, ty: Type, leaf: &mut impl FnMut(&mut Self, Type) -> Operand) -> Operand {
        if self.rules.is_legal(ty) {
            return leaf(self, ty);
        }
        let parts: Operands = self.part_types(ty).map(|part| self.assemble(part, leaf)).collect();
        self.compose(ty, &parts)
    }

    /// The type in which integers of type `ty`, which do not fill whole words, are worked on.
    pub fn promoted_type(&self, ty: Type) -> Type {
        match self.shape(ty) {
            Shape::Promoted(wide) => wide,
            _ => ty.with_lane(Type::int(ty.lane_bits().next_multiple_of(WORD))),
        }
    }

    /// The integer of type `ty` in the low bits of `held`, whose other bits are its `extension`.
    pub fn narrowed(&mut self, ty: Type, held: Operand, extension: Extension) -> Operand {
        if self.rules.is_legal(ty) {
            self.op(Opcode::TRUNC, ty, &[held])
        } else if held.is_value() {
            self.new_stand_in(ty, &[held], extension)
        } else {
            self.compose(ty, &[held])
        }
    }

    /// Whether [`extended`](Self::extended) costs nothing.
    pub fn is_extended(&self, narrow: Operand, extension: Extension) -> bool {
        let Some(stand_in) = self.stand_in(narrow) else { return narrow.is_const() || narrow.is_undef() };
        let (held, bits) = (self.buffers.parts[stand_in.start as usize], narrow.ty().lane_bits());
        match extension {
            Extension::Any => true,
            _ if stand_in.extension == extension => true,
            Extension::Zero => self.unsigned_bits(held) <= bits,
            Extension::Sign => self.signed_bits(held) <= bits,
        }
    }

    /// An extension that all of `narrow` have already.
    pub fn common_extension(&self, narrow: &[Operand]) -> Extension {
        let all_have = |&extension: &Extension| narrow.iter().all(|&each| self.is_extended(each, extension));
        [Extension::Zero, Extension::Sign].into_iter().find(all_have).unwrap_or(Extension::Any)
    }

    /// `narrow` in its [promoted type](Self::promoted_type), with `extension` above it.
    pub fn extended(&mut self, narrow: Operand, extension: Extension) -> Operand {
        let (ty, wide) = (narrow.ty(), self.promoted_type(narrow.ty()));
        if narrow.is_undef() {
            return if extension == Extension::Any { Operand::undef(wide) } else { Operand::int(wide, 0) };
        }
        if let Some(number) = narrow.as_signed() {
            let signed = Operand::int(wide, number);
            return if extension == Extension::Zero { self.extend_within(signed, ty, extension) } else { signed };
        }
        let opcode = if extension == Extension::Sign { Opcode::SEXT } else { Opcode::ZEXT };
        if self.rules.is_legal(ty) {
            return match self.made_by(narrow) {
                Some((Opcode::TRUNC, &[source])) if extension == Extension::Any && source.ty() == wide => source,
                _ if extension == Extension::Any && ty == Type::I16 => {
                    self.place_one(Opcode::BUILD, wide, &[narrow, Operand::undef(ty)])
                }
                _ => self.op(opcode, wide, &[narrow]),
            };
        }
        let held = self.part(narrow, 0);
        if self.is_extended(narrow, extension) {
            return held;
        }
        match self.made_by(held) {
            // Selection can then choose the other kind of extending load.
            Some((Opcode::ZEXT | Opcode::SEXT, &[foreign])) if foreign.ty() == ty => {
                self.place_one(opcode, wide, &[foreign])
            }
            _ => self.extend_within(held, ty, extension),
        }
    }

    /// `held` with the bits above its lowest `ty` replaced by their extension.
    pub fn extend_within(&mut self, held: Operand, ty: Type, extension: Extension) -> Operand {
        let spare = held.ty().lane_bits() - ty.lane_bits();
        if held.ty().lane_bits() > WORD && !held.ty().is_vector() {
            let mut words = self.words(held);
            let top = words.last_mut().expect("it has several words");
            *top = self.extend_within(*top, Type::int(WORD - spare), extension);
            return self.join_words(&words);
        }
        if extension == Extension::Zero {
            return self.and(held, ty.lane_mask() as i64);
        }
        let raised = self.shl(held, spare);
        self.ashr(raised, spare)
    }

    /// The `i32`s of an integer that fills whole words.
    pub fn words(&mut self, whole: Operand) -> Operands {
        match self.made_by(whole) {
            _ if whole.ty() == Type::I32 => smallvec![whole],
            _ if !self.rules.is_legal(whole.ty()) => self.parts(whole),
            Some((opcode @ (Opcode::ZEXT | Opcode::SEXT), &[source])) if self.rules.is_legal(source.ty()) => {
                let low = self.cast(opcode, Type::I32, source);
                smallvec![low, if opcode == Opcode::SEXT { self.sign_mask(low) } else { Operand::i32(0) }]
            }
            _ => self.split(whole, Type::I32),
        }
    }

    /// The integer that has these words.
    pub fn join_words(&mut self, words: &[Operand]) -> Operand {
        let ty = Type::int(words.len() as u32 * WORD);
        if self.rules.is_legal(ty) { self.build(ty, words) } else { self.compose(ty, words) }
    }
}

fn constant_words(number: i64, ty: Type) -> Operands {
    (0..ty.bits()).step_by(WORD as usize).map(|at| Operand::int(Type::I32, number >> at.min(i64::BITS - 1))).collect()
}

fn constant_pair(ty: Type, low: Operand, high: Operand) -> Operand {
    Operand::constant(ty, low.as_const().unwrap_or_default() | high.as_const().unwrap_or_default() << WORD)
}
