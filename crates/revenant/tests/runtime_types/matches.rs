//! Whole matches, in which it must make no difference how either side has its types.

use std::time::Duration;

use revenant::*;
use revenant_sim::{Conditions, Network};

use crate::{
    derived::{Controls, Derived, Diary, Fired, Fuse, Pose, Rename},
    described::{Described, pack_controls, pack_text},
};

/// A side of the game, which the test reads through the packed calls alone.
trait Side: Game {
    fn game() -> Self;
    fn types() -> Described;
    fn input(controls: Controls) -> Self::Input;
}

impl Side for Derived {
    fn game() -> Self {
        Self
    }

    fn types() -> Described {
        Described {
            pose: RuntimeType::of::<Pose>().unwrap(),
            diary: RuntimeType::of::<Diary>().unwrap(),
            fuse: RuntimeType::of::<Fuse>().unwrap(),
            fired: RuntimeType::of::<Fired>().unwrap(),
            rename: RuntimeType::of::<Rename>().unwrap(),
            ..Described::new()
        }
    }

    fn input(controls: Controls) -> Controls {
        controls
    }
}

impl Side for Described {
    fn game() -> Self {
        Self::new()
    }

    fn types() -> Described {
        Self::new()
    }

    fn input(controls: Controls) -> RuntimeInput {
        pack_controls(&controls)
    }
}

/// All that could be seen of a match.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    checksums: Vec<u64>,
    drawn: Vec<(Entity, Vec<u8>)>,
    events: Vec<(EventStatus, Vec<u8>)>,
    messages: Vec<Vec<u8>>,
    corrections: u64,
    rollbacks: usize,
}

/// Two players, who draw twice in each frame, over a link that loses a fifth and makes inputs late.
fn play<Server: Side, Player: Side>(seed: u64) -> Seen {
    let network = Network::new(seed);
    let mut listener = network.listener();
    let mut authority = Authority::new(Server::game(), Settings::default()).unwrap();
    let link = Conditions::default().rtt(Duration::from_millis(80)).loss(0.2);
    let mut players = [1.25, -2.0].map(|margin| {
        let settings = OwnerSettings::default().input_margin(margin);
        (Owner::new(Player::game(), settings).unwrap(), network.connect(link))
    });
    let types = Player::types();
    let server_types = Server::types();
    let mut seen = Seen::default();

    for tick in 0..900_u32 {
        let now = Duration::from_secs(tick.into()) / 120;
        network.advance_to(now);
        authority.update(now, &mut listener).unwrap();
        seen.checksums.push(authority.world().checksum());
        let is_rollback = |notice: &Notice| matches!(notice, Notice::RolledBack { .. });
        seen.rollbacks += authority.notices().filter(is_rollback).count();
        for (from, message) in authority.messages_packed(&server_types.rename) {
            authority
                .send_packed([from], &server_types.rename, &message, Delivery::Reliable)
                .unwrap();
        }
        for (owner, transport) in &mut players {
            let controls = Controls {
                speed: (tick / 50 % 3) as f32 + 0.1,
                turn: 0.03,
                fire: Button::new(false, tick % 37 == 0),
            };
            owner.update(now, transport, Player::input(controls)).unwrap();
            if tick % 300 == 299 {
                let title = pack_text(&format!("day {tick}"));
                owner.command_packed(&types.rename, &title).unwrap();
                owner.send_packed(&types.rename, &title, Delivery::Reliable).unwrap();
            }
            for component in [&types.pose, &types.diary, &types.fuse, &types.controlled_by] {
                let drawn = owner.view().iter_packed(component);
                seen.drawn.extend(drawn.map(|(entity, value)| (entity, value.as_ref().to_vec())));
            }
            let events = owner.events_packed(&types.fired);
            seen.events.extend(events.map(|report| (report.status, report.event)));
            seen.messages.extend(owner.messages_packed(&types.rename));
        }
    }
    seen.corrections = players.iter().map(|(owner, _)| owner.stats().corrections).sum();
    seen
}

#[test]
fn a_match_goes_the_same_way_whichever_side_has_derived_types() {
    for seed in 1..=3 {
        let expected = play::<Derived, Derived>(seed);
        assert!(
            expected.rollbacks > 10 && expected.events.len() > 50 && expected.drawn.len() > 5000
        );
        assert_eq!(expected.messages.len(), 4);

        assert!(play::<Described, Described>(seed) == expected, "seed {seed}");
        assert!(play::<Described, Derived>(seed) == expected, "seed {seed}");
        assert!(play::<Derived, Described>(seed) == expected, "seed {seed}");
    }
}

#[test]
fn a_save_of_either_kind_resumes_as_the_other() {
    let (mut listener, mut client) = transport::Memory::pair();
    let mut authority = Authority::new(Described::new(), Settings::default()).unwrap();
    let mut owner = Owner::new(Derived, OwnerSettings::default()).unwrap();
    for tick in 0..60 {
        let now = Duration::from_secs(tick) / 60;
        authority.update(now, &mut listener).unwrap();
        owner
            .update(now, &mut client, Controls { speed: 1.0, turn: 0.5, fire: Button::tap() })
            .unwrap();
    }
    let first = authority.save().unwrap();

    let derived = Authority::resume(Derived, Settings::default(), &first).unwrap();
    let second = derived.save().unwrap();
    let described = Authority::resume(Described::new(), Settings::default(), &second).unwrap();

    assert!(derived.world().read::<&Fuse>().count() > 10);
    assert_eq!(derived.world().checksum(), described.world().checksum());
}

#[test]
fn the_two_kinds_have_one_schema() {
    let derived = Schema::of(&Derived).unwrap();
    let described = Schema::of(&Described::new()).unwrap();

    derived.serves_owners_of(&described).unwrap();
    described.serves_owners_of(&derived).unwrap();
}

#[test]
fn a_described_type_gains_a_field_with_a_default_and_loses_a_name() {
    use crate::described::{plain, record};
    let mut old = Authority::new(Described::new(), Settings::default()).unwrap();
    let shot = old.world_mut().spawn_packed(&[(&Described::new().fuse, &[200])]).unwrap();
    old.stop();
    old.update(Duration::ZERO, &mut transport::Offline).unwrap();
    let fields =
        [("left", plain::<u8>().field_was("0")), ("heat", plain::<u16>().with_default(&[7, 1]))];
    let newer = Described { fuse: record("Fuse", fields), ..Described::new() };

    let new = Authority::resume(newer.clone(), Settings::default(), &old.save().unwrap()).unwrap();

    assert_eq!(new.world().packed(&newer.fuse).get(shot).as_deref(), Some(&[199, 7, 1][..]));
}
