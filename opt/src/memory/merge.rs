//! Making one wide access of several neighbours.

use super::{Location, is_plain_access, writes_memory};
use crate::{
    Tuning,
    bytes::{self, Placed},
    edit::folded,
};
use lanec_ir::{
    Access, AccessFlags, Base, Block, Builder, Effects, Function, Inst, Opcode, Operand, Renames, Result, Space, Stage,
    Table, Type, Value, eval,
};
use smallvec::SmallVec;
use std::{mem, ops::Range};

const WORD_BYTES: u32 = 4;
/// By how much loads of arguments, which serve a whole wave at once, may be wider than others.
const CONSTANT_WIDTHS: u32 = 4;
/// Arguments up to this offset are read at a kernel's start, and the unused ones between them up to this length.
const MAX_GATHERED_OFFSET: i32 = 160;
const MAX_GAP: i64 = 8;
/// The most other accesses that one may move across.
const MAX_DISTANCE: usize = 96;

/// An instruction of the current block that touches memory.
#[derive(Clone, Copy, Debug)]
struct Entry {
    inst: Inst,
    location: Option<Location>,
    writes: bool,
    /// Whether it has become part of another.
    is_gone: bool,
    /// The plan that takes its place.
    plan: Option<usize>,
    /// How many barriers and calls come before it.
    epoch: u32,
}

impl Entry {
    fn may_swap_with(&self, later: &Self) -> bool {
        match (&self.location, &later.location) {
            _ if !self.writes && !later.writes => true,
            (Some(_), Some(read)) if !later.writes && read.access.is_unclobbered() => true,
            (Some(location), other) | (other, Some(location)) => !location.conflicts_with(other),
            (None, None) => false,
        }
    }
}

/// One access that is to be made.
#[derive(Debug)]
struct Plan {
    location: Location,
    /// Each access that it stands for, and the offset of that one's value.
    members: SmallVec<[(Inst, i64); 4]>,
}

/// Merges loads, and stores, of neighbouring bytes within a block, and drops the unused ends of vector loads.
#[derive(Debug, Default)]
pub struct MergeAccesses {
    /// The lanes that are used of each value.
    used_lanes: Table<Value, u32>,
    entries: Vec<Entry>,
    /// The places in `entries` of the plain accesses, sorted so that neighbours follow each other.
    order: Vec<usize>,
    plans: Vec<Plan>,
    renames: Renames,
}

impl MergeAccesses {
    /// Merges up to [`Tuning::merged_bytes`], and says whether anything changed.
    pub fn run(&mut self, func: &mut Function, tuning: &Tuning) -> Result<bool> {
        func.expect_stage(Stage::Generic, "merge-accesses")?;
        if tuning.merged_bytes == 0 || func.accesses.is_empty() {
            return Ok(false);
        }
        gather_arguments(func);
        self.find_used_lanes(func);
        self.renames.clear();
        let mut changed = false;
        for block in func.blocks() {
            self.list(func, &func[block].insts);
            self.plans.clear();
            let mut next = 0;
            while next < self.order.len() {
                next += self.plan(func, next, tuning);
            }
            if !self.plans.is_empty() {
                self.apply(&mut Builder::new(func, block));
                changed = true;
            }
        }
        self.renames.apply_to_all(func);
        Ok(changed)
    }

    fn find_used_lanes(&mut self, func: &Function) {
        self.used_lanes.reset(func.value_bound(), 0);
        if !func.accesses.values().any(|access| access.size > WORD_BYTES) {
            return;
        }
        func.blocks().flat_map(|block| &func[block].phis).for_each(|&phi| self.note_lanes(func, phi));
        for block in func.blocks().rev() {
            func[block].insts.iter().rev().for_each(|&inst| self.note_lanes(func, inst));
        }
    }

