//! Instruction selection.
//!
//! Every legal value is one dword, and an `i1` is 0 or all ones. A wider value is the list of its dwords, and a
//! narrower one has unspecified upper bits. What can be folded from the machine instructions alone is left to
//! [`Combine`](crate::Combine).

mod arithmetic;
mod constants;
mod frame;
mod global;
mod local;
mod shader;
mod survey;

pub(crate) use shader::OFFSET_BITS;

use lanec_ir::analysis::{Dominators, Loops};
use lanec_ir::{
    Block, Builder, Convention, Error, Function, Graph, Inst, Module, Opcode, Operand, OperandKind, Reg, Result, Space,
    Stage, Table, Type, Value,
};
use lanec_opt::analysis::KnownBits;
use lanec_opt::gpu::LocalLayout;
use lanec_r600_isa::{AluOp, Channel, Processor, limits};
use smallvec::SmallVec;

use crate::machine::{self, DWORD, GPR, GPR_UNITS, Kind, Op, alu, comparison_aux, constant, fact, in_channel};
use constants::Provenance;
use frame::Frame;
use survey::Survey;

/// The dwords of one value.
type Dwords = SmallVec<[Operand; 4]>;

/// How many times more often a loop's body is taken to run than what surrounds it.
const LOOP_TRIPS: f32 = 8.0;
/// The dwords of constant buffer 0 at which the launch's sizes lie (V29).
const GROUP_COUNTS: u32 = 0;
const GLOBAL_SIZES: u32 = 3;
const GROUP_SIZES: u32 = 6;

/// Turns legal, structured generic code into R600 instructions.
#[derive(Debug, Default)]
pub struct Select {
    /// For each generic value, where its dwords start in `dwords`.
    starts: Table<Value, u32>,
    dwords: Vec<Operand>,
    known: KnownBits,
    survey: Survey,
    provenance: Provenance,
    frame: Frame,
    dominators: Dominators,
    loops: Loops,
    output: Function,
}

impl Select {
    /// Runs the pass on a kernel or shader of `module`.
    pub fn run(&mut self, func: &mut Function, module: &Module, processor: Processor) -> Result<()> {
        func.expect_stage(Stage::Generic, "select")?;
        machine::expect_isa(func)?;
        self.survey.compute(func);
        if self.survey.has_symbols {
            let locals = LocalLayout::new(module, &[], &LocalLayout::variables_of(module, func), limits::LDS_BYTES)?;
            locals.apply(func);
            func.facts.set(fact::LDS_BYTES, locals.size().into());
        }
        self.analyse(func, module)?;

        let mut output = std::mem::take(&mut self.output);
        output.reset_from(func);
        output.copy_graph_from(func);
        output.reserve(func.size() * 5 / 4);
        output.stage = Stage::Selected;
        let is_kernel =
            module[func.symbol].as_function().is_some_and(|it| it.signature.convention == Convention::Kernel);
        let builder = Builder::new(&mut output, Block::ENTRY);
        let mut cx = Context { state: self, input: func, builder, processor, is_kernel, preloaded: Vec::new() };
        func.blocks().try_for_each(|block| cx.block(block))?;
        cx.finish();
        self.output = std::mem::replace(func, output);
        Ok(())
    }

    fn analyse(&mut self, func: &mut Function, module: &Module) -> Result<()> {
        self.starts.reset(func.value_bound(), 0);
        self.dwords.clear();
        self.dwords.reserve(func.size());
        self.known.compute(func, module);
        self.provenance.compute(func, module, &self.survey)?;
        self.frame.lay_out(func)?;
        if func.block_count() > 1 {
            self.dominators.compute(func, Graph::Linear);
            self.loops.compute(func, Graph::Linear, &self.dominators);
            func.blocks()
                .for_each(|block| func[block].frequency = LOOP_TRIPS.powi(self.loops.depth(block).min(32) as i32));
        }
        Ok(())
    }
}

/// The selection of one function.
struct Context<'a> {
    state: &'a mut Select,
    input: &'a Function,
    builder: Builder<'a>,
    processor: Processor,
    is_kernel: bool,
    /// The values that arrive in registers.
    preloaded: Vec<Operand>,
}

