//! One function as machine words.

use lanec_amdgpu_isa::machine::{self, FIRST_VGPR};
use lanec_amdgpu_isa::{Encoded, Generation, Illegal, Instruction, Op, Operand, Place, Plain, scalar};
use lanec_ir::{Block, Error, Flags, FloatMode, Function, Inst, Opcode, Result, Stage, Symbol, Table};

use super::resources::Resources;
use super::{Abi, islands};

/// An encoded function, whose references to symbols are still open.
#[derive(Clone, Debug)]
pub struct Code {
    /// The function.
    pub symbol: Symbol,
    /// Its instructions.
    pub words: Vec<u32>,
    pub(super) abi: Abi,
    pub(super) float_mode: FloatMode,
    pub(super) relocations: Vec<Relocation>,
    pub(super) resources: Resources,
    pub(super) instructions: u32,
    pub(super) spills: u32,
}

/// A literal that is half of the distance from the end of an `s_getpc_b64` to a symbol.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relocation {
    /// The index of the literal among the words.
    pub word: usize,
    pub symbol: Symbol,
    /// What to add to the distance from the literal itself.
    pub addend: i64,
    pub is_high: bool,
}

/// A branch whose offset is not filled in yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub word: usize,
    /// The index of the word that it goes to.
    pub target: usize,
}

impl Branch {
    /// Its offset, if that fits the instruction (H23).
    pub fn offset(self) -> Option<i16> {
        i16::try_from(self.target as i64 - self.word as i64 - 1).ok()
    }
}

/// The most words in a clause or an address computation, which nothing may interrupt.
const LONGEST_SEQUENCE: usize = 128;

/// Encodes functions that [`Finisher`](crate::late::Finisher) has been through.
#[derive(Debug, Default)]
pub struct Emitter {
    block_starts: Table<Block, usize>,
    jumps: Vec<(usize, Block)>,
    branches: Vec<Branch>,
    /// Places, some way apart, at which other code could be put in.
    gaps: Vec<usize>,
    next_gap: usize,
    /// Where the last `s_getpc_b64` ends.
    anchor: usize,
}

impl Emitter {
    /// Encodes `func`.
    pub fn run(&mut self, func: &Function) -> Result<Code> {
        func.expect_stage(Stage::Lowered, "emit")?;
        let abi = Abi::of(func)?;
        let mut code = Code {
            symbol: func.symbol,
            words: Vec::with_capacity(2 * func.size()),
            abi,
            float_mode: func.float_mode,
            relocations: Vec::new(),
            resources: Resources::at_entry(&abi),
            instructions: 0,
            spills: func.facts.get("spills").unwrap_or(0) as u32,
        };
        self.block_starts.reset(func.block_count(), 0);
        self.jumps.clear();
        self.gaps.clear();
        (self.anchor, self.next_gap) = (0, islands::SPACING);
        for block in func.blocks() {
            self.block_starts[block] = code.words.len();
            self.encode_block(func, block, &mut code)?;
        }
        self.resolve_branches(&mut code)?;
        Ok(code)
    }

    fn encode_block(&mut self, func: &Function, block: Block, code: &mut Code) -> Result<()> {
        let mut insts = func[block].insts.iter().copied().filter(|&inst| func.opcode(inst) != Opcode::PARAMS);
        while let Some(inst) = insts.next() {
            if code.words.len() >= self.next_gap {
                self.gaps.push(code.words.len());
                self.next_gap = code.words.len() + islands::SPACING;
            }
            let second = func[inst].flags.contains(Flags::JOINS_NEXT).then(|| insts.next()).flatten();
            code.instructions += 1;
            if let Some(encoded) = code.encode_plain(func, inst, second) {
                debug_assert_eq!(code.encode(func, inst, second).ok().map(|(_, words)| words), Some(encoded));
                code.push(encoded);
                continue;
            }
            let (first, encoded) = code.encode(func, inst, second)?;
            code.push(encoded);
            if !first.op.is_valu() || first.sources.contains(&Operand::PLACEHOLDER) {
                self.note_references(func, inst, first.op, code)?;
            }
        }
        Ok(())
    }

