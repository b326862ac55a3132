//! One work-item: its frames, and the instructions that steer it.

use super::{
    Datum, Interpreter, OutsideCall, Spaces, fault, memory,
    operation::{self, Data},
    wave,
};
use crate::{
    Align, Block, Error, Function, Graph, Inst, Opcode, Operand, OperandKind, Origin, ParamFlags, Result, Slot, Space,
    Symbol, Table, Type, Value, eval::Number,
};

/// The most private memory of one work-item.
const MAX_STACK_BYTES: u64 = 64 << 20;
/// How deeply calls may nest.
const MAX_FRAMES: usize = 10_000;

/// Why a work-item is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Ready,
    Barrier,
    /// Its next instruction is a wave operation.
    Wave,
    /// It has just gone round a loop.
    Loop,
    Done,
}

#[derive(Debug)]
pub(super) struct Frame {
    pub body: usize,
    pub block: Block,
    /// The place in `block` of the instruction that runs next, or that has made a call.
    pub next: usize,
    values: Table<Value, Datum>,
    slots: Table<Slot, u64>,
    stack_start: usize,
}

#[derive(Debug)]
pub(super) struct Item {
    /// Its place in its group.
    pub index: u32,
    pub local_id: [u32; 3],
    pub stop: Stop,
    pub frames: Vec<Frame>,
    /// The arguments of the function just entered, or in the end the results of the first.
    pub passed: Vec<Datum>,
    stack: Vec<u8>,
}

impl Item {
    pub fn new(index: u32, local_id: [u32; 3]) -> Self {
        Self { index, local_id, stop: Stop::Ready, frames: Vec::new(), passed: Vec::new(), stack: Vec::new() }
    }

    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a work-item that runs has a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a work-item that runs has a frame")
    }

    /// The first lane of a value or a constant, unless it is poison.
    #[inline]
    fn number(&self, operand: Operand) -> Option<Number> {
        operand.as_value().map_or_else(|| Number::of(operand), |value| self.frame().values[value].lanes[0].clone())
    }

    /// Gives `inst` its results, and moves past it.
    pub fn finish(&mut self, func: &Function, inst: Inst, results: impl IntoIterator<Item = Datum>) {
        let frame = self.frame_mut();
        for (value, datum) in func.result_values(inst).zip(results) {
            frame.values[value] = datum;
        }
        frame.next += 1;
    }

    fn allocate(&mut self, bytes: u64, align: Align, fresh_byte: u8) -> Result<u64> {
        // No object lies at offset 0, which some code takes for null.
        let start = align.round_up(self.stack.len().max(1) as u64);
        let end = Some(start.saturating_add(bytes)).filter(|&end| end <= MAX_STACK_BYTES);
        self.stack
            .resize(end.ok_or_else(|| Error::limit(Origin::UNKNOWN, "the stack has overflowed"))? as usize, fresh_byte);
        Ok(start)
    }
}

fn private_address(ty: Type, offset: u64) -> Datum {
    Datum::scalar(ty, memory::cast(offset, Space::PRIVATE, ty.space()))
}

impl<'a> Interpreter<'a> {
    /// The function that `item` is in, and the instruction that it runs next.
    pub(super) fn next_inst(&self, item: &Item) -> (&'a Function, Inst) {
        let func = self.bodies[item.frame().body].func;
        (func, func[item.frame().block].insts[item.frame().next])
    }

    pub(super) fn read(&self, item: &Item, operand: Operand) -> Datum {
        let (ty, frame) = (operand.ty(), item.frame());
        let offset = |start: u64| start.wrapping_add_signed(operand.offset().into());
        if let Some(value) = operand.as_value() {
            frame.values[value].clone()
        } else if let Some(slot) = operand.as_slot() {
            private_address(ty, offset(frame.slots[slot]))
        } else if let Some(symbol) = operand.as_symbol() {
            let home = self.module[symbol].as_variable().map_or(ty.space(), |variable| variable.space);
            Datum::scalar(ty, memory::cast(offset(self.globals.addresses[symbol]), home, ty.space()))
        } else if operand.kind() == OperandKind::Block {
            Datum::default()
        } else {
            Datum::splat(ty, Some(Number::of(operand).unwrap_or_else(|| Number::new(ty, 0))))
        }
    }

