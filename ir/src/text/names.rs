//! The words for enumerations and flags. Stored files depend on them, so they never change.

use crate::{Convention, Linkage, Ordering, Scope, SlotKind, Stage, Visibility};

/// An enumeration with a word for each variant.
pub(super) trait Named: Copy + PartialEq + Default + 'static {
    const NAMES: &[(Self, &str)];

    fn word(self) -> &'static str {
        Self::NAMES.iter().find(|(variant, _)| *variant == self).expect("every variant is listed").1
    }

    fn from_word(word: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, name)| *name == word).map(|&(variant, _)| variant)
    }
}

macro_rules! named {
    ($($ty:ty { $($variant:ident $name:literal),* })*) => {$(
        impl Named for $ty {
            const NAMES: &[(Self, &str)] = &[$((Self::$variant, $name)),*];
        }

        // Stops compiling when a variant has no word.
        const _: fn($ty) = |value| match value { $(<$ty>::$variant)|* => {} };
    )*};
}

named! {
    Convention {
        C "c", Fast "fast", Kernel "kernel", PixelShader "pixel", VertexShader "vertex", GeometryShader "geometry",
        Aapcs "aapcs", AapcsVfp "aapcs_vfp"
    }
    Linkage {
        External "external", Internal "internal", Private "private", Weak "weak", WeakOdr "weak_odr",
        LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Common "common", Appending "appending",
        AvailableExternally "available_externally"
    }
    Visibility { Default "default", Hidden "hidden", Protected "protected" }
    Ordering {
        NotAtomic "not_atomic", Relaxed "relaxed", Acquire "acquire", Release "release", AcquireRelease "acq_rel",
        Sequential "seq_cst"
    }
    Scope { Thread "thread", Wave "wave", Group "group", Device "device", System "system" }
    SlotKind { Variable "variable", Spill "spill", Incoming "incoming" }
    Stage { Generic "generic", Selected "selected", Allocated "allocated", Lowered "lowered" }
}
