//! Keeping one predicate live at a time (M12 to M14).

use lanec_arm_isa::{Condition, Op};
use lanec_ir::{Block, Builder, Function, Inst, Opcode, Operand, Result, Stage, UseCounts};
use smallvec::SmallVec;

use super::{guard_of, touches_predicate};
use crate::machine::{ASSEMBLY, CALL, CONSTANT, PREDICATE, immediate, op_of, opcode};
use crate::mve::lanes::{ALL_LANES, element_in, is_float};
use crate::mve::made_by;

/// The most predicates of a block that wait for their use, or that can be made again.
const WINDOW: usize = 16;

/// Makes each predicate right where it is needed, so that `p0` is seldom spilled.
///
/// A compare, a `vctp`, a move from a core register or a `vpnot` waits for its first use in its block. If another
/// predicate has displaced it by a later use, it is made again. One that is the opposite of what `p0` holds becomes a
/// `vpnot`, which [`FormVptBlocks`](super::FormVptBlocks) can then drop.
#[derive(Debug, Default)]
pub struct OrderPredicates {
    uses: UseCounts,
}

/// The sweep over one block.
struct Sweep<'a> {
    builder: Builder<'a>,
    uses: &'a mut UseCounts,
    /// The instructions that can make their predicates at any later point, and whether each has been placed.
    makers: SmallVec<[(Inst, bool); WINDOW]>,
    /// The predicate that is in `p0`, and the value that holds it there.
    current: Option<(Operand, Operand)>,
}

impl OrderPredicates {
    /// Runs the pass on selected code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "order-predicates")?;
        let has_predicates = |block: &Block| {
            func[*block].insts.iter().any(|&inst| func.results(inst).last().is_some_and(|last| last.ty() == PREDICATE))
        };
        let blocks: Vec<Block> = func.blocks().filter(has_predicates).collect();
        if !blocks.is_empty() {
            self.uses.compute(func);
        }
        for block in blocks {
            let end = func.terminators_start(block);
            let insts = std::mem::take(&mut func[block].insts);
            let mut sweep = Sweep {
                builder: Builder::new(func, block),
                uses: &mut self.uses,
                makers: SmallVec::new(),
                current: None,
            };
            insts[..end].iter().for_each(|&inst| sweep.visit(inst));
            while !sweep.makers.is_empty() {
                sweep.retire_oldest();
            }
            func[block].insts.extend(&insts[end..]);
        }
        Ok(())
    }
}

