//! The families of contiguous vector loads and stores.

use lanec_arm_isa::Op;

use crate::machine::VECTOR_BYTES;
use crate::transfer::{Transfer, scaled};

/// The most lanes by which an offset moves the address.
const REACH: i32 = 127;

/// The family whose operation with a constant offset is `op`.
pub(crate) fn transfer_of(op: Op) -> Option<Transfer> {
    let (scale, write_back) = match op {
        Op::VLDRB => (1, [Op::VLDRB_PRE, Op::VLDRB_POST]),
        Op::VLDRH => (2, [Op::VLDRH_PRE, Op::VLDRH_POST]),
        Op::VLDRW => (4, [Op::VLDRW_PRE, Op::VLDRW_POST]),
        Op::VLDRB_WIDEN => (1, [Op::VLDRB_WIDEN_PRE, Op::VLDRB_WIDEN_POST]),
        Op::VLDRH_WIDEN => (2, [Op::VLDRH_WIDEN_PRE, Op::VLDRH_WIDEN_POST]),
        Op::VSTRB => (1, [Op::VSTRB_PRE, Op::VSTRB_POST]),
        Op::VSTRH => (2, [Op::VSTRH_PRE, Op::VSTRH_POST]),
        Op::VSTRW => (4, [Op::VSTRW_PRE, Op::VSTRW_POST]),
        Op::VSTRB_NARROW => (1, [Op::VSTRB_NARROW_PRE, Op::VSTRB_NARROW_POST]),
        Op::VSTRH_NARROW => (2, [Op::VSTRH_NARROW_PRE, Op::VSTRH_NARROW_POST]),
        _ => return None,
    };
    Some(scaled(VECTOR_BYTES, op, REACH, scale, Some(write_back)))
}
