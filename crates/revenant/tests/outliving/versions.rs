//! Schemas that change between two builds of a game.

use std::{marker::PhantomData, time::Duration};

use revenant::{
    Authority, Cause, Component, Delivery, Game, Net, Owner, OwnerSettings, Replicated, SaveError,
    Schema, Settings, Status, Step, World, WorldError,
};
use revenant_sim::{Conditions, Endpoint, Network, assert_schema_accepts};

use crate::mill::run_frame;

/// A game whose types are those that a function registers.
#[derive(Clone, Copy)]
struct Build(fn(&mut World) -> Result<(), WorldError>);

impl Game for Build {
    type Input = ();

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.0(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

fn only<T: Component>(world: &mut World) -> Result<(), WorldError> {
    world.component::<T>().add::<Replicated>().map(drop)
}

#[derive(Net, Clone, Debug, PartialEq)]
#[net(name = "Item")]
struct OldItem {
    count: u16,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[net(name = "Bag")]
struct OldBag {
    label: String,
    items: Vec<OldItem>,
}

#[derive(Net, Clone, Debug, PartialEq)]
struct Item {
    #[net(default = 100)]
    quality: u8,
    count: u16,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[net(was = "Bag")]
struct Pack {
    items: Vec<Item>,
    #[net(was = "label")]
    name: String,
}

#[derive(Component, Clone)]
struct Aura(u8);

#[derive(Net, Clone, Debug, PartialEq)]
struct Chat(String);

#[derive(Net, Clone)]
struct Advert(u8);

const OLD: Build = Build(|world| only::<OldBag>(world).and(world.message::<Chat>()));
const NEW: Build = Build(|world| {
    only::<Pack>(world)
        .and(only::<Aura>(world))
        .and(world.message::<Chat>())
        .and(world.message::<Advert>())
});

fn old_bag(count: u16) -> OldBag {
    OldBag { label: "tools".into(), items: vec![OldItem { count }] }
}

fn pack(quality: u8, count: u16) -> Pack {
    Pack { items: vec![Item { quality, count }], name: "tools".into() }
}

/// An Authority and one Owner, of any two games.
struct Pair<A: Game, O: Game> {
    network: Network,
    authority: (Authority<A>, Endpoint),
    owner: (Owner<O>, Endpoint),
}

impl<A: Game, O: Game<Input: Clone>> Pair<A, O> {
    fn new(served: A, accepts_older: bool, played: O) -> Self {
        let network = Network::new(1);
        let authority =
            Authority::new(served, Settings::default().accept_older_owners(accepts_older));
        let owner = Owner::new(played, OwnerSettings::default());
        Self {
            authority: (authority.unwrap(), network.listener()),
            owner: (owner.unwrap(), network.connect(Conditions::default().loss(0.1))),
            network,
        }
    }

    /// Returns the messages that the Owner got, or why it was disconnected.
    fn run(&mut self, input: O::Input) -> Result<Vec<Chat>, revenant::Error> {
        let mut chats = Vec::new();
        for _ in 0..60 {
            let now = self.network.now() + Duration::from_secs(1) / 60;
            self.network.advance_to(now);
            self.authority.0.update(now, &mut self.authority.1).unwrap();
            self.owner.0.update(now, &mut self.owner.1, input.clone())?;
            chats.extend(self.owner.0.messages::<Chat>());
        }
        Ok(chats)
    }
}

#[test]
fn an_older_owner_plays_on_what_it_knows_of_a_newer_game() {
    let mut pair = Pair::new(NEW, true, OLD);
    let bag = pair.authority.0.world_mut().spawn((pack(1, 2), Aura(3))).unwrap();
    pair.run(()).unwrap();
    assert_eq!(pair.owner.0.world().get(bag), Some(&old_bag(2)));

    let authority = &mut pair.authority.0;
    authority.world_mut().insert(bag, pack(4, 5)).unwrap();
    authority.broadcast(&Advert(6), Delivery::Reliable).unwrap();
    authority.broadcast(&Chat("hello".into()), Delivery::Reliable).unwrap();

    assert_eq!(pair.run(()).unwrap(), [Chat("hello".into())]);
    assert_eq!(pair.owner.0.world().get(bag), Some(&old_bag(5)));
}

#[test]
fn an_older_owner_is_refused_unless_the_game_accepts_it_and_a_newer_one_always() {
    for mut pair in [Pair::new(NEW, false, OLD), Pair::new(OLD, true, NEW)] {
        assert!(pair.run(()).is_err());
        assert_eq!(pair.owner.0.cause(), Some(Cause::OtherSchema));
    }
}

#[test]
fn an_older_save_loads_with_defaults_and_new_names() {
    let mut old = Authority::new(OLD, Settings::default()).unwrap();
    let bag = old.world_mut().spawn(old_bag(2)).unwrap();
    run_frame(&mut old);

    let new = Authority::resume(NEW, Settings::default(), &old.save().unwrap()).unwrap();

    assert_eq!(new.world().get(bag), Some(&pack(100, 2)));
}

#[derive(Component, Clone, Debug, PartialEq)]
#[net(name = "Bag")]
struct Unlabelled {
    items: Vec<OldItem>,
}

#[derive(Net, Clone)]
#[net(name = "Item")]
struct Worded {
    count: String,
}

#[derive(Component, Clone)]
#[net(name = "Bag")]
struct Retyped {
    label: String,
    items: Vec<Worded>,
}

#[derive(Component, Clone)]
#[net(name = "Bag")]
struct WithoutDefault {
    label: String,
    items: Vec<OldItem>,
    weight: u8,
}

#[test]
fn a_change_that_cannot_work_is_refused_with_its_field_named() {
    const BAG: Build = Build(only::<OldBag>);
    let mut old = Authority::new(BAG, Settings::default()).unwrap();
    old.world_mut().spawn(old_bag(2)).unwrap();
    run_frame(&mut old);
    let save = old.save().unwrap();

    for (build, path) in [
        (Build(only::<Unlabelled>), "Bag.label"),
        (Build(only::<Retyped>), "Bag.items[].count"),
        (Build(only::<WithoutDefault>), "Bag.weight"),
        (Build(only::<Aura>), "Bag"),
    ] {
        let refusal = Authority::resume(build, Settings::default(), &save).unwrap_err();
        assert!(matches!(&refusal, SaveError::Schema(error) if error.path() == path), "{refusal}");
        // An Owner is never asked for the value of a component's new field.
        match Pair::new(build, true, BAG).run(()) {
            Err(refusal) => {
                assert!(refusal.to_string().contains(&format!("`{path}`")), "{refusal}")
            }
            Ok(_) => assert_eq!(path, "Bag.weight"),
        }
    }
}

#[test]
fn what_is_retired_is_dropped_from_an_older_save() {
    let mut old = Authority::new(
        Build(|world| only::<OldBag>(world).and(only::<Aura>(world))),
        Settings::default(),
    )
    .unwrap();
    let bag = old.world_mut().spawn((old_bag(2), Aura(1))).unwrap();
    run_frame(&mut old);
    let new = Build(|world| {
        only::<Unlabelled>(world).and(world.retire("Bag.label")).and(world.retire("Aura"))
    });

    let new = Authority::resume(new, Settings::default(), &old.save().unwrap()).unwrap();

    assert_eq!(new.world().get(bag), Some(&Unlabelled { items: old_bag(2).items }));
}

#[test]
fn a_stored_schema_is_accepted_as_an_editor_may_have_saved_it() {
    let stored = Schema::of(&OLD).unwrap().to_string();

    assert_schema_accepts(&NEW, &stored);
    assert_schema_accepts(&NEW, &format!("\u{feff}{}\r\n", stored.replace('\n', "\r\n")));
}

#[test]
fn a_schema_that_a_release_has_stored_is_accepted() {
    assert_schema_accepts(&NEW, include_str!("old-v1.schema.json"));
}

#[test]
#[ignore = "it made the sample, which a later format needs one of too"]
fn write_a_sample() {
    let stored = Schema::of(&OLD).unwrap().to_string();
    std::fs::write(concat!(env!("CARGO_TARGET_TMPDIR"), "/old.schema.json"), stored).unwrap();
}

#[test]
#[should_panic(expected = "`Bag.items[].count`")]
fn the_test_of_a_stored_schema_names_the_field_that_breaks_it() {
    assert_schema_accepts(
        &Build(only::<Retyped>),
        &Schema::of(&Build(only::<OldBag>)).unwrap().to_string(),
    );
}

#[derive(Net, Clone, Default)]
#[net(name = "Keys")]
struct OldKeys {
    walk: i8,
}

#[derive(Net, Clone, Debug, Default, PartialEq)]
struct Keys {
    #[net(default = 2)]
    pace: i8,
    walk: i8,
}

/// It keeps the last input of any Owner as a resource.
struct Walking<I>(PhantomData<I>);

impl<I: Net + Clone + Default> Game for Walking<I> {
    type Input = I;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.message::<Chat>()
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.owners() {
            world.insert_resource(step.input(owner).clone());
        }
    }
}

#[test]
fn an_older_owners_input_gets_the_default_of_a_new_field() {
    let mut pair = Pair::new(Walking::<Keys>(PhantomData), true, Walking::<OldKeys>(PhantomData));

    pair.run(OldKeys { walk: -5 }).unwrap();

    assert_eq!(pair.owner.0.status(), Status::Playing);
    assert_eq!(pair.authority.0.world().resource(), Some(&Keys { pace: 2, walk: -5 }));
}
