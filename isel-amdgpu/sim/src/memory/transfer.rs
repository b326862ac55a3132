//! Loads, stores and atomics of every format.

use lanec_amdgpu_isa::{CachePolicy, Flags, Format, Generation, Instruction, Op, Operand};
use lanec_launch::{lanes_of, little_endian};

use super::atomic::{self, Update};
use super::{APERTURE_BYTES, PRIVATE_APERTURE, SHARED_APERTURE, within};
use crate::bits::{field, low_bits, sign_extend};
use crate::check::{Accessor, Queue};
use crate::error::{Fault, hazard_if, illegal_if};
use crate::group::Shared;
use crate::registers::Row;
use crate::wave::Wave;

/// The most bytes that one lane moves: `s_load_b512`'s.
const MAX_BYTES: usize = 64;
const DWORD: usize = 4;

/// Where one lane's access goes.
#[derive(Clone, Copy)]
enum Location {
    Global(u64),
    Lds(i64),
    Private(i64),
    /// Beyond a buffer descriptor's range: loads give 0 and stores are dropped.
    Nowhere,
}

#[derive(Clone, Copy)]
enum Direction {
    Load,
    Store,
    Atomic(Update),
}

/// A memory opcode's meaning, read from its mnemonic.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    direction: Direction,
    /// The bytes at each address.
    size: usize,
    signed: bool,
    /// For a `d16` access, the first bit of its half of the register.
    half: Option<u32>,
    /// For a two-address access, the bytes in a unit of its offsets.
    stride: Option<i32>,
}

impl Transfer {
    pub fn of(op: Op) -> Option<Self> {
        let (_, name) = op.name().split_once('_')?;
        let words = || name.split('_');
        let is_type =
            |word: &&str| word.len() <= 4 && word.starts_with(['b', 'i', 'u', 'f']) && word.ends_with(char::is_numeric);
        let ty = words().find(is_type)?;
        let bits: usize = ty.trim_start_matches(char::is_alphabetic).parse().ok()?;
        let size = if name.contains("pk_") { DWORD } else { bits / 8 };
        let direction = match (op.has(Flags::LOADS), op.has(Flags::STORES)) {
            (true, false) => Direction::Load,
            (false, true) => Direction::Store,
            (true, true) => {
                let operation = name.trim_start_matches("atomic_").rsplit_once('_')?.0.trim_end_matches("_rtn");
                Direction::Atomic(atomic::update(operation, ty)?)
            }
            (false, false) => return None,
        };
        Some(Self {
            direction,
            size,
            signed: ty.starts_with('i'),
            half: name.contains("d16").then(|| if name.contains("d16_hi") { 16 } else { 0 }),
            stride: op.has(Flags::TWO_OFFSETS).then(|| size as i32 * if name.contains("stride64") { 64 } else { 1 }),
        })
    }

    /// Whether each lane stores over 64 bits.
    pub fn is_wide_store(self) -> bool {
        !matches!(self.direction, Direction::Load) && self.size > 2 * DWORD
    }

    /// The source that holds what is stored.
    pub fn data(instruction: &Instruction) -> usize {
        usize::from(instruction.op.format() != Format::Buffer)
    }

    pub fn run(self, instruction: &Instruction, wave: &mut Wave, shared: &mut Shared) -> Result<(), Fault> {
        let mut access = Access { transfer: self, instruction, accessor: accessor(instruction, wave), wave, shared };
        if instruction.op.format() == Format::Smem {
            return access.scalar_load();
        }
        lanes_of(access.wave.registers.exec()).try_for_each(|lane| access.run_lane(lane))
    }
}

fn accessor(instruction: &Instruction, wave: &Wave) -> Accessor {
    let coherent = match wave.target.generation() {
        Generation::Gfx12 => CachePolicy::SCOPE_SYSTEM,
        _ => CachePolicy::GLC,
    };
    Accessor {
        wave: wave.index,
        acquired: if instruction.cache.intersects(coherent) || instruction.op.is_atomic() {
            u64::MAX
        } else {
            wave.acquired
        },
        tickets: wave.counters.issued(),
    }
}

/// One memory instruction under way.
struct Access<'a, 'g> {
    transfer: Transfer,
    instruction: &'a Instruction,
    accessor: Accessor,
    wave: &'a mut Wave,
    shared: &'a mut Shared<'g>,
}

impl Access<'_, '_> {
    fn source(&self, index: usize, wide: bool, lane: usize) -> u64 {
        self.wave.registers.lane(self.instruction.sources[index], wide, lane)
    }

    fn scalar_load(&mut self) -> Result<(), Fault> {
        let size = self.transfer.size;
        let ignored = if size < DWORD { 0 } else { DWORD as u64 - 1 };
        let offset = i64::from(self.instruction.offset) + (self.source(1, false, 0) & !ignored) as i64;
        let address = self.source(0, true, 0).wrapping_add_signed(offset);
        check_alignment(address, size.min(DWORD))?;
        self.shared.visibility.check_scalar_load(address, size, self.accessor.wave)?;
        let mut bytes = [0; MAX_BYTES];
        self.shared.global.load(address, &mut bytes[..size])?;
        if let Operand::Scalar(first) = self.instruction.results[0] {
            let targets = &mut self.wave.registers.scalars[first.into()..][..size.div_ceil(DWORD)];
            for (target, &word) in targets.iter_mut().zip(bytes.as_chunks().0) {
                *target = self.transfer.extend(u32::from_le_bytes(word), *target);
            }
        }
        Ok(())
    }