impl Context<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        let input = self.input;
        self.builder.block = block;
        self.builder.func[block].frequency = input[block].frequency;
        self.builder.func[block].insts.reserve(input[block].insts.len());
        for &generic in &input[block].phis {
            self.builder.origin = input.origin(generic);
            // Structuring makes a phi of whatever has to pass a join, and that may be a whole vector.
            let phi = |_| {
                let phi = self.builder.phi(block, DWORD);
                self.builder.func.result(phi)
            };
            let dwords: Dwords = (0..input.result(generic).ty().words()).map(phi).collect();
            self.define(input.result(generic), &dwords);
        }
        for &inst in &input[block].insts {
            self.builder.origin = input.origin(inst);
            self.instruction(inst)?;
        }
        Ok(())
    }

    /// Gives the phis their sources, and the function its inputs.
    fn finish(mut self) {
        for block in self.input.blocks() {
            for edge in 0..self.input.preds(block).len() {
                let sources = self.input[block].phis.iter().map(|&generic| self.input.sources(generic)[edge]);
                let dwords: SmallVec<[Operand; 8]> = sources.flat_map(|source| self.dwords(source)).collect();
                for (index, dword) in dwords.into_iter().enumerate() {
                    let phi = self.builder.func[block].phis[index];
                    self.builder.func.sources_mut(phi)[edge] = dword;
                }
            }
        }
        let origin = self.builder.func.origin(self.builder.func[Block::ENTRY].insts[0]);
        self.preloaded.sort_by_key(|input| input.reg());
        let params = self.builder.func.new_inst(Opcode::PARAMS, &self.preloaded, &[], origin);
        self.builder.func[Block::ENTRY].insts.insert(0, params);
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let opcode = func.opcode(inst);
        if let Some(result) = self.arithmetic(inst) {
            self.define(self.input.result(inst), &[result]);
            return Ok(());
        }
        match opcode {
            Opcode::LOAD | Opcode::STORE | Opcode::CMPXCHG => return self.access(inst),
            _ if opcode.is_atomic_update() => return self.access(inst),
            Opcode::COPY | Opcode::FREEZE | Opcode::BITCAST | Opcode::BUILD | Opcode::SPLIT => {
                return self.regroup(inst);
            }
            Opcode::SPACE_CAST => return self.space_cast(inst),
            Opcode::PARAMS => return self.parameters(inst),
            Opcode::LOCAL_ID | Opcode::GROUP_ID | Opcode::GROUP_SIZE | Opcode::GROUP_COUNT | Opcode::GLOBAL_SIZE => {
                self.launch_value(inst);
            }
            // The lanes of one wave are in step, and accesses that may alias stay in order.
            Opcode::BARRIER if self.is_one_wave() => {}
            Opcode::BARRIER => _ = self.builder.emit(alu(AluOp::GroupBarrier), &[], &[]),

            Opcode::FENCE => _ = self.builder.emit(Op::Fence.opcode(), &[], &[]),
            Opcode::LIFETIME_START | Opcode::LIFETIME_END | Opcode::PREFETCH => {}
            Opcode::JUMP | Opcode::UNREACHABLE => _ = self.builder.emit(opcode, &[], func.sources(inst)),
            Opcode::RETURN => _ = self.builder.emit(Opcode::RETURN, &[], &[]),
            Opcode::BRANCH => {
                let [condition, then, otherwise] = self.input.args(inst);
                let head = Op::Branch.opcode().with_aux(comparison_aux(AluOp::PredSetNeInt));
                self.builder.emit(head, &[], &[self.get(condition), constant(0), then, otherwise]);
            }
            Opcode::CALL => {
                return Err(self.unsupported(
                    "a call that cannot be inlined: it is recursive, indirect, or of a function without a body",
                ));
            }
            _ => match Kind::of(opcode) {
                Kind::Other(op) => return self.intrinsic(inst, op),
                _ => return Err(self.cannot_select(inst)),
            },
        }
        Ok(())
    }

    /// Whether no work-group has more work-items than a wave has lanes.
    fn is_one_wave(&self) -> bool {
        let launch = self.state.known.launch();
        let sizes = launch.group_size.iter().map(|&size| u64::from(size));
        let items = if launch.is_exact { sizes.fold(1, u64::saturating_mul) } else { sizes.max().unwrap_or(u64::MAX) };
        items <= limits::LANES as u64
    }

    fn unsupported(&self, what: &str) -> Error {
        Error::unsupported(self.builder.origin, format!("{} has no code for {what}", self.processor))
    }

    fn cannot_select(&self, inst: Inst) -> Error {
        let func = self.input;
        let ty = func.operands(inst).first().map(|operand| format!(" of {}", operand.ty())).unwrap_or_default();
        self.unsupported(&format!("`{}`{ty}", func.info(inst).name))
    }

    #[inline]
    fn define(&mut self, generic: Operand, dwords: &[Operand]) {
        if let Some(value) = generic.as_value() {
            self.state.starts[value] = self.state.dwords.len() as u32;
            self.state.dwords.extend_from_slice(dwords);
        }
    }

    /// The first dword of a generic operand.
    #[inline(always)]
    fn get(&self, generic: Operand) -> Operand {
        match (generic.as_value(), generic.kind()) {
            (Some(value), _) => self.state.dwords[self.state.starts[value] as usize],
            (_, OperandKind::Const) if generic.ty() == Type::I1 => {
                constant(0u32.wrapping_sub((generic == Operand::TRUE).into()))
            }
            (_, OperandKind::Const) => constant(generic.as_word(0).unwrap_or(0)),
            (_, OperandKind::Slot) => constant(self.state.frame.address(generic)),
            (_, OperandKind::Symbol) => generic.with_ty(Type::I32),
            _ => Operand::undef(Type::I32),
        }
    }

    /// All dwords of a generic operand.
    fn dwords(&self, generic: Operand) -> Dwords {
        let count = generic.ty().words() as usize;
        match generic.as_value() {
            Some(value) => self.state.dwords[self.state.starts[value] as usize..][..count].into(),
            None if generic.is_const() && count > 1 => {
                (0..count as u32).filter_map(|index| generic.as_word(index)).map(constant).collect()
            }
            None => Dwords::from_elem(self.get(generic), count),
        }
    }

    /// A new value for each dword of `generic`, which they then stand for.
    fn new_dwords(&mut self, generic: Operand) -> Dwords {
        let dwords: Dwords = (0..generic.ty().words()).map(|_| self.builder.func.new_value(DWORD)).collect();
        self.define(generic, &dwords);
        dwords
    }

    #[inline]
    fn alu(&mut self, op: AluOp, sources: &[Operand]) -> Operand {
        self.builder.op(alu(op), DWORD, sources)
    }

    /// `source` in a register, for what is not an ALU operation.
    fn in_register(&mut self, source: Operand) -> Operand {
        if source.is_value() { source } else { self.alu(AluOp::Mov, &[source]) }
    }

    /// The sources of the generic instruction that defines `operand`, if it has `opcode`.
    #[inline]
    fn made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<([Operand; N], lanec_ir::Flags)> {
        let func = self.input;
        func.producer_if(operand, opcode).map(|inst| (func.args(inst), func[inst].flags))
    }

    /// The same bits as other values.
    fn regroup(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let operands = func.operands(inst);
        let is_whole = |operand: &Operand| operand.ty().bits().is_multiple_of(32);
        if operands.len() > 2 && !operands.iter().all(is_whole) {
            return Err(self.cannot_select(inst));
        }
        let mut dwords: Dwords = func.sources(inst).iter().flat_map(|&source| self.dwords(source)).collect();
        if func.opcode(inst) == Opcode::FREEZE {
            dwords.iter_mut().filter(|dword| dword.is_undef()).for_each(|dword| *dword = constant(0));
        }
        let mut rest = dwords.as_slice();
        for &result in func.results(inst) {
            self.define(result, rest.split_off(..result.ty().words() as usize).unwrap_or_default());
        }
        Ok(())
    }

    /// There is no flat addressing: a flat pointer is a global one.
    fn space_cast(&mut self, inst: Inst) -> Result<()> {
        let (result, [source]) = (self.input.result(inst), self.input.args(inst));
        let is_apart = |operand: &Operand| matches!(operand.ty().space(), Space::LOCAL | Space::PRIVATE);
        if [result, source].iter().any(is_apart) && !source.is_const() && !source.is_undef() {
            return Err(self.unsupported("a flat pointer that may point into local or private memory"));
        }
        self.regroup(inst)
    }

    /// The value that arrives in `unit`.
    fn preloaded(&mut self, unit: u16) -> Operand {
        let reg = Reg::new(GPR, unit);
        let known = self.preloaded.iter().find(|input| input.reg() == Some(reg)).map(|input| input.plain());
        known.unwrap_or_else(|| {
            let value = self.builder.func.new_value(in_channel(Channel::of(unit.into())));
            self.preloaded.push(value.fixed(reg));
            value
        })
    }

    /// A shader's parameters arrive a register to each, from T0 on.
    fn parameters(&mut self, inst: Inst) -> Result<()> {
        for (index, &param) in self.input.results(inst).iter().enumerate() {
            let count = param.ty().words() as usize;
            if !self.state.survey.is_used(param) {
                self.define(param, &Dwords::from_elem(Operand::undef(Type::I32), count));
            } else if self.is_kernel
                || count > 4
                || param.ty().lane_bits() != 32
                || 4 * index + 4 > usize::from(GPR_UNITS) / 2
            {
                return Err(self
                    .unsupported("a parameter that is not up to four dwords in one of a shader's first 62 registers"));
            } else {
                let dwords: Dwords = (0..count).map(|channel| self.preloaded((4 * index + channel) as u16)).collect();
                self.define(param, &dwords);
            }
        }
        Ok(())
    }

    /// The local id arrives in T0 and the group id in T1 (V29).
    fn launch_value(&mut self, inst: Inst) {
        let axis = self.input.sources(inst)[0].as_const().unwrap_or(0) as u32;
        let value = match self.input.opcode(inst) {
            Opcode::LOCAL_ID => self.preloaded(axis as u16),
            Opcode::GROUP_ID => self.preloaded(4 + axis as u16),
            Opcode::GROUP_COUNT => constants::cached(0, GROUP_COUNTS + axis),
            Opcode::GLOBAL_SIZE => constants::cached(0, GLOBAL_SIZES + axis),
            _ => constants::cached(0, GROUP_SIZES + axis),
        };
        self.define(self.input.result(inst), &[value]);
    }

    fn access(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let (is_load, space) = (func.opcode(inst) == Opcode::LOAD, func[func[inst].access()].space);
        match space {
            Space::LOCAL => self.access_local(inst),
            Space::PRIVATE => self.access_private(inst),
            _ if is_load => self.load(inst, space),
            Space::GLOBAL | Space::FLAT => self.write_global(inst),
            _ => Err(self.unsupported(&format!("a write to address space {}", space.0))),
        }
    }
}
