//! Names the shared library, so that a program finds it wherever it is installed.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => {}
        Ok("macos" | "ios") => {
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/librevenant_c.dylib");
        }
        _ => println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,librevenant_c.so"),
    }
    println!("cargo::rerun-if-changed=build.rs");
}
