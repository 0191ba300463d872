//! What a game has declared about the state that has no column with an encoding.

use std::{
    any::{Any, TypeId},
    sync::Arc,
};

use super::storage::{CopiedResource, ResourceEdit, Resources};
use crate::{
    bits::DecodeError,
    id::Epoch,
    schema::{Hints, Net, Shape, ValueError, from_bytes, to_bytes},
};

type ReadEdit = fn(Option<&[u8]>) -> Result<Box<dyn ResourceEdit>, DecodeError>;

/// A type of resource that is saved.
pub(crate) struct SavedResource {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(super) type_id: TypeId,
    pub(super) get_at: fn(&Resources, Epoch) -> Option<&dyn Any>,
    pub(super) encode: fn(&dyn Any) -> Result<Vec<u8>, ValueError>,
    /// Gives the change that sets it to the value with these bytes, or removes it.
    pub(super) read: ReadEdit,
}

impl SavedResource {
    pub(super) fn of<T: Net + Clone>() -> Self {
        let shape = T::shape(Hints::NONE);
        Self {
            name: shape.name(),
            shape,
            type_id: TypeId::of::<T>(),
            get_at: |resources, epoch| resources.get_at::<T>(epoch).map(|value| value as &dyn Any),
            encode: |value| to_bytes::<T>(value.downcast_ref().expect("it is filed by its type")),
            read: |bytes| Ok(Box::new(CopiedResource(bytes.map(from_bytes::<T>).transpose()?))),
        }
    }
}

/// `W` is the world, which this module does not know.
pub(super) struct Persistence<W> {
    pub(super) resources: Vec<SavedResource>,
    /// Each with the type that it rebuilds.
    pub(super) hooks: Vec<(TypeId, Hook<W>)>,
    /// The types and fields that older saves may have, and that are dropped.
    pub(super) retired: Vec<String>,
}

pub(super) type Hook<W> = Arc<dyn Fn(&mut W) + Send + Sync>;

impl<W> Default for Persistence<W> {
    fn default() -> Self {
        Self { resources: Vec::new(), hooks: Vec::new(), retired: Vec::new() }
    }
}

impl<W> Persistence<W> {
    pub(super) fn resource(&self, type_id: TypeId) -> Option<&SavedResource> {
        self.resources.iter().find(|resource| resource.type_id == type_id)
    }

    pub(super) fn is_rebuilt(&self, type_id: TypeId) -> bool {
        self.hooks.iter().any(|(rebuilt, _)| *rebuilt == type_id)
    }
}
