//! The results and sources of instructions.

use crate::{Block, External, Reg, Slot, Symbol, Type, Value};
use std::{fmt, num::NonZeroU64};

/// What an [`Operand`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    /// An optional operand that is left out.
    Absent,
    /// An SSA value, or a part of one.
    Value,
    /// A constant; for a vector type, the same in every lane.
    Const,
    /// Any bits at all, chosen afresh at each use. Readers turn `poison` into this too.
    Undef,
    /// The address of a symbol of the module, plus an offset.
    Symbol,
    /// The address of a name outside the module.
    External,
    /// The address of a stack slot, plus an offset.
    Slot,
    /// A branch target.
    Block,
    /// A register that holds no SSA value: one that is never allocated, or any once SSA is left.
    Reg,
}

/// Bits that change how a machine instruction reads or writes one operand, such as negation.
///
/// [`Isa::modifiers`](crate::Isa::modifiers) names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mods(pub u8);

bitflags::bitflags! {
    /// What an instruction asks of the register of one of its value operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Constraints: u8 {
        /// It must be in [`Operand::reg`].
        const FIXED = 1;
        /// [`Operand::reg`] would be best, but any will do.
        const HINT = 1 << 1;
        /// A result that takes the register of the source that [`Operand::tie`] names.
        const TIED = 1 << 2;
        /// A result that is written early, and so overlaps no source.
        const EARLY = 1 << 3;
        /// A source that is read late, and so overlaps no result.
        const LATE = 1 << 4;
        /// A source that is the last use of its value, or a result with no use. The allocator sets it.
        const DYING = 1 << 5;
    }
}

/// A result or a source, complete with its type, in 16 bytes.
///
/// Constants lie inline, so two operands are the same thing exactly when they are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand {
    /// A constant, or an entity in the low half. Above it, an address has its offset, and a value has
    /// its constraints, tie and part.
    payload: u64,
    /// Its kind, modifiers, register and type. With only two fields, an operand travels in two registers.
    tag: NonZeroU64,
}

const _: () = assert!(size_of::<Option<Operand>>() == 16);

const CONSTRAINTS_SHIFT: u32 = 32;
const TIE_SHIFT: u32 = 40;
const PART_SHIFT: u32 = 48;

/// The bit above the kind, which is always set.
const TAG_MARK: u8 = 1 << 7;
const MODS_SHIFT: u32 = 8;
const REG_SHIFT: u32 = 16;
const TYPE_SHIFT: u32 = 32;

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_tuple("Operand");
        fields
            .field(&self.kind())
            .field(&self.payload)
            .field(&self.ty())
            .field(&self.mods())
            .field(&self.reg())
            .finish()
    }
}

impl Default for Operand {
    fn default() -> Self {
        Self::ABSENT
    }
}

impl Operand {
    /// An optional operand that is left out.
    pub const ABSENT: Self = Self::new(OperandKind::Absent, Type::VOID, 0);
    /// Fills room in the pool that the instruction before it may grow into.
    pub(crate) const SPARE: Self = Self::new(OperandKind::Absent, Type::VOID, 1);
    /// The `i1` constant 0.
    pub const FALSE: Self = Self::constant(Type::I1, 0);
    /// The `i1` constant 1.
    pub const TRUE: Self = Self::constant(Type::I1, 1);

    #[inline]
    const fn new(kind: OperandKind, ty: Type, payload: u64) -> Self {
        Self::tagged(payload, kind as u64).with_ty(ty).with_reg(Reg::NONE)
    }

    #[inline]
    const fn tagged(payload: u64, tag: u64) -> Self {
        Self { payload, tag: NonZeroU64::new(tag | TAG_MARK as u64).expect("the mark is set") }
    }

    #[inline]
    const fn with_tag_field(self, shift: u32, mask: u64, field: u64) -> Self {
        Self::tagged(self.payload, self.tag.get() & !(mask << shift) | field << shift)
    }

    #[inline]
    const fn is(self, kind: OperandKind) -> bool {
        self.tag.get() as u8 == kind as u8 | TAG_MARK
    }

    #[inline]
    fn address(kind: OperandKind, ty: Type, entity: u32, offset: i32) -> Self {
        Self::new(kind, ty, u64::from(entity) | (offset as u64) << 32)
    }

