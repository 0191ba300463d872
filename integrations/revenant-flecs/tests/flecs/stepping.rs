//! A flecs pipeline is the step on both sides, with prediction and rollback.

use std::{cell::RefCell, rc::Rc, time::Duration};

use flecs_ecs::prelude::*;
use revenant::{Authority, Owner, OwnerSettings, Settings};
use revenant_flecs::{
    ControlledBy, Error, FlecsGame, FlecsStep, PredictedByAll, Rules, Simulated, Simulator,
    from_flecs,
};
use revenant_sim::{Direction, Rng};

use crate::{duel::*, harness::Spark};

fn play(stick: &mut Stick, rng: &mut Rng) {
    if rng.chance(0.1) {
        stick.thrust = rng.index(7) as i8 - 3;
    }
    if rng.chance(0.1) {
        stick.fire = PRESS;
    }
}

fn is_disabled(entity: EntityView<'_>) -> bool {
    entity.has(flecs::Disabled::ID)
}

/// Holds back what a player sends, or lets it all through.
fn hold_inputs(duel: &Duel, client: usize, is_held: bool) {
    duel.network.drop_datagrams(duel.clients[client].link.link(), Direction::Up, is_held);
}

#[test]
fn a_lone_player_at_150_ms_needs_no_correction_in_3000_frames() {
    let (mut duel, mut rng) = (Duel::new(1), Rng::new(1));
    duel.join(rtt(150));

    for _ in 0..3000 {
        play(&mut duel.clients[0].stick, &mut rng);
        duel.run(1);
    }

    duel.assert_comes_to_agree();
    let (client, stats) = (&duel.clients[0], duel.clients[0].owner.stats());
    assert_eq!(client.corrections, [""; 0]);
    assert!(stats.frames > 3000 && stats.predicted_spawns > 500, "{stats:?}");
    assert_eq!(stats.predicted_spawns_kept, stats.predicted_spawns);
    assert_eq!(client.shots_heard.len() as u64 * 2, stats.predicted_spawns);
    eprintln!("{stats:?}");
}

#[test]
fn two_players_on_bad_links_come_to_agree() {
    for seed in 0..2 {
        let (mut duel, mut rng) = (Duel::new(seed), Rng::new(seed));
        for milliseconds in [40, 200] {
            duel.join(rtt(milliseconds).jitter(Duration::from_millis(30)).loss(0.15));
        }

        for round in 0..4 {
            // Some outages are within the window, and some cost the player its inputs.
            let outage = 5 + rng.index(45);
            for tick in 0..60 {
                duel.clients.iter_mut().for_each(|client| play(&mut client.stick, &mut rng));
                hold_inputs(&duel, round % 2, tick < outage);
                duel.run(1);
            }
        }

        duel.assert_comes_to_agree();
        assert_eq!(census(&duel.server).len(), 2);
        assert!(duel.clients.iter().any(|client| client.owner.stats().frames_replayed > 0));
    }
}

#[test]
fn a_move_and_a_command_show_before_the_server_has_them() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(200));

    duel.clients[0].owner.command(&Warp(100.0)).unwrap();
    duel.clients[0].stick.thrust = 5;
    duel.run(4);

    assert!(duel.on_client(0, ship).cloned::<&Place>().x > 100.0);
    assert_eq!(duel.on_server(ship).cloned::<&Place>().x, 0.0);
    duel.assert_comes_to_agree();
    assert_eq!(duel.clients[0].corrections, [""; 0]);
}

/// Fires, and returns the shot as the player has predicted it.
fn fire(duel: &mut Duel, ship: Entity) -> Entity {
    duel.clients[0].stick.fire = PRESS;
    duel.run(3);
    duel.on_client(0, ship).cloned::<&LastShot>().shot
}

#[test]
fn a_predicted_spawn_has_the_servers_id_and_what_its_draft_had() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(200));
    duel.join(rtt(20));

    let shot = fire(&mut duel, ship);

    assert!(!duel.server.is_alive(shot));
    let predicted = duel.on_client(0, shot);
    let (trail, spark) = (predicted.lookup("Trail").id(), predicted.cloned::<&Spark>());
    assert!(predicted.has(Simulated::id()) && duel.on_client(0, ship).has((Tracks::id(), shot)));
    assert_eq!(duel.clients[0].shots_heard, [from_flecs(shot)]);

    duel.run(25);
    assert_eq!(duel.on_server(shot).cloned::<&Spark>(), spark);
    assert_eq!(duel.on_server(shot).lookup("Trail").id(), trail);
    assert_eq!(duel.on_client(1, shot).lookup("Trail").id(), trail);
    assert!(!duel.on_client(1, shot).has(Simulated::id()));

    duel.run(SHOT_FRAMES - 25);
    assert!(is_disabled(duel.on_client(0, shot)) && is_disabled(duel.on_client(0, trail)));
    assert!(!duel.on_client(0, ship).has((Tracks::id(), shot)));
    duel.assert_comes_to_agree();
    assert!(!duel.server.is_alive(shot) && !duel.clients[0].world.is_alive(trail));
}

