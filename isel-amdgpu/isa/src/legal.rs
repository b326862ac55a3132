//! Which operands an opcode takes together, and which encoding they call for.

use crate::layout::Layout;
use crate::{
    CachePolicy, Controls, Flags, Format, Generation, Instruction, MAX_SOURCES, Modifiers, Op, Operand, Place, Scale,
    Select, Shuffle, Slot, Subtarget, Type, Unit, Variant, scalar,
};

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    /// The processor lacks the opcode.
    #[error("the processor has no such instruction")]
    Opcode,
    /// A result is in the wrong bank, misaligned or missing.
    #[error("result {0} cannot be that register")]
    Result(u8),
    /// A source is in the wrong bank, misaligned or missing, or is a constant that does not fit.
    #[error("source {0} cannot be that register or constant")]
    Source(u8),
    /// A source has modifiers that its type or the encoding lacks.
    #[error("source {0} cannot have those modifiers")]
    Modifiers(u8),
    /// The opcode has no such clamp, scale, SDWA or DPP, or not with these operands.
    #[error("it cannot have that clamp, scale, SDWA or DPP")]
    Controls,
    /// There are two literals, or one where the encoding has no room.
    #[error("it has no room for that literal")]
    Literal,
    /// It reads too many scalar values.
    #[error("it reads too many scalar registers and literals")]
    ConstantBus,
    /// The operands need VOP3, which the opcode lacks.
    #[error("its operands need an encoding that it lacks")]
    NoLongForm,
    /// The offset or the cache policy does not fit its field.
    #[error("its offset or cache policy is out of range")]
    Offset,
    /// Two instructions cannot issue as one VOPD.
    #[error("the two cannot issue together")]
    Pair,
}

/// The encoding of a vector ALU instruction, DPP aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// VOP1, VOP2 or VOPC.
    Short,
    /// The same with an SDWA word.
    Sdwa,
    /// VOP3 or VOP3P.
    Long,
}

/// The three short encodings, with the opcode's number in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Short {
    Vopc(u32),
    Vop2(u32),
    Vop1(u32),
}

impl Short {
    /// The VOP3 number of VOP2 opcode 0.
    pub const VOP2_BASE: u32 = 256;

    /// The VOP3 number of VOP1 opcode 0.
    pub const fn vop1_base(generation: Generation) -> u32 {
        if matches!(generation, Generation::Gfx9) { 320 } else { 384 }
    }

    #[inline]
    pub fn of(op: Op, generation: Generation) -> Option<Self> {
        let number = u32::from(op.number(generation).filter(|_| op.format() == Format::Valu)?);
        let vop1 = number.wrapping_sub(Self::vop1_base(generation));
        match number {
            ..Self::VOP2_BASE => Some(Self::Vopc(number)),
            Self::VOP2_BASE..320 => Some(Self::Vop2(number - Self::VOP2_BASE)),
            _ => (vop1 < 128).then_some(Self::Vop1(vop1)),
        }
    }
}

/// From gfx11, the bit of a short form's 16-bit VGPR number that picks the high half.
pub(crate) const HIGH_HALF: u8 = 0x80;

/// The scalar values that one issue reads.
#[derive(Default)]
pub(crate) struct Bus {
    reads: [u64; 2 * MAX_SOURCES],
    pub count: usize,
    pub literal: Option<u32>,
}

impl Bus {
    #[inline]
    fn read(&mut self, key: u64) {
        if !self.reads[..self.count].contains(&key) {
            self.reads[self.count] = key;
            self.count += 1;
        }
    }

    #[inline]
    fn read_register(&mut self, register: u8, dwords: u8) {
        self.read(u64::from(register) << 8 | u64::from(dwords));
    }

    #[inline]
    fn read_literal(&mut self, word: u32, ty: Type) -> Result<(), Illegal> {
        self.read(u64::MAX - u64::from(ty.constant_bits() == 64));
        if *self.literal.get_or_insert(word) == word { Ok(()) } else { Err(Illegal::Literal) }
    }
}

/// A source whose register is not chosen yet; see [`Op::accepts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Nothing.
    None,
    /// Some VGPR.
    Vector,
    /// Some SGPR. Equal numbers stand for the same one.
    Scalar(u64),
    /// A constant, as [`Operand::Constant`] has it.
    Constant(u64),
}

