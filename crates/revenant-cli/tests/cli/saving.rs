//! `serve --save` and `--resume`.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant, UNIX_EPOCH},
};

use revenant::{Save, schema::to_bytes};
use revenant_sim::Rng;

use crate::harness::{Process, file_in, number, rejoining_bots, run, serve, start};

/// Starts a server at the address of a join URL, and checks that the URL is the same.
fn resume(url: &str, file: &str) -> Process {
    let address = url.split('/').nth(2).unwrap();
    let mut server = start(&[
        "serve",
        "--listen",
        address,
        "--resume",
        file,
        "--save",
        file,
        "--seconds",
        "120",
        "--json",
    ]);
    assert_eq!(server.line(), url);
    server
}

#[test]
fn bots_come_back_to_a_server_that_was_stopped_and_resumed_and_nothing_is_taken_back() {
    for game in ["arena", "outpost"] {
        let folder = tempfile::tempdir().unwrap();
        let file = file_in(&folder, "match.save");
        let (server, url) = serve(&["--game", game, "--save", &file]);
        let mut bots = rejoining_bots(&url, 2, &["--game", game]);

        let stopped = server.interrupt().json(0);
        let server = resume(&url, &file);
        bots.await_return(2);
        sleep(Duration::from_secs(3));

        let bots = bots.interrupt().json(0);
        assert_eq!((number(&bots, "rejoined"), number(&bots, "taken_back")), (2.0, 0.0), "{bots}");
        assert_eq!(server.interrupt().json(0)["resumed_at_frame"], stopped["horizon"]);
        assert!(stopped["resumed_at_frame"].is_null());
    }
}

#[test]
fn bots_go_back_to_a_save_from_two_restarts_ago_and_count_what_it_takes_back() {
    let folder = tempfile::tempdir().unwrap();
    let [file, older] = ["match.save", "older.save"].map(|name| file_in(&folder, name));
    let (server, url) = serve(&["--save", &file]);
    let mut bots = rejoining_bots(&url, 4, &[]);
    server.interrupt().json(0);
    fs::copy(&file, &older).unwrap();
    let server = resume(&url, &file);
    bots.await_return(4);
    server.interrupt().json(0);
    let mut server = resume(&url, &file);
    bots.await_return(4);
    sleep(Duration::from_secs(2));

    server.kill();
    let _server = resume(&url, &older);
    bots.await_return(4);

    let bots = bots.interrupt().json(0);
    assert!(number(&bots, "taken_back") > 0.0 && number(&bots, "gap_ms_max") > 300.0, "{bots}");
}

/// `KILLS` sets how many must fall in the middle of a write.
#[test]
fn a_server_that_is_killed_while_it_saves_leaves_a_file_that_loads() {
    let folder = tempfile::tempdir().unwrap();
    let [file, partial] = ["match.save", "match.save.partial"].map(|name| file_in(&folder, name));
    serve(&["--game", "outpost", "--save", &file]).0.interrupt().json(0);
    let mut rng = Rng::new(1);
    let mut caught_writing = 0;
    while caught_writing < std::env::var("KILLS").map_or(3, |kills| kills.parse().unwrap()) {
        let frame = Save::read_file(&file).unwrap().frame();
        let (mut server, _) = serve(&["--resume", &file, "--save", &file, "--save-every", "0.1"]);
        assert_eq!(server.line(), format!("resumed at frame {frame}"));

        sleep(rng.duration(Duration::from_millis(200)));
        let start = Instant::now();
        while !fs::exists(&partial).unwrap() {
            assert!(start.elapsed() < Duration::from_secs(60), "it never saves");
        }
        sleep(rng.duration(Duration::from_micros(500)));
        server.kill();

        caught_writing += u32::from(fs::exists(&partial).unwrap());
    }
    serve(&["--resume", &file]).0.interrupt().json(0);
}

#[test]
fn a_file_that_is_no_save_of_this_game_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [save, notes, cut] =
        ["match.save", "notes.txt", "cut.save"].map(|name| file_in(&folder, name));
    run(&["serve", "--listen", "127.0.0.1:0", "--seconds", "0.2", "--save", &save]);
    fs::write(&notes, "some notes").unwrap();
    fs::write(&cut, &fs::read(&save).unwrap()[..200]).unwrap();
    let try_with = |options: &[&str]| {
        run(&[&["serve", "--listen", "127.0.0.1:0", "--seconds", "1"], options].concat())
    };

    try_with(&["--resume", &notes]).assert_refused("notes.txt: this is not a Revenant save");
    try_with(&["--resume", &cut]).assert_refused("cut.save: the save is cut short");
    try_with(&["--resume", &save, "--game", "outpost"]).assert_refused("of another game");
    try_with(&["--save", &notes]).assert_refused("notes.txt exists and is not a save");
    try_with(&["--save", &file_in(&folder, "absent/match.save")]).assert_refused("cannot save");
    assert_eq!(fs::read_to_string(&notes).unwrap(), "some notes");
}

#[test]
fn a_new_match_does_not_save_over_another() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder, "match.save");
    let command = ["serve", "--listen", "127.0.0.1:0", "--seconds", "0.2", "--save", &file];
    run(&command);
    let first = fs::read(&file).unwrap();

    let ended = run(&command);

    assert!(ended.stderr.contains("is now in"), "{ended:?}");
    assert_eq!(fs::read(format!("{file}.1")).unwrap(), first);
}

#[test]
fn a_server_prints_its_join_url_again_when_that_changes() {
    let folder = tempfile::tempdir().unwrap();
    let file = file_in(&folder, "match.save");
    run(&["serve", "--listen", "127.0.0.1:0", "--seconds", "0.1", "--save", &file, "--json"])
        .json(0);
    // An identity starts with the time that its certificate has served since. The next one is made after six days.
    let mut save = Save::read_file(&file).unwrap();
    let since = to_bytes(&(UNIX_EPOCH.elapsed().unwrap().as_secs() + 8 - 6 * 24 * 3600)).unwrap();
    let rest = &save.attachment("identity").unwrap()[since.len()..];
    save.attach("identity", [&since, rest].concat());
    save.write_file(&file).unwrap();

    let (mut server, first) = serve(&["--resume", &file]);
    let renewed = server.line_with("the join URL is now");

    assert!(renewed.contains(&format!("{first},")), "{renewed}");
}
