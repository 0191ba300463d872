//! A kinematic character with a ground check, in a level that has a ramp and a lift.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Settings;
use revenant_bevy::{step::*, *};

use super::{game::*, *};

/// Its vertical speed.
#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Kinematic, Collider = ball(0.4), CustomPositionIntegration)]
#[require(RayCaster = RayCaster::new(vector(0.0, -0.41), DOWN).with_max_distance(0.1))]
struct Slider(f32);

#[derive(Component)]
struct Lift;

type Sliding =
    (Entity, &'static mut Slider, &'static mut Transform, &'static RayHits, &'static ControlledBy);

fn slide(
    mut sliders: Query<Sliding>,
    mover: WithEchoes<MoveAndSlide>,
    inputs: Res<Inputs<Hands>>,
    time: Res<Time>,
) {
    for (entity, mut slider, mut place, ground, player) in &mut sliders {
        let hands = inputs.of(player);
        slider.0 = if hands.hop.pressed() && !ground.is_empty() {
            4.0
        } else {
            slider.0 - 10.0 * time.delta_secs()
        };
        let moved = mover.move_and_slide(
            &ball(0.4),
            vector(place.translation.x, place.translation.y),
            UPRIGHT,
            vector(f32::from(hands.walk), slider.0),
            time.delta(),
            &default(),
            &SpatialQueryFilter::from_excluded_entities([entity]),
            |_| MoveAndSlideHitResponse::Accept,
        );
        place.translation = at(moved.position.x, moved.position.y).translation;
        slider.0 = moved.projected_velocity.y;
    }
}

fn with_sliders(app: &mut App) {
    rules(app);
    app.replicate::<Slider>().add_systems(GameStep, slide.before(PhysicsSystems::First));
    app.add_systems(ServerStep, |mut commands: Commands, inputs: Res<Inputs<Hands>>| {
        for player in inputs.joined() {
            commands.spawn_replicated((Slider(0.0), at(0.0, 11.0), ControlledBy(player)));
        }
    });
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn((RigidBody::Static, slab(20.0, 1.0), at(0.0, 9.5)));
        commands.spawn((RigidBody::Static, ramp(), at(-4.0, 10.0)));
        commands.spawn((RigidBody::Static, ramp(), at(2.0, 0.0)));
        commands.spawn((
            Lift,
            RigidBody::Kinematic,
            slab(2.0, 0.2),
            at(5.0, 15.0),
            LinearVelocity(vector(0.0, 0.5)),
        ));
    });
}

#[test]
fn a_kinematic_character_needs_no_correction() {
    let mut rig = Rig::new(with_sliders, Settings::default(), 1);
    rig.join(link(150), ON_TIME);
    rig.rest_to(100);
    forbid_corrections(&mut rig.clients[0]);
    let slider = only::<Slider>(&mut rig.server);

    let heights = (100..700).map(|frame| {
        rig.play_to(frame, |_, frame| romp(frame, 700));
        place(&rig.server, slider).y
    });

    assert!(heights.fold(0.0, f32::max) > 11.1);
}

#[test]
fn ground_checks_and_the_levels_machinery_commit_the_same_bits_whether_inputs_come_late_or_on_time()
{
    let [on_time, late] = [ON_TIME, LATE].map(|margin| {
        let mut rig = Rig::new(with_sliders, Settings::default(), 1);
        let carried = spawn(&mut rig, (Crate, at(5.0, 15.6)));
        rig.join(link(150), margin);
        rig.play_to(480, |_, frame| romp(frame, 450));
        assert!((place(&rig.server, carried).y - 19.6).abs() < 0.05);
        (rig.authority().stats().rollbacks, rig.state())
    });

    assert!(late.0 > 200);
    assert_eq!(on_time.1, late.1);
}

#[test]
fn a_kinematic_character_stands_on_an_echo() {
    let mut rig = Rig::new(with_sliders, Settings::default(), 1);
    let platform = spawn(&mut rig, (Crate, RigidBody::Kinematic, at(0.0, 10.0)));
    rig.join(link(400), ON_TIME);

    rig.rest_to(300);

    assert!(rig.clients[0].world().entity(twin(&rig, 0, platform)).contains::<Echo>());
    let slider = only::<Slider>(&mut rig.clients[0]);
    assert!(place(&rig.clients[0], slider).y > 10.85);
    assert!(!rig.clients[0].world().get::<RayHits>(slider).unwrap().is_empty());
}
