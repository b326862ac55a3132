//! The address spaces.

use super::{Datum, fault};
use crate::{Error, Module, Origin, Result, Space, Symbol, SymbolKind, Table, Type};
use lanec_launch::{Access, Launch, Memory};
use std::ops::Range;

/// Where work-group and private memory appear in the flat space.
const LOCAL_WINDOW: u64 = 0xc000_0000;
const PRIVATE_WINDOW: u64 = 0xe000_0000;
const WINDOW_BYTES: u64 = 0x1000_0000;
/// The null pointer of the local and private spaces.
const NARROW_NULL: u64 = u32::MAX as u64;
/// Functions have addresses from here on, in the order of their symbols.
const FUNCTIONS: u64 = 0xb000_0000;
const FUNCTION_BYTES: u64 = 4;

/// What all work-items of a group share.
#[derive(Debug)]
pub(super) struct Globals {
    pub memory: Memory,
    pub local: Vec<u8>,
    /// How much work-group memory the variables take.
    pub static_local_bytes: u32,
    pub addresses: Table<Symbol, u64>,
}

impl Globals {
    pub fn new(module: &Module) -> Result<Self> {
        let (mut memory, mut local_end) = (Memory::new(Memory::GAP), 0);
        let mut addresses = Table::filled(module.symbols.len(), 0);
        let variables = || module.symbols.iter().filter_map(|(symbol, data)| Some((symbol, data, data.as_variable()?)));
        if variables().fold(0, |sum: u64, (.., variable)| sum.saturating_add(variable.size))
            > Launch::MAX_DATA_BYTES as u64
        {
            return Err(Error::limit(Origin::UNKNOWN, "the module's variables are too large to interpret"));
        }
        // Work-group memory that is sized at launch comes after all the rest.
        for is_sized in [true, false] {
            for (symbol, data, variable) in variables().filter(|(.., variable)| (variable.size > 0) == is_sized) {
                addresses[symbol] = if variable.space == Space::LOCAL {
                    local_end = data.align.round_up(local_end) + variable.size;
                    local_end - variable.size
                } else {
                    let mut bytes =
                        variable.contents.as_ref().map(|contents| contents.bytes.clone()).unwrap_or_default();
                    bytes.resize(variable.size as usize, 0);
                    memory.map(data.name.as_str(), bytes, Access::ReadWrite)
                };
            }
        }
        for (symbol, _) in module.symbols.iter().filter(|(_, data)| data.as_function().is_some()) {
            addresses[symbol] = FUNCTIONS + u64::from(symbol.as_u32()) * FUNCTION_BYTES;
        }
        for (symbol, data) in &module.symbols {
            if let SymbolKind::Alias { target, offset } = data.kind {
                addresses[symbol] = addresses[target].wrapping_add_signed(offset);
            }
        }
        for (symbol, _, variable) in variables() {
            for stored in variable.contents.iter().flat_map(|contents| &contents.addresses) {
                let bytes =
                    Datum::scalar(stored.ty, addresses[stored.target].wrapping_add_signed(stored.addend)).to_bytes();
                memory
                    .bytes_mut(addresses[symbol] + stored.offset, bytes.len())
                    .map_err(fault)?
                    .copy_from_slice(&bytes);
            }
        }
        Ok(Self { memory, local: vec![0; local_end as usize], static_local_bytes: local_end as u32, addresses })
    }
}

/// The function at `address`.
pub(super) fn function_at(module: &Module, address: u64) -> Option<Symbol> {
    let symbol = Symbol::from_u32((address.checked_sub(FUNCTIONS)? / FUNCTION_BYTES).min(i32::MAX as u64) as u32);
    module.declaration(symbol).map(|_| symbol)
}

fn window(space: Space) -> Option<u64> {
    match space {
        Space::LOCAL => Some(LOCAL_WINDOW),
        Space::PRIVATE => Some(PRIVATE_WINDOW),
        _ => None,
    }
}

/// The address in `to` of the byte at `address` in `from`.
pub(super) fn cast(address: u64, from: Space, to: Space) -> u64 {
    match (window(from), window(to)) {
        (Some(_), None) if address == NARROW_NULL => 0,
        (None, Some(_)) if address == 0 => NARROW_NULL,
        (from, to) => address.wrapping_add(from.unwrap_or(0)).wrapping_sub(to.unwrap_or(0)),
    }
}

/// All memory that one work-item reaches.
#[derive(Debug)]
pub struct Spaces<'a> {
    pub(super) globals: &'a mut Globals,
    pub(super) stack: &'a mut Vec<u8>,
}

impl Spaces<'_> {
    /// The work-group or private memory that an access lies in, and its place there.
    fn windowed(&mut self, pointer: Type, address: u64, size: usize) -> Option<Result<&mut [u8]>> {
        let is_in = |start: u64| pointer.space() == Space::FLAT && (start..start + WINDOW_BYTES).contains(&address);
        let (name, bytes, offset) = match pointer.space() {
            Space::LOCAL => ("work-group", &mut self.globals.local, address),
            Space::PRIVATE => ("private", &mut *self.stack, address),
            _ if is_in(LOCAL_WINDOW) => ("work-group", &mut self.globals.local, address - LOCAL_WINDOW),
            _ if is_in(PRIVATE_WINDOW) => ("private", &mut *self.stack, address - PRIVATE_WINDOW),
            _ => return None,
        };
        let range: Range<usize> = offset as usize..(offset as usize).saturating_add(size);
        Some(
            bytes.get_mut(range).ok_or_else(|| fault(format!("{size} bytes at {offset:#x} lie outside {name} memory"))),
        )
    }

    /// A copy of the `size` bytes at `address`, which has type `pointer`.
    pub fn read(&mut self, pointer: Type, address: u64, size: usize) -> Result<smallvec::SmallVec<[u8; 16]>> {
        match self.windowed(pointer, address, size) {
            Some(bytes) => Ok((&*bytes?).into()),
            None => Ok(self.globals.memory.bytes(address, size).map_err(fault)?.into()),
        }
    }

    /// Changes the `size` bytes at `address`, which has type `pointer`.
    pub fn write(&mut self, pointer: Type, address: u64, size: usize, edit: impl FnOnce(&mut [u8])) -> Result<()> {
        match self.windowed(pointer, address, size) {
            Some(bytes) => edit(bytes?),
            None => edit(self.globals.memory.bytes_mut(address, size).map_err(fault)?),
        }
        Ok(())
    }
}
