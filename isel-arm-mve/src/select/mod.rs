//! Instruction selection: legal generic code becomes a fresh function of Arm instructions.
//!
//! One sweep goes backwards, so that each instruction is met after all of its users. An instruction is selected only
//! if it has an effect or some user has asked for its result in a register. A user that folds a shift, an address or a
//! compare into itself simply does not ask.

mod arithmetic;
mod assembly;
mod bits;
mod calls;
mod carries;
mod choices;
mod compares;
mod conditions;
mod control;
mod flags;
mod float;
mod intrinsic;
mod memory;
mod passed_vectors;
mod passing;
mod returned;
mod values;

use cranelift_entity::packed_option::PackedOption;
use lanec_ir::{
    Block, Builder, Error, Function, Graph, Inst, Module, Opcode, Operand, Origin, Renames, Result, Stage, Table, Value,
};
use lanec_opt::analysis::KnownBits;

use crate::frame::Needs;
use crate::subtarget::Subtarget;
pub(crate) use memory::Address;
pub(crate) use values::NO_SHIFT;

/// The selection pass.
#[derive(Default)]
pub struct Select {
    output: Function,
    state: State,
}

/// What the selector knows of one generic value.
#[derive(Clone, Copy)]
struct Usage {
    uses: u32,
    block: Block,
    /// The machine value that holds it, once a user has asked. One of several words has consecutive values.
    home: PackedOption<Value>,
    /// For a carry or an overflow: the flags in which a user expects it.
    flags: PackedOption<Value>,
    /// For a value of several words: which of the first eight have been asked for.
    wanted_words: u8,
    feeds_phi: bool,
    /// For a narrow load: its user wants it sign-extended.
    wants_sign: bool,
}

impl Usage {
    fn new() -> Usage {
        Usage {
            uses: 0,
            block: Block::ENTRY,
            home: None.into(),
            flags: None.into(),
            wanted_words: 0,
            feeds_phi: false,
            wants_sign: false,
        }
    }
}

#[derive(Default)]
struct State {
    usage: Table<Value, Usage>,
    /// Homes that turned out to be other machine values.
    renames: Renames,
    known_bits: KnownBits,
    /// The instructions for the generic instruction at hand, in order.
    group: Vec<Inst>,
    /// Those for the rest of its block, last first.
    reversed: Vec<Inst>,
    /// The Q registers of parameters that users have asked for as they arrive.
    arrivals: Vec<passed_vectors::Arrival>,
}

/// The selection of one function.
pub(crate) struct Selector<'a> {
    pub input: &'a Function,
    pub output: &'a mut Function,
    pub module: &'a Module,
    pub subtarget: &'a Subtarget,
    state: &'a mut State,
    pub block: Block,
    /// The index in its block of the generic instruction at hand.
    pub position: usize,
    origin: Origin,
    needs: Needs,
    has_known_bits: bool,
    /// Whether some call may return twice, which rules out tail calls.
    calls_setjmp: bool,
    open_compare: Option<flags::OpenCompare>,
    /// The value that holds the return address, once something asks for it.
    return_address: Option<Operand>,
    /// The value that points at where results go, if they do not fit in registers.
    result_address: Option<Operand>,
}

impl Select {
    /// Replaces `func`, which has been legalised by [`legal_rules`](crate::legal_rules), with selected code.
    pub fn run(&mut self, func: &mut Function, module: &Module, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Generic, "select")?;
        self.output.reset_from(func);
        (self.output.stage, self.output.isa) = (Stage::Selected, crate::isa());
        self.output.reserve(func.size());
        let mut selector = Selector {
            input: func,
            output: &mut self.output,
            module,
            subtarget,
            state: &mut self.state,
            block: Block::ENTRY,
            position: 0,
            origin: Origin::UNKNOWN,
            needs: Needs::default(),
            has_known_bits: false,
            calls_setjmp: false,
            open_compare: None,
            return_address: None,
            result_address: None,
        };
        selector.survey();
        selector.copy_graph();
        func.blocks().rev().try_for_each(|block| selector.select_block(block))?;
        selector.needs.record(selector.output);
        self.state.renames.apply_to_all(&mut self.output);
        std::mem::swap(func, &mut self.output);
        Ok(())
    }
}

