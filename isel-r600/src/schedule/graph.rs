//! The dependences between the instructions of one block.

use lanec_ir::{Block, Effects, Function, Inst, Space, Table, Value};
use lanec_r600_isa::{AluFlags, AluOp};

use super::webs::Webs;
use crate::machine::{Kind, Op};

const NONE: u32 = u32::MAX;
/// How many accesses a new one is compared with. Past that, it is ordered after them all.
const ACCESS_WINDOW: usize = 48;
/// What the step through a fetch clause or a write is worth, in groups.
const CLAUSE_LATENCY: u32 = 3;

/// Where an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// In an ALU clause.
    Alu,
    /// In two groups of one: an LDS operation with a result, or an indexed move.
    AluPair,
    Fetch,
    /// As a control-flow word, or as nothing.
    Control,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) inst: Inst,
    pub(super) place: Place,
    /// The longest way from it to the end of the block.
    pub(super) height: u32,
    /// Whether a fetch waits for it.
    pub(super) feeds_fetch: bool,
    /// Whether an ALU operation waits for it.
    pub(super) feeds_alu: bool,
    /// How many things it still waits for.
    pub(super) waiting: u32,
    pub(super) done: bool,
    edges: u32,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    to: u32,
    next: u32,
    /// Whether the two may share a group.
    weak: bool,
}

/// The accesses to one space that later ones must be compared with.
#[derive(Debug, Default)]
struct Accesses {
    /// What all later accesses come after.
    fence: Option<u32>,
    readers: Vec<u32>,
    writers: Vec<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Graph {
    /// All but the terminator, in the block's order.
    pub(super) nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The node that defines each value, and that reads each web last; both count through the function.
    definers: Table<Value, u32>,
    last_readers: Table<Value, u32>,
    /// A node that reads a web, and the entry for the one before it.
    readers: Vec<(u32, u32)>,
    /// How many nodes, and how many entries of `readers`, earlier blocks had.
    base: u32,
    reader_base: u32,
    spaces: [Accesses; 3],
    last_ordered: Option<u32>,
}

impl Graph {
    pub(super) fn start(&mut self, func: &Function) {
        self.definers.reset(func.value_bound(), NONE);
        self.last_readers.reset(func.value_bound(), NONE);
        self.nodes.clear();
        self.readers.clear();
        self.base = 0;
    }

    pub(super) fn build(&mut self, func: &Function, block: Block, webs: &Webs) {
        self.base += self.nodes.len() as u32;
        self.reader_base = self.readers.len() as u32;
        self.nodes.clear();
        self.edges.clear();
        self.last_ordered = None;
        for space in &mut self.spaces {
            space.fence = None;
            space.readers.clear();
            space.writers.clear();
        }
        for (node, &inst) in (0..).zip(&func[block].insts[..func.terminators_start(block)]) {
            // Each waits at first for the scheduler's window to reach it.
            let place = place_of(func, inst);
            self.nodes.push(Node {
                inst,
                place,
                height: 0,
                feeds_fetch: false,
                feeds_alu: false,
                waiting: 1,
                done: false,
                edges: NONE,
            });
            self.order_values(func, node, webs);
            if func.info(inst).effects.intersects(Effects::UNKNOWN) {
                self.order_effects(func, node, func.effects(inst));
            }
        }
        self.measure();
    }

    #[inline]
    fn add_edge(&mut self, from: u32, to: u32, weak: bool) {
        let next = std::mem::replace(&mut self.nodes[from as usize].edges, self.edges.len() as u32);
        self.edges.push(Edge { to, next, weak });
        self.nodes[to as usize].waiting += 1;
    }

    /// A value comes before its uses. A web's next value comes after the uses of its last, so that both fit in one
    /// register.
    fn order_values(&mut self, func: &Function, node: u32, webs: &Webs) {
        let inst = self.nodes[node as usize].inst;
        for value in func.source_values(inst) {
            let definer = self.definers[value];
            if definer != NONE && definer >= self.base {
                self.add_edge(definer - self.base, node, false);
            }
            if webs.is_joined(value) {
                let before = std::mem::replace(&mut self.last_readers[webs.root(value)], self.readers.len() as u32);
                self.readers.push((node, before));
            }
        }
        for value in func.result_values(inst) {
            self.definers[value] = self.base + node;
            if !webs.is_joined(value) {
                continue;
            }
            let mut entry = std::mem::replace(&mut self.last_readers[webs.root(value)], NONE);
            while entry != NONE && entry >= self.reader_base {
                let reader;
                (reader, entry) = self.readers[entry as usize];
                if reader != node {
                    self.add_edge(reader, node, self.nodes[reader as usize].place == Place::Alu);
                }
            }
        }
    }