    /// Notes the block or symbol that the instruction just encoded names.
    fn note_references(&mut self, func: &Function, inst: Inst, op: Op, code: &mut Code) -> Result<()> {
        let word = code.words.len() - 1;
        if op == Op::SGetpcB64 {
            self.anchor = code.words.len();
        }
        if matches!(op, Op::SGetpcB64 | Op::SClause) {
            self.next_gap = self.next_gap.max(word + LONGEST_SEQUENCE);
        }
        for (source, slot) in func.sources(inst).iter().zip(op.sources()) {
            if let Some(block) = source.as_block().filter(|_| slot.place == Place::Label) {
                self.jumps.push((word, block));
            } else if let Some(symbol) = source.as_symbol() {
                if !matches!(op, Op::SAddU32 | Op::SAddcU32) {
                    return Err(Error::invalid(func.origin(inst), format!("`{}` cannot take a symbol", op.name())));
                }
                let addend = i64::from(source.offset()) + 4 * (word - self.anchor) as i64;
                code.relocations.push(Relocation { word, symbol, addend, is_high: op == Op::SAddcU32 });
            }
        }
        Ok(())
    }

    fn resolve_branches(&mut self, code: &mut Code) -> Result<()> {
        self.branches.clear();
        self.branches.extend(self.jumps.iter().map(|&(word, block)| Branch { word, target: self.block_starts[block] }));
        if self.branches.iter().any(|branch| branch.offset().is_none()) {
            islands::insert(code, &mut self.branches, &self.gaps);
        }
        for branch in &self.branches {
            let too_far =
                || Error::limit(Default::default(), "the function has too many branches over a long distance");
            code.words[branch.word] |= u32::from(branch.offset().ok_or_else(too_far)? as u16);
        }
        Ok(())
    }
}

impl Code {
    #[inline]
    fn push(&mut self, encoded: Encoded) {
        encoded.iter().for_each(|&word| self.words.push(word));
    }

    /// The words of an instruction or a pair, if it is [`Plain`]. Its registers then count as used.
    #[inline]
    fn encode_plain(&mut self, func: &Function, inst: Inst, second: Option<Inst>) -> Option<Encoded> {
        let (target, resources) = (self.abi.target, &mut self.resources);
        let mut plain = |inst| {
            let plain = Plain::of(func, inst, target.generation())?;
            (resources.vgprs, resources.sgprs) = (resources.vgprs.max(plain.vgprs), resources.sgprs.max(plain.sgprs));
            Some(plain)
        };
        let first = plain(inst)?;
        match second {
            Some(second) => first.encode_pair(&plain(second)?, target),
            None => first.encode(target.generation()),
        }
    }

    /// Any instruction, and its words or those of the pair that it starts.
    #[inline]
    fn encode(&mut self, func: &Function, inst: Inst, second: Option<Inst>) -> Result<(Instruction, Encoded)> {
        let first = self.instruction(func, inst)?;
        let encoded = match second {
            Some(second) => first.encode_pair(&self.instruction(func, second)?, self.abi.target),
            None => first.encode(self.abi.target),
        };
        Ok((first, encoded.map_err(|cause| self.refusal(func, inst, &first, cause))?))
    }

    /// The instruction that `inst` stands for, whose registers now count as used.
    #[inline]
    fn instruction(&mut self, func: &Function, inst: Inst) -> Result<Instruction> {
        let resources = &mut self.resources;
        for &operand in func.operands(inst) {
            let units = machine::units(operand);
            if units.start >= FIRST_VGPR {
                resources.vgprs = resources.vgprs.max((units.end - FIRST_VGPR) as u32);
            } else if units.start < self.abi.generation().sgprs() as usize {
                resources.sgprs = resources.sgprs.max(units.end as u32);
            } else if units.start <= usize::from(scalar::VCC_HI) {
                resources.uses_vcc |= units.start >= usize::from(scalar::VCC);
                resources.uses_flat_scratch |=
                    self.abi.generation() == Generation::Gfx9 && units.start < usize::from(scalar::XNACK_MASK);
            }
        }
        Instruction::from_ir(func, inst).ok_or_else(|| {
            let message = format!("`{}` is no machine instruction on registers and numbers", func.info(inst).name);
            Error::invalid(func.origin(inst), message)
        })
    }

    #[cold]
    fn refusal(&self, func: &Function, inst: Inst, instruction: &Instruction, cause: Illegal) -> Error {
        let target = self.abi.target;
        let message = format!("{} cannot encode `{}`: {cause}", target.processor.name(), instruction.display(target));
        Error::invalid(func.origin(inst), message)
    }

    /// The size of the instructions.
    pub fn bytes(&self) -> usize {
        4 * self.words.len()
    }
}
