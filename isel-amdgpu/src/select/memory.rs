//! Loads and stores.

use super::{
    Selector,
    address::Address,
    table::{self, ACCESS_SIZES, SCALAR_LOADS},
    values::Dwords,
};
use crate::code::{dword, dwords, word};
use lanec_amdgpu_isa::{Flags as OpFlags, Format, Op};
use lanec_ir::{Access, Error, Head, Inst, Operand, Result, Space};
use smallvec::SmallVec;

/// The most that one vector instruction loads or stores.
const WIDEST: u32 = 16;
/// The largest offset of a two-address instruction, in elements.
const MAX_ELEMENT: i32 = 255;

impl Selector<'_> {
    pub(super) fn access_of(&self, inst: Inst) -> Result<Access> {
        let space = self.input.sources(inst)[0].ty().space();
        match space {
            Space::FLAT | Space::GLOBAL | Space::LOCAL | Space::CONSTANT | Space::PRIVATE => {
                Ok(Access { space, ..self.input[self.input[inst].access()] })
            }
            _ => {
                Err(Error::unsupported(self.input.origin(inst), format!("address space {} is not supported", space.0)))
            }
        }
    }

    /// `address` as `op` takes it.
    pub(super) fn address(&mut self, address: Operand, op: Op, room: u32) -> Address {
        match op.format() {
            Format::Ds => self.local_address(address),
            Format::Scratch => self.private_address(address),
            _ => self.wide_address(address, op, room),
        }
    }

    /// The head and sources of a vector memory instruction.
    pub(super) fn memory_operands(
        &mut self,
        op: Op,
        access: Access,
        address: Address,
        data: &[Operand],
    ) -> (Head, SmallVec<[Operand; 6]>) {
        let mut sources = SmallVec::new();
        sources.push(address.vector);
        sources.extend_from_slice(data);
        sources.extend(matches!(op.format(), Format::Global | Format::Scratch).then_some(address.scalar));
        let last = match op.has(OpFlags::TWO_OFFSETS) {
            true => address.offset + 1,
            false => self.cache_policy(op, &access).bits().into(),
        };
        sources.extend([Operand::i32(address.offset), Operand::i32(last)]);
        (self.code.accessing(op, access), sources)
    }

    /// The instruction from `ops` for `access`, or from `in_halves` if work-group memory needs two addresses.
    fn accessor(ops: &[Op; 6], in_halves: [Op; 2], access: &Access) -> Option<Op> {
        match (access.space, access.size) {
            (Space::LOCAL, size @ (8 | 16)) if access.align.bytes() < size => Some(in_halves[size as usize / 16]),
            (_, size) => Some(ops[ACCESS_SIZES.iter().position(|&known| known == size)?]),
        }
    }

    /// `address` with its offset counted in the elements of a two-address instruction.
    fn in_elements(&mut self, op: Op, address: Address, size: u32) -> Address {
        let element = size as i32 / 2;
        if !op.has(OpFlags::TWO_OFFSETS) {
            return address;
        }
        let within = Some(address.offset / element % (MAX_ELEMENT + 1)).filter(|&within| within < MAX_ELEMENT);
        let offset = within.unwrap_or(0);
        let vector = self.code.add(address.vector, word((address.offset - offset * element) as u32));
        Address { vector, offset, ..address }
    }

    pub(super) fn load(&mut self, inst: Inst) -> Result<()> {
        let ([pointer], result) = (self.input.args(inst), self.input.result(inst));
        let access = Access { size: result.ty().bytes(), ..self.access_of(inst)? };
        if let Some(dwords) = self.scalar_load(pointer, access) {
            self.bind(result, &dwords);
            return Ok(());
        }
        let (loads, in_halves) = (&table::accessors(access.space).loads, [Op::DsLoad2addrB32, Op::DsLoad2addrB64]);
        let address = self.address(pointer, loads[0], access.size.saturating_sub(WIDEST));
        let mut dwords = Dwords::new();
        self.order_before(&access, false);
        for start in (0..access.size).step_by(WIDEST as usize) {
            let piece = access.piece(start, WIDEST.min(access.size - start));
            let op = Self::accessor(loads, in_halves, &piece).ok_or_else(|| self.unsupported(inst))?;
            let address =
                self.in_elements(op, Address { offset: address.offset + start as i32, ..address }, piece.size);
            let (head, sources) = self.memory_operands(op, piece, address, &[]);
            push_dwords(&mut dwords, self.code.run(head, &sources));
        }
        self.order_after(&access, true);
        self.bind(result, &dwords);
        Ok(())
    }

    fn scalar_load(&mut self, pointer: Operand, access: Access) -> Option<Dwords> {
        if !suits_scalar_cache(&access) {
            return None;
        }
        if access.size < 4 {
            return self.narrow_scalar_load(pointer, access).map(|dword| [dword].into_iter().collect());
        }
        let address = self.scalar_address(pointer, access.size).filter(|_| access.align.bytes() >= 4)?;
        Some(self.scalar_dwords(address, access))
    }

    /// The dwords of `access`, by the fewest scalar loads.
    pub(super) fn scalar_dwords(&mut self, address: Address, access: Access) -> Dwords {
        let (mut loaded, count) = (Dwords::new(), access.size / 4);
        while let done = loaded.len() as u32
            && let Some(&(size, op)) =
                SCALAR_LOADS.iter().find(|&&(size, op)| size <= count - done && self.code.has(op))
        {
            let head = self.code.accessing(op, access.piece(done * 4, size * 4));
            let offset = Operand::i32(address.offset + done as i32 * 4);
            push_dwords(&mut loaded, self.code.run(head, &[address.scalar, address.vector, offset]));
        }
        loaded
    }

    /// A byte or a half, zero-extended: out of its dword if that is known, else by an instruction of gfx12.
    fn narrow_scalar_load(&mut self, pointer: Operand, access: Access) -> Option<Operand> {
        let (base, offset) = self.without_constants(pointer, |_| true);
        let within = offset.rem_euclid(4) as u32;
        let is_placed = self.is_dword_aligned(base) && within + access.size <= 4;
        if is_placed || access.align.bytes() >= 4 {
            let within = if is_placed { within } else { 0 };
            let address = self.scalar_address_at(base, offset - i64::from(within), 4)?;
            let around = Access { size: 4, offset: access.offset.map(|offset| offset - within as i32), ..access };
            let loaded = self.scalar_dwords(address, around)[0];
            return Some(self.code.field(loaded, within * 8, access.size * 8, false));
        }
        let op = if access.size == 1 { Op::SLoadU8 } else { Op::SLoadU16 };
        let is_aligned = access.align.bytes() >= access.size;
        let address = self.scalar_address(pointer, 0).filter(|_| self.code.has(op) && is_aligned)?;
        let head = self.code.accessing(op, access);
        Some(self.code.run(head, &[address.scalar, address.vector, Operand::i32(address.offset)]))
    }

    pub(super) fn store(&mut self, inst: Inst) -> Result<()> {
        let [pointer, value] = self.input.args(inst);
        let access = Access { size: value.ty().bytes(), ..self.access_of(inst)? };
        let (stores, in_halves) = (&table::accessors(access.space).stores, [Op::DsStore2addrB32, Op::DsStore2addrB64]);
        let op = Self::accessor(stores, in_halves, &access).ok_or_else(|| self.unsupported(inst))?;
        let address = self.address(pointer, op, 0);
        let address = self.in_elements(op, address, access.size);
        let dwords = self.all_dwords(value);
        let pieces = dwords.chunks(if op.has(OpFlags::TWO_OFFSETS) { dwords.len() / 2 } else { dwords.len() });
        let data: SmallVec<[Operand; 2]> = pieces.map(|piece| self.tuple(piece, true)).collect();
        self.order_before(&access, true);
        let (head, sources) = self.memory_operands(op, access, address, &data);
        self.code.effect(head, &sources);
        self.order_after(&access, false);
        Ok(())
    }
}

/// The scalar cache only suits memory that the kernel has not written (H5).
pub(super) fn suits_scalar_cache(access: &Access) -> bool {
    let is_unwritten = access.is_invariant() || access.is_unclobbered();
    matches!(access.space, Space::GLOBAL | Space::CONSTANT) && is_unwritten && access.is_plain()
}

fn push_dwords(all: &mut Dwords, tuple: Operand) {
    all.extend((0..dwords(tuple)).map(|index| dword(tuple, index)));
}
