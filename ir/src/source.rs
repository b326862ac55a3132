//! Where the input's instructions stand in the program that it was made from, as its debug information says.

use crate::Origin;
use std::ops::Range;

/// A file of the source program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// Its path, which may be relative to `directory`.
    pub name: String,
    /// Where its compiler ran.
    pub directory: String,
}

/// A place in the source program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourcePlace {
    /// An index into [`SourceMap::files`].
    pub file: u32,
    /// From 1, or 0 for code that belongs to no line.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// An index into [`SourceMap::inlined`], if the code is that of an inlined function.
    pub inlined: Option<u32>,
}

/// A call that the front end has replaced with its callee's body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InlinedCall {
    /// What the source calls the callee.
    pub callee: String,
    /// Where the call stands.
    pub place: SourcePlace,
}

/// The source places of an input's functions and instructions, found by their [`Origin`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    /// The files. The first is the one that was compiled.
    pub files: Vec<SourceFile>,
    /// Its language, as DWARF names it: `DW_LANG_C11`.
    pub language: String,
    /// The stretches of the input that have a place, in order.
    pub places: Vec<(Range<Origin>, SourcePlace)>,
    /// The stretches that declare functions, in order, and what the source calls each.
    pub functions: Vec<(Range<Origin>, String)>,
    /// The inlined calls. Each comes after the one that it lies in.
    pub inlined: Vec<InlinedCall>,
}

impl SourceMap {
    /// The place of the instruction or function at `origin`.
    pub fn place(&self, origin: Origin) -> Option<SourcePlace> {
        find(&self.places, origin).copied()
    }

    /// What the source calls the function that is declared at `origin`.
    pub fn function_name(&self, origin: Origin) -> Option<&str> {
        find(&self.functions, origin).map(String::as_str)
    }
}

fn find<T>(stretches: &[(Range<Origin>, T)], origin: Origin) -> Option<&T> {
    let (range, found) = stretches.get(stretches.partition_point(|(range, _)| range.end <= origin))?;
    range.contains(&origin).then_some(found)
}
