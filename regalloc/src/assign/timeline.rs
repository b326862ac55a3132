//! Which units of one bank are spoken for at which positions.

use crate::{
    survey::Position,
    units::{UnitSet, words_of},
};
use std::ops::Range;

const FAN_OUT: usize = 8;

/// A run of positions, for 64 units.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// The units that are taken somewhere in it.
    somewhere: u64,
    /// Those that were taken for all of it at once, which its children are not told.
    throughout: u64,
}

/// A tree over the positions for each word of units, so that a range is marked or asked about in a few steps.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    /// The trees of the words that are in use, one after the other, each with its leaves first.
    nodes: Vec<Node>,
    /// Where each level starts in a tree.
    levels: Vec<usize>,
    tree_size: usize,
}

impl Timeline {
    pub fn reset(&mut self, positions: Position) {
        self.nodes.clear();
        self.levels.clear();
        self.tree_size = 0;
        let mut width = positions as usize;
        loop {
            self.levels.push(self.tree_size);
            self.tree_size += width.max(1);
            if width <= FAN_OUT {
                break;
            }
            width = width.div_ceil(FAN_OUT);
        }
    }

    /// Visits runs of nodes that together make up `range` (with `true`), and all their ancestors (with `false`).
    #[inline]
    fn visit(levels: &[usize], range: Range<Position>, mut visit: impl FnMut(Range<usize>, bool)) {
        let (mut start, mut end) = (range.start as usize, range.end as usize);
        let (mut first, mut last) = (start, end - 1);
        for (depth, &level) in levels.iter().enumerate() {
            if depth > 0 {
                visit(level + first..level + first + 1, false);
                visit(level + last..level + last + 1, false);
            }
            let (inner_start, inner_end) = (start.div_ceil(FAN_OUT), end / FAN_OUT);
            if inner_start < inner_end && depth + 1 < levels.len() {
                visit(level + start..level + inner_start * FAN_OUT, true);
                visit(level + inner_end * FAN_OUT..level + end, true);
                (start, end) = (inner_start, inner_end);
            } else if start < end {
                visit(level + start..level + end, true);
                (start, end) = (0, 0);
            }
            (first, last) = (first / FAN_OUT, last / FAN_OUT);
        }
    }

    pub fn take(&mut self, units: Range<u16>, range: Range<Position>) {
        for (word, bits) in words_of(units) {
            self.nodes.resize(self.nodes.len().max((word + 1) * self.tree_size), Node::default());
            let tree = &mut self.nodes[word * self.tree_size..];
            Self::visit(&self.levels, range.clone(), |nodes, is_inside| {
                for node in &mut tree[nodes] {
                    node.somewhere |= bits;
                    node.throughout |= if is_inside { bits } else { 0 };
                }
            });
        }
    }

    /// The units that are taken anywhere in `ranges`.
    #[inline]
    pub fn taken(&self, ranges: impl IntoIterator<Item = Range<Position>>) -> UnitSet {
        let mut taken = UnitSet::EMPTY;
        if self.nodes.is_empty() {
            return taken;
        }
        for range in ranges {
            for (tree, word) in self.nodes.chunks_exact(self.tree_size).zip(&mut taken.0) {
                Self::visit(&self.levels, range.clone(), |nodes, is_inside| {
                    for node in &tree[nodes] {
                        *word |= if is_inside { node.somewhere } else { node.throughout };
                    }
                });
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_table() {
        arbtest::arbtest(|input| {
            let positions = input.int_in_range(1..=700)?;
            let (mut timeline, mut table) = (Timeline::default(), vec![UnitSet::EMPTY; positions as usize]);
            timeline.reset(positions);
            for _ in 0..20 {
                let start = input.int_in_range(0..=positions - 1)?;
                let range = start..input.int_in_range(start + 1..=positions)?;
                let rows = &mut table[range.start as usize..range.end as usize];
                assert_eq!(timeline.taken([range.clone()]), rows.iter().fold(UnitSet::EMPTY, |all, &row| all | row));
                let unit = input.int_in_range(0..=130)?;
                timeline.take(unit..unit + 2, range);
                rows.iter_mut().for_each(|row| row.insert(unit..unit + 2));
            }
            Ok(())
        })
        .budget_ms(50);
    }
}
