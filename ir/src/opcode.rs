//! The generic opcodes, each stated once. Their meaning is that of LLVM's operations of the same name.

use crate::{AuxKind, Effects, OpInfo};
use std::fmt;

/// What an instruction does: a generic operation, or a row of the function's [`Isa`](crate::Isa).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(u16);

impl Opcode {
    /// Generic opcodes are numbered below this.
    pub const GENERIC_BOUND: u16 = 256;

    /// The opcode of row `index` of [`Isa::opcodes`](crate::Isa::opcodes).
    #[inline]
    pub const fn target(index: u16) -> Self {
        Self(Self::GENERIC_BOUND + index)
    }

    /// The plain operation that this atomic update applies to the old value and its operand, if one does it all.
    pub fn atomic_operation(self) -> Option<Self> {
        Some(match self {
            Self::ATOMIC_ADD => Self::ADD,
            Self::ATOMIC_SUB => Self::SUB,
            Self::ATOMIC_AND => Self::AND,
            Self::ATOMIC_OR => Self::OR,
            Self::ATOMIC_XOR => Self::XOR,
            Self::ATOMIC_SMIN => Self::SMIN,
            Self::ATOMIC_SMAX => Self::SMAX,
            Self::ATOMIC_UMIN => Self::UMIN,
            Self::ATOMIC_UMAX => Self::UMAX,
            Self::ATOMIC_FADD => Self::FADD,
            Self::ATOMIC_FSUB => Self::FSUB,
            Self::ATOMIC_FMIN => Self::MINNUM,
            Self::ATOMIC_FMAX => Self::MAXNUM,
            _ => return None,
        })
    }

    /// Its row in [`Isa::opcodes`](crate::Isa::opcodes), unless it is generic.
    #[inline]
    pub const fn target_index(self) -> Option<usize> {
        if self.is_generic() { None } else { Some((self.0 - Self::GENERIC_BOUND) as usize) }
    }

    /// Whether every instruction set has it.
    #[inline]
    pub const fn is_generic(self) -> bool {
        self.0 < Self::GENERIC_BOUND
    }

    /// Its number, for indexing tables. Numbers change between releases.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The opcode whose [`index`](Self::index) this is.
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self(index as u16)
    }

    /// All generic opcodes.
    pub fn generic() -> impl Iterator<Item = Self> {
        (0..INFO.len()).map(Self::from_index)
    }

    #[inline]
    pub(crate) fn generic_info(self) -> &'static OpInfo {
        &INFO[self.index()]
    }

    /// The types that a generic opcode takes and gives, as `sources>results` with a letter for each.
    ///
    /// | letter | type |
    /// | --- | --- |
    /// | `I`, `F`, `P`, `T`, `V` | integers, floats, pointers, anything, any vector: one type wherever the letter stands |
    /// | `i`, `f`, `p`, `t` | the same kinds, with as many lanes as the others but otherwise free |
    /// | `b` | `i1`, with as many lanes as the others |
    /// | `c` | as `b`, or one `i1` for all lanes |
    /// | `L` | a lane of the type that the capital letter stands for |
    /// | `n`, `a`, `k` | a scalar integer, a scalar pointer, an `i32` constant |
    /// | `B` | a block |
    /// | `?`, `*` | anything; any number of anything |
    pub fn signature(self) -> Option<&'static str> {
        SIGNATURES.get(self.index()).copied()
    }

    /// Whether it reads, combines and writes memory in one step, as [`Self::ATOMIC_ADD`] does.
    #[inline]
    pub const fn is_atomic_update(self) -> bool {
        self.0 >= Self::ATOMIC_XCHG.0 && self.0 <= Self::ATOMIC_FMAX.0
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.target_index() {
            Some(index) => write!(f, "target opcode {index}"),
            None => f.write_str(self.generic_info().name),
        }
    }
}

