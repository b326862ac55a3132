//! A wave: its registers, and its walk through the control-flow words.

use lanec_launch::Steps;
use lanec_r600_isa::limits::{FIRST_CLAUSE_TEMPORARY, LANES};
use lanec_r600_isa::{
    AluClause, Channel, ClauseOp, Component, Config, Control, Export, Flow, FlowOp, Gpr, Processor, Program, Statement,
};

use crate::Simulator;
use crate::alu::ClauseRun;
use crate::error::{Fault, Located, Rule};
use crate::memory::{Private, Resources};
use crate::shader::Output;
use crate::stack::{Mask, Stack};

/// One channel of a register, in every lane.
pub(crate) type Row = [u32; LANES];

/// What unwritten registers and memory hold, so that reading them shows.
pub(crate) const GARBAGE: u32 = 0xDEAD_BEEF;

/// The registers that a program declares.
pub(crate) struct Registers(Vec<[Row; 4]>);

impl Registers {
    pub(crate) fn is_temporary(&self, gpr: usize) -> bool {
        gpr >= self.0.len().max(FIRST_CLAUSE_TEMPORARY.into())
    }

    pub(crate) fn row(&mut self, gpr: usize, channel: Channel) -> Result<&mut Row, Fault> {
        let register =
            self.0.get_mut(gpr).ok_or(Fault::Broken(Rule::Register, "a register past the declared count"))?;
        Ok(&mut register[channel as usize])
    }

    pub(crate) fn get(&mut self, gpr: Gpr, channel: Channel, lane: usize) -> Result<u32, Fault> {
        Ok(self.row(gpr.0.into(), channel)?[lane])
    }

    /// What `component` takes from a register; `None` if it is masked.
    pub(crate) fn component(&mut self, gpr: Gpr, component: Component, lane: usize) -> Result<Option<u32>, Fault> {
        Ok(match component {
            Component::Channel(channel) => Some(self.get(gpr, channel, lane)?),
            Component::Zero => Some(0),
            Component::One => Some(1f32.to_bits()),
            Component::Masked => None,
        })
    }

    /// Sets an input, unless the program leaves its register undeclared.
    pub(crate) fn preload(&mut self, gpr: usize, lane: usize, values: &[u32]) {
        for (row, &value) in self.0.get_mut(gpr).into_iter().flatten().zip(values) {
            row[lane] = value;
        }
    }
}

/// Why a wave stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stop {
    Barrier,
    End,
}

pub(crate) struct Wave {
    /// Its place in the work-group.
    pub(crate) id: u32,
    pub(crate) processor: Processor,
    pub(crate) registers: Registers,
    pub(crate) stack: Stack,
    pub(crate) private: Private,
    pub(crate) killed: Mask,
    /// What lane 0 exported.
    pub(crate) outputs: Vec<Output>,
    next: usize,
}

impl Wave {
    pub(crate) fn new(id: u32, lanes: usize, processor: Processor, config: Config, simulator: &Simulator) -> Self {
        Self {
            id,
            processor,
            registers: Registers(vec![[[GARBAGE; LANES]; 4]; config.gprs.into()]),
            stack: Stack::new(Mask::MAX >> (LANES - lanes), processor, config.stack, simulator.strict),
            private: Private::new(config.scratch_dwords),
            killed: 0,
            outputs: Vec::new(),
            next: 0,
        }
    }

    /// Runs up to a barrier or the program's end.
    pub(crate) fn run(
        &mut self,
        program: &Program,
        resources: &mut Resources,
        steps: &mut Steps,
    ) -> Result<Stop, Located> {
        loop {
            let address = self.next;
            let here = |fault| (address, fault);
            let outside = || here(Fault::Broken(Rule::Stack, "control leaves the program"));
            let statement = program.statements.get(address).ok_or_else(outside)?;
            let count = 1 + statement.groups.len() + statement.fetches.len();
            steps.take(count as u64).map_err(|error| here(error.into()))?;
            self.next += 1;
            match statement.control {
                Control::Alu(clause) if self.alu_clause(address, &clause, statement, resources)? => {
                    return Ok(Stop::Barrier);
                }
                Control::Alu(_) => Ok(()),
                Control::Flow(flow) => self.flow(flow, statement, program, resources),
                Control::Export(export) => self.export(export),
                Control::Rat(rat) => self.rat(rat, resources),
                Control::Scratch(write) => self.write_scratch(write),
            }
            .map_err(here)?;
            if address + 1 == program.statements.len() && self.next > address {
                Rule::Stack.require(self.stack.is_empty(), "the program ends with the stack open").map_err(here)?;
                return Ok(Stop::End);
            }
        }
    }

