//! A recording in format 1 replays with the `step.seen` that it was made with.
//!
//! To make `sightings-v1.rvnt` again, copy this file into a checkout of commit 7c25006, and run its
//! ignored test there.

use std::time::Duration;

use revenant::{ChildOf, Component, Game, Replay, Replicated, Settings, Step, World, WorldError};
use revenant_sim::{Conditions, Match};

use crate::tape::Tape;

#[derive(Component, Clone)]
#[net(frequent, every = 4)]
struct Height(#[net(precision = 0.01, lerp)] f32);

#[derive(Component, Clone)]
struct Mark;

/// What has been seen so far. It is part of the checksum.
#[derive(Component, Clone)]
struct Seen {
    heights: f32,
    marks: u32,
}

/// A ball that bounces, and whose mark and parent come and go.
#[derive(Clone)]
struct Sightings;

impl Game for Sightings {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Height>().add::<Replicated>()?;
        world.component::<Mark>().add::<Replicated>()?;
        world.component::<Seen>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        let Some((ball, _)) = world.read::<&Height>().next() else {
            step.spawn((Height(0.0), Seen { heights: 0.0, marks: 0 })).unwrap();
            return;
        };
        for owner in step.owners() {
            let height = step.seen::<Height>(world, owner, ball).map_or(0.0, |height| height.0);
            let is_marked = step.seen::<Mark>(world, owner, ball).is_some();
            let seen = world.get_mut::<Seen>(ball).unwrap();
            seen.heights += height;
            seen.marks += u32::from(is_marked);
        }
        world.insert(ball, Height((frame % 9 * (9 - frame % 9)) as f32)).unwrap();
        if frame % 20 == 5 {
            step.insert(ball, (Mark, ChildOf(step.spawn(()).unwrap()))).unwrap();
        } else if frame % 20 == 15 {
            step.remove::<Mark>(ball);
        }
    }
}

#[test]
fn a_recording_in_format_version_1_sees_as_its_authority_did() {
    let mut replay = Replay::new(Sightings, &include_bytes!("sightings-v1.rvnt")[..]).unwrap();

    assert_eq!(replay.verify().unwrap(), None);

    let (_, seen) = replay.world().read::<&Seen>().next().unwrap();
    assert!(seen.heights > 500.0 && seen.marks > 5);
}

#[test]
#[ignore = "makes the recording, in the first release"]
fn record() {
    let mut game = Match::new(Sightings, Settings::default().send_rate(20), 1);
    let tape = Tape::default();
    game.authority_mut().record(tape.clone()).unwrap();
    game.set_tick_time(Duration::from_secs(1) / 144);
    game.join(Conditions::default().rtt(Duration::from_millis(30)));
    game.run(300);
    game.authority_mut().finish_recording().unwrap();

    let bytes = tape.bytes();
    assert_eq!(Replay::new(Sightings, bytes.clone()).unwrap().verify().unwrap(), None);
    std::fs::write(std::env::temp_dir().join("sightings-v1.rvnt"), bytes).unwrap();
}
