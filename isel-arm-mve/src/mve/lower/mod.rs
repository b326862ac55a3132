//! Rewrites vector intrinsics and idioms in generic code, before the legaliser would take them apart.

pub(super) mod intrinsics;
mod memory;
mod patterns;
mod reductions;
mod widths;

use lanec_arm_isa::Op;
use lanec_ir::{
    Block, Builder, Error, Function, Inst, Opcode as O, Operand, Origin, Renames, Result, Stage, Table, UseCounts,
};
use smallvec::SmallVec;

use super::lanes::{Sign, container, element, is_mask};
use super::opcodes::{early, is_ours, lowered_index};
use crate::subtarget::{Features, Subtarget};

/// What stands for the results of an instruction.
type Results = SmallVec<[Operand; 4]>;

/// Turns `llvm.arm.mve.*` intrinsics into generic operations or early opcodes, and finds the reductions, gathers,
/// interleaving accesses and changes of width that MVE has instructions for.
///
/// An intrinsic that keeps its inactive lanes becomes a `select` of the plain operation, so that later passes know one
/// form only. Selection joins the two again.
#[derive(Debug, Default)]
pub struct LowerVectors {
    uses: UseCounts,
    renames: Renames,
    /// The instructions of the block at hand that are still to be visited.
    pending: Vec<Inst>,
    /// Those that stay, the last first.
    kept: Vec<Inst>,
    /// What is to stand right before each instruction, such as the pieces of a load.
    ahead: Table<Inst, SmallVec<[Inst; 4]>>,
}

/// One backward sweep. It meets users first, so a pattern finds its inner operations as they were.
struct Rewriter<'a> {
    /// It appends to the emptied list of the block at hand, from where new instructions are visited in turn.
    builder: Builder<'a>,
    pass: &'a mut LowerVectors,
    has_floats: bool,
}

/// Whether `func` has vectors or MVE intrinsics.
pub(super) fn has_vector_work(func: &Function) -> bool {
    let is_vector = |operand: &Operand| operand.ty().is_vector();
    func.all_insts().any(|inst| is_ours(func.opcode(inst)) || func.results(inst).iter().any(is_vector))
}

impl LowerVectors {
    /// Runs the pass on generic code, and says whether that has any vectors.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<bool> {
        func.expect_stage(Stage::Generic, "lower-vectors")?;
        if !subtarget.has(Features::MVE) || !has_vector_work(func) {
            return Ok(false);
        }
        let has_floats = subtarget.has(Features::MVE_FP);
        let mut rewriter = Rewriter { builder: Builder::new(func, Block::ENTRY), pass: self, has_floats };
        if rewriter.func().all_insts().any(|inst| lowered_index(rewriter.func().opcode(inst)).is_some()) {
            rewriter.sweep(Rewriter::intrinsic);
        }
        rewriter.sweep(Rewriter::idiom);
        match func.all_insts().find(|&inst| lowered_index(func.opcode(inst)).is_some()) {
            Some(inst) => {
                Err(Error::invalid(func.origin(inst), format!("`{}` has the wrong types", func.info(inst).name)))
            }
            None => Ok(true),
        }
    }
}

