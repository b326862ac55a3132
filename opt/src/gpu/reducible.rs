//! Giving each cycle one entry.

use lanec_ir::{
    Block, Builder, Function, Graph, Inst, IntPredicate, Operand, Renames, Result, Stage, Table, Type,
    analysis::{Dominators, Loops},
};

const UNSEEN: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// Makes control flow reducible, and leaves the blocks in reverse post-order.
///
/// Each cycle with several entries gets a new header. All edges to those entries go there instead, with a
/// number that says which was meant. No code is copied, and since no block stops dominating another, only the
/// entries' phis have to move.
#[derive(Debug, Default)]
pub struct MakeReducible {
    /// The set of blocks that each was last put in.
    sets: Table<Block, u32>,
    set_count: u32,
    /// For Tarjan's search: each block's number, lowered to the least that it reaches.
    numbers: Table<Block, u32>,
    renames: Renames,
}

impl MakeReducible {
    /// Runs the pass. It needs the dominators and loops, and leaves those of its result for the caller.
    pub fn run(&mut self, func: &mut Function, dominators: &mut Dominators, loops: &mut Loops) -> Result<()> {
        func.expect_stage(Stage::Generic, "make-reducible")?;
        let mut analyse = |func: &Function| {
            dominators.compute(func, Graph::Linear);
            loops.compute(func, Graph::Linear, dominators);
            loops.is_reducible()
        };
        if !analyse(func) {
            self.add_headers(func);
            analyse(func);
        }
        Ok(())
    }

    fn add_headers(&mut self, func: &mut Function) {
        func.sort_blocks();
        self.sets.reset(0, 0);
        self.set_count = 0;
        self.renames.clear();
        let mut cycles = Vec::new();
        self.find_cycles(func, &func.blocks().collect::<Vec<_>>(), &mut cycles);
        while let Some(mut cycle) = cycles.pop() {
            let set = self.new_set(func, &cycle);
            let is_entry = |&block: &Block| func.preds(block).iter().any(|edge| self.sets[edge.block] != set);
            let entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
            if entries.len() > 1 {
                self.add_header(func, &entries);
            }
            // No cycle is left that passes through an entry but not through the header.
            cycle.retain(|block| entries.binary_search(block).is_err());
            self.find_cycles(func, &cycle, &mut cycles);
        }
        self.renames.apply_to_all(func);
        func.sort_blocks();
    }

    fn new_set(&mut self, func: &Function, blocks: &[Block]) -> u32 {
        self.set_count += 1;
        self.sets.grow(func.block_count(), 0);
        blocks.iter().for_each(|&block| self.sets[block] = self.set_count);
        self.set_count
    }

    /// Adds to `cycles` the strongly connected components of `blocks` that have several blocks, each sorted.
    fn find_cycles(&mut self, func: &Function, blocks: &[Block], cycles: &mut Vec<Vec<Block>>) {
        let set = self.new_set(func, blocks);
        self.numbers.grow(func.block_count(), UNSEEN);
        blocks.iter().for_each(|&block| self.numbers[block] = UNSEEN);
        let (mut open, mut path) = (Vec::new(), Vec::new());
        for &root in blocks {
            let mut next = Some(root).filter(|&root| self.numbers[root] == UNSEEN);
            loop {
                if let Some(block) = next.take() {
                    open.push(block);
                    self.numbers[block] = open.len() as u32;
                    path.push((block, open.len() as u32, 0));
                }
                let Some((block, number, edge)) = path.last_mut() else { break };
                match func.succs(*block).get(*edge).map(|edge| edge.block) {
                    Some(to) if self.sets[to] != set => *edge += 1,
                    Some(to) if self.numbers[to] == UNSEEN => next = Some(to),
                    Some(to) => {
                        self.numbers[*block] = self.numbers[*block].min(self.numbers[to]);
                        *edge += 1;
                    }
                    None => {
                        if self.numbers[*block] == *number {
                            self.close_component(&mut open, *number as usize - 1, cycles);
                        }
                        path.pop();
                    }
                }
            }
        }
    }

    fn close_component(&mut self, open: &mut Vec<Block>, start: usize, cycles: &mut Vec<Vec<Block>>) {
        let component = &mut open[start..];
        component.iter().for_each(|&block| self.numbers[block] = FINISHED);
        if component.len() > 1 {
            component.sort_unstable();
            cycles.push(component.to_vec());
        }
        open.truncate(start);
    }

    fn add_header(&mut self, func: &mut Function, entries: &[Block]) {
        let (header, origin) = (func.new_block(), func.origin(func.terminator(entries[0])));
        func[header].frequency = entries.iter().map(|&entry| func[entry].frequency).sum();
        let mut builder = Builder { func, block: header, origin };
        let choice_type = if entries.len() == 2 { Type::I1 } else { Type::I32 };
        let choice = builder.phi(header, choice_type);
        for (number, &entry) in (0..).zip(entries) {
            let old_phis = builder.func[entry].phis.clone();
            let new_phis: Vec<Inst> =
                old_phis.iter().map(|&phi| builder.phi(header, builder.func.result(phi).ty())).collect();
            let func = &mut *builder.func;
            while let Some(edge) = func.preds(entry).last() {
                let (mut from, old_index) = (edge.block, func.preds(entry).len() - 1);
                if func.pred_index(Graph::Linear, from, header).is_some() {
                    from = func.split_edge(from, entry);
                }
                let new_index = func.add_edge(Graph::Linear, from, header);
                func.sources_mut(choice)[new_index] = Operand::int(choice_type, number);
                for (&old, &new) in old_phis.iter().zip(&new_phis) {
                    func.sources_mut(new)[new_index] = func.sources(old)[old_index];
                }
                func.redirect(from, entry, header);
            }
            func[entry].phis.clear();
            for (&old, &new) in old_phis.iter().zip(&new_phis) {
                self.renames.insert(func.result(old), func.result(new));
            }
        }
        let choice = builder.func.result(choice);
        dispatch(&mut builder, choice, entries, 0);
    }
}

/// Ends the builder's block with a search for entry number `choice` among `entries`, whose first is `first`.
fn dispatch(builder: &mut Builder<'_>, choice: Operand, entries: &[Block], first: usize) {
    let (block, middle) = (builder.block, entries.len() / 2);
    let is_upper = match choice.ty() {
        Type::I1 => choice,
        _ => builder.icmp(IntPredicate::Uge, choice, Operand::i32((first + middle) as i32)),
    };
    let [lower, upper] = [(&entries[..middle], first), (&entries[middle..], first + middle)].map(|(half, first)| {
        if let &[entry] = half {
            return entry;
        }
        let inner = builder.func.new_block();
        builder.block = inner;
        dispatch(builder, choice, half, first);
        inner
    });
    builder.block = block;
    builder.branch(is_upper, upper, lower);
}
