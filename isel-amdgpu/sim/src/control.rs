//! Branches, barriers, modes and the other instructions that act on the wave itself.

use lanec_amdgpu_isa::{CachePolicy, Generation, Op, Operand, Unit};

use crate::bits::{field, low_bits};
use crate::error::{Fault, hazard_if, illegal_if};
use crate::float::Mode;
use crate::memory::IMAGE_BASE;
use crate::program::Step;
use crate::registers::Register;
use crate::wave::{Status, Wave};

/// The cycles that a taken branch takes to issue.
const TAKEN_BRANCH_CYCLES: u64 = 8;

/// Runs one control instruction. The wave's program counter is already at the next one.
pub(crate) type Control = fn(&Step, &mut Wave) -> Result<(), Fault>;

/// The meaning of `op`, if it is a control instruction.
pub(crate) fn of(op: Op) -> Option<Control> {
    use Op::*;
    Some(match op {
        SEndpgm => end,
        SSetpcB64 | SSwappcB64 | SCallB64 | SGetpcB64 => link_or_jump,
        _ if op.unit() == Unit::Branch => branch,
        SBarrier | SBarrierSignal | SBarrierWait => barrier,
        SGetregB32 | SSetregB32 | SSetregImm32B32 => access_hardware_register,
        SRoundMode | SDenormMode => set_float_mode,
        SSetGprIdxOn | SSetGprIdxOff => set_index_mode,
        SSendmsg => send_message,
        SMemtime | SMemrealtime => read_clock,
        BufferGl0Inv | GlobalInv | GlobalWbinv => invalidate_cache,
        STrap => |step, _| Err(Fault::Trap(step.immediate().into())),
        SSethalt => |step, _| illegal_if(step.immediate() != 0, "the wave halted"),
        SCodeEnd => |_, _| Err(Fault::Illegal("the wave ran into the padding after its code")),
        VNop | SSleep | SSetprio | SSetInstPrefetchDistance | SIcacheInv | SDcacheInv | SGl1Inv => |_, _| Ok(()),
        BufferWbinvl1 | BufferWbinvl1Vol | BufferGl1Inv | GlobalWb => |_, _| Ok(()),
        // The counters have seen to waits.
        _ if op.unit() == Unit::Hint => |_, _| Ok(()),
        _ => return None,
    })
}

fn end(_: &Step, wave: &mut Wave) -> Result<(), Fault> {
    wave.status = Status::Ended;
    Ok(())
}

fn jump(step: &Step, wave: &mut Wave, target: u64) {
    wave.pc = target;
    wave.counters.clock += TAKEN_BRANCH_CYCLES - u64::from(step.issue_cycles);
}

fn label(step: &Step, wave: &Wave) -> u64 {
    wave.pc.wrapping_add_signed(i64::from(step.immediate() as i16) * 4)
}

fn branch(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    let registers = &wave.registers;
    let tested = step.instruction().sources[1];
    let taken = match step.op() {
        Op::SCbranchScc0 => registers.uniform(tested, false) == 0,
        Op::SCbranchScc1 => registers.uniform(tested, false) != 0,
        Op::SCbranchVccz => registers.mask(tested) == 0,
        Op::SCbranchVccnz => registers.mask(tested) != 0,
        Op::SCbranchExecz => registers.exec() == 0,
        Op::SCbranchExecnz => registers.exec() != 0,
        _ => true,
    };
    if taken {
        jump(step, wave, label(step, wave));
    }
    Ok(())
}

fn link_or_jump(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    let instruction = step.instruction();
    let target = match step.op() {
        Op::SGetpcB64 => None,
        Op::SCallB64 => Some(label(step, wave)),
        _ => Some(wave.registers.uniform(instruction.sources[0], true).wrapping_sub(IMAGE_BASE)),
    };
    wave.registers.set_uniform(instruction.results[0], true, IMAGE_BASE + wave.pc);
    if let Some(target) = target {
        jump(step, wave, target);
    }
    Ok(())
}