    fn order_effects(&mut self, func: &Function, node: u32, effects: Effects) {
        let access = func.accesses_of(self.nodes[node as usize].inst).first();
        if effects.contains(Effects::ORDERED)
            && let Some(earlier) = self.last_ordered.replace(node)
        {
            self.add_edge(earlier, node, false);
        }
        let fences = access.is_none_or(|access| access.ordering.acquires() || access.ordering.releases());
        match access {
            _ if fences && effects.intersects(Effects::READS | Effects::WRITES) => {
                (0..self.spaces.len()).for_each(|space| self.fence(space, node));
            }
            Some(access) if !access.is_invariant() => {
                let space = [Space::LOCAL, Space::PRIVATE].iter().take_while(|&&space| space != access.space).count();
                self.order_access(func, space, node, effects.contains(Effects::WRITES));
            }
            _ => {}
        }
    }

    /// Puts `node` after all accesses to `space` so far, and before all later ones.
    fn fence(&mut self, space: usize, node: u32) {
        let mut accesses = std::mem::take(&mut self.spaces[space]);
        let earlier = accesses
            .fence
            .replace(node)
            .into_iter()
            .chain(accesses.readers.drain(..))
            .chain(accesses.writers.drain(..));
        earlier.for_each(|earlier| self.add_edge(earlier, node, false));
        self.spaces[space] = accesses;
    }

    fn order_access(&mut self, func: &Function, space: usize, node: u32, writes: bool) {
        let Accesses { readers, writers, .. } = &self.spaces[space];
        if writes && readers.len() + writers.len() >= ACCESS_WINDOW {
            return self.fence(space, node);
        }
        let mut accesses = std::mem::take(&mut self.spaces[space]);
        let access_of = |node: u32, nodes: &[Node]| &func.accesses_of(nodes[node as usize].inst)[0];
        let access = access_of(node, &self.nodes);
        if writes || !access.is_unclobbered() {
            accesses.fence.into_iter().for_each(|fence| self.add_edge(fence, node, false));
            for &earlier in accesses.writers.iter().chain(accesses.readers.iter().filter(|_| writes)) {
                if access_of(earlier, &self.nodes).may_alias(access) {
                    self.add_edge(earlier, node, false);
                }
            }
        }
        if writes { &mut accesses.writers } else { &mut accesses.readers }.push(node);
        self.spaces[space] = accesses;
    }

    fn measure(&mut self) {
        for index in (0..self.nodes.len()).rev() {
            let mut node = self.nodes[index];
            let latency = match node.place {
                Place::Alu => 1,
                Place::AluPair => 2,
                Place::Fetch | Place::Control => CLAUSE_LATENCY,
            };
            node.height = latency;
            let mut edge = node.edges;
            while let Some(&Edge { to, next, weak }) = self.edges.get(edge as usize) {
                let later = &self.nodes[to as usize];
                node.height = node.height.max(later.height + if weak { 0 } else { latency });
                node.feeds_fetch |= later.place == Place::Fetch || (later.feeds_fetch && later.place != Place::Fetch);
                node.feeds_alu |= matches!(later.place, Place::Alu | Place::AluPair);
                edge = next;
            }
            self.nodes[index] = node;
        }
    }

    /// Ends the wait for `node` along its weak edges, or along its others. `ready` gets what then waits for nothing.
    #[inline]
    pub(super) fn release(&mut self, node: u32, weak_edges: bool, ready: &mut Vec<u32>) {
        let mut edge = self.nodes[node as usize].edges;
        while let Some(&Edge { to, next, weak }) = self.edges.get(edge as usize) {
            if weak == weak_edges {
                self.admit(to, ready);
            }
            edge = next;
        }
    }

    /// Ends one of the waits of `node`.
    #[inline]
    pub(super) fn admit(&mut self, node: u32, ready: &mut Vec<u32>) {
        let waiting = &mut self.nodes[node as usize].waiting;
        *waiting -= 1;
        if *waiting == 0 {
            ready.push(node);
        }
    }
}

fn place_of(func: &Function, inst: Inst) -> Place {
    match Kind::of(func.opcode(inst)) {
        Kind::Alu(op) if op.is(AluFlags::QUEUE_A) => Place::AluPair,
        Kind::Alu(AluOp::Mova) => Place::Control,
        Kind::Alu(_) | Kind::Other(Op::LaneIndex) => Place::Alu,
        Kind::Other(Op::ReadFrame | Op::WriteFrame) if func.sources(inst)[0].is_absent() => Place::Alu,
        Kind::Other(Op::ReadFrame | Op::WriteFrame) => Place::AluPair,
        Kind::Other(Op::Fetch | Op::ReadScratch | Op::Sample) => Place::Fetch,
        Kind::Other(_) | Kind::Generic => Place::Control,
    }
}
