//! The inputs that are kept from a search: one file for each target, with each input behind its length.

use std::{fs, io, path::PathBuf};

use crate::{
    Target,
    limits::mock::{messages_in, sized},
};

const BYTES_MAX: usize = 24 << 10;

fn path(target: &Target) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "corpus", target.name].iter().collect()
}

pub fn read(target: &Target) -> io::Result<Vec<Vec<u8>>> {
    Ok(messages_in(&fs::read(path(target))?).map(Vec::from).collect())
}

/// Replaces a target's corpus with inputs of every size, as many as fit.
pub fn keep(target: &Target, mut inputs: Vec<Vec<u8>>) -> io::Result<()> {
    inputs.sort_by(|one, other| one.len().cmp(&other.len()).then(one.cmp(other)));
    let all_bytes: usize = inputs.iter().map(Vec::len).sum();
    let kept = inputs.iter().step_by(all_bytes.div_ceil(BYTES_MAX).max(1));
    fs::write(path(target), Vec::from_iter(kept.flat_map(|input| sized(input))))
}
