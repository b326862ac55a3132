//! Pointers, variables, loads and stores.

use crate::{
    code::Code,
    ids::{Meaning, Scalars, not_a},
    module::Reader,
    types::{Kind, MatrixLayout, Run, TypeId, pointer_type},
    words::Instruction,
};
use lanec_ir::{
    Access, AccessFlags, Align, Base, Contents, Flags, Opcode, Operand, Ordering, Result, Scope, SlotData, Space, Type,
    Variable,
};
use spirv::{Decoration, MemoryAccess, Op, StorageClass};

/// A pointer, kept as `root + variable + constant` until it is used. So an access gets the form that the
/// hardware adds up: a base, a 32-bit offset and an immediate.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub pointee: TypeId,
    pub root: Operand,
    pub variable: Option<Operand>,
    pub constant: u32,
    pub base: Base,
    /// That of `root + variable`.
    pub align: Align,
    pub flags: AccessFlags,
    /// Those who must see its accesses, if they may not stay in a cache.
    pub coherence: Option<Scope>,
    pub matrix: MatrixLayout,
    /// The bytes of its buffer, if the kernel asks for them.
    pub length: Option<Operand>,
}

impl Pointer {
    /// An index within its array is not negative, and no buffer is larger than 4 GiB.
    pub const IN_BOUNDS: Flags = Flags::INBOUNDS.union(Flags::NUW).union(Flags::NSW);

    pub fn new(pointee: TypeId, root: Operand, base: Base, align: Align) -> Self {
        let (flags, matrix) = (AccessFlags::empty(), MatrixLayout::default());
        Self { pointee, root, variable: None, constant: 0, base, align, flags, coherence: None, matrix, length: None }
    }

    /// The address `offset` bytes further on.
    #[inline]
    pub fn address(&self, offset: u32, code: &mut Code) -> Operand {
        let mut start = self.root;
        if let Some(variable) = self.variable {
            let bytes = code.resize(variable, start.ty().as_int(), false);
            start = code.builder().binary(Opcode::PTR_ADD.with_flags(Self::IN_BOUNDS), start, bytes);
        }
        code.builder().offset_address(start, self.constant.wrapping_add(offset))
    }

    /// The access to a `ty` that lies `offset` bytes further on.
    #[inline]
    pub fn access(&self, offset: u32, ty: Type) -> Access {
        let offset = self.constant.wrapping_add(offset);
        let align = self.align.at(offset.into()).max(Align::of(ty.lane().bytes().into()));
        let mut access =
            Access { base: self.base, flags: self.flags, ..Access::new(self.root.ty().space(), ty.bytes(), align) };
        access.offset = i32::try_from(offset).ok().filter(|_| self.variable.is_none() && self.base != Base::Unknown);
        if let Some(scope) = self.coherence {
            (access.ordering, access.scope) = (Ordering::Relaxed, scope);
        }
        access
    }

    /// The types and offsets of the accesses for `run`. Private memory is best split, and only a scalar is atomic.
    #[inline]
    fn pieces(&self, run: Run) -> impl Iterator<Item = (Type, u32)> + use<> {
        let is_whole = run.count > 1
            && self.coherence.is_none()
            && !matches!(self.root.ty().space(), Space::PRIVATE | Space::CONSTANT);
        let (ty, count) = if is_whole { (run.lane.vector(run.count), 1) } else { (run.lane, run.count) };
        (0..count).map(move |index| (ty, run.offset.wrapping_add(index * ty.bytes())))
    }
}

