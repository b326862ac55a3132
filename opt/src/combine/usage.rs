//! Use counts that stay exact while instructions change.

use lanec_ir::{EntityRef, Function, Inst, Operand, Renames, Table, UseCounts};

/// Who uses what. An instruction that has lost its last use is *released*: it no longer counts as a user.
#[derive(Debug, Default)]
pub(super) struct Usage {
    pub counts: UseCounts,
    pub renames: Renames,
    released: Table<Inst, bool>,
    any_released: bool,
    pending: Vec<Inst>,
}

impl Usage {
    pub fn start(&mut self, func: &Function) {
        self.counts.compute(func);
        self.renames.clear();
        self.released.reset(func.inst_bound(), false);
        self.any_released = false;
    }

    /// Counts the sources of an instruction that was just made.
    #[inline]
    pub fn admit(&mut self, func: &Function, inst: Inst) {
        self.released.grow(inst.index() + 1, false);
        func.sources(inst).iter().for_each(|&source| self.acquire(func, source, 1));
    }

    #[inline]
    pub fn is_released(&self, inst: Inst) -> bool {
        self.released[inst]
    }

    /// Notes `count` more uses of `operand`, whose producer comes back if it was released.
    #[inline]
    pub fn acquire(&mut self, func: &Function, operand: Operand, count: u32) {
        self.counts.add(operand, count);
        if let Some(producer) = func.producer(operand).filter(|&producer| count > 0 && self.released[producer]) {
            self.revive(func, producer);
        }
    }

    #[cold]
    fn revive(&mut self, func: &Function, inst: Inst) {
        self.released[inst] = false;
        self.pending.push(inst);
        while let Some(inst) = self.pending.pop() {
            for &source in func.sources(inst) {
                let source = self.renames.resolve(source);
                self.counts.add(source, 1);
                if let Some(producer) = func.producer(source).filter(|&producer| self.released[producer]) {
                    self.released[producer] = false;
                    self.pending.push(producer);
                }
            }
        }
    }

    /// Notes one use fewer of `operand`.
    #[inline]
    pub fn give_up(&mut self, func: &Function, operand: Operand) {
        if let Some(producer) = self.last_use(func, operand) {
            self.release(func, producer);
        }
    }

    /// Notes one use fewer of `operand`, and gives its producer if that is now dead.
    #[inline]
    fn last_use(&mut self, func: &Function, operand: Operand) -> Option<Inst> {
        let operand = self.renames.resolve(operand);
        let producer = self.counts.remove(operand).then(|| func.producer(operand))??;
        self.is_newly_dead(func, producer).then_some(producer)
    }

    #[inline(always)]
    pub fn is_newly_dead(&self, func: &Function, inst: Inst) -> bool {
        self.counts.is_dead(func, inst) && !self.released[inst]
    }

    /// Drops `inst`, and all that only it used.
    pub fn release(&mut self, func: &Function, inst: Inst) {
        self.any_released = true;
        self.released[inst] = true;
        let mut next = Some(inst);
        while let Some(inst) = next {
            for &source in func.sources(inst) {
                if let Some(producer) = self.last_use(func, source) {
                    self.released[producer] = true;
                    self.pending.push(producer);
                }
            }
            next = self.pending.pop();
        }
    }

    /// Hands the uses of the value `old` to `new`.
    #[inline]
    pub fn rename(&mut self, func: &Function, old: Operand, new: Operand) {
        let new = self.renames.resolve(new);
        self.acquire(func, new, self.counts.of(old));
        self.renames.insert(old, new);
    }

    /// Takes the released instructions out of their blocks, and brings the phis up to date.
    pub fn finish(&self, func: &mut Function) {
        if self.any_released {
            for block in func.blocks() {
                func[block].phis.retain(|&phi| !self.released[phi]);
                func[block].insts.retain(|&inst| !self.released[inst]);
            }
        }
        if !self.renames.is_empty() {
            self.renames.apply_to_phis(func);
        }
    }
}
