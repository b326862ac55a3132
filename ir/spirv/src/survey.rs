//! One sweep over all functions before any is read: their blocks, and how they use variables.

use crate::{
    ids::{Meaning, not_a},
    module::Reader,
    types::Kind,
    words::Instruction,
};
use lanec_ir::{Block, EntityRef, Function, Graph, Result, Type};
use smallvec::SmallVec;
use spirv::Op;
use std::{collections::HashMap, ops::Range};

/// An array of fewer scalars is better kept in registers than read from a table.
const SMALLEST_TABLE: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockOutline {
    /// Where its `OpLabel` is.
    pub start: usize,
    /// Whether a block that is read after it branches to it.
    pub is_header: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct FunctionOutline {
    /// Where its `OpFunction` is.
    pub start: usize,
    /// Its reachable blocks in reverse post-order, in [`Survey::blocks`].
    pub blocks: Range<usize>,
    /// Whether it is being read, so that a call of it would be recursion.
    pub is_open: bool,
}

/// What is known of one id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Fact {
    #[default]
    None,
    /// A 64-bit integer, for which the literals of a switch take two words.
    Wide,
    /// A pointer into this variable, which may be a table.
    Into(u32),
}

/// What has been stored in an array variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stored {
    Nothing,
    Constant(u32),
    Anything,
}

#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub functions: Vec<FunctionOutline>,
    pub blocks: Vec<BlockOutline>,
    /// The pointers that `OpArrayLength` takes.
    pub measured: Vec<u32>,
    /// By id, as far as any has one.
    facts: Vec<Fact>,
    arrays: HashMap<u32, Stored>,
    /// Whether the module declares a 64-bit integer type.
    pub has_wide: bool,
}

impl Survey {
    /// The constant that is all that `variable` ever holds. Compilers write `const` arrays in this way.
    pub fn table(&self, variable: u32) -> Option<u32> {
        if let Stored::Constant(constant) = self.arrays.get(&variable)? { Some(*constant) } else { None }
    }

    #[inline]
    fn fact(&self, id: u32) -> Fact {
        self.facts.get(id as usize).copied().unwrap_or_default()
    }
}

/// The labels that a terminator names, with the literals of a switch taking `literal_words` each.
fn targets<'a>(inst: &Instruction<'a>, literal_words: usize) -> impl Iterator<Item = u32> + 'a {
    let (first, step, most) = match inst.op {
        Op::Branch => (0, 1, 1),
        Op::BranchConditional => (1, 1, 2),
        Op::Switch => (1, literal_words + 1, usize::MAX),
        _ => (0, 1, 0),
    };
    inst.rest(first).iter().copied().step_by(step).take(most)
}

impl<'a> Reader<'a> {
    /// Surveys the functions from the word `at` on.
    pub(crate) fn survey(&mut self, mut at: usize) -> Result<()> {
        let mut graph = Function::default();
        while at < self.words.len() {
            let inst = Instruction::decode(self.words, at)?;
            at = match inst.op {
                Op::Function => self.survey_function(&inst, &mut graph)?,
                Op::Line | Op::NoLine | Op::ExtInst => inst.end(),
                _ => return Err(inst.invalid("stands between functions")),
            };
        }
        Ok(())
    }

    /// Gives the place after the function's end.
    fn survey_function(&mut self, function: &Instruction<'a>, graph: &mut Function) -> Result<usize> {
        // Each label's id and place, and the last instruction of its block.
        let mut blocks: Vec<(u32, usize, Instruction)> = Vec::new();
        let mut inst = Instruction::decode(self.words, function.end())?;
        while inst.op != Op::FunctionEnd {
            match (inst.op, blocks.last_mut()) {
                (Op::Label, _) => blocks.push((inst.arg(0)?, inst.at, inst)),
                (Op::Branch | Op::BranchConditional | Op::Switch, Some(block)) => block.2 = inst,
                (Op::ArrayLength, _) => self.survey.measured.push(inst.arg(2)?),
                _ => {}
            }
            self.note_uses(&inst);
            inst = Instruction::decode(self.words, inst.end())?;
        }
        if blocks.is_empty() {
            return Err(function.unsupported("without a body"));
        }
        let first = self.survey.blocks.len();
        self.order_blocks(&blocks, graph)?;
        self.ids.set(function, function.arg(1)?, Meaning::Function(self.survey.functions.len() as u32))?;
        self.survey.functions.push(FunctionOutline {
            start: function.at,
            blocks: first..self.survey.blocks.len(),
            is_open: false,
        });
        Ok(inst.end())
    }

