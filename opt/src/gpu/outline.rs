//! Reading structured control flow back as a list.

use lanec_ir::{
    Block, Error, Function, Graph, Origin, Result,
    analysis::{Dominators, Loop, Loops},
};

/// One item of an [`Outline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The instructions of a block.
    Block(Block),
    /// Follows a block that ends in a branch. What comes next is for the lanes that take the branch's first
    /// target or, if `negated`, its second.
    If {
        /// Whether the branch's second target comes first.
        negated: bool,
    },
    /// What comes next is for the other lanes of the innermost `If`.
    Else,
    /// Closes an `If`.
    EndIf,
    /// Opens a loop, which runs until each lane has met a `Break`.
    Loop,
    /// Leaves the innermost loop. `EndIf` follows.
    Break,
    /// Closes a `Loop`.
    EndLoop,
}

/// What remains to be listed.
#[derive(Clone, Copy, Debug)]
enum Task {
    Step(Step),
    /// The blocks from the first up to, but without, the second.
    Run(Block, Option<Block>),
    /// As `Run`, from the header of a loop that has been opened.
    Body(Block),
}

/// The constructs of a function that [`Structure`](super::Structure) has shaped, in program order.
///
/// It reads only edges and the order of branch targets, so it works at any stage. Arms that hold no instruction
/// are left out.
#[derive(Debug, Default)]
pub struct Outline {
    dominators: Dominators,
    loops: Loops,
    /// The exit block of each loop.
    exits: Vec<Block>,
    tasks: Vec<Task>,
    steps: Vec<Step>,
    /// The blocks that have been listed or left out.
    met: usize,
}

impl Outline {
    /// Lists the constructs of `func`, or fails if it is not structured.
    pub fn compute(&mut self, func: &Function) -> Result<&[Step]> {
        self.dominators.compute(func, Graph::Linear);
        self.loops.compute(func, Graph::Linear, &self.dominators);
        match self.list(func) {
            Some(()) if self.met == func.block_count() => Ok(&self.steps),
            _ => {
                let origin = func[Block::ENTRY].insts.last().map_or(Origin::UNKNOWN, |&last| func.origin(last));
                Err(Error::invalid(origin, "the control flow is not structured"))
            }
        }
    }

    /// What [`compute`](Self::compute) last gave.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    fn list(&mut self, func: &Function) -> Option<()> {
        self.exits = self.loops.all().map(|inner| self.exit_of(func, inner)).collect::<Option<_>>()?;
        self.steps.clear();
        self.tasks.clear();
        self.tasks.push(Task::Run(Block::ENTRY, None));
        self.met = 0;
        while let Some(task) = self.tasks.pop().filter(|_| self.met <= func.block_count()) {
            match task {
                Task::Step(step) => self.steps.push(step),
                Task::Run(block, stop) if Some(block) == stop => {}
                Task::Run(block, stop) => match self.loops.headed_by(block) {
                    Some(inner) => {
                        let after = Task::Run(self.exit(inner), stop);
                        self.then(&[Task::Step(Step::Loop), Task::Body(block), Task::Step(Step::EndLoop), after]);
                    }
                    None => self.list_block(func, block, stop)?,
                },
                Task::Body(header) => self.list_block(func, header, Some(header))?,
            }
        }
        Some(())
    }

    /// Makes `tasks` the next ones, in order.
    fn then(&mut self, tasks: &[Task]) {
        self.tasks.extend(tasks.iter().rev());
    }

    fn exit(&self, inner: Loop) -> Block {
        self.exits[inner.as_u32() as usize]
    }

    /// Where the breaks of a loop meet; for a lone break, where it leads.
    fn exit_of(&self, func: &Function, inner: Loop) -> Option<Block> {
        let own = self.loops.blocks(inner).iter().filter(|&&block| self.loops.of(block) == Some(inner));
        let targets = own.flat_map(|&block| func.succs(block)).map(|edge| edge.block);
        let mut breaks = targets.filter(|&target| !self.loops.contains(inner, target));
        let first = breaks.next()?;
        if breaks.next().is_none() {
            return Some(first);
        }
        let only_successor = |&block: &Block| if let [only] = func.succs(block) { Some(only.block) } else { None };
        std::iter::successors(Some(first), only_successor).find(|&block| func.preds(block).len() > 1)
    }

    fn list_block(&mut self, func: &Function, block: Block, stop: Option<Block>) -> Option<()> {
        self.steps.push(Step::Block(block));
        self.met += 1;
        let (first, second) = match func.succs(block) {
            [] => return stop.is_none().then_some(()),
            [only] => {
                self.tasks.push(Task::Run(only.block, stop));
                return Some(());
            }
            [one, other] if func.targets(block).next() == Some(one.block) => (one.block, other.block),
            [one, other] => (other.block, one.block),
            _ => return None,
        };
        let around = self.loops.of(block);
        let leaves = |arm| around.filter(|&inner| !self.loops.contains(inner, arm));
        let [end_if, leave] = [Step::EndIf, Step::Break].map(Task::Step);
        if let Some(inner) = leaves(first).or(leaves(second)) {
            let (negated, exit) = (leaves(first).is_none(), self.exit(inner));
            let (arm, rest) = if negated { (second, first) } else { (first, second) };
            self.steps.push(Step::If { negated });
            self.then(&[Task::Run(arm, Some(exit)), leave, end_if, Task::Run(rest, stop)]);
            return Some(());
        }
        let is_join = |&child: &Block| func.preds(child).len() > 1 && self.loops.of(child) == around;
        let join = self.dominators.children(block).find(is_join)?;
        let is_empty =
            |arm| func.terminators_start(arm) == 0 && matches!(func.succs(arm), [only] if only.block == join);
        let negated = is_empty(first) && !is_empty(second);
        let (first, second) = if negated { (second, first) } else { (first, second) };
        self.steps.push(Step::If { negated });
        self.then(&[end_if, Task::Run(join, stop)]);
        if is_empty(second) {
            self.met += 1;
        } else {
            self.then(&[Task::Step(Step::Else), Task::Run(second, Some(join))]);
        }
        self.tasks.push(Task::Run(first, Some(join)));
        Some(())
    }
}
