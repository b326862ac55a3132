//! Joins accesses that have the same address registers and nearby offsets.

use lanec_amdgpu_isa::machine::class;
use lanec_amdgpu_isa::{Flags, Format, Generation, Op};
use lanec_ir::{Access, Align, Block, Effects, Function, Inst, Opcode, Operand, OperandKind, Result, Stage};
use smallvec::SmallVec;

use super::halves::PackLoads;
use crate::emit::Abi;

/// How many instructions an access may move to join another, which keeps its registers busy for that long.
const VECTOR_REACH: usize = 96;
const SCALAR_REACH: usize = 256;
/// The most groups that are open at once, and the most accesses in each.
const MAX_GROUPS: usize = 16;
const MAX_MEMBERS: usize = 64;
/// The largest offset of a two-address instruction, and the factor on it in the `stride64` ones.
const MAX_ELEMENT: i32 = 255;
const STRIDE: i32 = 64;

/// Turns loads of neighbouring dwords into wider ones, and pairs of work-group accesses into two-address ones.
///
/// A joined load stands where its first part stood, and a joined store where its last did.
#[derive(Debug, Default)]
pub struct MergeAccesses {
    pack_loads: PackLoads,
    has_halves: bool,
    open: Vec<Group>,
    /// What goes before the instruction at each of some indices of the block; nothing means that it is removed.
    replacements: Vec<(usize, Option<Inst>)>,
    insts: Vec<Inst>,
}

/// What accesses must have in common to be joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key {
    format: Format,
    stores: bool,
    address: [Operand; 2],
    cache: u8,
    /// The access, without its place in its object.
    object: Access,
}

#[derive(Clone, Copy, Debug)]
struct Member {
    index: usize,
    inst: Inst,
    offset: i32,
    dwords: i32,
}

impl Member {
    fn end(&self) -> i32 {
        self.offset + 4 * self.dwords
    }
}

#[derive(Debug)]
struct Group {
    key: Key,
    members: SmallVec<[Member; 4]>,
}

/// The loads of each format, with their dwords.
fn loads(format: Format) -> &'static [(i32, Op)] {
    use Op::*;
    match format {
        Format::Smem => &[(16, SLoadB512), (8, SLoadB256), (4, SLoadB128), (3, SLoadB96), (2, SLoadB64), (1, SLoadB32)],
        Format::Ds => &[(4, DsLoadB128), (3, DsLoadB96), (2, DsLoadB64), (1, DsLoadB32)],
        Format::Global => &[(4, GlobalLoadB128), (3, GlobalLoadB96), (2, GlobalLoadB64), (1, GlobalLoadB32)],
        _ => &[],
    }
}

fn object(access: &Access) -> Access {
    Access { size: 0, offset: None, align: Align::BYTE, leading_zeros: 0, ..*access }
}

/// The key and the place of an access that could be joined.
fn classify(func: &Function, inst: Inst, op: Op, index: usize) -> Option<(Key, Member)> {
    let access = func.accesses_of(inst).first().filter(|access| access.is_plain() && access.align.bytes() >= 4)?;
    let (format, sources) = (op.format(), func.sources(inst));
    let field = |index: usize| sources.get(op.sources().len() + index).map_or(Some(0), |field| field.as_const());
    let (offset, last) = (field(0)? as i32, field(1)? as i32);
    let (offset, dwords, cache) = match op {
        Op::DsStoreB32 => (offset, 1, 0),
        Op::DsStoreB64 => (offset, 2, 0),
        Op::DsLoad2addrB32 if last == offset + 1 => (4 * offset, 2, 0),
        _ => (offset, loads(format).iter().find(|entry| entry.1 == op)?.0, last as u8),
    };
    let address =
        [*sources.first()?, if format == Format::Ds { Operand::ABSENT } else { *sources.get(1)? }].map(Operand::plain);
    let key = Key { format, stores: op.has(Flags::STORES), address, cache, object: object(access) };
    Some((key, Member { index, inst, offset, dwords }))
}

