//! Fitting sources to the encodings (C3, C6, C8, C9).
//!
//! Until now a source has been whatever holds its value. Constants and scalar registers stay in place wherever
//! an encoding has room for them (H15-H17), and the rest are copied to a register that it can read.

use crate::{
    code::{class_of, dwords, fixed_register, is_vector, modifiers},
    emit::Abi,
};
use lanec_amdgpu_isa::{Controls, Generation, MAX_SOURCES, Modifiers, Op, Place, Slot, Source, Subtarget, Unit};
use lanec_ir::{Block, Function, Graph, Inst, Mods, Opcode, Operand, Result, Stage, Table, Type, Value};
use smallvec::SmallVec;
use std::mem;

/// How many copies a block remembers, so that later instructions can share them.
const REMEMBERED: usize = 16;
/// The most scalar and vector copies that are taken out of one loop. Each holds a register throughout.
const MAX_HOISTED: [usize; 2] = [24, 8];

/// Whether `op` can be encoded with these sources, whichever registers they get.
pub(crate) fn accepts(target: Subtarget, op: Op, sources: &[Operand], controls: Controls) -> bool {
    let mut kinds = [(Source::None, Modifiers::empty()); MAX_SOURCES];
    for (index, (&source, slot)) in sources.iter().zip(op.sources()).enumerate() {
        let kind = match source.as_const() {
            Some(bits) => Source::Constant(slot.ty.truncate(bits)),
            None if source.is_absent() => Source::None,
            None if source.is_undef() => Source::Constant(0),
            None if is_vector(source) => Source::Vector,
            None => Source::Scalar(sources.iter().take_while(|other| other.plain() != source.plain()).count() as u64),
        };
        kinds[index] = (kind, modifiers(source));
    }
    op.accepts(target, &kinds[..op.sources().len()], controls)
}

/// Whether `source` in `slot` goes over the constant bus.
#[inline]
pub(crate) fn needs_bus(source: Operand, slot: &Slot) -> bool {
    source.as_const().map_or_else(|| !is_vector(source) && !source.is_undef(), |bits| !slot.ty.is_inline(bits))
}

#[derive(Clone, Copy, Debug)]
struct Copy {
    of: Operand,
    result: Operand,
}

#[derive(Debug)]
struct OpenLoop {
    header: Block,
    latch: Block,
    preheader: Block,
    hoisted: [Vec<Copy>; 2],
}

/// Makes every instruction of selected code one that can be encoded.
#[derive(Debug, Default)]
pub struct Fit {
    input: Vec<Inst>,
    recent: SmallVec<[Copy; REMEMBERED]>,
    loops: Vec<OpenLoop>,
    /// Filled when the first loop is met.
    value_blocks: Table<Value, Block>,
}

impl Fit {
    /// Runs the pass.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "fit")?;
        let target = Abi::of(func)?.target;
        self.loops.clear();
        self.value_blocks.reset(0, Block::ENTRY);
        let mut input = mem::take(&mut self.input);
        for block in func.blocks() {
            self.enter(func, block);
            input.clear();
            input.append(&mut func[block].insts);
            for &inst in &input {
                if let Some(op) = Op::of(func.opcode(inst)) {
                    Fitter { pass: self, func, target, block, inst }.fit(op);
                }
                func[block].insts.push(inst);
            }
        }
        self.input = input;
        Ok(())
    }

    fn enter(&mut self, func: &Function, block: Block) {
        self.recent.clear();
        while self.loops.pop_if(|open| open.latch < block).is_some() {}
        if let [first, second] = *func.preds_in(Graph::Logical, block)
            && let (preheader, latch) = (first.block.min(second.block), first.block.max(second.block))
            && latch >= block
        {
            if self.value_blocks.rows().is_empty() {
                func.find_value_blocks(&mut self.value_blocks);
            }
            self.loops.push(OpenLoop { header: block, latch, preheader, hoisted: Default::default() });
        }
    }
}

struct Fitter<'a> {
    pass: &'a mut Fit,
    func: &'a mut Function,
    target: Subtarget,
    block: Block,
    inst: Inst,
}

