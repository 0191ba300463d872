//! The Authority's own commands, which a replay runs again.

use std::time::Duration;

use revenant::{
    Authority, Button, Delivery, Entity, Error, Game, Net, Notice, OutsideCall, Owner,
    OwnerSettings, Settings, Step, World, WorldError, transport::Memory,
};
use revenant_sim::{Conditions, Match};

use crate::{
    lair::{Bag, Behold, Deed, Give, Lair, PickUp},
    scene::{BORN, BOSS, DISPLACED, REDONE, Scene, UNDONE},
};

fn gold(to: Entity) -> Give {
    Give(to, "gold".into())
}

fn bag(world: &World, entity: Entity) -> &[String] {
    &world.get::<Bag>(entity).unwrap().0
}

/// In each of 400 tries a player picks up an item, and `add_gold` follows a few frames later.
/// Returns the number of tries that leave anything else than those two in the bag.
fn bags_gone_wrong(add_gold: impl Fn(&mut Authority<Lair>, Entity)) -> usize {
    let mut game = Match::new(Lair::default(), Settings::default(), 1);
    let link = Conditions::default().rtt(Duration::from_millis(60)).loss(0.05);
    // Its commands come late, however they travel.
    let player = game.join_with(OwnerSettings::default().input_margin(-3.0), link);
    let went_wrong = |attempt: &u64| {
        let holder = game.authority_mut().world_mut().spawn(Bag(Vec::new())).unwrap();
        game.run(8);
        game.owner_mut(player).command(&PickUp).unwrap();
        game.run(attempt % 7);
        add_gold(game.authority_mut(), holder);
        game.run(40);
        let mut things = bag(game.authority().world(), holder).to_vec();
        things.sort();
        game.authority_mut().world_mut().despawn(holder);
        things != ["gold", "item"]
    };
    (0..400).filter(went_wrong).count()
}

#[test]
fn gold_from_a_command_never_costs_the_item_that_a_late_command_picked_up() {
    let written = bags_gone_wrong(|authority, holder| {
        authority.world_mut().get_mut::<Bag>(holder).unwrap().0.push("gold".into());
    });
    let commanded = bags_gone_wrong(|authority, holder| authority.command(&gold(holder)).unwrap());

    assert!(written > 10, "a plain write must lose items here, and lost {written}");
    assert_eq!(commanded, 0);
}

#[test]
fn commands_run_once_and_in_order_on_the_birth_that_they_named() {
    for (script, presses) in [(DISPLACED, 1), (REDONE, 2)] {
        let mut scene = Scene::new(script, presses);
        let boss = scene.id("boss");
        for thing in ["b", "a"] {
            scene.authority().command(&Give(boss, thing.into())).unwrap();
        }
        scene.game.tick();
        assert_eq!(bag(scene.truth(), boss), ["b", "a"]);
        scene.authority().command(&Give(boss, "c".into())).unwrap();

        scene.finish();

        assert_eq!(bag(scene.seen(), scene.id("boss")), ["b", "a", "c"]);
        assert_eq!(scene.dropped(), []);
    }
}

#[test]
fn a_command_whose_entity_is_undone_or_dead_runs_with_none_and_is_reported() {
    let killed = [BOSS, (BORN + 1, &[1], Deed::Kill("boss"))];
    let replaced = [UNDONE[0], (BORN, &[1], Deed::Monster("decoy", 0))];
    for script in [killed, replaced] {
        let mut scene = Scene::new(&script, 1);
        let boss = scene.id("boss");
        scene.authority().command(&gold(boss)).unwrap();

        scene.finish();

        assert!(scene.truth().read::<&Bag>().all(|(_, bag)| bag.0.is_empty()));
        assert_eq!(scene.dropped(), [(boss, OutsideCall::CommandReference)]);
    }
}

#[test]
fn a_command_reaches_an_entity_that_a_replay_revives() {
    let mut scene = Scene::new(&[BOSS, (BORN + 1, &[0], Deed::Kill("boss"))], 1);
    let (_, boss) = scene.authority().tentative_deaths().next().unwrap();
    scene.authority().command(&gold(boss)).unwrap();
    scene.game.tick();

    scene.finish();

    assert_eq!(bag(scene.truth(), boss), ["gold"]);
    assert_eq!(scene.dropped(), []);
}

#[test]
fn a_command_that_cannot_be_taken_is_refused_with_its_cause() {
    let mut authority = Authority::new(Lair::default(), Settings::default()).unwrap();
    let holder = authority.world_mut().spawn(Bag(Vec::new())).unwrap();
    let nobody = Entity::new(5000, 0);

    let unregistered = authority.command(&PickUp).unwrap_err().to_string();
    assert!(unregistered.contains("call `world.authority_command::<"), "{unregistered}");
    assert_eq!(authority.command(&gold(nobody)), Err(WorldError::NoSuchEntity(nobody).into()));
    let huge = authority.command(&Give(holder, "x".repeat(65_530)));
    assert!(matches!(huge, Err(Error::TooLarge { bytes_max: 65_536, .. })), "{huge:?}");
    for _ in 0..4096 {
        authority.command(&gold(holder)).unwrap();
    }
    let extra = authority.command(&gold(holder));
    assert!(matches!(extra, Err(Error::TooManyCommands { count_max: 4096, .. })), "{extra:?}");

    authority.update(Duration::ZERO, &mut Memory::new()).unwrap();
    assert_eq!(bag(authority.world(), holder).len(), 4096);
    assert_eq!(authority.command(&gold(holder)), Ok(()));
}

#[test]
fn two_types_of_command_with_one_name_are_refused() {
    #[derive(Net)]
    #[net(name = "Give")]
    struct Other;
    let mut world = World::new();
    world.authority_command::<Give>().unwrap();

    assert_eq!(world.authority_command::<Give>(), Ok(()));
    assert_eq!(world.authority_command::<Other>(), Err(WorldError::NameClash("Give".into())));
}

#[test]
fn an_owner_cannot_give_a_command_of_the_authoritys() {
    let mut game = Match::new(Lair::default(), Settings::default(), 1);
    let player = game.join(Conditions::default());

    let refusal = game.owner_mut(player).command(&gold(Entity::NONE));

    assert!(matches!(refusal, Err(Error::World(WorldError::Unregistered { .. }))), "{refusal:?}");
}

#[test]
fn a_client_built_before_the_command_was_registered_keeps_playing() {
    struct OlderLair;
    impl Game for OlderLair {
        type Input = Button;
        fn register(world: &mut World) -> Result<(), WorldError> {
            Lair::register_sent(world)
        }
        fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    }
    let (mut listener, mut client) = Memory::pair();
    let mut authority = Authority::new(Lair::default(), Settings::default()).unwrap();
    let mut owner = Owner::new(OlderLair, OwnerSettings::default()).unwrap();
    let holder = authority.world_mut().spawn(Bag(Vec::new())).unwrap();

    let mut read = Vec::new();
    for tick in 0..90 {
        match tick {
            40 => owner.command(&PickUp).unwrap(),
            60 => authority.command(&gold(holder)).unwrap(),
            70 => authority.broadcast(&Behold(holder), Delivery::Reliable).unwrap(),
            _ => {}
        }
        let now = Duration::from_secs(tick) / 60;
        authority.update(now, &mut listener).unwrap();
        assert!(!authority.notices().any(|notice| matches!(notice, Notice::Refused { .. })));
        owner.update(now, &mut client, Button::default()).unwrap();
        read.extend(owner.messages::<Behold>());
    }

    assert_eq!(bag(owner.world(), holder), ["item", "gold"]);
    assert_eq!(read, [Behold(holder)]);
}
