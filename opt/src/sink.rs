//! Moving operations down to where they are needed.

use crate::{Tuning, analysis::Flow, cost, duplicate::handed_on};
use cranelift_entity::packed_option::PackedOption;
use lanec_ir::{Block, Effects, Function, Inst, Opcode, Operand, Result, Stage, Table, Value};

/// An operation moves to a block that runs at most this often for each run of its own.
const COLDER: f32 = 0.95;
/// How far up the dominator tree the meeting point of two uses is looked for.
const MAX_CLIMB: usize = 16;

/// Sinks each operation to the block that dominates its uses, if that runs less often. A comparison also follows
/// its users to a block that runs as often.
#[derive(Debug, Default)]
pub struct Sink {
    /// The block that dominates the uses so far of each value.
    needed_in: Table<Value, PackedOption<Block>>,
    /// What moves and where to, last first.
    moves: Vec<(Block, Inst)>,
}

impl Sink {
    /// Sinks within `func`, by its frequencies. If it `is_legal`, only arithmetic on whole registers moves.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow, tuning: &Tuning, is_legal: bool) -> Result<()> {
        func.expect_stage(Stage::Generic, "sink")?;
        if func.block_count() == 1 {
            return Ok(());
        }
        flow.update(func);
        self.needed_in.reset(func.value_bound(), None.into());
        for block in func.blocks().rev() {
            handed_on(func, block).for_each(|source| self.note_use(flow, source, block));
            let first_move = self.moves.len();
            for &inst in func[block].insts.iter().rev() {
                let may_move = || !is_legal || cost::is_on_whole_registers(func, inst);
                let target = self.target(func, flow, (block, inst), tuning).filter(|_| may_move());
                self.moves.extend(target.map(|target| (target, inst)));
                func.sources(inst).iter().for_each(|&source| self.note_use(flow, source, target.unwrap_or(block)));
            }
            if self.moves.len() > first_move {
                let mut moved = self.moves[first_move..].iter().rev().map(|(_, inst)| inst).peekable();
                func[block].insts.retain(|inst| moved.next_if_eq(&inst).is_none());
            }
        }
        self.moves.sort_by_key(|&(target, _)| target);
        for group in self.moves.chunk_by(|ours, theirs| ours.0 == theirs.0) {
            let insts = &mut func[group[0].0].insts;
            let tail = insts.split_off(0);
            insts.extend(group.iter().rev().map(|&(_, inst)| inst).chain(tail));
        }
        self.moves.clear();
        Ok(())
    }

    #[inline]
    fn note_use(&mut self, flow: &Flow, source: Operand, block: Block) {
        let Some(value) = source.as_value() else { return };
        let other = self.needed_in[value].expand().unwrap_or(block);
        let mut above = std::iter::successors(Some(block), |&block| flow.dominators.parent(block)).take(MAX_CLIMB);
        self.needed_in[value] = above
            .find(|&upper| upper == other || flow.dominators.dominates(upper, other))
            .unwrap_or(Block::ENTRY)
            .into();
    }

    #[inline]
    fn target(&self, func: &Function, flow: &Flow, (block, inst): (Block, Inst), tuning: &Tuning) -> Option<Block> {
        let &[result] = func.results(inst) else { return None };
        let target = self.needed_in[result.as_value()?].expand().filter(|&target| target > block)?;
        let is_pure = (func.effects(inst) - Effects::MAY_TRAP).is_speculatable() && func.opcode(inst) != Opcode::CALL;
        let is_compare = matches!(func.opcode(inst), Opcode::ICMP | Opcode::FCMP);
        // On a GPU nothing leaves a loop, where it may be the same in all lanes, and nothing keeps two values for one.
        let stays_cheap = match tuning.has_waves {
            true => {
                flow.loops.of(target) == flow.loops.of(block)
                    && (is_compare || func.sources(inst).iter().filter(|source| source.is_value()).count() <= 1)
            }
            false => flow.loops.of(target).is_none_or(|inner| flow.loops.contains(inner, block)),
        };
        let limit = func[block].frequency * if is_compare && !tuning.has_waves { 1.0 } else { COLDER };
        (is_pure && stays_cheap && flow.loops.is_reducible() && func[target].frequency <= limit).then_some(target)
    }
}
