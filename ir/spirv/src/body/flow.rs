//! Calls, blocks, phis and branches. A block is read only if a branch that was not folded away leads to it.

use crate::{
    ids::{Meaning, Scalars, not_a},
    limits,
    module::Reader,
    survey::BlockOutline,
    types::TypeId,
    words::Instruction,
};
use lanec_ir::{BRANCH_ODDS, Block, Error, Graph, LoopHints, Opcode, Operand, Result, Type, branch_odds};
use smallvec::SmallVec;
use spirv::{LoopControl, Op};

/// A block of SPIR-V, in one inlined copy of its function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Label {
    /// Where its code starts, once a branch leads there.
    entry: Option<Block>,
    /// The block that holds its terminator.
    exit: Option<Block>,
    /// The label that last branched to it, as an index into [`Ids::labels`](crate::ids::Ids::labels).
    last_source: usize,
    /// Whether no branch may lead to it any more: its turn has passed, and it heads no loop that was entered.
    is_closed: bool,
}

/// One inlined copy of a function.
#[derive(Debug)]
struct Frame<'a> {
    result: TypeId,
    /// Where its labels start in [`Ids::labels`](crate::ids::Ids::labels).
    first_label: usize,
    /// The label that is being read.
    label: usize,
    /// Each `OpPhi` with its block and the index there of its first phi. Their inputs are read last.
    phis: Vec<(Instruction<'a>, Block, usize)>,
    /// The unfinished blocks that return, with their results.
    returns: SmallVec<[(Block, Scalars); 1]>,
}

impl<'a> Reader<'a> {
    /// Appends the body of the function `id`, which `call` calls with `arguments`, and gives its results.
    pub(crate) fn inline(&mut self, call: &Instruction, id: u32, arguments: &[u32]) -> Result<Scalars> {
        let Some(Meaning::Function(index)) = self.ids.get(id) else { return Err(not_a(call, id, "a function")) };
        let outline = self.survey.functions[index as usize].clone();
        if outline.is_open {
            return Err(call.invalid("is recursive"));
        }
        if self.depth >= limits::NESTING {
            return Err(Error::limit(call.origin(), format!("calls may nest at most {} deep", limits::NESTING)));
        }
        (self.survey.functions[index as usize].is_open, self.depth) = (true, self.depth + 1);
        let function = Instruction::decode(self.words, outline.start)?;
        self.pass_arguments(call, &function, arguments)?;
        let (result, first_label) = (self.result_type(&function)?, self.ids.labels.len());
        for block in outline.blocks.clone() {
            let label = Instruction::decode(self.words, self.survey.blocks[block].start)?;
            self.ids.set(&label, label.arg(0)?, Meaning::Label(self.ids.labels.len() as u32))?;
            self.ids.labels.push(Label::default());
        }
        self.steps += outline.blocks.len();
        self.ids.labels[first_label].entry = Some(self.code.block);
        let mut frame = Frame { result, first_label, label: first_label, phis: Vec::new(), returns: SmallVec::new() };
        for (label, block) in (first_label..).zip(outline.blocks) {
            frame.label = label;
            self.block(self.survey.blocks[block], &mut frame)?;
        }
        self.fill_phis(&frame)?;
        self.ids.labels.truncate(first_label);
        (self.survey.functions[index as usize].is_open, self.depth) = (false, self.depth - 1);
        self.code.origin = call.origin();
        Ok(self.join_returns(frame))
    }

    fn pass_arguments(&mut self, call: &Instruction, function: &Instruction, arguments: &[u32]) -> Result<()> {
        let (mut inst, mut arguments) = (Instruction::decode(self.words, function.end())?, arguments.iter());
        while inst.op != Op::Label {
            if inst.op == Op::FunctionParameter {
                let &id = arguments.next().ok_or_else(|| call.invalid("passes too few arguments"))?;
                self.alias(&inst, id)?;
            }
            inst = Instruction::decode(self.words, inst.end())?;
            self.steps += 1;
        }
        if arguments.next().is_some() { Err(call.invalid("passes too many arguments")) } else { Ok(()) }
    }

    /// Makes the result of `inst` the same value or pointer as `id`.
    pub(super) fn alias(&mut self, inst: &Instruction, id: u32) -> Result<()> {
        match self.ids.get(id) {
            Some(pointer @ Meaning::Pointer(_)) => self.ids.set(inst, inst.arg(1)?, pointer),
            _ => self.scalars(inst, id).and_then(|scalars| self.define(inst, &scalars)),
        }
    }

