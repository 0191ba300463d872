//! `step.seen` answers with what was drawn at the press.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex},
    time::Duration,
};

use revenant::*;
use revenant_sim::Match;

use crate::{game::*, rig::*};

const SHOTS: u32 = 200;
const SPEED: f32 = 0.25;

/// Fires at the targets while `disturb` changes them before each shot, and returns how many
/// answers on either side were not what had been drawn.
fn misjudged(rig: &mut Rig, targets: &[Entity], mut disturb: impl FnMut(&mut Rig, u32)) -> usize {
    let mut drawn = BTreeMap::new();
    for shot in 0..SHOTS {
        disturb(rig, shot);
        let view = rig.owner().view();
        for &target in targets {
            let (health, parent) = (view.get(target), view.get(target));
            drawn.insert((shot, target), Sighting { place: place(view, target), health, parent });
        }
        rig.game.set_input(rig.player, Controls { fire: Button::tap(), shot, turn: 0.0 });
        rig.game.run(7);
    }
    rig.game.run(100);

    let shots = rig.game.authority().game().shots.lock().unwrap();
    assert!(shots.iter().filter(|shot| shot.is_authority).count() >= drawn.len());
    let is_wrong = |shot: &&Shot| {
        let (seen, drawn) = (shot.seen, drawn[&(shot.number, shot.target)]);
        let is_off = (seen.place.unwrap() - drawn.place.unwrap()).abs() > SPEED / 10.0;
        is_off || (seen.health, seen.parent) != (drawn.health, drawn.parent)
    };
    shots
        .iter()
        .filter(is_wrong)
        .inspect(|shot| println!("{shot:?}, {:?}", drawn[&(shot.number, shot.target)]))
        .count()
}

#[test]
fn a_shot_on_a_fast_screen_is_judged_by_the_picture_at_its_press() {
    let mut rig = Rig::with(Settings::default(), at_100_ms(), 144);
    let target = rig.show((Target, Position(0.0), Speed(SPEED)));

    assert_eq!(misjudged(&mut rig, &[target], |_, _| {}), 0);
}

/// Targets of every kind, which keep changing course, health and parents.
fn misjudged_among_erratic_targets(rig: &mut Rig) -> usize {
    let ship = rig.spawn(LazyPosition(0.0));
    let targets = [
        rig.spawn((Target, Position(0.0), Health(0))),
        rig.spawn((Target, LazyPosition(0.0), Health(0))),
        rig.spawn((Target, Position(0.0), Stride(6), MovesEvery(6))),
        rig.spawn((Target, Position(0.0), ChildOf(ship))),
    ];
    rig.game.run(200);
    misjudged(rig, &targets, |rig, shot| {
        for target in targets {
            rig.insert(target, Speed(if shot % 3 == 0 { -SPEED } else { SPEED }));
            match shot % 5 {
                0 => rig.insert(target, Health(shot)),
                2 => _ = rig.world().remove::<Health>(target),
                _ => {}
            }
            if shot % 11 == 0 {
                rig.world().jump(target).unwrap();
            }
        }
    })
}

#[test]
fn any_component_of_a_slow_or_erratic_target_is_seen_as_it_was_drawn() {
    for send_rate in SEND_RATES {
        let settings = Settings::default().send_rate(send_rate).first_frame(Frame::new(1001));
        let mut rig = Rig::with(settings, at_100_ms(), 144);

        assert_eq!(misjudged_among_erratic_targets(&mut rig), 0, "at {send_rate} sends");
    }
}

#[test]
fn a_rider_is_seen_on_its_vehicle() {
    let mut rig = Rig::new(20);
    let car = rig.spawn((LazyPosition(0.0), Position(0.0), Speed(SPEED)));
    let rider = rig.show((Target, Position(-1.0), Speed(SPEED), AttachedTo(car)));

    assert_eq!(misjudged(&mut rig, &[rider], |_, _| {}), 0);
}

#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<u8>>>);

impl io::Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_recording_sees_what_the_match_saw() {
    let mut game = Match::new(Stage::default(), Settings::default().send_rate(20), 7);
    let tape = Tape::default();
    game.authority_mut().record(tape.clone()).unwrap();
    game.set_tick_time(Duration::from_secs(1) / 144);
    let player = game.join(at_100_ms());
    let mut rig = Rig { game, player };
    misjudged_among_erratic_targets(&mut rig);

    let replayed = Stage::default();
    Replay::new(replayed.clone(), tape.0.lock().unwrap().clone()).unwrap().verify().unwrap();

    let judged = |stage: &Stage| {
        let shots = stage.shots.lock().unwrap();
        let shots = shots.iter().filter(|shot| shot.is_authority);
        BTreeMap::from_iter(shots.map(|shot| ((shot.number, shot.target), shot.seen)))
    };
    assert_eq!(judged(&replayed).len(), 4 * SHOTS as usize);
    assert_eq!(judged(&replayed), judged(rig.game.authority().game()));
}