impl Sweep<'_> {
    fn func(&self) -> &Function {
        self.builder.func
    }

    fn visit(&mut self, inst: Inst) {
        let func = self.func();
        let makes = matches!(func.results(inst), [only] if only.ty() == PREDICATE && only.is_value());
        let is_row = matches!(op_of(func.opcode(inst)), Some(Op::VCMP | Op::VCMP_SCALAR | Op::VCTP | Op::VPNOT));
        let is_move = func.opcode(inst) == Opcode::COPY && func.sources(inst)[0].ty() != PREDICATE;
        if makes && (is_row || is_move) && guard_of(func, inst).is_none() {
            if self.makers.len() == WINDOW {
                self.retire_oldest();
            }
            return self.makers.push((inst, false));
        }
        if matches!(func.opcode(inst), CALL | ASSEMBLY) {
            self.current = None;
        }
        self.place(inst);
    }

    /// Appends `inst`, after whatever brings its predicate into `p0`.
    fn place(&mut self, inst: Inst) {
        if touches_predicate(self.func(), inst) {
            if let Some(index) =
                self.func().sources(inst).iter().position(|source| source.ty() == PREDICATE && source.is_value())
            {
                let source = self.func().sources(inst)[index];
                self.builder.origin = self.func().origin(inst);
                let holder = self.fetch(source.plain());
                self.uses.remove(source);
                self.uses.add(holder, 1);
                self.builder.func.sources_mut(inst)[index] = source.replaced_by(holder);
            }
            if let Some(result) =
                self.func().results(inst).last().filter(|result| result.ty() == PREDICATE).map(|result| result.plain())
            {
                self.current = Some((result, result));
            }
        }
        self.builder.keep(inst);
    }

    /// Stops following the oldest maker, and places it if something still waits for it.
    fn retire_oldest(&mut self) {
        let (inst, is_placed) = self.makers.remove(0);
        if !is_placed && self.uses.of(self.func().result(inst)) > 0 {
            self.place(inst);
        }
    }

    /// Brings `wanted` into `p0`, and gives the value that holds it there.
    fn fetch(&mut self, wanted: Operand) -> Operand {
        let relation = self.current.and_then(|(current, holder)| Some((self.is_opposite(current, wanted)?, holder)));
        let maker = self.makers.iter().position(|maker| Some(maker.0) == self.func().producer(wanted));
        let holder = match (relation, maker) {
            (Some((false, holder)), _) => holder,
            (Some((true, holder)), _) => self.builder.op(opcode(Op::VPNOT), PREDICATE, &[holder]),
            (None, Some(index)) => {
                let (inst, is_placed) = (self.makers[index].0, std::mem::replace(&mut self.makers[index].1, true));
                let inst = if is_placed { self.duplicate(inst) } else { inst };
                self.place(inst);
                self.func().result(inst)
            }
            (None, None) => wanted,
        };
        self.current = Some((wanted, holder));
        holder
    }

    fn duplicate(&mut self, inst: Inst) -> Inst {
        let func = &mut *self.builder.func;
        let (sources, result) = (SmallVec::<[Operand; 6]>::from_slice(func.sources(inst)), func.new_value(PREDICATE));
        sources.iter().for_each(|&source| self.uses.add(source, 1));
        func.new_inst(func[inst].head(), &[result], &sources, func.origin(inst))
    }

    /// Whether two predicates are opposite or the same, if they are known to be either.
    fn is_opposite(&self, first: Operand, second: Operand) -> Option<bool> {
        let func = self.func();
        let plain = |predicate| {
            made_by(func, predicate, opcode(Op::VPNOT)).map_or((predicate, false), |[source]| (source, true))
        };
        let ((first, first_inverted), (second, second_inverted)) = (plain(first), plain(second));
        let is_opposite = if first == second {
            Some(false)
        } else {
            self.opposite_makers(func.producer(first)?, func.producer(second)?)
        };
        Some(is_opposite? ^ first_inverted ^ second_inverted)
    }

    fn opposite_makers(&self, first: Inst, second: Inst) -> Option<bool> {
        let func = self.func();
        if func.opcode(first) != func.opcode(second) || guard_of(func, first).or(guard_of(func, second)).is_some() {
            return None;
        }
        let bits = |source| made_by(func, source, CONSTANT).and_then(|[bits]| bits.as_const());
        match (op_of(func.opcode(first)), func.sources(first), func.sources(second)) {
            (None, &[ours], &[theirs]) if func.opcode(first) == Opcode::COPY => {
                match (bits(ours)? ^ bits(theirs)?) as i32 & ALL_LANES {
                    0 => Some(false),
                    differences => (differences == ALL_LANES).then_some(true),
                }
            }
            (
                Some(op @ (Op::VCMP | Op::VCMP_SCALAR)),
                [left, right, condition, rest @ ..],
                [near, far, other, same @ ..],
            ) if rest == same => {
                let [condition, other] =
                    [condition, other].map(|&condition| Condition::from_operand(immediate(condition)));
                let may_mirror = op == Op::VCMP && !element_in(rest[0]).is_some_and(is_float);
                let mirrored = other.map(Condition::swapped).filter(|_| may_mirror && (left, right) == (far, near));
                let other = other.filter(|_| (left, right) == (near, far)).or(mirrored)?;
                (other == condition? || other == condition?.inverse()).then_some(other != condition?)
            }
            _ => None,
        }
    }
}