    /// Returns whether the clause ended in a barrier.
    fn alu_clause(
        &mut self,
        address: usize,
        clause: &AluClause,
        statement: &Statement,
        resources: &mut Resources,
    ) -> Result<bool, Located> {
        let here = |fault| (address, fault);
        if clause.op == ClauseOp::PushBefore {
            self.stack.push_before_clause().map_err(here)?;
        }
        let effect = ClauseRun::new(self, clause, resources).run(&statement.groups)?;
        let breaks = effect.breaks || clause.op == ClauseOp::Break;
        let stack = &mut self.stack;
        stack.active &= !effect.failed;
        match clause.op {
            // AMD describes ALU_BREAK as a push, the clause, a break of the lanes that failed, and a pop.
            _ if breaks => stack.push().and_then(|()| stack.depart(effect.failed, true)).and_then(|_| stack.pop(1)),
            ClauseOp::PopAfter => stack.pop(1),
            ClauseOp::Pop2After => stack.pop(2),
            _ => Ok(()),
        }
        .map_err(here)?;
        Ok(effect.barrier)
    }

    fn flow(
        &mut self,
        flow: Flow,
        statement: &Statement,
        program: &Program,
        resources: &Resources,
    ) -> Result<(), Fault> {
        let target = flow.address as usize;
        let is = |address: usize, op: FlowOp| {
            let control = program.statements.get(address).map(|statement| statement.control);
            matches!(control, Some(Control::Flow(flow)) if flow.op == op)
        };
        let stack = &mut self.stack;
        let jumps = match flow.op {
            FlowOp::Nop | FlowOp::End | FlowOp::CallFetch => false,
            FlowOp::TextureClause | FlowOp::VertexClause => {
                return statement.fetches.iter().try_for_each(|fetch| self.fetch(fetch, resources));
            }
            FlowOp::WaitAck => {
                self.private.acknowledge();
                false
            }
            FlowOp::Push => stack.push().map(|()| false)?,
            FlowOp::Pop => stack.pop(flow.pops).map(|()| false)?,
            FlowOp::Jump | FlowOp::Else => {
                if flow.op == FlowOp::Else {
                    stack.invert()?;
                }
                let idle = stack.active == 0;
                stack.pop(if idle { flow.pops } else { 0 })?;
                idle
            }
            FlowOp::LoopStart => {
                Rule::Stack.require(is(target.wrapping_sub(1), FlowOp::LoopEnd), "LOOP_START misses its end")?;
                let idle = stack.active == 0;
                if !idle {
                    stack.start_loop()?;
                }
                idle
            }
            FlowOp::LoopEnd => {
                Rule::Stack.require(is(target.wrapping_sub(1), FlowOp::LoopStart), "LOOP_END misses its start")?;
                stack.end_loop()?
            }
            FlowOp::LoopBreak | FlowOp::LoopContinue => {
                Rule::Stack.require(is(target, FlowOp::LoopEnd), "a break or continue misses LOOP_END")?;
                let empty = !stack.depart(stack.active, flow.op == FlowOp::LoopBreak)?;
                if empty {
                    stack.unwind();
                }
                empty
            }
        };
        if jumps {
            self.next = target;
        }
        Ok(())
    }

    fn export(&mut self, export: Export) -> Result<(), Fault> {
        let finished = self.outputs.iter().any(|output| output.target == export.target && output.done);
        Rule::Clause.require(!finished, "an export follows the last of its kind")?;
        let mut values = [None; 4];
        for (value, component) in values.iter_mut().zip(export.swizzle) {
            *value = self.registers.component(export.gpr, component, 0)?.map(f32::from_bits);
        }
        if self.stack.active & !self.killed & 1 != 0 {
            self.outputs.push(Output { target: export.target, base: export.base, values, done: export.done });
        }
        Ok(())
    }
}
