//! What a function starts with: its arguments, its place in the launch, and its frame (H27, H28).

use super::{Selector, address::Address, values::Dwords};
use crate::{
    Target,
    code::{ZERO, dword, word},
    convention::{Context, FRAME_ALIGN, LOCAL_ID_BITS, STACK_POINTER},
    emit::{Abi, Arguments, Hidden, Inputs},
    whole_wave,
};
use lanec_amdgpu_isa::{
    Generation, Subtarget,
    machine::{class, sgpr, vgpr},
    scalar,
};
use lanec_ir::{
    Access, AccessFlags, Align, Block, Convention, Declaration, Error, FloatMode, Function, Inst, Module, Opcode,
    Operand, Origin, ParamFlags, Reg, Result, Space, Type,
};
use lanec_opt::{analysis::LaunchBounds, gpu::LocalLayout};
use smallvec::SmallVec;

/// The most private memory of one lane, which leaves a wave's total room in the hardware's field.
const MAX_FRAME_BYTES: u64 = 128 << 10;
/// The most bytes of arguments that a kernel may have.
const MAX_ARGUMENT_BYTES: u32 = 1 << 20;
/// Runtimes align a kernel's arguments to this, so a load may run on to the next multiple.
const ARGUMENTS_ALIGN: u32 = 16;
/// Where the dispatch packet has the three sizes of the grid.
const GRID_SIZES: u32 = 12;
const GROUP_IDS: [Inputs; 3] = [Inputs::GROUP_ID_X, Inputs::GROUP_ID_Y, Inputs::GROUP_ID_Z];

/// Where a value arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Arrival {
    /// In the scalar registers for this input, which are known once all inputs are.
    Input(Inputs),
    Register(Reg),
}

/// What the function has asked of its start so far.
#[derive(Debug)]
pub(super) struct Entry {
    pub abi: Abi,
    /// Whether an operation needs the registers that are kept for all lanes.
    pub has_whole_wave: bool,
    /// Where the slots end in the frame, and the dwords that calls pass in memory start.
    slots_end: u32,
    arguments: Arguments,
    locals: LocalLayout,
    arrivals: SmallVec<[(Arrival, Operand); 8]>,
}

impl Entry {
    /// Surveys `func`, and places its variables: those of the work-group, and the slots of `output`.
    pub fn new(
        func: &Function,
        module: &Module,
        declaration: &Declaration,
        target: &Target,
        output: &mut Function,
    ) -> Result<Self> {
        let origin = module[func.symbol].origin;
        let is_kernel = match declaration.signature.convention {
            Convention::Kernel => true,
            Convention::C | Convention::Fast if !declaration.signature.variadic => false,
            _ => return Err(Error::unsupported(origin, "only kernels and plain functions can be compiled for AMDGPU")),
        };
        let variables = LocalLayout::variables_of(module, func);
        if !is_kernel && !variables.is_empty() {
            return Err(Error::unsupported(
                origin,
                "a function that names work-group memory must be inlined, and this one cannot be",
            ));
        }
        let locals =
            LocalLayout::new(module, &[], &variables, Subtarget::LDS_BYTES).map_err(|error| error.or_at(origin))?;
        let arguments = if is_kernel { Arguments::of(&declaration.signature) } else { Arguments::default() };
        if arguments.end > MAX_ARGUMENT_BYTES {
            return Err(Error::limit(origin, format!("a kernel's arguments take at most {MAX_ARGUMENT_BYTES} bytes")));
        }
        let mut frame = 0;
        for slot in output.slots.values_mut().filter(|slot| slot.size > 0) {
            frame = slot.align.max(Align::of(4)).round_up(frame);
            slot.offset = Some(frame as i32);
            // A callee's frame may start at any multiple of `FRAME_ALIGN`, so the slot needs room to move up.
            let slack = if is_kernel { 0 } else { slot.align.bytes().saturating_sub(FRAME_ALIGN) };
            frame += u64::from(slot.size) + u64::from(slack);
        }
        let mut abi = Abi {
            is_kernel,
            cu_mode: target.cu_mode,
            ieee_mode: declaration.attributes.get("amdgpu-ieee") != Some("false"),
            lds_bytes: locals.size(),
            frame_bytes: checked_frame(frame, origin)?,
            max_group_size: max_group_size(func, module, declaration, is_kernel),
            max_vgprs: target.max_vgprs,
            max_sgprs: target.max_sgprs,
            ..Abi::new(target.subtarget)
        };
        survey(func, &mut abi);
        Ok(Self {
            abi,
            has_whole_wave: false,
            slots_end: frame.next_multiple_of(4) as u32,
            arguments,
            locals,
            arrivals: SmallVec::new(),
        })
    }
}

