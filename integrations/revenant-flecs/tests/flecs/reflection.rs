//! A component that has flecs' reflection and the tag is sent with no further code.

use std::{cell::Cell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Game, Owner, OwnerSettings, Step, WorldError, transport::Memory};
use revenant_flecs::{
    ControllerOnly, Error, FlecsGame, Frequent, Lerp, MaxLength, Precision, Publisher, Replicated,
    from_flecs,
};
use revenant_sim::{Conditions, Direction, Rng};

use crate::harness::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
#[flecs(meta)]
enum Stance {
    #[default]
    Idle,
    Guard,
    Chase,
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[flecs(meta)]
struct Crew {
    is_awake: bool,
    rank: i8,
    pay: u64,
    luck: f64,
    post: Point,
    stance: Stance,
    motto: String,
    scars: Vec<u16>,
    aliases: Vec<String>,
    #[flecs_skip]
    cache: u32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[flecs(meta)]
struct Aim {
    at: Entity,
}

#[derive(Component)]
struct Cloaked;

fn register(world: &World) {
    world.component::<Stance>();
    world.component::<Point>().add(Replicated::id());
    world.component::<Crew>().add(Replicated::id());
    world.component::<Aim>().add(Replicated::id());
    world.component::<Cloaked>().add(Replicated::id());
}

fn random_crew(rng: &mut Rng) -> Crew {
    let text = |rng: &mut Rng| "né\0.".repeat(rng.index(4));
    Crew {
        is_awake: rng.chance(0.5),
        rank: rng.index(256) as i8,
        pay: u64::MAX - rng.index(1000) as u64,
        luck: rng.index(1000) as f64 / 7.0,
        post: Point { x: rng.index(100) as f32 / 3.0, y: -1.5 },
        stance: [Stance::Idle, Stance::Guard, Stance::Chase][rng.index(3)],
        motto: text(rng),
        scars: (0..rng.index(6)).map(|_| rng.index(65_536) as u16).collect(),
        aliases: (0..rng.index(4)).map(|_| text(rng)).collect(),
        cache: 0,
    }
}

#[test]
fn reflected_values_and_tags_agree_over_a_lossy_link() {
    for seed in 0..2 {
        let (mut pair, mut rng) = (Pair::with(register, seed), Rng::new(seed));
        let sailors = Vec::from_iter((0..8).map(|_| pair.spawn().id()));
        for _ in 0..200 {
            let sailor = pair.on_server(sailors[rng.index(sailors.len())]);
            match rng.index(6) {
                0 => sailor.remove(Crew::id()),
                1 => sailor.add(Cloaked::id()),
                2 => sailor.remove(Cloaked::id()),
                _ => sailor.set(random_crew(&mut rng)),
            };
            assert_eq!(pair.run(1), []);
        }

        pair.assert_comes_to_agree();
        let read =
            |sailor: EntityView<'_>| (sailor.try_cloned::<&Crew>(), sailor.has(Cloaked::id()));
        for &sailor in &sailors {
            assert_eq!(read(pair.on_client(sailor)), read(pair.on_server(sailor)), "seed {seed}");
        }
        assert!(sailors.iter().any(|&sailor| pair.on_client(sailor).has(Crew::id())));
    }
}

#[test]
fn a_member_without_reflection_stays_and_only_real_changes_are_set() {
    let mut pair = Pair::with(register, 0);
    let sets = Rc::new(Cell::new(0));
    let counted = Rc::clone(&sets);
    let sailor = pair.spawn().set(Crew { cache: 1, ..Crew::default() }).id();
    pair.assert_comes_to_agree();
    pair.on_client(sailor).get::<&mut Crew>(|crew| crew.cache += 7);
    pair.client.observer::<flecs::OnSet, &Crew>().each(move |_| counted.set(counted.get() + 1));

    pair.on_server(sailor).set(Crew { rank: 3, ..Crew::default() });
    pair.assert_comes_to_agree();

    assert_eq!(
        pair.on_client(sailor).cloned::<&Crew>(),
        Crew { rank: 3, cache: 7, ..Crew::default() }
    );
    assert_eq!(sets.get(), 1);
}

#[test]
fn reflected_data_outside_tables_is_sent() {
    for storage in [flecs::Sparse::ID, flecs::DontFragment::ID] {
        let sparse =
            |world: &World| _ = world.component::<Point>().add(storage).add(Replicated::id());
        let mut pair = Pair::with(sparse, 0);
        let ship = pair.spawn().set(Point::default()).id();
        pair.assert_comes_to_agree();

        pair.on_server(ship).get::<&mut Point>(|point| point.x = 4.0);
        pair.assert_comes_to_agree();
        assert_eq!(pair.on_client(ship).cloned::<&Point>().x, 4.0);

        pair.on_server(ship).remove(Point::id());
        pair.assert_comes_to_agree();
        assert!(!pair.on_client(ship).has(Point::id()));
    }
}

#[test]
fn a_reference_to_an_entity_that_is_not_networked_goes_as_none() {
    let mut pair = Pair::with(register, 0);
    let (ship, local) = (pair.spawn().id(), pair.server.entity().id());
    let guns = [ship, local].map(|at| pair.spawn().set(Aim { at }).id());
    pair.assert_comes_to_agree();
    assert_eq!(guns.map(|gun| pair.on_client(gun).cloned::<&Aim>().at), [ship, Entity::null()]);
}

/// A type as C or a script would make it, with flecs' own strings and vectors.
fn register_manifest(world: &World) {
    let seals = world.component_untyped_named("Seals").bit("Wax", 1_u32).bit("Lead", 4_u32);
    let grade = world.component_untyped_named("Grade");
    grade.constant("High", 70_i32).constant("Low", 2_i32).constant("Fair", 5_i32);
    let line = world
        .component_untyped_named("Line")
        .member(flecs::meta::String::ID, "item")
        .member(flecs::meta::I16::ID, ("sizes", Count(3)));
    world
        .component_untyped_named("Manifest")
        .member(flecs::meta::String::ID, "port")
        .member(seals.id(), "seals")
        .member(grade.id(), "grade")
        .member(world.vector_id(line.id()), "lines")
        .add(Replicated::id());
}

#[test]
fn a_type_that_is_made_at_run_time_is_sent() {
    let mut pair = Pair::with(register_manifest, 0);
    let ship = pair.spawn().id();
    let line = |item| format!(r#"{{"item":"{item}", "sizes":[1, -2, 3]}}"#);
    for (grade, items) in
        [("Low", vec!["tea"]), ("High", vec!["rum", "salt", "oak"]), ("Fair", vec![])]
    {
        let lines = Vec::from_iter(items.into_iter().map(line)).join(", ");
        let sent = format!(
            r#"{{"port":"{grade}ton", "seals":"Lead", "grade":"{grade}", "lines":[{lines}]}}"#
        );
        let manifest = pair.server.lookup("Manifest").id();
        pair.on_server(ship).remove(manifest).set_json(manifest, &sent, None);

        pair.assert_comes_to_agree();

        let mirrored = pair.on_client(ship).to_json(None);
        assert!(mirrored.contains(&sent), "{mirrored} lacks {sent}");
    }
    let published = pair.game.authority().world().to_json(from_flecs(ship)).unwrap();
    assert_eq!(published["Manifest"]["grade"], "Fair");
    assert_eq!(published["Manifest"]["seals"], 4);
}

#[test]
fn hints_on_a_component_and_its_members_round_and_interpolate() {
    let hinted = |world: &World| {
        let point = world.component::<Point>().add(Replicated::id());
        EntityView::set(point, Precision(0.5)).add(Frequent::id());
        point.lookup("y").set(Precision(0.25)).add(Lerp::id());
    };
    let mut pair = Pair::with(hinted, 0);
    let link = pair.game.link(pair.player);
    pair.game.network().set_conditions(link, Direction::Down, Conditions::default());
    let ship = pair.spawn().set(Point { x: 1.3, y: 1.3 }).id();
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(ship).cloned::<&Point>(), Point { x: 1.5, y: 1.25 });

    pair.on_server(ship).set(Point { x: 101.5, y: 101.25 });
    let looks = Vec::from_iter((0..30).map(|_| {
        assert_eq!(pair.run(1), []);
        pair.on_client(ship).cloned::<&Point>()
    }));

    assert!(looks.iter().all(|look| [1.5, 101.5].contains(&look.x)), "{looks:?}");
    assert!(looks.iter().any(|look| 1.25 < look.y && look.y < 101.25), "{looks:?}");
    assert_eq!(looks.last(), Some(&Point { x: 101.5, y: 101.25 }));
}

#[test]
fn a_member_over_its_limit_is_an_error_and_clients_keep_the_last_value() {
    let limited = |world: &World| {
        register(world);
        world.component::<Crew>().lookup("scars").set(MaxLength(2));
    };
    let mut pair = Pair::with(limited, 0);
    let sailor = pair.spawn().set(Crew { scars: vec![1, 2], ..Crew::default() }).id();
    pair.assert_comes_to_agree();

    pair.on_server(sailor).set(Crew { scars: vec![1, 2, 3], ..Crew::default() });

    let errors = pair.settle();
    assert!(
        matches!(&errors[..], [error @ Error::Value { .. }] if error.to_string().contains("Crew.scars")),
        "{errors:?}"
    );
    assert_eq!(pair.on_client(sailor).cloned::<&Crew>().scars, [1, 2]);
}

#[test]
fn a_reflected_component_can_be_for_its_controller_only() {
    let secret = |world: &World| {
        _ = world.component::<Point>().add(Replicated::id()).add(ControllerOnly::id())
    };
    let mut pair = Pair::with(secret, 0);
    let [own, other] = [(); 2].map(|()| pair.spawn().set(Point::default()).id());
    let pilot = revenant::ControlledBy(pair.game.id(pair.player));
    pair.game.authority_mut().world_mut().insert(from_flecs(own), pilot).unwrap();
    pair.assert_comes_to_agree();
    assert_eq!([own, other].map(|ship| pair.on_client(ship).has(Point::id())), [true, false]);
}

#[test]
fn what_cannot_be_sent_is_refused_with_its_cause() {
    #[derive(Component)]
    #[flecs(meta)]
    struct Motto {
        text: String,
    }
    let problem = |register: fn(&World)| {
        let world = World::new();
        register(&world);
        match FlecsGame::<()>::new(&world) {
            Err(error @ Error::Reflection { .. }) => error.to_string(),
            other => panic!("{other:?}"),
        }
    };

    let no_default = problem(|world| _ = world.component::<Motto>().add(Replicated::id()));
    let frequent_reference =
        problem(|world| _ = world.component::<Aim>().add(Replicated::id()).add(Frequent::id()));
    let rounded_integer = problem(|world| {
        register(world);
        world.component::<Crew>().lookup("rank").set(Precision(0.5));
    });
    let raw_id = problem(|world| {
        world
            .component_untyped_named("Raw")
            .member(flecs::meta::Id::ID, "id")
            .add(Replicated::id());
    });
    let nameless = problem(|world| _ = world.entity().add(Replicated::id()));

    assert!(no_default.contains("Motto") && no_default.contains("Default"), "{no_default}");
    assert!(frequent_reference.contains("no references"), "{frequent_reference}");
    assert!(rounded_integer.contains("Crew.rank"), "{rounded_integer}");
    assert!(raw_id.contains("`id`"), "{raw_id}");
    assert!(nameless.contains("no name"), "{nameless}");
}

/// The same types for a program that has no flecs.
mod derived {
    use revenant::{Component, Entity, Net};

