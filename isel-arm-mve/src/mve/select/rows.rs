//! Emitting a row of the instruction table from its signature.

use lanec_arm_isa::{Element, Instruction, Kind, Op, Role, Traits};
use lanec_ir::{Constraints, Flags, Inst, Opcode, Operand, Type};
use smallvec::SmallVec;

use crate::machine::{CORE, EVEN, LOW, ODD, PREDICATE, VECTOR, VECTOR_PAIR, VECTOR_QUAD, ZR, opcode};
use crate::mve::lanes::{bytes_of, is_float, is_full, is_mask, is_zero};
use crate::mve::opcodes::{self, is_vector_row, row_of};
use crate::mve::predication::under;
use crate::select::Selector;
use crate::subtarget::Features;

pub(super) type Operands = SmallVec<[Operand; 8]>;

/// A row and its sources, each a generic operand or a machine value.
#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub op: Op,
    pub sources: Operands,
    /// The fast-math flags, which tail predication reads.
    pub flags: Flags,
    /// The access of a load or store.
    pub aux: u32,
}

impl Recipe {
    pub fn new(op: Op, sources: &[Operand]) -> Recipe {
        Recipe { op, sources: sources.into(), flags: Flags::empty(), aux: 0 }
    }

    /// Whether its result is also its first source.
    pub fn accumulates(&self) -> bool {
        self.op.operands().first().is_some_and(|operand| operand.role == Role::Updated)
    }
}

/// The predicate under which a row runs.
#[derive(Clone, Copy)]
pub(super) struct Guard {
    /// A machine value.
    pub predicate: Operand,
    /// The generic vector that the other lanes of the result come from, unless the row says what they are.
    pub inactive: Option<Operand>,
}

/// The row that takes its last vector from a core register, and whether its two vectors may change places.
fn with_scalar(op: Op) -> Option<(Op, bool)> {
    Some(match op {
        Op::VADD => (Op::VADD_SCALAR, true),
        Op::VMUL => (Op::VMUL_SCALAR, true),
        Op::VQADD => (Op::VQADD_SCALAR, true),
        Op::VHADD => (Op::VHADD_SCALAR, true),
        Op::VQDMULH => (Op::VQDMULH_SCALAR, true),
        Op::VQRDMULH => (Op::VQRDMULH_SCALAR, true),
        Op::VQDMULLB => (Op::VQDMULLB_SCALAR, true),
        Op::VQDMULLT => (Op::VQDMULLT_SCALAR, true),
        Op::VFMA => (Op::VFMA_SCALAR, true),
        Op::VSUB => (Op::VSUB_SCALAR, false),
        Op::VQSUB => (Op::VQSUB_SCALAR, false),
        Op::VHSUB => (Op::VHSUB_SCALAR, false),
        Op::VCMP => (Op::VCMP_SCALAR, false),
        _ => return None,
    })
}

/// The reduction that starts from zero, where `op` starts from its first sources.
fn from_zero(op: Op) -> Option<Op> {
    Some(match op {
        Op::VADDVA => Op::VADDV,
        Op::VADDLVA => Op::VADDLV,
        Op::VMLADAVA => Op::VMLADAV,
        Op::VMLADAVAX => Op::VMLADAVX,
        Op::VMLSDAVA => Op::VMLSDAV,
        Op::VMLSDAVAX => Op::VMLSDAVX,
        Op::VMLALDAVA => Op::VMLALDAV,
        Op::VMLALDAVAX => Op::VMLALDAVX,
        Op::VMLSLDAVA => Op::VMLSLDAV,
        Op::VMLSLDAVAX => Op::VMLSLDAVX,
        Op::VRMLALDAVHA => Op::VRMLALDAVH,
        Op::VRMLALDAVHAX => Op::VRMLALDAVHX,
        Op::VRMLSLDAVHA => Op::VRMLSLDAVH,
        Op::VRMLSLDAVHAX => Op::VRMLSLDAVHX,
        _ => return None,
    })
}

/// Whether `op` on 32-bit lanes writes a beat of its result before it has read that beat's partner.
fn overtakes_its_sources(op: Op) -> bool {
    use Op as R;
    matches!(op, R::VMULLB | R::VMULLT | R::VQDMULLB | R::VQDMULLT | R::VQDMULLB_SCALAR | R::VQDMULLT_SCALAR)
        || matches!(op, R::VCADD | R::VHCADD | R::VCMUL | R::VCMLA)
}

fn class_for(kind: Kind) -> Type {
    match kind {
        Kind::Even => EVEN,
        Kind::Odd => ODD,
        Kind::Vector => VECTOR,
        Kind::VectorPair => VECTOR_PAIR,
        Kind::VectorQuad => VECTOR_QUAD,
        _ => CORE,
    }
}

