//! What all types that are described at run time share: they cross as packed bytes.

use std::sync::Arc;

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Redraw, RuntimeType, WorldError, schema::Shape};

use super::{Copier, Follow, Kind, Source, Unfinished, Writes, name};
use crate::{
    Error,
    hints::{ControllerOnly, Frequent},
    references::{Drafts, outgoing},
};

/// How flecs holds the values of such a type.
pub(super) trait Packing: Send + Sync + 'static {
    /// The entity's value, with each reference as `refer` gives it.
    fn pack(&self, entity: EntityView<'_>, refer: &dyn Fn(Entity) -> Id) -> Option<Vec<u8>>;
    /// Gives the entity a value that Revenant has checked, or takes its value away.
    fn unpack(&self, entity: EntityView<'_>, packed: Option<&[u8]>) -> Result<(), Unfinished>;
}

/// A type's description, and how it is sent.
#[derive(Clone)]
pub(crate) struct Runtime {
    pub(crate) described: RuntimeType,
    is_frequent: bool,
    is_controller_only: bool,
}

impl Runtime {
    /// A tag that everyone is sent.
    pub(crate) fn tag(name: &str) -> Self {
        let described = RuntimeType::new(Shape::record(name, [])).expect("a tag has a packed form");
        Self { described, is_frequent: false, is_controller_only: false }
    }

    /// The type of this shape, as the tags on `entity` have it sent.
    pub(super) fn of(entity: EntityView<'_>, shape: Shape) -> Result<Self, Error> {
        let is_frequent = entity.has(Frequent::id());
        let mut described = RuntimeType::new(shape);
        if is_frequent {
            described = described.and_then(RuntimeType::frequent);
        }
        let described = described.map_err(|problem| unsendable(entity, problem))?;
        Ok(Self { described, is_frequent, is_controller_only: entity.has(ControllerOnly::id()) })
    }

    pub(super) fn into_kind(
        self,
        entity: EntityView<'_>,
        term: u64,
        writes: Writes,
        packing: impl Packing,
    ) -> Kind {
        Kind {
            entity: entity.id(),
            term,
            writes,
            copier: Arc::new(Packed { runtime: self, packing }),
        }
    }

    pub(crate) fn register(&self, net: &mut revenant::World) -> Result<(), WorldError> {
        let entry = net.runtime_component(&self.described)?;
        if self.is_controller_only {
            entry.add::<revenant::ControllerOnly>()?;
        } else if !entry.has::<revenant::ControllerOnly>() {
            entry.add::<revenant::Replicated>()?;
        }
        Ok(())
    }

    pub(crate) fn is_sent(&self, net: &mut revenant::World) -> bool {
        net.runtime_component(&self.described).is_ok_and(|entry| {
            entry.has::<revenant::Replicated>() || entry.has::<revenant::ControllerOnly>()
        })
    }
}

pub(super) fn unsendable(component: EntityView<'_>, problem: impl ToString) -> Error {
    Error::Reflection { component: name(component), problem: problem.to_string() }
}

/// The name that both sides know a type by.
pub(super) fn wire_name(component: EntityView<'_>) -> Result<String, Error> {
    component.get_name().ok_or_else(|| unsendable(component, "it has no name to be known by"))
}

struct Packed<P> {
    runtime: Runtime,
    packing: P,
}

impl<P: Packing> Copier for Packed<P> {
    fn register(&self, net: &mut revenant::World) -> Result<(), WorldError> {
        self.runtime.register(net)
    }

    fn is_sent(&self, net: &mut revenant::World) -> bool {
        self.runtime.is_sent(net)
    }

    fn publish(
        &self,
        from: EntityView<'_>,
        id: Id,
        net: &mut revenant::World,
        drafts: &Drafts,
    ) -> Result<(), Error> {
        let (world, described) = (from.world(), &self.runtime.described);
        let packed = self.packing.pack(from, &|target| outgoing(&world, net, drafts, target));
        if net.packed(described).get(id).as_deref() == packed.as_deref() {
            return Ok(());
        }
        let mut column = net.packed_mut(described)?;
        let Some(packed) = packed else {
            column.remove(id);
            return Ok(());
        };
        match column.insert(id, &packed) {
            // An entity that the Authority has despawned by itself is passed over.
            Ok(()) | Err(WorldError::NoSuchEntity(_)) => Ok(()),
            Err(source) => Err(Error::Value { entity: id, source }),
        }
    }

    fn describe(
        &self,
        draft: EntityView<'_>,
        net: &revenant::World,
        drafts: &Drafts,
    ) -> Option<(u16, Vec<u8>)> {
        let refer = |target| outgoing(&draft.world(), net, drafts, target);
        Some((self.runtime.described.kind(), self.packing.pack(draft, &refer)?))
    }

    fn write(&self, source: Source<'_>, id: Id, to: EntityView<'_>) -> Result<(), Unfinished> {
        let described = &self.runtime.described;
        match source {
            Source::View(view) => {
                let packed = view.get_packed(id, described);
                self.packing.unpack(to, packed.as_ref().map(AsRef::as_ref))
            }
            Source::World(net) => self.packing.unpack(to, net.packed(described).get(id).as_deref()),
        }
    }

    fn follower(&self) -> Follow {
        let Runtime { described, is_frequent, .. } = self.runtime.clone();
        let mut redraw = Redraw::<RuntimeType>::default();
        Box::new(move |view, _, due| {
            due.extend(redraw.due_packed(view, &described));
            // Every frequent value is put back, whatever the game has done to it.
            if is_frequent {
                due.extend(view.iter_packed(&described).map(|(id, _)| id));
            }
        })
    }

    fn take_stale(&self, net: &mut revenant::World, stale: &mut Vec<Id>) {
        let column = net.packed_mut(&self.runtime.described);
        column.expect("the bridge has found it to be sent").take_stale(stale);
    }

    fn forget_stale(&self, net: &mut revenant::World) {
        let column = net.packed_mut(&self.runtime.described);
        column.expect("the bridge has found it to be sent").forget_stale();
    }
}
