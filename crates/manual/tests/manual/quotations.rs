use std::fs;

use crate::pages::{Page, Proof, root};

/// Files that are compiled, the pages among them by their own crates.
const SOURCES: [&str; 9] = [
    "crates/revenant-quic/examples/squares.rs",
    "crates/tutorial/src/lib.rs",
    "crates/tutorial/examples/server.rs",
    "crates/tutorial/examples/client.rs",
    "crates/tutorial/tests/tutorial/duel.rs",
    "examples/bevy-crates/src/bin/single.rs",
    "examples/bevy-crates/src/bin/multi.rs",
    "docs/bevy.md",
    "docs/cpp-flecs.md",
];

fn read(path: &str) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn unindented(code: &str) -> String {
    code.lines().map(|line| format!("\n{}", line.trim())).collect::<String>() + "\n"
}

#[test]
fn each_block_that_is_not_compiled_where_it_stands_is_quoted_from_a_file_that_is() {
    for page in Page::of_manual() {
        let quotations = match page.proof() {
            Proof::CompiledHere => continue,
            Proof::Quoted => [page.blocks("rust"), page.blocks("cpp")].concat(),
            Proof::DoctestOf(name) => {
                let source = read(&format!("integrations/{name}/src/lib.rs"));
                assert!(
                    source.contains(&format!("{}\")]", page.path)),
                    "{name} does not include its page"
                );
                page.blocks("rust,ignore")
            }
        };
        let others = SOURCES.into_iter().filter(|source| *source != page.path);
        let sources = Vec::from_iter(others.map(|source| unindented(&read(source))));
        for code in quotations.iter().map(|code| unindented(code)) {
            assert!(
                sources.iter().any(|source| source.contains(&code)),
                "{} has, and no file:{code}",
                page.path
            );
        }
    }
}
