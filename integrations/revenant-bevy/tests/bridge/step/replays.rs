//! What a replay must leave as it was: messages, local children, and whatever is not sent.

use bevy_app::App;
use bevy_ecs::prelude::*;
use revenant::{Frame, OwnerSettings, Settings};
use revenant_bevy::{step::*, *};

use super::game::*;
use crate::rig::{Health, Position, Rig, Sprite};

/// One client whose inputs all come late, so that the server replays.
fn late(list: fn(&mut App)) -> Rig<Range> {
    let mut rig = Rig::new(list, Range::new, Settings::default(), 1);
    rig.owner_settings = OwnerSettings::default().input_margin(-3.0);
    rig.join(link(150));
    rig.settle();
    rig
}

fn fidget(rig: &mut Rig<Range>, ticks: u32) {
    for _ in 0..ticks {
        let walk = (rig.client(0).owner().next_input_frame().number() % 5) as i8;
        rig.client(0).set_input(Hands { walk, ..Hands::default() });
        rig.run(1);
    }
}

#[derive(Message)]
struct Written(Frame);

#[test]
fn the_step_reads_a_message_only_in_the_frame_that_wrote_it() {
    let mut rig = late(|app| {
        let read = |mut written: MessageReader<Written>, frame: Res<NetFrame>| {
            let frames = Vec::from_iter(written.read().map(|written| written.0));
            assert_eq!(frames, [frame.frame()]);
        };
        let write = |mut written: MessageWriter<Written>, frame: Res<NetFrame>| {
            written.write(Written(frame.frame()));
        };
        rules(app);
        app.add_step_message::<Written>().add_systems(GameStep, (write, read).chain());
        app.add_systems(ServerStep, write);
    });

    fidget(&mut rig, 60);

    assert!(rig.host().authority().stats().rollbacks > 20);
}

#[test]
fn a_replayed_spawn_keeps_the_children_of_its_bundle_and_of_an_observer() {
    let mut rig = late(|app| {
        let spawn = |mut commands: Commands, frame: Res<NetFrame>| {
            if frame.frame() == Frame::new(200) {
                commands.spawn_replicated((Drift(0.0), children![Sprite(1)]));
            }
        };
        rules(app);
        app.add_systems(ServerStep, spawn);
        app.add_observer(|add: On![Add, Drift], mut commands: Commands| {
            commands.entity(add.entity).with_child(Sprite(2));
        });
    });

    fidget(&mut rig, 200);

    let world = rig.truth();
    let [parent] = all::<Drift>(world)[..] else { panic!("one was spawned") };
    let mut query = world.query::<(&Sprite, &ChildOf)>();
    let mut sprites = Vec::from_iter(query.iter(world).map(|(sprite, of)| (sprite.0, of.parent())));
    sprites.sort();
    assert_eq!(sprites, [(1, parent), (2, parent)]);
    assert_eq!(all::<Sprite>(world).len(), 2);
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Body {
    at: u32,
    size: u32,
}

#[derive(revenant::Component, Clone)]
struct OnlyPlace(u32);

impl From<&Body> for OnlyPlace {
    fn from(body: &Body) -> Self {
        Self(body.at)
    }
}

impl From<OnlyPlace> for Body {
    fn from(place: OnlyPlace) -> Self {
        Self { at: place.0, size: 0 }
    }
}

#[test]
fn the_server_keeps_the_fields_that_a_conversion_leaves_out() {
    let mut still = late(|app| rules(app.replicate_as::<Body, OnlyPlace>()));
    let mut moving = late(|app| {
        rules(app.replicate_as::<Body, OnlyPlace>().roll_back::<Body>());
        app.add_systems(GameStep, |mut bodies: Query<&mut Body>| {
            bodies.iter_mut().for_each(|mut body| body.at += 1);
        });
    });

    let bodies = [&mut still, &mut moving].map(|rig| {
        let body = rig.spawn(Body { at: 0, size: 7 });
        fidget(rig, 60);
        *rig.truth().get::<Body>(body).unwrap()
    });

    assert_eq!(bodies, [Body { at: 0, size: 7 }, Body { at: 60, size: 7 }]);
}

#[test]
fn a_replay_has_the_whole_of_an_entity_that_was_despawned_outside_the_step() {
    let mut rig = late(|app| {
        rules(app);
        app.add_systems(ServerStep, |doors: Query<Has<Sprite>, With<Health>>| {
            assert!(doors.iter().all(|has_sprite| has_sprite));
        });
    });
    let door = rig.spawn((Health(1), Sprite(1)));
    fidget(&mut rig, 30);

    rig.truth().commands().despawn_replicated(door);
    rig.truth().flush();
    fidget(&mut rig, 30);
    rig.settle();

    assert!(rig.truth().get_entity(door).is_err());
    assert_eq!(all::<Health>(rig.world(0)), []);
}

#[test]
fn children_outlive_a_parent_that_is_no_longer_replicated() {
    let mut rig = alone(false);
    let parent = rig.spawn(Position(0.0));
    let child = rig.spawn((Health(1), ChildOf(parent)));
    rig.settle();

    rig.truth().entity_mut(parent).remove::<Replicate>();
    rig.settle();

    assert_eq!(rig.truth().get(child), Some(&ChildOf(parent)));
    assert_eq!((rig.seen(0, child), rig.seen::<ChildOf>(0, child)), (Some(&Health(1)), None));
}

#[test]
fn a_predicted_entity_that_bevy_despawns_by_mistake_comes_back_as_remote() {
    let mut rig = alone(false);
    let balloon = rig.spawn((Health(3), PredictedByAll));
    rig.settle();
    let burst = rig.twin(0, balloon).map(Reference::from);

    rig.network.drop_datagrams(rig.links[0], revenant_sim::Direction::Up, true);
    give(&mut rig, 0, Hands { burst, ..Hands::default() });
    rig.run(60);

    assert!(rig.seen::<Remote>(0, balloon).is_some());
}
