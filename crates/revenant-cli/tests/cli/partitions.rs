//! A server, its standby, etcd and the bots, each in a network namespace, with a router that drops what is cut.
//!
//! These need root and iproute2, so only `.ci/full` runs them.

use std::{
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU32, Ordering},
    thread::sleep,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    etcd::wait_until,
    harness::{Process, file_in, number, start_under},
    standby::key_in,
};

const SERVER: usize = 1;
const STANDBY: usize = 2;
const ETCD: usize = 3;
const BOTS: usize = 4;
const ETCD_URL: &str = "http://10.0.3.2:2379";
/// Long enough for the lease to run out and be inherited.
const CUT_TIME: Duration = Duration::from_secs(5);

/// Namespace 0 is the router. Host N has the address 10.0.N.2.
struct Hosts {
    prefix: String,
    etcd: Option<Child>,
}

fn ip(arguments: &str) {
    assert!(
        Command::new("ip").args(arguments.split(' ')).status().unwrap().success(),
        "ip {arguments}"
    );
}

impl Hosts {
    fn new(folder: &TempDir) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let prefix =
            format!("revenant-{}-{}-", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let mut hosts = Self { prefix: prefix.clone(), etcd: None };
        ip(&format!("netns add {prefix}0"));
        assert!(
            hosts
                .command(0, "sh")
                .args(["-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"])
                .status()
                .unwrap()
                .success()
        );
        for host in SERVER..=BOTS {
            ip(&format!("netns add {prefix}{host}"));
            ip(&format!(
                "-n {prefix}0 link add to{host} up type veth peer name out netns {prefix}{host}"
            ));
            ip(&format!("-n {prefix}0 address add 10.0.{host}.1/24 dev to{host}"));
            let address = format!("address add 10.0.{host}.2/24 dev out");
            for step in [
                "link set lo up",
                "link set out up",
                &address,
                &format!("route add default via 10.0.{host}.1"),
            ] {
                ip(&format!("-n {prefix}{host} {step}"));
            }
        }
        let mut etcd = hosts.command(ETCD, "etcd");
        etcd.args(["--listen-client-urls", ETCD_URL, "--advertise-client-urls", ETCD_URL]);
        etcd.args(["--data-dir", &file_in(folder, "etcd")]).stderr(Stdio::null());
        hosts.etcd = Some(etcd.spawn().unwrap());
        let probe = ["serve", "--seconds", "0.1", "--lease", ETCD_URL, "--lease-name", "probe"];
        wait_until(|| hosts.start(SERVER, &probe).wait().code == Some(0));
        hosts
    }

    fn command(&self, host: usize, program: &str) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &format!("{}{host}", self.prefix), program]);
        command
    }

    fn start(&self, host: usize, args: &[&str]) -> Process {
        start_under(&["ip", "netns", "exec", &format!("{}{host}", self.prefix)], args)
    }

    fn cut(&self, pairs: &[[usize; 2]], on: bool) {
        let verb = if on { "add" } else { "delete" };
        for [from, to] in pairs.iter().flat_map(|&[one, other]| [[one, other], [other, one]]) {
            ip(&format!(
                "-n {}0 rule {verb} from 10.0.{from}.2 to 10.0.{to}.2 blackhole",
                self.prefix
            ));
        }
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        if let Some(etcd) = &mut self.etcd {
            _ = etcd.kill();
            _ = etcd.wait();
        }
        for host in 0..=BOTS {
            _ = Command::new("ip")
                .args(["netns", "delete", &format!("{}{host}", self.prefix)])
                .status();
        }
    }
}

struct Playing {
    server: Process,
    standby: Process,
    bots: Process,
    hosts: Hosts,
    _folder: TempDir,
}

