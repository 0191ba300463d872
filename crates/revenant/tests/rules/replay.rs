//! The committed world depends on what went into each frame, and not on when it arrived.

use revenant::{ControlledBy, Entity, OwnerSettings, Settings};
use revenant_sim::{Conditions, Rng};

use crate::{
    scene::Scene,
    yard::{Controls, Deed, Heat, Label, Log, Position, Pushed, Round, Team, Velocity, label},
};

type Outcome = (Log, Vec<(Entity, i32, Option<Label>)>);

/// Plays a match with shots, a visitor and changes from outside `step`. Returns its rollbacks too.
fn play(seed: u64, burst_ticks: u64) -> (Outcome, u64) {
    let (mut scene, mut rng) = (Scene::with(Settings::default().seed(seed)), Rng::new(seed));
    let player = scene.player();
    scene.spawn_ship(player);
    (40..400).step_by(7).for_each(|frame| scene.plan(frame, Deed::Spawn(label("planned"))));
    let (mut barrels, mut visitor) = (Vec::new(), None);
    for tick in 0..360 {
        let fire = if rng.chance(0.3) { Controls::fire() } else { Controls::default() };
        scene.set_input(player, Controls { push: rng.below(3) as i8, ..fire });
        match rng.below(5) {
            0 | 1 => barrels.push(scene.spawn((Position(tick), Pushed))),
            _ if barrels.is_empty() => {}
            2 => scene.despawn(barrels.swap_remove(rng.index(barrels.len()))),
            3 => scene.put(barrels[rng.index(barrels.len())], (Position(-tick), label("moved"))),
            _ => drop(scene.edit().remove::<Label>(barrels[rng.index(barrels.len())])),
        }
        match (tick % 47, visitor) {
            (10, _) => visitor = Some(scene.add(OwnerSettings::default(), Conditions::default())),
            (30, Some(visitor)) => scene.leave(visitor),
            _ => {}
        }
        scene.tick_in_bursts(player, burst_ticks);
    }
    scene.set_input(player, Controls::default());
    scene.release_inputs(player);
    scene.run(10);

    let (world, rollbacks) = (scene.truth(), scene.authority().stats().rollbacks);
    let describe = |(entity, at): (Entity, &Position)| (entity, at.0, world.get(entity).cloned());
    ((scene.log().clone(), world.read::<&Position>().map(describe).collect()), rollbacks)
}

#[test]
fn late_inputs_give_the_same_world_as_punctual_ones() {
    for seed in 0..4 {
        let (punctual, rollbacks) = play(seed, 1);
        assert_eq!((rollbacks, punctual.0.joins.len(), punctual.0.leaves.len()), (0, 9, 8));

        for burst_ticks in [4, 7] {
            let (late, rollbacks) = play(seed, burst_ticks);
            assert!(rollbacks > 30, "{rollbacks}");
            assert_eq!(late, punctual, "seed {seed}, bursts of {burst_ticks}");
        }
    }
}

#[test]
fn changes_from_outside_step_are_replayed_in_their_frames() {
    let mut scene = Scene::new();
    let (moved, doomed) = (scene.spawn((Position(0), Velocity(1))), scene.spawn(Position(0)));
    let player = scene.player();
    scene.give_late(player, 98, Controls::veto());

    scene.run_to(100);
    let born = scene.spawn((Position(0), Velocity(1)));
    scene.put(moved, Position(1000));
    scene.run_to(103);
    scene.despawn(doomed);
    scene.release_inputs(player);
    scene.tick();

    assert_eq!(scene.authority().stats().frames_replayed, 5);
    let positions = [born, moved, doomed].map(|entity| scene.true_position(entity));
    assert_eq!(positions, [Some(4), Some(1004), None]);
    scene.assert_agreed();
}

#[test]
fn a_despawn_from_outside_step_stands_when_the_earlier_death_is_undone() {
    let mut scene = Scene::new();
    let victim = scene.spawn(Position(0));
    scene.plan_unless_vetoed(100, Deed::Despawn(victim));
    let player = scene.player();
    scene.give_late(player, 98, Controls::veto());

    scene.run_to(102);
    assert!(!scene.edit().despawn(victim), "it is tentatively dead");
    scene.release_inputs(player);
    scene.run(10);

    assert_eq!(scene.authority().stats().rollbacks, 1);
    assert!(!scene.truth().is_alive(victim));
    scene.assert_agreed();
}

#[test]
fn a_replay_takes_back_the_ids_of_births_that_it_undoes() {
    let mut scene = Scene::new();
    scene.plan_unless_vetoed(99, Deed::Spawn(label("first")));
    scene.plan(101, Deed::Spawn(label("second")));
    let player = scene.player();
    scene.give_late(player, 98, Controls::veto());
    scene.run_to(103);
    let id = scene.named("first").unwrap();

    scene.release_inputs(player);
    scene.run(10);

    assert_eq!((scene.named("first"), scene.named("second")), (None, Some(id)));
    scene.assert_agreed();
}

#[test]
fn a_reused_index_inherits_nothing_through_rollbacks() {
    let mut scene = Scene::new();
    let player = scene.player();
    let pilot = ControlledBy(scene.id(player));
    scene.spawn((Position(0), pilot));
    let crowd: Vec<Entity> =
        (0..60).map(|_| scene.spawn((Position(0), Velocity(1), Heat(1)))).collect();

    for (push, &entity) in (1..).zip(&crowd[..30]) {
        scene.set_input(player, Controls::push(push));
        scene.despawn(entity);
        scene.tick_in_bursts(player, 5);
    }
    scene.set_input(player, Controls::default());
    scene.release_inputs(player);
    scene.run(150);
    let heirs: Vec<Entity> = (0..30).map(|_| scene.spawn(label("heir"))).collect();
    scene.run(5);

    assert!(scene.authority().stats().rollbacks > 3);
    for (heir, before) in heirs.into_iter().zip(crowd) {
        assert_eq!(heir.index(), before.index());
        assert!(!scene.truth().has::<Position>(heir) && !scene.truth().has::<Heat>(heir));
    }
    scene.assert_agreed();
}

#[test]
fn a_write_to_a_construct_is_passed_over_if_a_replay_gives_its_id_to_another_type() {
    let mut scene = Scene::new();
    scene.plan_unless_vetoed(100, Deed::CreateTeam);
    scene.plan(101, Deed::CreateRound);
    let player = scene.player();
    scene.give_late(player, 98, Controls::veto());
    scene.run_to(102);
    let (team, _) = scene.truth().constructs::<Team>().next().unwrap();
    scene.edit().resolve_mut(team).unwrap().0 = 7;
    scene.run_to(103);

    scene.release_inputs(player);
    scene.run(20);

    assert_eq!(scene.truth().constructs::<Round>().next().unwrap().0.id(), team.id());
    assert_eq!(scene.truth().resolve(team), None);
    scene.assert_agreed();
}
