//! What R600 has and prefers, for the generic passes.

use std::sync::OnceLock;

use lanec_ir::{Opcode, Space, Type};
use lanec_opt::Tuning;
use lanec_opt::legalise::{Rules, Width};
use lanec_r600_isa::{Processor, limits};

use crate::interface::ARGUMENTS;

/// The address space of constant buffer 0. The others follow.
pub(crate) const FIRST_CONSTANT_BUFFER: u8 = 8;

/// What the generic optimisations aim for. An indexed move beats a long chain of selects, and what could be hoisted
/// from a loop mostly runs in spare slots.
pub const TUNING: Tuning = Tuning { indexed_elements: 4, hoist_budget: 0, loads_unaligned: false, ..Tuning::GPU };

/// The types, operations and accesses that selection takes for `processor`.
pub fn legal_rules(processor: Processor) -> &'static Rules {
    static RULES: [OnceLock<Rules>; Processor::ALL.len()] = [const { OnceLock::new() }; _];
    RULES[processor as usize].get_or_init(|| rules_of(processor))
}

fn rules_of(processor: Processor) -> Rules {
    use Opcode as O;
    let (int, float) = (&[Type::I32], &[Type::F32]);
    let mut rules = Rules::new(float);
    rules
        .native(&[O::UMULH, O::SMULH, O::FSHL, O::FSHR, O::SMIN, O::SMAX, O::UMIN, O::UMAX, O::ABS], int)
        .native(&[O::CTPOP, O::CTLZ, O::CTTZ, O::BSWAP, O::BITREVERSE], int)
        .native(
            &[O::FADD, O::FSUB, O::FMUL, O::FMULADD, O::FNEG, O::FABS, O::COPYSIGN, O::CANONICALIZE, O::FCMP],
            float,
        )
        .native(&[O::MINNUM, O::MAXNUM, O::MINIMUMNUM, O::MAXIMUMNUM, O::FLOOR, O::CEIL, O::FTRUNC, O::RINT], float)
        .native(&[O::RCP_APPROX, O::RSQ_APPROX, O::SQRT_APPROX, O::EXP2_APPROX, O::LOG2_APPROX], float)
        .native(&[O::SIN_TURNS, O::COS_TURNS], float)
        .converts(&[O::SITOFP, O::UITOFP], int, float)
        .converts(&[O::FPTOSI, O::FPTOUI], float, int)
        .converts(&[O::FPEXT], &[Type::F16], float)
        .converts(&[O::FPTRUNC], float, &[Type::F16]);
    if processor.has_fma() {
        rules.native(&[O::FMA], float);
    }

    let widths = [Width::new(16, 4), Width::new(12, 4), Width::new(8, 4), Width::new(4, 4), Width::new(2, 2)];
    let mut fetched = vec![Space::FLAT, Space::GLOBAL, Space::CONSTANT, ARGUMENTS];
    fetched.extend((0..limits::CONSTANT_BUFFERS as u8).map(|buffer| Space(FIRST_CONSTANT_BUFFER + buffer)));
    let atomics = [
        [O::ATOMIC_XCHG, O::ATOMIC_ADD, O::ATOMIC_SUB, O::ATOMIC_AND, O::ATOMIC_OR, O::ATOMIC_XOR, O::CMPXCHG]
            .as_slice(),
        &[O::ATOMIC_SMIN, O::ATOMIC_SMAX, O::ATOMIC_UMIN, O::ATOMIC_UMAX, O::ATOMIC_INC, O::ATOMIC_DEC],
    ];
    rules
        .loads(&fetched, &widths)
        .stores(&[Space::FLAT, Space::GLOBAL], &widths)
        .stores(&[Space::LOCAL], &widths[2..])
        .atomics(&[Space::FLAT, Space::GLOBAL, Space::LOCAL], &atomics.concat(), int);
    rules
}
