//! A server that nobody looks after: its terminal closes, its output is not read, or its files
//! reach their limit.

use std::{
    io::{BufRead, BufReader, Write},
    os::{fd::OwnedFd, unix::net::UnixStream},
    process::{Child, Command, Stdio},
};

use crate::harness::{file_in, run, start_under};

/// The time limit only ends a test that would otherwise hang.
const SERVE: [&str; 6] = ["serve", "--listen", "127.0.0.1:0", "--seconds", "120", "--json"];

#[track_caller]
fn assert_serving(url: &str) {
    let bots = run(&["bot", url, "--seconds", "0.5", "--json"]).json(0);
    assert_eq!((&bots["connected"], &bots["dropped"]), (&1.into(), &0.into()));
}

#[test]
fn a_server_under_nohup_outlives_a_hang_up() {
    let mut server = start_under(&["nohup"], &SERVE);
    let url = server.line();

    server.signal("HUP");

    assert_serving(&url);
    assert_eq!(server.interrupt().json(0)["owners_peak"], 1);
}

/// GNU `env` undoes a `nohup` that the tests themselves may run under.
#[cfg(target_os = "linux")]
#[test]
fn without_nohup_a_hang_up_ends_a_server_with_its_report() {
    let mut server = start_under(&["env", "--default-signal=HUP"], &SERVE);
    server.line();

    server.signal("HUP");

    let frames = crate::harness::number(&server.wait().json(0), "frames");
    assert!(frames < 120.0 * 60.0 - 60.0, "it ran to its time limit");
}

#[test]
fn a_limit_on_file_size_stops_the_recording_and_not_the_match() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder, "match.rvnt");
    let limited = ["sh", "-c", "ulimit -f 16 && exec \"$@\"", "sh"];
    let mut server = start_under(&limited, &[&SERVE[..], &["--record", &file]].concat());
    let url = server.line();

    let _players = crate::harness::start(&["bot", &url, "--count", "4"]);
    server.line_with("warning: the recording cannot be written");

    assert_serving(&url);
    assert_eq!(run(&["replay", &file, "--json"]).json(0)["truncated"], true);
}

/// A server whose standard error is full, and is never read again.
struct Unread {
    server: Child,
    url: String,
    _reader: BufReader<UnixStream>,
}

impl Unread {
    fn start(shares_standard_output: bool) -> Self {
        let (reader, mut writer) = UnixStream::pair().unwrap();
        let end = || Stdio::from(OwnedFd::from(writer.try_clone().unwrap()));
        let stdout = if shares_standard_output { end() } else { Stdio::null() };
        let mut command = Command::new(env!("CARGO_BIN_EXE_revenant"));
        let server = command.args(SERVE).stdout(stdout).stderr(end()).spawn().unwrap();
        let mut reader = BufReader::new(reader);
        let mut url = String::new();
        reader.read_line(&mut url).unwrap();

        writer.set_nonblocking(true).unwrap();
        while writer.write(b".").is_ok() {}
        writer.set_nonblocking(false).unwrap();
        Self { server, url: url.trim_end().to_owned(), _reader: reader }
    }

    /// Sends one SIGTERM, and returns the exit code.
    fn terminate(&mut self) -> Option<i32> {
        let script = format!("kill -TERM {}", self.server.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
        self.server.wait().unwrap().code()
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

#[test]
fn a_server_whose_log_is_not_read_serves_on_and_obeys_sigterm() {
    let mut unread = Unread::start(false);

    assert_serving(&unread.url);

    assert_eq!(unread.terminate(), Some(0));
}

#[test]
fn sigterm_ends_a_server_whose_report_is_not_read_either() {
    let mut unread = Unread::start(true);

    assert_serving(&unread.url);

    assert_eq!(unread.terminate(), Some(2));
}
