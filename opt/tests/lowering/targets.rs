//! Made-up targets, which between them take every way through the legaliser.

use lanec_ir::{
    Convention, Declaration, Error, FloatMode, FloatPredicate, Function, Head, Opcode as O, Result, Space, Type,
    eval::evaluate,
    generate::Settings,
    interpret::{Datum, OutsideCall},
};
use lanec_opt::legalise::{CompareHelpers, Helper, Legalise, Rules, Width};

const I32: Type = Type::I32;
const F32: Type = Type::F32;
const SPACES: [Space; 4] = [Space::FLAT, Space::GLOBAL, Space::LOCAL, Space::PRIVATE];
const APPROXIMATIONS: [O; 7] =
    [O::RCP_APPROX, O::RSQ_APPROX, O::SQRT_APPROX, O::EXP2_APPROX, O::LOG2_APPROX, O::SIN_TURNS, O::COS_TURNS];
const INTEGER_CONVERSIONS: [[O; 2]; 2] = [[O::UITOFP, O::SITOFP], [O::FPTOUI, O::FPTOSI]];

pub struct Target {
    pub rules: Rules,
    pub settings: Settings,
}

impl Target {
    pub fn legalise(&self, func: &mut Function, declaration: &Declaration) -> Result<()> {
        Legalise::default().run(func, declaration, &self.rules)?;
        func.all_insts().try_for_each(|inst| {
            let (opcode, is_legal) = (func.opcode(inst), |ty| self.rules.is_legal(ty));
            let types: Vec<Type> = func.operands(inst).iter().map(|operand| operand.ty()).collect();
            let is_allowed = match opcode {
                O::ZEXT | O::SEXT | O::TRUNC => true,
                O::PHI | O::SELECT => self.rules.is_native(opcode, types[0]) && types.iter().copied().all(is_legal),
                _ if (O::FPTRUNC..=O::SITOFP).contains(&opcode) => {
                    self.rules.is_native_conversion(opcode, types[1], types[0])
                }
                _ if lanec_ir::eval::is_lanewise(opcode) => self.rules.is_native(opcode, func.sources(inst)[0].ty()),
                _ => true,
            };
            is_allowed
                .then_some(())
                .ok_or_else(|| Error::invalid(func.origin(inst), format!("{opcode:?} {types:?} is left")))
        })
    }
}

fn convert_integers(rules: &mut Rules, floats: &[Type]) {
    rules.converts(&INTEGER_CONVERSIONS[0], &[I32], floats).converts(&INTEGER_CONVERSIONS[1], floats, &[I32]);
}

/// Registers of 16 to 64 bits, packed pairs, and fused multiplication.
pub fn rich_gpu() -> Target {
    let (pairs, floats) = ([Type::I16.vector(2), Type::F16.vector(2)], [Type::F16, F32, Type::F64]);
    let mut rules = Rules::new(&[&floats[..], &pairs, &[Type::I16, Type::I64]].concat());
    rules.native(&[O::ADD, O::SUB, O::MUL, O::AND, O::OR, O::XOR, O::SHL, O::LSHR], &[Type::I16, Type::I64, pairs[0]]);
    rules.native(&[O::ASHR, O::ICMP], &[Type::I64]).native(&[O::ADD_CARRY, O::SUB_BORROW, O::UMULH, O::FSHR], &[I32]);
    rules.native(&[O::SMIN, O::SMAX, O::UMIN, O::UMAX, O::CTLZ, O::BITREVERSE], &[I32]);
    rules.native(&[O::READ_FIRST_LANE, O::SHUFFLE_LANES, O::WAVE_REDUCE, O::WAVE_SCAN, O::WAVE_EXCLUSIVE_SCAN], &[I32]);
    rules.native(&[O::FADD, O::FMUL, O::FMA, O::FNEG, O::MINNUM, O::MAXNUM], &[&floats[..], &pairs[1..]].concat());
    rules.native(&[O::FCMP, O::FTRUNC, O::LDEXP], &floats).native(&APPROXIMATIONS, &[F32]);
    rules.native(&[O::RCP_APPROX, O::RSQ_APPROX], &[Type::F64]);
    rules.converts(&[O::FPEXT, O::FPTRUNC], &[F32], &floats).converts(&[O::FPEXT, O::FPTRUNC], &floats, &[F32]);
    convert_integers(&mut rules, &floats[1..]);
    let widths = [2, 4, 8, 12, 16].map(|bytes| Width::new(bytes, 1));
    rules.loads(&[Space::GLOBAL], &widths).stores(&[Space::GLOBAL], &widths);
    rules.atomics(&SPACES, &[O::CMPXCHG, O::ATOMIC_ADD, O::ATOMIC_XCHG], &[I32, Type::I64]);
    Target { rules, settings: Settings::AMDGPU }
}

