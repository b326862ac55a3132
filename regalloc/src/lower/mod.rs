//! Leaving SSA: phis and copy-like instructions become plain copies between registers (P7).

mod registers;
mod sequence;

use crate::{
    Target,
    edges::{self, EdgeWriter},
    file::RegisterFile,
    operands::{is_dying, range_of},
    pieces::{bytes, is_copy_like, pieces, unit_bytes},
};
use lanec_ir::{Block, Builder, Edge, Error, Function, Graph, Inst, Opcode, Operand, OperandKind, Reg, Result, Stage};
use registers::LiveRegisters;

use sequence::{Sequencer, Surroundings, is_indirect_store, register_at};
use smallvec::SmallVec;

/// Copies for one edge go before a branch only if it has at most this many targets.
const HOISTING_SUCCESSORS: usize = 4;

/// Leaves SSA.
///
/// Every operand with a register becomes a plain register. Phis, `copy`, `parallel_copy`, `build` and `split`
/// become calls of [`Target::emit_copy`] and [`Target::emit_swap`], or nothing where the registers agree.
/// A critical edge is split only if it needs copies that cannot stand before the branch.
#[derive(Debug, Default)]
pub struct Lowerer {
    file: RegisterFile,
    sequencer: Sequencer,
    live: LiveRegisters,
    writer: EdgeWriter,
    /// The list of the block that is being rebuilt.
    old: Vec<Inst>,
    /// Whether some instruction had to be left until it is known which registers are free.
    has_leftovers: bool,
    /// The edges that need copies, each with its index among its successor's.
    busy_edges: Vec<(Graph, Block, Block, usize)>,
}

impl Lowerer {
    /// Takes `func` from allocated to lowered.
    pub fn run(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        func.expect_stage(Stage::Allocated, "lower")?;
        let _span = tracing::debug_span!("lower").entered();
        self.file.update(func, target);
        self.sequencer.reset(func.isa);
        self.writer.reset();
        self.has_leftovers = false;
        func.blocks().try_for_each(|block| self.lower_block(func, target, block))?;
        self.lower_phis(func, target)?;
        if self.has_leftovers {
            self.live.compute(func, &self.file);
            func.blocks().try_for_each(|block| self.lower_leftovers(func, target, block))?;
        }
        func.stage = Stage::Lowered;
        Ok(())
    }

    fn lower_block(&mut self, func: &mut Function, target: &dyn Target, block: Block) -> Result<()> {
        (0..func[block].phis.len()).for_each(|index| strip_values(func, func[block].phis[index]));
        let mut old = std::mem::take(&mut self.old);
        old.clear();
        old.append(&mut func[block].insts);
        for &inst in &old {
            if is_copy_like(func.opcode(inst)) {
                self.add_pieces(func, target, inst)?;
                self.emit_moves(&mut Builder { origin: func.origin(inst), func, block }, target)?;
            } else {
                strip_values(func, inst);
                self.has_leftovers |= is_indirect_store(func, inst);
                func[block].insts.push(inst);
            }
        }
        self.old = old;
        Ok(())
    }

    fn add_pieces(&mut self, func: &Function, target: &dyn Target, inst: Inst) -> Result<()> {
        let (isa, opcode) = (func.isa, func.opcode(inst));
        self.sequencer.clear();
        for piece in pieces(func, inst) {
            let (result, source) = (func.results(inst)[piece.result], func.sources(inst)[piece.source]);
            if is_dying(result) || source.is_undef() || result.is_absent() {
                continue;
            }
            let (mut to, mut from) = (as_register(result), as_register(source));
            let (whole, part, offset) = match opcode {
                Opcode::BUILD => (&mut to, source, piece.into),
                Opcode::SPLIT if source.reg().is_some() => (&mut from, result, piece.from),
                Opcode::SPLIT => return Err(Error::invalid(func.origin(inst), "only a register can be split")),
                _ => {
                    self.sequencer.add(isa, target, to, from);
                    continue;
                }
            };
            let unit = unit_bytes(isa, *whole);
            let start = whole.reg().map(|reg| reg.plus(offset / unit));
            if start == part.reg() {
                continue;
            }
            let is_alike = |reg: &Reg| isa.class(part.ty()).is_some_and(|class| class.bank == reg.bank());
            let alike = start.filter(is_alike).map(|reg| Operand::register(part.ty(), reg));
            *whole = alike.or_else(|| register_at(isa, start?, bytes(isa, part).div_ceil(unit))).ok_or_else(|| {
                Error::invalid(func.origin(inst), "no class has the register that a part of this tuple is in")
            })?;
            self.sequencer.add(isa, target, to, from);
        }
        Ok(())
    }

