//! Any bytes as LLVM's bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::bitcode(data));
libfuzzer_sys::fuzz_mutator!(|data, size, limit, seed| lanec_fuzz::mutate(data, size, limit, seed));
