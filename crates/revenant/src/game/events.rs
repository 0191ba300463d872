//! The events of one frame, each under a key that a replay gives it again.

use rustc_hash::FxHashMap;

use crate::{
    id::{Entity, Frame},
    world::{Payload, PayloadId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EventKey {
    pub(crate) frame: Frame,
    pub(crate) source: Entity,
    pub(crate) kind: PayloadId,
    /// How many events of this frame, source and type came before.
    pub(crate) ordinal: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) key: EventKey,
    pub(crate) payload: Payload,
}

#[derive(Debug, Default)]
pub(crate) struct Events {
    list: Vec<Event>,
    counts: FxHashMap<(Entity, PayloadId), u32>,
}

impl Events {
    pub(super) fn push(&mut self, frame: Frame, source: Entity, payload: Payload) {
        let count = self.counts.entry((source, payload.kind)).or_default();
        let key = EventKey { frame, source, kind: payload.kind, ordinal: *count };
        *count += 1;
        self.list.push(Event { key, payload });
    }

    /// Ends the frame.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Event> {
        self.counts.clear();
        self.list.drain(..)
    }
}