    /// Marks the lanes that `inst` needs of its sources, for those that are used of its result.
    #[inline(always)]
    fn note_lanes(&mut self, func: &Function, inst: Inst) {
        let (opcode, sources) = (func.opcode(inst), func.sources(inst));
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| source.ty().is_vector()) {
            let Some(value) = source.as_value() else { continue };
            let bit = |lane: Operand| 1u32.checked_shl(lane.as_const()?.try_into().ok()?);
            let used = match func.results(inst) {
                [result] if result.ty().is_vector() && result.ty().lanes() <= u32::BITS => {
                    result.as_value().map(|value| self.used_lanes[value])
                }
                _ => None,
            };
            let lanes = match opcode {
                Opcode::EXTRACT_LANE => bit(sources[1]),
                Opcode::INSERT_LANE => used.map(|used| used & !bit(sources[2]).unwrap_or(0)),
                Opcode::SHUFFLE => used.and_then(|used| shuffled_lanes(sources, index, used)),
                _ => used.filter(|_| {
                    eval::is_lanewise(opcode) && opcode != Opcode::BITCAST && func.effects(inst).is_speculatable()
                }),
            };
            self.used_lanes[value] |= lanes.unwrap_or(u32::MAX);
        }
    }

    fn list(&mut self, func: &Function, insts: &[Inst]) {
        self.entries.clear();
        self.order.clear();
        let mut epoch = 0;
        for &inst in insts.iter().filter(|&&inst| {
            !crate::is_arithmetic(func.opcode(inst)) && func.effects(inst).intersects(Effects::UNKNOWN)
        }) {
            // A block copy touches two places.
            let mut location = Location::of(func, inst).filter(|_| func.accesses_of(inst).len() == 1);
            if let Some(location) =
                location.as_mut().filter(|_| is_plain_access(func, inst) && is_mergeable(data(func, inst).ty()))
            {
                self.trim(func, inst, location);
                self.order.push(self.entries.len());
            }
            epoch += u32::from(location.is_none());
            self.entries.push(Entry {
                inst,
                location,
                writes: writes_memory(func, inst),
                is_gone: false,
                plan: None,
                epoch,
            });
        }
        // All loads come first, so that stores are planned around where those end up.
        self.order.sort_unstable_by_key(|&index| {
            let Entry { location, writes, epoch, .. } = &self.entries[index];
            let place =
                location.as_ref().map(|it| (it.root.as_value(), it.root.as_slot(), it.root.as_symbol(), it.offset));
            let is_fixed = location.as_ref().is_some_and(|it| it.access.is_invariant());
            (*writes, if is_fixed { 0 } else { *epoch }, place, index)
        });
    }

    /// Narrows `location` to the lanes of a load that are used, if each has a word or more.
    fn trim(&self, func: &Function, inst: Inst, location: &mut Location) {
        let ty = data(func, inst).ty();
        let used =
            func.results(inst).first().and_then(|result| result.as_value()).map_or(0, |value| self.used_lanes[value]);
        if used != 0 && ty.is_vector() && ty.lanes() <= u32::BITS && ty.lane().bytes() >= WORD_BYTES {
            let (first, end) = (used.trailing_zeros().min(ty.lanes() - 1), (used.ilog2() + 1).min(ty.lanes()));
            location.offset += i64::from(first * ty.lane().bytes());
            location.access = location.access.piece(first * ty.lane().bytes(), (end - first) * ty.lane().bytes());
        }
    }

    /// Plans the longest access that starts at place `start` of the order, and gives how many it takes.
    fn plan(&mut self, func: &Function, start: usize, tuning: &Tuning) -> usize {
        let first = self.entries[self.order[start]];
        let Some(mut whole) = first.location else { return 1 };
        let (mut best, mut span) = ((1, whole), self.order[start]..self.order[start] + 1);
        for (count, &index) in (2..).zip(&self.order[start + 1..]) {
            let entry = &self.entries[index];
            let Some(grown) = entry.location.and_then(|next| extended(whole, next, first.writes, tuning)) else {
                break;
            };
            span = span.start.min(index)..span.end.max(index + 1);
            if entry.writes != first.writes || !self.can_gather(&self.order[start..start + count], span.clone()) {
                break;
            }
            whole = grown;
            let is_free = tuning.loads_unaligned && !first.writes && whole.access.space == Space::GLOBAL;
            if is_natural(&whole.access, data(func, first.inst).ty(), is_free) {
                best = (count, whole);
            }
        }
        let (count, location) = best;
        if count > 1 || location.access.size < data(func, first.inst).ty().bytes() {
            self.commit(func, start..start + count, location);
        }
        count
    }

    /// Whether loads can all move up to the first of them, or stores down to the last.
    fn can_gather(&self, members: &[usize], span: Range<usize>) -> bool {
        let is_clear = |&member: &usize| {
            let own = &self.entries[member];
            let is_apart =
                |earlier: &Entry, later: &Entry| earlier.is_gone || later.is_gone || earlier.may_swap_with(later);
            match own.writes {
                true => self.entries[member + 1..span.end].iter().all(|later| is_apart(own, later)),
                false => self.entries[span.start..member].iter().all(|earlier| is_apart(earlier, own)),
            }
        };
        span.len() <= MAX_DISTANCE && members.iter().all(is_clear)
    }

    fn commit(&mut self, func: &Function, places: Range<usize>, location: Location) {
        let members = &self.order[places];
        let writes = self.entries[members[0]].writes;
        let &leader = if writes { members.iter().max() } else { members.iter().min() }.expect("a plan has members");
        let placed = |&member: &usize| {
            self.entries[member].is_gone = member != leader;
            let inst = self.entries[member].inst;
            (inst, Location::of(func, inst).map_or(0, |untrimmed| untrimmed.offset))
        };
        let members = members.iter().map(placed).collect();
        (self.entries[leader].plan, self.entries[leader].location) = (Some(self.plans.len()), Some(location));
        self.plans.push(Plan { location, members });
    }

    fn apply(&mut self, builder: &mut Builder) {
        let mut entries = self.entries.iter().peekable();
        for inst in mem::take(&mut builder.func[builder.block].insts) {
            match entries.next_if(|entry| entry.inst == inst) {
                Some(Entry { is_gone: true, .. }) => {}
                Some(&Entry { plan: Some(plan), .. }) => {
                    builder.origin = builder.func.origin(inst);
                    emit(builder, inst, &self.plans[plan], &mut self.renames);
                }
                _ => builder.keep(inst),
            }
        }
    }
}

