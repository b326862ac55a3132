//! Which units of one bank are spoken for at which positions.

use crate::{
    survey::Position,
    units::{UnitSet, WORDS, words_of},
};
use std::ops::Range;

/// How many positions a summary stands for.
const RUN: usize = 16;

/// For 64 units, those that are taken at each position, and anywhere in each run of positions.
#[derive(Clone, Debug, Default)]
struct Plane {
    positions: Vec<u64>,
    runs: Vec<u64>,
}

/// No more values are live at once than there are units, so marking every position of each takes linear time.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    /// One for each word of units. Those with nothing taken are empty.
    planes: [Plane; WORDS],
    /// One more than the last plane that is not empty.
    depth: usize,
    length: usize,
}

impl Timeline {
    pub fn reset(&mut self, positions: Position) {
        self.planes[..self.depth].iter_mut().for_each(|plane| plane.positions.clear());
        (self.depth, self.length) = (0, positions as usize);
    }

    #[inline]
    pub fn take(&mut self, units: Range<u16>, range: Range<Position>) {
        let (start, end) = (range.start as usize, range.end as usize);
        for (word, bits) in words_of(units) {
            let plane = &mut self.planes[word];
            if plane.positions.is_empty() {
                plane.positions.resize(self.length, 0);
                plane.runs.clear();
                plane.runs.resize(self.length.div_ceil(RUN), 0);
                self.depth = self.depth.max(word + 1);
            }
            plane.positions[start..end].iter_mut().for_each(|taken| *taken |= bits);
            plane.runs[start / RUN..end.div_ceil(RUN)].iter_mut().for_each(|taken| *taken |= bits);
        }
    }

    /// The units of one word that are taken anywhere in `range`.
    #[inline]
    pub fn taken_in_word(&self, word: usize, range: Range<Position>) -> u64 {
        let (plane, start, end) = (&self.planes[word], range.start as usize, range.end as usize);
        let union = |words: &[u64]| words.iter().fold(0, |all, word| all | word);
        if plane.positions.is_empty() {
            return 0;
        }
        let (first, last) = (start.div_ceil(RUN), end / RUN);
        if first >= last {
            return union(&plane.positions[start..end]);
        }
        union(&plane.positions[start..first * RUN])
            | union(&plane.runs[first..last])
            | union(&plane.positions[last * RUN..end])
    }

    /// The units that are taken anywhere in `ranges`.
    #[inline]
    pub fn taken(&self, ranges: impl IntoIterator<Item = Range<Position>>) -> UnitSet {
        let mut taken = UnitSet::EMPTY;
        for range in ranges {
            (0..self.depth).for_each(|word| taken.0[word] |= self.taken_in_word(word, range.clone()));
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
