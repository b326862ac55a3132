//! Reading a pointer after its loop from its next value, so that the old one need not outlive its step.

use lanec_ir::analysis::{Loop, Loops};
use lanec_ir::{Flags, Function, Opcode as O, Operand, Table, Value};
use lanec_opt::analysis::SimpleLoop;

/// A phi that gains a constant on each turn.
#[derive(Clone, Copy, Debug)]
struct Counter {
    phi: Value,
    home: Loop,
    next: Operand,
    step: i32,
}

/// The pointers that step through the loops of a function.
#[derive(Debug, Default)]
pub(super) struct Counters {
    found: Vec<Counter>,
    /// For each value, one more than its index in `found`, or 0.
    indices: Table<Value, u32>,
}

impl Counters {
    /// Notes those of `inner`, if each has been stepped by the time that the loop is left.
    pub fn note(&mut self, func: &Function, inner: &SimpleLoop) {
        let counters = func[inner.header].phis.iter().filter_map(|&phi| {
            let old = Some(func.result(phi)).filter(|old| old.ty().is_pointer())?;
            let induction = inner.induction(func, old)?;
            let (next, step) = (func.result(induction.update), induction.step.as_signed()? as i32);
            Some(Counter { phi: old.as_value()?, home: inner.id, next, step })
        });
        if inner.has_one_exit(func) {
            self.found.extend(counters);
        }
    }

    /// Makes each `old + k` outside its loop `next + (k - step)`, and forgets the pointers.
    pub fn rebase_later_uses(&mut self, func: &mut Function, loops: &Loops) {
        if self.found.is_empty() {
            return;
        }
        self.indices.reset(func.value_bound(), 0);
        self.found.iter().zip(1..).for_each(|(counter, number)| self.indices[counter.phi] = number);
        for block in func.blocks() {
            for place in 0..func[block].insts.len() {
                let inst = func[block].insts[place];
                if let (O::PTR_ADD, &[base, offset]) = (func.opcode(inst), func.sources(inst))
                    && let Some(index) = base.as_value().and_then(|base| self.indices[base].checked_sub(1))
                    && let (Counter { home, next, step, .. }, Some(offset)) =
                        (self.found[index as usize], offset.as_const())
                    && !loops.contains(home, block)
                {
                    func.sources_mut(inst).copy_from_slice(&[next, Operand::i32((offset as i32).wrapping_sub(step))]);
                    // The last step may leave the object, and must not make poison of what did not.
                    [inst].into_iter().chain(func.producer(next)).for_each(|sum| func[sum].flags = Flags::empty());
                }
            }
        }
        self.found.clear();
    }
}