    /// The whole of `value`, whose type is `ty`.
    #[inline]
    pub fn value(value: Value, ty: Type) -> Self {
        Self::new(OperandKind::Value, ty, value.as_u32().into())
    }

    /// The constant with these bits in each lane, cut to the lane's width.
    ///
    /// In an integer of over 64 bits they are sign-extended. Other wide constants, and vectors whose
    /// lanes differ, are made with [`Opcode::BUILD`](crate::Opcode::BUILD).
    #[inline]
    pub const fn constant(ty: Type, bits: u64) -> Self {
        Self::new(OperandKind::Const, ty, bits & ty.lane_mask())
    }

    /// The integer constant `number`, wrapped to `ty`.
    #[inline]
    pub const fn int(ty: Type, number: i64) -> Self {
        Self::constant(ty, number as u64)
    }

    /// An `i32` constant; also the usual form of a machine instruction's immediate.
    #[inline]
    pub const fn i32(number: i32) -> Self {
        Self::int(Type::I32, number as i64)
    }

    /// The constant of float type `ty` that is nearest to `number`.
    pub fn float(ty: Type, number: f64) -> Self {
        let bits = match ty.lane() {
            Type::F16 | Type::BF16 => crate::eval::Number::float(ty.lane(), number).low(),
            Type::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        };
        Self::constant(ty, bits)
    }

    /// Any bits of type `ty`.
    #[inline]
    pub const fn undef(ty: Type) -> Self {
        Self::new(OperandKind::Undef, ty, 0)
    }

    /// The address `offset` bytes into `symbol`.
    #[inline]
    pub fn symbol(ty: Type, symbol: Symbol, offset: i32) -> Self {
        Self::address(OperandKind::Symbol, ty, symbol.as_u32(), offset)
    }

    /// The address of `external`.
    #[inline]
    pub fn external(ty: Type, external: External) -> Self {
        Self::address(OperandKind::External, ty, external.as_u32(), 0)
    }

    /// The address `offset` bytes into `slot`.
    #[inline]
    pub fn slot(ty: Type, slot: Slot, offset: i32) -> Self {
        Self::address(OperandKind::Slot, ty, slot.as_u32(), offset)
    }

    /// A branch target.
    #[inline]
    pub fn block(block: Block) -> Self {
        Self::new(OperandKind::Block, Type::VOID, block.as_u32().into())
    }

    /// The register `reg` itself, of the size of class `ty`.
    #[inline]
    pub const fn register(ty: Type, reg: Reg) -> Self {
        Self::new(OperandKind::Reg, ty, 0).with_reg(reg)
    }

    /// What it stands for.
    #[inline]
    pub const fn kind(self) -> OperandKind {
        match self.tag.get() as u8 ^ TAG_MARK {
            1 => OperandKind::Value,
            2 => OperandKind::Const,
            3 => OperandKind::Undef,
            4 => OperandKind::Symbol,
            5 => OperandKind::External,
            6 => OperandKind::Slot,
            7 => OperandKind::Block,
            8 => OperandKind::Reg,
            _ => OperandKind::Absent,
        }
    }

    /// Its type; for a part of a value, the part's.
    #[inline]
    pub const fn ty(self) -> Type {
        Type::from_word((self.tag.get() >> TYPE_SHIFT) as u32)
    }

    /// The same bits under another type.
    #[inline]
    pub const fn with_ty(self, ty: Type) -> Self {
        self.with_tag_field(TYPE_SHIFT, u32::MAX as u64, ty.word() as u64)
    }

    #[inline]
    fn entity(self, kind: OperandKind) -> Option<u32> {
        self.is(kind).then_some(self.payload as u32)
    }

    /// The value that it names, in whole or in part.
    #[inline]
    pub fn as_value(self) -> Option<Value> {
        self.entity(OperandKind::Value).map(Value::from_u32)
    }

    /// The value that it names, or else `other`, chosen without a branch.
    #[inline]
    pub fn value_or(self, other: Value) -> Value {
        Value::from_bits(std::hint::select_unpredictable(self.is_value(), self.payload as u32, other.as_u32()))
    }

    /// The bits of a constant's lane, zero-extended.
    #[inline]
    pub fn as_const(self) -> Option<u64> {
        self.is_const().then_some(self.payload)
    }

