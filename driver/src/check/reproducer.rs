//! A case as one file.

use lanec_ir::generate::Case;
use std::fmt;

/// A case and the arguments under which it failed. It displays as `.lir` that starts with both in comments, so that
/// `lanec check` and the tests need no other file.
#[derive(Clone, Debug)]
pub struct Reproducer {
    /// The program and its launch.
    pub case: Case,
    /// The arguments of `lanec check` that choose the target and the passes.
    pub arguments: String,
}

const ARGUMENTS: &str = "; arguments: ";
const LAUNCH: &str = "; launch: ";

impl Reproducer {
    /// The arguments that `text` states, if it is a reproducer.
    pub fn arguments_in(text: &str) -> Option<&str> {
        text.lines().find_map(|line| line.strip_prefix(ARGUMENTS))
    }

    /// The JSON of the launch that `text` states, if it is a reproducer.
    pub fn launch_in(text: &str) -> Option<&str> {
        text.lines().find_map(|line| line.strip_prefix(LAUNCH))
    }
}

impl fmt::Display for Reproducer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, arguments } = self;
        write!(f, "{ARGUMENTS}{arguments}\n{LAUNCH}{}\n{}", case.launch.to_json(), case.program)
    }
}
