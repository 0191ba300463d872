//! How cost grows with the size of a job: each at one size, and at ten times that.

#[path = "../../../crates/revenant/tests/scale/growth/jobs.rs"]
mod jobs;

use meter::{Line, selected, timed};

const REPEATS: usize = 3;

fn measure(name: &str, job: fn(u32), size: u32) {
    if !selected("workload", name) {
        return;
    }
    let best_us = |size: u32| (0..REPEATS).map(|_| timed(|| job(size)).1).fold(f64::MAX, f64::min);
    let (small_us, large_us) = (best_us(size), best_us(10 * size));
    Line::new("revenant", "growth", name)
        .raw("size", size)
        .num("us", small_us)
        .num("tenfold_us", large_us)
        .num("ratio", large_us / small_us)
        // A job panics if its result is wrong.
        .raw("correct", true)
        .print();
}

fn main() {
    measure("orphans", jobs::orphans, 10_000);
    measure("chain", jobs::chain, 1_000);
    measure("volleys", jobs::volleys, 200);
    measure("scattered-ids", jobs::scattered_ids, 16_000);
}