    fn order_blocks(&mut self, blocks: &[(u32, usize, Instruction)], graph: &mut Function) -> Result<()> {
        graph.reset(graph.symbol, graph.isa);
        let mut by_id: Vec<(u32, Block)> = blocks.iter().map(|&(id, ..)| (id, graph.new_block())).collect();
        by_id.sort_unstable();
        for (from, (_, _, last)) in graph.blocks().zip(blocks) {
            let is_wide = last.op == Op::Switch && self.is_wide(last.arg(0)?);
            for id in targets(last, if is_wide { 2 } else { 1 }) {
                let index = by_id.binary_search_by_key(&id, |&(id, _)| id).map_err(|_| not_a(last, id, "a label"))?;
                graph.add_edge(Graph::Linear, from, by_id[index].1);
            }
        }
        let mut is_read: SmallVec<[bool; 64]> = SmallVec::from_elem(false, blocks.len());
        let order = graph.reverse_postorder();
        let is_reachable = order.iter().fold(is_read.clone(), |mut is_reachable, block| {
            is_reachable[block.index()] = true;
            is_reachable
        });
        for block in order {
            let comes_later = |from: Block| is_reachable[from.index()] && !is_read[from.index()];
            let is_header = graph.preds(block).iter().any(|edge| comes_later(edge.block));
            self.survey.blocks.push(BlockOutline { start: blocks[block.index()].1, is_header });
            is_read[block.index()] = true;
        }
        Ok(())
    }

    fn is_wide(&self, id: u32) -> bool {
        let is_constant =
            matches!(self.ids.get(id), Some(Meaning::Value { ty, .. }) if self.types[ty].lane == Type::I64);
        is_constant || self.survey.fact(id) == Fact::Wide
    }

    fn set_fact(&mut self, id: u32, fact: Fact) {
        if (id as usize) < self.ids.bound() {
            self.survey.facts.resize(self.survey.facts.len().max(id as usize + 1), Fact::None);
            self.survey.facts[id as usize] = fact;
        }
    }

    /// Notes that `inst`, an `OpVariable`, may be a table.
    pub(crate) fn note_variable(&mut self, inst: &Instruction) {
        let Ok(ty) = self.pointee(inst).map(|ty| self.types[ty]) else { return };
        if let (Kind::Array { .. }, SMALLEST_TABLE.., &[_, id, _, ref initial @ ..]) =
            (ty.kind, ty.scalars, inst.operands)
        {
            self.set_fact(id, Fact::Into(id));
            self.survey.arrays.insert(id, Stored::Nothing);
            initial.iter().for_each(|&constant| self.note_store(id, Some(constant)));
        }
    }

    #[inline]
    fn note_uses(&mut self, inst: &Instruction) {
        if let [ty, id, ..] = *inst.operands
            && self.survey.has_wide
            && self.ids.as_type(ty).is_some_and(|ty| self.types[ty].lane == Type::I64)
        {
            self.set_fact(id, Fact::Wide);
        }
        match (inst.op, inst.operands) {
            (Op::Variable, _) => self.note_variable(inst),
            _ if self.survey.arrays.is_empty() => {}
            (Op::Load | Op::Line, _) => {}
            (Op::AccessChain | Op::InBoundsAccessChain, &[_, id, base, ..]) => {
                if let into @ Fact::Into(_) = self.survey.fact(base) {
                    self.set_fact(id, into);
                }
            }
            (Op::Store, &[pointer, value, ..]) => {
                self.note_store(pointer, Some(value));
                self.note_store(value, None);
            }
            // A literal that looks like such a pointer only costs the table.
            (_, operands) => operands.iter().for_each(|&id| self.note_store(id, None)),
        }
    }

    /// Notes that `value`, or anything at all, is stored through `pointer`.
    fn note_store(&mut self, pointer: u32, value: Option<u32>) {
        let Fact::Into(variable) = self.survey.fact(pointer) else { return };
        let constant =
            value.filter(|&value| pointer == variable && matches!(self.ids.get(value), Some(Meaning::Value { .. })));
        let new = constant.map_or(Stored::Anything, Stored::Constant);
        self.survey
            .arrays
            .entry(variable)
            .and_modify(|old| *old = if *old == Stored::Nothing || *old == new { new } else { Stored::Anything });
    }
}
