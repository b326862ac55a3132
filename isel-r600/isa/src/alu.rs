//! ALU operations and their sources.

use crate::field::Field;
use crate::{AluFlags, AluOp, DecodeError};

/// A register of four channels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gpr(pub u8);

/// One of the four 32-bit channels of a register or a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Channel {
    /// The first.
    #[default]
    X,
    /// The second.
    Y,
    /// The third.
    Z,
    /// The fourth.
    W,
}

impl Channel {
    /// The channels in order.
    pub const ALL: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];

    /// The channel of dword `index`, counting through consecutive registers.
    #[inline]
    pub const fn of(index: usize) -> Self {
        Self::ALL[index % 4]
    }
}

/// Where a source comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Select {
    /// A register.
    Gpr(Gpr),
    /// The register that lies `AR` places after this one.
    Indexed(Gpr),
    /// A constant in one of the clause's two windows on the constant cache.
    Constant {
        /// The window, 0 or 1.
        window: u8,
        /// The constant's place in the window, below 32.
        index: u8,
    },
    /// The head of LDS output queue A, which the read removes.
    PopA,
    /// The head of LDS output queue B, which the read removes.
    PopB,
    /// The wave's number within its shader engine.
    WaveId,
    /// The shader engine's number.
    EngineId,
    /// Zero.
    #[default]
    Zero,
    /// 1.0.
    One,
    /// The integer 1.
    OneInt,
    /// The integer -1.
    MinusOneInt,
    /// 0.5.
    Half,
    /// The group's literal that the channel numbers.
    Literal,
    /// `PV`: the previous group's result in the channel's slot.
    PreviousVector,
    /// `PS`: the previous group's result in slot T.
    PreviousScalar,
    /// A parameter of the primitive, below 32.
    Parameter(u8),
}

const FIRST_CONSTANT: u32 = 128;
const WINDOW_CONSTANTS: u32 = 32;
const FIRST_PARAMETER: u32 = 448;
/// The selects that have one code each.
const SPECIAL_SELECTS: [Select; 12] = {
    use Select::*;
    [PopA, PopB, WaveId, EngineId, Zero, One, OneInt, MinusOneInt, Half, Literal, PreviousVector, PreviousScalar]
};

impl Select {
    /// How many parameters a primitive can have.
    pub const PARAMETERS: u32 = 32;

    /// The bits of an inline constant.
    #[inline]
    pub const fn inline_value(self) -> Option<u32> {
        match self {
            Self::Zero => Some(0),
            Self::One => Some(1f32.to_bits()),
            Self::OneInt => Some(1),
            Self::MinusOneInt => Some(u32::MAX),
            Self::Half => Some(0.5f32.to_bits()),
            _ => None,
        }
    }

    fn code(self) -> u32 {
        match self {
            Self::Gpr(gpr) | Self::Indexed(gpr) => gpr.0.into(),
            Self::Constant { window, index } => {
                FIRST_CONSTANT + u32::from(window) * WINDOW_CONSTANTS + u32::from(index)
            }
            Self::Parameter(index) => FIRST_PARAMETER + u32::from(index),
            Self::PopA => 221,
            Self::PopB => 222,
            Self::WaveId => 231,
            Self::EngineId => 233,
            Self::Zero => 248,
            Self::One => 249,
            Self::OneInt => 250,
            Self::MinusOneInt => 251,
            Self::Half => 252,
            Self::Literal => 253,
            Self::PreviousVector => 254,
            Self::PreviousScalar => 255,
        }
    }

    fn from_code(code: u32, indexed: bool) -> Option<Self> {
        let constant = code.wrapping_sub(FIRST_CONSTANT);
        let parameter = code.wrapping_sub(FIRST_PARAMETER);
        match indexed {
            true => (code < FIRST_CONSTANT).then_some(Self::Indexed(Gpr(code as u8))),
            false if code < FIRST_CONSTANT => Some(Self::Gpr(Gpr(code as u8))),
            false if constant < 2 * WINDOW_CONSTANTS => Some(Self::Constant {
                window: (constant / WINDOW_CONSTANTS) as u8,
                index: (constant % WINDOW_CONSTANTS) as u8,
            }),
            false if parameter < Self::PARAMETERS => Some(Self::Parameter(parameter as u8)),
            false => SPECIAL_SELECTS.into_iter().find(|select| select.code() == code),
        }
    }
}