    /// The bits of a constant's lane, sign-extended.
    #[inline]
    pub fn as_signed(self) -> Option<i64> {
        let unused = self.ty().lane_mask().leading_zeros();
        self.as_const().map(|bits| (bits << unused) as i64 >> unused)
    }

    /// The 32 bits at `index` of a constant, packed as in memory. Those past its width are unspecified.
    ///
    /// ```
    /// # use lanec_ir::{Operand, Type};
    /// assert_eq!(Operand::int(Type::I64, -2).as_word(1), Some(u32::MAX));
    /// ```
    #[inline]
    pub fn as_word(self, index: u32) -> Option<u32> {
        let (bits, ty) = (self.as_const()?, self.ty());
        let is_whole = !ty.is_vector() && matches!(ty.lane_bits(), 0..=32 | 64);
        Some(if is_whole { bits.unbounded_shr(32 * index) as u32 } else { self.packed_lanes(32 * index) })
    }

    /// The 32 bits of a constant from bit `start`. Its lanes may straddle them.
    fn packed_lanes(self, start: u32) -> u32 {
        let (lanes, width) = (self.ty().lanes(), self.ty().lane_bits());
        let number = self.as_signed().map_or(0, i128::from);
        let part = |lane: u32| {
            let (skipped, raised) = (start.saturating_sub(lane * width), (lane * width).saturating_sub(start));
            // The last lane of a wide integer keeps its sign above it, which often makes an inline constant.
            let kept = if width >= 32 && lane + 1 == lanes { 32 } else { (width - skipped).min(32) };
            ((number >> skipped.min(64)) as u32 & u32::MAX >> (32 - kept)) << raised
        };
        (start / width..lanes.min((start + 32).div_ceil(width))).map(part).fold(0, |packed, part| packed | part)
    }

