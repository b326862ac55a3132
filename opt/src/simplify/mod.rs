//! The combiner's rules for generic code.

mod address;
mod bitwise;
mod casts;
mod compare;
mod conditions;
mod float;
mod fold;
mod integer;
mod narrow;
mod select;
mod vector;

use crate::{
    Tuning,
    analysis::{Bits, KnownBits},
    combine::{Combiner, Context, Dialect, Fired, Reach, Rule},
};
use lanec_ir::{Block, Flags, Function, Head, Inst, IntPredicate, Module, Opcode, Operand, Result, Stage, Type};

/// The state that generic rules share.
#[derive(Debug, Default)]
pub struct Generic {
    /// What is known of the values before the current instruction.
    pub known: KnownBits,
    /// The target's costs.
    pub tuning: Tuning,
    /// Whether the function is legal, and has to stay so.
    pub is_legal: bool,
    conditions: conditions::Conditions,
    /// The instruction that the last rule has just worked out, so that it need not be again.
    learned: Option<Inst>,
}

impl Dialect for Generic {
    #[inline]
    fn reach(&self, func: &Function, inst: Inst) -> Reach {
        if crate::is_arithmetic(func.opcode(inst)) { Reach::Dominated } else { Reach::of(func, inst) }
    }

    #[inline(always)]
    fn learn(&mut self, func: &Function, block: Block, inst: Inst) {
        if self.learned.take() != Some(inst) {
            self.known.learn(func, block, inst);
            if !crate::is_arithmetic(func.opcode(inst)) {
                self.conditions.learn(func, block, inst);
            }
        }
    }

    #[inline]
    fn catch_up(&mut self, func: &Function, inst: Inst) {
        func.sources(inst).iter().for_each(|&source| self.known.recall(func, source));
    }
}

/// Folds constants, applies algebra, numbers values and drops what is unused, in one sweep.
#[derive(Debug)]
pub struct Simplify {
    /// The engine, for adding, removing, listing and counting rules.
    pub combiner: Combiner<Generic>,
    dialect: Generic,
}

impl Default for Simplify {
    fn default() -> Self {
        Self { combiner: Combiner::new(Self::rules()), dialect: Generic::default() }
    }
}

impl Simplify {
    /// The built-in rules, in the order in which they are tried.
    pub fn rules() -> impl Iterator<Item = &'static Rule<Generic>> {
        let tables = [
            fold::RULES,
            integer::RULES,
            bitwise::RULES,
            casts::RULES,
            compare::RULES,
            conditions::RULES,
            select::RULES,
            float::RULES,
            vector::RULES,
            address::RULES,
            narrow::RULES,
            fold::LAST_RULES,
        ];
        tables.into_iter().flatten()
    }

    /// Simplifies `func`, into any types and operations.
    pub fn run(&mut self, func: &mut Function, module: &Module, tuning: &Tuning) -> Result<()> {
        self.sweep(func, module, tuning, false, 0)
    }

    pub(crate) fn release(&mut self) {
        self.combiner.release();
        self.dialect = Generic::default();
    }

    /// Sweeps over what is new since the [`inst_bound`](Function::inst_bound) of `func` was `bound`.
    pub(crate) fn sweep(
        &mut self,
        func: &mut Function,
        module: &Module,
        tuning: &Tuning,
        is_legal: bool,
        bound: usize,
    ) -> Result<()> {
        func.expect_stage(Stage::Generic, "simplify")?;
        (self.dialect.tuning, self.dialect.is_legal, self.dialect.learned) = (*tuning, is_legal, None);
        self.dialect.known.start(func, module);
        self.dialect.conditions.clear();
        self.combiner.run_since(func, module, &mut self.dialect, bound)
    }
}

type Cx<'a> = Context<'a, Generic>;

/// Lets a rule go on only if `condition` holds.
#[inline]
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The bits of a constant whose lanes have up to 64 bits.
#[inline]
fn immediate(operand: Operand) -> Option<u64> {
    operand.as_const().filter(|_| operand.ty().lane_bits() <= 64)
}

