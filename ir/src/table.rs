//! Dense side tables that keep their memory from one function to the next.

use cranelift_entity::EntityRef;
use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
};

/// A value for each entity, sized by [`reset`](Self::reset).
///
/// Unlike `SecondaryMap` it needs no default until then and never grows unasked, so indexing is one
/// bounds check and a stale index is caught.
#[derive(Clone, Debug)]
pub struct Table<K, V> {
    rows: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: Vec::new(), key: PhantomData }
    }
}

impl<K: EntityRef, V: Clone> Table<K, V> {
    /// A table that gives `fill` for the first `len` entities.
    pub fn filled(len: usize, fill: V) -> Self {
        Self { rows: vec![fill; len], key: PhantomData }
    }

    /// Forgets all, and gives `fill` for the first `len` entities.
    pub fn reset(&mut self, len: usize, fill: V) {
        self.rows.clear();
        self.rows.resize(len, fill);
    }

    /// Forgets all, and takes `rows` for the first entities.
    pub fn refill(&mut self, rows: impl IntoIterator<Item = V>) {
        self.rows.clear();
        self.rows.extend(rows);
    }

    /// Makes it reach at least the first `len` entities; new rows are `fill`.
    #[inline]
    pub fn grow(&mut self, len: usize, fill: V) {
        if len > self.rows.len() {
            self.extend_to(len, fill);
        }
    }

    #[inline(never)]
    fn extend_to(&mut self, len: usize, fill: V) {
        self.rows.resize(len, fill);
    }

    /// The row of `key`, unless that entity is newer than the table.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.rows.get(key.index())
    }

    /// All rows.
    #[inline]
    pub fn rows(&self) -> &[V] {
        &self.rows
    }
}

impl<K: EntityRef, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.rows[key.index()]
    }
}

impl<K: EntityRef, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.rows[key.index()]
    }
}
