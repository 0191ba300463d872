//! Times large Predicted state on its way to a playing Owner, over real QUIC on narrow links.
//!
//! It must arrive within 2 s plus 1.5 times its size over the link's rate, while presses count. The
//! exit status is a failure if any case misses that. `arrival BYTES BITS_PER_SECOND` runs one case.

#[path = "../tests/quic/large_state/trial.rs"]
mod trial;

use std::env;
use std::error::Error;
use std::time::Duration;

/// Bytes, and bits a second.
const CASES: [(usize, u64); 4] =
    [(12_000, 256_000), (60_000, 256_000), (12_000, 1_000_000), (250_000, 1_000_000)];
const PRESSES_COUNTED_PERCENT_MIN: u64 = 95;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let cases = match &arguments[..] {
        [] => CASES.to_vec(),
        [size, rate] => vec![(size.parse()?, rate.parse::<u64>()?.max(1))],
        _ => return Err("usage: arrival [BYTES BITS_PER_SECOND]".into()),
    };
    let missed = cases.into_iter().filter(|&(size, rate)| !meets_bound(size, rate)).count();
    if missed > 0 {
        return Err(format!("cases that missed their bound: {missed}").into());
    }
    Ok(())
}

/// Runs one case and prints its line.
fn meets_bound(size: usize, bits_per_second: u64) -> bool {
    let case = format!("{size} bytes at {} kbit/s", bits_per_second / 1000);
    let arrival = match trial::run(size, bits_per_second) {
        Ok(arrival) => arrival,
        Err(error) => {
            println!("MISSED {case}: {error}");
            return false;
        }
    };
    let bound = Duration::from_secs_f64(2.0 + 1.5 * 8.0 * size as f64 / bits_per_second as f64);
    let is_met = arrival.time <= bound
        && 100 * arrival.presses_counted >= PRESSES_COUNTED_PERCENT_MIN * arrival.presses_made;
    println!(
        "{} {case}: {:.2?} of {bound:.2?} allowed, {} of {} presses counted, {} extra bytes",
        if is_met { "ok    " } else { "MISSED" },
        arrival.time,
        arrival.presses_counted,
        arrival.presses_made,
        arrival.extra_bytes,
    );
    is_met
}
