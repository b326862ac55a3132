//! Loads and stores of core registers. `_PRE` adds the offset to the base before the access, and `_POST` after.

operations! {
    after super::integer::END;

    LDR "=Rt Rn imm" [LOAD]
        "ldr {t}, [{n}, {i:*4}]"                                 "01101 iiiii nnn ttt"
        "ldr {t}, [{n=sp}, {i:*4}]"                              "10011 ttt iiiiiiii"
        "ldr.w {t:any}, [{n:sp}, {i}]"                           "111110001101 nnnn tttt iiiiiiiiiiii"
        "ldr {t:any}, [{n:sp}, {i:*-1}]"                         "111110000101 nnnn tttt 1100 iiiiiiii";
    LDR_REG "=Rt Rn Rm amount" [LOAD]
        "ldr {t}, [{n}, {m}]"                                    "0101100 mmm nnn ttt"
        "ldr.w {t:any}, [{n:sp}, {m}, lsl {a}]"                  "111110000101 nnnn tttt 000000 aa mmmm";
    LDR_PRE "=Rt +Rn imm" [LOAD]
        "ldr {t}, [{n:sp}, {i:±}]!"                              "111110000101 nnnn tttt 11i1 iiiiiiii";
    LDR_POST "=Rt +Rn imm" [LOAD]
        "ldr {t:pc}, [{n:sp}], {i:±}"                            "111110000101 nnnn tttt 10i1 iiiiiiii";

    LDRH "=Rt Rn imm" [LOAD]
        "ldrh {t}, [{n}, {i:*2}]"                                "10001 iiiii nnn ttt"
        "ldrh.w {t}, [{n:sp}, {i}]"                              "111110001011 nnnn tttt iiiiiiiiiiii"
        "ldrh {t}, [{n:sp}, {i:*-1}]"                            "111110000011 nnnn tttt 1100 iiiiiiii";
    LDRH_REG "=Rt Rn Rm amount" [LOAD]
        "ldrh {t}, [{n}, {m}]"                                   "0101101 mmm nnn ttt"
        "ldrh.w {t}, [{n:sp}, {m}, lsl {a}]"                     "111110000011 nnnn tttt 000000 aa mmmm";
    LDRH_PRE "=Rt +Rn imm" [LOAD]
        "ldrh {t}, [{n:sp}, {i:±}]!"                             "111110000011 nnnn tttt 11i1 iiiiiiii";
    LDRH_POST "=Rt +Rn imm" [LOAD]
        "ldrh {t}, [{n:sp}], {i:±}"                              "111110000011 nnnn tttt 10i1 iiiiiiii";

    LDRB "=Rt Rn imm" [LOAD]
        "ldrb {t}, [{n}, {i}]"                                   "01111 iiiii nnn ttt"
        "ldrb.w {t}, [{n:sp}, {i}]"                              "111110001001 nnnn tttt iiiiiiiiiiii"
        "ldrb {t}, [{n:sp}, {i:*-1}]"                            "111110000001 nnnn tttt 1100 iiiiiiii";
    LDRB_REG "=Rt Rn Rm amount" [LOAD]
        "ldrb {t}, [{n}, {m}]"                                   "0101110 mmm nnn ttt"
        "ldrb.w {t}, [{n:sp}, {m}, lsl {a}]"                     "111110000001 nnnn tttt 000000 aa mmmm";
    LDRB_PRE "=Rt +Rn imm" [LOAD]
        "ldrb {t}, [{n:sp}, {i:±}]!"                             "111110000001 nnnn tttt 11i1 iiiiiiii";
    LDRB_POST "=Rt +Rn imm" [LOAD]
        "ldrb {t}, [{n:sp}], {i:±}"                              "111110000001 nnnn tttt 10i1 iiiiiiii";

    LDRSH "=Rt Rn imm" [LOAD]
        "ldrsh.w {t}, [{n:sp}, {i}]"                             "111110011011 nnnn tttt iiiiiiiiiiii"
        "ldrsh {t}, [{n:sp}, {i:*-1}]"                           "111110010011 nnnn tttt 1100 iiiiiiii";
    LDRSH_REG "=Rt Rn Rm amount" [LOAD]
        "ldrsh {t}, [{n}, {m}]"                                  "0101111 mmm nnn ttt"
        "ldrsh.w {t}, [{n:sp}, {m}, lsl {a}]"                    "111110010011 nnnn tttt 000000 aa mmmm";
    LDRSH_PRE "=Rt +Rn imm" [LOAD]
        "ldrsh {t}, [{n:sp}, {i:±}]!"                            "111110010011 nnnn tttt 11i1 iiiiiiii";
    LDRSH_POST "=Rt +Rn imm" [LOAD]
        "ldrsh {t}, [{n:sp}], {i:±}"                             "111110010011 nnnn tttt 10i1 iiiiiiii";

    LDRSB "=Rt Rn imm" [LOAD]
        "ldrsb.w {t}, [{n:sp}, {i}]"                             "111110011001 nnnn tttt iiiiiiiiiiii"
        "ldrsb {t}, [{n:sp}, {i:*-1}]"                           "111110010001 nnnn tttt 1100 iiiiiiii";
    LDRSB_REG "=Rt Rn Rm amount" [LOAD]
        "ldrsb {t}, [{n}, {m}]"                                  "0101011 mmm nnn ttt"
        "ldrsb.w {t}, [{n:sp}, {m}, lsl {a}]"                    "111110010001 nnnn tttt 000000 aa mmmm";
    LDRSB_PRE "=Rt +Rn imm" [LOAD]
        "ldrsb {t}, [{n:sp}, {i:±}]!"                            "111110010001 nnnn tttt 11i1 iiiiiiii";
    LDRSB_POST "=Rt +Rn imm" [LOAD]
        "ldrsb {t}, [{n:sp}], {i:±}"                             "111110010001 nnnn tttt 10i1 iiiiiiii";

    STR "Rt Rn imm" [STORE]
        "str {t}, [{n}, {i:*4}]"                                 "01100 iiiii nnn ttt"
        "str {t}, [{n=sp}, {i:*4}]"                              "10010 ttt iiiiiiii"
        "str.w {t:sp}, [{n:sp}, {i}]"                            "111110001100 nnnn tttt iiiiiiiiiiii"
        "str {t:sp}, [{n:sp}, {i:*-1}]"                          "111110000100 nnnn tttt 1100 iiiiiiii";
    STR_REG "Rt Rn Rm amount" [STORE]
        "str {t}, [{n}, {m}]"                                    "0101000 mmm nnn ttt"
        "str.w {t:sp}, [{n:sp}, {m}, lsl {a}]"                   "111110000100 nnnn tttt 000000 aa mmmm";
    STR_PRE "Rt +Rn imm" [STORE]
        "str {t}, [{n:sp}, {i:±}]!"                              "111110000100 nnnn tttt 11i1 iiiiiiii";
    STR_POST "Rt +Rn imm" [STORE]
        "str {t}, [{n:sp}], {i:±}"                               "111110000100 nnnn tttt 10i1 iiiiiiii";

    STRH "Rt Rn imm" [STORE]
        "strh {t}, [{n}, {i:*2}]"                                "10000 iiiii nnn ttt"
        "strh.w {t}, [{n:sp}, {i}]"                              "111110001010 nnnn tttt iiiiiiiiiiii"
        "strh {t}, [{n:sp}, {i:*-1}]"                            "111110000010 nnnn tttt 1100 iiiiiiii";
    STRH_REG "Rt Rn Rm amount" [STORE]
        "strh {t}, [{n}, {m}]"                                   "0101001 mmm nnn ttt"
        "strh.w {t}, [{n:sp}, {m}, lsl {a}]"                     "111110000010 nnnn tttt 000000 aa mmmm";
    STRH_PRE "Rt +Rn imm" [STORE]
        "strh {t}, [{n:sp}, {i:±}]!"                             "111110000010 nnnn tttt 11i1 iiiiiiii";
    STRH_POST "Rt +Rn imm" [STORE]
        "strh {t}, [{n:sp}], {i:±}"                              "111110000010 nnnn tttt 10i1 iiiiiiii";

    STRB "Rt Rn imm" [STORE]
        "strb {t}, [{n}, {i}]"                                   "01110 iiiii nnn ttt"
        "strb.w {t}, [{n:sp}, {i}]"                              "111110001000 nnnn tttt iiiiiiiiiiii"
        "strb {t}, [{n:sp}, {i:*-1}]"                            "111110000000 nnnn tttt 1100 iiiiiiii";
    STRB_REG "Rt Rn Rm amount" [STORE]
        "strb {t}, [{n}, {m}]"                                   "0101010 mmm nnn ttt"
        "strb.w {t}, [{n:sp}, {m}, lsl {a}]"                     "111110000000 nnnn tttt 000000 aa mmmm";
    STRB_PRE "Rt +Rn imm" [STORE]
        "strb {t}, [{n:sp}, {i:±}]!"                             "111110000000 nnnn tttt 11i1 iiiiiiii";
    STRB_POST "Rt +Rn imm" [STORE]
        "strb {t}, [{n:sp}], {i:±}"                              "111110000000 nnnn tttt 10i1 iiiiiiii";

    // Literals and hints
    LDR_LITERAL "=Rt label" [LOAD]
        "ldr {t}, {l:*4}"                                        "01001 ttt llllllll"
        "ldr.w {t}, {l:±}"                                       "11111000l101 1111 tttt llllllllllll";
    LDRH_LITERAL "=Rt label" [LOAD]
        "ldrh.w {t}, {l:±}"                                      "11111000l011 1111 tttt llllllllllll";
    LDRB_LITERAL "=Rt label" [LOAD]
        "ldrb.w {t}, {l:±}"                                      "11111000l001 1111 tttt llllllllllll";
    LDRSH_LITERAL "=Rt label" [LOAD]
        "ldrsh.w {t}, {l:±}"                                     "11111001l011 1111 tttt llllllllllll";
    LDRSB_LITERAL "=Rt label" [LOAD]
        "ldrsb.w {t}, {l:±}"                                     "11111001l001 1111 tttt llllllllllll";
    LDRD_LITERAL "=Rt =Ru label" [LOAD]
        "ldrd {t}, {u}, {l:±4}"                                  "11101001l101 1111 tttt uuuu llllllll";
    PLD_REG "Rn Rm amount" [EFFECT]
        "pld [{n:sp}, {m}, lsl {a}]"                             "111110000001 nnnn 1111 000000 aa mmmm";
    PLD "Rn imm" [EFFECT]
        "pld [{n:sp}, {i}]"                                      "111110001001 nnnn 1111 iiiiiiiiiiii"
        "pld [{n:sp}, {i:*-1}]"                                  "111110000001 nnnn 1111 1100 iiiiiiii";
    PLI "Rn imm" [EFFECT]
        "pli [{n:sp}, {i}]"                                      "111110011001 nnnn 1111 iiiiiiiiiiii"
        "pli [{n:sp}, {i:*-1}]"                                  "111110010001 nnnn 1111 1100 iiiiiiii";

    // Several registers
    LDRD "=Rt =Ru Rn imm" [LOAD]
        "ldrd {t}, {u}, [{n:sp}, {i:±4}]"                        "11101001i101 nnnn tttt uuuu iiiiiiii";
    LDRD_PRE "=Rt =Ru +Rn imm" [LOAD]
        "ldrd {t}, {u}, [{n:sp}, {i:±4}]!"                       "11101001i111 nnnn tttt uuuu iiiiiiii";
    LDRD_POST "=Rt =Ru +Rn imm" [LOAD]
        "ldrd {t}, {u}, [{n:sp}], {i:±4}"                        "11101000i111 nnnn tttt uuuu iiiiiiii";
    STRD "Rt Ru Rn imm" [STORE]
        "strd {t}, {u}, [{n:sp}, {i:±4}]"                        "11101001i100 nnnn tttt uuuu iiiiiiii";
    STRD_PRE "Rt Ru +Rn imm" [STORE]
        "strd {t}, {u}, [{n:sp}, {i:±4}]!"                       "11101001i110 nnnn tttt uuuu iiiiiiii";
    STRD_POST "Rt Ru +Rn imm" [STORE]
        "strd {t}, {u}, [{n:sp}], {i:±4}"                        "11101000i110 nnnn tttt uuuu iiiiiiii";
    PUSH "list" [STORE EFFECT]
        "push {l:&40ff}"                                         "1011010 lllllllll"
        "push.w {l:&5fff}"                                       "1110100100101101 0l0lllllllllllll";
    POP "list" [LOAD EFFECT]
        "pop {l:&80ff}"                                          "1011110 lllllllll"
        "pop.w {l:&dfff}"                                        "1110100010111101 ll0lllllllllllll";
    LDM "Rn list" [LOAD]
        "ldm {n}, {l:with}"                                      "11001 nnn llllllll"
        "ldm.w {n:sp}, {l:&dfff}"                                "111010001001 nnnn ll0lllllllllllll";
    LDM_POST "+Rn list" [LOAD]
        "ldm {n}!, {l:without}"                                  "11001 nnn llllllll"
        "ldm.w {n:sp}!, {l:&dfff}"                               "111010001011 nnnn ll0lllllllllllll";
    STM "Rn list" [STORE]
        "stm.w {n:sp}, {l:&5fff}"                                "111010001000 nnnn 0l0lllllllllllll";
    STM_POST "+Rn list" [STORE]
        "stm {n}!, {l:without}"                                  "11000 nnn llllllll"
        "stm.w {n:sp}!, {l:&5fff}"                               "111010001010 nnnn 0l0lllllllllllll";
    LDMDB     "Rn list" [LOAD] "ldmdb {n:sp}, {l:&dfff}"                    "111010010001 nnnn ll0lllllllllllll";
    LDMDB_PRE "+Rn list" [LOAD] "ldmdb {n:sp}!, {l:&dfff}"                  "111010010011 nnnn ll0lllllllllllll";
    STMDB     "Rn list" [STORE] "stmdb {n:sp}, {l:&5fff}"                   "111010010000 nnnn 0l0lllllllllllll";
    STMDB_PRE "+Rn list" [STORE] "stmdb {n:sp}!, {l:&5fff}"                 "111010010010 nnnn 0l0lllllllllllll";

    // Exclusive, acquiring and releasing accesses
    LDREX     "=Rt Rn imm" [LOAD EFFECT] "ldrex {t}, [{n:sp}, {i:*4}]"      "111010000101 nnnn tttt 1111 iiiiiiii";
    STREX     "&Rd Rt Rn imm" [STORE EFFECT] "strex {d}, {t}, [{n:sp}, {i:*4}]" "111010000100 nnnn tttt dddd iiiiiiii";
    LDREXB    "=Rt Rn" [LOAD EFFECT] "ldrexb {t}, [{n:sp}]"                 "111010001101 nnnn tttt 1111 0100 1111";
    LDREXH    "=Rt Rn" [LOAD EFFECT] "ldrexh {t}, [{n:sp}]"                 "111010001101 nnnn tttt 1111 0101 1111";
    LDAB      "=Rt Rn" [LOAD EFFECT] "ldab {t}, [{n:sp}]"                   "111010001101 nnnn tttt 1111 1000 1111";
    LDAH      "=Rt Rn" [LOAD EFFECT] "ldah {t}, [{n:sp}]"                   "111010001101 nnnn tttt 1111 1001 1111";
    LDA       "=Rt Rn" [LOAD EFFECT] "lda {t}, [{n:sp}]"                    "111010001101 nnnn tttt 1111 1010 1111";
    LDAEXB    "=Rt Rn" [LOAD EFFECT] "ldaexb {t}, [{n:sp}]"                 "111010001101 nnnn tttt 1111 1100 1111";
    LDAEXH    "=Rt Rn" [LOAD EFFECT] "ldaexh {t}, [{n:sp}]"                 "111010001101 nnnn tttt 1111 1101 1111";
    LDAEX     "=Rt Rn" [LOAD EFFECT] "ldaex {t}, [{n:sp}]"                  "111010001101 nnnn tttt 1111 1110 1111";
    STLB      "Rt Rn" [STORE EFFECT] "stlb {t}, [{n:sp}]"                   "111010001100 nnnn tttt 1111 1000 1111";
    STLH      "Rt Rn" [STORE EFFECT] "stlh {t}, [{n:sp}]"                   "111010001100 nnnn tttt 1111 1001 1111";
    STL       "Rt Rn" [STORE EFFECT] "stl {t}, [{n:sp}]"                    "111010001100 nnnn tttt 1111 1010 1111";
    STREXB    "&Rd Rt Rn" [STORE EFFECT] "strexb {d}, {t}, [{n:sp}]"        "111010001100 nnnn tttt 1111 0100 dddd";
    STREXH    "&Rd Rt Rn" [STORE EFFECT] "strexh {d}, {t}, [{n:sp}]"        "111010001100 nnnn tttt 1111 0101 dddd";
    STLEXB    "&Rd Rt Rn" [STORE EFFECT] "stlexb {d}, {t}, [{n:sp}]"        "111010001100 nnnn tttt 1111 1100 dddd";
    STLEXH    "&Rd Rt Rn" [STORE EFFECT] "stlexh {d}, {t}, [{n:sp}]"        "111010001100 nnnn tttt 1111 1101 dddd";
    STLEX     "&Rd Rt Rn" [STORE EFFECT] "stlex {d}, {t}, [{n:sp}]"         "111010001100 nnnn tttt 1111 1110 dddd";
    CLREX     "" [EFFECT] "clrex"                                           "1111001110111111 10001111 00101111";

    // Unprivileged accesses
    LDRT      "=Rt Rn imm" [LOAD EFFECT] "ldrt {t}, [{n:sp}, {i}]"          "111110000101 nnnn tttt 1110 iiiiiiii";
    LDRHT     "=Rt Rn imm" [LOAD EFFECT] "ldrht {t}, [{n:sp}, {i}]"         "111110000011 nnnn tttt 1110 iiiiiiii";
    LDRBT     "=Rt Rn imm" [LOAD EFFECT] "ldrbt {t}, [{n:sp}, {i}]"         "111110000001 nnnn tttt 1110 iiiiiiii";
    LDRSHT    "=Rt Rn imm" [LOAD EFFECT] "ldrsht {t}, [{n:sp}, {i}]"        "111110010011 nnnn tttt 1110 iiiiiiii";
    LDRSBT    "=Rt Rn imm" [LOAD EFFECT] "ldrsbt {t}, [{n:sp}, {i}]"        "111110010001 nnnn tttt 1110 iiiiiiii";
    STRT      "Rt Rn imm" [STORE EFFECT] "strt {t}, [{n:sp}, {i}]"          "111110000100 nnnn tttt 1110 iiiiiiii";
    STRHT     "Rt Rn imm" [STORE EFFECT] "strht {t}, [{n:sp}, {i}]"         "111110000010 nnnn tttt 1110 iiiiiiii";
    STRBT     "Rt Rn imm" [STORE EFFECT] "strbt {t}, [{n:sp}, {i}]"         "111110000000 nnnn tttt 1110 iiiiiiii";
}