/// The lanes of the vector at `side` among the `sources` of a shuffle that give the `used` ones.
fn shuffled_lanes(sources: &[Operand], side: usize, used: u32) -> Option<u32> {
    let count = u64::from(sources[0].ty().lanes());
    let taken =
        (0..).zip(&sources[2..]).filter(|(lane, _)| used >> lane & 1 != 0).filter_map(|(_, from)| from.as_const());
    taken
        .filter(|from| from / count == side as u64)
        .try_fold(0, |all, from| Some(all | 1u32.checked_shl((from % count) as u32)?))
}

/// Whether `access` reads a kernel's arguments, which may be read at any time and in any width.
fn reads_arguments(access: &Access) -> bool {
    access.space == Space::CONSTANT
        && access.flags.contains(AccessFlags::DEREFERENCEABLE)
        && matches!(access.base, Base::Param(_) | Base::Restricted(_))
        && access.offset.is_some_and(|offset| (0..MAX_GATHERED_OFFSET).contains(&offset))
}

/// Moves the loads of a kernel's arguments to its entry, where they can merge and are waited for once.
fn gather_arguments(func: &mut Function) {
    if !func.accesses.values().any(reads_arguments) {
        return;
    }
    let mut loads = Vec::new();
    for block in func.blocks().skip(1) {
        let is_argument = |func: &Function, inst| {
            let location = (func.opcode(inst) == Opcode::LOAD && reads_arguments(&func[func[inst].access()]))
                .then(|| Location::of(func, inst))??;
            (location.access.is_plain() && func.opcode(func.producer(location.root)?) == Opcode::PARAMS)
                .then_some(location)
        };
        let mut insts = mem::take(&mut func[block].insts);
        insts.retain(|&inst| is_argument(func, inst).map(|location| loads.push((inst, location))).is_none());
        func[block].insts = insts;
    }
    Builder::before_end(func, Block::ENTRY, |builder| {
        for (load, location) in loads {
            builder.func.sources_mut(load)[0] = address_of(builder, &location);
            builder.keep(load);
        }
    });
}