#[test]
fn a_correction_replays_a_spawn_as_the_same_flecs_entity() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(200));
    let shot = fire(&mut duel, ship);
    let flame = duel.on_client(0, shot).set(Spark(77)).world().entity().child_of(shot).id();

    duel.on_server(ship).set(Place { x: 500.0 });
    duel.run(30);

    assert_eq!(duel.clients[0].corrections.len(), 1, "{:?}", duel.clients[0].corrections);
    assert!(duel.on_client(0, shot).cloned::<&Place>().x > 400.0);
    assert_eq!(duel.on_client(0, shot).cloned::<&Spark>(), Spark(77));
    assert_eq!(duel.on_client(0, flame).parent().map(|parent| parent.id()), Some(shot));
    duel.assert_comes_to_agree();
}

#[test]
fn a_spawn_that_the_server_never_makes_is_taken_back() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    hold_inputs(&duel, 0, true);
    let shot = fire(&mut duel, ship);
    assert!(!is_disabled(duel.on_client(0, shot)));

    duel.run(60);
    hold_inputs(&duel, 0, false);
    duel.assert_comes_to_agree();

    assert!(!duel.clients[0].world.is_alive(shot));
    assert!(!duel.on_client(0, ship).has(LastShot::id()));
}

#[test]
fn a_late_input_revives_the_same_flecs_entity_with_its_local_components() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(60));
    duel.join(rtt(20));
    let flag = duel.server.entity().child_of(ship).id();
    duel.on_server(ship).set(Spark(7)).set(Fuse { frames: 40 });
    duel.on_client(1, ship).set(Spark(8));
    duel.run(30);

    hold_inputs(&duel, 0, true);
    duel.clients[0].stick.defuse = PRESS;
    duel.run(12);
    assert!(is_disabled(duel.on_server(ship)));
    assert!(!duel.authority.world().is_alive(from_flecs(ship)));
    hold_inputs(&duel, 0, false);
    duel.assert_comes_to_agree();

    let revived = duel.on_server(ship);
    assert!(!is_disabled(revived) && !revived.has(Fuse::id()));
    assert_eq!((revived.cloned::<&Spark>(), revived.name()), (Spark(7), "Ship0".into()));
    assert_eq!(duel.on_server(flag).parent().map(|parent| parent.id()), Some(ship));
    assert_eq!(duel.on_client(1, ship).cloned::<&Spark>(), Spark(8));
}

#[test]
fn a_correction_revives_what_a_client_predicted_to_die() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(200));
    duel.on_client(0, ship).set(Spark(7));
    duel.on_server(ship).set(Fuse { frames: 40 });
    duel.run(37);
    assert!(is_disabled(duel.on_client(0, ship)));

    duel.on_server(ship).remove(Fuse::id());
    duel.assert_comes_to_agree();

    assert_eq!(duel.on_client(0, ship).cloned::<&Spark>(), Spark(7));
    assert!(duel.on_client(0, ship).has(Simulated::id()));
}

#[test]
fn a_plain_delete_in_a_system_despawns_and_can_be_taken_back() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    hold_inputs(&duel, 0, true);
    duel.clients[0].stick.scuttle = PRESS;
    duel.run(3);
    assert!(!duel.clients[0].world.is_alive(ship));
    duel.run(60);
    hold_inputs(&duel, 0, false);
    duel.assert_comes_to_agree();
    assert_eq!(duel.on_client(0, ship).name(), "Ship0");

    duel.clients[0].stick.scuttle = PRESS;
    duel.run(1);
    duel.assert_comes_to_agree();
    assert!(census(&duel.server).is_empty());
}

