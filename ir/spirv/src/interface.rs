//! The variables of a module: the kernel's parameters, its built-in inputs and its work-group memory.

use crate::{
    body::Pointer,
    ids::Scalars,
    module::Reader,
    types::{Kind, TypeId},
    words::Instruction,
};
use lanec_ir::{
    Access, AccessFlags, Align, Base, Block, Contents, Error, Flags, InstData, Linkage, Opcode, Operand, Ordering,
    Param, ParamFlags, Result, Scope, Space, Symbol, SymbolData, SymbolKind, Type, Variable,
};
use spirv::{BuiltIn, Decoration, StorageClass};

const BUFFER: Type = Type::pointer(Space::GLOBAL, 64);
const SHARED: Type = Type::pointer(Space::LOCAL, 32);
/// What Vulkan's drivers for these GPUs ask of the start of a buffer.
const WORD: Align = Align::of(4);
/// The widest access to work-group memory.
const QUAD: Align = Align::of(16);
/// All of a GPU's work-group memory.
const SHARED_BYTES: u32 = 64 << 10;

/// A variable that a (set, binding) backs.
#[derive(Clone, Copy, Debug)]
struct Resource<'a> {
    binding: [u32; 2],
    inst: Instruction<'a>,
    ty: TypeId,
}

impl<'a> Reader<'a> {
    /// Gives each variable its pointer, opens the entry block, and gives the kernel's parameters.
    pub(crate) fn bind_variables(&mut self, variables: &[Instruction<'a>]) -> Result<Vec<Param>> {
        let (mut resources, mut pushed, mut shared) = (Vec::new(), Vec::new(), Vec::new());
        for inst in variables {
            self.start(inst)?;
            let (ty, id) = (self.pointee(inst)?, inst.arg(1)?);
            match StorageClass::from_u32(inst.arg(2)?) {
                Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                    if !matches!(self.types[ty].kind, Kind::Struct { .. }) {
                        return Err(inst.unsupported("for an array of descriptors"));
                    }
                    let binding = [Decoration::DescriptorSet, Decoration::Binding]
                        .map(|key| self.decorations.get(id, key).unwrap_or(0));
                    resources.push(Resource { binding, inst: *inst, ty });
                }
                Some(StorageClass::PushConstant) => pushed.push((*inst, ty)),
                Some(StorageClass::Workgroup) => shared.push((*inst, ty)),
                Some(StorageClass::Private) => self.variable(inst)?,
                Some(StorageClass::Input) => self.input(inst, ty)?,
                _ => return Err(inst.unsupported("of this storage class")),
            }
        }
        self.bind_shared(&shared)?;
        resources.sort_by_key(|resource| resource.binding);
        self.bind_params(&resources, &pushed)
    }

    fn bind_params(&mut self, resources: &[Resource], pushed: &[(Instruction, TypeId)]) -> Result<Vec<Param>> {
        let (mut params, mut lengths) = (Vec::new(), Vec::new());
        self.survey.measured.sort_unstable();
        for group in resources.chunk_by(|first, second| first.binding == second.binding) {
            let is_measured =
                |resource: &Resource| self.survey.measured.binary_search(&resource.inst.operands[1]).is_ok();
            let length = group.iter().any(is_measured).then(|| self.code.func.new_value(Type::I32));
            lengths.extend(length.map(|length| (Param::from(Type::I32), length)));
            params.push(self.bind_buffer(group, params.len() as u32, length)?);
        }
        if let Some(size) = pushed.iter().map(|&(_, ty)| self.types[ty].size).max() {
            let ty = Type::pointer(Space::CONSTANT, 64);
            let (root, base) = (self.code.func.new_value(ty), Base::Param(params.len() as u32));
            let align = Align::of(BUFFER.bytes().into());
            for (inst, pointee) in pushed {
                let flags = AccessFlags::INVARIANT | AccessFlags::DEREFERENCEABLE;
                self.define_pointer(inst, Pointer { flags, ..Pointer::new(*pointee, root, base, align) })?;
            }
            params.push((Param { ty, flags: ParamFlags::BYREF, align, size, offset: 0 }, root));
        }
        let (params, values): (Vec<_>, Vec<_>) = params.into_iter().chain(lengths).unzip();
        if params.len() > InstData::MAX_RESULTS {
            return Err(Error::limit(
                self.code.origin,
                format!("a kernel may have at most {} arguments", InstData::MAX_RESULTS),
            ));
        }
        let opening = self.code.func.new_inst(Opcode::PARAMS, &values, &[], self.code.origin);
        self.code.func[Block::ENTRY].insts.insert(0, opening);
        Ok(params)
    }

