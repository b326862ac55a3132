//! Moving operations down to where they are needed.

use crate::{Tuning, analysis::Flow, cost, duplicate::handed_on};
use cranelift_entity::packed_option::PackedOption;
use lanec_ir::{Block, Effects, Function, Inst, Opcode, Operand, Result, Space, Stage, Table, Value};

/// An operation moves to a block that runs at most this often for each run of its own.
const COLDER: f32 = 0.95;
const AS_OFTEN: f32 = 1.05;
/// The most loads that the use of an earlier one moves past.
const MAX_LOADS_IN_FLIGHT: u32 = 24;
/// How far up the dominator tree the meeting point of two uses is looked for.
const MAX_CLIMB: usize = 16;

/// Sinks each operation to the block that dominates its uses, if that runs less often. A comparison also follows
/// its users to a block that runs as often. So, on a GPU, does the use of a conditional load, if more loads can
/// then start before it waits.
#[derive(Debug, Default)]
pub struct Sink {
    /// The block that dominates the uses so far of each value.
    needed_in: Table<Value, PackedOption<Block>>,
    /// Whether each value comes from a load that only some lanes make.
    is_awaited: Table<Value, bool>,
    /// How many loads from device memory come before each block.
    loads_before: Table<Block, u32>,
    /// What moves and where to, last first.
    moves: Vec<(Block, Inst)>,
}

impl Sink {
    /// Sinks within `func`, by its frequencies. If it `is_legal`, only arithmetic on whole registers moves.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow, tuning: &Tuning, is_legal: bool) -> Result<()> {
        func.expect_stage(Stage::Generic, "sink")?;
        if func.block_count() == 1 || tuning.hoist_budget == 0 {
            return Ok(());
        }
        flow.update(func);
        self.needed_in.reset(func.value_bound(), None.into());
        if tuning.has_waves {
            self.find_loads(func);
        }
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

    fn find_loads(&mut self, func: &Function) {
        let is_load = |inst| func.opcode(inst) == Opcode::LOAD && func[func[inst].access()].space == Space::GLOBAL;
        let is_loaded = |&source: &Operand| {
            let unpacks = |&inst: &Inst| {
                matches!(func.opcode(inst), Opcode::SPLIT | Opcode::BITCAST | Opcode::ZEXT | Opcode::SEXT)
            };
            let unpacked = func.producer(source).filter(unpacks).map_or(source, |inst| func.sources(inst)[0]);
            func.producer(unpacked).is_some_and(is_load)
        };
        self.is_awaited.reset(func.value_bound(), false);
        self.loads_before.reset(func.block_count(), 0);
        let (mut loads, mut any_awaited) = (0, false);
        for block in func.blocks() {
            self.loads_before[block] = loads;
            for inst in func[block].phis_and_insts() {
                loads += u32::from(is_load(inst));
                let is_awaited = match func.opcode(inst) {
                    Opcode::PHI => func.sources(inst).iter().any(is_loaded),
                    _ => any_awaited && func.source_values(inst).any(|it| self.is_awaited[it]),
                };
                if let (true, Some(value)) =
                    (is_awaited, func.results(inst).first().and_then(|result| result.as_value()))
                {
                    (self.is_awaited[value], any_awaited) = (true, true);
                }
            }
        }
    }

    #[inline]
    fn note_use(&mut self, flow: &Flow, source: Operand, block: Block) {
        let Some(value) = source.as_value() else { return };
        let Some(other) = self.needed_in[value].expand().filter(|&other| other != block) else {
            return self.needed_in[value] = block.into();
        };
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
        let (is_cheap, limit) = match tuning.has_waves {
            // Nothing leaves a loop, where it may be the same in all lanes.
            true if flow.loops.of(target) != flow.loops.of(block) => return None,
            true if self.is_awaited[result.as_value()?] => {
                let passed = self.loads_before[target] - self.loads_before[Block::from_u32(block.as_u32() + 1)];
                ((1..=MAX_LOADS_IN_FLIGHT).contains(&passed), AS_OFTEN)
            }
            true => (is_compare || func.sources(inst).iter().filter(|source| source.is_value()).count() <= 1, COLDER),
            false => {
                let stays_outside = flow.loops.of(target).is_none_or(|inner| flow.loops.contains(inner, block));
                (stays_outside, if is_compare { AS_OFTEN } else { COLDER })
            }
        };
        let is_rare = func[target].frequency <= func[block].frequency * limit;
        (is_pure && is_cheap && is_rare && flow.loops.is_reducible()).then_some(target)
    }
}
