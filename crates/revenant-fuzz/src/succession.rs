//! The readers with which a match outlives its server and its version. A script's variant chooses one.
//!
//! In a file, each line is a record, and a datagram is a piece of a keyframe.

use std::time::Duration;

use revenant::{
    Authority, Game, Layout, Owner, OwnerSettings, Replay, Save, Schema, Settings, Standby,
    StandbyKey, StandbySettings, StandbyStatus, transport::Offline,
};

use crate::{
    depot::{newer, older},
    files::Shared,
    limits::{
        game::{Controls, Skirmish},
        mock::{Mock, Packet, Rig, TICK, messages_in, sized},
        script::{Line, Script, Verb},
    },
    traffic,
};

const SAVE: &[u8] = b"RVNTSAV\n\x01\0\0\0";
const RECORDING: &[u8] = b"RVNTREC\n\x02\0\0\0";
const KEYFRAME: u32 = 1 << 31;

const FILE_READERS: [fn(&[Line]); 4] =
    [|lines| resume(Skirmish, lines), |lines| resume(newer::Depot, lines), replay, read_schema];

const LINK_READERS: [fn(&[Line]); 5] = [
    |lines| Following::new(false).play_to_standby(lines),
    |lines| Following::new(true).play_to_standby(lines),
    |lines| Following::new(false).play_to_authority(lines),
    to_older_owner,
    to_newer_authority,
];

/// Gives a script to the reader that it chooses.
fn choose(readers: &[fn(&[Line])], bytes: &[u8]) {
    let script = traffic::read(bytes);
    readers[usize::from(script.variant) % readers.len()](&script.lines);
}

pub(crate) fn read_file(bytes: &[u8]) {
    choose(&FILE_READERS, bytes);
}

pub(crate) fn read_link(bytes: &[u8]) {
    choose(&LINK_READERS, bytes);
}

fn settings() -> Settings {
    let settings = Settings::default().layout(Layout::default().seats(4));
    settings.accept_older_owners(true).keyframe_interval(Some(Duration::from_millis(200)))
}

fn seal(start: &[u8], lines: &[Line]) -> Vec<u8> {
    let (mut file, mut crc) = (start.to_vec(), crc32fast::Hasher::new());
    for Line { verb, bytes, .. } in lines {
        crc.update(bytes);
        let head = bytes.len() as u32 | if *verb == Verb::Datagram { KEYFRAME } else { 0 };
        file.extend([&head.to_le_bytes(), &(!head).to_le_bytes(), &bytes[..]].concat());
        file.extend(crc.clone().finalize().to_le_bytes());
    }
    file
}

fn unseal(file: &[u8]) -> Vec<Line> {
    let (mut rest, mut lines) = (&file[SAVE.len()..], Vec::new());
    while let Some(head) = rest.first_chunk().copied().map(u32::from_le_bytes) {
        let length = (head & !KEYFRAME) as usize;
        let verb = if head & KEYFRAME == 0 { Verb::Message } else { Verb::Datagram };
        lines.push(Line::new(verb, &rest[8..][..length]));
        rest = &rest[length + 12..];
    }
    assert_eq!(seal(&file[..SAVE.len()], &lines), file, "the container's format has changed");
    lines
}

/// Has a match go on until its seats have been given up, and saves it again.
fn go_on<G: Game>(mut authority: Authority<G>) {
    for seconds in [0.0, 0.1, 11.0, 11.1] {
        _ = authority.update(Duration::from_secs_f32(seconds), &mut Offline);
    }
    _ = authority.save();
}

fn resume(game: impl Game, lines: &[Line]) {
    let save = Save::from_bytes(&seal(SAVE, lines));
    if let Ok(authority) = save.and_then(|save| Authority::resume(game, settings(), &save)) {
        go_on(authority);
    }
}

fn replay(lines: &[Line]) {
    if let Ok(mut replay) = Replay::new(Skirmish, seal(RECORDING, lines)) {
        _ = replay.verify();
        _ = replay.seek(replay.frames().end - 2);
    }
}

