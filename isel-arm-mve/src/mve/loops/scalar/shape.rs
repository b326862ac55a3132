//! Finding a vector loop's scalar loop, and how often each turns.

use lanec_ir::analysis::Dominators;
use lanec_ir::{Block, Function, Inst, IntPredicate, Opcode as O, Operand, Table, Value};
use lanec_opt::analysis::{Flow, SimpleLoop};

use crate::mve::loops::blocks::{LONGEST, along, is_harmless, other_successor};
use crate::mve::loops::count::{Counting, Turns};
use crate::mve::loops::facts::{Facts, comparison, entry_condition};
use crate::mve::loops::linear::{Atom, Linear, ratio};

/// A vector loop of one block, and the scalar loop that follows it when elements are left.
pub(super) struct Pair<'a> {
    pub vector: SimpleLoop<'a>,
    pub scalar: SimpleLoop<'a>,
    pub dominators: &'a Dominators,
    homes: &'a Table<Value, Block>,
    /// The block that chooses between the two loops, if that is the only other way into the scalar one.
    pub guard: Option<Block>,
    pub middle: Block,
    /// The preheader of the scalar loop.
    pub entry: Block,
    /// The block that only some scalar turns run, with the condition and the value of it for which they do.
    pub side: Option<(Block, Operand, bool)>,
    /// The block by which the scalar loop reaches the join.
    pub exit: Block,
    pub join: Block,
    pub lanes: u32,
    /// How many elements the vector loop does.
    pub whole: Linear,
    /// The way into the scalar loop from the vector one.
    pub rest: Way,
    /// How many elements both do.
    pub total: Linear,
}

/// One way into the scalar loop.
#[derive(Default)]
pub(super) struct Way {
    /// The phis of its preheader, each with what it takes on this way.
    taken: Vec<(Operand, Operand)>,
    /// How often it then turns.
    pub turns: Linear,
}

fn counting<'a>(func: &'a Function, inner: &'a SimpleLoop, dominators: &Dominators) -> Option<Counting<'a>> {
    let facts = Facts::at(func, dominators, inner.preheader);
    Some(Counting { func, inner, test: inner.exit_test(func)?, facts, idle_without: None })
}

/// The scalar loop that `entry` leads into, if it is small and left only at its latch.
fn scalar_loop<'a>(
    func: &Function,
    flow: &'a Flow,
    homes: &'a Table<Value, Block>,
    entry: Block,
) -> Option<SimpleLoop<'a>> {
    let &[header] = func.succs(entry) else { return None };
    let scalar = SimpleLoop::new(func, flow, homes, flow.loops.of(header.block)?)?;
    let length: usize = scalar.blocks().iter().map(|&block| func[block].insts.len()).sum();
    (scalar.preheader == entry && length <= LONGEST && scalar.has_one_exit(func) && is_harmless(func, entry))
        .then_some(scalar)
}

/// The block that `scalar` runs on some turns only. It is an error if the loop has any other branches.
fn side_of(func: &Function, scalar: &SimpleLoop) -> Result<Option<(Block, Operand, bool)>, ()> {
    if scalar.blocks().len() == 1 {
        return Ok(None);
    }
    let side = other_successor(func, scalar.header, scalar.latch).filter(|_| scalar.blocks().len() == 3).ok_or(())?;
    let (condition, truth) = entry_condition(func, side).filter(|_| func.succs(side).len() == 1).ok_or(())?;
    (func.preds(scalar.latch).len() == 2).then_some(Some((side, condition, truth))).ok_or(())
}

