//! The three memories that a wave sees, and the instructions that reach them.

mod atomic;
mod transfer;

use std::ops::Range;

use lanec_launch::{AccessError, Memory};

pub(crate) use self::transfer::Transfer;
use crate::error::Fault;
use crate::registers::GARBAGE;

/// Where the object is loaded; the arguments and buffers follow. Both halves of an address matter.
pub(crate) const IMAGE_BASE: u64 = 0x7f12_8000_0000;
/// The flat addresses of work-group memory.
pub(crate) const SHARED_APERTURE: u64 = 1 << 48;
/// The flat addresses of private memory.
pub(crate) const PRIVATE_APERTURE: u64 = 2 << 48;
pub(crate) const APERTURE_BYTES: u64 = 1 << 32;
/// What the dispatcher gives as the base of all scratch memory. It is so close to a multiple of 4 GiB that adding a
/// wave's offset carries.
pub(crate) const SCRATCH_BASE: u64 = 0x7e00_ffff_fc00;

/// The least alignment of a buffer's end in real memory.
const GRANULE: usize = 16;

/// `size` bytes that nothing has written.
pub(crate) fn garbage(size: usize) -> Vec<u8> {
    let mut bytes = GARBAGE.to_le_bytes().repeat(size.div_ceil(4));
    bytes.truncate(size);
    bytes
}

/// Global memory, with the object's image at [`IMAGE_BASE`].
pub(crate) struct Global<'a> {
    pub memory: Memory,
    pub image_bytes: usize,
    /// The parts of the image that stores may change.
    pub writable: &'a [Range<usize>],
}

impl Global<'_> {
    #[inline]
    fn load(&self, address: u64, bytes: &mut [u8]) -> Result<(), Fault> {
        match self.memory.bytes(address, bytes.len()) {
            Ok(found) => bytes.copy_from_slice(found),
            Err(error) => bytes.copy_from_slice(&self.load_past_end(address, bytes.len()).ok_or(error)?),
        }
        Ok(())
    }

    /// Compilers widen a load up to its alignment, and no runtime allocates less than [`GRANULE`]. So a load may pass
    /// the end of a buffer within one aligned block, and gets garbage there.
    #[cold]
    fn load_past_end(&self, address: u64, size: usize) -> Option<Vec<u8>> {
        let block = size.next_power_of_two().max(GRANULE);
        let offset = (address % block as u64) as usize;
        let mut bytes =
            self.memory.bytes_from(address - offset as u64).ok()?.iter().take(block).copied().collect::<Vec<_>>();
        bytes.extend(garbage(block - bytes.len()));
        bytes.get(offset..offset + size).map(<[u8]>::to_vec)
    }

    #[inline]
    fn store(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let offset = address.wrapping_sub(IMAGE_BASE);
        if offset < self.image_bytes as u64 && !self.writable.iter().any(|range| range.contains(&(offset as usize))) {
            return Err(AccessError::ReadOnly { address, region: "the object's code or constants".to_owned() }.into());
        }
        self.memory.bytes_mut(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }
}

/// A wave's private memory. Each lane's part grows as it is touched, since a dynamic stack is mostly unused.
pub(crate) struct Scratch {
    /// The address that the wave must arrive at from its descriptor or `flat_scratch`.
    pub base: u64,
    bytes_per_lane: usize,
    lanes: Vec<Vec<u8>>,
}

impl Scratch {
    pub fn new(base: u64, bytes_per_lane: usize) -> Self {
        Self { base, bytes_per_lane, lanes: Vec::new() }
    }

    #[inline]
    fn bytes(&mut self, lane: usize, offset: i64, size: usize) -> Result<&mut [u8], Fault> {
        let range = within("private", self.bytes_per_lane, offset, size)?;
        if self.lanes.len() <= lane {
            self.lanes.resize(lane + 1, Vec::new());
        }
        let memory = &mut self.lanes[lane];
        if memory.len() < range.end {
            memory.extend(garbage(range.end.next_power_of_two().max(64) - memory.len()));
        }
        Ok(&mut memory[range])
    }
}

#[inline]
fn within(space: &'static str, limit: usize, offset: i64, size: usize) -> Result<Range<usize>, Fault> {
    match usize::try_from(offset) {
        Ok(start) if start <= limit && size <= limit - start => Ok(start..start + size),
        _ => Err(Fault::OutOfBounds { space, offset, size, limit }),
    }
}
