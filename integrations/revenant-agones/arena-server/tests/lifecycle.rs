//! The server's process from Ready to its exit, by each way that a match can end.

mod common;

use std::net::UdpSocket;

use arena::Round;
use common::{Bots, PORT_VARIABLE, Pod, command, until};
use revenant_agones::StandIn;

fn pod(arguments: &[&str]) -> Pod {
    Pod::start(StandIn::start().unwrap(), arguments)
}

#[track_caller]
fn assert_shuts_down(mut pod: Pod) {
    until(|| pod.process.try_wait().unwrap().is_some());
    assert!(pod.process.wait().unwrap().success());
    assert_eq!(pod.sidecar.state(), "Shutdown");
}

#[track_caller]
fn assert_are_told(bots: &mut Bots, reason: &str) {
    until(|| {
        bots.play();
        bots.errors.len() >= bots.players.len()
    });
    assert!(bots.errors.iter().all(|error| error.contains(reason)), "{:?}", bots.errors);
}

#[test]
fn a_round_is_played_to_its_end() {
    let pod = pod(&["--round-seconds", "3"]);
    let mut bots = pod.fill(2);
    assert_are_told(&mut bots, "the round is over");
    assert!(pod.sidecar.health_pings() > 0);
    let owner = &bots.players[0].0;
    assert!(Round::of(owner.world()).unwrap().is_over(owner.horizon()));
    assert_shuts_down(pod);
}

#[cfg(unix)]
#[test]
fn sigterm_tells_the_players_and_the_sidecar() {
    let pod = pod(&[]);
    let mut bots = pod.fill(2);
    let kill = format!("kill -TERM {}", pod.process.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_are_told(&mut bots, "the server is shutting down");
    assert_shuts_down(pod);
}

#[test]
fn a_match_ends_when_its_last_player_leaves() {
    let pod = pod(&[]);
    let mut bots = pod.fill(1);
    let (owner, client, _) = &mut bots.players[0];
    owner.leave(client);
    assert_shuts_down(pod);
}

#[test]
fn a_server_waits_while_ready_and_gives_up_once_allocated_to_nobody() {
    let pod = pod(&["--wait-seconds", "1"]);
    until(|| pod.sidecar.health_pings() >= 3);
    assert_eq!(pod.sidecar.state(), "Ready");
    pod.sidecar.set_state("Allocated");
    assert_shuts_down(pod);
}

#[test]
fn the_join_url_has_the_nodes_address_and_port() {
    let (sidecar, on_node) = (StandIn::start().unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let port = on_node.local_addr().unwrap().port();
    sidecar.set_address("node.test");
    sidecar.add_port("game", port);
    let url = Pod::start(sidecar, &[]).sidecar.annotation("url").unwrap();
    assert!(url.starts_with(&format!("https://node.test:{port}/#sha256=")), "{url}");
}

#[test]
fn a_player_who_joins_a_ready_server_has_it_allocated() {
    let pod = pod(&[]);
    let mut bots = pod.join(1);

    until(|| {
        bots.play();
        pod.sidecar.state() == "Allocated"
    });
}

#[test]
fn the_join_url_works_beside_the_local_sdk_server_and_under_each_port_policy() {
    let free_port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let [passthrough, none] = [(); 2].map(|()| StandIn::start().unwrap());
    passthrough.add_port("game", free_port);
    none.set_address("node.test");
    none.add_pod_address("127.0.0.1");
    let local = StandIn::start_local().unwrap();

    for (sidecar, policy) in [(passthrough, "Passthrough"), (none, "none"), (local, "static")] {
        let pod = Pod::start(sidecar, &["--port-policy", policy]);
        let url = pod.sidecar.annotation("url").unwrap();

        assert!(
            url.starts_with("https://127.0.0.1:") && !url.contains(":7777/"),
            "{policy}: {url}"
        );
        pod.fill(1);
    }
}

#[test]
fn a_missing_sidecar_is_named() {
    let unset = (command().output(), "no Agones sidecar: AGONES_SDK_GRPC_PORT is not set");
    let wrong = (command().env(PORT_VARIABLE, "x").output(), "sidecar's port, but it is \"x\"");
    for (output, expected) in [unset, wrong] {
        let output = output.unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1));
        assert!(message.contains(expected), "{message}");
    }
}
