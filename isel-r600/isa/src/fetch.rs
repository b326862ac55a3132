//! The instructions of a fetch clause.

use crate::field::Field;
use crate::{Channel, DecodeError, Gpr, Processor, SampleOp};

/// What a swizzle puts in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    /// That channel of the data.
    Channel(Channel),
    /// Zero.
    Zero,
    /// 1.0.
    One,
    /// Nothing: the channel is left alone.
    Masked,
}

impl Component {
    /// The swizzle that moves nothing.
    pub const IDENTITY: [Self; 4] =
        [Self::Channel(Channel::X), Self::Channel(Channel::Y), Self::Channel(Channel::Z), Self::Channel(Channel::W)];

    /// The component with the 3-bit encoding `code`.
    pub fn from_code(code: u32) -> Self {
        match code {
            0..4 => Self::Channel(Channel::of(code as usize)),
            4 => Self::Zero,
            5 => Self::One,
            _ => Self::Masked,
        }
    }

    /// The 3-bit encoding.
    pub fn code(self) -> u8 {
        match self {
            Self::Channel(channel) => channel as u8,
            Self::Zero => 4,
            Self::One => 5,
            Self::Masked => 7,
        }
    }

    pub(crate) fn put(swizzle: [Self; 4], first: Field) -> u64 {
        swizzle.iter().enumerate().map(|(index, component)| first.nth(index).put(component.code())).sum()
    }

    pub(crate) fn get(word: u64, first: Field) -> [Self; 4] {
        std::array::from_fn(|index| Self::from_code(first.nth(index).get(word)))
    }
}

/// The unsigned integers that a buffer fetch reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// The size of each, in bytes.
    pub bytes: u8,
    /// How many.
    pub count: u8,
}

/// Codes with their element size and count. LLVM reads constant buffers with the last, four floats.
const FORMATS: [(u8, u8, u8); 11] = [
    (0x0D, 4, 1),
    (0x1D, 4, 2),
    (0x2F, 4, 3),
    (0x22, 4, 4),
    (0x01, 1, 1),
    (0x07, 1, 2),
    (0x1A, 1, 4),
    (0x05, 2, 1),
    (0x0F, 2, 2),
    (0x1F, 2, 4),
    (0x23, 4, 4),
];

impl Format {
    fn code(self) -> Option<u8> {
        FORMATS.iter().find(|&&(_, bytes, count)| self == Self { bytes, count }).map(|row| row.0)
    }

    fn from_code(code: u8) -> Option<Self> {
        FORMATS.iter().find(|row| row.0 == code).map(|&(_, bytes, count)| Self { bytes, count })
    }

    /// Whether the hardware has this format.
    pub fn exists(self) -> bool {
        self.code().is_some()
    }
}

/// A read from a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferFetch {
    /// The buffer.
    pub buffer: u8,
    /// The register that holds the index, which the buffer's stride scales.
    pub address: Gpr,
    /// Its channel.
    pub address_channel: Channel,
    /// Bytes added to the address.
    pub offset: u16,
    /// What is read.
    pub format: Format,
    /// The register written.
    pub gpr: Gpr,
    /// What each of its channels receives.
    pub swizzle: [Component; 4],
}

/// A read of one element of the lane's scratch memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScratchRead {
    /// The element.
    pub base: u16,
    /// A register channel added to `base`.
    pub index: Option<(Gpr, Channel)>,
    /// The last element that an indexed read may reach.
    pub limit: u16,
    /// The register written.
    pub gpr: Gpr,
    /// What each of its channels receives.
    pub swizzle: [Component; 4],
}

/// A texture instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    /// What it does.
    pub op: SampleOp,
    /// The texture.
    pub resource: u8,
    /// The sampler, below 32.
    pub sampler: u8,
    /// The register that holds the coordinates.
    pub coordinates: Gpr,
    /// Where in it each coordinate is.
    pub coordinate_swizzle: [Component; 4],
    /// A bit for each coordinate that is normalised.
    pub normalised: u8,
    /// Signed 5-bit texel offsets.
    pub offsets: [u8; 3],
    /// The register written.
    pub gpr: Gpr,
    /// What each of its channels receives.
    pub swizzle: [Component; 4],
}

/// An instruction of a fetch clause. It takes two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fetch {
    /// A read from a buffer.
    Buffer(BufferFetch),
    /// A read from scratch memory.
    Scratch(ScratchRead),
    /// A texture instruction.
    Sample(Sample),
}

const OP: Field = Field::first(4, 0);
const BUFFER_OP: u32 = 0;
const MEMORY_OP: u32 = 2;
const RESOURCE: Field = Field::first(15, 8);
const SOURCE: Field = Field::first(22, 16);
const SOURCE_CHANNEL: Field = Field::first(25, 24);
const GPR: Field = Field::second(6, 0);
const SWIZZLE: Field = Field::second(11, 9);

const FETCH_TYPE: Field = Field::first(6, 5);
const NO_INDEX_OFFSET: u8 = 2;
const MEGA_FETCH_BYTES: Field = Field::first(31, 26);
const FORMAT: Field = Field::second(27, 22);
const NUMBER_FORMAT: Field = Field::second(29, 28);
const INTEGER: u8 = 1;
const OFFSET: Field = Field::first(15, 0);
const MEGA_FETCH: Field = Field::first(19, 19);

