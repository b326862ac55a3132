//! `memcpy`, `memmove` and `memset`: as a few accesses, a call or a loop.

use super::{
    lowering::{Lowering, Operands},
    memory::{WORD_BYTES, carrier},
    shape::Extension,
};
use lanec_ir::{Access, AccessId, Align, Effects, Flags, Head, IntPredicate, Opcode, Operand, Space, Type};
use smallvec::SmallVec;

/// The most bytes that one turn of a loop moves.
const WIDEST_TURN: u32 = 16;
/// A `memmove` holds all that it moves in registers, so it is inlined only up to this many words.
const MOST_MOVED_WORDS: u32 = 8;
/// The most stores that replace a call in a function that is to be as small as can be.
const STORES_FOR_A_CALL: u32 = 2;

/// One end of a block operation.
#[derive(Clone, Copy)]
struct Place {
    address: Operand,
    access: Access,
}

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Supply {
    Memory(Place),
    /// A word with the byte in each place.
    Pattern(Operand),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Supply,
    may_overlap: bool,
}

impl Lowering<'_> {
    pub fn bulk(&mut self, head: Head, sources: &[Operand]) -> Operands {
        let place = |index: u32| Place {
            address: sources[index as usize],
            access: self.func[AccessId::from_u32(head.aux + index)],
        };
        let (to, size) = (place(0), sources[2]);
        let transfer = if head.opcode == Opcode::MEMSET {
            let byte = self.resize(sources[1], Type::I8, Extension::Any);
            let word = self.resize(byte, Type::I32, Extension::Zero);
            Transfer { to, from: Supply::Pattern(self.mul(word, u32::MAX / u32::from(u8::MAX))), may_overlap: false }
        } else {
            let from = place(1);
            let may_overlap = head.opcode == Opcode::MEMMOVE && to.access.may_alias(&from.access);
            Transfer { to, from: Supply::Memory(from), may_overlap }
        };
        let known_size = size.as_const().and_then(|size| u32::try_from(size).ok());
        if let Some(pieces) = known_size.and_then(|size| self.few_pieces(head.opcode, transfer, size)) {
            self.transfer_pieces(transfer, &pieces);
        } else if !self.hand_over(head, sources) {
            self.transfer_in_loops(transfer, size);
        }
        Operands::new()
    }

    fn has_call(&self, opcode: Opcode) -> bool {
        self.rules.is_native(opcode, Type::I8) || self.rules.find_helper(opcode, Type::I8, Type::I8).is_some()
    }

    /// Leaves the operation to the target or to its helper, if it can.
    fn hand_over(&mut self, head: Head, sources: &[Operand]) -> bool {
        if !self.has_call(head.opcode) {
            return false;
        }
        let second =
            if head.opcode == Opcode::MEMSET { self.resize(sources[1], Type::I32, Extension::Any) } else { sources[1] };
        let sources = [sources[0], second, self.resize(sources[2], Type::I32, Extension::Zero)];
        match self.rules.find_helper(head.opcode, Type::I8, Type::I8) {
            Some(helper) if !self.rules.is_native(head.opcode, Type::I8) => {
                self.call(helper, Effects::UNKNOWN, &[], &sources)
            }
            _ => self.place(head, &[], &sources),
        };
        true
    }

    /// The most bytes, up to `limit`, that both ends can move at once, `offset` bytes on.
    fn step(&self, transfer: Transfer, offset: u32, limit: u32) -> u32 {
        let widest = |opcode, Place { access, .. }, limit| {
            self.widest(opcode, access.space, access.align.at(offset.into()), limit)
        };
        let limit = match transfer.from {
            Supply::Memory(from) => widest(Opcode::LOAD, from, limit),
            Supply::Pattern(_) => limit,
        };
        widest(Opcode::STORE, transfer.to, limit)
    }

    /// The offsets and sizes of the accesses that move `size` bytes, if they are few.
    fn few_pieces(&self, opcode: Opcode, transfer: Transfer, size: u32) -> Option<SmallVec<[(u32, u32); 16]>> {
        let most = if self.smallest && self.has_call(opcode) { STORES_FOR_A_CALL } else { self.rules.inline_stores };
        let piece = |offset| (offset < size).then(|| (offset, self.step(transfer, offset, size - offset)));
        let pieces = std::iter::successors(piece(0), |(offset, bytes)| piece(offset + bytes));
        let pieces: SmallVec<[(u32, u32); 16]> = pieces.take(most as usize + 1).collect();
        let words: u32 = pieces.iter().map(|(_, bytes)| bytes.div_ceil(WORD_BYTES)).sum();
        (pieces.len() <= most as usize && (!transfer.may_overlap || words <= MOST_MOVED_WORDS)).then_some(pieces)
    }

    fn transfer_pieces(&mut self, transfer: Transfer, pieces: &[(u32, u32)]) {
        for group in pieces.chunks(if transfer.may_overlap { pieces.len().max(1) } else { 1 }) {
            let at = |this: &mut Self, place: Place, (offset, bytes)| Place {
                address: this.builder().offset_address(place.address, offset),
                access: place.access.piece(offset, bytes),
            };
            let read = |&piece: &(u32, u32)| self.supply(transfer.from, piece.1, |this, from| at(this, from, piece));
            let values: Operands = group.iter().map(read).collect();
            for (&piece, value) in group.iter().zip(values) {
                let to = at(self, transfer.to, piece);
                self.store(to.address, value, to.access);
            }
        }
    }

    /// The next `bytes` bytes; `locate` finds them if they are in memory.
    fn supply(&mut self, from: Supply, bytes: u32, locate: impl FnOnce(&mut Self, Place) -> Place) -> Operand {
        match from {
            Supply::Memory(from) => {
                let from = locate(self, from);
                self.load(carrier(bytes), from.address, from.access)
            }
            Supply::Pattern(word) if bytes > WORD_BYTES => self.op(Opcode::SPLAT, carrier(bytes), &[word]),
            Supply::Pattern(word) => self.resize(word, carrier(bytes), Extension::Any),
        }
    }

    /// A loop in the widest steps, and one in bytes for the rest. Where the ends may overlap there is only one.
    fn transfer_in_loops(&mut self, transfer: Transfer, size: Operand) {
        let size = self.resize(size, transfer.to.address.ty().as_int(), Extension::Zero);
        let size = if self.unsigned_bits(size) <= 32 { self.resize(size, Type::I32, Extension::Any) } else { size };
        let whole_steps = size.as_const().map_or(Align::BYTE, Align::of).bytes();
        let limit = if transfer.may_overlap { whole_steps.min(WIDEST_TURN) } else { WIDEST_TURN };
        let step = 1 << self.step(transfer, 0, limit).ilog2();
        let bulk_size = self.and(size, -i64::from(step));
        self.transfer_loop(transfer, Operand::int(size.ty(), 0), bulk_size, step);
        if bulk_size != size {
            self.transfer_loop(transfer, bulk_size, size, 1);
        }
    }

    fn transfer_loop(&mut self, transfer: Transfer, start: Operand, end: Operand, step: u32) {
        let has_work = self.icmp(IntPredicate::Ult, start, end);
        self.when(has_work, |this| {
            let backwards = match transfer.from {
                Supply::Memory(from) if transfer.may_overlap => this.lies_above(transfer.to.address, from.address),
                _ => Operand::FALSE,
            };
            let last = this.sub(end, step);
            this.repeat([start], |this, [done]| {
                let mirrored = this.sub(last, done);
                let offset = this.select(backwards, mirrored, done);
                let at = |this: &mut Self, Place { address, access }| {
                    let offset = this.resize(offset, address.ty().as_int(), Extension::Zero);
                    let address =
                        this.binary(Opcode::PTR_ADD.with_flags(Flags::INBOUNDS | Flags::NUW), address, offset);
                    Place { address, access: Access { offset: None, ..access.piece(step, step) } }
                };
                let (value, to) = (this.supply(transfer.from, step, at), at(this, transfer.to));
                this.store(to.address, value, to.access);
                let done = this.add(done, step);
                ([done], this.icmp(IntPredicate::Ult, done, end))
            });
        });
    }

    fn lies_above(&mut self, first: Operand, second: Operand) -> Operand {
        let common = if second.ty().space() == Space::FLAT { second.ty() } else { first.ty() };
        let [first, second] = [first, second].map(|address| self.cast(Opcode::SPACE_CAST, common, address));
        self.icmp(IntPredicate::Ugt, first, second)
    }
}
