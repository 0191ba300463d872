//! The `revenant` binary, run as a user runs it. Every socket is on loopback, or in a test's own network namespace.

mod arguments;
mod demo;
#[path = "../../../revenant-etcd/tests/lease/etcd.rs"]
mod etcd;
mod harness;
#[cfg(target_os = "linux")]
mod partitions;
mod recording;
#[cfg(unix)]
mod saving;
mod serve;
#[cfg(unix)]
mod standby;
mod trace;
#[cfg(unix)]
mod unattended;