    fn run_lane(&mut self, lane: usize) -> Result<(), Fault> {
        let Transfer { direction, size, stride, .. } = self.transfer;
        let instruction = self.instruction;
        let offsets = [instruction.offset, instruction.second_offset.into()];
        let offsets = offsets.iter().take(1 + usize::from(stride.is_some())).map(|units| units * stride.unwrap_or(1));
        let data = Transfer::data(instruction);
        let mut bytes = [0; 4 * DWORD];
        let mut loaded = 0;
        for (index, offset) in offsets.enumerate() {
            let location = self.locate(lane, offset)?;
            let part = index * size..(index + 1) * size;
            match direction {
                Direction::Load => self.load(location, lane, &mut bytes[part.clone()])?,
                Direction::Store => {
                    let rows = self.wave.registers.rows(instruction.sources[data + index]);
                    gather(rows, lane, self.transfer.half.unwrap_or(0), &mut bytes[..size.next_multiple_of(DWORD)]);
                    self.store(location, lane, &bytes[..size])?;
                }
                Direction::Atomic(update) => self.atomic(update, location, lane, &mut bytes[..size])?,
            }
            loaded = part.end;
        }
        let targets = self.wave.registers.rows_mut(instruction.results[0]).iter_mut().take(loaded.div_ceil(DWORD));
        for (row, &word) in targets.zip(bytes.as_chunks().0) {
            row[lane] = self.transfer.extend(u32::from_le_bytes(word), row[lane]);
        }
        Ok(())
    }

    /// Leaves the old value in `old`.
    fn atomic(&mut self, update: Update, location: Location, lane: usize, old: &mut [u8]) -> Result<(), Fault> {
        let size = old.len();
        match location {
            Location::Global(address) => check_alignment(address, size)?,
            Location::Lds(offset) => check_alignment(offset as u64, size)?,
            Location::Private(_) => return Err(Fault::Illegal("private memory has no atomics")),
            Location::Nowhere => {}
        }
        let (instruction, wide) = (self.instruction, size > DWORD);
        let data = Transfer::data(instruction);
        let second = match instruction.sources[data] {
            _ if instruction.op.format() == Format::Ds => instruction.sources[data + 1],
            Operand::Vector(first) if instruction.op.name().contains("cmpswap") => {
                Operand::Vector(first + (size / DWORD) as u8)
            }
            _ => Operand::None,
        };
        self.load(location, lane, old)?;
        let value = little_endian(old);
        let new = update(value, self.source(data, wide, lane), self.wave.registers.lane(second, wide, lane));
        self.store(location, lane, &new.to_le_bytes()[..size])
    }

    #[inline]
    fn load(&mut self, location: Location, lane: usize, bytes: &mut [u8]) -> Result<(), Fault> {
        let Shared { global, lds, visibility } = &mut *self.shared;
        match location {
            Location::Global(address) => {
                global.load(address, bytes)?;
                visibility.check_global_load(address, bytes.len(), &self.accessor)?;
            }
            Location::Lds(offset) => {
                let range = within("work-group", lds.len(), offset, bytes.len())?;
                bytes.copy_from_slice(&lds[range.clone()]);
                visibility.check_lds_load(range, &self.accessor)?;
            }
            Location::Private(offset) => bytes.copy_from_slice(self.wave.scratch.bytes(lane, offset, bytes.len())?),
            Location::Nowhere => bytes.fill(0),
        }
        Ok(())
    }

    #[inline]
    fn store(&mut self, location: Location, lane: usize, bytes: &[u8]) -> Result<(), Fault> {
        let Shared { global, lds, visibility } = &mut *self.shared;
        match location {
            Location::Global(address) => {
                global.store(address, bytes)?;
                let queue = Queue::of_vector_access(self.instruction, self.wave.target.generation());
                visibility.note_global_store(address, bytes.len(), &self.accessor, queue);
            }
            Location::Lds(offset) => {
                let range = within("work-group", lds.len(), offset, bytes.len())?;
                lds[range.clone()].copy_from_slice(bytes);
                visibility.note_lds_store(range, &self.accessor);
            }
            Location::Private(offset) => {
                self.wave.scratch.bytes(lane, offset, bytes.len())?.copy_from_slice(bytes);
                self.wave.counters.note_scratch_store();
            }
            Location::Nowhere => {}
        }
        Ok(())
    }

