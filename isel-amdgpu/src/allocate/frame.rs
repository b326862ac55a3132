//! Giving spills their homes (R24), and setting up private memory (H28).

use super::machine::{has_stack, lane_registers, unit};
use crate::{
    code::{Code, MaskOp, ZERO, class_of, constant_mask, dwords, is_vector, word},
    convention::{FRAME_ALIGN, STACK_POINTER, STACK_POINTER_UNIT},
    emit::{Abi, Inputs},
    select::table::accessors,
    whole_wave,
};
use lanec_amdgpu_isa::{
    Generation, Op,
    machine::{SCC, SGPR, VGPR, class, sgpr, vgpr},
    scalar,
};
use lanec_ir::{
    Access, Align, Base, Block, Builder, Function, Inst, Opcode, Operand, Result, Slot, SlotKind, Space, Stage,
};
use std::{mem, ops::Range};

const SCC_RESULT: Operand = Operand::register(class::SCC, SCC);
/// The `s_setreg_b32` fields for all of the two halves of the flat scratch base, on gfx10.
const FLAT_SCRATCH_FIELDS: [u32; 2] = [20 | 31 << 11, 21 | 31 << 11];

/// Asks for the inputs that a kernel needs to reach private memory.
pub(crate) fn ask_for_scratch(abi: &mut Abi) {
    if abi.generation() < Generation::Gfx11 {
        abi.inputs |= Inputs::FLAT_SCRATCH_INIT | Inputs::SCRATCH_OFFSET;
    }
}

fn scalar_register(number: u8) -> Operand {
    Operand::register(class::S1, sgpr(number))
}

fn vector_register(number: u16) -> Operand {
    Operand::register(class::V1, vgpr(0).plus(number))
}

/// Turns `spill` and `reload` into machine instructions, and completes the frame around them and around calls.
///
/// Scalar registers are spilled to the lanes of vector registers above all others, and vector ones to private memory.
/// So are scalar ones that had to make way for a copy after allocation, if no lane is left for them.
#[derive(Debug, Default)]
pub struct BuildFrame {
    input: Vec<Inst>,
}

impl BuildFrame {
    /// Runs the pass on lowered code.
    pub fn run(&mut self, func: &mut Function) -> Result<()> {
        func.expect_stage(Stage::Lowered, "frame")?;
        let abi = Abi::of(func)?;
        let has_stack = has_stack(func, &abi);
        let has_spills = func.slots.values().any(|slot| slot.kind == SlotKind::Spill);
        if !has_stack && abi.frame_bytes == 0 && !has_spills && func.facts.get(whole_wave::FACT).is_none() {
            return Ok(());
        }
        let mut frame = Frame::new(func, abi, has_stack);
        for block in frame.code.func.blocks() {
            frame.code.block = block;
            mem::swap(&mut self.input, &mut frame.code.func[block].insts);
            frame.code.func[block].insts.clear();
            self.input.iter().for_each(|&inst| frame.rewrite(inst));
        }
        frame.abi.store(frame.code.func);
        Ok(())
    }
}

struct Frame<'a> {
    code: Code<'a>,
    abi: Abi,
    /// The vector registers whose inactive lanes are written: those that hold spilled scalar ones, then any
    /// for whole-wave operations.
    lane_registers: Range<u16>,
    /// Where those are kept, in all lanes: first the caller's, then this function's during a call.
    lane_homes: [u32; 2],
    /// How many lanes there are for spilled scalar registers, and where in the frame the others go. The dword before
    /// that is for the vector register through which they pass.
    lane_count: u32,
    overflow: u32,
    /// An even pair of scalar registers that nothing else uses.
    spare: u8,
    has_stack: bool,
}

impl<'a> Frame<'a> {
    fn new(func: &'a mut Function, mut abi: Abi, has_stack: bool) -> Self {
        let (mut sgprs, mut vgprs) = (abi.entry_sgprs().max(if has_stack { STACK_POINTER_UNIT + 1 } else { 0 }), 0);
        let (mut lanes, mut bytes) = (0, abi.frame_bytes.next_multiple_of(4));
        for inst in func.all_insts().collect::<Vec<_>>() {
            for &operand in func.operands(inst) {
                match operand.reg().map(|reg| (reg.bank(), reg.unit() + dwords(operand) as u16)) {
                    Some((SGPR, end)) if u32::from(end) <= abi.sgpr_limit() => sgprs = sgprs.max(end as u8),
                    Some((VGPR, end)) => vgprs = vgprs.max(end),
                    _ => {}
                }
            }
            if let Some((slot, register)) = spilled(func, inst)
                && let slot = &mut func[slot.as_slot().expect("a spill names a slot")]
                && slot.offset.is_none()
            {
                let next = if is_vector(register) { &mut bytes } else { &mut lanes };
                slot.offset = Some(*next as i32);
                *next += slot.size.next_multiple_of(4);
            }
        }
        let holders = lane_registers(func, &abi).min(abi.vgpr_limit().saturating_sub(vgprs.into()));
        let (lane_count, overflow) = (holders * abi.target.wave.lanes(), bytes + 4);
        if lanes > lane_count * 4 {
            bytes = overflow + lanes - lane_count * 4;
        }
        let count = holders + func.facts.get(whole_wave::FACT).map_or(0, |_| whole_wave::TEMPORARIES);
        let lane_homes = [bytes, bytes + count * 4];
        abi.frame_bytes = if has_stack { (bytes + count * 8).next_multiple_of(FRAME_ALIGN) } else { bytes };
        let (lane_registers, spare) = (vgprs..vgprs + count as u16, sgprs.next_multiple_of(2));
        Self {
            code: Code::new(Builder::new(func, Block::ENTRY), abi.target),
            abi,
            lane_registers,
            lane_homes,
            lane_count,
            overflow,
            spare,
            has_stack,
        }
    }