#[test]
fn a_rollback_keeps_a_singleton_and_the_servers_own_changes_right() {
    let mut duel = Duel::new(0);
    duel.join(rtt(60));
    hold_inputs(&duel, 0, true);
    duel.clients[0].stick.thrust = 1;
    duel.run(6);
    let rock = duel.simulator.spawn(&mut duel.authority).unwrap();
    let rock = rock.set(Place { x: 9.0 }).set(Spark(1)).id();
    duel.run(4);
    hold_inputs(&duel, 0, false);

    duel.assert_comes_to_agree();

    assert!(duel.authority.stats().rollbacks > 0);
    assert_eq!(duel.on_server(rock).cloned::<(&Place, &Spark)>(), (Place { x: 9.0 }, Spark(1)));
    let frames = duel.server.cloned::<&Clock>().frames;
    assert_eq!(frames, duel.authority.present().number());
    assert!((1..30).contains(&(frames - duel.clients[0].world.cloned::<&Clock>().frames)));
}

#[test]
fn what_systems_and_the_game_do_to_a_clients_entities_is_put_back() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    let mine = duel.simulator.spawn(&mut duel.authority).unwrap().set(Fuse { frames: 10_000 }).id();
    duel.run(60);

    for _ in 0..30 {
        duel.on_client(0, ship).set(Place { x: -50.0 }).set(Fuse { frames: 1 });
        duel.on_client(0, mine).set(Speed(1.0));
        duel.run(1);
        let drawn = duel.on_client(0, mine).cloned::<&Fuse>().frames;
        let is_fresh = drawn.checked_sub(duel.on_server(mine).cloned::<&Fuse>().frames);
        assert!(is_fresh.is_some_and(|age| age < 20) && !duel.on_client(0, mine).has(Speed::id()));
    }
    duel.on_client(0, ship).destruct();
    duel.on_server(mine).destruct();

    duel.assert_comes_to_agree();
    assert_eq!(duel.on_client(0, ship).cloned::<&Place>().x, 0.0);
    assert_eq!(duel.clients[0].corrections, [""; 0]);
}

#[test]
fn control_passes_between_players_and_the_entity_stays_the_same() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    duel.join(rtt(60));
    (0..2).for_each(|client| _ = duel.on_client(client, ship).set(Spark(1)));
    let simulated =
        |duel: &Duel| [0, 1].map(|client| duel.on_client(client, ship).has(Simulated::id()));
    assert_eq!(simulated(&duel), [true, false]);

    duel.on_server(ship).set(ControlledBy(duel.clients[1].owner.id().unwrap()));
    duel.assert_comes_to_agree();
    assert_eq!(simulated(&duel), [false, true]);

    duel.on_server(ship).add(PredictedByAll::id());
    duel.assert_comes_to_agree();
    assert_eq!(simulated(&duel), [true, true]);
    assert!((0..2).all(|client| duel.on_client(client, ship).has(Spark::id())));
}

#[test]
fn spawns_get_the_same_ids_whatever_order_flecs_runs_in() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    let pilot = duel.on_server(ship).cloned::<&ControlledBy>();
    let wingman = duel.simulator.spawn(&mut duel.authority).unwrap();
    let wingman = wingman.set(Place { x: 30.0 }).set(Speed(0.0)).set(pilot).id();
    duel.run(60);
    // Each side meets the two in another order.
    let [first, second] = [(); 2].map(|()| duel.server.entity().id());
    duel.on_server(ship).add(first);
    duel.on_server(wingman).add(second);
    let [first, second] = [(); 2].map(|()| duel.clients[0].world.entity().id());
    duel.on_client(0, wingman).add(first);
    duel.on_client(0, ship).add(second);

    let shot = fire(&mut duel, ship);
    duel.run(25);

    assert_eq!(duel.on_server(ship).cloned::<&LastShot>().shot, shot);
    assert_eq!(duel.clients[0].corrections, [""; 0]);
}

#[test]
fn a_system_that_first_matches_during_a_frame_costs_no_other_its_turn() {
    #[derive(Component)]
    struct Alarmed;
    fn more(world: &World) {
        let mut alarm = world.system::<&Fuse>();
        alarm.with(Alarmed::id()).set_out().not().kind(Shared::id()).each_entity(|entity, _| {
            entity.add(Alarmed::id());
        });
        world.system::<&Fuse>().with(Alarmed::id()).set_in().kind(Shared::id()).each(|_| {});
        world.system::<&mut Spark>().kind(Shared::id()).each(|spark| spark.0 += 1);
    }
    let mut duel = Duel::with(more, 0);
    let counter = duel.server.entity().set(Spark(0)).id();
    duel.run(10);

    duel.simulator.spawn(&mut duel.authority).unwrap().set(Fuse { frames: 100 });
    duel.run(10);

    assert_eq!(duel.on_server(counter).cloned::<&Spark>().0, duel.authority.present().number());
}

