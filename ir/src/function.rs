//! The one container for code at every stage.

use crate::{
    Access, AccessFlags, AccessId, Align, AuxKind, Block, BlockData, CallId, CallSite, Effects, Error, ErrorKind,
    External, Head, Inst, InstData, Isa, OpInfo, Opcode, Operand, Origin, Result, Slot, Symbol, Type, Value,
};
use cranelift_entity::{EntityRef, Keys, PrimaryMap, packed_option::PackedOption};
use std::{
    borrow::Cow,
    ops::{Index, IndexMut},
};

/// How far a function has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// SSA with generic opcodes and types, and the target's intrinsics.
    #[default]
    Generic,
    /// SSA with the target's opcodes, whose values have register classes.
    Selected,
    /// Still SSA, with a register on each value operand.
    Allocated,
    /// No phis and no SSA: only registers count, and a block may fall through to the next.
    Lowered,
}

impl Stage {
    /// Its name in `.lir`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Generic => "generic",
            Self::Selected => "selected",
            Self::Allocated => "allocated",
            Self::Lowered => "lowered",
        }
    }
}

bitflags::bitflags! {
    /// How a function's float arithmetic treats denormals. By default it keeps them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FloatMode: u8 {
        /// Those of `f32` may be flushed to zero.
        const FLUSH_F32 = 1;
        /// Those of `f16` and `f64` may be flushed to zero.
        const FLUSH_OTHERS = 1 << 1;
    }
}

/// Why a stack slot exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SlotKind {
    /// It holds a variable of the program.
    #[default]
    Variable,
    /// The allocator keeps values in it.
    Spill,
    /// The caller put an argument there.
    Incoming,
}

/// A piece of the stack frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SlotData {
    /// Its size in bytes; 0 once nothing uses it.
    pub size: u32,
    /// What its address is a multiple of.
    pub align: Align,
    /// Why it exists.
    pub kind: SlotKind,
    /// Its place in the frame, once the target has chosen one.
    pub offset: Option<i32>,
}

impl SlotData {
    /// A slot for a variable of the program.
    pub fn new(size: u32, align: Align) -> Self {
        Self { size, align, ..Self::default() }
    }
}

/// Named numbers that one pass leaves for a later one, such as a frame's size. They are part of `.lir`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(Vec<(Cow<'static, str>, u64)>);

impl Facts {
    /// The fact called `name`.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.iter().find(|&(key, _)| key == name).map(|(_, number)| number)
    }

    /// Sets the fact called `name`.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, number: u64) {
        let name = name.into();
        match self.0.iter_mut().find(|(key, _)| *key == name) {
            Some(fact) => fact.1 = number,
            None => self.0.push((name, number)),
        }
    }

    /// All facts, in the order in which they were first set.
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, number)| (name.as_ref(), *number))
    }
}

#[derive(Clone, Copy, Debug)]
struct ValueData {
    ty: Type,
    definition: PackedOption<Inst>,
}

/// The body of a function, generic or for a machine.
///
/// Blocks are numbered in program order, and every block but the entry has a predecessor with a lower
/// number, so a sweep over [`blocks`](Self::blocks) meets definitions before uses. A pass that adds or cuts
/// off blocks restores that with [`sort_blocks`](Self::sort_blocks). An instruction is removed by leaving it
/// out of its block's list.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its declaration in the module.
    pub symbol: Symbol,
    /// The instruction set that its opcodes and classes belong to.
    pub isa: &'static Isa,
    /// How far it has come.
    pub stage: Stage,
    /// How it treats denormals.
    pub float_mode: FloatMode,
    /// Whether lanes have edges of their own; see [`Graph`](crate::Graph).
    pub has_logical_graph: bool,
    /// Its stack slots.
    pub slots: PrimaryMap<Slot, SlotData>,
    /// Its memory accesses.
    pub accesses: PrimaryMap<AccessId, Access>,
    /// Its calls.
    pub calls: PrimaryMap<CallId, CallSite>,
    /// The names that it uses from outside the module.
    pub externals: PrimaryMap<External, Cow<'static, str>>,
    /// What passes have left for later ones.
    pub facts: Facts,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    insts: PrimaryMap<Inst, InstData>,
    origins: Vec<Origin>,
    operands: Vec<Operand>,
    values: PrimaryMap<Value, ValueData>,
}