fn barrier(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    const WORK_GROUP_BARRIER: u32 = 0xffff;
    let op = step.op();
    illegal_if(op != Op::SBarrier && step.immediate() != WORK_GROUP_BARRIER, "only barrier -1 is simulated")?;
    if op != Op::SBarrierWait {
        let (issued, retired) = (wave.counters.issued(), wave.counters.retired());
        let cause = "on gfx900 all counters must be 0 before `s_barrier` (H4)";
        hazard_if(wave.target.generation() == Generation::Gfx9 && issued != retired, cause)?;
        illegal_if(wave.arrival.is_some(), "the wave signals a barrier twice without waiting on it")?;
        wave.arrival = Some((issued, retired));
    }
    if op != Op::SBarrierSignal {
        illegal_if(wave.arrival.is_none(), "the wave waits for ever on a barrier that it has not signalled")?;
        wave.status = Status::AtBarrier;
    }
    Ok(())
}

fn access_hardware_register(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    const MODE: u32 = 1;
    const FLAT_SCRATCH_LOW: u32 = 20;
    const FLAT_SCRATCH_HIGH: u32 = 21;
    let (instruction, immediate) = (step.instruction(), step.immediate());
    let (start, width) = (field(immediate, 6, 5), field(immediate, 11, 5) + 1);
    let value = wave.registers.uniform(instruction.sources[1], false) as u32;
    let register = match (field(immediate, 0, 6), wave.target.generation()) {
        (MODE, _) => &mut wave.mode.0,
        (FLAT_SCRATCH_LOW, Generation::Gfx10) => &mut wave.flat_scratch_register[0],
        (FLAT_SCRATCH_HIGH, Generation::Gfx10) => &mut wave.flat_scratch_register[1],
        _ => return Err(Fault::Illegal("the simulator does not model this hardware register")),
    };
    if step.op() == Op::SGetregB32 {
        let value = field(*register, start, width);
        wave.registers.set_uniform(instruction.results[0], false, value.into());
    } else {
        insert(register, (low_bits(width) << start) as u32, value);
    }
    Ok(())
}

/// Replaces the bits of `mask` by the low bits of `value`.
fn insert(word: &mut u32, mask: u32, value: u32) {
    *word = *word & !mask | value << mask.trailing_zeros() & mask;
}

fn set_float_mode(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    let mask = if step.op() == Op::SRoundMode { Mode::ROUNDING } else { Mode::DENORMALS };
    insert(&mut wave.mode.0, mask, step.immediate());
    Ok(())
}

/// Where gfx9's index mode keeps its index in `m0`.
pub(crate) const INDEX_FIELD: u32 = 0x00ff;
/// Where it keeps a bit for each of three sources and for the result.
pub(crate) const INDEXED_OPERANDS_FIELD: u32 = 0xf000;

fn set_index_mode(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    wave.indexes_vgprs = step.op() == Op::SSetGprIdxOn;
    if wave.indexes_vgprs {
        let [index, operands, ..] = step.instruction().sources.map(|source| wave.registers.uniform(source, false));
        let m0 = &mut wave.registers.scalars[Register::M0.index()];
        insert(m0, INDEX_FIELD, index as u32);
        insert(m0, INDEXED_OPERANDS_FIELD, operands as u32);
    }
    Ok(())
}

fn send_message(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    hazard_if(
        step.frees_vgprs() && wave.counters.scratch_store_in_flight(),
        "the VGPRs are freed while a scratch store is in flight (H14)",
    )
}

fn read_clock(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    if let result @ Operand::Scalar(_) = step.instruction().results[0] {
        wave.registers.set_uniform(result, true, wave.counters.clock);
    }
    Ok(())
}

fn invalidate_cache(step: &Step, wave: &mut Wave) -> Result<(), Fault> {
    if step.op() == Op::BufferGl0Inv || step.instruction().cache.intersects(CachePolicy::SCOPE_SYSTEM) {
        wave.acquired = wave.barriers;
    }
    Ok(())
}
