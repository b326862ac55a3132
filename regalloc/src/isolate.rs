//! The simple way out of SSA, which needs no registers and splits no edge (P5, P6).

use crate::{Target, edges};
use lanec_ir::{Block, Function, Graph, Inst, Opcode, Operand, Result, Stage};

/// Gives each phi values of its own: each predecessor copies its source to a new value before it branches,
/// and the block copies the phi to the old result at its top.
///
/// The values of one phi then never overlap in time, so any compiler may call them one variable and delete
/// the phi, with no lost copy and no swap problem. It works on generic and selected code. [`Assigner`](crate::Assigner)
/// has no need of it.
#[derive(Debug, Default)]
pub struct PhiIsolator {
    /// Each copy for the end of a block, and whether it is on the logical graph.
    writes: Vec<(Block, bool, Inst)>,
}

impl PhiIsolator {
    /// Isolates the phis of `func`. A source that a terminator defines stays as it is.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        if func.stage != Stage::Generic {
            func.expect_stage(Stage::Selected, "isolate-phis")?;
        }
        self.writes.clear();
        for block in func.blocks() {
            for &graph in func.graphs() {
                let reads: Vec<Inst> = edges::phis_on(func, graph, block)
                    .into_iter()
                    .map(|phi| self.isolate(func, graph, block, phi))
                    .collect();
                let top = edges::top(func, target, graph, block);
                edges::insert(func, block, top, &reads);
            }
        }
        self.writes.sort_by_key(|&(block, is_logical, _)| (block, is_logical));
        for group in self.writes.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (block, graph) = (group[0].0, if group[0].1 { Graph::Logical } else { Graph::Linear });
            let copies: Vec<Inst> = group.iter().map(|write| write.2).collect();
            let bottom = edges::bottom(func, target, graph, block);
            let index = bottom - usize::from(follows_own_test(func, block, bottom, &copies));
            edges::insert(func, block, index, &copies);
        }
        Ok(())
    }

    /// Renames the operands of `phi`, and gives the copy that reads it.
    fn isolate(&mut self, func: &mut Function, graph: Graph, block: Block, phi: Inst) -> Inst {
        let (result, origin) = (func.results(phi)[0], func.origin(phi));
        for index in 0..func.sources(phi).len() {
            let (pred, source) = (func.preds_in(graph, block)[index].block, func.sources(phi)[index]);
            if !source.is_undef()
                && !func
                    .producer(source)
                    .is_some_and(|inst| func[pred].insts[func.terminators_start(pred)..].contains(&inst))
            {
                let written = func.new_value(result.ty());
                self.writes.push((
                    pred,
                    graph == Graph::Logical,
                    func.new_inst(Opcode::COPY, &[written], &[source], origin),
                ));
                func.sources_mut(phi)[index] = written;
            }
        }
        let merged = func.new_value(result.ty());
        func.set_result(phi, 0, merged);
        func.new_inst(Opcode::COPY, &[result], &[merged], origin)
    }
}

/// Whether the instruction before index `at` makes the condition of the branch there, and no source of `copies`.
/// They then go before it, so that it can fuse with the branch.
fn follows_own_test(func: &Function, block: Block, at: usize, copies: &[Inst]) -> bool {
    let Some(&[test, branch]) = at.checked_sub(1).and_then(|before| func[block].insts.get(before..=at)) else {
        return false;
    };
    let reads_test =
        |inst: Inst| func.sources(inst).iter().any(|&source: &Operand| func.producer(source) == Some(test));
    let stands_alone = func.opcode(test) != Opcode::PARAMS && !edges::is_joined_to_previous(func, block, at - 1);
    stands_alone && reads_test(branch) && !copies.iter().copied().any(reads_test)
}
