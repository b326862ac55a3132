//! The machine combiner: rules on selected code, for the engine in [`lanec_opt::combine`].
//!
//! A rule fires only if its result can be encoded without a further copy. One that takes in another instruction
//! looks no further than its own region, so that nothing moves into a loop or under other lanes.

mod float;
mod integer;
mod masks;
mod parts;

use crate::{
    code::modifiers,
    emit::Abi,
    fit::{accepts, needs_bus},
};
use lanec_amdgpu_isa::{
    Controls, Flags as OpFlags, Generation, Op, Place, Subtarget,
    machine::{EXEC, M0, class, vgpr},
};
use lanec_ir::{Constraints, Flags, Function, Head, Inst, Module, Opcode, Operand, Result, Stage};
use lanec_opt::combine::{Combiner, Context, Cue, Dialect, Fired, Reach, Rule};
use smallvec::SmallVec;

/// What the machine rules know of the function that they work on.
#[derive(Clone, Copy, Debug)]
pub struct Amdgpu {
    target: Subtarget,
    ieee_mode: bool,
}

impl Dialect for Amdgpu {
    #[inline]
    fn reach(&self, func: &Function, inst: Inst) -> Reach {
        let keeps_scc =
            |result: &Operand| result.ty() == class::SCC && !result.constraints().contains(Constraints::DYING);
        let is_mask = |result: &Operand| result.ty() == class::mask(self.target.wave);
        match func.results(inst) {
            results if results.iter().any(keeps_scc) => Reach::Nowhere,
            // Copies are for phis and calls, each of which needs a register of its own.
            _ if func.opcode(inst) == Opcode::COPY => Reach::Nowhere,
            // A mask holds only the lanes that made it, and a tuple that lives long takes its parts' registers twice.
            results if results.iter().any(is_mask) || func.opcode(inst).is_generic() => {
                Reach::of(func, inst).min(Reach::Region)
            }
            _ => Reach::of(func, inst),
        }
    }

    #[inline]
    fn ends_region(&self, func: &Function, inst: Inst) -> bool {
        Op::of(func.opcode(inst)).is_some_and(|op| op.has(OpFlags::WRITES_EXEC)) || writes_exec(func, inst)
    }
}

fn writes_exec(func: &Function, inst: Inst) -> bool {
    func.results(inst).first().is_some_and(|result| result.reg() == Some(EXEC))
}

/// All machine rules, in the order in which they are tried.
pub fn rules() -> impl Iterator<Item = &'static Rule<Amdgpu>> {
    [parts::RULES, float::RULES, integer::RULES, masks::RULES, parts::LAST_RULES].into_iter().flatten()
}

/// Applies the machine [`rules`], numbers values and drops what is unused.
#[derive(Debug)]
pub struct Combine {
    /// The engine, for counting its rules and for adding or removing some.
    pub combiner: Combiner<Amdgpu>,
}

impl Default for Combine {
    fn default() -> Self {
        Self { combiner: Combiner::new(rules()) }
    }
}

impl Combine {
    /// Runs the pass on selected code whose masks are [lowered](crate::LowerMasks).
    pub fn run(&mut self, func: &mut Function, module: &Module) -> Result<()> {
        func.expect_stage(Stage::Selected, "combine")?;
        let abi = Abi::of(func)?;
        self.combiner.run(func, module, &mut Amdgpu { target: abi.target, ieee_mode: abi.ieee_mode })
    }
}

type Cx<'a> = Context<'a, Amdgpu>;

/// An instruction without clamp, scale, SDWA result or DPP, as a rule sees it.
#[derive(Clone, Copy)]
struct Made {
    inst: Inst,
    op: Op,
    flags: Flags,
    /// Absent beyond those that it has.
    sources: [Operand; 3],
}

impl Made {
    #[inline]
    fn of(func: &Function, inst: Inst) -> Option<Self> {
        let (data, all) = (func[inst], func.sources(inst));
        let op = Op::of(data.opcode).filter(|op| data.aux == 0 && !op.format().is_memory())?;
        let source = |at: usize| all.get(at).copied().unwrap_or_default();
        Some(Self { inst, op, flags: data.flags, sources: [source(0), source(1), source(2)] })
    }

    /// Itself, if no source has modifiers.
    fn if_plain(self) -> Option<Self> {
        self.sources.iter().all(|&source| modifiers(source).is_empty()).then_some(self)
    }

    /// Its first two sources, in both orders.
    fn both_ways(self) -> [(Operand, Operand); 2] {
        [(self.sources[0], self.sources[1]), (self.sources[1], self.sources[0])]
    }

    /// Of its first two sources, the other one and the one that is a plain constant.
    fn with_constant(self) -> Option<(Operand, u32)> {
        let plain = |constant: Operand| constant.as_const().filter(|_| modifiers(constant).is_empty());
        self.both_ways().into_iter().find_map(|(other, constant)| Some((other, plain(constant)? as u32)))
    }

    /// The value and the count, if it is one of these shifts. The vector one has the count first.
    fn shift(self, [vector, scalar]: [Op; 2]) -> Option<(Operand, Operand)> {
        [scalar, vector]
            .into_iter()
            .zip(self.if_plain()?.both_ways())
            .find(|&(op, _)| op == self.op)
            .map(|(_, pair)| pair)
    }

    fn shift_by_constant(self, ops: [Op; 2]) -> Option<(Operand, u32)> {
        let (value, count) = self.shift(ops)?;
        Some((value, count.as_const()? as u32 % 32))
    }
}