    /// Binds the variables that share one (set, binding) to the parameter of this index.
    fn bind_buffer(&mut self, group: &[Resource], index: u32, length: Option<Operand>) -> Result<(Param, Operand)> {
        let root = self.code.func.new_value(BUFFER);
        let is_alone = group.iter().all(|resource| self.stated(resource, Decoration::Restrict).1);
        let is_read_only = group.iter().all(|resource| self.is_read_only(resource));
        for resource in group {
            let base = if is_alone { Base::Restricted(index) } else { Base::Param(index) };
            let mut pointer = Pointer { length, ..Pointer::new(resource.ty, root, base, WORD) };
            pointer.flags.set(AccessFlags::INVARIANT, is_read_only);
            pointer.flags.set(AccessFlags::VOLATILE, self.stated(resource, Decoration::Volatile).0);
            pointer.coherence = self.stated(resource, Decoration::Coherent).0.then_some(Scope::Device);
            self.define_pointer(&resource.inst, pointer)?;
        }
        let mut flags = ParamFlags::empty();
        flags.set(ParamFlags::NOALIAS, is_alone);
        flags.set(ParamFlags::READONLY, is_read_only);
        Ok((Param { ty: BUFFER, flags, align: WORD, ..Param::default() }, root))
    }

    /// Whether `decoration` holds for any of a buffer, and whether for all of it.
    fn stated(&self, resource: &Resource, decoration: Decoration) -> (bool, bool) {
        let (block, whole) = (&self.types[resource.ty], self.decorations.has(resource.inst.operands[1], decoration));
        let members = (0..block.count)
            .filter(|&member| self.decorations.of_member(block.id, member, decoration).is_some())
            .count();
        (whole || members > 0, whole || members == block.count as usize)
    }

    fn is_read_only(&self, resource: &Resource) -> bool {
        let is_uniform = resource.inst.operands[2] == StorageClass::Uniform as u32
            && !self.decorations.has(self.types[resource.ty].id, Decoration::BufferBlock);
        let may_change = [Decoration::Aliased, Decoration::Volatile, Decoration::Coherent]
            .iter()
            .any(|&it| self.stated(resource, it).0);
        is_uniform || (self.stated(resource, Decoration::NonWritable).1 && !may_change)
    }

    pub(crate) fn add_variable(&mut self, name: String, align: Align, variable: Variable) -> Symbol {
        let data = SymbolData::new(name, SymbolKind::Variable(variable));
        self.module.symbols.push(SymbolData { linkage: Linkage::Private, align, origin: self.code.origin, ..data })
    }

    /// Variables of block type all lie at one address. Each other has memory of its own.
    fn bind_shared(&mut self, variables: &[(Instruction, TypeId)]) -> Result<()> {
        let (blocks, others): (Vec<&(Instruction, TypeId)>, Vec<_>) =
            variables.iter().partition(|(_, ty)| self.decorations.has(self.types[*ty].id, Decoration::Block));
        let mut any_cleared = false;
        for group in others.chunks(1).chain(blocks.chunks(blocks.len().max(1))) {
            let (first, size) = (&group[0].0, group.iter().map(|(_, ty)| self.types[*ty].size).fold(1, u32::max));
            if size > SHARED_BYTES {
                return Err(Error::limit(first.origin(), format!("a group may share at most {SHARED_BYTES} bytes")));
            }
            self.start(first)?;
            let align = Align::of(size.next_power_of_two().into()).clamp(WORD, QUAD);
            let size = align.round_up(size.into());
            let variable = Variable { space: Space::LOCAL, size, constant: false, contents: Some(Contents::default()) };
            let symbol = self.add_variable(format!("shared.{}", first.operands[1]), align, variable);
            for (inst, ty) in group {
                self.define_pointer(
                    inst,
                    Pointer::new(*ty, Operand::symbol(SHARED, symbol, 0), Base::Symbol(symbol), align),
                )?;
            }
            if group.iter().any(|(inst, _)| inst.arg(3).is_ok()) {
                self.clear_shared(symbol, size as u32, align);
                any_cleared = true;
            }
        }
        if any_cleared {
            self.barrier(Some(Space::LOCAL), Ordering::AcquireRelease, Scope::Group);
        }
        Ok(())
    }

