//! What is the same in two dimensions and in three.
//!
//! avian carries graphs and trees from one step to the next, whose order follows from all that has happened in its
//! app. Rolling those back would repeat a frame on one machine, and still differ between two. So here a step depends
//! on nothing but sent components: `stepping` finds the pairs afresh in each frame, and solves them in the order of
//! their `keys`. What it carries over is in `carried`, and all else is `derived`.

mod bodies;
mod carried;
mod derived;
mod keys;
mod rays;
mod schedules;
mod stepping;
#[cfg_attr(not(bevy_0_20), path = "avian_0_7.rs")]
#[cfg_attr(bevy_0_20, path = "avian_0_8.rs")]
mod version;

use std::fmt;

use avian::{
    collider_tree::ColliderTreeSystems,
    dynamics::solver::islands::{IslandPlugin, IslandSleepingPlugin},
    physics_transform::PhysicsTransformSystems,
    prelude::*,
};
use bevy::{app::PluginGroupBuilder, prelude::*};
use carried::{clocks, last_contacts, machinery, sent};
use derived::{bounds, transforms, trees};
pub use rays::SeenRays;
use revenant_bevy::{
    MirrorSystems, PublishSystems, ReplicationAppExt,
    step::{AfterStep, BeforeFrame, GameStep, ServerStep},
};
use schedules::Inner;
pub use sent::NetPosition;
use stepping::{contacts, joints::Joints, sleep, solver};

use super as space;
use super::avian;

/// avian's plugins, with all that predicts, sends and rolls back their bodies. Add it to the server's app and to each
/// client's, before the game is made from what they list.
///
/// Order your systems around `PhysicsSystems` in [`GameStep`], as you would in `FixedPostUpdate`.
pub struct NetPhysicsPlugins(PluginGroupBuilder);

impl NetPhysicsPlugins {
    /// Builds on avian's plugins as you have set them up, such as with a length unit or with collision hooks. Start
    /// from `PhysicsPlugins::new(GameStep)`.
    pub fn new(physics: impl PluginGroup) -> Self {
        Self(physics.build())
    }
}

impl Default for NetPhysicsPlugins {
    fn default() -> Self {
        Self::new(PhysicsPlugins::new(GameStep))
    }
}

impl fmt::Debug for NetPhysicsPlugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NetPhysicsPlugins")
    }
}

impl PluginGroup for NetPhysicsPlugins {
    fn build(self) -> PluginGroupBuilder {
        self.0
            .disable::<IslandPlugin>()
            .disable::<IslandSleepingPlugin>()
            .disable::<PhysicsInterpolationPlugin>()
            .set(MassPropertyPlugin::new(Inner::Preparing))
            .set(ColliderTransformPlugin::new(Inner::Preparing))
            .set(ColliderBackendPlugin::<Collider>::new(Inner::Preparing))
            .set(SpatialQueryPlugin::new(Inner::Casting))
            .add(Rollback)
    }
}

struct Rollback;

impl Plugin for Rollback {
    fn build(&self, app: &mut App) {
        sent::list(app);
        app.add_step_message::<CollisionStart>().add_step_message::<CollisionEnd>();
        last_contacts::list(app);
        machinery::list(app);
        clocks::list(app);
        app.init_resource::<contacts::Pairs>()
            .init_resource::<sleep::Rest>()
            .init_resource::<TimeToSleep>();

        app.init_resource::<trees::StaticCount>();

        transforms::add_observers(app);
        version::mend(app);
        schedules::add(app);
        add_around_frames(app);
        add_to_physics_step(app);
        stepping::joints::AllJoints::keep_in_order(app);
    }
}

fn add_around_frames(app: &mut App) {
    let follow_poses = || (bounds::place_colliders, bounds::fit).chain();
    app.add_systems(
        PreUpdate,
        (transforms::align_outside, follow_poses()).chain().after(MirrorSystems),
    );
    app.add_systems(FixedPostUpdate, transforms::align_outside.before(PublishSystems));
    app.add_systems(
        PostUpdate,
        transforms::align_outside.before(PublishSystems).before(TransformSystems::Propagate),
    );

    let machines = (machinery::name_new, machinery::restore.run_if(machinery::is_replay)).chain();
    // Offsets and masses are worked out here too, so that a body which was just loaded is like one that has been here.
    let poses = (transforms::begin_frame, schedules::prepare, follow_poses()).chain();
    let contacts = (last_contacts::take_up_loaded, contacts::restore).chain();
    app.add_systems(
        BeforeFrame,
        (machines, poses, trees::rebuild, contacts, schedules::cast).chain(),
    );

    app.add_systems(ServerStep, last_contacts::note_server_step);
    let saving = (machinery::name_new, machinery::save, last_contacts::note_names).chain();
    app.add_systems(
        AfterStep,
        (transforms::end_step, saving, bodies::predict_static_bodies).chain(),
    );

    // avian's own go by Bevy's change detection, which a rollback sets off.
    let replaced = (
        PhysicsTransformSystems::TransformToPosition,
        PhysicsTransformSystems::PositionToTransform,
    );
    app.configure_sets(GameStep, replaced.run_if(|| false));
    app.add_systems(
        Inner::Preparing,
        transforms::centre_own_colliders.in_set(PhysicsTransformSystems::TransformToPosition),
    );
    let preparing = (
        transforms::align.before(PhysicsTransformSystems::Propagate),
        (transforms::follow_parents, schedules::prepare)
            .chain()
            .after(PhysicsTransformSystems::Propagate),
    );
    app.add_systems(GameStep, preparing.in_set(PhysicsSystems::Prepare));
    app.add_systems(
        GameStep,
        (transforms::align, follow_poses(), trees::rebuild)
            .chain()
            .in_set(PhysicsSystems::Writeback),
    );
    app.add_systems(
        GameStep,
        schedules::cast.in_set(SpatialQuerySystems).after(PhysicsSystems::Last),
    );
}

fn add_to_physics_step(app: &mut App) {
    let replaced = (ColliderTreeSystems::UpdateAabbs, ColliderTreeSystems::BeginOptimize);
    app.configure_sets(PhysicsSchedule, replaced.run_if(|| false));
    let systems = (
        (bounds::sweep, contacts::forget).chain().in_set(BroadPhaseSystems::First),
        contacts::put_in_order.in_set(BroadPhaseSystems::Last),
        (contacts::report, sleep::choose, solver::choose_bodies, solver::prepare)
            .chain()
            .in_set(NarrowPhaseSystems::Last),
        (solver::remember, sleep::count_time, solver::clear, contacts::keep)
            .chain()
            .in_set(PhysicsStepSystems::Sleeping),
    );
    app.add_systems(PhysicsSchedule, systems.ambiguous_with_all());
}
