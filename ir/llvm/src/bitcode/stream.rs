//! The bitstream: nested blocks of records, each a code and some numbers.

use super::codes::block;
use lanec_ir::{Error, Origin, Result};
use std::{ops::Range, sync::Arc};

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
/// Where a wrapper states the offset of the bitcode.
const WRAPPED_OFFSET: usize = 8;
const WORD_BITS: usize = 32;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// Literals take no bits, so this bounds the numbers that a few bits can stand for.
const LONGEST_ABBREVIATION: u64 = 64;

pub(crate) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Of the encoding that follows it.
    Array,
    Char6,
    Blob,
}

/// A record's code, then its operands.
type Abbreviation = Arc<[Encoding]>;

/// The abbreviations with which each kind of block starts.
#[derive(Debug, Default)]
pub(super) struct BlockInfo(Vec<(u32, Abbreviation)>);

/// A place in one block.
#[derive(Clone, Debug)]
pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// In bits, as is `end`.
    at: usize,
    end: usize,
    id_width: u32,
    abbreviations: Vec<Abbreviation>,
}

/// A block that has not been read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub id: u32,
    id_width: u32,
    start: usize,
    end: usize,
}

impl Block {
    pub fn bytes(&self) -> usize {
        (self.end - self.start) / 8
    }

    pub fn holds(&self, origin: Origin) -> bool {
        origin.offset().is_some_and(|offset| (self.start / 8..=self.end / 8).contains(&offset))
    }
}

/// A record, whose operands lie in the pool that it was read into.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub code: u32,
    pub origin: Origin,
    pub operands: Range<u32>,
}

impl Record {
    #[inline]
    pub fn fields<'p>(&self, pool: &'p [u64]) -> Fields<'p> {
        Fields { rest: &pool[self.operands.start as usize..self.operands.end as usize], origin: self.origin }
    }
}

pub(super) enum Entry {
    Block(Block),
    Record(Record),
}

#[cold]
pub(super) fn corrupt(origin: Origin, what: &str) -> Error {
    Error::syntax(origin, format!("the bitcode is corrupt: {what}"))
}