impl<'a> Pair<'a> {
    pub fn find(
        func: &Function,
        flow: &'a Flow,
        homes: &'a Table<Value, Block>,
        vector: SimpleLoop<'a>,
    ) -> Option<Pair<'a>> {
        let body =
            Some(vector.header).filter(|&body| vector.blocks().len() == 1 && func[body].insts.len() <= LONGEST)?;
        let middle =
            other_successor(func, body, body).filter(|&next| func.preds(next).len() == 1 && is_harmless(func, next))?;
        let (scalar, exit, join) = func.succs(middle).iter().find_map(|edge| {
            let (scalar, join) =
                (scalar_loop(func, flow, homes, edge.block)?, other_successor(func, middle, edge.block)?);
            let next = other_successor(func, scalar.latch, scalar.header)?;
            let leads_on = func.preds(next).len() == 1
                && is_harmless(func, next)
                && matches!(func.succs(next), [only] if only.block == join);
            (next == join || leads_on).then_some((scalar, if next == join { scalar.latch } else { next }, join))
        })?;
        let (entry, side) = (scalar.preheader, side_of(func, &scalar).ok()?);
        let guard = match *func.preds(vector.preheader) {
            [guard] if func.preds(entry).len() == 2 => {
                Some(guard.block).filter(|&guard| other_successor(func, guard, vector.preheader) == Some(entry))
            }
            _ => None,
        };
        let mut types = func[body].insts.iter().flat_map(|&inst| func.operands(inst)).map(|operand| operand.ty());
        let lanes = Some(types.find(|ty| ty.is_vector())?.lanes()).filter(|lanes| matches!(lanes, 4 | 8 | 16))?;
        let (dominators, whole) = (&flow.dominators, whole_elements(func, &vector, &flow.dominators, lanes)?);
        let (rest, total) = Default::default();
        let mut pair = Pair {
            vector,
            scalar,
            dominators,
            homes,
            guard,
            middle,
            entry,
            side,
            exit,
            join,
            lanes,
            whole,
            rest,
            total,
        };
        pair.rest = pair.way_from(func, middle)?;
        let facts = Facts::at(func, dominators, guard.unwrap_or(vector.preheader));
        pair.total = facts.simplify(&(pair.whole.clone() + &pair.rest.turns));
        (pair.skips_only_nothing(func, &facts) && pair.total.all_values(|value| pair.is_known_before(value)))
            .then_some(pair)
    }

    /// Whether the middle block passes the scalar loop by exactly when that would have no turns.
    fn skips_only_nothing(&self, func: &Function, facts: &Facts) -> bool {
        let branch = func.terminator(self.middle);
        let (O::BRANCH, &[condition, then, _]) = (func.opcode(branch), func.sources(branch)) else { return false };
        comparison(func, condition, then.as_block() == Some(self.entry)).is_some_and(|(predicate, left, right)| {
            let difference = facts.simplify(&(Linear::of(func, left, None) - Linear::of(func, right, None)));
            predicate == IntPredicate::Ne
                && matches!(ratio(&difference, &facts.simplify(&self.rest.turns)), Some(1 | -1))
        })
    }

    /// Whether `operand` is known by the time that the vector loop starts.
    pub fn is_known_before(&self, operand: Operand) -> bool {
        operand.as_value().is_none_or(|value| self.dominators.dominates(self.homes[value], self.vector.preheader))
    }

    pub fn is_in_side(&self, func: &Function, inst: Inst) -> bool {
        self.side.is_some_and(|(side, ..)| func[side].insts.contains(&inst))
    }

    /// The way into the scalar loop from `block`.
    pub fn way_from(&self, func: &Function, block: Block) -> Option<Way> {
        let taken =
            func[self.entry].phis.iter().map(|&phi| Some((func.result(phi), along(func, phi, block, self.entry)?)));
        let mut way = Way { taken: taken.collect::<Option<_>>()?, turns: Linear::default() };
        let Turns::Sum(turns) = counting(func, &self.scalar, self.dominators)?.turns()? else { return None };
        way.turns = way.resolve(func, &turns);
        Some(way)
    }
}

/// How many elements `vector` does, if it does `lanes` a turn.
fn whole_elements(func: &Function, vector: &SimpleLoop, dominators: &Dominators, lanes: u32) -> Option<Linear> {
    match counting(func, vector, dominators)?.turns()? {
        Turns::Sum(turns) => Some(turns * lanes as i32),
        Turns::Floor(total, shift) if 1 << shift == lanes => total.divided(lanes as i32).map(|_| total),
        _ => None,
    }
}

impl Way {
    /// What `operand` is on this way.
    pub fn value(&self, operand: Operand) -> Operand {
        self.taken.iter().find(|taken| taken.0 == operand).map_or(operand, |taken| taken.1)
    }

    fn resolve(&self, func: &Function, sum: &Linear) -> Linear {
        sum.terms.iter().fold(sum.constant.into(), |resolved: Linear, &(atom, scale)| match atom {
            Atom::Value(value) if self.value(value) != value => {
                resolved + Linear::of(func, self.value(value), None) * scale
            }
            _ => resolved + Linear::from(atom) * scale,
        })
    }

    /// The address of the scalar loop's `access`, as a sum in the turn.
    pub fn address(&self, func: &Function, pair: &Pair, access: Inst) -> Linear {
        self.resolve(func, &Linear::of(func, func.sources(access)[0], Some(&pair.scalar)))
    }

    /// What `operand` is on the scalar loop's last turn.
    pub fn last(&self, func: &Function, pair: &Pair, operand: Operand) -> Linear {
        self.resolve(func, &Linear::of(func, operand, Some(&pair.scalar))).at_turn(self.turns.clone() - 1)
    }
}
