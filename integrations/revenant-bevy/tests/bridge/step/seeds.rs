//! Random play on bad links, under the simulator's checker.

use std::time::Duration;

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use revenant::{Button, OwnerSettings, Settings};
use revenant_bevy::{step::*, *};
use revenant_sim::{Checker, Direction, Rng};

use super::game::*;
use crate::rig::{Health, Position, Rig, Sprite};

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> Option<T> {
    options.get(rng.below(options.len().max(1) as u64) as usize).copied()
}

fn disturb(rig: &mut Rig<Range>, rng: &mut Rng) {
    for client in 0..rig.clients.len() {
        let balloon = pick(rng, &all::<Health>(rig.world(client)));
        let hands = Hands {
            walk: rng.below(5) as i8 - 2,
            fire: Button::new(false, rng.chance(0.15)),
            pop: balloon.filter(|_| rng.chance(0.05)).map(Reference::from),
            rescue: Button::new(false, rng.chance(0.3)),
            ..Hands::default()
        };
        rig.client(client).set_input(hands);
        if rng.chance(0.03) {
            rig.network.drop_datagrams(rig.links[client], Direction::Up, rng.chance(0.3));
        }
        if rng.chance(0.003) && rig.state(client) == ConnectionState::Playing {
            rig.reconnect(client, link(60));
        }
    }
    let owners = Vec::from_iter(rig.host().authority().owners().filter(|_| rng.chance(0.5)));
    let balloon = pick(rng, &all::<Health>(rig.truth()));
    let fades = Fades(rig.host().authority().present() + rng.below(60));
    match (rng.below(12), balloon) {
        (0, _) => _ = rig.spawn((Health(1), Position(0.0), fades)),
        (1, _) => _ = rig.spawn((Health(2), PredictedByAll)),
        (2, Some(parent)) => _ = rig.spawn((Health(3), ChildOf(parent), PredictedBy(owners))),
        (3, Some(balloon)) => _ = rig.truth().entity_mut(balloon).insert(PredictedBy(owners)),
        (4, Some(balloon)) => _ = rig.truth().entity_mut(balloon).insert(RelayedInputs(owners)),
        (5, Some(balloon)) => rig.truth().get_mut::<Health>(balloon).unwrap().0 += 1,
        (6, _) => {
            let misfires = Misfires(rig.host().authority().present() + 2);
            if let Some(gun) = pick(rng, &all::<Gun>(rig.truth())) {
                rig.truth().entity_mut(gun).insert(misfires);
            }
        }
        (7, Some(balloon)) if rng.chance(0.3) => {
            rig.truth().commands().despawn_replicated(balloon);
            rig.truth().flush();
        }
        _ => {}
    }
}

type Contents = Vec<(NetId, Option<Position>, Option<Health>, Option<Bullet>, Option<NetId>)>;

/// What Bevy has of the replicated entities that are enabled.
fn contents(world: &World, map: &EntityMap) -> Contents {
    let enabled = world.iter_entities().filter(|entity| !entity.contains::<Disabled>());
    let replicated =
        enabled.filter(|entity| entity.contains::<Replicate>() || entity.contains::<Remote>());
    let mut contents = Vec::from_iter(replicated.map(|entity| {
        let id = map.id(entity.id()).expect("it has an id");
        let parent = entity.get::<ChildOf>().and_then(|link| map.id(link.parent()));
        (id, entity.get().copied(), entity.get().copied(), entity.get().copied(), parent)
    }));
    contents.retain(|(id, ..)| !id.is_construct());
    contents.sort_by_key(|(id, ..)| *id);
    contents
}

