//! The checker. It follows what each register and spill slot holds, and knows nothing of how that was decided.

mod knowledge;
mod rules;
mod tokens;

use crate::{
    Target, edges,
    operands::clobbers,
    pieces::{is_copy_like, pieces, unit_bytes},
    slots::is_spill_slot,
};
use knowledge::{Fact, Facts, Knowledge, Lanes, Place};
use lanec_ir::{
    Block, ClassId, EntityRef, Error, Flags, Function, Graph, Inst, Module, Opcode, Operand, OperandKind, Result,
    Stage, Table, analysis::Liveness,
};
use rules::{Verdict, require};
use std::collections::{BTreeMap, BTreeSet};
use tokens::{Token, Tokens, is_recipe};

/// Checks that `after`, which is allocated, computes what the selected function `before` does.
///
/// `before` is a clone from before [`Assigner`](crate::Assigner) ran, and from before
/// [`Spiller`](crate::Spiller) if that is to be checked too. On every path, each byte of each source must be
/// in the register that the source names, and each constraint must hold.
pub fn check(before: &Function, after: &Function, target: &dyn Target) -> Result<()> {
    before.expect_stage(Stage::Selected, "check")?;
    after.expect_stage(Stage::Allocated, "check")?;
    let mut liveness = Liveness::default();
    liveness.compute(before)?;
    let originals = Table::filled(after.block_count(), None);
    let mut checker = Checker { before, after, target, tokens: Tokens::new(before), liveness, originals };
    let outcome =
        checker.match_blocks().and_then(|()| rules::limits(before, after, target)).and_then(|()| checker.follow());
    outcome.map_err(|(inst, rule)| {
        let func = if inst.index() < after.inst_bound() { after } else { before };
        let names_symbol = func.operands(inst).iter().any(|operand| operand.kind() == OperandKind::Symbol);
        let module = Module::default();
        let text = if names_symbol {
            func.info(inst).name.into()
        } else {
            func.display_as_numbered(&module).inst(inst).to_string()
        };
        Error::invalid(func.origin(inst), format!("wrong allocation: {rule}: `{text}`"))
    })
}

type Outcome = Result<(), (Inst, &'static str)>;

/// What is known of the banks of each graph.
type State = [Knowledge; 2];

struct Checker<'a> {
    before: &'a Function,
    after: &'a Function,
    target: &'a dyn Target,
    tokens: Tokens,
    liveness: Liveness,
    /// The block of `before` that each block of `after` is, unless it is new.
    originals: Table<Block, Option<Block>>,
}

