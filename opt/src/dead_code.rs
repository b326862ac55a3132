//! Removing what no effect depends on.

use lanec_ir::{EntityRef, Function, Inst, Result, Table, Value};

/// Removes unused instructions from generic or selected code, cycles of phis included.
#[derive(Debug, Default)]
pub struct DeadCode {
    is_needed: Table<Value, bool>,
    is_dropped: Table<Inst, bool>,
    pending: Vec<Inst>,
}

impl DeadCode {
    /// Keeps what has an effect or writes a bare register, and all that those use.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        crate::expect_ssa(func, "dead-code")?;
        // A spare row takes the sources that are no values.
        let spare = Value::new(func.value_bound());
        self.is_needed.reset(spare.index() + 1, false);
        self.is_dropped.reset(func.inst_bound(), false);
        let mut dropped = 0;
        // Going backwards meets users first. Only a phi can name what has been passed already.
        for block in func.blocks().rev() {
            for &inst in func[block].insts.iter().rev() {
                if self.has_needed_result(func, inst) || is_root(func, inst) {
                    func.sources(inst).iter().for_each(|source| self.is_needed[source.value_or(spare)] = true);
                } else {
                    (self.is_dropped[inst], dropped) = (true, dropped + 1);
                }
            }
            for &phi in &func[block].phis {
                if self.has_needed_result(func, phi) {
                    dropped -= self.follow(func, phi);
                } else {
                    (self.is_dropped[phi], dropped) = (true, dropped + 1);
                }
            }
        }
        for block in func.blocks().filter(|_| dropped > 0) {
            func[block].phis.retain(|&phi| !self.is_dropped[phi]);
            func[block].insts.retain(|&inst| !self.is_dropped[inst]);
        }
        Ok(())
    }

    #[inline]
    fn has_needed_result(&self, func: &Function, inst: Inst) -> bool {
        func.result_values(inst).any(|value| self.is_needed[value])
    }

    /// Keeps all that `phi` uses, and gives how many dropped instructions that brings back.
    fn follow(&mut self, func: &Function, phi: Inst) -> usize {
        let (mut next, mut revived) = (Some(phi), 0);
        while let Some(inst) = next {
            for value in func.source_values(inst) {
                self.is_needed[value] = true;
                if let Some(producer) = func.definition(value).filter(|&producer| self.is_dropped[producer]) {
                    (self.is_dropped[producer], revived) = (false, revived + 1);
                    self.pending.push(producer);
                }
            }
            next = self.pending.pop();
        }
        revived
    }
}

#[inline]
fn is_root(func: &Function, inst: Inst) -> bool {
    let writes_register = || func.results(inst).iter().any(|result| !result.is_value() && !result.is_absent());
    !crate::is_arithmetic(func.opcode(inst)) && (func.effects(inst).must_stay() || writes_register())
}
