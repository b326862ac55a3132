//! One launch: the dispatcher sets up each work-group (H27, H28) and runs it.

use lanec_amdgpu_isa::{Generation, Operand, Subtarget, WaveSize, scalar};
use lanec_launch::{Access, Launch, Memory, Outcome, Steps};

use crate::alu::Alu;
use crate::arguments::{self, Layout};
use crate::bits::low_bits;
use crate::check::Visibility;
use crate::descriptor::{Descriptor, UserValue};
use crate::error::{Error, Fault, Place};
use crate::group::{self, Shared};
use crate::memory::{Global, IMAGE_BASE, SCRATCH_BASE, Scratch, garbage};
use crate::metadata::KernelNote;
use crate::program::Program;
use crate::wave::{Machine, Wave};
use crate::{CodeObject, Options};

/// What a kernel with a dynamic stack gets beyond its fixed size, per lane.
const DYNAMIC_STACK_BYTES: u32 = 64 << 10;
/// The granule of a wave's scratch memory.
const SCRATCH_GRANULE: u32 = 1024;
/// The bytes of registers or work-group memory whose setting up counts as one step.
const SETUP_BYTES_PER_STEP: usize = 256;

impl CodeObject {
    /// Runs one kernel to its end. Groups run one after the other, so every run gives the same result.
    pub fn run(&self, launch: &Launch, options: &Options) -> Result<Outcome, Error> {
        launch.validate()?;
        let kernel = self.kernels.iter().find(|(note, _)| note.name == launch.kernel);
        let (note, descriptor) = kernel.ok_or_else(|| {
            let names: Vec<_> = self.kernel_names().collect();
            Error::Launch(format!("the object has no kernel `{}`; it has: {}", launch.kernel, names.join(", ")))
        })?;
        let (dispatch, memory) = Dispatch::new(self, note, descriptor, launch)?;
        dispatch.run(memory, options)
    }
}

struct Dispatch<'a> {
    object: &'a CodeObject,
    descriptor: &'a Descriptor,
    launch: &'a Launch,
    layout: Layout,
    lds_bytes: u32,
    /// Per lane.
    scratch_bytes: u32,
    /// The addresses of the argument segment and the dispatch packet.
    arguments: u64,
    packet: u64,
}

impl<'a> Dispatch<'a> {
    fn new(
        object: &'a CodeObject,
        note: &KernelNote,
        descriptor: &'a Descriptor,
        launch: &'a Launch,
    ) -> Result<(Self, Memory), Error> {
        let (locals, lds_bytes) = launch.local_layout(descriptor.lds_bytes);
        check_fit(note, descriptor, launch, lds_bytes)
            .map_err(|cause| Error::Launch(format!("`{}` {cause}", note.name)))?;
        let stack = if descriptor.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let scratch_bytes =
            if descriptor.scratch_enabled { descriptor.scratch_bytes.next_multiple_of(4) + stack } else { 0 };

        let mut memory = Memory::new(IMAGE_BASE);
        memory.map("the object", object.image.clone(), Access::ReadWrite);
        let queue = memory.map("the queue", arguments::queue(), Access::ReadOnly);
        let buffers = memory.map_buffers(launch);
        let layout = Layout { buffers, locals, dynamic_lds_bytes: lds_bytes - descriptor.lds_bytes, queue };
        let arguments = memory.map("the arguments", arguments::segment(note, launch, &layout)?, Access::ReadOnly);
        let packet = arguments::packet(launch, scratch_bytes, lds_bytes, arguments);
        let packet = memory.map("the dispatch packet", packet, Access::ReadOnly);
        Ok((Self { object, descriptor, launch, layout, lds_bytes, scratch_bytes, arguments, packet }, memory))
    }

    fn run(&self, memory: Memory, options: &Options) -> Result<Outcome, Error> {
        let mut machine = Machine {
            program: Program::new(self.object, self.descriptor),
            alus: std::array::from_fn(|_| Alu::new(options.reciprocal)),
            steps: Steps::new(options.step_limit),
        };
        let mut global = Global { memory, image_bytes: self.object.image.len(), writable: &self.object.writable };
        let (mut instructions, mut cycles) = (0, 0);
        let (count, lds_bytes) = (self.waves_per_group() as usize, self.lds_bytes as usize);
        let setup = count * self.descriptor.vgprs + lds_bytes / SETUP_BYTES_PER_STEP;
        for id in self.launch.group_ids() {
            let mut waves: Vec<_> = (0..count).map(|index| self.start_wave(id, index)).collect();
            let visibility = Visibility::new(count, lds_bytes, self.descriptor.spans_compute_units);
            let mut shared = Shared { global, lds: garbage(lds_bytes), visibility };
            let started = machine.steps.take(setup as u64).map_err(|limit| (0, limit.into()));
            if let Err((wave, fault)) = started.and_then(|()| group::run(&mut waves, &mut machine, &mut shared)) {
                return Err(self.locate(fault, &machine.program, id, &waves[wave]));
            }
            instructions += waves.iter().map(|wave| wave.instructions).sum::<u64>();
            cycles += waves.iter().map(|wave| wave.counters.clock).sum::<u64>();
            global = shared.global;
        }
        let args = global.memory.into_buffers(self.launch, &self.layout.buffers);
        Ok(Outcome { args, instructions, cycles: Some(cycles) })
    }

    fn locate(&self, fault: Fault, program: &Program, group: [u32; 3], wave: &Wave) -> Error {
        let instruction = program.decode(wave.pc).ok().map(|decoded| decoded.display(wave.target).to_string());
        let function = self.object.function_at(wave.pc).map(|(name, offset)| (name.to_owned(), offset));
        Error::Fault {
            place: Box::new(Place { address: wave.pc, function, instruction, group, wave: wave.index }),
            fault,
        }
    }

