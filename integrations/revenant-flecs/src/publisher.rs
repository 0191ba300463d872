//! The server's side: copies a flecs world into an Authority's.

use std::{cell::RefCell, fmt, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::{Authority, ChildOf, Entity as Id, Game};

use crate::{
    Error,
    bridge::{Bridge, check_immediate, is_immediate},
    error::FirstError,
    hierarchy::networked_parent,
    ids::{Holder, LOCAL_IDS_FIRST, Versions, from_flecs, networked, to_flecs, watch},
    kind::{Kind, Scan},
    tags::{Borrowed, Networked},
};

/// The networked entities that an observer has seen since the last `publish`.
type Touched = Rc<RefCell<Vec<Id>>>;

/// Publishes a flecs world, in which the game runs, through an [`Authority`].
pub struct Publisher {
    // The scans hold queries, which must go before the world does.
    scans: Vec<Scan>,
    /// For each type, who has lost it, or gained it if it is a tag.
    touched: Vec<(Kind, Touched)>,
    reparented: Touched,
    /// Ids that `spawn` passed over, whose placeholders are due for the next version.
    skipped: RefCell<Vec<Id>>,
    bridge: Bridge,
}

impl Publisher {
    /// Bridges `world`, whose own new entities get indexes from [`LOCAL_IDS_FIRST`] up.
    pub fn new<G: Game>(world: &World, authority: &mut Authority<G>) -> Result<Self, Error> {
        let bridge = Bridge::new(world, authority.world_mut(), Versions::Next)?;
        let root = bridge.guard.root();
        let (mut scans, mut touched) = (Vec::new(), Vec::new());
        for &(component, kind) in &bridge.kinds {
            let list = Touched::default();
            watch::<flecs::OnRemove>(world, root, component, note_in(&list));
            match kind.0.scan(world) {
                Some(scan) => scans.push(scan),
                None => watch::<flecs::OnAdd>(world, root, component, note_in(&list)),
            }
            touched.push((kind, list));
        }
        let (reparented, any_parent) =
            (Touched::default(), (flecs::ChildOf::ID, flecs::Wildcard::ID));
        watch::<flecs::OnAdd>(world, root, any_parent, note_in(&reparented));
        watch::<flecs::OnRemove>(world, root, any_parent, note_in(&reparented));
        Ok(Self { scans, touched, reparented, skipped: RefCell::default(), bridge })
    }

    /// Makes a flecs entity that is published, with an id from the Authority's allocator. Change
    /// and delete it as any other. It can be called inside a system that runs on one thread.
    pub fn spawn<G: Game>(&self, authority: &mut Authority<G>) -> Result<EntityView<'_>, Error> {
        let (world, net) = (&self.bridge.world, authority.world_mut());
        if world.is_currently_multithreaded() {
            return Err(Error::Deferred("spawn"));
        }
        loop {
            let id = net.spawn(())?;
            if id.index() >= LOCAL_IDS_FIRST {
                net.despawn(id);
                return Err(Error::IdTooLarge(id));
            }
            let is_free = match self.bridge.guard.holder(id.index()) {
                Holder::Nothing => true,
                Holder::Placeholder(placeholder) => {
                    let version = from_flecs(placeholder).version();
                    version == id.version() || (version < id.version() && is_immediate(world))
                }
                Holder::Networked(_) | Holder::Local(_) => false,
            };
            if is_free {
                return Ok(self.bridge.guard.occupy(id));
            }
            // The index now rests, so the loop ends with a free one or a full range.
            net.despawn(id);
            self.skipped.borrow_mut().push(id);
        }
    }

    /// Copies what has changed in flecs. Call it after `progress` and before the Authority's
    /// update. It copies all that it can, and returns the first error.
    pub fn publish<G: Game>(&mut self, authority: &mut Authority<G>) -> Result<(), Error> {
        check_immediate(&self.bridge.world, "publish")?;
        let (net, mut errors) = (authority.world_mut(), FirstError::default());
        errors.note(self.bridge.check_tags());
        let dead = self.sort_out_lost(net, &mut errors);
        // Children that have moved out must not go down with their old parent.
        self.publish_parents(net, &mut errors);
        dead.into_iter().for_each(|id| _ = net.despawn(id));
        for (kind, touched) in &self.touched {
            for entity in self.take(touched) {
                errors.note(kind.0.publish(entity, net));
            }
        }
        self.scans.iter().for_each(|scan| scan(net, &mut errors));
        self.advance_placeholders();
        errors.finish()
    }

    /// Returns the entities that were deleted. One that was only cleared stays published.
    fn sort_out_lost(&self, net: &mut revenant::World, errors: &mut FirstError) -> Vec<Id> {
        let mut lost = self.bridge.guard.take_lost();
        lost.retain(|&id| {
            let is_alive = self.bridge.world.is_alive(to_flecs(id));
            if is_alive && net.is_alive(id) {
                let entity = self.bridge.world.entity_from_id(to_flecs(id));
                entity.add(Networked::id()).remove(Borrowed::id());
                self.touched.iter().for_each(|(kind, _)| errors.note(kind.0.publish(entity, net)));
                self.reparented.borrow_mut().push(id);
            }
            !is_alive
        });
        lost
    }

    fn publish_parents(&self, net: &mut revenant::World, errors: &mut FirstError) {
        let children: Vec<_> = self.take(&self.reparented).collect();
        // Parent and child may have swapped places, which is a cycle until both have moved.
        children.iter().for_each(|&child| _ = net.remove::<ChildOf>(from_flecs(child)));
        for child in children {
            let (id, parent) = (from_flecs(child), networked_parent(child).map(from_flecs));
            if let Some(parent) = parent.filter(|&parent| net.is_alive(parent) && net.is_alive(id))
            {
                errors.note(net.set_parent(id, parent).map_err(Error::from));
            }
        }
    }

    fn advance_placeholders(&self) {
        for id in self.skipped.take() {
            let next = Id::new(id.index(), id.version().wrapping_add(1));
            if let Holder::Placeholder(placeholder) = self.bridge.guard.holder(id.index())
                && from_flecs(placeholder) < next
            {
                self.bridge.world.set_version(to_flecs(next));
            }
        }
    }

    fn take(&self, touched: &Touched) -> impl Iterator<Item = EntityView<'_>> {
        let mut ids = touched.take();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().filter_map(|id| networked(&self.bridge.world, id))
    }
}

fn note_in(touched: &Touched) -> impl FnMut(EntityView<'_>) + 'static {
    let touched = Rc::clone(touched);
    move |entity| {
        if entity.has(Networked::id()) {
            touched.borrow_mut().push(from_flecs(entity));
        }
    }
}

impl fmt::Debug for Publisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Publisher").field("components", &self.touched.len()).finish_non_exhaustive()
    }
}
