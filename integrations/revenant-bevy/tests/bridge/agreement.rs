//! Bevy worlds agree, whatever the server does and the link loses.

use bevy_ecs::prelude::*;
use revenant::Settings;
use revenant_bevy::*;
use revenant_sim::Rng;

use crate::rig::*;

/// One random change to the server's world.
fn churn(world: &mut World, rng: &mut Rng) {
    let all = Vec::from_iter(world.query_filtered::<Entity, With<Label>>().iter(world));
    let number = rng.below(1000) as u16;
    let label = Label(format!("thing {number}"));
    if all.len() < 20 || rng.chance(0.15) {
        world.spawn((Replicate, label, Position(number.into())));
        return;
    }
    let [one, other] = [(); 2].map(|()| all[rng.index(all.len())]);
    let mut ancestors = std::iter::successors(Some(other), |&e| Some(world.get::<ChildOf>(e)?.0));
    let is_cycle = ancestors.any(|ancestor| ancestor == one);
    let mut one = world.entity_mut(one);
    match rng.below(13) {
        0 => one.despawn(),
        1 => _ = one.insert(Health(number)),
        2 => _ = one.remove::<Health>(),
        3 => _ = one.insert(Target(other.into())),
        4 => _ = one.remove::<Target>(),
        5 if !is_cycle => _ = one.insert(ChildOf(other)),
        6 => _ = one.remove::<ChildOf>(),
        7 => _ = one.remove::<Replicate>(),
        8 => _ = one.insert(Replicate),
        9 => _ = one.remove::<Replicate>().insert(Replicate),
        10 => _ = one.remove::<Position>(),
        11 => _ = one.insert(Position(number.into())),
        _ => _ = one.insert(label),
    }
}

/// Returns how many references and parents it has compared.
#[track_caller]
fn assert_agrees(rig: &mut Rig, client: usize) -> usize {
    let mirrored = rig.remote(client).len();
    let mut replicated = rig.truth().query_filtered::<Entity, With<Replicate>>();
    let (truth, mut links) = (rig.server.world(), 0);
    assert_eq!(mirrored, replicated.iter(truth).count());
    for entity in replicated.iter(truth) {
        assert_eq!(rig.seen::<Label>(client, entity), truth.get(entity));
        assert_eq!(rig.seen::<Health>(client, entity), truth.get(entity));
        assert_eq!(rig.seen::<Position>(client, entity), truth.get(entity));

        let parent = truth.get(entity).and_then(|&ChildOf(parent)| rig.twin(client, parent));
        assert_eq!(rig.seen(client, entity).map(ChildOf::parent), parent);
        let target = truth.get(entity).map(|Target(to)| rig.twin(client, to.entity().unwrap()));
        assert_eq!(rig.seen(client, entity).map(|Target(to)| to.entity()), target);
        links += parent.iter().chain(&target.flatten()).count();
    }
    links
}

#[test]
fn a_server_and_its_clients_agree_through_churn_and_reconnections_on_a_lossy_link() {
    let mut links = 0;
    for seed in 0..2 {
        let (mut rig, mut rng) =
            (Rig::new(list, Yard::new, Settings::default(), seed), Rng::new(seed));
        let clients = [(); 2].map(|()| rig.join(lossy()));
        for round in 0..4 {
            let unlucky = clients[round % 2];
            for tick in 0..120 {
                let world = rig.truth();
                (0..4).for_each(|_| churn(world, &mut rng));
                world
                    .query::<&mut Position>()
                    .iter_mut(world)
                    .step_by(2)
                    .for_each(|mut x| x.0 += 1.0);
                match tick {
                    30 => rig.network.cut(rig.links[unlucky]),
                    70 => rig.reconnect(unlucky, lossy()),
                    _ => {}
                }
                rig.run(1);
            }
            rig.run(90);
            rig.settle();
            assert_eq!(take::<Disconnected>(rig.world(unlucky)).len(), 1);
            links += clients.map(|client| assert_agrees(&mut rig, client)).iter().sum::<usize>();
        }

        let world = rig.truth();
        let all = Vec::from_iter(world.query_filtered::<Entity, With<Label>>().iter(world));
        all.into_iter().for_each(|entity| _ = world.try_despawn(entity));
        rig.run(90);
        rig.settle();
        assert_eq!(rig.host().entities().iter().len(), 0);
        assert_eq!(rig.client(0).entities().iter().len(), 0);
        assert!(rig.world(0).iter_entities().all(|entity| !entity.contains::<Remote>()));
    }
    assert!(links > 50, "only {links} references and parents were compared");
}

#[test]
fn a_new_server_publishes_the_world_that_is_already_there() {
    let mut rig = Rig::yard();
    let mut rng = Rng::new(7);
    (0..400).for_each(|_| churn(rig.truth(), &mut rng));
    rig.settle();

    rig.network = revenant_sim::Network::new(2);
    let (listener, world) = (rig.network.listener(), rig.server.world_mut());
    let server = Server::new(world, Yard::new(world), Settings::default(), listener).unwrap();
    world.insert_resource(server);
    rig.start_afresh(0, slow());
    rig.settle();
    assert!(assert_agrees(&mut rig, 0) > 0);
}