    /// Starts `function` in a new frame.
    pub(super) fn enter(
        &mut self,
        item: &mut Item,
        function: Symbol,
        mut arguments: Vec<Datum>,
        origin: Origin,
    ) -> Result<()> {
        let body = self
            .body_of
            .get(function)
            .copied()
            .flatten()
            .ok_or_else(|| Error::invalid(origin, "the function has no body"))?;
        let (func, stack_start) = (self.bodies[body].func, item.stack.len());
        let (given, taken) =
            (arguments.iter().map(|argument| argument.ty), func.params().iter().map(|param| param.ty()));
        if !given.take(func.params().len()).eq(taken) {
            return Err(Error::invalid(origin, "the arguments do not match the function's parameters"));
        } else if item.frames.len() == MAX_FRAMES {
            return Err(Error::limit(origin, format!("calls nest more than {MAX_FRAMES} deep")));
        }
        let declared = self.module.declaration(function);
        let params = declared.iter().flat_map(|declared| &declared.signature.params);
        for (param, argument) in params.zip(&mut arguments).filter(|(param, _)| param.flags.contains(ParamFlags::BYVAL))
        {
            let bytes = self.spaces(item).read(param.ty, argument.bits()?, param.size as usize)?;
            let copy = item.allocate(param.size.into(), param.align, self.fresh_byte)?;
            item.stack[copy as usize..].copy_from_slice(&bytes);
            *argument = private_address(param.ty, copy);
        }
        let mut slots = Table::filled(func.slots.len(), 0);
        for (slot, data) in &func.slots {
            slots[slot] = item.allocate(data.size.into(), data.align, self.fresh_byte)?;
        }
        let values = Table::filled(func.value_bound(), Datum::default());
        item.frames.push(Frame { body, block: Block::ENTRY, next: 0, values, slots, stack_start });
        item.passed = arguments;
        Ok(())
    }

    fn spaces<'s>(&'s mut self, item: &'s mut Item) -> Spaces<'s> {
        Spaces { globals: &mut self.globals, stack: &mut item.stack }
    }

    /// Runs `item` until it has to wait for others.
    pub(super) fn run_item(&mut self, item: &mut Item) -> Result<()> {
        let mut sources = Data::new();
        while item.stop == Stop::Ready {
            let (func, inst) = self.next_inst(item);
            self.steps.take(1).map_err(|limit| Error::limit(func.origin(inst), limit.to_string()))?;
            if let Some(result) = operation::evaluate_scalar(func, inst, |source| item.number(source)) {
                item.finish(func, inst, [result]);
                continue;
            }
            sources.clear();
            sources.extend(func.sources(inst).iter().map(|&source| self.read(item, source)));
            self.step(item, func, inst, &sources).map_err(|error| error.or_at(func.origin(inst)))?;
        }
        Ok(())
    }

    fn step(&mut self, item: &mut Item, func: &Function, inst: Inst, sources: &[Datum]) -> Result<()> {
        let ty = || func.result(inst).ty();
        match func.opcode(inst) {
            Opcode::PARAMS => {
                let arguments = std::mem::take(&mut item.passed);
                item.finish(func, inst, arguments);
            }
            Opcode::JUMP => self.go(item, func, func.sources(inst)[0]),
            Opcode::BRANCH => self.go(item, func, func.sources(inst)[if sources[0].bits()? != 0 { 1 } else { 2 }]),
            Opcode::SWITCH => {
                sources[0].bits()?;
                let case = (2..sources.len()).step_by(2).find(|&case| sources[case] == sources[0]);
                self.go(item, func, func.sources(inst)[case.unwrap_or(0) + 1]);
            }
            Opcode::RETURN => self.leave(item, sources),
            Opcode::UNREACHABLE | Opcode::TRAP => return Err(fault(format!("`{}` was reached", func.info(inst).name))),
            Opcode::CALL => self.make_call(item, func, inst, sources)?,
            Opcode::BARRIER => {
                item.finish(func, inst, []);
                item.stop = Stop::Barrier;
            }
            Opcode::ALLOCA => {
                let start = item.allocate(sources[0].bits()?, Align::of(sources[1].bits()?), self.fresh_byte)?;
                item.finish(func, inst, [private_address(ty(), start)]);
            }
            Opcode::STACK_SAVE => item.finish(func, inst, [private_address(ty(), item.stack.len() as u64)]),
            Opcode::STACK_RESTORE => {
                item.stack.truncate(memory::cast(sources[0].bits()?, sources[0].ty.space(), Space::PRIVATE) as usize);
                item.finish(func, inst, []);
            }
            Opcode::PREFETCH => item.finish(func, inst, []),
            Opcode::ASM if is_empty_assembly(func, inst) => item.finish(func, inst, []),
            opcode if wave::is_wave_operation(opcode) => item.stop = Stop::Wave,
            opcode if !opcode.is_generic() => self.call_outside(item, func, inst, func.info(inst).name, sources)?,
            opcode if (Opcode::LOCAL_ID..=Opcode::WAVE_SIZE).contains(&opcode) => {
                let dimension = sources.first().map_or(Ok(0), Datum::bits)?;
                item.finish(
                    func,
                    inst,
                    [Datum::scalar(ty(), self.launch_value(item, opcode, dimension as usize, ty()))],
                );
            }
            _ if func.accesses_of(inst).is_empty() => {
                item.finish(func, inst, operation::evaluate(func, inst, sources)?)
            }
            _ => {
                let results = self.spaces(item).access(func, inst, sources)?;
                item.finish(func, inst, results.into_iter().flatten());
            }
        }
        Ok(())
    }

