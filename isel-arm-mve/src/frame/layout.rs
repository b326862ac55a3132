//! Choosing what a frame holds, and where.

use lanec_arm_isa::reg;
use lanec_ir::{Block, Error, Function, Opcode, Origin, Result, Slot, SlotKind, Table};

use super::{BASE_POINTER, FRAME_POINTER, Needs, read_facts, realignment, record_facts};
use crate::abi::{ARGUMENT_SINGLES, CALLEE_SAVED, STACK_ALIGN, WORD};
use crate::late::RegisterSet;
use crate::machine::{ASSEMBLY, CALL, RETURN, TAIL_CALL};
use crate::subtarget::{FramePointer, Goal, Subtarget};

/// The largest frame.
const FRAME_LIMIT: u64 = 1 << 30;
/// The register through which the stack pointer is realigned and restored.
pub(super) const SCRATCH: u8 = 4;
pub(super) const LINK: u16 = 1 << reg::LR;
/// `r8` to `r11`.
const HIGH_SAVED: u16 = 0x0f00;

/// What the code does that bears on its frame.
#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Whether each block can run only once the frame is made.
    pub needs_frame: Table<Block, bool>,
    used_slots: Table<Slot, bool>,
    /// Whether what each block writes must be undone: it leads to a return, or someone may unwind out of it.
    is_undone: Table<Block, bool>,
    pending: Vec<Block>,
    written: RegisterSet,
    calls: bool,
}

impl Survey {
    pub(super) fn compute(&mut self, func: &Function, subtarget: &Subtarget) {
        let preserved =
            RegisterSet::of_core(CALLEE_SAVED | LINK) | RegisterSet::of_singles(u32::MAX << ARGUMENT_SINGLES);
        self.find_undone_blocks(func, subtarget);
        // A debugger that stops in `abort` needs the return address to show who called this function.
        let keeps_link = self.is_undone[Block::ENTRY] && subtarget.goal != Goal::MinimumSize;
        let link = RegisterSet::of_core(LINK);
        self.needs_frame.reset(func.block_count(), false);
        self.used_slots.reset(func.slots.len(), false);
        (self.written, self.calls) = (RegisterSet::EMPTY, false);
        for block in func.blocks() {
            let (mut written, mut uses_stack) = (RegisterSet::EMPTY, false);
            for &inst in func[block].insts.iter().filter(|&&inst| func.opcode(inst) != Opcode::PARAMS) {
                written |= RegisterSet::written_by(func, inst);
                self.calls |= match func.opcode(inst) {
                    // Text that gives up `lr` may hold a call.
                    ASSEMBLY => RegisterSet::written_by(func, inst).overlaps(link),
                    opcode => opcode == CALL,
                };
                for &source in func.sources(inst) {
                    if let Some(slot) = source.as_slot() {
                        self.used_slots[slot] = true;
                        uses_stack |= func[slot].kind != SlotKind::Incoming;
                    }
                    uses_stack |= source == crate::machine::SP;
                }
            }
            let written = match self.is_undone[block] {
                true => written,
                false if keeps_link && written.overlaps(link) => link,
                false => RegisterSet::EMPTY,
            };
            self.needs_frame[block] = uses_stack || written.overlaps(preserved);
            self.written |= written;
        }
    }

    fn find_undone_blocks(&mut self, func: &Function, subtarget: &Subtarget) {
        let is_traced = subtarget.unwinds || subtarget.frame_pointer != FramePointer::WhereNeeded;
        self.is_undone.reset(func.block_count(), is_traced);
        let returns = |&block: &Block| {
            func[block].insts.last().is_some_and(|&last| matches!(func.opcode(last), RETURN | TAIL_CALL))
        };
        self.pending.extend(func.blocks().filter(returns));
        while let Some(block) = self.pending.pop() {
            if !std::mem::replace(&mut self.is_undone[block], true) {
                self.pending.extend(func.preds(block).iter().map(|edge| edge.block));
            }
        }
    }
}

/// The shape of one function's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Frame {
    pub(super) pushed_arguments: u32,
    /// The core registers that are saved, one bit each.
    pub(super) saved: u16,
    /// The first S register of the D registers that are saved, and how many D registers.
    pub(super) saved_doubles: (u8, u8),
    /// The bytes of slots, outgoing arguments and padding.
    pub(super) locals: u32,
    /// Whether the locals are made by pushing more registers, which saves two instructions.
    pub(super) pushes_locals: bool,
    pub(super) realignment: u32,
    pub(super) has_frame_pointer: bool,
    pub(super) grows: bool,
}

/// The fact that marks a function whose frame is laid out.
const SIZE: &str = "frame_bytes";
const FACTS: [&str; 6] = ["saved", "first_saved_single", "saved_doubles", "locals", "realignment", "frame_pointer"];

