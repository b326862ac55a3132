//! Turning moves that happen at once into copies that happen in turn (R22, P8, P9).

use super::registers::RegSet;
use crate::{
    Swap, Target,
    file::{RegisterFile, class_id},
    operands::range_of,
    pieces::unit_bytes,
    slots::{is_spill_slot, new_slot},
};
use lanec_ir::{
    Builder, Class, ClassId, Error, Function, Inst, Isa, Opcode, Operand, OperandKind, Reg, RegRange, Result, Type,
};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    /// A register.
    pub to: Operand,
    /// A register, a constant, an address or a spill slot.
    pub from: Operand,
}

/// What is known of the registers around a parallel copy.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub file: &'a RegisterFile,
    pub live_after: &'a RegSet,
    pub touched: &'a RegSet,
}

#[derive(Clone, Copy, Debug)]
struct Unit {
    /// How many moves that are not done read it.
    readers: u32,
    /// The move that writes it.
    writer: u32,
}

const IDLE: Unit = Unit { readers: 0, writer: NONE };

#[derive(Debug, Default)]
pub(super) struct Sequencer {
    /// The moves between registers. Those that are done are `None`.
    moves: Vec<Option<Move>>,
    /// The moves that read no register, which go last.
    loads: Vec<Move>,
    /// For each bank, all of its units.
    units: Vec<Vec<Unit>>,
    ready: Vec<u32>,
    order: Vec<Move>,
    /// Slots for registers to wait in, and whether each is in use.
    spare_slots: Vec<(Operand, bool)>,
}

impl Sequencer {
    pub fn reset(&mut self, isa: &Isa) {
        self.clear();
        self.spare_slots.clear();
        self.units.resize_with(isa.banks.len(), Vec::new);
        self.units.iter_mut().zip(isa.banks).for_each(|(units, bank)| units.resize(bank.units.into(), IDLE));
    }

    pub fn clear(&mut self) {
        self.moves.clear();
        self.loads.clear();
        self.order.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.moves.is_empty() && self.loads.is_empty()
    }

