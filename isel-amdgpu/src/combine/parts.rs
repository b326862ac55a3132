//! Rules on copies, and on the bytes and halves of registers.

use super::{ASHR, Amdgpu, Cx, LSHR, Machine, Made, SHL, any_of, float::control_producer, has_source, ops};
use crate::{
    code::{dwords, is_vector, modifiers, word},
    fit::accepts,
    select::PACK_LOW_HALVES,
};
use lanec_amdgpu_isa::{
    Controls, Flags, Generation, Modifiers, Op, Select, Type as SlotType, Unused, Variant, machine::class,
};
use lanec_ir::{Head, Inst, Opcode, Operand};
use lanec_opt::{
    combine::{Cue, Fired, Rule},
    rule,
};

pub(super) static RULES: &[Rule<Amdgpu>] = &[
    rule!(forward_copy, [Opcode::COPY], "C4: a use of a copy -> its source"),
    rule!(same_scalar_phi, [Opcode::PHI], "C4: a scalar phi of one value -> that value"),
    rule!(pack_high_halves, ops![VPermB32], "C5: packing x >> 16 -> a selector that takes the high half"),
    rule!(packed_halves, if is_packed, "C7, C19: a pair made of one register or constant -> op_sel"),
    rule!(high_half, if reads_half, "C42: a 16-bit source x >> 16 -> op_sel").on(any_of(LSHR)),
    rule!(convert_byte, ops![VCvtF32U32, VCvtF32I32], "C42: the float of a byte of x -> v_cvt_f32_ubyteN"),
    rule!(store_high_half, if is_narrow_store, "C43: storing x >> 16 as a byte or half -> the d16_hi store"),
    rule!(load_high_half, ops![VPermB32], "C43: packing a loaded half over x -> the d16_hi load"),
];

/// SDWA and DPP shut out the fusions, so those get their turn first.
pub(super) static LAST_RULES: &[Rule<Amdgpu>] = &[
    rule!(shuffled_source, if may_shuffle, "C44: a source that a DPP move makes -> DPP on the instruction itself")
        .on(Cue::made_by(&ops![VMovB32])),
    rule!(select_part, if reads_dword, "C42: a source that is a byte or half of x -> an SDWA select")
        .on(Cue::made_by(&ops![VAndB32, VBfeU32, VBfeI32, VLshrrevB32, VAshrrevI32])),
    rule!(
        place_part,
        ops![VAndB32, VLshlrevB32],
        "C43: a result cut to a byte or half, or shifted to the top one -> SDWA"
    ),
];

fn may_shuffle(opcode: Opcode) -> bool {
    let is_pair = |op: Op| op.sources().len() == 2 && op.results().len() == 1 && !op.has(Flags::WRITES_EXEC);
    has_source(opcode, |ty| matches!(ty, SlotType::B32 | SlotType::F32)) && Op::of(opcode).is_some_and(is_pair)
}

fn shuffled_source(cx: &mut Cx) -> Option<Fired> {
    let is_move = |&inst: &Inst| cx.func.opcode(inst) == Op::VMovB32.opcode() && cx.is_in_region(inst);
    let (index, shuffle) =
        (0..2).find_map(|index| Some((index, cx.func.producer(cx.source(index)).filter(is_move)?)))?;
    let (current, controls) = (cx.current()?, Controls::from_bits(cx.func[shuffle].aux));
    let op = if index == 0 { current.op } else { current.op.commuted()? };
    let (moved, other) = current.both_ways()[index];
    let sources = [cx.func.sources(shuffle)[0].with_mods(moved.mods()), other];
    let head = Head { opcode: op.opcode(), flags: current.flags, aux: controls.to_bits() };
    (controls.variant.is_dpp() && accepts(cx.dialect.target, op, &sources, controls))
        .then(|| cx.rewrite(head, &sources))?
}

fn is_packed(opcode: Opcode) -> bool {
    has_source(opcode, SlotType::is_packed)
}

fn reads_half(opcode: Opcode) -> bool {
    has_source(opcode, |ty| ty.is_half() || ty == SlotType::Mixed)
}

fn reads_dword(opcode: Opcode) -> bool {
    has_source(opcode, |ty| ty == SlotType::B32) && Op::of(opcode).is_some_and(|op| op.sources().len() <= 2)
}

fn forward_copy(cx: &mut Cx) -> Option<Fired> {
    let (result, source) = (cx.func.results(cx.inst)[0], cx.source(0));
    let is_alike = source.is_value() && is_vector(source) == is_vector(result) && dwords(source) == dwords(result);
    (is_alike && result == result.plain()).then(|| cx.replace(source))?
}

fn same_scalar_phi(cx: &mut Cx) -> Option<Fired> {
    let result = cx.result();
    let mut others = cx.sources().iter().map(|&source| cx.resolve(source)).filter(|&source| source != result);
    let only = others.next().filter(|&first| others.all(|other| other == first))?;
    (!is_vector(result) && only.is_value() && !is_vector(only)).then(|| cx.replace(only))?
}

