//! Running other programs.

use serde_json::Value;
use std::{
    env,
    error::Error,
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
};

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// A program has failed, and has said why.
#[derive(Debug, thiserror::Error)]
#[error("`{program}` failed")]
struct Failed {
    program: String,
    status: u8,
}

/// The exit status for `error`: that of the program that failed, if one did.
pub fn report(error: Box<dyn Error>) -> ExitCode {
    if let Some(failed) = error.downcast_ref::<Failed>() {
        return failed.status.into();
    }
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(workspace()).arg(subcommand);
    command
}

pub fn run(command: &mut Command) -> Result {
    output(command.stdout(Stdio::inherit()).stderr(Stdio::inherit())).map(drop)
}

/// What `command` writes to its standard output and its standard error, where those are not redirected.
pub fn output(command: &mut Command) -> Result<(String, String)> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run `{program}`: {error}"))?;
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !output.status.success() {
        eprint!("{errors}");
        return Err(Failed { program, status: output.status.code().unwrap_or(1) as u8 }.into());
    }
    Ok((out, errors))
}

/// Builds one program of the `lanec` package with optimisation, and gives its path.
pub fn build(kind: &str, name: &str) -> Result<PathBuf> {
    build_in("lanec", kind, name)
}

pub fn build_in(package: &str, kind: &str, name: &str) -> Result<PathBuf> {
    let arguments = ["--release", "--package", package, kind, name, "--message-format", "json-render-diagnostics"];
    let (messages, _) = output(cargo("build").args(arguments).stderr(Stdio::inherit()))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut programs = messages.filter(|message| message["target"]["name"] == name);
    Ok(programs
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .ok_or("cargo built no program")?)
}
