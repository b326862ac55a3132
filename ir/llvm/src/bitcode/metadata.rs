//! The tables of metadata. A [`Node`] is an index into the module's entries and then a function's.

use super::{
    codes::metadata as code,
    stream::{Fields, Record, Stream},
    values::{self, Value, Values},
};
use crate::metadata::{Item, Items, Metadata, Node};
use lanec_ir::Result;
use std::ops::Range;

#[derive(Clone, Debug)]
enum Entry {
    /// A range of the file.
    Text(Range<usize>),
    /// The id of a constant.
    Value(u64),
    /// Its operands are ids plus one, with 0 for none.
    Tuple(Record),
    /// A file, a scope or a location of debug information.
    Debug(Record),
    Other,
}

#[derive(Debug, Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    pool: Vec<u64>,
    /// The nodes of `llvm.module.flags`.
    pub module_flags: Vec<Node>,
}

impl Table {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.pool.clear();
    }

    pub fn read(&mut self, mut stream: Stream, bytes: &[u8]) -> Result<()> {
        let mut name = String::new();
        while let Some(record) = stream.record(&mut self.pool)? {
            let mut fields = record.fields(&self.pool);
            match record.code {
                code::NODE | code::DISTINCT_NODE => {
                    self.entries.push(Entry::Tuple(record));
                    continue;
                }
                code::LOCATION | code::FILE | code::COMPILE_UNIT..=code::BLOCK_FILE => {
                    self.entries.push(Entry::Debug(record));
                    continue;
                }
                code::STRINGS => read_strings(fields, bytes, &mut self.entries)?,
                code::VALUE => self.entries.push(Entry::Value(fields.numbers::<2>()?[1])),
                code::NAME => name = fields.into_text()?,
                code::NAMED_NODE if name == "llvm.module.flags" => {
                    self.module_flags.extend(fields.rest.iter().map(|&id| Node(id as u32)))
                }
                code::NAMED_NODE | code::KIND | code::GLOBAL_ATTACHMENT | code::INDEX_OFFSET | code::INDEX => {}
                _ => self.entries.push(Entry::Other),
            }
            self.pool.truncate(record.operands.start as usize);
        }
        Ok(())
    }
}

/// A blob of lengths, and then the characters of all strings.
fn read_strings(mut fields: Fields, bytes: &[u8], entries: &mut Vec<Entry>) -> Result<()> {
    let ([count, offset], start) = (fields.numbers()?, fields.rest.first().copied().unwrap_or(0));
    let lengths = fields.blob(bytes)?.get(..offset as usize).filter(|lengths| count <= 2 * lengths.len() as u64);
    let (mut lengths, mut at) =
        (Stream::bits_of(lengths.ok_or_else(|| fields.too_short())?), (start + offset) as usize);
    for _ in 0..count {
        let end = at.saturating_add(lengths.variable(6) as usize);
        entries.push(Entry::Text(std::mem::replace(&mut at, end)..end));
    }
    Ok(())
}

/// The metadata and the constants of a module and of one function.
pub(super) struct View<'a> {
    pub bytes: &'a [u8],
    pub tables: [&'a Table; 2],
    pub values: [&'a Values; 2],
}

impl View<'_> {
    fn entry(&self, id: usize) -> Option<(&Entry, &[u64])> {
        let [shared, own] = self.tables;
        match shared.entries.get(id) {
            Some(entry) => Some((entry, &shared.pool)),
            None => Some((own.entries.get(id - shared.entries.len())?, &own.pool)),
        }
    }

    /// The code and the fields of the file, scope or location `id`.
    pub fn debug_node(&self, id: u32) -> Option<(u32, &[u64])> {
        let (Entry::Debug(record), pool) = self.entry(id as usize)? else { return None };
        Some((record.code, record.fields(pool).rest))
    }

    /// The id and the fields of the module's first compile unit.
    pub fn unit(&self) -> Option<(u32, &[u64])> {
        (0..self.tables[0].entries.len() as u32)
            .find_map(|id| self.debug_node(id).filter(|node| node.0 == code::COMPILE_UNIT).map(|unit| (id, unit.1)))
    }

    pub fn item(&self, id: usize) -> Option<Item<'_>> {
        match self.entry(id)?.0 {
            Entry::Text(range) => self.bytes.get(range.clone()).map(Item::Text),
            Entry::Value(value) => match values::find(self.values, *value).0 {
                Value::Plain(number) if number.ty().is_float() => number.as_float().map(Item::Float),
                Value::Plain(number) if number.ty().is_int() && number.ty().bits() <= u64::BITS => {
                    Some(Item::Int(number.as_const()?, number.ty().bits()))
                }
                _ => None,
            },
            Entry::Tuple(_) | Entry::Debug(_) | Entry::Other => Some(Item::Node(Node(id as u32))),
        }
    }
}

impl Metadata for View<'_> {
    fn items(&self, node: Node) -> Result<Items<'_>> {
        let Some((Entry::Tuple(record), pool)) = self.entry(node.0 as usize) else { return Ok(Items::new()) };
        let item = |&id: &u64| id.checked_sub(1).and_then(|id| self.item(id as usize)).unwrap_or(Item::Other);
        Ok(record.fields(pool).rest.iter().map(item).collect())
    }
}
