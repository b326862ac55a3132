//! Loop-closed SSA.

use super::regions::{Lists, outermost_left, source_of_lanes};
use lanec_ir::{
    Block, Builder, Function, Inst, Operand, Result, Stage, Table, Value,
    analysis::{Dominators, Loop, Loops},
};

/// Makes each value that is used outside its loop pass through a phi where the loop is left.
///
/// Lanes may leave a loop in different turns, each with the value of its own last turn. The phi gives that
/// per-lane value a name of its own, so the one inside can stay uniform. Edges do not change, so the
/// dominators and loops stay valid.
#[derive(Debug, Default)]
pub struct CloseLoops {
    value_blocks: Table<Value, Block>,
    /// For each header, the blocks outside its loop whose immediate dominator is inside.
    landings: Lists<Block, Block>,
    /// The phis made for each value, with their blocks.
    phis: Lists<Value, (Block, Operand)>,
    /// New phis whose sources are yet to be closed.
    pending: Vec<(Block, Inst)>,
}

impl CloseLoops {
    /// Closes the loops of `func`, whose control flow is reducible.
    pub fn run(&mut self, func: &mut Function, dominators: &Dominators, loops: &Loops) -> Result<()> {
        func.expect_stage(Stage::Generic, "close-loops")?;
        if loops.is_empty() {
            return Ok(());
        }
        func.find_value_blocks(&mut self.value_blocks);
        self.phis.reset(func.value_bound());
        self.landings.reset(func.block_count());
        for block in func.blocks() {
            let source = source_of_lanes(dominators, loops, block);
            if loops.headed_by(source).is_some_and(|left| !loops.contains(left, block)) {
                self.landings.push(source, block);
            }
            self.pending.extend(func[block].phis.iter().map(|&phi| (block, phi)));
        }
        for block in func.blocks().skip(loops.header(Loop::from_u32(0)).as_u32() as usize) {
            for index in 0..func[block].insts.len() {
                let inst = func[block].insts[index];
                if func
                    .source_values(inst)
                    .any(|value| loops.of(self.value_blocks[value]).is_some_and(|inner| Some(inner) != loops.of(block)))
                {
                    self.close_sources(func, dominators, loops, inst, |_, _| block);
                }
            }
        }
        while let Some((block, phi)) = self.pending.pop() {
            self.close_sources(func, dominators, loops, phi, |func, index| func.preds(block)[index].block);
        }
        Ok(())
    }

    /// Closes the sources of `inst`, each of which is read in the block that `place` gives.
    fn close_sources(
        &mut self,
        func: &mut Function,
        dominators: &Dominators,
        loops: &Loops,
        inst: Inst,
        place: impl Fn(&Function, usize) -> Block,
    ) {
        for index in 0..func.sources(inst).len() {
            let Some(value) = func.sources(inst)[index].as_value() else { continue };
            let user = place(func, index);
            let Some(left) = outermost_left(loops, self.value_blocks[value], user) else { continue };
            let mut landings = self.landings.of(loops.header(left));
            let landing = landings.find(|&landing| dominators.dominates(landing, user));
            drop(landings);
            let landing = landing.expect("a block of the loop dominates the use");
            func.sources_mut(inst)[index] = self.phi_at(func, landing, value, inst);
        }
    }

    fn phi_at(&mut self, func: &mut Function, block: Block, value: Value, user: Inst) -> Operand {
        if let Some((_, known)) = self.phis.of(value).find(|&(known, _)| known == block) {
            return known;
        }
        let (inside, origin) = (func.operand(value), func.origin(user));
        let phi = Builder { func, block, origin }.phi(block, inside.ty());
        func.sources_mut(phi).fill(inside);
        self.phis.push(value, (block, func.result(phi)));
        self.pending.push((block, phi));
        func.result(phi)
    }
}
