//! Runs one seed of the fault simulator for many virtual hours, and checks that memory stays flat
//! and that the slots stay bounded. Usage: `soak [SEED] [HOURS]`.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    process::ExitCode,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use revenant_sim::Simulation;

const SEED: u64 = 0;
/// Memory rises and falls with the churn, so an hour's figure is the mean of one sample a minute.
const MINUTE: Duration = Duration::from_secs(60);
/// How far the last quarter of the run may be above the second.
const GROWTH_MAX: f64 = 1.1;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `pointer` came from `System.alloc` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn argument(position: usize, name: &str, default: u64) -> Result<u64, String> {
    let Some(text) = std::env::args().nth(position) else { return Ok(default) };
    text.parse().map_err(|_| format!("{name} must be a whole number, not `{text}`"))
}

fn soak(seed: u64, hours: u64) -> Result<(), Box<dyn std::error::Error>> {
    let (mut simulation, mut means) = (Simulation::new(seed), Vec::new());
    println!("hour     frames  mean KiB  slots");
    for hour in 1..=hours {
        let mut sum = 0;
        for _ in 0..60 {
            simulation.churn(MINUTE).map_err(|failure| failure.violation)?;
            sum += LIVE_BYTES.load(Relaxed);
        }
        let mean = sum as f64 / 60.0 / 1024.0;
        means.push(mean);
        println!("{hour:4} {:10} {mean:9.0} {:6}", simulation.summary().frames, simulation.slots());
    }
    simulation.heal().map_err(|failure| failure.violation)?;
    for (name, count) in simulation.summary().reached.iter().filter(|(_, count)| *count > 0) {
        println!("{count:10} {name}");
    }
    let quarter = means.len() / 4;
    let total = |from: usize| means[from..from + quarter].iter().sum::<f64>();
    let growth = total(means.len() - quarter) / total(quarter);
    println!("the last quarter has {growth:.3} times the memory of the second");
    if growth <= GROWTH_MAX { Ok(()) } else { Err("memory is not flat".into()) }
}

fn main() -> ExitCode {
    let (result, code) = match (argument(1, "SEED", SEED), argument(2, "HOURS", 24)) {
        (Ok(seed), Ok(hours @ 4..)) => (soak(seed, hours).map_err(|error| error.to_string()), 1),
        (Ok(_), Ok(_)) => (Err("HOURS must be at least 4, to compare quarters".to_owned()), 2),
        (Err(error), _) | (_, Err(error)) => (Err(error), 2),
    };
    result.inspect_err(|error| eprintln!("{error}")).map_or(code.into(), |()| ExitCode::SUCCESS)
}
