use revenant::Cause;
use revenant_iroh::{Error, Node};

use crate::harness::{Relay, outcome, ticket};

fn node() -> Node {
    Node::builder().start().unwrap()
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