impl Op {
    /// Whether the opcode can be encoded with these sources and controls, whichever registers they and the results
    /// get. This covers banks, the constant bus (H15), literals (H16), modifiers, SDWA and DPP.
    pub fn accepts(self, target: Subtarget, sources: &[(Source, Modifiers)], controls: Controls) -> bool {
        const SPACING: u8 = 16;
        if sources.len() != self.sources().len() {
            return false;
        }
        let mut instruction = Instruction { controls, ..Instruction::bare(self) };
        for (result, slot) in instruction.results.iter_mut().zip(self.results()) {
            *result = if slot.place == Place::Vgpr { Operand::Vector(0) } else { Operand::Scalar(0) };
        }
        if self.writes_only_exec(target.generation()) {
            instruction.results[0] = Operand::None;
        }
        for (index, (&(source, modifiers), slot)) in sources.iter().zip(self.sources()).enumerate() {
            instruction.modifiers[index] = modifiers;
            instruction.sources[index] = match (source, slot.place) {
                (Source::Scalar(_), Place::Vcc) => Operand::Scalar(scalar::VCC),
                (Source::Scalar(_), Place::M0) => Operand::Scalar(scalar::M0),
                (Source::Scalar(_), Place::Scc) => Operand::Scalar(scalar::SCC),
                (Source::Scalar(_), Place::Tied) => Operand::Scalar(0),
                (Source::Scalar(_), _) => {
                    Operand::Scalar(SPACING * sources.iter().take_while(|other| other.0 != source).count() as u8)
                }
                (Source::None, _) => Operand::None,
                (Source::Vector, _) => Operand::Vector(0),
                (Source::Constant(bits), _) => Operand::Constant(bits),
            };
        }
        instruction.check(target).is_ok()
    }
}

/// Whether a scalar register can start a tuple of `dwords` (H18).
#[inline]
fn is_aligned(register: u8, dwords: u8) -> bool {
    register >= scalar::SHARED_BASE || register & (dwords.next_power_of_two().min(4) - 1) == 0
}

impl Instruction {
    /// Whether it can be encoded.
    pub fn check(&self, target: Subtarget) -> Result<(), Illegal> {
        self.form(target, &mut Bus::default()).map(drop)
    }

    /// Checks the instruction and picks its form, which is `Short` outside the vector ALU. `bus` gains what it reads.
    #[inline]
    pub(crate) fn form(&self, target: Subtarget, bus: &mut Bus) -> Result<Form, Illegal> {
        let generation = target.generation();
        if !self.op.exists_on(generation) || self.op.format() == Format::Pseudo {
            return Err(Illegal::Opcode);
        }
        for (index, &slot) in self.op.results().iter().enumerate() {
            if !self.is_result_legal(self.results[index], slot, target) {
                return Err(Illegal::Result(index as u8));
            }
        }
        for (index, &slot) in self.op.sources().iter().enumerate() {
            self.check_source(index, slot, target, bus)?;
        }
        if !self.op.is_valu() {
            return self.check_fields(generation).map(|()| Form::Short);
        }
        if bus.count > generation.constant_bus_limit(self.op) {
            return Err(Illegal::ConstantBus);
        }
        let plain = self.modifiers == [Modifiers::empty(); MAX_SOURCES] && self.controls == Controls::NONE;
        let form = match plain {
            true if self.fits_short(generation) => Form::Short,
            true => Form::Long,
            false => self.modified_form(generation)?,
        };
        let no_room = form == Form::Sdwa || form == Form::Long && generation == Generation::Gfx9;
        if bus.literal.is_some() && (no_room || self.controls.variant.is_dpp()) {
            return Err(Illegal::Literal);
        }
        if form != Form::Short && self.op.has(Flags::SHORT_ONLY) { Err(Illegal::NoLongForm) } else { Ok(form) }
    }

    #[inline]
    fn is_result_legal(&self, result: Operand, slot: Slot, target: Subtarget) -> bool {
        let has_null = target.generation() != Generation::Gfx9;
        let dwords = slot.ty.dwords(target);
        match (result, slot.place) {
            (Operand::Vector(register), Place::Vgpr) => register.checked_add(dwords - 1).is_some(),
            (_, Place::Sgpr) if self.op.writes_only_exec(target.generation()) => {
                matches!(result, Operand::None | Operand::Scalar(scalar::EXEC))
            }
            (Operand::Scalar(register), Place::Sgpr) => register <= scalar::EXEC_HI && is_aligned(register, dwords),
            (Operand::None, Place::Sgpr) => has_null && self.op.format() != Format::Smem,
            (Operand::None, Place::Vgpr) => slot.optional,
            (Operand::Scalar(scalar::SCC), Place::Scc) | (Operand::Scalar(scalar::M0), Place::M0) => true,
            _ => false,
        }
    }

