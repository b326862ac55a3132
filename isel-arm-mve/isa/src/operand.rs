//! What an operand is, and how its value is held in an `i32`.

/// Numbers of the core registers that have a name.
pub mod reg {
    /// The scratch register of the procedure call standard.
    pub const IP: u8 = 12;
    /// The stack pointer.
    pub const SP: u8 = 13;
    /// The link register, which also counts low-overhead loops.
    pub const LR: u8 = 14;
    /// The program counter.
    pub const PC: u8 = 15;
    /// The zero register of conditional selects and vector compares. It is encoded as the program counter is.
    pub const ZR: u8 = 16;
}

/// What an operand's value stands for.
///
/// Floating-point and vector registers of every width are numbered by their first S register, so `d3` is 6 and `q1`
/// is 4. That is both how the architecture overlays them and how it encodes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A core register (`R` in the table).
    Core,
    /// An even core register, the low half of a 64-bit value (`E`).
    Even,
    /// An odd core register, the high half of a 64-bit value (`O`).
    Odd,
    /// A 32-bit floating-point register (`S`).
    Single,
    /// A 64-bit floating-point register (`D`).
    Double,
    /// A D register if the instruction's `element` is `f64`, else an S register (`F`).
    Float,
    /// A vector register (`Q`).
    Vector,
    /// Two consecutive vector registers (`QQ`).
    VectorPair,
    /// Four consecutive vector registers (`QQQQ`).
    VectorQuad,
    /// A number, printed after `#` (any word that is not listed here).
    Immediate,
    /// A number printed bare, such as a lane's (`xlane`) or a coprocessor's (a letter and `index`).
    Index,
    /// A distance in bytes from the instruction's address plus 4, rounded down to a word for literals (`label`).
    Label,
    /// A [`Shift`] of the operand before it (`hshift`).
    Shift,
    /// A [`Condition`] (`cond`).
    Condition,
    /// An [`Element`] (`element`, `other`).
    Element,
    /// A [`BlockMask`] (`block`).
    Block,
    /// A set of core registers, one bit each (`list`).
    CoreList,
    /// Consecutive S registers, as [`float_range`] packs them (`lsingles`).
    SingleRange,
    /// Consecutive D registers, as [`float_range`] packs them (`ldoubles`).
    DoubleRange,
    /// The eight bits that [`float_immediate`](crate::float_immediate) gives (`ifloat`).
    FloatImmediate,
    /// A 64-bit number whose bytes are 0 or 0xff, with a bit for each (`ibytes`).
    ByteMask,
    /// A special register of `mrs` and `msr`, with the mask of `msr` in bits 8 and 9 (`special`).
    Special,
    /// A system register of `vmrs` and `vmsr` (`system`).
    FloatSystem,
}

impl Kind {
    /// Whether the operand is a register that an allocator can choose.
    pub fn is_register(self) -> bool {
        use Kind::*;
        matches!(self, Core | Even | Odd | Single | Double | Float | Vector | VectorPair | VectorQuad)
    }

    /// The spelling of each value, for the kinds whose values are words.
    pub(crate) fn names(self) -> &'static [(&'static str, i32)] {
        match self {
            Kind::Core | Kind::Even | Kind::Odd => CORE_NAMES,
            Kind::Condition => CONDITION_NAMES,
            Kind::Element => ELEMENT_NAMES,
            Kind::Special => SPECIAL_NAMES,
            Kind::FloatSystem => FLOAT_SYSTEM_NAMES,
            _ => &[],
        }
    }

    pub(crate) fn name_of(self, value: i32) -> Option<&'static str> {
        self.names().iter().find(|entry| entry.1 == value).map(|entry| entry.0)
    }

    /// The value that `name` spells, for the kinds whose values are words.
    pub fn value_of(self, name: &str) -> Option<i32> {
        self.names().iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

/// Whether an instruction reads or writes an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read.
    Source,
    /// Written (`=` in the table).
    Result,
    /// Written, and may not share a register with a source (`&`).
    EarlyResult,
    /// Read, then written (`+`).
    Updated,
}

/// One operand of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// What it is.
    pub kind: Kind,
    /// Whether it is read or written.
    pub role: Role,
    /// The letter that stands for it in the operation's forms.
    pub letter: u8,
}

