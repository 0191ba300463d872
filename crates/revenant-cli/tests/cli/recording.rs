//! `--record` and `revenant replay`.

use std::fs;

use arena::Arena;
use revenant::{Authority, Frame, Settings, transport::Offline};
use tempfile::TempDir;

use crate::harness::{Ended, number, run, serve};

/// The path of a file that does not exist yet, in a folder that lasts as long as the `TempDir`.
fn new_file() -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rvnt").to_str().unwrap().to_owned();
    (folder, file)
}

fn replay(file: &str) -> Ended {
    run(&["replay", file, "--json"])
}

/// Records 30 frames of `game` with no players.
fn record(game: Arena, file: &str) {
    let mut authority = Authority::new(game, Settings::default()).unwrap();
    authority.record(fs::File::create(file).unwrap()).unwrap();
    while authority.horizon() < Frame::new(30) {
        authority.update(authority.next_frame_at(), &mut Offline).unwrap();
    }
    authority.finish_recording().unwrap();
}

#[test]
fn a_server_that_is_killed_leaves_a_recording_that_verifies() {
    let (_folder, file) = new_file();
    let (mut server, url) = serve(&["--record", &file]);
    let bots = run(&["bot", &url, "--count", "2", "--seconds", "1", "--json"]).json(0);

    server.kill();

    let report = replay(&file).json(0);
    assert_eq!(bots["connected"], 2);
    assert_eq!([&report["verified"], &report["truncated"]], [true, true]);
    assert!(number(&report, "frames") > 10.0, "{report}");
}

#[test]
fn a_demo_is_recorded_whole() {
    let (_folder, file) = new_file();
    run(&["demo", "--bots", "2", "--seconds", "1", "--record", &file, "--json"]).json(0);

    let report = replay(&file).json(0);

    assert_eq!([&report["verified"], &report["truncated"]], [true, false]);
    assert!(number(&report, "frames") > 60.0, "{report}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_play_with_its_recording_whole() {
    let (_folder, file) = new_file();
    let mut play = crate::harness::start(&["play", "--record", &file, "--json"]);
    assert!(play.line().starts_with("http://127.0.0.1:"));

    let played = play.interrupt().json(0);

    let report = replay(&file).json(0);
    assert_eq!([&report["verified"], &report["truncated"]], [true, false]);
    assert!(number(&report, "frames") <= number(&played, "frames"));
}

#[test]
fn a_recording_of_other_rules_fails_with_the_first_frame_that_differs() {
    let (_folder, file) = new_file();
    record(Arena::ending_at(Frame::new(5)), &file);

    let ended = replay(&file);

    let report = ended.json(1);
    assert_eq!((&report["verified"], &report["first_difference"]), (&false.into(), &0.into()));
    assert!(ended.stderr.contains("frame 0 is the first that differs"), "{ended:?}");
}

#[test]
fn a_damaged_foreign_newer_or_missing_recording_is_refused_with_the_cause() {
    let (_folder, file) = new_file();
    replay(&file).assert_refused("cannot read");
    record(Arena::default(), &file);
    let whole = fs::read(&file).unwrap();

    let last_frame = whole.len() - 20;
    for (at, cause) in [(0, "not a Revenant recording"), (8, "version 0"), (last_frame, "damaged")]
    {
        let mut bytes = whole.clone();
        bytes[at] ^= 2;
        fs::write(&file, bytes).unwrap();
        replay(&file).assert_refused(cause);
    }
}

#[test]
fn an_existing_file_is_overwritten_only_when_asked() {
    let (_folder, file) = new_file();
    fs::write(&file, "precious").unwrap();
    let serve = ["serve", "--listen", "127.0.0.1:0", "--seconds", "0.1", "--record", &file];

    run(&serve).assert_refused("pass --overwrite");
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

    run(&[&serve[..], &["--overwrite", "--json"]].concat()).json(0);
    assert_eq!(replay(&file).json(0)["verified"], true);
}

#[test]
fn a_match_that_cannot_start_leaves_no_file() {
    let (_folder, file) = new_file();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();

    for command in [["demo", "--inspect"], ["play", "--listen"]] {
        run(&[&command[..], &[&address, "--record", &file]].concat())
            .assert_refused(&format!("cannot listen on {address}"));
        assert!(!fs::exists(&file).unwrap());
    }
}

/// A pipe whose reader goes away fails a write, as a disk that fills up does.
#[cfg(unix)]
#[test]
fn a_recording_that_cannot_be_written_stops_and_the_server_goes_on() {
    use std::{process::Command, thread};

    let (_folder, pipe) = new_file();
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let path = pipe.clone();
    let reader = thread::spawn(move || fs::File::open(path).unwrap());
    let (mut server, url) = serve(&["--overwrite", "--record", &pipe]);

    drop(reader.join().unwrap());

    let warning = server.line();
    assert!(warning.starts_with("warning: the recording cannot be written"), "{warning}");
    assert_eq!(run(&["bot", &url, "--seconds", "0.1", "--json"]).json(0)["connected"], 1);
}

#[test]
fn a_demo_of_outpost_agrees_and_replay_finds_the_game_in_its_recording() {
    let (_folder, file) = new_file();
    let demo = ["demo", "--game", "outpost", "--bots", "4", "--seconds", "3", "--json"];

    let played = run(&[&demo[..], &["--record", &file]].concat()).json(0);

    assert_eq!((&played["agree"], &played["owners"]), (&true.into(), &4.into()));
    let report = replay(&file).json(0);
    assert_eq!([&report["verified"], &report["truncated"]], [true, false]);
}
