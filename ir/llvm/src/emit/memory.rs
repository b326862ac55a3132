//! Addresses, stack slots and accesses to memory.

use super::{Emitter, Notes, Val};
use crate::{
    attributes::object_size,
    types::{Ty, spell},
};
use lanec_ir::{
    Access, AccessFlags, Align, Base, Convention, EntityRef, Error, Flags, Opcode, Operand, Ordering, ParamFlags,
    Result, Scope, SlotData, Space, SymbolKind, Type,
};

/// The object that a pointer is known to lie in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub base: Base,
    pub offset: Option<i32>,
}

/// What an instruction says of its access, beside the address and the type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryOptions {
    pub align: Option<Align>,
    pub volatile: bool,
    pub ordering: Ordering,
    pub scope: Scope,
    pub notes: Notes,
}

/// A `getelementptr`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address<'a> {
    /// `INBOUNDS`, `NSW` for `nusw`, and `NUW`.
    pub flags: Flags,
    pub element: Ty,
    pub base: Operand,
    pub indices: &'a [Operand],
}

impl Emitter<'_> {
    #[inline]
    pub(super) fn place(&self, address: Operand) -> Place {
        if let Some(value) = address.as_value() {
            return self.buffers.places.get(value).copied().unwrap_or_default();
        }
        let base = match (address.as_slot(), address.as_symbol()) {
            (Some(slot), _) => Base::Slot(slot),
            (_, Some(symbol)) if matches!(self.module[symbol].kind, SymbolKind::Variable(_)) => Base::Symbol(symbol),
            _ => return Place::default(),
        };
        Place { base, offset: Some(address.offset()) }
    }

    #[inline]
    pub(super) fn set_place(&mut self, address: Operand, place: Place) {
        if let Some(value) = address.as_value().filter(|_| place.base != Base::Unknown) {
            self.buffers.places.grow(value.index() + 1, Place::default());
            self.buffers.places[value] = place;
        }
    }

    pub(super) fn space_cast(&mut self, source: Operand, to: Type) -> Operand {
        let cast = self.out.cast(Opcode::SPACE_CAST, to, source);
        self.set_place(cast, self.place(source));
        cast
    }

    /// Adds each variable index in turn, and the sum of the constant ones last, where an access can fold it.
    pub fn address(&mut self, gep: Address) -> Result<Operand> {
        let Address { mut flags, element: mut ty, base, indices } = gep;
        let pointer = self.address_type(gep)?;
        let mut address = if base.ty() == pointer { base } else { self.splat(pointer, base) };
        let (mut place, mut constant) = (self.place(address), 0i64);
        for (position, &index) in indices.iter().enumerate() {
            if position > 0 {
                let (inner, offset) = self.step_into(ty, index)?;
                ty = inner;
                if let Some(offset) = offset {
                    constant = constant.wrapping_add_unsigned(offset);
                    continue;
                }
            }
            let stride = self.types.layout(ty, self.out.origin)?.size;
            match index.as_signed() {
                Some(count) => constant = constant.wrapping_add(count.wrapping_mul(stride.cast_signed())),
                None if stride == 0 => {}
                None => {
                    let bytes = self.scale(index, stride, pointer.as_int(), flags);
                    // With an earlier constant put off, this step alone may leave the object, unless all go upwards.
                    if constant != 0 && !flags.contains(Flags::NUW) {
                        flags = Flags::empty();
                    }
                    address = self.out.binary(Opcode::PTR_ADD.with_flags(flags), address, bytes);
                    place.offset = None;
                }
            }
        }
        let bytes = Operand::int(pointer.as_int(), constant);
        let small = bytes.as_signed().and_then(|bytes| i32::try_from(bytes).ok());
        place.offset = place.offset.zip(small).and_then(|(start, bytes)| start.checked_add(bytes));

        address = match small.and_then(|bytes| address.offset().checked_add(bytes)) {
            _ if small == Some(0) => address,
            Some(offset) if address.is_in_object() => address.with_offset(offset),
            _ => self.out.binary(Opcode::PTR_ADD.with_flags(flags), address, bytes),
        };
        self.set_place(address, place);
        Ok(address)
    }

    /// The type of the result: a vector of pointers if any operand is a vector.
    #[inline]
    fn address_type(&self, gep: Address) -> Result<Type> {
        let mut pointer = gep.base.ty();
        if !pointer.is_pointer() {
            return Err(self.not_a_pointer(pointer));
        }
        for index in gep.indices.iter().map(|index| index.ty()) {
            if !index.is_int() || (index.is_vector() && pointer.is_vector() && index.lanes() != pointer.lanes()) {
                return Err(self.invalid(format!("type mismatch: `{}` cannot index this address", spell(index))));
            }
            if index.is_vector() {
                pointer = index.with_lane(pointer);
            }
        }
        Ok(pointer)
    }

    /// The type that `index` selects within `ty` and, in a structure, its offset.
    fn step_into(&self, ty: Ty, index: Operand) -> Result<(Ty, Option<u64>)> {
        let aggregate = match ty {
            Ty::Aggregate(id) => self.types.aggregate(id),
            Ty::Plain(ty) if ty.is_vector() => return Ok((Ty::Plain(ty.lane()), None)),
            _ => return Err(self.invalid(format!("`{}` has no members to index", self.types.name(ty)))),
        };
        if let Some(element) = aggregate.element() {
            return Ok((element, None));
        }
        let index = index.as_const().ok_or_else(|| self.invalid("the index of a field must be a constant"))?;
        let field = aggregate.member(index).ok_or_else(|| self.no_member(ty, index))?;
        Ok((field.ty, Some(field.offset)))
    }

    /// `index * stride`, of type `ty`.
    #[inline]
    fn scale(&mut self, index: Operand, stride: u64, ty: Type, flags: Flags) -> Operand {
        let index = self.resize(index, index.ty().with_lane(ty), Opcode::SEXT);
        let (flags, stride) = (flags - Flags::INBOUNDS, stride & ty.lane_mask());
        let bytes = match stride {
            1 => index,
            _ if stride.is_power_of_two() => {
                self.out.binary_imm(Opcode::SHL.with_flags(flags), index, stride.ilog2().into())
            }
            _ => self.out.binary_imm(Opcode::MUL.with_flags(flags), index, stride.cast_signed()),
        };
        if bytes.ty() == ty { bytes } else { self.splat(ty, bytes) }
    }

    /// `count` objects of type `ty` on the stack, as a `pointer`.
    pub fn alloca(&mut self, ty: Ty, count: Operand, align: Option<Align>, pointer: Type) -> Result<Operand> {
        let layout = self.types.layout(ty, self.out.origin)?;
        let align = align.unwrap_or(layout.align);
        let stack = self.types.family.pointer_to(self.types.family.stack_space());
        if !count.ty().is_int() || count.ty().is_vector() {
            return Err(self.mismatch(Ty::Plain(stack.as_int()), Ty::Plain(count.ty())));
        }
        if pointer != stack && pointer.space() != Space::FLAT {
            return Err(self.mismatch(Ty::Plain(stack), Ty::Plain(pointer)));
        }
        let address = match count.as_const() {
            Some(count) if self.buffers.runs_once => {
                // An empty object still has an address of its own.
                let size = object_size(layout.size.saturating_mul(count).max(1), self.out.origin)?;
                Operand::slot(stack, self.out.func.slots.push(SlotData::new(size, align)), 0)
            }
            _ => {
                let count = self.resize(count, stack.as_int(), Opcode::ZEXT);
                let bytes = self.scale(count, layout.size, stack.as_int(), Flags::empty());
                self.out.op(Opcode::ALLOCA, stack, &[bytes, Operand::int(Type::I32, align.bytes().into())])
            }
        };
        Ok(self.space_cast(address, pointer))
    }

    #[cold]
    fn not_a_pointer(&self, ty: Type) -> Error {
        self.invalid(format!("type mismatch: expected a pointer, found `{}`", spell(ty)))
    }

    /// The access to `size` bytes at `address`, with all that is plain to see of its object.
    #[inline]
    pub(super) fn access(&self, address: Operand, size: u32, align: Align, options: &MemoryOptions) -> Access {
        let Place { base, offset } = self.place(address);
        let mut access = Access { base, offset, ..Access::new(address.ty().space(), size, align) };
        (access.ordering, access.scope, access.flags) = (options.ordering, options.scope, options.notes.access);
        access.flags.set(AccessFlags::VOLATILE, options.volatile);
        access
    }

    /// Adds what follows for a read from the kind of object that it lies in.
    #[inline]
    pub(super) fn reading(&self, mut access: Access) -> Access {
        let (constant, size) = match access.base {
            Base::Slot(slot) => (false, self.out.func[slot].size.into()),
            Base::Symbol(symbol) => {
                let is_there = self.module[symbol].is_defined() && !self.module[symbol].linkage.is_replaceable();
                self.module[symbol]
                    .as_variable()
                    .map_or((false, 0), |it| (it.constant, if is_there { it.size } else { 0 }))
            }
            Base::Restricted(index) => {
                let signature = self.signature();
                let is_read_only = signature.params[index as usize].flags.contains(ParamFlags::READONLY);
                (is_read_only && signature.convention == Convention::Kernel, 0)
            }
            Base::Unknown | Base::Param(_) => return access,
        };
        if access.is_plain() {
            let start = access.offset.and_then(|offset| u64::try_from(offset).ok());
            if access.size > 0 && start.is_some_and(|start| start + u64::from(access.size) <= size) {
                access.flags |= AccessFlags::DEREFERENCEABLE;
            }
            if constant {
                access.flags |= AccessFlags::INVARIANT;
            }
        }
        access
    }

    /// The access to a value of type `ty`.
    #[inline]
    fn typed_access(&self, ty: Ty, address: Operand, options: &MemoryOptions) -> Result<Access> {
        if !address.ty().is_pointer() || address.ty().is_vector() {
            return Err(self.not_a_pointer(address.ty()));
        }
        let layout = self.types.layout(ty, self.out.origin)?;
        let is_atomic = options.ordering != Ordering::NotAtomic;
        let size = match ty {
            Ty::Plain(ty) if is_atomic && (ty.bits() < u8::BITS || !ty.bits().is_power_of_two()) => {
                return Err(self.invalid("the bytes of an atomic access number a power of two"));
            }
            Ty::Plain(ty) => ty.bytes(),
            _ if is_atomic => return Err(self.invalid("an aggregate cannot be atomic")),
            _ => layout.size as u32,
        };
        Ok(self.access(address, size, options.align.unwrap_or(layout.align), options))
    }

    pub fn load(&mut self, ty: Ty, address: Operand, options: &MemoryOptions) -> Result<Val> {
        let mut access = self.reading(self.typed_access(ty, address, options)?);
        if let Ty::Plain(ty) = ty {
            access.leading_zeros = if ty.is_int() && !ty.is_vector() { options.notes.leading_zeros } else { 0 };
            return Ok(self.out.load(ty, address, access).into());
        }
        self.generate(ty, |this, ty, offset| {
            let address = this.out.offset_address(address, offset);
            this.out.load(ty, address, access.piece(offset, ty.bytes()))
        })
    }

    pub fn store(&mut self, value: Val, address: Operand, options: &MemoryOptions) -> Result<()> {
        let mut access = self.typed_access(value.ty(), address, options)?;
        access.flags -= AccessFlags::INVARIANT | AccessFlags::UNCLOBBERED;
        if let Val::Plain(value) = value {
            self.out.store(address, value, access);
            return Ok(());
        }
        for (leaf, (ty, offset)) in self.leaves(value).into_iter().zip(self.leaf_types(value.ty())?) {
            let address = self.out.offset_address(address, offset);
            self.out.store(address, leaf, access.piece(offset, ty.bytes()));
        }
        Ok(())
    }

    /// An `atomicrmw`, or with [`Opcode::CMPXCHG`] a `cmpxchg`. `sources` start with the address.
    pub fn atomic(&mut self, opcode: Opcode, sources: &[Operand], options: &MemoryOptions) -> Result<Val> {
        let ty = sources[1].ty();
        let access = self.typed_access(Ty::Plain(ty), sources[0], options)?;
        let head = self.out.accessing(opcode, access);
        let result = if opcode == Opcode::CMPXCHG { self.pair(ty, Type::I1)? } else { Ty::Plain(ty) };
        self.checked(head, result, sources)
    }

    pub fn fence(&mut self, options: &MemoryOptions) {
        let access = Access::new(options.notes.fence_space, 0, Align::BYTE);
        let head =
            self.out.accessing(Opcode::FENCE, Access { ordering: options.ordering, scope: options.scope, ..access });
        self.out.emit(head, &[], &[]);
    }

    /// The next variable argument. The list at `list` is one pointer, which moves in words (AAPCS).
    pub fn va_arg(&mut self, list: Operand, ty: Type) -> Result<Val> {
        if self.types.family.is_gpu() {
            return Err(self.unsupported("variable arguments are not supported on this target"));
        }
        let (pointer, word) = (self.types.family.pointer_to(Space::FLAT), Align::of(4));
        let access = self.typed_access(Ty::Plain(pointer), list, &MemoryOptions::default())?;
        let align = self.types.family.align(ty).clamp(word, Align::of(8));
        let mut address = self.out.load(pointer, list, access);
        if align > word {
            let bits = self.reinterpret(address, pointer.as_int());
            let excess = self.out.binary_imm(Opcode::AND, bits, word.bytes().into());
            address = self.out.binary(Opcode::PTR_ADD, address, excess);
        }
        let next = self.out.binary_imm(Opcode::PTR_ADD, address, word.round_up(ty.bytes().into()).cast_signed());
        self.out.store(list, next, access);
        self.load(Ty::Plain(ty), address, &MemoryOptions { align: Some(word), ..MemoryOptions::default() })
    }
}