    #[derive(Component, Clone, Debug, PartialEq)]
    pub(super) struct Point {
        pub(super) x: f32,
        pub(super) y: f32,
    }

    #[derive(Component, Clone)]
    pub(super) struct Cloaked {}

    #[derive(Component, Clone, Debug, PartialEq)]
    #[net(name = "flecs::Name")]
    pub(super) struct Name(pub(super) String);

    #[derive(Component, Clone)]
    #[net(name = "flecs::Singletons")]
    pub(super) struct Singletons {}

    #[derive(Component, Clone)]
    pub(super) struct Paused {}

    #[derive(Component, Clone, Debug, PartialEq)]
    #[net(name = "(Owes, *)")]
    pub(super) struct Debts {
        pub(super) pairs: Vec<Pair>,
    }

    #[derive(Net, Clone, Debug, PartialEq)]
    pub(super) struct Pair {
        pub(super) target: Entity,
        pub(super) path: String,
        pub(super) value: Owes,
    }

    #[derive(Net, Clone, Debug, PartialEq)]
    pub(super) struct Owes {
        pub(super) coins: u32,
    }
}

struct Plain;

impl Game for Plain {
    type Input = ();

    fn register(world: &mut revenant::World) -> Result<(), WorldError> {
        world.component::<derived::Point>().add::<revenant::Replicated>()?;
        world.component::<derived::Cloaked>().add::<revenant::Replicated>()?;
        world.component::<derived::Name>().add::<revenant::Replicated>()?;
        world.component::<derived::Singletons>().add::<revenant::Replicated>()?;
        world.component::<derived::Paused>().add::<revenant::Replicated>()?;
        world.component::<derived::Debts>().add::<revenant::Replicated>().map(drop)
    }

