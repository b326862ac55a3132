//! Deciding what becomes of an operation.

use super::{
    Operation,
    lowering::{Lowering, Operands},
    shape::{Extension, Shape},
};
use lanec_ir::{AccessId, Head, Opcode, Operand, Type};
use smallvec::smallvec;

/// Opcodes that are legalised alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    /// Every target has it.
    Common,
    Regrouping,
    Conversion,
    Division,
    Shift,
    Access,
    Atomic,
    Bulk,
    /// It moves values without looking at them.
    Moving,
    /// It works across the lanes of a vector.
    Vector,
    Wave,
    Arithmetic,
}

#[inline(always)]
fn family(opcode: Opcode) -> Family {
    use Opcode as O;
    match opcode {
        O::PARAMS | O::JUMP | O::UNREACHABLE | O::BRANCH | O::SWITCH | O::RETURN | O::TRAP | O::CALL | O::ASM => {
            Family::Common
        }
        O::FENCE | O::PREFETCH | O::LIFETIME_START | O::LIFETIME_END | O::ALLOCA | O::VA_START => Family::Common,
        O::STACK_SAVE | O::STACK_RESTORE | O::RETURN_ADDRESS | O::FRAME_ADDRESS | O::BARRIER => Family::Common,
        O::LOCAL_ID | O::GROUP_ID | O::GROUP_SIZE | O::GROUP_COUNT | O::GLOBAL_SIZE => Family::Common,
        O::DISPATCH_PTR | O::KERNEL_ARGS_PTR | O::IMPLICIT_ARGS_PTR => Family::Common,
        O::LANE_ID | O::WAVE_SIZE | O::BALLOT => Family::Common,
        O::BUILD | O::SPLIT | O::BITCAST => Family::Regrouping,
        O::TRUNC | O::ZEXT | O::SEXT | O::FPTRUNC | O::FPEXT | O::UITOFP | O::SITOFP => Family::Conversion,
        O::FPTOUI | O::FPTOSI | O::FPTOUI_SAT | O::FPTOSI_SAT => Family::Conversion,
        O::UDIV | O::SDIV | O::UREM | O::SREM => Family::Division,
        O::SHL | O::LSHR | O::ASHR => Family::Shift,
        O::LOAD | O::STORE => Family::Access,
        O::MEMCPY | O::MEMMOVE | O::MEMSET => Family::Bulk,
        O::COPY | O::FREEZE | O::SELECT => Family::Moving,
        O::SPLAT | O::EXTRACT_LANE | O::INSERT_LANE | O::SHUFFLE | O::ACTIVE_LANE_MASK => Family::Vector,
        O::REDUCE | O::REDUCE_IN_ORDER | O::MASKED_LOAD | O::MASKED_STORE | O::GATHER | O::SCATTER => Family::Vector,
        O::READ_FIRST_LANE | O::READ_LANE | O::SHUFFLE_LANES => Family::Wave,
        O::WAVE_REDUCE | O::WAVE_SCAN | O::WAVE_EXCLUSIVE_SCAN => Family::Wave,
        _ if opcode == O::CMPXCHG || opcode.is_atomic_update() => Family::Atomic,
        _ if opcode.is_generic() => Family::Arithmetic,
        _ => Family::Common,
    }
}

/// The type by which rules name an operation.
#[inline]
fn key_type(opcode: Opcode, result: Type, sources: &[Operand]) -> Type {
    use Opcode as O;
    match opcode {
        O::SELECT | O::SPLAT | O::ACTIVE_LANE_MASK | O::LOAD | O::MASKED_LOAD | O::GATHER => result,
        O::STORE | O::MASKED_STORE | O::SCATTER | O::REDUCE_IN_ORDER => sources[1].ty(),
        _ => sources[0].ty(),
    }
}