const SHL: [Op; 2] = [Op::VLshlrevB32, Op::SLshlB32];
const LSHR: [Op; 2] = [Op::VLshrrevB32, Op::SLshrB32];
const ASHR: [Op; 2] = [Op::VAshrrevI32, Op::SAshrI32];
const AND: [Op; 2] = [Op::VAndB32, Op::SAndB32];
const OR: [Op; 2] = [Op::VOrB32, Op::SOrB32];
const XOR: [Op; 2] = [Op::VXorB32, Op::SXorB32];
const NOT: [Op; 2] = [Op::VNotB32, Op::SNotB32];

/// The cue of a source that either of `ops` makes.
const fn any_of([vector, scalar]: [Op; 2]) -> Cue {
    Cue::made_by(&[vector.opcode(), scalar.opcode()])
}

/// What rules ask and do, in the machine's terms.
trait Machine {
    /// The current instruction.
    fn current(&self) -> Option<Made>;

    /// The current scalar instruction, if it writes a value and nothing reads its `scc`.
    fn current_scalar(&self) -> Option<Made>;

    /// The instruction that makes `operand`, whose modifiers are the caller's to check.
    fn behind(&self, operand: Operand) -> Option<Made>;

    /// The same if it would go along with this use, is in the current region, and `operand` has no modifiers.
    fn absorbable(&self, operand: Operand) -> Option<Made>;

    /// Whether `op` can have these sources with no copy into a vector register.
    fn fits(&self, op: Op, sources: &[Operand], controls: Controls) -> bool;

    /// Turns the current instruction into `op`, with the same results, flags and controls, if that [fits](Self::fits).
    fn turn_into(&mut self, op: Op, sources: &[Operand]) -> Option<Fired>;

    /// Makes the current instruction read `source` at `index`, if that fits no worse.
    fn read(&mut self, index: usize, source: Operand) -> Option<Fired>;
}

impl Machine for Cx<'_> {
    #[inline]
    fn current(&self) -> Option<Made> {
        Made::of(self.func, self.inst)
    }

    fn current_scalar(&self) -> Option<Made> {
        self.current().filter(|_| self.uses(self.func.results(self.inst)[1]) == 0 && !writes_exec(self.func, self.inst))
    }

    #[inline]
    fn behind(&self, operand: Operand) -> Option<Made> {
        Made::of(self.func, self.producer(operand)?)
    }

    #[inline]
    fn absorbable(&self, operand: Operand) -> Option<Made> {
        let producer = (self.uses(operand) == 1).then(|| self.sole_producer(operand))??;
        Made::of(self.func, producer).filter(|_| self.is_in_region(producer) && modifiers(operand).is_empty())
    }

    fn fits(&self, op: Op, sources: &[Operand], controls: Controls) -> bool {
        let target = self.dialect.target;
        let is_free = |(&source, slot)| !needs_bus(source, slot) && modifiers(source).is_empty();
        if !op.is_valu() || controls == Controls::NONE && sources.iter().zip(op.sources()).all(is_free) {
            return op.exists_on(target.generation());
        }
        // Most encodings of gfx9 have no room for a literal, but a scalar register for one costs little.
        let in_register = |(&source, slot): (&Operand, _)| match source.is_const() && needs_bus(source, slot) {
            true => Operand::register(class::S1, M0).with_mods(source.mods()),
            false => source,
        };
        accepts(target, op, sources, controls)
            || target.generation() == Generation::Gfx9
                && sources.iter().zip(op.sources()).filter(|&(&source, slot)| needs_bus(source, slot)).count() == 1
                && accepts(
                    target,
                    op,
                    &sources.iter().zip(op.sources()).map(in_register).collect::<SmallVec<[_; 4]>>(),
                    controls,
                )
    }

    fn turn_into(&mut self, op: Op, sources: &[Operand]) -> Option<Fired> {
        let head = Head { opcode: op.opcode(), ..self.head() };
        self.fits(op, sources, Controls::from_bits(head.aux)).then(|| self.rewrite(head, sources))?
    }

    fn read(&mut self, index: usize, source: Operand) -> Option<Fired> {
        let (op, controls) = (Op::of(self.opcode())?, Controls::from_bits(self.head().aux));
        let mut sources = SmallVec::<[Operand; 4]>::from_slice(self.sources());
        // Other scalar sources that are too many as it is get their copies either way.
        if !self.fits(op, &sources, controls) {
            for (other, _) in sources.iter_mut().zip(op.sources()).filter(|(_, slot)| slot.place == Place::Any) {
                *other = Operand::register(class::V1, vgpr(0)).with_mods(other.mods());
            }
        }
        sources[index] = source;
        self.fits(op, &sources, controls).then(|| self.set_source(index, source))?
    }
}

/// Whether `opcode` is a vector ALU instruction with a free source whose type passes `test`.
fn has_source(opcode: Opcode, test: fn(lanec_amdgpu_isa::Type) -> bool) -> bool {
    Op::of(opcode)
        .is_some_and(|op| op.is_valu() && op.sources().iter().any(|slot| slot.place == Place::Any && test(slot.ty)))
}

/// The opcodes of these instructions, for a rule's list.
macro_rules! ops {
    ($($op:ident),*) => { [$(lanec_amdgpu_isa::Op::$op.opcode()),*] };
}
use ops;
