//! The pairs of a replicated relationship cross, and none that flecs would abort on reaches it.

use flecs_ecs::prelude::*;
use revenant::{
    Entity as Id, Net,
    schema::{Hints, Shape},
};
use revenant_flecs::{Error, Replicated, from_flecs};
use revenant_sim::Rng;

use crate::harness::*;

#[derive(Component)]
struct Likes;

/// Traversable.
#[derive(Component)]
struct Follows;

/// Acyclic, and deleted with its target.
#[derive(Component)]
struct DockedTo;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
pub(crate) struct Owes {
    pub(crate) coins: u32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
enum Side {
    Red,
    Blue,
}

fn register(world: &World) {
    world.component::<Likes>().add(flecs::Relationship::ID).add(Replicated::id());
    world.component::<Owes>().add(flecs::Relationship::ID).add(Replicated::id());
    let docked = world.component::<DockedTo>().add(flecs::Traversable::ID).add(Replicated::id());
    docked.add((flecs::OnDeleteTarget::ID, flecs::Delete::ID));
    world.component::<Follows>().add(flecs::Traversable::ID).add(Replicated::id());
    world.component::<Side>().add(Replicated::id());
    world.entity_from_id(flecs::IsA::ID).add(Replicated::id());
    let frigate = world.prefab_named("Ships::Frigate").set(Spark(3)).set(label("frigate"));
    world.prefab().child_of(frigate).set_name("Mast");
    let galleon = world.prefab_named("Ships::Galleon");
    world.prefab().child_of(galleon).set_name("Mast").set(Spark(9));
}

fn targets(entity: EntityView<'_>, relationship: impl IntoEntity) -> Vec<Entity> {
    let mut targets = Vec::new();
    entity.each_target(relationship, |target| targets.push(target.id()));
    targets.sort();
    targets
}

#[test]
fn pairs_with_and_without_data_agree_over_a_lossy_link() {
    for seed in 0..2 {
        let (mut pair, mut rng) = (Pair::with(register, seed), Rng::new(seed));
        let mut ships = Vec::from_iter((0..6).map(|_| pair.spawn().id()));
        for _ in 0..300 {
            let (position, target) = (rng.index(ships.len()), ships[rng.index(ships.len())]);
            let ship = pair.on_server(ships[position]);
            match rng.index(20) {
                0 => {
                    ship.destruct();
                    ships[position] = pair.spawn().id();
                }
                1..4 => _ = ship.remove((Likes::id(), target)),
                4..7 => _ = ship.remove((Owes::id(), target)),
                7..13 => _ = ship.add((Likes::id(), target)),
                _ => _ = ship.set_first(Owes { coins: rng.index(100) as u32 }, target),
            }
            assert_eq!(pair.run(1), []);
        }

        pair.assert_comes_to_agree();
        let read = |ship: EntityView<'_>| {
            let mut debts = Vec::new();
            let query = ship.world().query::<&(Owes, flecs::Wildcard)>().build();
            query.each_iter(|table, row, owes| {
                if table.entity(row) == ship {
                    debts.push((table.pair(0).second_id().id(), owes.coins));
                }
            });
            debts.sort();
            (targets(ship, Likes::id()), debts)
        };
        for &ship in &ships {
            assert_eq!(read(pair.on_client(ship)), read(pair.on_server(ship)), "seed {seed}");
        }
        assert!(ships.iter().any(|&ship| read(pair.on_client(ship)).1.len() > 1));
    }
}