impl Lowering<'_> {
    /// Makes the legal form of any operation, and gives what stands for its results.
    pub fn lower(&mut self, head: Head, types: &[Type], sources: &[Operand]) -> Operands {
        if let Some(results) = self.fold(head, types, sources) {
            return results;
        }
        let result = types.first().copied().unwrap_or(Type::VOID);
        if let Some((index, ty, extension)) = self.odd_source(head.opcode, sources) {
            let mut sources = Operands::from_slice(sources);
            sources[index] = self.fit_source(head.opcode, sources[index], ty, extension);
            return self.lower(head, types, &sources);
        }
        let operation = Operation { head, results: types, sources };
        if self.is_native(head, types.iter().copied(), sources) || self.rules.keeps(self.func, operation) {
            return self.keep(head, types, sources);
        }
        let is_lanewise = result.is_vector() || sources.first().is_some_and(|source| source.ty().is_vector());
        match family(head.opcode) {
            Family::Common => unreachable!("every target has {:?}", head.opcode),
            Family::Regrouping => self.regroup(sources, types),
            Family::Access => self.access(head, result, sources),
            Family::Atomic => self.atomic(head, sources),
            Family::Bulk => self.bulk(head, sources),
            Family::Vector => self.across_lanes(head, result, sources),
            Family::Moving => smallvec![self.moving(head, result, sources)],
            Family::Wave => smallvec![self.across_wave(head, sources)],
            _ if is_lanewise && !self.works_on_whole_vectors(head.opcode, types, sources) => {
                self.lanewise(head, types, sources)
            }
            Family::Conversion => smallvec![self.convert(head, result, sources[0])],
            Family::Division => smallvec![self.divide(head, sources[0], sources[1])],
            _ if sources[0].ty().is_float() => self.float(head, types, sources),
            _ => self.integer(head, types, sources),
        }
    }

    /// [Lowers](Self::lower) an operation with one result.
    #[inline]
    pub fn op(&mut self, head: impl Into<Head>, ty: Type, sources: &[Operand]) -> Operand {
        self.lower(head.into(), &[ty], sources)[0]
    }

    /// [Lowers](Self::lower) an operation with two results, the first of its first source's type.
    pub fn op2(&mut self, opcode: Opcode, second: Type, sources: &[Operand]) -> [Operand; 2] {
        let results = self.lower(opcode.into(), &[sources[0].ty(), second], sources);
        [results[0], results[1]]
    }

    /// Whether the rules let an operation stay.
    #[inline(always)]
    pub fn is_native(&self, head: Head, mut results: impl Iterator<Item = Type>, sources: &[Operand]) -> bool {
        let (opcode, rules, result) = (head.opcode, self.rules, results.next().unwrap_or(Type::VOID));
        match family(opcode) {
            Family::Common => self.odd_source(opcode, sources).is_none(),
            Family::Regrouping => {
                let is_bits = |ty: Type| rules.is_legal(ty) && ty.lane() != Type::I1;
                opcode == Opcode::BITCAST && is_bits(result) && is_bits(sources[0].ty())
            }
            Family::Conversion => rules.is_native_conversion(opcode, sources[0].ty(), result),
            Family::Access => {
                let access = &self.func[AccessId::from_u32(head.aux)];
                self.is_native_access(opcode, key_type(opcode, result, sources), access)
            }
            Family::Atomic => rules.has_atomic(sources[0].ty().space(), opcode, result),
            Family::Bulk => false,
            Family::Division if sources[1].is_const() && !self.smallest && !result.is_vector() => false,
            _ => {
                let ty = key_type(opcode, result, sources);
                let is_held = |other: Type| other == ty || !other.is_vector() || rules.is_legal(other);
                rules.is_native(opcode, ty)
                    && (!ty.is_vector() || is_held(result) && sources.iter().all(|source| is_held(source.ty())))
                    && self.odd_source(opcode, sources).is_none()
                    && (opcode != Opcode::FREXP || results.all(|exponent| exponent.lane() == Type::I32))
                    && !(matches!(opcode, Opcode::FDIV | Opcode::SQRT) && self.may_approximate(head, sources))
            }
        }
    }

    /// A count, exponent or lane number that is not of the type that selection expects: its index, that type, and
    /// how it is extended.
    #[inline(always)]
    fn odd_source(&self, opcode: Opcode, sources: &[Operand]) -> Option<(usize, Type, Extension)> {
        let (index, ty, extension) = match opcode {
            Opcode::SHL | Opcode::LSHR | Opcode::ASHR => {
                let shifted = sources[0].ty();
                if sources[1].ty() == shifted && self.rules.is_legal(shifted) {
                    return None;
                }
                (1, count_type(shifted), Extension::Zero)
            }
            Opcode::LDEXP | Opcode::POWI => (1, sources[1].ty().with_lane(Type::I32), Extension::Sign),
            Opcode::EXTRACT_LANE | Opcode::READ_LANE | Opcode::SHUFFLE_LANES => (1, Type::I32, Extension::Zero),
            Opcode::INSERT_LANE => (2, Type::I32, Extension::Zero),
            Opcode::ALLOCA => (0, Type::I32, Extension::Zero),
            _ => return None,
        };
        (sources[index].ty() != ty).then_some((index, ty, extension))
    }

    fn fit_source(&mut self, opcode: Opcode, mut source: Operand, ty: Type, extension: Extension) -> Operand {
        if opcode == Opcode::LDEXP && source.ty().lane_bits() > ty.lane_bits() {
            // Past any float's range, yet short of overflowing where a C library adds the number's own exponent.
            source = self.clamp(source, i16::MIN.into(), i16::MAX.into());
        }
        self.resize(source, ty, extension)
    }

    /// `copy`, `freeze` and `select`, part by part.
    fn moving(&mut self, head: Head, ty: Type, sources: &[Operand]) -> Operand {
        let (condition, moved) = sources.split_at(usize::from(head.opcode == Opcode::SELECT));
        if head.opcode == Opcode::COPY {
            return moved[0];
        }
        let shape = self.shape(ty);
        if condition.iter().any(|condition| condition.ty().is_vector()) && !matches!(shape, Shape::Promoted(_)) {
            return self.lanewise(head, &[ty], sources)[0];
        }
        let again = |this: &mut Self, parts: &[Operand]| {
            let sources: Operands = condition.iter().chain(parts).copied().collect();
            this.op(head, parts[0].ty(), &sources)
        };
        match shape {
            Shape::Legal if ty.bits() == 32 => {
                let words: Operands = moved.iter().map(|&source| self.bitcast(source, Type::I32)).collect();
                let word = again(self, &words);
                self.bitcast(word, ty)
            }
            Shape::Legal => self.lanewise(head, &[ty], sources)[0],
            Shape::Promoted(_) => {
                // The upper bits of frozen poison are anything.
                let extension = if condition.is_empty() { Extension::Any } else { self.common_extension(moved) };
                let held: Operands = moved.iter().map(|&source| self.extended(source, extension)).collect();
                let held = again(self, &held);
                self.narrowed(ty, held, extension)
            }
            _ => {
                let (first, last) = (self.parts(moved[0]), self.parts(moved[moved.len() - 1]));
                let pairs = first.iter().zip(&last);
                let parts: Operands = pairs.map(|(&a, &b)| again(self, &[a, b][..moved.len()])).collect();
                self.compose(ty, &parts)
            }
        }
    }
}

/// The type of the count by which a value of type `shifted` is shifted.
pub(super) fn count_type(shifted: Type) -> Type {
    if shifted.lane_bits() > 32 && !shifted.is_vector() { Type::I32 } else { shifted }
}
