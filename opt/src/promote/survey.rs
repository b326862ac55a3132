//! Finding the slots that can be promoted, and how they are accessed.

use crate::{Tuning, bytes::MAX_BYTES};
use lanec_ir::{Block, Flags, Function, Inst, Opcode, Operand, Slot, SlotKind, Table, Type, Value};
use std::ops::Range;

/// How many accesses with a varying index one slot may have, for each element that an array may have.
const INDEXED_ACCESSES: u32 = 4;

/// An address in a slot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub slot: Slot,
    pub offset: i64,
    /// What the part that varies is a multiple of; 0 if none does.
    pub stride: u32,
    /// The part that varies, in bytes. Only the rewrite works it out.
    pub index: Operand,
}

/// An access to some bytes of a slot.
#[derive(Clone, Debug)]
pub(super) struct Touch {
    pub slot: Slot,
    pub bytes: Range<i64>,
    pub block: Block,
    /// The type that is loaded or stored.
    pub ty: Option<Type>,
    pub reads: bool,
    pub writes: bool,
    /// Whether it only marks the start of the slot's life.
    pub is_marker: bool,
}

#[derive(Debug, Default)]
pub(super) struct Survey {
    pub addresses: Table<Value, Option<Address>>,
    /// The accesses to promoted slots, in program order.
    pub touches: Vec<Touch>,
    /// For each slot that may still be promoted, how many selects it may yet cost.
    allowances: Table<Slot, Option<u32>>,
}

