//! Gives each instruction of the IR to the assembler, as the machine instructions that it stands for.

use cranelift_entity::EntityRef;
use lanec_arm_isa::{Condition, Element, Flags, Instruction, Op, float_immediate, reg};
use lanec_ir::{Block, Error, Function, Inst, Module, Opcode, Operand, OperandKind, Result, Table, Type};

use super::assembler::{Assembler, Label, Mark};
use super::relax::PC_AHEAD;
use super::text::TextAssembler;
use super::{Note, RelocationKind};
use crate::frame::{Frame, Progress, Saved};
use crate::inline::{Definitions, Expansion, fill_in};
use crate::late::{FlagLiveness, falls_through};
use crate::machine::{self, CORE_BANK, DOUBLE, condition_of, immediate, op_of, opcode, unit};
use crate::subtarget::{Features, Goal, Processor, Subtarget};

/// The usual size of an instruction of the IR, for guessing distances.
const TYPICAL_BYTES: u32 = 3;
/// A jump table reaches 128 KiB. No instruction of the IR takes 32 bytes with its literal, so it reaches this many.
const TABLE_REACH: u32 = 3000;

#[derive(Default)]
pub(super) struct Buffers {
    /// How many instructions, operands of jump tables included, come before each block.
    positions: Table<Block, u32>,
    /// For each instruction of the block at hand, whether the flags are live after it.
    flags_live: Vec<bool>,
    /// The jump that takes a table's entry on to each block that it cannot reach.
    trampolines: Table<Block, Option<Label>>,
    /// The module-level assembly that inline assembly last met, and the macros and equates that it defines.
    defined: (String, Definitions),
}

pub(super) fn function(
    func: &Function,
    module: &Module,
    subtarget: &Subtarget,
    flags: &FlagLiveness,
    buffers: &mut Buffers,
    assembler: &mut Assembler,
) -> Result<()> {
    buffers.positions.reset(func.block_count() + 1, 0);
    buffers.trampolines.reset(0, None);
    for block in func.blocks() {
        let length = func[block].insts.len() + func[block].insts.last().map_or(0, |&last| func.sources(last).len() / 4);
        buffers.positions[next(block)] = buffers.positions[block] + length as u32;
    }
    let mut expander = Expander {
        func,
        module,
        subtarget,
        buffers,
        assembler,
        condition: Condition::Always,
        flags: Flags::Keep,
        debugged: None,
    };
    let frame = Frame::of(func)?;
    let entries = module.source.is_some().then(|| frame.progress_by_block(func));
    for block in func.blocks() {
        if let Some(entries) = &entries {
            expander.note_frame(frame, entries[block].unwrap_or_default());
        }
        flags.after_each(func, block, &mut expander.buffers.flags_live);
        expander.block(block)?;
    }
    // A function needs an address of its own, even if it is never entered.
    if expander.assembler.fixed.is_empty() && func.block_count() == 1 && func.succs(Block::ENTRY).is_empty() {
        expander.assembler.push(Instruction::new(Op::UDF, &[machine::TRAP_CODE]))?;
    }
    expander.assembler.close_pool();
    Ok(())
}

fn next(block: Block) -> Block {
    Block::new(block.index() + 1)
}

fn label(block: Block) -> Label {
    Label::new(block.index())
}

struct Expander<'a> {
    func: &'a Function,
    module: &'a Module,
    subtarget: &'a Subtarget,
    buffers: &'a mut Buffers,
    assembler: &'a mut Assembler,
    /// The condition of the instruction at hand.
    condition: Condition,
    /// What it may do to the flags.
    flags: Flags,
    /// With debug information: the frame, and how much of it stands.
    debugged: Option<(Frame, Progress)>,
}

