//! What the legaliser leaves for selection.

use crate::select::table::{ATOMICS, CONVERSIONS, F16X2, I16X2, direct};
use lanec_amdgpu_isa::{Generation, Op};
use lanec_ir::{Opcode, Space, Type};
use lanec_opt::legalise::{Rules, Width};

const TYPES: [Type; 8] = [Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64, I16X2, F16X2];

/// The types, operations and accesses that selection takes on processors of `generation`.
pub fn legal_rules(generation: Generation) -> Rules {
    let mut rules = Rules::new(&TYPES);
    rules.code_pointer = Type::pointer(Space::FLAT, 64);
    for opcode in Opcode::generic() {
        for ty in TYPES {
            if direct(opcode, ty).is_some_and(|choice| choice.vector.exists_on(generation)) {
                rules.native(&[opcode], &[ty]);
            }
        }
    }
    for &(opcode, from, to, _) in CONVERSIONS {
        rules.converts(&[opcode], &[from], &[to]);
    }
    sequences(&mut rules, generation);
    memory(&mut rules, generation);
    rules
}

/// The operations for which selection has a sequence of its own.
fn sequences(rules: &mut Rules, generation: Generation) {
    use Opcode as O;
    let floats = [Type::F16, Type::F32, Type::F64];
    rules.native(&[O::ADD, O::SUB, O::MUL, O::AND, O::OR, O::XOR, O::SHL, O::LSHR, O::ASHR, O::ICMP], &[Type::I64]);
    rules.native(&[O::UMULH], &[Type::I64]);
    rules.native(&[O::FSHL, O::ABS, O::CTPOP, O::CTLZ, O::CTTZ, O::BSWAP, O::UMUL_WIDE, O::SMUL_WIDE], &[Type::I32]);
    rules.native(&[O::UADD_OVERFLOW, O::USUB_OVERFLOW, O::ADD_CARRY, O::SUB_BORROW], &[Type::I32]);
    rules.native(&[O::ICMP], &[Type::I16]).native(&[O::SELECT], &[I16X2, F16X2]);
    rules.native(&[O::FSUB, O::FNEG, O::FABS, O::CANONICALIZE], &[Type::F16, Type::F32, Type::F64, F16X2]);
    rules.native(&[O::FDIV, O::FCMP, O::COPYSIGN], &floats).native(&[O::FREXP], &[Type::F32, Type::F64]);
    rules.native(&[O::READ_FIRST_LANE, O::READ_LANE, O::SHUFFLE_LANES], &TYPES);
    rules.native(&[O::WAVE_REDUCE, O::WAVE_SCAN, O::WAVE_EXCLUSIVE_SCAN], &[Type::I32, Type::F32]);
    if Op::VDot4U32U8.exists_on(generation) {
        rules.native(&[O::SDOT4], &[Type::I32]);
    }
}

fn memory(rules: &mut Rules, generation: Generation) {
    let unaligned = [2, 4, 8, 12, 16].map(|bytes| Width::new(bytes, 1));
    let scalar: Vec<Width> = [Width::new(32, 4), Width::new(64, 4)].into_iter().chain(unaligned).collect();
    // Two-address instructions reach 8 and 16 bytes at half their alignment.
    let local = [(2, 1), (4, 1), (8, 4), (12, 16), (16, 8)].map(|(bytes, align)| Width::new(bytes, align));
    let private = [(2, 2), (4, 4), (8, 4), (12, 4), (16, 4)].map(|(bytes, align)| Width::new(bytes, align));
    for (spaces, widths) in
        [(&[Space::GLOBAL][..], &unaligned), (&[Space::LOCAL], &local), (&[Space::PRIVATE, Space::FLAT], &private)]
    {
        rules.loads(spaces, widths).stores(spaces, widths);
    }
    rules.loads(&[Space::CONSTANT], &scalar);
    for atomic in ATOMICS {
        // The float atomics of device memory flush denormals, or do nothing in memory that the host shares.
        if atomic.ty.is_int() {
            rules.atomics(&[Space::GLOBAL, Space::FLAT], &[atomic.opcode], &[atomic.ty]);
        }
        if atomic.local[0].exists_on(generation) {
            rules.atomics(&[Space::LOCAL], &[atomic.opcode], &[atomic.ty]);
        }
    }
}
