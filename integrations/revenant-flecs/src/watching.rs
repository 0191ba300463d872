//! Finding the entities whose replicated state flecs may have changed.

use std::{cell::RefCell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::Entity as Id;

use crate::{
    bridge::Bridge,
    ids::{from_flecs, watch},
    kind::{Kind, Writes},
};

/// The entities that have gained or lost an id.
pub(crate) struct Touched(Rc<RefCell<Vec<Id>>>);

impl Touched {
    /// Watches the entities that have the tag `scope`.
    pub(crate) fn new(bridge: &Bridge, term: u64, scope: Entity) -> Self {
        let list = Rc::<RefCell<Vec<Id>>>::default();
        let note_in = |list: Rc<RefCell<Vec<Id>>>| {
            move |entity: EntityView<'_>| {
                if entity.has(scope) {
                    list.borrow_mut().push(from_flecs(entity));
                }
            }
        };
        let (world, root) = (&bridge.world, bridge.guard.root());
        watch::<flecs::OnAdd>(world, root, term, note_in(Rc::clone(&list)));
        watch::<flecs::OnRemove>(world, root, term, note_in(Rc::clone(&list)));
        Self(list)
    }

    /// The same for parents.
    pub(crate) fn reparented(bridge: &Bridge, scope: Entity) -> Self {
        Self::new(bridge, ecs_pair(flecs::ChildOf::ID, flecs::Wildcard::ID), scope)
    }

    pub(crate) fn note(&self, id: Id) {
        self.0.borrow_mut().push(id);
    }

    /// Those since the last call, in order.
    pub(crate) fn take(&self) -> Vec<Id> {
        let mut ids = self.0.take();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

/// The entities whose value of one kind may have been written.
pub(crate) struct Written {
    query: Query<()>,
    is_tracked: bool,
}

impl Written {
    /// Looks at the entities that have the tag `scope`. There is nothing to find for a tag.
    pub(crate) fn new(world: &World, kind: &Kind, writes: Writes, scope: Entity) -> Option<Self> {
        if writes == Writes::None {
            return None;
        }
        let mut query = world.query::<()>();
        query.with(kind.term).set_in().with(scope).query_flags(QueryFlags::MatchDisabled);
        let is_tracked = writes == Writes::Tracked;
        if is_tracked {
            query.detect_changes();
        } else {
            query.set_cached();
        }
        Some(Self { query: query.build(), is_tracked })
    }

    /// Appends those since the last call.
    pub(crate) fn find(&self, found: &mut Vec<Id>) {
        self.query.run(|mut table| {
            while table.next() {
                if !self.is_tracked || table.is_changed() {
                    found.extend((0..table.count()).map(|row| from_flecs(table.entity(row))));
                }
            }
        });
    }
}
