//! The intrinsics by name.

use lanec_ir::{Effects, Flags, Isa, Opcode};

/// How an intrinsic is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Intrinsic {
    /// It means nothing to a back end, and its arguments are not even read.
    Ignored,
    /// It gives its first argument.
    Identity,
    /// A generic opcode with the same sources and results.
    Same(Opcode),
    /// The same, but for a last argument that says whether the flag is set.
    Flagged(Opcode, Flags),
    /// A query of the launch, in this dimension.
    Launch(Opcode, u8),
    /// A query of the frame at a depth, which must be 0.
    Frame(Opcode),
    Reduce(Opcode),
    ReduceInOrder(Opcode),
    /// A block copy or fill.
    Block(Opcode),
    /// A masked load, store, gather or scatter.
    Masked(Opcode),
    Lifetime(Opcode),
    /// Rounds a float with this opcode, and converts it to an integer.
    RoundToInt(Opcode),
    Compare {
        signed: bool,
    },
    Multiply24 {
        signed: bool,
    },
    Prefetch,
    PointerMask,
    VaCopy,
    FromHalf,
    ToHalf,
    SinCos,
    IsConstant,
    ObjectSize,
    TestLoopCount,
    FirstTrueLane,
    Reverse,
    WaveBarrier,
    LeadingSignBits,
    /// Reads or writes the register that its first argument, which is metadata, names.
    NamedRegister,
    /// One that only the target's instruction set may know.
    Target,
}

/// `name`, and then `name` without each of its type suffixes in turn.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    let is_type = |suffix: &str| {
        let numbered = ["i", "f", "bf", "p", "v", "a"].iter().filter_map(|kind| suffix.strip_prefix(kind));
        numbered.into_iter().any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
            || matches!(suffix, "half" | "bfloat" | "float" | "double")
            || suffix.starts_with("sl_")
    };
    std::iter::successors(Some(name), move |name| {
        name.rsplit_once('.').filter(|(_, last)| is_type(last)).map(|(stem, _)| stem)
    })
}

impl Intrinsic {
    /// The intrinsic that a function called `name` is, if it is one.
    pub fn from_symbol(name: &[u8]) -> Option<Self> {
        Some(
            stems(str::from_utf8(name.strip_prefix(b"llvm.")?).ok()?).find_map(Self::from_stem).unwrap_or(Self::Target),
        )
    }

    fn from_stem(stem: &str) -> Option<Self> {
        if let Some(rest) = stem.strip_prefix("amdgcn.").or_else(|| stem.strip_prefix("r600.")) {
            return Self::of_gpu(rest);
        }
        if let Some(rest) = stem.strip_prefix("vector.reduce.") {
            return Self::reduction(rest);
        }
        Some(match stem {
            "assume"
            | "dbg.value"
            | "dbg.declare"
            | "dbg.label"
            | "dbg.assign"
            | "dbg.addr"
            | "donothing"
            | "experimental.noalias.scope.decl"
            | "sideeffect"
            | "pseudoprobe"
            | "va_end"
            | "var.annotation"
            | "invariant.start"
            | "invariant.end"
            | "fake.use"
            | "set.loop.iterations" => Self::Ignored,
            "expect"
            | "expect.with.probability"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "start.loop.iterations" => Self::Identity,
            "abs" => Self::Flagged(Opcode::ABS, Flags::NSW),
            "ctlz" => Self::Flagged(Opcode::CTLZ, Flags::NONZERO),
            "cttz" => Self::Flagged(Opcode::CTTZ, Flags::NONZERO),
            "returnaddress" => Self::Frame(Opcode::RETURN_ADDRESS),
            "frameaddress" => Self::Frame(Opcode::FRAME_ADDRESS),
            "memcpy" | "memcpy.inline" => Self::Block(Opcode::MEMCPY),
            "memmove" => Self::Block(Opcode::MEMMOVE),
            "memset" | "memset.inline" => Self::Block(Opcode::MEMSET),
            "masked.load" => Self::Masked(Opcode::MASKED_LOAD),
            "masked.store" => Self::Masked(Opcode::MASKED_STORE),
            "masked.gather" => Self::Masked(Opcode::GATHER),
            "masked.scatter" => Self::Masked(Opcode::SCATTER),
            "lifetime.start" => Self::Lifetime(Opcode::LIFETIME_START),
            "lifetime.end" => Self::Lifetime(Opcode::LIFETIME_END),
            "lround" | "llround" => Self::RoundToInt(Opcode::ROUND),
            "lrint" | "llrint" => Self::RoundToInt(Opcode::RINT),
            "scmp" | "ucmp" => Self::Compare { signed: stem == "scmp" },
            "arm.cls" | "arm.cls64" => Self::LeadingSignBits,
            "read_register" | "read_volatile_register" | "write_register" => Self::NamedRegister,
            "prefetch" => Self::Prefetch,
            "ptrmask" => Self::PointerMask,
            "va_copy" => Self::VaCopy,
            "convert.from.fp16" => Self::FromHalf,
            "convert.to.fp16" => Self::ToHalf,
            "sincos" => Self::SinCos,
            "is.constant" => Self::IsConstant,
            "objectsize" => Self::ObjectSize,
            "test.start.loop.iterations" => Self::TestLoopCount,
            "experimental.cttz.elts" => Self::FirstTrueLane,
            "vector.reverse" | "experimental.vector.reverse" => Self::Reverse,
            _ => Self::Same(same_opcode(stem)?),
        })
    }

