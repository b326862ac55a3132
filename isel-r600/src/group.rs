//! What fits in one group: slots (V10, V11), [read ports](crate::ports), constants (V14, V17) and literals (V15).
//!
//! The scheduler fills groups with values and the emitter with registers, so a register is only a number here.

use lanec_ir::{Operand, OperandKind};
use lanec_r600_isa::limits::{CONSTANT_BUFFER_BYTES, GROUP_LITERALS, LINE_CONSTANTS};
use lanec_r600_isa::{AluFlags, AluOp, Channel, Processor, Select, Source, Unit, Window};

use crate::machine::{ABS, CACHED, Modified, NEG, PARAMETER, SPECIAL, SPECIAL_SOURCES};
use crate::ports::{Needs, Ports, TRANS};

/// The dwords of one constant buffer.
pub(crate) const BUFFER_DWORDS: u32 = CONSTANT_BUFFER_BYTES / 4;
/// The dwords of a window: two lines, from an even one.
pub(crate) const WINDOW_DWORDS: u32 = 2 * LINE_CONSTANTS * 4;

/// The most words of what must follow an LDS read or `MOVA_INT` in its clause: two moves, or one with a literal.
pub(crate) const TAIL_WORDS: u8 = 2;

/// The sign bit of a dword.
pub(crate) const SIGN: u32 = 1 << 31;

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

/// What a group remembers of a member.
#[derive(Clone, Copy, Debug)]
struct Seat {
    id: u8,
    /// Whether it may move to slot T.
    is_movable: bool,
    needs: Needs,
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
    #[inline(always)]
    pub(crate) fn admit(&mut self, read: Read) -> bool {
        match read {
            Read::Literal(literal) => self.literals.insert(literal),
            Read::Cached(dword) => self.halves.insert(dword / 2) && self.windows.insert(dword / WINDOW_DWORDS),
            _ => true,
        }
    }

    fn counts(&self) -> [u8; 3] {
        [self.literals.len, self.halves.len, self.windows.len]
    }

    /// Forgets what was admitted since it had these [`counts`](Self::counts).
    fn cut_to(&mut self, counts: [u8; 3]) {
        [self.literals.len, self.halves.len, self.windows.len] = counts;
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
            (_, Some(holder)) => trans_is_free && holder.is_movable,
        }
    }

    /// Adds an operation of one slot whose result goes to `channel`, if it fits. Slot T is for what only it can run,
    /// and for one of two operations that want the same slot.
    pub(crate) fn place(&mut self, member: &Member, channel: Channel) -> bool {
        let (unit, slot) = (member.op.unit(self.processor), channel as usize);
        if !self.has_slot(unit, channel) {
            return false;
        }
        let before = self.constants.counts();
        let admitted = member.reads.iter().all(|&read| self.constants.admit(read));
        if !admitted || self.len + 1 + self.constants.literals.len.div_ceil(2) > self.room {
            self.constants.cut_to(before);
            return false;
        }
        let seat = Seat { id: member.id, is_movable: unit == Unit::Any, needs: Needs::of(member.op, &member.reads) };
        let fits = match self.slots[slot] {
            _ if unit == Unit::Trans => self.seat(TRANS, seat),
            None => self.seat(slot, seat),
            Some(holder) => (seat.is_movable && self.seat(TRANS, seat)) || self.displace(holder, slot, seat),
        };
        if fits {
            self.len += 1
        } else {
            self.constants.cut_to(before)
        }
        fits
    }

    /// Moves `holder` from `slot` to T, to make room for `seat`.
    fn displace(&mut self, holder: Seat, slot: usize, seat: Seat) -> bool {
        (self.slots[slot], self.slots[TRANS]) = (Some(seat), Some(holder));
        let fits = holder.is_movable && self.ports.may_serve(&seat.needs) && self.search();
        if !fits {
            (self.slots[slot], self.slots[TRANS]) = (Some(holder), None);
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

    /// Fills the empty `slot`, with the ports as they are if that is possible.
    #[inline(always)]
    fn seat(&mut self, slot: usize, seat: Seat) -> bool {
        self.slots[slot] = Some(seat);
        if let Some(swizzle) = self.ports.serve(&seat.needs, slot) {
            self.swizzles[slot] = swizzle;
        } else if !(self.ports.may_serve(&seat.needs) && self.search()) {
            self.slots[slot] = None;
        }
        self.slots[slot].is_some()
    }

    /// Chooses the swizzles of all slots afresh.
    fn search(&mut self) -> bool {
        let found = Ports::search(&self.slots.map(|seat| seat.map(|seat| seat.needs)));
        found.map(|found| (self.ports, self.swizzles) = found).is_some()
    }
}
