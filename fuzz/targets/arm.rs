//! Generated functions with vector loops on QEMU, against the interpreter.

#![no_main]

use lanec::check::{Family, fuzz};

libfuzzer_sys::fuzz_target!(|data: &[u8]| fuzz::whole_pipeline(data, Family::Arm));
