//! The memories, and the instructions that reach them.

use std::ops::Range;

use lanec_launch::{Memory, lanes_of, little_endian};
use lanec_r600_isa::limits::{LANES, SCRATCH_ELEMENTS};
use lanec_r600_isa::{
    Alu, AluOp, BufferFetch, Channel, Component, Fetch, Gpr, Processor, Rat, RatOp, Sample, SampleOp, ScratchWrite,
    Select, Source, resource,
};

use crate::error::{Fault, Rule};
use crate::shader::{Invocation, Parameter};
use crate::wave::{GARBAGE, Row, Wave};

const CONSTANT_BYTES: u64 = 16;

/// What the waves of a work-group share.
pub(crate) struct Resources<'a> {
    pub(crate) global: Memory,
    pub(crate) text: &'a [u8],
    pub(crate) constants: Vec<Vec<u8>>,
    pub(crate) lds: Vec<u8>,
    /// What a shader is given; `None` for a kernel.
    pub(crate) invocation: Option<&'a Invocation>,
}

/// What a wave keeps to itself.
pub(crate) struct Private {
    scratch: Vec<[Row; 4]>,
    /// For each element, the channels written since the last wait.
    unacknowledged: Vec<u8>,
    /// The wave's part of the return buffer.
    returned: Row,
    returning: bool,
}

impl Private {
    pub(crate) fn new(scratch_dwords: u32) -> Self {
        let elements = (scratch_dwords / 4).min(SCRATCH_ELEMENTS) as usize;
        let scratch = vec![[[GARBAGE; LANES]; 4]; elements];
        Self { scratch, unacknowledged: vec![0; elements], returned: [GARBAGE; LANES], returning: false }
    }

    pub(crate) fn acknowledge(&mut self) {
        self.unacknowledged.fill(0);
        self.returning = false;
    }
}

/// The range of a naturally aligned access to a memory of `length` bytes.
fn span(name: &'static str, length: usize, address: u64, size: usize) -> Result<Range<usize>, Fault> {
    let inside = address.is_multiple_of(size as u64) && address + size as u64 <= length as u64;
    inside.then(|| address as usize..address as usize + size).ok_or(Fault::OutOfBounds(name, address))
}

fn load(name: &'static str, memory: &[u8], address: u64, size: usize) -> Result<u32, Fault> {
    Ok(little_endian(&memory[span(name, memory.len(), address, size)?]) as u32)
}

/// What an atomic leaves in place of `old`.
fn update(op: RatOp, old: u32, value: u32, other: u32) -> u32 {
    match op {
        RatOp::StoreRaw | RatOp::StoreDword => value,
        RatOp::CompareExchange => [old, value][usize::from(old == other)],
        RatOp::Add => old.wrapping_add(value),
        RatOp::Sub => old.wrapping_sub(value),
        RatOp::MinInt => (old as i32).min(value as i32) as u32,
        RatOp::MinUint => old.min(value),
        RatOp::MaxInt => (old as i32).max(value as i32) as u32,
        RatOp::MaxUint => old.max(value),
        RatOp::And => old & value,
        RatOp::Or => old | value,
        RatOp::Xor => old ^ value,
        RatOp::MaskOr => old & !other | value,
        RatOp::Inc if old >= value => 0,
        RatOp::Inc => old + 1,
        RatOp::Dec if old == 0 || old > value => value,
        RatOp::Dec => old - 1,
    }
}

