//! How an operand's value becomes the bits of a field, and back.

use crate::immediate::{decode_modified, encode_modified};
use crate::operand::{Kind, RANGE_COUNT_BITS, reg};

const fn bit(register: u8) -> u32 {
    1 << register
}

const GENERAL: u32 = 0xffff & !bit(reg::SP) & !bit(reg::PC);

/// A mapping between values and fields. Each variant gives its spelling in the table, where it follows a colon.
#[derive(Clone, Debug)]
pub(crate) enum Codec {
    /// A core register of this set. By default not `sp` or `pc`; `sp`, `pc`, `zr` and `any` allow more.
    Core(u32),
    /// `twice`: a core register that the encoding repeats.
    Twice,
    /// `*4`, `+1`, `*-1+16`: the value is `field * scale + bias`. This is the default.
    Linear { scale: i32, bias: i32 },
    /// `±`, `±4`: the magnitude in these units, below a bit that is set to add.
    SignMagnitude(i32),
    /// `nonzero`: the value itself, which may not be 0.
    NonZero,
    /// `with`, `without`: a set of registers that must, or must not, hold the operand before it.
    ListWithBase(bool),
    /// `wrap`: 1 to 2^width, the last written as 0.
    Wrap,
    /// `mod`: a modified immediate.
    Modified,
    /// `half`: a signed count of halfwords.
    Halfwords,
    /// `bcond`: the same, with the two bits below the sign moved as a wide conditional branch has them.
    ConditionalBranch,
    /// `bfar`: the same, with those bits also folded with the sign as `b.w` and `bl` have them.
    FarBranch,
    /// `&40ff`: these bits of a set, packed together.
    Subset(u32),
    /// `s8|s16|-|u8`, or just `sp` after `=`: the field is the value's place in the list.
    OneOf(Box<[Option<i32>]>),
    /// `msb`: the width of a bit field, written as its top bit. The operand before it is its lowest.
    TopBit,
    /// `width`: the width of a bit field, written less one. The operand before it is its lowest bit.
    Width,
    /// `it`: a block mask, each slot written as the low bit of its condition. The operand before it is the condition.
    ItMask,
    /// `vpt`: a block mask, each slot written as whether it differs from the one before.
    VptMask,
}

impl Codec {
    /// The codec of an operand whose form names none.
    pub(crate) fn default_for(kind: Kind) -> Codec {
        match kind {
            Kind::Core => Codec::Core(GENERAL),
            Kind::Even => Codec::Linear { scale: 2, bias: 0 },
            Kind::Odd => Codec::OneOf((1..i32::from(reg::IP)).step_by(2).map(Some).collect()),
            Kind::Vector | Kind::VectorPair | Kind::VectorQuad => Codec::Linear { scale: 4, bias: 0 },
            _ => Codec::Linear { scale: 1, bias: 0 },
        }
    }

    pub(crate) fn parse(text: &str, kind: Kind) -> Option<Codec> {
        Some(match text {
            "sp" => Codec::Core(GENERAL | bit(reg::SP)),
            "pc" => Codec::Core(GENERAL | bit(reg::PC)),
            "zr" => Codec::Core(GENERAL | bit(reg::ZR)),
            "any" => Codec::Core(GENERAL | bit(reg::SP) | bit(reg::PC)),
            "twice" => Codec::Twice,
            "nonzero" => Codec::NonZero,
            "with" => Codec::ListWithBase(true),
            "without" => Codec::ListWithBase(false),
            "wrap" => Codec::Wrap,
            "mod" => Codec::Modified,
            "half" => Codec::Halfwords,
            "bcond" => Codec::ConditionalBranch,
            "bfar" => Codec::FarBranch,
            "msb" => Codec::TopBit,
            "width" => Codec::Width,
            "it" => Codec::ItMask,
            "vpt" => Codec::VptMask,
            "±" => Codec::SignMagnitude(1),
            _ if text.starts_with('±') => Codec::SignMagnitude(text.trim_start_matches('±').parse().ok()?),
            _ if text.starts_with('&') => Codec::Subset(u32::from_str_radix(&text[1..], 16).ok()?),
            _ if text.starts_with(['*', '+']) => {
                let (scale, bias) = text.split_once('+').unwrap_or((text, "0"));
                Codec::Linear { scale: scale.strip_prefix('*').unwrap_or("1").parse().ok()?, bias: bias.parse().ok()? }
            }
            _ => Codec::one_of(text, kind)?,
        })
    }

