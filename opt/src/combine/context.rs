//! The sweep, and what a rule may see and do during it.

use super::{Cue, Dialect, Reach, numbering::Numbering, rule::RuleSet, usage::Usage};
use lanec_ir::{
    Block, Effects, EntityRef, Flags, Function, Head, Inst, Module, Opcode, Operand, Table, Type, analysis::Dominators,
};
use smallvec::SmallVec;
use std::mem;

/// How many rules may fire for one instruction of the input, those on what they emit included.
const FUEL: u32 = 48;
/// How deeply rules may act on what other rules emit.
const MAX_DEPTH: u32 = 8;

/// Proof that a rule has changed something. The methods that finish a rule give it.
#[derive(Debug)]
pub struct Fired(());

/// Where the sweep met an instruction.
#[derive(Clone, Copy, Debug)]
struct Place {
    block: Block,
    /// Counts the regions before it; 0 until the sweep gets there.
    region: u32,
    /// Counts the instructions before it that write memory or are ordered.
    writes: u32,
}

const NOT_MET: Place = Place { block: Block::ENTRY, region: 0, writes: 0 };

/// The buffers of a sweep.
#[derive(Debug, Default)]
pub(super) struct Sweep {
    usage: Usage,
    numbering: Numbering,
    dominators: [Dominators; 2],
    places: Table<Inst, Place>,
    /// The list of the current block as it was.
    input: Vec<Inst>,
    /// What rules have emitted for the current instruction of the input.
    emitted: Vec<Inst>,
}

/// What a rule works with: the current instruction, and all before it.
///
/// A rule may read [`func`](Self::func) freely, and change flags, `aux` words and modifiers there. It changes
/// which values are used only through the methods here, which keep the use counts exact.
#[derive(Debug)]
pub struct Context<'a, D: 'static> {
    /// The function.
    pub func: &'a mut Function,
    /// Its module.
    pub module: &'a Module,
    /// What the rules share.
    pub dialect: &'a mut D,
    /// The current instruction. Its sources are up to date, as are those of their producers.
    pub inst: Inst,
    rules: &'a mut RuleSet<D>,
    sweep: &'a mut Sweep,
    place: Place,
    /// Older instructions are passed over, unless a source has changed.
    first_new: usize,
    fuel: u32,
    depth: u32,
}

impl<'a, D: Dialect> Context<'a, D> {
    pub(super) fn new(
        func: &'a mut Function,
        module: &'a Module,
        dialect: &'a mut D,
        rules: &'a mut RuleSet<D>,
        sweep: &'a mut Sweep,
    ) -> Self {
        Self {
            func,
            module,
            dialect,
            inst: Inst::new(0),
            rules,
            sweep,
            place: NOT_MET,
            first_new: 0,
            fuel: 0,
            depth: 0,
        }
    }

    pub(super) fn sweep(mut self, first_new: usize) {
        self.first_new = first_new;
        self.sweep.usage.start(self.func);
        self.sweep.numbering.start(self.func, self.func.size().min(self.func.inst_bound().saturating_sub(first_new)));
        self.sweep.places.reset(self.func.inst_bound(), NOT_MET);
        if self.func.block_count() > 1 {
            for (dominators, &graph) in self.sweep.dominators.iter_mut().zip(self.func.graphs()) {
                dominators.compute(self.func, graph);
            }
        }
        let mut input = mem::take(&mut self.sweep.input);
        for block in self.func.blocks() {
            (self.place.block, self.place.region) = (block, self.place.region + 1);
            // The body stays in place while the phis are met, so that a counter's bound can be read from its end.
            let body = self.func[block].insts.len();
            input.clear();
            input.append(&mut self.func[block].phis);
            input.iter().for_each(|&phi| self.meet(phi));
            input.clear();
            input.extend(self.func[block].insts.drain(..body));
            input.iter().for_each(|&inst| self.meet(inst));
        }
        self.sweep.input = input;
        self.sweep.usage.finish(self.func);
    }

