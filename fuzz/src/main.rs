//! libFuzzer on the target that `TARGET` names. `run.sh` builds and drives it.
//!
//! With `SOW=DIRECTORY` it first writes the target's seeds and corpus there. With `KEEP=DIRECTORY` it makes a new corpus of
//! the inputs there, and exits. Without a target it lists them.

#![no_main]

use std::{env, fs, io, path::Path, process, sync::LazyLock};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use revenant_fuzz::{TARGETS, Target, corpus, mutate_script};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let Ok(name) = env::var("TARGET") else {
        for target in &TARGETS {
            println!("{}", target.name);
        }
        process::exit(0);
    };
    Target::named(&name).unwrap_or_else(|| panic!("there is no target {name}"))
});

fn sow(target: &Target, directory: &Path) -> io::Result<()> {
    let inputs = (target.seeds)().into_iter().chain(corpus::read(target).unwrap_or_default());
    for (number, input) in inputs.enumerate() {
        fs::write(directory.join(format!("seed-{number}")), input)?;
    }
    Ok(())
}

fn keep(target: &Target, directory: &Path) -> io::Result<()> {
    let inputs = fs::read_dir(directory)?.map(|entry| fs::read(entry?.path()));
    corpus::keep(target, inputs.collect::<io::Result<_>>()?)
}

fn prepare(target: &Target) {
    if let Some(directory) = env::var_os("SOW") {
        sow(target, directory.as_ref()).expect("the seeds can be written");
    }
    if let Some(directory) = env::var_os("KEEP") {
        keep(target, directory.as_ref()).expect("the corpus can be written");
        process::exit(0);
    }
}

fuzz_target!(init: prepare(&TARGET), |bytes: &[u8]| (TARGET.read)(bytes));

fuzz_mutator!(|data: &mut [u8], size: usize, size_max: usize, seed: u32| {
    if TARGET.is_script {
        mutate_script(data, size, size_max, seed, fuzzer_mutate)
    } else {
        fuzzer_mutate(data, size, size_max)
    }
});