impl Operand {
    /// Reads a word of a signature. A register's letter is the word's last, and anything else's is its first.
    pub(crate) fn parse(word: &str) -> Operand {
        let (role, word) = match word.split_at(1) {
            ("=", rest) => (Role::Result, rest),
            ("&", rest) => (Role::EarlyResult, rest),
            ("+", rest) => (Role::Updated, rest),
            _ => (Role::Source, word),
        };
        let kind = match (&word[..word.len() - 1], word) {
            ("R", _) => Kind::Core,
            ("E", _) => Kind::Even,
            ("O", _) => Kind::Odd,
            ("S", _) => Kind::Single,
            ("D", _) => Kind::Double,
            ("F", _) => Kind::Float,
            ("Q", _) => Kind::Vector,
            ("QQ", _) => Kind::VectorPair,
            ("QQQQ", _) => Kind::VectorQuad,
            (_, "xlane") => Kind::Index,
            _ if word.ends_with("index") => Kind::Index,
            (_, "ibytes") => Kind::ByteMask,
            (_, "label") => Kind::Label,
            (_, "hshift") => Kind::Shift,
            (_, "cond") => Kind::Condition,
            (_, "element" | "other") => Kind::Element,
            (_, "block") => Kind::Block,
            (_, "list") => Kind::CoreList,
            (_, "lsingles") => Kind::SingleRange,
            (_, "ldoubles") => Kind::DoubleRange,
            (_, "ifloat") => Kind::FloatImmediate,
            (_, "special") => Kind::Special,
            (_, "system") => Kind::FloatSystem,
            _ => Kind::Immediate,
        };
        let letter = word.as_bytes()[if kind.is_register() { word.len() - 1 } else { 0 }];
        Operand { kind, role, letter }
    }
}

/// Declares an enumeration whose values are operands, with the spelling of each and any further spellings.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident, $names:ident { $($variant:ident $text:literal),* } $($alias:literal $of:ident),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        const $names: &[(&str, i32)] = &[$(($text, $name::$variant as i32),)* $(($alias, $name::$of as i32),)*];

        impl $name {
            /// The one that an operand's value stands for.
            pub fn from_operand(value: i32) -> Option<Self> {
                [$($name::$variant),*].get(value as usize).copied()
            }

            /// Its spelling in assembly.
            pub fn name(self) -> &'static str {
                $names[self as usize].0
            }
        }
    };
}

spelled! {
    /// A test of the flags, numbered as it is encoded.
    Condition, CONDITION_NAMES {
        Eq "eq", Ne "ne", Hs "hs", Lo "lo", Mi "mi", Pl "pl", Vs "vs", Vc "vc",
        Hi "hi", Ls "ls", Ge "ge", Lt "lt", Gt "gt", Le "le", Always "al"
    }
    "cs" Hs, "cc" Lo
}

impl Condition {
    /// The condition that holds exactly when this one does not. `Always` has none, and is returned as it is.
    pub fn inverse(self) -> Condition {
        Condition::from_operand(self as i32 ^ 1).unwrap_or(self)
    }

    /// The condition that gives the same answer once the operands of an integer compare have changed places.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Hs => Ls,
            Ls => Hs,
            Lo => Hi,
            Hi => Lo,
            Ge => Le,
            Le => Ge,
            Lt => Gt,
            Gt => Lt,
            other => other,
        }
    }
}

spelled! {
    /// The data type after a mnemonic's dot.
    Element, ELEMENT_NAMES {
        Bits8 "8", Bits16 "16", Bits32 "32", Bits64 "64", I8 "i8", I16 "i16", I32 "i32", I64 "i64",
        S8 "s8", S16 "s16", S32 "s32", S64 "s64", U8 "u8", U16 "u16", U32 "u32", U64 "u64",
        F16 "f16", F32 "f32", F64 "f64", P8 "p8", P16 "p16"
    }
}

/// The shift of a register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// Left, by 0 to 31.
    Lsl(u8),
    /// Right with zeros, by 1 to 32.
    Lsr(u8),
    /// Right with the sign, by 1 to 32.
    Asr(u8),
    /// A rotation to the right, by 1 to 31.
    Ror(u8),
    /// Right by one, with the carry flag shifted in.
    Rrx,
}

