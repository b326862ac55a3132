//! What a runtime puts in memory for a kernel: its arguments, the dispatch packet and the queue.

use lanec_launch::{Argument, Launch};

use crate::error::Error;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE, garbage};
use crate::metadata::{KernelNote, Parameter};

const MAX_SEGMENT_BYTES: usize = 1 << 20;
/// A runtime gives out argument memory in blocks of this size, and compilers load ahead within one.
const SEGMENT_ALIGNMENT: usize = 64;
const PACKET_BYTES: usize = 64;
const QUEUE_BYTES: usize = 256;

/// Where a launch's data has been placed.
pub(crate) struct Layout {
    /// The address of each argument that is a buffer.
    pub buffers: Vec<Option<u64>>,
    /// The offset of each argument that is a block of work-group memory.
    pub locals: Vec<Option<u32>>,
    pub dynamic_lds_bytes: u32,
    pub queue: u64,
}

/// The argument segment.
pub(crate) fn segment(note: &KernelNote, launch: &Launch, layout: &Layout) -> Result<Vec<u8>, Error> {
    let (hidden, explicit): (Vec<_>, Vec<_>) = note.parameters.iter().partition(|parameter| parameter.is_hidden());
    if explicit.len() != launch.args.len() {
        let (wanted, given) = (explicit.len(), launch.args.len());
        return Err(Error::Launch(format!("`{}` takes {wanted} arguments, but `args` has {given}", note.name)));
    }
    let mut bytes = Vec::new();
    grow(&mut bytes, note.argument_bytes as usize)?;
    for (index, parameter) in explicit.into_iter().enumerate() {
        let pointer = |address: Option<u64>, size| {
            if parameter.size as usize == size {
                return Ok(address.unwrap_or(0));
            }
            let cause = format!("args[{index}] is a pointer of {size} bytes, but the kernel takes {}", parameter.size);
            Err(Error::Launch(cause))
        };
        let value = match &launch.args[index] {
            Argument::Value(data) => {
                place(&mut bytes, parameter.offset, &data.bytes)?;
                continue;
            }
            Argument::Buffer(_) => pointer(layout.buffers[index], size_of::<u64>())?,
            Argument::Local(_) => pointer(layout.locals[index].map(u64::from), size_of::<u32>())?,
            // Offset 0 is valid work-group memory, so its null pointer is all ones.
            Argument::Null if parameter.kind == "dynamic_shared_pointer" => u64::MAX,
            Argument::Null => 0,
        };
        place_integer(&mut bytes, parameter, value)?;
    }
    for parameter in hidden {
        place_integer(&mut bytes, parameter, hidden_value(&parameter.kind, launch, layout))?;
    }
    Ok(bytes)
}

/// The services that are not simulated, such as `printf`, get a null pointer. No group is ever partial.
fn hidden_value(kind: &str, launch: &Launch, layout: &Layout) -> u64 {
    let axis = ["_x", "_y", "_z"].into_iter().enumerate().find_map(|(axis, end)| Some((kind.strip_suffix(end)?, axis)));
    match axis.unwrap_or((kind, 0)) {
        ("hidden_block_count", axis) => launch.groups[axis].into(),
        ("hidden_group_size", axis) => launch.group_size[axis].into(),
        ("hidden_global_offset", axis) => launch.global_offset[axis],
        ("hidden_grid_dims", _) => launch.work_dim.into(),
        ("hidden_dynamic_lds_size", _) => layout.dynamic_lds_bytes.into(),
        ("hidden_shared_base", _) => SHARED_APERTURE >> 32,
        ("hidden_private_base", _) => PRIVATE_APERTURE >> 32,
        ("hidden_queue_ptr", _) => layout.queue,
        _ => 0,
    }
}

fn grow(bytes: &mut Vec<u8>, size: usize) -> Result<(), Error> {
    if size > MAX_SEGMENT_BYTES {
        return Err(Error::Launch(format!("the arguments take over {MAX_SEGMENT_BYTES} bytes")));
    }
    bytes.extend(garbage(size.next_multiple_of(SEGMENT_ALIGNMENT).saturating_sub(bytes.len())));
    Ok(())
}

fn place(bytes: &mut Vec<u8>, offset: u32, value: &[u8]) -> Result<(), Error> {
    grow(bytes, offset as usize + value.len())?;
    bytes[offset as usize..][..value.len()].copy_from_slice(value);
    Ok(())
}

fn place_integer(bytes: &mut Vec<u8>, parameter: &Parameter, value: u64) -> Result<(), Error> {
    place(bytes, parameter.offset, &value.to_le_bytes()[..size_of::<u64>().min(parameter.size as usize)])
}

/// An `hsa_kernel_dispatch_packet_t`.
pub(crate) fn packet(launch: &Launch, scratch_bytes: u32, lds_bytes: u32, arguments: u64) -> Vec<u8> {
    const KERNEL_DISPATCH: u32 = 2;
    let [width, height, depth] = launch.group_size;
    let mut words = vec![KERNEL_DISPATCH | launch.work_dim << 16, width | height << 16, depth];
    words.extend(launch.global_size());
    words.extend([scratch_bytes, lds_bytes, 0, 0, arguments as u32, (arguments >> 32) as u32]);
    words.resize(PACKET_BYTES / 4, 0);
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// An `amd_queue_t`, of which kernels read only the high halves of the two apertures.
pub(crate) fn queue() -> Vec<u8> {
    const APERTURES: usize = 0x40;
    let mut bytes = vec![0; QUEUE_BYTES];
    bytes[APERTURES..][..8].copy_from_slice(&(SHARED_APERTURE >> 32 | PRIVATE_APERTURE).to_le_bytes());
    bytes
}
