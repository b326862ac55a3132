//! Runs one lane of a made-up function, selected or lowered, and notes what its instructions read.

use super::{
    machine::{CLOSE, FORK, MAKE, OPEN, SWAP},
    mix,
};
use crate::{
    operands::{clobbers, units_of},
    pieces::{is_copy_like, unit_bytes},
    slots::is_spill_slot,
};
use lanec_ir::{Block, Flags, Function, Graph, Inst, Opcode, Operand, Reg, Slot, Value};
use std::collections::HashMap;

const MOST_FORKS: u64 = 60;

/// The contents of a unit, unless they are undefined.
pub(super) type Word = Option<u64>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Value(Value, u16),
    Register(Reg),
    Slot(Slot, u16),
}

struct Lane<'a> {
    func: &'a Function,
    cells: HashMap<Cell, Word>,
    /// The number that it waits for, if it is not active.
    waits_for: Option<u64>,
    /// How many choices and new words have been drawn.
    draws: u64,
    trace: Vec<(Inst, Vec<Word>)>,
}

pub(super) fn execute(func: &Function, seed: u64) -> Vec<(Inst, Vec<Word>)> {
    let mut lane = Lane { func, cells: HashMap::new(), waits_for: None, draws: mix(seed), trace: Vec::new() };
    let (mut block, mut came_from, mut forks) = (Some(Block::ENTRY), [Block::ENTRY; 2], 0);
    while let Some(current) = block.filter(|_| forks < MOST_FORKS) {
        if lane.enter(current, came_from) {
            came_from[Graph::Logical as usize] = current;
        }
        came_from[Graph::Linear as usize] = current;
        for bundle in func[current].insts.chunk_by(|&inst, _| func[inst].flags.contains(Flags::JOINS_NEXT)) {
            lane.run(bundle);
        }
        forks += u64::from(func.opcode(func.terminator(current)) == FORK);
        block = lane.leave(current);
    }
    lane.trace
}

impl Lane<'_> {
    fn draw(&mut self) -> u64 {
        self.draws = self.draws.wrapping_add(1);
        mix(self.draws)
    }

    /// Runs the phis of `block`, and says whether the lane is active there.
    fn enter(&mut self, block: Block, came_from: [Block; 2]) -> bool {
        let func = self.func;
        let opens = |&inst: &Inst| func.opcode(inst) == OPEN && func.sources(inst)[0].as_const() == self.waits_for;
        let waits_for = self.waits_for;
        let is_active = waits_for.is_none() || func[block].insts.iter().any(opens);
        self.waits_for = waits_for.filter(|_| !is_active);
        let taken = func[block].phis.iter().filter_map(|&phi| {
            let graph = func.phi_graph(phi);
            let index = func.pred_index(graph, came_from[graph as usize], block)?;
            Some((func.results(phi)[0], self.read(func.sources(phi)[index])))
        });
        taken.collect::<Vec<_>>().into_iter().for_each(|(result, words)| self.write(result, words));
        self.waits_for = waits_for;
        is_active
    }

    fn leave(&mut self, block: Block) -> Option<Block> {
        let targets: Vec<Block> = self.func.targets(block).collect();
        let closes = self.func[block].insts.iter().any(|&inst| self.func.opcode(inst) == CLOSE);
        match targets.len() as u64 {
            0 => None,
            1 => Some(targets[0]),
            // A wave skips only code in which no lane is active.
            _ if closes => {
                Some(targets[usize::from(self.draw().is_multiple_of(2) && self.waits_for != self.first_wait(block))])
            }
            count => Some(targets[(self.draw() % count) as usize]),
        }
    }

    fn first_wait(&self, block: Block) -> Option<u64> {
        let close = self.func[block].insts.iter().find(|&&inst| self.func.opcode(inst) == CLOSE)?;
        self.func.sources(*close)[0].as_const()
    }

    fn cells(&self, operand: Operand) -> Vec<Cell> {
        let size = self.func.isa.class(operand.ty()).map_or(0, |class| class.size);
        let cell = |unit: u16| match (operand.as_value(), operand.as_slot(), operand.reg()) {
            (Some(value), ..) => Some(Cell::Value(value, operand.part_start() + unit)),
            (_, Some(slot), _) => {
                Some(Cell::Slot(slot, operand.offset() as u16 / unit_bytes(self.func.isa, operand) + unit))
            }
            (.., reg) => reg.map(|reg| Cell::Register(reg.plus(unit))),
        };
        (0..size).filter_map(cell).collect()
    }

    fn is_off(&self, operand: Operand) -> bool {
        self.waits_for.is_some() && self.func.isa.graph(operand.ty()) == Graph::Logical
    }

    fn read(&self, operand: Operand) -> Vec<Word> {
        let size = self.func.isa.class(operand.ty()).map_or(0, |class| class.size);
        match operand.as_const() {
            Some(number) => vec![Some(number); size.into()],
            None if operand.is_undef() || self.is_off(operand) => vec![None; size.into()],
            None => self.cells(operand).iter().map(|cell| self.cells.get(cell).copied().flatten()).collect(),
        }
    }

    fn write(&mut self, operand: Operand, words: Vec<Word>) {
        if !self.is_off(operand) {
            self.cells.extend(self.cells(operand).into_iter().zip(words));
        }
    }

    fn run(&mut self, bundle: &[Inst]) {
        let read = |&inst: &Inst| self.func.sources(inst).iter().flat_map(|&source| self.read(source)).collect();
        let all_words: Vec<Vec<Word>> = bundle.iter().map(read).collect();
        bundle.iter().zip(all_words).for_each(|(&inst, words)| self.finish(inst, words));
    }

    /// Carries out `inst`, whose sources held `words`.
    fn finish(&mut self, inst: Inst, mut words: Vec<Word>) {
        let (func, opcode) = (self.func, self.func.opcode(inst));
        let (results, sources) = (func.results(inst), func.sources(inst));
        let total = results.iter().map(|&result| self.cells(result).len()).sum();
        match opcode {
            Opcode::SPILL if is_spill_slot(func, sources[0]) => self.write(sources[0], self.read(sources[1])),
            Opcode::JUMP | Opcode::RELOAD | SWAP => {}
            _ if is_copy_like(opcode) => {}
            MAKE => words = vec![sources[0].as_const().map(mix); total],
            OPEN => self.waits_for = self.waits_for.filter(|&number| Some(number) != sources[0].as_const()),
            CLOSE => {
                let choice = sources[self.draw() as usize % sources.len()].as_const();
                self.waits_for = self.waits_for.or(choice);
            }
            _ => {
                let fresh = (0..total).map(|_| Some(self.draw())).collect();
                self.trace.push((inst, std::mem::replace(&mut words, fresh)));
            }
        }
        for &range in clobbers(func, inst) {
            let has_lanes =
                func.isa.classes.iter().any(|class| class.bank == range.start.bank() && class.graph == Graph::Logical);
            if self.waits_for.is_none() || !has_lanes {
                self.cells
                    .extend(units_of(range).map(|unit| (Cell::Register(Reg::new(range.start.bank(), unit)), None)));
            }
        }
        for &result in results {
            let rest = words.split_off(self.cells(result).len());
            self.write(result, std::mem::replace(&mut words, rest));
        }
    }
}
