//! What fits in one group: slots (V10, V11), read ports (V12, V13), constants (V14, V17) and literals (V15).
//!
//! The scheduler fills groups with values and the emitter with registers, so a register is only a number here.

use lanec_ir::{Operand, OperandKind};
use lanec_r600_isa::limits::{CONSTANT_BUFFER_BYTES, GROUP_LITERALS, LINE_CONSTANTS};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Processor, Select, Source, Unit, Window};

use crate::machine::{ABS, CACHED, Modified, NEG, PARAMETER, SPECIAL, SPECIAL_SOURCES};

/// The index of slot T.
pub(crate) const TRANS: usize = 4;
/// The dwords of one constant buffer.
pub(crate) const BUFFER_DWORDS: u32 = CONSTANT_BUFFER_BYTES / 4;
/// The dwords of a window: two lines, from an even one.
pub(crate) const WINDOW_DWORDS: u32 = 2 * LINE_CONSTANTS * 4;

const SIGN: u32 = 1 << 31;
const VECTOR_CYCLES: &[[u8; 3]] = &[[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];
const TRANS_CYCLES: &[[u8; 3]] = &[[2, 1, 0], [1, 2, 2], [2, 1, 2], [2, 2, 1]];
const INTERPOLATION_SWIZZLE: u8 = 5;

/// What a source asks of its group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Read {
    /// Nothing.
    #[default]
    Free,
    /// An inline constant.
    Inline,
    /// A literal; the upper half is one more than the symbol whose address it is, or 0.
    Literal(u64),
    /// A dword of the constant buffers.
    Cached(u32),
    /// A read port for this channel of the register with this number.
    Register(u32, Channel),
    /// `PV` or `PS`.
    Forwarded,
    /// An LDS output queue.
    Queue,
}

impl Read {
    /// The read of a source of `op` that is no value and no register.
    pub(crate) fn of_constant(source: Operand, op: AluOp) -> Self {
        let bits = source.as_const().unwrap_or(0) as u32;
        match source.kind() {
            OperandKind::Symbol => {
                let symbol = source.as_symbol().map_or(0, |symbol| u64::from(symbol.as_u32()) + 1);
                Self::Literal(symbol << 32 | u64::from(source.offset() as u32))
            }
            _ if source.has(CACHED) => Self::Cached(bits),
            _ if source.has(SPECIAL) => match SPECIAL_SOURCES.get(bits as usize) {
                Some(Select::PopA | Select::PopB) => Self::Queue,
                _ => Self::Inline,
            },
            _ if source.has(PARAMETER) => Self::Free,
            _ if inline_source(modified_bits(source), op).is_some() => Self::Inline,
            _ => Self::Literal(modified_bits(source).into()),
        }
    }
}

/// The bits of a plain constant, after its modifiers.
#[inline]
pub(crate) fn modified_bits(source: Operand) -> u32 {
    let bits = source.as_const().unwrap_or(0) as u32;
    (if source.has(ABS) { bits & !SIGN } else { bits }) ^ if source.has(NEG) { SIGN } else { 0 }
}

/// The source that gives `op` these bits without a literal.
#[inline]
pub(crate) fn inline_source(bits: u32, op: AluOp) -> Option<Source> {
    const NEGATED: [u32; 3] = [SIGN, (-1f32).to_bits(), (-0.5f32).to_bits()];
    match NEGATED.contains(&bits) && op.is(AluFlags::FLOAT) && op != AluOp::Mov {
        true => Source::inline(bits ^ SIGN).map(|source| Source { neg: true, ..source }),
        false => Source::inline(bits),
    }
}

/// An operation that is offered to a group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) op: AluOp,
    /// The caller's name for it.
    pub(crate) id: u8,
    pub(crate) reads: [Read; 3],
}

/// What a group remembers of a member: what it needs of the read ports.
#[derive(Clone, Copy, Debug)]
struct Seat {
    op: AluOp,
    id: u8,
    /// How many sources are constants.
    constants: u8,
    /// A bit for each source that is forwarded, and from [`QUEUE_SHIFT`] on for each that is an LDS queue.
    bypassed: u8,
    /// For each source that needs a port, its channel and above that one more than its register; else 0.
    registers: [u32; 3],
}