impl Default for Function {
    fn default() -> Self {
        Self::new(Symbol::new(0), Isa::GENERIC)
    }
}

impl Function {
    /// A generic function with no blocks yet.
    pub fn new(symbol: Symbol, isa: &'static Isa) -> Self {
        Self {
            symbol,
            isa,
            stage: Stage::Generic,
            float_mode: FloatMode::empty(),
            has_logical_graph: false,
            slots: PrimaryMap::new(),
            accesses: PrimaryMap::new(),
            calls: PrimaryMap::new(),
            externals: PrimaryMap::new(),
            facts: Facts::default(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            origins: Vec::new(),
            operands: Vec::new(),
            values: PrimaryMap::new(),
        }
    }

    /// Makes it what [`new`](Self::new) gives, but keeps its memory.
    pub fn reset(&mut self, symbol: Symbol, isa: &'static Isa) {
        (self.symbol, self.isa, self.stage) = (symbol, isa, Stage::Generic);
        (self.float_mode, self.has_logical_graph) = (FloatMode::empty(), false);
        self.slots.clear();
        self.accesses.clear();
        self.calls.clear();
        self.externals.clear();
        self.facts.0.clear();
        self.blocks.clear();
        self.insts.clear();
        self.origins.clear();
        self.operands.clear();
        self.values.clear();
    }

    /// Empties it for `source` to be rewritten into. All but the code carries over under the same
    /// indices: slots, accesses, calls, externals and facts.
    pub fn reset_from(&mut self, source: &Self) {
        self.reset(source.symbol, source.isa);
        (self.stage, self.float_mode) = (source.stage, source.float_mode);
        self.slots.extend(source.slots.values().copied());
        self.accesses.extend(source.accesses.values().copied());
        self.calls.extend(source.calls.values().cloned());
        self.externals.extend(source.externals.values().cloned());
        self.facts.clone_from(&source.facts);
    }

    /// Makes room for about `insts` more instructions, so that the pools need not grow step by step.
    pub fn reserve(&mut self, insts: usize) {
        self.insts.reserve(insts);
        self.origins.reserve(insts);
        self.values.reserve(insts);
        self.operands.reserve(insts * 4);
    }

    /// Fails unless the function is at `stage`, which `pass` needs.
    pub fn expect_stage(&self, stage: Stage, pass: &str) -> Result<()> {
        if self.stage == stage {
            return Ok(());
        }
        let message = format!("`{pass}` works on {} code, but this function is {}", stage.name(), self.stage.name());
        Err(Error::new(ErrorKind::Stage, self.origins.first().copied().unwrap_or_default(), message))
    }

    /// All blocks, in order. The iterator does not borrow the function.
    #[inline]
    pub fn blocks(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    /// How many blocks there are.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// One more than the highest instruction number, for sizing side tables.
    #[inline]
    pub fn inst_bound(&self) -> usize {
        self.insts.len()
    }

    /// One more than the highest value number, for sizing side tables.
    #[inline]
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// Every phi and instruction that is in a block, in order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks.values().flat_map(BlockData::phis_and_insts)
    }

    /// Calls `visit` with each of [`all_insts`](Self::all_insts). It compiles to a tighter loop than the iterator.
    #[inline]
    pub fn for_each_inst(&self, mut visit: impl FnMut(Inst)) {
        for list in self.blocks.values().flat_map(|block| [&block.phis, &block.insts]) {
            list.iter().for_each(|&inst| visit(inst));
        }
    }

    /// How many phis and instructions are in blocks.
    pub fn size(&self) -> usize {
        self.blocks.values().map(|block| block.phis.len() + block.insts.len()).sum()
    }

    /// A value that nothing defines yet, as an operand.
    #[inline]
    pub fn new_value(&mut self, ty: Type) -> Operand {
        Operand::value(self.values.push(ValueData { ty, definition: None.into() }), ty)
    }

    /// The whole of `value`, as an operand.
    #[inline]
    pub fn operand(&self, value: Value) -> Operand {
        Operand::value(value, self.value_type(value))
    }

    /// The type of `value`.
    #[inline]
    pub fn value_type(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Changes the type of `value`. Its operands are the caller's to change.
    #[inline]
    pub fn set_value_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    /// The instruction that was last given `value` as a result.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<Inst> {
        self.values[value].definition.expand()
    }

    /// The instruction that defines `operand`, if that is a value.
    #[inline]
    pub fn producer(&self, operand: Operand) -> Option<Inst> {
        self.definition(operand.as_value()?)
    }

    /// The [`producer`](Self::producer) of `operand`, if it has `opcode`.
    #[inline]
    pub fn producer_if(&self, operand: Operand, opcode: Opcode) -> Option<Inst> {
        self.producer(operand).filter(|&inst| self.opcode(inst) == opcode)
    }

    /// A new instruction, which defines its results and is in no block yet.
    #[inline]
    pub fn new_inst(
        &mut self,
        head: impl Into<Head>,
        results: &[Operand],
        sources: &[Operand],
        origin: Origin,
    ) -> Inst {
        let inst = self.insts.push(InstData::new(head.into(), self.operands.len(), results.len(), sources.len()));
        self.origins.push(origin);
        // There are too few for a block copy to pay.
        for &result in results {
            self.operands.push(result);
            self.define(inst, result);
        }
        sources.iter().for_each(|&source| self.operands.push(source));
        inst
    }

    #[inline]
    fn define(&mut self, inst: Inst, result: Operand) {
        if let Some(value) = result.as_value() {
            self.values[value].definition = inst.into();
        }
    }

    /// The opcode of `inst`.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    /// The row of the opcode of `inst`.
    #[inline]
    pub fn info(&self, inst: Inst) -> &'static OpInfo {
        self.isa.info(self.opcode(inst))
    }