    /// The number in each lane of a float constant.
    pub fn as_float(self) -> Option<f64> {
        let bits = self.as_const()?;
        match self.ty().lane() {
            Type::F16 => Some(half::f16::from_bits(bits as u16).to_f64()),
            Type::BF16 => Some(half::bf16::from_bits(bits as u16).to_f64()),
            Type::F32 => Some(f32::from_bits(bits as u32).into()),
            Type::F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The symbol that it is an address in.
    #[inline]
    pub fn as_symbol(self) -> Option<Symbol> {
        self.entity(OperandKind::Symbol).map(Symbol::from_u32)
    }

    /// The outside name that it is the address of.
    #[inline]
    pub fn as_external(self) -> Option<External> {
        self.entity(OperandKind::External).map(External::from_u32)
    }

    /// The stack slot that it is an address in.
    #[inline]
    pub fn as_slot(self) -> Option<Slot> {
        self.entity(OperandKind::Slot).map(Slot::from_u32)
    }

    /// Whether it is an address in a stack slot or a symbol, which holds its own [`offset`](Self::offset).
    #[inline]
    pub fn is_in_object(self) -> bool {
        matches!(self.kind(), OperandKind::Slot | OperandKind::Symbol)
    }

    /// The block that it branches to.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        self.entity(OperandKind::Block).map(Block::from_u32)
    }

    /// Whether it names a value.
    #[inline]
    pub fn is_value(self) -> bool {
        self.is(OperandKind::Value)
    }

    /// Whether it is a constant number.
    #[inline]
    pub fn is_const(self) -> bool {
        self.is(OperandKind::Const)
    }

    /// Whether any bits will do.
    #[inline]
    pub fn is_undef(self) -> bool {
        self.is(OperandKind::Undef)
    }

    /// Whether it is left out.
    #[inline]
    pub fn is_absent(self) -> bool {
        self.is(OperandKind::Absent)
    }

    /// The byte offset of an address in a symbol or slot.
    #[inline]
    pub const fn offset(self) -> i32 {
        (self.payload >> 32) as i32
    }

    /// The address at another offset in the same symbol or slot.
    #[inline]
    pub fn with_offset(self, offset: i32) -> Self {
        debug_assert!(matches!(self.kind(), OperandKind::Symbol | OperandKind::Slot | OperandKind::External));
        Self { payload: u64::from(self.payload as u32) | (offset as u64) << 32, ..self }
    }

    /// Its modifiers.
    #[inline]
    pub const fn mods(self) -> Mods {
        Mods((self.tag.get() >> MODS_SHIFT) as u8)
    }

    /// The same with other modifiers.
    #[inline]
    pub const fn with_mods(self, mods: Mods) -> Self {
        self.with_tag_field(MODS_SHIFT, u8::MAX as u64, mods.0 as u64)
    }

    /// Its register: the one assigned or, before allocation, the one fixed or hinted. For a part of a
    /// value it is the part's own.
    #[inline]
    pub fn reg(self) -> Option<Reg> {
        Some(Reg((self.tag.get() >> REG_SHIFT) as u16)).filter(|&reg| reg != Reg::NONE)
    }

    /// The same, assigned to `reg`.
    #[inline]
    pub const fn with_reg(self, reg: Reg) -> Self {
        self.with_tag_field(REG_SHIFT, u16::MAX as u64, reg.0 as u64)
    }

    /// What is asked of a value's register.
    #[inline]
    pub fn constraints(self) -> Constraints {
        Constraints::from_bits_retain(if self.is_value() { (self.payload >> CONSTRAINTS_SHIFT) as u8 } else { 0 })
    }

    /// The same value with exactly these constraints.
    #[inline]
    pub fn with_constraints(self, constraints: Constraints) -> Self {
        self.with_field(CONSTRAINTS_SHIFT, u8::MAX.into(), constraints.bits().into())
    }

    /// The same value with these constraints too.
    #[inline]
    pub fn constrained(self, constraints: Constraints) -> Self {
        self.with_constraints(self.constraints() | constraints)
    }

    /// The same value, which must be in `reg`.
    #[inline]
    pub fn fixed(self, reg: Reg) -> Self {
        self.constrained(Constraints::FIXED).with_reg(reg)
    }

    /// The same value, which would best be in `reg`.
    #[inline]
    pub fn hinted(self, reg: Reg) -> Self {
        self.constrained(Constraints::HINT).with_reg(reg)
    }

    /// The same result, which takes the register of the source at index `source`.
    #[inline]
    pub fn tied(self, source: u8) -> Self {
        self.constrained(Constraints::TIED).with_field(TIE_SHIFT, u8::MAX.into(), source.into())
    }

    /// The index of the source whose register this result takes.
    #[inline]
    pub fn tie(self) -> Option<usize> {
        self.constraints().contains(Constraints::TIED).then_some((self.payload >> TIE_SHIFT) as u8 as usize)
    }

    /// The source that reads only the part of class `ty` that starts `units` into this one.
    ///
    /// The whole value stays live, and no instruction is needed to take the part out.
    #[inline]
    pub fn part(self, units: u16, ty: Type) -> Self {
        self.with_field(PART_SHIFT, u16::MAX.into(), (self.part_start() + units).into()).with_ty(ty)
    }

    /// How many units into its value a source starts.
    #[inline]
    pub fn part_start(self) -> u16 {
        if self.is_value() { (self.payload >> PART_SHIFT) as u16 } else { 0 }
    }

    /// The same use or definition, of another value.
    #[inline]
    pub fn with_value(self, value: Value) -> Self {
        self.with_field(0, u32::MAX.into(), value.as_u32().into())
    }

    /// What it names, without modifiers, constraints or a value's register: a result as a source.
    #[inline]
    pub fn plain(self) -> Self {
        if !self.is_value() {
            return self.with_mods(Mods(0));
        }
        let kept = u64::from(u32::MAX) | u64::MAX << PART_SHIFT;
        Self::new(OperandKind::Value, self.ty(), self.payload & kept)
    }

    /// What this use of a value becomes when `replacement` takes the value's place. Its modifiers stay,
    /// and so do its part and constraints if the replacement is a value.
    #[inline]
    pub fn replaced_by(self, replacement: Self) -> Self {
        match replacement.as_value() {
            Some(value) => self.with_value(value).part(replacement.part_start(), self.ty()),
            None => replacement.with_mods(self.mods()),
        }
    }

    #[inline]
    fn with_field(self, shift: u32, mask: u64, field: u64) -> Self {
        debug_assert!(self.is_value());
        Self { payload: self.payload & !(mask << shift) | field << shift, ..self }
    }
}
