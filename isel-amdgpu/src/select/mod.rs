//! Instruction selection: one sweep that writes a fresh function with machine opcodes.
//!
//! A value goes to the scalar unit when that unit has the operation and can read all its sources, so whatever
//! is in an SGPR is uniform by construction. Every `i1` is a lane mask whose inactive lanes are undefined.
//!
//! The result keeps the generic blocks and their one graph. A `branch` reads `scc` if it is uniform, else a
//! mask, and is left to [`LowerMasks`](crate::LowerMasks). Sources are whatever bank or constant they happen to
//! be, until [`Fit`](crate::Fit) has run. What is selected and turns out unused is left to the combiner.

mod address;
mod atomic;
mod boolean;
mod call;
mod control;
mod entry;
mod float;
mod integer;
pub(crate) mod intrinsic;
mod memory;
pub(crate) mod table;
mod values;
mod wave;
mod wide;

use crate::{
    Target,
    code::{Code, is_vector, modifiers},
};
use lanec_amdgpu_isa::{Controls, Op};
use lanec_ir::{
    Block, Builder, Error, Function, Graph, Head, Inst, LoopHints, Module, Opcode, Operand, Result, Stage, Type,
    UseCounts,
    analysis::{Dominators, Loops},
};
use lanec_opt::{
    analysis::KnownBits,
    gpu::{Lanes, Uniformity},
};
use smallvec::SmallVec;
use std::mem;
use table::Choice;

pub(crate) use values::PACK_LOW_HALVES;

/// Selects machine instructions for a function that is [legal](crate::legal_rules) and [in shape](crate::Shape).
#[derive(Debug, Default)]
pub struct Select {
    output: Function,
    dominators: Dominators,
    loops: Loops,
    uniformity: Uniformity,
    bits: KnownBits,
    uses: UseCounts,
    values: values::Values,
}

impl Select {
    /// Replaces `func` with its machine code.
    pub fn run(&mut self, func: &mut Function, module: &Module, target: &Target) -> Result<()> {
        func.expect_stage(Stage::Generic, "select")?;
        let declaration = crate::declaration(func, module)?;
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
        let lanes = Lanes::of(declaration, target.subtarget.wave.lanes());
        self.uniformity.compute(func, declaration, &self.dominators, &self.loops, lanes)?;
        self.bits.compute(func, module);
        self.uses.compute(func);
        self.values.start(func);

        self.output.reset_from(func);
        self.output.copy_graph_from(func);
        self.output.reserve(func.size() * 3 / 2);
        (self.output.stage, self.output.isa) = (Stage::Selected, &crate::ISA);
        for inner in self.loops.all() {
            let hints = &mut self.output[self.loops.header(inner)].hints;
            hints.set(LoopHints::DIVERGENT_EXIT, self.uniformity.has_divergent_exit(inner));
        }
        let entry = entry::Entry::new(func, module, declaration, target, &mut self.output)?;
        let mut selector = Selector {
            input: func,
            module,
            uniformity: &self.uniformity,
            bits: &self.bits,
            uses: &self.uses,
            values: &mut self.values,
            entry,
            addresses: address::Recent::default(),
            ahead: &[],
            decoded: None,
            code: Code::new(Builder::new(&mut self.output, Block::ENTRY), target.subtarget),
        };
        selector.function()?;
        mem::swap(func, &mut self.output);
        Ok(())
    }
}

/// The state of one sweep. Its methods take generic operands and give machine ones.
struct Selector<'a> {
    input: &'a Function,
    module: &'a Module,
    uniformity: &'a Uniformity,
    bits: &'a KnownBits,
    uses: &'a UseCounts,
    values: &'a mut values::Values,
    entry: entry::Entry,
    addresses: address::Recent,
    /// The instructions of the block that are still to come.
    ahead: &'a [Inst],
    /// The latest index that the block compares with many numbers, and a pair of registers with that bit set.
    decoded: Option<(Operand, Operand)>,
    code: Code<'a>,
}