impl Shift {
    /// The operand's value, which is 0 for no shift.
    pub const fn operand(self) -> i32 {
        let (kind, amount) = match self {
            Shift::Lsl(amount) => (0, amount),
            Shift::Lsr(amount) => (1, amount),
            Shift::Asr(amount) => (2, amount),
            Shift::Ror(amount) => (3, amount),
            Shift::Rrx => (3, 0),
        };
        (amount as i32 % 32) << 2 | kind
    }

    /// The shift that an operand's value stands for.
    pub fn from_operand(value: i32) -> Shift {
        let amount = (value >> 2) as u8;
        let right = if amount == 0 { 32 } else { amount };
        match value & 3 {
            0 => Shift::Lsl(amount),
            1 => Shift::Lsr(right),
            2 => Shift::Asr(right),
            _ if amount == 0 => Shift::Rrx,
            _ => Shift::Ror(amount),
        }
    }
}

/// The shape of an IT or VPT block: its length, and which of its instructions are "else" slots.
///
/// From bit 3 down there is a bit for each instruction after the first, set for "else", and then a closing 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockMask(pub u8);

impl BlockMask {
    /// The most instructions in a block.
    pub const CAPACITY: usize = 4;
    /// A block of one instruction.
    pub const SINGLE: BlockMask = BlockMask(0b1000);

    /// This block with one more instruction, unless it is full.
    pub fn with(self, is_else: bool) -> Option<BlockMask> {
        let end = self.0 & self.0.wrapping_neg();
        (end > 1).then_some(BlockMask(if is_else { self.0 } else { self.0 ^ end } | end >> 1))
    }

    /// For each instruction after the first, whether it is an "else" slot.
    pub fn later_slots(self) -> impl Iterator<Item = bool> {
        (self.0.trailing_zeros() + 1..Self::CAPACITY as u32).rev().map(move |bit| self.0 >> bit & 1 != 0)
    }
}

pub(crate) const RANGE_COUNT_BITS: u32 = 7;

/// The operand for `count` S or D registers, the first of which starts at S register `first`.
pub const fn float_range(first: u8, count: u8) -> i32 {
    (first as i32) << RANGE_COUNT_BITS | count as i32
}

#[rustfmt::skip]
const CORE_NAMES: &[(&str, i32)] = &[
    ("r0", 0), ("r1", 1), ("r2", 2), ("r3", 3), ("r4", 4), ("r5", 5), ("r6", 6), ("r7", 7), ("r8", 8), ("r9", 9),
    ("r10", 10), ("r11", 11), ("r12", 12), ("sp", 13), ("lr", 14), ("pc", 15), ("zr", 16),
    ("sb", 9), ("sl", 10), ("fp", 11), ("ip", 12), ("r13", 13), ("r14", 14), ("r15", 15),
];

#[rustfmt::skip]
const SPECIAL_NAMES: &[(&str, i32)] = &[
    ("apsr", 0x200), ("iapsr", 0x201), ("eapsr", 0x202), ("xpsr", 0x203), ("ipsr", 0x205), ("epsr", 0x206),
    ("iepsr", 0x207), ("msp", 0x208), ("psp", 0x209), ("msplim", 0x20a), ("psplim", 0x20b), ("primask", 0x210),
    ("basepri", 0x211), ("basepri_max", 0x212), ("faultmask", 0x213), ("control", 0x214), ("msp_ns", 0x288),
    ("psp_ns", 0x289), ("msplim_ns", 0x28a), ("psplim_ns", 0x28b), ("primask_ns", 0x290), ("basepri_ns", 0x291),
    ("faultmask_ns", 0x293), ("control_ns", 0x294), ("sp_ns", 0x298),
    ("apsr_nzcvq", 0x200), ("apsr_g", 0x100), ("apsr_nzcvqg", 0x300), ("xpsr_nzcvq", 0x203),
];

const FLOAT_SYSTEM_NAMES: &[(&str, i32)] =
    &[("fpscr", 1), ("fpscr_nzcvqc", 2), ("vpr", 12), ("p0", 13), ("fpcxtns", 14), ("fpcxts", 15)];