/// The register whose high half `operand` has in its low half.
fn shifted_half(cx: &Cx, operand: Operand) -> Option<Operand> {
    let (value, count) = cx.behind(operand)?.shift_by_constant(LSHR)?;
    (count == 16 && value.is_value()).then_some(value)
}

/// What is added to [`PACK_LOW_HALVES`] for source 0, or source 1, to give its high half.
const TAKE_HIGH: [u32; 2] = [0x0202_0000, 0x0000_0202];

/// The low and the high half of a pair that `made` packs, each as a register and whether it gives its high half.
fn packed_from(cx: &Cx, made: Made) -> Option<[(Operand, bool); 2]> {
    let [first, second, selector] = made.sources;
    match made.op {
        Op::VPermB32 => {
            let changes = (selector.as_const()? as u32).wrapping_sub(PACK_LOW_HALVES);
            let takes = TAKE_HIGH.map(|high| changes & high == high);
            let is_pack = changes == u32::from(takes[0]) * TAKE_HIGH[0] + u32::from(takes[1]) * TAKE_HIGH[1];
            is_pack.then_some([(second, takes[1]), (first, takes[0])])
        }
        Op::SPackLlB32B16 => {
            Some([first, second].map(|half| shifted_half(cx, half).map_or((half, false), |whole| (whole, true))))
        }
        _ => None,
    }
}

fn pack_high_halves(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current()?;
    let [low, high] = packed_from(cx, current)?;
    if low == (high.0, false) && high.1 && is_vector(low.0) {
        return cx.replace(low.0);
    }
    let mut halves = [high, low].into_iter().enumerate().filter(|&(_, (_, is_high))| !is_high);
    let (index, whole) = halves.find_map(|(index, (half, _))| Some((index, shifted_half(cx, half)?)))?;
    let mut sources = current.sources;
    (sources[index], sources[2]) = (whole, word(sources[2].as_const()? as u32 + TAKE_HIGH[index]));
    cx.turn_into(Op::VPermB32, &sources)
}

fn packed_halves(cx: &mut Cx) -> Option<Fired> {
    let selects = Modifiers::HIGH | Modifiers::LOW_TWICE;
    Op::of(cx.opcode())?.sources().iter().enumerate().find_map(|(index, slot)| {
        let source =
            Some(cx.source(index)).filter(|&source| slot.ty.is_packed() && !modifiers(source).intersects(selects))?;
        let mut read = modifiers(source);
        let register = match source.as_const() {
            Some(both) if both >> 16 == both & 0xffff && !slot.ty.is_inline(both) => {
                read |= Modifiers::LOW_TWICE;
                word(both as u32 & 0xffff)
            }
            _ => {
                let [(low, is_high), (high, stays_high)] = packed_from(cx, cx.behind(source)?)?;
                read.set(Modifiers::HIGH, is_high);
                read.set(Modifiers::LOW_TWICE, !stays_high);
                (low == high && low.is_value()).then_some(low)?
            }
        };
        cx.read(index, register.with_mods(read.into()))
    })
}

fn high_half(cx: &mut Cx) -> Option<Fired> {
    Op::of(cx.opcode())?.sources().iter().enumerate().find_map(|(index, slot)| {
        let (source, read) = (cx.source(index), modifiers(cx.source(index)));
        let is_half = slot.ty.is_half() || slot.ty == SlotType::Mixed && read.contains(Modifiers::HALF);
        let whole =
            shifted_half(cx, source).filter(|_| is_half && !read.intersects(Modifiers::HIGH | Modifiers::SELECT))?;
        cx.read(index, whole.with_mods((read | Modifiers::HIGH).into()))
    })
}

/// Some neighbouring bits of a register, extended to a dword.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub value: Operand,
    pub start: u32,
    pub width: u32,
    pub signed: bool,
}

/// The field that the vector instruction `made` takes out.
pub(super) fn field(made: Made) -> Option<Field> {
    let [first, start, width] = made.if_plain()?.sources;
    let top = |(value, start): (Operand, u32)| (value, start, 32 - start);
    let (value, start, width) = match made.op {
        Op::VAndB32 => made
            .with_constant()
            .filter(|(_, mask)| mask.wrapping_add(1).is_power_of_two())
            .map(|(value, mask)| (value, 0, mask.count_ones()))?,
        Op::VBfeU32 | Op::VBfeI32 => (first, start.as_const()? as u32, width.as_const()? as u32),
        Op::VLshrrevB32 => top(made.shift_by_constant(LSHR)?),
        Op::VAshrrevI32 => top(made.shift_by_constant(ASHR)?),
        _ => return None,
    };
    let signed = matches!(made.op, Op::VBfeI32 | Op::VAshrrevI32);
    (value.is_value() && start < 32 && (1..32).contains(&width) && start + width <= 32).then_some(Field {
        value,
        start,
        width,
        signed,
    })
}

