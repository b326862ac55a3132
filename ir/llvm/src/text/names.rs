//! Tables from names to what they stand for. They borrow no text, so one serves input after input.

use super::cursor::Name;
use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};
use std::hash::BuildHasher;

#[derive(Debug)]
pub(super) struct Names<T> {
    /// By number, one more than the index in `entries`; or 0.
    numbered: Vec<u32>,
    /// Numbers from this one on are too sparse to index, and are hashed as texts are.
    dense_bound: u32,
    hashed: HashTable<(Name, u32)>,
    hasher: DefaultHashBuilder,
    entries: Vec<T>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        let hasher = DefaultHashBuilder::default();
        Self { numbered: Vec::new(), dense_bound: 0, hashed: HashTable::new(), hasher, entries: Vec::new() }
    }
}

#[inline]
fn hash(hasher: &DefaultHashBuilder, text: &[u8], name: Name) -> u64 {
    if let Name::Number(number) = name { hasher.hash_one(number) } else { hasher.hash_one(name.bytes(text)) }
}

#[inline]
fn same(text: &[u8], first: Name, second: Name) -> bool {
    if let (Name::Text(..), Name::Text(..)) = (first, second) {
        first.bytes(text) == second.bytes(text)
    } else {
        first == second
    }
}

impl<T> Names<T> {
    /// Empties it for the names in `length` bytes of text.
    pub fn reset(&mut self, length: usize) {
        self.numbered.clear();
        self.entries.clear();
        self.dense_bound = length as u32;
        // Clearing takes time in step with the capacity, which a large function must not pass on to many small ones.
        if self.hashed.capacity() > length.max(1024) {
            self.hashed = HashTable::new();
        }
        self.hashed.clear();
    }

    #[inline(always)]
    pub fn get(&self, text: &[u8], name: Name) -> Option<&T> {
        let place = match name {
            Name::Number(number) if number < self.dense_bound => *self.numbered.get(number as usize)?,
            _ => self.find(text, name)?,
        };
        self.entries.get((place as usize).wrapping_sub(1))
    }

    fn find(&self, text: &[u8], name: Name) -> Option<u32> {
        Some(self.hashed.find(hash(&self.hasher, text, name), |&(known, _)| same(text, known, name))?.1)
    }

    /// Adds `name`, and says whether it was new.
    #[inline(always)]
    pub fn insert(&mut self, text: &[u8], name: Name, entry: T) -> bool {
        self.entries.push(entry);
        let place = self.entries.len() as u32;
        match name {
            Name::Number(number) if number < self.dense_bound => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize((number as usize + 1).next_multiple_of(64), 0);
                }
                std::mem::replace(&mut self.numbered[number as usize], place) == 0
            }
            _ => self.insert_hashed(text, name, place),
        }
    }

    fn insert_hashed(&mut self, text: &[u8], name: Name, place: u32) -> bool {
        let hash = |name| hash(&self.hasher, text, name);
        let entry = self.hashed.entry(hash(name), |&(known, _)| same(text, known, name), |&(known, _)| hash(known));
        let is_new = matches!(entry, Entry::Vacant(_));
        entry.or_insert((name, place));
        is_new
    }

    /// Makes room for about `count` names.
    pub fn reserve(&mut self, count: usize) {
        self.entries.reserve(count);
        self.numbered.reserve(count);
    }
}
