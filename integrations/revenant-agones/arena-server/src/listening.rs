//! Where the server listens, and where its join URL sends players.
//!
//! The SDK reports one address and one port, whose meaning depends on a policy that it does not report.

use std::net::ToSocketAddrs;

use anyhow::Context;
use clap::ValueEnum;
use revenant_agones::Agones;
use revenant_quic::Server;

/// The `portPolicy` of the GameServer's manifest.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum PortPolicy {
    /// A port on the node leads to the one in --listen
    #[value(alias = "static")]
    Dynamic,
    /// A port on the node leads to the same one here, which takes the place of that in --listen
    Passthrough,
    /// Players reach the pod itself
    None,
}

pub(crate) fn listen(agones: &Agones, address: &str, policy: PortPolicy) -> anyhow::Result<Server> {
    let on_node = Server::builder().public_host(agones.address());
    let node_port = agones.ports().next().map(|(_, port)| port).filter(|_| !agones.is_local());
    let server = match (policy, node_port) {
        (PortPolicy::None, _) if !agones.is_local() => {
            Server::builder().public_host(agones.pod_address()?).bind(address)
        }
        (PortPolicy::Passthrough, Some(port)) => {
            let own = address.to_socket_addrs()?.next().context("--listen has no address")?;
            on_node.bind((own.ip(), port))
        }
        (_, Some(port)) => on_node.public_port(port).bind(address),
        (_, None) => on_node.bind(address),
    };
    Ok(server?)
}