fn read_schema(lines: &[Line]) {
    let text: String = lines.iter().map(|line| String::from_utf8_lossy(&line.bytes)).collect();
    if let Ok(stored) = text.parse::<Schema>() {
        let today = Schema::of(&newer::Depot).unwrap();
        _ = (today.serves_owners_of(&stored), today.loads_saves_of(&stored));
    }
}

/// Delivers the lines on one link, and calls `update` where they say so.
fn play(lines: &[Line], link: u64, mock: &mut Mock, mut update: impl FnMut(Duration, &mut Mock)) {
    let mut now = TICK * 2;
    for line in lines {
        match line.verb {
            Verb::Update => {
                now += TICK * (1 + u32::from(line.bytes.first().copied().unwrap_or(0)));
                update(now, mock);
                mock.sent.clear();
            }
            Verb::Open => mock.deliver(link, Packet::Opened),
            Verb::Close => {
                mock.deliver(link, Packet::Closed(String::from_utf8_lossy(&line.bytes).into()))
            }
            Verb::Datagram => mock.deliver(link, Packet::Datagram(line.bytes.clone())),
            _ => mock.deliver(link, Packet::Stream(sized(&line.bytes))),
        }
    }
}

/// Delivers what one end has sent on a link to the other, and notes it with the update that will read it.
fn pass(sent: &[(u64, Packet)], link: u64, to: &mut Mock, lines: &mut Vec<Line>) {
    let mut stream: Vec<u8> = Vec::new();
    for (_, packet) in sent.iter().filter(|(other, _)| *other == link) {
        to.deliver(link, packet.clone());
        match packet {
            Packet::Datagram(bytes) => lines.push(Line::new(Verb::Datagram, bytes)),
            Packet::Stream(bytes) => stream.extend(bytes),
            _ => {}
        }
    }
    lines.extend(messages_in(&stream).map(|bytes| Line::new(Verb::Message, bytes)));
    lines.push(Line::new(Verb::Update, &[]));
}

/// An Authority and a standby that have proved the key to each other, which no search could.
struct Following {
    rig: Rig,
    standby: Standby<Skirmish>,
    mock: Mock,
    link: u64,
    /// What each has heard since.
    down: Vec<Line>,
    up: Vec<Line>,
}

impl Following {
    fn new(is_upgrade: bool) -> Self {
        let key = StandbyKey::new(&[1; 16]).unwrap();
        let mut rig = Rig::new(settings());
        rig.authority.accept_standby(key.clone()).unwrap();
        let own = StandbySettings::new(key, "standby").upgrade(is_upgrade);
        let standby = Standby::new(Skirmish, settings(), own).unwrap();
        let (link, mut mock) = (rig.open(), Mock::default());
        mock.deliver(link, Packet::Opened);
        let mut this = Self { rig, standby, mock, link, down: Vec::new(), up: Vec::new() };
        this.run(2);
        assert_eq!(this.standby.status(), StandbyStatus::Loading);
        this.down.clear();
        this.up.clear();
        this
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.rig.run(1);
            pass(&self.rig.down, self.link, &mut self.mock, &mut self.down);
            self.standby.update(self.rig.now, &mut self.mock, &mut Offline).unwrap();
            pass(&std::mem::take(&mut self.mock.sent), self.link, &mut self.rig.mock, &mut self.up);
        }
    }

    fn play_to_standby(mut self, lines: &[Line]) {
        let lines = [lines, &[Line::new(Verb::Close, &[]), Line::new(Verb::Update, &[])]].concat();
        play(&lines, self.link, &mut self.mock, |now, mock| {
            _ = self.standby.update(now, mock, &mut Offline)
        });
        if let Ok(authority) = self.standby.take_over() {
            go_on(authority);
        }
    }

    /// The lines come from the standby, and then again from a stranger.
    fn play_to_authority(mut self, lines: &[Line]) {
        for link in [self.link, self.rig.open()] {
            let Rig { authority, mock, .. } = &mut self.rig;
            play(lines, link, mock, |now, mock| authority.update(now, mock).unwrap());
        }
    }

    fn recorded(is_upgrade: bool) -> Self {
        let mut this = Self::new(is_upgrade);
        this.rig.add(OwnerSettings::default());
        this.rig.peers[0].input = Controls { fire: revenant::Button::tap(), ..Controls::default() };
        this.run(12);
        if is_upgrade {
            this.rig.authority.hand_over().unwrap();
        }
        while this.standby.status() != StandbyStatus::Ready {
            this.run(1);
        }
        this
    }
}

