//! The conditions of comparisons.

use std::cmp::Ordering;

macro_rules! predicate {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal = $number:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = $meaning] $variant = $number,)*
        }

        impl $name {
            /// Every predicate.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in `.lir` and in LLVM IR.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The predicate called `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The predicate that an `aux` word holds; `predicate as u32` makes that word.
            #[inline]
            pub const fn from_aux(aux: u32) -> Self {
                match aux {
                    $($number => Self::$variant,)*
                    _ => panic!("not a predicate"),
                }
            }

            /// The predicate that gives the same answer with the sources exchanged.
            #[inline]
            pub const fn swapped(self) -> Self {
                let bits = self as u32;
                Self::from_aux(bits & !(GREATER | LESS) | (bits & GREATER) << 1 | (bits & LESS) >> 1)
            }
        }
    };
}

// A predicate's number is the set of outcomes for which it holds.
const EQUAL: u32 = 1;
const GREATER: u32 = 2;
const LESS: u32 = 4;
const UNORDERED: u32 = 8;
const SIGNED: u32 = 8;

const fn outcome(order: Ordering) -> u32 {
    match order {
        Ordering::Less => LESS,
        Ordering::Equal => EQUAL,
        Ordering::Greater => GREATER,
    }
}

predicate! {
    /// The condition of an integer comparison.
    IntPredicate {
        Eq "eq" = 1 "Equal.",
        Ugt "ugt" = 2 "Unsigned greater.",
        Uge "uge" = 3 "Unsigned greater or equal.",
        Ult "ult" = 4 "Unsigned less.",
        Ule "ule" = 5 "Unsigned less or equal.",
        Ne "ne" = 6 "Not equal.",
        Sgt "sgt" = 10 "Signed greater.",
        Sge "sge" = 11 "Signed greater or equal.",
        Slt "slt" = 12 "Signed less.",
        Sle "sle" = 13 "Signed less or equal.",
    }
}

impl IntPredicate {
    /// The predicate that gives the opposite answer.
    #[inline]
    pub const fn inverse(self) -> Self {
        Self::from_aux(self as u32 ^ (EQUAL | GREATER | LESS))
    }

    /// Whether it reads its sources as signed.
    #[inline]
    pub const fn is_signed(self) -> bool {
        self as u32 & SIGNED != 0
    }

    /// Whether it is [`Self::Eq`] or [`Self::Ne`].
    #[inline]
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// The same condition on unsigned sources.
    #[inline]
    pub const fn unsigned(self) -> Self {
        Self::from_aux(self as u32 & !SIGNED)
    }

    /// Whether it holds for sources that compare as `order`, in its own signedness.
    #[inline]
    pub const fn holds(self, order: Ordering) -> bool {
        self as u32 & outcome(order) != 0
    }
}

predicate! {
    /// The condition of a float comparison. Those that start with `U` also hold when a source is NaN.
    FloatPredicate {
        False "false" = 0 "Never.",
        Oeq "oeq" = 1 "Equal.",
        Ogt "ogt" = 2 "Greater.",
        Oge "oge" = 3 "Greater or equal.",
        Olt "olt" = 4 "Less.",
        Ole "ole" = 5 "Less or equal.",
        One "one" = 6 "Less or greater.",
        Ord "ord" = 7 "Neither is NaN.",
        Uno "uno" = 8 "Either is NaN.",
        Ueq "ueq" = 9 "Neither less nor greater.",
        Ugt "ugt" = 10 "Not less or equal.",
        Uge "uge" = 11 "Not less.",
        Ult "ult" = 12 "Not greater or equal.",
        Ule "ule" = 13 "Not greater.",
        Une "une" = 14 "Not equal.",
        True "true" = 15 "Always.",
    }
}

impl FloatPredicate {
    /// The predicate that gives the opposite answer, for NaN too.
    #[inline]
    pub const fn inverse(self) -> Self {
        Self::from_aux(self as u32 ^ Self::True as u32)
    }

    /// The predicate that holds when both do.
    #[inline]
    pub const fn and(self, other: Self) -> Self {
        Self::from_aux(self as u32 & other as u32)
    }

    /// The predicate that holds when either does.
    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self::from_aux(self as u32 | other as u32)
    }

    /// Whether it holds for sources that compare as `order`, which is `None` if one is NaN.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self as u32 & order.map_or(UNORDERED, outcome) != 0
    }
}
