//! What each atomic opcode does to the value in memory.

use half::{bf16, f16};

use crate::bits::sign_extend;
use crate::float::{Float, Mode, propagate};

/// From the old value and the instruction's two data values, all zero-extended, to the new value.
pub(super) type Update = fn(u64, u64, u64) -> u64;

/// Memory rounds to nearest and keeps denormals, whatever the wave's mode.
const MODE: Mode = Mode(Mode::DENORMALS);

/// The update for an operation and a type as mnemonics spell them.
pub(super) fn update(operation: &str, ty: &str) -> Option<Update> {
    Some(match (operation, ty) {
        ("add", "f32") => |old, data, _| floats::<f32>(Mode::add, old, data),
        ("min", "f32") => |old, data, _| floats::<f32>(Mode::min, old, data),
        ("max", "f32") => |old, data, _| floats::<f32>(Mode::max, old, data),
        ("min", "f64") => |old, data, _| floats::<f64>(Mode::min, old, data),
        ("max", "f64") => |old, data, _| floats::<f64>(Mode::max, old, data),
        ("pk_add", "f16") => |old, data, _| halves(old, data, |a, b| floats::<f16>(Mode::add, a, b)),
        ("pk_add", "bf16") => |old, data, _| halves(old, data, add_bf16),
        ("min", "i32") => |old, data, _| sign_extend(old, 32).min(sign_extend(data, 32)) as u64,
        ("max", "i32") => |old, data, _| sign_extend(old, 32).max(sign_extend(data, 32)) as u64,
        ("min", "i64") => |old, data, _| (old as i64).min(data as i64) as u64,
        ("max", "i64") => |old, data, _| (old as i64).max(data as i64) as u64,
        (_, "u32" | "u64" | "b32" | "b64") => unsigned(operation)?,
        _ => return None,
    })
}

fn unsigned(operation: &str) -> Option<Update> {
    Some(match operation {
        "swap" | "storexchg" => |_, data, _| data,
        "cmpswap" | "cmpstore" => |old, new, expected| if old == expected { new } else { old },
        "cmpst" => |old, expected, new| if old == expected { new } else { old },
        "add" => |old, data, _| old.wrapping_add(data),
        "sub" => |old, data, _| old.wrapping_sub(data),
        "rsub" => |old, data, _| data.wrapping_sub(old),
        "cond_sub" => |old, data, _| old.checked_sub(data).unwrap_or(old),
        "sub_clamp" | "csub" => |old, data, _| old.saturating_sub(data),
        "inc" => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        "dec" => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        "min" => |old, data, _| old.min(data),
        "max" => |old, data, _| old.max(data),
        "and" => |old, data, _| old & data,
        "or" => |old, data, _| old | data,
        "xor" => |old, data, _| old ^ data,
        "mskor" => |old, cleared, set| old & !cleared | set,
        _ => return None,
    })
}

fn floats<F: Float>(operation: fn(Mode, F, F) -> F, old: u64, data: u64) -> u64 {
    operation(MODE, F::from_raw(old), F::from_raw(data)).raw()
}

fn halves(old: u64, data: u64, operation: fn(u64, u64) -> u64) -> u64 {
    operation(old >> 16, data >> 16) << 16 | operation(old, data)
}

fn add_bf16(a: u64, b: u64) -> u64 {
    let [a, b] = [a, b].map(|bits| bf16::from_bits(bits as u16).to_f32());
    bf16::from_f32(propagate(a + b, [a, b])).to_bits().into()
}
