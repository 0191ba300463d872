//! What Bevy's renderer is told of an entity that vanishes. It reads the world after each update.

use bevy_app::Update;
use bevy_camera::visibility::{InheritedVisibility, ViewVisibility, Visibility};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemState};
use revenant_bevy::step::PredictedByAll;
use revenant_sim::Direction;

use super::game::*;
use crate::rig::Health;

#[derive(Component)]
struct Lamp;

#[test]
fn the_renderer_sees_a_vanished_light_go_out_and_the_game_never_sees_it() {
    let mut rig = alone(false);
    let post = rig.spawn((Health(1), PredictedByAll));
    rig.settle();
    let twin = rig.twin(0, post).unwrap();
    let lit = (Visibility::default(), InheritedVisibility::VISIBLE, ViewVisibility::VISIBLE);
    let lamp = rig.world(0).spawn((Lamp, lit, ChildOf(twin))).id();
    rig.clients[0].add_systems(
        Update,
        |lamps: Query<&ChildOf, With<Lamp>>, posts: Query<&Health>| {
            assert!(lamps.iter().all(|lamp| posts.contains(lamp.parent())));
        },
    );
    let mut renderer =
        SystemState::<Query<&ViewVisibility, Changed<ViewVisibility>>>::new(rig.world(0));

    // The server never hears of this despawn.
    rig.network.drop_datagrams(rig.links[0], Direction::Up, true);
    give(&mut rig, 0, Hands { pop: Some(twin.into()), ..Hands::default() });
    assert_eq!(
        renderer.get(rig.world(0)).unwrap().get(lamp).map(|visibility| visibility.get()),
        Ok(false)
    );
    rig.run(1);
    assert!(rig.world(0).entity(lamp).contains::<Disabled>());

    // Bevy works a visibility out again once it has changed.
    let mut propagation = SystemState::<Query<(), Changed<Visibility>>>::new(rig.world(0));
    propagation.get(rig.world(0)).unwrap();
    rig.run_until(|rig| propagation.get(rig.world(0)).unwrap().contains(lamp));
}