fn check(rig: &Rig<Range>, checker: &mut Checker, seed: u64) {
    let server = rig.server.world().resource::<Server<Range>>();
    let net = server.authority().world();
    let expected = net.entities().map(|id| {
        let parent = net.get::<revenant::ChildOf>(id).map(|link| link.0);
        // A replay may have killed a parent before it was given this child from outside the step.
        let parent = parent.filter(|&parent| server.entities().entity(parent).is_some());
        (id, net.get(id).copied(), net.get(id).copied(), net.get(id).copied(), parent)
    });
    assert_eq!(
        contents(rig.server.world(), server.entities()),
        Vec::from_iter(expected),
        "seed {seed}"
    );

    let is_dead_child = |entity: EntityRef| {
        entity.contains::<Disabled>()
            && entity.contains::<Replicate>()
            && entity.contains::<ChildOf>()
    };
    assert!(!rig.server.world().iter_entities().any(is_dead_child), "seed {seed}");

    let clients =
        || rig.clients.iter().map(|app| (app.world(), app.world().resource::<Client<Range>>()));
    for (world, client) in clients() {
        let (owner, view) = (client.owner(), client.owner().view());
        let held = owner.world().residents().map(|resident| resident.id());
        let mut shown = Vec::from_iter(held.filter(|&id| view.contains(id) && !id.is_construct()));
        shown.sort();
        let expected = shown.iter().map(|&id| {
            let parent = view.get::<revenant::ChildOf>(id).map(|link| link.0);
            let parent = parent.filter(|&parent| client.entities().entity(parent).is_some());
            (id, view.get(id), view.get(id), view.get(id), parent)
        });
        assert_eq!(contents(world, client.entities()), Vec::from_iter(expected), "seed {seed}");
        for id in shown {
            let entity = world.entity(client.entities().entity(id).unwrap());
            assert_eq!(entity.get::<Remote>().map(Remote::id), Some(id), "seed {seed}");
            let marks = (entity.contains::<Predicted>(), entity.contains::<Echo>());
            assert_eq!(
                marks,
                (owner.is_predicted(id), !owner.is_predicted(id)),
                "seed {seed}, {id}"
            );
        }
    }
    let looked =
        checker.look(server.authority(), clients().map(|(_, client)| Some(client.owner())));
    assert_eq!(looked, Ok(()), "seed {seed}");
}

fn play(seed: u64) {
    let mut rng = Rng::new(seed);
    let mut rig =
        open(Settings::default().send_rate([60, 30, 20][seed as usize % 3]).seed(seed), seed);
    rig.host().authority_mut().watch_phases(true);
    for margin in [1.25, -3.0] {
        rig.owner_settings = OwnerSettings::default().input_margin(margin);
        let conditions = link(rng.below(160)).jitter(Duration::from_millis(rng.below(30)));
        rig.add(rules, conditions.loss(0.2 * rng.fraction()));
    }
    let mut checker = Checker::new();

    for tick in 0..420 {
        if tick < 240 {
            disturb(&mut rig, &mut rng);
        } else if tick == 240 {
            for client in 0..rig.clients.len() {
                rig.client(client).set_input(Hands::default());
                rig.network.drop_datagrams(rig.links[client], Direction::Up, false);
            }
        }
        rig.run(1);
        check(&rig, &mut checker, seed);
    }

    let owners = rig.clients.iter().map(|app| app.world().resource::<Client<Range>>().owner());
    let authority = rig.server.world().resource::<Server<Range>>().authority();
    assert_eq!(checker.look_at_rest(authority, owners), Ok(()), "seed {seed}");
    for app in rig.clients.iter_mut().chain([&mut rig.server]) {
        let is_left_over =
            |entity: &EntityRef| entity.contains::<Disabled>() || entity.contains::<Sprite>();
        assert_eq!(app.world().iter_entities().filter(is_left_over).count(), 0, "seed {seed}");
        assert_eq!(errors(app.world_mut()), [], "seed {seed}");
    }
}

/// `SEEDS` sets how many.
#[test]
fn bevy_has_the_present_or_the_view_in_every_update_and_nothing_is_left_over() {
    let count = std::env::var("SEEDS")
        .map_or(4, |text| text.parse().expect("SEEDS must be a whole number"));
    (0..count).for_each(play);
}
