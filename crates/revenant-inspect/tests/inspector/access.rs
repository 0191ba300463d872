//! Who is answered, and what a page cannot do to the game.

use std::net::TcpStream;

use revenant_inspect::Inspector;
use serde_json::json;

use crate::rig::{Rig, address, request, send};

#[test]
fn the_page_is_served_on_loopback_by_default() {
    let url = Rig::new().inspector.url();
    assert!(url.starts_with("http://127.0.0.1:"), "{url}");
}

#[test]
fn other_hosts_and_origins_are_refused() {
    let rig = Rig::new();
    let (url, press) = (rig.inspector.url(), r#"{"pressed": ["Ping"]}"#);
    let own = format!("Host: {}", address(&url));

    for headers in [own.clone(), "Host: localhost:9000".to_owned(), "Host: [::1]".to_owned()] {
        let (status, page) = request(&url, "GET /", &headers, "");
        assert!(status == 200 && page.starts_with("<!doctype html>"), "{headers}");
    }
    for headers in [
        "Host: elsewhere.example".to_owned(),
        "Host: 127.0.0.1.elsewhere.example".to_owned(),
        "Host: 192.0.2.1".to_owned(),
        "Accept: */*".to_owned(),
        format!("{own}\r\nOrigin: https://elsewhere.example"),
        format!("{own}\r\nOrigin: http://127.0.0.1:1"),
        format!("{own}\r\nOrigin: null"),
    ] {
        assert_eq!(request(&url, "GET /", &headers, "").0, 403, "{headers}");
        assert_eq!(request(&url, "POST /look", &headers, press).0, 403, "{headers}");
    }
}

#[test]
fn a_malformed_question_is_refused_with_its_cause() {
    let mut rig = Rig::new();
    let url = rig.inspector.url();

    let (status, reason) = request(&url, "POST /look", "Host: localhost", r#"{"seen": "x"}"#);

    assert!(status == 400 && reason.contains("expected u64"), "{reason}");
    assert!(rig.look(&json!({"selected": "#99999999999v0"}))["selected"].is_null());
}

#[test]
fn pages_that_never_read_do_not_hold_the_game_or_other_pages() {
    let mut rig = Rig::new();
    let url = rig.inspector.url();
    let stalled: Vec<TcpStream> =
        (0..40).map(|_| send(&url, "POST /look", "Host: localhost", "{}")).collect();
    let before = rig.game.authority().present();

    rig.run(120);

    assert_eq!(rig.look(&json!({}))["present"], (before + 120).number());
    drop(stalled);
}

#[test]
fn a_port_in_use_is_an_error_and_dropping_frees_it() {
    let (first, mut second) = (Rig::new(), Rig::new());
    let taken = address(&first.inspector.url()).parse().unwrap();
    let mut attach = || Inspector::builder().listen(taken).attach(second.game.authority_mut());

    let message = attach().unwrap_err().to_string();
    drop(first);

    assert!(message.starts_with(&format!("the inspector cannot listen on {taken}")), "{message}");
    attach().unwrap();
}
