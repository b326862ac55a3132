//! Moves between lanes: DPP, lane reads and writes, permutes and swizzles.

use lanec_amdgpu_isa::{Generation, Instruction, Modifiers, Op, Shuffle, Variant};
use lanec_launch::lanes_of;

use crate::bits::{field, has_lane};
use crate::registers::{MAX_LANES, Registers, Row};

const ROW: usize = 16;
const HALF_WAVE: usize = 32;

/// Fills `values` with what each lane reads from `row` under DPP. Returns the lanes that stay enabled.
pub(crate) fn dpp(variant: Variant, row: &Row, active: u64, lanes: usize, values: &mut [u64]) -> u64 {
    let mut enabled = active;
    for lane in lanes_of(active) {
        let readable = |from: usize, fetch_inactive| (fetch_inactive || has_lane(active, from)).then(|| row[from]);
        let value = match variant {
            Variant::Dpp8 { lanes: selectors, fetch_inactive } => {
                readable(lane & !7 | field(selectors, lane as u32 % 8 * 3, 3) as usize, fetch_inactive).or(Some(0))
            }
            Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control, fetch_inactive } => {
                let value = shuffled(shuffle, lane, lanes).and_then(|from| readable(from, fetch_inactive));
                let selected = has_lane(row_mask.into(), lane / ROW) && has_lane(bank_mask.into(), lane % ROW / 4);
                value.or(bound_control.then_some(0)).filter(|_| selected)
            }
            Variant::Plain | Variant::Sdwa { .. } => Some(row[lane]),
        };
        match value {
            Some(value) => values[lane] = value.into(),
            None => enabled &= !(1 << lane),
        }
    }
    enabled
}

/// The lane that `lane` reads, if there is one.
fn shuffled(shuffle: Shuffle, lane: usize, lanes: usize) -> Option<usize> {
    let (first, column) = (lane / ROW * ROW, lane % ROW);
    let in_row = |column: usize| (column < ROW).then_some(first + column);
    match shuffle {
        Shuffle::Quad(selectors) => Some(in_quad(selectors.into(), lane)),
        Shuffle::RowShiftLeft(by) => in_row(column + usize::from(by)),
        Shuffle::RowShiftRight(by) => in_row(column.checked_sub(by.into())?),
        Shuffle::RowRotateRight(by) => in_row((column + ROW - usize::from(by)) % ROW),
        Shuffle::WaveShiftLeft => Some(lane + 1).filter(|&from| from < lanes),
        Shuffle::WaveRotateLeft => Some((lane + 1) % lanes),
        Shuffle::WaveShiftRight => lane.checked_sub(1),
        Shuffle::WaveRotateRight => Some((lane + lanes - 1) % lanes),
        Shuffle::RowMirror => Some(lane ^ 15),
        Shuffle::RowHalfMirror => Some(lane ^ 7),
        Shuffle::Broadcast15 => first.checked_sub(1),
        Shuffle::Broadcast31 => (lane >= HALF_WAVE).then_some(HALF_WAVE - 1),
        Shuffle::RowShare(from) => in_row(from.into()),
        Shuffle::RowXor(mask) => in_row(column ^ usize::from(mask)),
    }
}

fn in_quad(selectors: u32, lane: usize) -> usize {
    lane & !3 | field(selectors, lane as u32 % 4 * 2, 2) as usize
}

/// Runs one cross-lane instruction.
pub(crate) type Move = fn(&Instruction, &mut Registers, Generation);

/// The meaning of `op`, if it moves values between lanes or registers as a whole.
pub(crate) fn move_of(op: Op) -> Option<Move> {
    Some(match op {
        Op::VReadfirstlaneB32 | Op::VReadlaneB32 => read_lane,
        Op::VWritelaneB32 => write_lane,
        Op::VPermlane16B32 | Op::VPermlanex16B32 | Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => permute_rows,
        Op::VPermlane64B32 => swap_halves,
        Op::VSwapB32 => swap_registers,
        Op::DsSwizzleB32 => swizzle,
        Op::DsPermuteB32 | Op::DsBpermuteB32 => permute,
        _ => return None,
    })
}

/// Gives each active lane of the result the value that `value` has for it, if any.
fn write_active(instruction: &Instruction, registers: &mut Registers, value: impl Fn(usize) -> Option<u32>) {
    let active = registers.exec();
    if let [row, ..] = registers.rows_mut(instruction.results[0]) {
        lanes_of(active).for_each(|lane| row[lane] = value(lane).unwrap_or(row[lane]));
    }
}