impl Expander<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        let func = self.func;
        // The Cortex-M85 fetches the start of a loop faster from a whole word.
        let aligns_loops = self.subtarget.processor == Processor::CortexM85 && self.subtarget.goal == Goal::Speed;
        let is_loop = |edge: &lanec_ir::Edge| edge.block == block || edge.block > block && func[block].frequency > 1.0;
        if aligns_loops && func.preds(block).iter().any(is_loop) {
            self.assembler.align(true);
        }
        if !func.preds(block).is_empty() {
            self.assembler.bind(label(block));
        }
        let mut in_bundle = false;
        for (index, &inst) in func[block].insts.iter().enumerate() {
            if !in_bundle {
                self.assembler.make_room(0);
            }
            in_bundle = func[inst].flags.contains(lanec_ir::Flags::JOINS_NEXT);
            if std::mem::replace(&mut self.assembler.origin, func.origin(inst)) != func.origin(inst)
                && self.debugged.is_some()
            {
                self.assembler.mark(Mark::Note(Note::Origin(func.origin(inst))), 0);
            }
            self.condition = condition_of(func, inst);
            self.flags = if self.buffers.flags_live[index] { Flags::Keep } else { Flags::Any };
            if self.two_way_branch(block, index).is_some() {
                break;
            }
            match self.debugged {
                None => self.inst(inst, block)?,
                Some((frame, progress)) => self.debugged_inst(inst, block, frame, progress)?,
            }
        }
        if !falls_through(func, block) {
            self.assembler.barrier(self.distance_to_barrier(block));
        }
        Ok(())
    }

    fn debugged_inst(&mut self, inst: Inst, block: Block, frame: Frame, progress: Progress) -> Result<()> {
        let loses_link = self.func.opcode(inst) == machine::CALL
            && frame.saved_registers(progress).all(|(saved, _)| saved != Saved::Core(reg::LR));
        if loses_link {
            self.assembler.mark(Mark::Note(Note::LinkLost(true)), 0);
        }
        self.inst(inst, block)?;
        if loses_link {
            self.assembler.mark(Mark::Note(Note::LinkLost(false)), 0);
        }
        self.note_frame(frame, frame.advance(progress, self.func, inst));
        Ok(())
    }

    fn note_frame(&mut self, frame: Frame, progress: Progress) {
        if self.debugged.replace((frame, progress)).is_some_and(|(_, before)| before != progress) {
            self.assembler.mark(Mark::Note(Note::Frame(progress)), 0);
        }
    }

    fn distance_to_barrier(&self, block: Block) -> u32 {
        let mut later = (block.index() + 1..self.func.block_count()).map(Block::new);
        let end = later.find(|&later| !falls_through(self.func, later)).unwrap_or(block);
        (self.buffers.positions[next(end)] - self.buffers.positions[next(block)]) * TYPICAL_BYTES
    }

    /// Takes the rest of `block` from `index` on, if that is a two-way branch with perhaps a compare with zero before
    /// it. The branch is turned round if it would go to the next block, and becomes `cbz` or `cbnz` if it can.
    #[inline]
    fn two_way_branch(&mut self, block: Block, index: usize) -> Option<()> {
        let func = self.func;
        let (compare, branch, jump) = match func[block].insts[index..] {
            [compare, branch, jump] => (Some(compare), branch, jump),
            [branch, jump] => (None, branch, jump),
            _ => return None,
        };
        if func.opcode(branch) != opcode(Op::B_COND) || func.opcode(jump) != Opcode::JUMP {
            return None;
        }
        let ([condition, taken], [otherwise]) = (func.args(branch), func.args(jump));
        let (mut condition, mut targets) =
            (Condition::from_operand(immediate(condition))?, [taken.as_block()?, otherwise.as_block()?]);
        if targets[0] == next(block)
            || targets[1] != next(block) && func[targets[1]].frequency > func[targets[0]].frequency
        {
            (condition, targets) = (condition.inverse(), [targets[1], targets[0]]);
        }
        let instruction = match compare {
            None => Instruction::new(Op::B_COND, &[condition as i32]),
            Some(compare) => {
                let op = [(Condition::Eq, Op::CBZ), (Condition::Ne, Op::CBNZ)]
                    .into_iter()
                    .find(|pair| pair.0 == condition)?
                    .1;
                let is_free =
                    self.condition == Condition::Always && !self.buffers.flags_live[index + 1] && targets[0] > block;
                let [tested, amount] =
                    (func.opcode(compare) == opcode(Op::CMP_IMM) && is_free).then(|| func.args(compare))?;
                Some(Instruction::new(op, &[unit(tested).into()]))
                    .filter(|cbz| immediate(amount) == 0 && cbz.encode().is_some())?
            }
        };
        self.assembler.refer(instruction, label(targets[0]));
        if targets[1] != next(block) {
            self.assembler.jump(label(targets[1]));
        }
        Some(())
    }

    fn instruction(&self, op: Op, operands: &[i32]) -> Instruction {
        Instruction { condition: self.condition, flags: self.flags, ..Instruction::new(op, operands) }
    }

    fn push(&mut self, op: Op, operands: &[i32]) -> Result<()> {
        self.assembler.push(self.instruction(op, operands))
    }

    fn inst(&mut self, inst: Inst, block: Block) -> Result<()> {
        let func = self.func;
        if let Some(op) = op_of(func.opcode(inst)) {
            return self.table_row(op, inst);
        }
        let sources = func.sources(inst);
        match (func.opcode(inst), func.results(inst), sources) {
            (Opcode::PARAMS | Opcode::UNREACHABLE, ..) => Ok(()),
            (Opcode::JUMP, _, &[target]) => {
                let target = target.as_block().ok_or_else(|| self.malformed(inst))?;
                if target != next(block) {
                    self.assembler.jump(label(target));
                }
                Ok(())
            }
            (machine::CONSTANT, &[result], &[value, ..]) => self.constant(result, value, inst),
            (machine::FLOAT_COMPARE, _, &[left, right, element, ..]) => {
                match right.reg() {
                    Some(_) => self.push(Op::FCMP, &[unit(left).into(), unit(right).into(), immediate(element)])?,
                    None => self.push(Op::FCMP_ZERO, &[unit(left).into(), immediate(element)])?,
                }
                self.push(Op::FMSTAT, &[])
            }
            (machine::CALL, _, &[callee, ..]) => self.transfer(callee, Op::BLX, Op::BL, RelocationKind::Call),
            (machine::TAIL_CALL, _, &[callee, ..]) => self.transfer(callee, Op::BX, Op::B, RelocationKind::Jump),
            (machine::RETURN, ..) => self.push(Op::BX, &[reg::LR.into()]),
            (machine::POP_RETURN, _, &[list, ..]) => self.push(Op::POP, &[immediate(list)]),
            (machine::TABLE_BRANCH, _, [index, targets @ ..]) => self.table_branch(unit(*index), targets, block),
            (machine::ASSEMBLY, ..) => self.inline_assembly(inst),
            _ => Err(self.malformed(inst)),
        }
    }

    #[cold]
    fn malformed(&self, inst: Inst) -> Error {
        Error::invalid(
            self.func.origin(inst),
            format!("`{}` cannot be encoded with these operands", self.func.info(inst).name),
        )
    }

    fn inline_assembly(&mut self, inst: Inst) -> Result<()> {
        let text = fill_in(self.func, self.module, inst)?;
        let (module_text, definitions) = &mut self.buffers.defined;
        if !text.is_empty() && *module_text != self.module.asm {
            *definitions = Definitions::of(&self.module.asm)?;
            module_text.clone_from(&self.module.asm);
        }
        let statements = Expansion::new(definitions, self.func.origin(inst)).run(&text)?;
        TextAssembler::new(self.assembler, self.module, self.subtarget.features).run(&statements)
    }

    #[inline]
    fn table_row(&mut self, op: Op, inst: Inst) -> Result<()> {
        let (mut instruction, target) =
            machine::instruction(self.func, inst, op).ok_or_else(|| self.malformed(inst))?;
        if instruction.flags == Flags::Keep || self.flags == Flags::Any {
            instruction.flags = self.flags;
        }
        match target {
            Some(target) => self.assembler.refer(instruction, label(target)),
            // `dls lr, lr` does nothing.
            None if op == Op::DLS && instruction.operands[1] == i32::from(reg::LR) => {}
            None => self.assembler.push(instruction)?,
        }
        Ok(())
    }

    fn transfer(&mut self, callee: Operand, indirect: Op, direct: Op, kind: RelocationKind) -> Result<()> {
        if callee.reg().is_some() || callee.is_undef() {
            return self.push(indirect, &[callee.reg().map_or(0, |reg| reg.unit().into())]);
        }
        let instruction = self.instruction(direct, &[callee.offset().wrapping_sub(PC_AHEAD as i32)]);
        self.assembler.push_relocated(instruction, kind, callee)
    }

    fn constant(&mut self, result: Operand, value: Operand, inst: Inst) -> Result<()> {
        let register = i32::from(unit(result));
        if !matches!(value.kind(), OperandKind::Const | OperandKind::Symbol | OperandKind::External) {
            return Err(self.malformed(inst));
        }
        if result.reg().is_some_and(|reg| reg.bank() != CORE_BANK) {
            return self.float_constant(register, result.ty(), value);
        }
        let bits = value.as_const().map(|bits| bits as i32);
        if let Some(bits) = bits {
            let short =
                [self.instruction(Op::MOV_IMM, &[register, bits]), self.instruction(Op::MVN_IMM, &[register, !bits])];
            if let Some(instruction) = short.into_iter().find(|instruction| instruction.encode().is_some()) {
                return self.assembler.push(instruction);
            }
        }
        if !self.subtarget.has(Features::EXECUTE_ONLY) {
            let load = self.instruction(Op::LDR_LITERAL, &[register]);
            self.assembler.load_literal(load, bits.map_or(value.with_ty(machine::POINTER), Operand::i32));
            return Ok(());
        }
        if let Some(bits) = bits {
            self.push(Op::MOVW, &[register, bits & 0xffff])?;
            return self.push(Op::MOVT, &[register, (bits as u32 >> 16) as i32]);
        }
        let addend = i16::try_from(value.offset()).map_err(|_| self.malformed(inst))? as u16;
        for (op, kind) in [(Op::MOVW, RelocationKind::LowHalf), (Op::MOVT, RelocationKind::HighHalf)] {
            self.assembler.push_relocated(self.instruction(op, &[register, addend.into()]), kind, value)?;
        }
        Ok(())
    }

    fn float_constant(&mut self, register: i32, class: Type, value: Operand) -> Result<()> {
        let element = match value.ty() {
            Type::F16 if self.subtarget.has(Features::FP16) && self.condition == Condition::Always => {
                Some(Element::F16)
            }
            Type::F32 if self.subtarget.has(Features::FP32) => Some(Element::F32),
            Type::F64 if self.subtarget.has(Features::FP64) => Some(Element::F64),
            _ => None,
        };
        if let (Some(element), Some(field)) = (element, value.as_float().and_then(float_immediate)) {
            return self.push(Op::FMOV_IMM, &[register, field.into(), element as i32]);
        }
        let (op, ty) =
            if class == DOUBLE { (Op::FLDR_DOUBLE_LITERAL, Type::I64) } else { (Op::FLDR_SINGLE_LITERAL, Type::I32) };
        let literal = value.as_const().map_or(value, |bits| Operand::constant(ty, bits));
        self.assembler.load_literal(self.instruction(op, &[register]), literal);
        Ok(())
    }

    /// A table holds short forward distances only, so it sends other entries to jumps that stand right behind it.
    fn table_branch(&mut self, index: u8, targets: &[Operand], block: Block) -> Result<()> {
        let Buffers { positions, trampolines, .. } = &mut *self.buffers;
        trampolines.grow(self.func.block_count(), None);
        let mut distant = Vec::new();
        let entries = targets.iter().filter_map(|target| target.as_block()).map(|target| {
            if target > block && positions[target] - positions[block] <= TABLE_REACH {
                return label(target);
            }
            *trampolines[target].get_or_insert_with(|| {
                distant.push(target);
                self.assembler.new_label()
            })
        });
        let entries: Box<[Label]> = entries.collect();
        self.assembler.make_room(2 * entries.len() as u32 + 4 * distant.len() as u32);
        self.assembler.table(index, entries)?;
        for target in distant {
            self.assembler.bind(trampolines[target].take().expect("a distant target has a trampoline"));
            self.assembler.jump(label(target));
        }
        Ok(())
    }
}
