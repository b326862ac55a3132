//! The text form and the verifier.

use lanec_ir::{
    AuxKind, Bank, BankId, Class, Effects, Field, Graph, Isa, OpInfo,
    text::{Program, parse},
};

const fn class(name: &'static str, bank: u8, size: u16, graph: Graph) -> Class {
    Class { name, bank: BankId(bank), size, first: 0, stride: size, end: 8, graph }
}

static TOY: Isa = Isa {
    name: "toy",
    opcodes: &[OpInfo::new("toy.add", Effects::PURE)
        .with_aux(AuxKind::Fields(&[Field::new("clamp", 0, 1), Field::new("shift", 1, 2)]))],
    banks: &[Bank { name: "r", units: 8, unit_bytes: 4 }, Bank { name: "v", units: 8, unit_bytes: 4 }],
    classes: &[
        class("word", 0, 1, Graph::Linear),
        class("pair", 0, 2, Graph::Linear),
        class("lane", 1, 1, Graph::Logical),
    ],
    modifiers: &[Field::new("neg", 0, 1)],
    ..*Isa::GENERIC
};

/// Uses every construct of the format. Stored files must keep opening, so it is never edited.
const VERSION_1: &str = include_str!("version1.lir");

pub fn function(body: &str) -> lanec_ir::Result<Program> {
    parse(&format!("lir 1\nfunction @f(i32, i1) {{\nentry:\n%x:i32, %c:i1 = params\n{body}\n}}"), &[])
}

#[test]
fn version_1_round_trips() {
    assert_eq!(parse(VERSION_1, &[&TOY]).unwrap().to_string(), VERSION_1);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let saved = format!("\u{feff}; a comment\n{}", VERSION_1.replace("  ", "\t").replace('\n', " ; why\r\n"));
    assert_eq!(parse(saved.trim_end(), &[&TOY]).unwrap().to_string(), VERSION_1);
}

#[test]
fn damaged_text_never_panics() {
    let mut refused = 0;
    for at in 0..VERSION_1.len() {
        let (head, tail) = VERSION_1.split_at(at);
        for damaged in [head.to_owned(), format!("{head}{}", &tail[1..]), format!("{head}9{tail}")] {
            refused += usize::from(parse(&damaged, &[&TOY]).map(|program| program.to_string()).is_err());
        }
    }
    assert!(refused > VERSION_1.len() * 2);
}

#[test]
fn broken_rules_are_named() {
    let diamond = "branch %c, a, b\na:\n%y:i32 = add %x, 1:i32\njump b\nb:\n";
    let cases = [
        ("%y:i32 = add %x, %z\nreturn".into(), "`%z` is not defined"),
        ("%y:i32 = add %x, %c\nreturn".into(), "type mismatch"),
        ("%y:i32 = add %x\nreturn".into(), "wrong number of operands"),
        ("%y:i8 = zext %x\nreturn".into(), "type mismatch"),
        ("%y:i8 = add 256:i8, 1:i8\nreturn".into(), "does not fit in i8"),
        ("%y:i32 = add[fast] %x, %x\nreturn".into(), "`fast` is unknown"),
        ("%x:i32 = add 1:i32, 1:i32\nreturn".into(), "defined twice"),
        ("%y:i32 = add %x, %x".into(), "does not end in a terminator"),
        ("return\nreturn".into(), "cannot stand here"),
        ("return %x".into(), "type mismatch"),
        ("jump entry".into(), "no branch leads to"),
        ("return\nlost:\nreturn".into(), "after none of its predecessors"),
        (format!("{diamond}%z:i32 = add %y, %y\nreturn"), "not defined on every path"),
        // P1: phis come first. P3: one input for each predecessor, and for nothing else.
        (format!("{diamond}trap\n%z:i32 = phi entry: %x, a: %y\nreturn"), "comes before all other"),
        (format!("{diamond}%z:i32 = phi a: %y\nreturn"), "lacks an input"),
        (format!("{diamond}%z:i32 = phi entry: %x, a: %y, b: %y\nreturn"), "no predecessor"),
        (format!("{diamond}%z:i32 = phi entry: %x, a: %y, a: %x\nreturn"), "two different inputs"),
    ];
    for (body, expected) in cases as [(String, _); _] {
        let error = function(&body).expect_err(&body);
        assert!(error.to_string().contains(expected), "{body}: {error}");
        assert!(error.origin().offset().is_some(), "{body}");
    }
}

#[test]
fn a_later_version_is_refused() {
    assert!(parse("lir 2\n", &[]).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn a_narrow_float_is_rounded_once() {
    use lanec_ir::{Operand, Type};
    // Each is a hair above the middle between 1 and the next number.
    for (ty, middle, next) in [(Type::F16, 1.0 / 2048.0, 0x3c01), (Type::BF16, 1.0 / 256.0, 0x3f81)] {
        assert_eq!(Operand::float(ty, 1.0 + middle + f64::EPSILON).as_const(), Some(next));
    }
}