    /// The moves that were added and cost something.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.moves.iter().flatten().chain(&self.loads).copied()
    }

    /// Adds a move, in pieces that one copy can do.
    #[inline]
    pub fn add(&mut self, isa: &Isa, target: &dyn Target, to: Operand, from: Operand) {
        match from.kind() {
            OperandKind::Undef | OperandKind::Absent => {}
            OperandKind::Reg if from.reg() == to.reg() => {}
            OperandKind::Reg => {
                cut(isa, Move { to, from }, |class| target.copies_whole(class), |piece| self.moves.push(Some(piece)));
            }
            _ => self.loads.push(Move { to: retyped(isa, to), from }),
        }
    }

    /// Appends the moves, unless they form a cycle and `surroundings` are not known.
    pub fn emit(
        &mut self,
        builder: &mut Builder<'_>,
        target: &dyn Target,
        surroundings: Option<Surroundings<'_>>,
    ) -> Result<bool> {
        let isa = builder.func.isa;
        if self.moves.len() == 1 && self.moves.iter().flatten().all(|only| !overlap(isa, only.to, only.from)) {
            self.order.extend(self.moves.drain(..).flatten());
        }
        while !self.moves.is_empty() {
            self.order_acyclic(isa);
            if self.moves.is_empty() || self.cut_irregular(isa) {
                continue;
            }
            let Some(surroundings) = surroundings else { return Ok(false) };
            self.flush(builder, target);
            self.break_cycle(builder, target, surroundings)?;
        }
        self.order.append(&mut self.loads);
        self.flush(builder, target);
        self.spare_slots.iter_mut().for_each(|slot| slot.1 = false);
        Ok(true)
    }

    fn flush(&mut self, builder: &mut Builder<'_>, target: &dyn Target) {
        for Move { to, from } in self.order.drain(..) {
            if is_spill_slot(builder.func, from) {
                builder.emit(Opcode::RELOAD, &[to], &[from]);
            } else {
                target.emit_copy(builder, to, from);
            }
        }
    }

    fn units_of(&mut self, isa: &Isa, operand: Operand) -> &mut [Unit] {
        let Some(RegRange { start, units }) = range_of(isa, operand) else { return &mut [] };
        &mut self.units[usize::from(start.bank().0)][start.unit().into()..][..units.into()]
    }

    /// Takes, in a safe order, each move whose target no other move still has to read.
    fn order_acyclic(&mut self, isa: &Isa) {
        for index in 0..self.moves.len() {
            let Some(Move { to, from }) = self.moves[index] else { continue };
            // Values that share a register are moved to it more than once.
            if self.units_of(isa, to).iter().all(|unit| unit.writer != NONE) {
                self.moves[index] = None;
                continue;
            }
            self.units_of(isa, to).iter_mut().for_each(|unit| unit.writer = index as u32);
            self.units_of(isa, from).iter_mut().for_each(|unit| unit.readers += 1);
        }
        self.ready.extend((0..self.moves.len() as u32).rev());
        while let Some(index) = self.ready.pop() {
            let Some(next) = self.moves[index as usize] else { continue };
            if self.units_of(isa, next.to).iter().all(|unit| unit.readers == 0) {
                self.moves[index as usize] = None;
                self.order.push(next);
                self.units_of(isa, next.to).iter_mut().for_each(|unit| unit.writer = NONE);
                let mut freed = SmallVec::<[u32; 4]>::new();
                for unit in self.units_of(isa, next.from) {
                    unit.readers -= 1;
                    freed.extend(Some(unit.writer).filter(|&writer| writer != NONE && unit.readers == 0));
                }
                self.ready.extend(freed);
            }
        }
        self.moves.retain(Option::is_some);
        for index in 0..self.moves.len() {
            let Some(Move { to, from }) = self.moves[index] else { continue };
            self.units_of(isa, to).fill(IDLE);
            self.units_of(isa, from).fill(IDLE);
        }
    }

    /// Cuts the moves into their smallest pieces if two of their registers overlap in part, and says whether
    /// that changed anything.
    fn cut_irregular(&mut self, isa: &Isa) -> bool {
        let size = |operand: Operand| range_of(isa, operand).map_or(1, |range| range.units);
        let registers = || self.moves.iter().flatten().flat_map(|each| [each.to, each.from]);
        let overlaps_in_part =
            |a: Operand| registers().any(|b| overlap(isa, a, b) && range_of(isa, a) != range_of(isa, b));
        if !registers().filter(|&register| size(register) > 1).any(overlaps_in_part) {
            return false;
        }
        let whole: SmallVec<[Move; 8]> = self.moves.drain(..).flatten().collect();
        whole.iter().for_each(|&each| cut(isa, each, |_| false, |piece| self.moves.push(Some(piece))));
        self.moves.len() > whole.len()
    }

    /// Frees the source of one move, with a swap or by setting it aside.
    fn break_cycle(&mut self, builder: &mut Builder<'_>, target: &dyn Target, around: Surroundings<'_>) -> Result<()> {
        let isa = builder.func.isa;
        let index = self.moves.iter().rposition(|each| each.is_some_and(|each| each.from.reg().is_some()));
        let Some((index, Move { to, from })) = index.and_then(|index| Some((index, self.moves[index]?))) else {
            return Ok(());
        };
        let mut busy = around.live_after.clone();
        self.loads.iter().filter_map(|load| range_of(isa, load.to)).for_each(|range| busy.remove(range));
        let pending = self.moves.iter().flatten().flat_map(|each| [each.to, each.from]);
        pending.filter_map(|operand| range_of(isa, operand)).for_each(|range| busy.insert(range));
        let scratch = around.scratch(from.ty(), &busy, true);
        let readers =
            |register: Operand| self.moves.iter().flatten().filter(|each| overlap(isa, each.from, register)).count();
        let may_swap = to.ty() == from.ty() && readers(from) == 1 && !overlap(isa, to, from);
        let swap = Swap { registers: [to, from], has_scratch: scratch.is_some(), is_live: &|reg| busy.contains(reg) };
        if may_swap && self.is_read_only_whole(isa, to) && target.emit_swap(builder, swap) {
            self.moves[index] = None;
            for slot in &mut self.moves {
                if let Some(each) = slot.as_mut().filter(|each| each.from.reg() == to.reg()) {
                    each.from = retyped(isa, from.with_ty(each.from.ty()));
                    *slot = slot.filter(|each| each.from.reg() != each.to.reg());
                }
            }
            return Ok(());
        }
        let aside = match scratch.or_else(|| around.scratch(from.ty(), &busy, false)) {
            Some(scratch) => {
                target.emit_copy(builder, scratch, from);
                scratch
            }
            None if to.reg().map(Reg::bank) == from.reg().map(Reg::bank) => self.set_aside(builder, from),
            None => return Err(Error::limit(builder.origin, "a cycle of copies between banks needs a free register")),
        };
        self.moves[index] = Some(Move { to, from: aside });
        Ok(())
    }

    fn is_read_only_whole(&self, isa: &Isa, register: Operand) -> bool {
        let reads_part =
            |each: &Move| overlap(isa, each.from, register) && range_of(isa, each.from) != range_of(isa, register);
        !self.moves.iter().flatten().any(reads_part)
    }

    fn set_aside(&mut self, builder: &mut Builder<'_>, register: Operand) -> Operand {
        let index = self.spare_slots.iter().position(|&(slot, is_used)| slot.ty() == register.ty() && !is_used);
        let index = index.unwrap_or_else(|| {
            self.spare_slots.push((new_slot(builder.func, register.ty()), false));
            self.spare_slots.len() - 1
        });
        self.spare_slots[index].1 = true;
        builder.emit(Opcode::SPILL, &[], &[self.spare_slots[index].0, register]);
        self.spare_slots[index].0
    }

    /// Appends `stores`, which each put a constant or what another slot holds into a slot of one class. That
    /// takes a register, which is set aside meanwhile if none is free.
    pub fn emit_stores(
        &mut self,
        builder: &mut Builder<'_>,
        target: &dyn Target,
        stores: &[Inst],
        around: Surroundings<'_>,
    ) -> Result<()> {
        let ty = builder.func.sources(stores[0])[0].ty();
        let free = [true, false]
            .into_iter()
            .find_map(|must_be_touched| around.scratch(ty, around.live_after, must_be_touched));
        let any = || around.scratch(ty, &RegSet::empty(builder.func.isa), false);
        let register =
            free.or_else(any).ok_or_else(|| Error::limit(builder.origin, "a spilled class has no register"))?;
        let saved = free.is_none().then(|| self.set_aside(builder, register));
        self.clear();
        for &store in stores {
            let [slot, from] = builder.func.args(store);
            self.order.push(Move { to: register, from });
            self.flush(builder, target);
            builder.emit(Opcode::SPILL, &[], &[slot, register]);
        }
        self.loads.extend(saved.map(|from| Move { to: register, from }));
        self.emit(builder, target, None).map(drop)
    }
}

