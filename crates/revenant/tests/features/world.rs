//! The world's conveniences, and the mistakes that it warns of.

use std::{sync::Arc, time::Duration};

use revenant::{
    Component, Entity, Game, Net, NetBundle, Notice, OwnerNotice, Replicated, Settings, Step,
    Warning, World, WorldError,
};
use revenant_sim::{Conditions, Match, Rng};

#[derive(Component, Clone, Debug, PartialEq)]
struct Gold(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Name(String);

#[derive(Component, Clone, Debug, PartialEq)]
#[net(unsent)]
struct Route(Arc<[Duration]>);

#[derive(NetBundle)]
struct Trader<T: Component> {
    purse: Purse,
    extra: T,
}

#[derive(NetBundle)]
struct Purse(Gold);

fn market() -> World {
    let mut world = World::new();
    world.component::<Gold>();
    world.component::<Name>();
    world.component::<Route>();
    world
}

#[test]
fn any_three_entities_can_be_written_at_once_wherever_their_ids_lie() {
    let mut world = market();
    let indexes = [2000, 2001, 2047, 2048, 4095, 4096, 9000, 300_000, 300_001, 5_000_000];
    let entities = indexes.map(|index| Entity::new(index, 0));
    for (position, &entity) in entities.iter().enumerate() {
        world.make_alive(entity).unwrap();
        if position != 4 && position != 6 {
            world.insert(entity, Gold(entity.index())).unwrap();
        }
    }
    let mut rng = Rng::new(1);
    let candidates =
        [&entities[..], &[Entity::new(2001, 1), Entity::new(70_000, 0), Entity::NONE]].concat();
    for _ in 0..3000 {
        let [a, b, c] = [(); 3].map(|()| candidates[rng.below(13) as usize]);
        let is_possible =
            [a, b, c].iter().all(|&entity| world.has::<Gold>(entity)) && a != b && b != c && a != c;

        let found =
            world.query_many::<&mut Gold, 3>([a, b, c]).map(|items| items.map(|gold| gold.0));

        assert_eq!(found, is_possible.then(|| [a, b, c].map(Entity::index)));
    }
}

#[test]
fn writes_to_two_entities_at_once_and_to_an_unsent_component_roll_back() {
    let mut world = market();
    let route = Route(Arc::new([Duration::ZERO]));
    let traders = world.spawn_batch([5, 0].map(|gold| (Gold(gold), route.clone()))).unwrap();
    let frame = world.checkpoint().unwrap();

    let [mut from, mut to] =
        world.query_many::<(&mut Gold, &mut Route), 2>([traders[0], traders[1]]).unwrap();
    std::mem::swap(&mut from.0.0, &mut to.0.0);
    to.1.0 = Arc::new([]);
    assert_eq!(world.get(traders[1]), Some(&Gold(5)));
    world.rewind(frame).unwrap();

    assert_eq!((world.get(traders[1]), world.get(traders[1])), (Some(&Gold(0)), Some(&route)));
}

#[test]
fn an_unsent_component_cannot_be_tagged_for_sending() {
    let error = market().component::<Route>().add::<Replicated>().unwrap_err();

    assert_eq!(
        error.to_string(),
        "Route cannot be tagged Replicated: it is declared `#[net(unsent)]`"
    );
}

#[test]
fn a_derived_bundle_is_spawned_and_removed_whole_and_is_checked_first() {
    #[derive(Component, Clone)]
    struct Unknown;
    let mut world = market();
    let trader = world.spawn(Trader { purse: Purse(Gold(3)), extra: Name("Ada".into()) }).unwrap();
    assert!(world.has::<Gold>(trader) && world.has::<Name>(trader));

    world.remove_bundle::<Trader<Route>>(trader);

    assert!(!world.has::<Gold>(trader) && world.has::<Name>(trader));
    assert!(world.insert(trader, Trader { purse: Purse(Gold(1)), extra: Unknown }).is_err());
    assert!(!world.has::<Gold>(trader));
}

#[test]
fn a_batch_that_does_not_fit_its_range_leaves_nothing_alive() {
    let mut world = market();
    let range = world.new_range(5000..5003).unwrap();
    world.set_range(range).unwrap();

    assert!(matches!(world.spawn_batch((0..4).map(Gold)), Err(WorldError::Range(_))));
    assert!(world.is_empty());
    assert_eq!(world.spawn_batch((0..3).map(Gold)).map(|_| world.len()), Ok(3));
    world.clear();
    assert_eq!((world.len(), world.spawn(Gold(1)).is_ok()), (0, true));
}

#[derive(Component, Clone)]
struct Forgotten(#[net(lerp)] f32);

#[derive(Component, Clone)]
struct Jumpy(#[net(precision = 1.0, lerp, teleport = 0.5)] f32);

#[derive(Component, Clone)]
struct Place(#[net(lerp)] f32);

#[derive(Net)]
struct Bang(#[net(lerp)] f32);

#[derive(Net)]
struct BangAt(Place);

#[derive(Net)]
struct Order;

#[derive(Clone)]
struct Careless;

impl Game for Careless {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Forgotten>();
        world.component::<Jumpy>().add::<Replicated>()?;
        world.component::<Place>().add::<Replicated>()?;
        world.event::<Bang>()?;
        world.event::<BangAt>()?;
        world.message::<Order>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        assert_eq!(world.read::<&Gold>().count() + step.commands::<Order>().count(), 0);
    }
}

#[test]
fn each_mistake_is_warned_of_once_on_both_sides_with_its_cure() {
    let mut play = Match::new(Careless, Settings::default(), 1);
    let player = play.join(Conditions::default());

    let of_authority = play.take_notices().into_iter().filter_map(|notice| match notice {
        Notice::Warning(warning) => Some(warning),
        _ => None,
    });
    let of_authority: Vec<Warning> = of_authority.collect();
    let of_owner = play.take_owner_notices(player).into_iter().filter_map(|notice| match notice {
        OwnerNotice::Warning(warning) => Some(warning),
        _ => None,
    });

    assert_eq!(of_authority, Vec::from_iter(of_owner));
    let cures = [
        "Forgotten: it is not sent",
        "Jumpy: `teleport`",
        "Bang: only components",
        "`world.component::<",
        "`world.command::<",
    ];
    assert_eq!(of_authority.len(), cures.len(), "{of_authority:?}");
    for (warning, cure) in of_authority.iter().zip(cures) {
        assert!(warning.to_string().contains(cure), "{warning}");
    }
}
