//! The other side of the browser's test: an Authority and a native bot, on one QUIC port.
//!
//! It prints the join URL. The first line on standard input ends the round. Once that has committed
//! and the bot agrees with the Authority, it prints the Authority's world as JSON. It stops when
//! standard input closes. With `--no-udp`, that URL leads to a UDP port that never answers, and to a WebSocket.

use std::{
    error::Error,
    io,
    net::UdpSocket,
    sync::mpsc::{self, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use arena::{Arena, Bot, Round};
use revenant::{Authority, Owner, OwnerSettings, Settings, Status, disagreement};
use revenant_quic::{Client, Server, WebSocketSettings};
use serde_json::{Value, json};

/// A browser on a busy machine can stall for a long time.
const TIMEOUT: Duration = Duration::from_secs(120);

fn main() -> Result<(), Box<dyn Error>> {
    let black_hole = UdpSocket::bind("127.0.0.1:0")?;
    let mut builder = Server::builder();
    if std::env::args().any(|argument| argument == "--no-udp") {
        let websocket = WebSocketSettings::new("127.0.0.1:0").allow_plain();
        builder = builder.websocket(websocket).public_port(black_hole.local_addr()?.port());
    }
    let mut server = builder.bind("127.0.0.1:0")?;
    let mut authority = Authority::new(Arena::default(), Settings::default().timeout(TIMEOUT))?;
    let mut owner = Owner::new(Arena::default(), OwnerSettings::default().timeout(TIMEOUT))?;
    let (mut client, mut bot) = (Client::connect(&server.url())?, Bot::new(1));
    println!("{}", server.url());

    let (sender, lines) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line)));
    let (started, mut ends) = (Instant::now(), None);
    loop {
        thread::sleep(authority.next_frame_at().saturating_sub(started.elapsed()));
        authority.update(started.elapsed(), &mut server)?;
        let controls = bot.play(&mut owner);
        owner.update(started.elapsed(), &mut client, controls)?;

        match lines.try_recv() {
            Ok(_) => {
                let present = authority.present();
                ends = Round::end_at(authority.world_mut(), present).then_some(present);
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
        let is_over = ends.is_some_and(|ends| authority.horizon().min(owner.horizon()) > ends);
        if is_over
            && owner.status() == Status::Playing
            && disagreement(&authority, &owner).is_none()
        {
            let living = authority.world().residents().filter(|resident| resident.is_alive());
            let world = Value::from_iter(living.map(|r| (r.id().to_string(), r.to_json())));
            println!("{}", json!({ "bot_frames": owner.stats().frames, "world": world }));
            ends = None;
        }
    }
}