impl Surroundings<'_> {
    /// A register of class `ty` that is not `busy` (R17).
    fn scratch(&self, ty: Type, busy: &RegSet, must_be_touched: bool) -> Option<Operand> {
        let (class, mut starts) = (self.file.class(ty), self.file.class(ty).starts);
        for start in class.starts.iter() {
            let is_touched = || class.units(start).all(|unit| self.touched.contains(class.reg(unit)));
            if busy.overlaps(RegRange { start: class.reg(start), units: class.size })
                || must_be_touched && !is_touched()
            {
                starts.set(start, false);
            }
        }
        self.file.banks[class.bank].best(starts).map(|start| Operand::register(ty, class.reg(start)))
    }
}

fn overlap(isa: &Isa, a: Operand, b: Operand) -> bool {
    range_of(isa, a).zip(range_of(isa, b)).is_some_and(|(a, b)| a.overlaps(b))
}

fn classes(isa: &Isa) -> impl Iterator<Item = (Type, &Class)> {
    isa.classes.iter().enumerate().map(|(index, class)| (Type::of_class(ClassId(index as u8)), class))
}

/// The register of `size` units at `start`, in the class that has it and the most others.
pub(super) fn register_at(isa: &Isa, start: Reg, size: u16) -> Option<Operand> {
    let fitting = classes(isa).filter(|(_, class)| class.size == size && class.contains(start));
    let widest = fitting.min_by_key(|(_, class)| std::cmp::Reverse((class.end - class.first) / class.stride.max(1)));
    widest.map(|(ty, _)| Operand::register(ty, start))
}

/// `register` in a class that has it, since a value may rest outside its own.
#[inline]
fn retyped(isa: &Isa, register: Operand) -> Operand {
    match (isa.class(register.ty()), register.reg()) {
        (Some(class), Some(start)) if !class.contains(start) => register_at(isa, start, class.size).unwrap_or(register),
        _ => register,
    }
}

/// Cuts a move between registers into the widest pieces that are single units, or of a class that `is_movable`.
fn cut(isa: &Isa, whole: Move, is_movable: impl Fn(ClassId) -> bool, mut keep: impl FnMut(Move)) {
    let retyped = Move { to: retyped(isa, whole.to), from: retyped(isa, whole.from) };
    let (Some(to), Some(from)) = (range_of(isa, whole.to), range_of(isa, whole.from)) else { return keep(retyped) };
    if to.units == 1 || to.units != from.units || unit_bytes(isa, whole.to) != unit_bytes(isa, whole.from) {
        return keep(retyped);
    }
    let mut done = 0;
    while done < to.units {
        let piece = |size: u16| {
            Some(Move {
                to: register_at(isa, to.start.plus(done), size)?,
                from: register_at(isa, from.start.plus(done), size)?,
            })
        };
        let sizes = 1..=to.units - done;
        let wide_sizes = classes(isa)
            .filter(|(ty, class)| class.size > 1 && sizes.contains(&class.size) && is_movable(class_id(*ty)));
        let can_move = |piece: &Move| [piece.to, piece.from].iter().all(|side| is_movable(class_id(side.ty())));
        let widest = wide_sizes
            .filter_map(|(_, class)| Some((class.size, piece(class.size).filter(can_move)?)))
            .max_by_key(|found| found.0);
        // Registers that no smaller class has, such as reserved ones, move whole.
        let Some((size, piece)) = widest.or_else(|| sizes.clone().find_map(|size| Some((size, piece(size)?)))) else {
            return keep(retyped);
        };
        keep(piece);
        done += size;
    }
}

/// Whether `inst` is a `spill` that needs a register to carry it out.
#[inline]
pub(super) fn is_indirect_store(func: &Function, inst: Inst) -> bool {
    func.opcode(inst) == Opcode::SPILL
        && matches!(func.sources(inst), &[slot, from] if from.reg().is_none() && slot.ty().class().is_some() && is_spill_slot(func, slot))
}
