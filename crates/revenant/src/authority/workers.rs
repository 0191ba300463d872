//! Work that is done for each Owner apart, and so can be spread over threads.

/// Splits `items` into runs, in order, and gives each run to a worker of its own.
pub(crate) fn spread<T: Send, W: Send + Default>(
    items: &mut [T],
    workers: &mut Vec<W>,
    work: impl Fn(&mut W, &mut [T]) + Sync,
) {
    let threads = threads(items.len());
    if workers.len() < threads {
        workers.resize_with(threads, W::default);
    }
    #[cfg(feature = "parallel")]
    if threads > 1 {
        use rayon::prelude::*;
        let runs = items.par_chunks_mut(items.len().div_ceil(threads));
        runs.zip(workers).for_each(|(run, worker)| work(worker, run));
        return;
    }
    work(&mut workers[0], items);
}

#[cfg(feature = "parallel")]
pub(crate) fn threads(items: usize) -> usize {
    /// With fewer Owners to a thread, waking it costs more than it saves.
    const ITEMS_MIN: usize = 8;
    rayon::current_num_threads().min(items / ITEMS_MIN).max(1)
}

#[cfg(not(feature = "parallel"))]
pub(crate) fn threads(_items: usize) -> usize {
    1
}
