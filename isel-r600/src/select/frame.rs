//! Private arrays: in a run of registers that `AR` indexes (V20) or, if that would take too many, in scratch memory.
//!
//! Either way an index counts whole registers, so an array is a column: one channel of consecutive rows. Where each
//! access is known to stay in one array, the arrays are spread over all four channels.

use lanec_ir::{Access, Align, Base, Error, Function, Head, Inst, Opcode, Operand, Result, Slot, Space, Table};
use lanec_r600_isa::{AluOp, limits};

use super::Context;
use crate::allocate::usable_registers;
use crate::machine::{DWORD, Op, as_constant, constant, fact};
use crate::swizzle::Swizzle;

/// The registers that private arrays leave for other values.
const KEPT_REGISTERS: u16 = 28;
/// A private address is a byte within a column, then the column, then a bit that keeps it from being null.
const ROW_BITS: u32 = limits::SCRATCH_ELEMENTS.ilog2();
const COLUMN_SHIFT: u32 = ROW_BITS + 2;
const NOT_NULL: u32 = 1 << (COLUMN_SHIFT + 2);

#[derive(Debug, Default)]
pub(super) struct Frame {
    addresses: Table<Slot, u32>,
    in_registers: bool,
}

impl Frame {
    pub(super) fn lay_out(&mut self, func: &mut Function) -> Result<()> {
        self.addresses.reset(func.slots.len(), 0);
        if func.slots.is_empty() {
            return Ok(());
        }
        let mut slots: Vec<Slot> = func
            .all_insts()
            .filter(|&inst| !is_marker(func.opcode(inst)))
            .flat_map(|inst| func.sources(inst))
            .filter_map(|source| source.as_slot())
            .collect();
        slots.sort_unstable_by_key(|&slot| (std::cmp::Reverse(func[slot].size), slot));
        slots.dedup();
        let accesses =
            || func.all_insts().flat_map(|inst| func.accesses_of(inst)).filter(|access| access.space == Space::PRIVATE);
        let apart = accesses().all(|access| matches!(access.base, Base::Slot(_)));

        let mut rows = self.stack(func, &slots, if apart { 4 } else { 1 });
        self.in_registers = rows <= usable_registers(func).saturating_sub(KEPT_REGISTERS).into();
        if !self.in_registers {
            rows = self.stack(func, &slots, 1);
        }
        if rows > limits::SCRATCH_ELEMENTS.into() {
            let origin =
                func.all_insts().find(|&inst| func.sources(inst).iter().any(|source| source.as_slot().is_some()));
            let message =
                format!("private arrays take {} bytes, and a lane has {}", rows * 4, limits::SCRATCH_ELEMENTS * 4);
            return Err(Error::limit(origin.map(|inst| func.origin(inst)).unwrap_or_default(), message));
        }
        func.facts.set(if self.in_registers { fact::FRAME_REGISTERS } else { fact::SCRATCH_ELEMENTS }, rows);
        Ok(())
    }

    /// Puts each slot on the shortest of `columns` columns, and gives the rows of the longest.
    fn stack(&mut self, func: &Function, slots: &[Slot], columns: usize) -> u64 {
        let mut ends = [0u64; 4];
        for &slot in slots {
            let column = (0..columns).min_by_key(|&column| ends[column]).unwrap_or(0);
            let start = func[slot].align.max(Align::of(4)).round_up(ends[column]);
            ends[column] = start + u64::from(func[slot].size.max(1));
            self.addresses[slot] = NOT_NULL | (column as u32) << COLUMN_SHIFT | start as u32;
        }
        ends.iter().max().map_or(0, |end| end.div_ceil(4))
    }

    pub(super) fn address(&self, operand: Operand) -> u32 {
        operand.as_slot().map_or(0, |slot| self.addresses[slot].wrapping_add_signed(operand.offset()))
    }
}

fn is_marker(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::LIFETIME_START | Opcode::LIFETIME_END)
}

/// A dword of the frame.
#[derive(Clone, Copy)]
struct Place {
    /// Added to `row`; absent for none.
    index: Operand,
    row: u32,
    column: u32,
    access: Access,
}

