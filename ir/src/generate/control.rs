//! Random control flow, which always ends.

use super::kernel::Generator;
use crate::{Block, Flags, Inst, IntPredicate, Opcode, Operand, Type};
use std::mem;

/// A node of a random graph. It may grow into many blocks.
#[derive(Default)]
struct Node {
    successors: Vec<usize>,
    /// A bit for each node that dominates it.
    dominators: u32,
    /// Its phis. The first counts the backward edges that may still be taken.
    phis: Vec<Inst>,
    pool: Vec<Operand>,
    fuel: Operand,
}

impl Generator<'_, '_, '_> {
    /// Some instructions or, above depth 0, perhaps a piece of control flow.
    pub fn statement(&mut self, depth: u32) {
        match self.choices.below(if depth == 0 { 1 } else { 8 }) {
            4 => self.counted_loop(depth - 1),
            5 | 6 => self.graph(depth - 1),
            3 | 7 if !self.choices.settings.is_gpu() && self.regions.is_some() => self.vector_loop(),
            7 if self.converged && self.all_alive => self.cooperate(),
            _ => (0..=self.choices.below(8)).for_each(|_| self.instruction()),
        }
    }

    /// A statement, most of whose results are seen before the block ends.
    fn contents(&mut self, depth: u32) {
        let outer = mem::take(&mut self.unread);
        if !self.choices.one_in(3) {
            self.statement(depth);
        }
        let spared = self.choices.below(2);
        self.output_unread(spared as usize);
        self.unread = outer;
    }

    /// Runs `body` everywhere, or under a random condition.
    pub fn for_some_lanes(&mut self, body: impl FnOnce(&mut Self, bool)) {
        if self.choices.one_in(2) {
            return body(self, true);
        }
        let (condition, inside, after) =
            (self.condition(), self.builder.func.new_block(), self.builder.func.new_block());
        let (pool, unread) = (self.pool.clone(), mem::take(&mut self.unread));
        self.builder.branch(condition, inside, after);
        self.builder.block = inside;
        body(self, false);
        self.output_unread(0);
        self.builder.jump(after);
        (self.builder.block, self.pool, self.unread) = (after, pool, unread);
    }

    /// Lets some work-items return, and tells the compiler of a condition that cannot hold.
    pub fn return_early(&mut self) {
        let (value, condition) = (self.value(Type::I32), self.condition());
        let masked = self.builder.binary_imm(Opcode::AND, value, 6);
        let never = self.builder.icmp(IntPredicate::Eq, masked, Operand::i32(3));
        for (condition, end) in [(condition, Opcode::RETURN), (never, Opcode::UNREACHABLE)] {
            let (leaves, stays) = (self.builder.func.new_block(), self.builder.func.new_block());
            self.builder.branch(condition, leaves, stays);
            self.builder.block = leaves;
            let pool = self.pool.clone();
            self.contents(0);
            self.builder.terminate(end, &[]);
            (self.builder.block, self.pool) = (stays, pool);
        }
        self.all_alive = false;
    }

    fn new_phis(&mut self, block: Block) -> Vec<Inst> {
        let types: Vec<Type> = (0..self.choices.below(4)).map(|_| self.choices.ty()).collect();
        [Type::I32].into_iter().chain(types).map(|ty| self.builder.phi(block, ty)).collect()
    }

    /// What `phis` are to take from the current block.
    fn phi_sources(&mut self, phis: &[Inst], first: Operand) -> Vec<Operand> {
        let mut sources = vec![first];
        for &phi in &phis[1..] {
            // Only control flow can make a phi of constants differ between lanes.
            let ty = self.builder.func.result(phi).ty();
            sources.push(if self.choices.one_in(3) { self.choices.constant(ty) } else { self.value(ty) });
        }
        sources
    }

    pub fn feed(&mut self, block: Block, phis: &[Inst], sources: Vec<Operand>) {
        for (&phi, source) in phis.iter().zip(sources) {
            self.builder.set_phi_source(block, phi, self.builder.block, source);
        }
    }

    fn enter(&mut self, block: Block, phis: &[Inst]) {
        self.builder.block = block;
        self.pool.extend(phis.iter().map(|&phi| self.builder.func.result(phi)));
    }

    /// A number below 4, and whether it is the same for all work-items.
    fn small_count(&mut self) -> (Operand, bool) {
        let source = if self.choices.one_in(2) { self.value(Type::I32) } else { self.uniform_value() };
        match source.as_const() {
            Some(bits) => (Operand::constant(Type::I32, bits % 4), true),
            None => (self.builder.binary_imm(Opcode::AND, source, 3), self.uniform.contains(&source)),
        }
    }

    fn counted_loop(&mut self, depth: u32) {
        let ((mut last, is_uniform), converged) = (self.small_count(), self.converged);
        if depth == 0 && self.choices.one_in(2) {
            last = self.builder.binary_imm(Opcode::MUL, last, 5);
        }
        let cell = (self.regions.is_some() && self.choices.one_in(4)).then(|| self.new_cell());
        let (header, exit) = (self.builder.func.new_block(), self.builder.func.new_block());
        let phis = self.new_phis(header);
        let sources = self.phi_sources(&phis, Operand::i32(0));
        self.builder.jump(header);
        self.feed(header, &phis, sources);
        self.enter(header, &phis);
        let counter = self.builder.func.result(phis[0]);
        self.converged &= is_uniform;
        self.uniform.extend(Some(counter).filter(|_| self.converged));
        if self.regions.is_some() && self.choices.one_in(2) {
            self.stream(counter);
        }
        cell.into_iter().for_each(|cell| self.update_cell(cell));
        (0..=self.choices.below(2)).for_each(|_| self.contents(depth));
        let (next, goes_on) = self.count_on(counter, last);
        let sources = self.phi_sources(&phis, next);
        self.builder.branch(goes_on, header, exit);
        self.feed(header, &phis, sources);
        (self.builder.block, self.converged) = (exit, converged);
        self.unread.extend(phis.iter().map(|&phi| self.builder.func.result(phi)));
    }

    /// The next value of a loop's `counter`, and whether there is a turn with it. No turn has one above `last`.
    fn count_on(&mut self, counter: Operand, last: Operand) -> (Operand, Operand) {
        use IntPredicate::{Ne, Sle, Slt, Ule, Ult};
        let tests_next = self.choices.one_in(2);
        let step = if tests_next { self.choices.among(&[1, 2, 3, 1]) } else { 1 };
        let next = self.builder.binary_imm(Opcode::ADD.with_flags(Flags::NUW | Flags::NSW), counter, step);
        let (tested, predicates) =
            if tests_next { (next, &[Ult, Slt, Ule, Sle][..]) } else { (counter, &[Ult, Slt, Ne][..]) };
        (next, self.builder.icmp(self.choices.among(predicates), tested, last))
    }

    /// Any graph from a first node to a last, in which each node has a successor further on.
    fn random_nodes(&mut self) -> Vec<Node> {
        let count = 3 + self.choices.below(7) as usize;
        let mut nodes: Vec<Node> = (0..count).map(|_| Node { dominators: u32::MAX, ..Node::default() }).collect();
        let has_cycles = self.choices.one_in(2);
        for index in 1..count {
            let open: Vec<usize> = (0..index).rev().filter(|&node| nodes[node].successors.len() < 2).take(3).collect();
            nodes[self.choices.among(&open)].successors.push(index);
        }
        for (index, node) in nodes.iter_mut().enumerate().take(count - 1) {
            let further = |this: &mut Self| index + 1 + this.choices.below((count - index - 1) as u32) as usize;
            let wanted = self.choices.among(&[2, 1, 2, 2, 2, 1, 2, 4]);
            while node.successors.len() < wanted {
                let goes_back =
                    has_cycles && index > 0 && wanted == 2 && node.successors.len() == 1 && self.choices.one_in(2);
                node.successors.push(if goes_back {
                    1 + self.choices.below(index as u32) as usize
                } else {
                    further(self)
                });
            }
        }
        nodes[0].dominators = 1;
        for index in (0..count).flat_map(|_| 0..count) {
            for successor in nodes[index].successors.clone() {
                nodes[successor].dominators &= nodes[index].dominators | 1 << successor;
            }
        }
        nodes
    }

    fn graph(&mut self, depth: u32) {
        let (mut nodes, converged) = (self.random_nodes(), mem::take(&mut self.converged));
        let mut blocks = vec![self.builder.block];
        for index in 1..nodes.len() {
            blocks.push(self.builder.func.new_block());
            if nodes.iter().filter(|node| node.successors.contains(&index)).count() > 1 {
                nodes[index].phis = self.new_phis(blocks[index]);
            }
        }
        let mut fuel = self.small_count().0;
        for index in 0..nodes.len() {
            if index > 0 {
                let dominator = &nodes[(nodes[index].dominators ^ 1 << index).ilog2() as usize];
                self.pool.clone_from(&dominator.pool);
                fuel = nodes[index].phis.first().map_or(dominator.fuel, |&phi| self.builder.func.result(phi));
                self.enter(blocks[index], &nodes[index].phis);
            }
            if index + 1 < nodes.len() {
                let nested = if self.choices.one_in(4) { depth } else { 0 };
                self.contents(nested);
                nodes[index].fuel = self.leave(&nodes, index, &blocks, fuel);
                nodes[index].pool.clone_from(&self.pool);
            }
        }
        self.converged = converged;
        self.unread.extend(nodes[nodes.len() - 1].phis.iter().map(|&phi| self.builder.func.result(phi)));
    }

    /// Ends a node, and gives the fuel that is left.
    fn leave(&mut self, nodes: &[Node], index: usize, blocks: &[Block], mut fuel: Operand) -> Operand {
        let successors = &nodes[index].successors;
        let targets: Vec<Operand> = successors.iter().map(|&successor| Operand::block(blocks[successor])).collect();
        let (opcode, sources) = match targets[..] {
            [only] => (Opcode::JUMP, vec![only]),
            [onwards, back] if successors[1] <= index => {
                let (wishes, may) = (self.condition(), self.builder.icmp(IntPredicate::Sgt, fuel, Operand::i32(0)));
                fuel = self.builder.binary_imm(Opcode::SUB, fuel, 1);
                (Opcode::BRANCH, vec![self.builder.binary(Opcode::AND, wishes, may), back, onwards])
            }
            [first, second] => (Opcode::BRANCH, vec![self.condition(), first, second]),
            _ => (Opcode::SWITCH, self.switch(&targets)),
        };
        let with_phis = || successors.iter().copied().filter(|&successor| !nodes[successor].phis.is_empty());
        let feeds: Vec<_> = with_phis().map(|successor| self.phi_sources(&nodes[successor].phis, fuel)).collect();
        self.builder.terminate(opcode, &sources);
        with_phis().zip(feeds).for_each(|(successor, feed)| self.feed(blocks[successor], &nodes[successor].phis, feed));
        fuel
    }

    fn switch(&mut self, targets: &[Operand]) -> Vec<Operand> {
        let ty = self.choices.among(&[Type::I32, Type::I8, Type::I64, Type::int(4)]);
        let (value, start) = (self.value(ty), i64::from(self.choices.below(8)) - 4);
        let low = self.builder.binary_imm(Opcode::AND, value, 15);
        let mut sources = vec![self.builder.binary_imm(Opcode::ADD, low, start), targets[0]];
        let (mut case, mut unnamed) = (start, &targets[1..]);
        while case < start + 16 && (!unnamed.is_empty() || !self.choices.one_in(6)) {
            let target = unnamed.split_off_first().copied().unwrap_or_else(|| self.choices.among(targets));
            sources.extend([Operand::int(ty, case), target]);
            case += self.choices.among(&[1, 1, 1, 2, 4]);
        }
        sources
    }
}
