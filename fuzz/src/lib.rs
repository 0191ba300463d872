//! What the fuzz targets do with their bytes, and the valid inputs that they start from.
//!
//! The game and the mock peers are those of the `limits` tests, so a finding is easily made a test.

mod depot;
pub mod files;
pub mod succession;
mod trace;
pub mod traffic;

#[path = "../../crates/revenant/tests/limits"]
#[expect(dead_code, reason = "the tests use the rest")]
mod limits {
    pub(crate) mod game;
    pub(crate) mod mock;
    pub(crate) mod script;
    pub(crate) mod specimen;
}

/// Writes a target's valid inputs into the directory that `SEEDS` names, if it is set. A target
/// calls this before libFuzzer reads its corpus.
pub fn sow(seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    let Some(corpus) = std::env::var_os("SEEDS").map(std::path::PathBuf::from) else { return };
    for (number, seed) in seeds().into_iter().enumerate() {
        let path = corpus.join(format!("seed-{number}"));
        let written = std::fs::create_dir_all(&corpus).and_then(|()| std::fs::write(&path, seed));
        written.unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    }
}
