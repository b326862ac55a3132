//! Any bytes as SPIR-V.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::spirv(data));
libfuzzer_sys::fuzz_mutator!(|data, size, limit, seed| lanec_fuzz::mutate(data, size, limit, seed));
