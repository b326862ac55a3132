//! Any bytes as LLVM IR, SPIR-V or `.lir`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::compile(data));
