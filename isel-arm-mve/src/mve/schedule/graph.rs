//! Which instructions of a loop must stay in order, and which wait for each other's results.

use lanec_arm_isa::{Traits, reg};
use lanec_ir::{Access, Effects, Flags, Function, Inst, Operand, Reg};

use super::pressure::Demand;
use super::timing::Timing;
use crate::late::RegisterSet;
use crate::machine::{ASSEMBLY, CALL, FLAGS, NZCV, PREDICATE, PREDICATE_BANK, VECTOR, op_of};

/// A set of the instructions at hand, by their first places.
pub(super) type Set = u128;

/// The most instructions that are ordered together.
pub(super) const LONGEST: usize = Set::BITS as usize;

/// The members of `set`, from the first.
pub(super) fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

/// One instruction.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub inst: Inst,
    pub timing: Timing,
    /// Those that must come before it.
    pub after: Set,
    /// Those that wait for its results on this turn.
    pub consumers: Set,
    /// Those whose results it reads, on this turn or from the last.
    pub producers: Set,
    /// The one that makes its vector of offsets or addresses.
    pub index_maker: Option<u8>,
    /// The cycles from its start to the end of the longest chain that waits for it.
    pub height: u16,
    pub demand: Demand,
    reads: RegisterSet,
    writes: RegisterSet,
    effects: Effects,
}

/// The registers of `operands`. Before allocation, that is only those of which there is no choice.
fn registers(func: &Function, operands: &[Operand], is_allocated: bool) -> RegisterSet {
    const P0: Operand = Operand::register(PREDICATE, Reg::new(PREDICATE_BANK, 0));
    if is_allocated {
        return RegisterSet::of(func, operands);
    }
    let forced = operands.iter().filter_map(|&operand| match operand.ty() {
        FLAGS => Some(NZCV),
        PREDICATE => Some(P0),
        _ => (!operand.is_value()).then_some(operand),
    });
    forced.fold(RegisterSet::EMPTY, |all, operand| all | RegisterSet::of(func, &[operand]))
}

/// The vector of offsets or addresses of `inst`, if that is a gather or a scatter.
pub(super) fn index_of(func: &Function, inst: Inst) -> Option<Operand> {
    let is_store = op_of(func.opcode(inst))?.traits().contains(Traits::STORE);
    func.sources(inst).iter().copied().filter(|source| source.ty() == VECTOR).nth(is_store.into())
}

impl Node {
    pub fn indexed_by(&self, producer: usize) -> bool {
        self.index_maker == Some(producer as u8)
    }

    fn touches_memory(&self) -> bool {
        self.effects.intersects(Effects::READS | Effects::WRITES)
    }

    /// Whether the accesses of the two, which are not both plain loads, may not change places.
    fn conflicts_with(&self, func: &Function, other: &Node) -> bool {
        match (func.accesses_of(self.inst), func.accesses_of(other.inst)) {
            ([ours], [theirs]) if [ours, theirs].into_iter().all(Access::is_plain) => ours.may_alias(theirs),
            _ => true,
        }
    }
}

/// Makes `nodes` those of `insts`, with the order that registers and memory impose.
pub(super) fn build(nodes: &mut Vec<Node>, func: &Function, insts: &[Inst], is_allocated: bool) {
    nodes.clear();
    let (mut barriers, mut accesses, mut stores, mut is_joined): (Set, Set, Set, _) = (0, 0, 0, false);
    for (index, &inst) in insts.iter().enumerate() {
        let mut node = Node {
            inst,
            timing: Timing::of(func, inst),
            after: barriers,
            consumers: 0,
            producers: 0,
            index_maker: None,
            height: 0,
            demand: Demand::default(),
            reads: registers(func, func.sources(inst), is_allocated),
            writes: registers(func, func.results(inst), is_allocated),
            effects: func.effects(inst),
        };
        let joins_next = func[inst].flags.contains(Flags::JOINS_NEXT);
        let is_opaque = node.effects.contains(Effects::ORDERED)
            || matches!(func.opcode(inst), CALL | ASSEMBLY)
            || node.writes.overlaps(RegisterSet::of_core(1 << reg::SP));
        if std::mem::replace(&mut is_joined, joins_next) || joins_next || is_opaque {
            (node.after, barriers) = ((1 << index) - 1, 1 << index);
        }
        if node.touches_memory() {
            let is_plain_load = !node.effects.contains(Effects::WRITES)
                && matches!(func.accesses_of(inst), [access] if access.is_plain());
            let rivals = if is_plain_load { stores } else { accesses };
            stores |= Set::from(!is_plain_load) << index;
            let conflicts = members(rivals).filter(|&earlier| node.conflicts_with(func, &nodes[earlier]));
            node.after = conflicts.fold(node.after, |all, earlier| all | 1 << earlier);
            accesses |= 1 << index;
        }
        if is_allocated || node.writes != RegisterSet::EMPTY || node.reads != RegisterSet::EMPTY {
            for (place, earlier) in nodes.iter().enumerate() {
                if node.writes.overlaps(earlier.reads | earlier.writes) || node.reads.overlaps(earlier.writes) {
                    node.after |= 1 << place;
                }
            }
        }
        nodes.push(node);
    }
}

/// Finds the producers of allocated code: the last writers of each register, round the back edge if need be.
pub(super) fn link_registers(nodes: &mut [Node], func: &Function) {
    for index in 0..nodes.len() {
        let (inst, mut wanted) = (nodes[index].inst, nodes[index].reads);
        let offsets = RegisterSet::of(func, index_of(func, inst).as_slice());
        for earlier in (0..index).rev().chain((index..nodes.len()).rev()) {
            let found = wanted & nodes[earlier].writes;
            if found != RegisterSet::EMPTY {
                nodes[index].producers |= 1 << earlier;
                if found.overlaps(offsets) {
                    nodes[index].index_maker = Some(earlier as u8);
                }
                wanted = wanted - found;
                if wanted == RegisterSet::EMPTY {
                    break;
                }
            }
        }
    }
}

/// Sets the consumers and the height of each node.
pub(super) fn link_consumers(nodes: &mut [Node]) {
    for index in (0..nodes.len()).rev() {
        nodes[index].height += u16::from(nodes[index].timing.latency);
        for earlier in members(nodes[index].after & nodes[index].producers) {
            nodes[earlier].consumers |= 1 << index;
            nodes[earlier].height = nodes[earlier].height.max(nodes[index].height);
        }
    }
}
