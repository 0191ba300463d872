//! Components reach the client as Bevy's systems expect them.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_time::{Fixed, Time};
use revenant::Settings;
use revenant_bevy::*;

use crate::rig::*;

#[derive(Resource, Default)]
struct Count(usize);

fn advance(mut positions: Query<&mut Position>) {
    positions.iter_mut().for_each(|mut position| position.0 += 1.0);
}

/// How far the client's copy moves in each of a second's pictures.
fn strides(rig: &mut Rig, entity: Entity) -> Vec<f32> {
    let mut places = Vec::new();
    for _ in 0..60 {
        rig.run(1);
        places.push(rig.seen::<Position>(0, entity).unwrap().0);
    }
    places.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn a_mover_glides_between_snapshots() {
    let mut rig = Rig::new(list, Yard::new, Settings::default().send_rate(10), 1);
    rig.join(slow());
    let runner = rig.spawn(Position(0.0));
    rig.server.add_systems(Update, advance);
    rig.run(180);
    let strides = strides(&mut rig, runner);
    assert!(strides.iter().all(|stride| (0.8..1.2).contains(stride)), "{strides:?}");
}

#[test]
fn fixed_steps_are_frames_and_a_removal_between_them_is_not_missed() {
    let settings = Settings::default().frame_rate(13);
    let mut rig = Rig::with(PublishPlugin::fixed(), list, Yard::new, settings, 1);
    rig.server.insert_resource(Time::<Fixed>::from_duration(Duration::from_secs(1) / 13));
    rig.server.add_systems(FixedUpdate, advance);
    rig.join(slow());
    let runner = rig.spawn(Position(0.0));
    let doomed = [(); 5].map(|()| rig.spawn(Health(1)));
    rig.run(300);
    for entity in doomed {
        rig.truth().despawn(entity);
        rig.run(1);
    }
    let strides = strides(&mut rig, runner);
    assert!(strides.iter().all(|stride| (0.18..0.25).contains(stride)), "{strides:?}");
    assert_eq!(rig.remote(0).len(), 1);
}

#[test]
fn change_detection_on_the_client_sees_only_real_changes() {
    let mut rig = Rig::yard();
    type Touched = Or<(Changed<Position>, Changed<Health>)>;
    let count = |touched: Query<(), Touched>, mut count: ResMut<Count>| count.0 += touched.count();
    rig.clients[0].init_resource::<Count>().add_systems(Update, count);
    let rock = rig.spawn((Position(1.0), Health(5)));
    rig.settle();
    assert_eq!(rig.world(0).resource::<Count>().0, 1);

    rig.truth().entity_mut(rock).insert((Position(1.0), Health(5)));
    rig.settle();
    assert_eq!(rig.world(0).resource::<Count>().0, 1);

    rig.truth().get_mut::<Health>(rock).unwrap().0 = 4;
    rig.settle();
    assert_eq!(rig.world(0).resource::<Count>().0, 2);
}

#[test]
fn an_observer_of_remote_finds_the_components_and_the_client() {
    let mut rig = Rig::yard();
    let dress = |add: On![Add, Remote],
                 things: Query<(&Remote, &Health)>,
                 client: Res<Client<Yard>>,
                 mut commands: Commands| {
        let (remote, health) = things.get(add.entity).unwrap();
        assert_eq!(client.entities().id(add.entity), Some(remote.id()));
        commands.entity(add.entity).insert(Sprite(health.0.into()));
    };
    rig.clients[0].add_observer(dress);
    let rock = rig.spawn(Health(9));
    rig.settle();
    assert_eq!(rig.seen(0, rock), Some(&Sprite(9)));
}

#[test]
fn a_listed_component_that_the_client_added_itself_is_left_alone() {
    let mut rig = Rig::yard();
    let pilot = ControlledBy(rig.id(0));
    let ship = rig.spawn(pilot);
    rig.settle();
    let twin = rig.twin(0, ship).unwrap();
    rig.world(0).entity_mut(twin).insert(Position(3.0));
    rig.settle();
    assert_eq!(rig.seen(0, ship), Some(&Position(3.0)));
}

#[test]
fn an_entity_that_is_disabled_on_the_server_is_still_published() {
    let mut rig = Rig::yard();
    let rock = rig.spawn((Health(1), Disabled));
    rig.settle();
    rig.truth().get_mut::<Health>(rock).unwrap().0 = 2;
    rig.settle();
    assert_eq!(rig.seen(0, rock), Some(&Health(2)));
}

#[cfg(feature = "transform")]
#[test]
fn a_transform_arrives_within_its_precision() {
    use bevy_transform::components::Transform;

    let list = |app: &mut App| _ = app.replicate_as::<Transform, NetTransform>();
    let mut rig = Rig::new(list, <Published>::new, Settings::default(), 1);
    rig.join(slow());
    let mut sent = Transform::from_xyz(1.2345, -900.0, 0.001).with_scale([1.0, 2.5, 0.3].into());
    sent.rotate_y(1.0);
    let rock = rig.spawn(sent);
    rig.settle();
    let seen = rig.seen::<Transform>(0, rock).unwrap();
    assert!(seen.translation.abs_diff_eq(sent.translation, 0.0005), "{seen:?}");
    assert!(seen.scale.abs_diff_eq(sent.scale, 0.0005), "{seen:?}");
    assert!(seen.rotation.angle_between(sent.rotation) < 0.1_f32.to_radians(), "{seen:?}");
}

#[test]
fn removals_that_bevy_forgot_while_publishing_was_paused_are_found() {
    let mut rig = Rig::yard();
    rig.server.configure_sets(PostUpdate, PublishSystems.run_if(not(resource_exists::<Count>)));
    let [gone, healed, reborn, same] = [(); 4].map(|()| rig.spawn(Health(1)));
    rig.settle();
    let twins = [healed, same].map(|entity| rig.twin(0, entity));

    rig.truth().init_resource::<Count>();
    rig.truth().despawn(gone);
    rig.truth().entity_mut(healed).remove::<Health>();
    rig.truth().entity_mut(reborn).remove::<Replicate>().insert(Replicate);
    rig.run(5);
    rig.truth().remove_resource::<Count>();
    rig.settle();
    assert_eq!(rig.remote(0).len(), 3);
    assert_eq!([healed, same].map(|entity| rig.twin(0, entity)), twins);
    let health = [healed, reborn, same].map(|entity| rig.seen(0, entity).copied());
    assert_eq!(health, [None, Some(Health(1)), Some(Health(1))]);
}

#[test]
fn a_hop_that_is_over_before_the_view_reaches_it_is_still_shown() {
    let mut rig = Rig::yard();
    let (link, world) = (rig.network.connect(slow()), rig.world(0));
    let settings = revenant::OwnerSettings::default().interpolation_margin(10.0);
    world.insert_resource(Client::new(world, Yard::new(world), settings, link).unwrap());
    let frog = rig.spawn(Position(0.0));
    rig.run(120);
    for height in [4.0, 0.0] {
        rig.truth().entity_mut(frog).insert(Position(height));
        rig.run(2);
    }
    let rise: f32 = strides(&mut rig, frog).iter().filter(|&&stride| stride > 0.0).sum();
    assert!(rise > 3.9, "it rose by {rise}");
    assert_eq!(rig.seen(0, frog), Some(&Position(0.0)));
}