    fn block(&mut self, outline: BlockOutline, frame: &mut Frame<'a>) -> Result<()> {
        let Label { entry, last_source, .. } = self.ids.labels[frame.label];
        let is_first = frame.label == frame.first_label;
        self.ids.labels[frame.label].is_closed = entry.is_none() || !outline.is_header || is_first;
        let Some(entry) = entry else { return Ok(()) };
        let only_source =
            (!is_first && !outline.is_header && self.code.func.preds(entry).len() == 1).then_some(last_source);
        self.code.block = entry;
        if let Some(source) = only_source {
            self.continue_from(source);
        }
        let (mut inst, mut in_phis) = (Instruction::decode(self.words, outline.start)?, !is_first);
        loop {
            inst = Instruction::decode(self.words, inst.end())?;
            self.start(&inst)?;
            match inst.op {
                Op::Phi if in_phis => self.phi(inst, only_source, frame)?,
                Op::Phi => return Err(inst.invalid("must stand at the start of a block other than the first")),
                Op::Label | Op::FunctionEnd => return Err(inst.invalid("follows a block that has no end")),
                Op::LoopMerge => {
                    let (control, hints) =
                        (LoopControl::from_bits_retain(inst.arg(2)?), &mut self.code.func[entry].hints);
                    hints.set(LoopHints::UNROLL, control.contains(LoopControl::UNROLL));
                    hints.set(LoopHints::NO_UNROLL, control.contains(LoopControl::DONT_UNROLL));
                }
                Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable => {
                    self.ids.labels[frame.label].exit = Some(self.code.block);
                    return self.terminator(&inst, frame);
                }
                Op::Line | Op::NoLine => {}
                _ => {
                    in_phis &= inst.op == Op::ExtInst;
                    self.instruction(&inst)?;
                }
            }
        }
    }

    /// Goes on in the block of the label `source`, if that only jumps to the current one, which is still empty.
    fn continue_from(&mut self, source: usize) {
        let func = &mut self.code.func;
        if let Some(from) =
            self.ids.labels[source].exit.take_if(|from| func.opcode(func.terminator(*from)) == Opcode::JUMP)
        {
            func[from].insts.pop();
            func.remove_edge(Graph::Linear, from, self.code.block);
            self.code.block = from;
        }
    }

    /// The index of the label `id`, if that is a reachable one of this function.
    fn label(&self, id: u32, frame: &Frame) -> Option<usize> {
        let Meaning::Label(index) = self.ids.get(id)? else { return None };
        Some(index as usize).filter(|index| (frame.first_label..self.ids.labels.len()).contains(index))
    }

    fn phi(&mut self, inst: Instruction<'a>, only_source: Option<usize>, frame: &mut Frame<'a>) -> Result<()> {
        if only_source.is_some() {
            let input = inst.rest(2).as_chunks().0.iter().find(|&&[_, from]| self.label(from, frame) == only_source);
            let &[value, _] = input.ok_or_else(|| inst.invalid("lacks a value for a block that leads to it"))?;
            return self.alias(&inst, value);
        }
        let (ty, block) = (self.result_type(&inst)?, self.code.block);
        self.steps += self.types[ty].scalars as usize * (inst.operands.len() + self.code.func.preds(block).len());
        self.start(&inst)?;
        frame.phis.push((inst, block, self.code.func[block].phis.len()));
        let scalars = self.new_phis(ty, block);
        self.define(&inst, &scalars)
    }

    fn new_phis(&mut self, ty: TypeId, block: Block) -> Scalars {
        self.generate(ty, |code, ty| {
            let phi = code.builder().phi(block, ty);
            code.func.result(phi)
        })
    }

    /// Makes the phis of `block` from index `first` on take `scalars` along the edge of this index.
    fn set_inputs(&mut self, block: Block, first: usize, edge: usize, scalars: &[Operand]) {
        for (index, &scalar) in (first..).zip(scalars) {
            let phi = self.code.func[block].phis[index];
            self.code.func.sources_mut(phi)[edge] = scalar;
        }
    }

    fn fill_phis(&mut self, frame: &Frame) -> Result<()> {
        for (inst, block, first) in &frame.phis {
            self.start(inst)?;
            let count = self.types[self.result_type(inst)?].scalars as usize;
            for &[value, from] in inst.rest(2).as_chunks().0 {
                let Some(from) = self.label(from, frame).and_then(|label| self.ids.labels[label].exit) else {
                    continue;
                };
                let Some(edge) = self.code.func.pred_index(Graph::Linear, from, *block) else { continue };
                // The address of a pointer is worked out before the branch.
                let terminator = self.code.func[from].insts.pop();
                self.code.block = from;
                let scalars = self.scalars(inst, value)?;
                self.code.func[from].insts.extend(terminator);
                inst.require(scalars.len() == count)?;
                self.set_inputs(*block, *first, edge, &scalars);
            }
        }
        Ok(())
    }

