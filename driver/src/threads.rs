//! Sharing jobs out among threads.

use std::{
    iter, panic,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Calls `work` on each of `jobs`, with a thread for each of `workers`, and gives the results in the order of the jobs.
///
/// Jobs start in order, so put the longest first. The first worker runs on the calling thread. To compile many modules
/// at once, let each worker be a [`Compiler`](crate::Compiler).
///
/// # Panics
///
/// If there is no worker, or if `work` panics.
pub fn share_out<W: Send, J: Sync, T: Send>(
    workers: &mut [W],
    jobs: &[J],
    work: impl Fn(&mut W, &J) -> T + Sync,
) -> Vec<T> {
    let (own, others) = workers.split_first_mut().expect("there is a worker");
    let taken = AtomicUsize::new(0);
    let take_jobs = |worker: &mut W| {
        let places = iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        places.map_while(|place| Some((place, work(worker, jobs.get(place)?)))).collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If the system grants fewer threads, those that there are do all of the work.
        let spawn = |worker| thread::Builder::new().spawn_scoped(scope, || take_jobs(worker)).ok();
        let threads: Vec<_> = others.iter_mut().map_while(spawn).collect();
        let mut results = take_jobs(own);
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        results
    });
    results.sort_unstable_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}