    #[inline]
    fn check_source(&self, index: usize, slot: Slot, target: Subtarget, bus: &mut Bus) -> Result<(), Illegal> {
        use Place::*;
        let legal = match (self.sources[index], slot.place) {
            (Operand::Vector(register), Any | AnyButLiteral | Vgpr | VgprOrInline) => {
                register < 240 || register.checked_add(self.source_type(index).dwords(target) - 1).is_some()
            }
            (source, Tied) => source == self.results[0] || source == Operand::None,
            (Operand::Scalar(scalar::SCC), Scc) => true,
            // The lane of `v_writelane_b32` may be m0 at no cost, or gfx9 could not write an SGPR to a variable lane.
            (Operand::Scalar(scalar::M0), SgprOrInline) if self.op == Op::VWritelaneB32 => true,
            (Operand::Scalar(register @ scalar::VCC), Vcc)
            | (Operand::Scalar(register @ scalar::M0), M0)
            | (Operand::Scalar(register), Any | AnyButLiteral | Sgpr | SgprOrInline | SgprOrConstant) => {
                let dwords = slot.ty.dwords(target);
                bus.read_register(register, dwords);
                is_aligned(register, dwords)
            }
            (Operand::Constant(bits), Immediate | Label) => bits <= u64::from(u16::MAX),
            (Operand::Constant(bits), AnyButLiteral | VgprOrInline | SgprOrInline | Inline) => slot.ty.is_inline(bits),
            (Operand::Constant(bits), Any | SgprOrConstant | Literal) => {
                let ty = self.source_type(index);
                if slot.place != Literal && ty.is_inline(bits) {
                    return Ok(());
                }
                let word = ty.literal(bits).filter(|_| slot.ty != Type::Mixed);
                return bus.read_literal(word.ok_or(Illegal::Source(index as u8))?, ty);
            }
            (Operand::None, _) => slot.optional,
            _ => false,
        };
        if legal { Ok(()) } else { Err(Illegal::Source(index as u8)) }
    }

    /// Checks the rest of an instruction outside the vector ALU.
    fn check_fields(&self, generation: Generation) -> Result<(), Illegal> {
        if let Some(index) = self.modifiers.iter().position(|modifiers| !modifiers.is_empty()) {
            return Err(Illegal::Modifiers(index as u8));
        }
        if self.controls != Controls::NONE {
            return Err(Illegal::Controls);
        }
        let format = self.op.format();
        if matches!(format, Format::Scratch | Format::Buffer) {
            let last = self.op.sources().iter().rposition(|slot| slot.place != Place::Tied).unwrap_or(0);
            let has_vector = self.sources[0] != Operand::None;
            let legal = match (format, generation, self.sources[last]) {
                (_, _, _) if self.op.sources().is_empty() => true,
                (Format::Scratch, Generation::Gfx9, base) => has_vector == (base == Operand::None),
                (Format::Scratch, Generation::Gfx10, base) => !has_vector || base == Operand::None,
                (Format::Buffer, Generation::Gfx9, Operand::None) => false,
                (Format::Buffer, Generation::Gfx12, Operand::Constant(_)) => false,
                _ => true,
            };
            if !legal {
                return Err(Illegal::Source(last as u8));
            }
        }
        let plain = self.offset == 0 && self.cache == CachePolicy::empty();
        let fits = || {
            generation.offset_range(self.op).contains(&self.offset)
                && Layout::of(format, generation).holds(self.cache)
                && !(self.op.is_atomic() && self.cache.contains(CachePolicy::GLC))
        };
        if plain || fits() { Ok(()) } else { Err(Illegal::Offset) }
    }

