//! The metadata note, which tells a runtime how to call each kernel.

use rmpv::Value;

use crate::error::{Error, bad_object};

const MAX_DEPTH: usize = 32;

/// The place of one argument in the argument segment.
#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    /// `.value_kind`, such as `global_buffer` or `hidden_grid_dims`.
    pub kind: String,
    pub offset: u32,
    pub size: u32,
}

impl Parameter {
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

/// What the note says of one kernel.
#[derive(Clone, Debug)]
pub(crate) struct KernelNote {
    pub name: String,
    /// The symbol of the kernel's descriptor.
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    pub argument_bytes: u32,
    pub max_group_size: u32,
    pub required_group_size: Option<Vec<u64>>,
}

/// Reads the MessagePack body of the note.
pub(crate) fn parse(mut note: &[u8]) -> Result<Vec<KernelNote>, Error> {
    let root = rmpv::decode::read_value_with_max_depth(&mut note, MAX_DEPTH)
        .map_err(|error| bad_object(format!("the metadata note is not MessagePack: {error}")))?;
    field(&root, "amdhsa.kernels", Value::as_array)?.iter().map(kernel).collect()
}

fn kernel(map: &Value) -> Result<KernelNote, Error> {
    let parameters = map[".args"].as_array().into_iter().flatten().map(parameter);
    let required = map[".reqd_workgroup_size"].as_array();
    Ok(KernelNote {
        name: field(map, ".name", Value::as_str)?.to_owned(),
        symbol: field(map, ".symbol", Value::as_str)?.to_owned(),
        parameters: parameters.collect::<Result<_, _>>()?,
        argument_bytes: field(map, ".kernarg_segment_size", as_u32)?,
        max_group_size: field(map, ".max_flat_workgroup_size", as_u32)?,
        required_group_size: required.map(|sizes| sizes.iter().filter_map(Value::as_u64).collect()),
    })
}

fn parameter(map: &Value) -> Result<Parameter, Error> {
    Ok(Parameter {
        kind: field(map, ".value_kind", Value::as_str)?.to_owned(),
        offset: field(map, ".offset", as_u32)?,
        size: field(map, ".size", as_u32)?,
    })
}

fn as_u32(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn field<'a, T>(map: &'a Value, key: &str, convert: impl Fn(&'a Value) -> Option<T>) -> Result<T, Error> {
    convert(&map[key]).ok_or_else(|| bad_object(format!("the metadata note lacks a valid `{key}`")))
}