    /// Goes to where the caller continues, and gives the results there.
    fn join_returns(&mut self, mut frame: Frame) -> Scalars {
        if frame.returns.len() == 1 {
            let results;
            (self.code.block, results) = frame.returns.remove(0);
            return results;
        }
        let join = self.code.func.new_block();
        for &(block, _) in &frame.returns {
            self.code.block = block;
            self.code.builder().jump(join);
        }
        let results = self.new_phis(frame.result, join);
        frame.returns.iter().enumerate().for_each(|(edge, (_, scalars))| self.set_inputs(join, 0, edge, scalars));
        self.code.block = join;
        results
    }

    /// The block at which the label `id` starts, as the target of `branch`.
    fn target(&mut self, branch: &Instruction, id: u32, frame: &Frame) -> Result<Operand> {
        let index = self.label(id, frame).ok_or_else(|| not_a(branch, id, "a label"))?;
        let label = &mut self.ids.labels[index];
        if label.is_closed {
            return Err(branch.invalid("leads to the first block, or into the middle of a loop"));
        }
        label.last_source = frame.label;
        Ok(Operand::block(*label.entry.get_or_insert_with(|| self.code.func.new_block())))
    }

    fn jump(&mut self, branch: &Instruction, id: u32, frame: &Frame) -> Result<()> {
        let target = self.target(branch, id, frame)?;
        self.code.builder().terminate(Opcode::JUMP, &[target]);
        Ok(())
    }

    fn terminator(&mut self, inst: &Instruction, frame: &mut Frame) -> Result<()> {
        match inst.op {
            Op::Branch => self.jump(inst, inst.arg(0)?, frame)?,
            Op::BranchConditional => self.branch(inst, frame)?,
            Op::Switch => self.switch(inst, frame)?,
            Op::Unreachable => drop(self.code.builder().terminate(Opcode::UNREACHABLE, &[])),
            _ => {
                let results = if inst.op == Op::Return { Scalars::new() } else { self.scalars(inst, inst.arg(0)?)? };
                inst.require(results.len() == self.types[frame.result].scalars as usize)?;
                frame.returns.push((self.code.block, results));
            }
        }
        Ok(())
    }

    fn branch(&mut self, inst: &Instruction, frame: &Frame) -> Result<()> {
        let (condition, [then, otherwise]) = (self.scalar(inst, 0, |ty| ty == Type::I1)?, inst.args(1)?);
        if !condition.is_value() || then == otherwise {
            return self.jump(inst, if condition == Operand::TRUE { then } else { otherwise }, frame);
        }
        let sources = [condition, self.target(inst, then, frame)?, self.target(inst, otherwise, frame)?];
        let [taken, other] = inst.rest(3).first_chunk().map_or([0; 2], |weights| weights.map(u64::from));
        let odds = branch_odds(taken, other);
        self.code.builder().terminate(Opcode::BRANCH.with_aux(BRANCH_ODDS.set(0, odds.into())), &sources);
        Ok(())
    }

    fn switch(&mut self, inst: &Instruction, frame: &Frame) -> Result<()> {
        let (selector, default) = (self.scalar(inst, 0, Type::is_int)?, inst.arg(1)?);
        let literal_words = selector.ty().bits().div_ceil(u32::BITS) as usize;
        let case = |words: &[u32]| {
            let bits = words[..literal_words].iter().rfold(0, |high, &low| high << u32::BITS | u64::from(low));
            (Operand::constant(selector.ty(), bits), words[literal_words])
        };
        let mut cases: Vec<_> = inst.rest(2).chunks_exact(literal_words + 1).map(case).collect();
        if !selector.is_value() || cases.is_empty() {
            return self.jump(inst, cases.iter().find(|case| case.0 == selector).map_or(default, |case| case.1), frame);
        }
        cases.sort_by_key(|case| case.0.as_const());
        if cases.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err(inst.invalid("has two cases for one value"));
        }
        let mut sources = vec![selector, self.target(inst, default, frame)?];
        for (number, label) in cases {
            sources.extend([number, self.target(inst, label, frame)?]);
        }
        self.code.builder().terminate(Opcode::SWITCH, &sources);
        Ok(())
    }
}
