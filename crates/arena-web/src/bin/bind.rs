//! Does what `wasm-bindgen --target web` does, for `build.sh`.
//!
//! That tool must have the very version that the module was built with. Here the lock file sees to
//! it, and there is nothing to install.

use std::{env, error::Error};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: bind MODULE.wasm FOLDER".into());
    };
    Ok(Bindgen::new()
        .input_path(module)
        .web(true)?
        .omit_default_module_path(false)
        .generate(folder)?)
}
