//! `serve --standby-of`, with and without etcd.

use std::{fs, thread::sleep, time::Duration};

use revenant_sim::Rng;
use serde_json::Value;
use tempfile::TempDir;

use crate::{
    etcd::Etcd,
    harness::{Process, file_in, number, rejoining_bots, run, serve},
};

pub(crate) fn key_in(folder: &TempDir) -> String {
    let file = file_in(folder, "standby.key");
    fs::write(&file, "a secret that both servers know").unwrap();
    file
}

fn stand_by(url: &str, options: &[&str]) -> (Process, String) {
    let (mut standby, own_url) = serve(&[&["--standby-of", url], options].concat());
    standby.line_with("ready to take over");
    (standby, own_url)
}

/// Kills the server, and then each standby that has taken over. Returns the bots' report.
fn kill_in_turn(seed: u64, kills: u64, count: usize, lease: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let key = key_in(&folder);
    let options = [&["--standby-key", &key], lease].concat();
    let (mut server, mut url) = serve(&options);
    let mut bots = rejoining_bots(&url, count, &[]);
    let mut rng = Rng::new(seed);
    for _ in 0..kills {
        let (standby, next_url) = stand_by(&url, &options);
        sleep(Duration::from_millis(300) + rng.duration(Duration::from_secs(1)));
        server.kill();
        bots.await_return(count);
        (server, url) = (standby, next_url);
    }

    let bots = bots.interrupt().json(0);
    let served = server.interrupt().json(0);
    assert_eq!(
        (number(&bots, "rejoined"), number(&bots, "taken_back")),
        (count as f64, 0.0),
        "{bots}"
    );
    assert!(served["took_over"] == true && number(&served, "resumed_at_frame") > 0.0, "{served}");
    bots
}

#[test]
fn bots_follow_the_standby_of_a_killed_server() {
    kill_in_turn(0, 2, 3, &[]);
}

#[test]
fn bots_follow_a_standby_that_has_inherited_the_lease() {
    kill_in_turn(0, 1, 3, &["--lease", &Etcd::start().url]);
}

#[test]
#[ignore = "a measurement of some minutes, which .ci/full runs"]
fn fifty_kills_with_sixteen_bots() {
    let etcd = Etcd::start();
    for has_lease in [false, true] {
        let mut gaps = Vec::from_iter((0..10).map(|round| {
            let lease = ["--lease", &etcd.url, "--lease-name", &round.to_string()];
            number(&kill_in_turn(round, 5, 16, if has_lease { &lease } else { &[] }), "gap_ms_max")
        }));
        gaps.sort_by(f64::total_cmp);
        println!("etcd: {has_lease}; the longest gap in each five kills, in ms: {gaps:?}");
    }
}

#[test]
fn an_upgrade_and_then_ctrl_c_each_hand_the_match_over_where_it_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let key = key_in(&folder);
    let options = ["--standby-key", &key, "--game", "outpost"];
    let (server, url) = serve(&options);
    let mut bots = rejoining_bots(&url, 2, &["--game", "outpost"]);

    let (upgrade, url) = serve(&[&["--standby-of", &url, "--upgrade"], &options[..]].concat());
    let first = server.wait().json(0);
    bots.await_return(2);
    let (standby, _) = stand_by(&url, &options);
    let second = upgrade.interrupt().json(0);
    bots.await_return(2);

    assert_eq!(bots.interrupt().json(0)["taken_back"], 0);
    assert_eq!(second["resumed_at_frame"], first["horizon"]);
    assert_eq!(standby.interrupt().json(0)["resumed_at_frame"], second["horizon"]);
}

#[test]
fn a_standby_that_was_dropped_joins_again() {
    let folder = tempfile::tempdir().unwrap();
    let key = key_in(&folder);
    let (mut server, url) = serve(&["--standby-key", &key]);
    let (mut standby, _) = stand_by(&url, &["--standby-key", &key]);

    standby.signal("STOP");
    server.line_with("the standby is lost");
    standby.signal("CONT");

    standby.line_with("ready to take over");
    assert_eq!(standby.interrupt().json(0)["took_over"], false);
}