    /// Deals with one instruction of the input.
    #[inline(always)]
    fn meet(&mut self, inst: Inst) {
        let usage = &mut self.sweep.usage;
        let is_renamed = usage.renames.apply(self.func, inst);
        if usage.is_newly_dead(self.func, inst) {
            usage.release(self.func, inst);
        }
        let is_new = |inst: Inst| inst.index() >= self.first_new;
        let has_new_source =
            || self.func.sources(inst).iter().filter_map(|&source| self.func.producer(source)).any(is_new);
        if usage.is_released(inst) || !(is_new(inst) || is_renamed || has_new_source()) {
            return self.keep(inst);
        }
        if self.first_new > 0 {
            self.dialect.catch_up(self.func, inst);
        }
        self.fuel = FUEL;
        self.combine(inst);
        while let Some(emitted) = self.sweep.emitted.pop() {
            if self.sweep.usage.is_newly_dead(self.func, emitted) {
                self.sweep.usage.release(self.func, emitted);
            }
        }
    }

    #[inline]
    fn combine(&mut self, inst: Inst) {
        self.inst = inst;
        while self.fuel > 0 && self.depth < MAX_DEPTH && self.try_rules() {
            self.fuel = self.fuel.saturating_sub(1);
            if self.sweep.usage.is_released(inst) {
                return;
            }
        }
        if !self.merge(inst) {
            self.keep(inst);
            self.dialect.learn(self.func, self.place.block, inst);
        }
    }

    #[inline]
    fn try_rules(&mut self) -> bool {
        let mut places = self.rules.places(self.opcode());
        if places.is_empty() {
            return false;
        }
        let cues = Cue::of(self.func, self.inst);
        while let Some((number, rule)) = self.rules.next(&mut places, cues) {
            if (rule.apply)(self).is_some() {
                self.rules.count(number);
                return true;
            }
        }
        false
    }

    /// Replaces `inst` with an equal instruction, if one reaches it.
    #[inline]
    fn merge(&mut self, inst: Inst) -> bool {
        let reach = self.dialect.reach(self.func, inst);
        if reach == Reach::Nowhere {
            return false;
        }
        let Sweep { usage, numbering, dominators, places, .. } = &mut *self.sweep;
        let (here, dominators) = (self.place, &dominators[..self.func.graphs().len()]);
        let dominates = |block| block == here.block || dominators.iter().all(|tree| tree.dominates(block, here.block));
        let Some(earlier) = numbering.find(self.func, inst, |earlier| {
            let there = places[earlier];
            !usage.is_released(earlier)
                && (there.region == here.region || (reach == Reach::Dominated && dominates(there.block)))
        }) else {
            return false;
        };
        for (&ours, theirs) in self.func.results(inst).iter().zip(self.func.results(earlier)) {
            if ours.is_value() {
                usage.rename(self.func, ours, theirs.plain());
            }
        }
        usage.release(self.func, inst);
        let flags = self.func[inst].flags;
        self.func[earlier].flags &= flags | Flags::JOINS_NEXT;
        self.dialect.learn(self.func, places[earlier].block, earlier);
        true
    }

    #[inline(always)]
    fn keep(&mut self, inst: Inst) {
        self.sweep.places[inst] = self.place;
        let opcode = self.func.opcode(inst);
        let block = &mut self.func[self.place.block];
        if opcode == Opcode::PHI { &mut block.phis } else { &mut block.insts }.push(inst);
        if !crate::is_arithmetic(opcode) {
            self.place.writes += u32::from(self.func.effects(inst).intersects(Effects::WRITES | Effects::ORDERED));
        }
        self.place.region += u32::from(self.dialect.ends_region(self.func, inst));
    }
}

