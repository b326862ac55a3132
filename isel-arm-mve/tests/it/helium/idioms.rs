//! Idioms that take a few instructions where the plain reading would go lane by lane or word by word.

use super::code_of;
use crate::board::{Board, FloatAbi, assembly, options};

#[test]
fn idioms_are_short_and_right() {
    let Some(board) = Board::new(FloatAbi::Hard) else { return };
    let ir = board.clang_ir("idioms.c", include_str!("../../helium/idioms.c"), &["-O2"]);
    assert_eq!(board.run(&[board.object("idioms", &ir, &options())]), Ok(String::new()));
    let text = assembly(&ir, &options());
    let has = |name, mnemonic| code_of(&text, name).contains(mnemonic);
    assert!(["signed_bytes", "halves", "words"].into_iter().all(|name| has(name, "vmulh")));
    assert!(["lesser_lanes", "lanes_of", "any_and_all"].into_iter().all(|name| !has(name, "ubfx")));
    assert!(!has("short_vectors", "vmov r") && !has("short_vectors", "vmov.32"));
    assert!(has("short_products", "smlal") && has("high_product", "smmlar") && has("doubled_product", "smmul"));
}
