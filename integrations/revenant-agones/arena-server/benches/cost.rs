//! What a match costs: the CPU time and peak memory of the server's process while bots play on it.
//! It reads `/proc`, so it needs Linux.

#[path = "../tests/common/mod.rs"]
mod common;

use std::{
    fs,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use common::{Bots, Pod, until};
use revenant_agones::StandIn;

const WARM_UP: Duration = Duration::from_secs(5);
const MEASURED: Duration = Duration::from_secs(20);

fn main() -> anyhow::Result<()> {
    println!("| Players | CPU, millicores | Peak memory, MiB |\n|---|---|---|");
    for players in [0, 2, 8, 16, 32] {
        let pod = Pod::start(StandIn::start()?, &["--seats", "32"]);
        let (id, mut bots) = (pod.process.id(), pod.fill(players));
        play(&mut bots, WARM_UP);
        let (before, start) = (cpu_time(id)?, Instant::now());
        play(&mut bots, MEASURED);
        let cores = (cpu_time(id)? - before).div_duration_f64(start.elapsed());
        ensure!(bots.errors.is_empty(), "a bot failed: {:?}", bots.errors);
        println!("| {players} | {:.0} | {:.1} |", cores * 1000.0, peak_kib(id)? / 1024.0);
    }
    Ok(())
}

fn play(bots: &mut Bots, time: Duration) {
    let start = Instant::now();
    until(|| {
        bots.play();
        start.elapsed() >= time
    });
}

/// The time that a process's threads have run, in user space and in the kernel.
fn cpu_time(process: u32) -> anyhow::Result<Duration> {
    let mut total = Duration::ZERO;
    for thread in fs::read_dir(format!("/proc/{process}/task"))? {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        total += Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?);
    }
    Ok(total)
}

fn peak_kib(process: u32) -> anyhow::Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(peak.trim().trim_end_matches(" kB").parse()?)
}