impl MergeAccesses {
    /// Runs the pass on `func`.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Selected, "merge-accesses")?;
        let generation = Abi::of(func)?.generation();
        self.has_halves = false;
        for block in func.blocks() {
            for index in 0..func[block].insts.len() {
                self.visit(func, func[block].insts[index], index, generation);
            }
            self.close(func, generation, |_, _| true);
            self.replace(func, block);
        }
        if self.has_halves {
            self.pack_loads.run(func, generation);
        }
        Ok(())
    }

    #[inline]
    fn visit(&mut self, func: &mut Function, inst: Inst, index: usize, generation: Generation) {
        let op = Op::of(func.opcode(inst));
        let Some(op) = op.filter(|op| op.has(Flags::LOADS | Flags::STORES)) else {
            let changes_lanes = || func.results(inst).first().is_some_and(|result| result.kind() == OperandKind::Reg);
            if !self.open.is_empty() && (func.info(inst).effects.intersects(Effects::UNKNOWN) || changes_lanes()) {
                self.close(func, generation, |_, _| true);
            }
            return;
        };
        let (access, new) = (func[func[inst].access()], classify(func, inst, op, index));
        self.has_halves |= matches!(op, Op::GlobalLoadU16 | Op::DsLoadU16);
        let is_full = self.open.len() == MAX_GROUPS;
        self.close(func, generation, |place, Group { key, members }| {
            let reach = if key.format == Format::Smem { SCALAR_REACH } else { VECTOR_REACH };
            let conflicts = match new {
                Some((own, new)) if own == *key => {
                    key.stores && members.iter().any(|old| old.offset < new.end() && new.offset < old.end())
                }
                _ => !access.is_plain() || (key.stores || op.has(Flags::STORES)) && key.object.may_alias(&access),
            };
            conflicts || index - members[0].index > reach || members.len() == MAX_MEMBERS || is_full && place == 0
        });
        if let Some((key, member)) = new {
            match self.open.iter_mut().find(|group| group.key == key) {
                Some(group) => group.members.push(member),
                None => self.open.push(Group { key, members: [member].into_iter().collect() }),
            }
        }
    }

    /// Joins what can be joined in the groups that `ends` picks.
    fn close(&mut self, func: &mut Function, generation: Generation, ends: impl Fn(usize, &Group) -> bool) {
        // Taking groups out moves all of them, and mostly none ends.
        if !self.open.iter().enumerate().any(|(place, group)| ends(place, group)) {
            return;
        }
        let mut places = 0..;
        for mut group in self.open.extract_if(.., |group| ends(places.next().unwrap_or(0), group)) {
            if group.members.len() > 1 {
                group.members.sort_unstable_by_key(|member| (member.offset, member.index));
                let mut joiner = Joiner { func, key: group.key, generation, replacements: &mut self.replacements };
                if !group.key.stores {
                    joiner.widen(&mut group.members);
                }
                if group.key.format == Format::Ds {
                    [1, 2].into_iter().for_each(|dwords| joiner.pair(&group.members, dwords));
                }
            }
        }
    }

    fn replace(&mut self, func: &mut Function, block: Block) {
        if self.replacements.is_empty() {
            return;
        }
        self.replacements.sort_by_key(|replacement| replacement.0);
        let mut replacements = self.replacements.drain(..).peekable();
        self.insts.clear();
        for (index, &inst) in func[block].insts.iter().enumerate() {
            let mut stays = true;
            while let Some((_, new)) = replacements.next_if(|next| next.0 == index) {
                stays &= new.is_some();
                self.insts.extend(new);
            }
            self.insts.extend(stays.then_some(inst));
        }
        func[block].insts.clone_from(&self.insts);
    }
}

struct Joiner<'a> {
    func: &'a mut Function,
    key: Key,
    generation: Generation,
    replacements: &'a mut Vec<(usize, Option<Inst>)>,
}

