//! Any text as inline and module-level assembly for Arm.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::assembly(data));
libfuzzer_sys::fuzz_mutator!(|data, size, limit, seed| lanec_fuzz::mutate(data, size, limit, seed));
