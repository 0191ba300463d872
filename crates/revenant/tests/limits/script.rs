//! All that one end hears, as a script: recorded from real traffic, and played to a fresh end.
//! The tests damage scripts by rule and by seed, and the fuzzer by search.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use revenant::{
    Button, Delivery, Error, Frame, Layout, Notice, OwnerSettings, SeatKey, Settings, Status,
};

use super::{
    game::{Chat, Controls, Label, Position, Scrap, Shot, Thread},
    mock::{Packet, Peer, Rig, TICK, hello, messages_in, sized},
};

pub(crate) const VERBS: [Verb; 8] = [
    Verb::Update,
    Verb::Datagram,
    Verb::Message,
    Verb::Stream,
    Verb::Open,
    Verb::Close,
    Verb::Greet,
    Verb::Stall,
];
/// How many variants of the settings a script can choose from.
pub(crate) const VARIANTS: u8 = 8;
const WINDOW_FRAMES: u64 = 6;
const ENTITIES_MAX: u32 = 512;
const WELCOME: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    /// An update, after one tick and as many more as the first byte says.
    Update,
    Datagram,
    /// Stream bytes, behind their true length.
    Message,
    Stream,
    Open,
    Close,
    /// To an Authority: a valid hello. Its first byte asks to watch (1) or to return (2).
    Greet,
    /// The stream stops taking bytes, or takes them again.
    Stall,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub(crate) verb: Verb,
    /// Which of an Authority's four links it happens on.
    pub(crate) lane: u8,
    pub(crate) bytes: Vec<u8>,
}

impl Line {
    pub(crate) fn new(verb: Verb, bytes: &[u8]) -> Self {
        Self { verb, lane: 0, bytes: bytes.to_vec() }
    }

    fn argument(&self) -> u8 {
        self.bytes.first().copied().unwrap_or(0)
    }

    fn time(&self) -> Duration {
        TICK * (1 + u32::from(self.argument()))
    }

