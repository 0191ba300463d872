//! The transport keeps the trait's promises, on a clean path and a bad one.

use std::{thread::sleep, time::Duration};

use revenant_gns::{Client, Server};
use revenant_quic::Impairment;
use revenant_sim::{Violation, conformance};

use crate::harness::{LOOPBACK, relay};

#[test]
fn gns_conforms() -> Result<(), Violation> {
    let connect = || {
        let server = Server::bind(LOOPBACK).unwrap();
        Client::connect(server.local_addr()).map(|client| (server, client)).unwrap()
    };
    conformance::check(connect, sleep)
}

#[test]
fn gns_conforms_through_delay_and_loss() -> Result<(), Violation> {
    let path = Impairment::default().rtt(Duration::from_millis(20)).loss(0.03);
    let mut relays = Vec::new();
    let connect = || {
        let server = Server::bind(LOOPBACK).unwrap();
        let (relay, address) = relay(&server, path, relays.len() as u64);
        relays.push(relay);
        (server, Client::connect(address).unwrap())
    };
    conformance::check(connect, sleep)
}

#[test]
fn a_server_keeps_its_links_apart() -> Result<(), Violation> {
    let server = Server::bind(LOOPBACK).unwrap();
    let clients = (0..8).map(|_| Client::connect(server.local_addr()).unwrap()).collect();
    conformance::check_listener(server, clients, sleep)
}
