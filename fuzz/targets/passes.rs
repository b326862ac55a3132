//! The generic passes in random orders, against the interpreter.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::passes(data));