    fn packet(&self) -> Packet {
        match self.verb {
            Verb::Datagram => Packet::Datagram(self.bytes.clone()),
            Verb::Message => Packet::Stream(sized(&self.bytes)),
            Verb::Close => Packet::Closed(String::from_utf8_lossy(&self.bytes).into()),
            _ => Packet::Stream(self.bytes.clone()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Script {
    pub(crate) variant: u8,
    pub(crate) lines: Vec<Line>,
}

/// What came of playing a script.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// A hash of the world, and of all that was sent and reported, after every update.
    pub(crate) digest: u64,
    pub(crate) datagrams_refused: u64,
    /// Why the script's links were closed.
    pub(crate) reasons: Vec<String>,
    /// Whether an Owner got as far as predicting, or an Authority as far as taking its input.
    pub(crate) played: bool,
}

fn settings(variant: u8) -> Settings {
    let settings = Settings::default().layout(Layout::default().seats(4));
    match variant % VARIANTS {
        1 => settings.strict(true),
        2 => settings.window(Duration::ZERO),
        3 => settings.budget(4000),
        4 => settings.send_rate(20),
        5 => settings.first_frame(Frame::new(65_520)),
        _ => settings,
    }
}

fn owner_settings(variant: u8) -> OwnerSettings {
    let settings = OwnerSettings::default().entities_max(ENTITIES_MAX);
    match variant % VARIANTS {
        2 => settings.input_delay(2),
        6 => settings.spectator(true),
        _ => settings,
    }
}

/// What the user of an Owner does before its update of this number.
fn act(peer: &mut Peer, update: u32) {
    let aim = peer.owner.view().iter::<Position>().map(|(entity, _)| entity).last();
    let fire = Button::new(false, update.is_multiple_of(5));
    peer.input = Controls { thrust: (update / 4) as i8, fire, aim, gestures: Vec::new() };
    let chat = Chat("hi".into(), vec![Thread::default()]);
    match update % 16 {
        7 => _ = peer.owner.send(&chat, Delivery::Reliable),
        9 => _ = peer.owner.send(&chat, Delivery::Unreliable),
        14 => _ = peer.owner.command(&Scrap(aim, String::new())),
        _ => {}
    }
}

/// Records a match of one Owner: what its Authority hears, and what it hears itself. In the last
/// variant the Owner loses its link halfway, and comes back.
pub(crate) fn record(variant: u8, ticks: u32) -> [Script; 2] {
    let mut rig = Rig::new(settings(variant));
    rig.add(owner_settings(variant));
    let [mut up, mut down] = [(); 2].map(|()| vec![Line::new(Verb::Open, &[])]);
    let note = |lines: &mut Vec<Line>, packets: &[(u64, Packet)]| {
        for (_, packet) in packets {
            match packet {
                Packet::Datagram(bytes) => lines.push(Line::new(Verb::Datagram, bytes)),
                Packet::Stream(bytes) => {
                    lines.extend(messages_in(bytes).map(|bytes| Line::new(Verb::Message, bytes)));
                }
                _ => {}
            }
        }
    };
    for tick in 0..ticks {
        let returns = variant == VARIANTS - 1 && tick == ticks / 2;
        if returns {
            let link = rig.open();
            rig.peers[0].link = link;
            rig.peers[0].mock.deliver(link, Packet::Opened);
            up.push(Line::new(Verb::Open, &[]));
            down.push(Line::new(Verb::Open, &[]));
        }
        // A gap in the inputs, which makes for rollbacks and corrections.
        rig.loses_reports = (8..12).contains(&(tick % 16));
        act(&mut rig.peers[0], tick);
        serve(&mut rig);
        rig.run(1);
        rig.down.retain(|(link, _)| *link == rig.peers[0].link);
        note(&mut down, &rig.down);
        up.push(Line::new(Verb::Update, &[]));
        down.push(Line::new(Verb::Update, &[]));
        // The key to a seat is random, so a hello that has one cannot be recorded.
        if returns { up.push(Line::new(Verb::Greet, &[2])) } else { note(&mut up, &rig.up) }
    }
    up.push(Line::new(Verb::Update, &[]));
    [up, down].map(|lines| Script { variant, lines })
}

/// What the user of an Authority does between updates: it answers each message both ways.
fn serve(rig: &mut Rig) {
    for (owner, chat) in rig.authority.messages::<Chat>() {
        for delivery in [Delivery::Reliable, Delivery::Unreliable] {
            _ = rig.authority.send([owner], &chat, delivery);
        }
    }
}

impl Script {
    /// Plays the script to an Authority. A bystander is a real Owner that must not be disturbed.
    pub(crate) fn play_to_authority(&self, bystander: bool) -> Outcome {
        let mut rig = Rig::new(settings(self.variant));
        let (mut outcome, mut digest) = (Outcome::default(), DefaultHasher::new());
        let (mut links, mut keys, mut updates) = ([0; 4], [None; 4], 0);
        // In a strict match any Owner may hold up the others.
        let bystander = bystander && self.variant % VARIANTS != 1;
        for line in &self.lines {
            let lane = usize::from(line.lane % 4);
            match line.verb {
                Verb::Open => links[lane] = rig.open(),
                Verb::Stall => rig.mock.stalled = rig.mock.stalled.xor(Some(links[lane])),
                Verb::Greet => {
                    let mut settings = OwnerSettings::default().spectator(line.argument() & 1 != 0);
                    if let Some(key) = keys[lane].filter(|_| line.argument() & 2 != 0) {
                        settings = settings.seat_key(key);
                    }
                    rig.mock.deliver(links[lane], Packet::Stream(sized(&hello(settings))));
                }
                Verb::Update => {
                    // It comes second, so that the script's Owner has the seat it was recorded in.
                    if bystander && updates == 2 && rig.authority.owners().count() < 2 {
                        rig.add(OwnerSettings::default());
                    }
                    updates += 1;
                    serve(&mut rig);
                    let before = (rig.authority.horizon(), rig.authority.stats().frames_replayed);
                    rig.pass(line.time());
                    check_authority(&rig, before);
                    let ours = |link: &u64| rig.peers.iter().all(|peer| peer.link != *link);
                    for (link, packet) in &rig.down {
                        match packet {
                            Packet::Stream(bytes) => {
                                let lane = links.iter().position(|other| other == link);
                                lane.zip(key_in(bytes)).map(|(lane, key)| keys[lane].replace(key));
                                bytes.len().hash(&mut digest);
                            }
                            Packet::Closed(reason) if ours(link) => {
                                outcome.reasons.push(reason.clone());
                            }
                            other => other.hash(&mut digest),
                        }
                    }
                    let authority = &rig.authority;
                    (authority.horizon(), authority.messages::<Chat>().count()).hash(&mut digest);
                    for stats in authority.owners().filter_map(|id| authority.owner_stats(id)) {
                        outcome.datagrams_refused =
                            outcome.datagrams_refused.max(stats.datagrams_refused);
                    }
                    outcome.played |= authority.events::<Shot>().next().is_some();
                }
                _ => rig.mock.deliver(links[lane], line.packet()),
            }
        }
        rig.authority.world().checksum().hash(&mut digest);
        Outcome { digest: digest.finish(), ..outcome }
    }

    /// Plays the script to an Owner, whose user reads all that it offers after each update.
    pub(crate) fn play_to_owner(&self) -> Outcome {
        let mut peer = Peer::new(owner_settings(self.variant), 0);
        peer.mock = Default::default();
        let (mut now, mut updates, mut digest) = (Duration::ZERO, 0, DefaultHasher::new());
        for line in &self.lines {
            match line.verb {
                Verb::Open => {
                    peer.link += 1;
                    peer.mock.deliver(peer.link, Packet::Opened);
                }
                Verb::Stall => peer.mock.stalled = peer.mock.stalled.xor(Some(peer.link)),
                Verb::Update => {
                    act(&mut peer, updates);
                    (now, updates) = (now + line.time(), updates + 1);
                    peer.update(now);
                    read_owner(&peer, &mut digest);
                    peer.mock.sent.retain(|(_, packet)| !matches!(packet, Packet::Closed(_)));
                    peer.mock.sent.drain(..).for_each(|sent| sent.hash(&mut digest));
                }
                _ => peer.mock.deliver(peer.link, line.packet()),
            }
        }
        let (world, stats) = (peer.owner.world(), peer.owner.stats());
        world.checksum().hash(&mut digest);
        Outcome {
            digest: digest.finish(),
            datagrams_refused: stats.datagrams_refused,
            reasons: peer.errors.iter().map(Error::to_string).collect(),
            played: stats.predicted_spawns > 0,
        }
    }
}

fn key_in(stream: &[u8]) -> Option<SeatKey> {
    let welcome = messages_in(stream).next()?.strip_prefix(&[WELCOME])?;
    welcome.first_chunk().copied().map(SeatKey::from_bytes)
}

/// What holds after any update, whatever was sent.
fn check_authority(rig: &Rig, (horizon, replayed): (Frame, u64)) {
    let authority = &rig.authority;
    assert!(authority.horizon() >= horizon, "the horizon went back");
    assert!(authority.present().since(authority.horizon()) <= WINDOW_FRAMES);
    assert!(authority.stats().frames_replayed - replayed <= WINDOW_FRAMES);
    for notice in authority.notices() {
        match &notice {
            Notice::RolledBack { from, .. } => assert!(*from >= horizon, "{notice:?}"),
            Notice::Refused { reason } | Notice::Disconnected { reason, .. } => {
                assert!(reason.len() <= 800 && !reason.contains(char::is_control), "{reason:?}");
            }
            _ => {}
        }
    }
    for peer in rig.peers.iter().filter(|peer| peer.owner.id().is_some()) {
        assert_ne!(peer.owner.status(), Status::Disconnected, "{:?}", peer.errors);
    }
}

fn read_owner(peer: &Peer, digest: &mut DefaultHasher) {
    let (owner, view) = (&peer.owner, peer.owner.view());
    view.iter::<Position>().for_each(|(id, at)| (id, at.0.map(f32::to_bits)).hash(digest));
    view.iter::<Label>().for_each(|(id, label)| (id, label.0).hash(digest));
    for change in owner.changes().chain(owner.construct_changes()) {
        (change.entity(), owner.world().parent(change.entity())).hash(digest);
    }
    (owner.events::<Shot>().count(), owner.messages::<Chat>().count()).hash(digest);
    (owner.notices().count(), owner.present(), owner.horizon(), view.time().to_bits()).hash(digest);
}
