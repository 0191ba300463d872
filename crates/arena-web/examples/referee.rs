//! The other side of the browser's tests: an Authority and native bots, on one QUIC port.
//!
//! It prints the join URL, and `left` whenever a player gives up its seat. It stops when standard input
//! closes. Until then it takes these lines there:
//!
//! - `end` ends the round. Once that has committed and the bots agree with the Authority, it prints the
//!   Authority's world as JSON.
//! - `award` gives each bot 100 points, and each other player 7.
//! - `kick` sends away every player who is no bot.
//!
//! With `--no-udp`, the URL leads to a UDP port that never answers, and to a WebSocket. With `--crowd`
//! there are seven bots, and otherwise one.

use std::{
    error::Error,
    io,
    net::UdpSocket,
    sync::mpsc::{self, TryRecvError},
    thread,
    time::{Duration, Instant},
};

use arena::{Arena, Bot, Player, Round, Score};
use revenant::{Authority, Notice, Owner, OwnerId, OwnerSettings, Settings, Status, disagreement};
use revenant_quic::{Client, Server, WebSocketSettings};
use serde_json::{Value, json};

/// A browser on a busy machine can stall for a long time.
const TIMEOUT: Duration = Duration::from_secs(120);
/// Longer than a test waits, so that a seat is only ever given up on purpose.
const RECONNECT_TIME: Duration = Duration::from_secs(300);

struct Opponent {
    bot: Bot,
    owner: Owner<Arena>,
    client: Client,
}

impl Opponent {
    fn join(number: usize, url: &str) -> Result<Self, Box<dyn Error>> {
        let owner = Owner::new(Arena::default(), OwnerSettings::default().timeout(TIMEOUT))?;
        Ok(Self { bot: Bot::new(number), owner, client: Client::connect(url)? })
    }

    fn agrees_with(&self, authority: &Authority<Arena>) -> bool {
        self.owner.status() == Status::Playing && disagreement(authority, &self.owner).is_none()
    }
}

fn has_flag(flag: &str) -> bool {
    std::env::args().any(|argument| argument == flag)
}

fn is_bot(id: OwnerId, opponents: &[Opponent]) -> bool {
    opponents.iter().any(|opponent| opponent.owner.id() == Some(id))
}

fn award(authority: &mut Authority<Arena>, opponents: &[Opponent]) {
    for (_, (mut score, player)) in authority.world_mut().query::<(&mut Score, &Player)>() {
        score.0 = if is_bot(player.0, opponents) { 100 } else { 7 };
    }
}

fn kick(authority: &mut Authority<Arena>, opponents: &[Opponent]) -> Result<(), revenant::Error> {
    let players: Vec<OwnerId> = authority.owners().filter(|&id| !is_bot(id, opponents)).collect();
    players.into_iter().try_for_each(|id| authority.kick(id, "<i>foul play</i>"))
}

fn print_world(authority: &Authority<Arena>, opponents: &[Opponent]) {
    let living = authority.world().residents().filter(|resident| resident.is_alive());
    let world = Value::from_iter(living.map(|r| (r.id().to_string(), r.to_json())));
    let bot_frames = opponents.iter().map(|opponent| opponent.owner.stats().frames).min();
    println!("{}", json!({ "bot_frames": bot_frames, "world": world }));
}

fn main() -> Result<(), Box<dyn Error>> {
    let black_hole = UdpSocket::bind("127.0.0.1:0")?;
    let mut builder = Server::builder();
    if has_flag("--no-udp") {
        let websocket = WebSocketSettings::new("127.0.0.1:0").allow_plain();
        builder = builder.websocket(websocket).public_port(black_hole.local_addr()?.port());
    }
    let mut server = builder.bind("127.0.0.1:0")?;
    let settings = Settings::default().timeout(TIMEOUT).reconnect_time(RECONNECT_TIME);
    let mut authority = Authority::new(Arena::default(), settings)?;
    let bots = if has_flag("--crowd") { 7 } else { 1 };
    let opponents = (1..=bots).map(|number| Opponent::join(number, &server.url()));
    let mut opponents = opponents.collect::<Result<Vec<_>, _>>()?;
    println!("{}", server.url());

    let (sender, lines) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().try_for_each(|line| sender.send(line)));
    let started = Instant::now();
    let mut ends = None;
    loop {
        thread::sleep(authority.next_frame_at().saturating_sub(started.elapsed()));
        authority.update(started.elapsed(), &mut server)?;
        if authority.notices().any(|notice| matches!(notice, Notice::Left(_))) {
            println!("left");
        }
        for Opponent { bot, owner, client } in &mut opponents {
            let controls = bot.play(owner);
            owner.update(started.elapsed(), client, controls)?;
        }

        match lines.try_recv() {
            Ok(line) => match line?.as_str() {
                "end" => {
                    let present = authority.present();
                    ends = Round::end_at(authority.world_mut(), present).then_some(present);
                }
                "award" => award(&mut authority, &opponents),
                "kick" => kick(&mut authority, &opponents)?,
                other => return Err(format!("{other:?} is not end, award or kick").into()),
            },
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
        let horizons = opponents.iter().map(|opponent| opponent.owner.horizon());
        let horizon = horizons.fold(authority.horizon(), Ord::min);
        if ends.is_some_and(|ends| horizon > ends)
            && opponents.iter().all(|opponent| opponent.agrees_with(&authority))
        {
            print_world(&authority, &opponents);
            ends = None;
        }
    }
}
