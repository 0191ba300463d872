//! Formats 1 and 2 stay readable. A change that fails this needs a new version, not a new file.

use revenant::{Entity, Game, Replay, Settings, Step, World, WorldError};
use revenant_sim::Match;

use crate::{
    game::{Controls, Duel, Tally},
    market::{Market, Pay, Purse},
    tape::Tape,
};

#[test]
fn a_recording_in_format_version_1_still_verifies() {
    let mut replay = Replay::new(Duel::default(), &include_bytes!("duel-v1.rvnt")[..]).unwrap();

    assert_eq!(replay.verify().unwrap(), None);

    let tallies: Vec<u32> = replay.world().constructs::<Tally>().map(|(_, t)| t.0).collect();
    assert_eq!(
        (replay.frames().end.number(), replay.is_truncated(), tallies),
        (297, false, vec![35])
    );
}

#[test]
fn a_recording_in_format_version_2_still_verifies() {
    let mut replay = Replay::new(Market::default(), &include_bytes!("market-v2.rvnt")[..]).unwrap();

    assert_eq!(replay.verify().unwrap(), None);

    let purses: Vec<u32> = replay.world().read::<&Purse>().map(|(_, purse)| purse.0).collect();
    assert_eq!(
        (replay.frames().end.number(), replay.is_truncated(), purses),
        (82, false, vec![4446])
    );
}

/// The duel's types, with a command of the Authority's and an id chosen as the game registers.
#[derive(Clone)]
struct Revised;

impl Game for Revised {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        Duel::register(world)?;
        world.authority_command::<Pay>()?;
        let index = world.spawn(())?.index();
        world.despawn(Entity::new(index, 0));
        for version in [2, 0] {
            world.make_alive(Entity::new(index, version))?;
            world.despawn(Entity::new(index, version));
        }
        world.spawn(())?;
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

#[test]
fn each_format_opens_with_the_ids_that_its_authority_gave() {
    let mut game = Match::new(Revised, Settings::default(), 1);
    let tape = Tape::default();
    game.authority_mut().record(tape.clone()).unwrap();

    let versions = [&include_bytes!("duel-v1.rvnt")[..], &tape.bytes()].map(|bytes| {
        let replay = Replay::new(Revised, bytes).unwrap();
        replay.world().entities().map(Entity::version).collect::<Vec<_>>()
    });

    assert_eq!(versions, [[1], [3]]);
}
