//! What the fuzz targets that read files share.

/// Changes the first `size` bytes of `data`, and gives their new number, which is at most `limit`.
///
/// It takes turns with libFuzzer's own changes, which know what the reader compares but not what a word or a line is.
pub fn mutate(data: &mut [u8], size: usize, limit: usize, seed: u32) -> usize {
    if seed.is_multiple_of(2) {
        return libfuzzer_sys::fuzzer_mutate(data, size, limit);
    }
    let changed = lanec::check::fuzz::mutate(&data[..size], seed.into());
    let size = changed.len().min(limit);
    data[..size].copy_from_slice(&changed[..size]);
    size
}
