//! `instructions` and `cycles`.

use lanec_amdgpu_isa::Op::*;
use lanec_amdgpu_isa::{Instruction, Subtarget};

use crate::harness::*;

/// What `body` adds to the instructions and cycles of one wave.
fn cost(target: Subtarget, body: &[Instruction]) -> (u64, u64) {
    let [with, without] = [body, &[]].map(|body| run(target, 1, body).unwrap());
    (with.instructions - without.instructions, with.cycles.unwrap() - without.cycles.unwrap())
}

#[test]
fn issue_times() {
    assert_eq!(cost(GFX1100, &[mov(v(1), k(0)), mov(s(8), k(0))]), (2, 2));
    assert_eq!(cost(GFX1100_WAVE64, &[mov(v(1), k(0)), mov(s(8), k(0))]), (2, 3));
    assert_eq!(cost(GFX1100, &[op(VMulLoU32, [v(1)], [v(0), v(0)]), op(VRcpF32, [v(2)], [v(0)])]), (2, 8));
    assert_eq!(cost(GFX1100, &[op(VAddF64, [v(2)], [v(0), v(0)])]), (1, 16));
    assert_eq!(cost(GFX1100, &[immediate(SBranch, 0), immediate(SCbranchExecz, 0)]), (2, 9));
    assert_eq!(cost(GFX1100, &[nop(3), immediate(SDelayAlu, 1), immediate(SClause, 1)]), (0, 0));
    assert_eq!(cost(GFX1100, &[wait_loads(GFX1100, 0)]), (0, 1));
}

#[test]
fn latencies() {
    assert_eq!(cost(GFX1100, &[mov(s(8), k(0)), mov(s(9), s(8))]), (2, 2 + 1));
    assert_eq!(cost(GFX1100, &[mov(v(1), k(0)), mov(v(2), v(1))]), (2, 5 + 1));
    assert_eq!(cost(GFX1201, &[op(VRcpF32, [v(1)], [v(0)]), mov(v(2), v(1))]), (2, 10 + 1));
    assert_eq!(cost(GFX1100, &[op(VRcpF32, [v(1)], [v(0)]), immediate(SWaitcntDepctr, 0x0fff)]), (1, 10 + 1));
    assert_eq!(cost(GFX1100, &[op(DsLoadB32, [v(1)], [OFFSET]), immediate(SWaitcnt, 0)]), (1, 30 + 1));
    assert_eq!(cost(GFX1100, &[load(v(1)), load(v(2)), wait_loads(GFX1100, 1)]), (2, 300 + 1));
    assert_eq!(cost(GFX1100, &[load(v(1)), load(v(2)), wait_loads(GFX1100, 0)]), (2, 1 + 300 + 1));
}

#[test]
fn waves_are_summed() {
    let [one, three] = [32, 65].map(|items| run(GFX1100, items, &[store(v(0))]).unwrap());
    assert_eq!((three.instructions, three.cycles), (3 * one.instructions, one.cycles.map(|cycles| 3 * cycles)));
}
