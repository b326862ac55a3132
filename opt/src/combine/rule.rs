//! Rules, and finding those of an opcode.

use super::{Context, Fired};
use lanec_ir::{Function, Inst, Opcode};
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

/// What to look for among an instruction's sources. The engine looks once, and tries only the rules whose cue it sees.
///
/// A cue saves time and decides nothing: a rule is also tried on some instructions that lack it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cue(u64);

impl Cue {
    /// Nothing in particular.
    pub const ANY: Self = Self(1);
    /// A source that is no value: a constant, an address or undef.
    pub const CONSTANT: Self = Self(1 << 1);
    /// The first two sources are the same.
    pub const TWINS: Self = Self(1 << 2);
    /// The first source has lanes of over 32 bits.
    pub const WIDE: Self = Self(1 << 3);
    const FIRST_OPCODE_BIT: usize = 4;

    /// A source that one of `opcodes` makes.
    #[inline]
    pub const fn made_by(opcodes: &[Opcode]) -> Self {
        match opcodes {
            [] => Self(0),
            [first, rest @ ..] => Self::of_opcode(*first).or(Self::made_by(rest)),
        }
    }

    /// Either of the two.
    #[inline]
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    const fn of_opcode(opcode: Opcode) -> Self {
        Self(1 << (Self::FIRST_OPCODE_BIT + opcode.index() % (u64::BITS as usize - Self::FIRST_OPCODE_BIT)))
    }

    /// All that `inst` shows.
    #[inline]
    pub(super) fn of(func: &Function, inst: Inst) -> Self {
        let sources = func.sources(inst);
        let when = |holds: bool, cue: Self| Self(if holds { cue.0 } else { 0 });
        let are_twins = matches!(sources, [first, second, ..] if first == second);
        let is_wide = sources.first().is_some_and(|first| first.ty().lane_bits() > u32::BITS);
        sources.iter().fold(Self::ANY.or(when(are_twins, Self::TWINS)).or(when(is_wide, Self::WIDE)), |cue, &source| {
            cue.or(func.producer(source).map_or(Self::CONSTANT, |producer| Self::of_opcode(func.opcode(producer))))
        })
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
    /// What it cannot fire without.
    pub cue: Cue,
    /// Changes the current instruction, or gives `None` and leaves it alone.
    pub apply: fn(&mut Context<'_, D>) -> Option<Fired>,
}

impl<D> Rule<D> {
    /// The same rule, which need only be tried on an instruction that shows `cue`.
    pub const fn on(self, cue: Cue) -> Self {
        Self { cue, ..self }
    }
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
            cue: $crate::combine::Cue::ANY,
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
    /// Indices into `rules`, each with its cue.
    lists: Vec<(Cue, u32)>,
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
        self.lists.extend(matching.map(|(index, (rule, _))| (rule.cue, index)));
        let range = (start, self.lists.len() as u32);
        self.ranges.resize(self.ranges.len().max(opcode.index() + 1), None);
        self.ranges[opcode.index()] = Some(range);
        range
    }

    /// The next rule in `places` that has one of `cues`, with its number.
    #[inline]
    pub fn next(&self, places: &mut Range<usize>, cues: Cue) -> Option<(u32, &Rule<D>)> {
        let rest = self.lists.get(places.clone())?;
        let skipped = rest.iter().position(|(cue, _)| cue.0 & cues.0 != 0)?;
        places.start += skipped + 1;
        Some((rest[skipped].1, &self.rules[rest[skipped].1 as usize].0))
    }

    #[inline]
    pub fn count(&mut self, number: u32) {
        self.rules[number as usize].1 += 1;
    }
}