/// Looking at the code.
impl<D: Dialect> Context<'_, D> {
    /// The current block.
    #[inline]
    pub fn block(&self) -> Block {
        self.place.block
    }

    /// The opcode of the current instruction.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        self.func.opcode(self.inst)
    }

    /// Its opcode, flags and `aux` word.
    #[inline]
    pub fn head(&self) -> Head {
        self.func[self.inst].head()
    }

    /// Its flags.
    #[inline]
    pub fn flags(&self) -> Flags {
        self.func[self.inst].flags
    }

    /// Its sources.
    #[inline]
    pub fn sources(&self) -> &[Operand] {
        self.func.sources(self.inst)
    }

    /// Its source at `index`.
    #[inline]
    pub fn source(&self, index: usize) -> Operand {
        self.sources()[index]
    }

    /// Its first `N` sources.
    #[inline]
    pub fn args<const N: usize>(&self) -> [Operand; N] {
        self.func.args(self.inst)
    }

    /// Its first result.
    #[inline]
    pub fn result(&self) -> Operand {
        self.func.result(self.inst)
    }

    /// The type of its first result.
    #[inline]
    pub fn ty(&self) -> Type {
        self.func.results(self.inst)[0].ty()
    }

    /// How many sources name the value of `operand`. The results of what a rule is emitting have none yet.
    #[inline]
    pub fn uses(&self, operand: Operand) -> u32 {
        self.sweep.usage.counts.of(operand)
    }

    /// Whether the current instruction was emitted by a rule that has yet to use its results.
    #[inline]
    pub fn is_emitted(&self) -> bool {
        self.depth > 0
    }

    /// What `operand` has become. Only the sources of earlier phis and of later instructions need this.
    #[inline]
    pub fn resolve(&self, operand: Operand) -> Operand {
        self.sweep.usage.renames.resolve(operand)
    }

    /// The instruction whose first result `operand` is, whole; not one that lies ahead, over a back edge.
    /// The operand's modifiers are the rule's to check.
    #[inline(always)]
    pub fn producer(&self, operand: Operand) -> Option<Inst> {
        let producer = self.func.producer(operand)?;
        self.gives(producer, operand).then_some(producer)
    }

    /// Whether the sweep has met `producer`, and `operand` is the whole of its first result.
    #[inline(always)]
    fn gives(&self, producer: Inst, operand: Operand) -> bool {
        self.func.result(producer) == operand.plain() && self.sweep.places[producer].region != 0
    }

    /// The [`producer`](Self::producer) of `operand`, if it dies when this one use goes (C2).
    #[inline]
    pub fn sole_producer(&self, operand: Operand) -> Option<Inst> {
        self.producer(operand).filter(|&producer| self.has_one_use(producer))
    }

    /// Whether the results of `inst` have one use between them.
    #[inline]
    pub fn has_one_use(&self, inst: Inst) -> bool {
        self.func.results(inst).iter().map(|&result| self.uses(result)).sum::<u32>() == 1
    }

    /// The first `N` sources of the [`producer`](Self::producer) of `operand`, if it has `opcode`.
    #[inline(always)]
    pub fn made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<[Operand; N]> {
        let producer = self.func.producer_if(operand, opcode)?;
        if self.gives(producer, operand) { self.func.sources(producer).first_chunk().copied() } else { None }
    }

    /// As [`made_by`](Self::made_by), for a [`sole_producer`](Self::sole_producer).
    #[inline]
    pub fn solely_made_by<const N: usize>(&self, operand: Operand, opcode: Opcode) -> Option<[Operand; N]> {
        self.made_by(operand, opcode).filter(|_| self.sole_producer(operand).is_some())
    }

    /// The block of an earlier instruction.
    #[inline]
    pub fn block_of(&self, earlier: Inst) -> Block {
        self.sweep.places[earlier].block
    }

    /// Whether every linear way to the current block goes through `block`, which may be that block itself.
    #[inline]
    pub fn is_dominated_by(&self, block: Block) -> bool {
        block == self.block() || self.sweep.dominators[0].dominates(block, self.block())
    }

    /// Whether `operand` is known on every linear way into the current block.
    pub fn is_known_on_entry(&self, operand: Operand) -> bool {
        self.func.producer(operand).map(|producer| self.sweep.places[producer]).is_none_or(
            |Place { block, region, .. }| region != 0 && block != self.block() && self.is_dominated_by(block),
        )
    }

    /// Whether `earlier` is in the current block, with no [end of a region](Dialect::ends_region) since.
    #[inline]
    pub fn is_in_region(&self, earlier: Inst) -> bool {
        self.sweep.places[earlier].region == self.place.region
    }

    /// Whether `earlier` is in the current region, and neither it nor anything since writes memory or is ordered.
    #[inline]
    pub fn sees_same_memory(&self, earlier: Inst) -> bool {
        self.is_in_region(earlier) && self.sweep.places[earlier].writes == self.place.writes
    }
}

