//! Names the system packages that Valve's library needs and this machine lacks. Without this, their
//! absence shows as a line somewhere in CMake's log.

use std::{env, process::Command};

const SKIP: &str = "REVENANT_GNS_SKIP_CHECK";

/// Whether a tool succeeds. `variable` may name another program to run in its place.
fn succeeds(variable: &str, program: &str, arguments: &[&str]) -> bool {
    let program = env::var_os(variable).unwrap_or_else(|| program.into());
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}

fn main() {
    println!("cargo::rerun-if-env-changed={SKIP}");
    // Other systems, and builds for them, find the libraries in other ways.
    let is_native_linux = cfg!(target_os = "linux") && env::var("HOST") == env::var("TARGET");
    if !is_native_linux || env::var_os(SKIP).is_some() || env::var_os("DOCS_RS").is_some() {
        return;
    }
    let pkg_config = |arguments| succeeds("PKG_CONFIG", "pkg-config", arguments);
    let packages = [
        ("cmake", succeeds("CMAKE", "cmake", &["--version"])),
        ("protobuf-compiler", succeeds("PROTOC", "protoc", &["--version"])),
        ("pkg-config", pkg_config(&["--version"])),
        ("libprotobuf-dev", pkg_config(&["--exists", "protobuf"])),
        ("libssl-dev", pkg_config(&["--exists", "openssl"])),
    ];
    let missing: Vec<_> =
        packages.iter().filter(|(_, found)| !found).map(|(name, _)| *name).collect();
    if !missing.is_empty() {
        println!(
            "cargo::error=GameNetworkingSockets needs system packages that were not found. On \
             Debian or Ubuntu: apt-get install {}. If they are installed elsewhere, set {SKIP}=1",
            missing.join(" ")
        );
    }
}