const ELEMENT_SIZE: Field = Field::first(6, 5);
const MEMORY_KIND: Field = Field::first(10, 8);
const UNCACHED: Field = Field::first(11, 11);
const INDEXED: Field = Field::first(12, 12);
const ARRAY_BASE: Field = Field::first(12, 0);
const ARRAY_SIZE: Field = Field::first(31, 20);

const NORMALISED: Field = Field::second(31, 28);
const TEXEL_OFFSET: Field = Field::first(4, 0);
const SAMPLER: Field = Field::first(19, 15);
const COORDINATE_SWIZZLE: Field = Field::first(22, 20);

impl Fetch {
    /// The register written, and what each of its channels receives.
    pub fn destination(&self) -> (Gpr, [Component; 4]) {
        match *self {
            Self::Buffer(BufferFetch { gpr, swizzle, .. })
            | Self::Scratch(ScratchRead { gpr, swizzle, .. })
            | Self::Sample(Sample { gpr, swizzle, .. }) => (gpr, swizzle),
        }
    }

    /// The register read, with a bit for each channel read.
    pub fn source(&self) -> Option<(Gpr, u8)> {
        match *self {
            Self::Buffer(fetch) => Some((fetch.address, 1 << fetch.address_channel as u8)),
            Self::Scratch(read) => read.index.map(|(gpr, channel)| (gpr, 1 << channel as u8)),
            Self::Sample(sample) => {
                let codes = sample.coordinate_swizzle.iter().map(|component| component.code());
                Some((sample.coordinates, codes.fold(0, |mask, code| mask | 1 << code) & 0xF))
            }
        }
    }

    /// The two instruction words.
    pub fn encode(&self, processor: Processor) -> [u64; 2] {
        let (gpr, swizzle) = self.destination();
        let integers = |format: Format| FORMAT.put(format.code().unwrap_or(0)) | NUMBER_FORMAT.put(INTEGER);
        let [first, second] = match *self {
            Self::Buffer(fetch) => {
                let mega = processor != Processor::Cayman;
                let bytes = if mega { fetch.format.bytes * fetch.format.count } else { 0 };
                let first = FETCH_TYPE.put(NO_INDEX_OFFSET)
                    | RESOURCE.put(fetch.buffer)
                    | SOURCE.put(fetch.address.0)
                    | SOURCE_CHANNEL.put(fetch.address_channel as u8)
                    | MEGA_FETCH_BYTES.put(bytes)
                    | integers(fetch.format);
                [first, OFFSET.put(fetch.offset) | MEGA_FETCH.put(mega)]
            }
            Self::Scratch(read) => {
                let (index, channel) = read.index.unwrap_or_default();
                let first = OP.put(MEMORY_OP)
                    | ELEMENT_SIZE.put(3u8)
                    | UNCACHED.put(true)
                    | INDEXED.put(read.index.is_some())
                    | SOURCE.put(index.0)
                    | SOURCE_CHANNEL.put(channel as u8)
                    | integers(Format { bytes: 4, count: 4 });
                [first, ARRAY_BASE.put(read.base) | ARRAY_SIZE.put(read.limit)]
            }
            Self::Sample(sample) => {
                let first = OP.put(sample.op.code())
                    | RESOURCE.put(sample.resource)
                    | SOURCE.put(sample.coordinates.0)
                    | NORMALISED.put(sample.normalised);
                let offsets: u64 = (0..3).map(|axis| TEXEL_OFFSET.nth(axis).put(sample.offsets[axis])).sum();
                let swizzle = Component::put(sample.coordinate_swizzle, COORDINATE_SWIZZLE);
                [first, offsets | SAMPLER.put(sample.sampler) | swizzle]
            }
        };
        [first | GPR.put(gpr.0) | Component::put(swizzle, SWIZZLE), second]
    }

    /// The instruction that two words encode.
    pub fn decode([first, second]: [u64; 2]) -> Result<Self, DecodeError> {
        let unknown = DecodeError::Unknown { what: "fetch", word: first };
        let (gpr, swizzle) = (Gpr(GPR.byte(first)), Component::get(first, SWIZZLE));
        let (source, channel) = (Gpr(SOURCE.byte(first)), Channel::of(SOURCE_CHANNEL.get(first) as usize));
        Ok(match OP.get(first) {
            BUFFER_OP => Self::Buffer(BufferFetch {
                buffer: RESOURCE.byte(first),
                address: source,
                address_channel: channel,
                offset: OFFSET.get(second) as u16,
                format: Format::from_code(FORMAT.byte(first)).ok_or(unknown)?,
                gpr,
                swizzle,
            }),
            MEMORY_OP if !MEMORY_KIND.is_set(first) => Self::Scratch(ScratchRead {
                base: ARRAY_BASE.get(second) as u16,
                index: INDEXED.is_set(first).then_some((source, channel)),
                limit: ARRAY_SIZE.get(second) as u16,
                gpr,
                swizzle,
            }),
            code => Self::Sample(Sample {
                op: SampleOp::with_code(code).next().ok_or(unknown)?,
                resource: RESOURCE.byte(first),
                sampler: SAMPLER.byte(second),
                coordinates: source,
                coordinate_swizzle: Component::get(second, COORDINATE_SWIZZLE),
                normalised: NORMALISED.byte(first),
                offsets: std::array::from_fn(|axis| TEXEL_OFFSET.nth(axis).byte(second)),
                gpr,
                swizzle,
            }),
        })
    }
}
