//! The server's side: copies a flecs world into an Authority's.

use std::{cell::RefCell, fmt};

use flecs_ecs::prelude::*;
use revenant::{Authority, Entity as Id, Game};

use crate::{
    Error,
    bridge::{Bridge, check_immediate, is_immediate},
    capture::{Capture, Compare, Pass},
    error::FirstError,
    ids::{Holder, LOCAL_IDS_FIRST, Versions, from_flecs, to_flecs},
    references::Drafts,
    tags::Networked,
};

/// Publishes a flecs world, in which the game runs, through an [`Authority`].
///
/// It finds changes in three ways, and sends nothing for a value that is equal:
///
/// - It compares every value of `Frequent`, `Sparse` and `DontFragment` components, of pairs with data and of
///   singletons. That costs one comparison for each value in each `publish`.
/// - For other data and for names, it uses flecs' change detection, and then compares the values of changed tables.
///   That costs a check for each table. It misses a write through `get::<&mut T>`, unless you call `modified`.
/// - Observers report tags, other pairs, removals and parents. Those cost nothing until they change.
pub struct Publisher {
    // It holds queries, which must go before the world does.
    capture: Capture,
    /// Ids that `spawn` passed over, whose placeholders are due for the next version.
    skipped: RefCell<Vec<Id>>,
    bridge: Bridge,
}

impl Publisher {
    /// Bridges `world`, whose own new entities get indexes from [`LOCAL_IDS_FIRST`] up.
    pub fn new<G: Game>(world: &World, authority: &mut Authority<G>) -> Result<Self, Error> {
        let bridge = Bridge::new(world, authority.world_mut(), Versions::Next)?;
        bridge.singletons.spawn_holder(authority.world_mut())?;
        let capture = Capture::new(&bridge, world.component_id::<Networked>(), Compare::Changed);
        Ok(Self { capture, skipped: RefCell::default(), bridge })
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
        let dead = self.sort_out_lost(net);
        let pass =
            &mut Pass { bridge: &self.bridge, net, drafts: &Drafts::new(), errors: &mut errors };
        // Children that have moved out must not go down with their old parent.
        self.capture.parents(pass, |_| false);
        dead.into_iter().for_each(|id| _ = pass.net.despawn(id));
        self.capture.values(pass, |_, _| false);
        self.advance_placeholders();
        errors.finish()
    }

    /// Returns the entities that were deleted. One that was only cleared stays published.
    fn sort_out_lost(&self, net: &revenant::World) -> Vec<Id> {
        let mut lost = self.bridge.guard.take_lost();
        lost.retain(|&id| {
            let is_alive = self.bridge.world.is_alive(to_flecs(id));
            if is_alive && net.is_alive(id) {
                self.bridge.reclaim(id);
                self.capture.note_whole(id);
            }
            !is_alive
        });
        lost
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
}

impl fmt::Debug for Publisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Publisher")
            .field("components", &self.bridge.kinds.len())
            .finish_non_exhaustive()
    }
}
