//! Launching a kernel: its arguments, and the waves of each work-group.

use lanec_launch::{Argument, Launch, Memory, Outcome, Steps};
use lanec_r600_isa::limits::{CONSTANT_BUFFER_BYTES, LANES, LDS_BYTES, MAX_GROUPS};
use lanec_r600_isa::{Kernel, Object, Program, ShaderKind};

use crate::error::Located;
use crate::memory::Resources;
use crate::wave::{GARBAGE, Stop, Wave};
use crate::{Error, Simulator, rules};

/// A function that is decoded and checked.
pub(crate) struct Loaded<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) text: Vec<u8>,
    program: Program,
}

impl<'a> Loaded<'a> {
    pub(crate) fn new(simulator: &Simulator, object: &'a Object, name: &str, compute: bool) -> Result<Self, Error> {
        let matches = |kernel: &&Kernel| kernel.name == name && (kernel.config.kind == ShaderKind::Compute) == compute;
        let kernel = object.kernels.iter().find(matches).ok_or_else(|| Error::NoSuchKernel(name.to_owned()))?;
        let text = object.linked_text()?;
        let loaded = Self { kernel, program: kernel.decode(&text)?, text };
        rules::check(&loaded.program, object.processor, simulator.strict).map_err(|fault| loaded.error(fault))?;
        Ok(loaded)
    }

    fn error(&self, (word, fault): Located) -> Error {
        Error::Fault { kernel: self.kernel.name.clone(), word, fault }
    }

    pub(crate) fn resume(&self, wave: &mut Wave, resources: &mut Resources, steps: &mut Steps) -> Result<Stop, Error> {
        wave.run(&self.program, resources, steps).map_err(|fault| self.error(fault))
    }
}

impl Simulator {
    /// Checks the group, port and clause rules of every function in `object`, without running any.
    pub fn check(&self, object: &Object) -> Result<(), Error> {
        let check = |kernel: &Kernel| {
            Loaded::new(self, object, &kernel.name, kernel.config.kind == ShaderKind::Compute).map(drop)
        };
        object.kernels.iter().try_for_each(check)
    }

    /// Runs a kernel. Work-groups run one after another, and their waves in turn from barrier to barrier.
    pub fn run(&self, object: &Object, launch: &Launch) -> Result<Outcome, Error> {
        launch.validate()?;
        let loaded = Loaded::new(self, object, &launch.kernel, true)?;
        let config = loaded.kernel.config;
        if config.lds_dwords > LDS_BYTES / 4 {
            return Err(Error::TooLarge("work-group memory"));
        }
        if launch.groups.iter().any(|&count| count > MAX_GROUPS) {
            return Err(Error::TooLarge("work-groups"));
        }
        let mut global = Memory::new(Memory::GAP);
        let buffers = global.map_buffers(launch);
        let (locals, lds_bytes) = launch.local_layout(config.lds_dwords * 4);
        let arguments = argument_buffer(launch, &buffers, &locals);
        if lds_bytes > LDS_BYTES || arguments.len() > CONSTANT_BUFFER_BYTES as usize {
            return Err(Error::TooLarge("work-group memory or arguments"));
        }

        let mut resources =
            Resources { global, text: &loaded.text, constants: vec![arguments], lds: Vec::new(), invocation: None };
        let mut steps = self.steps;
        for group in launch.group_ids() {
            resources.lds = GARBAGE.to_le_bytes().repeat(lds_bytes.div_ceil(4) as usize);
            let mut waves = self.waves(object, loaded.kernel, launch, group);
            while !waves.is_empty() {
                for mut wave in std::mem::take(&mut waves) {
                    if loaded.resume(&mut wave, &mut resources, &mut steps)? == Stop::Barrier {
                        waves.push(wave);
                    }
                }
            }
        }
        let instructions = steps.taken() - self.steps.taken();
        Ok(Outcome { args: resources.global.into_buffers(launch, &buffers), instructions, cycles: None })
    }

    /// The waves of a work-group, with the local id in T0 and the group id in T1 (V29).
    fn waves(&self, object: &Object, kernel: &Kernel, launch: &Launch, group: [u32; 3]) -> Vec<Wave> {
        let items = launch.items_per_group() as usize;
        let wave = |first: usize| {
            let lanes = LANES.min(items - first);
            let mut wave = Wave::new((first / LANES) as u32, lanes, object.processor, kernel.config, self);
            for lane in 0..lanes {
                wave.registers.preload(0, lane, &launch.local_id((first + lane) as u32));
                wave.registers.preload(1, lane, &group);
            }
            wave
        };
        (0..items).step_by(LANES).map(wave).collect()
    }
}

/// Constant buffer 0: the launch's sizes, the arguments, then `work_dim` and the global offset (V29, V30).
fn argument_buffer(launch: &Launch, buffers: &[Option<u64>], locals: &[Option<u32>]) -> Vec<u8> {
    let mut arguments = Vec::new();
    let mut append = |bytes: &[u8]| {
        arguments.resize(arguments.len().next_multiple_of(bytes.len().next_power_of_two()), 0);
        arguments.extend_from_slice(bytes);
    };
    for (index, argument) in launch.args.iter().enumerate() {
        match argument {
            Argument::Value(data) => append(&data.bytes),
            _ => append(&buffers[index].map(|address| address as u32).or(locals[index]).unwrap_or(0).to_le_bytes()),
        }
    }
    append(&launch.work_dim.to_le_bytes());
    launch.global_offset.iter().for_each(|&offset| append(&(offset as u32).to_le_bytes()));

    let sizes = [launch.groups, launch.global_size(), launch.group_size];
    sizes.as_flattened().iter().flat_map(|size| size.to_le_bytes()).chain(arguments).collect()
}
