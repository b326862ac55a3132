//! Phis and terminators.

use super::{Selector, memory::suits_scalar_cache, table, values::Dwords};
use crate::code::{class_of, is_vector, word};
use lanec_amdgpu_isa::{MAX_SOURCES, Op, machine::class};
use lanec_ir::{Block, Inst, Opcode, Operand, Result, Type};

/// The trap that HSA reserves for `llvm.trap`.
const HSA_TRAP: u32 = 2;
/// How many instructions back from the end of a loop are looked at to choose the bank of a float that it carries.
const LOOKAHEAD: u32 = 6;

/// How many machine phis a generic one becomes. The halves of an `i64` are seldom needed side by side, and
/// a value of an odd type that comes from a call may have a size that no tuple has.
fn phi_count(ty: Type) -> u32 {
    let dwords = ty.words();
    if ty == Type::I64 || class::scalar(dwords).is_none() { dwords } else { 1 }
}

impl Selector<'_> {
    pub(super) fn phis(&mut self, block: Block) {
        let input = self.input;
        for &phi in &input[block].phis {
            let (result, class) = (input.result(phi), self.phi_class(block, phi));
            self.code.origin = input.origin(phi);
            let mut new_phi = || {
                let phi = self.code.phi(block, class);
                self.code.func.result(phi)
            };
            if phi_count(result.ty()) > 1 {
                let dwords: Dwords = (0..phi_count(result.ty())).map(|_| new_phi()).collect();
                self.bind(result, &dwords);
            } else {
                let whole = new_phi();
                self.bind_whole(result, whole);
            }
        }
    }

    /// Only a phi of a mask class merges lanes; a uniform `i1` takes its source whole.
    fn phi_class(&self, block: Block, phi: Inst) -> Type {
        let result = self.input.result(phi);
        let (ty, is_divergent) = (result.ty(), self.uniformity.is_divergent(result));
        if ty == Type::I1 {
            return if is_divergent {
                self.code.mask_class()
            } else {
                class_of(false, self.code.target.wave.lanes() / 32)
            };
        }
        let mut known = self.input.sources(phi).iter().filter_map(|&source| self.selected(source));
        // What a loop will compute is not known yet, but floats mostly come from the vector unit.
        let is_header = self.input.preds(block).iter().any(|edge| edge.block >= block);
        let stays_scalar = || ty == Type::F32 && self.code.has(Op::SAddF32) && self.looks_scalar(result, LOOKAHEAD);
        let vector =
            is_divergent || known.any(is_vector) || is_header && (ty.is_float() || ty.is_vector()) && !stays_scalar();
        class_of(vector, ty.words() / phi_count(ty))
    }

    /// Whether the scalar unit can make the uniform `operand`, as far as `depth` instructions back show.
    fn looks_scalar(&self, operand: Operand, depth: u32) -> bool {
        let input = self.input;
        if let Some(selected) = self.selected(operand) {
            return !is_vector(selected);
        }
        let Some(inst) = input.producer(operand).filter(|_| depth > 0) else { return true };
        match (input.opcode(inst), input.sources(inst)) {
            (Opcode::LOAD, _) => suits_scalar_cache(&input[input[inst].access()]),
            (opcode, sources) => {
                let is_scalar =
                    matches!(opcode, Opcode::PHI | Opcode::SPLIT | Opcode::BITCAST | Opcode::SELECT | Opcode::FCMP)
                        || table::direct(opcode, operand.ty()).is_some_and(|choice| choice.scalar.is_some());
                is_scalar
                    && sources.len() <= MAX_SOURCES
                    && sources.iter().all(|&source| self.looks_scalar(source, depth - 1))
            }
        }
    }

    /// Feeds the phis of the successors of `block`, and ends it.
    pub(super) fn end_block(&mut self, block: Block) -> Result<()> {
        let (input, terminator) = (self.input, self.input.terminator(block));
        self.code.origin = input.origin(terminator);
        for edge in input.succs(block) {
            let pieces = |&phi: &Inst| (0..phi_count(input.result(phi).ty())).map(move |piece| (phi, piece));
            for (index, (phi, piece)) in input[edge.block].phis.iter().flat_map(pieces).enumerate() {
                let machine_phi = self.code.func[edge.block].phis[index];
                let class = self.code.func.result(machine_phi).ty();
                let source = self.phi_source(input.sources(phi)[edge.index()], piece, class);
                self.code.func.sources_mut(machine_phi)[edge.index()] = source;
            }
        }
        match (input.opcode(terminator), input.sources(terminator)) {
            (Opcode::JUMP, target) => self.code.effect(Opcode::JUMP, target),
            (Opcode::BRANCH, &[_, then, otherwise]) if then == otherwise => self.code.effect(Opcode::JUMP, &[then]),
            (Opcode::BRANCH, &[condition, then, otherwise]) => {
                let (condition, is_inverted) = match self.uniformity.has_divergent_branch(block) {
                    true => self.mask_or_inverse(condition),
                    false => self.scc(condition),
                };
                let [then, otherwise] = if is_inverted { [otherwise, then] } else { [then, otherwise] };
                self.code.effect(Opcode::BRANCH, &[condition, then, otherwise])
            }
            (Opcode::RETURN, results) if !self.entry.abi.is_kernel => self.return_to_caller(results)?,
            (Opcode::RETURN | Opcode::UNREACHABLE, _) => self.code.effect(Op::SEndpgm, &[]),
            _ => return Err(self.unsupported(terminator)),
        };
        Ok(())
    }

    /// Piece `piece` of `source`, as a phi of `class` takes it. A copy to vector registers is made here, under
    /// the lanes of the predecessor and while a value from inside a loop is still this turn's.
    fn phi_source(&mut self, source: Operand, piece: u32, class: Type) -> Operand {
        if source.is_undef() {
            return Operand::undef(class);
        }
        if source.ty() == Type::I1 {
            return self.mask(source);
        }
        let mut dwords = self.all_dwords(source);
        if phi_count(source.ty()) > 1 {
            dwords = Dwords::from_elem(dwords[piece as usize], 1);
        }
        if class::scalar(dwords.len() as u32) == Some(class) || class == class::S2 {
            dwords.iter_mut().for_each(|dword| *dword = self.code.in_scalar(*dword));
            return self.tuple(&dwords, false);
        }
        let tuple = self.tuple(&dwords, true);
        if is_vector(tuple) { tuple } else { self.code.copy(class, tuple) }
    }

    pub(super) fn trap(&mut self) -> Option<()> {
        self.code.effect(Op::STrap, &[word(HSA_TRAP)]);
        Some(())
    }
}