const QUEUE_SHIFT: usize = 3;

impl Seat {
    #[inline]
    fn of(member: &Member) -> Self {
        let mut seat = Self { op: member.op, id: member.id, constants: 0, bypassed: 0, registers: [0; 3] };
        for (index, read) in member.reads.into_iter().enumerate() {
            match read {
                Read::Free => {}
                Read::Inline | Read::Literal(_) | Read::Cached(_) => seat.constants += 1,
                Read::Register(number, channel) => seat.registers[index] = (number + 1) << 2 | channel as u32,
                Read::Forwarded => seat.bypassed |= 1 << index,
                Read::Queue => seat.bypassed |= 1 << (QUEUE_SHIFT + index),
            }
        }
        seat
    }

    /// Whether its sources may be read in `cycles`, if the ports are free.
    #[inline]
    fn allows(&self, slot: usize, swizzle: u8, cycles: [u8; 3]) -> bool {
        let has = |bit: usize| self.bypassed >> bit & 1 != 0;
        if slot == TRANS {
            let is_late_enough =
                |index: usize| cycles[index] >= self.constants || (self.registers[index] == 0 && !has(index));
            self.constants <= 2 && self.bypassed >> QUEUE_SHIFT == 0 && (0..3).all(is_late_enough)
        } else if matches!(self.op, AluOp::InterpXy | AluOp::InterpZw) {
            swizzle == INTERPOLATION_SWIZZLE
        } else {
            self.bypassed >> QUEUE_SHIFT == 0 || (0..3).all(|index| cycles[index] == 0 || !has(QUEUE_SHIFT + index))
        }
    }
}

/// A set of at most `N` items, in the order of their arrival.
#[derive(Clone, Copy, Debug)]
struct Few<T, const N: usize> {
    items: [T; N],
    len: u8,
}

impl<T: Copy + Default + PartialEq, const N: usize> Few<T, N> {
    fn new() -> Self {
        Self { items: [T::default(); N], len: 0 }
    }

    fn as_slice(&self) -> &[T] {
        &self.items[..usize::from(self.len)]
    }

    /// Whether `item` is, or could be made, one of them.
    fn insert(&mut self, item: T) -> bool {
        if self.as_slice().contains(&item) {
            return true;
        }
        let Some(place) = self.items.get_mut(usize::from(self.len)) else { return false };
        *place = item;
        self.len += 1;
        true
    }
}

/// The constants that a group reads, and the windows that its clause has locked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constants {
    literals: Few<u64, GROUP_LITERALS>,
    halves: Few<u32, 2>,
    windows: Few<u32, 2>,
}

impl Default for Constants {
    fn default() -> Self {
        Self { literals: Few::new(), halves: Few::new(), windows: Few::new() }
    }
}

impl Constants {
    /// Makes room for `read`, if there is any. A failure may leave it changed.
    #[inline]
    pub(crate) fn admit(&mut self, read: Read) -> bool {
        match read {
            Read::Literal(literal) => self.literals.insert(literal),
            Read::Cached(dword) => self.halves.insert(dword / 2) && self.windows.insert(dword / WINDOW_DWORDS),
            _ => true,
        }
    }

    pub(crate) fn literals(&self) -> &[u64] {
        self.literals.as_slice()
    }

    /// The source for a literal that was admitted.
    pub(crate) fn literal_source(&self, literal: u64) -> Source {
        Source::new(Select::Literal, Channel::of(self.literals().iter().take_while(|&&other| other != literal).count()))
    }

    /// The source for a cached dword that was admitted.
    pub(crate) fn cached_source(&self, dword: u32) -> Source {
        let window = u8::from(self.windows.items[0] != dword / WINDOW_DWORDS);
        Source::new(Select::Constant { window, index: (dword % WINDOW_DWORDS / 4) as u8 }, Channel::of(dword as usize))
    }

