//! Legalising and the GPU passes, checked against the interpreter.

mod control;
mod examples;
mod legalise;
mod targets;

use lanec_ir::{Declaration, Function, Module, Result, text::Program, verify};

/// How many times the usual number of inputs to try: `LANEC_TEST_EFFORT`, or 1.
fn effort() -> usize {
    std::env::var("LANEC_TEST_EFFORT").map_or(1, |effort| effort.parse().expect("the effort is a number"))
}

fn declaration<'a>(module: &'a Module, func: &Function) -> &'a Declaration {
    module[func.symbol].as_function().expect("a body belongs to a function")
}

/// What `pass` makes of each function, verified.
fn transformed(program: &Program, mut pass: impl FnMut(&mut Function, &Declaration) -> Result<()>) -> Result<Program> {
    let mut program = program.clone();
    for func in &mut program.functions {
        pass(func, declaration(&program.module, func))?;
        verify(func, &program.module)?;
    }
    Ok(program)
}

/// Runs `check` on each input, and fails with all that went wrong.
fn check_each<T: std::fmt::Display>(inputs: impl IntoIterator<Item = T>, check: impl Fn(&T) -> Result<()>) {
    let failure = |input: T| match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&input))) {
        Ok(outcome) => outcome.err().map(|error| format!("{input}: {error}")),
        Err(_) => Some(format!("{input}: panic")),
    };
    let failures: Vec<String> = inputs.into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
