//! Branches, low-overhead loops, hints and system instructions.

operations! {
    after super::memory::END;

    // Branches
    B "label" [BRANCH]
        "b {l:half}"                                             "11100 lllllllllll"
        "b.w {l:bfar}"                                           "11110 lllllllllll 10l1l lllllllllll";
    B_COND "cond label" [BRANCH READS_FLAGS NO_IT]
        "b{c} {l:half}"                                          "1101 cccc llllllll"
        "b{c}.w {l:bcond}"                                       "11110l cccc llllll 10l0l lllllllllll";
    CBZ       "Rn label" [BRANCH NO_IT] "cbz {n}, {l:*2}"                   "101100l1 lllll nnn";
    CBNZ      "Rn label" [BRANCH NO_IT] "cbnz {n}, {l:*2}"                  "101110l1 lllll nnn";
    BL        "label" [EFFECT] "bl {l:bfar}"                                "11110 lllllllllll 11l1l lllllllllll";
    BX        "Rm" [BRANCH] "bx {m}"                                        "010001110 mmmm 000";
    BLX       "Rm" [EFFECT] "blx {m}"                                       "010001111 mmmm 000";
    TBB       "Rn Rm" [BRANCH] "tbb [{n:pc}, {m}]"                          "111010001101 nnnn 11110000 0000 mmmm";
    TBH       "Rn Rm" [BRANCH] "tbh [{n:pc}, {m}, lsl #1]"                  "111010001101 nnnn 11110000 0001 mmmm";
    IT        "cond block" [READS_FLAGS NO_IT EFFECT] "it{b:it} {c}"        "10111111 cccc bbbb";

    // Low-overhead loops. The counter `d` is always `lr`.
    DLS "=Rd Rn" [V81 NO_IT]
        "dls {d=lr}, {n}"                                        "111100000100 nnnn 1110000000000001";
    WLS "=Rd Rn label" [V81 NO_IT BRANCH]
        "wls {d=lr}, {n}, {l:*2}"                              "111100000100 nnnn 1100 l LLLLLLLLLL 1";
    LE "+Rd label" [V81 NO_IT BRANCH]
        "le {d=lr}, {l:*-2}"                                   "1111000000001111 1100 l LLLLLLLLLL 1";
    LE_FOREVER "label" [V81 NO_IT BRANCH]
        "le {l:*-2}"                                           "1111000000101111 1100 l LLLLLLLLLL 1";
    DLSTP "=Rd Rn element" [MVE NO_IT EFFECT]
        "dlstp.{e:8|16|32|64} {d=lr}, {n}"                       "1111000000ee nnnn 1110000000000001";
    WLSTP "=Rd Rn element label" [MVE NO_IT EFFECT BRANCH]
        "wlstp.{e:8|16|32|64} {d=lr}, {n}, {l:*2}"             "1111000000ee nnnn 1100 l LLLLLLLLLL 1";
    LETP "+Rd label" [MVE NO_IT EFFECT BRANCH]
        "letp {d=lr}, {l:*-2}"                                 "1111000000011111 1100 l LLLLLLLLLL 1";
    LCTP "" [MVE EFFECT]
        "lctp"                                                   "1111000000001111 1110000000000001";

    // Hints and barriers
    NOP "" [EFFECT]
        "nop"                                                    "10111111 0000 0000"
        "nop.w"                                                  "1111001110101111 10000000 00000000";
    YIELD "" [EFFECT]
        "yield"                                                  "10111111 0001 0000"
        "yield.w"                                                "1111001110101111 10000000 00000001";
    WFE "" [EFFECT]
        "wfe"                                                    "10111111 0010 0000"
        "wfe.w"                                                  "1111001110101111 10000000 00000010";
    WFI "" [EFFECT]
        "wfi"                                                    "10111111 0011 0000"
        "wfi.w"                                                  "1111001110101111 10000000 00000011";
    SEV "" [EFFECT]
        "sev"                                                    "10111111 0100 0000"
        "sev.w"                                                  "1111001110101111 10000000 00000100";
    DSB       "" [EFFECT LOAD STORE] "dsb sy"                               "1111001110111111 10001111 01001111";
    DMB       "" [EFFECT LOAD STORE] "dmb sy"                               "1111001110111111 10001111 01011111";
    ISB       "" [EFFECT LOAD STORE] "isb sy"                               "1111001110111111 10001111 01101111";
    CSDB      "" [EFFECT NO_IT] "csdb"                                      "1111001110101111 10000000 00010100";
    ESB       "" [EFFECT V81 NO_IT] "esb.w"                                       "1111001110101111 10000000 00010000";
    SSBB      "" [EFFECT NO_IT] "ssbb"                                      "1111001110111111 10001111 01000000";
    PSSBB     "" [EFFECT NO_IT] "pssbb"                                     "1111001110111111 10001111 01000100";
    DSB_OPTION "imm" [EFFECT LOAD STORE] "dsb {i}"                          "1111001110111111 10001111 0100iiii";
    DMB_OPTION "imm" [EFFECT LOAD STORE] "dmb {i}"                          "1111001110111111 10001111 0101iiii";
    ISB_OPTION "imm" [EFFECT LOAD STORE] "isb {i}"                          "1111001110111111 10001111 0110iiii";
    DBG       "imm" [EFFECT] "dbg {i}"                                      "1111001110101111 10000000 1111iiii";
    BTI       "" [EFFECT V81 NO_IT] "bti"                                   "1111001110101111 10000000 00001111";
    PAC       "" [EFFECT V81 NO_IT] "pac r12, lr, sp"                       "1111001110101111 10000000 00011101";
    PACBTI    "" [EFFECT V81 NO_IT] "pacbti r12, lr, sp"                    "1111001110101111 10000000 00001101";
    AUT       "" [EFFECT V81 NO_IT] "aut r12, lr, sp"                       "1111001110101111 10000000 00101101";

    // Exceptions and special registers
    SVC       "imm" [EFFECT] "svc {i}"                                      "11011111 iiiiiiii";
    BKPT      "imm" [EFFECT NO_IT] "bkpt {i}"                               "10111110 iiiiiiii";
    UDF "imm" [EFFECT NO_IT]
        "udf {i}"                                                "11011110 iiiiiiii"
        "udf.w {i}"                                              "111101111111 iiii 1010 iiiiiiiiiiii";
    CPSIE_I   "" [EFFECT NO_IT] "cpsie i"                                   "1011011001100010";
    CPSIE_F   "" [EFFECT NO_IT] "cpsie f"                                   "1011011001100001";
    CPSIE_IF  "" [EFFECT NO_IT] "cpsie if"                                  "1011011001100011";
    CPSID_I   "" [EFFECT NO_IT] "cpsid i"                                   "1011011001110010";
    CPSID_F   "" [EFFECT NO_IT] "cpsid f"                                   "1011011001110001";
    CPSID_IF  "" [EFFECT NO_IT] "cpsid if"                                  "1011011001110011";
    MRS       "=Rd special" [EFFECT] "mrs {d}, {s:+512}"                    "1111001111101111 1000 dddd ssssssss";
    MSR       "special Rn" [EFFECT] "msr {s}, {n}"                          "111100111000 nnnn 1000 ss00 ssssssss";

    // Coprocessors 0 to 7
    MCR "pindex opcode Rt nindex mindex imm" [EFFECT]
        "mcr p{p}, {o}, {t}, c{n}, c{m}, {i}"                    "11101110 ooo0 nnnn tttt 0ppp iii1 mmmm";
    MRC "pindex opcode =Rt nindex mindex imm" [EFFECT]
        "mrc p{p}, {o}, {t}, c{n}, c{m}, {i}"                    "11101110 ooo1 nnnn tttt 0ppp iii1 mmmm";
    MCRR "pindex opcode Rt Ru mindex" [EFFECT]
        "mcrr p{p}, {o}, {t}, {u}, c{m}"                         "11101100 0100 uuuu tttt 0ppp oooo mmmm";
    MRRC "pindex opcode =Rt =Ru mindex" [EFFECT]
        "mrrc p{p}, {o}, {t}, {u}, c{m}"                         "11101100 0101 uuuu tttt 0ppp oooo mmmm";
    CDP "pindex opcode dindex nindex mindex imm" [EFFECT]
        "cdp p{p}, {o}, c{d}, c{n}, c{m}, {i}"                   "11101110 oooo nnnn dddd 0ppp iii0 mmmm";

    // The security extension
    SG        "" [EFFECT NO_IT] "sg"                                        "1110100101111111 1110100101111111";
    BXNS      "Rm" [BRANCH] "bxns {m}"                                      "010001110 mmmm 100";
    BLXNS     "Rm" [EFFECT] "blxns {m}"                                     "010001111 mmmm 100";
    VLLDM     "Rn" [EFFECT LOAD] "vlldm {n:sp}"                             "111011000011 nnnn 0000 1010 00000000";
    VLSTM     "Rn" [EFFECT STORE] "vlstm {n:sp}"                            "111011000010 nnnn 0000 1010 00000000";
    TT        "=Rd Rn" [EFFECT] "tt {d}, {n}"                               "111010000100 nnnn 1111 dddd 00000000";
    TTT       "=Rd Rn" [EFFECT] "ttt {d}, {n}"                              "111010000100 nnnn 1111 dddd 01000000";
    TTA       "=Rd Rn" [EFFECT] "tta {d}, {n}"                              "111010000100 nnnn 1111 dddd 10000000";
    TTAT      "=Rd Rn" [EFFECT] "ttat {d}, {n}"                             "111010000100 nnnn 1111 dddd 11000000";
}
