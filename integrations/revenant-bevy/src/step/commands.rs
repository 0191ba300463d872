//! Spawning and despawning in a way that a rollback can undo and repeat.

use std::{cell::RefCell, panic::Location};

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use revenant::OwnerId;

use super::{
    Jumps,
    copying::births::{Birth, Cause},
    running::Running,
};
use crate::{Predicted, Replicate, presence};

/// Spawns and despawns for the systems of the step. A replay of one gives the same Bevy entity, with all that you
/// have put on it, so observers of `Add` and `Despawn` run once.
///
/// Outside the step a spawn is Bevy's own, with [`Replicate`]. So is a despawn, except on a running server.
pub trait StepCommandsExt: sealed::Sealed {
    /// Spawns a replicated entity because of a player's input. That player predicts it, under its final id. On any
    /// other client the entity stays empty, and is gone after the frame.
    fn spawn_for(&mut self, owner: impl Into<OwnerId>, bundle: impl Bundle) -> EntityCommands<'_>;

    /// Spawns a replicated entity on the server. On a client the entity stays empty, and is gone after the frame.
    fn spawn_replicated(&mut self, bundle: impl Bundle) -> EntityCommands<'_>;

    /// Despawns a replicated entity and its descendants. They are disabled until no rollback can revive them.
    /// On a client it does nothing to an [`Echo`](super::Echo).
    fn despawn_replicated(&mut self, entity: Entity);

    /// Marks an entity's move in this frame as a jump, which is not drawn half way.
    /// [List](crate::ReplicationAppExt::replicate_built_in) [`Jumps`] first.
    fn jump(&mut self, entity: Entity);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_ecs::system::Commands<'_, '_> {}
}

/// On a running server, what has been despawned from outside the step since the last update.
#[derive(Resource, Default)]
pub(crate) struct Doomed(pub(super) Vec<Entity>);

impl StepCommandsExt for Commands<'_, '_> {
    #[track_caller]
    fn spawn_for(&mut self, owner: impl Into<OwnerId>, bundle: impl Bundle) -> EntityCommands<'_> {
        spawn(self, Cause { owner: Some(owner.into()), site: Location::caller() }, bundle)
    }

    #[track_caller]
    fn spawn_replicated(&mut self, bundle: impl Bundle) -> EntityCommands<'_> {
        spawn(self, Cause { owner: None, site: Location::caller() }, bundle)
    }

    fn despawn_replicated(&mut self, entity: Entity) {
        self.queue(move |world: &mut World| {
            if Running::with(|running| despawn(world, entity, running.dying)).is_some() {
                return;
            }
            if world.contains_resource::<Doomed>() {
                let dying = RefCell::default();
                despawn(world, entity, &dying);
                world.resource_mut::<Doomed>().0.extend(dying.into_inner());
            } else {
                _ = world.try_despawn(entity);
            }
        });
    }

    fn jump(&mut self, entity: Entity) {
        self.queue(move |world: &mut World| {
            let Jumps(count) = world.get(entity).copied().unwrap_or_default();
            if world.get::<super::Echo>(entity).is_none() {
                presence::edit(world, entity, |entity| {
                    _ = entity.insert(Jumps(count.wrapping_add(1)))
                });
            }
        });
    }
}

fn spawn<'a>(commands: &'a mut Commands, cause: Cause, bundle: impl Bundle) -> EntityCommands<'a> {
    let undone = Running::with(|running| {
        let birth = running.births.borrow_mut().take_undone(running.step.frame(), cause)?;
        // The server may have given its id to an earlier spawn, which the entity now stands for.
        running.living_id(birth.entity).is_none().then_some(birth)
    });
    let earlier = undone.flatten().filter(|birth| commands.get_entity(birth.entity).is_ok());
    let entity = earlier.as_ref().map_or_else(|| commands.spawn_empty().id(), |birth| birth.entity);
    commands.queue(move |world: &mut World| {
        let may_spawn = |running: Running<'_>| {
            cause.owner.map_or(running.step.is_authority(), |owner| running.step.spawns_for(owner))
        };
        match (Running::with(may_spawn), earlier) {
            (None, _) => {
                presence::edit(world, entity, |entity| _ = entity.insert((Replicate, bundle)))
            }
            (Some(false), _) => {
                presence::edit(world, entity, |entity| _ = entity.insert(Disabled));
                Running::with(|running| running.births.borrow_mut().add_stillborn(entity));
            }
            (Some(true), None) => {
                _ = Running::with(|running| give_birth(world, running, entity, cause, bundle))
            }
            (Some(true), Some(birth)) => {
                _ = Running::with(|running| repeat_birth(world, running, birth, bundle))
            }
        }
    });
    commands.entity(entity)
}

/// The positions of the listed components that a bundle does not name.
fn unnamed<B: Bundle>(world: &mut World, running: Running<'_>) -> Vec<usize> {
    let named = world.register_bundle::<B>().explicit_components();
    let listed = running.components.iter().enumerate();
    listed
        .filter(|(_, listed)| !named.contains(&listed.id()))
        .map(|(position, _)| position)
        .collect()
}

fn insert(world: &mut World, running: Running<'_>, entity: Entity, bundle: impl Bundle) {
    if !running.step.is_authority() {
        presence::edit(world, entity, |entity| _ = entity.insert(Predicted));
    }
    presence::edit(world, entity, |entity| _ = entity.insert((Replicate, bundle)));
}

fn give_birth<B: Bundle>(
    world: &mut World,
    running: Running<'_>,
    entity: Entity,
    cause: Cause,
    bundle: B,
) {
    insert(world, running, entity, bundle);
    world.flush();
    // Required components and observers of `Add` will not give these again.
    let unnamed = unnamed::<B>(world, running);
    let save = |position: usize| {
        Some((position, running.components[position].save(world, entity, running.map)?))
    };
    let gifts = unnamed.into_iter().filter_map(save).collect();
    let birth = Birth { entity, frame: running.step.frame(), cause, gifts };
    running.births.borrow_mut().add(birth, None);
}

fn repeat_birth<B: Bundle>(world: &mut World, running: Running<'_>, birth: Birth, bundle: B) {
    let entity = birth.entity;
    presence::show(world, entity);
    let children = presence::local_children(world, entity);
    for position in unnamed::<B>(world, running) {
        let gift = birth.gifts.iter().find(|(of, _)| *of == position).map(|(_, gift)| gift);
        running.components[position].put_back(world, entity, gift, running.map);
    }
    insert(world, running, entity, bundle);
    running.births.borrow_mut().add(birth, Some(children));
}

fn despawn(world: &mut World, root: Entity, dying: &RefCell<Vec<Entity>>) {
    let Ok(found) = world.get_entity(root) else { return };
    if found.contains::<super::Echo>() {
        return;
    }
    if !found.contains::<Replicate>() {
        world.despawn(root);
        return;
    }
    dying.borrow_mut().push(root);
    for child in presence::withdraw(world, root) {
        despawn(world, child, dying);
    }
}