impl Joiner<'_> {
    fn access(&self, member: &Member) -> Access {
        self.func[self.func[member.inst].access()]
    }

    /// What the address of a work-group access is a multiple of.
    fn alignment(&self, member: &Member) -> u32 {
        let zeros = trailing_zeros(self.func, self.key.address[0], 4).min(member.offset.trailing_zeros());
        self.access(member).align.bytes().max(1 << zeros.min(4))
    }

    /// Joins runs of `members`, which are in order of offset, and leaves those that are still as they were.
    fn widen(&mut self, members: &mut SmallVec<[Member; 4]>) {
        let (mut start, mut left) = (0, SmallVec::new());
        while let Some(&first) = members.get(start) {
            let mut options = loads(self.key.format).iter().filter(|(_, op)| op.exists_on(self.generation));
            match options.find_map(|&(dwords, op)| Some((op, dwords, self.covered(&members[start..], dwords)?))) {
                Some((op, dwords, count)) => {
                    let run = &members[start..start + count];
                    let sources = [
                        self.key.address[0],
                        self.key.address[1],
                        Operand::i32(first.offset),
                        Operand::i32(self.key.cache.into()),
                    ];
                    let sources = if self.key.format == Format::Ds { &[sources[0], sources[2]][..] } else { &sources };
                    self.load(op, sources, run, dwords, run.iter().map(|member| (member.offset - first.offset) / 4));
                    start += count;
                }
                None => {
                    left.push(first);
                    start += 1;
                }
            }
        }
        *members = left;
    }

    /// How many of the first `members` one load of `dwords` replaces, if that is worth it. It reads nothing beyond the last.
    fn covered(&self, members: &[Member], dwords: i32) -> Option<usize> {
        let (first, is_scalar) = (members[0], self.key.format == Format::Smem);
        let limit = first.offset + 4 * dwords;
        // A tuple of SGPRs must keep its alignment.
        let fits = |member: &Member| {
            let align = if is_scalar { 4 * (member.dwords as u32).next_power_of_two().min(4) } else { 4 };
            member.end() <= limit && ((member.offset - first.offset) as u32).is_multiple_of(align)
        };
        let count = 1 + members.windows(2).take_while(|pair| pair[0].end() <= pair[1].offset && fits(&pair[1])).count();
        let used: i32 = members[..count].iter().map(|member| member.dwords).sum();
        let is_dense = if is_scalar { 2 * used >= dwords } else { used == dwords };
        let is_aligned =
            || self.key.format != Format::Ds || self.alignment(&first) >= (4 * dwords as u32).next_power_of_two();
        (count > 1 && members[count - 1].end() == limit && is_dense && is_aligned()).then_some(count)
    }

    /// Makes two-address instructions of those `members` that have `dwords`.
    fn pair(&mut self, members: &[Member], dwords: i32) {
        use Op::*;
        let ops = match (self.key.stores, dwords) {
            (false, 1) => [DsLoad2addrB32, DsLoad2addrStride64B32],
            (false, _) => [DsLoad2addrB64, DsLoad2addrStride64B64],
            (true, 1) => [DsStore2addrB32, DsStore2addrStride64B32],
            (true, _) => [DsStore2addrB64, DsStore2addrStride64B64],
        };
        let size = 4 * dwords;
        let suits = |member: &&Member| {
            member.dwords == dwords && member.offset % size == 0 && self.alignment(member) >= size as u32
        };
        let members: SmallVec<[Member; 16]> = members.iter().filter(suits).copied().collect();
        let (mut address, mut origin, mut rest) = (self.key.address[0], 0, &members[..]);
        while let [first, second, ..] = *rest {
            let elements = |origin: i32, unit: i32| {
                let offsets = [first, second].map(|member| member.offset - origin);
                (offsets.iter().all(|offset| offset % unit == 0 && offset / unit <= MAX_ELEMENT))
                    .then(|| offsets.map(|offset| offset / unit))
            };
            let form = |origin| {
                elements(origin, size)
                    .map(|offsets| (ops[0], offsets))
                    .or_else(|| Some((ops[1], elements(origin, size * STRIDE)?)))
            };
            // An addition pays when it serves two pairs.
            let near = rest.iter().take_while(|member| member.offset - first.offset <= MAX_ELEMENT * size).count();
            if form(origin).is_none() && near >= 4 {
                (address, origin) = (self.func.new_value(class::V1), first.offset);
                let sources = [Operand::i32(origin), self.key.address[0]];
                let add = self.func.new_inst(VAddNcU32, &[address], &sources, self.func.origin(first.inst));
                let earliest = rest.iter().map(|member| member.index).min().unwrap_or(first.index);
                self.replacements.push((earliest, Some(add)));
            }
            let Some((op, offsets)) = form(origin) else {
                rest = &rest[1..];
                continue;
            };
            let [low, high] = offsets.map(Operand::i32);
            if self.key.stores {
                let [first_data, second_data] = [first, second].map(|member| self.func.sources(member.inst)[1]);
                self.join(op, &[], &[address, first_data, second_data, low, high], &rest[..2]);
            } else {
                self.load(op, &[address, low, high], &rest[..2], 2 * dwords, [0, dwords].into_iter());
            }
            rest = &rest[2..];
        }
    }

    /// Replaces `members` with one load, and a `split` that gives the result of each from its dword in `starts`.
    fn load(
        &mut self,
        op: Op,
        sources: &[Operand],
        members: &[Member],
        dwords: i32,
        starts: impl Iterator<Item = i32>,
    ) {
        let tuple = |dwords: i32| {
            if op.format() == Format::Smem { class::scalar(dwords as u32) } else { class::vector(dwords as u32) }
        };
        let (Some(whole), Some(single)) = (tuple(dwords), tuple(1)) else { return };
        let (whole, mut parts, mut end) = (self.func.new_value(whole), SmallVec::<[Operand; 8]>::new(), 0);
        for (member, start) in members.iter().zip(starts) {
            parts.extend((end..start).map(|_| self.func.new_value(single)));
            parts.push(self.func.result(member.inst));
            end = start + member.dwords;
        }
        let index = self.join(op, &[whole], sources, members);
        let split = self.func.new_inst(Opcode::SPLIT, &parts, &[whole], self.func.origin(members[0].inst));
        self.replacements.push((index, Some(split)));
    }

    /// Replaces `members` with one instruction, and gives its index.
    fn join(&mut self, op: Op, results: &[Operand], sources: &[Operand], members: &[Member]) -> usize {
        let (first, last) = (members[0], members[members.len() - 1]);
        let access = Access { size: (last.end() - first.offset) as u32, leading_zeros: 0, ..self.access(&first) };
        let head = op.opcode().with_aux(self.func.accesses.push(access).as_u32());
        let inst = self.func.new_inst(head, results, sources, self.func.origin(first.inst));
        let indices = members.iter().map(|member| member.index);
        let index = if self.key.stores { indices.max() } else { indices.min() }.unwrap_or(first.index);
        self.replacements.extend(members.iter().map(|member| (member.index, None)));
        self.replacements.push((index, Some(inst)));
        index
    }
}

