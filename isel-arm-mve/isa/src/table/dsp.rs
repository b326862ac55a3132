//! The DSP extension: saturating, packed and halfword arithmetic on core registers.

operations! {
    after super::system::END;

    // Saturation and packing
    QADD      "=Rd Rn Rm" [DSP] "qadd {d}, {n}, {m}"                        "111110101000 mmmm 1111 dddd 1000 nnnn";
    QDADD     "=Rd Rn Rm" [DSP] "qdadd {d}, {n}, {m}"                       "111110101000 mmmm 1111 dddd 1001 nnnn";
    QSUB      "=Rd Rn Rm" [DSP] "qsub {d}, {n}, {m}"                        "111110101000 mmmm 1111 dddd 1010 nnnn";
    QDSUB     "=Rd Rn Rm" [DSP] "qdsub {d}, {n}, {m}"                       "111110101000 mmmm 1111 dddd 1011 nnnn";
    SSAT16    "=Rd Rn width" [DSP] "ssat16 {d}, {w:+1}, {n}"                "111100110010 nnnn 0000 dddd 0000 wwww";
    USAT16    "=Rd Rn width" [DSP] "usat16 {d}, {w}, {n}"                   "111100111010 nnnn 0000 dddd 0000 wwww";
    PKHBT "=Rd Rn Rm amount" [DSP]
        "pkhbt {d}, {n}, {m}, lsl {a}"                           "111010101100 nnnn 0aaa dddd aa00 mmmm";
    PKHTB "=Rd Rn Rm amount" [DSP]
        "pkhtb {d}, {n}, {m}, asr {a:wrap}"                      "111010101100 nnnn 0aaa dddd aa10 mmmm";
    SXTAH "=Rd Rn Rm rotation" [DSP]
        "sxtah {d}, {n}, {m}, ror {r:*8}"                        "111110100000 nnnn 1111 dddd 10rr mmmm";
    UXTAH "=Rd Rn Rm rotation" [DSP]
        "uxtah {d}, {n}, {m}, ror {r:*8}"                        "111110100001 nnnn 1111 dddd 10rr mmmm";
    SXTAB16 "=Rd Rn Rm rotation" [DSP]
        "sxtab16 {d}, {n}, {m}, ror {r:*8}"                      "111110100010 nnnn 1111 dddd 10rr mmmm";
    UXTAB16 "=Rd Rn Rm rotation" [DSP]
        "uxtab16 {d}, {n}, {m}, ror {r:*8}"                      "111110100011 nnnn 1111 dddd 10rr mmmm";
    SXTAB "=Rd Rn Rm rotation" [DSP]
        "sxtab {d}, {n}, {m}, ror {r:*8}"                        "111110100100 nnnn 1111 dddd 10rr mmmm";
    UXTAB "=Rd Rn Rm rotation" [DSP]
        "uxtab {d}, {n}, {m}, ror {r:*8}"                        "111110100101 nnnn 1111 dddd 10rr mmmm";
    SXTB16 "=Rd Rm rotation" [DSP]
        "sxtb16 {d}, {m}, ror {r:*8}"                            "111110100010 1111 1111 dddd 10rr mmmm";
    UXTB16 "=Rd Rm rotation" [DSP]
        "uxtb16 {d}, {m}, ror {r:*8}"                            "111110100011 1111 1111 dddd 10rr mmmm";

    // Packed arithmetic. The plain signed and unsigned forms write the GE bits, which `sel` reads.
    SADD8     "=Rd Rn Rm" [DSP EFFECT] "sadd8 {d}, {n}, {m}"                "111110101000 nnnn 1111 dddd 0000 mmmm";
    SADD16    "=Rd Rn Rm" [DSP EFFECT] "sadd16 {d}, {n}, {m}"               "111110101001 nnnn 1111 dddd 0000 mmmm";
    SASX      "=Rd Rn Rm" [DSP EFFECT] "sasx {d}, {n}, {m}"                 "111110101010 nnnn 1111 dddd 0000 mmmm";
    SSUB8     "=Rd Rn Rm" [DSP EFFECT] "ssub8 {d}, {n}, {m}"                "111110101100 nnnn 1111 dddd 0000 mmmm";
    SSUB16    "=Rd Rn Rm" [DSP EFFECT] "ssub16 {d}, {n}, {m}"               "111110101101 nnnn 1111 dddd 0000 mmmm";
    SSAX      "=Rd Rn Rm" [DSP EFFECT] "ssax {d}, {n}, {m}"                 "111110101110 nnnn 1111 dddd 0000 mmmm";
    QADD8     "=Rd Rn Rm" [DSP] "qadd8 {d}, {n}, {m}"                       "111110101000 nnnn 1111 dddd 0001 mmmm";
    QADD16    "=Rd Rn Rm" [DSP] "qadd16 {d}, {n}, {m}"                      "111110101001 nnnn 1111 dddd 0001 mmmm";
    QASX      "=Rd Rn Rm" [DSP] "qasx {d}, {n}, {m}"                        "111110101010 nnnn 1111 dddd 0001 mmmm";
    QSUB8     "=Rd Rn Rm" [DSP] "qsub8 {d}, {n}, {m}"                       "111110101100 nnnn 1111 dddd 0001 mmmm";
    QSUB16    "=Rd Rn Rm" [DSP] "qsub16 {d}, {n}, {m}"                      "111110101101 nnnn 1111 dddd 0001 mmmm";
    QSAX      "=Rd Rn Rm" [DSP] "qsax {d}, {n}, {m}"                        "111110101110 nnnn 1111 dddd 0001 mmmm";
    SHADD8    "=Rd Rn Rm" [DSP] "shadd8 {d}, {n}, {m}"                      "111110101000 nnnn 1111 dddd 0010 mmmm";
    SHADD16   "=Rd Rn Rm" [DSP] "shadd16 {d}, {n}, {m}"                     "111110101001 nnnn 1111 dddd 0010 mmmm";
    SHASX     "=Rd Rn Rm" [DSP] "shasx {d}, {n}, {m}"                       "111110101010 nnnn 1111 dddd 0010 mmmm";
    SHSUB8    "=Rd Rn Rm" [DSP] "shsub8 {d}, {n}, {m}"                      "111110101100 nnnn 1111 dddd 0010 mmmm";
    SHSUB16   "=Rd Rn Rm" [DSP] "shsub16 {d}, {n}, {m}"                     "111110101101 nnnn 1111 dddd 0010 mmmm";
    SHSAX     "=Rd Rn Rm" [DSP] "shsax {d}, {n}, {m}"                       "111110101110 nnnn 1111 dddd 0010 mmmm";
    UADD8     "=Rd Rn Rm" [DSP EFFECT] "uadd8 {d}, {n}, {m}"                "111110101000 nnnn 1111 dddd 0100 mmmm";
    UADD16    "=Rd Rn Rm" [DSP EFFECT] "uadd16 {d}, {n}, {m}"               "111110101001 nnnn 1111 dddd 0100 mmmm";
    UASX      "=Rd Rn Rm" [DSP EFFECT] "uasx {d}, {n}, {m}"                 "111110101010 nnnn 1111 dddd 0100 mmmm";
    USUB8     "=Rd Rn Rm" [DSP EFFECT] "usub8 {d}, {n}, {m}"                "111110101100 nnnn 1111 dddd 0100 mmmm";
    USUB16    "=Rd Rn Rm" [DSP EFFECT] "usub16 {d}, {n}, {m}"               "111110101101 nnnn 1111 dddd 0100 mmmm";
    USAX      "=Rd Rn Rm" [DSP EFFECT] "usax {d}, {n}, {m}"                 "111110101110 nnnn 1111 dddd 0100 mmmm";
    UQADD8    "=Rd Rn Rm" [DSP] "uqadd8 {d}, {n}, {m}"                      "111110101000 nnnn 1111 dddd 0101 mmmm";
    UQADD16   "=Rd Rn Rm" [DSP] "uqadd16 {d}, {n}, {m}"                     "111110101001 nnnn 1111 dddd 0101 mmmm";
    UQASX     "=Rd Rn Rm" [DSP] "uqasx {d}, {n}, {m}"                       "111110101010 nnnn 1111 dddd 0101 mmmm";
    UQSUB8    "=Rd Rn Rm" [DSP] "uqsub8 {d}, {n}, {m}"                      "111110101100 nnnn 1111 dddd 0101 mmmm";
    UQSUB16   "=Rd Rn Rm" [DSP] "uqsub16 {d}, {n}, {m}"                     "111110101101 nnnn 1111 dddd 0101 mmmm";
    UQSAX     "=Rd Rn Rm" [DSP] "uqsax {d}, {n}, {m}"                       "111110101110 nnnn 1111 dddd 0101 mmmm";
    UHADD8    "=Rd Rn Rm" [DSP] "uhadd8 {d}, {n}, {m}"                      "111110101000 nnnn 1111 dddd 0110 mmmm";
    UHADD16   "=Rd Rn Rm" [DSP] "uhadd16 {d}, {n}, {m}"                     "111110101001 nnnn 1111 dddd 0110 mmmm";
    UHASX     "=Rd Rn Rm" [DSP] "uhasx {d}, {n}, {m}"                       "111110101010 nnnn 1111 dddd 0110 mmmm";
    UHSUB8    "=Rd Rn Rm" [DSP] "uhsub8 {d}, {n}, {m}"                      "111110101100 nnnn 1111 dddd 0110 mmmm";
    UHSUB16   "=Rd Rn Rm" [DSP] "uhsub16 {d}, {n}, {m}"                     "111110101101 nnnn 1111 dddd 0110 mmmm";
    UHSAX     "=Rd Rn Rm" [DSP] "uhsax {d}, {n}, {m}"                       "111110101110 nnnn 1111 dddd 0110 mmmm";
    SEL       "=Rd Rn Rm" [DSP EFFECT] "sel {d}, {n}, {m}"                  "111110101010 nnnn 1111 dddd 1000 mmmm";

    // Multiplication
    SMULBB    "=Rd Rn Rm" [DSP] "smulbb {d}, {n}, {m}"                      "111110110001 nnnn 1111 dddd 0000 mmmm";
    SMLABB    "=Rd Rn Rm Ra" [DSP] "smlabb {d}, {n}, {m}, {a}"              "111110110001 nnnn aaaa dddd 0000 mmmm";
    SMULBT    "=Rd Rn Rm" [DSP] "smulbt {d}, {n}, {m}"                      "111110110001 nnnn 1111 dddd 0001 mmmm";
    SMLABT    "=Rd Rn Rm Ra" [DSP] "smlabt {d}, {n}, {m}, {a}"              "111110110001 nnnn aaaa dddd 0001 mmmm";
    SMULTB    "=Rd Rn Rm" [DSP] "smultb {d}, {n}, {m}"                      "111110110001 nnnn 1111 dddd 0010 mmmm";
    SMLATB    "=Rd Rn Rm Ra" [DSP] "smlatb {d}, {n}, {m}, {a}"              "111110110001 nnnn aaaa dddd 0010 mmmm";
    SMULTT    "=Rd Rn Rm" [DSP] "smultt {d}, {n}, {m}"                      "111110110001 nnnn 1111 dddd 0011 mmmm";
    SMLATT    "=Rd Rn Rm Ra" [DSP] "smlatt {d}, {n}, {m}, {a}"              "111110110001 nnnn aaaa dddd 0011 mmmm";
    SMUAD     "=Rd Rn Rm" [DSP] "smuad {d}, {n}, {m}"                       "111110110010 nnnn 1111 dddd 0000 mmmm";
    SMLAD     "=Rd Rn Rm Ra" [DSP] "smlad {d}, {n}, {m}, {a}"               "111110110010 nnnn aaaa dddd 0000 mmmm";
    SMUADX    "=Rd Rn Rm" [DSP] "smuadx {d}, {n}, {m}"                      "111110110010 nnnn 1111 dddd 0001 mmmm";
    SMLADX    "=Rd Rn Rm Ra" [DSP] "smladx {d}, {n}, {m}, {a}"              "111110110010 nnnn aaaa dddd 0001 mmmm";
    SMULWB    "=Rd Rn Rm" [DSP] "smulwb {d}, {n}, {m}"                      "111110110011 nnnn 1111 dddd 0000 mmmm";
    SMLAWB    "=Rd Rn Rm Ra" [DSP] "smlawb {d}, {n}, {m}, {a}"              "111110110011 nnnn aaaa dddd 0000 mmmm";
    SMULWT    "=Rd Rn Rm" [DSP] "smulwt {d}, {n}, {m}"                      "111110110011 nnnn 1111 dddd 0001 mmmm";
    SMLAWT    "=Rd Rn Rm Ra" [DSP] "smlawt {d}, {n}, {m}, {a}"              "111110110011 nnnn aaaa dddd 0001 mmmm";
    SMUSD     "=Rd Rn Rm" [DSP] "smusd {d}, {n}, {m}"                       "111110110100 nnnn 1111 dddd 0000 mmmm";
    SMLSD     "=Rd Rn Rm Ra" [DSP] "smlsd {d}, {n}, {m}, {a}"               "111110110100 nnnn aaaa dddd 0000 mmmm";
    SMUSDX    "=Rd Rn Rm" [DSP] "smusdx {d}, {n}, {m}"                      "111110110100 nnnn 1111 dddd 0001 mmmm";
    SMLSDX    "=Rd Rn Rm Ra" [DSP] "smlsdx {d}, {n}, {m}, {a}"              "111110110100 nnnn aaaa dddd 0001 mmmm";
    SMMUL     "=Rd Rn Rm" [DSP] "smmul {d}, {n}, {m}"                       "111110110101 nnnn 1111 dddd 0000 mmmm";
    SMMLA     "=Rd Rn Rm Ra" [DSP] "smmla {d}, {n}, {m}, {a}"               "111110110101 nnnn aaaa dddd 0000 mmmm";
    SMMULR    "=Rd Rn Rm" [DSP] "smmulr {d}, {n}, {m}"                      "111110110101 nnnn 1111 dddd 0001 mmmm";
    SMMLAR    "=Rd Rn Rm Ra" [DSP] "smmlar {d}, {n}, {m}, {a}"              "111110110101 nnnn aaaa dddd 0001 mmmm";
    SMMLS     "=Rd Rn Rm Ra" [DSP] "smmls {d}, {n}, {m}, {a}"               "111110110110 nnnn aaaa dddd 0000 mmmm";
    SMMLSR    "=Rd Rn Rm Ra" [DSP] "smmlsr {d}, {n}, {m}, {a}"              "111110110110 nnnn aaaa dddd 0001 mmmm";
    USAD8     "=Rd Rn Rm" [DSP] "usad8 {d}, {n}, {m}"                       "111110110111 nnnn 1111 dddd 0000 mmmm";
    USADA8    "=Rd Rn Rm Ra" [DSP] "usada8 {d}, {n}, {m}, {a}"              "111110110111 nnnn aaaa dddd 0000 mmmm";
    SMLALBB   "+Rl +Rh Rn Rm" [DSP] "smlalbb {l}, {h}, {n}, {m}"            "111110111100 nnnn llll hhhh 1000 mmmm";
    SMLALBT   "+Rl +Rh Rn Rm" [DSP] "smlalbt {l}, {h}, {n}, {m}"            "111110111100 nnnn llll hhhh 1001 mmmm";
    SMLALTB   "+Rl +Rh Rn Rm" [DSP] "smlaltb {l}, {h}, {n}, {m}"            "111110111100 nnnn llll hhhh 1010 mmmm";
    SMLALTT   "+Rl +Rh Rn Rm" [DSP] "smlaltt {l}, {h}, {n}, {m}"            "111110111100 nnnn llll hhhh 1011 mmmm";
    SMLALD    "+Rl +Rh Rn Rm" [DSP] "smlald {l}, {h}, {n}, {m}"             "111110111100 nnnn llll hhhh 1100 mmmm";
    SMLALDX   "+Rl +Rh Rn Rm" [DSP] "smlaldx {l}, {h}, {n}, {m}"            "111110111100 nnnn llll hhhh 1101 mmmm";
    SMLSLD    "+Rl +Rh Rn Rm" [DSP] "smlsld {l}, {h}, {n}, {m}"             "111110111101 nnnn llll hhhh 1100 mmmm";
    SMLSLDX   "+Rl +Rh Rn Rm" [DSP] "smlsldx {l}, {h}, {n}, {m}"            "111110111101 nnnn llll hhhh 1101 mmmm";
    UMAAL     "+Rl +Rh Rn Rm" [DSP] "umaal {l}, {h}, {n}, {m}"              "111110111110 nnnn llll hhhh 0110 mmmm";
}