    fn reduction(operation: &str) -> Option<Self> {
        Some(Self::Reduce(match operation {
            "fadd" => return Some(Self::ReduceInOrder(Opcode::FADD)),
            "fmul" => return Some(Self::ReduceInOrder(Opcode::FMUL)),
            "add" => Opcode::ADD,
            "mul" => Opcode::MUL,
            "and" => Opcode::AND,
            "or" => Opcode::OR,
            "xor" => Opcode::XOR,
            "smin" => Opcode::SMIN,
            "smax" => Opcode::SMAX,
            "umin" => Opcode::UMIN,
            "umax" => Opcode::UMAX,
            "fmin" => Opcode::MINNUM,
            "fmax" => Opcode::MAXNUM,
            "fminimum" => Opcode::MINIMUM,
            "fmaximum" => Opcode::MAXIMUM,
            _ => return None,
        }))
    }

    fn of_gpu(name: &str) -> Option<Self> {
        if let Some((query, axis @ ("x" | "y" | "z"))) = name.rsplit_once('.') {
            let opcode = match query {
                "workitem.id" | "read.tidig" => Opcode::LOCAL_ID,
                "workgroup.id" | "read.tgid" => Opcode::GROUP_ID,
                "read.local.size" => Opcode::GROUP_SIZE,
                "read.ngroups" => Opcode::GROUP_COUNT,
                "read.global.size" => Opcode::GLOBAL_SIZE,
                _ => return None,
            };
            return Some(Self::Launch(opcode, axis.as_bytes()[0] - b'x'));
        }
        Some(Self::Same(match name {
            "sched.barrier" | "sched.group.barrier" | "iglp.opt" | "s.setprio" => return Some(Self::Ignored),
            "mul.u24" | "mul.i24" => return Some(Self::Multiply24 { signed: name == "mul.i24" }),
            "wave.barrier" => return Some(Self::WaveBarrier),
            "dispatch.ptr" => Opcode::DISPATCH_PTR,
            "kernarg.segment.ptr" => Opcode::KERNEL_ARGS_PTR,
            "implicitarg.ptr" => Opcode::IMPLICIT_ARGS_PTR,
            "s.barrier" | "group.barrier" => Opcode::BARRIER,
            "rcp" => Opcode::RCP_APPROX,
            "rsq" | "recipsqrt.ieee" => Opcode::RSQ_APPROX,
            "sqrt" => Opcode::SQRT_APPROX,
            "exp2" => Opcode::EXP2_APPROX,
            "log" => Opcode::LOG2_APPROX,
            "sin" => Opcode::SIN_TURNS,
            "cos" => Opcode::COS_TURNS,
            "fract" => Opcode::FRACT,
            "ldexp" => Opcode::LDEXP,
            "wavefrontsize" => Opcode::WAVE_SIZE,
            "ballot" => Opcode::BALLOT,
            "readfirstlane" => Opcode::READ_FIRST_LANE,
            "readlane" => Opcode::READ_LANE,
            _ => return None,
        }))
    }
}

