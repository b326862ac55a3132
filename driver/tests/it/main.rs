//! Tests of the library and of the `lanec` program.

mod bad_input;
#[cfg(feature = "check")]
mod checks;
mod command_line;
mod folder;
mod library;
mod manual;

const SAXPY: &str = include_str!("../../../examples/saxpy.ll");
const SAXPY_R600: &str = include_str!("../../../examples/saxpy-r600.ll");
const DOT: &str = include_str!("../../../examples/dot.ll");
