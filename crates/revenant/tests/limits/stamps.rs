//! An Owner cannot choose how much work the Authority does by how it stamps its inputs.

use revenant::{Button, Frame, Notice, Settings};

use crate::{
    forge::{Duel, assert_plays_on, command, patient, report},
    game::{Controls, Scrap},
    memory::growth,
};

const WINDOW: u64 = 6;
/// Twice the prediction limit.
const LEAD_MAX: u64 = 120;

fn firing(thrust: i8) -> Controls {
    Controls { thrust, fire: Button::new(false, true), ..Controls::default() }
}

/// A match whose mock Owner has fallen silent, so that the window is open as far as it goes.
/// Returns it with its horizon and its present.
fn with_open_window(first_frame: u64) -> (Duel, u64, u64) {
    let mut duel = Duel::new(Settings::default().first_frame(Frame::new(first_frame)));
    duel.send(report(duel.rig.authority.present().number(), &Controls::default(), 1));
    duel.run(10);
    let (horizon, present) = (duel.rig.authority.horizon(), duel.rig.authority.present());
    assert_eq!(present.since(horizon), WINDOW);
    (duel, horizon.number(), present.number())
}

#[test]
fn inputs_stamped_outside_the_window_are_refused_and_counted() {
    for first_frame in [0, 20_000, 65_500, 100_000] {
        let (mut duel, horizon, present) = with_open_window(first_frame);
        let (mut control, ..) = with_open_window(first_frame);
        let far = [LEAD_MAX + 1, 30_000, 32_767, 32_768].map(|ahead| present + ahead);
        // Near a wrap of the wire's 16 bits, zero is a frame within reach.
        let zero = (first_frame != 65_500).then_some(0);
        let stamps: Vec<u64> = far.into_iter().chain([horizon - 1]).chain(zero).collect();

        stamps.iter().for_each(|&stamp| duel.send(report(stamp, &firing(9), 1)));

        for _ in 0..LEAD_MAX + 20 {
            duel.run(1);
            control.run(1);
            let [world, untouched] = [&duel, &control].map(|duel| duel.rig.authority.world());
            assert_eq!(world.checksum(), untouched.checksum(), "from frame {first_frame}");
        }
        let stats = duel.stats();
        assert_eq!(stats.inputs_refused + stats.datagrams_refused, stamps.len() as u64);
        assert_eq!(duel.rig.authority.stats().rollbacks, 0);
    }
}

#[test]
fn inputs_stamped_on_the_edges_of_the_window_are_taken() {
    let (mut duel, horizon, present) = with_open_window(0);

    duel.send(report(horizon, &firing(9), 1));
    duel.send(report(present + LEAD_MAX, &firing(9), 1));
    duel.run(1);

    let (from, to) = (Frame::new(horizon), Frame::new(present));
    assert!(duel.rig.notices.contains(&Notice::RolledBack { from, to }));
    let stats = duel.stats();
    assert_eq!((stats.inputs_refused, stats.datagrams_refused, stats.inputs_late), (0, 0, 1));
}

#[test]
fn the_worst_stamps_cost_one_window_of_replay_an_update_and_no_memory() {
    let mut duel = Duel::new(patient());
    // The mock acknowledges nothing, so the record of what it was sent first grows to its limit.
    duel.run(16_400);
    duel.send(report(duel.rig.authority.present().number(), &Controls::default(), 1));
    duel.run(10);
    let mut commands = 0..;
    let mut abuse = |ticks: u64| {
        for tick in 0..ticks {
            let authority = &duel.rig.authority;
            let (horizon, present) = (authority.horizon(), authority.present().number());
            let replayed = authority.stats().frames_replayed;
            for stamp in [0, horizon.number() - 1, horizon.number(), present + 30_000] {
                duel.send(report(
                    stamp,
                    &Controls { thrust: tick as i8, ..Controls::default() },
                    128,
                ));
                duel.send(command(commands.next().unwrap(), stamp.min(present), &Scrap::default()));
            }
            duel.run(1);
            assert!(duel.rig.authority.stats().frames_replayed - replayed <= WINDOW);
            for notice in duel.rig.notices.drain(..) {
                assert!(!matches!(notice, Notice::RolledBack { from, .. } if from < horizon));
            }
        }
    };

    abuse(640);
    let grown = growth(|| abuse(1920));

    assert!(grown < 32 << 10, "{grown} bytes");
    assert!(duel.rig.authority.stats().rollbacks > 2000);
    assert_plays_on(&mut duel.rig);
}

#[test]
fn a_command_stamped_outside_the_window_moves_into_it() {
    let (mut duel, horizon, _) = with_open_window(0);
    let world = duel.rig.authority.world_mut();
    let rocks = [(); 3].map(|()| world.spawn(()).unwrap());

    for (number, (stamp, rock)) in (0..).zip([0, horizon - 1, 1 << 44].into_iter().zip(rocks)) {
        duel.send(command(number, stamp, &Scrap(Some(rock), String::new())));
    }
    duel.run(LEAD_MAX + 2);

    assert_eq!((duel.stats().commands_moved, duel.rig.authority.stats().rollbacks), (3, 0));
    assert!(rocks.iter().all(|&rock| !duel.rig.authority.world().is_alive(rock)));
}