impl Frame {
    /// Chooses the frame of `func`, and gives its slots their offsets from the stack pointer.
    pub(super) fn lay_out(func: &mut Function, subtarget: &Subtarget, survey: &Survey) -> Result<Frame> {
        if func.facts.get(SIZE).is_some() {
            return Err(Error::new(
                lanec_ir::ErrorKind::Stage,
                Origin::UNKNOWN,
                "this function's frame is laid out already",
            ));
        }
        if subtarget.naked {
            let has_slots = survey.used_slots.rows().contains(&true);
            return if has_slots {
                Err(Error::unsupported(Origin::UNKNOWN, "a naked function cannot use the stack"))
            } else {
                Ok(Frame::default())
            };
        }
        let needs = Needs::of(func);
        let (locals, slot_align) = place_slots(func, survey, needs.outgoing_bytes)?;
        let mut frame =
            Frame { pushed_arguments: needs.pushed_arguments, locals, grows: needs.grows, ..Frame::default() };
        frame.saved = survey.written.core() & (CALLEE_SAVED | LINK) & !subtarget.reserved;
        let singles = survey.written.singles() & u32::MAX << ARGUMENT_SINGLES;
        if singles != 0 {
            let (first, end) = (singles.trailing_zeros() / 2, (u32::BITS - singles.leading_zeros()).div_ceil(2));
            frame.saved_doubles = (2 * first as u8, (end - first) as u8);
        }
        let is_aligned = survey.calls || slot_align > WORD || needs.grows;
        frame.realignment = if is_aligned { realignment(func, subtarget) } else { 0 };
        let is_demanded = needs.grows || needs.frame_record || subtarget.frame_pointer == FramePointer::Always;
        frame.has_frame_pointer = needs.has_frame_pointer(func, subtarget) && (is_demanded || frame.size() > 0);
        for (is_needed, register) in [
            (frame.has_frame_pointer, FRAME_POINTER),
            (frame.grows, BASE_POINTER),
            (frame.restores_from_record(), SCRATCH),
        ] {
            frame.saved |= u16::from(is_needed) << register;
        }
        if frame.saved != 0 {
            frame.saved |= LINK;
        }
        if is_aligned {
            frame.pad(subtarget);
        }
        let most_pushed = if subtarget.goal == Goal::MinimumSize { 4 * WORD } else { 2 * WORD };
        frame.pushes_locals = frame.locals <= most_pushed
            && frame.saved != 0
            && frame.pushes()[1] == 0
            && frame.saved_doubles.1 == 0
            && !frame.restores_from_record();
        Ok(frame)
    }

    /// Makes the size a multiple of 8, if possible by saving one more low register.
    fn pad(&mut self, subtarget: &Subtarget) {
        if self.size().is_multiple_of(STACK_ALIGN) {
            return;
        }
        let spare = (SCRATCH..=FRAME_POINTER)
            .rev()
            .map(|number| 1 << number)
            .find(|bit| (self.saved | subtarget.reserved) & bit == 0);
        // Slots of 8-byte alignment are placed up from the stack pointer, so padding may go anywhere above them.
        match spare {
            Some(bit) if self.locals == 0 && self.saved != 0 => self.saved |= bit,
            _ => self.locals += WORD,
        }
    }

    pub(super) fn record(&self, func: &mut Function) {
        let (first, count) = self.saved_doubles;
        record_facts(
            func,
            FACTS,
            [
                self.saved.into(),
                first.into(),
                count.into(),
                self.locals,
                self.realignment,
                self.has_frame_pointer.into(),
            ],
        );
        func.facts.set(SIZE, self.size().into());
    }

    /// The frame that [`LowerFrame`](super::LowerFrame) gave `func`.
    pub(crate) fn of(func: &Function) -> Result<Frame> {
        let message = "this function's frame is not laid out: run `lower-frame` first";
        func.facts.get(SIZE).ok_or_else(|| Error::new(lanec_ir::ErrorKind::Stage, Origin::UNKNOWN, message))?;
        let ([saved, first, count, locals, realignment, frame_pointer], needs) =
            (read_facts(func, FACTS), Needs::of(func));
        Ok(Frame {
            pushed_arguments: needs.pushed_arguments,
            saved: saved as u16,
            saved_doubles: (first as u8, count as u8),
            locals,
            pushes_locals: false,
            realignment,
            has_frame_pointer: frame_pointer != 0,
            grows: needs.grows,
        })
    }

    /// Its bytes, without what realigning or growing adds.
    pub(crate) fn size(&self) -> u32 {
        (self.pushed_arguments + self.saved.count_ones() + 2 * u32::from(self.saved_doubles.1)) * WORD + self.locals
    }

    /// Whether only the frame pointer can tell where the saved registers are.
    pub(super) fn restores_from_record(&self) -> bool {
        self.grows || self.realignment != 0
    }

    /// The core registers of the first push and of the second.
    pub(super) fn pushes(&self) -> [u16; 2] {
        let later = if self.has_frame_pointer { self.saved & HIGH_SAVED } else { 0 };
        [self.saved & !later, later]
    }

    /// The bytes of the first push that lie below the frame record.
    pub(super) fn record_offset(&self) -> u32 {
        (self.saved & ((1 << FRAME_POINTER) - 1)).count_ones() * WORD
    }

    /// The bytes of all saved registers that lie below the frame record.
    pub(super) fn saved_below_record(&self) -> u32 {
        self.record_offset() + (self.pushes()[1].count_ones() + 2 * u32::from(self.saved_doubles.1)) * WORD
    }
}

/// Places the slots that are used from `start` up, and gives their end and their greatest alignment.
fn place_slots(func: &mut Function, survey: &Survey, start: u32) -> Result<(u32, u32)> {
    let mut order: Vec<Slot> =
        func.slots.keys().filter(|&slot| survey.used_slots[slot] && func[slot].kind != SlotKind::Incoming).collect();
    order.sort_by_key(|&slot| (func[slot].size, slot));
    let (mut end, mut greatest) = (u64::from(start), 0);
    for slot in order {
        let data = &mut func[slot];
        let mut align = if data.kind == SlotKind::Spill || data.size == 0 {
            data.align.bytes().min(WORD)
        } else {
            data.align.bytes()
        };
        // A word-aligned address has a narrow `add`.
        align = align.max(if data.size >= WORD { WORD } else { 1 });
        let offset = end.next_multiple_of(align.into());
        (end, greatest) = (offset + u64::from(data.size), greatest.max(align));
        if end > FRAME_LIMIT {
            return Err(Error::limit(Origin::UNKNOWN, "the stack frame is larger than 1 GiB"));
        }
        data.offset = Some(offset as i32);
    }
    Ok(((end as u32).next_multiple_of(WORD), greatest))
}