    fn go(&self, item: &mut Item, func: &Function, target: Operand) {
        let (from, to) = (item.frame().block, target.as_block().expect("a branch names blocks"));
        let edge = func.pred_index(Graph::Linear, from, to).expect("a branch has an edge to each target");
        let incoming: Data = func[to].phis.iter().map(|&phi| self.read(item, func.sources(phi)[edge])).collect();
        func[to].phis.iter().zip(incoming).for_each(|(&phi, datum)| item.finish(func, phi, [datum]));
        (item.frame_mut().block, item.frame_mut().next) = (to, 0);
        if to <= from && self.bodies[item.frame().body].schedule.is_some() {
            item.stop = Stop::Loop;
        }
    }

    fn leave(&self, item: &mut Item, results: &[Datum]) {
        item.stack.truncate(item.frame().stack_start);
        item.frames.pop();
        if item.frames.is_empty() {
            (item.stop, item.passed) = (Stop::Done, results.to_vec());
        } else {
            let (caller, call) = self.next_inst(item);
            item.finish(caller, call, results.iter().cloned());
        }
    }

    fn make_call(&mut self, item: &mut Item, func: &Function, inst: Inst, sources: &[Datum]) -> Result<()> {
        if let Some(external) = func.sources(inst)[0].as_external() {
            return self.call_outside(item, func, inst, &func.externals[external], &sources[1..]);
        }
        let module = self.module;
        let callee =
            memory::function_at(module, sources[0].bits()?).ok_or_else(|| fault("the callee is no function"))?;
        match self.body_of[callee] {
            Some(_) => self.enter(item, callee, sources[1..].to_vec(), func.origin(inst)),
            None => self.call_outside(item, func, inst, &module[callee].name, &sources[1..]),
        }
    }

    fn call_outside(
        &mut self,
        item: &mut Item,
        func: &Function,
        inst: Inst,
        name: &str,
        arguments: &[Datum],
    ) -> Result<()> {
        let types: Vec<Type> = func.results(inst).iter().map(|result| result.ty()).collect();
        let memory = Spaces { globals: &mut self.globals, stack: &mut item.stack };
        let answer =
            self.outside.as_mut().and_then(|outside| outside(OutsideCall { name, arguments, results: &types, memory }));
        let results =
            answer.ok_or_else(|| Error::unsupported(Origin::UNKNOWN, format!("cannot interpret `{name}`")))??;
        if !results.iter().map(|result| result.ty).eq(types) {
            return Err(fault(format!("`{name}` gave results of the wrong types")));
        }
        item.finish(func, inst, results);
        Ok(())
    }
}

/// Whether inline assembly only holds the compiler back.
fn is_empty_assembly(func: &Function, inst: Inst) -> bool {
    func.results(inst).is_empty()
        && func[func[inst].call()].asm.as_ref().is_some_and(|asm| asm.template.trim().is_empty())
}