fn convert_byte(cx: &mut Cx) -> Option<Fired> {
    let source = Some(cx.source(0)).filter(|&source| modifiers(source).is_empty())?;
    let Field { value, start, width: 8, signed: false } = field(cx.behind(source)?)? else { return None };
    let ops = [Op::VCvtF32Ubyte0, Op::VCvtF32Ubyte1, Op::VCvtF32Ubyte2, Op::VCvtF32Ubyte3];
    (start % 8 == 0).then(|| cx.turn_into(ops[start as usize / 8], &[value]))?
}

fn select_part(cx: &mut Cx) -> Option<Fired> {
    let target = Some(cx.dialect.target).filter(|target| target.generation() < Generation::Gfx11)?;
    let op = Op::of(cx.opcode())?;
    op.sources().iter().enumerate().filter(|(_, slot)| slot.ty == SlotType::B32).find_map(|(index, _)| {
        let Field { value, start, width, signed } = field(cx.absorbable(cx.source(index))?)?;
        let select = match (width, start) {
            (8, 0 | 8 | 16 | 24) => [Select::Byte0, Select::Byte1, Select::Byte2, Select::Byte3][start as usize / 8],
            (16, 0 | 16) => [Select::Word0, Select::Word1][start as usize / 16],
            _ => return None,
        };
        let extension = if signed { Modifiers::SIGN_EXTEND } else { Modifiers::empty() };
        let mut sources = cx.current()?.sources;
        sources[index] = value.with_mods(extension.with_select(select).into());
        accepts(target, op, &sources, Controls::NONE).then(|| cx.set_source(index, sources[index]))?
    })
}

fn place_part(cx: &mut Cx) -> Option<Fired> {
    let current = cx.current().filter(|_| cx.dialect.target.generation() < Generation::Gfx11)?.if_plain()?;
    let (value, select) = match (current.shift_by_constant(SHL), field(current)) {
        (Some((value, 16)), _) => (value, Select::Word1),
        (Some((value, 24)), _) => (value, Select::Byte3),
        (_, Some(Field { value, width: 8, .. })) => (value, Select::Byte0),
        (_, Some(Field { value, width: 16, .. })) => (value, Select::Word0),
        _ => return None,
    };
    // Without `accepts`, a literal that gfx9 has no room for would cost the instruction that this saves.
    let (inner, variant) = (cx.absorbable(value)?, Variant::Sdwa { select, unused: Unused::Pad });
    let controls = Controls { variant, ..Controls::NONE };
    accepts(cx.dialect.target, inner.op, &inner.sources, controls)
        .then(|| control_producer(cx, value, |_| Some(controls)))?
}

/// Each store of a byte or a half, and its twin for the high half of the register.
const HIGH_STORES: [[Op; 2]; 8] = [
    [Op::GlobalStoreB8, Op::GlobalStoreD16HiB8],
    [Op::GlobalStoreB16, Op::GlobalStoreD16HiB16],
    [Op::DsStoreB8, Op::DsStoreB8D16Hi],
    [Op::DsStoreB16, Op::DsStoreB16D16Hi],
    [Op::ScratchStoreB8, Op::ScratchStoreD16HiB8],
    [Op::ScratchStoreB16, Op::ScratchStoreD16HiB16],
    [Op::FlatStoreB8, Op::FlatStoreD16HiB8],
    [Op::FlatStoreB16, Op::FlatStoreD16HiB16],
];

fn is_narrow_store(opcode: Opcode) -> bool {
    HIGH_STORES.iter().any(|[low, _]| low.opcode() == opcode)
}

fn store_high_half(cx: &mut Cx) -> Option<Fired> {
    let whole = shifted_half(cx, cx.source(1)).filter(|&whole| is_vector(whole))?;
    cx.func[cx.inst].opcode = HIGH_STORES.iter().find(|[low, _]| low.opcode() == cx.opcode())?[1].opcode();
    cx.set_source(1, whole)
}

/// Only work-group memory is worth it: the load must wait for the other half, and device memory is slow.
fn load_high_half(cx: &mut Cx) -> Option<Fired> {
    let [(low, false), (high, false)] = packed_from(cx, cx.current()?)? else { return None };
    let load = cx
        .sole_producer(high)
        .filter(|&load| cx.func.opcode(load) == Op::DsLoadU16.opcode() && cx.sees_same_memory(load))?;
    let ([address, offset, policy], result) = (cx.func.args(load), cx.result().tied(1));
    let head = Head { opcode: Op::DsLoadU16D16Hi.opcode(), ..cx.func[load].head() };
    (low.ty() == class::V1 && cx.uses(low) == 1)
        .then(|| cx.recast(cx.inst, head, &[result], &[address, low, offset, policy]))?
}
