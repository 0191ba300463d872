//! The three programs that `.ci/nat` puts behind routers: a relay, a player who hosts, and one who joins.
//!
//! ```sh
//! nat relay ADDRESS CERTIFICATE_FILE
//! nat host RELAY_URL CERTIFICATE_FILE
//! nat join RELAY_URL CERTIFICATE_FILE TICKET
//! ```
//!
//! Each player flies and fires for a few seconds, rests, and prints its world.

use std::{
    error::Error,
    fs,
    net::IpAddr,
    thread::sleep,
    time::{Duration, Instant},
};

use doc_game::{Controls, Position, Shooter, Vec2};
use iroh_relay::server::{CertConfig, QuicConfig, RelayConfig, Server, ServerConfig, TlsConfig};
use revenant::{Button, Host, Owner, OwnerSettings, Settings, Status, World};
use revenant_iroh::Node;
use rustls::pki_types::PrivatePkcs8KeyDer;

type Outcome = Result<(), Box<dyn Error>>;

const FRAME: Duration = Duration::from_micros(16_667);
const FLYING_FRAMES: u32 = 420;
const FRAMES: u32 = 540;
/// For how long nothing moves before the guest leaves.
const RESTING_FRAMES: u32 = 60;
/// A longer wait for the next datagram counts as silence.
const GAP_MAX: Duration = Duration::from_millis(250);
/// Where a node asks a relay for its own public address.
const QUIC_PORT: u16 = 7842;

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let node = |relay: &str, certificate: &str| -> Result<Node, Box<dyn Error>> {
        Ok(Node::builder().relay(relay).relay_root(fs::read(certificate)?).start()?)
    };
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["relay", address, certificate] => relay(address.parse()?, certificate),
        ["host", relay, certificate] => host(&node(relay, certificate)?),
        ["join", relay, certificate, ticket] => join(&node(relay, certificate)?, ticket),
        _ => Err("usage: nat relay | host | join, as the top of its source says".into()),
    }
}

#[tokio::main]
async fn relay(address: IpAddr, certificate_file: &str) -> Outcome {
    let own = rcgen::generate_simple_self_signed([address.to_string()])?;
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let provider = iroh::tls::default_provider();
    let server_config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key.into())?;

    let mut relay = RelayConfig::new((address, 80));
    relay.tls = Some(TlsConfig::new((address, 443), CertConfig::Manual { server_config }));
    let mut config = ServerConfig::default();
    config.relay = Some(relay);
    config.quic = Some(QuicConfig::new((address, QUIC_PORT)));
    let _server = Server::spawn(config).await?;
    fs::write(certificate_file, own.cert.der())?;
    std::future::pending().await
}

fn controls(frame: u32, heading: Vec2) -> Controls {
    let flying = Controls { heading, fire: Button::new(false, frame % 60 == 59) };
    if frame < FLYING_FRAMES { flying } else { Controls::default() }
}

fn describe(world: &World) -> String {
    let lines = world.read::<&Position>().map(|(entity, position)| {
        format!("{entity} at {}\n", (position.0.as_dvec2() / 0.01).round())
    });
    lines.collect()
}

fn host(node: &Node) -> Outcome {
    let (mut server, start) = (node.listen()?, Instant::now());
    let mut host = Host::new(Shooter, Settings::default(), OwnerSettings::default())?;
    while node.ticket().is_none() {
        sleep(FRAME);
    }
    eprintln!("ticket {}", node.ticket().ok_or("the relay has gone")?);
    let mut frame: u32 = 0;
    // It begins when the guest has come, and ends when that has left.
    while frame == 0 || host.authority().owners().count() == 2 {
        host.update(start.elapsed(), &mut server, controls(frame.wrapping_sub(1), Vec2::X))?;
        frame += u32::from(host.authority().owners().count() == 2);
        sleep(FRAME);
    }
    print!("{}", describe(host.authority().world()));
    Ok(())
}

fn join(node: &Node, ticket: &str) -> Outcome {
    let (mut client, start) = (node.connect(ticket)?, Instant::now());
    let mut owner = Owner::new(Shooter, OwnerSettings::default())?;
    while owner.status() != Status::Playing {
        owner.update(start.elapsed(), &mut client, Controls::default())?;
        sleep(FRAME);
    }
    eprintln!("playing after {:.2?}", start.elapsed());
    let (mut direct_frames, mut silent): (u32, Duration) = (0, Duration::ZERO);
    let mut play = |owner: &mut Owner<Shooter>, controls: Controls| -> Outcome {
        let began = start.elapsed();
        owner.update(began, &mut client, controls)?;
        direct_frames += u32::from(client.is_direct());
        sleep(FRAME);
        if owner.health().is_some_and(|health| health.silence > GAP_MAX) {
            silent += start.elapsed() - began;
        }
        Ok(())
    };
    for frame in 0..FRAMES {
        play(&mut owner, controls(frame, Vec2::Y))?;
    }
    // On a busy machine the host makes fewer updates, and may still be flying. A link in trouble only seems at rest.
    let mut before = String::new();
    while before != describe(owner.world())
        || owner.health().ok_or("the link has ended")?.trouble.is_some()
    {
        before = describe(owner.world());
        for _ in 0..RESTING_FRAMES {
            play(&mut owner, Controls::default())?;
        }
    }
    let (silent, health) = (silent.as_millis(), owner.health());
    eprintln!("direct in {direct_frames} frames, and silent for {silent} ms, with {health:?}");
    print!("{before}");
    owner.leave(&mut client);
    Ok(())
}
