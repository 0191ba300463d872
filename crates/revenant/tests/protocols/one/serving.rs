//! Today's Authority, given what the captured Owners sent.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use revenant::{Authority, Game, Notice, Replay, Settings, Step, World, WorldError};

use super::game::{self, Ammo, Bang, Chat, Name, Position, Range, TICKS};
use crate::traffic::{Entry, Kind, Logged, Playback, from_file};

fn captured() -> Vec<Entry> {
    from_file(include_bytes!("match.capture"))
}

struct Served {
    authority: Authority<Range>,
    traffic: Vec<Entry>,
    /// Each with its tick.
    notices: Vec<(u16, Notice)>,
    chats: Vec<String>,
    bangs: usize,
}

fn serve_the_capture() -> Served {
    serve_the_capture_with(|_, _| {})
}

/// `edit` runs before each tick.
fn serve_the_capture_with(mut edit: impl FnMut(&mut Authority<Range>, u16)) -> Served {
    let mut authority = game::authority();
    let mut transport = Logged::new(Playback::new(captured()));
    let (mut notices, mut chats, mut bangs) = (Vec::new(), Vec::new(), 0);
    for tick in 0..TICKS {
        transport.begin(tick).tick = tick;
        edit(&mut authority, tick);
        game::serve(&mut authority, tick, &mut transport);
        notices.extend(authority.notices().map(|notice| (tick, notice)));
        chats.extend(authority.messages::<Chat>().map(|(_, chat)| chat.0));
        bangs += authority.events::<Bang>().count();
    }
    Served { authority, traffic: transport.into_entries(), notices, chats, bangs }
}

#[test]
fn the_spectator_and_the_player_are_let_in_and_neither_is_dropped() {
    let served = serve_the_capture();

    let joins = served.notices.iter().filter_map(|(_, notice)| match notice {
        Notice::Joined { spectator, .. } => Some(*spectator),
        _ => None,
    });
    assert_eq!(Vec::from_iter(joins), [true, false]);
    assert_eq!(served.traffic.iter().find(|entry| entry.kind == Kind::ClosedHere), None);
}

#[test]
fn the_inputs_take_effect() {
    let served = serve_the_capture();

    let world = served.authority.world();
    let gunner = game::gunner(world).unwrap();
    assert_eq!(world.get(gunner), Some(&Position(30.0)));
    assert_eq!((world.get(gunner), served.bangs), (Some(&Ammo(5)), 5));
    let cart = world.get::<Position>(game::cart(world).unwrap()).unwrap();
    assert!(cart.0 > 110.0, "the player has not driven the cart: {cart:?}");
}

#[test]
fn the_command_runs_and_the_messages_arrive() {
    let served = serve_the_capture();

    let world = served.authority.world();
    assert_eq!(world.get(game::gunner(world).unwrap()), Some(&Name("Ada".into())));
    assert_eq!(served.chats, ["hello", "psst"]);
}

#[test]
fn a_leave_frees_the_seat_at_once() {
    let served = serve_the_capture();

    let closed = served.traffic.iter().find(|entry| entry.kind == Kind::ClosedThere).unwrap();
    let left = served.notices.iter().find(|(_, notice)| matches!(notice, Notice::Left(_)));
    assert_eq!(left.map(|(tick, _)| *tick), Some(closed.tick));
    assert_eq!(served.authority.owners().count(), 1);
}

/// What one Owner was sent in one tick. How the stream is cut into writes means nothing.
#[derive(Debug, Default, PartialEq)]
struct Sent {
    datagrams: Vec<Vec<u8>>,
    stream: Vec<u8>,
}

fn sent(traffic: &[Entry], tick: u16, link: u8) -> Sent {
    let mut sent = Sent::default();
    for entry in traffic.iter().filter(|entry| entry.tick == tick && entry.link == link) {
        match entry.kind {
            Kind::DatagramOut => sent.datagrams.push(entry.bytes.clone()),
            Kind::StreamOut => sent.stream.extend(&entry.bytes),
            _ => {}
        }
    }
    sent
}