/// How many low bits of an address are known to be zero, by a look at `depth` levels of its expression.
fn trailing_zeros(func: &Function, operand: Operand, depth: u32) -> u32 {
    use Op::*;
    if let Some(bits) = operand.as_const() {
        return (bits as u32).trailing_zeros();
    }
    let is_whole =
        operand.mods().0 == 0 && operand.as_value().is_some_and(|value| func.value_type(value) == operand.ty());
    let Some(inst) = func.producer(operand).filter(|&inst| depth > 0 && is_whole && func[inst].aux == 0) else {
        return 0;
    };
    let zeros = |index: usize| trailing_zeros(func, func.sources(inst)[index], depth - 1);
    let count = |index: usize| func.sources(inst)[index].as_const().map_or(0, |count| count as u32 % 32);
    match Op::of(func.opcode(inst)) {
        None if func.opcode(inst) == Opcode::COPY => zeros(0),
        Some(VMovB32 | SMovB32) => zeros(0),
        Some(VAddNcU32 | VSubNcU32 | VOrB32 | SAddI32 | SOrB32) => zeros(0).min(zeros(1)),
        Some(VAndB32 | SAndB32) => zeros(0).max(zeros(1)),
        Some(VMulU32U24 | VMulLoU32 | SMulI32) => zeros(0) + zeros(1),
        Some(VMadU32U24) => (zeros(0) + zeros(1)).min(zeros(2)),
        Some(VLshlrevB32) => zeros(1) + count(0),
        Some(SLshlB32) => zeros(0) + count(1),
        Some(VLshlAddU32 | VLshlOrB32) => (zeros(0) + count(1)).min(zeros(2)),
        Some(VAddLshlU32) => zeros(0).min(zeros(1)) + count(2),
        _ => 0,
    }
}