/// A source of an ALU operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    /// Where it comes from.
    pub select: Select,
    /// The channel read.
    pub channel: Channel,
    /// Flips the sign, after `abs`.
    pub neg: bool,
    /// Clears the sign.
    pub abs: bool,
}

impl Source {
    /// A source without modifiers.
    pub const fn new(select: Select, channel: Channel) -> Self {
        Self { select, channel, neg: false, abs: false }
    }

    /// The source that gives `bits` without a literal, if there is one.
    #[inline]
    pub fn inline(bits: u32) -> Option<Self> {
        let selects = [Select::Zero, Select::OneInt, Select::MinusOneInt, Select::One, Select::Half];
        let select = selects.into_iter().find(|select| select.inline_value() == Some(bits))?;
        Some(Self::new(select, Channel::X))
    }
}

/// The lanes in which an operation takes effect, among the active ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// All.
    #[default]
    Always = 0,
    /// Those whose predicate bit is clear.
    IfClear = 2,
    /// Those whose predicate bit is set.
    IfSet = 3,
}

/// An operation in one slot of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alu {
    /// What it does.
    pub op: AluOp,
    /// The sources; those past the operation's count are the default.
    pub sources: [Source; 3],
    /// The register written.
    pub gpr: Gpr,
    /// The channel written, which also picks the slot.
    pub channel: Channel,
    /// Whether `AR` is added to `gpr`.
    pub indexed: bool,
    /// Whether the register is written. An operation of three sources always writes.
    pub write: bool,
    /// Clamps a float result to `0..=1`.
    pub clamp: bool,
    /// Scales a float result by 2, 4 or 0.5 for 1, 2 or 3. With `update_mask` on Cayman, [`Alu::BREAK`] instead.
    pub output_modifier: u8,
    /// Whether lanes that fail the comparison become inactive when the clause ends.
    pub update_mask: bool,
    /// Whether the comparison sets the predicate bit.
    pub update_predicate: bool,
    /// The lanes that take part.
    pub predicate: Predicate,
    /// The order in which the sources are read.
    pub bank_swizzle: u8,
    /// For `LDS_WRITE_REL`, how many dwords after the first the second lies; below 64.
    pub lds_offset: u8,
    /// Whether it closes its group.
    pub last: bool,
}

struct SourceFields {
    select: Field,
    indexed: Field,
    channel: Field,
    neg: Field,
}

const fn source_fields(at: u32) -> SourceFields {
    SourceFields {
        select: Field::first(at + 8, at),
        indexed: Field::first(at + 9, at + 9),
        channel: Field::first(at + 11, at + 10),
        neg: Field::first(at + 12, at + 12),
    }
}

const SOURCES: [SourceFields; 3] = [source_fields(0), source_fields(13), source_fields(32)];
const INDEX_MODE: Field = Field::first(28, 26);
const PREDICATE: Field = Field::first(30, 29);
const LAST: Field = Field::first(31, 31);
const ABS: Field = Field::second(0, 0);
const UPDATE_MASK: Field = Field::second(2, 2);
const UPDATE_PREDICATE: Field = Field::second(3, 3);
const WRITE: Field = Field::second(4, 4);
const OUTPUT_MODIFIER: Field = Field::second(6, 5);
const TWO_SOURCE_OP: Field = Field::second(17, 7);
const THREE_SOURCE_OP: Field = Field::second(17, 13);
/// Zero exactly in the encoding of up to two sources.
const ENCODING: Field = Field::second(17, 15);
const BANK_SWIZZLE: Field = Field::second(20, 18);
const GPR: Field = Field::second(27, 21);
const INDEXED: Field = Field::second(28, 28);
const CHANNEL: Field = Field::second(30, 29);
const CLAMP: Field = Field::second(31, 31);
const LDS_ENCODING: u32 = 0x11;
const LDS_OP: Field = Field::second(26, 21);
/// The bits of the word that hold an LDS offset, lowest first.
const LDS_OFFSET_BITS: [u32; 6] = [59, 44, 60, 63, 12, 25];

impl Alu {
    /// The `output_modifier` with which, on Cayman, lanes that fail the comparison leave the loop.
    pub const BREAK: u8 = 1;

