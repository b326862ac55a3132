//! Value numbering: finding an earlier instruction that computes the same.

use crate::hash::mix;
use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};
use lanec_ir::{AuxKind, Effects, EntityRef, Flags, Function, Inst, Opcode, Operand, OperandKind, Table, Value};
use std::hash::BuildHasher;

/// Where an instruction may stand in for an equal one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Nowhere.
    Nowhere,
    /// Until its block ends, or an instruction [ends the region](super::Dialect::ends_region).
    Region,
    /// Wherever it dominates, in both graphs.
    Dominated,
}

impl Reach {
    /// What the effects and operands of `inst` allow.
    #[inline]
    pub fn of(func: &Function, inst: Inst) -> Self {
        let effects = func.effects(inst);
        let is_register = |operand: &Operand| operand.kind() == OperandKind::Reg;
        if effects.must_stay()
            || (effects.contains(Effects::READS) && !reads_constants(func, inst))
            || func[inst].flags.contains(Flags::JOINS_NEXT)
            || func.operands(inst).iter().any(is_register)
        {
            Self::Nowhere
        } else if effects.contains(Effects::CONVERGENT) || func.opcode(inst) == Opcode::PHI {
            Self::Region
        } else {
            Self::Dominated
        }
    }
}

fn reads_constants(func: &Function, inst: Inst) -> bool {
    matches!(func.accesses_of(inst), [access] if access.is_invariant() || access.is_unclobbered())
}

/// The instructions whose newest source is one value. Those that read no value go with the first.
#[derive(Clone, Copy, Debug)]
enum Users {
    None,
    One(Inst),
    /// They are in the hash table.
    Several,
}

/// The latest instruction of each kind. Equal ones have the same newest source, and most are the first with theirs,
/// so those are not hashed at all.
#[derive(Debug, Default)]
pub(super) struct Numbering {
    users: Table<Value, Users>,
    table: HashTable<(u32, Inst)>,
    hasher: DefaultHashBuilder,
}

/// Spreads a stored hash over the bits that the table reads.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Numbering {
    /// Forgets all, and makes room for about `size` instructions.
    pub fn start(&mut self, func: &Function, size: usize) {
        self.users.reset(func.value_bound(), Users::None);
        let size = size / 2;
        // Clearing takes time in step with the capacity, which one large function must not leave to all others.
        const SLACK: usize = 32;
        if (size..=SLACK * (size + SLACK)).contains(&self.table.capacity()) {
            self.table.clear();
        } else {
            self.table = HashTable::with_capacity(size);
        }
    }

    /// An instruction equal to `inst` that `is_available` accepts. Failing that, `inst` is kept for later ones.
    #[inline]
    pub fn find(&mut self, func: &Function, inst: Inst, is_available: impl FnOnce(Inst) -> bool) -> Option<Inst> {
        let first = Value::new(0);
        let newest = func.sources(inst).iter().fold(first, |newest, source| newest.max(source.value_or(first)));
        self.users.grow(newest.index() + 1, Users::None);
        match std::mem::replace(&mut self.users[newest], Users::Several) {
            Users::None => {
                self.users[newest] = Users::One(inst);
                return None;
            }
            Users::One(first) => {
                let hash = self.hash(func, first);
                self.table.insert_unique(widen(hash), (hash, first), |&(hash, _)| widen(hash));
            }
            Users::Several => {}
        }
        let hash = self.hash(func, inst);
        let matches = |&(known, other): &(u32, Inst)| known == hash && are_equal(func, inst, other);
        match self.table.entry(widen(hash), matches, |&(hash, _)| widen(hash)) {
            Entry::Occupied(entry) if is_available(entry.get().1) => return Some(entry.get().1),
            Entry::Occupied(mut entry) => entry.get_mut().1 = inst,
            Entry::Vacant(entry) => drop(entry.insert((hash, inst))),
        }
        None
    }

    fn hash(&self, func: &Function, inst: Inst) -> u32 {
        let word = |source: &Operand| match source.as_value() {
            Some(value) => u64::from(value.as_u32()) << 16 | u64::from(source.part_start()),
            None => source.as_const().map_or_else(|| self.hasher.hash_one(source), |bits| !bits),
        };
        // The first two sources count alike, in case they commute.
        let (first, rest) = func.sources(inst).split_at(func.sources(inst).len().min(2));
        let head = func.opcode(inst).index() as u64 | u64::from(compared_aux(func, inst)) << 16;
        let start = first.iter().fold(0, |sum: u64, source| sum.wrapping_add(mix(0, word(source)).rotate_left(29)));
        (rest.iter().fold(mix(start, head), |state, source| mix(state, word(source))) >> 32) as u32
    }
}

/// The `aux` word, unless it only indexes a side table.
#[inline]
fn compared_aux(func: &Function, inst: Inst) -> u32 {
    if matches!(func.info(inst).aux, AuxKind::Access | AuxKind::Call) { 0 } else { func[inst].aux }
}

fn are_equal(func: &Function, ours: Inst, theirs: Inst) -> bool {
    let shape = |result: &Operand| if result.is_value() { result.with_value(Value::from_u32(0)) } else { *result };
    let same_sources = match (func.sources(ours), func.sources(theirs)) {
        (left, right) if left == right => true,
        ([a, b, left @ ..], [c, d, right @ ..]) => {
            (a, b, left) == (d, c, right) && func.info(ours).effects.contains(Effects::COMMUTATIVE)
        }
        _ => false,
    };
    same_sources
        && func.opcode(ours) == func.opcode(theirs)
        && compared_aux(func, ours) == compared_aux(func, theirs)
        && func.results(ours).iter().map(shape).eq(func.results(theirs).iter().map(shape))
        && match func.info(ours).aux {
            AuxKind::Call => func[func[ours].call()] == func[func[theirs].call()],
            AuxKind::Access => {
                let (ours, theirs) = (&func[func[ours].access()], &func[func[theirs].access()]);
                (ours.space, ours.size) == (theirs.space, theirs.size) && ours.leading_zeros >= theirs.leading_zeros
            }
            _ => true,
        }
}
