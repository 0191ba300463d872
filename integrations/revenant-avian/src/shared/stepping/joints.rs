//! avian solves joints in the order of Bevy's tables, so that order is made the same everywhere.

use avian::{
    dynamics::{joints::EntityConstraint, solver::xpbd::XpbdConstraint},
    prelude::*,
};
use bevy::{ecs::component::Mutable, prelude::*};

use super::{avian, keys::Keys, space};

/// Having it takes an entity out of its table, and losing it puts the entity at that table's end.
#[derive(Component)]
struct Resorting;

/// A list of types of joint, as nested pairs.
pub(crate) trait Joints {
    fn keep_in_order(app: &mut App);
}

pub(crate) type AllJoints =
    (FixedJoint, (RevoluteJoint, (PrismaticJoint, (DistanceJoint, space::OtherJoints))));

impl Joints for () {
    fn keep_in_order(_: &mut App) {}
}

impl<J, Others: Joints> Joints for (J, Others)
where
    J: Component
        + EntityConstraint<2>
        + XpbdConstraint<2, SolverData: Component<Mutability = Mutable> + Default>,
{
    fn keep_in_order(app: &mut App) {
        let systems = (sort::<J>, reset::<J::SolverData>);
        app.add_systems(
            PhysicsSchedule,
            systems.in_set(BroadPhaseSystems::First).ambiguous_with_all(),
        );
        Others::keep_in_order(app);
    }
}

fn sort<J: Component + EntityConstraint<2>>(
    mut commands: Commands,
    joints: Query<(Entity, &J)>,
    keys: Keys,
) {
    let keyed = joints
        .iter()
        .map(|(entity, joint)| (joint.entities().map(|body| keys.of_body(body)), entity));
    let mut order = Vec::from_iter(keyed);
    if order.is_sorted_by_key(|(keys, _)| *keys) {
        return;
    }
    order.sort_by_key(|(keys, _)| *keys);
    for &(_, joint) in &order {
        commands.entity(joint).insert(Resorting);
    }
    for &(_, joint) in &order {
        commands.entity(joint).remove::<Resorting>();
    }
}

/// A motor would start from its last impulse, which avian keeps private and which so cannot be sent.
fn reset<Data: Component<Mutability = Mutable> + Default>(mut joints: Query<&mut Data>) {
    for mut data in &mut joints {
        *data = Data::default();
    }
}
