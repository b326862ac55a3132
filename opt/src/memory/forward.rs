//! Dropping loads whose value is at hand, and stores that nothing sees.

use super::{Location, Writes, is_plain_access, writes_memory};
use crate::{analysis::Flow, bytes, is_arithmetic};
use hashbrown::HashMap;
use lanec_ir::{
    Block, Builder, Effects, EntityRef, Function, Inst, Opcode, Operand, Renames, Result, Stage, Table, analysis::Loop,
};

/// The most blocks across which a value is forwarded.
const MAX_BLOCKS: usize = 64;

/// The latest access to an address.
#[derive(Clone, Copy, Debug)]
struct Known {
    /// What memory held after it.
    value: Operand,
    inst: Inst,
    block: Block,
    /// How many writes, and how many reads and ordered instructions, came before the instruction after it.
    writes: usize,
    reads: usize,
}

/// Replaces a load by what an earlier access of that address had, and drops a store that the next one hides.
#[derive(Debug, Default)]
pub struct ForwardStores {
    writes: Writes,
    known: HashMap<(Operand, i64), Known>,
    /// For each loop, how many writes come before the end of its last block.
    loop_ends: Table<Loop, usize>,
    renames: Renames,
    input: Vec<Inst>,
    hidden: Vec<Inst>,
    has_forwarded: bool,
}

impl ForwardStores {
    /// Forwards within `func`, and says whether a stored value took the place of any load.
    pub fn run(&mut self, func: &mut Function, flow: &mut Flow) -> Result<bool> {
        func.expect_stage(Stage::Generic, "forward-stores")?;
        if func.accesses.len() < 2 {
            return Ok(false);
        }
        flow.update(func);
        self.writes.collect(func);
        self.known.clear();
        self.known.shrink_to(func.accesses.len() * 8);
        self.renames.clear();
        self.has_forwarded = false;
        self.loop_ends.reset(flow.loops.all().len(), 0);
        for block in func.blocks() {
            flow.loops.of(block).into_iter().for_each(|inner| self.loop_ends[inner] = self.writes.of_block(block).end);
        }
        for (inner, outer) in flow.loops.all().rev().filter_map(|inner| Some((inner, flow.loops.parent(inner)?))) {
            self.loop_ends[outer] = self.loop_ends[outer].max(self.loop_ends[inner]);
        }
        func.blocks().for_each(|block| self.sweep(&mut Builder::new(func, block), flow));
        if !self.renames.is_empty() {
            self.renames.apply_to_phis(func);
        }
        Ok(self.has_forwarded)
    }

    fn sweep(&mut self, builder: &mut Builder, flow: &Flow) {
        let (block, mut input) = (builder.block, std::mem::take(&mut self.input));
        let (mut writes, mut reads) = (self.writes.of_block(block).start, 0);
        input.append(&mut builder.func[block].insts);
        for inst in input.drain(..) {
            self.renames.apply(builder.func, inst);
            if is_arithmetic(builder.func.opcode(inst)) {
                builder.keep(inst);
                continue;
            }
            let effects = builder.func.effects(inst);
            writes += usize::from(writes_memory(builder.func, inst));
            let Some(location) =
                is_plain_access(builder.func, inst).then(|| Location::of(builder.func, inst)).flatten()
            else {
                reads += usize::from(effects.intersects(Effects::READS | Effects::ORDERED));
                builder.keep(inst);
                continue;
            };
            let key = (location.root, location.offset);
            let value = if builder.func.opcode(inst) == Opcode::LOAD {
                let result = builder.func.result(inst);
                let is_current = |known: &&Known| self.is_current(known, flow, (block, writes), &location);
                if let Some(known) = self.known.get(&key).filter(|known| covers(known.value, result)).filter(is_current)
                {
                    builder.origin = builder.func.origin(inst);
                    self.has_forwarded |= builder.func.opcode(known.inst) == Opcode::STORE;
                    self.renames.insert(result, bytes::read(builder, result.ty(), 0, &[(0, known.value)]));
                    continue;
                }
                reads += 1;
                result
            } else {
                builder.func.sources(inst)[1]
            };
            let earlier = self.known.insert(key, Known { value, inst, block, writes, reads });
            let is_hidden =
                |it: &Known| it.block == block && it.reads == reads && it.value.ty().bytes() <= value.ty().bytes();
            let is_store = |it: &Known| builder.func.opcode(it.inst) == Opcode::STORE;
            self.hidden.extend(earlier.filter(is_hidden).filter(is_store).map(|earlier| earlier.inst));
            builder.keep(inst);
        }
        self.input = input;
        if !self.hidden.is_empty() {
            self.hidden.sort_unstable_by_key(|inst| inst.index());
            builder.func[block].insts.retain(|inst| self.hidden.binary_search(inst).is_err());
            self.hidden.clear();
        }
    }

    /// Whether memory still holds what `known` says, in `block` after so many `writes`.
    fn is_current(&self, known: &Known, flow: &Flow, (block, mut writes): (Block, usize), location: &Location) -> bool {
        if known.block != block {
            let is_far = block.index() - known.block.index() > MAX_BLOCKS;
            if is_far || !flow.loops.is_reducible() || !flow.dominators.dominates(known.block, block) {
                return false;
            }
            // All of a loop that starts between the two may have run, even what comes after `block`.
            let between = (known.block.index() + 1..=block.index()).map(Block::new);
            writes = between
                .filter_map(|header| flow.loops.headed_by(header))
                .fold(writes, |end, inner| end.max(self.loop_ends[inner]));
        }
        self.writes.spare(known.writes..writes, location)
    }
}

/// Whether all of `wanted` can be read from the start of `held`.
fn covers(held: Operand, wanted: Operand) -> bool {
    held.ty() == wanted.ty() || (wanted.ty().bits() <= held.ty().bits() && held.ty().bytes() <= bytes::MAX_BYTES)
}
