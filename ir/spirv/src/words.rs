//! The binary form: words, and the instructions in them.

use crate::limits;
use lanec_ir::{Error, Origin, Result};
use spirv::{MAGIC_NUMBER, Op};
use std::ops::RangeInclusive;

pub(crate) const HEADER_WORDS: usize = 5;
const VERSION_WORD: usize = 1;
pub(crate) const BOUND_WORD: usize = 3;
const VERSIONS: RangeInclusive<u32> = 0x1_0000..=0x1_0600;

fn origin(word: usize) -> Origin {
    Origin::at(word * size_of::<u32>())
}

/// The byte order, if `bytes` start with the magic number.
fn is_big_endian(bytes: &[u8]) -> Option<bool> {
    let first = u32::from_be_bytes(*bytes.first_chunk()?);
    [first, first.swap_bytes()].contains(&MAGIC_NUMBER).then_some(first == MAGIC_NUMBER)
}

/// The words of a module whose header is sound.
pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<u32>> {
    let big_endian = is_big_endian(bytes).ok_or_else(|| Error::syntax(origin(0), "this is not SPIR-V"))?;
    let (chunks, rest) = bytes.as_chunks();
    if !rest.is_empty() || chunks.len() < HEADER_WORDS {
        return Err(Error::syntax(origin(chunks.len()), "the module is cut short"));
    }
    let word = |&chunk| if big_endian { u32::from_be_bytes(chunk) } else { u32::from_le_bytes(chunk) };
    let words: Vec<u32> = chunks.iter().map(word).collect();
    if !VERSIONS.contains(&words[VERSION_WORD]) {
        return Err(Error::unsupported(origin(VERSION_WORD), "only SPIR-V 1.0 to 1.6 is supported"));
    }
    if words[BOUND_WORD] > limits::ID_BOUND {
        return Err(Error::limit(origin(BOUND_WORD), format!("the bound on ids may be at most {}", limits::ID_BOUND)));
    }
    Ok(words)
}

/// One instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// Its words after the first: most often the result's type, the result, and the sources.
    pub operands: &'a [u32],
    /// Its place among the module's words.
    pub at: usize,
}

impl<'a> Instruction<'a> {
    #[inline]
    pub fn decode(words: &'a [u32], at: usize) -> Result<Self> {
        let cut_short = || Error::syntax(origin(at), "the module is cut short, or this instruction's length is wrong");
        let first = *words.get(at).ok_or_else(cut_short)?;
        let operands = words.get(at + 1..at + (first >> 16) as usize).ok_or_else(cut_short)?;
        Ok(Self { op: opcode(first & 0xffff, origin(at))?, operands, at })
    }

    #[inline]
    pub fn origin(&self) -> Origin {
        origin(self.at)
    }

    /// Where the next instruction is.
    #[inline]
    pub fn end(&self) -> usize {
        self.at + 1 + self.operands.len()
    }

    /// The `N` operands from index `first` on.
    #[inline]
    pub fn args<const N: usize>(&self, first: usize) -> Result<[u32; N]> {
        self.rest(first).first_chunk().copied().ok_or_else(|| self.invalid("has too few operands"))
    }

    #[inline]
    pub fn arg(&self, index: usize) -> Result<u32> {
        self.args(index).map(|[word]| word)
    }

    #[inline]
    pub fn rest(&self, first: usize) -> &'a [u32] {
        self.operands.get(first..).unwrap_or_default()
    }

    pub fn string(&self, first: usize) -> Result<String> {
        let bytes = self.rest(first).iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        String::from_utf8(bytes.collect()).map_err(|_| self.invalid("has a name that is not UTF-8"))
    }

    /// The error that this instruction, as the subject of the sentence, `breaks` a rule.
    #[cold]
    pub fn invalid(&self, breaks: &str) -> Error {
        Error::invalid(self.origin(), format!("`Op{:?}` {breaks}", self.op))
    }

    #[cold]
    pub fn mismatch(&self) -> Error {
        self.invalid("does not take or give these types")
    }

    #[inline]
    pub fn require(&self, types_fit: bool) -> Result<()> {
        if types_fit { Ok(()) } else { Err(self.mismatch()) }
    }

    /// The refusal of this instruction, or if `what` says something, of that use of it.
    #[cold]
    pub fn unsupported(&self, what: &str) -> Error {
        let space = if what.is_empty() { "" } else { " " };
        Error::unsupported(self.origin(), format!("`Op{:?}`{space}{what} is not supported", self.op))
    }
}

#[inline]
pub(crate) fn opcode(number: u32, origin: Origin) -> Result<Op> {
    Op::from_u32(number).ok_or_else(|| Error::unsupported(origin, format!("the opcode {number} is unknown")))
}
