//! Links over WebSocket, and falling back on one.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use revenant::transport::{Incoming, LinkId, Transport};
use revenant::*;
use revenant_quic::{Client, Server, ServerBuilder, WebSocketSettings};
use revenant_sim::{Violation, conformance};

use crate::harness::{LOOPBACK, assert_says, ending, join};

fn with_tls() -> ServerBuilder {
    Server::builder().websocket(WebSocketSettings::new(LOOPBACK))
}

pub(crate) fn without_udp(url: &str) -> Client {
    Client::builder().without_udp().connect(url).unwrap()
}

/// Works both ends until the client's link opens or fails. Returns the server's name for it.
fn meet(server: &mut Server, client: &mut Client) -> Result<LinkId, (Option<Cause>, String)> {
    let start = Instant::now();
    let mut opened = None;
    while start.elapsed() < Duration::from_secs(60) {
        while let Some((link, incoming)) = server.receive() {
            opened = opened.or((incoming == Incoming::Opened).then_some(link));
        }
        match (client.receive(), opened) {
            (Some((_, Incoming::Opened)), Some(link)) => return Ok(link),
            (Some((link, Incoming::Closed(reason))), _) => {
                let reason = reason.to_owned();
                return Err((client.close_cause(link), reason));
            }
            _ => sleep(Duration::from_millis(2)),
        }
    }
    panic!("the link neither opened nor failed");
}

#[test]
fn a_websocket_conforms() -> Result<(), Violation> {
    let connect = || {
        let server = with_tls().bind(LOOPBACK).unwrap();
        let client = without_udp(&server.url());
        (server, client)
    };
    conformance::check(connect, sleep)
}

#[test]
fn a_server_keeps_links_of_both_kinds_apart() -> Result<(), Violation> {
    let server = with_tls().bind(LOOPBACK).unwrap();
    let url = server.url();
    let clients = (0..4).flat_map(|_| {
        [without_udp(&url), Client::connect(url.split('&').next().unwrap()).unwrap()]
    });
    conformance::check_listener(server, clients.collect(), sleep)
}

#[test]
fn a_client_whose_udp_goes_unanswered_falls_back_by_itself() {
    let black_hole = UdpSocket::bind(LOOPBACK).unwrap();
    let mut server =
        with_tls().public_port(black_hole.local_addr().unwrap().port()).bind(LOOPBACK).unwrap();
    let mut client = Client::connect(&server.url()).unwrap();

    let link = meet(&mut server, &mut client).unwrap();

    assert!(client.is_over_websocket());
    assert!(server.peer_address(link).unwrap().ip().is_loopback());
    assert!(black_hole.recv(&mut [0; 1500]).unwrap() >= 1200, "QUIC was tried first");
}

#[test]
fn a_wrong_hash_is_refused_and_the_plain_way_is_not_taken() {
    let settings = WebSocketSettings::new(LOOPBACK).allow_plain();
    let mut server = Server::builder().websocket(settings).bind(LOOPBACK).unwrap();
    let url = server.url();
    let hash = &url.split_once("sha256=").unwrap().1[..64];

    let (cause, reason) =
        meet(&mut server, &mut without_udp(&url.replace(hash, &"0".repeat(64)))).unwrap_err();

    assert_eq!(cause, Some(Cause::Untrusted));
    assert_says(reason, "wss://127.0.0.1");
}

#[test]
fn a_port_with_tls_takes_no_plain_connection_unless_told_to() {
    for allows_plain in [false, true] {
        let settings = WebSocketSettings::new(LOOPBACK);
        let settings = if allows_plain { settings.allow_plain() } else { settings };
        let mut server = Server::builder().websocket(settings).bind(LOOPBACK).unwrap();
        let url = format!("https://127.0.0.1/#ws=ws://{}", server.websocket_addr().unwrap());

        assert_eq!(meet(&mut server, &mut without_udp(&url)).is_ok(), allows_plain);
    }
}

#[test]
fn both_kinds_of_link_count_towards_one_limit() {
    let mut server = with_tls().connections_max(1).bind(LOOPBACK).unwrap();
    let url = server.url();
    let over_udp = url.split('&').next().unwrap();
    let mut first = without_udp(&url);
    let link = meet(&mut server, &mut first).unwrap();

    assert_eq!(ending(&mut Client::connect(over_udp).unwrap()).0, Some(Cause::Full));
    assert_eq!(meet(&mut server, &mut without_udp(&url)).unwrap_err().0, Some(Cause::Full));

    server.close(link, "make room");
    let _second = join(&mut server, over_udp);
    assert_eq!(meet(&mut server, &mut without_udp(&url)).unwrap_err().0, Some(Cause::Full));
}