#[test]
fn a_prefab_and_an_enum_constant_are_found_by_their_paths() {
    let mut pair = Pair::with(register, 0);
    let frigate = pair.server.lookup("Ships::Frigate").id();
    let red = pair.server.lookup("flecs::pairs::Side::Red").id();
    let ship = pair.spawn().is_a(frigate).set(label("Kestrel")).add((Side::id(), red)).id();
    let bare = pair.spawn().is_a(frigate).remove(Label::id()).id();
    pair.assert_comes_to_agree();

    let mirrored = pair.on_client(ship);
    assert_ne!(pair.client.lookup("Ships::Frigate").id(), frigate);
    assert_eq!(mirrored.cloned::<&Spark>(), Spark(3));
    assert!(mirrored.try_lookup("Mast").is_some());
    assert_eq!(mirrored.target(Side::id(), 0).unwrap().name(), "Red");
    assert!(!pair.on_client(bare).has(Label::id()));

    let blue = pair.server.lookup("flecs::pairs::Side::Blue").id();
    pair.on_server(ship).add((Side::id(), blue));
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(ship).target(Side::id(), 0).unwrap().name(), "Blue");
}

#[test]
fn a_pair_with_a_nameless_local_target_stays_on_its_side() {
    let mut pair = Pair::with(register, 0);
    let (friend, toy) = (pair.spawn().id(), pair.server.entity().id());
    let ship = pair.spawn().add((Likes::id(), toy)).id();
    pair.assert_comes_to_agree();
    let own = pair.client.entity().id();
    pair.on_client(ship).add((Likes::id(), own));

    pair.on_server(ship).add((Likes::id(), friend));
    pair.assert_comes_to_agree();

    assert_eq!(targets(pair.on_client(ship), Likes::id()), [friend, own]);
}

#[test]
fn a_pair_comes_back_with_a_target_that_the_client_has_deleted() {
    let mut pair = Pair::with(register, 0);
    let friend = pair.spawn().id();
    let ship = pair.spawn().add((Likes::id(), friend)).id();
    pair.assert_comes_to_agree();
    pair.on_client(friend).destruct();
    pair.assert_comes_to_agree();
    assert_eq!(targets(pair.on_client(ship), Likes::id()), [friend]);
}

#[test]
fn an_acyclic_pair_may_turn_round_and_may_run_against_the_hierarchy() {
    let mut pair = Pair::with(register, 0);
    let port = pair.spawn().id();
    let ship = pair.spawn().add((Follows::id(), port)).child_of(port).id();
    pair.assert_comes_to_agree();

    pair.on_server(ship).remove((Follows::id(), port));
    pair.on_server(port).add((Follows::id(), ship)).set(label("port"));
    pair.assert_comes_to_agree();

    let leaders = [port, ship].map(|entity| targets(pair.on_client(entity), Follows::id()));
    assert_eq!(leaders, [vec![ship], vec![]]);
}

#[test]
fn a_cycle_of_deletions_through_a_parent_never_reaches_flecs() {
    let mut pair = Pair::with(register, 0);
    let port = pair.spawn().id();
    let ship = pair.spawn().child_of(port).id();
    pair.assert_comes_to_agree();

    send_pair(&mut pair, "DockedTo", port, from_flecs(ship), "");

    let errors = pair.settle();
    assert!(matches!(errors[..], [Error::Pair { .. }]), "{errors:?}");
    assert!(targets(pair.on_client(port), DockedTo::id()).is_empty());
}

fn shape_of_pairs(relationship: &str) -> Shape {
    let fields = [("target", Id::shape(Hints::NONE)), ("path", String::shape(Hints::NONE))];
    let pairs = Shape::list(Shape::record("Pair", fields), None);
    Shape::record(&format!("({relationship}, *)"), [("pairs", pairs)])
}

fn send_pair(pair: &mut Pair, relationship: &str, entity: Entity, target: Id, path: &str) {
    let packed = [&1_u32.to_le_bytes()[..], &target.to_bits().to_le_bytes(), &packed_text(path)];
    send_packed(pair, shape_of_pairs(relationship), entity, &packed.concat());
}

