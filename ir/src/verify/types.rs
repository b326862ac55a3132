//! Checks the operands of generic opcodes.

use super::{Check, require};
use crate::{AuxKind, Effects, Function, Inst, Module, Opcode, Operand, Ordering, Param, Type};

/// What the letters of one instruction's [signature](Opcode::signature) have stood for so far.
#[derive(Default)]
struct Bindings {
    ty: Option<Type>,
    lane: Option<Type>,
    /// The number of lanes, as that many `i1`.
    shape: Option<Type>,
}

fn bind(bound: &mut Option<Type>, ty: Type) -> bool {
    *bound.get_or_insert(ty) == ty
}

impl Bindings {
    fn fits(&mut self, letter: u8, operand: Operand) -> bool {
        let ty = operand.ty();
        let is_of_kind = match letter.to_ascii_lowercase() {
            _ if letter == b'B' || ty == Type::VOID => return letter == b'B' && operand.as_block().is_some(),
            b'i' | b'n' | b'k' => ty.is_int(),
            b'f' => ty.is_float(),
            b'p' | b'a' => ty.is_pointer(),
            b'b' | b'c' => ty.lane() == Type::I1,
            b'v' => ty.is_vector(),
            _ => true,
        };
        is_of_kind
            && match letter {
                b'?' => true,
                b'n' | b'a' => !ty.is_vector(),
                b'k' => ty == Type::I32 && operand.is_const(),
                b'c' if !ty.is_vector() => true,
                b'L' => bind(&mut self.lane, ty),
                b'a'..=b'z' => bind(&mut self.shape, ty.with_lane(Type::I1)),
                _ => {
                    bind(&mut self.ty, ty)
                        && bind(&mut self.lane, ty.lane())
                        && bind(&mut self.shape, ty.with_lane(Type::I1))
                }
            }
    }

    fn all_fit(&mut self, letters: &str, operands: &[Operand]) -> Check {
        let fixed = letters.trim_end_matches('*').as_bytes();
        let count_fits = operands.len() == fixed.len() || letters.ends_with('*') && operands.len() > fixed.len();
        require(count_fits, "wrong number of operands")?;
        require(fixed.iter().zip(operands).all(|(&letter, &operand)| self.fits(letter, operand)), "type mismatch")
    }
}

fn has_types(operands: &[Operand], params: &[Param]) -> bool {
    operands.iter().map(|operand| operand.ty()).eq(params.iter().map(|param| param.ty))
}

pub(super) fn generic(func: &Function, module: &Module, inst: Inst) -> Check {
    let (opcode, sources, results) = (func.opcode(inst), func.sources(inst), func.results(inst));
    let is_typed = |operand: &Operand| operand.ty() != Type::VOID || operand.as_block().is_some();
    require(func.operands(inst).iter().all(is_typed), "generic code has no absent operands")?;
    let Some((takes, gives)) = opcode.signature().and_then(|signature| signature.split_once('>')) else {
        return Ok(());
    };
    let mut bindings = Bindings::default();
    bindings.all_fit(takes, sources)?;
    bindings.all_fit(gives, results)?;

    let own = module.declaration(func.symbol).map(|function| &function.signature);
    let bits = |operands: &[Operand]| operands.iter().map(|operand| u64::from(operand.ty().bits())).sum::<u64>();
    let (from, to) =
        (sources.first().map_or(Type::VOID, |it| it.ty()), results.first().map_or(Type::VOID, |it| it.ty()));
    let fits = match opcode {
        Opcode::SPILL | Opcode::RELOAD | Opcode::PARALLEL_COPY => return Err("this opcode belongs to machine code"),
        Opcode::PARAMS => own.is_none_or(|own| has_types(results, &own.params)),
        Opcode::RETURN => own.is_none_or(|own| has_types(sources, &own.results)),
        Opcode::CALL | Opcode::ASM => {
            let (site, is_asm) = (&func[func[inst].call()], opcode == Opcode::ASM);
            has_types(&sources[usize::from(!is_asm)..], &site.signature.params)
                && has_types(results, &site.signature.results)
                && site.asm.is_some() == is_asm
        }
        Opcode::PHI | Opcode::COPY => sources.iter().all(|source| source.ty() == to),
        Opcode::BUILD | Opcode::SPLIT | Opcode::BITCAST => bits(sources) == bits(results),
        Opcode::TRUNC | Opcode::FPTRUNC => to.lane_bits() < from.lane_bits(),
        Opcode::ZEXT | Opcode::SEXT | Opcode::FPEXT => to.lane_bits() > from.lane_bits(),
        Opcode::PTR_ADD => sources[1].ty() == from.as_int(),
        Opcode::ICMP => !from.is_float(),
        Opcode::BRANCH => from == Type::I1,
        Opcode::BSWAP => from.lane_bits().is_multiple_of(16),
        Opcode::UDOT4 | Opcode::SDOT4 => from.lane() == Type::I32,
        Opcode::ACTIVE_LANE_MASK => to.is_vector() && to.lane() == Type::I1 && sources[1].ty() == from,
        Opcode::LOCAL_ID | Opcode::GROUP_ID | Opcode::GROUP_SIZE | Opcode::GROUP_COUNT | Opcode::GLOBAL_SIZE => {
            to == Type::I32 && sources[0].as_const() < Some(3)
        }
        Opcode::LANE_ID | Opcode::WAVE_SIZE => to == Type::I32,
        Opcode::BALLOT => from == Type::I1 && matches!(to, Type::I32 | Type::I64),
        Opcode::WAVE_REDUCE => sources[1].as_const().is_some_and(|cluster| cluster.count_ones() <= 1),
        Opcode::POWI => sources[1].ty().bits() <= i32::BITS,
        Opcode::CMPXCHG => !to.is_vector(),
        Opcode::MEMSET => sources[1].ty().bits() >= u8::BITS,
        Opcode::SHUFFLE => {
            let is_index = |index: &Operand| {
                let is_inside = index.as_const().is_some_and(|at| at < u64::from(from.lanes()) * 2);
                index.is_undef() || index.ty() == Type::I32 && is_inside
            };
            to.is_vector()
                && to.lane() == from.lane()
                && sources.len() == to.lanes() as usize + 2
                && sources[2..].iter().all(is_index)
        }
        Opcode::SWITCH => {
            let (cases, rest) = sources[2..].as_chunks();
            rest.is_empty()
                && cases
                    .iter()
                    .all(|[case, target]| case.is_const() && case.ty() == from && target.as_block().is_some())
        }
        _ => true,
    };
    require(fits, "type mismatch")?;
    if func.info(inst).aux == AuxKind::Opcode {
        require(can_combine(func[inst].combiner(), to), "lanes are combined by a commutative operation on their type")?;
    }
    require(has_own_size_if_atomic(func, inst), "an atomic access has the size of its value, a power of two")
}