    /// Whether the opcode has a short form and every mask is `vcc`. SDWA lets a compare write any SGPR.
    #[inline]
    fn has_short_form(&self, generation: Generation, any_result: bool) -> bool {
        let is_vcc =
            |(slot, &operand): (&Slot, &Operand)| slot.ty != Type::Mask || operand == Operand::Scalar(scalar::VCC);
        let exec_only = self.op.writes_only_exec(generation);
        match Short::of(self.op, generation) {
            Some(Short::Vopc(_)) => any_result || exec_only || self.results[0] == Operand::Scalar(scalar::VCC),
            Some(Short::Vop2(_)) => {
                let mut operands = self.op.results().iter().zip(&self.results);
                operands.all(is_vcc) && self.op.sources().iter().zip(&self.sources).all(is_vcc)
            }
            Some(Short::Vop1(_)) => true,
            None => false,
        }
    }

    /// Whether the registers fit a short form.
    #[inline]
    fn fits_short(&self, generation: Generation) -> bool {
        let second_fits = self.op.sources().get(1).is_none_or(|slot| slot.place != Place::Any)
            || matches!(self.sources[1], Operand::Vector(_));
        let out_of_reach =
            |(slot, operand): (&Slot, &Operand)| matches!(operand, Operand::Vector(HIGH_HALF..)) && slot.ty.is_half();
        let halves_fit = || {
            let mut sources = self.op.sources().iter().zip(&self.sources);
            !self.op.results().iter().zip(&self.results).any(out_of_reach) && !sources.any(out_of_reach)
        };
        second_fits && self.has_short_form(generation, false) && (generation < Generation::Gfx11 || halves_fit())
    }

    /// Whether 16-bit operands can be high halves. gfx12 could do so with every opcode, but LLVM 22 can neither assemble
    /// nor disassemble that for one that has a short form.
    fn has_high_halves(&self, generation: Generation) -> bool {
        let (has_short, only_low) = (Short::of(self.op, generation).is_some(), self.op.has(Flags::LOW_HALVES));
        let missing = match generation {
            Generation::Gfx9 => only_low && !has_short,
            Generation::Gfx12 => only_low || has_short,
            _ => false,
        };
        self.op.format() == Format::Valu && !missing
    }

    /// The modifiers that a source can have in some form.
    fn allowed_modifiers(&self, index: usize, slot: Slot, generation: Generation) -> Modifiers {
        let sign = if self.op.results().len() == 2 { Modifiers::NEG } else { Modifiers::NEG | Modifiers::ABS };
        let halves = Modifiers::HIGH | Modifiers::LOW_TWICE;
        let part = if generation < Generation::Gfx11 { Modifiers::SELECT } else { Modifiers::empty() };
        let extension = if part.is_empty() { part } else { part | Modifiers::SIGN_EXTEND };
        let is_dot = !self.op.results().first().is_some_and(|result| result.ty.is_packed());
        let is_constant = matches!(self.sources[index], Operand::Constant(_));
        let high = if is_constant || !self.has_high_halves(generation) { Modifiers::empty() } else { Modifiers::HIGH };
        match slot.ty {
            _ if slot.place.is_implicit() || slot.place == Place::Literal => Modifiers::empty(),
            _ if self.op.has(Flags::SHORT_ONLY) => Modifiers::empty(),
            Type::F64 if matches!(self.sources[index], Operand::Constant(bits) if !slot.ty.is_inline(bits)) => {
                Modifiers::empty()
            }
            _ if self.op.has(Flags::PERMUTES) && index < 2 => Modifiers::HIGH,
            _ if self.op.has(Flags::NEG_IS_SIGNED) && index < 2 => Modifiers::NEG,
            Type::Sum16 if generation == Generation::Gfx11 => Modifiers::HIGH,
            Type::PackedF16 if is_dot => sign,
            Type::PackedF16 | Type::Mixed => sign | halves,
            Type::PackedI16 if !is_dot => halves,
            _ if self.op.format() == Format::Vop3p => Modifiers::empty(),
            Type::F16 if slot.place == Place::SgprOrConstant => sign,
            Type::F16 => sign | high | part,
            Type::F32 | Type::F64 => sign | part,
            Type::B16 => high | extension,
            Type::B32 => extension,
            _ => Modifiers::empty(),
        }
    }

