//! Components that an Owner writes itself, on the entities that it owns.
//!
//! A write is a command of a type that only the library knows. So it is logged, replayed and recorded as
//! any command is, and it is judged in its own frame, each time that frame runs.

use std::{
    any::{Any, TypeId},
    fmt,
};

use super::{
    World,
    error::WorldError,
    management::Side,
    types::{Audience, OwnedBy, Payload, PayloadClass, PayloadId, Replicated},
};
use crate::{
    id::{Entity, OwnerId},
    schema::{Component, Net, TypeKey},
};

/// What an Owner asks about the ownership of an entity.
///
/// Give it as a [command](crate::Owner::command), and answer it with
/// [`Step::settle_ownership`](crate::Step::settle_ownership). [`World::ownable`] registers it.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
#[net(name = "revenant::Ownership")]
#[non_exhaustive]
pub enum Ownership {
    /// It wants to own the entity.
    Request(Entity),
    /// It gives the entity up.
    Release(Entity),
}

/// A value that an Owner has written, as the check given to [`World::ownable`] sees it.
#[non_exhaustive]
pub struct Proposal<'a, T> {
    /// The world before this frame's `step`.
    pub world: &'a World,
    /// Who wrote it. That Owner owns the entity.
    pub owner: OwnerId,
    /// The entity.
    pub entity: Entity,
    /// What the entity has.
    pub old: &'a T,
    /// What was written, at its declared precision. Trust it no more than an input.
    pub new: T,
}

impl<T> fmt::Debug for Proposal<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proposal")
            .field("owner", &self.owner)
            .field("entity", &self.entity)
            .finish_non_exhaustive()
    }
}

type Check<T> = fn(Proposal<'_, T>) -> Option<T>;

#[derive(Net)]
#[net(name = "revenant::Write")]
struct Write<T> {
    entity: Entity,
    value: T,
}

/// One ownable type, for a caller who does not know it.
pub(super) struct Ownable {
    /// That of its [`Write`].
    write_type: TypeId,
    apply: fn(&mut World, OwnerId, &Payload),
    /// A [`Check`] of the type.
    check: Box<dyn Any + Send + Sync>,
}

fn apply<T: Component>(world: &mut World, owner: OwnerId, payload: &Payload) {
    let Some(Write { entity, value }) = payload.decode::<Write<T>>(Some(payload.kind)) else {
        return;
    };
    let Some(old) = world.get::<T>(entity).filter(|_| world.get(entity) == Some(&OwnedBy(owner)))
    else {
        tracing::debug!(%owner, %entity, "a write is dropped: not owned, or no such component");
        return;
    };
    let check =
        world.ownable_of(payload.kind).and_then(|ownable| ownable.check.downcast_ref::<Check<T>>());
    let accepted = match check.filter(|_| world.management.side() == Some(Side::Authority)) {
        Some(check) => check(Proposal { world, owner, entity, old, new: value }),
        None => Some(value),
    };
    if let Some(Err(error)) = accepted.map(|value| world.insert(entity, value)) {
        tracing::warn!(%owner, %entity, %error, "a write is dropped");
    }
}

impl World {
    /// Registers `T` as a component that an Owner may [write](crate::Owner::write) on the entities
    /// that are [`OwnedBy`] it. It is `Replicated` unless it has been tagged `ControllerOnly`. To keep it
    /// from all but its owner, [restrict](World::restrict) it.
    ///
    /// The Authority gives each write to `check`, before the `step` of its frame and again in a replay.
    /// That returns the value to store, or `None` to refuse. Anything but the value written corrects the Owner.
    ///
    /// ```
    /// # use revenant::{Component, World};
    /// #[derive(Component, Clone)]
    /// struct Cursor(#[net(precision = 0.5, lerp)] f32);
    ///
    /// # let mut world = World::new();
    /// world.ownable::<Cursor>(|write| Some(Cursor(write.new.0.clamp(0.0, 1920.0))))?;
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn ownable<T: Component>(
        &mut self,
        check: fn(Proposal<'_, T>) -> Option<T>,
    ) -> Result<(), WorldError> {
        self.management.check_unsealed(std::any::type_name::<T>())?;
        let tag = self.column_of::<T>().map(|column| self.registry.info(column).audience);
        if tag != Some(Audience::Controller) {
            self.component::<T>().add::<Replicated>()?;
        }
        self.component::<OwnedBy>();
        self.command::<Ownership>()?;
        self.add_payload::<Write<T>>(PayloadClass::Command)?;
        let write_type = TypeId::of::<Write<T>>();
        self.ownables.retain(|ownable| ownable.write_type != write_type);
        self.ownables.push(Ownable { write_type, apply: apply::<T>, check: Box::new(check) });
        Ok(())
    }

    fn ownable_of(&self, kind: PayloadId) -> Option<&Ownable> {
        let payload = self.registry.payloads().get(usize::from(kind.0))?;
        self.ownables.iter().find(|ownable| TypeKey::Derived(ownable.write_type) == payload.key())
    }

    /// Whether commands of this type are writes.
    pub(crate) fn is_write(&self, kind: PayloadId) -> bool {
        self.ownable_of(kind).is_some()
    }

    /// A write as a command. Its first reference is the entity.
    pub(crate) fn encode_write<T: Component>(
        &self,
        entity: Entity,
        value: T,
    ) -> Result<Payload, WorldError> {
        match self.registry.encode_payload(PayloadClass::Command, &Write { entity, value }) {
            Err(WorldError::Unregistered { .. }) => {
                Err(WorldError::Unregistered { name: std::any::type_name::<T>(), call: "ownable" })
            }
            encoded => encoded,
        }
    }

    /// Carries out those of a frame's commands that are writes.
    pub(crate) fn apply_writes(&mut self, commands: &[(OwnerId, Payload)]) {
        for (owner, command) in commands {
            if let Some(apply) = self.ownable_of(command.kind).map(|ownable| ownable.apply) {
                apply(self, *owner, command);
            }
        }
    }
}