impl Playing {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (hosts, key) = (Hosts::new(&folder), key_in(&folder));
        let serve =
            ["serve", "--json", "--seconds", "120", "--standby-key", &key, "--lease", ETCD_URL];
        let mut server =
            hosts.start(SERVER, &[&serve[..], &["--listen", "10.0.1.2:4433"]].concat());
        let url = server.line();
        let mut bots = hosts.start(BOTS, &["bot", &url, "--rejoin", "--count", "4", "--json"]);
        bots.line_with("4 of 4 bots are playing");
        let options = ["--listen", "10.0.2.2:4433", "--standby-of", &url];
        let mut standby = hosts.start(STANDBY, &[&serve[..], &options].concat());
        standby.line_with("ready to take over");
        sleep(Duration::from_secs(1));
        Self { server, standby, bots, hosts, _folder: folder }
    }

    /// Checks that the bots are being served, and that only one of the two has committed each frame. Returns
    /// whether the standby took over.
    fn finish(self) -> bool {
        sleep(Duration::from_secs(4));
        let bots: Value = self.bots.interrupt().json(0);
        let standby = self.standby.interrupt().json(0);
        // A server would hand the match to a standby that it still believes in.
        sleep(Duration::from_secs(1));
        let server = self.server.interrupt();
        assert_eq!(number(&bots, "taken_back"), 0.0, "{bots}");
        let has_stood_down = server.stderr.contains("stood down");
        let server = server.json(0);
        assert_eq!(standby["took_over"], has_stood_down, "{standby}");
        if has_stood_down {
            assert!(
                number(&server, "horizon") <= number(&standby, "resumed_at_frame"),
                "{server} {standby}"
            );
            assert_eq!(number(&bots, "rejoined"), 4.0, "{bots}");
        }
        let leader = if has_stood_down { &standby } else { &server };
        assert!(number(leader, "horizon") > 240.0, "{leader}");
        has_stood_down
    }
}

#[test]
#[ignore = "needs root"]
fn each_way_of_cutting_the_three_apart_leaves_one_authority_and_takes_nothing_back() {
    let [link, servers, standbys] = [[SERVER, STANDBY], [SERVER, ETCD], [STANDBY, ETCD]];
    // Where neither reaches etcd, the first to do so again has the match.
    for (cuts, takes_over) in [
        (vec![link], Some(false)),
        (vec![servers], Some(true)),
        (vec![standbys], Some(false)),
        (vec![link, servers], Some(true)),
        (vec![link, standbys], Some(false)),
        (vec![servers, standbys], None),
        (vec![link, servers, standbys], None),
    ] {
        let playing = Playing::start();

        playing.hosts.cut(&cuts, true);
        sleep(CUT_TIME);
        playing.hosts.cut(&cuts, false);

        let took_over = playing.finish();
        println!("{cuts:?}: took over: {took_over}");
        assert!(takes_over.is_none_or(|expected| expected == took_over), "{cuts:?}");
    }
}

#[test]
#[ignore = "needs root"]
fn a_server_that_hangs_and_wakes_stands_down() {
    let playing = Playing::start();

    playing.hosts.cut(&[[SERVER, STANDBY]], true);
    playing.server.signal("STOP");
    sleep(CUT_TIME);
    playing.server.signal("CONT");

    assert!(playing.finish());
}

#[test]
#[ignore = "needs root"]
fn a_server_that_goes_on_alone_and_then_dies_is_not_succeeded() {
    let mut playing = Playing::start();
    let cuts = [[SERVER, STANDBY], [STANDBY, ETCD]];
    playing.hosts.cut(&cuts, true);
    playing.server.line_with("the standby is lost");
    sleep(Duration::from_secs(2));

    playing.server.kill();
    sleep(CUT_TIME);
    playing.hosts.cut(&cuts, false);

    playing.standby.line_with("the lease is not this standby's to take");
    assert_eq!(playing.standby.interrupt().json(0)["took_over"], false);
    assert_eq!(playing.bots.interrupt().json(1)["taken_back"], 0);
}
