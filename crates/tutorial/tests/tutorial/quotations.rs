const PAGES: [&str; 3] = [
    include_str!("../../../../README.md"),
    include_str!("../../../../docs/tutorial.md"),
    include_str!("../../../../docs/server.md"),
];

const SOURCES: [&str; 6] = [
    include_str!("../../../revenant-quic/examples/squares.rs"),
    include_str!("../../src/lib.rs"),
    include_str!("../../examples/server.rs"),
    include_str!("../../examples/client.rs"),
    include_str!("duel.rs"),
    include_str!("shop.rs"),
];

fn unindented(code: &str) -> String {
    code.lines().map(|line| format!("\n{}", line.trim())).collect::<String>() + "\n"
}

#[test]
fn each_block_of_rust_in_the_manual_is_quoted_from_a_compiled_file() {
    let sources = SOURCES.map(unindented);
    for page in PAGES {
        let blocks: Vec<_> = page.split("```rust").skip(1).collect();
        assert!(!blocks.is_empty());
        for block in blocks {
            let code = unindented(block.split("```").next().unwrap().trim());
            assert!(sources.iter().any(|source| source.contains(&code)), "in no file: {code}");
        }
    }
}