impl<'a> Stream<'a> {
    /// The top level of a file.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
        let (mut start, mut end) = (0, bytes.len());
        if bytes.starts_with(WRAPPER_MAGIC) {
            (start, end) = word(WRAPPED_OFFSET)
                .zip(word(WRAPPED_OFFSET + 4))
                .map_or((0, 0), |(start, size)| (start, start + size));
        }
        if !bytes.get(start..end).is_some_and(|inside| inside.starts_with(MAGIC)) || start % 4 != 0 {
            return Err(corrupt(Origin::at(0), "its wrapper holds no bitcode"));
        }
        Ok(Self { at: (start + MAGIC.len()) * 8, end: end * 8, ..Self::bits_of(bytes) })
    }

    /// Plain bits, as a blob may hold them.
    pub fn bits_of(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0, end: bytes.len() * 8, id_width: 2, abbreviations: Vec::new() }
    }

    pub fn enter(bytes: &'a [u8], block: Block, info: &BlockInfo) -> Self {
        let abbreviations = info.0.iter().filter(|(id, _)| *id == block.id).map(|(_, it)| it.clone()).collect();
        Self { bytes, at: block.start, end: block.end, id_width: block.id_width, abbreviations }
    }

    pub fn origin(&self) -> Origin {
        Origin::at(self.at.min(self.end) / 8)
    }

    /// Whether no further block can follow at the top level, where there may be padding.
    pub fn is_spent(&self) -> bool {
        self.at + 2 * WORD_BITS >= self.end
    }

    /// Up to 32 bits. Past the end they are zero, which [`Self::next`] notices.
    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let bits = word >> (self.at % 8) & ((1 << width) - 1);
        self.at += width as usize;
        bits
    }

    /// A number in pieces of `width` bits, of which the top one says that another follows.
    #[inline]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (more, mut number, mut shift) = (1 << (width - 1), 0, 0);
        loop {
            let piece = self.fixed(width);
            number |= (piece & (more - 1)) << shift;
            shift += width - 1;
            if piece & more == 0 || shift >= u64::BITS {
                return number;
            }
        }
    }

    /// A count of things that take at least a bit each.
    #[inline]
    fn count(&mut self) -> Result<usize> {
        let count = self.variable(6);
        if count > self.end.saturating_sub(self.at) as u64 {
            return Err(self.cut_short());
        }
        Ok(count as usize)
    }

    #[cold]
    fn cut_short(&self) -> Error {
        corrupt(self.origin(), "it is cut short")
    }

    /// The next block or record, or none at the block's end. A blob gives its start and its end in the file.
    #[inline]
    pub fn next(&mut self, pool: &mut Vec<u64>) -> Result<Option<Entry>> {
        loop {
            let (origin, start) = (self.origin(), pool.len());
            let id = self.fixed(self.id_width);
            let code = match id {
                _ if self.at > self.end => return Err(self.cut_short()),
                0 => return Ok(None),
                1 => return self.block().map(|block| Some(Entry::Block(block))),
                2 => {
                    self.define_abbreviation()?;
                    continue;
                }
                3 => {
                    let (code, count) = (self.variable(6), self.count()?);
                    pool.extend((0..count).map(|_| self.variable(6)));
                    code
                }
                _ => self.abbreviated(id as usize - 4, pool)?,
            };
            if self.at > self.end || pool.len() > u32::MAX as usize {
                return Err(self.cut_short());
            }
            return Ok(Some(Entry::Record(Record {
                code: code as u32,
                origin,
                operands: start as u32..pool.len() as u32,
            })));
        }
    }

    /// The next record of a block whose inner blocks do not matter.
    #[inline]
    pub fn record(&mut self, pool: &mut Vec<u64>) -> Result<Option<Record>> {
        loop {
            match self.next(pool)? {
                Some(Entry::Block(_)) => {}
                Some(Entry::Record(record)) => return Ok(Some(record)),
                None => return Ok(None),
            }
        }
    }

    /// Calls `visit` with the code and the fields of each record that is left.
    pub fn for_each(mut self, mut visit: impl FnMut(u32, Fields) -> Result<()>) -> Result<()> {
        let mut pool = Vec::new();
        while let Some(record) = self.record(&mut pool)? {
            visit(record.code, record.fields(&pool))?;
            pool.clear();
        }
        Ok(())
    }

    fn block(&mut self) -> Result<Block> {
        let (id, id_width) = (self.variable(8) as u32, self.variable(4) as u32);
        self.at = self.at.next_multiple_of(WORD_BITS);
        let length = self.fixed(WORD_BITS as u32) as usize * WORD_BITS;
        let block = Block { id, id_width, start: self.at, end: self.at + length };
        if block.end > self.end || !(1..=WORD_BITS as u32).contains(&id_width) {
            return Err(self.cut_short());
        }
        self.at = block.end;
        Ok(block)
    }

    fn define_abbreviation(&mut self) -> Result<()> {
        let count = self.variable(5);
        let encodings: Option<Abbreviation> = (0..count.min(LONGEST_ABBREVIATION)).map(|_| self.encoding()).collect();
        let is_scalar = |encoding: &Encoding| !matches!(encoding, Encoding::Array | Encoding::Blob);
        let is_sound = |encodings: &Abbreviation| match &encodings[..] {
            [_, .., Encoding::Array, Encoding::Literal(_)] | [] => false,
            [first, scalars @ .., Encoding::Array, last] => [first, last].into_iter().chain(scalars).all(is_scalar),
            [first, scalars @ .., Encoding::Blob] | [first, scalars @ ..] => {
                is_scalar(first) && scalars.iter().all(is_scalar)
            }
        };
        let encodings = encodings.filter(|encodings| count <= LONGEST_ABBREVIATION && is_sound(encodings));
        self.abbreviations.push(encodings.ok_or_else(|| corrupt(self.origin(), "an abbreviation makes no sense"))?);
        Ok(())
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.fixed(1) == 1 {
            return Some(Encoding::Literal(self.variable(8)));
        }
        Some(match self.fixed(3) {
            kind @ (1 | 2) => match (kind, self.variable(5)) {
                (_, 0) => Encoding::Literal(0),
                (1, width @ 1..=32) => Encoding::Fixed(width as u32),
                (_, width @ 2..=32) => Encoding::Variable(width as u32),
                _ => return None,
            },
            3 => Encoding::Array,
            4 => Encoding::Char6,
            5 => Encoding::Blob,
            _ => return None,
        })
    }

    #[inline]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(number) => number,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    #[inline]
    fn abbreviated(&mut self, index: usize, pool: &mut Vec<u64>) -> Result<u64> {
        let length = self
            .abbreviations
            .get(index)
            .ok_or_else(|| corrupt(self.origin(), "an abbreviation is not defined"))?
            .len();
        let code = self.scalar(self.abbreviations[index][0]);
        for position in 1..length {
            match self.abbreviations[index][position] {
                Encoding::Array => {
                    let (count, element) = (self.count()?, self.abbreviations[index][position + 1]);
                    pool.extend((0..count).map(|_| self.scalar(element)));
                    break;
                }
                Encoding::Blob => {
                    let (bytes, start) = (self.count()?, self.at.next_multiple_of(WORD_BITS) / 8);
                    pool.extend([start as u64, (start + bytes) as u64]);
                    self.at = ((start + bytes) * 8).next_multiple_of(WORD_BITS);
                }
                scalar => pool.push(self.scalar(scalar)),
            }
        }
        Ok(code)
    }
}

