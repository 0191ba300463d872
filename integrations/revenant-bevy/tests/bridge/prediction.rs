//! Games whose rules run in Revenant, predicted, and drawn from Bevy.

use std::time::Duration;

use arena::{Arena, Bot, Bullet, Round};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use revenant::{
    Button, Change, EventStatus, Game, Net, PredictedByAll, Replicated, Settings, Step, WorldError,
};
use revenant_bevy::*;
use revenant_sim::Direction;

use crate::rig::*;

/// A player can pop any balloon, or blow up one of its own.
struct Fair;

#[derive(Net, Clone, Default)]
struct Pin {
    pop: Option<Reference>,
    blow: Button,
}

#[derive(Net, Clone, Debug, PartialEq)]
struct Blown(Reference);

#[derive(Net)]
struct Patch(Reference);

impl Game for Fair {
    type Input = Pin;

    fn register(world: &mut revenant::World) -> Result<(), WorldError> {
        world.component::<Health>().add::<Replicated>()?;
        world.command::<Patch>()?;
        world.event::<Blown>()
    }

    fn step(&self, world: &mut revenant::World, step: &Step<'_, Self>) {
        for owner in step.owners() {
            let pin = step.input(owner);
            pin.pop.into_iter().for_each(|balloon| step.despawn(balloon.id()));
            if pin.blow.pressed() {
                let balloon = step.spawn_for(owner, Health(1)).unwrap();
                step.emit(balloon, Blown(balloon.into())).unwrap();
            }
        }
        for (_, Patch(balloon)) in step.commands() {
            world.get_mut::<Health>(balloon.id()).into_iter().for_each(|health| health.0 += 1);
        }
    }
}

fn fair() -> Rig<Fair> {
    let list = |app: &mut App| {
        keep::<GameEvent<Blown>>(app.replicate::<Health>().mirror_event::<Fair, Blown>());
    };
    let mut rig = Rig::new(list, |_| Fair, Settings::default().window(Duration::ZERO), 1);
    rig.join(slow());
    rig.settle();
    rig
}

/// Has the client predict one frame with an input that the server never gets.
fn mispredict(rig: &mut Rig<Fair>, pin: Pin) {
    rig.network.drop_datagrams(rig.links[0], Direction::Up, true);
    rig.client(0).set_input(pin);
    rig.run(1);
    rig.client(0).set_input(Pin::default());
}

fn changes(rig: &mut Rig<Fair>) -> Vec<(Entity, Change)> {
    let changes = take::<EntityChange>(rig.world(0));
    changes.into_iter().map(|change| (change.entity, change.change)).collect()
}

#[test]
fn a_revived_entity_keeps_its_bevy_entity_and_its_sprite() {
    let mut rig = fair();
    let id = rig.host().authority_mut().world_mut().spawn((Health(3), PredictedByAll)).unwrap();
    rig.settle();
    let balloon = rig.client(0).entities().entity(id).unwrap();
    let world = rig.world(0);
    world.entity_mut(balloon).insert(Sprite(1));
    let string = world.spawn((Sprite(2), ChildOf(balloon))).id();
    let spare = world.spawn((Sprite(3), ChildOf(string), Disabled)).id();
    let drawn = |world: &mut World| world.query::<&Sprite>().iter(world).map(|s| s.0).sum::<u32>();
    changes(&mut rig);

    mispredict(&mut rig, Pin { pop: Some(balloon.into()), ..Pin::default() });
    assert_eq!(changes(&mut rig), [(balloon, Change::Vanished(id, revenant::Why::Despawned))]);
    assert_eq!(drawn(rig.world(0)), 0);

    rig.settle();
    assert_eq!(changes(&mut rig), [(balloon, Change::Revived(id))]);
    assert_eq!(rig.remote(0), [balloon]);
    assert_eq!(rig.world(0).get(balloon), Some(&Sprite(1)));
    assert_eq!(rig.world(0).get(balloon), Some(&Health(3)));
    assert_eq!(drawn(rig.world(0)), 1 + 2);
    assert!(rig.world(0).get::<Disabled>(spare).is_some());
}

#[test]
fn a_predicted_spawn_shows_at_once_and_stays_the_same_bevy_entity() {
    let mut rig = fair();
    rig.client(0).set_input(Pin { blow: Button::new(false, true), pop: None });
    rig.run(1);
    let [balloon] = rig.remote(0)[..] else { panic!("one balloon is predicted") };
    assert!(rig.world(0).get::<Predicted>(balloon).is_some());

    rig.client(0).command(Patch(balloon.into())).unwrap();
    rig.settle();
    let id = rig.client(0).entities().id(balloon).unwrap();
    assert_eq!(changes(&mut rig), [(balloon, Change::Appeared(id))]);
    assert_eq!(rig.host().authority().world().get(id), Some(&Health(2)));
    assert_eq!(rig.world(0).get(balloon), Some(&Health(2)));

    let events = take::<GameEvent<Blown>>(rig.world(0));
    let events = events.into_iter().map(|e| (e.source, e.report.event, e.report.status));
    let expected = [EventStatus::Predicted, EventStatus::Confirmed]
        .map(|status| (Some(balloon), Blown(balloon.into()), status));
    assert_eq!(Vec::from_iter(events), expected);
}

#[test]
fn a_birth_that_takes_the_id_of_a_mispredicted_one_inherits_no_sprite() {
    let mut rig = fair();
    let blow = Pin { blow: Button::new(false, true), pop: None };
    mispredict(&mut rig, blow.clone());
    let [wrong] = rig.remote(0)[..] else { panic!("one balloon is predicted") };
    let id = rig.client(0).entities().id(wrong).unwrap();
    rig.world(0).entity_mut(wrong).insert(Sprite(1));
    rig.run(5);
    rig.network.drop_datagrams(rig.links[0], Direction::Up, false);
    rig.client(0).set_input(blow);
    rig.settle();

    let right = rig.client(0).entities().entity(id).unwrap();
    assert_eq!(rig.remote(0), [right]);
    assert_eq!(rig.world(0).get::<Sprite>(right), None);
    assert!(rig.world(0).get_entity(wrong).is_err());
}

#[test]
fn the_arena_in_bevy_is_its_owners_view_in_every_picture() {
    let list =
        |app: &mut App| _ = app.mirror::<arena::Position>().mirror::<Bullet>().mirror::<Round>();
    let mut rig = Rig::new(list, |_| Arena::default(), Settings::default().grid(Arena::grid()), 3);
    let mut bots = [0, 1, 2].map(|number| (rig.join(lossy()), Bot::new(number)));
    let mut bullets = 0;
    for _ in 0..900 {
        for (client, bot) in &mut bots {
            let mut client = rig.client(*client);
            let controls = bot.play(client.owner_mut());
            client.set_input(controls);
        }
        rig.run(1);

        let world = rig.world(0);
        let mut places = world.query::<(&Remote, &Mirrored<arena::Position>)>();
        let mut drawn = Vec::from_iter(places.iter(world).map(|(remote, at)| (remote.id(), at.0)));
        drawn.sort_by_key(|&(id, _)| id);
        bullets += world.query::<(&Mirrored<Bullet>, &Predicted)>().iter(world).count();
        assert_eq!(drawn, Vec::from_iter(rig.client(0).owner().view().iter::<arena::Position>()));
    }
    assert!(bullets > 100, "the bot hardly fired");
    let world = rig.world(0);
    let round = world.query::<&Mirrored<Round>>().single(world).unwrap().0.clone();
    assert_eq!(Round::of(rig.client(0).owner().world()), Some(&round));
}
