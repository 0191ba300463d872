//! QUIC keeps the promises of a transport, on a clean path and a bad one.

use std::thread::sleep;
use std::time::Duration;

use revenant_quic::{Client, Impairment, Relay, Server};
use revenant_sim::{Violation, conformance};

use crate::harness::LOOPBACK;

#[test]
fn quic_conforms() -> Result<(), Violation> {
    let connect = || {
        let server = Server::bind(LOOPBACK).unwrap();
        let client = Client::connect(&server.url()).unwrap();
        (server, client)
    };
    conformance::check(connect, sleep)
}

#[test]
fn quic_conforms_through_delay_and_loss() -> Result<(), Violation> {
    let impairment = Impairment::default().rtt(Duration::from_millis(20)).loss(0.03);
    let mut relays = Vec::new();
    let connect = || {
        let server = Server::bind(LOOPBACK).unwrap();
        let relay = Relay::start(&server.url(), impairment, relays.len() as u64).unwrap();
        let client = Client::connect(&relay.url()).unwrap();
        relays.push(relay);
        (server, client)
    };
    conformance::check(connect, sleep)
}

#[test]
fn a_server_keeps_its_links_apart() -> Result<(), Violation> {
    let server = Server::bind(LOOPBACK).unwrap();
    let clients = (0..8).map(|_| Client::connect(&server.url()).unwrap()).collect();
    conformance::check_listener(server, clients, sleep)
}
