//! Running one invocation of a pixel or vertex shader.

use lanec_launch::Memory;
use lanec_r600_isa::{ExportTarget, Object};

use crate::dispatch::Loaded;
use crate::memory::Resources;
use crate::wave::{Stop, Wave};
use crate::{Error, Simulator};

/// A parameter of a primitive. Its value at `(i, j)` is `origin + i * along_i + j * along_j`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Parameter {
    /// The value at the first vertex.
    pub origin: [f32; 4],
    /// The change from there to the second.
    pub along_i: [f32; 4],
    /// The change from there to the third.
    pub along_j: [f32; 4],
}

/// A two-dimensional texture of one level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texture {
    /// Texels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// The texels, row by row.
    pub texels: Vec<[f32; 4]>,
}

/// What a shader is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Invocation {
    /// The registers from T0 on.
    pub inputs: Vec<[f32; 4]>,
    /// The primitive's parameters.
    pub parameters: Vec<Parameter>,
    /// The constant buffers.
    pub constants: Vec<Vec<[f32; 4]>>,
    /// The textures.
    pub textures: Vec<Texture>,
}

/// Something that a shader exported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output {
    /// The kind of output.
    pub target: ExportTarget,
    /// Which output of that kind.
    pub base: u16,
    /// Its channels; `None` where masked.
    pub values: [Option<f32>; 4],
    /// Whether it was marked as the last of its kind.
    pub done: bool,
}

impl Simulator {
    /// Runs the shader `name` once, and returns its exports in order. A killed pixel exports nothing.
    pub fn shade(&self, object: &Object, name: &str, invocation: &Invocation) -> Result<Vec<Output>, Error> {
        let loaded = Loaded::new(self, object, name, false)?;
        let bytes =
            |buffer: &Vec<[f32; 4]>| buffer.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
        let mut resources = Resources {
            global: Memory::new(0),
            text: &loaded.text,
            constants: invocation.constants.iter().map(bytes).collect(),
            lds: Vec::new(),
            invocation: Some(invocation),
        };
        let mut wave = Wave::new(0, 1, object.processor, loaded.kernel.config, self);
        for (gpr, input) in invocation.inputs.iter().enumerate() {
            wave.registers.preload(gpr, 0, &input.map(f32::to_bits));
        }
        let mut steps = self.steps;
        while loaded.resume(&mut wave, &mut resources, &mut steps)? != Stop::End {}
        Ok(wave.outputs)
    }
}
