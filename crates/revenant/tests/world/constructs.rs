//! Constructs: their registry and references, and the four phases of their end.

use revenant::{
    Change, ChildOf, Construct, Entity, Frame, Game, Notice, Phase, Settings, Step, Why, World,
    WorldError,
    schema::{from_bytes, to_bytes},
};
use revenant_sim::{Match, Player};

use crate::sandbox::*;

/// A match with a turret of two entities, which is to be demolished at [`CUE`].
fn doomed_turret() -> (Match<Sandbox>, [Player; 2], Construct<Turret>, Turret) {
    let mut game = patient_sandbox();
    let players = [game.join(rtt(0)), game.join(rtt(60))];
    let world = game.edit();
    let base = world.spawn(Health(5)).unwrap();
    let parts = Turret { base, barrel: world.spawn(ChildOf(base)).unwrap() };
    let turret = world.create(parts).unwrap();
    world.insert(base, PartOf(turret)).unwrap();
    world.insert_resource(Plan(vec![(CUE, Deed::Demolish(turret))]));
    game.authority_mut().watch_phases(true);
    game.settle();
    game.take_notices();
    assert!(game.take_changes(players[1]).contains(&Change::Appeared(turret.id())));
    (game, players, turret, parts)
}

fn phases(game: &mut Match<Sandbox>, id: Entity) -> Vec<Phase> {
    let phase = |notice| match notice {
        Notice::Despawn { entity, phase, .. } if entity == id => Some(phase),
        _ => None,
    };
    game.take_notices().into_iter().filter_map(phase).collect()
}

#[test]
fn a_construct_goes_through_the_four_phases_and_its_slot_is_reused() {
    let (mut game, [pilot, watcher], turret, parts) = doomed_turret();
    let handle = game.authority().handle(turret.id());
    assert!(handle.is_some());
    assert_eq!(game.seen_by(watcher).get(parts.base), Some(&PartOf(turret)));

    game.run_through(CUE - 5);
    game.hold(pilot);
    game.run_through(CUE + 10);
    assert_eq!(phases(&mut game, turret.id()), [Phase::Tentative]);
    assert!(
        game.authority().tentative_deaths().any(|death| death == (Frame::new(CUE), turret.id()))
    );
    assert_eq!(
        (game.truth().resolve(turret), game.authority().handle(turret.id())),
        (None, handle)
    );
    assert_eq!(game.seen_by(watcher).resolve(turret), Some(&parts));

    game.release(pilot);
    game.settle();
    assert_eq!(phases(&mut game, turret.id()), [Phase::Committed, Phase::Sent]);
    assert_eq!(game.authority().handle(turret.id()), None);
    assert_eq!(game.seen_by(watcher).resolve(turret), None);
    let ends = |id| [Change::Vanished(id, Why::Despawned), Change::Released(id)];
    assert_eq!(
        game.take_changes(watcher),
        [parts.base, parts.barrel, turret.id()].map(ends).concat()
    );

    let score = game.edit().create(Score(1)).unwrap();
    game.settle();
    assert_eq!(game.authority().handle(score.id()), handle);
    assert_eq!(game.seen_by(watcher).constructs().collect::<Vec<_>>(), [(score, &Score(1))]);
    assert_eq!(game.seen_by(watcher).constructs::<Turret>().count(), 0);
}

#[test]
fn a_rollback_revives_a_construct_and_its_parts_unseen() {
    let (mut game, [pilot, watcher], turret, parts) = doomed_turret();
    let handle = game.authority().handle(turret.id());

    call_late_truce(&mut game, pilot, CUE + 10);
    assert_eq!(game.truth().resolve(turret), None);
    game.release(pilot);
    game.settle();

    let notices = game.take_notices();
    for entity in [turret.id(), parts.base, parts.barrel] {
        assert!(notices.contains(&Notice::Revived { entity, died: Frame::new(CUE) }));
    }
    assert_eq!(game.truth().resolve(turret), Some(&parts));
    assert_eq!(game.authority().handle(turret.id()), handle);
    assert_eq!(game.take_changes(watcher), []);
}

#[test]
fn a_late_joiner_gets_a_constructs_value_and_its_changes_but_cannot_make_one() {
    let mut game = sandbox();
    let score = game.edit().create(Score(1)).unwrap();
    game.run(200);
    let player = game.join(rtt(60).loss(0.1));
    assert_eq!(game.seen_by(player).resolve(score), Some(&Score(1)));

    game.edit().resolve_mut(score).unwrap().0 = 2;
    game.settle();

    let world = game.owner_mut(player).world_mut();
    assert_eq!(world.create(Score(3)), Ok(Construct::NONE));
    assert!(!world.destroy(score));
    assert_eq!(world.resolve(score), Some(&Score(2)));
}

#[test]
fn a_construct_is_no_entity() {
    let mut world = world();
    let score = world.create(Score(1)).unwrap();

    assert!(!world.is_alive(score.id()));
    assert_eq!((world.entities().count(), world.read::<&Score>().count()), (0, 0));
    assert!(world.spawn(Score(2)).is_err() && world.create(Health(2)).is_err());
    assert!(world.insert(score.id(), Health(1)).is_err());
    assert_eq!(world.remove::<Score>(score.id()), None);
    assert!(!world.despawn(score.id()));
    assert_eq!(world.resolve(score), Some(&Score(1)));
}

#[test]
fn a_reference_of_the_wrong_kind_destroys_nothing() {
    let mut world = world();
    let (score, rock) = (world.create(Score(1)).unwrap(), world.spawn(()).unwrap());

    // An Owner chooses the bytes of a reference in its command.
    for id in [score.id(), rock] {
        let turret: Construct<Turret> = from_bytes(&to_bytes(&id).unwrap()).unwrap();
        assert!(world.resolve(turret).is_none() && !world.destroy(turret));
    }

    assert!(world.resolve(score).is_some() && world.is_alive(rock));
}

#[derive(Clone)]
struct ScoredFromTheStart;

impl Game for ScoredFromTheStart {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.construct::<Score>()?;
        world.create(Score(3)).map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

#[test]
fn a_construct_that_is_created_while_registering_is_replicated() {
    let settings = Settings::default().first_frame(Frame::new(1000));
    let mut game = Match::new(ScoredFromTheStart, settings, 1);
    let player = game.join(rtt(40));

    let scores = game.owner(player).world().constructs::<Score>().map(|(_, score)| *score);
    assert_eq!(scores.collect::<Vec<_>>(), [Score(3)]);
}