/// Words, and as little else as will do.
pub fn bare_gpu() -> Target {
    let mut rules = Rules::new(&[F32]);
    rules.native(&[O::FADD, O::FMUL, O::FCMP], &[F32]).native(&APPROXIMATIONS, &[F32]);
    rules.atomics(&SPACES, &[O::CMPXCHG], &[I32]);
    convert_integers(&mut rules, &[F32]);
    Target { rules, settings: Settings::R600 }
}

/// The same, but it keeps denormals.
pub fn bare_gpu_with_denormals() -> Target {
    Target { settings: Settings { float_mode: FloatMode::empty(), ..Settings::R600 }, ..bare_gpu() }
}

fn helper(opcode: O) -> Helper {
    Helper { name: lanec_ir::Isa::GENERIC.info(opcode).name, convention: Convention::C }
}

fn cpu(types: &[Type]) -> Rules {
    let mut rules = Rules::new(types);
    let arithmetic = [O::FADD, O::FSUB, O::FMUL, O::FDIV, O::SQRT];
    for opcode in O::generic().filter(|it| arithmetic.contains(it) || (O::EXP..=O::TANH).contains(it) && *it != O::POWI)
    {
        rules.helper(opcode, F32, helper(opcode)).helper(opcode, Type::F64, helper(opcode));
    }
    let [equal, less, less_or_equal, unordered] =
        ["oeq", "olt", "ole", "uno"].map(|name| Helper { name, convention: Convention::C });
    let comparisons = CompareHelpers { equal, less, less_or_equal, unordered };
    rules.compare_helpers(F32, comparisons).compare_helpers(Type::F64, comparisons);
    rules.native(&[O::UDIV, O::SDIV, O::UMUL_WIDE, O::SMUL_WIDE, O::UADD_OVERFLOW, O::CTLZ], &[I32]);
    rules.atomics(&SPACES, &[O::CMPXCHG], &[Type::I8, Type::I16, I32]);
    rules
}

/// No floats at all, and jump tables.
pub fn soft_cpu() -> Target {
    let mut rules = cpu(&[]);
    rules.native(&[O::SHL, O::ICMP], &[Type::I64]).divide_helper(O::SDIV, Type::I64, helper(O::SDIV));
    rules.least_table_cases = Some(3);
    Target { rules, settings: Settings::CPU }
}

/// Vectors of 128 bits with predicates.
pub fn vector_cpu() -> Target {
    let integers = [Type::I8.vector(16), Type::I16.vector(8), I32.vector(4)];
    let (floats, predicates) = ([Type::F16.vector(8), F32.vector(4)], integers.map(|ty| ty.with_lane(Type::I1)));
    let vectors = [&integers[..], &floats].concat();
    let mut rules = cpu(&[&vectors[..], &predicates, &[Type::F16, F32, Type::F64]].concat());
    rules.promote(&[Type::I8.vector(4), Type::I16.vector(4)], integers[2]).promote(&[Type::I8.vector(8)], integers[1]);
    rules.native(&[O::ADD, O::SUB, O::MUL, O::SHL, O::LSHR, O::ASHR, O::ICMP, O::SMAX, O::UMIN, O::REDUCE], &integers);
    rules.native(&[O::AND, O::OR, O::XOR], &[integers, predicates].concat());
    rules.native(&[O::SELECT, O::SPLAT, O::SHUFFLE, O::LOAD, O::STORE, O::MASKED_LOAD, O::MASKED_STORE], &vectors);
    rules.native(&[O::FADD, O::FMUL, O::FNEG, O::FCMP], &[&floats[..], &[Type::F16, F32]].concat());
    convert_integers(&mut rules, &[F32]);
    let widths = [Width::new(8, 4), Width::new(4, 1), Width::new(2, 1)];
    rules.loads(&SPACES, &widths).stores(&SPACES, &widths).floats_need_alignment = true;
    Target { rules, settings: Settings::CPU }
}

/// Runs a helper, which is named after its opcode or its predicate.
pub fn run_helper(call: OutsideCall<'_>) -> Option<Result<Vec<Datum>>> {
    let sources: Option<Vec<_>> = call.arguments.iter().map(|argument| argument.lanes[0].clone()).collect();
    let run = |head: Head, ty: Type, result: Type| {
        let number = sources.as_ref().and_then(|sources| evaluate(head, sources, &[ty], FloatMode::empty()).ok());
        Datum { ty: result, lanes: [number.map(|(number, _)| number.resized(result))].into() }
    };
    if let Some(predicate) = FloatPredicate::from_name(call.name) {
        return Some(Ok(vec![run(O::FCMP.with_aux(predicate as u32), Type::I1, I32)]));
    }
    let opcode = O::generic().find(|&opcode| helper(opcode).name == call.name)?;
    Some(Ok([opcode, O::SREM].iter().zip(call.results).map(|(&opcode, &ty)| run(opcode.into(), ty, ty)).collect()))
}
