//! The allocator on random functions and register files, against its checker.

#![no_main]

use libfuzzer_sys::arbitrary::Unstructured;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // An error only says that the bytes ran out.
    let _ = lanec_regalloc::fuzz::allocate(&mut Unstructured::new(data));
});