impl Resources<'_> {
    fn constant_buffer(&self, buffer: u8) -> &[u8] {
        self.constants.get(usize::from(buffer)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn constant(&self, buffer: u8, index: u32, channel: Channel) -> Result<u32, Fault> {
        load(
            "a constant buffer",
            self.constant_buffer(buffer),
            u64::from(index) * CONSTANT_BYTES + channel as u64 * 4,
            4,
        )
    }

    pub(crate) fn parameter(&self, source: &Source) -> Result<&Parameter, Fault> {
        let Select::Parameter(index) = source.select else {
            return Err(Fault::Broken(Rule::Group, "an interpolation's source is not a parameter"));
        };
        let parameter = self.invocation.and_then(|invocation| invocation.parameters.get(usize::from(index)));
        parameter.ok_or(Fault::OutOfBounds("the parameters", index.into()))
    }

    /// One element of a buffer fetch. A shader's buffers are its constant buffers, indexed by constant.
    fn element(&self, fetch: &BufferFetch, index: u32, offset: u32) -> Result<u32, Fault> {
        let size = usize::from(fetch.format.bytes);
        let address = u64::from(index) + u64::from(offset);
        match fetch.buffer {
            buffer if self.invocation.is_some() => {
                let address = u64::from(index) * CONSTANT_BYTES + u64::from(offset);
                load("a constant buffer", self.constant_buffer(buffer), address, size)
            }
            resource::GLOBAL_BUFFER => {
                span("global memory", usize::MAX, address, size)?;
                Ok(little_endian(self.global.bytes(address, size)?) as u32)
            }
            resource::TEXT_BUFFER => load(".text", self.text, address, size),
            resource::ARGUMENT_BUFFER => load("the arguments", self.constant_buffer(0), address, size),
            _ => Err(Fault::Unsupported("this fetch buffer")),
        }
    }

    /// A dword of global memory, up to its last byte in `mask`: a buffer of bytes may end inside a dword.
    fn dword(&mut self, address: u64, mask: u32) -> Result<&mut [u8], Fault> {
        Ok(self.global.bytes_mut(address, 4 - (mask | 1).leading_zeros() as usize / 8)?)
    }

    fn store_lds(&mut self, address: u32, size: usize, value: u32) -> Result<(), Fault> {
        let range = span("the LDS", self.lds.len(), address.into(), size)?;
        self.lds[range].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }

    /// Runs an LDS operation for one lane, and returns what it has for the two queues.
    pub(crate) fn access_lds(&mut self, alu: &Alu, [address, a, b]: [u32; 3]) -> Result<[u32; 2], Fault> {
        use AluOp::*;
        let size = match alu.op {
            LdsByteWrite | LdsByteReadRet | LdsUbyteReadRet => 1,
            LdsShortWrite | LdsShortReadRet | LdsUshortReadRet => 2,
            _ => 4,
        };
        let old = load("the LDS", &self.lds, address.into(), size)?;
        let op = match alu.op {
            LdsReadRet | LdsUbyteReadRet | LdsUshortReadRet => return Ok([old, 0]),
            LdsByteReadRet => return Ok([old as i8 as u32, 0]),
            LdsShortReadRet => return Ok([old as i16 as u32, 0]),
            LdsRead2Ret => return Ok([old, load("the LDS", &self.lds, a.into(), 4)?]),
            LdsCmpStore | LdsCmpXchgRet => {
                return self.store_lds(address, 4, update(RatOp::CompareExchange, old, b, a)).map(|()| [old, 0]);
            }
            LdsWriteRel => {
                self.store_lds(address + 4 * u32::from(alu.lds_offset), 4, b)?;
                RatOp::StoreRaw
            }
            LdsWrite | LdsByteWrite | LdsShortWrite | LdsXchgRet => RatOp::StoreRaw,
            LdsAdd | LdsAddRet => RatOp::Add,
            LdsSub | LdsSubRet => RatOp::Sub,
            LdsInc | LdsIncRet => RatOp::Inc,
            LdsDec | LdsDecRet => RatOp::Dec,
            LdsMinInt | LdsMinIntRet => RatOp::MinInt,
            LdsMaxInt | LdsMaxIntRet => RatOp::MaxInt,
            LdsMinUint | LdsMinUintRet => RatOp::MinUint,
            LdsMaxUint | LdsMaxUintRet => RatOp::MaxUint,
            LdsAnd | LdsAndRet => RatOp::And,
            LdsOr | LdsOrRet => RatOp::Or,
            LdsXor | LdsXorRet => RatOp::Xor,
            op => return Err(Fault::Unsupported(op.name())),
        };
        self.store_lds(address, size, update(op, old, a, 0)).map(|()| [old, 0])
    }
}

impl Wave {
    pub(crate) fn fetch(&mut self, fetch: &Fetch, resources: &Resources) -> Result<(), Fault> {
        let (gpr, swizzle) = fetch.destination();
        for lane in lanes_of(self.stack.active) {
            let data = match fetch {
                Fetch::Buffer(fetch) => self.fetch_buffer(fetch, resources, lane)?,
                Fetch::Sample(sample) => self.sample(sample, resources, lane)?,
                Fetch::Scratch(read) => {
                    let element = self.scratch_element(read.base, read.index, read.limit, lane)?;
                    let pending = self.private.unacknowledged[element];
                    let early = swizzle.iter().any(|component| pending >> component.code() & 1 != 0);
                    Rule::Wait.require(!early, "scratch memory is read before its write is acknowledged")?;
                    self.private.scratch[element].each_ref().map(|row| row[lane])
                }
            };
            for (channel, component) in Channel::ALL.into_iter().zip(swizzle) {
                let value = match component {
                    Component::Channel(source) => data[source as usize],
                    Component::Zero => 0,
                    Component::One => 1f32.to_bits(),
                    Component::Masked => continue,
                };
                self.registers.row(gpr.0.into(), channel)?[lane] = value;
            }
        }
        Ok(())
    }

    fn fetch_buffer(&mut self, fetch: &BufferFetch, resources: &Resources, lane: usize) -> Result<[u32; 4], Fault> {
        let index = self.registers.get(fetch.address, fetch.address_channel, lane)?;
        let mut data = [GARBAGE; 4];
        if fetch.buffer == resource::RETURN_BUFFER {
            Rule::Wait.require(!self.private.returning, "an atomic's result is read before it is acknowledged")?;
            data[0] = *self.return_slot(index, lane)?;
            return Ok(data);
        }
        for (element, value) in (0..fetch.format.count).zip(&mut data) {
            *value =
                resources.element(fetch, index, u32::from(fetch.offset) + u32::from(element * fetch.format.bytes))?;
        }
        Ok(data)
    }

    /// Takes the nearest texel, clamping to the edge.
    fn sample(&mut self, sample: &Sample, resources: &Resources, lane: usize) -> Result<[u32; 4], Fault> {
        if sample.op != SampleOp::Sample {
            return Err(Fault::Unsupported(sample.op.name()));
        }
        let missing = || Fault::OutOfBounds("the textures", sample.resource.into());
        let texture = resources.invocation.and_then(|given| given.textures.get(usize::from(sample.resource)));
        let texture = texture.ok_or_else(missing)?;
        let mut texel = [0; 2];
        for (axis, size) in [texture.width, texture.height].into_iter().enumerate() {
            let coordinate = self.registers.component(sample.coordinates, sample.coordinate_swizzle[axis], lane)?;
            let scale = if sample.normalised >> axis & 1 != 0 { size as f32 } else { 1.0 };
            let half_texels = (sample.offsets[axis] << 3) as i8 >> 3;
            let position = f32::from_bits(coordinate.unwrap_or(0)) * scale + f32::from(half_texels) / 2.0;
            texel[axis] = (position as usize).min(size.saturating_sub(1));
        }
        Ok(texture.texels.get(texel[1] * texture.width + texel[0]).ok_or_else(missing)?.map(f32::to_bits))
    }

    /// A lane's dword of the return buffer. Any other would race with another wave's.
    fn return_slot(&mut self, index: u32, lane: usize) -> Result<&mut u32, Fault> {
        let own = index as usize == self.id as usize * LANES + lane;
        own.then_some(&mut self.private.returned[lane])
            .ok_or(Fault::OutOfBounds("the lane's return slot", index.into()))
    }

    pub(crate) fn rat(&mut self, rat: Rat, resources: &mut Resources) -> Result<(), Fault> {
        if rat.id != resource::GLOBAL_RAT {
            return Err(Fault::Unsupported("this random-access target"));
        }
        self.private.returning |= rat.returns && rat.acknowledged;
        let is_store = matches!(rat.op, RatOp::StoreRaw | RatOp::StoreDword) && !rat.returns;
        let compares_z = rat.op == RatOp::CompareExchange && self.processor == Processor::Cayman;
        for lane in lanes_of(self.stack.active) {
            let index = u64::from(self.registers.get(rat.index, Channel::X, lane)?);
            let other = self.registers.get(rat.data, if compares_z { Channel::Z } else { Channel::W }, lane)?;
            let channels = if is_store { rat.mask } else { 1 };
            for channel in Channel::ALL.into_iter().filter(|&channel| channels >> channel as u8 & 1 != 0) {
                let place = resources
                    .dword((index + channel as u64) * 4, if rat.op == RatOp::MaskOr { other } else { u32::MAX })?;
                let old = little_endian(place) as u32;
                let new = update(rat.op, old, self.registers.get(rat.data, channel, lane)?, other);
                place.copy_from_slice(&new.to_le_bytes()[..place.len()]);
                // LLVM uses the returning operations, unacknowledged, where it wants no result.
                if rat.returns && rat.acknowledged {
                    let slot = self.registers.get(rat.data, Channel::Y, lane)?;
                    *self.return_slot(slot, lane)? = old;
                }
            }
        }
        Ok(())
    }

    fn scratch_element(
        &mut self,
        base: u16,
        index: Option<(Gpr, Channel)>,
        limit: u16,
        lane: usize,
    ) -> Result<usize, Fault> {
        let offset = index.map(|(gpr, channel)| self.registers.get(gpr, channel, lane)).transpose()?;
        let element = usize::from(base) + offset.unwrap_or(0) as usize;
        let inside = element < self.private.scratch.len() && offset.is_none_or(|offset| offset <= limit.into());
        inside.then_some(element).ok_or(Fault::OutOfBounds("scratch memory", element as u64))
    }

    pub(crate) fn write_scratch(&mut self, write: ScratchWrite) -> Result<(), Fault> {
        for lane in lanes_of(self.stack.active) {
            let element =
                self.scratch_element(write.base, write.index.map(|gpr| (gpr, Channel::X)), write.limit, lane)?;
            self.private.unacknowledged[element] |= write.mask;
            for channel in Channel::ALL.into_iter().filter(|&channel| write.mask >> channel as u8 & 1 != 0) {
                self.private.scratch[element][channel as usize][lane] =
                    self.registers.get(write.data, channel, lane)?;
            }
        }
        Ok(())
    }
}
