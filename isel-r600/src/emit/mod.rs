//! Packing lowered code into groups and clauses, and encoding it (V26).

mod flow;
mod memory;
mod pack;

use lanec_ir::{
    Block, Convention, Error, Flags, Function, Inst, Module, Opcode, Operand, OperandKind, Origin, Result, Stage,
    Symbol,
};
use lanec_r600_isa::limits::{FIRST_CLAUSE_TEMPORARY, GPRS, STACK_ENTRY_ELEMENTS};
use lanec_r600_isa::{Channel, Config, Control, Flow, FlowOp, Gpr, Processor, ShaderKind};

use crate::machine::{self, FRAME, GPR, Kind, MASKED, Modified, Op, TEMPORARY, fact, width};
use flow::Nesting;
use memory::FetchClause;
use pack::AluClause;

/// The machine code of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// Its declaration.
    pub symbol: Symbol,
    /// The control-flow words, the fetch clauses and the ALU clauses.
    pub bytes: Vec<u8>,
    /// The offsets of the literals to which a constant's address is to be added.
    pub relocations: Vec<(u32, Symbol)>,
    /// What it needs of the hardware.
    pub config: Config,
    /// How many control-flow words, fetches and ALU operations it has.
    pub instructions: u32,
    /// How many ALU groups.
    pub alu_groups: u32,
    /// How many values it writes to scratch memory for want of registers.
    pub spills: u32,
}

/// Encodes a function that has been [flattened](crate::Flatten) and [expanded](crate::ExpandSlots).
///
/// Instructions are packed in their order: each joins the open group if it depends on nothing there and fits, and
/// the open clause likewise. So any order gives correct code, and the scheduler's gives the groups that it planned.
#[derive(Debug, Default)]
pub struct Emitter {
    /// Clause addresses count from the first clause of their kind until the end.
    controls: Vec<Control>,
    fetch_words: Vec<u64>,
    alu_words: Vec<u64>,
    /// Each literal that is an address, as an index of dwords into `alu_words`.
    relocations: Vec<(u32, Symbol)>,
    nesting: Nesting,
}

/// Where each bank lies in the hardware's registers.
#[derive(Clone, Copy)]
struct Placement {
    frame: u8,
    temporaries: u8,
    /// How many the function declares.
    gprs: u8,
}

impl Placement {
    /// With `lasting_temporaries`, ordinary registers stand in for the clause temporaries.
    fn new(func: &Function, lasting_temporaries: bool) -> Result<Self> {
        let operands = func[Block::ENTRY].insts.iter().flat_map(|&inst| func.operands(inst));
        let end = |operand: &Operand| {
            let reg = operand.reg().filter(|reg| reg.bank() == GPR && !operand.has(MASKED))?;
            Some(u64::from(reg.unit()) + width(operand.ty()) as u64)
        };
        let allocated = operands.filter_map(end).max().unwrap_or(0).div_ceil(4).max(1);
        let gprs = allocated.saturating_add(func.facts.get(fact::FRAME_REGISTERS).unwrap_or(0));
        if gprs > FIRST_CLAUSE_TEMPORARY.into() {
            return Err(Error::invalid(Origin::UNKNOWN, "the registers and the frame do not fit in the register file"));
        }
        let (frame, gprs) = (allocated as u8, gprs as u8);
        Ok(match lasting_temporaries {
            true => Self { frame, temporaries: gprs, gprs: gprs + (GPRS - FIRST_CLAUSE_TEMPORARY) },
            false => Self { frame, temporaries: FIRST_CLAUSE_TEMPORARY, gprs },
        })
    }

    #[inline]
    fn locate(&self, operand: Operand) -> Option<(Gpr, Channel)> {
        let reg = operand.reg().filter(|_| operand.kind() == OperandKind::Reg)?;
        let first = match reg.bank() {
            TEMPORARY => self.temporaries,
            FRAME => self.frame,
            _ => 0,
        };
        let number = u16::from(first) + reg.unit() / 4;
        (number < GPRS.into()).then(|| (Gpr(number as u8), Channel::of(reg.unit().into())))
    }
}

/// The emission of one function.
struct Emission<'a> {
    out: &'a mut Emitter,
    func: &'a Function,
    processor: Processor,
    placement: Placement,
    origin: Origin,
    alu: AluClause,
    fetch: FetchClause,
    /// Whether a scratch write may be unacknowledged.
    is_writing: bool,
    /// Whether a clause reads a temporary that an earlier clause wrote.
    temporaries_escape: bool,
    /// The last clause that has a barrier or changes the execute mask. No pop joins it, and it is never run idly.
    last_special: Option<usize>,
    kills: bool,
    operations: u32,
    groups: u32,
}

impl Emitter {
    /// Encodes `func`, a kernel or shader of `module`.
    pub fn run(&mut self, func: &Function, module: &Module, processor: Processor) -> Result<Code> {
        func.expect_stage(Stage::Lowered, "emit")?;
        machine::expect_isa(func)?;
        if func.block_count() != 1 {
            return Err(Error::invalid(
                module[func.symbol].origin,
                "a function must be flattened before it is emitted",
            ));
        }
        let kind = match module[func.symbol].as_function().map(|declaration| declaration.signature.convention) {
            Some(Convention::PixelShader) => ShaderKind::Pixel,
            Some(Convention::VertexShader) => ShaderKind::Vertex,
            Some(Convention::GeometryShader) => ShaderKind::Geometry,
            _ => ShaderKind::Compute,
        };
        let emission = self.pack(func, processor, kind, false)?;
        // The allocator's copies can split a clause that the scheduler planned whole.
        if emission.temporaries_escape {
            self.pack(func, processor, kind, true)?.encode(kind)
        } else {
            emission.encode(kind)
        }
    }

