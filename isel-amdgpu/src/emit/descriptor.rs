//! The kernel descriptor (H25-H27), as bytes and as assembler directives.

use std::fmt::{self, Write};

use lanec_amdgpu_isa::{Generation, Subtarget, WaveSize};
use lanec_ir::{Error, FloatMode, Result, SymbolData};

use super::resources::Resources;
use super::{Arguments, Code, Inputs};

/// The most private memory that a wave can have on gfx9, which has the least.
const MAX_WAVE_SCRATCH_BYTES: u32 = 8191 << 10;
/// The unit in which instructions are fetched ahead of a kernel's start.
const PREFETCH_BYTES: usize = 128;

/// The offsets of the descriptor's words.
const ENTRY: usize = 16;
const RSRC3: usize = 44;
const RSRC1: usize = 48;
const RSRC2: usize = 52;
const PROPERTIES: usize = 56;
const WAVE32_BIT: u32 = 10;

/// A kernel with all that its descriptor and its metadata say.
pub struct Kernel<'a> {
    pub data: &'a SymbolData,
    pub code: &'a Code,
    pub resources: Resources,
    pub arguments: Arguments,
    /// The name of its descriptor.
    pub descriptor_name: String,
}

/// A field of the descriptor: its directive without `.amdhsa_`, the offset of its word, its lowest bit and its value.
type Field = (&'static str, usize, u32, u32);

impl<'a> Kernel<'a> {
    pub const DESCRIPTOR_BYTES: u64 = 64;

    pub fn new(data: &'a SymbolData, code: &'a Code, resources: Resources) -> Result<Self> {
        let abi = &code.abi;
        let limits = [
            ("bytes of work-group memory", abi.lds_bytes, Subtarget::LDS_BYTES),
            ("bytes of private memory", resources.scratch_bytes, MAX_WAVE_SCRATCH_BYTES / abi.target.wave.lanes()),
        ];
        if let Some((what, needed, limit)) = limits.into_iter().find(|(_, needed, limit)| needed > limit) {
            return Err(Error::limit(
                data.origin,
                format!("`{}` needs {needed} {what}, but can have {limit}", data.name),
            ));
        }
        let arguments = data.as_function().map(|function| Arguments::of(&function.signature)).unwrap_or_default();
        Ok(Self { data, code, resources, arguments, descriptor_name: format!("{}.kd", data.name) })
    }

    /// Calls `visit` with each field that has a directive of its own.
    fn fields(&self, mut visit: impl FnMut(Field)) {
        let (abi, generation) = (&self.code.abi, self.code.abi.generation());
        let input = |input| u32::from(abi.inputs.contains(input));
        let denormals = |flush| if self.code.float_mode.contains(flush) { 0 } else { 3 };
        let has_scratch = u32::from(self.resources.scratch_bytes != 0) | input(Inputs::SCRATCH_OFFSET);
        let mut all = |fields: &[Field]| fields.iter().copied().for_each(&mut visit);
        all(&[
            ("group_segment_fixed_size", 0, 0, abi.lds_bytes),
            ("private_segment_fixed_size", 4, 0, self.resources.scratch_bytes),
            ("kernarg_size", 8, 0, self.arguments.size(abi.hidden)),
            ("user_sgpr_count", RSRC2, 1, abi.user_sgprs().into()),
            ("user_sgpr_dispatch_ptr", PROPERTIES, 1, input(Inputs::DISPATCH_PTR)),
            ("user_sgpr_queue_ptr", PROPERTIES, 2, input(Inputs::QUEUE_PTR)),
            ("user_sgpr_kernarg_segment_ptr", PROPERTIES, 3, input(Inputs::ARGUMENTS_PTR)),
            ("user_sgpr_dispatch_id", PROPERTIES, 4, input(Inputs::DISPATCH_ID)),
            ("uses_dynamic_stack", PROPERTIES, 11, self.resources.dynamic_stack.into()),
            ("system_sgpr_workgroup_id_x", RSRC2, 7, input(Inputs::GROUP_ID_X)),
            ("system_sgpr_workgroup_id_y", RSRC2, 8, input(Inputs::GROUP_ID_Y)),
            ("system_sgpr_workgroup_id_z", RSRC2, 9, input(Inputs::GROUP_ID_Z)),
            ("system_vgpr_workitem_id", RSRC2, 11, abi.highest_local_id().into()),
            ("float_denorm_mode_32", RSRC1, 16, denormals(FloatMode::FLUSH_F32)),
            ("float_denorm_mode_16_64", RSRC1, 18, denormals(FloatMode::FLUSH_OTHERS)),
        ]);
        if generation < Generation::Gfx11 {
            all(&[
                ("user_sgpr_flat_scratch_init", PROPERTIES, 5, input(Inputs::FLAT_SCRATCH_INIT)),
                ("system_sgpr_private_segment_wavefront_offset", RSRC2, 0, has_scratch),
            ]);
        } else {
            let most = if generation == Generation::Gfx11 { 63 } else { 255 };
            let prefetch = self.code.bytes().div_ceil(PREFETCH_BYTES).min(most) as u32;
            all(&[("enable_private_segment", RSRC2, 0, has_scratch), ("inst_pref_size", RSRC3, 4, prefetch)]);
        }
        if generation < Generation::Gfx12 {
            all(&[("dx10_clamp", RSRC1, 21, 1), ("ieee_mode", RSRC1, 23, abi.ieee_mode.into())]);
        }
        if generation > Generation::Gfx9 {
            all(&[
                ("wavefront_size32", PROPERTIES, WAVE32_BIT, (abi.target.wave == WaveSize::Wave32).into()),
                ("workgroup_processor_mode", RSRC1, 29, (!abi.cu_mode).into()),
                ("memory_ordered", RSRC1, 30, 1),
                ("forward_progress", RSRC1, 31, 1),
            ]);
        }
    }

    /// The descriptor, for code that starts `entry` bytes after it.
    pub fn descriptor(&self, entry: i64) -> impl Iterator<Item = u8> + use<> {
        let abi = &self.code.abi;
        let mut words = [0u32; Self::DESCRIPTOR_BYTES as usize / 4];
        self.fields(|(_, offset, shift, value)| words[offset / 4] |= value << shift);
        (words[ENTRY / 4], words[ENTRY / 4 + 1]) = (entry as u32, (entry >> 32) as u32);
        let blocks = |count: u32, granule: u32| count.max(1).div_ceil(granule) - 1;
        words[RSRC1 / 4] |= blocks(self.resources.vgprs, if abi.target.wave == WaveSize::Wave32 { 8 } else { 4 });
        if abi.generation() == Generation::Gfx9 {
            words[RSRC1 / 4] |= blocks(self.resources.all_sgprs(abi), 8) << 6;
        }
        words.into_iter().flat_map(u32::to_le_bytes)
    }

    /// Whether a descriptor is that of a kernel with 64 lanes.
    pub fn is_wave64(descriptor: &[u8]) -> bool {
        let properties = descriptor.get(PROPERTIES..).and_then(<[u8]>::first_chunk);
        properties.is_some_and(|&bytes| u16::from_le_bytes(bytes) >> WAVE32_BIT & 1 == 0)
    }

    /// Writes the directives from which the assembler makes the descriptor.
    pub fn write_directives(&self, text: &mut String) -> fmt::Result {
        let mut fields = vec![
            ("next_free_vgpr", self.resources.vgprs),
            ("next_free_sgpr", self.resources.sgprs),
            ("reserve_vcc", self.resources.uses_vcc.into()),
        ];
        if self.code.abi.generation() < Generation::Gfx11 {
            fields.push(("reserve_flat_scratch", self.resources.uses_flat_scratch.into()));
        }
        self.fields(|(name, _, _, value)| fields.push((name, value)));
        fields.iter().try_for_each(|(name, value)| writeln!(text, "\t\t.amdhsa_{name} {value}"))
    }
}
