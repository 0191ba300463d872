//! The frame that is running on this thread, for commands and system parameters.
//!
//! A Bevy resource must own what it holds, and the frame is only lent. So it is lent on through a thread-local,
//! for as long as a schedule runs.

use std::cell::RefCell;

use bevy_ecs::entity::Entity;
use revenant::AnyStep;

use super::copying::{births::Births, values::Cross};
use crate::{EntityMap, NetId};

#[derive(Clone, Copy)]
pub(super) struct Running<'a> {
    pub(super) step: AnyStep<'a>,
    pub(super) net: &'a revenant::World,
    pub(super) map: &'a EntityMap,
    pub(super) components: &'a [Box<dyn Cross>],
    pub(super) births: &'a RefCell<Births>,
    /// The entities that the frame has despawned so far.
    pub(super) dying: &'a RefCell<Vec<Entity>>,
}

scoped_tls_hkt::scoped_thread_local!(static RUNNING: for<'a> Running<'a>);

impl Running<'_> {
    pub(super) fn during(self, run: impl FnOnce()) {
        RUNNING.set(self, run);
    }

    pub(super) fn living_id(self, entity: Entity) -> Option<NetId> {
        self.map.id(entity).filter(|&id| self.net.is_alive(id))
    }

    /// `None` outside the step's schedules.
    pub(super) fn with<R>(read: impl for<'a> FnOnce(Running<'a>) -> R) -> Option<R> {
        RUNNING.is_set().then(|| RUNNING.with(read))
    }
}
