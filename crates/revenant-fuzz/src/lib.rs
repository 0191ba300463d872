//! What each fuzz target does with its bytes, and the inputs that it starts from. `fuzz/` has libFuzzer search for more.
//!
//! The game and the mock peers are those of the `limits` tests, so a finding is easily made a test.

pub mod corpus;
mod decoders;
mod depot;
mod files;
mod succession;
mod trace;
mod traffic;

#[path = "../../revenant/tests/limits"]
#[expect(dead_code, reason = "the tests use the rest")]
mod limits {
    pub(crate) mod game;
    pub(crate) mod mock;
    pub(crate) mod script;
    pub(crate) mod specimen;
}

use revenant_quic::fuzzing as quic;
pub use traffic::mutate_script;

/// One reader of bytes that are not trusted.
pub struct Target {
    pub name: &'static str,
    /// It panics only on a finding.
    pub read: fn(&[u8]),
    /// Valid inputs.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Whether its input is a script of traffic, which is mutated a line at a time.
    pub is_script: bool,
}

impl Target {
    const fn bytes(name: &'static str, read: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { name, read, seeds, is_script: false }
    }

    const fn script(name: &'static str, read: fn(&[u8]), seeds: fn() -> Vec<Vec<u8>>) -> Self {
        Self { name, read, seeds, is_script: true }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }
}

pub static TARGETS: [Target; 17] = [
    Target::bytes("snapshot", decoders::snapshot, decoders::snapshots),
    Target::bytes("report", decoders::report, decoders::reports),
    Target::bytes("group", decoders::group, decoders::groups),
    Target::bytes("message", decoders::message, decoders::messages),
    Target::bytes("stream", revenant::fuzzing::stream, decoders::streams),
    Target::bytes("edits", revenant::fuzzing::edits, decoders::edited_values),
    Target::bytes("value", files::value, files::values),
    Target::bytes("recording", files::recording, files::recordings),
    Target::bytes("trace", trace::read, trace::seeds),
    Target::bytes("join-url", quic::join_url, files::join_urls),
    Target::bytes("request", quic::request, files::requests),
    Target::bytes("capsules", quic::capsules, files::capsules),
    Target::bytes("websocket", quic::websocket, files::websocket_messages),
    Target::script("authority", traffic::to_authority, traffic::authority_seeds),
    Target::script("owner", traffic::to_owner, traffic::owner_seeds),
    Target::script("save", succession::read_file, succession::file_seeds),
    Target::script("succession", succession::read_link, succession::link_seeds),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_seed_and_no_input_of_the_corpus_is_a_finding() {
        for target in &TARGETS {
            let (seeds, kept) = ((target.seeds)(), corpus::read(target).unwrap());
            assert!(!seeds.is_empty() && !kept.is_empty(), "{} has no inputs", target.name);
            for input in seeds.iter().chain(&kept) {
                (target.read)(input);
            }
        }
    }
}