    /// What `inst` does, given its opcode and its access or call site.
    #[inline(always)]
    pub fn effects(&self, inst: Inst) -> Effects {
        let info = self.info(inst);
        match info.aux {
            AuxKind::Call => info.effects | self[self[inst].call()].effects,
            AuxKind::Access | AuxKind::AccessPair => match &self[self[inst].access()] {
                access if !access.is_plain() => info.effects | Effects::ORDERED,
                access if access.flags.contains(AccessFlags::DEREFERENCEABLE) => info.effects - Effects::MAY_TRAP,
                _ => info.effects,
            },
            _ => info.effects,
        }
    }

    /// The accesses of `inst`: none, one, or what a block copy writes and then what it reads.
    #[inline(always)]
    pub fn accesses_of(&self, inst: Inst) -> &[Access] {
        let count = match self.info(inst).aux {
            AuxKind::Access => 1,
            AuxKind::AccessPair => 2,
            _ => return &[],
        };
        &self.accesses.values().as_slice()[self[inst].aux as usize..][..count]
    }

    /// Where `inst` comes from.
    #[inline]
    pub fn origin(&self, inst: Inst) -> Origin {
        self.origins[inst.index()]
    }

    /// The results of `inst`, then its sources.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].operands()]
    }

    /// The results of `inst`.
    #[inline]
    pub fn results(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].results()]
    }

    /// The sources of `inst`.
    #[inline]
    pub fn sources(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].sources()]
    }

    /// The values among the results of `inst`.
    #[inline]
    pub fn result_values(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.results(inst).iter().filter_map(|result| result.as_value())
    }

    /// The values that the sources of `inst` name, with repeats.
    #[inline]
    pub fn source_values(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.sources(inst).iter().filter_map(|source| source.as_value())
    }

    /// The first result of `inst`, in the form in which a source names it.
    #[inline]
    pub fn result(&self, inst: Inst) -> Operand {
        self.results(inst)[0].plain()
    }

    /// The first `N` sources of `inst`, by value.
    #[inline]
    pub fn args<const N: usize>(&self, inst: Inst) -> [Operand; N] {
        *self.sources(inst).first_chunk().expect("the opcode has this many sources")
    }

    /// The sources of `inst`, for changing in place.
    #[inline]
    pub fn sources_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].sources()]
    }

    /// The results of `inst`, for changing registers, constraints and modifiers. To define another
    /// value, use [`set_result`](Self::set_result).
    #[inline]
    pub fn results_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].results()]
    }

    /// The results of `inst` and then its sources, for changing as those two methods allow.
    #[inline]
    pub fn operands_mut(&mut self, inst: Inst) -> &mut [Operand] {
        &mut self.operands[self.insts[inst].operands()]
    }

    /// Makes `inst` define `result` in place of its result at `index`.
    #[inline]
    pub fn set_result(&mut self, inst: Inst, index: usize, result: Operand) {
        self.results_mut(inst)[index] = result;
        self.define(inst, result);
    }

    /// Gives `inst` other sources, of any number.
    pub fn set_sources(&mut self, inst: Inst, sources: &[Operand]) {
        self.resize_sources(inst, sources.len());
        self.sources_mut(inst).copy_from_slice(sources);
    }

    /// Turns `inst` into another instruction with the same results.
    pub fn rewrite(&mut self, inst: Inst, head: impl Into<Head>, sources: &[Operand]) {
        self.set_sources(inst, sources);
        let (head, data) = (head.into(), &mut self.insts[inst]);
        (data.opcode, data.flags, data.aux) = (head.opcode, head.flags, head.aux);
    }

    /// Turns `inst` into another instruction altogether, with the same place and origin.
    pub fn replace(&mut self, inst: Inst, head: impl Into<Head>, results: &[Operand], sources: &[Operand]) {
        let (old, count) = (self.insts[inst].operands(), results.len() + sources.len());
        let start = if count <= old.len() { old.start } else { self.operands.len() };
        self.operands.resize(self.operands.len().max(start + count), Operand::ABSENT);
        self.insts[inst] = InstData::new(head.into(), start, results.len(), sources.len());
        self.results_mut(inst).copy_from_slice(results);
        self.sources_mut(inst).copy_from_slice(sources);
        results.iter().for_each(|&result| self.define(inst, result));
    }

    /// Cuts the sources of `inst` to `count`, or adds sources that the caller then sets.
    pub(crate) fn resize_sources(&mut self, inst: Inst, count: usize) {
        let data = &mut self.insts[inst];
        let (old, results) = (data.operands(), data.results().len());
        let mut start = old.start;
        let wanted = old.end..start + results + count;
        // A phi gains inputs one by one, so an instruction that outgrows its place moves to twice the room.
        let has_room = |spare: &[Operand]| spare.iter().all(|&operand| operand == Operand::SPARE);
        if !wanted.is_empty() && !self.operands.get(wanted).is_some_and(has_room) {
            start = self.operands.len();
            self.operands.extend_from_within(old.clone());
            self.operands.resize(start + (results + count).max(old.len() * 2), Operand::SPARE);
        } else if let Some(freed) = self.operands.get_mut(start + results + count..old.end) {
            freed.fill(Operand::SPARE);
        }
        data.place(start, results, count);
    }

    /// The name of a run-time helper, as a callee of pointer type `ty`.
    pub fn external(&mut self, name: impl Into<Cow<'static, str>>, ty: Type) -> Operand {
        let name = name.into();
        let known = self.externals.iter().find(|(_, known)| **known == name).map(|(external, _)| external);
        Operand::external(ty, known.unwrap_or_else(|| self.externals.push(name)))
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Operand] {
        match self[Block::ENTRY].insts.first() {
            Some(&first) if self.opcode(first) == Opcode::PARAMS => self.results(first),
            _ => &[],
        }
    }

    /// Makes `blocks` say which block defines each value. Values that nothing defines get the entry.
    pub fn find_value_blocks(&self, blocks: &mut crate::Table<Value, Block>) {
        // Going by way of the instructions touches no operand.
        let mut homes = crate::Table::filled(self.inst_bound(), Block::ENTRY);
        for (block, data) in self.blocks.iter().skip(1) {
            data.phis_and_insts().for_each(|inst| homes[inst] = block);
        }
        blocks.refill(
            self.values.values().map(|value| value.definition.expand().map_or(Block::ENTRY, |inst| homes[inst])),
        );
    }
}

macro_rules! index_by {
    ($($key:ty => $field:ident: $data:ty),*) => {$(
        impl Index<$key> for Function {
            type Output = $data;

            #[inline]
            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    )*};
}

index_by!(
    Inst => insts: InstData,
    Block => blocks: BlockData,
    Slot => slots: SlotData,
    AccessId => accesses: Access,
    CallId => calls: CallSite
);
