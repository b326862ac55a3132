//! A user's working folder.

use serde_json::Value;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};
use tempfile::TempDir;

const LANEC: &str = env!("CARGO_BIN_EXE_lanec");

/// A folder with a copy of the examples.
pub struct Folder(pub TempDir);

/// Cargo leaves the shared library beside this test, if it tests the whole workspace.
pub fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("liblanec_capi.so")
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten().filter(|entry| entry.file_name() != "build") {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { fs::copy(from, to).map(drop).unwrap() }
    }
}

fn texts(output: Output) -> (i32, String, String) {
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    (output.status.code().unwrap(), out, errors)
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        copy(Path::new("../examples"), &folder.0.path().join("examples"));
        folder
    }

    pub fn write(&self, name: &str, contents: &str) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.path().join(name)).unwrap()).into_owned()
    }

    /// Runs a command line without quotes, and gives its status, standard output and standard error.
    pub fn run(&self, line: &str) -> (i32, String, String) {
        let mut words = line.split_whitespace();
        let program = words.next().map(|name| if name == "lanec" { LANEC } else { name });
        texts(Command::new(program.unwrap()).args(words).current_dir(&self.0).env_remove("RUST_LOG").output().unwrap())
    }

    pub fn succeed(&self, line: &str) -> String {
        let (status, out, errors) = self.run(line);
        assert_eq!(status, 0, "{line}: {errors}");
        out
    }

    /// Runs shell commands that must all succeed, with `lanec` on the path, and gives their standard output and error.
    pub fn script(&self, script: &str) -> (String, String) {
        let path = format!("{}:{}", Path::new(LANEC).parent().unwrap().display(), env::var("PATH").unwrap());
        let mut shell = Command::new("timeout");
        shell.args(["100", "sh", "-ec", script]).env("PATH", path).current_dir(&self.0).env_remove("RUST_LOG");
        shell.env("LANEC_LIBRARY", library());
        let (status, out, errors) = texts(shell.output().unwrap());
        assert_eq!(status, 0, "{script}{errors}");
        (out, errors)
    }

    /// The numbers that a launch leaves in the argument at `index`.
    pub fn results(&self, line: &str, index: usize) -> Value {
        serde_json::from_str::<Value>(&self.succeed(line)).unwrap()["args"][index]["values"].take()
    }
}
