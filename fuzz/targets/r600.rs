//! Generated kernels on the R600 simulator, against the interpreter.

#![no_main]

use lanec::check::{Family, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| fuzz::whole_pipeline(data, Family::R600));
