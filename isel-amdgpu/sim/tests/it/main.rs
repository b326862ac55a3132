//! Runs small kernels that the opcode table's encoder builds.

mod arithmetic;
mod bad_input;
mod cost;
mod faults;
mod harness;
mod lanes;
mod memory;
