//! The sweep, and the state that all expansions share.

use super::{Helper, Rules, divide::Division, quotient::Root, shape::StandIn};
use crate::hash::mix;
use lanec_ir::{
    Block, Builder, CallSite, Declaration, Effects, Error, FloatMode, Function, Head, Inst, InstData, Opcode, Operand,
    Origin, ParamFlags, Renames, Result, Signature, Table, Type, Value,
};
use smallvec::SmallVec;
use std::{fmt::Display, mem};

/// The most bits of a vector.
const WIDEST_VALUE: u32 = 1 << 16;
/// How many instructions a function may grow to, beyond [`GROWTH_PER_INSTRUCTION`] for each that it has.
const GROWTH: usize = 500_000;
const GROWTH_PER_INSTRUCTION: usize = 256;

/// A few operands.
pub(super) type Operands = SmallVec<[Operand; 4]>;

/// How many pure instructions are remembered, so that a block takes a value apart or masks it only once.
const RECENT_SLOTS: usize = 512;

/// The memory that the pass keeps between functions.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    pub renames: Renames,
    /// What stands for each value of illegal type.
    pub stand_ins: Table<Value, StandIn>,
    pub parts: Vec<Operand>,
    /// The phis of illegal type, each with what stands for it.
    pub open_phis: Vec<(Inst, Operand)>,
    /// The blocks in the order in which they were filled.
    pub order: Vec<Block>,
    /// The divisions of the current block.
    pub divisions: Vec<Division>,
    pub roots: Vec<Root>,
    /// Pure instructions by their hash. Those below `Lowering::first_local` lie in other blocks.
    recent: Vec<Option<Inst>>,
    insts: Vec<Inst>,
}

/// The legalising of one function.
pub(super) struct Lowering<'a> {
    pub func: &'a mut Function,
    pub rules: &'a Rules,
    pub buffers: &'a mut Buffers,
    declaration: &'a Declaration,
    /// Whether the function asks for the least code at any cost in time.
    pub smallest: bool,
    pub block: Block,
    pub origin: Origin,
    /// The latest vector that had a lane set at a varying index, and that index.
    pub last_insert: Option<(Operand, Operand)>,
    /// The number of the first instruction made for `block`.
    first_local: usize,
    /// The first error. Expansions go on with undef, so that they need not check.
    error: Option<Error>,
}

impl<'a> Lowering<'a> {
    pub fn new(
        func: &'a mut Function,
        declaration: &'a Declaration,
        rules: &'a Rules,
        buffers: &'a mut Buffers,
    ) -> Self {
        buffers.renames.clear();
        buffers.stand_ins.reset(0, StandIn::default());
        buffers.parts.clear();
        buffers.open_phis.clear();
        buffers.order.clear();
        buffers.roots.clear();
        buffers.recent.clear();
        let smallest = declaration.attributes.has("minsize");
        let (block, origin) = (Block::ENTRY, Origin::UNKNOWN);
        Self {
            func,
            rules,
            buffers,
            declaration,
            smallest,
            block,
            origin,
            last_insert: None,
            first_local: 0,
            error: None,
        }
    }

    pub fn sweep(mut self) -> Result<()> {
        let mut insts = mem::take(&mut self.buffers.insts);
        let longest = GROWTH + GROWTH_PER_INSTRUCTION * self.func.inst_bound();
        for block in self.func.blocks() {
            self.enter(block);
            self.open_phis();
            insts.clear();
            insts.append(&mut self.func[block].insts);
            for &inst in &insts {
                self.buffers.renames.apply(self.func, inst);
                if self.is_legal(inst) {
                    self.func[self.block].insts.push(inst);
                    continue;
                }
                self.check_size(inst, longest)?;
                self.replace(inst);
                if let Some(error) = self.error {
                    return Err(error);
                }
            }
        }
        self.buffers.insts = insts;
        if !self.buffers.renames.is_empty() {
            self.buffers.renames.apply_to_phis(self.func);
            self.close_phis();
        }
        self.func.reorder_blocks(&self.buffers.order);
        Ok(())
    }

    /// Makes `block` the one that instructions go to, and the next in the function's order.
    pub fn enter(&mut self, block: Block) {
        (self.block, self.first_local) = (block, self.func.inst_bound());
        self.buffers.order.push(block);
        self.buffers.divisions.clear();
    }

    #[inline]
    fn is_legal(&self, inst: Inst) -> bool {
        let results = self.func.results(inst).iter().map(|result| result.ty());
        self.func.operands(inst).iter().all(|operand| self.rules.is_legal(operand.ty()))
            && self.is_native(self.func[inst].head(), results, self.func.sources(inst))
    }

    /// A few instructions on huge types would otherwise take all memory.
    fn check_size(&self, inst: Inst, longest: usize) -> Result<()> {
        let message = if self.func.operands(inst).iter().any(|operand| operand.ty().bits() > WIDEST_VALUE) {
            format!("a vector may have at most {WIDEST_VALUE} bits")
        } else if self.func.inst_bound() > longest {
            format!("this function would expand into more than {longest} instructions")
        } else {
            return Ok(());
        };
        Err(Error::limit(self.func.origin(inst), message))
    }

