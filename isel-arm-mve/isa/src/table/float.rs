//! Scalar floating point, in half, single and double precision.

operations! {
    after super::dsp::END;

    // Arithmetic
    FMLA "+Fd Fn Fm element" [FP]
        "vmla.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 0d00 NNNN DDDD 10ee n0m0 MMMM";
    FMLS "+Fd Fn Fm element" [FP]
        "vmls.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 0d00 NNNN DDDD 10ee n1m0 MMMM";
    FNMLS "+Fd Fn Fm element" [FP]
        "vnmls.{e:-|f16|f32|f64} {d}, {n}, {m}"                  "11101110 0d01 NNNN DDDD 10ee n0m0 MMMM";
    FNMLA "+Fd Fn Fm element" [FP]
        "vnmla.{e:-|f16|f32|f64} {d}, {n}, {m}"                  "11101110 0d01 NNNN DDDD 10ee n1m0 MMMM";
    FMUL "=Fd Fn Fm element" [FP]
        "vmul.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 0d10 NNNN DDDD 10ee n0m0 MMMM";
    FNMUL "=Fd Fn Fm element" [FP]
        "vnmul.{e:-|f16|f32|f64} {d}, {n}, {m}"                  "11101110 0d10 NNNN DDDD 10ee n1m0 MMMM";
    FADD "=Fd Fn Fm element" [FP]
        "vadd.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 0d11 NNNN DDDD 10ee n0m0 MMMM";
    FSUB "=Fd Fn Fm element" [FP]
        "vsub.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 0d11 NNNN DDDD 10ee n1m0 MMMM";
    FDIV "=Fd Fn Fm element" [FP]
        "vdiv.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 1d00 NNNN DDDD 10ee n0m0 MMMM";
    FFNMS "+Fd Fn Fm element" [FP]
        "vfnms.{e:-|f16|f32|f64} {d}, {n}, {m}"                  "11101110 1d01 NNNN DDDD 10ee n0m0 MMMM";
    FFNMA "+Fd Fn Fm element" [FP]
        "vfnma.{e:-|f16|f32|f64} {d}, {n}, {m}"                  "11101110 1d01 NNNN DDDD 10ee n1m0 MMMM";
    FFMA "+Fd Fn Fm element" [FP]
        "vfma.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 1d10 NNNN DDDD 10ee n0m0 MMMM";
    FFMS "+Fd Fn Fm element" [FP]
        "vfms.{e:-|f16|f32|f64} {d}, {n}, {m}"                   "11101110 1d10 NNNN DDDD 10ee n1m0 MMMM";
    FMAXNM "=Fd Fn Fm element" [FP NO_IT]
        "vmaxnm.{e:-|f16|f32|f64} {d}, {n}, {m}"                 "11111110 1d00 NNNN DDDD 10ee n0m0 MMMM";
    FMINNM "=Fd Fn Fm element" [FP NO_IT]
        "vminnm.{e:-|f16|f32|f64} {d}, {n}, {m}"                 "11111110 1d00 NNNN DDDD 10ee n1m0 MMMM";
    FABS "=Fd Fm element" [FP]
        "vabs.{e:-|f16|f32|f64} {d}, {m}"                        "11101110 1d11 0000 DDDD 10ee 11m0 MMMM";
    FNEG "=Fd Fm element" [FP]
        "vneg.{e:-|f16|f32|f64} {d}, {m}"                        "11101110 1d11 0001 DDDD 10ee 01m0 MMMM";
    FSQRT "=Fd Fm element" [FP]
        "vsqrt.{e:-|f16|f32|f64} {d}, {m}"                       "11101110 1d11 0001 DDDD 10ee 11m0 MMMM";
    FRINTR "=Fd Fm element" [FP]
        "vrintr.{e:-|f16|f32|f64} {d}, {m}"                      "11101110 1d11 0110 DDDD 10ee 01m0 MMMM";
    FRINTZ "=Fd Fm element" [FP]
        "vrintz.{e:-|f16|f32|f64} {d}, {m}"                      "11101110 1d11 0110 DDDD 10ee 11m0 MMMM";
    FRINTX "=Fd Fm element" [FP]
        "vrintx.{e:-|f16|f32|f64} {d}, {m}"                      "11101110 1d11 0111 DDDD 10ee 01m0 MMMM";
    FRINTA "=Fd Fm element" [FP NO_IT]
        "vrinta.{e:-|f16|f32|f64} {d}, {m}"                      "11111110 1d11 1000 DDDD 10ee 01m0 MMMM";
    FRINTN "=Fd Fm element" [FP NO_IT]
        "vrintn.{e:-|f16|f32|f64} {d}, {m}"                      "11111110 1d11 1001 DDDD 10ee 01m0 MMMM";
    FRINTP "=Fd Fm element" [FP NO_IT]
        "vrintp.{e:-|f16|f32|f64} {d}, {m}"                      "11111110 1d11 1010 DDDD 10ee 01m0 MMMM";
    FRINTM "=Fd Fm element" [FP NO_IT]
        "vrintm.{e:-|f16|f32|f64} {d}, {m}"                      "11111110 1d11 1011 DDDD 10ee 01m0 MMMM";

    // Compares write the FPU's own flags, which `FMSTAT` copies to the core's.
    FCMP "Fd Fm element" [FP EFFECT]
        "vcmp.{e:-|f16|f32|f64} {d}, {m}"                        "11101110 1d11 0100 DDDD 10ee 01m0 MMMM";
    FCMP_ZERO "Fd element" [FP EFFECT]
        "vcmp.{e:-|f16|f32|f64} {d}, #0"                         "11101110 1d11 0101 DDDD 10ee 0100 0000";
    FCMPE "Fd Fm element" [FP EFFECT]
        "vcmpe.{e:-|f16|f32|f64} {d}, {m}"                       "11101110 1d11 0100 DDDD 10ee 11m0 MMMM";
    FCMPE_ZERO "Fd element" [FP EFFECT]
        "vcmpe.{e:-|f16|f32|f64} {d}, #0"                        "11101110 1d11 0101 DDDD 10ee 1100 0000";
    FMSTAT "" [FP_REGISTERS EFFECT WRITES_FLAGS]
        "vmrs APSR_nzcv, fpscr"                                  "11101110 1111 0001 1111 1010 0001 0000";
    FSEL "=Fd Fn Fm cond element" [FP READS_FLAGS NO_IT]
        "vsel{c:eq|vs|ge|gt}.{e:-|f16|f32|f64} {d}, {n}, {m}"    "11111110 0dcc NNNN DDDD 10ee n0m0 MMMM";

    // Conversions
    FCVT_FROM_INT "=Fd Sm element other" [FP]
        "vcvt.{e:-|f16|f32|f64}.{o:u32|s32} {d}, {m}"            "11101110 1d11 1000 DDDD 10ee o1m0 MMMM";
    FCVT_TO_INT "=Sd Fm element other" [FP]
        "vcvt.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"            "11101110 1d11 110o DDDD 10ee 11m0 MMMM";
    FCVTR "=Sd Fm element other" [FP EFFECT]
        "vcvtr.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"           "11101110 1d11 110o DDDD 10ee 01m0 MMMM";
    FCVTA "=Sd Fm element other" [FP NO_IT]
        "vcvta.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"           "11111110 1d11 1100 DDDD 10ee o1m0 MMMM";
    FCVTN "=Sd Fm element other" [FP NO_IT]
        "vcvtn.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"           "11111110 1d11 1101 DDDD 10ee o1m0 MMMM";
    FCVTP "=Sd Fm element other" [FP NO_IT]
        "vcvtp.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"           "11111110 1d11 1110 DDDD 10ee o1m0 MMMM";
    FCVTM "=Sd Fm element other" [FP NO_IT]
        "vcvtm.{o:u32|s32}.{e:-|f16|f32|f64} {d}, {m}"           "11111110 1d11 1111 DDDD 10ee o1m0 MMMM";
    FCVT_FROM_FIXED "+Fd fraction element other" [FP]
        "vcvt.{e:-|f16|f32|f64}.{o:s32|u32} {d}, {d}, {f:*-1+32}" "11101110 1d11 101o DDDD 10ee 11f0 FFFF";
    FCVT_TO_FIXED "+Fd fraction element other" [FP]
        "vcvt.{o:s32|u32}.{e:-|f16|f32|f64} {d}, {d}, {f:*-1+32}" "11101110 1d11 111o DDDD 10ee 11f0 FFFF";
    FCVT_TO_DOUBLE "=Dd Sm" [FP]
        "vcvt.f64.f32 {d}, {m}"                                  "11101110 1d11 0111 DDDD 1010 11m0 MMMM";
    FCVT_TO_SINGLE "=Sd Dm" [FP]
        "vcvt.f32.f64 {d}, {m}"                                  "11101110 1d11 0111 DDDD 1011 11m0 MMMM";
    FCVTB_FROM_HALF "=Fd Sm element" [FP]
        "vcvtb.{e:f32|f64}.f16 {d}, {m}"                         "11101110 1d11 0010 DDDD 101e 01m0 MMMM";
    FCVTB_TO_HALF "=Sd Fm element" [FP]
        "vcvtb.f16.{e:f32|f64} {d}, {m}"                         "11101110 1d11 0011 DDDD 101e 01m0 MMMM";
    FCVTT_FROM_HALF "=Fd Sm element" [FP]
        "vcvtt.{e:f32|f64}.f16 {d}, {m}"                         "11101110 1d11 0010 DDDD 101e 11m0 MMMM";
    FCVTT_TO_HALF "+Sd Fm element" [FP]
        "vcvtt.f16.{e:f32|f64} {d}, {m}"                         "11101110 1d11 0011 DDDD 101e 11m0 MMMM";

    // Moves
    FMOV "=Fd Fm element" [FP_REGISTERS]
        "vmov.{e:f32|f64} {d}, {m}"                              "11101110 1d11 0000 DDDD 101e 01m0 MMMM";
    FMOV_IMM "=Fd ifloat element" [FP]
        "vmov.{e:-|f16|f32|f64} {d}, {i}"                        "11101110 1d11 iiii DDDD 10ee 0000 iiii";
    FMOV_FROM_CORE "=Sn Rt" [FP_REGISTERS]
        "vmov {n}, {t}"                                          "11101110 0000 NNNN tttt 1010 n001 0000";
    FMOV_TO_CORE "=Rt Sn" [FP_REGISTERS]
        "vmov {t}, {n}"                                          "11101110 0001 NNNN tttt 1010 n001 0000";
    FMOV_HALF_FROM_CORE "=Sn Rt" [FP_REGISTERS V81 NO_IT]
        "vmov.f16 {n}, {t}"                                      "11101110 0000 NNNN tttt 1001 n001 0000";
    FMOV_HALF_TO_CORE "=Rt Sn" [FP_REGISTERS V81 NO_IT]
        "vmov.f16 {t}, {n}"                                      "11101110 0001 NNNN tttt 1001 n001 0000";
    FMOV_FROM_PAIR "=Dm Rt Ru" [FP_REGISTERS]
        "vmov {m}, {t}, {u}"                                     "11101100 0100 uuuu tttt 1011 00m1 MMMM";
    FMOV_TO_PAIR "=Rt =Ru Dm" [FP_REGISTERS]
        "vmov {t}, {u}, {m}"                                     "11101100 0101 uuuu tttt 1011 00m1 MMMM";
    FMOVX "=Sd Sm" [FP V81 NO_IT]
        "vmovx.f16 {d}, {m}"                                     "11111110 1d11 0000 DDDD 1010 01m0 MMMM";
    FINS "+Sd Sm" [FP V81 NO_IT]
        "vins.f16 {d}, {m}"                                      "11111110 1d11 0000 DDDD 1010 11m0 MMMM";
    FMRS "=Rt system" [FP_REGISTERS EFFECT]
        "vmrs {t}, {s}"                                          "11101110 1111 ssss tttt 1010 0001 0000";
    FMSR "system Rt" [FP_REGISTERS EFFECT]
        "vmsr {s}, {t}"                                          "11101110 1110 ssss tttt 1010 0001 0000";

    // Loads and stores
    FLDR_HALF "=Sd Rn imm" [FP_REGISTERS LOAD V81 NO_IT]
        "vldr.16 {d}, [{n:sp}, {i:±2}]"                          "11101101 id01 nnnn DDDD 1001 iiiiiiii";
    FLDR_SINGLE "=Sd Rn imm" [FP_REGISTERS LOAD]
        "vldr {d}, [{n:sp}, {i:±4}]"                             "11101101 id01 nnnn DDDD 1010 iiiiiiii";
    FLDR_DOUBLE "=Dd Rn imm" [FP_REGISTERS LOAD]
        "vldr {d}, [{n:sp}, {i:±4}]"                             "11101101 id01 nnnn DDDD 1011 iiiiiiii";
    FSTR_HALF "Sd Rn imm" [FP_REGISTERS STORE V81 NO_IT]
        "vstr.16 {d}, [{n:sp}, {i:±2}]"                          "11101101 id00 nnnn DDDD 1001 iiiiiiii";
    FSTR_SINGLE "Sd Rn imm" [FP_REGISTERS STORE]
        "vstr {d}, [{n:sp}, {i:±4}]"                             "11101101 id00 nnnn DDDD 1010 iiiiiiii";
    FSTR_DOUBLE "Dd Rn imm" [FP_REGISTERS STORE]
        "vstr {d}, [{n:sp}, {i:±4}]"                             "11101101 id00 nnnn DDDD 1011 iiiiiiii";
    FLDR_HALF_LITERAL "=Sd label" [FP_REGISTERS LOAD V81 NO_IT]
        "vldr.16 {d}, {l:±2}"                                    "11101101 ld01 1111 DDDD 1001 llllllll";
    FLDR_SINGLE_LITERAL "=Sd label" [FP_REGISTERS LOAD]
        "vldr {d}, {l:±4}"                                       "11101101 ld01 1111 DDDD 1010 llllllll";
    FLDR_DOUBLE_LITERAL "=Dd label" [FP_REGISTERS LOAD]
        "vldr {d}, {l:±4}"                                       "11101101 ld01 1111 DDDD 1011 llllllll";
    FPUSH_SINGLES "lsingles" [FP_REGISTERS STORE EFFECT]
        "vpush {l}"                                              "11101101 0l10 1101 LLLL 1010 0lllllll";
    FPOP_SINGLES "lsingles" [FP_REGISTERS LOAD EFFECT]
        "vpop {l}"                                               "11101100 1l11 1101 LLLL 1010 0lllllll";
    FLDM_SINGLES "Rn lsingles" [FP_REGISTERS LOAD]
        "vldmia {n:sp}, {l}"                                     "11101100 1l01 nnnn LLLL 1010 0lllllll";
    FLDM_SINGLES_POST "+Rn lsingles" [FP_REGISTERS LOAD]
        "vldmia {n:sp}!, {l}"                                    "11101100 1l11 nnnn LLLL 1010 0lllllll";
    FLDM_SINGLES_PRE "+Rn lsingles" [FP_REGISTERS LOAD]
        "vldmdb {n:sp}!, {l}"                                    "11101101 0l11 nnnn LLLL 1010 0lllllll";
    FSTM_SINGLES "Rn lsingles" [FP_REGISTERS STORE]
        "vstmia {n:sp}, {l}"                                     "11101100 1l00 nnnn LLLL 1010 0lllllll";
    FSTM_SINGLES_POST "+Rn lsingles" [FP_REGISTERS STORE]
        "vstmia {n:sp}!, {l}"                                    "11101100 1l10 nnnn LLLL 1010 0lllllll";
    FSTM_SINGLES_PRE "+Rn lsingles" [FP_REGISTERS STORE]
        "vstmdb {n:sp}!, {l}"                                    "11101101 0l10 nnnn LLLL 1010 0lllllll";
    FPUSH_DOUBLES "ldoubles" [FP_REGISTERS STORE EFFECT]
        "vpush {l}"                                              "11101101 0l10 1101 LLLL 1011 lllllll0";
    FPOP_DOUBLES "ldoubles" [FP_REGISTERS LOAD EFFECT]
        "vpop {l}"                                               "11101100 1l11 1101 LLLL 1011 lllllll0";
    FLDM_DOUBLES "Rn ldoubles" [FP_REGISTERS LOAD]
        "vldmia {n:sp}, {l}"                                     "11101100 1l01 nnnn LLLL 1011 lllllll0";
    FLDM_DOUBLES_POST "+Rn ldoubles" [FP_REGISTERS LOAD]
        "vldmia {n:sp}!, {l}"                                    "11101100 1l11 nnnn LLLL 1011 lllllll0";
    FLDM_DOUBLES_PRE "+Rn ldoubles" [FP_REGISTERS LOAD]
        "vldmdb {n:sp}!, {l}"                                    "11101101 0l11 nnnn LLLL 1011 lllllll0";
    FSTM_DOUBLES "Rn ldoubles" [FP_REGISTERS STORE]
        "vstmia {n:sp}, {l}"                                     "11101100 1l00 nnnn LLLL 1011 lllllll0";
    FSTM_DOUBLES_POST "+Rn ldoubles" [FP_REGISTERS STORE]
        "vstmia {n:sp}!, {l}"                                    "11101100 1l10 nnnn LLLL 1011 lllllll0";
    FSTM_DOUBLES_PRE "+Rn ldoubles" [FP_REGISTERS STORE]
        "vstmdb {n:sp}!, {l}"                                    "11101101 0l10 nnnn LLLL 1011 lllllll0";
}
