//! Encoding and decoding with each of the three opcode tables.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::encodings(data));