    /// The form of a vector ALU instruction that has modifiers or controls.
    fn modified_form(&self, generation: Generation) -> Result<Form, Illegal> {
        let (mut all, mut high_scalar) = (Modifiers::empty(), false);
        for (index, &slot) in self.op.sources().iter().enumerate() {
            let modifiers = self.modifiers[index];
            let twice_selected = modifiers.contains(Modifiers::HIGH) && modifiers.select() != Select::Dword;
            if twice_selected || !self.allowed_modifiers(index, slot, generation).contains(modifiers) {
                return Err(Illegal::Modifiers(index as u8));
            }
            all |= modifiers;
            high_scalar |= modifiers.contains(Modifiers::HIGH) && !matches!(self.sources[index], Operand::Vector(_));
        }
        let Controls { clamp, scale, high_result, variant } = self.controls;
        let result = self.op.results().first().map_or(Type::Bit, |slot| slot.ty);
        let scalable = result.is_float() && self.op.format() == Format::Valu;
        if clamp && !result.is_float() && !self.op.has(Flags::SATURATES)
            || scale != Scale::None && !scalable
            || high_result && !(result.is_half() && self.has_high_halves(generation))
        {
            return Err(Illegal::Controls);
        }

        // Before gfx11 only SDWA reaches the high halves of an opcode that has a short form.
        let high = all.contains(Modifiers::HIGH) || high_result;
        let short = Short::of(self.op, generation);
        let selects = all.intersects(Modifiers::SELECT | Modifiers::SIGN_EXTEND);
        if selects
            || matches!(variant, Variant::Sdwa { .. })
            || high && short.is_some() && generation < Generation::Gfx11
        {
            return if self.fits_sdwa(generation) { Ok(Form::Sdwa) } else { Err(Illegal::Controls) };
        }
        let signs = all.intersects(Modifiers::NEG | Modifiers::ABS) && !matches!(variant, Variant::Dpp16 { .. });
        let needs_long = signs || high_scalar || clamp || scale != Scale::None || !self.fits_short(generation);
        let form = if needs_long { Form::Long } else { Form::Short };
        if variant.is_dpp() && !self.fits_dpp(form, generation) { Err(Illegal::Controls) } else { Ok(form) }
    }

    /// Whether each lane reads and writes at most a dword in each operand, as SDWA and DPP require.
    fn is_narrow(&self) -> bool {
        let narrow =
            |slot: &Slot| slot.ty.constant_bits() <= 32 && (slot.place != Place::Sgpr || slot.ty == Type::Mask);
        let special = self.op.has(Flags::SIDE_EFFECT) || self.op.has(Flags::CROSS_LANE) && self.op != Op::VUpdateDpp;
        self.op.format() == Format::Valu && !special && self.op.results().iter().chain(self.op.sources()).all(narrow)
    }

    fn fits_sdwa(&self, generation: Generation) -> bool {
        let Controls { high_result, variant, .. } = self.controls;
        let is_compare = matches!(Short::of(self.op, generation), Some(Short::Vopc(_)));
        let result_fits = match variant {
            Variant::Plain => true,
            Variant::Sdwa { .. } => !high_result && !is_compare,
            _ => false,
        };
        let tied = self.op.sources().iter().any(|slot| slot.place == Place::Tied);
        generation < Generation::Gfx11
            && result_fits
            && !tied
            && self.is_narrow()
            && self.has_short_form(generation, true)
    }

    fn fits_dpp(&self, form: Form, generation: Generation) -> bool {
        use Shuffle::*;
        let (is_gfx9, has_long) = (generation == Generation::Gfx9, generation >= Generation::Gfx11);
        let exists = match self.controls.variant {
            Variant::Dpp16 { shuffle, fetch_inactive, .. } => match shuffle {
                _ if Shuffle::from_code(shuffle.code()) != Some(shuffle) || fetch_inactive && is_gfx9 => false,
                WaveShiftLeft | WaveRotateLeft | WaveShiftRight | WaveRotateRight | Broadcast15 | Broadcast31 => {
                    is_gfx9
                }
                RowShare(_) | RowXor(_) => !is_gfx9,
                _ => true,
            },
            _ => !is_gfx9,
        };
        let is_compare = matches!(Short::of(self.op, generation), Some(Short::Vopc(_)));
        let mut sources = self.op.sources().iter().zip(self.sources);
        let in_vgprs = sources.all(|(slot, source)| {
            !matches!(slot.place, Place::Any | Place::AnyButLiteral) || matches!(source, Operand::Vector(_))
        });
        let excluded =
            self.op.unit() == Unit::Multiply || self.op.results().len() == 2 && self.op.results()[0].ty.is_float();
        let excluded = excluded || self.op.sources().iter().any(|slot| slot.place == Place::Vcc);
        exists && in_vgprs && !excluded && self.is_narrow() && (has_long || form == Form::Short && !is_compare)
    }
}
