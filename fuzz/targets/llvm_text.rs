//! Any text as LLVM IR.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::llvm_text(data));
libfuzzer_sys::fuzz_mutator!(|data, size, limit, seed| lanec_fuzz::mutate(data, size, limit, seed));
