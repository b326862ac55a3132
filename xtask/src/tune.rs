//! `cargo xtask tune`: a build of lanec that is guided by a profile of its own runs.

use crate::shell::{self, Result, cargo, run};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Inputs like those that it will compile. LLVM IR names its processor
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The processor for SPIR-V inputs, which name none
    #[arg(long, default_value = "gfx1100")]
    target: String,
    /// The tool that merges profiles, of the same LLVM as `rustc -vV` names
    #[arg(long, default_value = "llvm-profdata-22")]
    profdata: PathBuf,
}

pub fn build(arguments: &Arguments) -> Result {
    shell::output(Command::new(&arguments.profdata).arg("--version"))?;
    let folder = shell::workspace().join("target/tuned");
    let runs = tempfile::tempdir()?;
    let counting = build_with(&folder.join("counting"), "-Cprofile-generate")?;
    let mut compiled = 0;
    for input in &arguments.inputs {
        let mut command = Command::new(&counting);
        command.arg("compile").arg(input).args(["-j", "1", "-o", "-"]).stdout(Stdio::null());
        if input.extension().is_some_and(|extension| extension == "spv") {
            command.args(["--target", &arguments.target]);
        }
        // With `%m`, each run adds to one file.
        compiled += usize::from(command.env("LLVM_PROFILE_FILE", runs.path().join("%m.profraw")).status()?.success());
    }
    if compiled == 0 {
        return Err("none of the inputs compiles".into());
    }
    let profile = folder.join("lanec.profdata");
    run(Command::new(&arguments.profdata).args(["merge", "-o"]).arg(&profile).arg(runs.path()))?;
    let tuned = build_with(&folder.join("guided"), &format!("-Cprofile-use={}", profile.display()))?;
    let program = folder.join(tuned.file_name().expect("a program has a name"));
    fs::copy(tuned, &program)?;
    println!("{}, tuned on {compiled} of {} inputs", program.display(), arguments.inputs.len());
    Ok(())
}

/// Builds the program in `folder` with one more flag for rustc, which build scripts and macros do not get.
fn build_with(folder: &Path, flag: &str) -> Result<PathBuf> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let (host, _) = shell::output(Command::new(rustc).args(["--print", "host-tuple"]))?;
    let mut command = cargo("build");
    command.args(["--target", host.trim(), "--target-dir"]).arg(folder).env("CARGO_ENCODED_RUSTFLAGS", flag);
    shell::program_of(&mut command, "lanec", "--bin", "lanec")
}