#[test]
fn a_pair_that_flecs_cannot_take_is_reported_once() {
    let mut pair = Pair::with(register, 0);
    let port = pair.spawn().id();
    let ship = pair.spawn().add((DockedTo::id(), port)).id();
    pair.assert_comes_to_agree();
    let cases = [
        ("DockedTo", from_flecs(ship), "", "cycle"),
        ("IsA", from_flecs(ship), "", "prefab"),
        ("Side", from_flecs(ship), "", "OneOf"),
        ("Likes", Id::NONE, "flecs.core.*", "as a target"),
        ("Likes", Id::NONE, "flecs.core.ChildOf", "as a target"),
        ("Likes", Id::NONE, "flecs.harness.Label", "data"),
        ("Likes", Id::NONE, "#1.\0..", "path"),
        ("Likes", Id::NONE, "Ships.Sloop", "path"),
    ];
    for (relationship, target, path, cause) in cases {
        // The last refusal of this relationship must be over.
        send_pair(&mut pair, "Likes", port, from_flecs(ship), "");
        assert_eq!(pair.run(60), []);
        send_pair(&mut pair, relationship, port, target, path);

        let errors = pair.run(60);

        let is_expected =
            matches!(&errors[..], [Error::Pair { problem, .. }] if problem.contains(cause));
        assert!(is_expected, "({relationship}, {target} {path}) gave {errors:?}");
    }

    let sloop = pair.client.entity_named("Ships::Sloop").id();
    assert_eq!(pair.run(1), []);
    assert_eq!(targets(pair.on_client(port), Likes::id()), [sloop]);
}

#[test]
fn an_instance_may_change_to_a_prefab_whose_part_has_the_same_name() {
    let mut pair = Pair::with(register, 0);
    let [frigate, galleon] =
        ["Ships::Frigate", "Ships::Galleon"].map(|path| pair.server.lookup(path).id());
    let ship = pair.spawn().is_a(frigate).id();
    pair.assert_comes_to_agree();

    pair.on_server(ship).lookup("Mast").destruct();
    pair.on_server(ship).remove((flecs::IsA::ID, frigate)).is_a(galleon);
    pair.assert_comes_to_agree();

    assert_eq!(pair.on_client(ship).lookup("Mast").cloned::<&Spark>(), Spark(9));
}

#[test]
fn a_prefab_whose_part_would_clash_with_a_child_is_reported() {
    let mut pair = Pair::with(register, 0);
    let (ship, frigate) = (pair.spawn().id(), pair.server.lookup("Ships::Frigate").id());
    pair.assert_comes_to_agree();
    let own = pair.client.entity().child_of(ship).set_name("Mast").id();

    pair.on_server(ship).is_a(frigate);

    let errors = pair.settle();
    assert!(matches!(errors[..], [Error::Pair { .. }]), "{errors:?}");
    assert_eq!(pair.on_client(ship).lookup("Mast").id(), own);
}

#[test]
fn more_pairs_than_flecs_should_hold_are_reported() {
    let mut pair = Pair::with(register, 0);
    let ship = pair.spawn().id();
    let one = [&from_flecs(ship).to_bits().to_le_bytes()[..], &packed_text("")].concat();
    let packed = [&4097_u32.to_le_bytes()[..], &one.repeat(4097)].concat();
    assert_eq!(pair.run(1), []);

    send_packed(&mut pair, shape_of_pairs("Likes"), ship, &packed);

    let errors = pair.run(120);
    assert!(matches!(errors[..], [Error::Pair { problem, .. }] if problem.contains("too many")));
    assert!(targets(pair.on_client(ship), Likes::id()).is_empty());
}

#[test]
fn a_dead_target_takes_no_mirrored_entity_with_it() {
    let mut pair = Pair::with(register, 0);
    let [port, ship] = [(); 2].map(|()| pair.spawn().id());
    pair.assert_comes_to_agree();
    send_pair(&mut pair, "DockedTo", ship, from_flecs(port), "");
    pair.assert_comes_to_agree();
    assert_eq!(targets(pair.on_client(ship), DockedTo::id()), [port]);
    pair.on_client(ship).set(Spark(1));

    pair.on_server(port).destruct();
    pair.assert_comes_to_agree();

    assert!(targets(pair.on_client(ship), DockedTo::id()).is_empty());
    assert!(pair.on_client(ship).has(Spark::id()));
}