#[test]
fn the_owners_are_sent_the_bytes_that_they_accepted() {
    let (today, accepted) = (serve_the_capture().traffic, captured());

    assert!(accepted.iter().filter(|entry| entry.kind == Kind::DatagramOut).count() > 500);
    for tick in 0..TICKS {
        for (link, name) in [(0, "player"), (1, "spectator")] {
            let expected = sent(&accepted, tick, link);
            assert_eq!(sent(&today, tick, link), expected, "to the {name} in tick {tick}");
        }
    }
}

#[test]
fn a_group_that_fits_no_send_goes_once_on_the_stream() {
    const NAME_BYTES: usize = 40_000;
    let served = serve_the_capture_with(|authority, tick| {
        if tick == 200 {
            let gunner = game::gunner(authority.world()).unwrap();
            authority.world_mut().insert(gunner, Name("x".repeat(NAME_BYTES))).unwrap();
        }
    });

    let to_player = Vec::from_iter((200..220).map(|tick| sent(&served.traffic, tick, 0)));
    let streamed: usize = to_player.iter().map(|sent| sent.stream.len()).sum();
    // The name goes as an Echo's value too.
    assert!((2 * NAME_BYTES..3 * NAME_BYTES).contains(&streamed), "{streamed} bytes");
    assert!(to_player.iter().all(|sent| sent.datagrams.concat().len() < 1000));
}

#[test]
fn a_game_that_needs_protocol_2_tells_them_so_in_plain_words() {
    let mut authority = Authority::new(Range, Settings::default().oldest_protocol(2)).unwrap();
    let mut transport = Logged::new(Playback::new(captured()));
    let mut causes = Vec::new();

    for tick in 0..TICKS {
        transport.begin(tick).tick = tick;
        authority.update(game::time_of(tick), &mut transport).unwrap();
        causes.extend(authority.disconnections().map(|ended| ended.cause));
    }

    assert_eq!(causes, [revenant::Cause::WrongVersion; 2]);
    let traffic = transport.into_entries();
    let closed = traffic.iter().find(|entry| entry.kind == Kind::ClosedHere).unwrap();
    let reason = String::from_utf8_lossy(&closed.bytes);
    assert!(reason.starts_with("the ") && reason.contains('1') && reason.contains('2'), "{reason}");
}

/// The same game, which notes in each frame whether the player is taken to see a name on the cart.
#[derive(Clone, Default)]
struct Watched(Arc<Mutex<BTreeMap<u64, bool>>>);

impl Game for Watched {
    type Input = game::Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        Range::register(world)
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        if let Some((owner, cart)) = step.owners().next().zip(game::cart(world)) {
            let is_named = step.seen::<Name>(world, owner, cart).is_some();
            self.0.lock().unwrap().insert(step.frame().number(), is_named);
        }
    }
}

#[test]
fn a_player_is_taken_to_see_a_removal_at_once_as_it_draws_it_and_so_in_a_recording() {
    let path = std::env::temp_dir().join(format!("revenant-watched-{}.rvnt", std::process::id()));
    let mut authority = Authority::new(Watched::default(), game::settings()).unwrap();
    authority.record(std::fs::File::create(&path).unwrap()).unwrap();
    let mut transport = Playback::new(captured());
    let cart = authority.world_mut().spawn((game::Cart, Name("cart".into()))).unwrap();
    let mut removed_in = 0;

    for tick in 0..60 {
        if tick == 40 {
            authority.world_mut().remove::<Name>(cart);
            removed_in = authority.present().number();
        }
        transport.tick = tick;
        authority.update(game::time_of(tick), &mut transport).unwrap();
    }
    let replayed = Watched::default();
    Replay::new(replayed.clone(), std::fs::read(&path).unwrap()).unwrap().verify().unwrap();
    std::fs::remove_file(path).unwrap();

    for Watched(seen) in [authority.game(), &replayed] {
        let seen = seen.lock().unwrap();
        assert_eq!([seen[&(removed_in - 1)], seen[&removed_in]], [true, false]);
    }
}
