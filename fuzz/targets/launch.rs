//! Any text as a launch file.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| lanec::check::fuzz::launch(data));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, limit: usize, seed: u32| {
    lanec_fuzz::mutate(data, size, limit, seed)
});
