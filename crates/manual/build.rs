//! Makes a function of each block of Rust in the manual that no other crate compiles. `tests/manual/blocks.rs` includes them.

#[path = "tests/manual/pages.rs"]
mod pages;

use std::{env, fs, path::PathBuf};

use pages::{Page, Proof};

fn main() {
    println!("cargo::rerun-if-changed=../../docs");
    let mut code = String::new();
    for page in Page::of_manual().iter().filter(|page| page.proof() == Proof::CompiledHere) {
        let name = page.path.replace(|character: char| !character.is_alphanumeric(), "_");
        for (number, block) in page.blocks("rust").iter().enumerate() {
            code += &format!(
                "fn {name}_{number}(given: Given<'_>) -> Outcome {{\n{BINDINGS}\n{{\n{block}}};\nOk(())\n}}\n"
            );
        }
    }
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("blocks.rs"), code).expect("the folder is ours");
}

const BINDINGS: &str = "let Given { world, step, mut authority, mut owner, mut transport, mut server, \
                        clock, now, controls, player, ship, url } = given;";