    /// The operation with no modifier set. It writes its register only if its encoding must.
    #[inline]
    pub fn new(op: AluOp, gpr: Gpr, channel: Channel, sources: &[Source]) -> Self {
        Self {
            op,
            sources: std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default()),
            gpr,
            channel,
            indexed: false,
            write: op.is_three_source(),
            clamp: false,
            output_modifier: 0,
            update_mask: false,
            update_predicate: false,
            predicate: Predicate::Always,
            bank_swizzle: 0,
            lds_offset: 0,
            last: false,
        }
    }

    /// The sources that the operation reads.
    pub fn used_sources(&self) -> &[Source] {
        &self.sources[..self.op.sources()]
    }

    /// The instruction word.
    pub fn encode(&self) -> u64 {
        let mut word = PREDICATE.put(self.predicate as u8)
            | LAST.put(self.last)
            | BANK_SWIZZLE.put(self.bank_swizzle)
            | CHANNEL.put(self.channel as u8);
        for (source, fields) in self.used_sources().iter().zip(&SOURCES) {
            word |= fields.select.put(source.select.code())
                | fields.indexed.put(matches!(source.select, Select::Indexed(_)))
                | fields.channel.put(source.channel as u8)
                | fields.neg.put(source.neg);
        }
        if self.op.is(AluFlags::LDS) {
            let bits = LDS_OFFSET_BITS.iter().enumerate();
            let offset: u64 = bits.map(|(bit, at)| u64::from(self.lds_offset >> bit & 1) << at).sum();
            return word | THREE_SOURCE_OP.put(LDS_ENCODING) | LDS_OP.put(self.op.code()) | offset;
        }
        word |= GPR.put(self.gpr.0) | INDEXED.put(self.indexed) | CLAMP.put(self.clamp);
        if self.op.is_three_source() {
            return word | THREE_SOURCE_OP.put(self.op.code());
        }
        word | TWO_SOURCE_OP.put(self.op.code())
            | ABS.put(self.sources[0].abs)
            | ABS.nth(1).put(self.sources[1].abs)
            | UPDATE_MASK.put(self.update_mask)
            | UPDATE_PREDICATE.put(self.update_predicate)
            | WRITE.put(self.write)
            | OUTPUT_MODIFIER.put(self.output_modifier)
    }

    /// The operation that `word` encodes.
    pub fn decode(word: u64) -> Result<Self, DecodeError> {
        Self::decode_known(word).ok_or(DecodeError::Unknown { what: "ALU operation", word })
    }

    fn decode_known(word: u64) -> Option<Self> {
        let three = ENCODING.is_set(word);
        let lds = three && THREE_SOURCE_OP.get(word) == LDS_ENCODING;
        let code = [TWO_SOURCE_OP, THREE_SOURCE_OP, LDS_OP][usize::from(three) + usize::from(lds)].get(word);
        let op =
            AluOp::with_code(code).find(|op| op.is(AluFlags::LDS) == lds && op.is_three_source() == (three && !lds))?;
        if INDEX_MODE.is_set(word) {
            return None;
        }

        let mut alu = Self::new(op, Gpr(0), Channel::of(CHANNEL.get(word) as usize), &[]);
        let predicates = [Predicate::Always, Predicate::IfClear, Predicate::IfSet];
        alu.predicate = predicates.into_iter().find(|&predicate| predicate as u32 == PREDICATE.get(word))?;
        alu.last = LAST.is_set(word);
        alu.bank_swizzle = BANK_SWIZZLE.byte(word);
        for (index, fields) in SOURCES[..op.sources()].iter().enumerate() {
            alu.sources[index] = Source {
                select: Select::from_code(fields.select.get(word), fields.indexed.is_set(word))?,
                channel: Channel::of(fields.channel.get(word) as usize),
                neg: !lds && fields.neg.is_set(word),
                abs: !three && ABS.nth(index).is_set(word),
            };
        }
        if lds {
            alu.lds_offset = LDS_OFFSET_BITS.iter().enumerate().map(|(bit, at)| ((word >> at & 1) as u8) << bit).sum();
            return Some(alu);
        }
        (alu.gpr, alu.indexed, alu.clamp) = (Gpr(GPR.byte(word)), INDEXED.is_set(word), CLAMP.is_set(word));
        if !three {
            alu.update_mask = UPDATE_MASK.is_set(word);
            alu.update_predicate = UPDATE_PREDICATE.is_set(word);
            alu.write = WRITE.is_set(word);
            alu.output_modifier = OUTPUT_MODIFIER.byte(word);
        }
        Some(alu)
    }
}
