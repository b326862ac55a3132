//! The stack frame: its layout, the code that makes and undoes it, and addresses within it.
//!
//! From high addresses to low:
//!
//! | part | when |
//! | --- | --- |
//! | argument registers | variable arguments or a structure passed by value start in them |
//! | `r4`-`r11` and `lr` | those that are written; with a frame pointer, `r8`-`r11` lie below the record `r7`, `lr` |
//! | `d8`-`d15` | from the first to the last that is written |
//! | slots | the largest first, so that small ones are near `sp` |
//! | outgoing arguments | unless the frame grows while the function runs |

mod addresses;
mod layout;
mod progress;
mod sequences;
mod unwind;
mod wrap;

use lanec_ir::{Block, Builder, Error, Function, Opcode, Result, SlotKind, Stage};

use crate::abi::STACK_ALIGN;
use crate::machine::{CALL, RETURN, TAIL_CALL};
use crate::subtarget::{FramePointer, Subtarget};
pub(crate) use layout::Frame;
pub(crate) use progress::{Progress, Saved};

/// The register that points at the frame record.
pub(crate) const FRAME_POINTER: u8 = 7;
/// The register that points at the slots of a frame that grows.
pub(crate) const BASE_POINTER: u8 = 6;

/// What selection has found that the frame must provide.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Needs {
    /// Whether the stack pointer moves while the function runs.
    pub grows: bool,
    /// Whether the code asks for the address of its frame record.
    pub frame_record: bool,
    /// The most bytes of arguments that a call passes on the stack.
    pub outgoing_bytes: u32,
    /// How many of the argument registers, from `r3` down, are pushed on entry.
    pub pushed_arguments: u32,
}

const NEEDS: [&str; 4] = ["grows", "frame_record", "outgoing_bytes", "pushed_arguments"];

fn record_facts<const N: usize>(func: &mut Function, names: [&'static str; N], numbers: [u32; N]) {
    names
        .into_iter()
        .zip(numbers)
        .filter(|fact| fact.1 != 0)
        .for_each(|(name, number)| func.facts.set(name, number.into()));
}

fn read_facts<const N: usize>(func: &Function, names: [&str; N]) -> [u32; N] {
    names.map(|name| func.facts.get(name).unwrap_or(0) as u32)
}

impl Needs {
    pub(crate) fn record(self, func: &mut Function) {
        record_facts(
            func,
            NEEDS,
            [self.grows.into(), self.frame_record.into(), self.outgoing_bytes, self.pushed_arguments],
        );
    }

    pub(crate) fn of(func: &Function) -> Needs {
        let [grows, frame_record, outgoing_bytes, pushed_arguments] = read_facts(func, NEEDS);
        Needs { grows: grows != 0, frame_record: frame_record != 0, outgoing_bytes, pushed_arguments }
    }

    /// Whether `r7` is set aside to point at the frame record.
    pub(crate) fn has_frame_pointer(self, func: &Function, subtarget: &Subtarget) -> bool {
        self.grows
            || self.frame_record
            || subtarget.frame_pointer != FramePointer::WhereNeeded
            || realignment(func, subtarget) != 0
    }
}

/// What the prologue must round the stack pointer down to, or 0.
fn realignment(func: &Function, subtarget: &Subtarget) -> u32 {
    let variables = func.slots.values().filter(|slot| slot.kind == SlotKind::Variable && slot.size > 0);
    let align = variables.map(|slot| slot.align.bytes()).fold(STACK_ALIGN, u32::max);
    if align > STACK_ALIGN || subtarget.realigns_stack { align } else { 0 }
}

/// Lays out the frame, adds prologues and epilogues on the paths that need them, and turns slots, `spill` and `reload`
/// into addresses and instructions.
#[derive(Debug, Default)]
pub struct LowerFrame {
    survey: layout::Survey,
    wrap: wrap::ShrinkWrap,
    old: Vec<lanec_ir::Inst>,
}

impl LowerFrame {
    /// Runs the pass on `func`, whose registers are allocated.
    pub fn run(&mut self, func: &mut Function, subtarget: &Subtarget) -> Result<()> {
        func.expect_stage(Stage::Lowered, "lower-frame")?;
        self.survey.compute(func, subtarget);
        let frame = Frame::lay_out(func, subtarget, &self.survey)?;
        frame.record(func);
        self.wrap.run(func, &frame, subtarget, &self.survey.needs_frame);
        for block in func.blocks() {
            expect_exit_alone(func, block)?;
            std::mem::swap(&mut self.old, &mut func[block].insts);
            func[block].insts.clear();
            let is_framed = self.wrap.is_framed(block);
            let mut builder = Builder::new(func, block);
            let mut rest = &self.old[..];
            if let Some((&params, after)) =
                rest.split_first().filter(|(first, _)| builder.func.opcode(**first) == Opcode::PARAMS)
            {
                builder.keep(params);
                rest = after;
            }
            if let Some(&first) = self.old.first().filter(|_| self.wrap.opens_frame(block)) {
                builder.origin = builder.func.origin(first);
                frame.prologue(&mut builder);
            }
            let addresses = addresses::Addresses { frame: if is_framed { frame } else { Frame::default() }, subtarget };
            while let [inst, after @ ..] = rest {
                builder.origin = builder.func.origin(*inst);
                if matches!(builder.func.opcode(*inst), CALL | TAIL_CALL) {
                    addresses.make_constant_arguments(&mut builder, *inst)?;
                }
                match builder.func.opcode(*inst) {
                    RETURN | TAIL_CALL if is_framed => frame.epilogue(&mut builder, *inst),
                    _ => addresses.lower(&mut builder, *inst, after)?,
                }
                rest = after;
            }
        }
        Ok(())
    }
}

/// An epilogue goes right before its exit, which must not put it among the branches of the block.
fn expect_exit_alone(func: &Function, block: Block) -> Result<()> {
    let terminators = &func[block].insts[func.terminators_start(block)..];
    match terminators.iter().find(|&&inst| matches!(func.opcode(inst), RETURN | TAIL_CALL)) {
        Some(&exit) if terminators.len() > 1 => {
            Err(Error::invalid(func.origin(exit), "until the frame is made, an exit is its block's only terminator"))
        }
        _ => Ok(()),
    }
}
