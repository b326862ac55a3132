//! What the shared legaliser may leave for selection, and the run-time helpers for the rest.

use lanec_ir::{Convention, IntPredicate, Opcode as O, Space, Type};
use lanec_opt::legalise::{CompareHelpers, Helper, Operation, Rules, Width};

use crate::mve;
use crate::subtarget::{Features, Goal, Subtarget};

/// A helper of the run-time ABI, which takes floats in core registers whatever the convention.
const fn aeabi(name: &'static str) -> Helper {
    Helper { name, convention: Convention::Aapcs }
}

/// A function of the C library.
const fn library(name: &'static str) -> Helper {
    Helper { name, convention: Convention::C }
}

/// An operation, and its helpers for `f32` and `f64`.
macro_rules! float_helpers {
    (aeabi: $($opcode:ident $name:literal),*) => {
        &[$((O::$opcode, [aeabi(concat!("__aeabi_f", $name)), aeabi(concat!("__aeabi_d", $name))])),*]
    };
    (library: $($opcode:ident $name:literal),*) => {
        &[$((O::$opcode, [library(concat!($name, "f")), library($name)])),*]
    };
}

const ARITHMETIC: &[(O, [Helper; 2])] = float_helpers!(aeabi: FADD "add", FSUB "sub", FMUL "mul", FDIV "div");

#[rustfmt::skip]
const MATHEMATICS: &[(O, [Helper; 2])] = float_helpers!(library:
    FREM "fmod", FMA "fma", SQRT "sqrt", MINNUM "fmin", MAXNUM "fmax", FLOOR "floor", CEIL "ceil", FTRUNC "trunc",
    RINT "rint", ROUND "round", LDEXP "ldexp", EXP "exp", EXP2 "exp2", EXP10 "exp10", LOG "log", LOG2 "log2",
    LOG10 "log10", POW "pow", SIN "sin", COS "cos", TAN "tan", ASIN "asin", ACOS "acos", ATAN "atan", ATAN2 "atan2",
    SINH "sinh", COSH "cosh", TANH "tanh"
);

#[rustfmt::skip]
const CONVERSIONS: &[(O, Type, Type, &str)] = &[
    (O::FPTOSI, Type::F32, Type::I32, "__aeabi_f2iz"), (O::FPTOUI, Type::F32, Type::I32, "__aeabi_f2uiz"),
    (O::FPTOSI, Type::F64, Type::I32, "__aeabi_d2iz"), (O::FPTOUI, Type::F64, Type::I32, "__aeabi_d2uiz"),
    (O::FPTOSI, Type::F32, Type::I64, "__aeabi_f2lz"), (O::FPTOUI, Type::F32, Type::I64, "__aeabi_f2ulz"),
    (O::FPTOSI, Type::F64, Type::I64, "__aeabi_d2lz"), (O::FPTOUI, Type::F64, Type::I64, "__aeabi_d2ulz"),
    (O::SITOFP, Type::I32, Type::F32, "__aeabi_i2f"), (O::UITOFP, Type::I32, Type::F32, "__aeabi_ui2f"),
    (O::SITOFP, Type::I32, Type::F64, "__aeabi_i2d"), (O::UITOFP, Type::I32, Type::F64, "__aeabi_ui2d"),
    (O::SITOFP, Type::I64, Type::F32, "__aeabi_l2f"), (O::UITOFP, Type::I64, Type::F32, "__aeabi_ul2f"),
    (O::SITOFP, Type::I64, Type::F64, "__aeabi_l2d"), (O::UITOFP, Type::I64, Type::F64, "__aeabi_ul2d"),
    (O::FPEXT, Type::F32, Type::F64, "__aeabi_f2d"), (O::FPTRUNC, Type::F64, Type::F32, "__aeabi_d2f"),
    (O::FPEXT, Type::F16, Type::F32, "__aeabi_h2f"), (O::FPTRUNC, Type::F32, Type::F16, "__aeabi_f2h"),
    (O::FPTRUNC, Type::F64, Type::F16, "__aeabi_d2h"),
];

macro_rules! compare_helpers {
    ($letter:literal) => {
        CompareHelpers {
            equal: aeabi(concat!("__aeabi_", $letter, "cmpeq")),
            less: aeabi(concat!("__aeabi_", $letter, "cmplt")),
            less_or_equal: aeabi(concat!("__aeabi_", $letter, "cmple")),
            unordered: aeabi(concat!("__aeabi_", $letter, "cmpun")),
        }
    };
}

