//! `--record` and `revenant replay`.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use arena::Arena;
use revenant::{Authority, Frame, Settings, transport::Offline};
use serde_json::{Value, json};

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

fn revenant(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_revenant"));
    command.arg("--json").args(args);
    command
}

/// The exit code, the report and standard error.
fn finish(command: &mut Command) -> (Option<i32>, Value, String) {
    let output = command.output().unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code(), report, String::from_utf8(output.stderr).unwrap())
}

fn replay(file: &Path) -> (Option<i32>, Value, String) {
    finish(revenant(&["replay"]).arg(file))
}

/// Records 30 frames of `game` with no players.
fn record(game: Arena, file: &Path) {
    let mut authority = Authority::new(game, Settings::default()).unwrap();
    authority.record(fs::File::create(file).unwrap()).unwrap();
    while authority.horizon() < Frame::new(30) {
        authority.update(authority.next_frame_at(), &mut Offline).unwrap();
    }
    authority.finish_recording().unwrap();
}

#[test]
fn a_server_that_is_killed_leaves_a_recording_that_verifies() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rvnt");
    let mut server = revenant(&SERVE).arg("--record").arg(&file).stderr(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(server.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let (_, bots, _) = finish(&mut revenant(&["bot", &url, "--count", "2", "--seconds", "1"]));

    // On Unix this is SIGKILL.
    server.kill().unwrap();
    server.wait().unwrap();

    let (code, report, errors) = replay(&file);
    assert_eq!((code, &bots["connected"]), (Some(0), &json!(2)), "{errors}");
    assert_eq!([&report["verified"], &report["truncated"]], [true, true]);
    assert!(report["frames"].as_u64() > Some(10), "{report}");
}

#[test]
fn a_demo_is_recorded_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rvnt");
    let (_, demo, _) = finish(revenant(&["demo", "--bots", "2", "--seconds", "1", "--record"]).arg(&file));

    let (code, report, errors) = replay(&file);

    assert_eq!((code, &demo["agree"]), (Some(0), &json!(true)), "{errors}");
    assert_eq!([&report["verified"], &report["truncated"]], [true, false]);
    assert!(report["frames"].as_u64() > Some(60), "{report}");
}

#[test]
fn a_recording_of_other_rules_fails_with_the_first_frame_that_differs() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rvnt");
    record(Arena::ending_at(Frame::new(5)), &file);

    let (code, report, errors) = replay(&file);

    assert_eq!((code, &report["verified"]), (Some(1), &json!(false)));
    assert_eq!(report["first_difference"], 0);
    assert!(errors.contains("frame 0 is the first that differs"), "{errors}");
}

#[test]
fn a_damaged_foreign_newer_or_missing_recording_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("match.rvnt");
    assert!(replay(&file).2.contains("cannot read"));
    record(Arena::default(), &file);
    let whole = fs::read(&file).unwrap();

    for (at, cause) in [(0, "not a Revenant recording"), (8, "version 3"), (whole.len() - 20, "damaged")] {
        let mut bytes = whole.clone();
        bytes[at] ^= 2;
        fs::write(&file, bytes).unwrap();
        let (code, _, errors) = replay(&file);
        assert!(code == Some(2) && errors.contains(cause), "{errors}");
    }
}

#[test]
fn an_existing_file_is_overwritten_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes.txt");
    fs::write(&file, "precious").unwrap();
    let mut serve = revenant(&SERVE);
    serve.args(["--seconds", "0.1", "--record"]).arg(&file);

    let (code, _, errors) = finish(&mut serve);
    assert!(code == Some(2) && errors.contains("pass --overwrite"), "{errors}");
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

    assert_eq!(finish(serve.arg("--overwrite")).0, Some(0));
    assert_eq!(replay(&file).1["verified"], true);
}

/// A pipe whose reader goes away fails a write, as a disk that fills up does.
#[test]
#[cfg(unix)]
fn a_recording_that_cannot_be_written_stops_and_the_server_goes_on() {
    use std::io::Read;

    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut serve = revenant(&SERVE);
    let mut server = serve.args(["--overwrite", "--record"]).arg(&pipe).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut reader = fs::File::open(&pipe).unwrap();
    let url = lines.next().unwrap();
    reader.read_exact(&mut [0; 8]).unwrap();

    drop(reader);

    let warning = lines.next().unwrap();
    let (_, bots, _) = finish(&mut revenant(&["bot", &url, "--seconds", "0.1"]));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(warning.starts_with("warning: the recording cannot be written"), "{warning}");
    assert_eq!(bots["connected"], 1);
}
