//! `cargo xtask pipeline`.

use crate::shell::{self, Result};
use serde_json::Value;
use std::{
    fs,
    path::PathBuf,
    process::{Command, Stdio},
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// LLVM IR, SPIR-V or .lir
    input: PathBuf,
    /// Any options of `lanec compile`, such as --target, --print-after, --html or -o
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    options: Vec<String>,
}

impl Arguments {
    /// The value that the user gave the option with one of these names.
    fn value_of(&self, names: &[&str]) -> Option<PathBuf> {
        let apart = self.options.windows(2).find(|pair| names.contains(&pair[0].as_str())).map(|pair| pair[1].as_str());
        let joined =
            || self.options.iter().find_map(|option| option.split_once('=').filter(|(name, _)| names.contains(name)));
        apart.or_else(|| Some(joined()?.1)).map(PathBuf::from)
    }
}

pub fn show(arguments: &Arguments) -> Result {
    let (mut lanec, scratch) = (Command::new(shell::build("--bin", "lanec")?), tempfile::tempdir()?);
    lanec.arg("compile").arg(&arguments.input).args(&arguments.options).stdin(Stdio::inherit());
    if !arguments.options.iter().any(|option| option == "--time-passes") {
        lanec.arg("--time-passes");
    }
    let [_, statistics] = [&["--output", "-o"][..], &["--stats"]].map(|names| {
        arguments.value_of(names).unwrap_or_else(|| {
            let path = scratch.path().join(names[0]);
            lanec.arg(names[0]).arg(&path);
            path
        })
    });
    shell::run(&mut lanec)?;
    let statistics: Value =
        fs::read(statistics).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    statistics["functions"].as_array().into_iter().flatten().for_each(print_figures);
    Ok(())
}

/// Like the table of passes, the figures go to standard error, which leaves standard output to `-o -`.
fn print_figures(function: &Value) {
    eprintln!("\n{}", function["name"].as_str().unwrap_or_default());
    for (name, figure) in function.as_object().into_iter().flatten().filter(|(name, _)| *name != "name") {
        match figure {
            Value::Number(number) => eprintln!("  {name:<24}{:>10}", number.to_string()),
            Value::String(text) => eprintln!("  {name:<24}{text:>10}"),
            Value::Array(remarks) => {
                remarks.iter().filter_map(Value::as_str).for_each(|remark| eprintln!("  {remark}"))
            }
            _ => {}
        }
    }
}