/// The legaliser's rules for `subtarget`. They depend only on its features and its goal.
pub fn legal_rules(subtarget: &Subtarget) -> Rules {
    let kinds =
        [(Features::FP16, Type::F16), (Features::FP32, Type::F32), (Features::FP32 | Features::FP64, Type::F64)];
    let floats: Vec<Type> = kinds.into_iter().filter(|kind| subtarget.has(kind.0)).map(|kind| kind.1).collect();
    let mut rules = Rules::new(&floats.iter().copied().chain(mve::legal_types(subtarget)).collect::<Vec<_>>());
    mve::add_rules(&mut rules, subtarget);
    integers(&mut rules, subtarget);
    floating_point(&mut rules, &floats);
    memory(&mut rules, subtarget);
    rules.least_table_cases = (!subtarget.has(Features::EXECUTE_ONLY)).then_some(4);
    let has_mve = subtarget.has(Features::MVE);
    rules.keep_if(move |func, operation| is_selectable(operation, has_mve) || has_mve && mve::keeps(func, operation));
    rules
}

fn integers(rules: &mut Rules, subtarget: &Subtarget) {
    let word = [Type::I32];
    rules.native(&[O::UMULH, O::SMULH, O::UMUL_WIDE, O::SMUL_WIDE, O::UDIV, O::SDIV], &word);
    rules.native(&[O::SMIN, O::SMAX, O::UMIN, O::UMAX, O::ABS, O::CTLZ, O::CTTZ, O::BSWAP, O::BITREVERSE], &word);
    rules.native(
        &[O::UADD_OVERFLOW, O::SADD_OVERFLOW, O::USUB_OVERFLOW, O::SSUB_OVERFLOW, O::ADD_CARRY, O::SUB_BORROW],
        &word,
    );
    if subtarget.has(Features::DSP) {
        rules.native(&[O::SADD_SAT, O::SSUB_SAT], &word);
    }
    rules.divide_helper(O::UDIV, Type::I64, aeabi("__aeabi_uldivmod"));
    rules.divide_helper(O::SDIV, Type::I64, aeabi("__aeabi_ldivmod"));
}

/// The cases of an operation that selection does better than the legaliser's expansion.
fn is_selectable(operation: Operation, has_long_shifts: bool) -> bool {
    match (operation.head.opcode, operation.sources) {
        (O::FSHL | O::FSHR, &[high, low, count]) => high.ty() == Type::I32 && (high == low || count.is_const()),
        (O::SHL | O::LSHR | O::ASHR, &[source, count]) => {
            has_long_shifts && source.ty() == Type::I64 && count.as_const().is_none_or(|count| (1..32).contains(&count))
        }
        (O::ICMP, &[left, right]) => {
            let predicate = IntPredicate::from_aux(operation.head.aux);
            let tests_sign = matches!(
                (predicate, right.as_signed()),
                (IntPredicate::Slt | IntPredicate::Sge, Some(0)) | (IntPredicate::Sgt | IntPredicate::Sle, Some(-1))
            );
            left.ty() == Type::I64 && !predicate.is_equality() && !tests_sign
        }
        _ => false,
    }
}

fn floating_point(rules: &mut Rules, floats: &[Type]) {
    rules.native(&[O::FADD, O::FSUB, O::FMUL, O::FDIV, O::FMA, O::FMULADD, O::FNEG, O::FABS, O::SQRT, O::FCMP], floats);
    rules.native(&[O::MINNUM, O::MAXNUM, O::FLOOR, O::CEIL, O::FTRUNC, O::RINT, O::ROUND], floats);
    rules.converts(&[O::SITOFP, O::UITOFP], &[Type::I32], floats);
    rules.converts(&[O::FPTOSI, O::FPTOUI, O::FPTOSI_SAT, O::FPTOUI_SAT], floats, &[Type::I32]);
    for &wide in floats.iter().filter(|&&ty| ty != Type::F16) {
        let narrower = &[Type::F16, Type::F32][..if wide == Type::F64 { 2 } else { 1 }];
        rules.converts(&[O::FPEXT], narrower, &[wide]).converts(&[O::FPTRUNC], &[wide], narrower);
    }
    let powers = [(O::POWI, [library("__powisf2"), library("__powidf2")])];
    for &(opcode, [single, double]) in ARITHMETIC.iter().chain(MATHEMATICS).chain(&powers) {
        rules.helper(opcode, Type::F32, single).helper(opcode, Type::F64, double);
    }
    for &(opcode, from, to, name) in CONVERSIONS {
        rules.conversion_helper(opcode, from, to, aeabi(name));
    }
    rules.compare_helpers(Type::F32, compare_helpers!("f")).compare_helpers(Type::F64, compare_helpers!("d"));
}

fn memory(rules: &mut Rules, subtarget: &Subtarget) {
    let align = |bytes| if subtarget.has(Features::STRICT_ALIGN) { bytes } else { 1 };
    let widths = [Width::new(8, 4), Width::new(4, align(4)), Width::new(2, align(2))];
    rules.loads(&[Space::FLAT], &widths).stores(&[Space::FLAT], &widths);
    rules.native(&[O::MEMCPY, O::MEMMOVE, O::MEMSET], &[Type::I8]);
    rules.floats_need_alignment = true;
    rules.inline_stores = if subtarget.goal == Goal::Speed { 8 } else { 4 };
}