    /// Lets the whole group write zeros. Work-items that are past the end write the last piece again.
    fn clear_shared(&mut self, symbol: Symbol, size: u32, align: Align) {
        let (piece, items) = (align.bytes(), self.group_size.iter().product::<u32>());
        let zero = Operand::constant(if align == WORD { Type::I32 } else { Type::I32.vector(piece / WORD.bytes()) }, 0);
        let index = self.local_index();
        for first in (0..size / piece).step_by(items as usize) {
            let left = size / piece - first;
            let index = if left < items { self.code.with_int(Opcode::UMIN, index, (left - 1).into()) } else { index };
            let offset = self.code.with_int(Opcode::SHL.with_flags(Flags::NUW), index, piece.ilog2().into());
            let mut builder = self.code.builder();
            let start = builder.binary(
                Opcode::PTR_ADD.with_flags(Pointer::IN_BOUNDS),
                Operand::symbol(SHARED, symbol, 0),
                offset,
            );
            let address = builder.offset_address(start, first * piece);
            builder.store(
                address,
                zero,
                Access { base: Base::Symbol(symbol), ..Access::new(Space::LOCAL, piece, align) },
            );
        }
    }

    /// An input is a private variable that starts with the built-in's value.
    fn input(&mut self, inst: &Instruction, ty: TypeId) -> Result<()> {
        let pointer = self.slot(ty);
        // One that is no built-in belongs to another stage's entry point.
        if let Some(built_in) = self.decorations.get(inst.arg(1)?, Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            let scalars =
                self.built_in(built_in).ok_or_else(|| inst.unsupported(&format!("for the built-in {built_in:?}")))?;
            let lane = self.types[ty].lane;
            inst.require(lane.is_int())?;
            let scalars: Scalars = scalars.into_iter().map(|scalar| self.code.resize(scalar, lane, false)).collect();
            self.store(inst, pointer, &scalars)?;
        }
        self.define_pointer(inst, pointer)
    }

    fn launch(&mut self, opcode: Opcode, dimension: usize) -> Operand {
        if opcode == Opcode::LOCAL_ID && self.group_size[dimension] == 1 {
            return Operand::i32(0);
        }
        self.code.builder().op(opcode, Type::I32, &[Operand::i32(dimension as i32)])
    }

    /// `high * length + low`, which does not wrap.
    fn index(&mut self, high: Operand, length: u32, low: Operand) -> Operand {
        let start = self.code.with_int(Opcode::MUL.with_flags(Flags::NUW), high, length.into());
        self.code.op(Opcode::ADD.with_flags(Flags::NUW), Type::I32, &[start, low])
    }

    fn local_index(&mut self) -> Operand {
        let [x, y, z] = [0, 1, 2].map(|dimension| self.launch(Opcode::LOCAL_ID, dimension));
        let row = self.index(z, self.group_size[1], y);
        self.index(row, self.group_size[0], x)
    }

    fn built_in(&mut self, built_in: BuiltIn) -> Option<Scalars> {
        let items: u32 = self.group_size.iter().product();
        let scalar = match built_in {
            BuiltIn::LocalInvocationId => {
                return Some((0..3).map(|axis| self.launch(Opcode::LOCAL_ID, axis)).collect());
            }
            BuiltIn::WorkgroupId => return Some((0..3).map(|axis| self.launch(Opcode::GROUP_ID, axis)).collect()),
            BuiltIn::NumWorkgroups => return Some((0..3).map(|axis| self.launch(Opcode::GROUP_COUNT, axis)).collect()),
            BuiltIn::WorkgroupSize => {
                return Some(self.group_size.iter().map(|&length| Operand::i32(length.cast_signed())).collect());
            }
            BuiltIn::GlobalInvocationId => {
                let global = |axis| {
                    let (group, local) = (self.launch(Opcode::GROUP_ID, axis), self.launch(Opcode::LOCAL_ID, axis));
                    self.index(group, self.group_size[axis], local)
                };
                return Some((0..3).map(global).collect());
            }
            BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupLtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupGeMask => return Some(self.mask_built_in(built_in)),
            BuiltIn::LocalInvocationIndex => self.local_index(),
            BuiltIn::SubgroupLocalInvocationId => self.code.lane_id(),
            BuiltIn::SubgroupSize => self.code.wave_size(),
            BuiltIn::SubgroupId => {
                let (index, lanes) = (self.local_index(), self.code.wave_size());
                let shift = self.code.same(Opcode::CTTZ, [lanes]);
                let wave = self.code.same(Opcode::LSHR, [index, shift]);
                self.code.builder().unary(Opcode::READ_FIRST_LANE, wave)
            }
            BuiltIn::NumSubgroups => {
                let lanes = self.code.wave_size();
                let shift = self.code.same(Opcode::CTTZ, [lanes]);
                let last = self.code.same(Opcode::LSHR, [Operand::i32((items - 1).cast_signed()), shift]);
                self.code.with_int(Opcode::ADD, last, 1)
            }
            BuiltIn::DeviceIndex => Operand::i32(0),
            _ => return None,
        };
        Some(Scalars::from_elem(scalar, 1))
    }
}