impl Selector<'_> {
    /// The scalar in every lane of the generic `vector`, if there is one.
    pub(super) fn splatted(&self, vector: Operand) -> Option<Operand> {
        match vector.as_const() {
            _ if !is_full(vector.ty()) || vector.ty().lane_bits() > 32 => None,
            Some(bits) => Some(Operand::i32(bits as i32)),
            None => self.made_by(vector, Opcode::SPLAT).map(|[lane]| lane),
        }
    }

    /// Chooses the variant of a row that needs fewer registers.
    fn refine(&self, recipe: &mut Recipe) {
        let first = usize::from(recipe.accumulates());
        if let Some((op, commutes)) = with_scalar(recipe.op).filter(|_| recipe.sources.len() > first + 1) {
            if commutes && self.splatted(recipe.sources[first + 1]).is_none() {
                recipe.sources.swap(first, first + 1);
            }
            if let Some(scalar) = self.splatted(recipe.sources[first + 1]) {
                let scalar = if op == Op::VCMP_SCALAR && is_zero(scalar) { ZR } else { scalar };
                (recipe.op, recipe.sources[first + 1]) = (op, scalar);
            }
        } else if let Some(op) = from_zero(recipe.op) {
            let sums = op.operands().iter().filter(|operand| operand.role == Role::Result).count();
            if recipe.sources.get(..sums).is_some_and(|sums| sums.iter().all(|&sum| is_zero(sum))) {
                recipe.op = op;
                recipe.sources.drain(..sums);
            }
        }
    }

    /// Emits a recipe and gives its results, unless the operands do not fit the row or the processor lacks it.
    pub(super) fn cook(&mut self, mut recipe: Recipe, guard: Option<Guard>) -> Option<Operands> {
        self.refine(&mut recipe);
        let Recipe { op, sources: given, flags, aux } = recipe;
        let (mut given, mut results, mut sources) = (given.into_iter(), Operands::new(), Operands::new());
        let (mut trial, mut is_early) = (Instruction::new(op, &[]), false);
        for (operand, value) in op.operands().iter().zip(&mut trial.operands) {
            let class = class_for(operand.kind);
            is_early |= operand.role == Role::EarlyResult;
            if operand.role != Role::Source {
                results.push(self.output.new_value(class));
            }
            if matches!(operand.role, Role::Source | Role::Updated) {
                let source = given.next()?;
                sources.push(if operand.kind.is_register() { self.in_class(source, class)? } else { source });
                if operand.role == Role::Updated && sources.last()?.is_value() {
                    *results.last_mut()? = results.last()?.tied(sources.len() as u8 - 1);
                }
                *value = if operand.kind.is_register() { 0 } else { source.as_const()? as i32 };
            }
            *value += i32::from(class == ODD);
        }
        let element = trial.element();
        let needs_floats = element.is_some_and(is_float) && !self.subtarget.has(Features::MVE_FP);
        if given.next().is_some() || needs_floats || !self.subtarget.features.allow(op.traits()) {
            return None;
        }
        trial.encode()?;
        if op.traits().contains(Traits::WRITES_P0) {
            results.push(self.output.new_value(PREDICATE));
        }
        if let Some(guard) = guard {
            self.add_guard(guard, &mut results, &mut sources);
        }
        if is_early || overtakes_its_sources(op) && element.map(bytes_of) == Some(4) {
            self.keep_apart(&mut results[0], &mut sources);
        }
        if !is_vector_row(op) {
            let count = sources.iter_mut().skip(results.len()).filter(|source| source.is_value());
            count.for_each(|count| *count = count.constrained(Constraints::LATE));
        }
        self.emit(opcode(op).with_flags(flags).with_aux(aux), &results, &sources);
        Some(results.iter().map(|result| result.plain()).collect())
    }

    /// Emits `op`, whose operands are known to fit, and gives its first result.
    pub(super) fn row(&mut self, op: Op, sources: &[Operand]) -> Option<Operand> {
        self.cook(Recipe::new(op, sources), None).map(|results| results[0])
    }

    fn add_guard(&mut self, guard: Guard, results: &mut Operands, sources: &mut Operands) {
        if let Some(inactive) = guard.inactive.filter(|inactive| !inactive.is_undef()) {
            results[0] = results[0].tied(sources.len() as u8);
            sources.push(self.register(inactive));
        }
        if let Some(result) = results.last_mut().filter(|result| result.ty() == PREDICATE) {
            *result = if guard.predicate.is_value() { result.tied(sources.len() as u8) } else { *result };
        }
        sources.push(under(guard.predicate));
    }

    /// Keeps `result` out of the registers of the vector sources, but for the one that it is tied to.
    fn keep_apart(&mut self, result: &mut Operand, sources: &mut Operands) {
        let Some(tie) = result.tie() else {
            *result = result.constrained(Constraints::EARLY);
            return;
        };
        if sources.iter().filter(|source| source.as_value() == sources[tie].as_value()).count() > 1 {
            sources[tie] = self.copy(VECTOR, sources[tie]);
        }
        for (index, source) in sources.iter_mut().enumerate() {
            if index != tie && source.is_value() && source.ty() == VECTOR {
                *source = source.constrained(Constraints::LATE);
            }
        }
    }

    /// The generic operand or machine value `source`, in a register of `class`.
    fn in_class(&mut self, source: Operand, class: Type) -> Option<Operand> {
        let register = match class {
            _ if source.ty().class().is_some() => source,
            VECTOR if is_full(source.ty()) => self.register(source),
            CORE | EVEN | ODD if !source.ty().is_vector() && source.ty().bits() <= 32 => self.word(source, 0),
            _ => return None,
        };
        Some(if register.ty() == LOW { register } else { register.with_ty(class) })
    }

    /// The recipe of an early opcode, and the predicate that it runs under.
    pub(super) fn early_recipe(&self, inst: Inst) -> Option<(Recipe, Option<Operand>)> {
        let mut recipe = Recipe::new(row_of(self.input.opcode(inst))?, self.input.sources(inst));
        (recipe.flags, recipe.aux) = (self.input[inst].flags, self.input[inst].aux);
        let mask = recipe.sources.last().copied().filter(|last| is_mask(last.ty()));
        recipe.sources.truncate(recipe.sources.len() - usize::from(mask.is_some()));
        (mask.is_none() || recipe.op.traits().contains(Traits::VPT)).then_some((recipe, mask))
    }

    pub(super) fn early_row(&mut self, inst: Inst) -> Option<()> {
        let (recipe, mask) = self.early_recipe(inst)?;
        let guard = self.guard(mask);
        let (results, registers) = (self.input.results(inst), self.cook(recipe, guard)?);
        self.bind_all(results, &registers)
    }

    /// The guard for a generic mask, unless that selects every lane.
    pub(super) fn guard(&mut self, mask: Option<Operand>) -> Option<Guard> {
        let mask = mask.filter(|mask| mask.is_value() || is_zero(*mask))?;
        Some(Guard { predicate: self.register(mask), inactive: None })
    }

    /// Makes each generic result that is wanted its register, if they are of one kind.
    pub(super) fn bind_all(&mut self, results: &[Operand], registers: &[Operand]) -> Option<()> {
        let fits = |(result, register): (&Operand, &Operand)| match register.ty() {
            VECTOR => is_full(result.ty()),
            PREDICATE => is_mask(result.ty()),
            _ => !result.ty().is_vector() && result.ty().bits() <= 32,
        };
        if results.len() != registers.len() || !results.iter().zip(registers).all(fits) {
            return None;
        }
        for (&result, &register) in results.iter().zip(registers) {
            if self.is_wanted(result) {
                self.bind(result.plain(), register);
            }
        }
        Some(())
    }

    /// `vadc` and `vsbc`. Their carry is a value in a core register, and in `fpscr` only around each of them.
    pub(super) fn long_sum(&mut self, inst: Inst) -> Option<()> {
        const STATUS: Operand = Operand::i32(2);
        const CARRY_BIT: u32 = 29;
        let (left, right, status, guard) = match *self.input.sources(inst) {
            [left, right, status] => (left, right, status, None),
            [inactive, left, right, status, mask] if is_mask(mask.ty()) && is_full(inactive.ty()) => {
                (left, right, status, Some(Guard { predicate: self.register(mask), inactive: Some(inactive) }))
            }
            _ => return None,
        };
        let adds = matches!(self.input.opcode(inst), opcodes::ADD_WITH_CARRY | opcodes::MASKED_ADD_WITH_CARRY);
        let starts = guard.is_none() && status.as_const().is_some_and(|status| (status >> CARRY_BIT & 1 == 0) == adds);
        let sources = [self.in_class(left, VECTOR)?, self.in_class(right, VECTOR)?];
        if !starts {
            let status = self.in_class(status, CORE)?;
            self.emit(opcode(Op::FMSR), &[], &[STATUS, status]);
        }
        let op = [[Op::VSBC, Op::VSBCI], [Op::VADC, Op::VADCI]][usize::from(adds)][usize::from(starts)];
        let sum = self.cook(Recipe::new(op, &sources), guard)?[0];
        let results = self.input.results(inst);
        let status = if self.is_wanted(*results.last()?) { self.temporary(Op::FMRS, &[STATUS]) } else { ZR };
        self.bind_all(results, &[sum, status])
    }
}

/// The `element` operand that is `element`.
pub(super) fn named(element: Element) -> Operand {
    Operand::i32(element as i32)
}
