//! `serve` and `bot`, as separate processes.

use std::net::UdpSocket;

use crate::harness::{number, run, serve, start};

#[cfg(unix)]
#[test]
fn bots_play_on_a_server_until_their_time_is_up() {
    let (mut server, url) = serve(&[]);

    let bots = run(&["bot", &url, "--count", "3", "--seconds", "1", "--json"]).json(0);
    (0..3).for_each(|_| drop(server.line_with(" left")));
    let served = server.interrupt().json(0);

    assert_eq!((number(&bots, "connected"), number(&bots, "dropped")), (3.0, 0.0));
    assert_eq!(number(&served, "owners_peak"), 3.0);
    assert!(number(&bots, "frames") > 0.0 && number(&served, "frame_ms_p99") > 0.0);
    assert!(number(&served, "late_frames") <= number(&served, "frames"));
}

#[test]
fn an_outpost_server_lets_its_own_bots_log_in_and_tells_the_arenas_why_not() {
    let (_server, url) = serve(&["--game", "outpost"]);

    let own = run(&["bot", &url, "--game", "outpost", "--count", "2", "--seconds", "1", "--json"]);
    let foreign = run(&["bot", &url, "--seconds", "1"]);

    assert_eq!((&own.json(0)["connected"], &own.json(0)["dropped"]), (&2.into(), &0.into()));
    foreign.assert_refused("the schemas differ");
}

#[test]
fn bots_with_and_without_udp_play_in_one_match() {
    let (_server, url) = serve(&["--websocket", "127.0.0.1:0"]);

    let blocked = start(&["bot", &url, "--no-udp", "--count", "2", "--seconds", "2", "--json"]);
    let free = run(&["bot", url.split('&').next().unwrap(), "--seconds", "1", "--json"]).json(0);
    let blocked = blocked.wait().json(0);

    assert_eq!((number(&blocked, "connected"), number(&blocked, "over_websocket")), (2.0, 2.0));
    assert_eq!((number(&free, "connected"), number(&free, "over_websocket")), (1.0, 0.0));
}

#[test]
fn a_bot_without_udp_is_told_that_the_server_has_no_websocket() {
    let (_server, url) = serve(&[]);

    run(&["bot", &url, "--no-udp"]).assert_refused("names no WebSocket");
}

#[test]
fn a_server_stops_when_its_time_is_up() {
    let served = run(&["serve", "--listen", "127.0.0.1:0", "--seconds", "0.5", "--json"]).json(0);

    assert!((1.0..=31.0).contains(&number(&served, "frames")), "{served}");
    assert_eq!(number(&served, "owners_peak"), 0.0);
}

#[test]
fn a_server_reports_a_killed_bot_and_serves_on() {
    let (mut server, url) = serve(&[]);
    let mut bot = start(&["bot", &url]);
    server.line_with("joined");

    bot.kill();

    assert!(server.line_with("disconnected").contains("silent"));
    assert_eq!(run(&["bot", &url, "--seconds", "0.1", "--json"]).json(0)["connected"], 1);
}

#[test]
fn bots_report_a_killed_server() {
    let (mut server, url) = serve(&[]);
    let mut bots = start(&["bot", &url, "--count", "2", "--json"]);
    bots.line_with("2 of 2 bots are playing");

    server.kill();
    let ended = bots.wait();

    assert_eq!((&ended.json(1)["connected"], &ended.json(1)["dropped"]), (&2.into(), &2.into()));
    assert!(ended.stderr.contains("silent"), "{ended:?}");
}

#[cfg(unix)]
#[test]
fn ctrl_c_makes_bots_give_up_their_seats() {
    let (mut server, url) = serve(&[]);
    let mut bot = start(&["bot", &url, "--json"]);
    bot.line_with("playing");

    assert_eq!(bot.interrupt().json(0)["dropped"], 0);
    assert_eq!([server.line(), server.line()], ["owner 0.0 joined", "owner 0.0 left"]);
}

#[test]
fn a_port_in_use_is_named() {
    let taken = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();

    run(&["serve", "--listen", &address]).assert_refused(&format!("{address} is already in use"));
}

#[test]
fn an_absent_server_gets_one_sentence() {
    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/#sha256={}", silent.local_addr().unwrap(), "0".repeat(64));

    let ended = run(&["bot", &url, "--count", "3", "--seconds", "1"]);

    ended.assert_refused("no server answered");
    assert_eq!(ended.stderr.lines().count(), 1);
}

#[test]
fn a_wrong_hash_is_named() {
    let (_server, url) = serve(&[]);
    let wrong = format!("{}={}", url.split_once('=').unwrap().0, "0".repeat(64));

    run(&["bot", &wrong]).assert_refused("does not match the hash");
}
