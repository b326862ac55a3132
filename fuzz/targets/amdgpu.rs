//! Generated kernels on the AMDGPU simulator, against the interpreter.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::amdgpu(data));
