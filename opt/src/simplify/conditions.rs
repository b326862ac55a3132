//! What the way to a block shows: the outcomes of branches, and that the indices of accesses were small.

use super::{Cx, Generic, require};
use crate::{
    combine::{Fired, Rule},
    rule,
};
use cranelift_entity::packed_option::PackedOption;
use lanec_ir::{Block, EntityRef, Flags, Function, Inst, Opcode, Operand, Table, Value};

/// How deeply a condition is taken apart.
const MAX_DEPTH: u32 = 3;

pub(super) static RULES: &[Rule<Generic>] = &[rule!(
    decided_condition,
    [Opcode::BRANCH, Opcode::SELECT],
    "a condition that an earlier branch has tested -> its outcome"
)];

/// For a truth value, a block from which on it is false and one from which on it is true. For an index, the first is
/// a block in which it has been scaled without wrapping.
#[derive(Debug, Default)]
pub(super) struct Conditions(Table<Value, [PackedOption<Block>; 2]>);

impl Conditions {
    pub fn clear(&mut self) {
        self.0.reset(0, Default::default());
    }

    #[inline]
    pub fn learn(&mut self, func: &Function, block: Block, inst: Inst) {
        match func.opcode(inst) {
            Opcode::BRANCH if func.succs(block).len() == 2 => {
                let [condition, then, otherwise] = func.args(inst);
                for (outcome, target) in [(true, then), (false, otherwise)] {
                    let target = target.as_block().filter(|&target| func.preds(target).len() == 1);
                    target.into_iter().for_each(|target| self.assume(func, condition, outcome, target, 0));
                }
            }
            Opcode::LOAD | Opcode::STORE => {
                scaled_index(func, func.sources(inst)[0]).into_iter().for_each(|index| self.set(index, false, block))
            }
            _ => {}
        }
    }

    fn set(&mut self, operand: Operand, outcome: bool, block: Block) {
        if let Some(value) = operand.as_value() {
            self.0.grow(value.index() + 1, Default::default());
            self.0[value][usize::from(outcome)] = block.into();
        }
    }

    fn assume(&mut self, func: &Function, condition: Operand, outcome: bool, block: Block, depth: u32) {
        self.set(condition, outcome, block);
        let decides_both = if outcome { Opcode::AND } else { Opcode::OR };
        if let Some(logic) = func.producer_if(condition, decides_both).filter(|_| depth < MAX_DEPTH) {
            func.sources(logic).iter().for_each(|&side| self.assume(func, side, outcome, block, depth + 1));
        }
    }
}

/// The `x` of an address `p + zext(x << k)` whose shift does not wrap.
#[inline]
fn scaled_index(func: &Function, address: Operand) -> Option<Operand> {
    let add = func.producer_if(address, Opcode::PTR_ADD)?;
    let extension = func.producer_if(func.sources(add)[1], Opcode::ZEXT)?;
    let shift = func.producer_if(func.sources(extension)[0], Opcode::SHL)?;
    let [index, count] = func.args(shift);
    (func[shift].flags.contains(Flags::NUW) && count.as_const()? > 0).then_some(index)
}

impl Cx<'_> {
    fn holds_here(&self, operand: Operand, outcome: bool) -> bool {
        let since =
            operand.as_value().and_then(|value| self.dialect.conditions.0.get(value)?[usize::from(outcome)].expand());
        since.is_some_and(|block| self.is_dominated_by(block))
    }

    /// Whether an access on every way here shows that the top bit of `index` is clear.
    pub(super) fn is_small_index(&self, index: Operand) -> bool {
        index.ty().lane_bits() > 1 && self.holds_here(index, false)
    }
}

fn decided_condition(cx: &mut Cx) -> Option<Fired> {
    let condition = cx.source(0);
    require(!condition.ty().is_vector())?;
    let outcome = [false, true].into_iter().find(|&outcome| cx.holds_here(condition, outcome))?;
    cx.set_source(0, if outcome { Operand::TRUE } else { Operand::FALSE })
}
