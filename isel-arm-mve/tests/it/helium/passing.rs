//! Vectors at calls between our code and clang's, with and without MVE.

use crate::board::{Board, FloatAbi, options};

#[test]
fn vectors_are_passed_as_clang_passes_them() {
    const SOURCE: &str = include_str!("../../helium/passing.c");
    for abi in [FloatAbi::Hard, FloatAbi::SoftFp] {
        let Some(board) = Board::new(abi) else { return };
        for processor in ["-mcpu=cortex-m55", "-mcpu=cortex-m55+nomve"] {
            for [ours, theirs] in [["-DCALLEES", "-DCALLER"], ["-DCALLER", "-DCALLEES"]] {
                let ir = board.clang_ir("ours.c", SOURCE, &["-O1", processor, ours]);
                let theirs = board.clang_object("theirs.c", SOURCE, &["-O1", processor, theirs]);
                let outcome = board.run(&[board.object("ours", &ir, &options()), theirs]);
                assert_eq!(outcome, Ok(String::new()), "{abi:?}, {processor}, {ours}");
            }
        }
    }
}