impl Rewriter<'_> {
    fn func(&self) -> &Function {
        self.builder.func
    }

    fn sweep(&mut self, rewrite: fn(&mut Self, Inst) -> Option<Results>) {
        self.pass.uses.compute(self.builder.func);
        self.pass.renames.clear();
        self.pass.ahead.reset(0, SmallVec::new());
        for block in self.func().blocks().rev() {
            self.builder.block = block;
            self.pass.pending.append(&mut self.builder.func[block].insts);
            while let Some(inst) = self.pass.pending.pop() {
                self.visit(inst, rewrite);
            }
            self.builder.func[block].insts.extend(self.pass.kept.drain(..).rev());
        }
        self.pass.renames.apply_to_all(self.builder.func);
    }

    fn visit(&mut self, inst: Inst, rewrite: fn(&mut Self, Inst) -> Option<Results>) {
        self.builder.origin = self.func().origin(inst);
        if self.pass.ahead.get(inst).is_some() {
            let ahead = std::mem::take(&mut self.pass.ahead[inst]);
            self.pass.pending.extend(ahead);
        }
        let is_dead = self.pass.uses.is_dead(self.builder.func, inst);
        let replacements = if is_dead { Some(Results::new()) } else { rewrite(self, inst) };
        let (func, pass) = (&mut *self.builder.func, &mut *self.pass);
        let Some(replacements) = replacements else {
            func[self.builder.block].insts.clear();
            return pass.kept.push(inst);
        };
        for (&old, new) in func.results(inst).iter().zip(replacements) {
            pass.uses.add(new, pass.uses.of(old));
            pass.renames.insert(old, new);
        }
        let first_new = pass.pending.len();
        pass.pending.append(&mut func[self.builder.block].insts);
        for &new in &pass.pending[first_new..] {
            func.sources(new).iter().for_each(|&source| pass.uses.add(source, 1));
        }
        func.sources(inst).iter().for_each(|&source| _ = pass.uses.remove(source));
    }

    /// Runs `build`, and puts what it emits right before `anchor`, which the sweep has yet to reach.
    fn before<T>(&mut self, anchor: Inst, build: impl FnOnce(&mut Self) -> T) -> T {
        let (block, origin) = (self.builder.block, self.builder.origin);
        let start = self.func()[block].insts.len();
        self.builder.origin = Some(self.func().origin(anchor)).filter(|&at| at != Origin::UNKNOWN).unwrap_or(origin);
        let built = build(self);
        self.builder.origin = origin;
        self.pass.ahead.grow(self.builder.func.inst_bound(), SmallVec::new());
        for inst in self.builder.func[block].insts.split_off(start) {
            self.builder.func.sources(inst).iter().for_each(|&source| self.pass.uses.add(source, 1));
            self.pass.ahead[anchor].push(inst);
        }
        built
    }

    fn idiom(&mut self, inst: Inst) -> Option<Results> {
        let (operation, sources) = (
            self.func().opcode(inst),
            Results::from_slice(self.func().sources(inst).get(..4).unwrap_or(self.func().sources(inst))),
        );
        let ty = self.func().results(inst).first().map(|result| result.ty()).unwrap_or_default();
        let result = match (operation, &sources[..]) {
            (O::STORE | O::MASKED_STORE, &[_, data, ..]) if data.ty().is_vector() => {
                return self.store(inst).map(|()| Results::new());
            }
            (O::SCATTER, _) => return self.scatter(inst).map(|()| Results::new()),
            (O::REDUCE, _) => self.reduction(inst, None),
            (O::REDUCE_IN_ORDER, &[start, vector]) => self.reordered(inst, start, vector),
            (O::ADD | O::SMIN | O::SMAX | O::UMIN | O::UMAX, &[left, right]) if !ty.is_vector() => {
                self.accumulation(operation, left, right).or_else(|| self.accumulation(operation, right, left))
            }
            (O::BITCAST, &[source]) => self.predicate_bits(ty, source),
            (O::ICMP, &[left, right]) if !ty.is_vector() => self.test_of_lanes(inst, left, right),
            _ if !ty.is_vector() => None,
            (O::ADD | O::FADD, &[left, right]) => {
                self.sum_of(inst, left, right).or_else(|| self.sum_of(inst, right, left))
            }
            (O::SUB | O::FSUB, &[left, right]) => self.sum_of(inst, left, right),
            (O::ACTIVE_LANE_MASK, &[base, end]) if base == Operand::i32(0) && is_mask(ty) => {
                Some(self.builder.op(early(Op::VCTP), ty, &[end, element(container(ty), Sign::Bits)]))
            }
            (O::LOAD, _) => self.wide_load(inst),
            (O::GATHER, _) => self.gather(inst),
            (O::MASKED_LOAD, _) => self.zeroing_load(inst),
            (O::SHUFFLE, _) => self.strided(inst),
            (O::SELECT, &[condition, then, otherwise]) => self.saturating_sign_change(condition, then, otherwise),
            (O::ZEXT | O::SEXT | O::FPEXT, &[source]) => self.extension(operation, ty, source),
            (O::TRUNC | O::FPTRUNC, &[source]) => self.truncation(ty, source),
            (O::SITOFP | O::UITOFP | O::FPTOSI | O::FPTOUI, &[source]) => self.conversion(operation, ty, source),
            _ => None,
        };
        result.map(|result| Results::from_slice(&[result]))
    }

    /// The first `N` sources of the producer of `operand`, if that has `opcode`.
    fn made_by<const N: usize>(&self, operand: Operand, opcode: O) -> Option<[Operand; N]> {
        super::made_by(self.func(), operand, opcode)
    }

    /// The source of the extension that makes `operand`, and whether it is by sign.
    fn extended(&self, operand: Operand) -> Option<(Operand, bool)> {
        let signed = self.made_by(operand, O::SEXT).map(|[source]| (source, true));
        signed.or_else(|| self.made_by(operand, O::ZEXT).map(|[source]| (source, false)))
    }

    fn is_sole_use(&self, operand: Operand) -> bool {
        self.pass.uses.of(operand) == 1
    }
}
