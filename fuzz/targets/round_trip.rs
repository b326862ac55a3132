//! Printing and parsing `.lir` after any pass.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::round_trip(data));
