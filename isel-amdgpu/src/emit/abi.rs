//! What a function is compiled for and what it asks of the hardware, as kept in its facts.

use bitflags::bitflags;
use lanec_amdgpu_isa::{Generation, Processor, Subtarget, WaveSize};
use lanec_ir::{Error, Function, Origin, Result};

use super::Hidden;

bitflags! {
    /// What the hardware puts in registers before a kernel starts (H27, H28). The scalar ones are in register order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        /// The address of the dispatch packet.
        const DISPATCH_PTR = 1 << 1;
        /// The address of the queue.
        const QUEUE_PTR = 1 << 2;
        /// The address of the arguments.
        const ARGUMENTS_PTR = 1 << 3;
        /// The 64-bit number of the dispatch.
        const DISPATCH_ID = 1 << 4;
        /// Before gfx11, the base of all waves' private memory.
        const FLAT_SCRATCH_INIT = 1 << 5;
        /// The group's place in x. gfx12 has it in `ttmp9`.
        const GROUP_ID_X = 1 << 7;
        /// The group's place in y. gfx12 has it in the low half of `ttmp7`.
        const GROUP_ID_Y = 1 << 8;
        /// The group's place in z. gfx12 has it in the high half of `ttmp7`.
        const GROUP_ID_Z = 1 << 9;
        /// Before gfx11, where this wave's private memory starts from that base.
        const SCRATCH_OFFSET = 1 << 10;
        /// The work-item's place in y: `v1`, or from gfx11 bits 19:10 of `v0`. Its place in x is always given.
        const LOCAL_ID_Y = 1 << 11;
        /// The work-item's place in z: `v2`, or from gfx11 bits 29:20 of `v0`. This brings y too.
        const LOCAL_ID_Z = 1 << 12;
    }
}

impl Inputs {
    /// Those that are user SGPRs, each a pair.
    const USER: Self = Self::from_bits_retain(0b11_1110);
    const GROUP_IDS: Self = Self::from_bits_retain(0b111 << 7);

    fn count(self) -> u8 {
        self.bits().count_ones() as u8
    }
}

/// What all passes from selection on must agree about. Selection [stores](Self::store) it in the function.
///
/// The explicit arguments are not here, since they follow from the signature; see [`Arguments`](super::Arguments).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abi {
    /// The processor and wave size.
    pub target: Subtarget,
    /// Whether a launch enters the function, and not a call.
    pub is_kernel: bool,
    /// Whether a group stays on one compute unit, and not on a work-group processor. gfx9 has only those.
    pub cu_mode: bool,
    /// Whether the IEEE mode bit is set (H29).
    pub ieee_mode: bool,
    /// The registers that the hardware fills.
    pub inputs: Inputs,
    /// The hidden arguments that the kernel or its callees read.
    pub hidden: Hidden,
    /// The bytes of work-group memory, without what a launch adds.
    pub lds_bytes: u32,
    /// The bytes of private memory in each lane's frame, spills included and callees not.
    pub frame_bytes: u32,
    /// Whether the frame grows while the function runs.
    pub dynamic_stack: bool,
    /// The most work-items in a group.
    pub max_group_size: u32,
    /// The most VGPRs that the user allows.
    pub max_vgprs: u32,
    /// The most general SGPRs that the user allows.
    pub max_sgprs: u32,
}

/// On gfx1100 in wave32 the hardware needs this many user and group-id SGPRs (H27).
const PADDED_ENTRY_SGPRS: u8 = 16;

impl Abi {
    /// A kernel that asks for nothing.
    pub fn new(target: Subtarget) -> Self {
        Self {
            target,
            is_kernel: true,
            cu_mode: false,
            ieee_mode: true,
            inputs: Inputs::empty(),
            hidden: Hidden::empty(),
            lds_bytes: 0,
            frame_bytes: 0,
            dynamic_stack: false,
            max_group_size: 1024,
            max_vgprs: Subtarget::VGPRS,
            max_sgprs: target.generation().sgprs(),
        }
    }