fn selected_lane(instruction: &Instruction, registers: &Registers) -> usize {
    registers.uniform(instruction.sources[1], false) as usize % registers.lanes
}

fn read_lane(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    let first = lanes_of(registers.exec()).next().unwrap_or(0);
    let lane = if instruction.op == Op::VReadlaneB32 { selected_lane(instruction, registers) } else { first };
    registers.set_uniform(instruction.results[0], false, registers.lane(instruction.sources[0], false, lane));
}

fn write_lane(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    let (lane, value) = (selected_lane(instruction, registers), registers.uniform(instruction.sources[0], false));
    if let [row, ..] = registers.rows_mut(instruction.results[0]) {
        row[lane] = value as u32;
    }
}

fn permute_rows(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    let [values, low, high, _] = instruction.sources.map(|source| registers.row(source));
    let [fetch_inactive, bound_control, ..] = instruction.modifiers.map(|bits| bits.contains(Modifiers::HIGH));
    let variable = matches!(instruction.op, Op::VPermlane16VarB32 | Op::VPermlanex16VarB32);
    let other_row = if matches!(instruction.op, Op::VPermlanex16B32 | Op::VPermlanex16VarB32) { ROW } else { 0 };
    let active = registers.exec();
    write_active(instruction, registers, |lane| {
        let selectors = if variable || lane % ROW < 8 { low[lane] } else { high[lane] };
        let column = field(selectors, if variable { 0 } else { lane as u32 % 8 * 4 }, 4) as usize;
        let from = (lane ^ other_row) / ROW * ROW + column;
        (fetch_inactive || has_lane(active, from)).then(|| values[from]).or(bound_control.then_some(0))
    });
}

fn swap_halves(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    let (values, is_wave64) = (registers.row(instruction.sources[0]), registers.lanes == MAX_LANES);
    write_active(instruction, registers, |lane| is_wave64.then(|| values[lane ^ HALF_WAVE]));
}

fn swap_registers(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    let (source, result) = (instruction.sources[0], instruction.results[0]);
    let (incoming, outgoing) = (registers.row(source), registers.row(result));
    write_active(instruction, registers, |lane| Some(incoming[lane]));
    write_active(&Instruction::new(instruction.op, &[source], &[]), registers, |lane| Some(outgoing[lane]));
}

/// Each active lane reads the lane that `from` names; an inactive one gives 0.
fn gather(instruction: &Instruction, registers: &mut Registers, values: Row, from: impl Fn(usize) -> usize) {
    let active = registers.exec();
    write_active(instruction, registers, |lane| {
        Some(if has_lane(active, from(lane)) { values[from(lane)] } else { 0 })
    });
}

fn swizzle(instruction: &Instruction, registers: &mut Registers, _: Generation) {
    const QUAD_MODE: u32 = 0x8000;
    const ROTATE_MODE: u32 = 0xc000;
    const FFT_MODE: u32 = 0xe000;
    let pattern = u32::from(instruction.offset as u16);
    let [low, middle, high] = [0, 5, 10].map(|start| field(pattern, start, 5) as usize);
    gather(instruction, registers, registers.row(instruction.sources[0]), |lane| {
        let within_half = match pattern {
            ..QUAD_MODE => (lane & low | middle) ^ high,
            QUAD_MODE..ROTATE_MODE => in_quad(pattern, lane),
            ROTATE_MODE..FFT_MODE => {
                let by = if high & 1 != 0 { HALF_WAVE - middle } else { middle };
                lane & low | (lane + by) & !low
            }
            FFT_MODE.. => usize::from((lane as u8).reverse_bits() >> 3) >> low.count_ones() | lane & low,
        };
        lane & HALF_WAVE | (within_half % HALF_WAVE)
    });
}

fn permute(instruction: &Instruction, registers: &mut Registers, generation: Generation) {
    let [addresses, values, ..] = instruction.sources.map(|source| registers.row(source));
    // On gfx10 and gfx11 the two halves of a wave64 cannot reach each other.
    let reach = if matches!(generation, Generation::Gfx10 | Generation::Gfx11) { HALF_WAVE } else { registers.lanes };
    let other = |lane: usize| {
        lane / reach * reach + addresses[lane].wrapping_add_signed(instruction.offset) as usize / 4 % reach
    };
    if instruction.op == Op::DsBpermuteB32 {
        return gather(instruction, registers, values, other);
    }
    let mut received = [0; MAX_LANES];
    lanes_of(registers.exec()).for_each(|lane| received[other(lane)] = values[lane]);
    write_active(instruction, registers, |lane| Some(received[lane]));
}