    pub(crate) fn one_of(text: &str, kind: Kind) -> Option<Codec> {
        let choice = |word: &str| match word {
            "-" => Some(None),
            _ => kind.value_of(word).or_else(|| word.parse().ok()).map(Some),
        };
        text.split('|').map(choice).collect::<Option<_>>().map(Codec::OneOf)
    }

    /// The `width`-bit field for `value`, if it has one. `previous` is the value of the operand before it.
    #[inline]
    pub(crate) fn encode(&self, value: i32, previous: i32, width: u32) -> Option<u32> {
        let field = match *self {
            Codec::Core(allowed) => (allowed.checked_shr(value as u32)? & 1 != 0).then_some((value as u32).min(15))?,
            Codec::Twice => Codec::Core(GENERAL).encode(value, 0, 4)? * 0x11,
            Codec::Linear { scale: 1, bias } => value.wrapping_sub(bias) as u32,
            Codec::Linear { scale, bias } if scale > 0 => exact(value.wrapping_sub(bias) as u32, scale as u32)?,
            Codec::Linear { scale, bias } => exact(bias.wrapping_sub(value) as u32, scale.unsigned_abs())?,
            Codec::SignMagnitude(scale) => {
                fit(exact(value.unsigned_abs(), scale as u32)?, width - 1)? | u32::from(value >= 0) << (width - 1)
            }
            Codec::NonZero => (value != 0).then_some(value as u32)?,
            Codec::ListWithBase(wanted) => ((value >> previous & 1 != 0) == wanted).then_some(value as u32)?,
            Codec::Wrap => (fit(value.wrapping_sub(1) as u32, width)? + 1) & low_bits(width),
            Codec::Modified => encode_modified(value as u32)?,
            Codec::Halfwords => halfwords(value, width)?,
            Codec::ConditionalBranch => {
                let field = halfwords(value, width)?;
                field & 0x8_07ff | (field >> 11 & 0x3f) << 13 | (field >> 17 & 1) << 12 | (field >> 18 & 1) << 11
            }
            Codec::FarBranch => {
                let field = halfwords(value, width)?;
                let folded = field >> 21 & 3 ^ if value < 0 { 0 } else { 3 };
                field & 0x80_07ff | (field >> 11 & 0x3ff) << 13 | folded << 11
            }
            Codec::Subset(mask) => (value as u32 & !mask == 0).then(|| extract(value as u32, mask))?,
            Codec::OneOf(ref choices) => choices.iter().position(|&choice| choice == Some(value))? as u32,
            Codec::TopBit => (value > 0).then(|| previous.wrapping_add(value - 1) as u32)?,
            Codec::Width => (value > 0 && value <= 32 - previous).then(|| value as u32 - 1)?,
            Codec::ItMask => value as u32 ^ if previous & 1 == 0 { 0 } else { slot_bits(value as u32) },
            Codec::VptMask => value as u32 ^ value as u32 >> 1 & slot_bits(value as u32),
        };
        fit(field, width)
    }