fn checked_frame(bytes: u64, origin: Origin) -> Result<u32> {
    if bytes > MAX_FRAME_BYTES {
        return Err(Error::limit(origin, format!("a work-item has at most {MAX_FRAME_BYTES} bytes of private memory")));
    }
    Ok(bytes as u32)
}

fn max_group_size(func: &Function, module: &Module, declaration: &Declaration, is_kernel: bool) -> u32 {
    const MOST: u32 = 1024;
    let stated =
        declaration.attributes.numbers("amdgpu-flat-work-group-size").map(|[_, most]| most).filter(|_| is_kernel);
    let bounded = LaunchBounds::of(func, module).group_size.iter().fold(1u32, |all, &size| all.saturating_mul(size));
    stated.unwrap_or(MOST).min(if is_kernel { bounded } else { MOST }).clamp(1, MOST)
}

/// Notes the inputs that change how others are read, and the hidden arguments that are read.
fn survey(func: &Function, abi: &mut Abi) {
    let mut hidden_addresses = SmallVec::<[(Operand, u32); 8]>::new();
    for inst in func.all_insts() {
        let sources = func.sources(inst);
        match func.opcode(inst) {
            Opcode::LOCAL_ID if sources[0].as_const() == Some(1) => abi.inputs |= Inputs::LOCAL_ID_Y,
            Opcode::LOCAL_ID if sources[0].as_const() == Some(2) => {
                abi.inputs |= Inputs::LOCAL_ID_Y | Inputs::LOCAL_ID_Z
            }
            Opcode::CALL => abi.inputs |= Inputs::LOCAL_ID_Y | Inputs::LOCAL_ID_Z,
            Opcode::IMPLICIT_ARGS_PTR if !hidden_addresses.spilled() => hidden_addresses.push((func.result(inst), 0)),
            Opcode::IMPLICIT_ARGS_PTR => abi.hidden |= Hidden::LAUNCH,
            _ => {}
        }
        for source in sources.iter().filter(|source| source.ty().space() == Space::CONSTANT) {
            let Some(&(_, offset)) = hidden_addresses.iter().find(|(address, _)| address == source) else { continue };
            match (func.opcode(inst), sources.get(1).and_then(|step| step.as_const())) {
                (Opcode::LOAD, _) => abi.hidden |= Hidden::touched(offset, func.result(inst).ty().bytes()),
                (Opcode::PTR_ADD, Some(step)) if hidden_addresses.len() < Hidden::BYTES as usize => {
                    hidden_addresses.push((func.result(inst), offset.wrapping_add(step as u32)));
                }
                _ => abi.hidden |= Hidden::LAUNCH,
            }
        }
    }
}

