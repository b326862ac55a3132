//! Places in an input, as people count them.

use lanec_ir::Origin;
use std::fmt;

/// Where an [`Origin`] lies in its input. It displays as `line:column` or as `byte n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position<'a> {
    /// A place in text.
    Text {
        /// The number of its line, from 1 on.
        line: usize,
        /// That line up to the place.
        before: &'a [u8],
        /// The rest of that line.
        after: &'a [u8],
    },
    /// An offset into SPIR-V or bitcode.
    Byte(usize),
}

/// SPIR-V and bitcode have a zero among so many first bytes; text has none.
const HEADER_BYTES: usize = 16;

impl<'a> Position<'a> {
    /// The position of `origin` in `input`, unless it is unknown.
    pub fn of(origin: Origin, input: &'a [u8]) -> Option<Self> {
        let offset = origin.offset()?.min(input.len());
        if input.iter().take(HEADER_BYTES).any(|&byte| byte == 0) {
            return Some(Self::Byte(offset));
        }
        let (before, after) = input.split_at(offset);
        let before = before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before);
        let is_newline = |&byte: &u8| byte == b'\n';
        let line = before.split(is_newline).count();
        Some(Self::Text {
            line,
            before: before.rsplit(is_newline).next()?,
            after: after.split(is_newline).next()?.trim_ascii_end(),
        })
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text { line, before, .. } => {
                write!(f, "{line}:{}", String::from_utf8_lossy(before).chars().count() + 1)
            }
            Self::Byte(offset) => write!(f, "byte {offset}"),
        }
    }
}
