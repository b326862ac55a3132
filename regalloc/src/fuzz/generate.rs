//! Random selected functions that use every kind of constraint.

use super::machine::{CLOSE, FORK, MAKE, Machine, OPEN, OPERAND_UNITS, WORK};
use arbitrary::{Result, Unstructured};
use lanec_ir::{
    Block, Builder, CallSite, Class, ClassId, Constraints, Flags, Function, Graph, Inst, Opcode, Operand, Reg,
    Signature, Stage, Type, analysis::Dominators,
};

const MOST_BLOCKS: usize = 12;
const MOST_INSTS: usize = 24;
const MOST_NESTING: u32 = 3;

/// What a block does apart from its random instructions.
#[derive(Clone, Debug, Default)]
struct Outline {
    opens: bool,
    /// The blocks whose `open` its lanes wait for.
    closes_for: Vec<Block>,
    values: Vec<Operand>,
}

struct Generator<'a, 'b> {
    input: &'a mut Unstructured<'b>,
    machine: &'a Machine,
    func: Function,
    outlines: Vec<Outline>,
    trees: [Dominators; 2],
    block: Block,
    /// The values that the next instruction may read.
    pool: Vec<Operand>,
}

pub(super) fn generate(input: &mut Unstructured<'_>, machine: &Machine) -> Result<Function> {
    let mut func = Function::default();
    (func.isa, func.stage, func.has_logical_graph) = (machine.isa, Stage::Selected, machine.has_lanes());
    let (outlines, trees) = Default::default();
    let mut generator = Generator { input, machine, func, outlines, trees, block: Block::ENTRY, pool: Vec::new() };
    generator.new_block()?;
    if machine.has_lanes() {
        generator.region(Block::ENTRY, 0).map(drop)?
    } else {
        generator.tangle()?
    }
    generator.trees[0].compute(&generator.func, Graph::Linear);
    generator.trees[1].compute(&generator.func, Graph::Logical);
    generator.func.blocks().try_for_each(|block| generator.fill(block))?;
    generator.func.blocks().try_for_each(|block| generator.feed_phis(block))?;
    Ok(generator.func)
}

impl Generator<'_, '_> {
    fn new_block(&mut self) -> Result<Block> {
        let block = self.func.new_block();
        self.func[block].frequency = *self.input.choose(&[1.0, 0.25, 8.0, 64.0])?;
        self.outlines.push(Outline::default());
        Ok(block)
    }

    fn outline(&mut self, block: Block) -> &mut Outline {
        &mut self.outlines[block.as_u32() as usize]
    }

    fn connect(&mut self, from: Block, to: Block) {
        self.func.graphs().iter().for_each(|&graph| _ = self.func.add_edge(graph, from, to));
    }

    /// Any graph at all, with critical edges and cycles that have several entries.
    fn tangle(&mut self) -> Result<()> {
        for _ in 0..self.input.int_in_range(0..=MOST_BLOCKS)? {
            let block = self.new_block()?.as_u32();
            let back = self.input.int_in_range(0..=2)?;
            self.connect(Block::from_u32((block - 1).saturating_sub(back)), Block::from_u32(block));
        }
        let last = self.func.block_count() as u32 - 1;
        for _ in 0..self.input.int_in_range(0..=last)? {
            let (from, to) = (self.input.int_in_range(0..=last)?, self.input.int_in_range(1..=last)?);
            self.connect(Block::from_u32(from), Block::from_u32(to));
        }
        Ok(())
    }