    /// The value of a field. Where that is no legal value, [`Codec::encode`] does not give the field back.
    pub(crate) fn decode(&self, field: u32, previous: i32, width: u32) -> Option<i32> {
        let distance = |field: u32| (field << (32 - width)) as i32 >> (31 - width);
        Some(match *self {
            Codec::Core(allowed) if field == 15 && allowed & bit(reg::ZR) != 0 => reg::ZR.into(),
            Codec::Core(_) | Codec::NonZero | Codec::ListWithBase(_) => field as i32,
            Codec::Twice => field as i32 & 15,
            Codec::Linear { scale, bias } => (field as i32).wrapping_mul(scale).wrapping_add(bias),
            Codec::SignMagnitude(scale) => {
                (field & low_bits(width - 1)) as i32 * if field >> (width - 1) == 0 { -scale } else { scale }
            }
            Codec::Wrap => (field.wrapping_sub(1) & low_bits(width)) as i32 + 1,
            Codec::Modified => decode_modified(field) as i32,
            Codec::Halfwords => distance(field),
            Codec::ConditionalBranch => distance(
                field & 0x8_07ff | (field >> 13 & 0x3f) << 11 | (field >> 12 & 1) << 17 | (field >> 11 & 1) << 18,
            ),
            Codec::FarBranch => {
                let unfolded = field >> 11 & 3 ^ if field >> 23 == 0 { 3 } else { 0 };
                distance(field & 0x80_07ff | (field >> 13 & 0x3ff) << 11 | unfolded << 21)
            }
            Codec::Subset(mask) => deposit(field, mask) as i32,
            Codec::OneOf(ref choices) => (*choices.get(field as usize)?)?,
            Codec::TopBit => field as i32 + 1 - previous,
            Codec::Width => field as i32 + 1,
            Codec::ItMask => self.encode(field as i32, previous, width)? as i32,
            Codec::VptMask => (field ^ (field >> 1 ^ field >> 2 ^ field >> 3) & slot_bits(field)) as i32,
        })
    }
}

/// Whether `value` is an operand of this kind at all, whatever the form.
#[inline]
pub(crate) fn is_valid(kind: Kind, value: i32) -> bool {
    const SINGLES: i32 = 32;
    let (first, count) = (value >> RANGE_COUNT_BITS, value & low_bits(RANGE_COUNT_BITS) as i32);
    match kind {
        Kind::Double => value % 2 == 0,
        Kind::VectorPair => value <= SINGLES - 8,
        Kind::VectorQuad => value <= SINGLES - 16,
        Kind::Block | Kind::CoreList => value != 0,
        Kind::SingleRange => count > 0 && first + count <= SINGLES,
        Kind::DoubleRange => count > 0 && first % 2 == 0 && first + 2 * count <= SINGLES,
        Kind::Condition => value < crate::Condition::Always as i32,
        Kind::Special | Kind::FloatSystem => kind.name_of(value).is_some(),
        _ => true,
    }
}

const fn low_bits(width: u32) -> u32 {
    (1 << width) - 1
}

fn fit(field: u32, width: u32) -> Option<u32> {
    (field >> width == 0).then_some(field)
}

fn exact(value: u32, scale: u32) -> Option<u32> {
    value.is_multiple_of(scale).then(|| value / scale)
}

fn halfwords(distance: i32, width: u32) -> Option<u32> {
    (distance % 2 == 0 && matches!(distance >> width, 0 | -1)).then_some((distance >> 1) as u32 & low_bits(width))
}

/// The bits of a block mask above its closing 1.
fn slot_bits(mask: u32) -> u32 {
    (mask ^ mask.wrapping_neg()) & 0xf
}

/// Spreads the low bits of `value` over the set bits of `mask`.
#[inline]
pub(crate) fn deposit(mut value: u32, mut mask: u32) -> u32 {
    let mut word = 0;
    while mask != 0 {
        let start = mask.trailing_zeros();
        let length = (mask >> start).trailing_ones();
        word |= (value & low_bits(length)) << start;
        value >>= length;
        mask &= !(low_bits(length) << start);
    }
    word
}

/// Gathers the bits of `word` that `mask` selects.
pub(crate) fn extract(word: u32, mask: u32) -> u32 {
    (0..32).rev().filter(|bit| mask >> bit & 1 != 0).fold(0, |value, bit| value << 1 | word >> bit & 1)
}
