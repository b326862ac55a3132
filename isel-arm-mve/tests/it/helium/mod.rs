//! Tests of Helium: each rule, each pass alone, and random loops on the board.

mod allocation;
mod arena;
mod passes;
mod rows;
mod scalar_loops;
mod vector_loops;