    #[inline]
    fn locate(&self, lane: usize, offset: i32) -> Result<Location, Fault> {
        // The scalar part of an address follows the data, if there is any.
        let scalar = 1 + usize::from(self.instruction.op.has(Flags::STORES));
        match self.instruction.op.format() {
            Format::Ds => Ok(Location::Lds((self.source(0, false, lane) as i32).wrapping_add(offset).into())),
            Format::Global => {
                let based = self.instruction.sources[scalar] != Operand::None;
                let address = self.source(scalar, true, lane).wrapping_add(self.source(0, !based, lane));
                Ok(Location::Global(address.wrapping_add_signed(offset.into())))
            }
            Format::Scratch => self.locate_scratch(lane, scalar, offset),
            Format::Buffer => self.locate_in_buffer(lane, scalar - 1, offset),
            _ => self.locate_flat(self.source(0, true, lane), offset.into()),
        }
    }

    /// The address chooses the memory before the offset is added.
    fn locate_flat(&self, address: u64, offset: i64) -> Result<Location, Fault> {
        let within_aperture = (address % APERTURE_BYTES) as i64 + offset;
        Ok(match address - address % APERTURE_BYTES {
            SHARED_APERTURE => Location::Lds(within_aperture),
            PRIVATE_APERTURE => self.check_flat_scratch().map(|()| Location::Private(within_aperture))?,
            _ => Location::Global(address.wrapping_add_signed(offset)),
        })
    }

    fn check_flat_scratch(&self) -> Result<(), Fault> {
        let cause = "`flat_scratch` does not hold the address of this wave's scratch memory";
        illegal_if(self.wave.flat_scratch() != self.wave.scratch.base, cause)
    }

    fn locate_scratch(&self, lane: usize, scalar: usize, offset: i32) -> Result<Location, Fault> {
        self.check_flat_scratch()?;
        let (vector_part, scalar_part) = (self.source(0, false, lane), self.source(scalar, false, lane));
        let has_scalar = self.instruction.sources[scalar] != Operand::None;
        let generation = self.wave.target.generation();
        let low_bits_carry = vector_part % 4 + scalar_part.wrapping_add_signed(offset.into()) % 4 >= 4;
        hazard_if(
            generation == Generation::Gfx9 && has_scalar && offset < 0,
            "on gfx9 a scratch access with a scalar address cannot have a negative offset (H19)",
        )?;
        hazard_if(
            generation == Generation::Gfx11 && has_scalar && low_bits_carry,
            "on gfx11 the two registers of a scratch address must not carry out of their low two bits (H19)",
        )?;
        // Only gfx12 takes the registers as signed.
        let extend = |part: u64| if generation == Generation::Gfx12 { sign_extend(part, 32) } else { part as i64 };
        Ok(Location::Private(extend(vector_part) + extend(scalar_part) + i64::from(offset)))
    }

    /// `first` is the source that holds the vector offset; the descriptor and the scalar offset follow it.
    fn locate_in_buffer(&self, lane: usize, first: usize, offset: i32) -> Result<Location, Fault> {
        const ADD_LANE_ID: u32 = 23;
        const BASE_BITS: u32 = 48;
        let Operand::Scalar(descriptor) = self.instruction.sources[first + 1] else { return Ok(Location::Nowhere) };
        let [_, _, records, settings] =
            std::array::from_fn(|at| self.wave.registers.scalars[usize::from(descriptor) + at]);
        let base = (self.source(first + 1, true, lane) & low_bits(BASE_BITS))
            + self.source(first + 2, false, lane) % APERTURE_BYTES;
        let offset = (self.source(first, false, lane) as u32).wrapping_add_signed(offset);
        if field(settings, ADD_LANE_ID, 1) == 0 {
            let in_range = u64::from(offset) + self.transfer.size as u64 <= records.into();
            return Ok(if in_range { Location::Global(base + u64::from(offset)) } else { Location::Nowhere });
        }
        // The lanes' dwords are interleaved, so the base moves by a whole wave for each.
        let (into_wave, lanes) = (base.wrapping_sub(self.wave.scratch.base) as i64, self.wave.registers.lanes as i64);
        let is_own = into_wave >= 0 && into_wave % (lanes * DWORD as i64) == 0;
        illegal_if(!is_own, "the descriptor and scalar offset do not point into this wave's scratch memory")?;
        Ok(Location::Private(into_wave / lanes + i64::from(offset)))
    }
}

impl Transfer {
    /// What a register that held `old` gets from a load of `word`.
    #[inline]
    fn extend(self, word: u32, old: u32) -> u32 {
        let value = if self.signed { sign_extend(word.into(), 8 * self.size as u32) as u32 } else { word };
        self.half.map_or(value, |start| old & !(0xffff << start) | (value & 0xffff) << start)
    }
}

#[inline]
fn gather(rows: &[Row], lane: usize, shift: u32, bytes: &mut [u8]) {
    for (word, row) in bytes.as_chunks_mut().0.iter_mut().zip(rows) {
        *word = (row[lane] >> shift).to_le_bytes();
    }
}

fn check_alignment(address: u64, alignment: usize) -> Result<(), Fault> {
    if address.is_multiple_of(alignment as u64) { Ok(()) } else { Err(Fault::Misaligned { address, alignment }) }
}
