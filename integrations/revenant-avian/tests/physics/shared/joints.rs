//! Joints between predicted bodies.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Settings;
use revenant_bevy::{step::*, *};

use super::{game::*, *};

/// A hinge between two bodies, 1.2 m apart, that turns at this speed if it has one.
#[derive(revenant::Component, Clone)]
struct Hinge(Reference, Reference, Option<f32>);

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
                AngularMotor::new(MotorModel::AccelerationBased { stiffness: 0.0, damping: 20.0 })
                    .with_target_velocity(speed),
            ),
            None => joint,
        })
    }
}

/// A chain of three crates hangs in the walker's way, and its last link spins.
fn hang_chain(margin: f32) -> (Rig, Entity) {
    let with_hinges = |app: &mut App| {
        rules(app);
        app.replicate_as::<RevoluteJoint, Hinge>();
    };
    let mut rig = Rig::new(with_hinges, Settings::default(), 1);
    let mut bodies = vec![spawn(&mut rig, (Shelf, at(-1.0, 4.6)))];
    bodies.extend([3.4, 2.2, 1.0].map(|y| spawn(&mut rig, (Crate, at(-1.0, y), PredictedByAll))));
    let hinges = [(1, None), (2, Some(2.0)), (0, None)].map(|(link, speed)| {
        let hinge = Hinge(bodies[link].into(), bodies[link + 1].into(), speed);
        spawn(&mut rig, (RevoluteJoint::try_from(hinge).unwrap(), PredictedByAll))
    });
    rig.join(link(150), margin);
    rig.rest_to(100);
    // The server's table now has another order than the client's.
    rig.server.world_mut().entity_mut(hinges[0]).insert(Name::new("moved")).remove::<Name>();
    (rig, bodies[3])
}

#[test]
fn a_chain_with_a_motor_needs_no_correction() {
    let (mut rig, wheel) = hang_chain(ON_TIME);
    forbid_corrections(&mut rig.clients[0]);
    assert!(spin(rig.server.world().get(wheel).unwrap()) > 1.0);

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
