//! Tests of Helium: each rule, each pass alone, and random loops on the board.

mod allocation;
mod arena;
mod idioms;
mod passes;
mod passing;
mod rows;
mod scalar_loops;
mod vector_loops;

/// The assembly of the function `name` in `text`.
fn code_of<'a>(text: &'a str, name: &str) -> &'a str {
    let (_, code) = text.split_once(&format!("\n{name}:")).unwrap();
    code.split_once(".size").unwrap().0
}