    fn pack<'a>(
        &'a mut self,
        func: &'a Function,
        processor: Processor,
        kind: ShaderKind,
        lasting: bool,
    ) -> Result<Emission<'a>> {
        self.controls.clear();
        self.fetch_words.clear();
        self.alu_words.clear();
        self.alu_words.reserve(func[Block::ENTRY].insts.len() * 3 / 2);
        self.relocations.clear();
        self.nesting.clear();
        let mut emission = Emission {
            out: self,
            func,
            processor,
            placement: Placement::new(func, lasting)?,
            origin: Origin::UNKNOWN,
            alu: AluClause::new(processor, 0),
            fetch: FetchClause::default(),
            is_writing: false,
            temporaries_escape: false,
            last_special: None,
            kills: false,
            operations: 0,
            groups: 0,
        };
        if kind == ShaderKind::Vertex {
            emission.call_fetch_shader();
        }
        for bundle in func[Block::ENTRY].insts.chunk_by(|&inst, _| func[inst].flags.contains(Flags::JOINS_NEXT)) {
            emission.origin = func.origin(bundle[0]);
            emission.instruction(bundle)?;
        }
        emission.end_program()?;
        Ok(emission)
    }
}

impl Emission<'_> {
    fn instruction(&mut self, bundle: &[Inst]) -> Result<()> {
        let inst = bundle[0];
        match Kind::of(self.func.opcode(inst)) {
            Kind::Alu(_) => self.pack_bundle(bundle),
            _ if bundle.len() > 1 => Err(self.invalid("only ALU operations can be bundled")),
            Kind::Other(op @ (Op::Fetch | Op::ReadScratch | Op::Sample)) => self.fetch(inst, op),
            Kind::Other(op @ (Op::Rat | Op::WriteScratch | Op::Export)) => self.write(inst, op),
            Kind::Other(Op::EndClause | Op::Fence) => {
                self.close_alu_clause();
                Ok(())
            }
            Kind::Other(op) => self.flow(op),
            Kind::Generic
                if matches!(self.func.opcode(inst), Opcode::PARAMS | Opcode::RETURN | Opcode::UNREACHABLE) =>
            {
                Ok(())
            }
            Kind::Generic => Err(self.invalid("this instruction must be expanded before it is emitted")),
        }
    }

    fn invalid(&self, message: &str) -> Error {
        Error::invalid(self.origin, message)
    }

    fn register(&self, operand: Operand) -> Result<(Gpr, Channel)> {
        self.placement.locate(operand).ok_or_else(|| self.invalid("an operand is not a register"))
    }

    /// Closes whichever clause is open.
    fn close_clauses(&mut self) {
        self.close_fetch_clause();
        self.close_alu_clause();
    }

    fn push_flow(&mut self, op: FlowOp) -> usize {
        self.out.controls.push(Control::Flow(Flow::new(op)));
        self.out.controls.len() - 1
    }

    fn encode(self, kind: ShaderKind) -> Result<Code> {
        let Emitter { controls, fetch_words, alu_words, relocations, nesting } = &*self.out;
        let fetch_start = controls.len().next_multiple_of(2);
        let alu_start = fetch_start + fetch_words.len();
        let stack = u8::try_from(nesting.peak().div_ceil(STACK_ENTRY_ELEMENTS));
        let stack = stack.map_err(|_| Error::limit(self.origin, "control flow nests deeper than the stack allows"))?;
        if alu_start + alu_words.len() >= MAX_WORDS {
            return Err(Error::limit(self.origin, "the function is longer than a clause's address can reach"));
        }
        let control_words = controls.iter().enumerate().map(|(index, &control)| {
            let mut control = control;
            match &mut control {
                Control::Alu(clause) => clause.address += alu_start as u32,
                Control::Flow(flow) if flow.op == FlowOp::TextureClause => flow.address += fetch_start as u32,
                _ => {}
            }
            control.encode(index + 1 == controls.len() && self.processor != Processor::Cayman)
        });
        let mut bytes = Vec::with_capacity((alu_start + alu_words.len()) * 8);
        control_words.for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));
        bytes.resize(fetch_start * 8, 0);
        fetch_words.iter().chain(alu_words).for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()));

        let known = |name| self.func.facts.get(name).unwrap_or(0) as u32;
        let (lds_dwords, scratch_dwords) =
            (known(fact::LDS_BYTES).div_ceil(4), known(fact::SCRATCH_ELEMENTS).saturating_mul(4));
        Ok(Code {
            symbol: self.func.symbol,
            bytes,
            relocations: relocations
                .iter()
                .map(|&(dword, symbol)| (alu_start as u32 * 8 + dword * 4, symbol))
                .collect(),
            config: Config { kind, gprs: self.placement.gprs, stack, kills: self.kills, lds_dwords, scratch_dwords },
            instructions: (controls.len() + fetch_words.len() / 2) as u32 + self.operations,
            alu_groups: self.groups,
            spills: known(fact::SPILLS),
        })
    }
}

/// One more than the highest address of an ALU clause.
const MAX_WORDS: usize = 1 << 22;