fn can_combine(opcode: Opcode, ty: Type) -> bool {
    let takes_type = match opcode.signature() {
        Some("II>I") => ty.is_int(),
        Some("FF>F") => ty.is_float(),
        _ => false,
    };
    takes_type && opcode.generic_info().effects.contains(Effects::COMMUTATIVE)
}

/// Targets choose an atomic instruction by the size that the access states.
fn has_own_size_if_atomic(func: &Function, inst: Inst) -> bool {
    let is_ordered = || func.accesses_of(inst)[0].ordering != Ordering::NotAtomic;
    let value = match func.opcode(inst) {
        Opcode::LOAD if is_ordered() => func.results(inst)[0],
        Opcode::STORE if is_ordered() => func.sources(inst)[1],
        opcode if opcode.is_atomic_update() || opcode == Opcode::CMPXCHG => func.sources(inst)[1],
        _ => return true,
    };
    let size = func.accesses_of(inst)[0].size;
    size.is_power_of_two() && size.checked_mul(u8::BITS) == Some(value.ty().bits())
}

/// The generic opcodes that machine code keeps: those that only move values and control.
pub(super) fn machine(func: &Function, inst: Inst) -> Check {
    let (sources, results) = (func.sources(inst), func.results(inst));
    let size = |operand: &Operand| {
        let class = func.isa.class(operand.ty())?;
        Some(u32::from(class.size) * u32::from(func.isa.banks[usize::from(class.bank.0)].unit_bytes))
    };
    let total = |operands: &[Operand]| operands.iter().map(size).sum::<Option<u32>>();
    let fits = match func.opcode(inst) {
        Opcode::PARAMS => sources.is_empty(),
        Opcode::PHI => total(results).is_some(),
        Opcode::COPY => sources.len() == 1 && results.len() == 1 && total(results).is_some(),
        Opcode::PARALLEL_COPY => sources.len() == results.len(),
        Opcode::BUILD => results.len() == 1 && total(sources).is_none_or(|size| Some(size) == total(results)),
        Opcode::SPLIT => sources.len() == 1 && total(sources).is_none_or(|size| Some(size) == total(results)),
        Opcode::SPILL => results.is_empty() && sources.len() >= 2,
        Opcode::RELOAD => results.len() == 1 && !sources.is_empty(),
        Opcode::JUMP => results.is_empty() && matches!(sources, [target] if target.as_block().is_some()),
        Opcode::BRANCH => {
            matches!(sources, [_, then, otherwise] if then.as_block().and(otherwise.as_block()).is_some())
        }
        Opcode::UNREACHABLE | Opcode::RETURN | Opcode::CALL | Opcode::ASM => true,
        _ => return Err("this opcode belongs to generic code"),
    };
    require(fits, "the operands do not match in number or size")
}
