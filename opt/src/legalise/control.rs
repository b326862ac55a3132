//! Phis, and the branches and loops that expansions need.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, Shape},
};
use lanec_ir::{Block, Inst, LoopHints, Operand, Type};
use std::mem;

/// How many turns a loop made here is guessed to take.
const GUESSED_TURNS: f32 = 8.0;

impl Lowering<'_> {
    /// Replaces each phi of illegal type in the current block with one for each legal part.
    pub fn open_phis(&mut self) {
        let is_legal = |this: &Self, phi| this.rules.is_legal(this.func.result(phi).ty());
        if self.func[self.block].phis.iter().all(|&phi| is_legal(self, phi)) {
            return;
        }
        for phi in mem::take(&mut self.func[self.block].phis) {
            if is_legal(self, phi) {
                self.func[self.block].phis.push(phi);
                continue;
            }
            self.origin = self.func.origin(phi);
            let old = self.func.result(phi);
            let mut new = self.new_phi(old.ty());
            if self.shape(old.ty()) == Shape::Promoted(Type::I32) {
                let extension = self.extend_phi_sources(phi);
                new = self.narrowed(old.ty(), self.parts(new)[0], extension);
            }
            self.buffers.open_phis.push((phi, new));
            self.buffers.renames.insert(old, new);
        }
    }

    /// The extension that all sources of a narrow phi have, if they are known by now. Its constants get it too.
    fn extend_phi_sources(&mut self, phi: Inst) -> Extension {
        self.buffers.renames.apply(self.func, phi);
        let extension = self.common_extension(self.func.sources(phi));
        for index in 0..self.func.sources(phi).len() {
            let source = self.func.sources(phi)[index];
            if !source.is_value() {
                self.func.sources_mut(phi)[index] = self.extended(source, extension);
            }
        }
        extension
    }

    /// Gives the phis that [`open_phis`](Self::open_phis) made their sources.
    pub fn close_phis(&mut self) {
        for open in 0..self.buffers.open_phis.len() {
            let (old, new) = self.buffers.open_phis[open];
            for index in 0..self.func.sources(old).len() {
                self.set_phi(new, index, self.buffers.renames.resolve(self.func.sources(old)[index]));
            }
        }
    }

    fn new_phi(&mut self, ty: Type) -> Operand {
        self.assemble(ty, &mut |this, leaf| {
            let block = this.block;
            let phi = this.builder().phi(block, leaf);
            this.func.result(phi)
        })
    }

    fn set_phi(&mut self, phi: Operand, index: usize, source: Operand) {
        let (mut results, mut sources) = (Operands::new(), Operands::new());
        self.flatten(phi, &mut results);
        self.flatten(source, &mut sources);
        for (result, source) in results.into_iter().zip(sources) {
            let phi = self.func.producer(result).expect("a phi defines it");
            self.func.sources_mut(phi)[index] = source;
        }
    }

    fn new_block(&mut self, relative_frequency: f32) -> Block {
        let block = self.func.new_block();
        self.func[block].frequency = self.func[self.block].frequency * relative_frequency;
        block
    }

    /// A block for the rest of the current one, which takes over its successors.
    fn new_tail(&mut self) -> Block {
        let tail = self.new_block(1.0);
        self.func.move_successors(self.block, tail);
        tail
    }

    /// What `then` gives if `condition` holds, else what `otherwise` gives; only one of them is run.
    pub fn either(
        &mut self,
        condition: Operand,
        then: impl FnOnce(&mut Self) -> Operands,
        otherwise: impl FnOnce(&mut Self) -> Operands,
    ) -> Operands {
        if !condition.is_value() {
            return if condition == Operand::TRUE { then(self) } else { otherwise(self) };
        }
        let (tail, first, second) = (self.new_tail(), self.new_block(0.5), self.new_block(0.5));
        self.builder().branch(condition, first, second);
        self.enter(first);
        let from_first = then(self);
        self.builder().jump(tail);
        self.enter(second);
        let from_second = otherwise(self);
        self.builder().jump(tail);
        self.enter(tail);
        let join = |(first, second): (Operand, Operand)| {
            let phi = self.new_phi(first.ty());
            self.set_phi(phi, 0, first);
            self.set_phi(phi, 1, second);
            phi
        };
        from_first.into_iter().zip(from_second).map(join).collect()
    }

    /// Runs `body` only if `condition` holds.
    pub fn when(&mut self, condition: Operand, body: impl FnOnce(&mut Self)) {
        let then = |this: &mut Self| {
            body(this);
            Operands::new()
        };
        self.either(condition, then, |_| Operands::new());
    }

    /// Runs `body` at least once. It turns a state into the next, and says whether to go on. Gives the last state.
    pub fn repeat<const N: usize>(
        &mut self,
        start: [Operand; N],
        body: impl FnOnce(&mut Self, [Operand; N]) -> ([Operand; N], Operand),
    ) -> [Operand; N] {
        let (tail, header) = (self.new_tail(), self.new_block(GUESSED_TURNS));
        self.func[header].hints = LoopHints::NO_UNROLL;
        self.builder().jump(header);
        self.enter(header);
        let state = start.map(|start| self.new_phi(start.ty()));
        let (next, again) = body(self, state);
        self.builder().branch(again, header, tail);
        for (index, phi) in state.into_iter().enumerate() {
            self.set_phi(phi, 0, start[index]);
            self.set_phi(phi, 1, next[index]);
        }
        self.enter(tail);
        next
    }
}