fn greatest_common_divisor(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// What an index is a multiple of, given that it stays within its slot and is added to an address with `flags`.
fn stride_of(func: &Function, mut index: Operand, flags: Flags) -> u32 {
    // Whether the bytes are a true multiple of `index`, read with a sign (`NSW`) or without one (`NUW`).
    let mut exact = Flags::NSW | (flags & Flags::NUW);
    let mut stride = 1u32;
    while let Some(producer) = func.producer(index).filter(|_| stride == 1 || !exact.is_empty()) {
        let (opcode, flags, sources) = (func.opcode(producer), func[producer].flags, func.sources(producer));
        exact = match opcode {
            Opcode::SEXT => exact & Flags::NSW,
            Opcode::ZEXT if exact.is_empty() => exact,
            Opcode::ZEXT if flags.contains(Flags::NNEG) => Flags::NUW | Flags::NSW,
            Opcode::ZEXT => Flags::NUW,
            _ => exact & flags,
        };
        let factor = match (opcode, sources) {
            (Opcode::ZEXT | Opcode::SEXT | Opcode::TRUNC, _) if stride == 1 => Some(1),
            (Opcode::SHL, &[_, count]) => count.as_const().and_then(|count| 1u64.checked_shl(count.try_into().ok()?)),
            (Opcode::MUL, &[_, factor]) if exact.contains(Flags::NSW) => factor.as_signed().map(i64::unsigned_abs),
            (Opcode::MUL, &[_, factor]) => factor.as_const(),
            _ => None,
        };
        // A multiple of a power of two is still one when it has wrapped.
        let factor = factor.filter(|factor| factor.is_power_of_two() || !exact.is_empty());
        let Some(product) = factor.and_then(|factor| stride.checked_mul(factor.try_into().ok()?)) else { break };
        (stride, index) = (product, sources[0]);
    }
    stride
}

impl Address {
    /// The offsets at which an access of `bytes`, aligned to `align`, may lie in a slot of `size`.
    pub fn offsets(self, size: u32, bytes: u32, align: u32) -> impl Iterator<Item = i64> + Clone {
        let (first, step) = match self.stride {
            stride if stride >= align => (self.offset.rem_euclid(stride.into()), stride),
            _ => (0, align),
        };
        (first..=i64::from(size) - i64::from(bytes)).step_by(step as usize)
    }
}

/// The alignment of the access of `inst` within its slot.
pub(super) fn alignment(func: &Function, inst: Inst, slot: Slot) -> u32 {
    func.accesses_of(inst)[0].align.min(func[slot].align).bytes()
}

impl Survey {
    pub fn run(&mut self, func: &Function, tuning: &Tuning) {
        self.addresses.reset(func.value_bound(), None);
        self.touches.clear();
        self.allowances.reset(func.slots.len(), Some(tuning.indexed_elements.pow(2) * INDEXED_ACCESSES));
        for (slot, _) in func.slots.iter().filter(|(_, data)| data.kind != SlotKind::Variable || data.size == 0) {
            self.allowances[slot] = None;
        }
        for block in func.blocks() {
            for &inst in &func[block].insts {
                // A block copy reads before it writes.
                for (position, &source) in func.sources(inst).iter().enumerate().rev() {
                    let Some(address) = self.address(source) else { continue };
                    if self.note(func, tuning, (block, inst), position, address).is_none() {
                        self.allowances[address.slot] = None;
                    }
                }
            }
        }
        for &source in func.blocks().flat_map(|block| &func[block].phis).flat_map(|&phi| func.sources(phi)) {
            if let Some(address) = self.address(source) {
                self.allowances[address.slot] = None;
            }
        }
        self.touches.retain(|touch| self.allowances[touch.slot].is_some());
    }

    #[inline]
    pub fn is_promoted(&self, slot: Slot) -> bool {
        self.allowances[slot].is_some()
    }

    #[inline]
    pub fn address(&self, operand: Operand) -> Option<Address> {
        match operand.as_value() {
            Some(value) => *self.addresses.get(value)?,
            None => Some(Address {
                slot: operand.as_slot()?,
                offset: operand.offset().into(),
                stride: 0,
                index: Operand::ABSENT,
            }),
        }
    }

    /// Notes that `inst` has `address` as its source at `position`, unless that keeps the slot in memory.
    fn note(
        &mut self,
        func: &Function,
        tuning: &Tuning,
        (block, inst): (Block, Inst),
        position: usize,
        mut address: Address,
    ) -> Option<()> {
        let (opcode, sources, Address { slot, offset, .. }) = (func.opcode(inst), func.sources(inst), address);
        self.allowances[slot].filter(|_| func.accesses_of(inst).iter().all(|access| access.is_plain()))?;
        let (reads, writes) = (opcode == Opcode::LOAD || position == 1, opcode != Opcode::LOAD && position == 0);
        let touch = |bytes, ty| Touch { slot, bytes, block, ty, reads, writes, is_marker: false };
        match (opcode, position) {
            (Opcode::PTR_ADD | Opcode::SPACE_CAST | Opcode::COPY, 0) if !sources[0].ty().is_vector() => {
                match sources.get(1).map(|&bytes| (bytes, bytes.as_signed())) {
                    Some((_, Some(bytes))) => address.offset = i32::try_from(offset.checked_add(bytes)?).ok()?.into(),
                    Some((index, None)) => {
                        let stride = stride_of(func, index, func[inst].flags).max(1);
                        address.stride = greatest_common_divisor(address.stride, stride);
                    }
                    None => {}
                }
                self.addresses[func.result(inst).as_value()?] = Some(address);
            }
            (Opcode::LOAD | Opcode::STORE, 0) => {
                let ty = if opcode == Opcode::LOAD { func.result(inst) } else { sources[1] }.ty();
                let bytes = Some(ty.bytes()).filter(|&bytes| bytes <= MAX_BYTES)?;
                if address.stride == 0 {
                    self.touches.push(touch(offset..offset + i64::from(bytes), Some(ty)));
                    return Some(());
                }
                let offsets = address.offsets(func[slot].size, bytes, alignment(func, inst, slot));
                let count = offsets.clone().take(tuning.indexed_elements as usize + 1).count() as u32;
                let left = self.allowances[slot]?.checked_sub(count * bytes.div_ceil(size_of::<u32>() as u32));
                self.allowances[slot] = Some(left.filter(|_| count <= tuning.indexed_elements)?);
                self.touches
                    .extend(offsets.map(|at| Touch { reads: true, ..touch(at..at + i64::from(bytes), Some(ty)) }));
            }
            (Opcode::MEMCPY | Opcode::MEMMOVE, 0 | 1) | (Opcode::MEMSET, 0) => {
                let bytes = sources[2].as_const().filter(|&bytes| bytes <= tuning.promoted_copy_bytes.into())?;
                (address.stride == 0 && (opcode != Opcode::MEMSET || sources[1].is_const())).then_some(())?;
                self.touches.push(touch(offset..offset + bytes as i64, None));
            }
            (Opcode::LIFETIME_START, 0) => {
                self.touches.push(Touch { is_marker: true, ..touch(i64::MIN..i64::MAX, None) })
            }
            (Opcode::LIFETIME_END | Opcode::PREFETCH, 0) => {}
            _ => return None,
        }
        Some(())
    }
}
