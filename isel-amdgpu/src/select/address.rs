//! Addresses as the registers and the offset field of a memory instruction (C38-C41, H19).

use super::Selector;
use crate::{
    code::{ZERO, dword, is_vector, word},
    convention::{FRAME_ALIGN, STACK_POINTER},
};
use lanec_amdgpu_isa::{
    Generation, Op,
    machine::{self, class},
    scalar,
};
use lanec_ir::{Flags, Inst, Opcode, Operand, Space, Type};
use smallvec::SmallVec;

/// How many additions of one address are looked through.
const MAX_TERMS: usize = 4;
/// What a null pointer is in the spaces with 32-bit addresses, when it is cast.
const NARROW_NULL: u32 = u32::MAX;

/// The sum of two registers, either of which may be absent, and a constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub vector: Operand,
    pub scalar: Operand,
    pub offset: i32,
}

/// The registers for the last few generic addresses of this block, each plus a constant that no field can hold.
/// Neighbouring accesses share them.
#[derive(Debug, Default)]
pub(super) struct Recent(SmallVec<[((Operand, i64), Address); 8]>);

impl Recent {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn find(&self, key: (Operand, i64)) -> Option<Address> {
        self.0.iter().rfind(|(known, _)| *known == key).map(|&(_, address)| address)
    }

    fn add(&mut self, key: (Operand, i64), address: Address) {
        if self.0.len() == self.0.inline_size() {
            self.0.remove(0);
        }
        self.0.push((key, address));
    }
}