impl Context<'_> {
    pub(super) fn access_private(&mut self, inst: Inst) -> Result<()> {
        let func = self.input;
        let (opcode, data) =
            (func.opcode(inst), func.results(inst).first().copied().unwrap_or_else(|| func.sources(inst)[1]));
        let bits = data.ty().bits();
        if bits > 32 || !matches!(opcode, Opcode::LOAD | Opcode::STORE) {
            return Err(self.cannot_select(inst));
        }
        let place = self.place(inst);
        if opcode == Opcode::LOAD {
            let mut value = self.read(place);
            if bits < 32 {
                let shift = self.bit_in_dword(inst);
                value = self.alu(AluOp::BfeUint, &[value, shift, constant(bits)]);
            }
            self.define(data, &[value]);
        } else if bits < 32 {
            let (old, shift) = (self.read(place), self.bit_in_dword(inst));
            let [mask, value] =
                [constant(u32::MAX >> (32 - bits)), self.get(data)].map(|it| self.shift_left(it, shift));
            let merged = self.alu(AluOp::Bfi, &[mask, value, old]);
            self.write(place, merged);
        } else {
            self.write(place, self.get(data));
        }
        Ok(())
    }

    fn place(&mut self, inst: Inst) -> Place {
        let func = self.input;
        let ([address], mut access) = (func.args(inst), func[func[inst].access()]);
        // A narrow access touches its whole dword.
        (access.offset, access.size) = (access.offset.map(|offset| offset & !3), 4);
        let row_of = |address: u32| address >> 2 & (limits::SCRATCH_ELEMENTS - 1);
        let (index, row) = match (as_constant(self.get(address)), self.made_by(address, Opcode::PTR_ADD)) {
            (Some(address), _) => (Operand::ABSENT, row_of(address)),
            (_, Some(([base, offset], _))) if base.as_slot().is_some() && base.offset() == 0 => {
                let index = match self.made_by(offset, Opcode::SHL) {
                    Some(([index, count], flags))
                        if count.as_const() == Some(2)
                            && flags.intersects(lanec_ir::Flags::NSW | lanec_ir::Flags::NUW) =>
                    {
                        self.get(index)
                    }
                    _ => self.alu(AluOp::Lshr, &[self.get(offset), constant(2)]),
                };
                (index, row_of(self.state.frame.address(base)))
            }
            _ => (self.alu(AluOp::BfeUint, &[self.get(address), constant(2), constant(ROW_BITS)]), 0),
        };
        let start = if let Base::Slot(slot) = access.base { self.state.frame.addresses[slot] } else { 0 };
        Place { index, row, column: start >> COLUMN_SHIFT & 3, access }
    }

    /// The head and the index of an access to `place`, or `None` if it lies outside the frame.
    fn frame_access(&mut self, place: Place, [in_registers, in_scratch]: [Op; 2]) -> Option<(Head, Operand)> {
        let (op, rows) = match self.state.frame.in_registers {
            true => (in_registers, fact::FRAME_REGISTERS),
            false => (in_scratch, fact::SCRATCH_ELEMENTS),
        };
        self.builder.func.facts.get(rows).filter(|&rows| u64::from(place.row) < rows)?;
        let index = if place.index.is_absent() { place.index } else { self.in_register(place.index) };
        Some((self.builder.accessing(op.opcode(), place.access), index))
    }

    fn read(&mut self, place: Place) -> Operand {
        let Some((head, index)) = self.frame_access(place, [Op::ReadFrame, Op::ReadScratch]) else {
            return constant(0);
        };
        match self.state.frame.in_registers {
            true => self.builder.op(head, DWORD, &[index, constant(place.row * 4 + place.column)]),
            false => self.builder.op(
                head,
                DWORD,
                &[index, Operand::ABSENT, Swizzle::first(1).operand(), constant(place.row)],
            ),
        }
    }

    fn write(&mut self, place: Place, value: Operand) {
        let Some((head, index)) = self.frame_access(place, [Op::WriteFrame, Op::WriteScratch]) else { return };
        // An indexed move must not need a constant window, or its clause might end after `AR` is set.
        let value = if index.is_absent() || as_constant(value).is_some() { value } else { self.in_register(value) };
        match self.state.frame.in_registers {
            true => self.builder.emit(head, &[], &[index, constant(place.row * 4 + place.column), value]),
            false => self.builder.emit(head, &[], &[index, constant(place.row), constant(1), value]),
        };
    }
}
