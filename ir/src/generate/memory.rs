//! Random accesses. No two work-items race, so their order never shows.

use super::{
    choices::LARGEST_VALUE,
    kernel::{COUNTER_BYTES, Generator, INPUT_BYTES, OWN_BYTES},
};
use crate::{
    Access, AccessFlags, Align, Contents, Flags, Linkage, Module, Opcode, Operand, Ordering, Scope, SlotData, Space,
    StoredAddress, SymbolData, SymbolKind, Type, Variable,
};

/// The bytes that each work-item has to itself in the private and local spaces, and for scribbling in its output.
const SCRATCH_BYTES: u32 = 64;
const BEST_ALIGNMENT: u32 = 16;

/// Some bytes of memory, aligned to [`BEST_ALIGNMENT`].
#[derive(Clone, Copy)]
struct Region {
    start: Operand,
    bytes: u32,
}

/// The memory of a kernel.
#[derive(Clone)]
pub(super) struct Regions {
    input: Region,
    /// A constant variable, or the input again.
    table: Region,
    /// A variable that holds the table's address.
    link: Option<Operand>,
    output: Operand,
    /// Where the next result goes in the output.
    next_output: u32,
    counters: Operand,
    /// What this work-item may read and write.
    own: Vec<Region>,
    /// The local memory of the next work-item of the group.
    neighbour: Option<Region>,
}