#[test]
fn a_key_is_the_same_however_an_editor_has_saved_it() {
    let folder = tempfile::tempdir().unwrap();
    let key = key_in(&folder);
    let secret = fs::read_to_string(&key).unwrap();
    let (mut server, url) = serve(&["--standby-key", &key]);
    let utf_16 =
        format!("\u{feff}{secret}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();

    for bytes in [format!("\u{feff}{secret}\n").into_bytes(), utf_16] {
        fs::write(&key, bytes).unwrap();
        stand_by(&url, &["--standby-key", &key]).0.interrupt().json(0);
        server.line_with("the standby is lost");
    }
}

#[test]
fn a_standby_that_cannot_follow_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let [key, wrong, short] =
        [key_in(&folder), file_in(&folder, "wrong"), file_in(&folder, "short")];
    fs::write(&wrong, "another secret altogether").unwrap();
    fs::write(&short, "secret\n").unwrap();
    let etcd = Etcd::start();
    let (_server, url) = serve(&["--standby-key", &key]);
    let try_with = |options: &[&str]| {
        run(&[
            &[
                "serve",
                "--listen",
                "127.0.0.1:0",
                "--seconds",
                "60",
                "--standby-of",
                &url,
                "--standby-key",
            ],
            options,
        ]
        .concat())
    };

    try_with(&[&wrong]).assert_refused("different keys");
    try_with(&[&short]).assert_refused("at least 16 bytes");
    try_with(&[&key, "--lease", &etcd.url]).assert_refused("give both the same");
    try_with(&[&key, "--game", "outpost"]).assert_refused("another build");
}

#[test]
fn a_standby_gets_its_place_back_from_an_upgrade_that_fails() {
    let folder = tempfile::tempdir().unwrap();
    let key = key_in(&folder);
    let (_server, url) = serve(&["--standby-key", &key]);
    let (mut standby, _) = stand_by(&url, &["--standby-key", &key]);

    let (upgrade, _) =
        serve(&["--standby-of", &url, "--standby-key", &key, "--upgrade", "--game", "outpost"]);

    upgrade.wait().assert_refused("of another game");
    standby.line_with("ready to take over");
}

#[test]
fn a_standby_checks_its_files_beforehand_and_keeps_the_match_whatever_fails_later() {
    let folder = tempfile::tempdir().unwrap();
    let [key, save, recording] =
        [key_in(&folder), file_in(&folder, "save"), file_in(&folder, "recording")];
    let (server, url) = serve(&["--standby-key", &key, "--save", &save]);
    let late = [
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--seconds",
        "60",
        "--standby-of",
        &url,
        "--standby-key",
        &key,
        "--record",
        &key,
    ];
    run(&late).assert_refused("exists");
    let (mut standby, _) =
        stand_by(&url, &["--standby-key", &key, "--save", &save, "--record", &recording]);
    fs::write(&recording, "it came later").unwrap();

    let first = server.interrupt().json(0);

    standby.line_with("the match goes on without a recording");
    standby.line_with("is now in");
    assert_eq!(standby.interrupt().json(0)["took_over"], true);
    assert_eq!(
        first["horizon"],
        revenant::Save::read_file(format!("{save}.last")).unwrap().frame().number()
    );
}

#[test]
fn a_second_server_on_one_lease_ends_and_leaves_the_firsts_save_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (etcd, save) = (Etcd::start(), file_in(&folder, "save"));
    let options = ["--lease", &etcd.url, "--save", &save];
    let (_first, url) = serve(&options);
    drop(rejoining_bots(&url, 1, &[]));

    let second = serve(&options).0.wait();

    assert!(second.json(1)["frames"] == 0 && second.stderr.contains("--lease-name"), "{second:?}");
    assert!(
        !fs::exists(format!("{save}.1")).unwrap() && !fs::exists(format!("{save}.last")).unwrap()
    );
}
