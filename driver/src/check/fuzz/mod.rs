//! The fuzz targets. Each takes any bytes, and panics if it finds a fault.
//!
//! Some read the bytes as the decisions that make a program, some as machine words, and some as a file. For the
//! last kind, [`mutate`] makes changes that get past the first syntax check.

mod encodings;
mod files;
mod mutate;
mod programs;

pub use encodings::encodings;
pub use files::{assembly, bitcode, launch, lir, llvm_text, object, spirv};
pub use mutate::mutate;
pub use programs::{Trial, passes, round_trip, whole_pipeline};
