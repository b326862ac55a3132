//! Contiguous and interleaving loads and stores.

use lanec_arm_isa::Op;
use lanec_ir::{Access, Align, Effects, Inst, Opcode as O, Operand, Space, Type};

use super::rows::{Operands, Recipe};
use crate::machine::{CORE, LOW, VECTOR, VECTOR_BYTES, VECTOR_PAIR, VECTOR_QUAD};
use crate::mve::lanes::{Sign, container, element, is_full, is_promoted, is_zero};
use crate::mve::transfer_of;
use crate::select::{Address, Selector};

/// How many instructions may lie between a load and the extension that takes it in.
const REACH: usize = 48;
/// The S registers in a Q register.
const UNITS: u16 = 4;

impl Selector<'_> {
    /// The row that moves a vector of type `ty` as `inst` does, and all of its sources from the base on.
    fn contiguous(&mut self, stores: bool, ty: Type, inst: Inst, sign: Sign) -> Option<Recipe> {
        let ([pointer], access) = (self.input.args(inst), self.input[self.input[inst].access()]);
        let is_masked = matches!(self.input.opcode(inst), O::MASKED_LOAD | O::MASKED_STORE);
        let rows = match stores {
            false => [Op::VLDRB, Op::VLDRH, Op::VLDRW, Op::VLDRB_WIDEN, Op::VLDRH_WIDEN],
            true => [Op::VSTRB, Op::VSTRH, Op::VSTRW, Op::VSTRB_NARROW, Op::VSTRH_NARROW],
        };
        // Memory is little-endian and a predicate has a bit for each byte, so any width that is aligned will do,
        // unless it joins lanes that a mask may tell apart.
        let op = match is_full(ty) {
            true => {
                rows[access.align.bytes().min(if is_masked { ty.lane().bytes() } else { 4 }).min(4).ilog2() as usize]
            }
            false => rows[2 + ty.lane().bytes() as usize],
        };
        let Address::Offset(base, offset) = self.address(pointer, 0, transfer_of(op)?) else { return None };
        if is_full(ty) {
            let base = if base.as_slot().is_some() { base.with_ty(CORE) } else { base };
            return Some(Recipe::new(op, &[base, Operand::i32(offset)]));
        }
        let base = if base.as_slot().is_some() { self.register(base) } else { base };
        Some(Recipe::new(op, &[base.with_ty(LOW), Operand::i32(offset), element(container(ty), sign)]))
    }

    /// What the load or masked load `inst` gives, extended if it is narrower than a register.
    pub(super) fn vector_load(&mut self, inst: Inst, signed: bool) -> Option<Operand> {
        let (ty, sources, id) = (self.input.result(inst).ty(), self.input.sources(inst), self.input[inst].access());
        let recipe = self.contiguous(false, ty, inst, Sign::of(signed))?;
        let guard = self.guard(sources.get(1).copied());
        let loaded = self.cook(Recipe { aux: id.as_u32(), ..recipe }, guard)?[0];
        match (guard, sources.get(2)) {
            (Some(guard), Some(&others)) if !others.is_undef() && !is_zero(others) => {
                let sources = [loaded, self.register(others), guard.predicate];
                Some(self.temporary_of(VECTOR, Op::VPSEL, &sources))
            }
            _ => Some(loaded),
        }
    }

    /// The load that makes `narrow`, if it would read the same here.
    pub(super) fn movable_load(&self, narrow: Operand) -> Option<Inst> {
        let input = self.input;
        let load = input.producer(narrow).filter(|&inst| matches!(input.opcode(inst), O::LOAD | O::MASKED_LOAD))?;
        let access = input[input[load].access()];
        let mut earlier = input[self.block].insts[..self.position].iter().rev().take(REACH);
        let stop =
            earlier.find(|&&inst| inst == load || input.effects(inst).intersects(Effects::WRITES | Effects::ORDERED));
        (stop == Some(&load) && access.is_plain() && access.align.bytes() >= narrow.ty().lane().bytes()).then_some(load)
    }

    pub(super) fn vector_store(&mut self, inst: Inst) -> Option<()> {
        let ([_, data], id) = (self.input.args(inst), self.input[inst].access());
        let register = match self.made_by(data, O::TRUNC) {
            _ if !is_promoted(data.ty()) => self.register(data),
            Some([whole]) if is_full(whole.ty()) => self.register(whole),
            _ => self.widen(container(data.ty()), data, false)?,
        };
        let mut recipe = self.contiguous(true, data.ty(), inst, Sign::Bits)?;
        recipe.sources.insert(0, register);
        let guard = self.guard(self.input.sources(inst).get(2).copied());
        self.cook(Recipe { aux: id.as_u32(), ..recipe }, guard).map(drop)
    }

    /// One stage of an interleaving access to `count` vectors of type `ty`.
    fn stage(&mut self, op: Op, group: Option<Operand>, pointer: Operand, ty: Type, count: usize) -> Option<Operands> {
        let access = Access::new(Space::FLAT, count as u32 * VECTOR_BYTES, Align::of(ty.lane().bytes().into()));
        let sources: Operands = group.into_iter().chain([pointer, element(ty, Sign::Bits)]).collect();
        let aux = self.output.accesses.push(access).as_u32();
        self.cook(Recipe { aux, ..Recipe::new(op, &sources) }, None)
    }

    pub(super) fn interleaved_load(&mut self, inst: Inst) -> Option<()> {
        let (results, &[pointer]) = (self.input.results(inst), self.input.sources(inst)) else { return None };
        let stages: &[Op] = match results.len() {
            2 => &[Op::VLD20, Op::VLD21],
            4 => &[Op::VLD40, Op::VLD41, Op::VLD42, Op::VLD43],
            _ => return None,
        };
        let (pointer, mut group) = (self.word(pointer, 0), None);
        for &op in stages {
            group = Some(self.stage(op, group, pointer, results[0].ty(), stages.len())?[0]);
        }
        let parts: Operands = results.iter().map(|_| self.output.new_value(VECTOR)).collect();
        for (&part, start) in parts.iter().zip((0..).step_by(UNITS.into())) {
            self.emit(O::COPY, &[part], &[group?.part(start, VECTOR)]);
        }
        self.bind_all(results, &parts)
    }

    pub(super) fn interleaved_store(&mut self, inst: Inst) -> Option<()> {
        let [pointer, vectors @ .., stage] = self.input.sources(inst) else { return None };
        let (class, stages): (_, &[Op]) = match vectors.len() {
            _ if !vectors.iter().all(|vector| is_full(vector.ty())) => return None,
            2 => (VECTOR_PAIR, &[Op::VST20, Op::VST21]),
            4 => (VECTOR_QUAD, &[Op::VST40, Op::VST41, Op::VST42, Op::VST43]),
            _ => return None,
        };
        let parts: Operands = vectors.iter().map(|&vector| self.register(vector)).collect();
        let group = self.output.new_value(class);
        self.emit(O::BUILD, &[group], &parts);
        let op = *stages.get(stage.as_const()? as usize)?;
        self.stage(op, Some(group), *pointer, vectors[0].ty(), vectors.len()).map(drop)
    }
}