impl BlockInfo {
    pub fn read(bytes: &[u8], info: Block) -> Result<Self> {
        const MOST_ABBREVIATIONS: usize = 256;
        let (mut all, mut pool, mut subject) = (Self::default(), Vec::new(), block::INFO);
        let mut stream = Stream::enter(bytes, info, &all);
        loop {
            let record = stream.record(&mut pool)?;
            all.0.extend(stream.abbreviations.drain(..).map(|abbreviation| (subject, abbreviation)));
            match record {
                _ if all.0.len() > MOST_ABBREVIATIONS => {
                    return Err(corrupt(stream.origin(), "it has too many abbreviations"));
                }
                Some(record) if record.code == 1 => subject = record.fields(&pool).number()? as u32,
                Some(_) => {}
                None => return Ok(all),
            }
        }
    }
}

/// The operands of a record that have not been taken yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fields<'p> {
    pub rest: &'p [u64],
    pub origin: Origin,
}

impl<'p> Fields<'p> {
    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| self.too_short())
    }

    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied()
    }

    #[inline]
    pub fn numbers<const N: usize>(&mut self) -> Result<[u64; N]> {
        Ok(*self.take(N as u64)?.first_chunk().expect("so many were taken"))
    }

    #[inline]
    pub fn take(&mut self, count: u64) -> Result<&'p [u64]> {
        self.rest.split_off(..count as usize).ok_or_else(|| self.too_short())
    }

    /// `count` bytes, as text.
    pub fn text(&mut self, count: u64) -> Result<String> {
        let bytes = self.take(count)?.iter().map(|&byte| byte as u8).collect();
        String::from_utf8(bytes).map_err(|_| Error::unsupported(self.origin, "this text is not UTF-8"))
    }

    pub fn into_text(mut self) -> Result<String> {
        self.text(self.rest.len() as u64)
    }

    /// A blob of the file `bytes`.
    pub fn blob<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let [start, end] = self.numbers()?;
        bytes.get(start as usize..end as usize).ok_or_else(|| self.too_short())
    }

    /// The entry of `table` that `index` names.
    #[inline]
    pub fn look_up<'t, T>(&self, table: &'t [T], index: u64) -> Result<&'t T> {
        table.get(index as usize).ok_or_else(|| corrupt(self.origin, "a record refers to something that is not there"))
    }

    #[cold]
    pub fn too_short(&self) -> Error {
        corrupt(self.origin, "a record is too short")
    }
}

/// The number whose sign is in the lowest bit of `rotated`.
#[inline]
pub(super) fn signed(rotated: u64) -> u64 {
    match rotated {
        1 => 1 << (u64::BITS - 1),
        _ if rotated & 1 == 0 => rotated >> 1,
        _ => (rotated >> 1).wrapping_neg(),
    }
}