    fn step(&self, _: &mut revenant::World, _: &Step<'_, Self>) {}
}

#[test]
fn a_program_with_derived_types_reads_what_flecs_sends() {
    use crate::pairs::Owes;
    let world = World::new();
    world.component::<Point>().add(Replicated::id());
    world.component::<Cloaked>().add(Replicated::id());
    world.component::<Owes>().add(Replicated::id()).add(flecs::Relationship::ID);
    world.entity_from_id(flecs::Name::ID).add(Replicated::id());
    let paused = world.entity_named("Paused").add(flecs::Singleton::ID).add(Replicated::id());
    paused.add(paused);
    let bank = world.entity_named("Town::Bank");
    let game = FlecsGame::<()>::new(&world).unwrap();
    let mut authority = revenant::Authority::new(game, FlecsGame::settings()).unwrap();
    let mut publisher = Publisher::new(&world, &mut authority).unwrap();
    let friend = publisher.spawn(&mut authority).unwrap().id();
    let ship = publisher.spawn(&mut authority).unwrap().set_name("Kestrel").add(Cloaked::id());
    ship.set(Point { x: 1.0, y: 2.0 })
        .set_first(Owes { coins: 5 }, friend)
        .set_first(Owes { coins: 9 }, bank);
    let ship = from_flecs(ship);

    let mut owner = Owner::new(Plain, OwnerSettings::default()).unwrap();
    let (mut listener, mut link) = Memory::pair();
    for tick in 0..60 {
        let now = std::time::Duration::from_secs(tick) / 60;
        publisher.publish(&mut authority).unwrap();
        authority.update(now, &mut listener).unwrap();
        owner.update(now, &mut link, ()).unwrap();
    }

    let net = owner.world();
    assert_eq!(net.get(ship), Some(&derived::Point { x: 1.0, y: 2.0 }));
    assert_eq!(net.get(ship), Some(&derived::Name("Kestrel".into())));
    assert!(net.has::<derived::Cloaked>(ship));
    let debt = |target, path: &str, coins| derived::Pair {
        target,
        path: path.into(),
        value: derived::Owes { coins },
    };
    let pairs = vec![debt(Id::NONE, "Town.Bank", 9), debt(from_flecs(friend), "", 5)];
    assert_eq!(net.get(ship), Some(&derived::Debts { pairs }));
    let holder = net.entities().find(|&entity| net.has::<derived::Singletons>(entity));
    assert!(net.has::<derived::Paused>(holder.unwrap()));
}