    pub(crate) fn windows(&self) -> [Window; 2] {
        let window = |&number: &u32| {
            let dword = number * WINDOW_DWORDS;
            Window {
                buffer: (dword / BUFFER_DWORDS) as u8,
                line: (dword % BUFFER_DWORDS / 4 / LINE_CONSTANTS) as u8,
                lines: 2,
            }
        };
        [0, 1].map(|index| self.windows.as_slice().get(index).map(window).unwrap_or_default())
    }
}

/// For each channel and cycle, the register that it fetches as a [`Seat`] names it, or 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Ports([[u32; 3]; 4]);

impl Ports {
    /// The ports after `seat` has read in `slot` with `swizzle`, if it can.
    #[inline]
    fn with(mut self, seat: &Seat, slot: usize, swizzle: u8) -> Option<Self> {
        let cycles = cycles(slot)[usize::from(swizzle)];
        if !seat.allows(slot, swizzle, cycles) {
            return None;
        }
        let [first, second, third] = seat.registers;
        let second = if second == first && slot != TRANS { 0 } else { second };
        for (register, cycle) in [first, second, third].into_iter().zip(cycles).filter(|read| read.0 != 0) {
            let port = &mut self.0[register as usize % 4][usize::from(cycle)];
            if *port != 0 && *port != register {
                return None;
            }
            *port = register;
        }
        Some(self)
    }

    /// Whether no channel would have to fetch more than three registers. Without that no swizzles help.
    fn may_serve(mut self, seat: &Seat) -> bool {
        seat.registers.into_iter().filter(|&register| register != 0).all(|register| {
            let ports = &mut self.0[register as usize % 4];
            ports.contains(&register) || {
                let spare = (0..3).find(|&cycle| ports[cycle] == 0 || ports[..cycle].contains(&ports[cycle]));
                spare.map(|cycle| ports[cycle] = register).is_some()
            }
        })
    }
}

/// For each bank swizzle of `slot`, the cycle in which it reads each source.
#[inline]
fn cycles(slot: usize) -> &'static [[u8; 3]] {
    if slot == TRANS { TRANS_CYCLES } else { VECTOR_CYCLES }
}

/// A group that is being filled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    processor: Processor,
    /// The members in X, Y, Z, W and T.
    slots: [Option<Seat>; 5],
    swizzles: [u8; 5],
    pub(crate) constants: Constants,
    ports: Ports,
    len: u8,
    /// The words that the clause has left for it.
    room: u8,
}

impl Group {
    /// The first group of a clause of at most `words` words.
    pub(crate) fn first(processor: Processor, words: usize) -> Self {
        let (constants, ports) = (Constants::default(), Ports::default());
        Self { processor, slots: [None; 5], swizzles: [0; 5], constants, ports, len: 0, room: words as u8 }
    }