fn address_of(builder: &mut Builder, &Location { root, offset, .. }: &Location) -> Operand {
    folded(builder, Opcode::PTR_ADD, root.ty(), &[root, Operand::int(root.ty().as_int(), offset)])
}

/// The value that a load gives or a store takes.
fn data(func: &Function, inst: Inst) -> Operand {
    func.results(inst).first().copied().unwrap_or_else(|| func.sources(inst)[1])
}

fn is_mergeable(ty: Type) -> bool {
    ty.lane_bits().is_multiple_of(u8::BITS) && ty.bytes() <= bytes::MAX_BYTES
}

/// `whole` with `next` added to its end, if that is where it lies.
fn extended(whole: Location, next: Location, writes: bool, tuning: &Tuning) -> Option<Location> {
    let gap = if reads_arguments(&whole.access) && reads_arguments(&next.access) { MAX_GAP } else { 0 };
    let limit = tuning.merged_bytes * if gap > 0 { CONSTANT_WIDTHS } else { 1 };
    let touches =
        if writes { next.offset == whole.end() } else { (whole.offset..=whole.end() + gap).contains(&next.offset) };
    let size = u32::try_from(whole.end().max(next.end()) - whole.offset).ok().filter(|&size| size <= limit)?;
    let (ours, theirs) = (whole.access, next.access);
    let align = ours.align.max(theirs.align.at(next.offset - whole.offset));
    let access = Access { size, align, flags: ours.flags & theirs.flags, leading_zeros: 0, ..ours };
    (touches && next.root == whole.root && ours.space == theirs.space).then_some(Location { access, ..whole })
}

/// Whether a target is likely to make `access`, of elements like `element`, in one go. If its alignment `is_free`,
/// two words or more repay taking them apart.
fn is_natural(access: &Access, element: Type, is_free: bool) -> bool {
    let is_whole = access.size.is_power_of_two() || access.size == 3 * WORD_BYTES;
    let is_aligned = access.align.bytes() >= access.size.min(WORD_BYTES) || element.lane().bytes() >= WORD_BYTES;
    is_whole && (is_aligned || is_free && access.size > WORD_BYTES)
}

/// Emits the access of `plan` in place of `leader`.
fn emit(builder: &mut Builder, leader: Inst, Plan { location, members }: &Plan, renames: &mut Renames) {
    let values: SmallVec<[Placed; 4]> =
        members.iter().map(|&(inst, offset)| (offset, data(builder.func, inst))).collect();
    let (size, lane) = (location.access.size, values[0].1.ty().lane());
    let fits = |&(offset, value): &Placed| {
        value.ty().lane() == lane && (offset - location.offset) % i64::from(lane.bytes()) == 0
    };
    // Bytes are cheaper to take from words than from vectors of bytes.
    let lane =
        if values.iter().all(fits) && lane.bytes() > 1 { lane } else { Type::int(size.min(WORD_BYTES) * u8::BITS) };
    let ty = if size == lane.bytes() { lane } else { lane.vector(size / lane.bytes()) };
    let address = address_of(builder, location);
    if builder.func.opcode(leader) == Opcode::STORE {
        let whole = bytes::read(builder, ty, location.offset, &values);
        builder.store(address, whole, location.access);
        return;
    }
    let whole = builder.load(ty, address, location.access);
    for (offset, result) in values {
        renames.insert(result, bytes::read(builder, result.ty(), offset, &[(location.offset, whole)]));
    }
}
