//! Rules, and finding those of an opcode.

use super::{Context, Fired};
use lanec_ir::Opcode;
use std::{fmt, ops::Range};

/// The opcodes that a rule is tried on.
#[derive(Clone, Copy, Debug)]
pub enum Opcodes {
    /// Those in a list.
    These(&'static [Opcode]),
    /// Those that pass a test, which is asked once for each.
    Where(fn(Opcode) -> bool),
}

impl Opcodes {
    /// Whether `opcode` is among them.
    pub fn contains(self, opcode: Opcode) -> bool {
        match self {
            Self::These(opcodes) => opcodes.contains(&opcode),
            Self::Where(test) => test(opcode),
        }
    }
}

/// One rewrite. [`rule!`](crate::rule) makes one from a function.
pub struct Rule<D: 'static> {
    /// What it is listed and counted under.
    pub name: &'static str,
    /// What it does, in one line.
    pub description: &'static str,
    /// What it is tried on.
    pub opcodes: Opcodes,
    /// Changes the current instruction, or gives `None` and leaves it alone.
    pub apply: fn(&mut Context<'_, D>) -> Option<Fired>,
}

/// A [`Rule`] named after its function: `rule!(function, [opcodes], "description")`, or
/// `rule!(function, if test, "description")` for the opcodes that pass a test.
#[macro_export]
macro_rules! rule {
    ($function:ident, if $test:expr, $description:expr) => {
        $crate::rule!(@ $function, $crate::combine::Opcodes::Where($test), $description)
    };
    ($function:ident, $opcodes:expr, $description:expr) => {
        $crate::rule!(@ $function, $crate::combine::Opcodes::These(&$opcodes), $description)
    };
    (@ $function:ident, $opcodes:expr, $description:expr) => {
        $crate::combine::Rule {
            name: stringify!($function),
            description: $description,
            opcodes: $opcodes,
            apply: $function,
        }
    };
}

impl<D> Clone for Rule<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D> Copy for Rule<D> {}

impl<D> fmt::Debug for Rule<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.description)
    }
}

/// Rules with their counts. An opcode's list is made when that opcode is first met, so a new set costs nothing.
#[derive(Debug)]
pub(super) struct RuleSet<D: 'static> {
    rules: Vec<(Rule<D>, u64)>,
    /// For each opcode, its range in `lists`.
    ranges: Vec<Option<(u32, u32)>>,
    lists: Vec<u32>,
}

impl<D> Default for RuleSet<D> {
    fn default() -> Self {
        Self { rules: Vec::new(), ranges: Vec::new(), lists: Vec::new() }
    }
}

impl<D> RuleSet<D> {
    pub fn add(&mut self, rule: Rule<D>) {
        self.rules.push((rule, 0));
        self.forget_lists();
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Rule<D>) -> bool) {
        self.rules.retain(|(rule, _)| keep(rule));
        self.forget_lists();
    }

    fn forget_lists(&mut self) {
        self.ranges.clear();
        self.lists.clear();
    }

    pub fn counts(&self) -> impl Iterator<Item = (&Rule<D>, u64)> {
        self.rules.iter().map(|(rule, fired)| (rule, *fired))
    }

    pub fn reset_counts(&mut self) {
        self.rules.iter_mut().for_each(|(_, fired)| *fired = 0);
    }

    /// The places of the rules for `opcode`.
    #[inline]
    pub fn places(&mut self, opcode: Opcode) -> Range<usize> {
        let (start, end) = self.ranges.get(opcode.index()).copied().flatten().unwrap_or_else(|| self.list(opcode));
        start as usize..end as usize
    }

    #[cold]
    fn list(&mut self, opcode: Opcode) -> (u32, u32) {
        let start = self.lists.len() as u32;
        let matching = (0..).zip(&self.rules).filter(|(_, (rule, _))| rule.opcodes.contains(opcode));
        self.lists.extend(matching.map(|(index, _)| index));
        let range = (start, self.lists.len() as u32);
        self.ranges.resize(self.ranges.len().max(opcode.index() + 1), None);
        self.ranges[opcode.index()] = Some(range);
        range
    }

    #[inline]
    pub fn at(&self, place: usize) -> &Rule<D> {
        &self.rules[self.lists[place] as usize].0
    }

    #[inline]
    pub fn count(&mut self, place: usize) {
        self.rules[self.lists[place] as usize].1 += 1;
    }
}