impl Checker<'_> {
    fn is_original(&self, inst: Inst) -> bool {
        inst.index() < self.before.inst_bound()
    }

    /// Pairs the blocks by their terminators, and checks that no instruction is lost, moved or misplaced.
    fn match_blocks(&mut self) -> Outcome {
        let (before, after) = (self.before, self.after);
        let by_terminator: BTreeMap<Inst, Block> =
            before.blocks().map(|block| (before.terminator(block), block)).collect();
        for block in after.blocks() {
            self.originals[block] = by_terminator.get(&after.terminator(block)).copied();
            let mut expected = self.originals[block].map_or(&[][..], |original| &before[original].insts).iter();
            let lanes = edges::top(after, self.target, Graph::Logical, block)
                ..edges::bottom(after, self.target, Graph::Logical, block);
            for (index, &inst) in after[block].insts.iter().enumerate() {
                let verdict = if self.is_original(inst) {
                    let next = expected.find(|&&old| old == inst || !is_recipe(before, old));
                    require(next == Some(&inst), "an instruction before this one is missing")
                        .and_then(|()| rules::kept(before, after, inst))
                } else {
                    let has_lanes =
                        after.operands(inst).iter().any(|&operand| self.side(operand) == Graph::Logical as usize);
                    require(!has_lanes || lanes.contains(&index), "this moves lanes where the wrong ones are active")
                };
                verdict.map_err(|rule| (inst, rule))?;
            }
        }
        Ok(())
    }

    /// Runs over the blocks until what is known at their tops no longer shrinks.
    fn follow(&mut self) -> Outcome {
        let after = self.after;
        let mut tops: Table<Block, [Option<Knowledge>; 2]> = Table::filled(after.block_count(), [None, None]);
        let mut waiting = BTreeSet::from([Block::ENTRY]);
        while let Some(block) = waiting.pop_first() {
            let mut state = tops[block].clone().map(Option::unwrap_or_default);
            let mut classes = (0..after.isa.classes.len()).map(|index| ClassId(index as u8));
            if !classes.any(|class| self.target.masks_moves(after, block, class)) {
                state.iter_mut().for_each(Knowledge::leave_mask);
            }
            for bundle in after[block].insts.chunk_by(|&inst, _| after[inst].flags.contains(Flags::JOINS_NEXT)) {
                for &inst in bundle {
                    let is_placed_well =
                        require(bundle.len() == 1 || self.is_original(inst), "this stands in a bundle");
                    is_placed_well
                        .and_then(|()| self.check_sources(&state, block, inst))
                        .map_err(|rule| (inst, rule))?;
                }
                bundle.iter().try_for_each(|&inst| self.step(&mut state, block, inst).map_err(|rule| (inst, rule)))?;
            }
            for &graph in after.graphs() {
                for edge in after.succs_in(graph, block) {
                    let mut next = State::default();
                    next[graph as usize] = state[graph as usize].clone();
                    next[1 - graph as usize].anywhere = state[1 - graph as usize].anywhere.clone();
                    self.cross(&mut next, graph, block, edge.block, edge.index())
                        .map_err(|rule| (after.terminator(block), rule))?;
                    let (next, known) =
                        (std::mem::take(&mut next[graph as usize]), &mut tops[edge.block][graph as usize]);
                    let has_changed = known.as_mut().is_none_or(|known| known.meet(&next));
                    known.get_or_insert(next);
                    waiting.extend(has_changed.then_some(edge.block));
                }
            }
        }
        Ok(())
    }

    /// The index in a state of what is known of the bank of `operand`.
    fn side(&self, operand: Operand) -> usize {
        if self.after.has_logical_graph { self.after.isa.graph(operand.ty()) as usize } else { 0 }
    }

    /// The places that a register or spill slot covers.
    fn places(&self, operand: Operand) -> Vec<Place> {
        let (grain, length) = (u32::from(self.tokens.grain), self.tokens.length(self.after, operand));
        match (operand.as_slot(), operand.reg().filter(|_| !operand.is_undef())) {
            (Some(slot), _) => {
                (operand.offset() as u32 / grain..).take(length).map(|at| Place::Slot(slot, at)).collect()
            }
            (_, Some(reg)) => {
                let first = u32::from(reg.unit()) * u32::from(unit_bytes(self.after.isa, operand)) / grain;
                (first..).take(length).map(|at| Place::Register(reg.bank(), at)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn is_masked(&self, block: Block, operand: Operand) -> bool {
        operand.ty().class().is_some_and(|class| self.target.masks_moves(self.after, block, class))
    }

    /// The lanes of `operand` that a move in `block` reaches, and that an instruction there reads.
    fn lanes(&self, block: Block, operand: Operand) -> Lanes {
        if self.is_masked(block, operand) { Lanes::Active } else { Lanes::All }
    }

    /// What a move from `source` to `to` in `block` brings, place by place.
    fn read(&mut self, state: &State, block: Block, source: Operand, to: &[Place]) -> Vec<Facts> {
        if source.reg().is_none() && !is_spill_slot(self.after, source) || source.is_undef() {
            return whole(&self.tokens.of_constant(tokens::unplaced(source), to.len()));
        }
        let from = self.places(source);
        let reached = if from.first() == to.first() { Lanes::All } else { self.lanes(block, source) };
        let moved = |facts: Facts| facts.iter().map(|&fact| Fact { lanes: fact.lanes.min(reached), ..fact }).collect();
        from.into_iter().map(|place| moved(state[self.side(source)].get(place))).collect()
    }

    /// Makes moves that happen at once. Where two write one place, it holds what both bring.
    fn write(&self, state: &mut State, moves: Vec<(Operand, Vec<Place>, Vec<Facts>)>) {
        let mut written = BTreeSet::new();
        for (to, places, mut contents) in moves {
            contents.resize(places.len(), Facts::new());
            let knowledge = &mut state[self.side(to)];
            for (place, mut facts) in places.into_iter().zip(contents) {
                if !written.insert(place) {
                    let (old, new) = (knowledge.get(place), facts.clone());
                    let is_free =
                        |fact: &Fact| fact.token == Token::UNDEFINED || knowledge.anywhere.contains(&fact.token);
                    let agree =
                        old.iter().any(|fact| is_free(fact) || new.iter().any(|other| other.token == fact.token));
                    facts.extend(old.into_iter().filter(|fact| !new.contains(fact)));
                    facts.retain(|_| agree);
                }
                knowledge.places.insert(place, facts);
            }
        }
    }

    fn step(&mut self, state: &mut State, block: Block, inst: Inst) -> Verdict {
        let (after, opcode) = (self.after, self.after.opcode(inst));
        let (results, sources) = (after.results(inst), after.sources(inst));
        if self.is_original(inst) {
            self.step_original(state, block, inst);
            return Ok(());
        }
        let pairs: Vec<(Operand, Operand)> = match opcode {
            Opcode::JUMP => return Ok(()),
            _ if is_recipe(after, inst) => {
                let mut contents = whole(&self.tokens.of_recipe(after, inst));
                contents.iter_mut().flatten().for_each(|fact| fact.lanes = self.lanes(block, results[0]));
                self.write(state, vec![(results[0], self.places(results[0]), contents)]);
                return Ok(());
            }
            Opcode::SPILL => vec![(sources[0], sources[1])],
            Opcode::COPY | Opcode::PARALLEL_COPY | Opcode::RELOAD => {
                results.iter().copied().zip(sources.iter().copied()).collect()
            }
            _ => return Err("this is no move, spill or reload"),
        };
        self.move_all(state, block, pairs);
        Ok(())
    }

    fn move_all(&mut self, state: &mut State, block: Block, pairs: Vec<(Operand, Operand)>) {
        let mut moves = Vec::new();
        for (to, from) in pairs {
            let places = self.places(to);
            let contents = self.read(state, block, from, &places);
            moves.push((to, places, contents));
        }
        self.write(state, moves);
    }

    fn check_sources(&self, state: &State, block: Block, inst: Inst) -> Verdict {
        let (before, after) = (self.before, self.after);
        if !self.is_original(inst) {
            return Ok(());
        }
        for (&old, &new) in before.sources(inst).iter().zip(after.sources(inst)) {
            for (place, &token) in self.places(new).into_iter().zip(self.tokens.of(before, old)) {
                let lanes =
                    state[self.side(new)].holds(place, token).ok_or("a source's register does not hold its value")?;
                require(lanes >= self.lanes(block, new), "a source was moved while some lanes were inactive")?;
            }
        }
        Ok(())
    }

    fn step_original(&self, state: &mut State, block: Block, inst: Inst) {
        let (before, after) = (self.before, self.after);
        let is_needed = |old: Operand| old.as_value().is_none_or(|value| self.liveness.is_used(value));
        let mut moves: Vec<_> = (before.results(inst).iter().zip(after.results(inst)))
            .map(|(&old, &new)| {
                (
                    new,
                    if is_needed(old) || !is_copy_like(after.opcode(inst)) { self.places(new) } else { Vec::new() },
                    whole(self.tokens.of(before, old)),
                )
            })
            .collect();
        for piece in
            Some(inst).filter(|&inst| is_copy_like(after.opcode(inst))).into_iter().flat_map(|inst| pieces(after, inst))
        {
            let (source, (_, places, contents)) = (after.sources(inst)[piece.source], &mut moves[piece.result]);
            let (into, from) =
                (usize::from(piece.into / self.tokens.grain), usize::from(piece.from / self.tokens.grain));
            let targets = places.iter().zip(contents).skip(into);
            for ((&to, facts), &from) in
                targets.zip(self.places(source).iter().skip(from).filter(|_| source.reg().is_some()))
            {
                let known = state[self.side(source)].get(from);
                let reached = if to == from { Lanes::All } else { self.lanes(block, source) };
                let lanes = known.iter().map(|fact| fact.lanes).fold(reached, Lanes::min);
                facts.iter_mut().for_each(|fact| fact.lanes = lanes);
                if to == from {
                    facts.extend(known.into_iter().filter(|fact| !facts.contains(fact)).collect::<Facts>());
                }
            }
        }
        for range in clobbers(after, inst) {
            let tokens_per_unit = u32::from(after.isa.banks[usize::from(range.start.bank().0)].unit_bytes.max(1))
                / u32::from(self.tokens.grain);
            let first = u32::from(range.start.unit()) * tokens_per_unit;
            for place in (first..first + u32::from(range.units) * tokens_per_unit)
                .map(|at| Place::Register(range.start.bank(), at))
            {
                state.iter_mut().for_each(|knowledge| drop(knowledge.places.remove(&place)));
            }
        }
        self.write(state, moves);
    }

    /// Takes the edge with index `into` among the predecessors of `to`: first the moves that the allocated
    /// phis stand for, then the new names that the selected phis give.
    fn cross(&mut self, state: &mut State, graph: Graph, mut from: Block, to: Block, into: usize) -> Verdict {
        let (before, after) = (self.before, self.after);
        let phis = edges::phis_on(after, graph, to);
        self.move_all(state, from, phis.iter().map(|&phi| (after.results(phi)[0], after.sources(phi)[into])).collect());
        let Some(original) = self.originals[to] else { return Ok(()) };
        while let (None, [edge]) = (self.originals[from], after.preds_in(graph, from)) {
            from = edge.block;
        }
        let into =
            self.originals[from].and_then(|from| before.pred_index(graph, from, original)).ok_or("this edge is new")?;
        let (mut renames, mut live) = (Vec::new(), BTreeSet::new());
        for phi in edges::phis_on(before, graph, original) {
            let (result, source) = (before.results(phi)[0], before.sources(phi)[into]);
            let new = self.tokens.of(before, result).to_vec();
            let mut old = if source.is_value() {
                self.tokens.of(before, source).to_vec()
            } else {
                self.tokens.of_constant(source, new.len())
            };
            // What comes from a plain register or a narrower bank cannot be followed.
            old.truncate(if source.kind() == OperandKind::Reg { 0 } else { old.len() });
            old.resize(new.len(), Token::UNDEFINED);
            let undefined = &state[1 - graph as usize].anywhere;
            renames.extend(
                old.into_iter().map(|old| if undefined.contains(&old) { Token::UNDEFINED } else { old }).zip(new),
            );
        }
        for &value in self.liveness.live_in(original) {
            live.extend(self.tokens.of(before, before.operand(value)));
        }
        state[graph as usize].rename(renames, &live);
        Ok(())
    }
}

fn whole(tokens: &[Token]) -> Vec<Facts> {
    tokens.iter().map(|&token| Facts::from_slice(&[Fact { token, lanes: Lanes::All }])).collect()
}