    /// The empty group that follows it in its clause.
    pub(crate) fn next(&self) -> Self {
        let mut next = Self::first(self.processor, self.spare_words());
        next.constants.windows = self.constants.windows;
        next
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn is_free(&self, channel: Channel) -> bool {
        self.slots[channel as usize].is_none()
    }

    /// The slot, id and bank swizzle of each member, in the order of their encoding.
    pub(crate) fn members(&self) -> impl Iterator<Item = (usize, u8, u8)> {
        (0..=TRANS).filter_map(|slot| Some((slot, self.slots[slot]?.id, self.swizzles[slot])))
    }

    pub(crate) fn is_full(&self) -> bool {
        self.len == 4 + u8::from(self.processor.has_trans_slot())
    }

    /// The words that the clause has left after it.
    pub(crate) fn spare_words(&self) -> usize {
        usize::from(self.room - self.len - self.constants.literals.len.div_ceil(2))
    }

    /// Keeps `words` of the clause from this group's later members; [`Self::release`] gives them back.
    pub(crate) fn reserve(&mut self, words: u8) {
        self.room -= words;
    }

    pub(crate) fn release(&mut self, words: u8) {
        self.room += words;
    }

    /// Whether some slot is open to an operation on `unit` whose result goes to `channel`.
    #[inline]
    pub(crate) fn has_slot(&self, unit: Unit, channel: Channel) -> bool {
        let trans_is_free = self.processor.has_trans_slot() && self.slots[TRANS].is_none();
        match (unit, &self.slots[channel as usize]) {
            (Unit::Trans, _) => trans_is_free,
            (_, None) => true,
            (Unit::Any, _) => trans_is_free,
            (_, Some(holder)) => trans_is_free && holder.op.unit(self.processor) == Unit::Any,
        }
    }

    /// Adds an operation of one slot whose result goes to `channel`, if it fits. Slot T is for what only it can run,
    /// and for one of two operations that want the same slot.
    pub(crate) fn place(&mut self, member: &Member, channel: Channel) -> bool {
        let (unit, slot) = (member.op.unit(self.processor), channel as usize);
        if !self.has_slot(unit, channel) {
            return false;
        }
        match self.slots[slot] {
            _ if unit == Unit::Trans => self.put(TRANS, member),
            None => self.put(slot, member),
            Some(holder) => (unit == Unit::Any && self.put(TRANS, member)) || self.displace(holder, slot, member),
        }
    }

    /// Moves `holder` from `slot` to T, to make room for `member`.
    fn displace(&mut self, holder: Seat, slot: usize, member: &Member) -> bool {
        if holder.op.unit(self.processor) != Unit::Any {
            return false;
        }
        let mut moved = *self;
        (moved.slots[slot], moved.slots[TRANS]) = (None, Some(holder));
        let fits = moved.settle(Ports::default(), 0) && moved.put(slot, member);
        if fits {
            *self = moved;
        }
        fits
    }

    /// Adds the slots of a wide operation, if all fit.
    pub(crate) fn place_all(&mut self, members: &[Option<Member>; 4]) -> bool {
        let mut group = *self;
        for (member, channel) in members.iter().zip(Channel::ALL) {
            if member.as_ref().is_some_and(|member| !group.place(member, channel)) {
                return false;
            }
        }
        *self = group;
        true
    }

    fn put(&mut self, slot: usize, member: &Member) -> bool {
        let (seat, mut constants) = (Seat::of(member), self.constants);
        let admitted = seat.constants == 0 || member.reads.iter().all(|&read| constants.admit(read));
        if !admitted || self.len + 1 + constants.literals.len.div_ceil(2) > self.room {
            return false;
        }
        self.slots[slot] = Some(seat);
        let mut swizzles = 0..cycles(slot).len() as u8;
        match swizzles.find_map(|swizzle| Some((swizzle, self.ports.with(&seat, slot, swizzle)?))) {
            Some(found) => (self.swizzles[slot], self.ports) = found,
            None if self.ports.may_serve(&seat) && self.settle(Ports::default(), 0) => {}
            None => {
                self.slots[slot] = None;
                return false;
            }
        }
        (self.constants, self.len) = (constants, self.len + 1);
        true
    }

    /// Searches the swizzles of the slots that `done` others come before. T is the most constrained, and goes first.
    fn settle(&mut self, ports: Ports, done: usize) -> bool {
        let Some(slot) = TRANS.checked_sub(done) else {
            self.ports = ports;
            return true;
        };
        let Some(seat) = self.slots[slot] else { return self.settle(ports, done + 1) };
        // Swizzles that differ only for sources without a port are tried once.
        let mut tried = 0u32;
        for (swizzle, cycles) in (0..).zip(cycles(slot)) {
            let key = seat
                .registers
                .iter()
                .zip(cycles)
                .fold(0, |key, (&register, &cycle)| key * 3 + cycle * u8::from(register != 0));
            let Some(taken) = (tried >> key & 1 == 0).then(|| ports.with(&seat, slot, swizzle)).flatten() else {
                continue;
            };
            if self.settle(taken, done + 1) {
                self.swizzles[slot] = swizzle;
                return true;
            }
            tried |= 1 << key;
        }
        false
    }
}
