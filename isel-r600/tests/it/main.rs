//! Kernels and shaders are compiled from LLVM IR for each processor, and run on the simulator with all its rules on.

mod abi;
mod beyond_llc;
mod control;
mod expansion;
mod generated;
mod packing;
mod support;