fn older_owner() -> Owner<older::Depot> {
    Owner::new(older::Depot, OwnerSettings::default().entities_max(512)).unwrap()
}

fn to_older_owner(lines: &[Line]) {
    let mut owner = older_owner();
    play(lines, 1, &mut Mock::default(), |now, mock| {
        _ = owner.update(now, mock, older::Crate::default());
        owner.view().iter::<older::Place>().for_each(drop);
    });
}

fn to_newer_authority(lines: &[Line]) {
    let mut authority = Authority::new(newer::Depot, settings()).unwrap();
    play(lines, 1, &mut Mock::default(), |now, mock| authority.update(now, mock).unwrap());
}

/// What an older Owner hears, what its Authority does, and that Authority's save.
fn serve_older_owner(game: impl Game) -> [Vec<Line>; 3] {
    let (mut authority, mut owner) = (Authority::new(game, settings()).unwrap(), older_owner());
    let [mut listener, mut client] = [(); 2].map(|()| Mock::default());
    let [mut down, mut up] = [(); 2].map(|()| vec![Line::new(Verb::Open, &[])]);
    listener.deliver(1, Packet::Opened);
    client.deliver(1, Packet::Opened);
    for tick in 0..20 {
        if tick == 9 {
            owner.command(&older::Order::default()).unwrap();
        }
        owner.update(TICK * tick, &mut client, older::Crate::default()).unwrap();
        pass(&std::mem::take(&mut client.sent), 1, &mut listener, &mut up);
        authority.update(TICK * tick, &mut listener).unwrap();
        pass(&std::mem::take(&mut listener.sent), 1, &mut client, &mut down);
    }
    down.insert(1, Line::new(Verb::Update, &[]));
    [down, up, unseal(&authority.save().unwrap().to_bytes())]
}

/// One script for each reader, in their order.
fn scripts<const READERS: usize>(by_reader: [Vec<Line>; READERS]) -> Vec<Vec<u8>> {
    let numbered = (0..).zip(by_reader);
    numbered.map(|(variant, lines)| traffic::write(&Script { variant, lines })).collect()
}

pub(crate) fn file_seeds() -> Vec<Vec<u8>> {
    let Following { mut rig, .. } = Following::recorded(false);
    let file = Shared::default();
    rig.authority.record(file.clone()).unwrap();
    rig.run(50);
    rig.authority.finish_recording().unwrap();
    let recording = unseal(&file.0.lock().unwrap());
    let schema = Schema::of(&older::Depot).unwrap().to_string();
    let schema = serde_json::from_str::<serde_json::Value>(&schema).unwrap().to_string();
    let [_, _, older_save] = serve_older_owner(older::Depot);
    scripts([
        unseal(&rig.authority.save().unwrap().to_bytes()),
        older_save,
        recording,
        vec![Line::new(Verb::Message, schema.as_bytes())],
    ])
}

fn link_lines() -> [Vec<Line>; LINK_READERS.len()] {
    let Following { down, up, .. } = Following::recorded(false);
    let [to_owner, to_authority, _] = serve_older_owner(newer::Depot);
    [down, Following::recorded(true).down, up, to_owner, to_authority]
}

pub(crate) fn link_seeds() -> Vec<Vec<u8>> {
    scripts(link_lines())
}

/// The stream messages of those links.
pub(crate) fn messages() -> Vec<Vec<u8>> {
    let lines = link_lines().into_iter().flatten();
    lines.filter(|line| line.verb == Verb::Message).map(|line| line.bytes).collect()
}