    fn facts(&self) -> [(&'static str, u32); 13] {
        [
            ("processor", number(self.target.processor)),
            ("wave", self.target.wave.lanes()),
            ("kernel", self.is_kernel.into()),
            ("cu_mode", self.cu_mode.into()),
            ("ieee_mode", self.ieee_mode.into()),
            ("inputs", self.inputs.bits().into()),
            ("hidden", self.hidden.bits()),
            ("lds_bytes", self.lds_bytes),
            ("frame_bytes", self.frame_bytes),
            ("dynamic_stack", self.dynamic_stack.into()),
            ("max_group_size", self.max_group_size),
            ("max_vgprs", self.max_vgprs),
            ("max_sgprs", self.max_sgprs),
        ]
    }

    /// Writes it to the facts of `func`. What is as [`new`](Self::new) has it is left out, but for the processor.
    pub fn store(&self, func: &mut Function) {
        let defaults = Self::new(Subtarget::new(self.target.processor)).facts();
        for ((name, value), (_, default)) in self.facts().into_iter().zip(defaults) {
            if value != default || name == "processor" || func.facts.get(name).is_some() {
                func.facts.set(name, value.into());
            }
        }
    }

    /// Reads it from the facts of `func`.
    pub fn of(func: &Function) -> Result<Self> {
        let invalid = |name: &str| Error::invalid(Origin::UNKNOWN, format!("the function has no valid `{name}` fact"));
        let named = func.facts.get("processor");
        let processor = Processor::ALL.into_iter().find(|&processor| named == Some(number(processor).into()));
        let mut abi = Self::new(Subtarget::new(processor.ok_or_else(|| invalid("processor"))?));
        for (name, value) in func.facts.iter() {
            let value = u32::try_from(value).unwrap_or(u32::MAX);
            match name {
                "wave" if value == 64 => abi.target.wave = WaveSize::Wave64,
                "wave" if value != abi.target.wave.lanes() => return Err(invalid(name)),
                "kernel" => abi.is_kernel = value != 0,
                "cu_mode" => abi.cu_mode = value != 0,
                "ieee_mode" => abi.ieee_mode = value != 0,
                "inputs" => abi.inputs = Inputs::from_bits_truncate(value as u16),
                "hidden" => abi.hidden = Hidden::from_bits_truncate(value),
                "lds_bytes" => abi.lds_bytes = value,
                "frame_bytes" => abi.frame_bytes = value,
                "dynamic_stack" => abi.dynamic_stack = value != 0,
                "max_group_size" => abi.max_group_size = value,
                "max_vgprs" => abi.max_vgprs = value,
                "max_sgprs" => abi.max_sgprs = value,
                _ => {}
            }
        }
        Ok(abi)
    }

    /// The instruction set.
    #[inline]
    pub fn generation(&self) -> Generation {
        self.target.generation()
    }

    /// The inputs that come after the user SGPRs.
    fn system_inputs(&self) -> Inputs {
        match self.generation() {
            Generation::Gfx9 | Generation::Gfx10 => self.inputs & (Inputs::GROUP_IDS | Inputs::SCRATCH_OFFSET),
            Generation::Gfx11 => self.inputs & Inputs::GROUP_IDS,
            Generation::Gfx12 => Inputs::empty(),
        }
    }

    /// How many user SGPRs the descriptor declares, padding included.
    pub fn user_sgprs(&self) -> u8 {
        if self.target == Subtarget::new(Processor::Gfx1100) {
            return PADDED_ENTRY_SGPRS - self.system_inputs().count();
        }
        2 * (self.inputs & Inputs::USER).count()
    }

    /// How many SGPRs the hardware writes before the kernel starts.
    pub(crate) fn entry_sgprs(&self) -> u8 {
        self.user_sgprs() + self.system_inputs().count()
    }

    /// How many VGPRs the hardware writes before the kernel starts.
    pub fn entry_vgprs(&self) -> u8 {
        if self.generation() >= Generation::Gfx11 { 1 } else { 1 + self.highest_local_id() }
    }

    /// The highest dimension whose local id is given.
    pub(super) fn highest_local_id(&self) -> u8 {
        if self.inputs.contains(Inputs::LOCAL_ID_Z) { 2 } else { self.inputs.contains(Inputs::LOCAL_ID_Y).into() }
    }

    /// The first SGPR of one input, if it is asked for and comes in general SGPRs. Enabling another may move it.
    pub fn sgpr(&self, input: Inputs) -> Option<u8> {
        let earlier = Inputs::from_bits_retain(input.bits().wrapping_sub(1));
        if (self.inputs & Inputs::USER).contains(input) {
            return Some(2 * (self.inputs & earlier).count());
        }
        self.system_inputs().contains(input).then(|| self.user_sgprs() + (self.system_inputs() & earlier).count())
    }

    /// The most waves on a SIMD that any use of registers could give.
    pub fn max_waves(&self) -> u32 {
        self.target.waves_for_lds(self.lds_bytes, self.max_group_size)
    }

    /// The most VGPRs that the function may use: a whole group must fit (H20), and the user may allow fewer.
    pub fn vgpr_limit(&self) -> u32 {
        self.target.vgprs_for_waves(self.target.waves_for_group(self.max_group_size, self.cu_mode)).min(self.max_vgprs)
    }

    /// The most general SGPRs that the function may use.
    pub fn sgpr_limit(&self) -> u32 {
        self.generation().sgprs().min(self.max_sgprs)
    }
}

/// The digits of a processor's name.
fn number(processor: Processor) -> u32 {
    match processor {
        Processor::Gfx900 => 900,
        Processor::Gfx1030 => 1030,
        Processor::Gfx1100 => 1100,
        Processor::Gfx1201 => 1201,
    }
}
