//! The committed header is the one that the source gives.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut made = Vec::new();
    builder.generate().unwrap().write(&mut made);

    let path = root.join("include/revenant.h");
    if env::var_os("REVENANT_BLESS").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(
        fs::read(path).unwrap() == made,
        "run `REVENANT_BLESS=1 cargo test -p revenant-c`, and commit the header"
    );
}