impl Selector<'_> {
    fn function(&mut self) -> Result<()> {
        let input = self.input;
        for block in input.blocks() {
            self.enter(block);
            self.phis(block);
            self.ahead = &input[block].insts[..input.terminators_start(block)];
            while let Some(&inst) = self.ahead.split_off_first() {
                self.code.origin = input.origin(inst);
                if !self.uses.is_dead(input, inst) {
                    self.instruction(inst)?;
                }
            }
        }
        // Only now is every source of every phi known.
        for block in input.blocks() {
            self.enter(block);
            self.end_block(block)?;
        }
        self.prologue();
        Ok(())
    }

    fn enter(&mut self, block: Block) {
        self.code.block = block;
        self.addresses.clear();
        self.decoded = None;
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let input = self.input;
        let opcode = input.opcode(inst);
        let ty = input.sources(inst).first().map_or(Type::VOID, |source| source.ty());
        let selected = match opcode {
            Opcode::PARAMS => return self.params(inst),
            Opcode::CALL => return self.call(inst),
            Opcode::LOAD => return self.load(inst),
            Opcode::STORE => return self.store(inst),
            Opcode::LIFETIME_START | Opcode::LIFETIME_END | Opcode::PREFETCH => return Ok(()),
            _ if opcode == Opcode::CMPXCHG || opcode.is_atomic_update() => return self.atomic(inst),
            _ if !opcode.is_generic() => return self.intrinsic(inst),
            Opcode::COPY | Opcode::FREEZE | Opcode::BITCAST | Opcode::BUILD | Opcode::SPLIT => self.regroup(inst),
            Opcode::ICMP | Opcode::FCMP | Opcode::SELECT => self.boolean(inst),
            Opcode::TRUNC | Opcode::ZEXT | Opcode::SEXT => self.resize(inst),
            Opcode::SPACE_CAST => self.space_cast(inst),
            Opcode::FENCE | Opcode::BARRIER => self.synchronise(inst),
            Opcode::TRAP => self.trap(),
            _ => {
                let arithmetic = match ty {
                    Type::I1 => self.boolean(inst),
                    _ if ty.is_float() => self.float(inst),
                    _ if ty.bits() == 64 => self.wide(inst),
                    _ => self.integer(inst),
                };
                arithmetic.or_else(|| self.direct(inst)).or_else(|| self.launch(inst)).or_else(|| self.wave(inst))
            }
        };
        selected.ok_or_else(|| self.unsupported(inst))
    }

    fn unsupported(&self, inst: Inst) -> Error {
        let (name, processor) = (self.input.info(inst).name, self.code.target.processor.name());
        let on = self.input.sources(inst).first().map(|source| format!(" on {}", source.ty())).unwrap_or_default();
        Error::unsupported(self.input.origin(inst), format!("`{name}`{on} is not supported on {processor}"))
    }

    /// Selects an operation or a conversion that is one instruction.
    fn direct(&mut self, inst: Inst) -> Option<()> {
        let input = self.input;
        let (opcode, from, to) =
            (input.opcode(inst), input.sources(inst).first()?.ty(), input.results(inst).first()?.ty());
        let conversion = || table::CONVERSIONS.iter().find(|row| (row.0, row.1, row.2) == (opcode, from, to));
        let choice = table::direct(opcode, from).or_else(|| conversion().map(|row| row.3))?;
        let mut sources = SmallVec::<[Operand; 3]>::new();
        input.sources(inst).iter().for_each(|&source| sources.push(self.source(source)));
        let saturates = matches!(opcode, Opcode::UADD_SAT | Opcode::SADD_SAT | Opcode::USUB_SAT | Opcode::SSUB_SAT);
        let controls = if saturates { Controls::CLAMP } else { Controls::NONE };
        let mut result = self.choose(choice, inst, controls, &sources)?;
        // Integer work on a uniform number, such as the rest of a division, is better off in the scalar unit.
        if from.is_float() && to == Type::I32 && !self.uniformity.is_divergent(input.result(inst)) {
            result = self.code.in_scalar(result);
        }
        self.define(inst, result)
    }

    /// Emits one of `choice`, with the flags of `inst`.
    fn choose(&mut self, choice: Choice, inst: Inst, controls: Controls, sources: &[Operand]) -> Option<Operand> {
        let suits_scalar_unit = |&op: &Op| {
            self.code.has(op) && sources.iter().all(|&source| !is_vector(source) && modifiers(source).is_empty())
        };
        let op = choice.scalar.filter(suits_scalar_unit).unwrap_or(choice.vector);
        let head = Head::from(op).with_flags(self.input[inst].flags).with_aux(controls.to_bits());
        self.code.has(op).then(|| self.code.vector(head, sources))
    }

    /// The generic instruction that makes `operand`, with its first `N` sources, if it has `opcode`.
    fn made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<(Inst, [Operand; N])> {
        let producer = self.input.producer_if(operand, opcode)?;
        Some((producer, self.input.args(producer)))
    }
}
