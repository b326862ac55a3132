//! Removing what no effect depends on.

use lanec_ir::{Function, Inst, Result, Table};

/// Removes unused instructions from generic or selected code, cycles of phis included.
#[derive(Debug, Default)]
pub struct DeadCode {
    live: Table<Inst, bool>,
    pending: Vec<Inst>,
}

impl DeadCode {
    /// Keeps what has an effect or writes a bare register, and all that those use.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        crate::expect_ssa(func, "dead-code")?;
        self.live.reset(func.inst_bound(), false);
        // Going backwards meets users first. Only a phi can name what has been passed already.
        for block in func.blocks().rev() {
            for &inst in func[block].insts.iter().rev() {
                if self.live[inst] || is_root(func, inst) {
                    self.live[inst] = true;
                    producers(func, inst).for_each(|producer| self.live[producer] = true);
                }
            }
            for &phi in &func[block].phis {
                if self.live[phi] {
                    self.follow(func, phi);
                }
            }
        }
        for block in func.blocks() {
            func[block].phis.retain(|&phi| self.live[phi]);
            func[block].insts.retain(|&inst| self.live[inst]);
        }
        Ok(())
    }

    fn follow(&mut self, func: &Function, phi: Inst) {
        self.pending.push(phi);
        while let Some(inst) = self.pending.pop() {
            self.pending.extend(producers(func, inst).filter(|&next| !std::mem::replace(&mut self.live[next], true)));
        }
    }
}

#[inline]
fn is_root(func: &Function, inst: Inst) -> bool {
    let writes_register = || func.results(inst).iter().any(|result| !result.is_value() && !result.is_absent());
    !crate::is_arithmetic(func.opcode(inst)) && (func.effects(inst).must_stay() || writes_register())
}

#[inline]
fn producers(func: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    func.sources(inst).iter().filter_map(|&source| func.producer(source))
}
