//! An etcd of a test's own, on loopback. The command's tests use it too.

use std::{
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use revenant_etcd::EtcdLease;
use tempfile::TempDir;

pub(crate) struct Etcd {
    pub(crate) process: Child,
    pub(crate) url: String,
    _data: TempDir,
}

/// Waits for something that must happen. Its limit only ends a test that would otherwise hang.
#[track_caller]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Etcd {
    pub(crate) fn start() -> Self {
        let etcd = Self::start_with("http", &[]);
        wait_until(|| EtcdLease::connect(&etcd.url, "probe").is_ok());
        etcd
    }

    /// Returns once it listens.
    pub(crate) fn start_with(scheme: &str, options: &[String]) -> Self {
        let ports = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers] = ports.map(|port| port.local_addr().unwrap());
        let (url, peer_url) = (format!("{scheme}://{clients}"), format!("http://{peers}"));
        let data = tempfile::tempdir().unwrap();
        let process = Command::new("etcd")
            .args(["--listen-client-urls", &url, "--advertise-client-urls", &url])
            .args(["--listen-peer-urls", &peer_url, "--initial-advertise-peer-urls", &peer_url])
            .args(["--initial-cluster", &format!("default={peer_url}"), "--data-dir"])
            .arg(data.path().join("data"))
            .args(options)
            .stderr(Stdio::null())
            .spawn()
            .expect("these tests need etcd, which Debian has as etcd-server");
        let etcd = Self { process, url, _data: data };
        wait_until(|| TcpStream::connect(clients).is_ok());
        etcd
    }
}

impl Drop for Etcd {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
