//! Counting and replacing the uses of values. There are no use lists: both work by sweeps.

use crate::{Function, Inst, Operand, Table, Value};
use cranelift_entity::EntityRef;

/// How many sources name each value.
#[derive(Clone, Debug, Default)]
pub struct UseCounts(Table<Value, u32>);

impl UseCounts {
    /// Counts the uses in `func` afresh.
    pub fn compute(&mut self, func: &Function) {
        // A spare row takes the sources that are no values, since a branch on that is hard to predict.
        let spare = Value::new(func.value_bound());
        self.0.reset(spare.index() + 1, 0);
        func.for_each_inst(|inst| func.sources(inst).iter().for_each(|source| self.0[source.value_or(spare)] += 1));
        self.0[spare] = 0;
    }

    /// The uses of the value that `operand` names; 0 if it names none.
    #[inline]
    pub fn of(&self, operand: Operand) -> u32 {
        operand.as_value().and_then(|value| self.0.get(value)).copied().unwrap_or(0)
    }

    /// Notes `count` more uses of `operand`.
    #[inline]
    pub fn add(&mut self, operand: Operand, count: u32) {
        if let Some(value) = operand.as_value() {
            self.0.grow(value.index() + 1, 0);
            self.0[value] += count;
        }
    }

    /// Notes one use fewer of `operand`, and says whether that was the last use of a value.
    #[inline]
    pub fn remove(&mut self, operand: Operand) -> bool {
        operand.as_value().is_some_and(|value| {
            self.0[value] -= 1;
            self.0[value] == 0
        })
    }

    /// Whether `inst` can go: nothing uses its results, and it has no effect.
    #[inline(always)]
    pub fn is_dead(&self, func: &Function, inst: Inst) -> bool {
        func.results(inst).iter().all(|&result| result.is_value() && self.of(result) == 0)
            && !func.effects(inst).must_stay()
    }
}

/// Values that others have replaced.
///
/// A forward sweep calls [`apply`](Self::apply) on each instruction before it looks at it, and
/// [`apply_to_phis`](Self::apply_to_phis) at the end, for sources that come over back edges.
#[derive(Clone, Debug, Default)]
pub struct Renames {
    /// One more than the index in `replacements`, or 0.
    places: Table<Value, u32>,
    replacements: Vec<Operand>,
}

impl Renames {
    /// Forgets all replacements.
    pub fn clear(&mut self) {
        self.places.reset(0, 0);
        self.replacements.clear();
    }

    /// Whether nothing is replaced.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// Lets `replacement`, which may itself be replaced later, stand for the value that `old` names.
    #[inline]
    pub fn insert(&mut self, old: Operand, replacement: Operand) {
        let value = old.as_value().expect("only values are replaced");
        let replacement = self.resolve(replacement);
        debug_assert!(replacement.as_value() != Some(value), "{value} replaces itself");
        self.replacements.push(replacement);
        self.places.grow(value.index() + 2, 0);
        self.places[value] = self.replacements.len() as u32;
    }

    /// What `operand` has become.
    #[inline]
    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while let Some(&place @ 1..) = operand.as_value().and_then(|value| self.places.get(value)) {
            operand = operand.replaced_by(self.replacements[place as usize - 1]);
        }
        operand
    }

    /// Brings the sources of `inst` up to date, and says whether any has changed.
    #[inline(always)]
    pub fn apply(&self, func: &mut Function, inst: Inst) -> bool {
        // No branch on the kind of a source: any that is no value reads the last row, which stays 0.
        let Some(last) = self.places.rows().len().checked_sub(1).map(Value::new) else { return false };
        let place = |source: &Operand| self.places[source.value_or(last).min(last)];
        let changes = func.sources(inst).iter().fold(0, |all, source| all | place(source)) != 0;
        if changes {
            self.resolve_all(func.sources_mut(inst));
        }
        changes
    }

    #[inline(never)]
    fn resolve_all(&self, sources: &mut [Operand]) {
        sources.iter_mut().for_each(|source| *source = self.resolve(*source));
    }

    /// Brings the sources of all phis up to date.
    pub fn apply_to_phis(&self, func: &mut Function) {
        for block in func.blocks() {
            (0..func[block].phis.len()).for_each(|index| _ = self.apply(func, func[block].phis[index]));
        }
    }

    /// Brings all sources in `func` up to date.
    pub fn apply_to_all(&self, func: &mut Function) {
        if self.is_empty() {
            return;
        }
        self.apply_to_phis(func);
        for block in func.blocks() {
            let insts = std::mem::take(&mut func[block].insts);
            insts.iter().for_each(|&inst| _ = self.apply(func, inst));
            func[block].insts = insts;
        }
    }
}