impl Selector<'_> {
    /// `address` less the constants that were added to it last, and their sum. Each addition must pass `may_fold`.
    pub(super) fn without_constants(&self, mut address: Operand, may_fold: impl Fn(Inst) -> bool) -> (Operand, i64) {
        let mut sum = 0i64;
        while let Some(producer) = self.input.producer(address) {
            let is_sum = match self.input.opcode(producer) {
                Opcode::PTR_ADD | Opcode::ADD => true,
                Opcode::OR => self.input[producer].flags.contains(Flags::DISJOINT),
                _ => false,
            };
            let (base, constant) = match *self.input.sources(producer) {
                [base, constant] if is_sum && constant.is_const() => (base, constant.as_signed()),
                [place, base] if is_sum && place.ty().bits() == 32 => (base, self.fixed_address(place).map(i64::from)),
                _ => break,
            };
            let Some(constant) = constant.filter(|_| may_fold(producer)) else { break };
            (address, sum) = (base, sum.wrapping_add(constant));
        }
        (address, sum)
    }

    /// Takes `offset` apart into what `op` has no room for and what it has. Neighbours get the same first part.
    fn split_offset(&self, op: Op, offset: i64, room: i64) -> (i64, i32) {
        let range = self.code.generation().offset_range(op);
        let (least, most) = (i64::from(*range.start()), i64::from(*range.end()));
        let fits = |offset| offset >= least && offset <= most - room;
        let within = if fits(offset) { offset } else { Some(offset & most).filter(|&low| fits(low)).unwrap_or(0) };
        (offset.wrapping_sub(within), within as i32)
    }

    /// The address for a global or flat instruction. `room` more bytes can be added to its offset.
    pub(super) fn wide_address(&mut self, address: Operand, op: Op, room: u32) -> Address {
        // A flat instruction picks the space by its register, so that must already point into the object.
        let is_flat = address.ty().space() == Space::FLAT;
        let (base, offset) =
            self.without_constants(address, |sum| !is_flat || self.input[sum].flags.contains(Flags::INBOUNDS));
        let (rest, offset) = self.split_offset(op, offset, room.into());
        let registers = self.addresses.find((base, rest)).unwrap_or_else(|| {
            let registers = self.scalar_base(base, rest).filter(|_| !is_flat).unwrap_or_else(|| {
                let halves = [self.halves(base), [word(rest as u32), word((rest >> 32) as u32)]];
                let sum = self.add_pairs(halves);
                Address { vector: self.tuple(&sum, true), scalar: Operand::ABSENT, offset: 0 }
            });
            self.addresses.add((base, rest), registers);
            registers
        });
        Address { offset, ..registers }
    }

    /// `address + constant` as a scalar base and an unsigned dword for each lane, if it can be written so.
    fn scalar_base(&mut self, mut address: Operand, constant: i64) -> Option<Address> {
        let mut terms = SmallVec::<[Operand; MAX_TERMS]>::new();
        let mut most = 0u64;
        while self.halves(address).into_iter().any(is_vector) {
            // An addition from another block was perhaps taken out of a loop, and is not done again.
            let is_worth_redoing = terms.is_empty() || self.is_local(address) && terms.len() < MAX_TERMS;
            let (_, [base, term]) = self.made_by(address, Opcode::PTR_ADD).filter(|_| is_worth_redoing)?;
            if self.halves(term).into_iter().any(is_vector) {
                most = most.checked_add(self.bits.of(term).max()).filter(|&most| most <= u32::MAX.into())?;
            }
            terms.push(term);
            address = base;
        }
        let (mut base, mut lanes) = (self.halves(address), ZERO);
        for &term in terms.iter().rev() {
            match self.halves(term) {
                halves if halves.into_iter().any(is_vector) => lanes = self.code.add(lanes, halves[0]),
                halves => base = self.add_pairs([base, halves]),
            }
        }
        match u32::try_from(constant) {
            Ok(constant) if most + u64::from(constant) <= u32::MAX.into() => {
                lanes = self.code.add(lanes, word(constant))
            }
            _ => base = self.add_pairs([base, [word(constant as u32), word((constant >> 32) as u32)]]),
        }
        Some(Address { vector: lanes, scalar: self.tuple(&base, false), offset: 0 })
    }

    /// The address for a scalar load, if all lanes have the same. The offset register takes the place of `vector`.
    pub(super) fn scalar_address(&mut self, address: Operand, room: u32) -> Option<Address> {
        let (base, offset) = self.without_constants(address, |_| true);
        self.scalar_address_at(base, offset, room)
    }

    /// The same for `base + offset`.
    pub(super) fn scalar_address_at(&mut self, base: Operand, offset: i64, room: u32) -> Option<Address> {
        let (halves, offset) = self.among_arguments(base, offset).unwrap_or_else(|| (self.halves(base), offset));
        if halves.into_iter().any(is_vector) && self.uniformity.is_divergent(base) {
            return None;
        }
        // The hardware drops the low two bits of each part by itself.
        let (rest, offset) =
            if offset % 4 == 0 { self.split_offset(Op::SLoadB32, offset, room.into()) } else { (offset, 0) };
        if let Some((_, [start, index])) = self.made_by(base, Opcode::PTR_ADD).filter(|_| rest == 0)
            && let bits = self.bits.of(index)
            && bits.max() <= u64::from(u32::MAX >> 1)
            && bits.trailing_zeros() >= 2
            && !self.halves(start).into_iter().any(is_vector)
        {
            let index = self.get(index);
            return Some(Address { vector: self.code.in_scalar(index), scalar: self.whole(start), offset });
        }
        let halves = halves.map(|half| self.code.in_scalar(half));
        let sum = self.add_pairs([halves, [word(rest as u32), word((rest >> 32) as u32)]]);
        Some(Address { vector: Operand::ABSENT, scalar: self.tuple(&sum, false), offset })
    }

    /// A 32-bit address as a register or constant and an offset that `op` has room for.
    fn narrow_address(
        &mut self,
        address: Operand,
        op: Op,
        room: i64,
        may_fold: impl Fn(Inst) -> bool,
    ) -> (Operand, i32) {
        let (base, offset) = self.without_constants(address, may_fold);
        let (base, offset) = match self.fixed_address(base) {
            Some(start) => (ZERO, offset.wrapping_add(start.into())),
            None => (self.get(base), offset),
        };
        let (rest, offset) = self.split_offset(op, (offset as i32).into(), room);
        (self.code.add(base, word(rest as u32)), offset)
    }

    /// The address for an access to work-group memory, whose sum may wrap.
    pub(super) fn local_address(&mut self, address: Operand) -> Address {
        let (vector, offset) = self.narrow_address(address, Op::DsLoadB32, 0, |_| true);
        Address { vector, scalar: Operand::ABSENT, offset }
    }

    /// The address for a scratch instruction. Before gfx12 its register must not be negative.
    pub(super) fn private_address(&mut self, address: Operand) -> Address {
        let (input, bits, generation) = (self.input, self.bits, self.code.generation());
        let keeps_sign = |sum: Inst| match input.args(sum) {
            _ if generation == Generation::Gfx12 || input[sum].flags.intersects(Flags::NUW | Flags::DISJOINT) => true,
            [start, _] if start.as_slot().is_some() && start.offset() == 0 => {
                input[sum].flags.contains(Flags::INBOUNDS)
            }
            [start, index] => bits.of(if index.is_const() { start } else { index }).is_non_negative(),
        };
        let (base, offset) = self.narrow_address(address, Op::ScratchLoadB32, 0, keeps_sign);
        self.scratch_address(base, offset)
    }

    /// The address for a scratch instruction at `offset` from a machine operand.
    pub(super) fn private_address_at(&mut self, base: Operand, offset: u32) -> Address {
        let (rest, offset) = self.split_offset(Op::ScratchLoadB32, offset.into(), 0);
        let base = self.code.add(base, word(rest as u32));
        self.scratch_address(base, offset)
    }

    fn scratch_address(&mut self, mut base: Operand, mut offset: i32) -> Address {
        let generation = self.code.generation();
        if offset < 0 && generation < Generation::Gfx12 {
            (base, offset) = (self.code.add(base, word(offset as u32)), 0);
        }
        match base {
            _ if is_vector(base) => Address { vector: base, scalar: Operand::ABSENT, offset },
            ZERO if generation != Generation::Gfx9 => {
                Address { vector: Operand::ABSENT, scalar: Operand::ABSENT, offset }
            }
            _ => Address { vector: Operand::ABSENT, scalar: base, offset },
        }
    }

    pub(super) fn space_cast(&mut self, inst: Inst) -> Option<()> {
        let ([source], result) = (self.input.args(inst), self.input.result(inst));
        let dwords = match (source.ty().bits(), result.ty().bits()) {
            (64, 64) => self.all_dwords(source),
            (64, 32) => {
                let [low, high] = self.halves(source);
                let either = self.code.or(low, high);
                let is_null = self.dwords_equal([either, ZERO], true);
                [self.code.run(Op::VCndmaskB32, &[low, word(NARROW_NULL), is_null])].into_iter().collect()
            }
            (32, 64) => self.flat_address(source)?.into_iter().collect(),
            _ => return None,
        };
        self.bind(result, &dwords);
        Some(())
    }

    fn flat_address(&mut self, source: Operand) -> Option<[Operand; 2]> {
        let register = match source.ty().space() {
            Space::LOCAL => scalar::SHARED_BASE,
            Space::PRIVATE => scalar::PRIVATE_BASE,
            _ => return None,
        };
        let aperture = self.code.run(Op::SMovB64, &[Operand::register(class::S2, machine::sgpr(register))]);
        let halves = [self.get(source), dword(aperture, 1)];
        if halves[0].as_const().is_some_and(|address| address != u64::from(NARROW_NULL)) {
            return Some(halves);
        }
        let is_null = self.dwords_equal([halves[0], word(NARROW_NULL)], true);
        Some(halves.map(|half| self.code.run(Op::VCndmaskB32, &[half, ZERO, is_null])))
    }

    /// The machine operand for an address in a symbol or a slot.
    pub(super) fn named_address(&mut self, address: Operand) -> Operand {
        match (self.fixed_address(address), self.place_in_frame(address)) {
            (Some(start), _) => word(start),
            (_, Some(place)) => self.address_on_stack(address, place),
            _ => self.code.run(Op::LoadAddress, &[address.with_ty(Type::I64)]),
        }
    }

    /// An address at `place` in a callee's frame, moved up if its slot is aligned more strictly than the frame.
    fn address_on_stack(&mut self, address: Operand, place: u32) -> Operand {
        let align = address.as_slot().map_or(FRAME_ALIGN, |slot| self.code.func[slot].align.bytes());
        if align <= FRAME_ALIGN {
            return self.code.run(Op::SAddI32, &[STACK_POINTER, word(place)]);
        }
        let above = self.code.run(Op::SAddI32, &[STACK_POINTER, word(align - 1)]);
        let aligned = self.code.run(Op::SAndB32, &[above, word(align.wrapping_neg())]);
        self.code.run(Op::SAddI32, &[aligned, word(place)])
    }
}
