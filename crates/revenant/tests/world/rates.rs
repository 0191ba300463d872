//! How often frequent and rare data travel, and that the last value always lands.

use revenant::{Entity, Frame, OwnerSettings, Settings};
use revenant_sim::{Direction, Match, Player};

use crate::sandbox::*;

fn bytes_in(game: &mut Match<Sandbox>, player: Player, ticks: u64) -> u64 {
    let sent = |game: &Match<Sandbox>| game.network().traffic(game.link(player), Direction::Down);
    let before = sent(game).bytes();
    game.run(ticks);
    sent(game).bytes() - before
}

fn component_bytes(game: &Match<Sandbox>) -> u64 {
    game.authority().component_bytes().map(|(_, bytes)| bytes).sum()
}

/// How many values of `Position`, and of `Heat`, arrive in 120 frames that change both.
fn arrivals(settings: Settings) -> [usize; 2] {
    let mut game = Match::new(Sandbox, settings, 1);
    let player = game.join(rtt(40));
    let comet = game.edit().spawn(()).unwrap();
    let mut seen: [Vec<u32>; 2] = Default::default();
    for frame in 0..181 {
        game.edit().insert(comet, (Position([frame as f32, 0.0]), Heat(frame))).unwrap();
        game.tick();
        let world = game.seen_by(player);
        if frame >= 60 {
            seen[0].push(world.get::<Position>(comet).unwrap().0[0] as u32);
            seen[1].push(world.get::<Heat>(comet).unwrap().0);
        }
    }
    game.settle();
    seen.map(|seen| seen.windows(2).filter(|pair| pair[0] != pair[1]).count())
}

#[test]
fn frequent_data_goes_at_every_send_or_at_its_own_rate() {
    assert_eq!(arrivals(Settings::default()), [120, 30]);
    assert_eq!(arrivals(Settings::default().send_rate(20)), [40, 10]);
}

#[test]
fn a_value_that_skips_snapshots_is_not_set_back_behind_its_spawn() {
    for shown_at in 30..42 {
        let mut game = Match::new(Sandbox, Settings::default().send_rate(20), 1);
        let player = game.join(rtt(40));
        let (id, comet) = (game.id(player), game.edit().spawn(()).unwrap());
        game.authority_mut().hide(id, comet).unwrap();
        for frame in 0..60 {
            game.edit().insert(comet, (Position([frame as f32, 0.0]), Heat(frame))).unwrap();
            // Births between two sends have their batch read from the world's history.
            game.edit().spawn(()).unwrap();
            if frame == shown_at {
                game.authority_mut().show(id, comet).unwrap();
            }
            game.tick();
            if game.seen_by(player).is_alive(comet) {
                break;
            }
        }

        let world = game.seen_by(player);
        let frame = world.get::<Position>(comet).unwrap().0[0] as u32;
        assert_eq!(world.get::<Heat>(comet).unwrap().0, frame, "shown at {shown_at}");
    }
}

#[test]
fn data_that_does_not_change_costs_no_bytes() {
    let idle_bytes = |count: u32| {
        let mut game = sandbox();
        for number in 0..count {
            game.edit().spawn((label("a rock"), Health(3), Heat(number))).unwrap();
        }
        let player = game.join(rtt(40));
        game.settle();
        let before = component_bytes(&game);
        let bytes = bytes_in(&mut game, player, 300);
        assert_eq!(component_bytes(&game), before);
        bytes
    };
    assert_eq!(idle_bytes(5000), idle_bytes(0));
}

#[test]
fn one_rare_change_among_many_costs_only_itself() {
    let mut game = sandbox();
    let rocks: Vec<Entity> = (0..5000).map(|_| game.edit().spawn(label("rock")).unwrap()).collect();
    let player = game.join(rtt(0));
    game.settle();
    let idle = bytes_in(&mut game, player, 60);

    game.edit().insert(rocks[2500], label("gold")).unwrap();

    assert!((idle + 5..idle + 100).contains(&bytes_in(&mut game, player, 60)));
    assert_eq!(game.seen_by(player).get(rocks[2500]), Some(&label("gold")));
}

#[test]
fn the_last_value_lands_though_its_packets_are_lost_and_then_costs_nothing() {
    let mut game = sandbox();
    let player = game.join(rtt(60));
    let cart = game.edit().spawn(Position::default()).unwrap();
    game.settle();
    let idle = bytes_in(&mut game, player, 120);

    for x in 1..=30 {
        if x == 30 {
            game.network().drop_next(game.link(player), Direction::Down, 4);
        }
        game.edit().insert(cart, Position([x as f32, 0.0])).unwrap();
        game.tick();
    }
    game.run(4);
    assert_eq!(game.seen_by(player).get(cart), Some(&Position([29.0, 0.0])));
    game.settle();

    assert_eq!(game.seen_by(player).get(cart), Some(&Position([30.0, 0.0])));
    assert_eq!(game.owner(player).view().get(cart), Some(Position([30.0, 0.0])));
    // Only the counters in the heads have grown. The value would take several bytes in each tick.
    assert!(bytes_in(&mut game, player, 120) < idle + 12);
}

/// Changes an entity, and counts the ticks until each of the Owners has the change.
fn latency(game: &mut Match<Sandbox>, entity: Entity, value: u16) -> u64 {
    let (start, position) = (game.authority().present(), Position([value.into(); 2]));
    game.edit().insert(entity, (Health(value), position)).unwrap();
    let arrived = game.run_until(60, |game| {
        let has = |world: &revenant::World| {
            (world.get(entity), world.get(entity)) == (Some(&Health(value)), Some(&position))
        };
        game.players().all(|player| has(game.seen_by(player)))
    });
    let errors: Vec<_> = game.players().flat_map(|player| game.take_errors(player)).collect();
    assert!(arrived, "at frame {start}: {:?}, {errors:?}", game.disagreement());
    game.authority().present().since(start)
}

#[test]
fn updates_keep_their_latency_across_every_wrap_of_a_counter() {
    for limit in [1 << 16, 1 << 32] {
        let mut game =
            Match::new(Sandbox, Settings::default().first_frame(Frame::new(limit - 300)), 1);
        let veteran = game.join(rtt(60));
        let (statue, link) = (game.edit().spawn(Health(0)).unwrap(), game.link(veteran));
        game.settle();
        let usual = latency(&mut game, statue, 1);
        game.hold(veteran);
        game.run(4);
        game.network().hold_datagrams(link, Direction::Up, false);
        let old_acks = game.network().take_held(link, Direction::Up);

        // Past half of the 16-bit range, and then past all of it.
        for value in [2, 4] {
            game.run(33_000);
            game.join_with(OwnerSettings::default().spectator(true), rtt(60));
            assert_eq!(latency(&mut game, statue, value), usual);

            game.network().drop_datagrams(link, Direction::Down, true);
            game.edit().insert(statue, (Health(value + 1), Position::default())).unwrap();
            game.run(5);
            old_acks
                .iter()
                .for_each(|ack| game.network().inject_datagram(link, Direction::Up, ack));
            game.run(5);
            game.network().drop_datagrams(link, Direction::Down, false);
            game.settle();
            assert_eq!(game.seen_by(veteran).get(statue), Some(&Health(value + 1)));
        }
        game.set_input(veteran, fire());
        game.settle();
        assert_eq!(game.truth().read::<&Bullet>().count(), 1);
        assert_eq!(game.take_errors(veteran), []);
    }
}