    /// Structured code for a wave, from `block` on. It gives the last block.
    fn region(&mut self, mut block: Block, depth: u32) -> Result<Block> {
        while depth < MOST_NESTING && self.func.block_count() < MOST_BLOCKS && self.input.ratio(1, 2)? {
            let first = self.new_block()?;
            self.connect(block, first);
            let first_end = self.region(first, depth + 1)?;
            let second = self.new_block()?;
            let shape = self.input.int_in_range(0..=2)?;
            if shape == 0 {
                // A loop, whose latch is `second`.
                let exit = self.new_block()?;
                [(first_end, second), (second, first), (first_end, exit)]
                    .into_iter()
                    .for_each(|(from, to)| self.connect(from, to));
                block = exit;
                continue;
            }
            self.connect(block, second);
            let second_end = self.region(second, depth + 1)?;
            let join = self.new_block()?;
            self.connect(second_end, join);
            self.func.add_edge(Graph::Logical, first_end, join);
            if shape == 1 {
                self.func.add_edge(Graph::Linear, first_end, join);
            } else {
                // The wave runs both sides, and may skip the first.
                self.func.add_edge(Graph::Linear, first_end, second);
                self.outline(block).closes_for = vec![first, second];
                [first_end, second_end].into_iter().for_each(|end| self.outline(end).closes_for = vec![join]);
                [first, second, join].into_iter().for_each(|start| self.outline(start).opens = true);
            }
            block = join;
        }
        Ok(block)
    }

