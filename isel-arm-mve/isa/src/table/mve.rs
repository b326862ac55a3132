//! The M-profile vector extension.

operations! {
    after super::float::END;

    // Whole registers
    VORR "=Qd Qn Qm" [MVE VPT]
        "vorr {d}, {n}, {m}"                                     "11101111 0010 nnn0 ddd0 0001 0101 mmm0";
    VEOR "=Qd Qn Qm" [MVE VPT]
        "veor {d}, {n}, {m}"                                     "11111111 0000 nnn0 ddd0 0001 0101 mmm0";

    // Contiguous loads and stores
    VLDR "=Qd Rn imm element" [MVE VPT LOAD]
        "vldrb.{e=u8} {d}, [{n:sp}, {i:±}]"                      "11101101 i001 nnnn ddd1 1110 0 iiiiiii"
        "vldrh.{e=u16} {d}, [{n:sp}, {i:±2}]"                    "11101101 i001 nnnn ddd1 1110 1 iiiiiii"
        "vldrw.{e=u32} {d}, [{n:sp}, {i:±4}]"                    "11101101 i001 nnnn ddd1 1111 0 iiiiiii";
    VSTR "Qd Rn imm element" [MVE VPT STORE]
        "vstrb.{e=8} {d}, [{n:sp}, {i:±}]"                       "11101101 i000 nnnn ddd1 1110 0 iiiiiii"
        "vstrh.{e=16} {d}, [{n:sp}, {i:±2}]"                     "11101101 i000 nnnn ddd1 1110 1 iiiiiii"
        "vstrw.{e=32} {d}, [{n:sp}, {i:±4}]"                     "11101101 i000 nnnn ddd1 1111 0 iiiiiii";

    // Predicates
    VPST "block" [MVE NO_IT READS_P0 EFFECT]
        "vpst{b:vpt}"                                            "11111110 0b11 0001 bbb0 1111 0100 1101";
    VLDR_P0 "Rn imm" [MVE LOAD WRITES_P0]
        "vldr p0, [{n:sp}, {i:±4}]"                              "11101101 i101 nnnn 1010 1111 1 iiiiiii";
    VSTR_P0 "Rn imm" [MVE STORE READS_P0]
        "vstr p0, [{n:sp}, {i:±4}]"                              "11101101 i100 nnnn 1010 1111 1 iiiiiii";
}
