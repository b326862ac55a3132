//! Launch files in, results out.

use lanec_launch::{Access, Argument, Launch, Memory, Outcome, Steps};

fn with_args(args: &str) -> String {
    format!(r#"{{"kernel": "k", "groups": [2, 3, 1], "group_size": [4, 1, 1], "args": [{args}]}}"#)
}

#[test]
fn values_survive_a_round_trip() {
    for (element, values, hex) in [
        ("i8", "[-128,127]", "807f"),
        ("u64", "[18446744073709551615]", "ffffffffffffffff"),
        ("f16", "[1.5,-0.0]", "003e0080"),
        ("bf16", "[1.0]", "803f"),
        ("f32", r#"[0.1,"-inf","NaN"]"#, "cdcccc3d000080ff0000c07f"),
        ("f64", "[0.1]", "9a9999999999b93f"),
    ] {
        let launch = Launch::parse(&with_args(&format!(r#"{{"buffer": "{element}", "values": {values}}}"#))).unwrap();
        let mut memory = Memory::new(0);
        let addresses = memory.map_buffers(&launch);
        let outcome = Outcome { args: memory.into_buffers(&launch, &addresses), instructions: 1, cycles: Some(2) };
        let expected = format!(r#"{{"args":[{{"hex":"{hex}","values":{values}}}],"instructions":1,"cycles":2}}"#);
        assert_eq!(outcome.to_json(), expected);
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let clean = with_args(r#"null, {"local": 5}, {"local": 8}"#);
    let launch = Launch::parse(&format!("\u{feff}{}\r\n", clean.replace(", ", ",\r\n"))).unwrap();
    assert_eq!(launch, Launch::parse(&clean).unwrap());
    assert_eq!((launch.work_dim, &launch.args[0]), (2, &Argument::Null));
    assert_eq!(launch.local_layout(4), (vec![None, Some(16), Some(32)], 40));
}

#[test]
fn errors_name_the_place_and_the_cause() {
    for (text, expected) in [
        (with_args(r#"{"buffer": "u8", "values": [1, 256]}"#), "args[0]: values[1] is no u8"),
        (with_args(r#"null, {"value": "i32", "hex": "0000"}"#), "args[1]: 2 bytes are not a whole number"),
        (with_args(r#"{"buffer": "u8", "hex": "0g"}"#), "args[0]: hex: Invalid character 'g'"),
        (with_args(r#"{"buffer": "u64", "zeros": 9999999999999999999}"#), "at most 1073741824 bytes"),
        (with_args(r#"{"buffer": "u8"}"#), "exactly one of `values`"),
        (with_args(r#"{"buffer": "u8", "local": 4}"#), "exactly one of `buffer`"),
        (with_args(r#"{"local": 4294967295}, {"local": 4}"#), "total at most 65536 bytes"),
        (with_args("\n{\"bufer\": \"u8\"}"), "at line 2 column"),
        (with_args("").replace("[4, 1, 1]", "[1025, 1, 1]"), "group_size: a group has 1 to 1024"),
        (with_args("").replace("[2, 3, 1]", "[2, 0, 1]"), "groups: each dimension"),
        (with_args(&format!(r#"{{"buffer": "u8", "values": {}"#, "[".repeat(10_000))), "recursion limit"),
    ] {
        let message = Launch::parse(&text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn memory_refuses_stray_accesses_and_stores_to_constants() {
    let mut memory = Memory::new(0x1_0000);
    let table = memory.map("the table", vec![1, 2, 3, 4], Access::ReadOnly);
    assert_eq!(memory.bytes(table + 2, 2).unwrap(), [3, 4]);
    let message = memory.bytes(table + 2, 4).unwrap_err().to_string();
    assert!(message.ends_with("at offset 2 of the table, which has 4 bytes"), "{message}");
    assert!(memory.bytes(table - 1, 1).is_err() && memory.bytes(u64::MAX, usize::MAX).is_err());
    assert!(memory.bytes_mut(table, 1).unwrap_err().to_string().contains("read-only"));
}

#[test]
fn steps_run_out() {
    let mut steps = Steps::new(3);
    assert!(steps.take(3).is_ok() && steps.take(1).is_err());
}