impl Reader<'_> {
    /// The type that the result of `inst` points at.
    pub(crate) fn pointee(&self, inst: &Instruction) -> Result<TypeId> {
        match self.types[self.result_type(inst)?].kind {
            Kind::Pointer { pointee, .. } => self.ty(inst, pointee),
            _ => Err(inst.mismatch()),
        }
    }

    #[inline]
    pub(super) fn pointer(&self, inst: &Instruction, id: u32) -> Result<Pointer> {
        match self.ids.get(id) {
            Some(Meaning::Pointer(index)) => Ok(self.ids.pointers[index as usize]),
            Some(Meaning::Value { ty, start }) if let Kind::Pointer { pointee, .. } = self.types[ty].kind => {
                let root = self.ids.scalars[start as usize];
                inst.require(root.ty() == self.types[ty].lane)?;
                Ok(Pointer::new(self.ty(inst, pointee)?, root, Base::Unknown, Align::BYTE))
            }
            _ => Err(not_a(inst, id, "a pointer")),
        }
    }

    #[inline]
    pub(crate) fn define_pointer(&mut self, inst: &Instruction, pointer: Pointer) -> Result<()> {
        self.ids.pointers.push(pointer);
        self.steps += size_of::<Pointer>() / size_of::<Operand>();
        self.ids.set(inst, inst.arg(1)?, Meaning::Pointer(self.ids.pointers.len() as u32 - 1))
    }

    /// A new stack slot for a `ty`.
    pub(crate) fn slot(&mut self, ty: TypeId) -> Pointer {
        let (size, align) = (self.types[ty].size.max(1), self.types[ty].align.max(Align::of(4)));
        let slot = self.code.func.slots.push(SlotData::new(size, align));
        let address = pointer_type(StorageClass::Function).expect("every shader has this class");
        Pointer::new(ty, Operand::slot(address, slot, 0), Base::Slot(slot), align)
    }

    /// A variable of a function, or a private one of the module.
    pub(crate) fn variable(&mut self, inst: &Instruction) -> Result<()> {
        let ty = self.pointee(inst)?;
        if let Some(constant) = self.survey.table(inst.arg(1)?)
            && let Some(table) = self.table(inst, ty, constant)?
        {
            return self.define_pointer(inst, table);
        }
        let pointer = self.slot(ty);
        if let Some(&initial) = inst.rest(3).first() {
            let scalars = self.scalars(inst, initial)?;
            self.store(inst, pointer, &scalars)?;
        }
        self.define_pointer(inst, pointer)
    }

    /// A pointer to the value `constant` of type `ty` in constant memory, unless that would be mostly padding.
    fn table(&mut self, inst: &Instruction, ty: TypeId, constant: u32) -> Result<Option<Pointer>> {
        let (data, align) = (self.types[ty], self.types[ty].align.max(Align::of(16)));
        if self.value(inst, constant)?.0 != ty
            || u64::from(data.size) > u64::from(data.scalars) * size_of::<Operand>() as u64
        {
            return Ok(None);
        }
        if !self.tables.contains_key(&constant) {
            let (mut scalars, mut bytes) = (self.scalars(inst, constant)?.into_iter(), vec![0; data.size as usize]);
            self.types.runs(ty, 0, MatrixLayout::default(), &mut |run| {
                let lanes = bytes
                    .get_mut(run.offset as usize..)
                    .unwrap_or_default()
                    .chunks_exact_mut(run.lane.bytes() as usize);
                for (lane, scalar) in lanes.take(run.count as usize).zip(&mut scalars) {
                    lane.copy_from_slice(&scalar.as_const().unwrap_or(0).to_le_bytes()[..lane.len()]);
                }
            });
            let (size, contents) = (align.round_up(data.size.into()), Some(Contents { bytes, addresses: Vec::new() }));
            let symbol = self.add_variable(
                format!("table.{constant}"),
                align,
                Variable { space: Space::CONSTANT, size, constant: true, contents },
            );
            self.tables.insert(constant, symbol);
        }
        let symbol = self.tables[&constant];
        let root = Operand::symbol(Type::pointer(Space::CONSTANT, 64), symbol, 0);
        Ok(Some(Pointer { flags: AccessFlags::INVARIANT, ..Pointer::new(ty, root, Base::Symbol(symbol), align) }))
    }

    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Result<()> {
        let (mut pointer, mut first) = (self.pointer(inst, inst.arg(2)?)?, 3);
        if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            let (index, stride) = (self.scalar(inst, first, Type::is_int)?, self.pointer_stride(inst, 2, pointer)?);
            pointer = self.step_freely(pointer, index, stride);
            first += 1;
        }
        for position in first..inst.operands.len() {
            let index = self.scalar(inst, position, Type::is_int)?;
            if let Some((element, stride)) = self.types.element(pointer.pointee, pointer.matrix) {
                pointer = Pointer { pointee: element, ..self.step(pointer, index, stride) };
                continue;
            }
            let member = index
                .as_const()
                .and_then(|index| self.types.member(pointer.pointee, index.try_into().ok()?, pointer.matrix));
            let member = member.ok_or_else(|| inst.invalid("names a member that is not there"))?;
            (pointer.pointee, pointer.matrix, pointer.constant) =
                (member.ty, member.matrix, pointer.constant.wrapping_add(member.offset));
        }
        self.define_pointer(inst, pointer)
    }

    /// The distance between the elements that `pointer`, the operand at `index`, points among.
    fn pointer_stride(&self, inst: &Instruction, index: usize, pointer: Pointer) -> Result<u32> {
        let ty = self.value(inst, inst.arg(index)?).map_or(inst.arg(0)?, |(ty, _)| self.types[ty].id);
        let pointee = &self.types[pointer.pointee];
        Ok(self
            .decorations
            .get(ty, Decoration::ArrayStride)
            .unwrap_or(pointee.align.round_up(pointee.size.into()) as u32))
    }

    /// `pointer` moved on to the element `index` of an array.
    #[inline]
    fn step(&mut self, mut pointer: Pointer, index: Operand, stride: u32) -> Pointer {
        // An address from elsewhere may lead into an array of any length.
        if pointer.base == Base::Unknown && pointer.root.ty().bits() > u32::BITS {
            return self.step_freely(pointer, index, stride);
        }
        if let Some(index) = index.as_const() {
            pointer.constant = pointer.constant.wrapping_add((index as u32).wrapping_mul(stride));
            pointer
                .flags
                .set(AccessFlags::DEREFERENCEABLE, pointer.flags.contains(AccessFlags::DEREFERENCEABLE) && index == 0);
            return pointer;
        }
        let index = self.code.resize(index, Type::I32, true);
        let bytes = self.scale(index, stride, Flags::NUW);
        pointer.variable = Some(
            pointer
                .variable
                .map_or(bytes, |sum| self.code.op(Opcode::ADD.with_flags(Flags::NUW), Type::I32, &[sum, bytes])),
        );
        Pointer {
            align: pointer.align.at(stride.into()),
            flags: pointer.flags - AccessFlags::DEREFERENCEABLE,
            ..pointer
        }
    }

    /// `pointer` moved by `index` strides, in either direction.
    fn step_freely(&mut self, pointer: Pointer, index: Operand, stride: u32) -> Pointer {
        let start = pointer.address(0, &mut self.code);
        let index = self.code.resize(index, start.ty().as_int(), true);
        let bytes = self.scale(index, stride, Flags::empty());
        let root = self.code.builder().binary(Opcode::PTR_ADD, start, bytes);
        let (flags, align) =
            (pointer.flags - AccessFlags::DEREFERENCEABLE, pointer.align.at(pointer.constant.into()).at(stride.into()));
        Pointer { root, variable: None, constant: 0, base: Base::Unknown, flags, align, ..pointer }
    }

    fn scale(&mut self, index: Operand, stride: u32, flags: Flags) -> Operand {
        match stride {
            1 => index,
            _ if stride.is_power_of_two() => {
                self.code.with_int(Opcode::SHL.with_flags(flags), index, stride.ilog2().into())
            }
            _ => self.code.with_int(Opcode::MUL.with_flags(flags), index, stride.into()),
        }
    }

    pub(super) fn pointer_difference(&mut self, inst: &Instruction) -> Result<()> {
        let ((ty, _), [first, second]) = (self.result_shape(inst)?, inst.args(2)?);
        let (first, second) = (self.pointer(inst, first)?, self.pointer(inst, second)?);
        inst.require(ty.is_int() && first.root.ty() == second.root.ty())?;
        let stride = self.pointer_stride(inst, 2, first)?;
        let addresses = [first, second].map(|pointer| {
            let address = pointer.address(0, &mut self.code);
            self.code.bitcast(address, address.ty().as_int())
        });
        let bytes = self.code.same(Opcode::SUB, addresses);
        let count = self.code.with_int(Opcode::SDIV, bytes, stride.max(1).into());
        let count = self.code.resize(count, ty, true);
        self.define(inst, &[count])
    }

    pub(super) fn array_length(&mut self, inst: &Instruction) -> Result<()> {
        let [pointer, member] = inst.args(2)?;
        let pointer = self.pointer(inst, pointer)?;
        let bytes = pointer.length.ok_or_else(|| inst.unsupported("of anything but a buffer's own variable"))?;
        let member = self.types.member(pointer.pointee, member, pointer.matrix).ok_or_else(|| inst.mismatch())?;
        let (_, stride) = self.types.element(member.ty, member.matrix).ok_or_else(|| inst.mismatch())?;
        let bytes = self.code.with_int(Opcode::USUB_SAT, bytes, member.offset.into());
        let count = self.code.with_int(Opcode::UDIV, bytes, stride.max(1).into());
        self.define(inst, &[count])
    }

    /// The pointer at `index`, with what the memory operands from index `first` on say of the access.
    #[inline]
    fn accessed(&self, inst: &Instruction, index: usize, first: usize) -> Result<Pointer> {
        let mut pointer = self.pointer(inst, inst.arg(index)?)?;
        let Some(access) = inst.rest(first).first().map(|&bits| MemoryAccess::from_bits_retain(bits)) else {
            return Ok(pointer);
        };
        for (stated, flag) in
            [(MemoryAccess::VOLATILE, AccessFlags::VOLATILE), (MemoryAccess::NONTEMPORAL, AccessFlags::NONTEMPORAL)]
        {
            pointer.flags.set(flag, pointer.flags.contains(flag) || access.contains(stated));
        }
        let is_aligned = access.contains(MemoryAccess::ALIGNED);
        if is_aligned {
            pointer.align =
                pointer.align.max(Align::of(inst.arg(first + 1)?.max(1).into()).at(pointer.constant.into()));
        }
        if access.intersects(MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE)
            && pointer.root.ty().space() == Space::GLOBAL
        {
            pointer.coherence = Some(self.scope(inst, first + 1 + usize::from(is_aligned))?);
            pointer.flags -= AccessFlags::INVARIANT;
        }
        Ok(pointer)
    }

    fn load(&mut self, inst: &Instruction, pointer: Pointer) -> Result<Scalars> {
        let mut scalars = Scalars::new();
        self.types.runs(self.value_type(inst, pointer.pointee)?, 0, pointer.matrix, &mut |run| {
            for (ty, offset) in pointer.pieces(run) {
                let address = pointer.address(offset, &mut self.code);
                let loaded = self.code.builder().load(ty, address, pointer.access(offset, ty));
                self.code.unpack(loaded, &mut scalars);
            }
        });
        Ok(scalars)
    }

    pub(crate) fn store(&mut self, inst: &Instruction, pointer: Pointer, mut scalars: &[Operand]) -> Result<()> {
        inst.require(scalars.len() == self.types[pointer.pointee].scalars as usize)?;
        if pointer.flags.contains(AccessFlags::INVARIANT) {
            // A table already holds the only value that is ever stored in it.
            return if matches!(pointer.base, Base::Symbol(_)) {
                Ok(())
            } else {
                Err(inst.invalid("writes memory that is read-only"))
            };
        }
        let mut types_fit = true;
        self.types.runs(pointer.pointee, 0, pointer.matrix, &mut |run| {
            for (ty, offset) in pointer.pieces(run) {
                let lanes = scalars.split_off(..ty.lanes() as usize).expect("the scalars were counted");
                types_fit &= lanes.iter().all(|lane| lane.ty() == run.lane);
                let (value, address) = (self.code.pack(lanes), pointer.address(offset, &mut self.code));
                self.code.builder().store(address, value, pointer.access(offset, ty));
            }
        });
        inst.require(types_fit)
    }

    pub(super) fn load_instruction(&mut self, inst: &Instruction) -> Result<()> {
        let scalars = self.load(inst, self.accessed(inst, 2, 3)?)?;
        self.define(inst, &scalars)
    }

    pub(super) fn store_instruction(&mut self, inst: &Instruction) -> Result<()> {
        let scalars = self.scalars(inst, inst.arg(1)?)?;
        self.store(inst, self.accessed(inst, 0, 2)?, &scalars)
    }

    pub(super) fn copy_memory(&mut self, inst: &Instruction) -> Result<()> {
        // A second set of memory operands, if there is one, is the source's.
        let with_operands =
            MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let second = 3 + inst.rest(2).first().map_or(0, |bits| (bits & with_operands.bits()).count_ones() as usize);
        let scalars =
            self.load(inst, self.accessed(inst, 1, if second < inst.operands.len() { second } else { 2 })?)?;
        self.store(inst, self.accessed(inst, 0, 2)?, &scalars)
    }
}
