//! Joints between predicted bodies.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Settings;
use revenant_bevy::{step::*, *};

use super::{game::*, *};

/// A hinge between two bodies, 1.2 m apart, that turns at this speed if it has one.
#[derive(revenant::Component, Clone)]
pub(super) struct Hinge(pub(super) Reference, pub(super) Reference, pub(super) Option<f32>);

impl From<&RevoluteJoint> for Hinge {
    fn from(joint: &RevoluteJoint) -> Self {
        Self(
            joint.body1.into(),
            joint.body2.into(),
            joint.motor.enabled.then_some(joint.motor.target_velocity),
        )
    }
}

impl TryFrom<Hinge> for RevoluteJoint {
    type Error = ();

    fn try_from(Hinge(first, second, speed): Hinge) -> Result<Self, ()> {
        let joint = Self::new(first.entity().ok_or(())?, second.entity().ok_or(())?);
        let joint = joint.with_local_anchor1(vector(0.0, -1.2));
        Ok(match speed {
            Some(speed) => joint.with_motor(
                AngularMotor::new(MotorModel::AccelerationBased { stiffness: 0.0, damping: 0.5 })
                    .with_target_velocity(speed),
            ),
            None => joint,
        })
    }
}

/// A chain of three crates hangs in the walker's way, and its last link spins.
fn hang_chain(margin: f32) -> (Rig, [Entity; 2]) {
    let with_hinges = |app: &mut App| {
        rules(app);
        app.replicate_as::<RevoluteJoint, Hinge>();
    };
    let mut rig = Rig::new(with_hinges, Settings::default(), 1);
    let mut bodies = vec![spawn(&mut rig, (Shelf, at(-1.0, 4.6)))];
    bodies.extend([3.4, 2.2, 1.0].map(|y| {
        spawn(&mut rig, (Crate, at(-1.0, y).with_scale(Vec3::splat(0.7)), PredictedByAll))
    }));
    let hinges = [(1, None), (2, Some(2.0)), (0, None)].map(|(link, speed)| {
        let hinge = Hinge(bodies[link].into(), bodies[link + 1].into(), speed);
        spawn(&mut rig, (RevoluteJoint::try_from(hinge).unwrap(), PredictedByAll))
    });
    rig.join(link(150), margin);
    rig.rest_to(100);
    // The server's table now has another order than the client's.
    rig.server.world_mut().entity_mut(hinges[0]).insert(Name::new("moved")).remove::<Name>();
    (rig, [bodies[2], bodies[3]])
}

#[test]
fn a_chain_with_a_motor_needs_no_correction() {
    let (mut rig, [hub, wheel]) = hang_chain(ON_TIME);
    forbid_corrections(&mut rig.clients[0]);
    let [hub, wheel_spin] = [hub, wheel].map(|body| spin(rig.server.world().get(body).unwrap()));
    assert!((wheel_spin - hub - 2.0).abs() < 0.5, "{wheel_spin} on {hub}");

    rig.play_to(500, |_, frame| romp(frame, 500));

    assert!(place(&rig.server, wheel).distance(Vec3::new(-1.0, 4.6, 0.0)) < 3.7);
}

#[test]
fn a_chain_commits_the_same_bits_whether_inputs_come_late_or_on_time() {
    let [on_time, late] = [ON_TIME, LATE].map(|margin| {
        let (mut rig, _) = hang_chain(margin);
        rig.play_to(380, |_, frame| romp(frame, 350));
        assert_eq!(rig.authority().stats().rollbacks > 100, margin == LATE);
        rig.state()
    });

    assert_eq!(on_time, late);
}

#[test]
fn a_motor_and_a_stack_come_out_much_as_in_plain_avian() {
    let scene = |app: &mut App| {
        let world = app.world_mut();
        world.spawn((RigidBody::Static, slab(10.0, 1.0), at(0.0, 19.5)));
        let axle = world.spawn((Replicate, RigidBody::Static, at(0.0, 31.2))).id();
        let wheel = world.spawn((Replicate, Crate, at(0.0, 30.0))).id();
        world.spawn(RevoluteJoint::try_from(Hinge(axle.into(), wheel.into(), Some(2.0))).unwrap());
        let stack =
            [20.5, 21.6, 22.7, 23.8].map(|y| world.spawn((Replicate, Crate, at(0.0, y))).id());
        (wheel, stack[3])
    };
    let mut plain = crate::rig::app(PublishPlugin::<Published>::default(), |app| {
        _ = app.add_plugins(PhysicsPlugins::new(Update))
    });
    let mut rig = open();
    let bodies = [scene(&mut plain), scene(&mut rig.server)];

    (0..120).for_each(|_| plain.update());
    rig.rest_to(120);

    for (app, (wheel, top)) in [&plain, &rig.server].into_iter().zip(bodies) {
        let (speed, top) = (spin(app.world().get(wheel).unwrap()), place(app, top));
        assert!(
            (speed - 2.0).abs() < 0.05 && top.distance(Vec3::Y * 23.5) < 0.05,
            "{speed}, {top}"
        );
    }
}