    fn rewrite(&mut self, inst: Inst) {
        self.code.origin = self.code.func.origin(inst);
        let opcode = self.code.func.opcode(inst);
        if let Some((place, register)) = spilled(self.code.func, inst) {
            let slot = place.as_slot().expect("a spill names a slot");
            let offset = (self.code.func[slot].offset.unwrap_or(0) + place.offset()) as u32;
            return match is_vector(register) {
                true => self.access_memory(register, offset, Some(slot), opcode == Opcode::SPILL),
                false => self.access_lanes(register, offset / 4, opcode == Opcode::SPILL),
            };
        }
        if let Some(first) = self.lane_registers.end.checked_sub(whole_wave::TEMPORARIES as u16)
            && whole_wave::expand(&mut self.code, inst, [first, first + 1].map(vector_register)).is_some()
        {
            return;
        }
        match Op::of(opcode) {
            Some(Op::SSwappcB64) => return self.call(inst),
            Some(Op::SSetpcB64) => self.keep_lane_registers(self.lane_homes[0], false),
            _ => {}
        }
        self.code.keep(inst);
        match opcode {
            Opcode::PARAMS if !self.abi.is_kernel => self.keep_lane_registers(self.lane_homes[0], true),
            Opcode::PARAMS if self.has_stack || self.abi.frame_bytes > 0 => self.set_up_scratch(),
            _ => {}
        }
    }

    fn access_lanes(&mut self, register: Operand, first_lane: u32, is_spill: bool) {
        let lanes = self.abi.target.wave.lanes();
        for (index, lane) in (0..dwords(register)).zip(first_lane..) {
            if let Some(excess) = lane.checked_sub(self.lane_count) {
                self.access_overflow(unit(register, index), self.overflow + excess * 4, is_spill);
                continue;
            }
            let holder = vector_register(self.lane_registers.start + (lane / lanes) as u16);
            let (scalar, lane) = (unit(register, index), word(lane % lanes));
            match is_spill {
                true => self.code.emit(Op::VWritelaneB32, &[holder], &[scalar, lane, holder]),
                false => self.code.emit(Op::VReadlaneB32, &[scalar], &[holder, lane]),
            };
        }
    }

    /// Moves a scalar register to or from private memory through the first lane of `v0`, which is put back.
    fn access_overflow(&mut self, scalar: Operand, offset: u32, is_spill: bool) {
        let (carrier, mask, saved_mask) =
            (vector_register(0), scalar_register(scalar::EXEC), scalar_register(self.spare + 1));
        self.code.emit(Op::SMovB32, &[saved_mask], &[mask]);
        self.code.emit(Op::SMovB32, &[mask], &[word(1)]);
        self.access_memory(carrier, self.overflow - 4, None, true);
        if is_spill {
            self.code.emit(Op::VMovB32, &[carrier], &[scalar]);
        }
        self.access_memory(carrier, offset, None, is_spill);
        if !is_spill {
            self.code.emit(Op::VReadlaneB32, &[scalar], &[carrier, ZERO]);
        }
        self.access_memory(carrier, self.overflow - 4, None, false);
        self.code.emit(Op::SMovB32, &[mask], &[saved_mask]);
    }

    fn access_memory(&mut self, register: Operand, offset: u32, slot: Option<Slot>, is_spill: bool) {
        const WIDEST: u32 = 4;
        for first in (0..dwords(register)).step_by(WIDEST as usize) {
            let count = WIDEST.min(dwords(register) - first);
            let piece = unit(register, first).with_ty(class_of(true, count));
            let (base, offset) = self.frame_address(offset + first * 4);
            let access = Access {
                base: slot.map_or(Base::Unknown, Base::Slot),
                ..Access::new(Space::PRIVATE, count * 4, Align::of(4))
            };
            let accessors = accessors(Space::PRIVATE);
            let head = self
                .code
                .accessing(if is_spill { accessors.stores } else { accessors.loads }[count as usize + 1], access);
            match is_spill {
                true => self.code.emit(head, &[], &[Operand::ABSENT, piece, base, offset]),
                false => self.code.emit(head, &[piece], &[Operand::ABSENT, base, offset]),
            };
        }
    }

