//! The build script names the system packages that are missing.

#![cfg(target_os = "linux")]

use std::{path::Path, process::Command};

#[test]
fn a_missing_package_is_named() {
    let script = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("gns-build-{}", std::process::id()))
        .join("script");
    std::fs::create_dir_all(script.parent().unwrap()).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/build.rs");
    let rustc = Command::new("rustc").args(["--edition=2024", source, "-o"]).arg(&script).status();
    assert!(rustc.unwrap().success());
    let output = |variables: &[(&str, &str)]| {
        let mut command = Command::new(&script);
        command.env_remove("REVENANT_GNS_SKIP_CHECK").envs(variables.iter().copied());
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };

    assert!(output(&[("CMAKE", "/absent")]).contains("apt-get install cmake."));
    let no_libraries = [("PKG_CONFIG_LIBDIR", "/absent"), ("PKG_CONFIG_PATH", "")];
    assert!(output(&no_libraries).contains("apt-get install libprotobuf-dev libssl-dev."));
    assert!(!output(&[("CMAKE", "/absent"), ("REVENANT_GNS_SKIP_CHECK", "1")]).contains("error"));
}
