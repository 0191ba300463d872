//! Compiles the C player.

fn main() {
    cc::Build::new()
        .file("src/player.c")
        .include("../include")
        .warnings_into_errors(true)
        .compile("player");
    println!("cargo::rerun-if-changed=src/player.c");
    println!("cargo::rerun-if-changed=../include/revenant.h");
}
