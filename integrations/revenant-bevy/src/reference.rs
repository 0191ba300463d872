//! A field that names an entity, and its translation between the two worlds.
//!
//! [`Net::visit_references`] finds such fields at any depth, but shows its visitor only an id. A
//! `Reference` therefore lends its whole value through a thread-local cell while it is visited.

use std::cell::Cell;

use bevy_ecs::{entity::MapEntities, prelude::*};
use revenant::{
    Net,
    schema::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError},
};

use crate::NetId;

/// A field that names an entity, in a component, an input, a command, an event or a message. Each
/// app reads its own Bevy entity from it.
///
/// ```
/// use bevy_ecs::prelude::*;
/// use revenant_bevy::Reference;
///
/// #[derive(Component, revenant::Component, Clone, PartialEq)]
/// struct Target(Reference);
///
/// let mut world = World::new();
/// let rock = world.spawn_empty().id();
/// assert_eq!(Target(rock.into()).0.entity(), Some(rock));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference(Target);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Target {
    Bevy(Entity),
    Net(NetId),
}

thread_local! {
    static VISITED: Cell<Option<Target>> = const { Cell::new(None) };
}

impl Reference {
    /// A reference to nothing.
    pub const NONE: Self = Self(Target::Net(NetId::NONE));

    /// The entity in this app. On a client there is none while the target has not appeared, is
    /// hidden from that client, or is not replicated. The field is written again when that changes.
    pub fn entity(self) -> Option<Entity> {
        match self.0 {
            Target::Bevy(entity) => Some(entity),
            Target::Net(_) => None,
        }
    }

    /// The id, for code that runs in Revenant's world, such as [`Game::step`](revenant::Game::step).
    /// It is none once the reference has been translated to a Bevy entity.
    pub fn id(self) -> NetId {
        self.0.id()
    }
}

impl Target {
    fn id(self) -> NetId {
        match self {
            Self::Bevy(_) => NetId::NONE,
            Self::Net(id) => id,
        }
    }
}

impl Default for Reference {
    fn default() -> Self {
        Self::NONE
    }
}

impl From<Entity> for Reference {
    fn from(entity: Entity) -> Self {
        Self(Target::Bevy(entity))
    }
}

impl From<NetId> for Reference {
    fn from(id: NetId) -> Self {
        Self(Target::Net(id))
    }
}

impl MapEntities for Reference {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Target::Bevy(entity) = &mut self.0 {
            *entity = mapper.get_mapped(*entity);
        }
    }
}

impl Net for Reference {
    const NULLABLE: bool = true;

    fn shape(hints: Hints) -> Shape {
        NetId::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        self.id().encode(hints, out)
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        NetId::decode(hints, input).map(Self::from)
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut NetId)) {
        let mut id = self.id();
        VISITED.set(Some(self.0));
        visit(&mut id);
        self.0 = match VISITED.take() {
            Some(Target::Bevy(entity)) => Target::Bevy(entity),
            _ => Target::Net(id),
        };
    }
}

/// Makes each [`Reference`] to a Bevy entity one to its id, or to nothing.
#[inline]
pub(crate) fn to_ids(value: &mut impl Net, mut id_of: impl FnMut(Entity) -> Option<NetId>) {
    value.visit_references(&mut |id| {
        if let Some(Target::Bevy(entity)) = VISITED.take() {
            *id = id_of(entity).unwrap_or(NetId::NONE);
        }
    });
}

/// Makes each [`Reference`] to an id one to its Bevy entity, if it has one. Plain ids stay.
#[inline]
pub(crate) fn to_entities(
    value: &mut impl Net,
    mut entity_of: impl FnMut(NetId) -> Option<Entity>,
) {
    value.visit_references(&mut |&mut id| {
        if VISITED.get().is_some() && !id.is_none() {
            VISITED.set(entity_of(id).map(Target::Bevy));
        }
    });
}