impl Selector<'_> {
    /// The value of `class` that the function starts with at `arrival`.
    fn arriving(&mut self, arrival: Arrival, class: Type) -> Operand {
        let known = self.entry.arrivals.iter().find(|(known, _)| *known == arrival).map(|&(_, value)| value);
        known.unwrap_or_else(|| {
            let value = self.code.func.new_value(class);
            self.entry.arrivals.push((arrival, value));
            value
        })
    }

    /// The value of `class` that the function starts with in `reg`.
    pub(super) fn arriving_in(&mut self, reg: Reg, class: Type) -> Operand {
        self.arriving(Arrival::Register(reg), class)
    }

    fn kernel_input(&mut self, input: Inputs, class: Type) -> Operand {
        self.entry.abi.inputs |= input;
        self.arriving(Arrival::Input(input), class)
    }

    /// Opens the entry block with all that has been asked for, and leaves the ABI for later passes.
    pub(super) fn prologue(&mut self) {
        let abi = &mut self.entry.abi;
        if abi.is_kernel && abi.frame_bytes > 0 {
            crate::allocate::ask_for_scratch(abi);
        }
        // A kernel sets the mode for all that it calls, so neither side of a call may count on flushing.
        if crate::allocate::has_stack(self.code.func, abi) {
            self.code.func.float_mode = FloatMode::empty();
        }
        if self.entry.has_whole_wave {
            abi.max_vgprs = abi.vgpr_limit() - whole_wave::TEMPORARIES;
            self.code.func.facts.set(whole_wave::FACT, whole_wave::TEMPORARIES.into());
        }
        let place = |&(arrival, value): &(Arrival, Operand)| match arrival {
            Arrival::Input(input) => value.fixed(sgpr(abi.sgpr(input).expect("the input has been asked for"))),
            Arrival::Register(reg) => value.fixed(reg),
        };
        let results: SmallVec<[Operand; 8]> = self.entry.arrivals.iter().map(place).collect();
        let params = self.code.func.new_inst(Opcode::PARAMS, &results, &[], self.module[self.input.symbol].origin);
        self.code.func[Block::ENTRY].insts.insert(0, params);
        abi.store(self.code.func);
    }

    /// The place of an address in a slot, from the start of the frame.
    pub(super) fn place_in_frame(&self, address: Operand) -> Option<u32> {
        let start = self.code.func[address.as_slot()?].offset.unwrap_or(0);
        Some(start.wrapping_add(address.offset()) as u32)
    }

    /// The address of room in the frame for `dwords` that a call passes in memory. All calls share it.
    pub(super) fn overflow_area(&mut self, dwords: usize) -> Result<Operand> {
        let Entry { abi, slots_end, .. } = &mut self.entry;
        let end = checked_frame(u64::from(*slots_end) + 4 * dwords as u64, self.code.origin)?;
        abi.frame_bytes = abi.frame_bytes.max(end);
        Ok(self.code.add(if abi.is_kernel { ZERO } else { STACK_POINTER }, word(*slots_end)))
    }

    /// A 32-bit address that is known now: a constant, or one in work-group memory or in a kernel's frame.
    pub(super) fn fixed_address(&self, address: Operand) -> Option<u32> {
        let constant = self.entry.locals.address(address).unwrap_or(address).as_const();
        constant.map(|bits| bits as u32).or_else(|| self.place_in_frame(address).filter(|_| self.entry.abi.is_kernel))
    }

    /// Whether `address` is known to be a multiple of four.
    pub(super) fn is_dword_aligned(&self, address: Operand) -> bool {
        let is_given = |opcode| self.made_by::<0>(address, opcode).is_some();
        [Opcode::DISPATCH_PTR, Opcode::IMPLICIT_ARGS_PTR, Opcode::KERNEL_ARGS_PTR].into_iter().any(is_given)
            || self.bits.of(address).trailing_zeros() >= 2
    }

    fn arguments_address(&mut self) -> [Operand; 2] {
        let address = self.kernel_input(Inputs::ARGUMENTS_PTR, class::S2);
        [dword(address, 0), dword(address, 1)]
    }

    /// `base + offset` from the start of a kernel's arguments, if `base` is that of its hidden ones.
    pub(super) fn among_arguments(&mut self, base: Operand, offset: i64) -> Option<([Operand; 2], i64)> {
        self.made_by::<0>(base, Opcode::IMPLICIT_ARGS_PTR).filter(|_| self.entry.abi.is_kernel)?;
        Some((self.arguments_address(), offset.wrapping_add(self.entry.arguments.hidden_offset().into())))
    }

    fn argument_at(&mut self, offset: u32) -> Operand {
        let start = self.arguments_address();
        let address = self.add_pairs([start, [word(offset), ZERO]]);
        self.tuple(&address, false)
    }

    /// Loads dwords that do not change during the launch.
    fn load_constants(&mut self, base: Operand, offset: u32, count: u32) -> Dwords {
        let access = Access { flags: AccessFlags::INVARIANT, ..Access::new(Space::CONSTANT, count * 4, Align::of(4)) };
        self.scalar_dwords(Address { vector: Operand::ABSENT, scalar: base, offset: offset as i32 }, access)
    }

    pub(super) fn params(&mut self, inst: Inst) -> Result<()> {
        if !self.entry.abi.is_kernel {
            return self.receive_arguments(inst);
        }
        let signature = &crate::declaration(self.input, self.module)?.signature;
        let params =
            self.input.results(inst).iter().zip(&signature.params).zip(self.entry.arguments.param_offsets.clone());
        let (mut loaded, mut needed) = (SmallVec::<[(Operand, u32); 16]>::new(), SmallVec::<[u32; 32]>::new());
        for ((&result, param), offset) in params.filter(|((result, _), _)| self.uses.of(**result) > 0) {
            if param.flags.intersects(ParamFlags::BYREF | ParamFlags::BYVAL) {
                let address = self.argument_at(offset);
                self.bind_whole(result, address);
            } else {
                loaded.push((result, offset));
                needed.extend(offset / 4..(offset + result.ty().bytes()).div_ceil(4));
            }
        }
        needed.dedup();
        let dwords = self.load_arguments(&needed);
        for (result, offset) in loaded {
            let first = needed.partition_point(|&index| index < offset / 4);
            let own = &dwords[first..first + (offset % 4 + result.ty().bytes()).div_ceil(4) as usize];
            let mut shifted: Dwords =
                (0..result.ty().words() as usize).map(|at| self.shifted(&own[at..], offset % 4 * 8)).collect();
            if result.ty() == Type::I1 {
                shifted[0] = self.lowest_bit(shifted[0]);
            }
            self.bind(result, &shifted);
        }
        Ok(())
    }

    /// The 32 bits of `dwords` from bit `start` on. Only members of packed structures straddle two.
    fn shifted(&mut self, dwords: &[Operand], start: u32) -> Operand {
        let low = self.code.lshr(dwords[0], start);
        let Some(&next) = dwords.get(1).filter(|_| start > 0) else { return low };
        let high = self.code.shl(next, 32 - start);
        self.code.or(low, high)
    }

    /// The dwords of the arguments with the rising indices `needed`, by few loads that may fetch others too.
    fn load_arguments(&mut self, mut needed: &[u32]) -> SmallVec<[Operand; 32]> {
        let end = self.entry.arguments.size(self.entry.abi.hidden).next_multiple_of(ARGUMENTS_ALIGN) / 4;
        let mut dwords = SmallVec::new();
        while let Some(&first) = needed.first() {
            // An even start keeps pointers in even pairs of registers.
            let start = if needed.get(1).is_some_and(|&next| next < first + 8) { first & !1 } else { first };
            let within = |size: u32| needed.partition_point(|&index| index < start + size);
            let is_worthwhile = |&size: &u32| {
                start + size <= end && within(size) > within(size / 2) && within(size) * 2 >= size as usize
            };
            let size = [16, 8, 4, 2].into_iter().find(is_worthwhile).unwrap_or(1);
            let start = if size == 1 { first } else { start };
            let base = self.kernel_input(Inputs::ARGUMENTS_PTR, class::S2);
            let loaded = self.load_constants(base, start * 4, size);
            let (covered, rest) = needed.split_at(needed.partition_point(|&index| index < start + size));
            dwords.extend(covered.iter().map(|index| loaded[(index - start) as usize]));
            needed = rest;
        }
        dwords
    }

    /// One piece of the context, in the form in which a callee gets it.
    pub(super) fn context(&mut self, context: Context) -> Operand {
        let (class, reg) = context.place();
        match context {
            _ if !self.entry.abi.is_kernel => self.arriving_in(reg, class),
            Context::DispatchPacket => self.kernel_input(Inputs::DISPATCH_PTR, class),
            Context::HiddenArguments => self.argument_at(self.entry.arguments.hidden_offset()),
            Context::GroupId(dimension) if self.code.generation() == Generation::Gfx12 => {
                self.entry.abi.inputs |= GROUP_IDS[dimension as usize];
                let trap_register = |number: u8| Operand::register(class, sgpr(scalar::TTMP + number));
                if dimension == 0 {
                    trap_register(9)
                } else {
                    self.code.field(trap_register(7), (dimension - 1) * 16, 16, false)
                }
            }
            Context::GroupId(dimension) => self.kernel_input(GROUP_IDS[dimension as usize], class),
            Context::LocalIds if self.code.generation() >= Generation::Gfx11 => self.arriving_in(reg, class),
            Context::LocalIds => (0..3).fold(ZERO, |packed, dimension| {
                let id = self.local_id(dimension);
                let placed = self.code.shl(id, dimension * LOCAL_ID_BITS);
                self.code.or(packed, placed)
            }),
        }
    }

    fn local_id(&mut self, dimension: u32) -> Operand {
        let abi = self.entry.abi;
        if abi.is_kernel && (abi.generation() < Generation::Gfx11 || !abi.inputs.contains(Inputs::LOCAL_ID_Y)) {
            return self.arriving_in(vgpr(dimension as u8), class::V1);
        }
        let packed = self.context(Context::LocalIds);
        self.code.field(packed, dimension * LOCAL_ID_BITS, LOCAL_ID_BITS, false)
    }

    /// A hidden argument of two or four bytes.
    fn hidden(&mut self, offset: u32, size: u32) -> Operand {
        self.entry.abi.hidden |= Hidden::touched(offset, size);
        let (base, start) = match self.entry.abi.is_kernel {
            true => (self.kernel_input(Inputs::ARGUMENTS_PTR, class::S2), self.entry.arguments.hidden_offset()),
            false => (self.context(Context::HiddenArguments), 0),
        };
        let around = self.load_constants(base, start + (offset & !3), 1)[0];
        self.code.field(around, offset % 4 * 8, size * 8, false)
    }

    /// Selects a question about the launch.
    pub(super) fn launch(&mut self, inst: Inst) -> Option<()> {
        let dimension = self.input.sources(inst).first().and_then(|source| source.as_const()).unwrap_or(0) as u32;
        let answer = match self.input.opcode(inst) {
            Opcode::LOCAL_ID if self.uniformity.is_divergent(self.input.result(inst)) => self.local_id(dimension),
            Opcode::LOCAL_ID => {
                let id = self.local_id(dimension);
                self.code.in_scalar(id)
            }
            Opcode::GROUP_ID => self.context(Context::GroupId(dimension)),
            Opcode::GROUP_SIZE => self.hidden(Hidden::GROUP_SIZES + dimension * 2, 2),
            Opcode::GROUP_COUNT => self.hidden(Hidden::GROUP_COUNTS + dimension * 4, 4),
            Opcode::GLOBAL_SIZE => {
                let packet = self.context(Context::DispatchPacket);
                self.load_constants(packet, GRID_SIZES + dimension * 4, 1)[0]
            }
            Opcode::DISPATCH_PTR => self.context(Context::DispatchPacket),
            Opcode::IMPLICIT_ARGS_PTR => self.context(Context::HiddenArguments),
            Opcode::KERNEL_ARGS_PTR if self.entry.abi.is_kernel => self.argument_at(0),
            Opcode::WAVE_SIZE => word(self.code.target.wave.lanes()),
            Opcode::LANE_ID => self.lane_id(),
            _ => return None,
        };
        self.define(inst, answer)
    }
}
