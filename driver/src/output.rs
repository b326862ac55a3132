//! What a compilation gives.

use lanec_ir::Origin;

/// The result of a compilation.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// What [`Options::emit`](crate::Options::emit) asked for.
    pub bytes: Vec<u8>,
    /// With [`Options::statistics`](crate::Options::statistics), the figures of each function that was encoded,
    /// in the input's order.
    pub functions: Vec<FunctionStatistics>,
}

/// The figures of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionStatistics {
    /// Its name in the object.
    pub name: String,
    /// `instructions`, `code_bytes`, `spills`, and what the target adds.
    pub figures: Vec<(&'static str, Figure)>,
    /// The combiners' rules that fired on it.
    pub rules: Vec<RuleInfo>,
}

/// One fact about a function's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Figure {
    /// A count or a size.
    Number(u64),
    /// A word, such as the name of what limits occupancy.
    Text(String),
    /// What became of each loop.
    Remarks(Vec<Remark>),
}

/// What became of one loop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// Where the loop's last branch is.
    pub origin: Origin,
    /// How it runs, and what keeps it from running better.
    pub text: String,
    /// The instruction that stands in the way, if one does.
    pub obstacle: Option<Origin>,
}

/// A rule of the generic combiner or of a target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RuleInfo {
    /// Its name.
    pub name: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// How often it fired.
    pub fired: u64,
}
