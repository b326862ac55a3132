//! Conversions between integer types, and reinterpretations.

use super::{Cx, Generic, require};
use crate::{
    combine::{Cue, Fired, Rule},
    rule,
};
use lanec_ir::{Flags, Opcode, Operand, Type};

pub(super) static RULES: &[Rule<Generic>] = &[
    rule!(merge_extensions, [Opcode::ZEXT, Opcode::SEXT], "an extension of an extension -> one")
        .on(Cue::made_by(&[Opcode::ZEXT, Opcode::SEXT])),
    rule!(extend_truncation, [Opcode::ZEXT, Opcode::SEXT], "ext(trunc x) -> x if nothing is lost, else x masked")
        .on(Cue::made_by(&[Opcode::TRUNC])),
    rule!(unsigned_extension, [Opcode::SEXT], "sext x -> zext x, if x is not negative"),
    rule!(truncate_conversion, [Opcode::TRUNC], "trunc(ext x), trunc(trunc x) -> one conversion, or none")
        .on(Cue::made_by(&[Opcode::TRUNC, Opcode::ZEXT, Opcode::SEXT])),
    rule!(merge_bitcasts, [Opcode::BITCAST], "a bitcast of a bitcast, or to the same type -> one, or none"),
    rule!(constant_bitcast, [Opcode::BITCAST], "a bitcast of a constant or undef -> the same under that type")
        .on(Cue::CONSTANT),
    rule!(space_round_trip, [Opcode::SPACE_CAST], "a cast to a wider space and back -> the address"),
];

/// Turns the current conversion into one from `x`, which extends with `extension` or truncates.
fn convert(cx: &mut Cx, x: Operand, extension: Opcode) -> Option<Fired> {
    if x.ty() == cx.ty() {
        return cx.replace(x);
    }
    cx.early()?;
    cx.rewrite(if x.ty().lane_bits() < cx.ty().lane_bits() { extension } else { Opcode::TRUNC }, &[x])
}

fn merge_extensions(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.opcode_of(cx.source(0)).filter(|&inner| inner == Opcode::ZEXT || inner == cx.opcode())?;
    let [x] = cx.made_by(cx.source(0), inner)?;
    convert(cx, x, inner)
}

fn extend_truncation(cx: &mut Cx) -> Option<Fired> {
    let ([narrow], extension) = (cx.args(), cx.opcode());
    let [x] = cx.made_by(narrow, Opcode::TRUNC)?;
    let (bits, promises, width) = (cx.bits(x)?, cx.flags_of(narrow), narrow.ty().lane_bits());
    let is_lossless = match extension {
        Opcode::ZEXT => promises.contains(Flags::NUW) || bits.unsigned_bits() <= width,
        _ => promises.contains(Flags::NSW) || bits.signed_bits() <= width,
    };
    // A 64-bit number that is known to be small is best computed in 32 bits.
    if is_lossless && (width != u32::BITS || x.ty() == cx.ty() && cx.flags_of(narrow) != Flags::empty()) {
        return convert(cx, x, extension);
    }
    require(extension == Opcode::ZEXT && x.ty() == Type::I32 && cx.ty() == Type::I32)?;
    cx.rewrite_with_immediate(Opcode::AND, x, narrow.ty().lane_mask())
}

fn unsigned_extension(cx: &mut Cx) -> Option<Fired> {
    let [x] = cx.args();
    require(cx.bits(x)?.is_non_negative() && !x.ty().is_vector())?;
    cx.rewrite(Opcode::ZEXT.with_flags(Flags::NNEG), &[x])
}

fn truncate_conversion(cx: &mut Cx) -> Option<Fired> {
    let inner = cx.opcode_of(cx.source(0)).filter(|inner| (Opcode::TRUNC..=Opcode::SEXT).contains(inner))?;
    let [x] = cx.made_by(cx.source(0), inner)?;
    convert(cx, x, inner)
}

fn merge_bitcasts(cx: &mut Cx) -> Option<Fired> {
    let [source] = cx.args();
    if source.ty() == cx.ty() {
        return cx.replace(source);
    }
    let [x] = cx.made_by(source, Opcode::BITCAST)?;
    require(x.ty() == cx.ty() || cx.early().is_some())?;
    cx.set_source(0, x)
}

fn constant_bitcast(cx: &mut Cx) -> Option<Fired> {
    let ([source], ty) = (cx.args(), cx.ty());
    if source.is_undef() {
        return cx.replace(Operand::undef(ty));
    }
    let lane = super::vector::repeated_lane(source, ty)?;
    cx.replace_with_constant(lane)
}

fn space_round_trip(cx: &mut Cx) -> Option<Fired> {
    let [source] = cx.args();
    let [x] = cx.made_by(source, Opcode::SPACE_CAST).unwrap_or([source]);
    require(x.ty() == cx.ty() && x.ty().lane_bits() <= source.ty().lane_bits())?;
    cx.replace(x)
}