    fn replace(&mut self, inst: Inst) {
        self.origin = self.func.origin(inst);
        let head = self.func[inst].head();
        let old = Operands::from_slice(self.func.results(inst));
        let sources = SmallVec::<[Operand; 8]>::from_slice(self.func.sources(inst));
        let types: SmallVec<[Type; 4]> = old.iter().map(|result| result.ty()).collect();
        let new = self.lower(head, &types, &sources);
        old.iter().zip(new).for_each(|(&old, new)| self.buffers.renames.insert(old, new));
    }

    /// Notes that the target cannot do `what`, and gives undef of type `ty` to go on with.
    #[cold]
    pub fn refuse(&mut self, what: impl Display, ty: Type) -> Operand {
        let origin = self.origin;
        self.error.get_or_insert_with(|| Error::unsupported(origin, format!("this target cannot do {what}")));
        Operand::undef(ty)
    }

    /// [Refuses](Self::refuse) an operation on `ty`, whose result is of type `result`.
    pub fn refuse_operation(&mut self, opcode: Opcode, ty: Type, result: Type) -> Operand {
        self.refuse(format_args!("`{}` on {ty}", self.func.isa.info(opcode).name), result)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder { func: self.func, block: self.block, origin: self.origin }
    }

    /// Whether denormals of `ty` may be taken for zero.
    pub fn flushes(&self, ty: Type) -> bool {
        ty == Type::F32 && self.func.float_mode.contains(FloatMode::FLUSH_F32)
    }

    /// The opcode and sources of what made `operand`.
    #[inline]
    pub fn made_by(&self, operand: Operand) -> Option<(Opcode, &[Operand])> {
        self.func.producer(operand).map(|inst| (self.func.opcode(inst), self.func.sources(inst)))
    }

    /// Appends an instruction just as it is, unless the block has it already, and gives its results.
    pub fn place(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        if types.len() > InstData::MAX_RESULTS {
            return types.iter().map(|&ty| self.refuse("a value of so many parts", ty)).collect();
        }
        let effects = self.func.isa.info(head.opcode).effects;
        let is_pure = head.opcode.is_generic()
            && !matches!(head.opcode, Opcode::CALL | Opcode::ASM)
            && (effects - Effects::MAY_TRAP).is_speculatable();
        if !is_pure {
            let inst = self.builder().inst(head, types, sources);
            return Operands::from_slice(self.func.results(inst));
        }
        self.buffers.recent.resize(RECENT_SLOTS, None);
        let slot = recent_slot(head, sources);
        let known = self.buffers.recent[slot].filter(|&known| {
            known.as_u32() as usize >= self.first_local
                && self.func[known].head() == head
                && self.func.sources(known) == sources
                && self.func.results(known).iter().map(|result| result.ty()).eq(types.iter().copied())
        });
        let inst = known.unwrap_or_else(|| self.builder().inst(head, types, sources));
        self.buffers.recent[slot] = Some(inst);
        Operands::from_slice(self.func.results(inst))
    }

    /// [Places](Self::place) an instruction with one result.
    #[inline]
    pub fn place_one(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Operand {
        self.place(opcode.into(), &[ty], sources)[0]
    }

    /// Places an instruction whose operands of illegal type become foreign values.
    pub fn keep(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        let is_legal = |ty| self.rules.is_legal(ty);
        if sources.iter().all(|source| is_legal(source.ty())) && types.iter().all(|&ty| is_legal(ty)) {
            return self.place(head, types, sources);
        }
        let sources: Operands = sources.iter().map(|&source| self.export(source)).collect();
        let mut results = self.place(head, types, &sources);
        for (index, result) in results.iter_mut().enumerate() {
            *result = self.import(*result, self.arrives_signed(head, index));
        }
        results
    }

    fn arrives_signed(&self, head: Head, index: usize) -> bool {
        let params = match head.opcode {
            Opcode::PARAMS => &self.declaration.signature.params,
            Opcode::CALL => &self.func[lanec_ir::CallId::from_u32(head.aux)].signature.results,
            _ => return false,
        };
        params.get(index).is_some_and(|param| param.flags.contains(ParamFlags::SEXT))
    }

    /// Calls a run-time helper that has `effects`.
    pub fn call(&mut self, helper: Helper, effects: Effects, types: &[Type], arguments: &[Operand]) -> Operands {
        let params: SmallVec<[Type; 4]> = arguments.iter().map(|argument| argument.ty()).collect();
        let site = CallSite { effects, ..CallSite::new(Signature::new(helper.convention, &params, types)) };
        let head = Opcode::CALL.with_aux(self.func.calls.push(site).as_u32());
        let mut sources = Operands::from_slice(arguments);
        sources.insert(0, self.func.external(helper.name, self.rules.code_pointer));
        self.keep(head, types, &sources)
    }

    /// Calls the helper for a pure operation, if there is one.
    pub fn call_helper(&mut self, opcode: Opcode, to: Type, types: &[Type], sources: &[Operand]) -> Option<Operands> {
        let helper = self.rules.find_helper(opcode, sources[0].ty(), to)?;
        Some(self.call(helper, Effects::PURE, types, sources))
    }
}

fn recent_slot(head: Head, sources: &[Operand]) -> usize {
    let word =
        |source: &Operand| source.as_value().map_or(!source.as_const().unwrap_or(0), |value| value.as_u32().into());
    let hash = sources.iter().map(word).fold(mix(head.aux.into(), head.opcode.index() as u64), mix);
    (hash >> (u64::BITS - RECENT_SLOTS.ilog2())) as usize
}