fn same_opcode(stem: &str) -> Option<Opcode> {
    Some(match stem {
        "fshl" => Opcode::FSHL,
        "fshr" => Opcode::FSHR,
        "smin" => Opcode::SMIN,
        "smax" => Opcode::SMAX,
        "umin" => Opcode::UMIN,
        "umax" => Opcode::UMAX,
        "uadd.sat" => Opcode::UADD_SAT,
        "sadd.sat" => Opcode::SADD_SAT,
        "usub.sat" => Opcode::USUB_SAT,
        "ssub.sat" => Opcode::SSUB_SAT,
        "ushl.sat" => Opcode::USHL_SAT,
        "sshl.sat" => Opcode::SSHL_SAT,
        "uadd.with.overflow" => Opcode::UADD_OVERFLOW,
        "sadd.with.overflow" => Opcode::SADD_OVERFLOW,
        "usub.with.overflow" => Opcode::USUB_OVERFLOW,
        "ssub.with.overflow" => Opcode::SSUB_OVERFLOW,
        "umul.with.overflow" => Opcode::UMUL_OVERFLOW,
        "smul.with.overflow" => Opcode::SMUL_OVERFLOW,
        "loop.decrement.reg" => Opcode::SUB,
        "ctpop" => Opcode::CTPOP,
        "bswap" => Opcode::BSWAP,
        "bitreverse" => Opcode::BITREVERSE,
        "fma" => Opcode::FMA,
        "fmuladd" => Opcode::FMULADD,
        "fabs" => Opcode::FABS,
        "copysign" => Opcode::COPYSIGN,
        "sqrt" => Opcode::SQRT,
        "minnum" => Opcode::MINNUM,
        "maxnum" => Opcode::MAXNUM,
        "minimum" => Opcode::MINIMUM,
        "maximum" => Opcode::MAXIMUM,
        "minimumnum" => Opcode::MINIMUMNUM,
        "maximumnum" => Opcode::MAXIMUMNUM,
        "floor" => Opcode::FLOOR,
        "ceil" => Opcode::CEIL,
        "trunc" => Opcode::FTRUNC,
        "rint" | "nearbyint" | "roundeven" => Opcode::RINT,
        "round" => Opcode::ROUND,
        "canonicalize" => Opcode::CANONICALIZE,
        "ldexp" => Opcode::LDEXP,
        "frexp" => Opcode::FREXP,
        "exp" => Opcode::EXP,
        "exp2" => Opcode::EXP2,
        "exp10" => Opcode::EXP10,
        "log" => Opcode::LOG,
        "log2" => Opcode::LOG2,
        "log10" => Opcode::LOG10,
        "pow" => Opcode::POW,
        "powi" => Opcode::POWI,
        "sin" => Opcode::SIN,
        "cos" => Opcode::COS,
        "tan" => Opcode::TAN,
        "asin" => Opcode::ASIN,
        "acos" => Opcode::ACOS,
        "atan" => Opcode::ATAN,
        "atan2" => Opcode::ATAN2,
        "sinh" => Opcode::SINH,
        "cosh" => Opcode::COSH,
        "tanh" => Opcode::TANH,
        "is.fpclass" => Opcode::FCLASS,
        "fptoui.sat" => Opcode::FPTOUI_SAT,
        "fptosi.sat" => Opcode::FPTOSI_SAT,
        "get.active.lane.mask" => Opcode::ACTIVE_LANE_MASK,
        "trap" | "debugtrap" => Opcode::TRAP,
        "stacksave" => Opcode::STACK_SAVE,
        "stackrestore" => Opcode::STACK_RESTORE,
        "va_start" => Opcode::VA_START,
        _ => return None,
    })
}

/// The intrinsics of the instruction set that was last asked about, sorted by name.
#[derive(Debug, Default)]
pub(super) struct TargetIntrinsics {
    isa: Option<&'static Isa>,
    rows: Vec<(&'static str, Opcode)>,
}

impl TargetIntrinsics {
    /// The opcode of `isa` for the intrinsic called `llvm.` and then `name`.
    pub fn find(&mut self, isa: &'static Isa, name: &str) -> Option<Opcode> {
        if !self.isa.replace(isa).is_some_and(|last| std::ptr::eq(last, isa)) {
            let rows = isa.target_opcodes().filter(|(_, info)| info.effects.contains(Effects::INTRINSIC));
            self.rows = rows.map(|(opcode, info)| (info.name.trim_start_matches("llvm."), opcode)).collect();
            self.rows.sort_unstable();
        }
        let index = stems(name).find_map(|stem| self.rows.binary_search_by_key(&stem, |row| row.0).ok())?;
        Some(self.rows[index].1)
    }
}
