//! Instructions as the assembly text of LLVM.

use std::fmt::{self, Display, Formatter, Write};

use crate::legal::{Bus, Form, Short};
use crate::operand::INLINE_FLOATS;
use crate::{
    CachePolicy, Decoded, Flags, Format, Generation, Instruction, Modifiers, Op, Operand, Place, Scale, Shuffle,
    Subtarget, Type, Variant, WaitCounts, scalar,
};

impl Instruction {
    /// Text that `llvm-mc` assembles to what [`encode`](Self::encode) gives.
    pub fn display(&self, target: Subtarget) -> impl Display {
        self.display_with(target, None)
    }

    /// The same with `expression`, a label or a relocated symbol, in place of the branch offset or the literal.
    pub fn display_with<'a>(&'a self, target: Subtarget, expression: Option<&'a str>) -> impl Display {
        Text::new(self, target, expression, false)
    }

    /// The text of the VOPD that [`encode_pair`](Self::encode_pair) gives.
    fn display_pair<'a>(&'a self, second: &'a Self, target: Subtarget) -> impl Display {
        let [x, y] = [self, second].map(|half| Text::new(half, target, None, true));
        fmt::from_fn(move |f| write!(f, "{x} :: {y}"))
    }
}

impl Decoded {
    /// Its assembly text.
    pub fn display(&self, target: Subtarget) -> impl Display {
        fmt::from_fn(move |f| match &self.second {
            Some(second) => self.first.display_pair(second, target).fmt(f),
            None => self.first.display(target).fmt(f),
        })
    }
}

struct Text<'a> {
    instruction: &'a Instruction,
    target: Subtarget,
    generation: Generation,
    form: Form,
    expression: Option<&'a str>,
    is_dual: bool,
}

const SELECTS: [&str; 7] = ["DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"];
const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// Writes ` name:[a,b,..]`.
fn list(f: &mut Formatter, name: &str, items: impl Iterator<Item = u32>) -> fmt::Result {
    write!(f, " {name}:")?;
    items.enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { '[' } else { ',' }))?;
    f.write_char(']')
}

fn tuple(f: &mut Formatter, bank: &str, first: u8, dwords: u8) -> fmt::Result {
    match dwords {
        1 => write!(f, "{bank}{first}"),
        _ => write!(f, "{bank}[{first}:{}]", u32::from(first) + u32::from(dwords) - 1),
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let op = self.instruction.op;
        let name = op.mnemonic(self.generation);
        match name.strip_prefix("v_").filter(|_| self.is_dual) {
            Some(rest) => write!(f, "v_dual_{rest}")?,
            None => write!(f, "{name}{}", self.suffix())?,
        }
        self.operands(f)?;
        match op.format() {
            Format::Valu => self.vector_controls(f),
            Format::Vop3p => self.packed_controls(f),
            format if format.is_memory() => self.address_fields(f).and_then(|()| self.cache_policy(f)),
            _ => Ok(()),
        }
    }
}

impl<'a> Text<'a> {
    fn new(instruction: &'a Instruction, target: Subtarget, expression: Option<&'a str>, is_dual: bool) -> Self {
        // What cannot be encoded is still shown in full, for error messages.
        let selects = instruction.modifiers.iter().any(|modifiers| modifiers.intersects(Modifiers::SELECT));
        let is_sdwa = selects || matches!(instruction.controls.variant, Variant::Sdwa { .. });
        let form =
            instruction.form(target, &mut Bus::default()).unwrap_or(if is_sdwa { Form::Sdwa } else { Form::Long });
        Self { instruction, target, generation: target.generation(), form, expression, is_dual }
    }