    fn class(&self, ty: Type) -> &'static Class {
        self.func.isa.class(ty).expect("generated values have classes")
    }

    fn types(&self, accepts: impl Fn(&Class) -> bool) -> Vec<Type> {
        let classes = (0..).zip(self.func.isa.classes).filter(|(_, class)| accepts(class));
        classes.map(|(index, _)| Type::of_class(ClassId(index))).collect()
    }

    fn any_type(&mut self) -> Result<Type> {
        self.input.choose(&self.types(|_| true)).copied()
    }

    fn constant(&mut self, ty: Type) -> Result<Operand> {
        Ok(Operand::constant(ty, self.input.int_in_range(0..=3)?))
    }

    /// Makes the pool what is defined at the end of `block`.
    fn look_from(&mut self, block: Block) {
        self.pool.clear();
        for (other, outline) in self.func.blocks().zip(&self.outlines) {
            let reaches =
                |value: &&Operand| self.trees[self.func.isa.graph(value.ty()) as usize].dominates(other, block);
            self.pool.extend(outline.values.iter().filter(reaches));
        }
    }

    /// A value or part of one whose class is accepted, if the first few tries find one.
    fn pick(&mut self, accepts: impl Fn(&Class) -> bool) -> Result<Option<Operand>> {
        for _ in 0..if self.pool.is_empty() { 0 } else { 4 } {
            let reach = if self.input.arbitrary()? { 4 } else { self.pool.len() };
            let mut source = *self.input.choose(&self.pool[self.pool.len().saturating_sub(reach)..])?;
            let whole = self.class(source.ty());
            if self.input.ratio(1, 4)? {
                let ty = *self.input.choose(&self.types(|part| part.bank == whole.bank && part.size <= whole.size))?;
                source = source.part(self.input.int_in_range(0..=whole.size - self.class(ty).size)?, ty);
            }
            if accepts(self.class(source.ty())) {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    /// Something that a copy, build or phi can turn into a `ty`.
    fn filler(&mut self, ty: Type) -> Result<Operand> {
        let (class, crosses) = (self.class(ty), self.input.ratio(1, 6)?);
        let flows = |from: &Class| {
            from.bank == class.bank || crosses && from.graph == Graph::Linear && from.end > 1 && class.end > 1
        };
        match self.pick(|from| from.size == class.size && flows(from))? {
            Some(source) if !self.input.ratio(1, 8)? => Ok(source),
            _ if self.input.ratio(1, 4)? => Ok(Operand::undef(ty)),
            _ => self.constant(ty),
        }
    }

    fn emit(&mut self, head: impl Into<lanec_ir::Head>, results: &[Operand], sources: &[Operand]) -> Inst {
        self.define(results);
        Builder::new(&mut self.func, self.block).emit(head, results, sources)
    }

    fn define(&mut self, results: &[Operand]) {
        self.pool.extend(results.iter().map(|result| result.plain()));
        self.outline(self.block).values.extend(results.iter().map(|result| result.plain()));
    }

    fn fill(&mut self, block: Block) -> Result<()> {
        self.block = block;
        self.look_from(block);
        let number = |block: Block| Operand::i32(block.as_u32() as i32);
        for _ in 0..if block == Block::ENTRY { 0 } else { self.input.int_in_range(0..=8)? } {
            let ty = self.any_type()?;
            let phi = Builder::new(&mut self.func, block).phi(block, ty);
            self.define(&[self.func.result(phi)]);
        }
        if self.outline(block).opens {
            self.emit(OPEN, &[], &[number(block)]);
        }
        for _ in 0..self.input.int_in_range(0..=MOST_INSTS)? {
            match self.input.int_in_range(0..=11)? {
                0 => self.make()?,
                1 => self.copy()?,
                2 => self.build()?,
                3 => self.split()?,
                4 => self.call()?,
                5 => self.bundle()?,
                _ => self.work(WORK, &[])?,
            }
        }
        let waits: Vec<Operand> = self.outline(block).closes_for.iter().copied().map(number).collect();
        if !waits.is_empty() {
            self.emit(CLOSE, &[], &waits);
        }
        let targets: Vec<Operand> = self.func.succs(block).iter().map(|edge| Operand::block(edge.block)).collect();
        if waits.is_empty() && self.input.arbitrary()? {
            self.work(FORK, &targets)
        } else {
            Ok(_ = self.emit(FORK, &[], &targets))
        }
    }

    fn feed_phis(&mut self, block: Block) -> Result<()> {
        for phi in self.func[block].phis.clone() {
            for index in 0..self.func.sources(phi).len() {
                let (pred, ty) =
                    (self.func.preds_in(self.func.phi_graph(phi), block)[index].block, self.func.result(phi).ty());
                self.look_from(pred);
                let source = self.filler(ty)?;
                // A terminator's result reaches a phi only as it is.
                let is_late = self.func.producer(source) == Some(self.func.terminator(pred));
                let is_alike = source.as_value().is_some_and(|value| self.func.value_type(value) == ty);
                self.func.sources_mut(phi)[index] = if is_late && !is_alike { self.constant(ty)? } else { source };
            }
        }
        Ok(())
    }

    fn make(&mut self) -> Result<()> {
        let ty = self.any_type()?;
        let (result, constant) = (self.func.new_value(ty), self.constant(Type::I32)?);
        Ok(_ = self.emit(MAKE, &[result], &[constant]))
    }

    fn copy(&mut self) -> Result<()> {
        let ty = self.any_type()?;
        let (result, source) = (self.func.new_value(ty), self.filler(ty)?);
        Ok(_ = self.emit(Opcode::COPY, &[result], &[source]))
    }

    /// Classes of the bank of `whole` whose sizes add up to its own.
    fn partition(&mut self, whole: &Class) -> Result<Vec<Type>> {
        let (mut parts, mut left) = (Vec::new(), whole.size);
        while left > 0 {
            let is_aligned = |part: &Class| (whole.size - left).is_multiple_of(part.size.min(part.stride));
            parts.push(
                *self
                    .input
                    .choose(&self.types(|part| part.bank == whole.bank && part.size <= left && is_aligned(part)))?,
            );
            left -= self.class(parts[parts.len() - 1]).size;
        }
        Ok(parts)
    }

    fn build(&mut self) -> Result<()> {
        let ty = self.any_type()?;
        let sources =
            self.partition(self.class(ty))?.into_iter().map(|part| self.filler(part)).collect::<Result<Vec<_>>>()?;
        let result = self.func.new_value(ty);
        Ok(_ = self.emit(Opcode::BUILD, &[result], &sources))
    }

    fn split(&mut self) -> Result<()> {
        let Some(source) = self.pick(|class| class.size > 1)? else { return Ok(()) };
        let parts = self.partition(self.class(source.ty()))?;
        let results: Vec<Operand> = parts.into_iter().map(|ty| self.func.new_value(ty)).collect();
        Ok(_ = self.emit(Opcode::SPLIT, &results, &[source]))
    }

    /// Operands that together leave half of each bank spare, or that take a flag once.
    fn operands(&mut self, results: usize, sources: usize) -> Result<[Vec<Operand>; 2]> {
        let mut spent = [[0; 2]; crate::file::MAX_BANKS];
        let mut affords = |class: &Class, side: usize, whole: u16| {
            let spent = &mut spent[usize::from(class.bank.0)];
            spent[side] += whole.next_power_of_two();
            if class.end == 1 {
                spent[side] == 1
            } else {
                spent[0] + spent[1] <= OPERAND_UNITS || spent[0] + spent[1] == whole
            }
        };
        let mut operands = [Vec::new(), Vec::new()];
        for _ in 0..self.input.int_in_range(0..=sources)? {
            let Some(source) = self.pick(|_| true)? else { continue };
            let whole = source.as_value().map_or(1, |value| self.class(self.func.value_type(value)).size);
            operands[1].extend(affords(self.class(source.ty()), 1, whole).then_some(source));
        }
        for _ in 0..self.input.int_in_range(0..=results)? {
            let ty = self.any_type()?;
            operands[0].extend(affords(self.class(ty), 0, self.class(ty).size).then(|| self.func.new_value(ty)));
        }
        Ok(operands)
    }

    /// Fixes or hints some of `operands`, to low registers that do not overlap.
    fn pin(&mut self, operands: &mut [Operand], odds: u8) -> Result<()> {
        let mut next = [0_u16; crate::file::MAX_BANKS];
        for operand in operands {
            let class = self.class(operand.ty());
            let next = &mut next[usize::from(class.bank.0)];
            let unit = next.saturating_sub(class.first).next_multiple_of(class.stride) + class.first;
            let reg = Reg::new(class.bank, unit);
            if unit + class.size <= 4 && class.contains(reg) && self.input.ratio(1, odds)? {
                *operand = if odds > 1 && self.input.arbitrary()? { operand.hinted(reg) } else { operand.fixed(reg) };
                *next = unit + class.size;
            }
        }
        Ok(())
    }

    fn work(&mut self, opcode: Opcode, targets: &[Operand]) -> Result<()> {
        let [mut results, mut sources] = self.operands(2, 3)?;
        let is_flag = |generator: &Self, operand: Operand| generator.class(operand.ty()).end == 1;
        match (self.input.int_in_range(0..=9)?, results.first().copied()) {
            (0, _) => [&mut results, &mut sources].into_iter().try_for_each(|operands| self.pin(operands, 2))?,
            (1, Some(result)) if !is_flag(self, result) => results[0] = result.constrained(Constraints::EARLY),
            (2, _) if sources.first().is_some_and(|&source| !is_flag(self, source)) => {
                sources[0] = sources[0].constrained(Constraints::LATE)
            }
            (3 | 4, _) if sources.first().is_some_and(|&source| !is_flag(self, source)) => {
                results = vec![self.func.new_value(sources[0].ty()).tied(0)];
                if self.input.ratio(1, 8)? {
                    sources[0] = Operand::undef(sources[0].ty());
                }
            }
            _ => {}
        }
        if opcode == FORK && self.func.has_logical_graph {
            let isa = self.func.isa;
            if results.iter().chain(&sources).any(|operand| isa.graph(operand.ty()) == Graph::Logical) {
                (results, sources) = Default::default();
            }
        }
        sources.extend(targets);
        Ok(_ = self.emit(opcode, &results, &sources))
    }

    fn call(&mut self) -> Result<()> {
        let [mut results, mut sources] = self.operands(2, 4)?;
        [&mut results, &mut sources].into_iter().try_for_each(|operands| self.pin(operands, 1))?;
        let site = CallSite { clobbers: self.machine.clobbers.clone(), ..CallSite::new(Signature::default()) };
        let site = self.func.calls.push(site);
        Ok(_ = self.emit(Opcode::CALL.with_aux(site.as_u32()), &results, &sources))
    }

    fn bundle(&mut self) -> Result<()> {
        let [results, sources] = self.operands(2, 3)?;
        let (results, sources) = (results.split_at(results.len() / 2), sources.split_at(sources.len() / 2));
        self.emit(WORK.with_flags(Flags::JOINS_NEXT), results.0, sources.0);
        Ok(_ = self.emit(WORK, results.1, sources.1))
    }
}