impl Selector<'_> {
    /// Counts uses, and finds what shapes the whole frame.
    fn survey(&mut self) {
        let (input, usage) = (self.input, &mut self.state.usage);
        usage.reset(input.value_bound(), Usage::new());
        self.state.renames.clear();
        self.state.arrivals.clear();
        for block in input.blocks() {
            for inst in input[block].phis_and_insts() {
                let opcode = input.opcode(inst);
                for value in input.source_values(inst) {
                    usage[value].uses += 1;
                    usage[value].feeds_phi |= opcode == Opcode::PHI;
                }
                for value in input.result_values(inst) {
                    usage[value].block = block;
                }
                self.needs.grows |= matches!(opcode, Opcode::ALLOCA | Opcode::STACK_RESTORE);
            }
        }
        self.calls_setjmp = input.calls.values().any(|site| site.flags.contains(lanec_ir::CallFlags::RETURNS_TWICE));
    }

    /// Gives the output the input's blocks, edges and phis. Each predecessor fills in its own sources later.
    fn copy_graph(&mut self) {
        let input = self.input;
        for block in input.blocks() {
            self.output.new_block();
            (self.output[block].frequency, self.output[block].hints) = (input[block].frequency, input[block].hints);
        }
        for block in input.blocks() {
            for edge in input.preds(block) {
                self.output.add_edge(Graph::Linear, edge.block, block);
            }
            for &phi in &input[block].phis {
                let result = input.result(phi);
                let class = self.class_of(result.ty());
                let copy = Builder { func: self.output, block, origin: input.origin(phi) }.phi(block, class);
                let home = self.output.result(copy).as_value();
                self.usage_mut(result).home = home.into();
            }
        }
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        let input = self.input;
        (self.block, self.open_compare) = (block, None);
        self.position = input[block].insts.len();
        while self.position > 0 {
            self.position -= 1;
            let inst = input[block].insts[self.position];
            if input.results(inst).iter().any(|&result| self.is_wanted(result)) || input.effects(inst).must_stay() {
                self.origin = input.origin(inst);
                self.select(inst).map_err(|error| error.or_at(input.origin(inst)))?;
                self.close_group();
            }
        }
        self.output[block].insts.extend(self.state.reversed.drain(..).rev());
        Ok(())
    }

    fn select(&mut self, inst: Inst) -> Result<()> {
        use Opcode as O;
        match self.input.opcode(inst) {
            _ if self.is_vector_work(inst) => return self.vector(inst),
            O::ADD | O::PTR_ADD => self.add(inst),
            O::SUB => self.subtract(inst),
            O::MUL => self.multiply(inst),
            O::UMULH | O::SMULH | O::UMUL_WIDE | O::SMUL_WIDE => self.multiply_wide(inst),
            O::AND | O::OR | O::XOR => self.logic(inst),
            O::SHL | O::LSHR | O::ASHR => self.shift(inst),
            O::FSHL | O::FSHR => self.rotate(inst),
            O::SMIN | O::SMAX | O::UMIN | O::UMAX => self.extreme(inst),
            O::UDIV | O::SDIV | O::ABS | O::SADD_SAT | O::SSUB_SAT | O::CTLZ | O::CTTZ | O::BSWAP | O::BITREVERSE => {
                self.simple_integer(inst)
            }
            O::UADD_OVERFLOW
            | O::SADD_OVERFLOW
            | O::USUB_OVERFLOW
            | O::SSUB_OVERFLOW
            | O::ADD_CARRY
            | O::SUB_BORROW => self.with_carry(inst),
            O::ICMP | O::FCMP => self.compare(inst),
            O::SELECT => self.choose(inst),
            O::TRUNC | O::ZEXT | O::SEXT => self.resize(inst),
            O::COPY | O::FREEZE | O::BITCAST | O::SPACE_CAST => self.reinterpret(inst),
            O::BUILD => self.build(inst),
            O::SPLIT => self.split(inst),
            O::LOAD => self.load(inst),
            O::STORE => self.store(inst),
            O::MEMCPY | O::MEMMOVE | O::MEMSET => self.block_operation(inst),
            O::FENCE | O::PREFETCH | O::TRAP | O::LIFETIME_START | O::LIFETIME_END => self.hint(inst),
            O::ALLOCA | O::STACK_SAVE | O::STACK_RESTORE | O::RETURN_ADDRESS | O::FRAME_ADDRESS => self.stack(inst),
            O::PARAMS => self.parameters(inst),
            O::CALL => return self.call(inst),
            O::RETURN => return self.leave(inst),
            O::ASM => return self.inline_assembly(inst),
            O::JUMP | O::BRANCH | O::SWITCH | O::UNREACHABLE => self.terminator(inst),
            opcode if opcode.is_generic() => return self.float(inst).ok_or_else(|| self.unsupported(inst)),
            _ => return self.intrinsic(inst),
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn unsupported(&self, inst: Inst) -> Error {
        let name = self.input.info(inst).name;
        let message = match self.input.operands(inst).first().map(|operand: &Operand| operand.ty()) {
            Some(ty) => {
                format!("`{name}` on {ty} is not supported on {} with these features", self.subtarget.processor.name())
            }
            None => format!("`{name}` is not supported on {} with these features", self.subtarget.processor.name()),
        };
        Error::unsupported(self.input.origin(inst), message)
    }
}
