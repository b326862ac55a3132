//! The M-profile vector extension.
//!
//! A row that ends in `_SCALAR` takes a core register for every lane of its last source. The back end names some families by
//! their first and last rows, so each stays together.

operations! { after super::float::END;
    // Shifts of core registers
    LSLL_IMM "+El +Oh imm" [MVE]
        "lsll {l}, {h}, {i:wrap}"                                "111010100101 lll0 0iii hhh1 ii00 1111";
    LSRL_IMM "+El +Oh imm" [MVE]
        "lsrl {l}, {h}, {i:wrap}"                                "111010100101 lll0 0iii hhh1 ii01 1111";
    ASRL_IMM "+El +Oh imm" [MVE]
        "asrl {l}, {h}, {i:wrap}"                                "111010100101 lll0 0iii hhh1 ii10 1111";
    UQSHLL_IMM "+El +Oh imm" [MVE]
        "uqshll {l}, {h}, {i:wrap}"                              "111010100101 lll1 0iii hhh1 ii00 1111";
    URSHRL_IMM "+El +Oh imm" [MVE]
        "urshrl {l}, {h}, {i:wrap}"                              "111010100101 lll1 0iii hhh1 ii01 1111";
    SRSHRL_IMM "+El +Oh imm" [MVE]
        "srshrl {l}, {h}, {i:wrap}"                              "111010100101 lll1 0iii hhh1 ii10 1111";
    SQSHLL_IMM "+El +Oh imm" [MVE]
        "sqshll {l}, {h}, {i:wrap}"                              "111010100101 lll1 0iii hhh1 ii11 1111";
    LSLL "+El +Oh Rm" [MVE]
        "lsll {l}, {h}, {m}"                                     "111010100101 lll0 mmmm hhh1 0000 1101";
    ASRL "+El +Oh Rm" [MVE]
        "asrl {l}, {h}, {m}"                                     "111010100101 lll0 mmmm hhh1 0010 1101";
    UQRSHLL "+El +Oh Rm width" [MVE]
        "uqrshll {l}, {h}, {w:64|48}, {m}"                       "111010100101 lll1 mmmm hhh1 w000 1101";
    SQRSHRL "+El +Oh Rm width" [MVE]
        "sqrshrl {l}, {h}, {w:64|48}, {m}"                       "111010100101 lll1 mmmm hhh1 w010 1101";
    UQSHL_IMM "+Rd imm" [MVE] "uqshl {d}, {i:wrap}"                         "111010100101 dddd 0iii 1111 ii00 1111";
    URSHR_IMM "+Rd imm" [MVE] "urshr {d}, {i:wrap}"                         "111010100101 dddd 0iii 1111 ii01 1111";
    SRSHR_IMM "+Rd imm" [MVE] "srshr {d}, {i:wrap}"                         "111010100101 dddd 0iii 1111 ii10 1111";
    SQSHL_IMM "+Rd imm" [MVE] "sqshl {d}, {i:wrap}"                         "111010100101 dddd 0iii 1111 ii11 1111";
    UQRSHL    "+Rd Rm" [MVE] "uqrshl {d}, {m}"                              "111010100101 dddd mmmm 1111 0000 1101";
    SQRSHR    "+Rd Rm" [MVE] "sqrshr {d}, {m}"                              "111010100101 dddd mmmm 1111 0010 1101";

    // Whole registers
    VORR "=Qd Qn Qm" [MVE VPT]
        "vorr {d}, {n}, {m}"                                     "11101111 0010 nnn0 ddd0 0001 0101 mmm0";
    VEOR "=Qd Qn Qm" [MVE VPT]
        "veor {d}, {n}, {m}"                                     "11111111 0000 nnn0 ddd0 0001 0101 mmm0";
    VAND "=Qd Qn Qm" [MVE VPT]
        "vand {d}, {n}, {m}"                                     "11101111 0000 nnn0 ddd0 0001 0101 mmm0";
    VBIC "=Qd Qn Qm" [MVE VPT]
        "vbic {d}, {n}, {m}"                                     "11101111 0001 nnn0 ddd0 0001 0101 mmm0";
    VORN "=Qd Qn Qm" [MVE VPT]
        "vorn {d}, {n}, {m}"                                     "11101111 0011 nnn0 ddd0 0001 0101 mmm0";
    VMVN "=Qd Qm" [MVE VPT]
        "vmvn {d}, {m}"                                          "11111111 1011 0000 ddd0 0101 1100 mmm0";
    VPSEL "=Qd Qn Qm" [MVE READS_P0]
        "vpsel {d}, {n}, {m}"                                    "11111110 0011 nnn1 ddd0 1111 0000 mmm1";

    // Immediates, and moves to and from lanes
    VMOV_IMM "=Qd imm element" [MVE VPT]
        "vmov.{e=i32} {d}, {i}"                                  "111i1111 1000 0iii ddd0 0000 0101 iiii"
        "vmov.{e=i32} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 0010 0101 iiii"
        "vmov.{e=i32} {d}, {i:*65536}"                           "111i1111 1000 0iii ddd0 0100 0101 iiii"
        "vmov.{e=i32} {d}, {i:*16777216}"                        "111i1111 1000 0iii ddd0 0110 0101 iiii"
        "vmov.{e=i32} {d}, {i:*256+255}"                         "111i1111 1000 0iii ddd0 1100 0101 iiii"
        "vmov.{e=i32} {d}, {i:*65536+65535}"                     "111i1111 1000 0iii ddd0 1101 0101 iiii"
        "vmov.{e=i16} {d}, {i}"                                  "111i1111 1000 0iii ddd0 1000 0101 iiii"
        "vmov.{e=i16} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 1010 0101 iiii"
        "vmov.{e=i8} {d}, {i}"                                   "111i1111 1000 0iii ddd0 1110 0101 iiii";
    VMOV_FLOAT "=Qd ifloat" [MVE VPT]
        "vmov.f32 {d}, {i}"                                      "111i1111 1000 0iii ddd0 1111 0101 iiii";
    VMOV_BYTES "=Qd ibytes" [MVE VPT]
        "vmov.i64 {d}, {i}"                                      "111i1111 1000 0iii ddd0 1110 0111 iiii";
    VMVN_IMM "=Qd imm element" [MVE VPT]
        "vmvn.{e=i32} {d}, {i}"                                  "111i1111 1000 0iii ddd0 0000 0111 iiii"
        "vmvn.{e=i32} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 0010 0111 iiii"
        "vmvn.{e=i32} {d}, {i:*65536}"                           "111i1111 1000 0iii ddd0 0100 0111 iiii"
        "vmvn.{e=i32} {d}, {i:*16777216}"                        "111i1111 1000 0iii ddd0 0110 0111 iiii"
        "vmvn.{e=i32} {d}, {i:*256+255}"                         "111i1111 1000 0iii ddd0 1100 0111 iiii"
        "vmvn.{e=i16} {d}, {i}"                                  "111i1111 1000 0iii ddd0 1000 0111 iiii"
        "vmvn.{e=i16} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 1010 0111 iiii";
    VORR_IMM "+Qd imm element" [MVE VPT]
        "vorr.{e=i32} {d}, {i}"                                  "111i1111 1000 0iii ddd0 0001 0101 iiii"
        "vorr.{e=i32} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 0011 0101 iiii"
        "vorr.{e=i32} {d}, {i:*65536}"                           "111i1111 1000 0iii ddd0 0101 0101 iiii"
        "vorr.{e=i32} {d}, {i:*16777216}"                        "111i1111 1000 0iii ddd0 0111 0101 iiii"
        "vorr.{e=i16} {d}, {i}"                                  "111i1111 1000 0iii ddd0 1001 0101 iiii"
        "vorr.{e=i16} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 1011 0101 iiii";
    VBIC_IMM "+Qd imm element" [MVE VPT]
        "vbic.{e=i32} {d}, {i}"                                  "111i1111 1000 0iii ddd0 0001 0111 iiii"
        "vbic.{e=i32} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 0011 0111 iiii"
        "vbic.{e=i32} {d}, {i:*65536}"                           "111i1111 1000 0iii ddd0 0101 0111 iiii"
        "vbic.{e=i32} {d}, {i:*16777216}"                        "111i1111 1000 0iii ddd0 0111 0111 iiii"
        "vbic.{e=i16} {d}, {i}"                                  "111i1111 1000 0iii ddd0 1001 0111 iiii"
        "vbic.{e=i16} {d}, {i:*256}"                             "111i1111 1000 0iii ddd0 1011 0111 iiii";
    VDUP "=Qd Rt element" [MVE VPT]
        "vdup.{e:32|16|8} {d}, {t}"                              "11101110 1e10 ddd0 tttt 1011 00e1 0000";
    VMOV_TO_LANE "+Qd Rt xlane element" [MVE]
        "vmov.{e=8} {d}[{x}], {t}"                               "11101110 01x0 dddX tttt 1011 0xx1 0000"
        "vmov.{e=16} {d}[{x}], {t}"                              "11101110 00x0 dddX tttt 1011 0x11 0000"
        "vmov.{e=32} {d}[{x}], {t}"                              "11101110 00x0 dddX tttt 1011 0001 0000";
    VMOV_FROM_LANE "=Rt Qn xlane element" [MVE]
        "vmov.{e:s8|u8} {t}, {n}[{x}]"                           "11101110 e1x1 nnnX tttt 1011 0xx1 0000"
        "vmov.{e:s16|u16} {t}, {n}[{x}]"                         "11101110 e0x1 nnnX tttt 1011 0x11 0000"
        "vmov.{e=32} {t}, {n}[{x}]"                              "11101110 00x1 nnnX tttt 1011 0001 0000";
    VMOV_TO_EVEN_LANES "+Qd Rt Ru" [MVE]
        "vmov {d}[2], {d}[0], {t}, {u}"                          "11101100 0001 uuuu ddd0 1111 0000 tttt";
    VMOV_TO_ODD_LANES "+Qd Rt Ru" [MVE]
        "vmov {d}[3], {d}[1], {t}, {u}"                          "11101100 0001 uuuu ddd0 1111 0001 tttt";
    VMOV_FROM_EVEN_LANES "=Rt =Ru Qd" [MVE]
        "vmov {t}, {u}, {d}[2], {d}[0]"                          "11101100 0000 uuuu ddd0 1111 0000 tttt";
    VMOV_FROM_ODD_LANES "=Rt =Ru Qd" [MVE]
        "vmov {t}, {u}, {d}[3], {d}[1]"                          "11101100 0000 uuuu ddd0 1111 0001 tttt";
    VIDUP "=Qd +En step element" [MVE VPT]
        "vidup.{e:u8|u16|u32} {d}, {n}, {s:1|2|4|8}"             "11101110 00ee nnn1 ddd0 1111 s110 111s";
    VDDUP "=Qd +En step element" [MVE VPT]
        "vddup.{e:u8|u16|u32} {d}, {n}, {s:1|2|4|8}"             "11101110 00ee nnn1 ddd1 1111 s110 111s";
    VIWDUP "=Qd +En Om step element" [MVE VPT]
        "viwdup.{e:u8|u16|u32} {d}, {n}, {m}, {s:1|2|4|8}"       "11101110 00ee nnn1 ddd0 1111 s110 mmms";
    VDWDUP "=Qd +En Om step element" [MVE VPT]
        "vdwdup.{e:u8|u16|u32} {d}, {n}, {m}, {s:1|2|4|8}"       "11101110 00ee nnn1 ddd1 1111 s110 mmms";

    // Arithmetic on two vectors, or on a vector and a scalar
    VADD "=Qd Qn Qm element" [MVE VPT]
        "vadd.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101111 00ee nnn0 ddd0 1000 0100 mmm0"
        "vadd.{e:f32|f16} {d}, {n}, {m}"                         "11101111 000e nnn0 ddd0 1101 0100 mmm0";
    VADD_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vadd.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101110 00ee nnn1 ddd0 1111 0100 mmmm"
        "vadd.{e:f32|f16} {d}, {n}, {m}"                         "111e1110 0011 nnn0 ddd0 1111 0100 mmmm";
    VSUB "=Qd Qn Qm element" [MVE VPT]
        "vsub.{e:i8|i16|i32} {d}, {n}, {m}"                      "11111111 00ee nnn0 ddd0 1000 0100 mmm0"
        "vsub.{e:f32|f16} {d}, {n}, {m}"                         "11101111 001e nnn0 ddd0 1101 0100 mmm0";
    VSUB_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vsub.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101110 00ee nnn1 ddd1 1111 0100 mmmm"
        "vsub.{e:f32|f16} {d}, {n}, {m}"                         "111e1110 0011 nnn0 ddd1 1111 0100 mmmm";
    VMUL "=Qd Qn Qm element" [MVE VPT]
        "vmul.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101111 00ee nnn0 ddd0 1001 0101 mmm0"
        "vmul.{e:f32|f16} {d}, {n}, {m}"                         "11111111 000e nnn0 ddd0 1101 0101 mmm0";
    VMUL_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vmul.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101110 00ee nnn1 ddd1 1110 0110 mmmm"
        "vmul.{e:f32|f16} {d}, {n}, {m}"                         "111e1110 0011 nnn1 ddd0 1110 0110 mmmm";
    VQADD "=Qd Qn Qm element" [MVE VPT]
        "vqadd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee nnn0 ddd0 0000 0101 mmm0";
    VQADD_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqadd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 00ee nnn0 ddd0 1111 0110 mmmm";
    VQSUB "=Qd Qn Qm element" [MVE VPT]
        "vqsub.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee nnn0 ddd0 0010 0101 mmm0";
    VQSUB_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqsub.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 00ee nnn0 ddd1 1111 0110 mmmm";
    VHADD "=Qd Qn Qm element" [MVE VPT]
        "vhadd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee nnn0 ddd0 0000 0100 mmm0";
    VHADD_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vhadd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 00ee nnn0 ddd0 1111 0100 mmmm";
    VHSUB "=Qd Qn Qm element" [MVE VPT]
        "vhsub.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee nnn0 ddd0 0010 0100 mmm0";
    VHSUB_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vhsub.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 00ee nnn0 ddd1 1111 0100 mmmm";
    VQDMULH "=Qd Qn Qm element" [MVE VPT]
        "vqdmulh.{e:s8|s16|s32} {d}, {n}, {m}"                   "11101111 00ee nnn0 ddd0 1011 0100 mmm0";
    VQDMULH_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqdmulh.{e:s8|s16|s32} {d}, {n}, {m}"                   "11101110 00ee nnn1 ddd0 1110 0110 mmmm";
    VQRDMULH "=Qd Qn Qm element" [MVE VPT]
        "vqrdmulh.{e:s8|s16|s32} {d}, {n}, {m}"                  "11111111 00ee nnn0 ddd0 1011 0100 mmm0";
    VQRDMULH_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqrdmulh.{e:s8|s16|s32} {d}, {n}, {m}"                  "11111110 00ee nnn1 ddd0 1110 0110 mmmm";
    VRHADD "=Qd Qn Qm element" [MVE VPT]
        "vrhadd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"       "111e1111 00ee nnn0 ddd0 0001 0100 mmm0";
    VMULH "=Qd Qn Qm element" [MVE VPT]
        "vmulh.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 00ee nnn1 ddd0 1110 0000 mmm1";
    VRMULH "=Qd Qn Qm element" [MVE VPT]
        "vrmulh.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"       "111e1110 00ee nnn1 ddd1 1110 0000 mmm1";
    VMAX "=Qd Qn Qm element" [MVE VPT]
        "vmax.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"         "111e1111 00ee nnn0 ddd0 0110 0100 mmm0";
    VMIN "=Qd Qn Qm element" [MVE VPT]
        "vmin.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"         "111e1111 00ee nnn0 ddd0 0110 0101 mmm0";
    VABD "=Qd Qn Qm element" [MVE VPT]
        "vabd.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"         "111e1111 00ee nnn0 ddd0 0111 0100 mmm0"
        "vabd.{e:f32|f16} {d}, {n}, {m}"                         "11111111 001e nnn0 ddd0 1101 0100 mmm0";
    VMAXNM "=Qd Qn Qm element" [MVE_FP VPT]
        "vmaxnm.{e:f32|f16} {d}, {n}, {m}"                       "11111111 000e nnn0 ddd0 1111 0101 mmm0";
    VMINNM "=Qd Qn Qm element" [MVE_FP VPT]
        "vminnm.{e:f32|f16} {d}, {n}, {m}"                       "11111111 001e nnn0 ddd0 1111 0101 mmm0";
    VMULLB "=Qd Qn Qm element" [MVE VPT]
        "vmullb.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"       "111e1110 00ee nnn1 ddd0 1110 0000 mmm0"
        "vmullb.{e:p8|p16} {d}, {n}, {m}"                        "111e1110 0011 nnn1 ddd0 1110 0000 mmm0";
    VMULLT "=Qd Qn Qm element" [MVE VPT]
        "vmullt.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"       "111e1110 00ee nnn1 ddd1 1110 0000 mmm0"
        "vmullt.{e:p8|p16} {d}, {n}, {m}"                        "111e1110 0011 nnn1 ddd1 1110 0000 mmm0";
    VQDMULLB "=Qd Qn Qm element" [MVE VPT]
        "vqdmullb.{e:s16|s32} {d}, {n}, {m}"                     "111e1110 0011 nnn0 ddd0 1111 0000 mmm1";
    VQDMULLB_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqdmullb.{e:s16|s32} {d}, {n}, {m}"                     "111e1110 0011 nnn0 ddd0 1111 0110 mmmm";
    VQDMULLT "=Qd Qn Qm element" [MVE VPT]
        "vqdmullt.{e:s16|s32} {d}, {n}, {m}"                     "111e1110 0011 nnn0 ddd1 1111 0000 mmm1";
    VQDMULLT_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vqdmullt.{e:s16|s32} {d}, {n}, {m}"                     "111e1110 0011 nnn0 ddd1 1111 0110 mmmm";
    VBRSR_SCALAR "=Qd Qn Rm element" [MVE VPT]
        "vbrsr.{e:8|16|32} {d}, {n}, {m}"                        "11111110 00ee nnn1 ddd1 1110 0110 mmmm";

    // Multiplying and accumulating
    VFMA "+Qd Qn Qm element" [MVE_FP VPT]
        "vfma.{e:f32|f16} {d}, {n}, {m}"                         "11101111 000e nnn0 ddd0 1100 0101 mmm0";
    VFMS "+Qd Qn Qm element" [MVE_FP VPT]
        "vfms.{e:f32|f16} {d}, {n}, {m}"                         "11101111 001e nnn0 ddd0 1100 0101 mmm0";
    VFMA_SCALAR "+Qd Qn Rm element" [MVE_FP VPT]
        "vfma.{e:f32|f16} {d}, {n}, {m}"                         "111e1110 0011 nnn1 ddd0 1110 0100 mmmm";
    VFMAS_SCALAR "+Qd Qn Rm element" [MVE_FP VPT]
        "vfmas.{e:f32|f16} {d}, {n}, {m}"                        "111e1110 0011 nnn1 ddd1 1110 0100 mmmm";
    VMLA_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vmla.{e:i8|i16|i32} {d}, {n}, {m}"                      "11101110 00ee nnn1 ddd0 1110 0100 mmmm";
    VMLAS_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vmlas.{e:i8|i16|i32} {d}, {n}, {m}"                     "11101110 00ee nnn1 ddd1 1110 0100 mmmm";
    VQDMLAH_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vqdmlah.{e:s8|s16|s32} {d}, {n}, {m}"                   "11101110 00ee nnn0 ddd0 1110 0110 mmmm";
    VQRDMLAH_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vqrdmlah.{e:s8|s16|s32} {d}, {n}, {m}"                  "11101110 00ee nnn0 ddd0 1110 0100 mmmm";
    VQDMLASH_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vqdmlash.{e:s8|s16|s32} {d}, {n}, {m}"                  "11101110 00ee nnn0 ddd1 1110 0110 mmmm";
    VQRDMLASH_SCALAR "+Qd Qn Rm element" [MVE VPT]
        "vqrdmlash.{e:s8|s16|s32} {d}, {n}, {m}"                 "11101110 00ee nnn0 ddd1 1110 0100 mmmm";
    VQDMLADH "+Qd Qn Qm element" [MVE VPT]
        "vqdmladh.{e:s8|s16|s32} {d}, {n}, {m}"                  "11101110 00ee nnn0 ddd0 1110 0000 mmm0";
    VQDMLADHX "+Qd Qn Qm element" [MVE VPT]
        "vqdmladhx.{e:s8|s16|s32} {d}, {n}, {m}"                 "11101110 00ee nnn0 ddd1 1110 0000 mmm0";
    VQDMLSDH "+Qd Qn Qm element" [MVE VPT]
        "vqdmlsdh.{e:s8|s16|s32} {d}, {n}, {m}"                  "11111110 00ee nnn0 ddd0 1110 0000 mmm0";
    VQDMLSDHX "+Qd Qn Qm element" [MVE VPT]
        "vqdmlsdhx.{e:s8|s16|s32} {d}, {n}, {m}"                 "11111110 00ee nnn0 ddd1 1110 0000 mmm0";
    VQRDMLADH "+Qd Qn Qm element" [MVE VPT]
        "vqrdmladh.{e:s8|s16|s32} {d}, {n}, {m}"                 "11101110 00ee nnn0 ddd0 1110 0000 mmm1";
    VQRDMLADHX "+Qd Qn Qm element" [MVE VPT]
        "vqrdmladhx.{e:s8|s16|s32} {d}, {n}, {m}"                "11101110 00ee nnn0 ddd1 1110 0000 mmm1";
    VQRDMLSDH "+Qd Qn Qm element" [MVE VPT]
        "vqrdmlsdh.{e:s8|s16|s32} {d}, {n}, {m}"                 "11111110 00ee nnn0 ddd0 1110 0000 mmm1";
    VQRDMLSDHX "+Qd Qn Qm element" [MVE VPT]
        "vqrdmlsdhx.{e:s8|s16|s32} {d}, {n}, {m}"                "11111110 00ee nnn0 ddd1 1110 0000 mmm1";

    // Complex numbers
    VCADD "=Qd Qn Qm rotation element" [MVE VPT]
        "vcadd.{e:i8|i16|i32} {d}, {n}, {m}, {r:90|270}"         "11111110 00ee nnn0 dddr 1111 0000 mmm0"
        "vcadd.{e:f16|f32} {d}, {n}, {m}, {r:90|270}"            "1111110r 100e nnn0 ddd0 1000 0100 mmm0";
    VHCADD "=Qd Qn Qm rotation element" [MVE VPT]
        "vhcadd.{e:s8|s16|s32} {d}, {n}, {m}, {r:90|270}"        "11101110 00ee nnn0 dddr 1111 0000 mmm0";
    VCMUL "=Qd Qn Qm rotation element" [MVE_FP VPT]
        "vcmul.{e:f16|f32} {d}, {n}, {m}, {r:0|90|180|270}"      "111e1110 0011 nnn0 dddr 1110 0000 mmmr";
    VCMLA "+Qd Qn Qm rotation element" [MVE_FP VPT]
        "vcmla.{e:f16|f32} {d}, {n}, {m}, {r:0|90|180|270}"      "1111110r r01e nnn0 ddd0 1000 0100 mmm0";

    // Carries between lanes. Those of `vadc` and `vsbc` lie in `fpscr`.
    VADC "=Qd Qn Qm" [MVE VPT EFFECT]
        "vadc.i32 {d}, {n}, {m}"                                 "11101110 0011 nnn0 ddd0 1111 0000 mmm0";
    VADCI "=Qd Qn Qm" [MVE VPT EFFECT]
        "vadci.i32 {d}, {n}, {m}"                                "11101110 0011 nnn0 ddd1 1111 0000 mmm0";
    VSBC "=Qd Qn Qm" [MVE VPT EFFECT]
        "vsbc.i32 {d}, {n}, {m}"                                 "11111110 0011 nnn0 ddd0 1111 0000 mmm0";
    VSBCI "=Qd Qn Qm" [MVE VPT EFFECT]
        "vsbci.i32 {d}, {n}, {m}"                                "11111110 0011 nnn0 ddd1 1111 0000 mmm0";
    VSHLC "+Rm +Qd imm" [MVE VPT]
        "vshlc {d}, {m}, {i:wrap}"                               "11101110 101i iiii ddd0 1111 1100 mmmm";

    // One vector
    VABS "=Qd Qm element" [MVE VPT]
        "vabs.{e:s8|s16|s32} {d}, {m}"                           "11111111 1011 ee01 ddd0 0011 0100 mmm0"
        "vabs.{e:-|f16|f32} {d}, {m}"                            "11111111 1011 ee01 ddd0 0111 0100 mmm0";
    VNEG "=Qd Qm element" [MVE VPT]
        "vneg.{e:s8|s16|s32} {d}, {m}"                           "11111111 1011 ee01 ddd0 0011 1100 mmm0"
        "vneg.{e:-|f16|f32} {d}, {m}"                            "11111111 1011 ee01 ddd0 0111 1100 mmm0";
    VQABS "=Qd Qm element" [MVE VPT]
        "vqabs.{e:s8|s16|s32} {d}, {m}"                          "11111111 1011 ee00 ddd0 0111 0100 mmm0";
    VQNEG "=Qd Qm element" [MVE VPT]
        "vqneg.{e:s8|s16|s32} {d}, {m}"                          "11111111 1011 ee00 ddd0 0111 1100 mmm0";
    VCLS "=Qd Qm element" [MVE VPT]
        "vcls.{e:s8|s16|s32} {d}, {m}"                           "11111111 1011 ee00 ddd0 0100 0100 mmm0";
    VCLZ "=Qd Qm element" [MVE VPT]
        "vclz.{e:i8|i16|i32} {d}, {m}"                           "11111111 1011 ee00 ddd0 0100 1100 mmm0";
    VMAXA "+Qd Qm element" [MVE VPT]
        "vmaxa.{e:s8|s16|s32} {d}, {m}"                          "11101110 0011 ee11 ddd0 1110 1000 mmm1";
    VMINA "+Qd Qm element" [MVE VPT]
        "vmina.{e:s8|s16|s32} {d}, {m}"                          "11101110 0011 ee11 ddd1 1110 1000 mmm1";
    VMAXNMA "+Qd Qm element" [MVE_FP VPT]
        "vmaxnma.{e:f32|f16} {d}, {m}"                           "111e1110 0011 1111 ddd0 1110 1000 mmm1";
    VMINNMA "+Qd Qm element" [MVE_FP VPT]
        "vminnma.{e:f32|f16} {d}, {m}"                           "111e1110 0011 1111 ddd1 1110 1000 mmm1";
    VRINTA "=Qd Qm element" [MVE_FP VPT]
        "vrinta.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0101 0100 mmm0";
    VRINTN "=Qd Qm element" [MVE_FP VPT]
        "vrintn.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0100 0100 mmm0";
    VRINTP "=Qd Qm element" [MVE_FP VPT]
        "vrintp.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0111 1100 mmm0";
    VRINTM "=Qd Qm element" [MVE_FP VPT]
        "vrintm.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0110 1100 mmm0";
    VRINTX "=Qd Qm element" [MVE_FP VPT]
        "vrintx.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0100 1100 mmm0";
    VRINTZ "=Qd Qm element" [MVE_FP VPT]
        "vrintz.{e:-|f16|f32} {d}, {m}"                          "11111111 1011 ee10 ddd0 0101 1100 mmm0";
    VREV16 "=Qd Qm element" [MVE VPT]
        "vrev16.{e=8} {d}, {m}"                                  "11111111 1011 0000 ddd0 0001 0100 mmm0";
    VREV32 "=Qd Qm element" [MVE VPT]
        "vrev32.{e:8|16} {d}, {m}"                               "11111111 1011 0e00 ddd0 0000 1100 mmm0";
    VREV64 "&Qd Qm element" [MVE VPT]
        "vrev64.{e:8|16|32} {d}, {m}"                            "11111111 1011 ee00 ddd0 0000 0100 mmm0";

    // Shifts
    VSHL_IMM "=Qd Qm imm element" [MVE VPT]
        "vshl.{e=i8} {d}, {m}, {i}"                              "11101111 1000 1iii ddd0 0101 0101 mmm0"
        "vshl.{e=i16} {d}, {m}, {i}"                             "11101111 1001 iiii ddd0 0101 0101 mmm0"
        "vshl.{e=i32} {d}, {m}, {i}"                             "11101111 101i iiii ddd0 0101 0101 mmm0";
    VQSHL_IMM "=Qd Qm imm element" [MVE VPT]
        "vqshl.{e:s8|u8} {d}, {m}, {i}"                          "111e1111 1000 1iii ddd0 0111 0101 mmm0"
        "vqshl.{e:s16|u16} {d}, {m}, {i}"                        "111e1111 1001 iiii ddd0 0111 0101 mmm0"
        "vqshl.{e:s32|u32} {d}, {m}, {i}"                        "111e1111 101i iiii ddd0 0111 0101 mmm0";
    VQSHLU "=Qd Qm imm element" [MVE VPT]
        "vqshlu.{e=s8} {d}, {m}, {i}"                            "11111111 1000 1iii ddd0 0110 0101 mmm0"
        "vqshlu.{e=s16} {d}, {m}, {i}"                           "11111111 1001 iiii ddd0 0110 0101 mmm0"
        "vqshlu.{e=s32} {d}, {m}, {i}"                           "11111111 101i iiii ddd0 0110 0101 mmm0";
    VSLI "+Qd Qm imm element" [MVE VPT]
        "vsli.{e=8} {d}, {m}, {i}"                               "11111111 1000 1iii ddd0 0101 0101 mmm0"
        "vsli.{e=16} {d}, {m}, {i}"                              "11111111 1001 iiii ddd0 0101 0101 mmm0"
        "vsli.{e=32} {d}, {m}, {i}"                              "11111111 101i iiii ddd0 0101 0101 mmm0";
    VSHR "=Qd Qm imm element" [MVE VPT]
        "vshr.{e:s8|u8} {d}, {m}, {i:*-1+8}"                     "111e1111 1000 1iii ddd0 0000 0101 mmm0"
        "vshr.{e:s16|u16} {d}, {m}, {i:*-1+16}"                  "111e1111 1001 iiii ddd0 0000 0101 mmm0"
        "vshr.{e:s32|u32} {d}, {m}, {i:*-1+32}"                  "111e1111 101i iiii ddd0 0000 0101 mmm0";
    VRSHR "=Qd Qm imm element" [MVE VPT]
        "vrshr.{e:s8|u8} {d}, {m}, {i:*-1+8}"                    "111e1111 1000 1iii ddd0 0010 0101 mmm0"
        "vrshr.{e:s16|u16} {d}, {m}, {i:*-1+16}"                 "111e1111 1001 iiii ddd0 0010 0101 mmm0"
        "vrshr.{e:s32|u32} {d}, {m}, {i:*-1+32}"                 "111e1111 101i iiii ddd0 0010 0101 mmm0";
    VSRI "+Qd Qm imm element" [MVE VPT]
        "vsri.{e=8} {d}, {m}, {i:*-1+8}"                         "11111111 1000 1iii ddd0 0100 0101 mmm0"
        "vsri.{e=16} {d}, {m}, {i:*-1+16}"                       "11111111 1001 iiii ddd0 0100 0101 mmm0"
        "vsri.{e=32} {d}, {m}, {i:*-1+32}"                       "11111111 101i iiii ddd0 0100 0101 mmm0";
    VSHL "=Qd Qn Qm element" [MVE VPT]
        "vshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"         "111e1111 00ee mmm0 ddd0 0100 0100 nnn0";
    VSHL_SCALAR "+Qd Rm element" [MVE VPT]
        "vshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"              "111e1110 0011 ee01 ddd1 1110 0110 mmmm";
    VRSHL "=Qd Qn Qm element" [MVE VPT]
        "vrshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee mmm0 ddd0 0101 0100 nnn0";
    VRSHL_SCALAR "+Qd Rm element" [MVE VPT]
        "vrshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"             "111e1110 0011 ee11 ddd1 1110 0110 mmmm";
    VQSHL "=Qd Qn Qm element" [MVE VPT]
        "vqshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1111 00ee mmm0 ddd0 0100 0101 nnn0";
    VQSHL_SCALAR "+Qd Rm element" [MVE VPT]
        "vqshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"             "111e1110 0011 ee01 ddd1 1110 1110 mmmm";
    VQRSHL "=Qd Qn Qm element" [MVE VPT]
        "vqrshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"       "111e1111 00ee mmm0 ddd0 0101 0101 nnn0";
    VQRSHL_SCALAR "+Qd Rm element" [MVE VPT]
        "vqrshl.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"            "111e1110 0011 ee11 ddd1 1110 1110 mmmm";

    // Widening the even (bottom) or odd (top) lanes, and narrowing into them
    VMOVLB "=Qd Qm element" [MVE VPT]
        "vmovlb.{e:-|s8|s16|-|-|u8|u16} {d}, {m}"                "111e1110 101e e000 ddd0 1111 0100 mmm0";
    VSHLLB "=Qd Qm imm element" [MVE VPT]
        "vshllb.{e:s8|u8} {d}, {m}, {i:nonzero}"                 "111e1110 1010 1iii ddd0 1111 0100 mmm0"
        "vshllb.{e:s16|u16} {d}, {m}, {i:nonzero}"               "111e1110 1011 iiii ddd0 1111 0100 mmm0"
        "vshllb.{e:s8|u8} {d}, {m}, {i=8}"                       "111e1110 0011 0001 ddd0 1110 0000 mmm1"
        "vshllb.{e:s16|u16} {d}, {m}, {i=16}"                    "111e1110 0011 0101 ddd0 1110 0000 mmm1";
    VMOVNB "+Qd Qm element" [MVE VPT]
        "vmovnb.{e:i16|i32} {d}, {m}"                            "11111110 0011 0e01 ddd0 1110 1000 mmm1";
    VQMOVNB "+Qd Qm element" [MVE VPT]
        "vqmovnb.{e:s16|s32|u16|u32} {d}, {m}"                   "111e1110 0011 0e11 ddd0 1110 0000 mmm1";
    VQMOVUNB "+Qd Qm element" [MVE VPT]
        "vqmovunb.{e:s16|s32} {d}, {m}"                          "11101110 0011 0e01 ddd0 1110 1000 mmm1";
    VSHRNB "+Qd Qm imm element" [MVE VPT]
        "vshrnb.{e=i16} {d}, {m}, {i:*-1+8}"                     "11101110 1000 1iii ddd0 1111 1100 mmm1"
        "vshrnb.{e=i32} {d}, {m}, {i:*-1+16}"                    "11101110 1001 iiii ddd0 1111 1100 mmm1";
    VRSHRNB "+Qd Qm imm element" [MVE VPT]
        "vrshrnb.{e=i16} {d}, {m}, {i:*-1+8}"                    "11111110 1000 1iii ddd0 1111 1100 mmm1"
        "vrshrnb.{e=i32} {d}, {m}, {i:*-1+16}"                   "11111110 1001 iiii ddd0 1111 1100 mmm1";
    VQSHRNB "+Qd Qm imm element" [MVE VPT]
        "vqshrnb.{e:s16|u16} {d}, {m}, {i:*-1+8}"                "111e1110 1000 1iii ddd0 1111 0100 mmm0"
        "vqshrnb.{e:s32|u32} {d}, {m}, {i:*-1+16}"               "111e1110 1001 iiii ddd0 1111 0100 mmm0";
    VQRSHRNB "+Qd Qm imm element" [MVE VPT]
        "vqrshrnb.{e:s16|u16} {d}, {m}, {i:*-1+8}"               "111e1110 1000 1iii ddd0 1111 0100 mmm1"
        "vqrshrnb.{e:s32|u32} {d}, {m}, {i:*-1+16}"              "111e1110 1001 iiii ddd0 1111 0100 mmm1";
    VQSHRUNB "+Qd Qm imm element" [MVE VPT]
        "vqshrunb.{e=s16} {d}, {m}, {i:*-1+8}"                   "11101110 1000 1iii ddd0 1111 1100 mmm0"
        "vqshrunb.{e=s32} {d}, {m}, {i:*-1+16}"                  "11101110 1001 iiii ddd0 1111 1100 mmm0";
    VQRSHRUNB "+Qd Qm imm element" [MVE VPT]
        "vqrshrunb.{e=s16} {d}, {m}, {i:*-1+8}"                  "11111110 1000 1iii ddd0 1111 1100 mmm0"
        "vqrshrunb.{e=s32} {d}, {m}, {i:*-1+16}"                 "11111110 1001 iiii ddd0 1111 1100 mmm0";
    VMOVLT "=Qd Qm element" [MVE VPT]
        "vmovlt.{e:-|s8|s16|-|-|u8|u16} {d}, {m}"                "111e1110 101e e000 ddd1 1111 0100 mmm0";
    VSHLLT "=Qd Qm imm element" [MVE VPT]
        "vshllt.{e:s8|u8} {d}, {m}, {i:nonzero}"                 "111e1110 1010 1iii ddd1 1111 0100 mmm0"
        "vshllt.{e:s16|u16} {d}, {m}, {i:nonzero}"               "111e1110 1011 iiii ddd1 1111 0100 mmm0"
        "vshllt.{e:s8|u8} {d}, {m}, {i=8}"                       "111e1110 0011 0001 ddd1 1110 0000 mmm1"
        "vshllt.{e:s16|u16} {d}, {m}, {i=16}"                    "111e1110 0011 0101 ddd1 1110 0000 mmm1";
    VMOVNT "+Qd Qm element" [MVE VPT]
        "vmovnt.{e:i16|i32} {d}, {m}"                            "11111110 0011 0e01 ddd1 1110 1000 mmm1";
    VQMOVNT "+Qd Qm element" [MVE VPT]
        "vqmovnt.{e:s16|s32|u16|u32} {d}, {m}"                   "111e1110 0011 0e11 ddd1 1110 0000 mmm1";
    VQMOVUNT "+Qd Qm element" [MVE VPT]
        "vqmovunt.{e:s16|s32} {d}, {m}"                          "11101110 0011 0e01 ddd1 1110 1000 mmm1";
    VSHRNT "+Qd Qm imm element" [MVE VPT]
        "vshrnt.{e=i16} {d}, {m}, {i:*-1+8}"                     "11101110 1000 1iii ddd1 1111 1100 mmm1"
        "vshrnt.{e=i32} {d}, {m}, {i:*-1+16}"                    "11101110 1001 iiii ddd1 1111 1100 mmm1";
    VRSHRNT "+Qd Qm imm element" [MVE VPT]
        "vrshrnt.{e=i16} {d}, {m}, {i:*-1+8}"                    "11111110 1000 1iii ddd1 1111 1100 mmm1"
        "vrshrnt.{e=i32} {d}, {m}, {i:*-1+16}"                   "11111110 1001 iiii ddd1 1111 1100 mmm1";
    VQSHRNT "+Qd Qm imm element" [MVE VPT]
        "vqshrnt.{e:s16|u16} {d}, {m}, {i:*-1+8}"                "111e1110 1000 1iii ddd1 1111 0100 mmm0"
        "vqshrnt.{e:s32|u32} {d}, {m}, {i:*-1+16}"               "111e1110 1001 iiii ddd1 1111 0100 mmm0";
    VQRSHRNT "+Qd Qm imm element" [MVE VPT]
        "vqrshrnt.{e:s16|u16} {d}, {m}, {i:*-1+8}"               "111e1110 1000 1iii ddd1 1111 0100 mmm1"
        "vqrshrnt.{e:s32|u32} {d}, {m}, {i:*-1+16}"              "111e1110 1001 iiii ddd1 1111 0100 mmm1";
    VQSHRUNT "+Qd Qm imm element" [MVE VPT]
        "vqshrunt.{e=s16} {d}, {m}, {i:*-1+8}"                   "11101110 1000 1iii ddd1 1111 1100 mmm0"
        "vqshrunt.{e=s32} {d}, {m}, {i:*-1+16}"                  "11101110 1001 iiii ddd1 1111 1100 mmm0";
    VQRSHRUNT "+Qd Qm imm element" [MVE VPT]
        "vqrshrunt.{e=s16} {d}, {m}, {i:*-1+8}"                  "11111110 1000 1iii ddd1 1111 1100 mmm0"
        "vqrshrunt.{e=s32} {d}, {m}, {i:*-1+16}"                 "11111110 1001 iiii ddd1 1111 1100 mmm0";

    // Conversions. `element` is the integer type.
    VCVT_FROM_INT "=Qd Qm element" [MVE_FP VPT]
        "vcvt.f16.{e:s16|u16} {d}, {m}"                          "11111111 1011 0111 ddd0 0110 e100 mmm0"
        "vcvt.f32.{e:s32|u32} {d}, {m}"                          "11111111 1011 1011 ddd0 0110 e100 mmm0";
    VCVT_TO_INT "=Qd Qm element" [MVE_FP VPT]
        "vcvt.{e:s16|u16}.f16 {d}, {m}"                          "11111111 1011 0111 ddd0 0111 e100 mmm0"
        "vcvt.{e:s32|u32}.f32 {d}, {m}"                          "11111111 1011 1011 ddd0 0111 e100 mmm0";
    VCVTA "=Qd Qm element" [MVE_FP VPT]
        "vcvta.{e:s16|u16}.f16 {d}, {m}"                         "11111111 1011 0111 ddd0 0000 e100 mmm0"
        "vcvta.{e:s32|u32}.f32 {d}, {m}"                         "11111111 1011 1011 ddd0 0000 e100 mmm0";
    VCVTN "=Qd Qm element" [MVE_FP VPT]
        "vcvtn.{e:s16|u16}.f16 {d}, {m}"                         "11111111 1011 0111 ddd0 0001 e100 mmm0"
        "vcvtn.{e:s32|u32}.f32 {d}, {m}"                         "11111111 1011 1011 ddd0 0001 e100 mmm0";
    VCVTP "=Qd Qm element" [MVE_FP VPT]
        "vcvtp.{e:s16|u16}.f16 {d}, {m}"                         "11111111 1011 0111 ddd0 0010 e100 mmm0"
        "vcvtp.{e:s32|u32}.f32 {d}, {m}"                         "11111111 1011 1011 ddd0 0010 e100 mmm0";
    VCVTM "=Qd Qm element" [MVE_FP VPT]
        "vcvtm.{e:s16|u16}.f16 {d}, {m}"                         "11111111 1011 0111 ddd0 0011 e100 mmm0"
        "vcvtm.{e:s32|u32}.f32 {d}, {m}"                         "11111111 1011 1011 ddd0 0011 e100 mmm0";
    VCVT_FROM_FIXED "=Qd Qm imm element" [MVE_FP VPT]
        "vcvt.f16.{e:s16|u16} {d}, {m}, {i:*-1+16}"              "111e1111 1011 iiii ddd0 1100 0101 mmm0"
        "vcvt.f32.{e:s32|u32} {d}, {m}, {i:*-1+32}"              "111e1111 101i iiii ddd0 1110 0101 mmm0";
    VCVT_TO_FIXED "=Qd Qm imm element" [MVE_FP VPT]
        "vcvt.{e:s16|u16}.f16 {d}, {m}, {i:*-1+16}"              "111e1111 1011 iiii ddd0 1101 0101 mmm0"
        "vcvt.{e:s32|u32}.f32 {d}, {m}, {i:*-1+32}"              "111e1111 101i iiii ddd0 1111 0101 mmm0";
    VCVTB_FROM_HALF "=Qd Qm" [MVE_FP VPT]
        "vcvtb.f32.f16 {d}, {m}"                                 "11111110 0011 1111 ddd0 1110 0000 mmm1";
    VCVTB_TO_HALF "+Qd Qm" [MVE_FP VPT]
        "vcvtb.f16.f32 {d}, {m}"                                 "11101110 0011 1111 ddd0 1110 0000 mmm1";
    VCVTT_FROM_HALF "=Qd Qm" [MVE_FP VPT]
        "vcvtt.f32.f16 {d}, {m}"                                 "11111110 0011 1111 ddd1 1110 0000 mmm1";
    VCVTT_TO_HALF "+Qd Qm" [MVE_FP VPT]
        "vcvtt.f16.f32 {d}, {m}"                                 "11101110 0011 1111 ddd1 1110 0000 mmm1";

    // Reductions
    VADDV "=Ed Qm element" [MVE VPT]
        "vaddv.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"             "111e1110 1111 ee01 ddd0 1111 0000 mmm0";
    VADDLV "=El =Oh Qm element" [MVE VPT]
        "vaddlv.{e:s32|u32} {l}, {h}, {m}"                       "111e1110 1hhh 1001 lll0 1111 0000 mmm0";
    VMLADAV "=Ed Qn Qm element" [MVE VPT]
        "vmladav.{e:s16|s8|s32|-|u16|u8|u32} {d}, {n}, {m}"      "111e1110 1111 nnne ddd0 111e 0000 mmm0";
    VMLALDAV "=El =Oh Qn Qm element" [MVE VPT]
        "vmlaldav.{e:s16|s32|u16|u32} {l}, {h}, {n}, {m}"        "111e1110 1hhh nnne lll0 1110 0000 mmm0";
    VRMLALDAVH "=El =Oh Qn Qm element" [MVE VPT]
        "vrmlaldavh.{e:s32|u32} {l}, {h}, {n}, {m}"              "111e1110 1hhh nnn0 lll0 1111 0000 mmm0";
    VMLADAVX "=Ed Qn Qm element" [MVE VPT]
        "vmladavx.{e:s16|s8|s32} {d}, {n}, {m}"                  "11101110 1111 nnne ddd1 111e 0000 mmm0";
    VMLALDAVX "=El =Oh Qn Qm element" [MVE VPT]
        "vmlaldavx.{e:s16|s32} {l}, {h}, {n}, {m}"               "11101110 1hhh nnne lll1 1110 0000 mmm0";
    VRMLALDAVHX "=El =Oh Qn Qm element" [MVE VPT]
        "vrmlaldavhx.{e=s32} {l}, {h}, {n}, {m}"                 "11101110 1hhh nnn0 lll1 1111 0000 mmm0";
    VMLSDAV "=Ed Qn Qm element" [MVE VPT]
        "vmlsdav.{e:s16|s32|s8} {d}, {n}, {m}"                   "111e1110 1111 nnne ddd0 1110 0000 mmm1";
    VMLSLDAV "=El =Oh Qn Qm element" [MVE VPT]
        "vmlsldav.{e:s16|s32} {l}, {h}, {n}, {m}"                "11101110 1hhh nnne lll0 1110 0000 mmm1";
    VRMLSLDAVH "=El =Oh Qn Qm element" [MVE VPT]
        "vrmlsldavh.{e=s32} {l}, {h}, {n}, {m}"                  "11111110 1hhh nnn0 lll0 1110 0000 mmm1";
    VMLSDAVX "=Ed Qn Qm element" [MVE VPT]
        "vmlsdavx.{e:s16|s32|s8} {d}, {n}, {m}"                  "111e1110 1111 nnne ddd1 1110 0000 mmm1";
    VMLSLDAVX "=El =Oh Qn Qm element" [MVE VPT]
        "vmlsldavx.{e:s16|s32} {l}, {h}, {n}, {m}"               "11101110 1hhh nnne lll1 1110 0000 mmm1";
    VRMLSLDAVHX "=El =Oh Qn Qm element" [MVE VPT]
        "vrmlsldavhx.{e=s32} {l}, {h}, {n}, {m}"                 "11111110 1hhh nnn0 lll1 1110 0000 mmm1";
    VADDVA "+Ed Qm element" [MVE VPT]
        "vaddva.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"            "111e1110 1111 ee01 ddd0 1111 0010 mmm0";
    VADDLVA "+El +Oh Qm element" [MVE VPT]
        "vaddlva.{e:s32|u32} {l}, {h}, {m}"                      "111e1110 1hhh 1001 lll0 1111 0010 mmm0";
    VMLADAVA "+Ed Qn Qm element" [MVE VPT]
        "vmladava.{e:s16|s8|s32|-|u16|u8|u32} {d}, {n}, {m}"     "111e1110 1111 nnne ddd0 111e 0010 mmm0";
    VMLALDAVA "+El +Oh Qn Qm element" [MVE VPT]
        "vmlaldava.{e:s16|s32|u16|u32} {l}, {h}, {n}, {m}"       "111e1110 1hhh nnne lll0 1110 0010 mmm0";
    VRMLALDAVHA "+El +Oh Qn Qm element" [MVE VPT]
        "vrmlaldavha.{e:s32|u32} {l}, {h}, {n}, {m}"             "111e1110 1hhh nnn0 lll0 1111 0010 mmm0";
    VMLADAVAX "+Ed Qn Qm element" [MVE VPT]
        "vmladavax.{e:s16|s8|s32} {d}, {n}, {m}"                 "11101110 1111 nnne ddd1 111e 0010 mmm0";
    VMLALDAVAX "+El +Oh Qn Qm element" [MVE VPT]
        "vmlaldavax.{e:s16|s32} {l}, {h}, {n}, {m}"              "11101110 1hhh nnne lll1 1110 0010 mmm0";
    VRMLALDAVHAX "+El +Oh Qn Qm element" [MVE VPT]
        "vrmlaldavhax.{e=s32} {l}, {h}, {n}, {m}"                "11101110 1hhh nnn0 lll1 1111 0010 mmm0";
    VMLSDAVA "+Ed Qn Qm element" [MVE VPT]
        "vmlsdava.{e:s16|s32|s8} {d}, {n}, {m}"                  "111e1110 1111 nnne ddd0 1110 0010 mmm1";
    VMLSLDAVA "+El +Oh Qn Qm element" [MVE VPT]
        "vmlsldava.{e:s16|s32} {l}, {h}, {n}, {m}"               "11101110 1hhh nnne lll0 1110 0010 mmm1";
    VRMLSLDAVHA "+El +Oh Qn Qm element" [MVE VPT]
        "vrmlsldavha.{e=s32} {l}, {h}, {n}, {m}"                 "11111110 1hhh nnn0 lll0 1110 0010 mmm1";
    VMLSDAVAX "+Ed Qn Qm element" [MVE VPT]
        "vmlsdavax.{e:s16|s32|s8} {d}, {n}, {m}"                 "111e1110 1111 nnne ddd1 1110 0010 mmm1";
    VMLSLDAVAX "+El +Oh Qn Qm element" [MVE VPT]
        "vmlsldavax.{e:s16|s32} {l}, {h}, {n}, {m}"              "11101110 1hhh nnne lll1 1110 0010 mmm1";
    VRMLSLDAVHAX "+El +Oh Qn Qm element" [MVE VPT]
        "vrmlsldavhax.{e=s32} {l}, {h}, {n}, {m}"                "11111110 1hhh nnn0 lll1 1110 0010 mmm1";
    VMAXV "+Rd Qm element" [MVE VPT]
        "vmaxv.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"             "111e1110 1110 ee10 dddd 1111 0000 mmm0";
    VMAXAV "+Rd Qm element" [MVE VPT]
        "vmaxav.{e:s8|s16|s32} {d}, {m}"                         "11101110 1110 ee00 dddd 1111 0000 mmm0";
    VMAXNMV "+Rd Qm element" [MVE_FP VPT]
        "vmaxnmv.{e:f32|f16} {d}, {m}"                           "111e1110 1110 1110 dddd 1111 0000 mmm0";
    VMAXNMAV "+Rd Qm element" [MVE_FP VPT]
        "vmaxnmav.{e:f32|f16} {d}, {m}"                          "111e1110 1110 1100 dddd 1111 0000 mmm0";
    VMINV "+Rd Qm element" [MVE VPT]
        "vminv.{e:s8|s16|s32|-|u8|u16|u32} {d}, {m}"             "111e1110 1110 ee10 dddd 1111 1000 mmm0";
    VMINAV "+Rd Qm element" [MVE VPT]
        "vminav.{e:s8|s16|s32} {d}, {m}"                         "11101110 1110 ee00 dddd 1111 1000 mmm0";
    VMINNMV "+Rd Qm element" [MVE_FP VPT]
        "vminnmv.{e:f32|f16} {d}, {m}"                           "111e1110 1110 1110 dddd 1111 1000 mmm0";
    VMINNMAV "+Rd Qm element" [MVE_FP VPT]
        "vminnmav.{e:f32|f16} {d}, {m}"                          "111e1110 1110 1100 dddd 1111 1000 mmm0";
    VABAV "+Rd Qn Qm element" [MVE VPT]
        "vabav.{e:s8|s16|s32|-|u8|u16|u32} {d}, {n}, {m}"        "111e1110 10ee nnn0 dddd 1111 0000 mmm1";

    // Predicates
    VCMP "Qn Qm cond element" [MVE VPT WRITES_P0]
        "vcmp.{e:i8|i16|i32} {c:eq|ne}, {n}, {m}"                "11111110 00ee nnn1 0000 1111 c000 mmm0"
        "vcmp.{e:u8|u16|u32} {c:hs|hi}, {n}, {m}"                "11111110 00ee nnn1 0000 1111 c000 mmm1"
        "vcmp.{e:s8|s16|s32} {c:ge|gt|lt|le}, {n}, {m}"          "11111110 00ee nnn1 0001 1111 c000 mmmc"
        "vcmp.{e:f32|f16} {c:eq|-|ne|-|ge|gt|lt|le}, {n}, {m}"   "111e1110 0011 nnn1 000c 1111 c000 mmmc";
    VPT "Qn Qm cond element block" [MVE NO_IT WRITES_P0 EFFECT]
        "vpt{b:vpt}.{e:i8|i16|i32} {c:eq|ne}, {n}, {m}"          "11111110 0bee nnn1 bbb0 1111 c000 mmm0"
        "vpt{b:vpt}.{e:u8|u16|u32} {c:hs|hi}, {n}, {m}"          "11111110 0bee nnn1 bbb0 1111 c000 mmm1"
        "vpt{b:vpt}.{e:s8|s16|s32} {c:ge|gt|lt|le}, {n}, {m}"    "11111110 0bee nnn1 bbb1 1111 c000 mmmc"
        "vpt{b:vpt}.{e:f32|f16} {c:eq|-|ne|-|ge|gt|lt|le}, {n}, {m}" "111e1110 0b11 nnn1 bbbc 1111 c000 mmmc";
    VCMP_SCALAR "Qn Rm cond element" [MVE VPT WRITES_P0]
        "vcmp.{e:i8|i16|i32} {c:eq|ne}, {n}, {m:zr}"             "11111110 00ee nnn1 0000 1111 c100 mmmm"
        "vcmp.{e:u8|u16|u32} {c:hs|hi}, {n}, {m:zr}"             "11111110 00ee nnn1 0000 1111 c110 mmmm"
        "vcmp.{e:s8|s16|s32} {c:ge|gt|lt|le}, {n}, {m:zr}"       "11111110 00ee nnn1 0001 1111 c1c0 mmmm"
        "vcmp.{e:f32|f16} {c:eq|-|ne|-|ge|gt|lt|le}, {n}, {m:zr}" "111e1110 0011 nnn1 000c 1111 c1c0 mmmm";
    VPT_SCALAR "Qn Rm cond element block" [MVE NO_IT WRITES_P0 EFFECT]
        "vpt{b:vpt}.{e:i8|i16|i32} {c:eq|ne}, {n}, {m:zr}"       "11111110 0bee nnn1 bbb0 1111 c100 mmmm"
        "vpt{b:vpt}.{e:u8|u16|u32} {c:hs|hi}, {n}, {m:zr}"       "11111110 0bee nnn1 bbb0 1111 c110 mmmm"
        "vpt{b:vpt}.{e:s8|s16|s32} {c:ge|gt|lt|le}, {n}, {m:zr}" "11111110 0bee nnn1 bbb1 1111 c1c0 mmmm"
        "vpt{b:vpt}.{e:f32|f16} {c:eq|-|ne|-|ge|gt|lt|le}, {n}, {m:zr}" "111e1110 0b11 nnn1 bbbc 1111 c1c0 mmmm";
    VCTP "Rn element" [MVE VPT WRITES_P0]
        "vctp.{e:8|16|32|64} {n}"                                "11110000 00ee nnnn 1110 1000 0000 0001";
    VPNOT "" [MVE READS_P0 WRITES_P0]
        "vpnot"                                                  "11111110 0011 0001 0000 1111 0100 1101";
    VPST "block" [MVE NO_IT READS_P0 EFFECT]
        "vpst{b:vpt}"                                            "11111110 0b11 0001 bbb0 1111 0100 1101";
    VLDR_P0 "Rn imm" [MVE LOAD WRITES_P0]
        "vldr p0, [{n:sp}, {i:±4}]"                              "11101101 i101 nnnn 1010 1111 1 iiiiiii";
    VSTR_P0 "Rn imm" [MVE STORE READS_P0]
        "vstr p0, [{n:sp}, {i:±4}]"                              "11101101 i100 nnnn 1010 1111 1 iiiiiii";

    // Contiguous loads and stores. Those that widen or narrow have a base below `r8`.
    VLDRB "=Qd Rn imm" [MVE VPT LOAD]
        "vldrb.u8 {d}, [{n:sp}, {i:±}]"                          "11101101 i001 nnnn ddd1 1110 0iii iiii";
    VLDRB_PRE "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrb.u8 {d}, [{n}, {i:±}]!"                            "11101101 i011 nnnn ddd1 1110 0iii iiii";
    VLDRB_POST "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrb.u8 {d}, [{n}], {i:±}"                             "11101100 i011 nnnn ddd1 1110 0iii iiii";
    VLDRH "=Qd Rn imm" [MVE VPT LOAD]
        "vldrh.u16 {d}, [{n:sp}, {i:±2}]"                        "11101101 i001 nnnn ddd1 1110 1iii iiii";
    VLDRH_PRE "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrh.u16 {d}, [{n}, {i:±2}]!"                          "11101101 i011 nnnn ddd1 1110 1iii iiii";
    VLDRH_POST "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrh.u16 {d}, [{n}], {i:±2}"                           "11101100 i011 nnnn ddd1 1110 1iii iiii";
    VLDRW "=Qd Rn imm" [MVE VPT LOAD]
        "vldrw.u32 {d}, [{n:sp}, {i:±4}]"                        "11101101 i001 nnnn ddd1 1111 0iii iiii";
    VLDRW_PRE "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrw.u32 {d}, [{n}, {i:±4}]!"                          "11101101 i011 nnnn ddd1 1111 0iii iiii";
    VLDRW_POST "=Qd +Rn imm" [MVE VPT LOAD]
        "vldrw.u32 {d}, [{n}], {i:±4}"                           "11101100 i011 nnnn ddd1 1111 0iii iiii";
    VLDRB_WIDEN "=Qd Rn imm element" [MVE VPT LOAD]
        "vldrb.{e:-|s16|s32|-|-|u16|u32} {d}, [{n}, {i:±}]"      "111e1101 i001 0nnn ddd0 111e eiii iiii";
    VLDRB_WIDEN_PRE "=Qd +Rn imm element" [MVE VPT LOAD]
        "vldrb.{e:-|s16|s32|-|-|u16|u32} {d}, [{n}, {i:±}]!"     "111e1101 i011 0nnn ddd0 111e eiii iiii";
    VLDRB_WIDEN_POST "=Qd +Rn imm element" [MVE VPT LOAD]
        "vldrb.{e:-|s16|s32|-|-|u16|u32} {d}, [{n}], {i:±}"      "111e1100 i011 0nnn ddd0 111e eiii iiii";
    VLDRH_WIDEN "=Qd Rn imm element" [MVE VPT LOAD]
        "vldrh.{e:s32|u32} {d}, [{n}, {i:±2}]"                   "111e1101 i001 1nnn ddd0 1111 0iii iiii";
    VLDRH_WIDEN_PRE "=Qd +Rn imm element" [MVE VPT LOAD]
        "vldrh.{e:s32|u32} {d}, [{n}, {i:±2}]!"                  "111e1101 i011 1nnn ddd0 1111 0iii iiii";
    VLDRH_WIDEN_POST "=Qd +Rn imm element" [MVE VPT LOAD]
        "vldrh.{e:s32|u32} {d}, [{n}], {i:±2}"                   "111e1100 i011 1nnn ddd0 1111 0iii iiii";
    VSTRB "Qd Rn imm" [MVE VPT STORE]
        "vstrb.8 {d}, [{n:sp}, {i:±}]"                           "11101101 i000 nnnn ddd1 1110 0iii iiii";
    VSTRB_PRE "Qd +Rn imm" [MVE VPT STORE]
        "vstrb.8 {d}, [{n}, {i:±}]!"                             "11101101 i010 nnnn ddd1 1110 0iii iiii";
    VSTRB_POST "Qd +Rn imm" [MVE VPT STORE]
        "vstrb.8 {d}, [{n}], {i:±}"                              "11101100 i010 nnnn ddd1 1110 0iii iiii";
    VSTRH "Qd Rn imm" [MVE VPT STORE]
        "vstrh.16 {d}, [{n:sp}, {i:±2}]"                         "11101101 i000 nnnn ddd1 1110 1iii iiii";
    VSTRH_PRE "Qd +Rn imm" [MVE VPT STORE]
        "vstrh.16 {d}, [{n}, {i:±2}]!"                           "11101101 i010 nnnn ddd1 1110 1iii iiii";
    VSTRH_POST "Qd +Rn imm" [MVE VPT STORE]
        "vstrh.16 {d}, [{n}], {i:±2}"                            "11101100 i010 nnnn ddd1 1110 1iii iiii";
    VSTRW "Qd Rn imm" [MVE VPT STORE]
        "vstrw.32 {d}, [{n:sp}, {i:±4}]"                         "11101101 i000 nnnn ddd1 1111 0iii iiii";
    VSTRW_PRE "Qd +Rn imm" [MVE VPT STORE]
        "vstrw.32 {d}, [{n}, {i:±4}]!"                           "11101101 i010 nnnn ddd1 1111 0iii iiii";
    VSTRW_POST "Qd +Rn imm" [MVE VPT STORE]
        "vstrw.32 {d}, [{n}], {i:±4}"                            "11101100 i010 nnnn ddd1 1111 0iii iiii";
    VSTRB_NARROW "Qd Rn imm element" [MVE VPT STORE]
        "vstrb.{e:-|16|32} {d}, [{n}, {i:±}]"                    "11101101 i000 0nnn ddd0 111e eiii iiii";
    VSTRB_NARROW_PRE "Qd +Rn imm element" [MVE VPT STORE]
        "vstrb.{e:-|16|32} {d}, [{n}, {i:±}]!"                   "11101101 i010 0nnn ddd0 111e eiii iiii";
    VSTRB_NARROW_POST "Qd +Rn imm element" [MVE VPT STORE]
        "vstrb.{e:-|16|32} {d}, [{n}], {i:±}"                    "11101100 i010 0nnn ddd0 111e eiii iiii";
    VSTRH_NARROW "Qd Rn imm element" [MVE VPT STORE]
        "vstrh.{e=32} {d}, [{n}, {i:±2}]"                        "11101101 i000 1nnn ddd0 1111 0iii iiii";
    VSTRH_NARROW_PRE "Qd +Rn imm element" [MVE VPT STORE]
        "vstrh.{e=32} {d}, [{n}, {i:±2}]!"                       "11101101 i010 1nnn ddd0 1111 0iii iiii";
    VSTRH_NARROW_POST "Qd +Rn imm element" [MVE VPT STORE]
        "vstrh.{e=32} {d}, [{n}], {i:±2}"                        "11101100 i010 1nnn ddd0 1111 0iii iiii";

    // Gathers and scatters, from a base and a vector of offsets or from a vector of addresses
    VLDRB_GATHER "&Qd Rn Qm shift element" [MVE VPT LOAD]
        "vldrb.{e:-|s16|s32|-|u8|u16|u32} {d}, [{n}, {m}]"       "111e1100 1001 nnnn ddd0 111e e000 mmm0";
    VLDRH_GATHER "&Qd Rn Qm shift element" [MVE VPT LOAD]
        "vldrh.{e:-|-|s32|-|-|u16|u32} {d}, [{n}, {m}]"          "111e1100 1001 nnnn ddd0 111e e001 mmm0"
        "vldrh.{e:-|-|s32|-|-|u16|u32} {d}, [{n}, {m}, uxtw {s=1}]" "111e1100 1001 nnnn ddd0 111e e001 mmm1";
    VLDRW_GATHER "&Qd Rn Qm shift element" [MVE VPT LOAD]
        "vldrw.{e=u32} {d}, [{n}, {m}]"                          "11111100 1001 nnnn ddd0 1111 0100 mmm0"
        "vldrw.{e=u32} {d}, [{n}, {m}, uxtw {s=2}]"              "11111100 1001 nnnn ddd0 1111 0100 mmm1";
    VLDRD_GATHER "&Qd Rn Qm shift element" [MVE VPT LOAD]
        "vldrd.{e=u64} {d}, [{n}, {m}]"                          "11111100 1001 nnnn ddd0 1111 1101 mmm0"
        "vldrd.{e=u64} {d}, [{n}, {m}, uxtw {s=3}]"              "11111100 1001 nnnn ddd0 1111 1101 mmm1";
    VLDRW_BASES "&Qd Qm imm" [MVE VPT LOAD]
        "vldrw.u32 {d}, [{m}, {i:±4}]"                           "11111101 i001 mmm0 ddd1 1110 0iii iiii";
    VLDRW_BASES_PRE "&Qd +Qm imm" [MVE VPT LOAD]
        "vldrw.u32 {d}, [{m}, {i:±4}]!"                          "11111101 i011 mmm0 ddd1 1110 0iii iiii";
    VLDRD_BASES "&Qd Qm imm" [MVE VPT LOAD]
        "vldrd.u64 {d}, [{m}, {i:±8}]"                           "11111101 i001 mmm0 ddd1 1111 0iii iiii";
    VLDRD_BASES_PRE "&Qd +Qm imm" [MVE VPT LOAD]
        "vldrd.u64 {d}, [{m}, {i:±8}]!"                          "11111101 i011 mmm0 ddd1 1111 0iii iiii";
    VSTRB_SCATTER "Qd Rn Qm shift element" [MVE VPT STORE]
        "vstrb.{e:8|16|32} {d}, [{n}, {m}]"                      "11101100 1000 nnnn ddd0 111e e000 mmm0";
    VSTRH_SCATTER "Qd Rn Qm shift element" [MVE VPT STORE]
        "vstrh.{e:-|16|32} {d}, [{n}, {m}]"                      "11101100 1000 nnnn ddd0 111e e001 mmm0"
        "vstrh.{e:-|16|32} {d}, [{n}, {m}, uxtw {s=1}]"          "11101100 1000 nnnn ddd0 111e e001 mmm1";
    VSTRW_SCATTER "Qd Rn Qm shift element" [MVE VPT STORE]
        "vstrw.{e=32} {d}, [{n}, {m}]"                           "11101100 1000 nnnn ddd0 1111 0100 mmm0"
        "vstrw.{e=32} {d}, [{n}, {m}, uxtw {s=2}]"               "11101100 1000 nnnn ddd0 1111 0100 mmm1";
    VSTRD_SCATTER "Qd Rn Qm shift element" [MVE VPT STORE]
        "vstrd.{e=64} {d}, [{n}, {m}]"                           "11101100 1000 nnnn ddd0 1111 1101 mmm0"
        "vstrd.{e=64} {d}, [{n}, {m}, uxtw {s=3}]"               "11101100 1000 nnnn ddd0 1111 1101 mmm1";
    VSTRW_BASES "Qd Qm imm" [MVE VPT STORE]
        "vstrw.32 {d}, [{m}, {i:±4}]"                            "11111101 i000 mmm0 ddd1 1110 0iii iiii";
    VSTRW_BASES_PRE "Qd +Qm imm" [MVE VPT STORE]
        "vstrw.32 {d}, [{m}, {i:±4}]!"                           "11111101 i010 mmm0 ddd1 1110 0iii iiii";
    VSTRD_BASES "Qd Qm imm" [MVE VPT STORE]
        "vstrd.64 {d}, [{m}, {i:±8}]"                            "11111101 i000 mmm0 ddd1 1111 0iii iiii";
    VSTRD_BASES_PRE "Qd +Qm imm" [MVE VPT STORE]
        "vstrd.64 {d}, [{m}, {i:±8}]!"                           "11111101 i010 mmm0 ddd1 1111 0iii iiii";

    // Interleaving loads and stores, each of which moves a part of every register
    VLD20 "=QQd Rn element" [MVE LOAD]
        "vld20.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e000 0000";
    VLD21 "+QQd Rn element" [MVE LOAD]
        "vld21.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e010 0000";
    VLD21_POST "+QQd +Rn element" [MVE LOAD]
        "vld21.{e:8|16|32} {d}, [{n}]!"                          "11111100 1011 nnnn ddd1 111e e010 0000";
    VLD40 "=QQQQd Rn element" [MVE LOAD]
        "vld40.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e000 0001";
    VLD41 "+QQQQd Rn element" [MVE LOAD]
        "vld41.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e010 0001";
    VLD42 "+QQQQd Rn element" [MVE LOAD]
        "vld42.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e100 0001";
    VLD43 "+QQQQd Rn element" [MVE LOAD]
        "vld43.{e:8|16|32} {d}, [{n}]"                           "11111100 1001 nnnn ddd1 111e e110 0001";
    VLD43_POST "+QQQQd +Rn element" [MVE LOAD]
        "vld43.{e:8|16|32} {d}, [{n}]!"                          "11111100 1011 nnnn ddd1 111e e110 0001";
    VST20 "QQd Rn element" [MVE STORE]
        "vst20.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e000 0000";
    VST21 "QQd Rn element" [MVE STORE]
        "vst21.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e010 0000";
    VST21_POST "QQd +Rn element" [MVE STORE]
        "vst21.{e:8|16|32} {d}, [{n}]!"                          "11111100 1010 nnnn ddd1 111e e010 0000";
    VST40 "QQQQd Rn element" [MVE STORE]
        "vst40.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e000 0001";
    VST41 "QQQQd Rn element" [MVE STORE]
        "vst41.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e010 0001";
    VST42 "QQQQd Rn element" [MVE STORE]
        "vst42.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e100 0001";
    VST43 "QQQQd Rn element" [MVE STORE]
        "vst43.{e:8|16|32} {d}, [{n}]"                           "11111100 1000 nnnn ddd1 111e e110 0001";
    VST43_POST "QQQQd +Rn element" [MVE STORE]
        "vst43.{e:8|16|32} {d}, [{n}]!"                          "11111100 1010 nnnn ddd1 111e e110 0001";
}
