//! The code for small functions, which shows that each pattern is still matched. `UPDATE_EXPECT=1` refreshes it.

use lanec::{Emit, Options};

use crate::board::{assembly, compile, options};

const INPUT: &str = include_str!("../selection.ll");

#[test]
fn patterns() {
    let text = assembly(INPUT, &options());
    let is_code = |line: &&str| !line.is_empty() && (!line.starts_with("\t.") || line.contains("byte"));
    let code: String = text.lines().filter(is_code).flat_map(|line| [line, "\n"]).collect();
    expect_test::expect_file!["../selection.s"].assert_eq(&code);
}

/// Every pass keeps its state in the function, so stopping after any and going on from the text changes nothing.
#[test]
fn passes_resume_from_text() {
    let whole = compile(INPUT, &options());
    let names: Vec<&str> = lanec::passes(Some("cortex-m55")).unwrap().iter().map(|pass| pass.name).collect();
    let first = names.iter().position(|&name| name == "select").unwrap();
    for split in first + 1..names.len() {
        let only = |names: &[&str]| lanec::Pipeline::default().only(names.iter().copied());
        let stopped = Options { emit: Emit::Ir, pipeline: only(&names[..split]), ..options() };
        let text = String::from_utf8(compile(INPUT, &stopped)).unwrap();
        let resumed = compile(&text, &Options { pipeline: only(&names[split..]), ..options() });
        assert!(resumed == whole, "resuming at {}", names[split]);
    }
}

#[test]
fn names_keep_their_spelling() {
    let text = assembly(r#"@"\C3\A9'\22 x" = global i32 1"#, &options());
    assert!(text.contains(r#""é'\" x":"#), "{text}");
}

#[test]
fn lanes_of_a_constant_straddle_words() {
    let text = assembly("define <4 x i24> @f() {\n  ret <4 x i24> splat (i24 5)\n}", &options());
    assert!(text.contains("#1280"), "the last word is 0x500:\n{text}");
}