#[inline]
fn is_all_ones(operand: Operand) -> bool {
    operand.as_const() == Some(operand.ty().lane_mask())
}

#[inline]
fn is_zero(operand: Operand) -> bool {
    operand.as_const() == Some(0)
}

fn icmp(predicate: IntPredicate) -> Head {
    Opcode::ICMP.with_aux(predicate as u32)
}

impl Cx<'_> {
    /// Lets a rule go on only before legalising.
    #[inline]
    fn early(&self) -> Option<()> {
        require(!self.dialect.is_legal)
    }

    /// Lets a rule go on only if it may make plain integer arithmetic of type `ty`.
    #[inline]
    fn may_compute(&self, ty: Type) -> Option<()> {
        require(!self.dialect.is_legal || ty == Type::I32)
    }

    /// What is known of `operand`, unless its lanes have over 64 bits.
    #[inline(always)]
    fn bits(&self, operand: Operand) -> Option<Bits> {
        (operand.ty().lane_bits() <= 64).then(|| self.dialect.known.of(operand))
    }

    /// What is known of the current instruction's result.
    #[inline(always)]
    fn result_bits(&mut self) -> Option<Bits> {
        let block = self.block();
        self.dialect.known.learn(self.func, block, self.inst);
        self.bits(self.result())
    }

    /// The two sources of the current instruction, if the second is an [`immediate`].
    #[inline]
    fn with_immediate(&self) -> Option<(Operand, u64)> {
        let [left, right] = self.args();
        Some((left, immediate(right)?))
    }

    /// The two sources of the producer of `operand`, if it has `opcode` and the second is an [`immediate`].
    #[inline]
    fn made_with_immediate(&self, operand: Operand, opcode: Opcode) -> Option<(Operand, u64)> {
        let [left, right] = self.made_by(operand, opcode)?;
        Some((left, immediate(right)?))
    }

    /// The opcode of the producer of `operand`.
    #[inline]
    fn opcode_of(&self, operand: Operand) -> Option<Opcode> {
        self.producer(operand).map(|producer| self.func.opcode(producer))
    }

    /// The flags of the producer of `operand`.
    #[inline]
    fn flags_of(&self, operand: Operand) -> Flags {
        self.func.producer(operand).map_or(Flags::empty(), |producer| self.func[producer].flags)
    }

    /// The two sources of the current instruction, in both orders.
    #[inline]
    fn both_orders(&self) -> impl Iterator<Item = (Operand, Operand)> + use<> {
        let [left, right] = self.args();
        [(left, right), (right, left)].into_iter()
    }

    /// What `operand` is the complement of.
    #[inline]
    fn inverse_of(&self, operand: Operand) -> Option<Operand> {
        self.made_by(operand, Opcode::XOR).filter(|&[_, mask]| is_all_ones(mask)).map(|[inner, _]| inner)
    }

    /// What `operand` is the integer negation of.
    #[inline]
    fn negation_of(&self, operand: Operand) -> Option<Operand> {
        self.made_by(operand, Opcode::SUB).filter(|&[zero, _]| is_zero(zero)).map(|[_, inner]| inner)
    }

    fn binary(&mut self, head: impl Into<Head>, left: Operand, right: Operand) -> Operand {
        self.op(head, left.ty(), &[left, right])
    }

    fn not(&mut self, operand: Operand) -> Operand {
        self.binary(Opcode::XOR, operand, Operand::int(operand.ty(), -1))
    }

    /// `operand` converted to `ty`, unless it has that type.
    fn cast(&mut self, opcode: Opcode, ty: Type, operand: Operand) -> Operand {
        if operand.ty() == ty { operand } else { self.op(opcode, ty, &[operand]) }
    }

    fn replace_with_constant(&mut self, bits: u64) -> Option<Fired> {
        self.replace(Operand::constant(self.ty(), bits))
    }

    /// Turns the current instruction into an operation on `left` and a constant of the same type.
    fn rewrite_with_immediate(&mut self, head: impl Into<Head>, left: Operand, right: u64) -> Option<Fired> {
        self.rewrite(head, &[left, Operand::constant(left.ty().as_int(), right)])
    }
}