    /// Appends the sequencer's moves as copies or, if they form a cycle, as a `parallel_copy` for later.
    fn emit_moves(&mut self, builder: &mut Builder<'_>, target: &dyn Target) -> Result<()> {
        if self.sequencer.is_empty() {
            return Ok(());
        }
        let (results, sources): (SmallVec<[Operand; 4]>, SmallVec<[Operand; 4]>) =
            self.sequencer.moves().map(|each| (each.to, each.from)).unzip();
        if !self.sequencer.emit(builder, target, None)? {
            builder.emit(Opcode::PARALLEL_COPY, &results, &sources);
            self.has_leftovers = true;
        }
        Ok(())
    }

    fn lower_phis(&mut self, func: &mut Function, target: &dyn Target) -> Result<()> {
        self.busy_edges.clear();
        for to in func.blocks().filter(|&to| !func[to].phis.is_empty()) {
            for &graph in func.graphs() {
                let phis = edges::phis_on(func, graph, to);
                for (into, edge) in func.preds_in(graph, to).iter().enumerate() {
                    let moves = |&phi: &Inst| {
                        let source = func.sources(phi)[into];
                        !source.is_undef() && source.reg() != func.results(phi)[0].reg()
                    };
                    self.busy_edges.extend(phis.iter().any(moves).then_some((graph, edge.block, to, into)));
                }
            }
        }
        if self.busy_edges.iter().any(|&(graph, from, to, _)| may_hoist(func, graph, from, to, 1)) {
            self.live.compute(func, &self.file);
        }
        // Where copies go is settled first, while the blocks are those that the live registers are known for.
        let mut edges = std::mem::take(&mut self.busy_edges);
        edges.sort_by_key(|&(graph, from, ..)| (from, graph as u8));
        let mut jobs = Vec::with_capacity(edges.len());
        for group in edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let hoisted = group.iter().position(|&edge| self.is_worth_hoisting(func, target, edge));
            jobs.extend(group.iter().enumerate().map(|(index, &edge)| (edge, hoisted == Some(index))));
        }
        for (edge, is_hoisted) in jobs {
            self.lower_edge(func, target, edge, is_hoisted)?;
        }
        self.busy_edges = edges;
        func.blocks().for_each(|block| func[block].phis.clear());
        self.writer.finish(func);
        Ok(())
    }

    fn add_edge_moves(&mut self, func: &Function, target: &dyn Target, graph: Graph, to: Block, into: usize) {
        self.sequencer.clear();
        for &phi in func[to].phis.iter().filter(|&&phi| func.phi_graph(phi) == graph) {
            self.sequencer.add(func.isa, target, func.results(phi)[0], func.sources(phi)[into]);
        }
    }

    /// Whether the copies of a critical edge would do no harm before the branch, and cost less there.
    fn is_worth_hoisting(
        &mut self,
        func: &Function,
        target: &dyn Target,
        (graph, from, to, into): (Graph, Block, Block, usize),
    ) -> bool {
        if !may_hoist(func, graph, from, to, 1) {
            return false;
        }
        self.add_edge_moves(func, target, graph, to, into);
        let is_harmless = |edge: &Edge| {
            let live = self.live.on_edge(func, graph, *edge);
            !self.sequencer.moves().filter_map(|each| range_of(func.isa, each.to)).any(|range| live.overlaps(range))
        };
        may_hoist(func, graph, from, to, self.sequencer.moves().count())
            && func.succs_in(graph, from).iter().filter(|edge| edge.block != to).all(is_harmless)
    }

    fn lower_edge(
        &mut self,
        func: &mut Function,
        target: &dyn Target,
        edge: (Graph, Block, Block, usize),
        is_hoisted: bool,
    ) -> Result<()> {
        let (graph, from, to, into) = edge;
        self.add_edge_moves(func, target, graph, to, into);
        let isa = func.isa;
        let ranges = |side: fn(sequence::Move) -> Operand| -> SmallVec<[_; 8]> {
            self.sequencer.moves().filter_map(|each| range_of(isa, side(each))).collect()
        };
        let (written, read) = (ranges(|each| each.to), ranges(|each| each.from));
        let disturbs = |operand: Operand, is_result: bool| {
            let mut affected = written.iter().chain(read.iter().filter(|_| is_result));
            range_of(isa, operand).is_some_and(|range| affected.any(|other| other.overlaps(range)))
        };
        let (length, origin) = (func[from].insts.len(), func.origin(func.terminator(from)));
        self.emit_moves(&mut Builder { func, block: from, origin }, target)?;
        let code: SmallVec<[Inst; 8]> = func[from].insts.drain(length..).collect();
        if is_hoisted && edges::try_bottom(func, target, graph, from, &code, disturbs) {
            return Ok(());
        }
        self.writer.place(func, target, (graph, from, to), &code, disturbs)
    }

    /// Lowers the instructions of `block` that need a spare register.
    fn lower_leftovers(&mut self, func: &mut Function, target: &dyn Target, block: Block) -> Result<()> {
        let is_leftover = |&inst: &Inst| func.opcode(inst) == Opcode::PARALLEL_COPY || is_indirect_store(func, inst);
        if !func[block].insts.iter().any(is_leftover) {
            return Ok(());
        }
        let (mut live, old) = (self.live.live_out(func, block), std::mem::take(&mut func[block].insts));
        let stored = |inst: Inst| is_indirect_store(func, inst).then(|| func.sources(inst)[0].ty());
        let runs: Vec<&[Inst]> = old.chunk_by(|&a, &b| stored(a).is_some() && stored(a) == stored(b)).collect();
        for run in runs.into_iter().rev() {
            let (inst, length) = (run[0], func[block].insts.len());
            let mut builder = Builder { origin: func.origin(inst), func, block };
            let is_copy = builder.func.opcode(inst) == Opcode::PARALLEL_COPY;
            if is_copy {
                self.add_pieces(builder.func, target, inst)?;
            }
            let around = Surroundings { file: &self.file, live_after: &live, touched: &self.live.touched };
            if is_copy {
                self.sequencer.emit(&mut builder, target, Some(around))?;
            } else if is_indirect_store(builder.func, inst) {
                self.sequencer.emit_stores(&mut builder, target, run, around)?;
            } else {
                builder.keep(inst);
            }
            func[block].insts[length..].reverse();
            live.step_back(func, inst, drop);
        }
        func[block].insts.reverse();
        Ok(())
    }
}

#[inline]
fn as_register(operand: Operand) -> Operand {
    match (operand.kind(), operand.reg()) {
        (OperandKind::Value | OperandKind::Undef, Some(reg)) => {
            Operand::register(operand.ty(), reg).with_mods(operand.mods())
        }
        _ => operand,
    }
}

#[inline]
fn strip_values(func: &mut Function, inst: Inst) {
    func.operands_mut(inst).iter_mut().for_each(|operand| *operand = as_register(*operand));
}

/// Whether `count` copies for the edge from `from` to `to` would be better before its branch.
fn may_hoist(func: &Function, graph: Graph, from: Block, to: Block, count: usize) -> bool {
    (2..=HOISTING_SUCCESSORS).contains(&func.succs_in(graph, from).len())
        && (graph == Graph::Logical || edges::is_cheaper_hoisted(func, graph, from, to, count))
}
