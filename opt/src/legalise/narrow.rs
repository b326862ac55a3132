//! Integers that do not fill whole words, worked on in wider ones.

use super::{
    lowering::{Lowering, Operands},
    shape::{Extension, Shape, WORD},
};
use lanec_ir::{Flags, Head, IntPredicate, Opcode, Operand, Type};

impl Lowering<'_> {
    /// `source` as the wider or narrower integer `ty`.
    pub fn resize(&mut self, source: Operand, ty: Type, extension: Extension) -> Operand {
        let from = source.ty();
        let widens = ty.lane_bits() > from.lane_bits();
        let opcode = match extension {
            _ if from == ty => return source,
            _ if !widens => Opcode::TRUNC,
            Extension::Sign => Opcode::SEXT,
            Extension::Any if !from.is_vector() && from.bits() < WORD && ty == Type::I32 => {
                return self.extended(source, extension);
            }
            _ => Opcode::ZEXT,
        };
        self.op(opcode, ty, &[source])
    }

    /// `trunc`, `zext` and `sext` where a type is illegal.
    pub fn resize_parts(&mut self, head: Head, ty: Type, source: Operand) -> Operand {
        let from = source.ty();
        let extension = match head.opcode {
            Opcode::SEXT => Extension::Sign,
            Opcode::ZEXT if head.flags.contains(Flags::NNEG) && self.is_sign_extended(source) => Extension::Sign,
            Opcode::ZEXT => Extension::Zero,
            _ => Extension::Any,
        };
        match (self.shape(from), self.shape(ty)) {
            (Shape::Promoted(_), _) => {
                let held = self.extended(source, extension);
                if self.shape(ty) == Shape::Promoted(held.ty()) {
                    return self.narrowed(ty, held, extension);
                }
                self.resize(held, ty, extension)
            }
            (_, Shape::Promoted(wide)) => {
                let held = self.resize(source, wide, extension);
                self.narrowed(ty, held, extension)
            }
            _ if from.lane() == Type::I1 && ty.is_vector() => {
                self.select(source, if extension == Extension::Sign { -1 } else { 1 }, Operand::int(ty, 0))
            }
            _ if ty.is_vector() => {
                let bit = self.and(source, 1);
                self.icmp(IntPredicate::Ne, bit, 0)
            }
            _ => self.resize_words(source, ty, extension),
        }
    }

    fn is_sign_extended(&self, source: Operand) -> bool {
        matches!(self.shape(source.ty()), Shape::Promoted(_))
            && !self.is_extended(source, Extension::Zero)
            && self.is_extended(source, Extension::Sign)
    }

    fn resize_words(&mut self, source: Operand, ty: Type, extension: Extension) -> Operand {
        let whole = if source.ty().bits() < WORD { self.resize(source, Type::I32, extension) } else { source };
        let mut words = self.words(whole);
        if ty.bits() < WORD {
            return self.resize(words[0], ty, extension);
        }
        let top = words[words.len() - 1];
        let fill = if extension == Extension::Sign { self.sign_mask(top) } else { Operand::i32(0) };
        words.resize((ty.bits() / WORD) as usize, fill);
        self.join_words(&words)
    }

    /// An operation with one result on narrow integers, if it has a form in their promoted type.
    pub fn narrow(&mut self, head: Head, sources: &[Operand]) -> Option<Operand> {
        use {Extension::*, Opcode as O};
        let (opcode, ty) = (head.opcode, sources[0].ty());
        let spare = self.promoted_type(ty).lane_bits() - ty.lane_bits();
        let (held, extension) = match opcode {
            O::ADD | O::SUB | O::MUL | O::SHL => {
                let extension = self.extension_kept(head, sources);
                let last = if opcode == O::SHL { Zero } else { extension };
                (self.promoted(opcode, sources, [extension, last]), extension)
            }
            O::AND => match sources.iter().position(|&source| self.is_extended(source, Zero)) {
                Some(clean) => (self.promoted(opcode, sources, [[Zero, Any], [Any, Zero]][clean]), Zero),
                None => self.promoted_alike(opcode, sources, self.common_extension(sources)),
            },
            O::OR | O::XOR => self.promoted_alike(opcode, sources, self.common_extension(sources)),
            O::LSHR | O::UMIN | O::UMAX | O::USUB_SAT | O::CTPOP => self.promoted_alike(opcode, sources, Zero),
            O::SMIN | O::SMAX => self.promoted_alike(opcode, sources, Sign),
            O::ASHR => (self.promoted(opcode, sources, [Sign, Zero]), Sign),
            O::ABS => (self.promoted(opcode, sources, [Sign; 2]), Zero),
            O::ICMP => return Some(self.compare_narrow(head, sources)),
            O::UADD_SAT => {
                let sum = self.promoted(O::ADD, sources, [Zero; 2]);
                let greatest = self.lshr(Operand::int(sum.ty(), -1), spare);
                (self.binary(O::UMIN, sum, greatest), Zero)
            }
            O::SADD_SAT | O::SSUB_SAT if ty.lane_bits() < i64::BITS => {
                let exact = self.promoted(if opcode == O::SADD_SAT { O::ADD } else { O::SUB }, sources, [Sign; 2]);
                let greatest = (ty.lane_mask() >> 1) as i64;
                (self.clamp(exact, !greatest, greatest), Sign)
            }
            O::UMULH | O::SMULH => {
                let extension = Extension::of_signed(opcode == O::SMULH);
                (self.narrow_high_product(opcode, sources, extension, spare), extension)
            }
            O::CTLZ => {
                let zeros = self.promoted(opcode, sources, [Zero; 2]);
                (self.sub(zeros, spare), Zero)
            }
            O::CTTZ => {
                let held = self.extended(sources[0], Any);
                let stop = self.shl(Operand::int(held.ty(), 1), ty.lane_bits());
                let stopped = if head.flags.contains(Flags::NONZERO) { held } else { self.or(held, stop) };
                (self.unary(opcode.with_flags(Flags::NONZERO), stopped), Zero)
            }
            O::BSWAP | O::BITREVERSE => {
                let reversed = self.promoted(opcode, sources, [Any; 2]);
                (self.lshr(reversed, spare), Zero)
            }
            _ => return None,
        };
        Some(self.narrowed(ty, held, extension))
    }

    /// The extension that the sources have and that the flags promise of the result too.
    fn extension_kept(&self, head: Head, sources: &[Operand]) -> Extension {
        let numbers = if head.opcode == Opcode::SHL { &sources[..1] } else { sources };
        let is_kept = |&(flag, extension): &(Flags, Extension)| {
            head.flags.contains(flag) && numbers.iter().all(|&number| self.is_extended(number, extension))
        };
        let kinds = [(Flags::NUW, Extension::Zero), (Flags::NSW, Extension::Sign)];
        kinds.into_iter().find(is_kept).map_or(Extension::Any, |(_, extension)| extension)
    }

    fn promoted(&mut self, opcode: Opcode, sources: &[Operand], extensions: [Extension; 2]) -> Operand {
        let ty = sources[0].ty();
        // The count of a wide shift is a word already.
        let extend = |(&source, extension): (&Operand, _)| {
            if source.ty() == ty { self.extended(source, extension) } else { source }
        };
        let held: Operands = sources.iter().zip(extensions).map(extend).collect();
        self.op(opcode, held[0].ty(), &held)
    }

    fn promoted_alike(&mut self, opcode: Opcode, sources: &[Operand], extension: Extension) -> (Operand, Extension) {
        (self.promoted(opcode, sources, [extension; 2]), extension)
    }

    fn compare_narrow(&mut self, head: Head, sources: &[Operand]) -> Operand {
        let predicate = IntPredicate::from_aux(head.aux);
        // Sign extension keeps the unsigned order too.
        let signed = predicate.is_signed() || self.common_extension(sources) == Extension::Sign;
        let [left, right] = [0, 1].map(|index| self.extended(sources[index], Extension::of_signed(signed)));
        self.icmp(predicate, left, right)
    }

    fn narrow_high_product(
        &mut self,
        opcode: Opcode,
        sources: &[Operand],
        extension: Extension,
        spare: u32,
    ) -> Operand {
        let bits = sources[0].ty().lane_bits();
        if spare >= bits {
            let product = self.promoted(Opcode::MUL, sources, [extension; 2]);
            return if extension == Extension::Sign { self.ashr(product, bits) } else { self.lshr(product, bits) };
        }
        let (left, right) = (self.extended(sources[0], Extension::Any), self.extended(sources[1], extension));
        let raised = self.shl(left, spare);
        self.binary(opcode, raised, right)
    }
}
