//! A small edit to a large value costs about the edit.

use std::collections::{BTreeMap, BTreeSet};

use revenant::*;
use revenant_sim::{Conditions, Direction, Match, Rng};

use crate::game::{SECOND, link};

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct Archive {
    bytes: Vec<u8>,
    map: BTreeMap<u32, u32>,
    set: BTreeSet<u64>,
    text: String,
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Roster(Vec<Entity>);

#[derive(Clone)]
struct Library;

impl Game for Library {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Roster>().add::<Replicated>()?;
        world.component::<Archive>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

/// Adds one element to each collection, anywhere.
fn grow(archive: &mut Archive, rng: &mut Rng) {
    archive.bytes.insert(rng.index(archive.bytes.len() + 1), rng.next_u64() as u8);
    archive.map.insert(rng.next_u64() as u32, rng.next_u64() as u32);
    archive.set.insert(rng.next_u64());
    archive.text.insert(rng.index(archive.text.len() + 1), char::from(b'a' + rng.below(26) as u8));
}

/// The bytes a second that an archive costs while it is edited ten times a second.
fn cost(
    elements: usize,
    is_predicted: bool,
    conditions: Conditions,
    edit: fn(&mut Archive, &mut Rng),
) -> u64 {
    let mut rng = Rng::new(3);
    let mut archive = Archive::default();
    (0..elements).for_each(|_| grow(&mut archive, &mut rng));
    let mut play = Match::new(Library, Settings::default(), 1);
    let player = play.join(conditions);
    let entity = play.authority_mut().world_mut().spawn(archive).unwrap();
    if is_predicted {
        play.authority_mut().world_mut().insert(entity, PredictedByAll).unwrap();
    }
    play.run(3 * SECOND);
    let sent =
        |play: &Match<Library>| play.network().traffic(play.link(player), Direction::Down).bytes();
    let before = sent(&play);

    for _ in 0..30 {
        edit(play.authority_mut().world_mut().get_mut(entity).unwrap(), &mut rng);
        play.run(SECOND / 10);
    }

    let cost = (sent(&play) - before) / 3;
    play.run(2 * SECOND);
    assert!(play.disagreement().is_none() && play.take_errors(player).is_empty());
    assert_eq!(play.owner(player).stats().groups_refused, 0);
    cost
}

#[test]
fn changing_adding_or_removing_an_element_costs_the_same_in_a_value_ten_times_as_large() {
    let edits: [fn(&mut Archive, &mut Rng); 3] = [
        |archive, rng| {
            let place = rng.index(archive.bytes.len());
            archive.bytes[place] ^= 1;
        },
        grow,
        |archive, _| {
            _ = (archive.bytes.remove(0), archive.map.pop_first(), archive.set.pop_first())
        },
    ];
    for (edit, is_predicted) in edits.into_iter().flat_map(|edit| [(edit, false), (edit, true)]) {
        let [small, large] =
            [300, 3000].map(|elements| cost(elements, is_predicted, link(100).loss(0.05), edit));

        assert!(large < 8000 && large < small * 3 / 2, "{small} and {large} bytes a second");
    }
}

#[test]
fn edits_survive_shrinking_hiding_and_masked_references() {
    for seed in 0..12 {
        let mut rng = Rng::new(seed);
        let mut play = Match::new(Library, Settings::default(), seed);
        let players = [link(60), link(200).loss(0.15).jitter(std::time::Duration::from_millis(60))]
            .map(|link| play.join(link));
        let world = play.authority_mut().world_mut();
        let members = Vec::from_iter((0..8).map(|_| world.spawn(()).unwrap()));
        let entity = world.spawn((Archive::default(), Roster(members.repeat(20)))).unwrap();

        for _ in 0..400 {
            let owner = play.id(players[rng.index(2)]);
            let target = if rng.chance(0.3) { entity } else { members[rng.index(8)] };
            let authority = play.authority_mut();
            match rng.below(12) {
                0 => authority.hide(owner, target).unwrap(),
                1 | 2 => authority.show(owner, target).unwrap(),
                3 => authority.world_mut().insert(entity, Archive::default()).unwrap(),
                4 => authority.world_mut().insert(entity, ControlledBy(owner)).unwrap(),
                5 => _ = authority.world_mut().remove::<ControlledBy>(entity),
                6 => authority.world_mut().get_mut::<Roster>(entity).unwrap().0.insert(3, target),
                _ => (0..15)
                    .for_each(|_| grow(authority.world_mut().get_mut(entity).unwrap(), &mut rng)),
            }
            play.run(1 + rng.below(2));
        }

        assert!(play.run_until(10 * SECOND, |play| play.disagreement().is_none()), "seed {seed}");
        assert!(players.iter().all(|&player| play.take_errors(player).is_empty()), "seed {seed}");
    }
}