macro_rules! opcodes {
    ($($constant:ident $name:literal $signature:literal [$($effect:ident)*] $(($aux:expr))? $doc:literal;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($constant),* }

        impl Opcode {
            $(#[doc = $doc] pub const $constant: Self = Self(Row::$constant as u16);)*
        }

        static INFO: &[OpInfo] = &[$(OpInfo::new($name, Effects::PURE$(.union(Effects::$effect))*)$(.with_aux($aux))?),*];
        static SIGNATURES: &[&str] = &[$($signature),*];
    };
}

use AuxKind::{Access, AccessPair, Call, Fields, FloatPredicate, IntPredicate};

/// The `aux` field of [`Opcode::BRANCH`]: how often in 256 its first target is taken, or 0 if that is unknown.
pub const BRANCH_ODDS: crate::Field = crate::Field::new("odds", 0, 8);

/// The [`BRANCH_ODDS`] of a branch whose two targets have these weights.
pub fn branch_odds(then: u64, otherwise: u64) -> u8 {
    let odds = (u128::from(then) << u8::BITS).checked_div(u128::from(then) + u128::from(otherwise));
    odds.map_or(0, |odds| odds.clamp(1, u8::MAX.into()) as u8)
}

opcodes! {
    // In every stage.
    PARAMS "params" ">*" [ORDERED] "The function's parameters. It opens the entry block.";
    PHI "phi" "*>T" [] "The source whose index is that of the predecessor from which control came.";
    COPY "copy" "?>?" [] "Its source. In machine code the two classes may differ.";
    PARALLEL_COPY "parallel_copy" "*>*" [] "Reads all sources, then writes each to the result of the same index.";
    BUILD "build" "*>?" [] "Its sources side by side, the first in the lowest bits: lanes, halves or registers.";
    SPLIT "split" "?>*" [] "Its source taken apart, the lowest bits first.";
    SPILL "spill" "??>" [WRITES] "`slot, value`: keeps a value out of its register.";
    RELOAD "reload" "?>?" [READS] "`slot`: the value that was last spilled there.";
    JUMP "jump" "B>" [TERMINATOR] "Goes to its block.";
    UNREACHABLE "unreachable" ">" [TERMINATOR] "Is never run.";

    // Control.
    BRANCH "branch" "cBB>" [TERMINATOR] (Fields(&[BRANCH_ODDS])) "`condition, then, else`";
    SWITCH "switch" "nB*>" [TERMINATOR] "`value, default`, then a constant and a block for each case.";
    RETURN "return" "*>" [TERMINATOR] "Leaves the function with these results.";
    TRAP "trap" ">" [ORDERED] "Stops the program.";
    CALL "call" "a*>*" [] (Call) "`callee, arguments`. Its effects are those of its [`CallSite`](crate::CallSite).";
    ASM "asm" "*>*" [] (Call) "Inline assembly. Its text and effects are in its [`CallSite`](crate::CallSite).";
    SELECT "select" "cTT>T" [] "`condition, then, else`";
    FREEZE "freeze" "T>T" [] "Its source, or some fixed value if that is poison or undefined.";

    // Integers.
    ADD "add" "II>I" [COMMUTATIVE] "The sum.";
    SUB "sub" "II>I" [] "The difference.";
    MUL "mul" "II>I" [COMMUTATIVE] "The low half of the product.";
    UMULH "umulh" "II>I" [COMMUTATIVE] "The high half of the unsigned product.";
    SMULH "smulh" "II>I" [COMMUTATIVE] "The high half of the signed product.";
    UMUL_WIDE "umul_wide" "II>II" [COMMUTATIVE] "The low and high halves of the unsigned product.";
    SMUL_WIDE "smul_wide" "II>II" [COMMUTATIVE] "The low and high halves of the signed product.";
    UDIV "udiv" "II>I" [MAY_TRAP] "The unsigned quotient.";
    SDIV "sdiv" "II>I" [MAY_TRAP] "The signed quotient, rounded towards zero.";
    UREM "urem" "II>I" [MAY_TRAP] "The unsigned remainder.";
    SREM "srem" "II>I" [MAY_TRAP] "The signed remainder, with the dividend's sign.";
    AND "and" "II>I" [COMMUTATIVE] "Bitwise and.";
    OR "or" "II>I" [COMMUTATIVE] "Bitwise or.";
    XOR "xor" "II>I" [COMMUTATIVE] "Bitwise exclusive or; with all ones, not.";
    SHL "shl" "Ii>I" [] "Shifts left; poison from the width on. The count may have any integer type.";
    LSHR "lshr" "Ii>I" [] "Shifts right, bringing in zeros.";
    ASHR "ashr" "Ii>I" [] "Shifts right, bringing in the sign.";
    FSHL "fshl" "III>I" [] "`high, low, count`: the high half of the pair shifted left by the count modulo the width.";
    FSHR "fshr" "III>I" [] "`high, low, count`: the low half of the pair shifted right by the count modulo the width.";
    SMIN "smin" "II>I" [COMMUTATIVE] "The signed minimum.";
    SMAX "smax" "II>I" [COMMUTATIVE] "The signed maximum.";
    UMIN "umin" "II>I" [COMMUTATIVE] "The unsigned minimum.";
    UMAX "umax" "II>I" [COMMUTATIVE] "The unsigned maximum.";
    ABS "abs" "I>I" [] "The magnitude. The least number gives itself, or poison under `nsw`.";
    UADD_SAT "uadd_sat" "II>I" [COMMUTATIVE] "The unsigned sum, clamped.";
    SADD_SAT "sadd_sat" "II>I" [COMMUTATIVE] "The signed sum, clamped.";
    USUB_SAT "usub_sat" "II>I" [] "The unsigned difference, clamped.";
    SSUB_SAT "ssub_sat" "II>I" [] "The signed difference, clamped.";
    USHL_SAT "ushl_sat" "II>I" [] "The unsigned left shift, clamped.";
    SSHL_SAT "sshl_sat" "II>I" [] "The signed left shift, clamped.";
    UADD_OVERFLOW "uadd_overflow" "II>Ib" [COMMUTATIVE] "The sum and its carry.";
    SADD_OVERFLOW "sadd_overflow" "II>Ib" [COMMUTATIVE] "The sum, and whether it overflowed as a signed one.";
    USUB_OVERFLOW "usub_overflow" "II>Ib" [] "The difference and its borrow.";
    SSUB_OVERFLOW "ssub_overflow" "II>Ib" [] "The difference, and whether it overflowed as a signed one.";
    UMUL_OVERFLOW "umul_overflow" "II>Ib" [COMMUTATIVE] "The product, and whether it overflowed as an unsigned one.";
    SMUL_OVERFLOW "smul_overflow" "II>Ib" [COMMUTATIVE] "The product, and whether it overflowed as a signed one.";
    ADD_CARRY "add_carry" "IIb>Ib" [COMMUTATIVE] "`a + b + carry`, and the carry out.";
    SUB_BORROW "sub_borrow" "IIb>Ib" [] "`a - b - borrow`, and the borrow out.";
    CTPOP "ctpop" "I>I" [] "The number of ones.";
    CTLZ "ctlz" "I>I" [] "The number of leading zeros. Zero gives the width, or poison under `nonzero`.";
    CTTZ "cttz" "I>I" [] "The number of trailing zeros. Zero gives the width, or poison under `nonzero`.";
    BSWAP "bswap" "I>I" [] "The bytes in reverse order.";
    BITREVERSE "bitreverse" "I>I" [] "The bits in reverse order.";
    UDOT4 "udot4" "III>I" [COMMUTATIVE] "`a, b, sum`: adds the products of the four unsigned bytes of two `i32`.";
    SDOT4 "sdot4" "III>I" [COMMUTATIVE] "`a, b, sum`: adds the products of the four signed bytes of two `i32`.";
    ICMP "icmp" "TT>b" [] (IntPredicate) "Compares integers or pointers.";
    PTR_ADD "ptr_add" "Pi>P" [] "`pointer, bytes`. The offset is as wide as the pointer.";

    // Floats.
    FADD "fadd" "FF>F" [COMMUTATIVE] "The sum.";
    FSUB "fsub" "FF>F" [] "The difference.";
    FMUL "fmul" "FF>F" [COMMUTATIVE] "The product.";
    FDIV "fdiv" "FF>F" [] "The quotient.";
    FREM "frem" "FF>F" [] "The remainder, as C's `fmod`.";
    FMA "fma" "FFF>F" [COMMUTATIVE] "`a * b + c`, rounded once.";
    FMULADD "fmuladd" "FFF>F" [COMMUTATIVE] "`a * b + c`, rounded once or twice.";
    FNEG "fneg" "F>F" [] "Flips the sign bit.";
    FABS "fabs" "F>F" [] "Clears the sign bit.";
    COPYSIGN "copysign" "FF>F" [] "The first source with the second's sign bit.";
    SQRT "sqrt" "F>F" [] "The square root.";
    MINNUM "minnum" "FF>F" [COMMUTATIVE] "The lesser; a quiet NaN loses to a number.";
    MAXNUM "maxnum" "FF>F" [COMMUTATIVE] "The greater; a quiet NaN loses to a number.";
    MINIMUM "minimum" "FF>F" [COMMUTATIVE] "The lesser; a NaN wins, and -0 is below +0.";
    MAXIMUM "maximum" "FF>F" [COMMUTATIVE] "The greater; a NaN wins, and -0 is below +0.";
    MINIMUMNUM "minimumnum" "FF>F" [COMMUTATIVE] "The lesser; any NaN loses to a number, and -0 is below +0.";
    MAXIMUMNUM "maximumnum" "FF>F" [COMMUTATIVE] "The greater; any NaN loses to a number, and -0 is below +0.";
    FLOOR "floor" "F>F" [] "Rounds down.";
    CEIL "ceil" "F>F" [] "Rounds up.";
    FTRUNC "ftrunc" "F>F" [] "Rounds towards zero.";
    RINT "rint" "F>F" [] "Rounds to nearest, ties to even.";
    ROUND "round" "F>F" [] "Rounds to nearest, ties away from zero.";
    CANONICALIZE "canonicalize" "F>F" [] "Quiets a NaN, and flushes a denormal if the function does.";
    LDEXP "ldexp" "Fi>F" [] "`a * 2^n`";
    FREXP "frexp" "F>Fi" [] "The fraction in [0.5, 1) and the exponent.";
    EXP "exp" "F>F" [] "`e^a`";
    EXP2 "exp2" "F>F" [] "`2^a`";
    EXP10 "exp10" "F>F" [] "`10^a`";
    LOG "log" "F>F" [] "The natural logarithm.";
    LOG2 "log2" "F>F" [] "The logarithm to base 2.";
    LOG10 "log10" "F>F" [] "The logarithm to base 10.";
    POW "pow" "FF>F" [] "`a^b`";
    POWI "powi" "Fn>F" [] "`a^n` for an integer `n` of at most 32 bits.";
    SIN "sin" "F>F" [] "The sine.";
    COS "cos" "F>F" [] "The cosine.";
    TAN "tan" "F>F" [] "The tangent.";
    ASIN "asin" "F>F" [] "The inverse sine.";
    ACOS "acos" "F>F" [] "The inverse cosine.";
    ATAN "atan" "F>F" [] "The inverse tangent.";
    ATAN2 "atan2" "FF>F" [] "`y, x`: the angle of a point.";
    SINH "sinh" "F>F" [] "The hyperbolic sine.";
    COSH "cosh" "F>F" [] "The hyperbolic cosine.";
    TANH "tanh" "F>F" [] "The hyperbolic tangent.";
    FCMP "fcmp" "FF>b" [] (FloatPredicate) "Compares floats.";
    FCLASS "fclass" "Fk>b" [] "Whether a float is in one of the classes of a mask, numbered as `llvm.is.fpclass` does.";

    // What GPUs compute in one step: within about one unit in the last place, with f32 denormals flushed.
    RCP_APPROX "rcp_approx" "F>F" [] "About `1 / a`.";
    RSQ_APPROX "rsq_approx" "F>F" [] "About `1 / sqrt(a)`.";
    SQRT_APPROX "sqrt_approx" "F>F" [] "About `sqrt(a)`.";
    EXP2_APPROX "exp2_approx" "F>F" [] "About `2^a`.";
    LOG2_APPROX "log2_approx" "F>F" [] "About `log2(a)`.";
    SIN_TURNS "sin_turns" "F>F" [] "About `sin(2 * pi * a)`.";
    COS_TURNS "cos_turns" "F>F" [] "About `cos(2 * pi * a)`.";
    FRACT "fract" "F>F" [] "`a - floor(a)`, kept below 1.";

    // Conversions.
    TRUNC "trunc" "I>i" [] "The low bits.";
    ZEXT "zext" "I>i" [] "Widens with zeros.";
    SEXT "sext" "I>i" [] "Widens with the sign.";
    FPTRUNC "fptrunc" "F>f" [] "Rounds to a narrower float.";
    FPEXT "fpext" "F>f" [] "Widens a float.";
    FPTOUI "fptoui" "F>i" [] "Rounds towards zero to an unsigned integer; poison if it does not fit.";
    FPTOSI "fptosi" "F>i" [] "Rounds towards zero to a signed integer; poison if it does not fit.";
    FPTOUI_SAT "fptoui_sat" "F>i" [] "Rounds towards zero to an unsigned integer, clamped; NaN gives 0.";
    FPTOSI_SAT "fptosi_sat" "F>i" [] "Rounds towards zero to a signed integer, clamped; NaN gives 0.";
    UITOFP "uitofp" "I>f" [] "The float nearest to an unsigned integer.";
    SITOFP "sitofp" "I>f" [] "The float nearest to a signed integer.";
    BITCAST "bitcast" "?>?" [] "The same bits under another type of the same width, pointers and integers included.";
    SPACE_CAST "space_cast" "P>p" [] "The same byte's address in another space.";

    // Vectors.
    SPLAT "splat" "L>V" [] "Its source in every lane.";
    EXTRACT_LANE "extract_lane" "Vn>L" [] "`vector, index`";
    INSERT_LANE "insert_lane" "VLn>V" [] "`vector, lane, index`; poison if the index is out of range.";
    SHUFFLE "shuffle" "VV*>?" [] "Two vectors, then for each lane of the result an `i32` index into both, or undef.";
    ACTIVE_LANE_MASK "active_lane_mask" "nn>?" [] "`base, end`: lane `i` is whether `base + i < end`, without wrapping.";
    REDUCE "reduce" "V>L" [] (AuxKind::Opcode) "Combines all lanes, in any order, with a binary operation.";
    REDUCE_IN_ORDER "reduce_in_order" "LV>L" [] (AuxKind::Opcode) "`start, vector`: first lane first, unless `reassoc`.";

    // Memory. An access with an ordering is atomic.
    LOAD "load" "a>?" [READS MAY_TRAP] (Access) "`address`";
    STORE "store" "a?>" [WRITES] (Access) "`address, value`";
    MASKED_LOAD "masked_load" "abV>V" [READS MAY_TRAP] (Access) "`address, mask, others`";
    MASKED_STORE "masked_store" "aVb>" [WRITES] (Access) "`address, value, mask`";
    GATHER "gather" "pbV>V" [READS MAY_TRAP] (Access) "`addresses, mask, others`";
    SCATTER "scatter" "pVb>" [WRITES] (Access) "`addresses, value, mask`";
    ATOMIC_XCHG "atomic_xchg" "aT>T" [READS WRITES DIVERGENT] (Access) "`address, value`: stores it, and gives the old value.";
    ATOMIC_ADD "atomic_add" "aI>I" [READS WRITES DIVERGENT] (Access) "Adds in memory, and gives the old value.";
    ATOMIC_SUB "atomic_sub" "aI>I" [READS WRITES DIVERGENT] (Access) "Subtracts in memory.";
    ATOMIC_AND "atomic_and" "aI>I" [READS WRITES DIVERGENT] (Access) "Bitwise and in memory.";
    ATOMIC_NAND "atomic_nand" "aI>I" [READS WRITES DIVERGENT] (Access) "Bitwise and, then not, in memory.";
    ATOMIC_OR "atomic_or" "aI>I" [READS WRITES DIVERGENT] (Access) "Bitwise or in memory.";
    ATOMIC_XOR "atomic_xor" "aI>I" [READS WRITES DIVERGENT] (Access) "Bitwise exclusive or in memory.";
    ATOMIC_SMIN "atomic_smin" "aI>I" [READS WRITES DIVERGENT] (Access) "The signed minimum in memory.";
    ATOMIC_SMAX "atomic_smax" "aI>I" [READS WRITES DIVERGENT] (Access) "The signed maximum in memory.";
    ATOMIC_UMIN "atomic_umin" "aI>I" [READS WRITES DIVERGENT] (Access) "The unsigned minimum in memory.";
    ATOMIC_UMAX "atomic_umax" "aI>I" [READS WRITES DIVERGENT] (Access) "The unsigned maximum in memory.";
    ATOMIC_INC "atomic_inc" "aI>I" [READS WRITES DIVERGENT] (Access) "Stores `old >= value ? 0 : old + 1`.";
    ATOMIC_DEC "atomic_dec" "aI>I" [READS WRITES DIVERGENT] (Access) "Stores `old == 0 || old > value ? value : old - 1`.";
    ATOMIC_FADD "atomic_fadd" "aF>F" [READS WRITES DIVERGENT] (Access) "Adds floats in memory.";
    ATOMIC_FSUB "atomic_fsub" "aF>F" [READS WRITES DIVERGENT] (Access) "Subtracts floats in memory.";
    ATOMIC_FMIN "atomic_fmin" "aF>F" [READS WRITES DIVERGENT] (Access) "[`Self::MINNUM`] in memory.";
    ATOMIC_FMAX "atomic_fmax" "aF>F" [READS WRITES DIVERGENT] (Access) "[`Self::MAXNUM`] in memory.";
    CMPXCHG "cmpxchg" "aTT>Tb" [READS WRITES DIVERGENT] (Access) "`address, expected, new`: the old value, and whether it matched.";
    FENCE "fence" ">" [READS WRITES ORDERED] (Access) "Orders accesses, by the ordering and scope of its own; in one space unless that is flat.";
    MEMCPY "memcpy" "aan>" [READS WRITES] (AccessPair) "`to, from, bytes`, which are equal or do not overlap.";
    MEMMOVE "memmove" "aan>" [READS WRITES] (AccessPair) "`to, from, bytes`";
    MEMSET "memset" "ann>" [WRITES] (Access) "`to, byte, bytes`. Of a wider `byte`, the low eight bits count.";
    PREFETCH "prefetch" "ak>" [ORDERED] "`address, for_writing`: a hint.";

    // The stack.
    LIFETIME_START "lifetime_start" "a>" [WRITES] (Access) "From here a slot is in use, with undefined contents.";
    LIFETIME_END "lifetime_end" "a>" [WRITES] (Access) "From here a slot is not in use.";
    ALLOCA "alloca" "nk>a" [ORDERED DIVERGENT] "`bytes, alignment`: grows the frame while the function runs.";
    STACK_SAVE "stack_save" ">a" [ORDERED] "The stack pointer.";
    STACK_RESTORE "stack_restore" "a>" [ORDERED WRITES] "Frees what was allocated since its source was saved.";
    VA_START "va_start" "a>" [ORDERED WRITES] "Starts the list of variable arguments at this address.";
    RETURN_ADDRESS "return_address" ">a" [] "Where this function returns to.";
    FRAME_ADDRESS "frame_address" ">a" [] "Where this function's frame is.";

    // A kernel's launch. The source is the dimension, 0 to 2, and the result an `i32`.
    LOCAL_ID "local_id" "k>n" [DIVERGENT] "The work-item's place in its group.";
    GROUP_ID "group_id" "k>n" [] "The group's place in the launch.";
    GROUP_SIZE "group_size" "k>n" [] "Work-items per group.";
    GROUP_COUNT "group_count" "k>n" [] "Groups in the launch.";
    GLOBAL_SIZE "global_size" "k>n" [] "Work-items in the launch.";
    DISPATCH_PTR "dispatch_ptr" ">a" [] "The address of the HSA dispatch packet.";
    KERNEL_ARGS_PTR "kernel_args_ptr" ">a" [] "The address of the kernel's arguments.";
    IMPLICIT_ARGS_PTR "implicit_args_ptr" ">a" [] "The address of the hidden arguments that follow them.";
    BARRIER "barrier" ">" [READS WRITES ORDERED CONVERGENT] "Waits for the whole work-group. Fences order memory around it.";

    // The lanes of a wave.
    LANE_ID "lane_id" ">n" [DIVERGENT] "The work-item's place in its wave.";
    WAVE_SIZE "wave_size" ">n" [] "Lanes per wave.";
    BALLOT "ballot" "b>n" [CONVERGENT UNIFORM] "An `i32` or `i64` with a bit for each active lane whose source is true.";
    READ_FIRST_LANE "read_first_lane" "T>T" [CONVERGENT UNIFORM] "Its source in the lowest active lane.";
    READ_LANE "read_lane" "Tn>T" [CONVERGENT UNIFORM] "`value, lane`: the lane is the same for all.";
    SHUFFLE_LANES "shuffle_lanes" "Tn>T" [CONVERGENT DIVERGENT] "`value, lane`: each reads an active lane of its own choice.";
    WAVE_REDUCE "wave_reduce" "Tk>T" [CONVERGENT DIVERGENT] (AuxKind::Opcode) "`value, cluster`: combines the active lanes of each cluster, a power of two; 0 is the wave.";
    WAVE_SCAN "wave_scan" "T>T" [CONVERGENT DIVERGENT] (AuxKind::Opcode) "Combines the active lanes up to and with this one.";
    WAVE_EXCLUSIVE_SCAN "wave_exclusive_scan" "T>T" [CONVERGENT DIVERGENT] (AuxKind::Opcode) "Combines the active lanes before this one.";
}