#[test]
fn a_draft_that_is_an_instance_becomes_one_with_parts_of_its_own() {
    fn more(world: &World) {
        let mine = world.prefab_named("Mine").set(Fuse { frames: 60 }).set(Spark(5));
        world.prefab_named("Light").child_of(mine).slot();
        let mine = mine.id();
        let mut lay = world.system::<&ControlledBy>();
        lay.with(Simulated::id()).kind(Shared::id()).each_entity(move |ship, pilot| {
            let step = FlecsStep::<Stick>::of(ship);
            if step.input(pilot).defuse.pressed() {
                ship.set(LastShot { shot: step.spawn_for(pilot).is_a(mine).id() });
            }
        });
    }
    let mut duel = Duel::with(more, 0);
    let ship = duel.join(rtt(100));

    let mines = [(); 3].map(|()| {
        duel.clients[0].stick.defuse = PRESS;
        duel.run(3);
        duel.on_client(0, ship).cloned::<&LastShot>().shot
    });
    duel.run(20);

    for mine in mines.into_iter().flat_map(|id| [duel.on_server(id), duel.on_client(0, id)]) {
        assert_eq!(mine.cloned::<&Spark>(), Spark(5));
        let slot = mine.world().lookup("Mine::Light").id();
        assert_eq!(mine.target(slot, 0).map(from_flecs), Some(from_flecs(mine.lookup("Light"))));
    }
    duel.assert_comes_to_agree();
    assert_eq!(duel.clients[0].corrections, [""; 0]);
}

#[test]
fn a_system_learns_of_replays_of_who_plays_and_of_what_a_player_saw() {
    let mut duel = Duel::new(0);
    let ship = duel.join(rtt(100));
    let pilot = duel.clients[0].owner.id().unwrap();
    let rock = duel.simulator.spawn(&mut duel.authority).unwrap().set(Speed(1.0)).id();
    duel.run(60);
    let log = Rc::<RefCell<Vec<_>>>::default();
    let in_system = Rc::clone(&log);
    duel.server.system::<()>().kind(ServerOnly::id()).run(move |table| {
        let step = FlecsStep::<Stick>::of(table.world());
        assert!(step.is_authority() && step.seconds() == table.delta_time());
        let seen = step.seen::<Speed>(pilot, rock);
        in_system.borrow_mut().push((step.is_replay(), step.owners(), step.left(), seen));
    });

    duel.on_server(rock).set(Speed(2.0));
    duel.run(2);
    assert_eq!(log.take().last(), Some(&(false, vec![pilot], vec![], Some(Speed(1.0)))));

    hold_inputs(&duel, 0, true);
    fire(&mut duel, ship);
    duel.run(6);
    hold_inputs(&duel, 0, false);
    duel.run(20);
    assert!(log.take().iter().any(|(is_replay, ..)| *is_replay));

    let Client { owner, link, .. } = &mut duel.clients[0];
    owner.leave(link);
    let _gone = duel.clients.pop();
    duel.run(60);
    assert_eq!(log.take().iter().filter(|(_, _, left, _)| *left == [pilot]).count(), 1);
}

#[test]
fn another_owner_can_take_the_place_of_the_first() {
    let mut duel = Duel::new(0);
    let old = duel.join(rtt(100));
    let client = &mut duel.clients[0];
    client.owner.leave(&mut client.link);
    client.owner = Owner::new(client.owner.game().clone(), OwnerSettings::default()).unwrap();
    client.link = duel.network.connect(rtt(100));
    client.predictor.resync();
    duel.on_server(old).destruct();

    duel.assert_comes_to_agree();

    let client = &duel.clients[0];
    let new = client.world.lookup(&format!("Ship{}", client.owner.id().unwrap().seat()));
    assert!(new.has(Simulated::id()) && !client.world.is_alive(old));
}

#[test]
fn a_wrong_pipeline_and_a_call_inside_a_system_are_errors() {
    let world = World::new();
    let mut authority =
        Authority::new(FlecsGame::<()>::new(&world).unwrap(), Settings::default()).unwrap();
    let refused = Simulator::new(&world, &mut authority, Rules::new(world.entity_named("Phase")));
    assert_eq!(refused.unwrap_err(), Error::NotAPipeline("Phase".into()));
    assert!(FlecsStep::<()>::try_of(&world).is_none());

    let mut duel = Duel::new(0);
    duel.server.defer_begin();
    let spawned = duel.simulator.spawn(&mut duel.authority).map(|entity| entity.id());
    let updated =
        duel.simulator.update(&mut duel.authority, Duration::ZERO, &mut duel.network.listener());
    duel.server.defer_end();
    assert_eq!((spawned, updated), (Err(Error::Deferred("spawn")), Err(Error::Deferred("update"))));
}