impl Fitter<'_> {
    #[inline]
    fn fit(&mut self, op: Op) {
        let (mut on_bus, mut literals, mut is_modified) = (0, 0, false);
        for (index, slot) in op.sources().iter().enumerate().take(self.func.sources(self.inst).len()) {
            let mut source = self.func.sources(self.inst)[index];
            if !is_vector(source) && !source.is_absent() {
                source = self.place(op, index, slot, source);
                let is_on_bus =
                    needs_bus(source, slot) && !matches!(slot.place, Place::Scc | Place::Immediate | Place::Label);
                on_bus += usize::from(is_on_bus);
                literals += usize::from(is_on_bus && source.is_const());
            }
            is_modified |= source.mods() != Mods(0);
        }
        let generation = self.target.generation();
        if !op.is_valu() {
            // A scalar instruction has room for one literal.
            if literals > 1 && op.unit() == Unit::Scalar && op.sources()[0].place == Place::SgprOrConstant {
                self.move_source(0, &op.sources()[0], false);
            }
        } else if is_modified && on_bus > 0
            || on_bus > generation.constant_bus_limit(op)
            || literals > usize::from(generation != Generation::Gfx9)
        {
            self.share_bus(op);
        }
    }

    /// Moves a source that is not in vector registers, if `slot` cannot hold it at all.
    fn place(&mut self, op: Op, index: usize, slot: &Slot, source: Operand) -> Operand {
        let (constant, is_register) = (source.as_const(), !source.is_const() && !source.is_undef());
        let vector = match slot.place {
            Place::Vgpr => true,
            Place::VgprOrInline if constant.is_none_or(|bits| !slot.ty.is_inline(bits)) => true,
            Place::AnyButLiteral if constant.is_some_and(|bits| !slot.ty.is_inline(bits)) => true,
            Place::Tied if op.is_valu() || op.format().is_memory() => true,
            Place::Tied if !source.is_value() => false,
            Place::Sgpr | Place::Vcc | Place::M0 if !is_register => false,
            Place::SgprOrInline if constant.is_some_and(|bits| !slot.ty.is_inline(bits)) => false,
            Place::Any | Place::SgprOrConstant
                if constant.is_some_and(|bits| !slot.ty.is_inline(bits) && slot.ty.literal(bits).is_none()) =>
            {
                false
            }
            _ => return self.fix(index, slot, source),
        };
        let moved = self.move_source(index, slot, vector);
        self.fix(index, slot, moved)
    }

    fn fix(&mut self, index: usize, slot: &Slot, source: Operand) -> Operand {
        if let Some(reg) = fixed_register(slot.place).filter(|_| source.is_value()) {
            self.func.sources_mut(self.inst)[index] = source.fixed(reg);
        }
        source
    }

    /// Commutes, and then moves sources to registers one by one, until the instruction has an encoding.
    fn share_bus(&mut self, op: Op) {
        let (target, controls) = (self.target, Controls::from_bits(self.func[self.inst].aux));
        loop {
            let mut sources = SmallVec::<[Operand; 4]>::from_slice(&self.func.sources(self.inst)[..op.sources().len()]);
            if accepts(target, op, &sources, controls) {
                return;
            }
            if let Some(twin) = op.commuted().filter(|twin| twin.exists_on(target.generation())) {
                sources.swap(0, 1);
                if accepts(target, twin, &sources, controls) {
                    self.func[self.inst].opcode = twin.opcode();
                    return self.func.sources_mut(self.inst).swap(0, 1);
                }
                sources.swap(0, 1);
            }
            let movable = || {
                (0..sources.len()).filter(|&at| matches!(op.sources()[at].place, Place::Any | Place::SgprOrConstant))
            };
            let costly = || movable().filter(|&at| needs_bus(sources[at], &op.sources()[at]));
            // A literal in a scalar register costs no vector register and no vector instruction.
            let suits_scalar = |&at: &usize| {
                let mut changed = sources.clone();
                changed[at] =
                    Operand::register(class_of(false, 1), lanec_amdgpu_isa::machine::M0).with_mods(sources[at].mods());
                sources[at].is_const() && accepts(target, op, &changed, controls)
            };
            let is_known = |&at: &usize| self.known_copy(sources[at].plain(), true).is_some();
            let (index, vector) = match costly().find(is_known) {
                Some(index) => (index, true),
                None => match costly().rfind(suits_scalar) {
                    Some(index) => (index, false),
                    None => match costly().next_back().or_else(|| movable().rfind(|&at| !is_vector(sources[at]))) {
                        Some(index) => (index, true),
                        // Emission says what is wrong with it.
                        None => return,
                    },
                },
            };
            self.move_source(index, &op.sources()[index], vector);
        }
    }

    fn known_copy(&self, of: Operand, vector: bool) -> Option<Operand> {
        let hoisted = self.pass.loops.last().map_or(&[][..], |open| &open.hoisted[usize::from(vector)]);
        let mut copies = self.pass.recent.iter().rev().chain(hoisted);
        copies.find(|copy| copy.of == of && is_vector(copy.result) == vector).map(|copy| copy.result)
    }

    /// Makes the instruction read source `index` from a copy.
    fn move_source(&mut self, index: usize, slot: &Slot, vector: bool) -> Operand {
        let source = self.func.sources(self.inst)[index];
        let size = match slot.ty {
            lanec_amdgpu_isa::Type::Address => dwords(source),
            _ if slot.place == Place::Tied => dwords(self.func.results(self.inst)[0]),
            ty => ty.dwords(self.target).into(),
        };
        let (class, of) = (class_of(vector, size), source.plain());
        let of = of.as_const().map_or(of, |bits| Operand::constant(Type::int(size * 32), bits));
        // What is tied is overwritten, so sharing it would only take another copy.
        let is_shared = slot.place != Place::Tied;
        let known = self.known_copy(of, vector).filter(|known| is_shared && known.ty() == class);
        let copy = known.unwrap_or_else(|| self.copy(of, class, is_shared)).with_mods(source.mods());
        self.func.sources_mut(self.inst)[index] = copy;
        copy
    }

    fn copy(&mut self, of: Operand, class: Type, is_shared: bool) -> Operand {
        let result = self.func.new_value(class);
        let inst = self.func.new_inst(Opcode::COPY, &[result], &[of], self.func.origin(self.inst));
        let (pass, bank) = (&mut *self.pass, usize::from(is_vector(result)));
        let home = of.as_value().and_then(|value| pass.value_blocks.get(value)).copied();
        match pass.loops.last_mut() {
            Some(open)
                if is_shared
                    && open.hoisted[bank].len() < MAX_HOISTED[bank]
                    && (of.is_const() || home.is_some_and(|home| home < open.header)) =>
            {
                let end = self.func.terminators_start(open.preheader);
                self.func[open.preheader].insts.insert(end, inst);
                open.hoisted[bank].push(Copy { of, result });
            }
            _ => {
                self.func[self.block].insts.push(inst);
                if pass.recent.len() == REMEMBERED {
                    pass.recent.remove(0);
                }
                pass.recent.push(Copy { of, result });
            }
        }
        result
    }
}
