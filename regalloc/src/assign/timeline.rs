//! Which units of one bank are spoken for at which positions.

use crate::{
    survey::Position,
    units::{UnitSet, WORDS, words_of},
};
use std::ops::Range;

/// How many positions a summary stands for.
const RUN: usize = 16;

/// What is taken of 64 units.
#[derive(Clone, Debug, Default)]
struct Plane {
    /// At each position, beyond what is taken throughout its run.
    positions: Vec<u64>,
    /// Anywhere in each run of positions.
    somewhere: Vec<u64>,
    /// For all of each run.
    throughout: Vec<u64>,
}

/// No more values are live at once than there are units, so marking every run of each takes linear time.
#[derive(Clone, Debug, Default)]
pub(super) struct Timeline {
    /// One for each word of units. Those with nothing taken are empty.
    planes: [Plane; WORDS],
    /// One more than the last plane that is not empty.
    depth: usize,
    length: usize,
}

/// The positions before the whole runs in `range`, those runs, and the positions after them.
#[inline]
fn divide(range: Range<Position>) -> [Range<usize>; 3] {
    let (start, end) = (range.start as usize, range.end as usize);
    let (first, last) = (start.div_ceil(RUN), end / RUN);
    if first >= last { [start..end, 0..0, 0..0] } else { [start..first * RUN, first..last, last * RUN..end] }
}

impl Timeline {
    pub fn reset(&mut self, positions: Position) {
        self.planes[..self.depth].iter_mut().for_each(|plane| plane.positions.clear());
        (self.depth, self.length) = (0, positions as usize);
    }

    #[inline]
    pub fn take(&mut self, units: Range<u16>, range: Range<Position>) {
        for (word, bits) in words_of(units) {
            let plane = &mut self.planes[word];
            if plane.positions.is_empty() {
                plane.positions.resize(self.length, 0);
                for runs in [&mut plane.somewhere, &mut plane.throughout] {
                    runs.clear();
                    runs.resize(self.length.div_ceil(RUN), 0);
                }
                self.depth = self.depth.max(word + 1);
            }
            let ([before, runs, after], mark) =
                (divide(range.clone()), |words: &mut [u64]| words.iter_mut().for_each(|taken| *taken |= bits));
            mark(&mut plane.positions[before]);
            mark(&mut plane.somewhere[range.start as usize / RUN..(range.end as usize).div_ceil(RUN)]);
            if !runs.is_empty() {
                mark(&mut plane.throughout[runs]);
                mark(&mut plane.positions[after]);
            }
        }
    }

    /// Whether any unit of one word is ever taken.
    #[inline]
    pub fn has_taken(&self, word: usize) -> bool {
        !self.planes[word].positions.is_empty()
    }

    /// The units of one word that are taken anywhere in `range`, which is not empty.
    #[inline]
    pub fn taken_in_word(&self, word: usize, range: Range<Position>) -> u64 {
        let (plane, union) = (&self.planes[word], |words: &[u64]| words.iter().fold(0, |all, word| all | word));
        if !self.has_taken(word) {
            return 0;
        }
        let at_ends = plane.throughout[range.start as usize / RUN] | plane.throughout[(range.end as usize - 1) / RUN];
        match divide(range) {
            [all, runs, _] if runs.is_empty() => at_ends | union(&plane.positions[all]),
            [before, runs, after] => {
                at_ends
                    | union(&plane.positions[before])
                    | union(&plane.somewhere[runs])
                    | union(&plane.positions[after])
            }
        }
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