impl Generator<'_, '_, '_> {
    fn regions(&mut self) -> &mut Regions {
        self.regions.as_mut().expect("only kernels access memory")
    }

    /// The address `index * stride` bytes after `start`.
    pub fn element(&mut self, start: Operand, index: Operand, stride: u32) -> Operand {
        if let Some(index) = index.as_const() {
            return self.builder.offset_address(start, index as u32 * stride);
        }
        let index = self.builder.cast(Opcode::ZEXT, start.ty().as_int(), index);
        let offset = self.builder.binary_imm(Opcode::MUL.with_flags(Flags::NUW | Flags::NSW), index, stride.into());
        self.builder.binary(Opcode::PTR_ADD.with_flags(Flags::INBOUNDS | Flags::NUW | Flags::NSW), start, offset)
    }

    pub fn set_up_memory(&mut self, module: &mut Module, item: Operand, group: Operand, group_size: u32) {
        let (params, is_gpu) = (self.builder.func.params().to_vec(), self.choices.settings.is_gpu());
        let first = self.builder.binary_imm(Opcode::MUL, group, group_size.into());
        let index = self.builder.binary(Opcode::ADD, first, item);
        let (input, output) =
            (Region { start: params[0], bytes: INPUT_BYTES }, self.element(params[1], index, OWN_BYTES));
        let scratch = |start| Region { start, bytes: SCRATCH_BYTES };
        let (mut own, mut neighbour) = (vec![scratch(output)], None);
        if self.choices.one_in(3) {
            let slot = self.builder.func.slots.push(SlotData::new(SCRATCH_BYTES, Align::of(BEST_ALIGNMENT.into())));
            own.push(scratch(Operand::slot(
                Type::pointer(if is_gpu { Space::PRIVATE } else { Space::FLAT }, 32),
                slot,
                0,
            )));
        }
        if is_gpu && self.choices.one_in(3) {
            let size = (group_size * SCRATCH_BYTES).into();
            let variable = Variable { space: Space::LOCAL, size, constant: false, contents: Some(Contents::default()) };
            let symbol = add_variable(module, "shared", variable);
            let start = Operand::symbol(Type::pointer(Space::LOCAL, 32), symbol, 0);
            let next = self.builder.binary_imm(Opcode::ADD, item, 1);
            let next = self.index_below(next, group_size);
            neighbour = Some(scratch(self.element(start, next, SCRATCH_BYTES)));
            own.push(scratch(self.element(start, item, SCRATCH_BYTES)));
        }
        for region in &own[1..] {
            let [to, from] =
                [region.start, input.start].map(|start| (start, access(start, SCRATCH_BYTES, BEST_ALIGNMENT)));
            self.copy(Opcode::MEMCPY, to, from, Operand::i32(SCRATCH_BYTES as i32));
        }
        if self.choices.settings.flat_pointers && self.choices.one_in(3) {
            own.push(scratch(self.flat_pointer(&own)));
        }
        let table = if self.choices.one_in(4) { self.constant_table(module) } else { input };
        let link = table.start.as_symbol().filter(|_| !is_gpu).map(|target| add_link(module, table.start.ty(), target));
        self.regions = Some(Regions {
            table,
            link,
            input,
            output,
            next_output: SCRATCH_BYTES,
            counters: params[2],
            own,
            neighbour,
        });
    }

    /// A flat pointer to one of two regions, which may be in different spaces.
    fn flat_pointer(&mut self, regions: &[Region]) -> Operand {
        let flat = Type::pointer(Space::FLAT, self.choices.settings.pointer.bits());
        let [first, second] =
            [(); 2].map(|()| self.builder.cast(Opcode::SPACE_CAST, flat, self.choices.among(regions).start));
        let condition = self.condition();
        self.builder.select(condition, first, second)
    }

    fn constant_table(&mut self, module: &mut Module) -> Region {
        let bytes = super::seeded_bytes(self.choices.below(u8::MAX.into()).into())[..SCRATCH_BYTES as usize].to_vec();
        let space = if self.choices.settings.is_gpu() { Space::CONSTANT } else { Space::FLAT };
        let contents = Some(Contents { bytes, addresses: Vec::new() });
        let symbol =
            add_variable(module, "table", Variable { space, size: SCRATCH_BYTES.into(), constant: true, contents });
        Region {
            start: Operand::symbol(Type::pointer(space, self.choices.settings.pointer.bits()), symbol, 0),
            bytes: SCRATCH_BYTES,
        }
    }

    /// Reads or writes the element that a loop's `counter`, which stays below 16, names.
    pub fn stream(&mut self, counter: Operand) {
        let (ty, regions) = (self.choices.among(&[Type::I32, Type::I16, Type::I8]), self.regions().clone());
        let (from, to) =
            (self.choices.among(&[regions.input, regions.table, regions.own[0]]), self.choices.among(&regions.own));
        let [from, to] = [from, to].map(|region| self.element(region.start, counter, ty.bytes()));
        let loaded = self.builder.load(ty, from, access(from, ty.bytes(), ty.bytes()));
        self.pool.push(loaded);
        let stored = self.value(ty);
        self.builder.store(to, stored, access(to, ty.bytes(), ty.bytes()));
    }

    /// A word of this work-item's own memory, which has just been written.
    pub fn new_cell(&mut self) -> (Operand, Access) {
        let own = self.regions().own.clone();
        let region = self.choices.among(&own);
        let ((address, access), value) = (self.place(region, 4, Some(4)), self.value(Type::I32));
        self.builder.store(address, value, access);
        (address, access)
    }

    /// Adds to a cell, as a loop does that keeps its sum in memory.
    pub fn update_cell(&mut self, (address, access): (Operand, Access)) {
        let (old, term) = (self.builder.load(Type::I32, address, access), self.value(Type::I32));
        let new = self.builder.binary(Opcode::ADD, old, term);
        self.builder.store(address, new, access);
        self.offer(old);
    }

    /// Reads the table through the address that a variable holds.
    fn follow(&mut self, link: Operand) -> Operand {
        let size = link.ty().bytes();
        let start = self.builder.load(link.ty(), link, access(link, size, size));
        let address = self.builder.offset_address(start, self.choices.below(3) * size);
        self.builder.load(link.ty().as_int(), address, access(address, size, size))
    }

    /// Loads and stores at small distances from one address, which may be merged or forwarded.
    fn neighbours(&mut self, region: Region) -> Vec<Operand> {
        let ((start, whole), mut loaded) = (self.place(region, LARGEST_VALUE, None), Vec::new());
        let (ty, mostly_loads) =
            (self.choices.among(&[Type::I32, Type::I32, Type::I16, Type::I8, Type::I64]), self.choices.one_in(2));
        for step in 0..2 + self.choices.below(5) {
            let index = if self.choices.one_in(4) { self.choices.below(8) } else { step };
            let offset = index * ty.bytes() % LARGEST_VALUE;
            let (address, access) = (self.builder.offset_address(start, offset), whole.piece(offset, ty.bytes()));
            if mostly_loads != self.choices.one_in(5) {
                loaded.push(self.builder.load(ty, address, access));
            } else {
                let value = self.value(ty);
                self.builder.store(address, value, access);
            }
        }
        loaded
    }

    /// A place for `size` bytes in `region`, at a multiple of `align` or, if that is `None`, of anything.
    fn place(&mut self, region: Region, size: u32, align: Option<u32>) -> (Operand, Access) {
        let natural = size.next_power_of_two().min(BEST_ALIGNMENT);
        let align = align.unwrap_or_else(|| self.choices.among(&[natural, natural, natural, 4, 2, 1, natural, 16]));
        let index = match self.choices.below(3) {
            0 => self.choices.constant(Type::I32),
            1 => self.uniform_value(),
            _ => self.index(),
        };
        let index = self.index_below(index, 1 << ((region.bytes - size) / align + 1).ilog2());
        let address = self.element(region.start, index, align);
        let flags = if self.choices.one_in(16) { AccessFlags::VOLATILE } else { AccessFlags::empty() };
        (address, Access { flags, ..access(address, size, align) })
    }

    /// An `i32` that exists already.
    fn index(&mut self) -> Operand {
        let words: Vec<Operand> = self.pool.iter().copied().filter(|value| value.ty() == Type::I32).collect();
        self.choices.among(&words)
    }

    fn load(&mut self, region: Region, ty: Type) -> Operand {
        // The bits that pad a value in memory have to be its own.
        let whole = if ty.bits().is_multiple_of(u8::BITS) { ty } else { Type::int(ty.bytes() * u8::BITS) };
        let (address, access) = self.place(region, ty.bytes(), None);
        let mut value = self.builder.load(whole, address, access);
        if whole != ty {
            let bits = self.builder.op(Opcode::TRUNC, Type::int(ty.bits()), &[value]);
            value = self.builder.cast(Opcode::BITCAST, ty, bits);
        }
        self.tamed(value)
    }

    pub fn load_input(&mut self, ty: Type) -> Operand {
        let Regions { input, table, .. } = *self.regions();
        let region = self.choices.among(&[input, input, table]);
        self.load(region, ty)
    }

    /// The address and alignment of the next `size` bytes of the output. When that is full, it starts again.
    pub fn reserve_output(&mut self, size: u32) -> (Operand, u32) {
        let (align, regions) = (size.next_power_of_two().clamp(4, BEST_ALIGNMENT), self.regions());
        let offset = Some(regions.next_output.next_multiple_of(align)).filter(|offset| offset + size <= OWN_BYTES);
        let (output, offset) = (regions.output, offset.unwrap_or(SCRATCH_BYTES));
        regions.next_output = offset + size;
        (self.builder.offset_address(output, offset), align)
    }

    /// Stores the values that nothing has read, but for the newest `spared`.
    pub fn output_unread(&mut self, spared: usize) {
        if self.regions.is_none() {
            return;
        }
        let unread = std::mem::take(&mut self.unread);
        for &value in &unread[..unread.len().saturating_sub(spared)] {
            let (value, size) = (self.settled(value), value.ty().bytes());
            let (address, align) = self.reserve_output(size);
            self.builder.store(address, value, access(address, size, align));
        }
    }

    /// Gives what it loads.
    pub fn memory_operation(&mut self) -> Vec<Operand> {
        let (own, ty) = (self.regions().own.clone(), self.choices.ty());
        let region = self.choices.among(&own);
        match self.choices.below(12) {
            10 if let Some(link) = self.regions().link => return vec![self.follow(link)],
            0..3 => return vec![self.load(region, ty)],
            3 => return vec![self.load_input(ty)],
            4 => return self.atomic(region),
            5 => self.count(),
            8 | 9 => return self.neighbours(region),
            6 => self.block_operation(region),
            7 if ty.is_vector() && ty.lane_bits().is_multiple_of(u8::BITS) => return self.masked(region, ty),
            _ => {
                let (value, (address, access)) = (self.value(ty), self.place(region, ty.bytes(), None));
                let value = self.settled(value);
                self.builder.store(address, value, access);
            }
        }
        Vec::new()
    }

    fn masked(&mut self, region: Region, ty: Type) -> Vec<Operand> {
        let (value, mask) = (self.value(ty), self.value(ty.with_lane(Type::I1)));
        let (value, (mut address, mut access)) = (self.settled(value), self.place(region, ty.bytes(), None));
        let mut opcodes = [Opcode::MASKED_LOAD, Opcode::MASKED_STORE];
        if ty.lane().bytes().is_power_of_two() && self.choices.one_in(3) {
            let size = ty.lane().bytes();
            let places: Vec<Operand> = (0..ty.lanes()).map(|_| self.place(region, size, Some(size)).0).collect();
            access = Access { size: 0, align: Align::of(size.into()), ..access };
            address = self.builder.op(Opcode::BUILD, address.ty().vector(ty.lanes()), &places);
            opcodes = [Opcode::GATHER, Opcode::SCATTER];
        }
        if self.choices.one_in(2) {
            let head = self.builder.accessing(opcodes[1], access);
            self.builder.emit(head, &[], &[address, value, mask]);
            return Vec::new();
        }
        let head = self.builder.accessing(opcodes[0], access);
        let loaded = self.builder.op(head, ty, &[address, mask, value]);
        vec![self.tamed(loaded)]
    }

    fn copy(&mut self, opcode: Opcode, to: (Operand, Access), from: (Operand, Access), size: Operand) {
        let head = self.builder.accessing(opcode, to.1);
        self.builder.func.accesses.push(from.1);
        self.builder.emit(head, &[], &[to.0, from.0, size]);
    }

    fn block_operation(&mut self, region: Region) {
        let size = if self.choices.one_in(3) { self.value(Type::I32) } else { self.choices.constant(Type::I32) };
        let size = self.index_below(size, LARGEST_VALUE);
        let most = size.as_const().map_or(LARGEST_VALUE, |size| size.max(1) as u32);
        let (to, input) = (self.place(region, most, None), self.regions().input);
        match self.choices.among(&[(Opcode::MEMCPY, input), (Opcode::MEMMOVE, region), (Opcode::MEMSET, region)]) {
            (Opcode::MEMSET, _) => {
                let (head, byte) = (self.builder.accessing(Opcode::MEMSET, to.1), self.value(Type::I8));
                self.builder.emit(head, &[], &[to.0, byte, size]);
            }
            (opcode, source) => {
                let from = self.place(source, most, None);
                self.copy(opcode, to, from, size);
            }
        }
    }

    /// An atomic update of this work-item's own memory.
    fn atomic(&mut self, region: Region) -> Vec<Operand> {
        // Flat atomics do not reach private memory.
        if region.start.ty().space() != self.choices.settings.pointer.space()
            && region.start.ty().space() == Space::FLAT
        {
            return Vec::new();
        } else if self.choices.one_in(5) {
            return vec![self.float_atomic(region)];
        }
        let widest = if self.choices.settings.wide_atomics { Type::I64 } else { Type::I32 };
        let ty = self.choices.among(&[Type::I32, Type::I32, widest, Type::I8, Type::I16]);
        let updates: Vec<Opcode> =
            Opcode::generic().filter(|it| (Opcode::ATOMIC_XCHG..=Opcode::ATOMIC_DEC).contains(it)).collect();
        let opcode = if self.choices.one_in(6) { Opcode::CMPXCHG } else { self.choices.among(&updates) };
        let (value, (address, plain)) = (self.value(ty), self.place(region, ty.bytes(), Some(ty.bytes())));
        let ordering = self.choices.among(&[Ordering::Relaxed, Ordering::Sequential]);
        let head = self.builder.accessing(opcode, Access { ordering, scope: Scope::Device, ..plain });
        if opcode != Opcode::CMPXCHG {
            return vec![self.builder.op(head, ty, &[address, value])];
        }
        let expected = if self.choices.one_in(2) { self.value(ty) } else { self.builder.load(ty, address, plain) };
        self.builder.op2(head, [ty, Type::I1], &[address, expected, value]).to_vec()
    }

    /// Its operands are small integers, so that no rounding or NaN shows.
    fn float_atomic(&mut self, region: Region) -> Operand {
        let [first, second] = [(); 2].map(|()| {
            let small = self.value(Type::I8);
            self.builder.op(Opcode::SITOFP, Type::F32, &[small])
        });
        let opcode =
            self.choices.among(&[Opcode::ATOMIC_FADD, Opcode::ATOMIC_FSUB, Opcode::ATOMIC_FMIN, Opcode::ATOMIC_FMAX]);
        let (address, plain) = self.place(region, 4, Some(4));
        self.builder.store(address, first, plain);
        let head =
            self.builder.accessing(opcode, Access { ordering: Ordering::Relaxed, scope: Scope::Device, ..plain });
        self.builder.op(head, Type::F32, &[address, second])
    }

    /// An update of a counter that all share. Each counter has one operation, whose order does not matter.
    fn count(&mut self) {
        let (index, counters) = (self.choices.below(COUNTER_BYTES / 4), self.regions().counters);
        let opcode = [Opcode::ATOMIC_ADD, Opcode::ATOMIC_XOR, Opcode::ATOMIC_UMAX, Opcode::ATOMIC_SMIN][index as usize];
        let (address, value) = (self.builder.offset_address(counters, index * 4), self.value(Type::I32));
        let atomic = Access { ordering: Ordering::Relaxed, scope: Scope::Device, ..access(address, 4, 4) };
        let head = self.builder.accessing(opcode, atomic);
        self.builder.op(head, Type::I32, &[address, value]);
    }

    fn barrier(&mut self) {
        let fence = |this: &mut Self, ordering| {
            let head =
                this.builder.accessing(Opcode::FENCE, Access { ordering, scope: Scope::Group, ..Access::default() });
            this.builder.emit(head, &[], &[]);
        };
        fence(self, Ordering::Release);
        self.builder.emit(Opcode::BARRIER, &[], &[]);
        fence(self, Ordering::Acquire);
    }

    /// Something that work-items do together.
    pub fn cooperate(&mut self) {
        match (self.regions().neighbour, self.choices.settings.wave_size) {
            (Some(neighbour), _) if !self.choices.one_in(3) => {
                self.barrier();
                let ty = self.choices.ty();
                let value = self.load(neighbour, ty);
                self.offer(value);
                self.barrier();
            }
            // Where lanes meet after irreducible control flow is the compiler's choice, unless they wait.
            (_, Some(wave_size)) => {
                self.barrier();
                self.for_some_lanes(|this, all_lanes| this.wave_operation(wave_size, all_lanes));
            }
            _ => {}
        }
    }
}

fn add_variable(module: &mut Module, name: &str, variable: Variable) -> crate::Symbol {
    let data = SymbolData::new(name, SymbolKind::Variable(variable));
    module.symbols.push(SymbolData { linkage: Linkage::Internal, align: Align::of(BEST_ALIGNMENT.into()), ..data })
}

/// The address of a new variable that holds that of `target`.
fn add_link(module: &mut Module, ty: Type, target: crate::Symbol) -> Operand {
    let addresses = vec![StoredAddress { offset: 0, ty, target, addend: 0 }];
    let contents = Some(Contents { bytes: Vec::new(), addresses });
    let variable = Variable { space: ty.space(), size: ty.bytes().into(), constant: false, contents };
    Operand::symbol(ty, add_variable(module, "link", variable), 0)
}

pub(super) fn access(address: Operand, size: u32, align: u32) -> Access {
    Access::new(address.ty().space(), size, Align::of(align.into()))
}