    fn suffix(&self) -> &'static str {
        let op = self.instruction.op;
        let has_both = Short::of(op, self.generation).is_some() && !op.has(Flags::SHORT_ONLY);
        match (self.form, self.instruction.controls.variant.is_dpp()) {
            (Form::Sdwa, _) => "_sdwa",
            (Form::Short, true) => "_dpp",
            (Form::Long, true) => "_e64_dpp",
            (Form::Short, false) if has_both => "_e32",
            (Form::Long, false) if has_both => "_e64",
            _ => "",
        }
    }

    /// Whether 16-bit VGPRs are written `v0.l` and `v0.h`, which LLVM 22 does on gfx11 alone.
    fn names_halves(&self) -> bool {
        self.generation == Generation::Gfx11 && self.instruction.op.format() == Format::Valu
    }

    fn operands(&self, f: &mut Formatter) -> fmt::Result {
        let Instruction { op, results, sources, controls, .. } = *self.instruction;
        let mut separator = " ";
        let mut separate = |f: &mut Formatter| f.write_str(std::mem::replace(&mut separator, ", "));
        let exec_only = op.writes_only_exec(self.generation);
        for (slot, result) in op.results().iter().zip(results) {
            if !(slot.place.is_implicit() || exec_only || slot.place == Place::Vgpr && result == Operand::None) {
                separate(f)?;
                self.register(f, result, slot.ty, controls.high_result)?;
            }
        }
        for (index, (slot, source)) in op.sources().iter().zip(sources).enumerate() {
            if slot.place.is_implicit() || self.is_dual && slot.ty == Type::Mask {
                continue;
            }
            separate(f)?;
            match (source, slot.place, op.format()) {
                (Operand::Constant(bits), Place::Immediate | Place::Label, _) => self.immediate(f, bits as u16)?,
                (Operand::None, _, Format::Smem) => write!(f, "{:#x}", self.instruction.offset)?,
                (Operand::None, Place::Vgpr, _) | (Operand::None, _, Format::Global | Format::Scratch) => {
                    f.write_str("off")?;
                }
                _ => self.source(f, index)?,
            }
        }
        Ok(())
    }

    fn register(&self, f: &mut Formatter, operand: Operand, ty: Type, high: bool) -> fmt::Result {
        let dwords = ty.dwords(self.target);
        let register = match operand {
            Operand::Scalar(register) => register,
            Operand::Vector(register) if ty.is_half() && self.names_halves() => {
                return write!(f, "v{register}.{}", if high { 'h' } else { 'l' });
            }
            Operand::Vector(register) => return tuple(f, "v", register, dwords),
            _ => return f.write_str("null"),
        };
        let pair = match register & !1 {
            scalar::VCC => "vcc",
            scalar::EXEC => "exec",
            scalar::FLAT_SCRATCH if self.generation == Generation::Gfx9 => "flat_scratch",
            scalar::XNACK_MASK if self.generation == Generation::Gfx9 => "xnack_mask",
            _ => "",
        };
        match register {
            _ if !pair.is_empty() && dwords > 1 => f.write_str(pair),
            _ if !pair.is_empty() => write!(f, "{pair}_{}", if register & 1 == 0 { "lo" } else { "hi" }),
            ..scalar::TTMP => tuple(f, "s", register, dwords),
            scalar::M0 => f.write_str("m0"),
            scalar::SHARED_BASE => f.write_str("src_shared_base"),
            scalar::SHARED_LIMIT => f.write_str("src_shared_limit"),
            scalar::PRIVATE_BASE => f.write_str("src_private_base"),
            scalar::PRIVATE_LIMIT => f.write_str("src_private_limit"),
            scalar::SCC => f.write_str("src_scc"),
            _ => tuple(f, "ttmp", register - scalar::TTMP, dwords),
        }
    }

    fn source(&self, f: &mut Formatter, index: usize) -> fmt::Result {
        let (source, ty) = (self.instruction.sources[index], self.instruction.source_type(index));
        let (op, modifiers) = (self.instruction.op, self.instruction.modifiers[index]);
        let in_lists = op.format() == Format::Vop3p && op.sources()[index].ty != Type::Mixed;
        let negation = if matches!(source, Operand::Constant(_)) { ("neg(", ")") } else { ("-", "") };
        let wrappers =
            [(Modifiers::SIGN_EXTEND, ("sext(", ")")), (Modifiers::NEG, negation), (Modifiers::ABS, ("|", "|"))];
        let wrappers = wrappers.iter().filter(|(flag, _)| !in_lists && modifiers.contains(*flag));
        wrappers.clone().try_for_each(|(_, (open, _))| f.write_str(open))?;
        match source {
            Operand::Constant(bits) => self.constant(f, bits, ty, op.sources()[index].place == Place::Literal)?,
            _ => self.register(f, source, ty, modifiers.contains(Modifiers::HIGH))?,
        }
        wrappers.rev().try_for_each(|(_, (_, close))| f.write_str(close))
    }

    fn constant(&self, f: &mut Formatter, bits: u64, ty: Type, is_literal: bool) -> fmt::Result {
        match (ty.inline_code(bits).filter(|_| !is_literal), self.expression) {
            (Some(code), _) if code >= INLINE_FLOATS => match FLOATS[usize::from(code - INLINE_FLOATS)] {
                "0.15915494" if ty.constant_bits() == 64 => f.write_str("0.15915494309189532"),
                text => f.write_str(text),
            },
            (Some(_), _) => write!(f, "{}", bits as i8),
            (None, Some(expression)) => f.write_str(expression),
            // `lit` keeps the assembler from taking the word for an inline constant.
            (None, None) if ty == Type::F64 && Type::B32.is_inline(bits >> 32) => write!(f, "lit({:#x})", bits >> 32),
            (None, None) if ty == Type::B16 && Type::F16.is_inline(bits) => write!(f, "lit({bits:#x})"),
            (None, None) if ty == Type::F64 => write!(f, "{:#x}", bits >> 32),
            (None, None) => write!(f, "{:#x}", ty.truncate(bits)),
        }
    }

    fn immediate(&self, f: &mut Formatter, bits: u16) -> fmt::Result {
        let op = self.instruction.op;
        match (op, self.expression) {
            (_, Some(expression)) => f.write_str(expression),
            (Op::SWaitcnt, _) => self.wait_counts(f, bits),
            (Op::SDelayAlu, _) => delay(f, bits),
            _ if op.sources()[0].place == Place::Label => write!(f, "{}", bits as i16),
            _ if bits < 10 => write!(f, "{bits}"),
            _ => write!(f, "{bits:#x}"),
        }
    }

    fn wait_counts(&self, f: &mut Formatter, bits: u16) -> fmt::Result {
        let (counts, none) = (WaitCounts::from_bits(bits, self.generation), WaitCounts::none(self.generation));
        if counts == none || counts.to_bits(self.generation) != bits {
            return write!(f, "{bits:#x}");
        }
        let counters = [("vm", counts.vm, none.vm), ("exp", counts.exp, none.exp), ("lgkm", counts.lgkm, none.lgkm)];
        let mut waited = counters.iter().filter(|(_, count, none)| count != none).enumerate();
        waited.try_for_each(|(index, (name, count, _))| {
            write!(f, "{}{name}cnt({count})", if index == 0 { "" } else { " " })
        })
    }

    fn explicit_sources(&self) -> usize {
        self.instruction.op.sources().iter().filter(|slot| !slot.place.is_implicit()).count()
    }

    fn flag_bits(&self, flag: Modifiers, count: usize) -> impl Iterator<Item = u32> + Clone {
        self.instruction.modifiers[..count].iter().map(move |modifiers| modifiers.contains(flag).into())
    }

    fn vector_controls(&self, f: &mut Formatter) -> fmt::Result {
        let Instruction { op, controls, .. } = *self.instruction;
        let permutes = op.has(Flags::PERMUTES);
        let sources = self.flag_bits(Modifiers::HIGH, if permutes { 2 } else { op.sources().len() });
        let has_result = !permutes && op.results().first().is_some_and(|slot| slot.ty != Type::Mask);
        let op_sel = sources.chain(has_result.then_some(controls.high_result.into()));
        let mut operands = self.instruction.modifiers.iter().zip(self.instruction.sources);
        let high_scalar = operands
            .any(|(modifiers, source)| modifiers.contains(Modifiers::HIGH) && !matches!(source, Operand::Vector(_)));
        if self.form == Form::Long
            && (permutes || high_scalar || !self.names_halves())
            && op_sel.clone().any(|bit| bit != 0)
        {
            list(f, "op_sel", op_sel)?;
        }
        f.write_str(if controls.clamp { " clamp" } else { "" })?;
        f.write_str(match controls.scale {
            Scale::None => "",
            Scale::Times2 => " mul:2",
            Scale::Times4 => " mul:4",
            Scale::Half => " div:2",
        })?;
        if self.form == Form::Sdwa {
            if has_result {
                let (select, unused) = self.instruction.sdwa_result();
                let unused = ["PAD", "SEXT", "PRESERVE"][unused as usize];
                write!(f, " dst_sel:{} dst_unused:UNUSED_{unused}", SELECTS[select as usize])?;
            }
            for (index, select) in self.instruction.sdwa_selects().enumerate() {
                write!(f, " src{index}_sel:{}", SELECTS[select as usize])?;
            }
        }
        dpp(f, controls.variant)
    }

    fn packed_controls(&self, f: &mut Formatter) -> fmt::Result {
        let (count, is_mixed) = (self.explicit_sources(), self.instruction.op.sources()[0].ty == Type::Mixed);
        let has = |flag| self.flag_bits(flag, count).any(|bit| bit != 0);
        if has(Modifiers::HIGH) {
            list(f, "op_sel", self.flag_bits(Modifiers::HIGH, count))?;
        }
        if has(Modifiers::HALF) {
            list(f, "op_sel_hi", (0..count).map(|index| self.instruction.op_sel_hi(index).into()))?;
        }
        for (name, flag) in [("neg_lo", Modifiers::NEG), ("neg_hi", Modifiers::NEG_HIGH)] {
            if !is_mixed && has(flag) {
                list(f, name, self.flag_bits(flag, count))?;
            }
        }
        f.write_str(if self.instruction.controls.clamp { " clamp" } else { "" })?;
        dpp(f, self.instruction.controls.variant)
    }

    fn address_fields(&self, f: &mut Formatter) -> fmt::Result {
        let Instruction { op, sources, offset, second_offset, .. } = *self.instruction;
        if op.format() == Format::Buffer && matches!(sources[usize::from(op.has(Flags::STORES))], Operand::Vector(_)) {
            f.write_str(" offen")?;
        }
        match op.format() {
            Format::Smem if sources[1] == Operand::None => Ok(()),
            Format::Smem => write!(f, " offset:{offset:#x}"),
            _ if op.has(Flags::TWO_OFFSETS) => write!(f, " offset0:{offset} offset1:{second_offset}"),
            _ if offset != 0 => write!(f, " offset:{offset}"),
            _ => Ok(()),
        }
    }

    fn cache_policy(&self, f: &mut Formatter) -> fmt::Result {
        let Instruction { op, results, mut cache, .. } = *self.instruction;
        if op.is_atomic() && op.format() != Format::Ds && results[0] != Operand::None {
            cache |= CachePolicy::GLC;
        }
        if self.generation != Generation::Gfx12 {
            let names = [(CachePolicy::GLC, " glc"), (CachePolicy::SLC, " slc"), (CachePolicy::DLC, " dlc")];
            return names.iter().filter(|(flag, _)| cache.contains(*flag)).try_for_each(|(_, name)| f.write_str(name));
        }
        let (hint, scope) = (usize::from((cache & CachePolicy::HINT).bits()), usize::from(cache.bits() >> 3 & 3));
        let (kind, hints) = match (op.has(Flags::LOADS), op.has(Flags::STORES)) {
            (true, true) => {
                ("ATOMIC", ["", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "RESERVED", "CASCADE_NT", "RESERVED"])
            }
            (false, true) => ("STORE", ["", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"]),
            _ => ("LOAD", ["", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", "RESERVED"]),
        };
        match hints[hint] {
            "" => {}
            "WB" | "LU" if cache.contains(CachePolicy::SCOPE_SYSTEM) => write!(f, " th:TH_{kind}_BYPASS")?,
            name => write!(f, " th:TH_{kind}_{name}")?,
        }
        f.write_str(["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"][scope])
    }
}

fn delay(f: &mut Formatter, bits: u16) -> fmt::Result {
    let name = |names: &[&'static str], field: u16| names.get(usize::from(field)).copied();
    match (name(&DELAYS, bits & 15), name(&SKIPS, bits >> 4 & 7), name(&DELAYS, bits >> 7)) {
        (Some(first), _, _) if bits < 16 => write!(f, "instid0({first})"),
        (Some(first), Some(skip), Some(second)) => write!(f, "instid0({first}) | instskip({skip}) | instid1({second})"),
        _ => write!(f, "{bits:#x}"),
    }
}

fn dpp(f: &mut Formatter, variant: Variant) -> fmt::Result {
    let fetch_inactive = match variant {
        Variant::Dpp16 { shuffle, row_mask, bank_mask, bound_control, fetch_inactive } => {
            shuffle_text(f, shuffle)?;
            write!(f, " row_mask:{row_mask:#x} bank_mask:{bank_mask:#x}")?;
            f.write_str(if bound_control { " bound_ctrl:1" } else { "" })?;
            fetch_inactive
        }
        Variant::Dpp8 { lanes, fetch_inactive } => {
            list(f, "dpp8", (0..8).map(|lane| lanes >> (3 * lane) & 7))?;
            fetch_inactive
        }
        _ => false,
    };
    f.write_str(if fetch_inactive { " fi:1" } else { "" })
}

fn shuffle_text(f: &mut Formatter, shuffle: Shuffle) -> fmt::Result {
    let (name, count) = match shuffle {
        Shuffle::Quad(lanes) => return list(f, "quad_perm", (0..4).map(|lane| u32::from(lanes) >> (2 * lane) & 3)),
        Shuffle::RowMirror => return f.write_str(" row_mirror"),
        Shuffle::RowHalfMirror => return f.write_str(" row_half_mirror"),
        Shuffle::RowShiftLeft(count) => ("row_shl", count),
        Shuffle::RowShiftRight(count) => ("row_shr", count),
        Shuffle::RowRotateRight(count) => ("row_ror", count),
        Shuffle::WaveShiftLeft => ("wave_shl", 1),
        Shuffle::WaveRotateLeft => ("wave_rol", 1),
        Shuffle::WaveShiftRight => ("wave_shr", 1),
        Shuffle::WaveRotateRight => ("wave_ror", 1),
        Shuffle::Broadcast15 => ("row_bcast", 15),
        Shuffle::Broadcast31 => ("row_bcast", 31),
        Shuffle::RowShare(lane) => ("row_share", lane),
        Shuffle::RowXor(mask) => ("row_xmask", mask),
    };
    write!(f, " {name}:{count}")
}
