//! Generated kernels on the R600 simulator, against the interpreter.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::r600(data));