    /// The scalar register and the constant that address `offset` in the frame. `scc` is kept.
    fn frame_address(&mut self, offset: u32) -> (Operand, Operand) {
        let (most, spare) =
            (*self.code.generation().offset_range(Op::ScratchLoadB32).end() as u32, scalar_register(self.spare));
        let (high, low) = (word(offset & !most), word(offset & most));
        match (self.abi.is_kernel, high) {
            (true, ZERO) if self.code.generation() != Generation::Gfx9 => return (Operand::ABSENT, low),
            (false, ZERO) => return (STACK_POINTER, low),
            (true, _) => self.code.emit(Op::SMovB32, &[spare], &[high]),
            // The sum is even, so its lowest bit can hold `scc` for a moment.
            (false, _) => {
                self.code.emit(Op::SAddcU32, &[spare, SCC_RESULT], &[STACK_POINTER, high, SCC_RESULT]);
                self.code.emit(Op::SBitcmp1B32, &[SCC_RESULT], &[spare, ZERO]);
                self.code.emit(Op::SBitset0B32, &[spare], &[ZERO, spare])
            }
        };
        (spare, low)
    }

    /// Stores or loads all lanes of the registers that hold spilled scalar ones: those that run, then the others.
    /// `scc` means nothing at a call or a return.
    fn keep_lane_registers(&mut self, home: u32, is_store: bool) {
        if self.lane_registers.is_empty() {
            return;
        }
        let exec = self.code.exec();
        for _ in 0..2 {
            for (register, offset) in self.lane_registers.clone().zip((home..).step_by(4)) {
                self.access_memory(vector_register(register), offset, None, is_store);
            }
            let all = constant_mask(self.abi.target, true);
            self.code.emit(MaskOp::XOR.on(self.abi.target), &[exec, SCC_RESULT], &[exec, all]);
        }
    }

    fn call(&mut self, call: Inst) {
        let size = word(self.abi.frame_bytes);
        self.keep_lane_registers(self.lane_homes[1], true);
        match self.abi.is_kernel {
            true => self.code.emit(Op::SMovB32, &[STACK_POINTER], &[size]),
            false => self.code.emit(Op::SAddI32, &[STACK_POINTER, SCC_RESULT], &[STACK_POINTER, size]),
        };
        self.code.keep(call);
        if !self.abi.is_kernel {
            self.code.emit(Op::SSubI32, &[STACK_POINTER, SCC_RESULT], &[STACK_POINTER, size]);
        }
        self.keep_lane_registers(self.lane_homes[1], false);
    }

    /// Before gfx11 a kernel works out its wave's base itself.
    fn set_up_scratch(&mut self) {
        let before = self.abi;
        ask_for_scratch(&mut self.abi);
        let (Some(base), Some(offset)) =
            (self.abi.sgpr(Inputs::FLAT_SCRATCH_INIT), self.abi.sgpr(Inputs::SCRATCH_OFFSET))
        else {
            return;
        };
        let sum = if self.code.generation() == Generation::Gfx9 { scalar::FLAT_SCRATCH } else { base };
        let [low, high] = [sum, sum + 1].map(scalar_register);
        self.code.emit(Op::SAddU32, &[low, SCC_RESULT], &[scalar_register(base), scalar_register(offset)]);
        self.code.emit(Op::SAddcU32, &[high, SCC_RESULT], &[scalar_register(base + 1), ZERO, SCC_RESULT]);
        if self.code.generation() == Generation::Gfx10 {
            for (field, half) in FLAT_SCRATCH_FIELDS.into_iter().zip([low, high]) {
                self.code.effect(Op::SSetregB32, &[word(field), half]);
            }
        }
        // If only spills need this, the ids were expected where they would be without it.
        for id in [Inputs::GROUP_ID_X, Inputs::GROUP_ID_Y, Inputs::GROUP_ID_Z] {
            if let Some((expected, given)) =
                before.sgpr(id).zip(self.abi.sgpr(id)).filter(|(expected, given)| expected != given)
            {
                self.code.emit(Op::SMovB32, &[scalar_register(expected)], &[scalar_register(given)]);
            }
        }
    }
}

/// The address in a slot and the register of a `spill` or `reload`.
fn spilled(func: &Function, inst: Inst) -> Option<(Operand, Operand)> {
    match (func.opcode(inst), func.operands(inst)) {
        (Opcode::SPILL, &[slot, register]) | (Opcode::RELOAD, &[register, slot]) => {
            slot.as_slot().map(|_| (slot, register))
        }
        _ => None,
    }
}
