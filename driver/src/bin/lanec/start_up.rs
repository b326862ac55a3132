//! Starting quickly. A run lasts a few milliseconds, so page faults and shared libraries count.

// The unwinder, linked in. With `pow` below, only the C library is left to load, which saves a twentieth of a run.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// The one function of the maths library that the program needs, for its progress bar.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "spares loading a library")]
// SAFETY: it has the signature and the meaning of the function whose place it takes.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}

/// Makes the heap grow once, by far more than is mostly used, and asks for huge pages there. Memory that is never
/// touched costs nothing, and if any step fails the heap works as before.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "saves a fifth of a typical run")]
pub fn use_huge_pages() {
    use std::{hint::black_box, mem};

    const HUGE_PAGE: usize = 2 << 20;
    /// More than the heap has to spare at the start.
    const MORE_THAN_FREE: usize = 256 << 10;
    const RESERVE: i32 = 256 << 20;
    /// The most that glibc lets the heap serve in one piece.
    const LARGEST_BLOCK: i32 = 32 << 20;

    // SAFETY: these only change the allocator's thresholds, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, RESERVE);
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
    }
    let mut filler = black_box(Vec::<u8>::with_capacity(MORE_THAN_FREE));
    let end = filler.as_mut_ptr().wrapping_add(MORE_THAN_FREE);
    let gap = end.align_offset(HUGE_PAGE);
    // SAFETY: this advice changes no contents, and is refused for addresses that are not mapped.
    unsafe { libc::madvise(end.wrapping_add(gap).cast(), RESERVE as usize - HUGE_PAGE, libc::MADV_HUGEPAGE) };
    // What lies before the first huge page is given up, untouched.
    mem::forget((filler, black_box(Vec::<u8>::with_capacity(gap))));
}

/// Other systems are left as they are.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
