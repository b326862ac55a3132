//! What the few kinds of metadata that matter to a back end mean.

use crate::emit::Notes;
use lanec_ir::{AccessFlags, Attributes, Flags, LoopHints, Result, Space, branch_odds};
use smallvec::SmallVec;

/// An entry of a tuple.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Item<'a> {
    /// An integer, zero-extended, and its width.
    Int(u64, u32),
    Float(f64),
    Text(&'a [u8]),
    Node(Node),
    Other,
}

/// A node, as its reader numbers or places it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Node(pub u32);

pub(crate) type Items<'a> = SmallVec<[Item<'a>; 4]>;

/// The kinds of attachment that are kept.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// One whose presence is all that it says.
    Access(AccessFlags),
    Accuracy,
    Range,
    FenceSpaces,
    Weights,
    Loop,
}

impl Kind {
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"amdgpu.noclobber" => Self::Access(AccessFlags::UNCLOBBERED),
            b"invariant.load" => Self::Access(AccessFlags::INVARIANT),
            b"nontemporal" => Self::Access(AccessFlags::NONTEMPORAL),
            b"amdgpu.no.fine.grained.memory" => Self::Access(AccessFlags::DEVICE_MEMORY),
            b"fpmath" => Self::Accuracy,
            b"range" => Self::Range,
            b"mmra" => Self::FenceSpaces,
            b"prof" => Self::Weights,
            b"llvm.loop" => Self::Loop,
            _ => return None,
        })
    }
}

/// The error, in units in the last place, that [`Flags::RELAXED`] allows.
const RELAXED_ERROR: f64 = 2.5;

/// The metadata of a module, which is decoded on demand.
pub(crate) trait Metadata {
    /// The entries of `node`; none unless it is a tuple.
    fn items(&self, node: Node) -> Result<Items<'_>>;

    /// Adds to `notes` what the attachment `node` says.
    fn note(&self, kind: Kind, node: Node, notes: &mut Notes) -> Result<()> {
        if let Kind::Access(flags) = kind {
            notes.access |= flags;
            return Ok(());
        }
        match (kind, &self.items(node)?[..]) {
            (Kind::Accuracy, &[Item::Float(error)]) if error >= RELAXED_ERROR => notes.flags |= Flags::RELAXED,
            (Kind::Range, bounds) => notes.leading_zeros = bounds.chunks(2).map(leading_zeros).min().unwrap_or(0),
            (Kind::Weights, &[Item::Text(b"branch_weights"), .., Item::Int(taken, _), Item::Int(other, _)]) => {
                notes.odds = branch_odds(taken, other);
            }
            (Kind::FenceSpaces, items) => notes.fence_space = self.fence_space(items)?,
            (Kind::Loop, items) => {
                for property in nodes(items).filter(|&property| property != node) {
                    match self.items(property)?[..] {
                        [Item::Text(b"llvm.loop.unroll.enable" | b"llvm.loop.unroll.full")] => {
                            notes.hints |= LoopHints::UNROLL
                        }
                        [Item::Text(b"llvm.loop.unroll.disable")]
                        | [Item::Text(b"llvm.loop.unroll.count"), Item::Int(1, _)] => {
                            notes.hints |= LoopHints::NO_UNROLL;
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The space that a fence with one tag, or a list of tags, is limited to; flat if it is several.
    fn fence_space(&self, items: &[Item]) -> Result<Space> {
        let space = |tag: &[Item]| match tag {
            [Item::Text(b"amdgpu-synchronize-as" | b"amdgpu-as"), Item::Text(b"local")] => Space::LOCAL,
            [Item::Text(b"amdgpu-synchronize-as" | b"amdgpu-as"), Item::Text(b"global")] => Space::GLOBAL,
            _ => Space::FLAT,
        };
        Ok(if let &[Item::Node(only)] = items { space(&self.items(only)?) } else { space(items) })
    }

    /// `x,y,z` from a kernel's `reqd_work_group_size`.
    fn group_size(&self, node: Node) -> Result<Option<String>> {
        let [Item::Int(x, _), Item::Int(y, _), Item::Int(z, _)] = self.items(node)?[..] else { return Ok(None) };
        Ok(Some(format!("{x},{y},{z}")))
    }

    /// The numbers and texts in the list `llvm.module.flags`.
    fn module_flags(&self, list: &[Item]) -> Result<Attributes> {
        let mut flags = Vec::new();
        for flag in nodes(list) {
            match self.items(flag)?[..] {
                [_, Item::Text(name), Item::Int(number, _)] => {
                    flags.push((String::from_utf8_lossy(name), number.to_string()))
                }
                [_, Item::Text(name), Item::Text(text)] => {
                    flags.push((String::from_utf8_lossy(name), String::from_utf8_lossy(text).into()))
                }
                _ => {}
            }
        }
        Ok(flags.into_iter().collect())
    }
}

fn nodes<'a>(items: &'a [Item]) -> impl Iterator<Item = Node> + 'a {
    items.iter().filter_map(|item| if let Item::Node(node) = item { Some(*node) } else { None })
}

/// How many top bits are zero in all numbers of one half-open range.
fn leading_zeros(range: &[Item]) -> u8 {
    match *range {
        [Item::Int(start, bits), Item::Int(end, _)] if start < end && bits <= u64::BITS => {
            ((end - 1).leading_zeros().saturating_sub(u64::BITS - bits)) as u8
        }
        _ => 0,
    }
}
