//! Thumb-2 integer arithmetic, with Armv8.1-M's conditional selects and long shifts.

operations! {
    after 0;

    // Moves
    MOV "=Rd Rm" [S]
        "mov {d:any}, {m:any}"                                   "01000110 d mmmm ddd"
        "mov^ {d}, {m}"                                          "0000000000 mmm ddd"
        "mov?.w {d}, {m}"                                        "11101010010s 1111 0000 dddd 0000 mmmm";
    MOV_IMM "=Rd imm" [S]
        "mov* {d}, {i}"                                          "00100 ddd iiiiiiii"
        "mov?.w {d}, {i:mod}"                                    "11110i00010s 1111 0iii dddd iiiiiiii"
        "movw {d}, {i}"                                          "11110i100100 IIII 0iii dddd iiiiiiii";
    MOVW "=Rd imm" []
        "movw {d}, {i}"                                          "11110i100100 IIII 0iii dddd iiiiiiii";
    MOVT "+Rd imm" []
        "movt {d}, {i}"                                          "11110i101100 IIII 0iii dddd iiiiiiii";
    MVN "=Rd Rm hshift" [S]
        "mvn* {d}, {m}"                                          "0100001111 mmm ddd"
        "mvn?.w {d}, {m}{h}"                                     "11101010011s 1111 0hhh dddd hhhh mmmm";
    MVN_IMM "=Rd imm" [S]
        "mvn? {d}, {i:mod}"                                      "11110i00011s 1111 0iii dddd iiiiiiii";
    ADR "=Rd label" []
        "adr {d}, {l:*4}"                                        "10100 ddd llllllll"
        "adr.w {d}, {l}"                                         "11110l100000 1111 0lll dddd llllllll"
        "adr.w {d}, {l:*-1}"                                     "11110l101010 1111 0lll dddd llllllll";

    // Addition and subtraction
    ADD "=Rd Rn Rm hshift" [S]
        "add* {d}, {n}, {m}"                                     "0001100 mmm nnn ddd"
        "add {d=n:sp}, {m:sp}"                                   "01000100 d mmmm ddd"
        "add {d=m}, {n:sp}"                                      "01000100 d nnnn ddd"
        "add?.w {d}, {n:sp}, {m}{h}"                             "11101011000s nnnn 0hhh dddd hhhh mmmm"
        "add?.w {d=sp}, {n=sp}, {m}"                             "11101011000s 1101 0000 1101 0000 mmmm";
    ADD_IMM "=Rd Rn imm" [S]
        "add* {d=n}, {i}"                                        "00110 ddd iiiiiiii"
        "add* {d}, {n}, {i}"                                     "0001110 iii nnn ddd"
        "add {d}, {n=sp}, {i:*4}"                                "10101 ddd iiiiiiii"
        "add {d=sp}, {n=sp}, {i:*4}"                             "101100000 iiiiiii"
        "add?.w {d}, {n:sp}, {i:mod}"                            "11110i01000s nnnn 0iii dddd iiiiiiii"
        "addw {d}, {n:sp}, {i}"                                  "11110i100000 nnnn 0iii dddd iiiiiiii"
        "add?.w {d=sp}, {n=sp}, {i:mod}"                         "11110i01000s 1101 0iii 1101 iiiiiiii"
        "addw {d=sp}, {n=sp}, {i}"                               "11110i100000 1101 0iii 1101 iiiiiiii";
    SUB_IMM "=Rd Rn imm" [S]
        "sub* {d=n}, {i}"                                        "00111 ddd iiiiiiii"
        "sub* {d}, {n}, {i}"                                     "0001111 iii nnn ddd"
        "sub {d=sp}, {n=sp}, {i:*4}"                             "101100001 iiiiiii"
        "sub?.w {d}, {n:sp}, {i:mod}"                            "11110i01101s nnnn 0iii dddd iiiiiiii"
        "subw {d}, {n:sp}, {i}"                                  "11110i101010 nnnn 0iii dddd iiiiiiii"
        "sub?.w {d=sp}, {n=sp}, {i:mod}"                         "11110i01101s 1101 0iii 1101 iiiiiiii"
        "subw {d=sp}, {n=sp}, {i}"                               "11110i101010 1101 0iii 1101 iiiiiiii";
    SUB "=Rd Rn Rm hshift" [S]
        "sub* {d}, {n}, {m}"                                     "0001101 mmm nnn ddd"
        "sub?.w {d}, {n:sp}, {m}{h}"                             "11101011101s nnnn 0hhh dddd hhhh mmmm"
        "sub?.w {d=sp}, {n=sp}, {m}"                             "11101011101s 1101 0000 1101 0000 mmmm";
    RSB "=Rd Rn Rm hshift" [S]
        "rsb? {d}, {n}, {m}{h}"                                  "11101011110s nnnn 0hhh dddd hhhh mmmm";
    RSB_IMM "=Rd Rn imm" [S]
        "rsb* {d}, {n}, {i}"                                     "0100001001 nnn ddd"
        "rsb?.w {d}, {n}, {i:mod}"                               "11110i01110s nnnn 0iii dddd iiiiiiii";
    ADC "=Rd Rn Rm hshift" [S READS_FLAGS]
        "adc* {d=n}, {m}"                                        "0100000101 mmm ddd"
        "adc* {d=m}, {n}"                                        "0100000101 nnn ddd"
        "adc?.w {d}, {n}, {m}{h}"                                "11101011010s nnnn 0hhh dddd hhhh mmmm";
    ADC_IMM "=Rd Rn imm" [S READS_FLAGS]
        "adc? {d}, {n}, {i:mod}"                                 "11110i01010s nnnn 0iii dddd iiiiiiii";
    SBC "=Rd Rn Rm hshift" [S READS_FLAGS]
        "sbc* {d=n}, {m}"                                        "0100000110 mmm ddd"
        "sbc?.w {d}, {n}, {m}{h}"                                "11101011011s nnnn 0hhh dddd hhhh mmmm";
    SBC_IMM "=Rd Rn imm" [S READS_FLAGS]
        "sbc? {d}, {n}, {i:mod}"                                 "11110i01011s nnnn 0iii dddd iiiiiiii";

    // Logic
    AND "=Rd Rn Rm hshift" [S]
        "and* {d=n}, {m}"                                        "0100000000 mmm ddd"
        "and* {d=m}, {n}"                                        "0100000000 nnn ddd"
        "and?.w {d}, {n}, {m}{h}"                                "11101010000s nnnn 0hhh dddd hhhh mmmm";
    AND_IMM "=Rd Rn imm" [S]
        "and? {d}, {n}, {i:mod}"                                 "11110i00000s nnnn 0iii dddd iiiiiiii";
    BIC "=Rd Rn Rm hshift" [S]
        "bic* {d=n}, {m}"                                        "0100001110 mmm ddd"
        "bic?.w {d}, {n}, {m}{h}"                                "11101010001s nnnn 0hhh dddd hhhh mmmm";
    BIC_IMM "=Rd Rn imm" [S]
        "bic? {d}, {n}, {i:mod}"                                 "11110i00001s nnnn 0iii dddd iiiiiiii";
    ORR "=Rd Rn Rm hshift" [S]
        "orr* {d=n}, {m}"                                        "0100001100 mmm ddd"
        "orr* {d=m}, {n}"                                        "0100001100 nnn ddd"
        "orr?.w {d}, {n}, {m}{h}"                                "11101010010s nnnn 0hhh dddd hhhh mmmm";
    ORR_IMM "=Rd Rn imm" [S]
        "orr? {d}, {n}, {i:mod}"                                 "11110i00010s nnnn 0iii dddd iiiiiiii";
    ORN "=Rd Rn Rm hshift" [S]
        "orn? {d}, {n}, {m}{h}"                                  "11101010011s nnnn 0hhh dddd hhhh mmmm";
    ORN_IMM "=Rd Rn imm" [S]
        "orn? {d}, {n}, {i:mod}"                                 "11110i00011s nnnn 0iii dddd iiiiiiii";
    EOR "=Rd Rn Rm hshift" [S]
        "eor* {d=n}, {m}"                                        "0100000001 mmm ddd"
        "eor* {d=m}, {n}"                                        "0100000001 nnn ddd"
        "eor?.w {d}, {n}, {m}{h}"                                "11101010100s nnnn 0hhh dddd hhhh mmmm";
    EOR_IMM "=Rd Rn imm" [S]
        "eor? {d}, {n}, {i:mod}"                                 "11110i00100s nnnn 0iii dddd iiiiiiii";

    // Compares
    CMP "Rn Rm hshift" [WRITES_FLAGS]
        "cmp {n}, {m}"                                           "0100001010 mmm nnn"
        "cmp {n:sp}, {m:sp}"                                     "01000101 n mmmm nnn"
        "cmp.w {n:sp}, {m}{h}"                                   "111010111011 nnnn 0hhh 1111 hhhh mmmm";
    CMP_IMM "Rn imm" [WRITES_FLAGS]
        "cmp {n}, {i}"                                           "00101 nnn iiiiiiii"
        "cmp.w {n:sp}, {i:mod}"                                  "11110i011011 nnnn 0iii 1111 iiiiiiii";
    CMN "Rn Rm hshift" [WRITES_FLAGS]
        "cmn {n}, {m}"                                           "0100001011 mmm nnn"
        "cmn.w {n}, {m}{h}"                                      "111010110001 nnnn 0hhh 1111 hhhh mmmm";
    CMN_IMM "Rn imm" [WRITES_FLAGS]
        "cmn.w {n}, {i:mod}"                                     "11110i010001 nnnn 0iii 1111 iiiiiiii";
    TST "Rn Rm hshift" [WRITES_FLAGS]
        "tst {n}, {m}"                                           "0100001000 mmm nnn"
        "tst.w {n}, {m}{h}"                                      "111010100001 nnnn 0hhh 1111 hhhh mmmm";
    TST_IMM "Rn imm" [WRITES_FLAGS]
        "tst.w {n}, {i:mod}"                                     "11110i000001 nnnn 0iii 1111 iiiiiiii";
    TEQ "Rn Rm hshift" [WRITES_FLAGS]
        "teq.w {n}, {m}{h}"                                      "111010101001 nnnn 0hhh 1111 hhhh mmmm";
    TEQ_IMM "Rn imm" [WRITES_FLAGS]
        "teq.w {n}, {i:mod}"                                     "11110i001001 nnnn 0iii 1111 iiiiiiii";

    // Shifts
    LSL_IMM "=Rd Rn imm" [S]
        "lsl* {d}, {n}, {i:nonzero}"                             "00000 iiiii nnn ddd"
        "lsl?.w {d}, {n}, {i:nonzero}"                           "11101010010s 1111 0iii dddd ii00 nnnn";
    LSL "=Rd Rn Rm" [S]
        "lsl* {d=n}, {m}"                                        "0100000010 mmm ddd"
        "lsl?.w {d}, {n}, {m}"                                   "11111010000s nnnn 1111 dddd 0000 mmmm";
    LSR_IMM "=Rd Rn imm" [S]
        "lsr* {d}, {n}, {i:wrap}"                                "00001 iiiii nnn ddd"
        "lsr?.w {d}, {n}, {i:wrap}"                              "11101010010s 1111 0iii dddd ii01 nnnn";
    LSR "=Rd Rn Rm" [S]
        "lsr* {d=n}, {m}"                                        "0100000011 mmm ddd"
        "lsr?.w {d}, {n}, {m}"                                   "11111010001s nnnn 1111 dddd 0000 mmmm";
    ASR_IMM "=Rd Rn imm" [S]
        "asr* {d}, {n}, {i:wrap}"                                "00010 iiiii nnn ddd"
        "asr?.w {d}, {n}, {i:wrap}"                              "11101010010s 1111 0iii dddd ii10 nnnn";
    ASR "=Rd Rn Rm" [S]
        "asr* {d=n}, {m}"                                        "0100000100 mmm ddd"
        "asr?.w {d}, {n}, {m}"                                   "11111010010s nnnn 1111 dddd 0000 mmmm";
    ROR_IMM "=Rd Rn imm" [S]
        "ror?.w {d}, {n}, {i:nonzero}"                           "11101010010s 1111 0iii dddd ii11 nnnn";
    ROR "=Rd Rn Rm" [S]
        "ror* {d=n}, {m}"                                        "0100000111 mmm ddd"
        "ror?.w {d}, {n}, {m}"                                   "11111010011s nnnn 1111 dddd 0000 mmmm";
    RRX "=Rd Rm" [S READS_FLAGS]
        "rrx? {d}, {m}"                                          "11101010010s 1111 0000 dddd 0011 mmmm";

    // Multiplication and division
    MUL "=Rd Rn Rm" []
        "mul* {d=m}, {n}, {d}"                                   "0100001101 nnn ddd"
        "mul* {d=n}, {m}, {d}"                                   "0100001101 mmm ddd"
        "mul {d}, {n}, {m}"                                      "111110110000 nnnn 1111 dddd 0000 mmmm";
    MLA       "=Rd Rn Rm Ra" [] "mla {d}, {n}, {m}, {a}"                    "111110110000 nnnn aaaa dddd 0000 mmmm";
    MLS       "=Rd Rn Rm Ra" [] "mls {d}, {n}, {m}, {a}"                    "111110110000 nnnn aaaa dddd 0001 mmmm";
    SMULL     "=Rl =Rh Rn Rm" [] "smull {l}, {h}, {n}, {m}"                 "111110111000 nnnn llll hhhh 0000 mmmm";
    UMULL     "=Rl =Rh Rn Rm" [] "umull {l}, {h}, {n}, {m}"                 "111110111010 nnnn llll hhhh 0000 mmmm";
    SMLAL     "+Rl +Rh Rn Rm" [] "smlal {l}, {h}, {n}, {m}"                 "111110111100 nnnn llll hhhh 0000 mmmm";
    UMLAL     "+Rl +Rh Rn Rm" [] "umlal {l}, {h}, {n}, {m}"                 "111110111110 nnnn llll hhhh 0000 mmmm";
    SDIV      "=Rd Rn Rm" [] "sdiv {d}, {n}, {m}"                           "111110111001 nnnn 1111 dddd 1111 mmmm";
    UDIV      "=Rd Rn Rm" [] "udiv {d}, {n}, {m}"                           "111110111011 nnnn 1111 dddd 1111 mmmm";

    // Bits and bytes
    SXTH "=Rd Rm rotation" []
        "sxth {d}, {m}"                                          "1011001000 mmm ddd"
        "sxth.w {d}, {m}, ror {r:*8}"                            "111110100000 1111 1111 dddd 10rr mmmm";
    SXTB "=Rd Rm rotation" []
        "sxtb {d}, {m}"                                          "1011001001 mmm ddd"
        "sxtb.w {d}, {m}, ror {r:*8}"                            "111110100100 1111 1111 dddd 10rr mmmm";
    UXTH "=Rd Rm rotation" []
        "uxth {d}, {m}"                                          "1011001010 mmm ddd"
        "uxth.w {d}, {m}, ror {r:*8}"                            "111110100001 1111 1111 dddd 10rr mmmm";
    UXTB "=Rd Rm rotation" []
        "uxtb {d}, {m}"                                          "1011001011 mmm ddd"
        "uxtb.w {d}, {m}, ror {r:*8}"                            "111110100101 1111 1111 dddd 10rr mmmm";
    REV "=Rd Rm" []
        "rev {d}, {m}"                                           "1011101000 mmm ddd"
        "rev.w {d}, {m:twice}"                                   "111110101001 mmmm 1111 dddd 1000 mmmm";
    REV16 "=Rd Rm" []
        "rev16 {d}, {m}"                                         "1011101001 mmm ddd"
        "rev16.w {d}, {m:twice}"                                 "111110101001 mmmm 1111 dddd 1001 mmmm";
    REVSH "=Rd Rm" []
        "revsh {d}, {m}"                                         "1011101011 mmm ddd"
        "revsh.w {d}, {m:twice}"                                 "111110101001 mmmm 1111 dddd 1011 mmmm";
    RBIT      "=Rd Rm" [] "rbit {d}, {m:twice}"                             "111110101001 mmmm 1111 dddd 1010 mmmm";
    CLZ       "=Rd Rm" [] "clz {d}, {m:twice}"                              "111110101011 mmmm 1111 dddd 1000 mmmm";
    SBFX "=Rd Rn lsb width" []
        "sbfx {d}, {n}, {l}, {w:width}"                          "111100110100 nnnn 0lll dddd ll0 wwwww";
    UBFX "=Rd Rn lsb width" []
        "ubfx {d}, {n}, {l}, {w:width}"                          "111100111100 nnnn 0lll dddd ll0 wwwww";
    BFI "+Rd Rn lsb width" []
        "bfi {d}, {n}, {l}, {w:msb}"                             "111100110110 nnnn 0lll dddd ll0 wwwww";
    BFC "+Rd lsb width" []
        "bfc {d}, {l}, {w:msb}"                                  "111100110110 1111 0lll dddd ll0 wwwww";
    SSAT "=Rd Rn width amount" []
        "ssat {d}, {w:+1}, {n}, lsl {a}"                         "111100110000 nnnn 0aaa dddd aa0 wwwww";
    SSAT_ASR "=Rd Rn width amount" []
        "ssat {d}, {w:+1}, {n}, asr {a:nonzero}"                 "111100110010 nnnn 0aaa dddd aa0 wwwww";
    USAT "=Rd Rn width amount" []
        "usat {d}, {w}, {n}, lsl {a}"                            "111100111000 nnnn 0aaa dddd aa0 wwwww";
    USAT_ASR "=Rd Rn width amount" []
        "usat {d}, {w}, {n}, asr {a:nonzero}"                    "111100111010 nnnn 0aaa dddd aa0 wwwww";

    // Conditional selects: `n` if the condition holds, else `m`, `m + 1`, `!m` or `-m`
    CSEL "=Rd Rn Rm cond" [V81 READS_FLAGS NO_IT]
        "csel {d}, {n:zr}, {m:zr}, {c}"                          "111010100101 nnnn 1000 dddd cccc mmmm";
    CSINC "=Rd Rn Rm cond" [V81 READS_FLAGS NO_IT]
        "csinc {d}, {n:zr}, {m:zr}, {c}"                         "111010100101 nnnn 1001 dddd cccc mmmm";
    CSINV "=Rd Rn Rm cond" [V81 READS_FLAGS NO_IT]
        "csinv {d}, {n:zr}, {m:zr}, {c}"                         "111010100101 nnnn 1010 dddd cccc mmmm";
    CSNEG "=Rd Rn Rm cond" [V81 READS_FLAGS NO_IT]
        "csneg {d}, {n:zr}, {m:zr}, {c}"                         "111010100101 nnnn 1011 dddd cccc mmmm";
}
