//! The opcode table.
//!
//! A group gives the format, the unit and the flags of its rows. A row gives the [`Op`], its gfx11 name, its opcode
//! number on gfx9, gfx10, gfx11 and gfx12 (`__` where it is absent), its results, its sources, and what else is
//! particular to it. `slot::names` explains the operand names. A vector ALU opcode has its VOP3 number, from which the
//! number of its short form follows.

use crate::row::flags::*;
use crate::row::{ABSENT as __, Condition as If, Format, Row, Unit, opcodes};
use crate::slot::names::*;

opcodes! {
    // Scalar arithmetic.
    Sop2, Scalar, NONE {
        SAddU32 "s_add_u32" [0, 0, 0, 0] [S32, SCC] [SK32, SK32] .commutes().gfx12("s_add_co_u32");
        SAddI32 "s_add_i32" [2, 2, 2, 2] [S32, SCC] [SK32, SK32] .commutes().gfx12("s_add_co_i32");
        SMinI32 "s_min_i32" [6, 6, 18, 18] [S32, SCC] [SK32, SK32] .commutes();
        SMinU32 "s_min_u32" [7, 7, 19, 19] [S32, SCC] [SK32, SK32] .commutes();
        SMaxI32 "s_max_i32" [8, 8, 20, 20] [S32, SCC] [SK32, SK32] .commutes();
        SMaxU32 "s_max_u32" [9, 9, 21, 21] [S32, SCC] [SK32, SK32] .commutes();
        SAndB32 "s_and_b32" [12, 14, 22, 22] [S32, SCC] [SK32, SK32] .commutes();
        SOrB32 "s_or_b32" [14, 16, 24, 24] [S32, SCC] [SK32, SK32] .commutes();
        SXorB32 "s_xor_b32" [16, 18, 26, 26] [S32, SCC] [SK32, SK32] .commutes();
        SNandB32 "s_nand_b32" [22, 24, 28, 28] [S32, SCC] [SK32, SK32] .commutes();
        SNorB32 "s_nor_b32" [24, 26, 30, 30] [S32, SCC] [SK32, SK32] .commutes();
        SXnorB32 "s_xnor_b32" [26, 28, 32, 32] [S32, SCC] [SK32, SK32] .commutes();
        SAbsdiffI32 "s_absdiff_i32" [42, 44, 6, 6] [S32, SCC] [SK32, SK32] .commutes();
        SSubU32 "s_sub_u32" [1, 1, 1, 1] [S32, SCC] [SK32, SK32] .gfx12("s_sub_co_u32");
        SSubI32 "s_sub_i32" [3, 3, 3, 3] [S32, SCC] [SK32, SK32] .gfx12("s_sub_co_i32");
        SAndNot1B32 "s_and_not1_b32" [18, 20, 34, 34] [S32, SCC] [SK32, SK32] .old("s_andn2_b32");
        SOrNot1B32 "s_or_not1_b32" [20, 22, 36, 36] [S32, SCC] [SK32, SK32] .old("s_orn2_b32");
        SLshlB32 "s_lshl_b32" [28, 30, 8, 8] [S32, SCC] [SK32, SK32];
        SLshrB32 "s_lshr_b32" [30, 32, 10, 10] [S32, SCC] [SK32, SK32];
        SAshrI32 "s_ashr_i32" [32, 34, 12, 12] [S32, SCC] [SK32, SK32];
        SBfeU32 "s_bfe_u32" [37, 39, 38, 38] [S32, SCC] [SK32, SK32];
        SBfeI32 "s_bfe_i32" [38, 40, 39, 39] [S32, SCC] [SK32, SK32];
        SLshl1AddU32 "s_lshl1_add_u32" [46, 46, 14, 14] [S32, SCC] [SK32, SK32];
        SLshl2AddU32 "s_lshl2_add_u32" [47, 47, 15, 15] [S32, SCC] [SK32, SK32];
        SLshl3AddU32 "s_lshl3_add_u32" [48, 48, 16, 16] [S32, SCC] [SK32, SK32];
        SLshl4AddU32 "s_lshl4_add_u32" [49, 49, 17, 17] [S32, SCC] [SK32, SK32];
        SAddcU32 "s_addc_u32" [4, 4, 4, 4] [S32, SCC] [SK32, SK32, SCC] .commutes().gfx12("s_add_co_ci_u32");
        SSubbU32 "s_subb_u32" [5, 5, 5, 5] [S32, SCC] [SK32, SK32, SCC] .gfx12("s_sub_co_ci_u32");
        SCselectB32 "s_cselect_b32" [10, 10, 48, 48] [S32] [SK32, SK32, SCC];
        SCselectB64 "s_cselect_b64" [11, 11, 49, 49] [S64] [SK64, SK64, SCC];
        SAndB64 "s_and_b64" [13, 15, 23, 23] [S64, SCC] [SK64, SK64] .commutes();
        SOrB64 "s_or_b64" [15, 17, 25, 25] [S64, SCC] [SK64, SK64] .commutes();
        SXorB64 "s_xor_b64" [17, 19, 27, 27] [S64, SCC] [SK64, SK64] .commutes();
        SNandB64 "s_nand_b64" [23, 25, 29, 29] [S64, SCC] [SK64, SK64] .commutes();
        SNorB64 "s_nor_b64" [25, 27, 31, 31] [S64, SCC] [SK64, SK64] .commutes();
        SXnorB64 "s_xnor_b64" [27, 29, 33, 33] [S64, SCC] [SK64, SK64] .commutes();
        SAndNot1B64 "s_and_not1_b64" [19, 21, 35, 35] [S64, SCC] [SK64, SK64] .old("s_andn2_b64");
        SOrNot1B64 "s_or_not1_b64" [21, 23, 37, 37] [S64, SCC] [SK64, SK64] .old("s_orn2_b64");
        SLshlB64 "s_lshl_b64" [29, 31, 9, 9] [S64, SCC] [SK64, SK32];
        SLshrB64 "s_lshr_b64" [31, 33, 11, 11] [S64, SCC] [SK64, SK32];
        SBfeU64 "s_bfe_u64" [39, 41, 40, 40] [S64, SCC] [SK64, SK32];
        SAshrI64 "s_ashr_i64" [33, 35, 13, 13] [S64, SCC] [SKI64, SK32];
        SBfeI64 "s_bfe_i64" [40, 42, 41, 41] [S64, SCC] [SKI64, SK32];
        SMulI32 "s_mul_i32" [36, 38, 44, 44] [S32] [SK32, SK32] .commutes();
        SMulHiU32 "s_mul_hi_u32" [44, 53, 45, 45] [S32] [SK32, SK32] .commutes();
        SMulHiI32 "s_mul_hi_i32" [45, 54, 46, 46] [S32] [SK32, SK32] .commutes();
        SBfmB32 "s_bfm_b32" [34, 36, 42, 42] [S32] [SK32, SK32];
        SPackLlB32B16 "s_pack_ll_b32_b16" [50, 50, 50, 50] [S32] [SK32, SK32];
        SPackLhB32B16 "s_pack_lh_b32_b16" [51, 51, 51, 51] [S32] [SK32, SK32];
        SPackHlB32B16 "s_pack_hl_b32_b16" [__, __, 53, 53] [S32] [SK32, SK32];
        SPackHhB32B16 "s_pack_hh_b32_b16" [52, 52, 52, 52] [S32] [SK32, SK32];
        SBfmB64 "s_bfm_b64" [35, 37, 43, 43] [S64] [SK32, SK32];
        SAddNcU64 "s_add_nc_u64" [__, __, __, 83] [S64] [SK64, SK64] .commutes();
        SMulU64 "s_mul_u64" [__, __, __, 85] [S64] [SK64, SK64] .commutes();
        SSubNcU64 "s_sub_nc_u64" [__, __, __, 84] [S64] [SK64, SK64];
        SAddF32 "s_add_f32" [__, __, __, 64] [SF32] [SKF32, SKF32] .commutes();
        SMulF32 "s_mul_f32" [__, __, __, 68] [SF32] [SKF32, SKF32] .commutes();
        SMinF32 "s_min_f32" [__, __, __, 66] [SF32] [SKF32, SKF32] .commutes().gfx12("s_min_num_f32");
        SMaxF32 "s_max_f32" [__, __, __, 67] [SF32] [SKF32, SKF32] .commutes().gfx12("s_max_num_f32");
        SMinimumF32 "s_minimum_f32" [__, __, __, 79] [SF32] [SKF32, SKF32] .commutes();
        SMaximumF32 "s_maximum_f32" [__, __, __, 80] [SF32] [SKF32, SKF32] .commutes();
        SSubF32 "s_sub_f32" [__, __, __, 65] [SF32] [SKF32, SKF32];
        SFmacF32 "s_fmac_f32" [__, __, __, 71] [SF32] [SKF32, SKF32, TIED] .commutes();
        SAddF16 "s_add_f16" [__, __, __, 73] [SF16] [SKF16, SKF16] .commutes();
        SMulF16 "s_mul_f16" [__, __, __, 77] [SF16] [SKF16, SKF16] .commutes();
        SMinF16 "s_min_f16" [__, __, __, 75] [SF16] [SKF16, SKF16] .commutes().gfx12("s_min_num_f16");
        SMaxF16 "s_max_f16" [__, __, __, 76] [SF16] [SKF16, SKF16] .commutes().gfx12("s_max_num_f16");
        SMinimumF16 "s_minimum_f16" [__, __, __, 81] [SF16] [SKF16, SKF16] .commutes();
        SMaximumF16 "s_maximum_f16" [__, __, __, 82] [SF16] [SKF16, SKF16] .commutes();
        SSubF16 "s_sub_f16" [__, __, __, 74] [SF16] [SKF16, SKF16];
        SFmacF16 "s_fmac_f16" [__, __, __, 78] [SF16] [SKF16, SKF16, TIED] .commutes();
        SFmaakF32 "s_fmaak_f32" [__, __, __, 69] [SF32] [SKF32, SKF32, KF32] .commutes();
        SFmamkF32 "s_fmamk_f32" [__, __, __, 70] [SF32] [SKF32, KF32, SKF32];
        SCvtPkRtzF16F32 "s_cvt_pk_rtz_f16_f32" [__, __, __, 72] [S32] [SKF32, SKF32];
    }

    Sop1, Scalar, NONE {
        SMovB32 "s_mov_b32" [0, 3, 0, 0] [S32] [SK32];
        SBrevB32 "s_brev_b32" [8, 11, 4, 4] [S32] [SK32];
        SCtzI32B32 "s_ctz_i32_b32" [16, 19, 8, 8] [S32] [SK32] .old("s_ff1_i32_b32");
        SClzI32U32 "s_clz_i32_u32" [18, 21, 10, 10] [S32] [SK32] .old("s_flbit_i32_b32");
        SClsI32 "s_cls_i32" [20, 23, 12, 12] [S32] [SK32] .old("s_flbit_i32");
        SSextI32I8 "s_sext_i32_i8" [22, 25, 14, 14] [S32] [SK32];
        SSextI32I16 "s_sext_i32_i16" [23, 26, 15, 15] [S32] [SK32];
        SMovB64 "s_mov_b64" [1, 4, 1, 1] [S64] [SK64];
        SBrevB64 "s_brev_b64" [9, 12, 5, 5] [S64] [SK64];
        SCmovB32 "s_cmov_b32" [2, 5, 2, 2] [S32] [SK32, TIED, SCC];
        SCmovB64 "s_cmov_b64" [3, 6, 3, 3] [S64] [SK64, TIED, SCC];
        SNotB32 "s_not_b32" [4, 7, 30, 30] [S32, SCC] [SK32];
        SWqmB32 "s_wqm_b32" [6, 9, 28, 28] [S32, SCC] [SK32];
        SBcnt0I32B32 "s_bcnt0_i32_b32" [10, 13, 22, 22] [S32, SCC] [SK32];
        SBcnt1I32B32 "s_bcnt1_i32_b32" [12, 15, 24, 24] [S32, SCC] [SK32];
        SAbsI32 "s_abs_i32" [48, 52, 21, 21] [S32, SCC] [SK32];
        SNotB64 "s_not_b64" [5, 8, 31, 31] [S64, SCC] [SK64];
        SWqmB64 "s_wqm_b64" [7, 10, 29, 29] [S64, SCC] [SK64];
        SBcnt0I32B64 "s_bcnt0_i32_b64" [11, 14, 23, 23] [S32, SCC] [SK64];
        SBcnt1I32B64 "s_bcnt1_i32_b64" [13, 16, 25, 25] [S32, SCC] [SK64];
        SCtzI32B64 "s_ctz_i32_b64" [17, 20, 9, 9] [S32] [SK64] .old("s_ff1_i32_b64");
        SClzI32U64 "s_clz_i32_u64" [19, 22, 11, 11] [S32] [SK64] .old("s_flbit_i32_b64");
        SClsI32I64 "s_cls_i32_i64" [21, 24, 13, 13] [S32] [SKI64] .old("s_flbit_i32_i64");
        SBitset0B32 "s_bitset0_b32" [24, 27, 16, 16] [S32] [SK32, TIED];
        SBitset1B32 "s_bitset1_b32" [26, 29, 18, 18] [S32] [SK32, TIED];
        SBitset0B64 "s_bitset0_b64" [25, 28, 17, 17] [S64] [SK32, TIED];
        SBitset1B64 "s_bitset1_b64" [27, 30, 19, 19] [S64] [SK32, TIED];
        SBitreplicateB64B32 "s_bitreplicate_b64_b32" [55, 59, 20, 20] [S64] [SK32];
        SCeilF32 "s_ceil_f32" [__, __, __, 96] [SF32] [SKF32];
        SFloorF32 "s_floor_f32" [__, __, __, 97] [SF32] [SKF32];
        STruncF32 "s_trunc_f32" [__, __, __, 98] [SF32] [SKF32];
        SRndneF32 "s_rndne_f32" [__, __, __, 99] [SF32] [SKF32];
        SCeilF16 "s_ceil_f16" [__, __, __, 107] [SF16] [SKF16];
        SFloorF16 "s_floor_f16" [__, __, __, 108] [SF16] [SKF16];
        STruncF16 "s_trunc_f16" [__, __, __, 109] [SF16] [SKF16];
        SRndneF16 "s_rndne_f16" [__, __, __, 110] [SF16] [SKF16];
        SCvtF32I32 "s_cvt_f32_i32" [__, __, __, 100] [SF32] [SK32];
        SCvtF32U32 "s_cvt_f32_u32" [__, __, __, 101] [SF32] [SK32];
        SCvtHiF32F16 "s_cvt_hi_f32_f16" [__, __, __, 106] [SF32] [SK32];
        SCvtI32F32 "s_cvt_i32_f32" [__, __, __, 102] [S32] [SKF32];
        SCvtU32F32 "s_cvt_u32_f32" [__, __, __, 103] [S32] [SKF32];
        SCvtF16F32 "s_cvt_f16_f32" [__, __, __, 104] [SF16] [SKF32];
        SCvtF32F16 "s_cvt_f32_f16" [__, __, __, 105] [SF32] [SKF16];
    }

    // The result is the old `exec` (`saveexec`) or the new one (`wrexec`).
    Sop1, Scalar, READS_EXEC | WRITES_EXEC {
        SAndSaveexecB32 "s_and_saveexec_b32" [__, 60, 32, 32] [S32, SCC] [SK32];
        SOrSaveexecB32 "s_or_saveexec_b32" [__, 61, 34, 34] [S32, SCC] [SK32];
        SXorSaveexecB32 "s_xor_saveexec_b32" [__, 62, 36, 36] [S32, SCC] [SK32];
        SNandSaveexecB32 "s_nand_saveexec_b32" [__, 65, 38, 38] [S32, SCC] [SK32];
        SNorSaveexecB32 "s_nor_saveexec_b32" [__, 66, 40, 40] [S32, SCC] [SK32];
        SXnorSaveexecB32 "s_xnor_saveexec_b32" [__, 67, 42, 42] [S32, SCC] [SK32];
        SAndNot0SaveexecB32 "s_and_not0_saveexec_b32" [__, 68, 44, 44] [S32, SCC] [SK32] .old("s_andn1_saveexec_b32");
        SOrNot0SaveexecB32 "s_or_not0_saveexec_b32" [__, 69, 46, 46] [S32, SCC] [SK32] .old("s_orn1_saveexec_b32");
        SAndNot1SaveexecB32 "s_and_not1_saveexec_b32" [__, 63, 48, 48] [S32, SCC] [SK32] .old("s_andn2_saveexec_b32");
        SOrNot1SaveexecB32 "s_or_not1_saveexec_b32" [__, 64, 50, 50] [S32, SCC] [SK32] .old("s_orn2_saveexec_b32");
        SAndNot0WrexecB32 "s_and_not0_wrexec_b32" [__, 70, 52, 52] [S32, SCC] [SK32] .old("s_andn1_wrexec_b32");
        SAndNot1WrexecB32 "s_and_not1_wrexec_b32" [__, 71, 54, 54] [S32, SCC] [SK32] .old("s_andn2_wrexec_b32");
        SAndSaveexecB64 "s_and_saveexec_b64" [32, 36, 33, 33] [S64, SCC] [SK64];
        SOrSaveexecB64 "s_or_saveexec_b64" [33, 37, 35, 35] [S64, SCC] [SK64];
        SXorSaveexecB64 "s_xor_saveexec_b64" [34, 38, 37, 37] [S64, SCC] [SK64];
        SNandSaveexecB64 "s_nand_saveexec_b64" [37, 41, 39, 39] [S64, SCC] [SK64];
        SNorSaveexecB64 "s_nor_saveexec_b64" [38, 42, 41, 41] [S64, SCC] [SK64];
        SXnorSaveexecB64 "s_xnor_saveexec_b64" [39, 43, 43, 43] [S64, SCC] [SK64];
        SAndNot0SaveexecB64 "s_and_not0_saveexec_b64" [51, 55, 45, 45] [S64, SCC] [SK64] .old("s_andn1_saveexec_b64");
        SOrNot0SaveexecB64 "s_or_not0_saveexec_b64" [52, 56, 47, 47] [S64, SCC] [SK64] .old("s_orn1_saveexec_b64");
        SAndNot1SaveexecB64 "s_and_not1_saveexec_b64" [35, 39, 49, 49] [S64, SCC] [SK64] .old("s_andn2_saveexec_b64");
        SOrNot1SaveexecB64 "s_or_not1_saveexec_b64" [36, 40, 51, 51] [S64, SCC] [SK64] .old("s_orn2_saveexec_b64");
        SAndNot0WrexecB64 "s_and_not0_wrexec_b64" [53, 57, 53, 53] [S64, SCC] [SK64] .old("s_andn1_wrexec_b64");
        SAndNot1WrexecB64 "s_and_not1_wrexec_b64" [54, 58, 55, 55] [S64, SCC] [SK64] .old("s_andn2_wrexec_b64");
    }

    Sopk, Scalar, NONE {
        SMovkI32 "s_movk_i32" [0, 0, 0, 0] [S32] [IMM];
        SCmovkI32 "s_cmovk_i32" [1, 2, 2, 2] [S32] [IMM, TIED, SCC];
        SAddkI32 "s_addk_i32" [14, 15, 15, 15] [S32, SCC] [IMM, TIED] .gfx12("s_addk_co_i32");
        SMulkI32 "s_mulk_i32" [15, 16, 16, 16] [S32] [IMM, TIED];
    }

    // Scalar compares.
    Sopk, Scalar, NONE {
        SCmpkLtI32 "s_cmpk_lt_i32" [6, 7, 7, __] [SCC] [S32, IMM] .tests(If::LT);
        SCmpkEqI32 "s_cmpk_eq_i32" [2, 3, 3, __] [SCC] [S32, IMM] .tests(If::EQ);
        SCmpkLeI32 "s_cmpk_le_i32" [7, 8, 8, __] [SCC] [S32, IMM] .tests(If::LE);
        SCmpkGtI32 "s_cmpk_gt_i32" [4, 5, 5, __] [SCC] [S32, IMM] .tests(If::GT);
        SCmpkLgI32 "s_cmpk_lg_i32" [3, 4, 4, __] [SCC] [S32, IMM] .tests(If::LG);
        SCmpkGeI32 "s_cmpk_ge_i32" [5, 6, 6, __] [SCC] [S32, IMM] .tests(If::GE);
        SCmpkLtU32 "s_cmpk_lt_u32" [12, 13, 13, __] [SCC] [S32, IMM] .tests(If::LT);
        SCmpkEqU32 "s_cmpk_eq_u32" [8, 9, 9, __] [SCC] [S32, IMM] .tests(If::EQ);
        SCmpkLeU32 "s_cmpk_le_u32" [13, 14, 14, __] [SCC] [S32, IMM] .tests(If::LE);
        SCmpkGtU32 "s_cmpk_gt_u32" [10, 11, 11, __] [SCC] [S32, IMM] .tests(If::GT);
        SCmpkLgU32 "s_cmpk_lg_u32" [9, 10, 10, __] [SCC] [S32, IMM] .tests(If::LG);
        SCmpkGeU32 "s_cmpk_ge_u32" [11, 12, 12, __] [SCC] [S32, IMM] .tests(If::GE);
    }

    Sopc, Scalar, NONE {
        SCmpLtI32 "s_cmp_lt_i32" [4, 4, 4, 4] [SCC] [SK32, SK32] .tests(If::LT).twin(SCmpGtI32);
        SCmpEqI32 "s_cmp_eq_i32" [0, 0, 0, 0] [SCC] [SK32, SK32] .tests(If::EQ).commutes();
        SCmpLeI32 "s_cmp_le_i32" [5, 5, 5, 5] [SCC] [SK32, SK32] .tests(If::LE).twin(SCmpGeI32);
        SCmpGtI32 "s_cmp_gt_i32" [2, 2, 2, 2] [SCC] [SK32, SK32] .tests(If::GT).twin(SCmpLtI32);
        SCmpLgI32 "s_cmp_lg_i32" [1, 1, 1, 1] [SCC] [SK32, SK32] .tests(If::LG).commutes();
        SCmpGeI32 "s_cmp_ge_i32" [3, 3, 3, 3] [SCC] [SK32, SK32] .tests(If::GE).twin(SCmpLeI32);
        SCmpLtU32 "s_cmp_lt_u32" [10, 10, 10, 10] [SCC] [SK32, SK32] .tests(If::LT).twin(SCmpGtU32);
        SCmpEqU32 "s_cmp_eq_u32" [6, 6, 6, 6] [SCC] [SK32, SK32] .tests(If::EQ).commutes();
        SCmpLeU32 "s_cmp_le_u32" [11, 11, 11, 11] [SCC] [SK32, SK32] .tests(If::LE).twin(SCmpGeU32);
        SCmpGtU32 "s_cmp_gt_u32" [8, 8, 8, 8] [SCC] [SK32, SK32] .tests(If::GT).twin(SCmpLtU32);
        SCmpLgU32 "s_cmp_lg_u32" [7, 7, 7, 7] [SCC] [SK32, SK32] .tests(If::LG).commutes();
        SCmpGeU32 "s_cmp_ge_u32" [9, 9, 9, 9] [SCC] [SK32, SK32] .tests(If::GE).twin(SCmpLeU32);
        SCmpEqU64 "s_cmp_eq_u64" [18, 18, 16, 16] [SCC] [SK64, SK64] .tests(If::EQ).commutes();
        SCmpLgU64 "s_cmp_lg_u64" [19, 19, 17, 17] [SCC] [SK64, SK64] .tests(If::LG).commutes();
        SCmpLtF32 "s_cmp_lt_f32" [__, __, __, 65] [SCC] [SKF32, SKF32] .tests(If::LT).twin(SCmpGtF32);
        SCmpEqF32 "s_cmp_eq_f32" [__, __, __, 66] [SCC] [SKF32, SKF32] .tests(If::EQ).commutes();
        SCmpLeF32 "s_cmp_le_f32" [__, __, __, 67] [SCC] [SKF32, SKF32] .tests(If::LE).twin(SCmpGeF32);
        SCmpGtF32 "s_cmp_gt_f32" [__, __, __, 68] [SCC] [SKF32, SKF32] .tests(If::GT).twin(SCmpLtF32);
        SCmpLgF32 "s_cmp_lg_f32" [__, __, __, 69] [SCC] [SKF32, SKF32] .tests(If::LG).commutes();
        SCmpGeF32 "s_cmp_ge_f32" [__, __, __, 70] [SCC] [SKF32, SKF32] .tests(If::GE).twin(SCmpLeF32);
        SCmpOF32 "s_cmp_o_f32" [__, __, __, 71] [SCC] [SKF32, SKF32] .tests(If::O).commutes();
        SCmpUF32 "s_cmp_u_f32" [__, __, __, 72] [SCC] [SKF32, SKF32] .tests(If::U).commutes();
        SCmpNgeF32 "s_cmp_nge_f32" [__, __, __, 73] [SCC] [SKF32, SKF32] .tests(If::NGE).twin(SCmpNleF32);
        SCmpNlgF32 "s_cmp_nlg_f32" [__, __, __, 74] [SCC] [SKF32, SKF32] .tests(If::NLG).commutes();
        SCmpNgtF32 "s_cmp_ngt_f32" [__, __, __, 75] [SCC] [SKF32, SKF32] .tests(If::NGT).twin(SCmpNltF32);
        SCmpNleF32 "s_cmp_nle_f32" [__, __, __, 76] [SCC] [SKF32, SKF32] .tests(If::NLE).twin(SCmpNgeF32);
        SCmpNeqF32 "s_cmp_neq_f32" [__, __, __, 77] [SCC] [SKF32, SKF32] .tests(If::NEQ).commutes();
        SCmpNltF32 "s_cmp_nlt_f32" [__, __, __, 78] [SCC] [SKF32, SKF32] .tests(If::NLT).twin(SCmpNgtF32);
        SCmpLtF16 "s_cmp_lt_f16" [__, __, __, 81] [SCC] [SKF16, SKF16] .tests(If::LT).twin(SCmpGtF16);
        SCmpEqF16 "s_cmp_eq_f16" [__, __, __, 82] [SCC] [SKF16, SKF16] .tests(If::EQ).commutes();
        SCmpLeF16 "s_cmp_le_f16" [__, __, __, 83] [SCC] [SKF16, SKF16] .tests(If::LE).twin(SCmpGeF16);
        SCmpGtF16 "s_cmp_gt_f16" [__, __, __, 84] [SCC] [SKF16, SKF16] .tests(If::GT).twin(SCmpLtF16);
        SCmpLgF16 "s_cmp_lg_f16" [__, __, __, 85] [SCC] [SKF16, SKF16] .tests(If::LG).commutes();
        SCmpGeF16 "s_cmp_ge_f16" [__, __, __, 86] [SCC] [SKF16, SKF16] .tests(If::GE).twin(SCmpLeF16);
        SCmpOF16 "s_cmp_o_f16" [__, __, __, 87] [SCC] [SKF16, SKF16] .tests(If::O).commutes();
        SCmpUF16 "s_cmp_u_f16" [__, __, __, 88] [SCC] [SKF16, SKF16] .tests(If::U).commutes();
        SCmpNgeF16 "s_cmp_nge_f16" [__, __, __, 89] [SCC] [SKF16, SKF16] .tests(If::NGE).twin(SCmpNleF16);
        SCmpNlgF16 "s_cmp_nlg_f16" [__, __, __, 90] [SCC] [SKF16, SKF16] .tests(If::NLG).commutes();
        SCmpNgtF16 "s_cmp_ngt_f16" [__, __, __, 91] [SCC] [SKF16, SKF16] .tests(If::NGT).twin(SCmpNltF16);
        SCmpNleF16 "s_cmp_nle_f16" [__, __, __, 92] [SCC] [SKF16, SKF16] .tests(If::NLE).twin(SCmpNgeF16);
        SCmpNeqF16 "s_cmp_neq_f16" [__, __, __, 93] [SCC] [SKF16, SKF16] .tests(If::NEQ).commutes();
        SCmpNltF16 "s_cmp_nlt_f16" [__, __, __, 94] [SCC] [SKF16, SKF16] .tests(If::NLT).twin(SCmpNgtF16);
        SBitcmp0B32 "s_bitcmp0_b32" [12, 12, 12, 12] [SCC] [SK32, SK32];
        SBitcmp1B32 "s_bitcmp1_b32" [13, 13, 13, 13] [SCC] [SK32, SK32];
        SBitcmp0B64 "s_bitcmp0_b64" [14, 14, 14, 14] [SCC] [SK64, SK32];
        SBitcmp1B64 "s_bitcmp1_b64" [15, 15, 15, 15] [SCC] [SK64, SK32];
    }

    // Control flow.
    Sopp, Branch, SIDE_EFFECT {
        SBranch "s_branch" [2, 2, 32, 32] [] [LABEL];
        SCbranchScc0 "s_cbranch_scc0" [4, 4, 33, 33] [] [LABEL, SCC];
        SCbranchScc1 "s_cbranch_scc1" [5, 5, 34, 34] [] [LABEL, SCC];
        SCbranchVccz "s_cbranch_vccz" [6, 6, 35, 35] [] [LABEL, VCC];
        SCbranchVccnz "s_cbranch_vccnz" [7, 7, 36, 36] [] [LABEL, VCC];
        SCbranchExecz "s_cbranch_execz" [8, 8, 37, 37] [] [LABEL] .with(READS_EXEC);
        SCbranchExecnz "s_cbranch_execnz" [9, 9, 38, 38] [] [LABEL] .with(READS_EXEC);
        SEndpgm "s_endpgm" [1, 1, 48, 48] [] [];
    }

    Sop1, Branch, SIDE_EFFECT {
        SSetpcB64 "s_setpc_b64" [29, 32, 72, 72] [] [S64];
        SSwappcB64 "s_swappc_b64" [30, 33, 73, 73] [S64] [S64];
    }

    Sopk, Branch, SIDE_EFFECT {
        SCallB64 "s_call_b64" [21, 22, 20, 20] [S64] [LABEL];
    }

    // Modes, messages, barriers and indexed registers.
    Sop1, Scalar, SIDE_EFFECT {
        SGetpcB64 "s_getpc_b64" [28, 31, 71, 71] [S64] [];
        SMovrelsB32 "s_movrels_b32" [42, 46, 64, 64] [S32] [S32, M0];
        SMovrelsB64 "s_movrels_b64" [43, 47, 65, 65] [S64] [S64, M0];
        SMovreldB32 "s_movreld_b32" [44, 48, 66, 66] [S32] [SK32, M0];
        SMovreldB64 "s_movreld_b64" [45, 49, 67, 67] [S64] [SK64, M0];
        SBarrierSignal "s_barrier_signal" [__, __, __, 78] [] [INLINE];
    }

    Sopk, Scalar, SIDE_EFFECT {
        SGetregB32 "s_getreg_b32" [17, 18, 17, 17] [S32] [IMM];
        SSetregB32 "s_setreg_b32" [18, 19, 18, 18] [] [IMM, S32];
        SSetregImm32B32 "s_setreg_imm32_b32" [20, 21, 19, 19] [] [IMM, K32];
    }

    Sopc, Scalar, SIDE_EFFECT {
        SSetGprIdxOn "s_set_gpr_idx_on" [17, __, __, __] [M0] [SK32, IMM];
    }

    Sopp, Scalar, SIDE_EFFECT {
        SBarrier "s_barrier" [10, 10, 61, __] [] [];
        SSetGprIdxOff "s_set_gpr_idx_off" [28, __, __, __] [] [];
        SCodeEnd "s_code_end" [__, 31, 31, 31] [] [];
        SIcacheInv "s_icache_inv" [19, 19, 60, 60] [] [];
        SBarrierWait "s_barrier_wait" [__, __, __, 20] [] [IMM];
        SSendmsg "s_sendmsg" [16, 16, 54, 54] [] [IMM];
        STrap "s_trap" [18, 18, 16, 16] [] [IMM];
        SSethalt "s_sethalt" [13, 13, 2, 2] [] [IMM];
        SSleep "s_sleep" [14, 14, 3, 3] [] [IMM];
        SSetprio "s_setprio" [15, 15, 53, 53] [] [IMM];
        SRoundMode "s_round_mode" [__, 36, 17, 17] [] [IMM];
        SDenormMode "s_denorm_mode" [__, 37, 18, 18] [] [IMM];
        SSetInstPrefetchDistance "s_set_inst_prefetch_distance" [__, 32, 4, __] [] [IMM] .old("s_inst_prefetch");
    }

    // Waits and hints.
    Sopp, Hint, SIDE_EFFECT {
        SNop "s_nop" [0, 0, 0, 0] [] [IMM];
        SClause "s_clause" [__, 33, 5, 5] [] [IMM];
        SDelayAlu "s_delay_alu" [__, __, 7, 7] [] [IMM];
        SWaitcnt "s_waitcnt" [12, 12, 9, 9] [] [IMM];
        SWaitcntDepctr "s_waitcnt_depctr" [__, 35, 8, 8] [] [IMM] .gfx12("s_wait_alu");
        SWaitLoadcnt "s_wait_loadcnt" [__, __, __, 64] [] [IMM];
        SWaitStorecnt "s_wait_storecnt" [__, __, __, 65] [] [IMM];
        SWaitSamplecnt "s_wait_samplecnt" [__, __, __, 66] [] [IMM];
        SWaitBvhcnt "s_wait_bvhcnt" [__, __, __, 67] [] [IMM];
        SWaitExpcnt "s_wait_expcnt" [__, __, __, 68] [] [IMM];
        SWaitDscnt "s_wait_dscnt" [__, __, __, 70] [] [IMM];
        SWaitKmcnt "s_wait_kmcnt" [__, __, __, 71] [] [IMM];
        SWaitLoadcntDscnt "s_wait_loadcnt_dscnt" [__, __, __, 72] [] [IMM];
        SWaitStorecntDscnt "s_wait_storecnt_dscnt" [__, __, __, 73] [] [IMM];
        SWaitIdle "s_wait_idle" [__, 34, 10, 10] [] [];
    }

    Sopk, Hint, SIDE_EFFECT {
        SWaitcntVscnt "s_waitcnt_vscnt" [__, 23, 24, __] [] [NULL, IMM];
        SWaitcntVmcnt "s_waitcnt_vmcnt" [__, 24, 25, __] [] [NULL, IMM];
        SWaitcntExpcnt "s_waitcnt_expcnt" [__, 25, 26, __] [] [NULL, IMM];
        SWaitcntLgkmcnt "s_waitcnt_lgkmcnt" [__, 26, 27, __] [] [NULL, IMM];
    }

    // Scalar memory: base, offset register.
    Smem, ScalarMemory, LOADS {
        SLoadB32 "s_load_b32" [0, 0, 0, 0] [S32] [S64, S32_OR_NONE] .old("s_load_dword");
        SLoadB64 "s_load_b64" [1, 1, 1, 1] [S64] [S64, S32_OR_NONE] .old("s_load_dwordx2");
        SLoadB96 "s_load_b96" [__, __, __, 5] [S96] [S64, S32_OR_NONE];
        SLoadB128 "s_load_b128" [2, 2, 2, 2] [S128] [S64, S32_OR_NONE] .old("s_load_dwordx4");
        SLoadB256 "s_load_b256" [3, 3, 3, 3] [S256] [S64, S32_OR_NONE] .old("s_load_dwordx8");
        SLoadB512 "s_load_b512" [4, 4, 4, 4] [S512] [S64, S32_OR_NONE] .old("s_load_dwordx16");
        SLoadI8 "s_load_i8" [__, __, __, 8] [S32] [S64, S32_OR_NONE];
        SLoadI16 "s_load_i16" [__, __, __, 10] [S32] [S64, S32_OR_NONE];
        SLoadU8 "s_load_u8" [__, __, __, 9] [S32] [S64, S32_OR_NONE];
        SLoadU16 "s_load_u16" [__, __, __, 11] [S32] [S64, S32_OR_NONE];
    }

    Smem, ScalarMemory, SIDE_EFFECT {
        SDcacheInv "s_dcache_inv" [32, 32, 33, 33] [] [];
        SGl1Inv "s_gl1_inv" [__, 31, 32, __] [] [];
        SMemtime "s_memtime" [36, 36, __, __] [S64] [];
        SMemrealtime "s_memrealtime" [37, 37, __, __] [S64] [];
    }

    // Vector moves and 32-bit integer arithmetic.
    Valu, Vector, NONE {
        VMovB32 "v_mov_b32" [321, 385, 385, 385] [V32] [B32] .dual(8);
        VNotB32 "v_not_b32" [363, 439, 439, 439] [V32] [B32];
        VBfrevB32 "v_bfrev_b32" [364, 440, 440, 440] [V32] [B32];
        VClzI32U32 "v_clz_i32_u32" [365, 441, 441, 441] [V32] [B32] .old("v_ffbh_u32");
        VCtzI32B32 "v_ctz_i32_b32" [366, 442, 442, 442] [V32] [B32] .old("v_ffbl_b32");
        VClsI32 "v_cls_i32" [367, 443, 443, 443] [V32] [B32] .old("v_ffbh_i32");
        VCndmaskB32 "v_cndmask_b32" [256, 257, 257, 257] [V32] [F32, F32, MASK] .dual(9);
        VAndB32 "v_and_b32" [275, 283, 283, 283] [V32] [B32, B32] .commutes().dual(18);
        VOrB32 "v_or_b32" [276, 284, 284, 284] [V32] [B32, B32] .commutes();
        VXorB32 "v_xor_b32" [277, 285, 285, 285] [V32] [B32, B32] .commutes();
        VXnorB32 "v_xnor_b32" [__, 286, 286, 286] [V32] [B32, B32] .commutes();
        VMinI32 "v_min_i32" [268, 273, 273, 273] [V32] [B32, B32] .commutes();
        VMinU32 "v_min_u32" [270, 275, 275, 275] [V32] [B32, B32] .commutes();
        VMaxI32 "v_max_i32" [269, 274, 274, 274] [V32] [B32, B32] .commutes();
        VMaxU32 "v_max_u32" [271, 276, 276, 276] [V32] [B32, B32] .commutes();
        VMulHiI32I24 "v_mul_hi_i32_i24" [263, 266, 266, 266] [V32] [B32, B32] .commutes();
        VMulHiU32U24 "v_mul_hi_u32_u24" [265, 268, 268, 268] [V32] [B32, B32] .commutes();
        VAddNcU32 "v_add_nc_u32" [308, 293, 293, 293] [V32] [B32, B32]
            .commutes().with(SATURATES).dual(16).gfx9("v_add_u32");
        VAddNcI32 "v_add_nc_i32" [668, 895, 806, 806] [V32] [B32, B32] .commutes().with(SATURATES).gfx9("v_add_i32");
        VMulI32I24 "v_mul_i32_i24" [262, 265, 265, 265] [V32] [B32, B32] .commutes().with(SATURATES);
        VMulU32U24 "v_mul_u32_u24" [264, 267, 267, 267] [V32] [B32, B32] .commutes().with(SATURATES);
        VSubNcU32 "v_sub_nc_u32" [309, 294, 294, 294] [V32] [B32, B32]
            .with(SATURATES).twin(VSubrevNcU32).gfx9("v_sub_u32");
        VSubrevNcU32 "v_subrev_nc_u32" [310, 295, 295, 295] [V32] [B32, B32]
            .with(SATURATES).twin(VSubNcU32).gfx9("v_subrev_u32");
        VSubNcI32 "v_sub_nc_i32" [669, 886, 805, 805] [V32] [B32, B32] .with(SATURATES).gfx9("v_sub_i32");
        VAddCoU32 "v_add_co_u32" [281, 783, 768, 768] [V32, MASK_OR_NONE] [B32, B32] .commutes().with(SATURATES);
        VSubCoU32 "v_sub_co_u32" [282, 784, 769, 769] [V32, MASK_OR_NONE] [B32, B32]
            .with(SATURATES).twin(VSubrevCoU32);
        VSubrevCoU32 "v_subrev_co_u32" [283, 793, 770, 770] [V32, MASK_OR_NONE] [B32, B32]
            .with(SATURATES).twin(VSubCoU32);
        VAddCoCiU32 "v_add_co_ci_u32" [284, 296, 288, 288] [V32, MASK_OR_NONE] [B32, B32, MASK]
            .commutes().gfx9("v_addc_co_u32");
        VSubCoCiU32 "v_sub_co_ci_u32" [285, 297, 289, 289] [V32, MASK_OR_NONE] [B32, B32, MASK]
            .twin(VSubrevCoCiU32).gfx9("v_subb_co_u32");
        VSubrevCoCiU32 "v_subrev_co_ci_u32" [286, 298, 290, 290] [V32, MASK_OR_NONE] [B32, B32, MASK]
            .twin(VSubCoCiU32).gfx9("v_subbrev_co_u32");
        VLshlrevB32 "v_lshlrev_b32" [274, 282, 280, 280] [V32] [B32, B32] .dual(17);
        VLshrrevB32 "v_lshrrev_b32" [272, 278, 281, 281] [V32] [B32, B32];
        VAshrrevI32 "v_ashrrev_i32" [273, 280, 282, 282] [V32] [B32, B32];
        VBfmB32 "v_bfm_b32" [659, 867, 797, 797] [V32] [B32, B32];
        VBcntU32B32 "v_bcnt_u32_b32" [651, 868, 798, 798] [V32] [B32, B32];
        VMbcntLoU32B32 "v_mbcnt_lo_u32_b32" [652, 869, 799, 799] [V32] [B32, B32];
        VMbcntHiU32B32 "v_mbcnt_hi_u32_b32" [653, 870, 800, 800] [V32] [B32, B32];
        VCvtPkU16U32 "v_cvt_pk_u16_u32" [663, 874, 803, 803] [V32] [B32, B32];
        VCvtPkI16I32 "v_cvt_pk_i16_i32" [664, 875, 804, 804] [V32] [B32, B32];
        VMadI32I24 "v_mad_i32_i24" [450, 322, 522, 522] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VMadU32U24 "v_mad_u32_u24" [451, 323, 523, 523] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VSadU8 "v_sad_u8" [473, 346, 546, 546] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VSadHiU8 "v_sad_hi_u8" [474, 347, 547, 547] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VSadU16 "v_sad_u16" [475, 348, 548, 548] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VSadU32 "v_sad_u32" [476, 349, 549, 549] [V32] [B32, B32, B32] .commutes().with(SATURATES);
        VMin3I32 "v_min3_i32" [465, 338, 538, 538] [V32] [B32, B32, B32] .commutes();
        VMin3U32 "v_min3_u32" [466, 339, 539, 539] [V32] [B32, B32, B32] .commutes();
        VMax3I32 "v_max3_i32" [468, 341, 541, 541] [V32] [B32, B32, B32] .commutes();
        VMax3U32 "v_max3_u32" [469, 342, 542, 542] [V32] [B32, B32, B32] .commutes();
        VMed3I32 "v_med3_i32" [471, 344, 544, 544] [V32] [B32, B32, B32] .commutes();
        VMed3U32 "v_med3_u32" [472, 345, 545, 545] [V32] [B32, B32, B32] .commutes();
        VMinmaxI32 "v_minmax_i32" [__, __, 613, 613] [V32] [B32, B32, B32] .commutes();
        VMinmaxU32 "v_minmax_u32" [__, __, 611, 611] [V32] [B32, B32, B32] .commutes();
        VMaxminI32 "v_maxmin_i32" [__, __, 612, 612] [V32] [B32, B32, B32] .commutes();
        VMaxminU32 "v_maxmin_u32" [__, __, 610, 610] [V32] [B32, B32, B32] .commutes();
        VAdd3U32 "v_add3_u32" [511, 877, 597, 597] [V32] [B32, B32, B32] .commutes();
        VXadU32 "v_xad_u32" [499, 837, 581, 581] [V32] [B32, B32, B32] .commutes();
        VAddLshlU32 "v_add_lshl_u32" [510, 839, 583, 583] [V32] [B32, B32, B32] .commutes();
        VOr3B32 "v_or3_b32" [514, 882, 600, 600] [V32] [B32, B32, B32] .commutes();
        VXor3B32 "v_xor3_b32" [__, 376, 576, 576] [V32] [B32, B32, B32] .commutes();
        VAndOrB32 "v_and_or_b32" [513, 881, 599, 599] [V32] [B32, B32, B32] .commutes();
        VLerpU8 "v_lerp_u8" [461, 333, 533, 533] [V32] [B32, B32, B32] .commutes();
        VBfeU32 "v_bfe_u32" [456, 328, 528, 528] [V32] [B32, B32, B32];
        VBfeI32 "v_bfe_i32" [457, 329, 529, 529] [V32] [B32, B32, B32];
        VBfiB32 "v_bfi_b32" [458, 330, 530, 530] [V32] [B32, B32, B32];
        VPermB32 "v_perm_b32" [493, 836, 580, 580] [V32] [B32, B32, B32];
        VLshlOrB32 "v_lshl_or_b32" [512, 879, 598, 598] [V32] [B32, B32, B32];
        VLshlAddU32 "v_lshl_add_u32" [509, 838, 582, 582] [V32] [B32, B32, B32];
        VMsadU8 "v_msad_u8" [484, 369, 569, 569] [V32] [B32, B32, B32];
        VAlignbitB32 "v_alignbit_b32" [462, 334, 534, 534] [V32] [B32, B32, COUNT];
        VAlignbyteB32 "v_alignbyte_b32" [463, 335, 535, 535] [V32] [B32, B32, COUNT];
        VLshlrevB64 "v_lshlrev_b64" [655, 767, 828, 287] [V64] [B32, B64] .with(NARROW_BUS);
        VLshrrevB64 "v_lshrrev_b64" [656, 768, 829, 829] [V64] [B32, B64] .with(NARROW_BUS);
        VAshrrevI64 "v_ashrrev_i64" [657, 769, 830, 830] [V64] [B32, I64] .with(NARROW_BUS);
    }

    Valu, Multiply, NONE {
        VMulLoU32 "v_mul_lo_u32" [645, 361, 812, 812] [V32] [B32, B32] .commutes();
        VMulHiU32 "v_mul_hi_u32" [646, 362, 813, 813] [V32] [B32, B32] .commutes();
        VMulHiI32 "v_mul_hi_i32" [647, 364, 814, 814] [V32] [B32, B32] .commutes();
        VMadU64U32 "v_mad_u64_u32" [488, 374, 766, 766] [V64, MASK_OR_NONE] [B32, B32, B64]
            .commutes().with(SATURATES).gfx12("v_mad_co_u64_u32");
        VMadI64I32 "v_mad_i64_i32" [489, 375, 767, 767] [V64, MASK_OR_NONE] [B32, B32, I64]
            .commutes().with(SATURATES).gfx12("v_mad_co_i64_i32");
    }

    // 16-bit integers.
    Valu, Vector, NONE {
        VMovB16 "v_mov_b16" [__, __, 412, __] [V16] [B16];
        VNotB16 "v_not_b16" [__, __, 489, 489] [V16] [B16];
        VCndmaskB16 "v_cndmask_b16" [__, __, 605, 605] [V16] [B16, B16, MASK] .with(LOW_HALVES);
        VCvtI32I16 "v_cvt_i32_i16" [__, __, 490, 490] [V32] [B16];
        VCvtU32U16 "v_cvt_u32_u16" [__, __, 491, 491] [V32] [B16];
        VSatPkU8I16 "v_sat_pk_u8_i16" [399, 482, 482, 482] [V16] [B32];
        VAddNcU16 "v_add_nc_u16" [294, 771, 771, 771] [V16] [B16, B16] .commutes().with(SATURATES).gfx9("v_add_u16");
        VAddNcI16 "v_add_nc_i16" [670, 781, 781, 781] [V16] [B16, B16] .commutes().with(SATURATES).gfx9("v_add_i16");
        VSubNcU16 "v_sub_nc_u16" [295, 772, 772, 772] [V16] [B16, B16] .with(SATURATES).gfx9("v_sub_u16");
        VSubNcI16 "v_sub_nc_i16" [671, 782, 782, 782] [V16] [B16, B16] .with(SATURATES).gfx9("v_sub_i16");
        VSubrevU16 "v_subrev_u16" [296, __, __, __] [V16] [B16, B16] .with(SATURATES).twin(VSubNcU16);
        VMulLoU16 "v_mul_lo_u16" [297, 773, 773, 773] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VMinU16 "v_min_u16" [305, 779, 779, 779] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VMinI16 "v_min_i16" [306, 780, 780, 780] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VMaxU16 "v_max_u16" [303, 777, 777, 777] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VMaxI16 "v_max_i16" [304, 778, 778, 778] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VAndB16 "v_and_b16" [__, __, 866, 866] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VOrB16 "v_or_b16" [__, __, 867, 867] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VXorB16 "v_xor_b16" [__, __, 868, 868] [V16] [B16, B16] .commutes().with(LOW_HALVES);
        VLshlrevB16 "v_lshlrev_b16" [298, 788, 824, 824] [V16] [B16, B16] .with(LOW_HALVES);
        VLshrrevB16 "v_lshrrev_b16" [299, 775, 825, 825] [V16] [B16, B16] .with(LOW_HALVES);
        VAshrrevI16 "v_ashrrev_i16" [300, 776, 826, 826] [V16] [B16, B16] .with(LOW_HALVES);
        VMadU16 "v_mad_u16" [516, 832, 577, 577] [V16] [B16, B16, B16] .commutes().with(SATURATES);
        VMadI16 "v_mad_i16" [517, 862, 595, 595] [V16] [B16, B16, B16] .commutes().with(SATURATES);
        VMadLegacyU16 "v_mad_legacy_u16" [491, __, __, __] [V16] [B16, B16, B16]
            .commutes().with(SATURATES).with(LOW_HALVES);
        VMadLegacyI16 "v_mad_legacy_i16" [492, __, __, __] [V16] [B16, B16, B16]
            .commutes().with(SATURATES).with(LOW_HALVES);
        VMin3I16 "v_min3_i16" [501, 850, 586, 586] [V16] [B16, B16, B16] .commutes();
        VMin3U16 "v_min3_u16" [502, 851, 587, 587] [V16] [B16, B16, B16] .commutes();
        VMax3I16 "v_max3_i16" [504, 853, 589, 589] [V16] [B16, B16, B16] .commutes();
        VMax3U16 "v_max3_u16" [505, 854, 590, 590] [V16] [B16, B16, B16] .commutes();
        VMed3I16 "v_med3_i16" [507, 856, 592, 592] [V16] [B16, B16, B16] .commutes();
        VMed3U16 "v_med3_u16" [508, 857, 593, 593] [V16] [B16, B16, B16] .commutes();
        VMadU32U16 "v_mad_u32_u16" [497, 883, 601, 601] [V32] [B16, B16, B32] .commutes().with(SATURATES);
        VMadI32I16 "v_mad_i32_i16" [498, 885, 602, 602] [V32] [B16, B16, B32] .commutes().with(SATURATES);
    }

    // Single precision.
    Valu, Vector, NONE {
        VAddF32 "v_add_f32" [257, 259, 259, 259] [VF32] [F32, F32] .commutes().dual(4);
        VMulF32 "v_mul_f32" [261, 264, 264, 264] [VF32] [F32, F32] .commutes().dual(3);
        VMinF32 "v_min_f32" [266, 271, 271, 277] [VF32] [F32, F32] .commutes().dual(11).gfx12("v_min_num_f32");
        VMaxF32 "v_max_f32" [267, 272, 272, 278] [VF32] [F32, F32] .commutes().dual(10).gfx12("v_max_num_f32");
        VMinimumF32 "v_minimum_f32" [__, __, __, 869] [VF32] [F32, F32] .commutes();
        VMaximumF32 "v_maximum_f32" [__, __, __, 870] [VF32] [F32, F32] .commutes();
        VSubF32 "v_sub_f32" [258, 260, 260, 260] [VF32] [F32, F32] .twin(VSubrevF32).dual(5);
        VSubrevF32 "v_subrev_f32" [259, 261, 261, 261] [VF32] [F32, F32] .twin(VSubF32).dual(6);
        VFmaF32 "v_fma_f32" [459, 331, 531, 531] [VF32] [F32, F32, F32] .commutes();
        VMadF32 "v_mad_f32" [449, __, __, __] [VF32] [F32, F32, F32] .commutes();
        VMin3F32 "v_min3_f32" [464, 337, 537, 553] [VF32] [F32, F32, F32] .commutes().gfx12("v_min3_num_f32");
        VMax3F32 "v_max3_f32" [467, 340, 540, 554] [VF32] [F32, F32, F32] .commutes().gfx12("v_max3_num_f32");
        VMed3F32 "v_med3_f32" [470, 343, 543, 561] [VF32] [F32, F32, F32] .commutes().gfx12("v_med3_num_f32");
        VMinmaxF32 "v_minmax_f32" [__, __, 607, 616] [VF32] [F32, F32, F32] .commutes().gfx12("v_minmax_num_f32");
        VMaxminF32 "v_maxmin_f32" [__, __, 606, 617] [VF32] [F32, F32, F32] .commutes().gfx12("v_maxmin_num_f32");
        VMinimum3F32 "v_minimum3_f32" [__, __, __, 557] [VF32] [F32, F32, F32] .commutes();
        VMaximum3F32 "v_maximum3_f32" [__, __, __, 558] [VF32] [F32, F32, F32] .commutes();
        VMinimummaximumF32 "v_minimummaximum_f32" [__, __, __, 620] [VF32] [F32, F32, F32] .commutes();
        VMaximumminimumF32 "v_maximumminimum_f32" [__, __, __, 621] [VF32] [F32, F32, F32] .commutes();
        VFmacF32 "v_fmac_f32" [__, 299, 299, 299] [VF32] [F32, F32, TIED] .commutes().dual(0);
        VMacF32 "v_mac_f32" [278, __, __, __] [VF32] [F32, F32, TIED] .commutes();
        VFmaakF32 "v_fmaak_f32" [__, 301, 301, 301] [VF32] [F32, VF32, KF32] .commutes().with(SHORT_ONLY).dual(1);
        VMadakF32 "v_madak_f32" [280, __, __, __] [VF32] [F32, VF32, KF32] .commutes().with(SHORT_ONLY);
        VFmamkF32 "v_fmamk_f32" [__, 300, 300, 300] [VF32] [F32, KF32, VF32] .with(SHORT_ONLY).dual(2);
        VMadmkF32 "v_madmk_f32" [279, __, __, __] [VF32] [F32, KF32, VF32] .with(SHORT_ONLY);
        VFractF32 "v_fract_f32" [347, 416, 416, 416] [VF32] [F32];
        VTruncF32 "v_trunc_f32" [348, 417, 417, 417] [VF32] [F32];
        VCeilF32 "v_ceil_f32" [349, 418, 418, 418] [VF32] [F32];
        VFloorF32 "v_floor_f32" [351, 420, 420, 420] [VF32] [F32];
        VRndneF32 "v_rndne_f32" [350, 419, 419, 419] [VF32] [F32];
        VFrexpMantF32 "v_frexp_mant_f32" [372, 448, 448, 448] [VF32] [F32];
        VFrexpExpI32F32 "v_frexp_exp_i32_f32" [371, 447, 447, 447] [V32] [F32];
        VLdexpF32 "v_ldexp_f32" [648, 866, 796, 796] [VF32] [F32, B32];
        VDivFixupF32 "v_div_fixup_f32" [478, 351, 551, 551] [VF32] [F32, F32, F32];
        VMulDx9ZeroF32 "v_mul_dx9_zero_f32" [260, 263, 263, 263] [VF32] [F32, F32]
            .commutes().dual(7).old("v_mul_legacy_f32");
        VFmaDx9ZeroF32 "v_fma_dx9_zero_f32" [__, 320, 521, 521] [VF32] [F32, F32, F32]
            .commutes().old("v_fma_legacy_f32");
        VMadLegacyF32 "v_mad_legacy_f32" [448, __, __, __] [VF32] [F32, F32, F32] .commutes();
        VDivScaleF32 "v_div_scale_f32" [480, 365, 764, 764] [VF32, MASK_OR_NONE] [F32, F32, F32];
        VDivFmasF32 "v_div_fmas_f32" [482, 367, 567, 567] [VF32] [F32, F32, F32, VCC];
    }

    // Half precision.
    Valu, Vector, NONE {
        VAddF16 "v_add_f16" [287, 306, 306, 306] [VF16] [F16, F16] .commutes();
        VMulF16 "v_mul_f16" [290, 309, 309, 309] [VF16] [F16, F16] .commutes();
        VMinF16 "v_min_f16" [302, 314, 314, 304] [VF16] [F16, F16] .commutes().gfx12("v_min_num_f16");
        VMaxF16 "v_max_f16" [301, 313, 313, 305] [VF16] [F16, F16] .commutes().gfx12("v_max_num_f16");
        VMinimumF16 "v_minimum_f16" [__, __, __, 871] [VF16] [F16, F16] .commutes();
        VMaximumF16 "v_maximum_f16" [__, __, __, 872] [VF16] [F16, F16] .commutes();
        VSubF16 "v_sub_f16" [288, 307, 307, 307] [VF16] [F16, F16] .twin(VSubrevF16);
        VSubrevF16 "v_subrev_f16" [289, 308, 308, 308] [VF16] [F16, F16] .twin(VSubF16);
        VFmaF16 "v_fma_f16" [518, 843, 584, 584] [VF16] [F16, F16, F16] .commutes();
        VMadF16 "v_mad_f16" [515, __, __, __] [VF16] [F16, F16, F16] .commutes();
        VMin3F16 "v_min3_f16" [500, 849, 585, 555] [VF16] [F16, F16, F16] .commutes().gfx12("v_min3_num_f16");
        VMax3F16 "v_max3_f16" [503, 852, 588, 556] [VF16] [F16, F16, F16] .commutes().gfx12("v_max3_num_f16");
        VMed3F16 "v_med3_f16" [506, 855, 591, 562] [VF16] [F16, F16, F16] .commutes().gfx12("v_med3_num_f16");
        VMinmaxF16 "v_minmax_f16" [__, __, 609, 618] [VF16] [F16, F16, F16] .commutes().gfx12("v_minmax_num_f16");
        VMaxminF16 "v_maxmin_f16" [__, __, 608, 619] [VF16] [F16, F16, F16] .commutes().gfx12("v_maxmin_num_f16");
        VMinimum3F16 "v_minimum3_f16" [__, __, __, 559] [VF16] [F16, F16, F16] .commutes();
        VMaximum3F16 "v_maximum3_f16" [__, __, __, 560] [VF16] [F16, F16, F16] .commutes();
        VMinimummaximumF16 "v_minimummaximum_f16" [__, __, __, 622] [VF16] [F16, F16, F16] .commutes();
        VMaximumminimumF16 "v_maximumminimum_f16" [__, __, __, 623] [VF16] [F16, F16, F16] .commutes();
        VFmacF16 "v_fmac_f16" [__, 310, 310, 310] [VF16] [F16, F16, TIED] .commutes();
        VMacF16 "v_mac_f16" [291, __, __, __] [VF16] [F16, F16, TIED] .commutes();
        VFmaakF16 "v_fmaak_f16" [__, 312, 312, 312] [VF16] [F16, VF16, KF16] .commutes().with(SHORT_ONLY);
        VMadakF16 "v_madak_f16" [293, __, __, __] [VF16] [F16, VF16, KF16] .commutes().with(SHORT_ONLY);
        VFmamkF16 "v_fmamk_f16" [__, 311, 311, 311] [VF16] [F16, KF16, VF16] .with(SHORT_ONLY);
        VMadmkF16 "v_madmk_f16" [292, __, __, __] [VF16] [F16, KF16, VF16] .with(SHORT_ONLY);
        VFractF16 "v_fract_f16" [392, 479, 479, 479] [VF16] [F16];
        VTruncF16 "v_trunc_f16" [390, 477, 477, 477] [VF16] [F16];
        VCeilF16 "v_ceil_f16" [389, 476, 476, 476] [VF16] [F16];
        VFloorF16 "v_floor_f16" [388, 475, 475, 475] [VF16] [F16];
        VRndneF16 "v_rndne_f16" [391, 478, 478, 478] [VF16] [F16];
        VFrexpMantF16 "v_frexp_mant_f16" [386, 473, 473, 473] [VF16] [F16];
        VFrexpExpI16F16 "v_frexp_exp_i16_f16" [387, 474, 474, 474] [V16] [F16];
        VLdexpF16 "v_ldexp_f16" [307, 315, 315, 315] [VF16] [F16, B16];
        VDivFixupF16 "v_div_fixup_f16" [519, 863, 596, 596] [VF16] [F16, F16, F16];
        VMadLegacyF16 "v_mad_legacy_f16" [490, __, __, __] [VF16] [F16, F16, F16] .commutes().with(LOW_HALVES);
        VFmaLegacyF16 "v_fma_legacy_f16" [494, __, __, __] [VF16] [F16, F16, F16] .commutes().with(LOW_HALVES);
        VDivFixupLegacyF16 "v_div_fixup_legacy_f16" [495, __, __, __] [VF16] [F16, F16, F16] .with(LOW_HALVES);
        VPackB32F16 "v_pack_b32_f16" [672, 785, 785, 785] [V32] [F16, F16];
    }

    // Conversions.
    Valu, Vector, NONE {
        VCvtF32I32 "v_cvt_f32_i32" [325, 389, 389, 389] [VF32] [B32];
        VCvtF32U32 "v_cvt_f32_u32" [326, 390, 390, 390] [VF32] [B32];
        VCvtF32Ubyte0 "v_cvt_f32_ubyte0" [337, 401, 401, 401] [VF32] [B32];
        VCvtF32Ubyte1 "v_cvt_f32_ubyte1" [338, 402, 402, 402] [VF32] [B32];
        VCvtF32Ubyte2 "v_cvt_f32_ubyte2" [339, 403, 403, 403] [VF32] [B32];
        VCvtF32Ubyte3 "v_cvt_f32_ubyte3" [340, 404, 404, 404] [VF32] [B32];
        VCvtOffF32I4 "v_cvt_off_f32_i4" [334, 398, 398, 398] [VF32] [B32];
        VCvtI32F32 "v_cvt_i32_f32" [328, 392, 392, 392] [V32] [F32];
        VCvtU32F32 "v_cvt_u32_f32" [327, 391, 391, 391] [V32] [F32];
        VCvtNearestI32F32 "v_cvt_nearest_i32_f32" [332, 396, 396, 396] [V32] [F32] .old("v_cvt_rpi_i32_f32");
        VCvtFloorI32F32 "v_cvt_floor_i32_f32" [333, 397, 397, 397] [V32] [F32] .old("v_cvt_flr_i32_f32");
        VCvtF16F32 "v_cvt_f16_f32" [330, 394, 394, 394] [VF16] [F32];
        VCvtF32F16 "v_cvt_f32_f16" [331, 395, 395, 395] [VF32] [F16];
        VCvtF16U16 "v_cvt_f16_u16" [377, 464, 464, 464] [VF16] [B16];
        VCvtF16I16 "v_cvt_f16_i16" [378, 465, 465, 465] [VF16] [B16];
        VCvtU16F16 "v_cvt_u16_f16" [379, 466, 466, 466] [V16] [F16];
        VCvtI16F16 "v_cvt_i16_f16" [380, 467, 467, 467] [V16] [F16];
        VCvtPkRtzF16F32 "v_cvt_pk_rtz_f16_f32" [662, 303, 303, 303] [V32] [F32, F32] .old("v_cvt_pkrtz_f16_f32");
        VCvtPkNormI16F32 "v_cvt_pk_norm_i16_f32" [660, 872, 801, 801] [V32] [F32, F32] .old("v_cvt_pknorm_i16_f32");
        VCvtPkNormU16F32 "v_cvt_pk_norm_u16_f32" [661, 873, 802, 802] [V32] [F32, F32] .old("v_cvt_pknorm_u16_f32");
        VCvtPkI16F32 "v_cvt_pk_i16_f32" [__, __, 774, 774] [V32] [F32, F32];
        VCvtPkU16F32 "v_cvt_pk_u16_f32" [__, __, 775, 775] [V32] [F32, F32];
        VCvtPkU8F32 "v_cvt_pk_u8_f32" [477, 350, 550, 550] [V32] [F32, B32, B32];
    }

    Valu, Transcendental, NONE {
        VExpF32 "v_exp_f32" [352, 421, 421, 421] [VF32] [F32];
        VLogF32 "v_log_f32" [353, 423, 423, 423] [VF32] [F32];
        VRcpF32 "v_rcp_f32" [354, 426, 426, 426] [VF32] [F32];
        VRcpIflagF32 "v_rcp_iflag_f32" [355, 427, 427, 427] [VF32] [F32];
        VRsqF32 "v_rsq_f32" [356, 430, 430, 430] [VF32] [F32];
        VSqrtF32 "v_sqrt_f32" [359, 435, 435, 435] [VF32] [F32];
        VSinF32 "v_sin_f32" [361, 437, 437, 437] [VF32] [F32];
        VCosF32 "v_cos_f32" [362, 438, 438, 438] [VF32] [F32];
        VExpF16 "v_exp_f16" [385, 472, 472, 472] [VF16] [F16];
        VLogF16 "v_log_f16" [384, 471, 471, 471] [VF16] [F16];
        VRcpF16 "v_rcp_f16" [381, 468, 468, 468] [VF16] [F16];
        VRsqF16 "v_rsq_f16" [383, 470, 470, 470] [VF16] [F16];
        VSqrtF16 "v_sqrt_f16" [382, 469, 469, 469] [VF16] [F16];
        VSinF16 "v_sin_f16" [393, 480, 480, 480] [VF16] [F16];
        VCosF16 "v_cos_f16" [394, 481, 481, 481] [VF16] [F16];
        VSExpF32 "v_s_exp_f32" [__, __, __, 640] [SF32] [SKF32];
        VSLogF32 "v_s_log_f32" [__, __, __, 642] [SF32] [SKF32];
        VSRcpF32 "v_s_rcp_f32" [__, __, __, 644] [SF32] [SKF32];
        VSRsqF32 "v_s_rsq_f32" [__, __, __, 646] [SF32] [SKF32];
        VSSqrtF32 "v_s_sqrt_f32" [__, __, __, 648] [SF32] [SKF32];
        VSExpF16 "v_s_exp_f16" [__, __, __, 641] [SF32] [SKF16];
        VSLogF16 "v_s_log_f16" [__, __, __, 643] [SF32] [SKF16];
        VSRcpF16 "v_s_rcp_f16" [__, __, __, 645] [SF32] [SKF16];
        VSRsqF16 "v_s_rsq_f16" [__, __, __, 647] [SF32] [SKF16];
        VSSqrtF16 "v_s_sqrt_f16" [__, __, __, 649] [SF32] [SKF16];
    }

    // Double precision.
    Valu, Double, NONE {
        VAddF64 "v_add_f64" [640, 356, 807, 258] [VF64] [F64, F64] .commutes();
        VMulF64 "v_mul_f64" [641, 357, 808, 262] [VF64] [F64, F64] .commutes();
        VMinF64 "v_min_f64" [642, 358, 809, 269] [VF64] [F64, F64] .commutes().gfx12("v_min_num_f64");
        VMaxF64 "v_max_f64" [643, 359, 810, 270] [VF64] [F64, F64] .commutes().gfx12("v_max_num_f64");
        VMinimumF64 "v_minimum_f64" [__, __, __, 833] [VF64] [F64, F64] .commutes();
        VMaximumF64 "v_maximum_f64" [__, __, __, 834] [VF64] [F64, F64] .commutes();
        VFmaF64 "v_fma_f64" [460, 332, 532, 532] [VF64] [F64, F64, F64] .commutes();
        VFractF64 "v_fract_f64" [370, 446, 446, 446] [VF64] [F64];
        VTruncF64 "v_trunc_f64" [343, 407, 407, 407] [VF64] [F64];
        VCeilF64 "v_ceil_f64" [344, 408, 408, 408] [VF64] [F64];
        VFloorF64 "v_floor_f64" [346, 410, 410, 410] [VF64] [F64];
        VRndneF64 "v_rndne_f64" [345, 409, 409, 409] [VF64] [F64];
        VFrexpMantF64 "v_frexp_mant_f64" [369, 445, 445, 445] [VF64] [F64];
        VLdexpF64 "v_ldexp_f64" [644, 360, 811, 811] [VF64] [F64, B32];
        VTrigPreopF64 "v_trig_preop_f64" [658, 372, 815, 815] [VF64] [F64, B32];
        VDivFixupF64 "v_div_fixup_f64" [479, 352, 552, 552] [VF64] [F64, F64, F64];
        VDivScaleF64 "v_div_scale_f64" [481, 366, 765, 765] [VF64, MASK_OR_NONE] [F64, F64, F64];
        VDivFmasF64 "v_div_fmas_f64" [483, 368, 568, 568] [VF64] [F64, F64, F64, VCC];
        VFrexpExpI32F64 "v_frexp_exp_i32_f64" [368, 444, 444, 444] [V32] [F64];
        VCvtI32F64 "v_cvt_i32_f64" [323, 387, 387, 387] [V32] [F64];
        VCvtU32F64 "v_cvt_u32_f64" [341, 405, 405, 405] [V32] [F64];
        VCvtF64I32 "v_cvt_f64_i32" [324, 388, 388, 388] [VF64] [B32];
        VCvtF64U32 "v_cvt_f64_u32" [342, 406, 406, 406] [VF64] [B32];
        VCvtF32F64 "v_cvt_f32_f64" [335, 399, 399, 399] [VF32] [F64];
        VCvtF64F32 "v_cvt_f64_f32" [336, 400, 400, 400] [VF64] [F32];
    }

    Valu, DoubleTranscendental, NONE {
        VRcpF64 "v_rcp_f64" [357, 431, 431, 431] [VF64] [F64];
        VRsqF64 "v_rsq_f64" [358, 433, 433, 433] [VF64] [F64];
        VSqrtF64 "v_sqrt_f64" [360, 436, 436, 436] [VF64] [F64];
    }

    // Across lanes.
    Valu, Vector, CROSS_LANE {
        VReadfirstlaneB32 "v_readfirstlane_b32" [322, 386, 386, 386] [S32] [V32] .with(SHORT_ONLY);
        VReadlaneB32 "v_readlane_b32" [649, 864, 864, 864] [S32] [V32, SI32];
        VWritelaneB32 "v_writelane_b32" [650, 865, 865, 865] [V32] [SK32, SI32, TIED];
        VPermlane16B32 "v_permlane16_b32" [__, 887, 603, 603] [V32] [V32, SK32, SK32, TIED] .with(PERMUTES);
        VPermlanex16B32 "v_permlanex16_b32" [__, 888, 604, 604] [V32] [V32, SK32, SK32, TIED] .with(PERMUTES);
        VPermlane16VarB32 "v_permlane16_var_b32" [__, __, __, 783] [V32] [V32, V32, TIED] .with(PERMUTES);
        VPermlanex16VarB32 "v_permlanex16_var_b32" [__, __, __, 784] [V32] [V32, V32, TIED] .with(PERMUTES);
        VPermlane64B32 "v_permlane64_b32" [__, __, 487, 487] [V32] [V32] .with(SHORT_ONLY).with(PERMUTES);
        // `v_mov_b32` with DPP, where lanes that read nothing keep the tied value.
        VUpdateDpp "v_update_dpp" [321, 385, 385, 385] [V32] [V32, TIED] .with(ALIAS);
    }

    // `v_swap_b32` writes its source too; `movrel` adds m0 to a register number.
    Valu, Vector, SIDE_EFFECT {
        VNop "v_nop" [320, 384, 384, 384] [] [] .with(SHORT_ONLY);
        VSwapB32 "v_swap_b32" [401, 485, 485, 485] [V32] [V32] .with(SHORT_ONLY);
        VMovreldB32 "v_movreld_b32" [__, 450, 450, 450] [V32] [B32, M0];
        VMovrelsB32 "v_movrels_b32" [__, 451, 451, 451] [V32] [V32, M0];
        VMovrelsdB32 "v_movrelsd_b32" [__, 452, 452, 452] [V32] [V32, M0];
    }

    // Vector compares.
    Valu, Vector, NONE {
        VCmpLtI16 "v_cmp_lt_i16" [161, 137, 49, 49] [MASK] [B16, B16] .tests(If::LT).twin(VCmpGtI16);
        VCmpEqI16 "v_cmp_eq_i16" [162, 138, 50, 50] [MASK] [B16, B16] .tests(If::EQ).commutes();
        VCmpLeI16 "v_cmp_le_i16" [163, 139, 51, 51] [MASK] [B16, B16] .tests(If::LE).twin(VCmpGeI16);
        VCmpGtI16 "v_cmp_gt_i16" [164, 140, 52, 52] [MASK] [B16, B16] .tests(If::GT).twin(VCmpLtI16);
        VCmpNeI16 "v_cmp_ne_i16" [165, 141, 53, 53] [MASK] [B16, B16] .tests(If::LG).commutes();
        VCmpGeI16 "v_cmp_ge_i16" [166, 142, 54, 54] [MASK] [B16, B16] .tests(If::GE).twin(VCmpLeI16);
        VCmpLtU16 "v_cmp_lt_u16" [169, 169, 57, 57] [MASK] [B16, B16] .tests(If::LT).twin(VCmpGtU16);
        VCmpEqU16 "v_cmp_eq_u16" [170, 170, 58, 58] [MASK] [B16, B16] .tests(If::EQ).commutes();
        VCmpLeU16 "v_cmp_le_u16" [171, 171, 59, 59] [MASK] [B16, B16] .tests(If::LE).twin(VCmpGeU16);
        VCmpGtU16 "v_cmp_gt_u16" [172, 172, 60, 60] [MASK] [B16, B16] .tests(If::GT).twin(VCmpLtU16);
        VCmpNeU16 "v_cmp_ne_u16" [173, 173, 61, 61] [MASK] [B16, B16] .tests(If::LG).commutes();
        VCmpGeU16 "v_cmp_ge_u16" [174, 174, 62, 62] [MASK] [B16, B16] .tests(If::GE).twin(VCmpLeU16);
        VCmpLtI32 "v_cmp_lt_i32" [193, 129, 65, 65] [MASK] [B32, B32] .tests(If::LT).twin(VCmpGtI32);
        VCmpEqI32 "v_cmp_eq_i32" [194, 130, 66, 66] [MASK] [B32, B32] .tests(If::EQ).commutes();
        VCmpLeI32 "v_cmp_le_i32" [195, 131, 67, 67] [MASK] [B32, B32] .tests(If::LE).twin(VCmpGeI32);
        VCmpGtI32 "v_cmp_gt_i32" [196, 132, 68, 68] [MASK] [B32, B32] .tests(If::GT).twin(VCmpLtI32);
        VCmpNeI32 "v_cmp_ne_i32" [197, 133, 69, 69] [MASK] [B32, B32] .tests(If::LG).commutes();
        VCmpGeI32 "v_cmp_ge_i32" [198, 134, 70, 70] [MASK] [B32, B32] .tests(If::GE).twin(VCmpLeI32);
        VCmpLtU32 "v_cmp_lt_u32" [201, 193, 73, 73] [MASK] [B32, B32] .tests(If::LT).twin(VCmpGtU32);
        VCmpEqU32 "v_cmp_eq_u32" [202, 194, 74, 74] [MASK] [B32, B32] .tests(If::EQ).commutes();
        VCmpLeU32 "v_cmp_le_u32" [203, 195, 75, 75] [MASK] [B32, B32] .tests(If::LE).twin(VCmpGeU32);
        VCmpGtU32 "v_cmp_gt_u32" [204, 196, 76, 76] [MASK] [B32, B32] .tests(If::GT).twin(VCmpLtU32);
        VCmpNeU32 "v_cmp_ne_u32" [205, 197, 77, 77] [MASK] [B32, B32] .tests(If::LG).commutes();
        VCmpGeU32 "v_cmp_ge_u32" [206, 198, 78, 78] [MASK] [B32, B32] .tests(If::GE).twin(VCmpLeU32);
        VCmpLtI64 "v_cmp_lt_i64" [225, 161, 81, 81] [MASK] [I64, I64] .tests(If::LT).twin(VCmpGtI64);
        VCmpEqI64 "v_cmp_eq_i64" [226, 162, 82, 82] [MASK] [I64, I64] .tests(If::EQ).commutes();
        VCmpLeI64 "v_cmp_le_i64" [227, 163, 83, 83] [MASK] [I64, I64] .tests(If::LE).twin(VCmpGeI64);
        VCmpGtI64 "v_cmp_gt_i64" [228, 164, 84, 84] [MASK] [I64, I64] .tests(If::GT).twin(VCmpLtI64);
        VCmpNeI64 "v_cmp_ne_i64" [229, 165, 85, 85] [MASK] [I64, I64] .tests(If::LG).commutes();
        VCmpGeI64 "v_cmp_ge_i64" [230, 166, 86, 86] [MASK] [I64, I64] .tests(If::GE).twin(VCmpLeI64);
        VCmpLtU64 "v_cmp_lt_u64" [233, 225, 89, 89] [MASK] [B64, B64] .tests(If::LT).twin(VCmpGtU64);
        VCmpEqU64 "v_cmp_eq_u64" [234, 226, 90, 90] [MASK] [B64, B64] .tests(If::EQ).commutes();
        VCmpLeU64 "v_cmp_le_u64" [235, 227, 91, 91] [MASK] [B64, B64] .tests(If::LE).twin(VCmpGeU64);
        VCmpGtU64 "v_cmp_gt_u64" [236, 228, 92, 92] [MASK] [B64, B64] .tests(If::GT).twin(VCmpLtU64);
        VCmpNeU64 "v_cmp_ne_u64" [237, 229, 93, 93] [MASK] [B64, B64] .tests(If::LG).commutes();
        VCmpGeU64 "v_cmp_ge_u64" [238, 230, 94, 94] [MASK] [B64, B64] .tests(If::GE).twin(VCmpLeU64);
        VCmpLtF16 "v_cmp_lt_f16" [33, 201, 1, 1] [MASK] [F16, F16] .tests(If::LT).twin(VCmpGtF16);
        VCmpEqF16 "v_cmp_eq_f16" [34, 202, 2, 2] [MASK] [F16, F16] .tests(If::EQ).commutes();
        VCmpLeF16 "v_cmp_le_f16" [35, 203, 3, 3] [MASK] [F16, F16] .tests(If::LE).twin(VCmpGeF16);
        VCmpGtF16 "v_cmp_gt_f16" [36, 204, 4, 4] [MASK] [F16, F16] .tests(If::GT).twin(VCmpLtF16);
        VCmpLgF16 "v_cmp_lg_f16" [37, 205, 5, 5] [MASK] [F16, F16] .tests(If::LG).commutes();
        VCmpGeF16 "v_cmp_ge_f16" [38, 206, 6, 6] [MASK] [F16, F16] .tests(If::GE).twin(VCmpLeF16);
        VCmpOF16 "v_cmp_o_f16" [39, 207, 7, 7] [MASK] [F16, F16] .tests(If::O).commutes();
        VCmpUF16 "v_cmp_u_f16" [40, 232, 8, 8] [MASK] [F16, F16] .tests(If::U).commutes();
        VCmpNgeF16 "v_cmp_nge_f16" [41, 233, 9, 9] [MASK] [F16, F16] .tests(If::NGE).twin(VCmpNleF16);
        VCmpNlgF16 "v_cmp_nlg_f16" [42, 234, 10, 10] [MASK] [F16, F16] .tests(If::NLG).commutes();
        VCmpNgtF16 "v_cmp_ngt_f16" [43, 235, 11, 11] [MASK] [F16, F16] .tests(If::NGT).twin(VCmpNltF16);
        VCmpNleF16 "v_cmp_nle_f16" [44, 236, 12, 12] [MASK] [F16, F16] .tests(If::NLE).twin(VCmpNgeF16);
        VCmpNeqF16 "v_cmp_neq_f16" [45, 237, 13, 13] [MASK] [F16, F16] .tests(If::NEQ).commutes();
        VCmpNltF16 "v_cmp_nlt_f16" [46, 238, 14, 14] [MASK] [F16, F16] .tests(If::NLT).twin(VCmpNgtF16);
        VCmpClassF16 "v_cmp_class_f16" [20, 143, 125, 125] [MASK] [F16, B16];
        VCmpLtF32 "v_cmp_lt_f32" [65, 1, 17, 17] [MASK] [F32, F32] .tests(If::LT).twin(VCmpGtF32);
        VCmpEqF32 "v_cmp_eq_f32" [66, 2, 18, 18] [MASK] [F32, F32] .tests(If::EQ).commutes();
        VCmpLeF32 "v_cmp_le_f32" [67, 3, 19, 19] [MASK] [F32, F32] .tests(If::LE).twin(VCmpGeF32);
        VCmpGtF32 "v_cmp_gt_f32" [68, 4, 20, 20] [MASK] [F32, F32] .tests(If::GT).twin(VCmpLtF32);
        VCmpLgF32 "v_cmp_lg_f32" [69, 5, 21, 21] [MASK] [F32, F32] .tests(If::LG).commutes();
        VCmpGeF32 "v_cmp_ge_f32" [70, 6, 22, 22] [MASK] [F32, F32] .tests(If::GE).twin(VCmpLeF32);
        VCmpOF32 "v_cmp_o_f32" [71, 7, 23, 23] [MASK] [F32, F32] .tests(If::O).commutes();
        VCmpUF32 "v_cmp_u_f32" [72, 8, 24, 24] [MASK] [F32, F32] .tests(If::U).commutes();
        VCmpNgeF32 "v_cmp_nge_f32" [73, 9, 25, 25] [MASK] [F32, F32] .tests(If::NGE).twin(VCmpNleF32);
        VCmpNlgF32 "v_cmp_nlg_f32" [74, 10, 26, 26] [MASK] [F32, F32] .tests(If::NLG).commutes();
        VCmpNgtF32 "v_cmp_ngt_f32" [75, 11, 27, 27] [MASK] [F32, F32] .tests(If::NGT).twin(VCmpNltF32);
        VCmpNleF32 "v_cmp_nle_f32" [76, 12, 28, 28] [MASK] [F32, F32] .tests(If::NLE).twin(VCmpNgeF32);
        VCmpNeqF32 "v_cmp_neq_f32" [77, 13, 29, 29] [MASK] [F32, F32] .tests(If::NEQ).commutes();
        VCmpNltF32 "v_cmp_nlt_f32" [78, 14, 30, 30] [MASK] [F32, F32] .tests(If::NLT).twin(VCmpNgtF32);
        VCmpClassF32 "v_cmp_class_f32" [16, 136, 126, 126] [MASK] [F32, B32];
    }

    Valu, Double, NONE {
        VCmpLtF64 "v_cmp_lt_f64" [97, 33, 33, 33] [MASK] [F64, F64] .tests(If::LT).twin(VCmpGtF64);
        VCmpEqF64 "v_cmp_eq_f64" [98, 34, 34, 34] [MASK] [F64, F64] .tests(If::EQ).commutes();
        VCmpLeF64 "v_cmp_le_f64" [99, 35, 35, 35] [MASK] [F64, F64] .tests(If::LE).twin(VCmpGeF64);
        VCmpGtF64 "v_cmp_gt_f64" [100, 36, 36, 36] [MASK] [F64, F64] .tests(If::GT).twin(VCmpLtF64);
        VCmpLgF64 "v_cmp_lg_f64" [101, 37, 37, 37] [MASK] [F64, F64] .tests(If::LG).commutes();
        VCmpGeF64 "v_cmp_ge_f64" [102, 38, 38, 38] [MASK] [F64, F64] .tests(If::GE).twin(VCmpLeF64);
        VCmpOF64 "v_cmp_o_f64" [103, 39, 39, 39] [MASK] [F64, F64] .tests(If::O).commutes();
        VCmpUF64 "v_cmp_u_f64" [104, 40, 40, 40] [MASK] [F64, F64] .tests(If::U).commutes();
        VCmpNgeF64 "v_cmp_nge_f64" [105, 41, 41, 41] [MASK] [F64, F64] .tests(If::NGE).twin(VCmpNleF64);
        VCmpNlgF64 "v_cmp_nlg_f64" [106, 42, 42, 42] [MASK] [F64, F64] .tests(If::NLG).commutes();
        VCmpNgtF64 "v_cmp_ngt_f64" [107, 43, 43, 43] [MASK] [F64, F64] .tests(If::NGT).twin(VCmpNltF64);
        VCmpNleF64 "v_cmp_nle_f64" [108, 44, 44, 44] [MASK] [F64, F64] .tests(If::NLE).twin(VCmpNgeF64);
        VCmpNeqF64 "v_cmp_neq_f64" [109, 45, 45, 45] [MASK] [F64, F64] .tests(If::NEQ).commutes();
        VCmpNltF64 "v_cmp_nlt_f64" [110, 46, 46, 46] [MASK] [F64, F64] .tests(If::NLT).twin(VCmpNgtF64);
        VCmpClassF64 "v_cmp_class_f64" [18, 168, 127, 127] [MASK] [F64, B32];
    }

    // The same, writing `exec`. Only gfx9 has a result as well.
    Valu, Vector, WRITES_EXEC {
        VCmpxLtI16 "v_cmpx_lt_i16" [177, 153, 177, 177] [MASK_OR_NONE] [B16, B16] .tests(If::LT).twin(VCmpxGtI16);
        VCmpxEqI16 "v_cmpx_eq_i16" [178, 154, 178, 178] [MASK_OR_NONE] [B16, B16] .tests(If::EQ).commutes();
        VCmpxLeI16 "v_cmpx_le_i16" [179, 155, 179, 179] [MASK_OR_NONE] [B16, B16] .tests(If::LE).twin(VCmpxGeI16);
        VCmpxGtI16 "v_cmpx_gt_i16" [180, 156, 180, 180] [MASK_OR_NONE] [B16, B16] .tests(If::GT).twin(VCmpxLtI16);
        VCmpxNeI16 "v_cmpx_ne_i16" [181, 157, 181, 181] [MASK_OR_NONE] [B16, B16] .tests(If::LG).commutes();
        VCmpxGeI16 "v_cmpx_ge_i16" [182, 158, 182, 182] [MASK_OR_NONE] [B16, B16] .tests(If::GE).twin(VCmpxLeI16);
        VCmpxLtU16 "v_cmpx_lt_u16" [185, 185, 185, 185] [MASK_OR_NONE] [B16, B16] .tests(If::LT).twin(VCmpxGtU16);
        VCmpxEqU16 "v_cmpx_eq_u16" [186, 186, 186, 186] [MASK_OR_NONE] [B16, B16] .tests(If::EQ).commutes();
        VCmpxLeU16 "v_cmpx_le_u16" [187, 187, 187, 187] [MASK_OR_NONE] [B16, B16] .tests(If::LE).twin(VCmpxGeU16);
        VCmpxGtU16 "v_cmpx_gt_u16" [188, 188, 188, 188] [MASK_OR_NONE] [B16, B16] .tests(If::GT).twin(VCmpxLtU16);
        VCmpxNeU16 "v_cmpx_ne_u16" [189, 189, 189, 189] [MASK_OR_NONE] [B16, B16] .tests(If::LG).commutes();
        VCmpxGeU16 "v_cmpx_ge_u16" [190, 190, 190, 190] [MASK_OR_NONE] [B16, B16] .tests(If::GE).twin(VCmpxLeU16);
        VCmpxLtI32 "v_cmpx_lt_i32" [209, 145, 193, 193] [MASK_OR_NONE] [B32, B32] .tests(If::LT).twin(VCmpxGtI32);
        VCmpxEqI32 "v_cmpx_eq_i32" [210, 146, 194, 194] [MASK_OR_NONE] [B32, B32] .tests(If::EQ).commutes();
        VCmpxLeI32 "v_cmpx_le_i32" [211, 147, 195, 195] [MASK_OR_NONE] [B32, B32] .tests(If::LE).twin(VCmpxGeI32);
        VCmpxGtI32 "v_cmpx_gt_i32" [212, 148, 196, 196] [MASK_OR_NONE] [B32, B32] .tests(If::GT).twin(VCmpxLtI32);
        VCmpxNeI32 "v_cmpx_ne_i32" [213, 149, 197, 197] [MASK_OR_NONE] [B32, B32] .tests(If::LG).commutes();
        VCmpxGeI32 "v_cmpx_ge_i32" [214, 150, 198, 198] [MASK_OR_NONE] [B32, B32] .tests(If::GE).twin(VCmpxLeI32);
        VCmpxLtU32 "v_cmpx_lt_u32" [217, 209, 201, 201] [MASK_OR_NONE] [B32, B32] .tests(If::LT).twin(VCmpxGtU32);
        VCmpxEqU32 "v_cmpx_eq_u32" [218, 210, 202, 202] [MASK_OR_NONE] [B32, B32] .tests(If::EQ).commutes();
        VCmpxLeU32 "v_cmpx_le_u32" [219, 211, 203, 203] [MASK_OR_NONE] [B32, B32] .tests(If::LE).twin(VCmpxGeU32);
        VCmpxGtU32 "v_cmpx_gt_u32" [220, 212, 204, 204] [MASK_OR_NONE] [B32, B32] .tests(If::GT).twin(VCmpxLtU32);
        VCmpxNeU32 "v_cmpx_ne_u32" [221, 213, 205, 205] [MASK_OR_NONE] [B32, B32] .tests(If::LG).commutes();
        VCmpxGeU32 "v_cmpx_ge_u32" [222, 214, 206, 206] [MASK_OR_NONE] [B32, B32] .tests(If::GE).twin(VCmpxLeU32);
        VCmpxLtI64 "v_cmpx_lt_i64" [241, 177, 209, 209] [MASK_OR_NONE] [I64, I64] .tests(If::LT).twin(VCmpxGtI64);
        VCmpxEqI64 "v_cmpx_eq_i64" [242, 178, 210, 210] [MASK_OR_NONE] [I64, I64] .tests(If::EQ).commutes();
        VCmpxLeI64 "v_cmpx_le_i64" [243, 179, 211, 211] [MASK_OR_NONE] [I64, I64] .tests(If::LE).twin(VCmpxGeI64);
        VCmpxGtI64 "v_cmpx_gt_i64" [244, 180, 212, 212] [MASK_OR_NONE] [I64, I64] .tests(If::GT).twin(VCmpxLtI64);
        VCmpxNeI64 "v_cmpx_ne_i64" [245, 181, 213, 213] [MASK_OR_NONE] [I64, I64] .tests(If::LG).commutes();
        VCmpxGeI64 "v_cmpx_ge_i64" [246, 182, 214, 214] [MASK_OR_NONE] [I64, I64] .tests(If::GE).twin(VCmpxLeI64);
        VCmpxLtU64 "v_cmpx_lt_u64" [249, 241, 217, 217] [MASK_OR_NONE] [B64, B64] .tests(If::LT).twin(VCmpxGtU64);
        VCmpxEqU64 "v_cmpx_eq_u64" [250, 242, 218, 218] [MASK_OR_NONE] [B64, B64] .tests(If::EQ).commutes();
        VCmpxLeU64 "v_cmpx_le_u64" [251, 243, 219, 219] [MASK_OR_NONE] [B64, B64] .tests(If::LE).twin(VCmpxGeU64);
        VCmpxGtU64 "v_cmpx_gt_u64" [252, 244, 220, 220] [MASK_OR_NONE] [B64, B64] .tests(If::GT).twin(VCmpxLtU64);
        VCmpxNeU64 "v_cmpx_ne_u64" [253, 245, 221, 221] [MASK_OR_NONE] [B64, B64] .tests(If::LG).commutes();
        VCmpxGeU64 "v_cmpx_ge_u64" [254, 246, 222, 222] [MASK_OR_NONE] [B64, B64] .tests(If::GE).twin(VCmpxLeU64);
        VCmpxLtF16 "v_cmpx_lt_f16" [49, 217, 129, 129] [MASK_OR_NONE] [F16, F16] .tests(If::LT).twin(VCmpxGtF16);
        VCmpxEqF16 "v_cmpx_eq_f16" [50, 218, 130, 130] [MASK_OR_NONE] [F16, F16] .tests(If::EQ).commutes();
        VCmpxLeF16 "v_cmpx_le_f16" [51, 219, 131, 131] [MASK_OR_NONE] [F16, F16] .tests(If::LE).twin(VCmpxGeF16);
        VCmpxGtF16 "v_cmpx_gt_f16" [52, 220, 132, 132] [MASK_OR_NONE] [F16, F16] .tests(If::GT).twin(VCmpxLtF16);
        VCmpxLgF16 "v_cmpx_lg_f16" [53, 221, 133, 133] [MASK_OR_NONE] [F16, F16] .tests(If::LG).commutes();
        VCmpxGeF16 "v_cmpx_ge_f16" [54, 222, 134, 134] [MASK_OR_NONE] [F16, F16] .tests(If::GE).twin(VCmpxLeF16);
        VCmpxOF16 "v_cmpx_o_f16" [55, 223, 135, 135] [MASK_OR_NONE] [F16, F16] .tests(If::O).commutes();
        VCmpxUF16 "v_cmpx_u_f16" [56, 248, 136, 136] [MASK_OR_NONE] [F16, F16] .tests(If::U).commutes();
        VCmpxNgeF16 "v_cmpx_nge_f16" [57, 249, 137, 137] [MASK_OR_NONE] [F16, F16] .tests(If::NGE).twin(VCmpxNleF16);
        VCmpxNlgF16 "v_cmpx_nlg_f16" [58, 250, 138, 138] [MASK_OR_NONE] [F16, F16] .tests(If::NLG).commutes();
        VCmpxNgtF16 "v_cmpx_ngt_f16" [59, 251, 139, 139] [MASK_OR_NONE] [F16, F16] .tests(If::NGT).twin(VCmpxNltF16);
        VCmpxNleF16 "v_cmpx_nle_f16" [60, 252, 140, 140] [MASK_OR_NONE] [F16, F16] .tests(If::NLE).twin(VCmpxNgeF16);
        VCmpxNeqF16 "v_cmpx_neq_f16" [61, 253, 141, 141] [MASK_OR_NONE] [F16, F16] .tests(If::NEQ).commutes();
        VCmpxNltF16 "v_cmpx_nlt_f16" [62, 254, 142, 142] [MASK_OR_NONE] [F16, F16] .tests(If::NLT).twin(VCmpxNgtF16);
        VCmpxClassF16 "v_cmpx_class_f16" [21, 159, 253, 253] [MASK_OR_NONE] [F16, B16];
        VCmpxLtF32 "v_cmpx_lt_f32" [81, 17, 145, 145] [MASK_OR_NONE] [F32, F32] .tests(If::LT).twin(VCmpxGtF32);
        VCmpxEqF32 "v_cmpx_eq_f32" [82, 18, 146, 146] [MASK_OR_NONE] [F32, F32] .tests(If::EQ).commutes();
        VCmpxLeF32 "v_cmpx_le_f32" [83, 19, 147, 147] [MASK_OR_NONE] [F32, F32] .tests(If::LE).twin(VCmpxGeF32);
        VCmpxGtF32 "v_cmpx_gt_f32" [84, 20, 148, 148] [MASK_OR_NONE] [F32, F32] .tests(If::GT).twin(VCmpxLtF32);
        VCmpxLgF32 "v_cmpx_lg_f32" [85, 21, 149, 149] [MASK_OR_NONE] [F32, F32] .tests(If::LG).commutes();
        VCmpxGeF32 "v_cmpx_ge_f32" [86, 22, 150, 150] [MASK_OR_NONE] [F32, F32] .tests(If::GE).twin(VCmpxLeF32);
        VCmpxOF32 "v_cmpx_o_f32" [87, 23, 151, 151] [MASK_OR_NONE] [F32, F32] .tests(If::O).commutes();
        VCmpxUF32 "v_cmpx_u_f32" [88, 24, 152, 152] [MASK_OR_NONE] [F32, F32] .tests(If::U).commutes();
        VCmpxNgeF32 "v_cmpx_nge_f32" [89, 25, 153, 153] [MASK_OR_NONE] [F32, F32] .tests(If::NGE).twin(VCmpxNleF32);
        VCmpxNlgF32 "v_cmpx_nlg_f32" [90, 26, 154, 154] [MASK_OR_NONE] [F32, F32] .tests(If::NLG).commutes();
        VCmpxNgtF32 "v_cmpx_ngt_f32" [91, 27, 155, 155] [MASK_OR_NONE] [F32, F32] .tests(If::NGT).twin(VCmpxNltF32);
        VCmpxNleF32 "v_cmpx_nle_f32" [92, 28, 156, 156] [MASK_OR_NONE] [F32, F32] .tests(If::NLE).twin(VCmpxNgeF32);
        VCmpxNeqF32 "v_cmpx_neq_f32" [93, 29, 157, 157] [MASK_OR_NONE] [F32, F32] .tests(If::NEQ).commutes();
        VCmpxNltF32 "v_cmpx_nlt_f32" [94, 30, 158, 158] [MASK_OR_NONE] [F32, F32] .tests(If::NLT).twin(VCmpxNgtF32);
        VCmpxClassF32 "v_cmpx_class_f32" [17, 152, 254, 254] [MASK_OR_NONE] [F32, B32];
    }

    Valu, Double, WRITES_EXEC {
        VCmpxLtF64 "v_cmpx_lt_f64" [113, 49, 161, 161] [MASK_OR_NONE] [F64, F64] .tests(If::LT).twin(VCmpxGtF64);
        VCmpxEqF64 "v_cmpx_eq_f64" [114, 50, 162, 162] [MASK_OR_NONE] [F64, F64] .tests(If::EQ).commutes();
        VCmpxLeF64 "v_cmpx_le_f64" [115, 51, 163, 163] [MASK_OR_NONE] [F64, F64] .tests(If::LE).twin(VCmpxGeF64);
        VCmpxGtF64 "v_cmpx_gt_f64" [116, 52, 164, 164] [MASK_OR_NONE] [F64, F64] .tests(If::GT).twin(VCmpxLtF64);
        VCmpxLgF64 "v_cmpx_lg_f64" [117, 53, 165, 165] [MASK_OR_NONE] [F64, F64] .tests(If::LG).commutes();
        VCmpxGeF64 "v_cmpx_ge_f64" [118, 54, 166, 166] [MASK_OR_NONE] [F64, F64] .tests(If::GE).twin(VCmpxLeF64);
        VCmpxOF64 "v_cmpx_o_f64" [119, 55, 167, 167] [MASK_OR_NONE] [F64, F64] .tests(If::O).commutes();
        VCmpxUF64 "v_cmpx_u_f64" [120, 56, 168, 168] [MASK_OR_NONE] [F64, F64] .tests(If::U).commutes();
        VCmpxNgeF64 "v_cmpx_nge_f64" [121, 57, 169, 169] [MASK_OR_NONE] [F64, F64] .tests(If::NGE).twin(VCmpxNleF64);
        VCmpxNlgF64 "v_cmpx_nlg_f64" [122, 58, 170, 170] [MASK_OR_NONE] [F64, F64] .tests(If::NLG).commutes();
        VCmpxNgtF64 "v_cmpx_ngt_f64" [123, 59, 171, 171] [MASK_OR_NONE] [F64, F64] .tests(If::NGT).twin(VCmpxNltF64);
        VCmpxNleF64 "v_cmpx_nle_f64" [124, 60, 172, 172] [MASK_OR_NONE] [F64, F64] .tests(If::NLE).twin(VCmpxNgeF64);
        VCmpxNeqF64 "v_cmpx_neq_f64" [125, 61, 173, 173] [MASK_OR_NONE] [F64, F64] .tests(If::NEQ).commutes();
        VCmpxNltF64 "v_cmpx_nlt_f64" [126, 62, 174, 174] [MASK_OR_NONE] [F64, F64] .tests(If::NLT).twin(VCmpxNgtF64);
        VCmpxClassF64 "v_cmpx_class_f64" [19, 184, 255, 255] [MASK_OR_NONE] [F64, B32];
    }

    // Packed halves, mixed precision and dot products.
    Valu, Vector, SHORT_ONLY {
        VPkFmacF16 "v_pk_fmac_f16" [__, 316, 316, 316] [VPF16] [PF16, VPF16, TIED] .commutes();
        VDot2accF32F16 "v_dot2acc_f32_f16" [__, 258, 258, __] [VF32] [PF16, VPF16, TIED]
            .commutes().dual(12).old("v_dot2c_f32_f16");
        VDot4cI32I8 "v_dot4c_i32_i8" [__, 269, __, __] [V32] [B32, V32, TIED] .commutes();
    }

    Vop3p, Vector, SATURATES {
        VPkAddI16 "v_pk_add_i16" [2, 2, 2, 2] [VPI16] [PI16, PI16] .commutes();
        VPkAddU16 "v_pk_add_u16" [10, 10, 10, 10] [VPI16] [PI16, PI16] .commutes();
        VPkMinI16 "v_pk_min_i16" [8, 8, 8, 8] [VPI16] [PI16, PI16] .commutes();
        VPkMinU16 "v_pk_min_u16" [13, 13, 13, 13] [VPI16] [PI16, PI16] .commutes();
        VPkMaxI16 "v_pk_max_i16" [7, 7, 7, 7] [VPI16] [PI16, PI16] .commutes();
        VPkMaxU16 "v_pk_max_u16" [12, 12, 12, 12] [VPI16] [PI16, PI16] .commutes();
        VPkMulLoU16 "v_pk_mul_lo_u16" [1, 1, 1, 1] [VPI16] [PI16, PI16] .commutes();
        VPkSubI16 "v_pk_sub_i16" [3, 3, 3, 3] [VPI16] [PI16, PI16];
        VPkSubU16 "v_pk_sub_u16" [11, 11, 11, 11] [VPI16] [PI16, PI16];
        VPkLshlrevB16 "v_pk_lshlrev_b16" [4, 4, 4, 4] [VPI16] [PI16, PI16];
        VPkLshrrevB16 "v_pk_lshrrev_b16" [5, 5, 5, 5] [VPI16] [PI16, PI16];
        VPkAshrrevI16 "v_pk_ashrrev_i16" [6, 6, 6, 6] [VPI16] [PI16, PI16];
        VPkMadI16 "v_pk_mad_i16" [0, 0, 0, 0] [VPI16] [PI16, PI16, PI16] .commutes();
        VPkMadU16 "v_pk_mad_u16" [9, 9, 9, 9] [VPI16] [PI16, PI16, PI16] .commutes();
        VPkAddF16 "v_pk_add_f16" [15, 15, 15, 15] [VPF16] [PF16, PF16] .commutes();
        VPkMulF16 "v_pk_mul_f16" [16, 16, 16, 16] [VPF16] [PF16, PF16] .commutes();
        VPkMinF16 "v_pk_min_f16" [17, 17, 17, 27] [VPF16] [PF16, PF16] .commutes().gfx12("v_pk_min_num_f16");
        VPkMaxF16 "v_pk_max_f16" [18, 18, 18, 28] [VPF16] [PF16, PF16] .commutes().gfx12("v_pk_max_num_f16");
        VPkMinimumF16 "v_pk_minimum_f16" [__, __, __, 29] [VPF16] [PF16, PF16] .commutes();
        VPkMaximumF16 "v_pk_maximum_f16" [__, __, __, 30] [VPF16] [PF16, PF16] .commutes();
        VPkFmaF16 "v_pk_fma_f16" [14, 14, 14, 14] [VPF16] [PF16, PF16, PF16] .commutes();
        VFmaMixF32 "v_fma_mix_f32" [__, 32, 32, 32] [VF32] [MIX, MIX, MIX] .commutes();
        VFmaMixloF16 "v_fma_mixlo_f16" [__, 33, 33, 33] [VF16] [MIX, MIX, MIX] .commutes();
        VFmaMixhiF16 "v_fma_mixhi_f16" [__, 34, 34, 34] [VPF16] [MIX, MIX, MIX, TIED] .commutes();
        VMadMixF32 "v_mad_mix_f32" [32, __, __, __] [VF32] [MIX, MIX, MIX] .commutes();
        VMadMixloF16 "v_mad_mixlo_f16" [33, __, __, __] [VF16] [MIX, MIX, MIX] .commutes();
        VMadMixhiF16 "v_mad_mixhi_f16" [34, __, __, __] [VPF16] [MIX, MIX, MIX, TIED] .commutes();
        VDot2F32F16 "v_dot2_f32_f16" [__, 19, 19, 19] [VF32] [PF16, PF16, F32] .commutes();
        VDot2F32Bf16 "v_dot2_f32_bf16" [__, __, 26, 26] [VF32] [V32, V32, F32] .commutes();
        VDot2I32I16 "v_dot2_i32_i16" [__, 20, __, __] [V32] [PI16, PI16, B32] .commutes();
        VDot2U32U16 "v_dot2_u32_u16" [__, 21, __, __] [V32] [PI16, PI16, B32] .commutes();
        VDot4I32I8 "v_dot4_i32_i8" [__, 22, __, __] [V32] [B32, B32, B32] .commutes();
        VDot8I32I4 "v_dot8_i32_i4" [__, 24, __, __] [V32] [B32, B32, B32] .commutes();
        VDot4U32U8 "v_dot4_u32_u8" [__, 23, 23, 23] [V32] [B32, B32, B32] .commutes();
        VDot8U32U4 "v_dot8_u32_u4" [__, 25, 25, 25] [V32] [B32, B32, B32] .commutes();
        VDot4I32Iu8 "v_dot4_i32_iu8" [__, __, 22, 22] [V32] [B32, B32, B32] .commutes().with(NEG_IS_SIGNED);
        VDot8I32Iu4 "v_dot8_i32_iu4" [__, __, 24, 24] [V32] [B32, B32, B32] .commutes().with(NEG_IS_SIGNED);
    }

    // Matrix products.
    Vop3p, Matrix, CROSS_LANE {
        VWmmaF3216x16x16F16 "v_wmma_f32_16x16x16_f16" [__, __, 64, 64] [SUM32] [MAT16, MAT16, SUM32_IN];
        VWmmaF3216x16x16Bf16 "v_wmma_f32_16x16x16_bf16" [__, __, 65, 65] [SUM32] [MAT16, MAT16, SUM32_IN];
        VWmmaF1616x16x16F16 "v_wmma_f16_16x16x16_f16" [__, __, 66, 66] [SUM16] [MAT16, MAT16, SUM16_IN];
        VWmmaBf1616x16x16Bf16 "v_wmma_bf16_16x16x16_bf16" [__, __, 67, 67] [SUM16] [MAT16, MAT16, SUM16_IN];
        VWmmaI3216x16x16Iu8 "v_wmma_i32_16x16x16_iu8" [__, __, 68, 68] [SUM32] [MAT8, MAT8, SUM32_IN]
            .with(NEG_IS_SIGNED).with(SATURATES);
        VWmmaI3216x16x16Iu4 "v_wmma_i32_16x16x16_iu4" [__, __, 69, 69] [SUM32] [MAT4, MAT4, SUM32_IN]
            .with(NEG_IS_SIGNED).with(SATURATES);
        VWmmaF3216x16x16Fp8Fp8 "v_wmma_f32_16x16x16_fp8_fp8" [__, __, __, 70] [SUM32] [MAT8, MAT8, SUM32_IN];
        VWmmaF3216x16x16Fp8Bf8 "v_wmma_f32_16x16x16_fp8_bf8" [__, __, __, 71] [SUM32] [MAT8, MAT8, SUM32_IN];
        VWmmaF3216x16x16Bf8Fp8 "v_wmma_f32_16x16x16_bf8_fp8" [__, __, __, 72] [SUM32] [MAT8, MAT8, SUM32_IN];
        VWmmaF3216x16x16Bf8Bf8 "v_wmma_f32_16x16x16_bf8_bf8" [__, __, __, 73] [SUM32] [MAT8, MAT8, SUM32_IN];
    }

    // Work-group memory: address, data.
    Ds, Lds, LOADS {
        DsLoadB32 "ds_load_b32" [54, 54, 54, 54] [V32] [V32] .old("ds_read_b32");
        DsLoadB64 "ds_load_b64" [118, 118, 118, 118] [V64] [V32] .old("ds_read_b64");
        DsLoadB96 "ds_load_b96" [254, 254, 254, 254] [V96] [V32] .old("ds_read_b96");
        DsLoadB128 "ds_load_b128" [255, 255, 255, 255] [V128] [V32] .old("ds_read_b128");
        DsLoadI8 "ds_load_i8" [57, 57, 57, 57] [V32] [V32] .old("ds_read_i8");
        DsLoadI16 "ds_load_i16" [59, 59, 59, 59] [V32] [V32] .old("ds_read_i16");
        DsLoadU8 "ds_load_u8" [58, 58, 58, 58] [V32] [V32] .old("ds_read_u8");
        DsLoadU16 "ds_load_u16" [60, 60, 60, 60] [V32] [V32] .old("ds_read_u16");
        DsLoadU8D16 "ds_load_u8_d16" [86, 162, 162, 162] [V32] [V32, TIED] .old("ds_read_u8_d16");
        DsLoadU8D16Hi "ds_load_u8_d16_hi" [87, 163, 163, 163] [V32] [V32, TIED] .old("ds_read_u8_d16_hi");
        DsLoadI8D16 "ds_load_i8_d16" [88, 164, 164, 164] [V32] [V32, TIED] .old("ds_read_i8_d16");
        DsLoadI8D16Hi "ds_load_i8_d16_hi" [89, 165, 165, 165] [V32] [V32, TIED] .old("ds_read_i8_d16_hi");
        DsLoadU16D16 "ds_load_u16_d16" [90, 166, 166, 166] [V32] [V32, TIED] .old("ds_read_u16_d16");
        DsLoadU16D16Hi "ds_load_u16_d16_hi" [91, 167, 167, 167] [V32] [V32, TIED] .old("ds_read_u16_d16_hi");
        DsLoad2addrB32 "ds_load_2addr_b32" [55, 55, 55, 55] [V64] [V32] .with(TWO_OFFSETS).old("ds_read2_b32");
        DsLoad2addrStride64B32 "ds_load_2addr_stride64_b32" [56, 56, 56, 56] [V64] [V32]
            .with(TWO_OFFSETS).old("ds_read2st64_b32");
        DsLoad2addrB64 "ds_load_2addr_b64" [119, 119, 119, 119] [V128] [V32] .with(TWO_OFFSETS).old("ds_read2_b64");
        DsLoad2addrStride64B64 "ds_load_2addr_stride64_b64" [120, 120, 120, 120] [V128] [V32]
            .with(TWO_OFFSETS).old("ds_read2st64_b64");
    }

    Ds, Lds, STORES {
        DsStoreB32 "ds_store_b32" [13, 13, 13, 13] [] [V32, V32] .old("ds_write_b32");
        DsStoreB64 "ds_store_b64" [77, 77, 77, 77] [] [V32, V64] .old("ds_write_b64");
        DsStoreB96 "ds_store_b96" [222, 222, 222, 222] [] [V32, V96] .old("ds_write_b96");
        DsStoreB128 "ds_store_b128" [223, 223, 223, 223] [] [V32, V128] .old("ds_write_b128");
        DsStoreB8 "ds_store_b8" [30, 30, 30, 30] [] [V32, V32] .old("ds_write_b8");
        DsStoreB8D16Hi "ds_store_b8_d16_hi" [84, 160, 160, 160] [] [V32, V32] .old("ds_write_b8_d16_hi");
        DsStoreB16 "ds_store_b16" [31, 31, 31, 31] [] [V32, V32] .old("ds_write_b16");
        DsStoreB16D16Hi "ds_store_b16_d16_hi" [85, 161, 161, 161] [] [V32, V32] .old("ds_write_b16_d16_hi");
        DsStore2addrB32 "ds_store_2addr_b32" [14, 14, 14, 14] [] [V32, V32, V32]
            .with(TWO_OFFSETS).old("ds_write2_b32");
        DsStore2addrStride64B32 "ds_store_2addr_stride64_b32" [15, 15, 15, 15] [] [V32, V32, V32]
            .with(TWO_OFFSETS).old("ds_write2st64_b32");
        DsStore2addrB64 "ds_store_2addr_b64" [78, 78, 78, 78] [] [V32, V64, V64]
            .with(TWO_OFFSETS).old("ds_write2_b64");
        DsStore2addrStride64B64 "ds_store_2addr_stride64_b64" [79, 79, 79, 79] [] [V32, V64, V64]
            .with(TWO_OFFSETS).old("ds_write2st64_b64");
    }

    // `cmpstore` takes the new value and then the expected one; `cmpst` the reverse.
    Ds, Lds, LOADS | STORES {
        DsAddU32 "ds_add_u32" [0, 0, 0, 0] [] [V32, V32];
        DsSubU32 "ds_sub_u32" [1, 1, 1, 1] [] [V32, V32];
        DsRsubU32 "ds_rsub_u32" [2, 2, 2, 2] [] [V32, V32];
        DsIncU32 "ds_inc_u32" [3, 3, 3, 3] [] [V32, V32];
        DsDecU32 "ds_dec_u32" [4, 4, 4, 4] [] [V32, V32];
        DsMinU32 "ds_min_u32" [7, 7, 7, 7] [] [V32, V32];
        DsMaxU32 "ds_max_u32" [8, 8, 8, 8] [] [V32, V32];
        DsMinI32 "ds_min_i32" [5, 5, 5, 5] [] [V32, V32];
        DsMinF32 "ds_min_f32" [18, 18, 18, 18] [] [V32, V32] .gfx12("ds_min_num_f32");
        DsMaxI32 "ds_max_i32" [6, 6, 6, 6] [] [V32, V32];
        DsMaxF32 "ds_max_f32" [19, 19, 19, 19] [] [V32, V32] .gfx12("ds_max_num_f32");
        DsAndB32 "ds_and_b32" [9, 9, 9, 9] [] [V32, V32];
        DsOrB32 "ds_or_b32" [10, 10, 10, 10] [] [V32, V32];
        DsXorB32 "ds_xor_b32" [11, 11, 11, 11] [] [V32, V32];
        DsMskorB32 "ds_mskor_b32" [12, 12, 12, 12] [] [V32, V32, V32];
        DsCmpstoreB32 "ds_cmpstore_b32" [__, __, 16, 16] [] [V32, V32, V32];
        DsCmpstB32 "ds_cmpst_b32" [16, 16, __, __] [] [V32, V32, V32];
        DsAddF32 "ds_add_f32" [21, 21, 21, 21] [] [V32, V32];
        DsPkAddF16 "ds_pk_add_f16" [__, __, __, 154] [] [V32, V32];
        DsPkAddBf16 "ds_pk_add_bf16" [__, __, __, 155] [] [V32, V32];
        DsCondSubU32 "ds_cond_sub_u32" [__, __, __, 152] [] [V32, V32];
        DsSubClampU32 "ds_sub_clamp_u32" [__, __, __, 153] [] [V32, V32];
        DsAddRtnU32 "ds_add_rtn_u32" [32, 32, 32, 32] [V32] [V32, V32];
        DsSubRtnU32 "ds_sub_rtn_u32" [33, 33, 33, 33] [V32] [V32, V32];
        DsRsubRtnU32 "ds_rsub_rtn_u32" [34, 34, 34, 34] [V32] [V32, V32];
        DsIncRtnU32 "ds_inc_rtn_u32" [35, 35, 35, 35] [V32] [V32, V32];
        DsDecRtnU32 "ds_dec_rtn_u32" [36, 36, 36, 36] [V32] [V32, V32];
        DsMinRtnU32 "ds_min_rtn_u32" [39, 39, 39, 39] [V32] [V32, V32];
        DsMaxRtnU32 "ds_max_rtn_u32" [40, 40, 40, 40] [V32] [V32, V32];
        DsMinRtnI32 "ds_min_rtn_i32" [37, 37, 37, 37] [V32] [V32, V32];
        DsMinRtnF32 "ds_min_rtn_f32" [50, 50, 50, 50] [V32] [V32, V32] .gfx12("ds_min_num_rtn_f32");
        DsMaxRtnI32 "ds_max_rtn_i32" [38, 38, 38, 38] [V32] [V32, V32];
        DsMaxRtnF32 "ds_max_rtn_f32" [51, 51, 51, 51] [V32] [V32, V32] .gfx12("ds_max_num_rtn_f32");
        DsAndRtnB32 "ds_and_rtn_b32" [41, 41, 41, 41] [V32] [V32, V32];
        DsOrRtnB32 "ds_or_rtn_b32" [42, 42, 42, 42] [V32] [V32, V32];
        DsXorRtnB32 "ds_xor_rtn_b32" [43, 43, 43, 43] [V32] [V32, V32];
        DsMskorRtnB32 "ds_mskor_rtn_b32" [44, 44, 44, 44] [V32] [V32, V32, V32];
        DsCmpstoreRtnB32 "ds_cmpstore_rtn_b32" [__, __, 48, 48] [V32] [V32, V32, V32];
        DsCmpstRtnB32 "ds_cmpst_rtn_b32" [48, 48, __, __] [V32] [V32, V32, V32];
        DsAddRtnF32 "ds_add_rtn_f32" [53, 85, 121, 121] [V32] [V32, V32];
        DsPkAddRtnF16 "ds_pk_add_rtn_f16" [__, __, __, 170] [V32] [V32, V32];
        DsPkAddRtnBf16 "ds_pk_add_rtn_bf16" [__, __, __, 171] [V32] [V32, V32];
        DsCondSubRtnU32 "ds_cond_sub_rtn_u32" [__, __, __, 168] [V32] [V32, V32];
        DsSubClampRtnU32 "ds_sub_clamp_rtn_u32" [__, __, __, 169] [V32] [V32, V32];
        DsStorexchgRtnB32 "ds_storexchg_rtn_b32" [45, 45, 45, 45] [V32] [V32, V32] .old("ds_wrxchg_rtn_b32");
        DsAddU64 "ds_add_u64" [64, 64, 64, 64] [] [V32, V64];
        DsSubU64 "ds_sub_u64" [65, 65, 65, 65] [] [V32, V64];
        DsRsubU64 "ds_rsub_u64" [66, 66, 66, 66] [] [V32, V64];
        DsIncU64 "ds_inc_u64" [67, 67, 67, 67] [] [V32, V64];
        DsDecU64 "ds_dec_u64" [68, 68, 68, 68] [] [V32, V64];
        DsMinU64 "ds_min_u64" [71, 71, 71, 71] [] [V32, V64];
        DsMaxU64 "ds_max_u64" [72, 72, 72, 72] [] [V32, V64];
        DsMinI64 "ds_min_i64" [69, 69, 69, 69] [] [V32, V64];
        DsMinF64 "ds_min_f64" [82, 82, 82, 82] [] [V32, V64] .gfx12("ds_min_num_f64");
        DsMaxI64 "ds_max_i64" [70, 70, 70, 70] [] [V32, V64];
        DsMaxF64 "ds_max_f64" [83, 83, 83, 83] [] [V32, V64] .gfx12("ds_max_num_f64");
        DsAndB64 "ds_and_b64" [73, 73, 73, 73] [] [V32, V64];
        DsOrB64 "ds_or_b64" [74, 74, 74, 74] [] [V32, V64];
        DsXorB64 "ds_xor_b64" [75, 75, 75, 75] [] [V32, V64];
        DsMskorB64 "ds_mskor_b64" [76, 76, 76, 76] [] [V32, V64, V64];
        DsCmpstoreB64 "ds_cmpstore_b64" [__, __, 80, 80] [] [V32, V64, V64];
        DsCmpstB64 "ds_cmpst_b64" [80, 80, __, __] [] [V32, V64, V64];
        DsAddRtnU64 "ds_add_rtn_u64" [96, 96, 96, 96] [V64] [V32, V64];
        DsSubRtnU64 "ds_sub_rtn_u64" [97, 97, 97, 97] [V64] [V32, V64];
        DsRsubRtnU64 "ds_rsub_rtn_u64" [98, 98, 98, 98] [V64] [V32, V64];
        DsIncRtnU64 "ds_inc_rtn_u64" [99, 99, 99, 99] [V64] [V32, V64];
        DsDecRtnU64 "ds_dec_rtn_u64" [100, 100, 100, 100] [V64] [V32, V64];
        DsMinRtnU64 "ds_min_rtn_u64" [103, 103, 103, 103] [V64] [V32, V64];
        DsMaxRtnU64 "ds_max_rtn_u64" [104, 104, 104, 104] [V64] [V32, V64];
        DsMinRtnI64 "ds_min_rtn_i64" [101, 101, 101, 101] [V64] [V32, V64];
        DsMinRtnF64 "ds_min_rtn_f64" [114, 114, 114, 114] [V64] [V32, V64] .gfx12("ds_min_num_rtn_f64");
        DsMaxRtnI64 "ds_max_rtn_i64" [102, 102, 102, 102] [V64] [V32, V64];
        DsMaxRtnF64 "ds_max_rtn_f64" [115, 115, 115, 115] [V64] [V32, V64] .gfx12("ds_max_num_rtn_f64");
        DsAndRtnB64 "ds_and_rtn_b64" [105, 105, 105, 105] [V64] [V32, V64];
        DsOrRtnB64 "ds_or_rtn_b64" [106, 106, 106, 106] [V64] [V32, V64];
        DsXorRtnB64 "ds_xor_rtn_b64" [107, 107, 107, 107] [V64] [V32, V64];
        DsMskorRtnB64 "ds_mskor_rtn_b64" [108, 108, 108, 108] [V64] [V32, V64, V64];
        DsCmpstoreRtnB64 "ds_cmpstore_rtn_b64" [__, __, 112, 112] [V64] [V32, V64, V64];
        DsCmpstRtnB64 "ds_cmpst_rtn_b64" [112, 112, __, __] [V64] [V32, V64, V64];
        DsStorexchgRtnB64 "ds_storexchg_rtn_b64" [109, 109, 109, 109] [V64] [V32, V64] .old("ds_wrxchg_rtn_b64");
    }

    Ds, Lds, CROSS_LANE {
        DsSwizzleB32 "ds_swizzle_b32" [61, 53, 53, 53] [V32] [V32];
        DsPermuteB32 "ds_permute_b32" [62, 178, 178, 178] [V32] [V32, V32];
        DsBpermuteB32 "ds_bpermute_b32" [63, 179, 179, 179] [V32] [V32, V32];
    }

    // Global memory: vector address or offset, data, scalar base. An atomic returns the old value if it has a result;
    // `cmpswap` takes the new value in the low half of its data.
    Global, VectorMemory, LOADS {
        GlobalLoadB32 "global_load_b32" [20, 12, 20, 20] [V32] [ADDRESS, S64_OR_NONE] .old("global_load_dword");
        GlobalLoadB64 "global_load_b64" [21, 13, 21, 21] [V64] [ADDRESS, S64_OR_NONE] .old("global_load_dwordx2");
        GlobalLoadB96 "global_load_b96" [22, 15, 22, 22] [V96] [ADDRESS, S64_OR_NONE] .old("global_load_dwordx3");
        GlobalLoadB128 "global_load_b128" [23, 14, 23, 23] [V128] [ADDRESS, S64_OR_NONE] .old("global_load_dwordx4");
        GlobalLoadU8 "global_load_u8" [16, 8, 16, 16] [V32] [ADDRESS, S64_OR_NONE] .old("global_load_ubyte");
        GlobalLoadU16 "global_load_u16" [18, 10, 18, 18] [V32] [ADDRESS, S64_OR_NONE] .old("global_load_ushort");
        GlobalLoadI8 "global_load_i8" [17, 9, 17, 17] [V32] [ADDRESS, S64_OR_NONE] .old("global_load_sbyte");
        GlobalLoadI16 "global_load_i16" [19, 11, 19, 19] [V32] [ADDRESS, S64_OR_NONE] .old("global_load_sshort");
        GlobalLoadD16U8 "global_load_d16_u8" [32, 32, 30, 30] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_ubyte_d16");
        GlobalLoadD16I8 "global_load_d16_i8" [34, 34, 31, 31] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_sbyte_d16");
        GlobalLoadD16B16 "global_load_d16_b16" [36, 36, 32, 32] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_short_d16");
        GlobalLoadD16HiU8 "global_load_d16_hi_u8" [33, 33, 33, 33] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_ubyte_d16_hi");
        GlobalLoadD16HiI8 "global_load_d16_hi_i8" [35, 35, 34, 34] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_sbyte_d16_hi");
        GlobalLoadD16HiB16 "global_load_d16_hi_b16" [37, 37, 35, 35] [V32] [ADDRESS, S64_OR_NONE, TIED]
            .old("global_load_short_d16_hi");
    }

    Global, VectorMemory, STORES {
        GlobalStoreB32 "global_store_b32" [28, 28, 26, 26] [] [ADDRESS, V32, S64_OR_NONE] .old("global_store_dword");
        GlobalStoreB64 "global_store_b64" [29, 29, 27, 27] [] [ADDRESS, V64, S64_OR_NONE] .old("global_store_dwordx2");
        GlobalStoreB96 "global_store_b96" [30, 31, 28, 28] [] [ADDRESS, V96, S64_OR_NONE] .old("global_store_dwordx3");
        GlobalStoreB128 "global_store_b128" [31, 30, 29, 29] [] [ADDRESS, V128, S64_OR_NONE]
            .old("global_store_dwordx4");
        GlobalStoreB8 "global_store_b8" [24, 24, 24, 24] [] [ADDRESS, V32, S64_OR_NONE] .old("global_store_byte");
        GlobalStoreB16 "global_store_b16" [26, 26, 25, 25] [] [ADDRESS, V32, S64_OR_NONE] .old("global_store_short");
        GlobalStoreD16HiB8 "global_store_d16_hi_b8" [25, 25, 36, 36] [] [ADDRESS, V32, S64_OR_NONE]
            .old("global_store_byte_d16_hi");
        GlobalStoreD16HiB16 "global_store_d16_hi_b16" [27, 27, 37, 37] [] [ADDRESS, V32, S64_OR_NONE]
            .old("global_store_short_d16_hi");
    }

    Global, VectorMemory, LOADS | STORES {
        GlobalAtomicSwapB32 "global_atomic_swap_b32" [64, 48, 51, 51] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_swap");
        GlobalAtomicAndB32 "global_atomic_and_b32" [72, 57, 60, 60] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_and");
        GlobalAtomicOrB32 "global_atomic_or_b32" [73, 58, 61, 61] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_or");
        GlobalAtomicXorB32 "global_atomic_xor_b32" [74, 59, 62, 62] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_xor");
        GlobalAtomicAddU32 "global_atomic_add_u32" [66, 50, 53, 53] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_add");
        GlobalAtomicSubU32 "global_atomic_sub_u32" [67, 51, 54, 54] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_sub");
        GlobalAtomicIncU32 "global_atomic_inc_u32" [75, 60, 63, 63] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_inc");
        GlobalAtomicDecU32 "global_atomic_dec_u32" [76, 61, 64, 64] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_dec");
        GlobalAtomicMinU32 "global_atomic_min_u32" [69, 54, 57, 57] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_umin");
        GlobalAtomicMaxU32 "global_atomic_max_u32" [71, 56, 59, 59] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_umax");
        GlobalAtomicMinI32 "global_atomic_min_i32" [68, 53, 56, 56] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_smin");
        GlobalAtomicMinF32 "global_atomic_min_f32" [__, 63, 81, 81] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_fmin").gfx12("global_atomic_min_num_f32");
        GlobalAtomicMaxI32 "global_atomic_max_i32" [70, 55, 58, 58] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_smax");
        GlobalAtomicMaxF32 "global_atomic_max_f32" [__, 64, 82, 82] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE]
            .old("global_atomic_fmax").gfx12("global_atomic_max_num_f32");
        GlobalAtomicCmpswapB32 "global_atomic_cmpswap_b32" [65, 49, 52, 52] [V32_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_cmpswap");
        GlobalAtomicSwapB64 "global_atomic_swap_b64" [96, 80, 65, 65] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_swap_x2");
        GlobalAtomicAndB64 "global_atomic_and_b64" [104, 89, 73, 73] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_and_x2");
        GlobalAtomicOrB64 "global_atomic_or_b64" [105, 90, 74, 74] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_or_x2");
        GlobalAtomicXorB64 "global_atomic_xor_b64" [106, 91, 75, 75] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_xor_x2");
        GlobalAtomicAddU64 "global_atomic_add_u64" [98, 82, 67, 67] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_add_x2");
        GlobalAtomicSubU64 "global_atomic_sub_u64" [99, 83, 68, 68] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_sub_x2");
        GlobalAtomicIncU64 "global_atomic_inc_u64" [107, 92, 76, 76] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_inc_x2");
        GlobalAtomicDecU64 "global_atomic_dec_u64" [108, 93, 77, 77] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_dec_x2");
        GlobalAtomicMinU64 "global_atomic_min_u64" [101, 86, 70, 70] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_umin_x2");
        GlobalAtomicMaxU64 "global_atomic_max_u64" [103, 88, 72, 72] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_umax_x2");
        GlobalAtomicMinI64 "global_atomic_min_i64" [100, 85, 69, 69] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_smin_x2");
        GlobalAtomicMinF64 "global_atomic_min_f64" [__, 95, __, __] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_fmin_x2");
        GlobalAtomicMaxI64 "global_atomic_max_i64" [102, 87, 71, 71] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_smax_x2");
        GlobalAtomicMaxF64 "global_atomic_max_f64" [__, 96, __, __] [V64_OR_NONE] [ADDRESS, V64, S64_OR_NONE]
            .old("global_atomic_fmax_x2");
        GlobalAtomicCmpswapB64 "global_atomic_cmpswap_b64" [97, 81, 66, 66] [V64_OR_NONE] [ADDRESS, V128, S64_OR_NONE]
            .old("global_atomic_cmpswap_x2");
        GlobalAtomicAddF32 "global_atomic_add_f32" [__, __, 86, 86] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE];
        GlobalAtomicPkAddF16 "global_atomic_pk_add_f16" [__, __, __, 89] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE];
        GlobalAtomicPkAddBf16 "global_atomic_pk_add_bf16" [__, __, __, 90] [V32_OR_NONE] [ADDRESS, V32, S64_OR_NONE];
    }

    // Any memory: address, data.
    Flat, VectorMemory, LOADS {
        FlatLoadB32 "flat_load_b32" [20, 12, 20, 20] [V32] [V64] .old("flat_load_dword");
        FlatLoadB64 "flat_load_b64" [21, 13, 21, 21] [V64] [V64] .old("flat_load_dwordx2");
        FlatLoadB96 "flat_load_b96" [22, 15, 22, 22] [V96] [V64] .old("flat_load_dwordx3");
        FlatLoadB128 "flat_load_b128" [23, 14, 23, 23] [V128] [V64] .old("flat_load_dwordx4");
        FlatLoadU8 "flat_load_u8" [16, 8, 16, 16] [V32] [V64] .old("flat_load_ubyte");
        FlatLoadU16 "flat_load_u16" [18, 10, 18, 18] [V32] [V64] .old("flat_load_ushort");
        FlatLoadI8 "flat_load_i8" [17, 9, 17, 17] [V32] [V64] .old("flat_load_sbyte");
        FlatLoadI16 "flat_load_i16" [19, 11, 19, 19] [V32] [V64] .old("flat_load_sshort");
        FlatLoadD16U8 "flat_load_d16_u8" [32, 32, 30, 30] [V32] [V64, TIED] .old("flat_load_ubyte_d16");
        FlatLoadD16I8 "flat_load_d16_i8" [34, 34, 31, 31] [V32] [V64, TIED] .old("flat_load_sbyte_d16");
        FlatLoadD16B16 "flat_load_d16_b16" [36, 36, 32, 32] [V32] [V64, TIED] .old("flat_load_short_d16");
        FlatLoadD16HiU8 "flat_load_d16_hi_u8" [33, 33, 33, 33] [V32] [V64, TIED] .old("flat_load_ubyte_d16_hi");
        FlatLoadD16HiI8 "flat_load_d16_hi_i8" [35, 35, 34, 34] [V32] [V64, TIED] .old("flat_load_sbyte_d16_hi");
        FlatLoadD16HiB16 "flat_load_d16_hi_b16" [37, 37, 35, 35] [V32] [V64, TIED] .old("flat_load_short_d16_hi");
    }

    Flat, VectorMemory, STORES {
        FlatStoreB32 "flat_store_b32" [28, 28, 26, 26] [] [V64, V32] .old("flat_store_dword");
        FlatStoreB64 "flat_store_b64" [29, 29, 27, 27] [] [V64, V64] .old("flat_store_dwordx2");
        FlatStoreB96 "flat_store_b96" [30, 31, 28, 28] [] [V64, V96] .old("flat_store_dwordx3");
        FlatStoreB128 "flat_store_b128" [31, 30, 29, 29] [] [V64, V128] .old("flat_store_dwordx4");
        FlatStoreB8 "flat_store_b8" [24, 24, 24, 24] [] [V64, V32] .old("flat_store_byte");
        FlatStoreB16 "flat_store_b16" [26, 26, 25, 25] [] [V64, V32] .old("flat_store_short");
        FlatStoreD16HiB8 "flat_store_d16_hi_b8" [25, 25, 36, 36] [] [V64, V32] .old("flat_store_byte_d16_hi");
        FlatStoreD16HiB16 "flat_store_d16_hi_b16" [27, 27, 37, 37] [] [V64, V32] .old("flat_store_short_d16_hi");
    }

    Flat, VectorMemory, LOADS | STORES {
        FlatAtomicSwapB32 "flat_atomic_swap_b32" [64, 48, 51, 51] [V32_OR_NONE] [V64, V32] .old("flat_atomic_swap");
        FlatAtomicAndB32 "flat_atomic_and_b32" [72, 57, 60, 60] [V32_OR_NONE] [V64, V32] .old("flat_atomic_and");
        FlatAtomicOrB32 "flat_atomic_or_b32" [73, 58, 61, 61] [V32_OR_NONE] [V64, V32] .old("flat_atomic_or");
        FlatAtomicXorB32 "flat_atomic_xor_b32" [74, 59, 62, 62] [V32_OR_NONE] [V64, V32] .old("flat_atomic_xor");
        FlatAtomicAddU32 "flat_atomic_add_u32" [66, 50, 53, 53] [V32_OR_NONE] [V64, V32] .old("flat_atomic_add");
        FlatAtomicSubU32 "flat_atomic_sub_u32" [67, 51, 54, 54] [V32_OR_NONE] [V64, V32] .old("flat_atomic_sub");
        FlatAtomicIncU32 "flat_atomic_inc_u32" [75, 60, 63, 63] [V32_OR_NONE] [V64, V32] .old("flat_atomic_inc");
        FlatAtomicDecU32 "flat_atomic_dec_u32" [76, 61, 64, 64] [V32_OR_NONE] [V64, V32] .old("flat_atomic_dec");
        FlatAtomicMinU32 "flat_atomic_min_u32" [69, 54, 57, 57] [V32_OR_NONE] [V64, V32] .old("flat_atomic_umin");
        FlatAtomicMaxU32 "flat_atomic_max_u32" [71, 56, 59, 59] [V32_OR_NONE] [V64, V32] .old("flat_atomic_umax");
        FlatAtomicMinI32 "flat_atomic_min_i32" [68, 53, 56, 56] [V32_OR_NONE] [V64, V32] .old("flat_atomic_smin");
        FlatAtomicMinF32 "flat_atomic_min_f32" [__, 63, 81, 81] [V32_OR_NONE] [V64, V32]
            .old("flat_atomic_fmin").gfx12("flat_atomic_min_num_f32");
        FlatAtomicMaxI32 "flat_atomic_max_i32" [70, 55, 58, 58] [V32_OR_NONE] [V64, V32] .old("flat_atomic_smax");
        FlatAtomicMaxF32 "flat_atomic_max_f32" [__, 64, 82, 82] [V32_OR_NONE] [V64, V32]
            .old("flat_atomic_fmax").gfx12("flat_atomic_max_num_f32");
        FlatAtomicCmpswapB32 "flat_atomic_cmpswap_b32" [65, 49, 52, 52] [V32_OR_NONE] [V64, V64]
            .old("flat_atomic_cmpswap");
        FlatAtomicSwapB64 "flat_atomic_swap_b64" [96, 80, 65, 65] [V64_OR_NONE] [V64, V64] .old("flat_atomic_swap_x2");
        FlatAtomicAndB64 "flat_atomic_and_b64" [104, 89, 73, 73] [V64_OR_NONE] [V64, V64] .old("flat_atomic_and_x2");
        FlatAtomicOrB64 "flat_atomic_or_b64" [105, 90, 74, 74] [V64_OR_NONE] [V64, V64] .old("flat_atomic_or_x2");
        FlatAtomicXorB64 "flat_atomic_xor_b64" [106, 91, 75, 75] [V64_OR_NONE] [V64, V64] .old("flat_atomic_xor_x2");
        FlatAtomicAddU64 "flat_atomic_add_u64" [98, 82, 67, 67] [V64_OR_NONE] [V64, V64] .old("flat_atomic_add_x2");
        FlatAtomicSubU64 "flat_atomic_sub_u64" [99, 83, 68, 68] [V64_OR_NONE] [V64, V64] .old("flat_atomic_sub_x2");
        FlatAtomicIncU64 "flat_atomic_inc_u64" [107, 92, 76, 76] [V64_OR_NONE] [V64, V64] .old("flat_atomic_inc_x2");
        FlatAtomicDecU64 "flat_atomic_dec_u64" [108, 93, 77, 77] [V64_OR_NONE] [V64, V64] .old("flat_atomic_dec_x2");
        FlatAtomicMinU64 "flat_atomic_min_u64" [101, 86, 70, 70] [V64_OR_NONE] [V64, V64] .old("flat_atomic_umin_x2");
        FlatAtomicMaxU64 "flat_atomic_max_u64" [103, 88, 72, 72] [V64_OR_NONE] [V64, V64] .old("flat_atomic_umax_x2");
        FlatAtomicMinI64 "flat_atomic_min_i64" [100, 85, 69, 69] [V64_OR_NONE] [V64, V64] .old("flat_atomic_smin_x2");
        FlatAtomicMinF64 "flat_atomic_min_f64" [__, 95, __, __] [V64_OR_NONE] [V64, V64] .old("flat_atomic_fmin_x2");
        FlatAtomicMaxI64 "flat_atomic_max_i64" [102, 87, 71, 71] [V64_OR_NONE] [V64, V64] .old("flat_atomic_smax_x2");
        FlatAtomicMaxF64 "flat_atomic_max_f64" [__, 96, __, __] [V64_OR_NONE] [V64, V64] .old("flat_atomic_fmax_x2");
        FlatAtomicCmpswapB64 "flat_atomic_cmpswap_b64" [97, 81, 66, 66] [V64_OR_NONE] [V64, V128]
            .old("flat_atomic_cmpswap_x2");
        FlatAtomicAddF32 "flat_atomic_add_f32" [__, __, 86, 86] [V32_OR_NONE] [V64, V32];
        FlatAtomicPkAddF16 "flat_atomic_pk_add_f16" [__, __, __, 89] [V32_OR_NONE] [V64, V32];
        FlatAtomicPkAddBf16 "flat_atomic_pk_add_bf16" [__, __, __, 90] [V32_OR_NONE] [V64, V32];
    }

    // Private memory: vector offset, data, scalar offset.
    Scratch, VectorMemory, LOADS {
        ScratchLoadB32 "scratch_load_b32" [20, 12, 20, 20] [V32] [V32_OR_NONE, S32_OR_NONE] .old("scratch_load_dword");
        ScratchLoadB64 "scratch_load_b64" [21, 13, 21, 21] [V64] [V32_OR_NONE, S32_OR_NONE]
            .old("scratch_load_dwordx2");
        ScratchLoadB96 "scratch_load_b96" [22, 15, 22, 22] [V96] [V32_OR_NONE, S32_OR_NONE]
            .old("scratch_load_dwordx3");
        ScratchLoadB128 "scratch_load_b128" [23, 14, 23, 23] [V128] [V32_OR_NONE, S32_OR_NONE]
            .old("scratch_load_dwordx4");
        ScratchLoadU8 "scratch_load_u8" [16, 8, 16, 16] [V32] [V32_OR_NONE, S32_OR_NONE] .old("scratch_load_ubyte");
        ScratchLoadU16 "scratch_load_u16" [18, 10, 18, 18] [V32] [V32_OR_NONE, S32_OR_NONE] .old("scratch_load_ushort");
        ScratchLoadI8 "scratch_load_i8" [17, 9, 17, 17] [V32] [V32_OR_NONE, S32_OR_NONE] .old("scratch_load_sbyte");
        ScratchLoadI16 "scratch_load_i16" [19, 11, 19, 19] [V32] [V32_OR_NONE, S32_OR_NONE] .old("scratch_load_sshort");
        ScratchLoadD16U8 "scratch_load_d16_u8" [32, 32, 30, 30] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_ubyte_d16");
        ScratchLoadD16I8 "scratch_load_d16_i8" [34, 34, 31, 31] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_sbyte_d16");
        ScratchLoadD16B16 "scratch_load_d16_b16" [36, 36, 32, 32] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_short_d16");
        ScratchLoadD16HiU8 "scratch_load_d16_hi_u8" [33, 33, 33, 33] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_ubyte_d16_hi");
        ScratchLoadD16HiI8 "scratch_load_d16_hi_i8" [35, 35, 34, 34] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_sbyte_d16_hi");
        ScratchLoadD16HiB16 "scratch_load_d16_hi_b16" [37, 37, 35, 35] [V32] [V32_OR_NONE, S32_OR_NONE, TIED]
            .old("scratch_load_short_d16_hi");
    }

    Scratch, VectorMemory, STORES {
        ScratchStoreB32 "scratch_store_b32" [28, 28, 26, 26] [] [V32_OR_NONE, V32, S32_OR_NONE]
            .old("scratch_store_dword");
        ScratchStoreB64 "scratch_store_b64" [29, 29, 27, 27] [] [V32_OR_NONE, V64, S32_OR_NONE]
            .old("scratch_store_dwordx2");
        ScratchStoreB96 "scratch_store_b96" [30, 31, 28, 28] [] [V32_OR_NONE, V96, S32_OR_NONE]
            .old("scratch_store_dwordx3");
        ScratchStoreB128 "scratch_store_b128" [31, 30, 29, 29] [] [V32_OR_NONE, V128, S32_OR_NONE]
            .old("scratch_store_dwordx4");
        ScratchStoreB8 "scratch_store_b8" [24, 24, 24, 24] [] [V32_OR_NONE, V32, S32_OR_NONE]
            .old("scratch_store_byte");
        ScratchStoreB16 "scratch_store_b16" [26, 26, 25, 25] [] [V32_OR_NONE, V32, S32_OR_NONE]
            .old("scratch_store_short");
        ScratchStoreD16HiB8 "scratch_store_d16_hi_b8" [25, 25, 36, 36] [] [V32_OR_NONE, V32, S32_OR_NONE]
            .old("scratch_store_byte_d16_hi");
        ScratchStoreD16HiB16 "scratch_store_d16_hi_b16" [27, 27, 37, 37] [] [V32_OR_NONE, V32, S32_OR_NONE]
            .old("scratch_store_short_d16_hi");
    }

    // Buffers, for private memory before gfx11: data, vector offset, descriptor, scalar offset.
    Buffer, VectorMemory, LOADS {
        BufferLoadB32 "buffer_load_b32" [20, 12, 20, 20] [V32] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_dword");
        BufferLoadB64 "buffer_load_b64" [21, 13, 21, 21] [V64] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_dwordx2");
        BufferLoadB96 "buffer_load_b96" [22, 15, 22, 22] [V96] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_dwordx3");
        BufferLoadB128 "buffer_load_b128" [23, 14, 23, 23] [V128] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_dwordx4");
        BufferLoadU8 "buffer_load_u8" [16, 8, 16, 16] [V32] [V32_OR_NONE, S128, SI32_OR_NONE] .old("buffer_load_ubyte");
        BufferLoadU16 "buffer_load_u16" [18, 10, 18, 18] [V32] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_ushort");
        BufferLoadI8 "buffer_load_i8" [17, 9, 17, 17] [V32] [V32_OR_NONE, S128, SI32_OR_NONE] .old("buffer_load_sbyte");
        BufferLoadI16 "buffer_load_i16" [19, 11, 19, 19] [V32] [V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_load_sshort");
        BufferLoadD16U8 "buffer_load_d16_u8" [32, 32, 30, 30] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_ubyte_d16");
        BufferLoadD16I8 "buffer_load_d16_i8" [34, 34, 31, 31] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_sbyte_d16");
        BufferLoadD16B16 "buffer_load_d16_b16" [36, 36, 32, 32] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_short_d16");
        BufferLoadD16HiU8 "buffer_load_d16_hi_u8" [33, 33, 33, 33] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_ubyte_d16_hi");
        BufferLoadD16HiI8 "buffer_load_d16_hi_i8" [35, 35, 34, 34] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_sbyte_d16_hi");
        BufferLoadD16HiB16 "buffer_load_d16_hi_b16" [37, 37, 35, 35] [V32] [V32_OR_NONE, S128, SI32_OR_NONE, TIED]
            .old("buffer_load_short_d16_hi");
    }

    Buffer, VectorMemory, STORES {
        BufferStoreB32 "buffer_store_b32" [28, 28, 26, 26] [] [V32, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_dword");
        BufferStoreB64 "buffer_store_b64" [29, 29, 27, 27] [] [V64, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_dwordx2");
        BufferStoreB96 "buffer_store_b96" [30, 31, 28, 28] [] [V96, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_dwordx3");
        BufferStoreB128 "buffer_store_b128" [31, 30, 29, 29] [] [V128, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_dwordx4");
        BufferStoreB8 "buffer_store_b8" [24, 24, 24, 24] [] [V32, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_byte");
        BufferStoreB16 "buffer_store_b16" [26, 26, 25, 25] [] [V32, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_short");
        BufferStoreD16HiB8 "buffer_store_d16_hi_b8" [25, 25, 36, 36] [] [V32, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_byte_d16_hi");
        BufferStoreD16HiB16 "buffer_store_d16_hi_b16" [27, 27, 37, 37] [] [V32, V32_OR_NONE, S128, SI32_OR_NONE]
            .old("buffer_store_short_d16_hi");
    }

    // Cache control.
    Buffer, VectorMemory, SIDE_EFFECT {
        BufferWbinvl1 "buffer_wbinvl1" [62, __, __, __] [] [];
        BufferWbinvl1Vol "buffer_wbinvl1_vol" [63, __, __, __] [] [];
        BufferGl0Inv "buffer_gl0_inv" [__, 113, 43, __] [] [];
        BufferGl1Inv "buffer_gl1_inv" [__, 114, 44, __] [] [];
    }

    Global, VectorMemory, SIDE_EFFECT {
        GlobalInv "global_inv" [__, __, __, 43] [] [];
        GlobalWb "global_wb" [__, __, __, 44] [] [];
        GlobalWbinv "global_wbinv" [__, __, __, 79] [] [];
    }

    // Waits for earlier accesses of the kinds in its `Accesses` operand. The wait pass makes it the counter waits that
    // are really needed, which may be none.
    Pseudo, Hint, SIDE_EFFECT {
        SoftWait "soft_wait" [0, 0, 0, 0] [] [IMM];
    }

    // The address of a symbol, which becomes `s_getpc_b64` and additions.
    Pseudo, Scalar, NONE {
        LoadAddress "load_address" [0, 0, 0, 0] [S64, SCC] [K32];
    }
}
