use std::net::{Ipv4Addr, TcpListener};

use revenant::Cause;
use revenant_iroh::{Error, Node};

use crate::harness::{Relay, outcome, ticket};

fn node() -> Node {
    Node::builder().start().unwrap()
}

fn hash(bytes: &[u8]) -> [u8; 2] {
    (crc32fast::hash(bytes) as u16).to_le_bytes()
}

/// The ticket of a host that does not run. `place` is its relay and its addresses, as postcard writes them.
fn ticket_of_nobody(place: &[u8]) -> String {
    let key = iroh::SecretKey::from_bytes(&[7; 32]).public();
    let mut bytes = [&[1][..], key.as_bytes(), place].concat();
    bytes.extend(hash(&bytes));
    data_encoding::BASE32_DNSSEC.encode(&bytes)
}

#[test]
fn a_full_host_says_so_and_has_room_again_when_a_link_ends() {
    let host = Node::builder().connections_max(1).start().unwrap();
    let (mut server, guest) = (host.listen().unwrap(), node());
    let mut first = guest.connect(&ticket(&host)).unwrap();
    outcome(&mut first).unwrap();
    outcome(&mut server).unwrap();

    let refusal = outcome(&mut guest.connect(&ticket(&host)).unwrap()).unwrap_err();
    drop(first);

    assert_eq!(refusal.0, Some(Cause::Full));
    assert_eq!(outcome(&mut server), Err((Some(Cause::Closed), "the client has left".into())));
    assert_eq!(outcome(&mut guest.connect(&ticket(&host)).unwrap()), Ok(()));
}

#[test]
fn a_node_takes_connections_only_while_it_has_its_one_server() {
    let (host, guest) = (node(), node());
    let server = host.listen().unwrap();
    assert!(matches!(host.listen(), Err(Error::AlreadyListening)));
    drop(server);

    let refusal = outcome(&mut guest.connect(&ticket(&host)).unwrap()).unwrap_err();
    let _server = host.listen().unwrap();

    assert_eq!(refusal.0, Some(Cause::Busy));
    assert_eq!(outcome(&mut guest.connect(&ticket(&host)).unwrap()), Ok(()));
}

#[test]
fn a_host_that_has_gone_is_unreachable_until_it_returns_with_its_identity() {
    let relay = Relay::start();
    let [host, guest] = [(); 2].map(|()| relay.builder().start().unwrap());
    let (old_ticket, identity) = (ticket(&host), host.identity());
    drop(host);

    let failure = outcome(&mut guest.connect(&old_ticket).unwrap()).unwrap_err();
    let host = relay.builder().identity(identity).start().unwrap();
    let _server = host.listen().unwrap();

    assert_eq!(failure.0, Some(Cause::Unreachable));
    assert_eq!(ticket(&host), old_ticket);
    assert_eq!(outcome(&mut guest.connect(&old_ticket).unwrap()), Ok(()));
}

#[test]
fn mistakes_are_named_at_the_call() {
    let relay = Relay::start();
    let host = relay.builder().start().unwrap();

    assert!(matches!(node().connect(&ticket(&host)), Err(Error::UnknownRelay)));
    assert!(matches!(host.connect(&ticket(&host)), Err(Error::Ticket(_))));
    assert!(matches!(host.connect("https://127.0.0.1:4433/"), Err(Error::Ticket(_))));
    assert!(matches!(Node::builder().relay("localhost:80").start(), Err(Error::RelayUrl(_))));
}

#[test]
fn a_node_can_be_started_and_dropped_inside_the_games_own_runtime() {
    let runtime = tokio::runtime::Runtime::new().unwrap();

    assert!(runtime.block_on(async { node().ticket() }).is_some());
}

#[test]
fn an_end_that_is_dropped_before_it_has_seen_its_link_still_says_why() {
    let (host, guest) = (node(), node());
    let server = host.listen().unwrap();
    let mut client = guest.connect(&ticket(&host)).unwrap();
    outcome(&mut client).unwrap();

    drop(server);

    assert_eq!(outcome(&mut client), Err((Some(Cause::Closed), "the host has shut down".into())));
}

#[test]
fn a_relay_that_does_not_answer_is_named_and_the_host_is_not_blamed() {
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}/", silent.local_addr().unwrap());
    let guest = Node::builder().relay(&url).bind((Ipv4Addr::LOCALHOST, 0).into()).start().unwrap();
    // A relay, and no address.
    let mut client = guest
        .connect(&ticket_of_nobody(&[&[1][..], &hash(url.as_bytes()), &[0]].concat()))
        .unwrap();

    let (cause, reason) = outcome(&mut client).unwrap_err();

    assert_eq!(cause, Some(Cause::Unreachable));
    assert!(reason.contains(&url), "{reason}");
}

#[test]
fn a_relay_root_that_is_not_der_is_refused() {
    let own = rcgen::generate_simple_self_signed(["relay.test".to_owned()]).unwrap();
    let start = |root: &[u8]| Node::builder().relay_root(root).start();

    let error = start(b"-----BEGIN CERTIFICATE-----\n").unwrap_err();

    assert!(error.to_string().contains("DER"), "{error}");
    assert!(start(own.cert.der()).is_ok());
}

#[test]
fn a_node_on_loopback_is_told_at_once_that_it_cannot_reach_a_host_on_a_network() {
    // No relay, and the one address 192.0.2.1:9.
    let ticket = ticket_of_nobody(&[0, 1, 0, 192, 0, 2, 1, 9]);

    assert!(matches!(node().connect(&ticket), Err(Error::OnlyLoopback)));
}
