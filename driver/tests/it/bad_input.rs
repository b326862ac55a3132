//! Inputs that once made a pass panic, and outputs that cannot be written.

use lanec::{Compiler, Error, Options};
use std::process::{Command, Stdio};

/// Each case of `refused.txt` starts with `=== processor: part of the message`.
#[test]
fn each_is_refused_with_its_cause() {
    for case in include_str!("refused.txt").split("=== ").skip(1) {
        let (heading, input) = case.split_once('\n').unwrap();
        let (processor, cause) = heading.split_once(": ").unwrap();
        let options = Options { verify_each: true, ..Options::for_target(processor) };
        match Compiler::default().compile(input.as_bytes(), &options) {
            Err(Error::Input(error)) => assert!(error.to_string().contains(cause), "{heading}: {error}"),
            other => panic!("{heading}: {:?}", other.err()),
        }
    }
}

#[test]
fn a_closed_pipe_is_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_lanec"));
    command.args(["compile", "../examples/saxpy.ll", "-o", "-"]).stdout(writer).stderr(Stdio::piped());
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
}

/// A limit of no bytes on files stands in for a full disk.
#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saxpy.o");
    std::fs::write(&path, "old").unwrap();
    let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" compile ../examples/saxpy.ll -o \"$1\"";
    let output = Command::new("sh").args(["-c", script, env!("CARGO_BIN_EXE_lanec")]).arg(&path).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