/// Changing the code.
impl<D: Dialect> Context<'_, D> {
    fn create(&mut self, head: Head, results: &[Operand], sources: &[Operand]) -> Inst {
        let inst = self.func.new_inst(head, results, sources, self.func.origin(self.inst));
        self.sweep.places.grow(inst.index() + 1, NOT_MET);
        self.sweep.usage.admit(self.func, inst);
        self.sweep.emitted.push(inst);
        inst
    }

    /// Puts an instruction ahead of the current one, exactly as asked. It goes again if it stays unused.
    pub fn emit(&mut self, head: impl Into<Head>, results: &[Operand], sources: &[Operand]) -> Inst {
        let inst = self.create(head.into(), results, sources);
        self.keep(inst);
        self.dialect.learn(self.func, self.place.block, inst);
        inst
    }

    /// Computes one result of type `ty` ahead of the current instruction. The new instruction meets the rules and
    /// value numbering in its turn, so what comes back may be any operand.
    pub fn op(&mut self, head: impl Into<Head>, ty: Type, sources: &[Operand]) -> Operand {
        let [result] = self.op_with_results(head, [ty], sources);
        result
    }

    /// As [`op`](Self::op), with a result for each of `types`.
    pub fn op_with_results<const N: usize>(
        &mut self,
        head: impl Into<Head>,
        types: [Type; N],
        sources: &[Operand],
    ) -> [Operand; N] {
        let results = types.map(|ty| self.func.new_value(ty));
        let (current, inst) = (self.inst, self.create(head.into(), &results, sources));
        self.depth += 1;
        self.combine(inst);
        self.depth -= 1;
        self.inst = current;
        results.map(|result| self.resolve(result))
    }

    /// Makes the current instruction read `source` at `index`.
    pub fn set_source(&mut self, index: usize, source: Operand) -> Option<Fired> {
        let old = mem::replace(&mut self.func.sources_mut(self.inst)[index], source);
        self.sweep.usage.acquire(self.func, source, 1);
        self.sweep.usage.give_up(self.func, old);
        self.changed()
    }

    /// Turns the current instruction into another with the same results.
    pub fn rewrite(&mut self, head: impl Into<Head>, sources: &[Operand]) -> Option<Fired> {
        self.change(self.inst, sources, |func, inst| func.rewrite(inst, head, sources));
        self.changed()
    }

    /// Turns the current instruction, or an earlier one, into another altogether. Results that are still used
    /// stay among `results`, and the sources of an earlier instruction must be known where it stands.
    pub fn recast(
        &mut self,
        inst: Inst,
        head: impl Into<Head>,
        results: &[Operand],
        sources: &[Operand],
    ) -> Option<Fired> {
        self.change(inst, sources, |func, inst| func.replace(inst, head, results, sources));
        if inst != self.inst {
            self.dialect.learn(self.func, self.block_of(inst), inst);
        }
        self.changed()
    }

    #[inline]
    fn change(&mut self, inst: Inst, sources: &[Operand], edit: impl FnOnce(&mut Function, Inst)) {
        let old = SmallVec::<[Operand; 4]>::from_slice(self.func.sources(inst));
        sources.iter().for_each(|&source| self.sweep.usage.acquire(self.func, source, 1));
        edit(self.func, inst);
        old.into_iter().for_each(|source| self.sweep.usage.give_up(self.func, source));
    }

    /// Removes the current instruction, and lets `replacement` stand for its first result. Any others are unused.
    ///
    /// Each use keeps its own modifiers. In machine code only a value of the same class suits every use.
    #[inline]
    pub fn replace(&mut self, replacement: Operand) -> Option<Fired> {
        self.replace_all(&[replacement])
    }

    /// As [`replace`](Self::replace), with a replacement for each result. An unused one may be absent.
    pub fn replace_all(&mut self, replacements: &[Operand]) -> Option<Fired> {
        for (&result, &replacement) in self.func.results(self.inst).iter().zip(replacements) {
            if !replacement.is_absent() {
                self.sweep.usage.rename(self.func, result, replacement);
            }
        }
        self.remove()
    }

    /// Removes the current instruction, whatever its effects. Its results are unused, or another now defines them.
    pub fn remove(&mut self) -> Option<Fired> {
        if !self.sweep.usage.is_released(self.inst) {
            self.sweep.usage.release(self.func, self.inst);
        }
        self.changed()
    }

    /// Finishes a rule that has changed the current instruction in place.
    #[inline]
    pub fn changed(&self) -> Option<Fired> {
        Some(Fired(()))
    }
}
