//! Global memory: separate regions, with unmapped gaps that catch stray addresses.

use crate::{Argument, Data, Launch};

/// Whether a kernel may write to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Loads only.
    ReadOnly,
    /// Loads and stores.
    ReadWrite,
}

/// An access that memory refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccessError {
    /// Some of the bytes lie in no region.
    #[error("an access of {size} bytes at {address:#x} is outside every buffer{hint}")]
    Stray {
        /// The first byte.
        address: u64,
        /// The number of bytes.
        size: usize,
        /// Where that is, seen from the nearest region; empty if none is near.
        hint: String,
    },
    /// A store went to a read-only region.
    #[error("a store at {address:#x} goes to {region}, which is read-only")]
    ReadOnly {
        /// The first byte.
        address: u64,
        /// The region's name.
        region: String,
    },
}

#[derive(Clone, Debug)]
struct Region {
    name: String,
    start: u64,
    bytes: Vec<u8>,
    access: Access,
}

impl Region {
    fn range(&self, address: u64, size: usize) -> Option<std::ops::Range<usize>> {
        let start = usize::try_from(address - self.start).ok()?;
        Some(start..start.checked_add(size).filter(|&end| end <= self.bytes.len())?)
    }
}

/// An address space that holds named regions.
#[derive(Clone, Debug)]
pub struct Memory {
    /// In ascending order of address.
    regions: Vec<Region>,
    next: u64,
}

impl Memory {
    /// The alignment of every region, and the least gap between two.
    ///
    /// The buffers of any parsed launch, with their gaps, take under 2 GiB of addresses.
    pub const GAP: u64 = 64 << 10;

    /// An empty address space whose first region will start at `base`.
    pub fn new(base: u64) -> Self {
        Self { regions: Vec::new(), next: base }
    }

    /// Adds a region after all the others, and returns its address. Errors call it `name`.
    pub fn map(&mut self, name: impl Into<String>, bytes: Vec<u8>, access: Access) -> u64 {
        let start = self.next;
        self.next = (start + bytes.len() as u64 + Self::GAP).next_multiple_of(Self::GAP);
        self.regions.push(Region { name: name.into(), start, bytes, access });
        start
    }

    /// Maps a copy of each buffer of `launch`. Returns the address of each argument that is a buffer.
    pub fn map_buffers(&mut self, launch: &Launch) -> Vec<Option<u64>> {
        let map = |(index, argument): (usize, &Argument)| match argument {
            Argument::Buffer(data) => Some(self.map(format!("args[{index}]"), data.bytes.clone(), Access::ReadWrite)),
            _ => None,
        };
        launch.args.iter().enumerate().map(map).collect()
    }

    /// Takes back the buffers that [`Memory::map_buffers`] placed at `addresses`.
    pub fn into_buffers(mut self, launch: &Launch, addresses: &[Option<u64>]) -> Vec<Option<Data>> {
        let take = |(argument, address): (&Argument, &Option<u64>)| {
            let Argument::Buffer(data) = argument else { return None };
            let (index, _) = self.locate((*address)?, 0).ok()?;
            Some(Data { element: data.element, bytes: std::mem::take(&mut self.regions[index].bytes) })
        };
        launch.args.iter().zip(addresses).map(take).collect()
    }

    /// The `size` bytes at `address`.
    #[inline]
    pub fn bytes(&self, address: u64, size: usize) -> Result<&[u8], AccessError> {
        let (index, range) = self.locate(address, size)?;
        Ok(&self.regions[index].bytes[range])
    }

    /// The `size` bytes at `address`, for a store.
    #[inline]
    pub fn bytes_mut(&mut self, address: u64, size: usize) -> Result<&mut [u8], AccessError> {
        let (index, range) = self.locate(address, size)?;
        let region = &mut self.regions[index];
        match region.access {
            Access::ReadWrite => Ok(&mut region.bytes[range]),
            Access::ReadOnly => Err(AccessError::ReadOnly { address, region: region.name.clone() }),
        }
    }

    /// The bytes from `address` to the end of its region: at least one.
    #[inline]
    pub fn bytes_from(&self, address: u64) -> Result<&[u8], AccessError> {
        let (index, range) = self.locate(address, 1)?;
        Ok(&self.regions[index].bytes[range.start..])
    }

    #[inline]
    fn locate(&self, address: u64, size: usize) -> Result<(usize, std::ops::Range<usize>), AccessError> {
        let below = self.regions.partition_point(|region| region.start <= address).checked_sub(1);
        let found = below.and_then(|index| Some((index, self.regions[index].range(address, size)?)));
        found.ok_or_else(|| self.stray(address, size))
    }

    #[cold]
    fn stray(&self, address: u64, size: usize) -> AccessError {
        let distance = |region: &Region| {
            let end = region.start + region.bytes.len() as u64;
            region.start.saturating_sub(address).max(address.saturating_sub(end))
        };
        let nearest = self.regions.iter().min_by_key(|region| distance(region));
        let hint = nearest.filter(|region| distance(region) <= Self::GAP).map(|region| {
            let offset = address.wrapping_sub(region.start) as i64;
            format!(": at offset {offset} of {}, which has {} bytes", region.name, region.bytes.len())
        });
        AccessError::Stray { address, size, hint: hint.unwrap_or_default() }
    }
}
