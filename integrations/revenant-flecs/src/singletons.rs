//! Replicated singletons. flecs keeps each on its component's entity, and Revenant keeps them all on
//! one holder, which has no flecs entity.

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, View};

use crate::{
    Error,
    error::FirstError,
    kind::{Kind, Runtime, Source, Unfinished},
    references::Drafts,
};

pub(crate) struct Singletons {
    kinds: Vec<Kind>,
    /// The holder's tag, if the match sends it.
    tag: Option<Runtime>,
}

pub(crate) fn holder_tag() -> Runtime {
    Runtime::tag("flecs::Singletons")
}

pub(crate) fn is_singleton(world: &World, kind: &Kind) -> bool {
    world.entity_from_id(kind.entity).has(flecs::Singleton::ID)
}

impl Singletons {
    pub(crate) fn new(kinds: Vec<Kind>, net: &mut revenant::World) -> Self {
        let tag = Some(holder_tag()).filter(|tag| !kinds.is_empty() && tag.is_sent(net));
        Self { kinds, tag }
    }

    /// The holder in Revenant's world.
    pub(crate) fn holder(&self, net: &revenant::World) -> Option<Id> {
        net.packed(&self.tag.as_ref()?.described).next_after(Id::NONE)
    }

    /// The holder in an Owner's view.
    pub(crate) fn shown_holder(&self, view: View<'_>) -> Option<Id> {
        view.iter_packed(&self.tag.as_ref()?.described).next().map(|(holder, _)| holder)
    }

    /// On the Authority, spawns the holder unless there is one.
    pub(crate) fn spawn_holder(&self, net: &mut revenant::World) -> Result<(), Error> {
        if let Some(tag) = self.tag.as_ref().filter(|_| self.holder(net).is_none()) {
            net.spawn_packed(&[(&tag.described, &[])])?;
        }
        Ok(())
    }

    /// Compares each singleton with the holder's, if this side may change those.
    pub(crate) fn publish(
        &self,
        world: &World,
        net: &mut revenant::World,
        drafts: &Drafts,
        errors: &mut FirstError,
    ) {
        let Some(holder) = self.holder(net).filter(|&holder| net.is_simulated(holder)) else {
            return;
        };
        for kind in &self.kinds {
            errors.note(kind.copier.publish(
                world.entity_from_id(kind.entity),
                holder,
                net,
                drafts,
            ));
        }
    }

    /// Gives flecs the singletons that Revenant's world has changed.
    pub(crate) fn restore(
        &self,
        world: &World,
        net: &mut revenant::World,
        errors: &mut FirstError,
    ) {
        let Some(holder) = self.holder(net) else { return };
        for kind in &self.kinds {
            let mut stale = Vec::new();
            kind.copier.take_stale(net, &mut stale);
            if stale.contains(&holder) {
                write(world, kind, Source::World(net), holder, errors);
            }
        }
    }

    /// Gives flecs each singleton as the view has it.
    pub(crate) fn mirror(&self, world: &World, view: View<'_>, errors: &mut FirstError) {
        let Some(holder) = self.shown_holder(view) else { return };
        for kind in &self.kinds {
            write(world, kind, Source::View(view), holder, errors);
        }
    }
}

fn write(world: &World, kind: &Kind, source: Source<'_>, holder: Id, errors: &mut FirstError) {
    let written = kind.copier.write(source, holder, world.entity_from_id(kind.entity));
    if let Err(Unfinished::Refused(error)) = written {
        errors.note(Err(error));
    }
}