    fn lanes(&self) -> u32 {
        self.descriptor.target.wave.lanes()
    }

    fn waves_per_group(&self) -> u32 {
        self.launch.items_per_group().div_ceil(self.lanes())
    }

    fn start_wave(&self, group: [u32; 3], index: usize) -> Wave {
        // No wave is at offset 0, so that code which forgets to add its offset fails.
        let wave_bytes = (self.scratch_bytes * self.lanes()).max(1).next_multiple_of(SCRATCH_GRANULE);
        let scratch_offset = wave_bytes * (index as u32 + 1);
        let scratch = Scratch::new(SCRATCH_BASE + u64::from(scratch_offset), self.scratch_bytes as usize);
        let mut wave = Wave::new(self.descriptor, index, scratch, self.object.replays);
        self.load_scalars(&mut wave, group, scratch_offset);

        let first_item = index as u32 * self.lanes();
        let items = (self.launch.items_per_group() - first_item).min(self.lanes());
        wave.registers.set_uniform(Operand::Scalar(scalar::EXEC), true, low_bits(items));
        for lane in 0..items as usize {
            let id = &self.launch.local_id(first_item + lane as u32)[..self.descriptor.local_ids];
            if wave.target.generation() >= Generation::Gfx11 {
                wave.registers.vectors[0][lane] = id.iter().rev().fold(0, |packed, id| packed << 10 | id);
            } else {
                wave.registers.vectors.iter_mut().zip(id).for_each(|(row, &id)| row[lane] = id);
            }
        }
        wave
    }

    fn load_scalars(&self, wave: &mut Wave, group: [u32; 3], scratch_offset: u32) {
        let (descriptor, scalars) = (self.descriptor, &mut wave.registers.scalars);
        let user_words = descriptor.user_values.iter().flat_map(|&value| {
            let bits = self.user_value(value);
            (0..value.sgprs()).map(move |word| (bits >> (32 * word)) as u32)
        });
        scalars.iter_mut().zip(user_words).for_each(|(sgpr, word)| *sgpr = word);

        let generation = wave.target.generation();
        let enabled_id = |axis: usize| descriptor.group_ids[axis].then_some(group[axis]);
        if generation == Generation::Gfx12 {
            const X: usize = scalar::TTMP as usize + 9;
            const Y_AND_Z: usize = scalar::TTMP as usize + 7;
            const WAVE_NUMBER: usize = scalar::TTMP as usize + 8;
            scalars[X] = group[0];
            scalars[Y_AND_Z] =
                enabled_id(1).or(enabled_id(2)).map_or(0, |_| group[1]) | enabled_id(2).unwrap_or(0) << 16;
            scalars[WAVE_NUMBER] = (wave.index as u32) << 25;
            return;
        }
        let info = u32::from(wave.index == 0) << 31 | (wave.index as u32) << 20 | self.waves_per_group();
        let has_offset = descriptor.scratch_enabled && generation <= Generation::Gfx10;
        let system =
            (0..3).map(enabled_id).chain([descriptor.group_info.then_some(info), has_offset.then_some(scratch_offset)]);
        scalars[descriptor.user_sgprs..].iter_mut().zip(system.flatten()).for_each(|(sgpr, word)| *sgpr = word);
    }

    fn user_value(&self, value: UserValue) -> u128 {
        match value {
            UserValue::ScratchDescriptor => scratch_descriptor(self.descriptor.target),
            UserValue::DispatchPacket => self.packet.into(),
            UserValue::Queue => self.layout.queue.into(),
            UserValue::Arguments => self.arguments.into(),
            UserValue::DispatchId => 0,
            UserValue::FlatScratch => SCRATCH_BASE.into(),
            UserValue::ScratchSize => self.scratch_bytes.into(),
        }
    }
}

/// A buffer descriptor that interleaves the lanes' dwords.
fn scratch_descriptor(target: Subtarget) -> u128 {
    const SWIZZLED: u128 = 1 << 63;
    const ALL_RECORDS: u128 = (u32::MAX as u128) << 64;
    const ADD_LANE_ID: u128 = 1 << 119;
    let index_stride: u128 = if target.wave == WaveSize::Wave32 { 2 } else { 3 };
    u128::from(SCRATCH_BASE) | SWIZZLED | ALL_RECORDS | index_stride << 117 | ADD_LANE_ID
}

/// Refuses a launch that the kernel was not compiled for, or whose group could never start (H20).
fn check_fit(note: &KernelNote, descriptor: &Descriptor, launch: &Launch, lds_bytes: u32) -> Result<(), String> {
    let (target, items) = (descriptor.target, launch.items_per_group());
    if let Some(required) = note.required_group_size.as_ref().filter(|&size| *size != launch.group_size.map(u64::from))
    {
        return Err(format!("needs a `group_size` of {required:?}"));
    }
    if items > note.max_group_size {
        return Err(format!("takes at most {} work-items in a group, not {items}", note.max_group_size));
    }
    if lds_bytes > Subtarget::LDS_BYTES {
        return Err(format!("would have {lds_bytes} bytes of work-group memory; the most is {}", Subtarget::LDS_BYTES));
    }
    if target.waves_for_group(items, !descriptor.spans_compute_units) > target.waves_for_vgprs(descriptor.vgprs as u32)
    {
        return Err(format!("has {} VGPRs, with which a group of {items} work-items does not fit", descriptor.vgprs));
    }
    Ok(())
}