#[test]
fn a_connection_that_says_nothing_gives_up_its_place() {
    let mut server = with_tls().handshakes_max(1).bind(LOOPBACK).unwrap();
    let mut silent = TcpStream::connect(server.websocket_addr().unwrap()).unwrap();
    silent.set_nonblocking(true).unwrap();

    while !matches!(silent.read(&mut [0]), Ok(0)) {
        assert_eq!(server.receive(), None);
        sleep(Duration::from_millis(20));
    }

    let mut client = without_udp(&server.url());
    meet(&mut server, &mut client).unwrap();
}

#[test]
fn a_dropped_server_says_so() {
    let mut server = with_tls().bind(LOOPBACK).unwrap();
    let mut client = without_udp(&server.url());
    meet(&mut server, &mut client).unwrap();

    drop(server);

    assert_eq!(ending(&mut client), (Some(Cause::Closed), "the server has shut down".into()));
}

#[test]
fn behind_a_proxy_a_player_has_the_address_that_the_proxy_saw() {
    let front = TcpListener::bind(LOOPBACK).unwrap();
    let settings = WebSocketSettings::behind_proxy(
        LOOPBACK,
        format!("ws://{}/match", front.local_addr().unwrap()),
    );
    let mut server = Server::builder().websocket(settings).bind(LOOPBACK).unwrap();
    let mut back = TcpStream::connect(server.websocket_addr().unwrap()).unwrap();
    thread::spawn(move || {
        let (mut player, _) = front.accept().unwrap();
        let mut first_line = [0; 21];
        player.read_exact(&mut first_line).unwrap();
        assert_eq!(&first_line, b"GET /match HTTP/1.1\r\n");
        back.write_all(
            &[&first_line[..], b"X-Forwarded-For: 192.0.2.1, 198.51.100.7\r\n"].concat(),
        )
        .unwrap();
        let (mut from_player, mut to_server) =
            (player.try_clone().unwrap(), back.try_clone().unwrap());
        thread::spawn(move || std::io::copy(&mut from_player, &mut to_server));
        std::io::copy(&mut back, &mut player)
    });
    let mut client = without_udp(&server.url());

    let link = meet(&mut server, &mut client).unwrap();

    assert_eq!(server.peer_address(link).unwrap().ip().to_string(), "198.51.100.7");
}

#[derive(Component, Clone)]
#[net(frequent)]
struct Steps(u32);

struct Walk;

impl Game for Walk {
    type Input = bool;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Steps>().add::<Replicated>().map(drop)
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut steps, by)) in world.query::<(&mut Steps, &ControlledBy)>() {
            steps.0 += u32::from(*step.input(by));
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Steps(0), ControlledBy(owner))).unwrap();
        }
    }
}

#[test]
fn a_match_over_both_kinds_of_link_comes_to_agree() {
    let mut server = with_tls().bind(LOOPBACK).unwrap();
    let url = server.url();
    let mut authority = Authority::new(Walk, Settings::default()).unwrap();
    for number in 0..5000 {
        authority.world_mut().spawn(Steps(number)).unwrap();
    }
    let mut players = [without_udp(&url), Client::connect(url.split('&').next().unwrap()).unwrap()]
        .map(|client| (Owner::new(Walk, OwnerSettings::default()).unwrap(), client));

    let start = Instant::now();
    loop {
        assert!(start.elapsed() < Duration::from_secs(60), "the worlds never agreed");
        sleep(Duration::from_millis(8));
        authority.update(start.elapsed(), &mut server).unwrap();
        let walkers = authority.world().read::<(&Steps, &ControlledBy)>();
        let have_walked = walkers.filter(|(_, (steps, _))| steps.0 >= 60).count() == 2;
        for (owner, client) in &mut players {
            owner.update(start.elapsed(), client, !have_walked).unwrap();
        }
        if have_walked && players.iter().all(|(owner, _)| disagreement(&authority, owner).is_none())
        {
            break;
        }
    }

    assert!(players.iter().all(|(owner, _)| owner.world().len() == 5002));
}
