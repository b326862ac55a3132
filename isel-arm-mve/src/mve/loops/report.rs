//! What became of each loop, and why.

use std::fmt;

use lanec_ir::Origin;

/// How a loop runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    /// With a compare and a branch.
    Ordinary,
    /// On the loop counter, ending in `le`.
    Hardware,
    /// On a counter of elements, ending in `letp`.
    TailPredicated,
}

macro_rules! obstacles {
    ($($variant:ident $text:literal,)*) => {
        /// What keeps a loop from being a hardware loop, or a vector loop from being tail-predicated.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Obstacle {
            $(#[doc = concat!("\"", $text, "\"")] $variant,)*
        }

        impl fmt::Display for Obstacle {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(match self { $(Obstacle::$variant => $text,)* })
            }
        }
    };
}

obstacles! {
    NoFeature "the processor has no loop instructions, or the function is naked",
    Size "the function is to be as small as can be",
    InnerLoop "another loop lies inside it",
    Call "a call or inline assembly may overwrite the counter",
    ReturnAddress "the function reads its return address from the counter's register",
    NoCounter "it does not end by comparing a counter with a limit",
    UnknownCount "its turns cannot be counted in 32 bits before it starts",
    FewTurns "it turns too few times to gain",
    TooLong "it is too long for its end to reach its start",
    NoLaneMask "it works on whole vectors, under no lane mask that counts its elements",
    CountsDiffer "its lane mask and its exit may not agree on the last turn",
    SeveralBlocks "it has branches inside",
    UnmaskedStore "a store writes lanes past the last element",
    UnmaskedReduction "a reduction reads lanes past the last element",
    TailIsRead "the lanes past the last element of this result are read later",
    NotPredicable "this instruction cannot be predicated",
}

/// What became of one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopReport {
    /// Where the branch that ends it comes from.
    pub origin: Origin,
    /// How it runs.
    pub kind: LoopKind,
    /// What keeps it from being better, and where the instruction in question comes from.
    pub obstacle: Option<(Obstacle, Origin)>,
}

impl LoopReport {
    /// Brings the `reports` on a function up to date with its final `code`, and into the order of the source.
    pub fn settle(reports: &mut [LoopReport], code: &crate::Code) {
        for report in reports.iter_mut().filter(|report| code.body.reverted_loops.contains(&report.origin)) {
            (report.kind, report.obstacle) = (LoopKind::Ordinary, Some((Obstacle::TooLong, report.origin)));
        }
        reports.sort_by_key(|report| report.origin);
    }
}

impl fmt::Display for LoopReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind, self.obstacle) {
            (LoopKind::TailPredicated, _) => out.write_str("a tail-predicated loop"),
            (LoopKind::Hardware, None) => out.write_str("a hardware loop"),
            (LoopKind::Hardware, Some((obstacle, _))) => {
                write!(out, "a hardware loop, but not tail-predicated: {obstacle}")
            }
            (LoopKind::Ordinary, None) => out.write_str("not a hardware loop"),
            (LoopKind::Ordinary, Some((obstacle, _))) => write!(out, "not a hardware loop: {obstacle}"),
        }
    }
}
