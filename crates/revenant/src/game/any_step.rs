//! The part of a [`Step`](super::Step) that does not depend on the game's types.

use std::{cell::Cell, fmt};

use super::{FrameContext, Lag, Random, ViewRules, seen::Screen};
use crate::{
    id::{Entity, Frame, OwnerId, RangeId},
    schema::{Component, Packed, RuntimeType},
    world::{Derived, Described, Drawn, EchoValues, History, Picture, Side, World},
};

/// All that a frame knows of one Owner, but its input.
pub(crate) struct Presence {
    /// `None` on another Owner, who has only this one's relayed inputs.
    pub(crate) range: Option<RangeId>,
    pub(crate) view_rules: ViewRules,
    pub(crate) lag: Lag,
    /// Whether the frame depends on `lag`, so that another lag calls for a replay.
    pub(crate) lag_read: Cell<bool>,
}

pub(super) trait Presences {
    fn of(&self, owner: OwnerId) -> Option<&Presence>;
}

/// A [`Step`](super::Step) of any game, for an [`Engine`](super::Engine) whose systems do not know the
/// game's type. [`Step::as_any`](super::Step::as_any) gives it, and its methods are those of the `Step`.
#[derive(Clone, Copy)]
pub struct AnyStep<'a> {
    context: &'a FrameContext<'a>,
    presences: &'a dyn Presences,
}

impl fmt::Debug for AnyStep<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStep").field("frame", &self.frame()).finish_non_exhaustive()
    }
}

impl<'a> AnyStep<'a> {
    pub(super) fn new(context: &'a FrameContext<'a>, presences: &'a dyn Presences) -> Self {
        Self { context, presences }
    }

    /// The frame being simulated.
    pub fn frame(self) -> Frame {
        self.context.frame
    }

    /// Whether this is the Authority's simulation and no prediction.
    pub fn is_authority(self) -> bool {
        self.context.side == Side::Authority
    }

    /// Whether this side draws the ids of what an Owner's input spawns: it is the Authority of an Owner who
    /// plays, or that Owner.
    pub fn spawns_for(self, owner: OwnerId) -> bool {
        self.presences.of(owner).is_some_and(|presence| presence.range.is_some())
    }

    /// Random numbers for an entity in this frame.
    pub fn random(self, entity: Entity) -> Random {
        Random::new(self.context.seed, self.context.frame, entity)
    }

    /// The time of the Echoes on an Owner's screen when it gave this frame's input, in frames.
    pub fn view_time(self, owner: OwnerId) -> f64 {
        let mut lag = Lag::default();
        if let Some(presence) = self.presences.of(owner) {
            presence.lag_read.set(true);
            lag = presence.lag;
        }
        lag.view_time(self.context.frame)
    }

    /// A living entity's component as an Owner [saw](super::Step::seen) it.
    pub fn seen<T: Component>(self, world: &World, owner: OwnerId, entity: Entity) -> Option<T> {
        if self.view_rules(owner) == ViewRules::FirstRelease {
            world.get::<T>(entity)?;
            return world.seen_at_first(&Derived::CODEC, entity, owner, || self.view_time(owner));
        }
        self.on_screen(world, owner, entity, |drawn| drawn.get())
    }

    /// The same as a [packed](RuntimeType) value.
    pub fn seen_packed(
        self,
        world: &World,
        owner: OwnerId,
        entity: Entity,
        described: &RuntimeType,
    ) -> Option<Vec<u8>> {
        let column = world.registry.described_to_read(described)?;
        let packed = if self.view_rules(owner) == ViewRules::FirstRelease
            && world.registry.info(column).is_packed()
        {
            world.packed(described).get(entity)?;
            world.seen_at_first(&Described::<Packed>::new(described), entity, owner, || {
                self.view_time(owner)
            })
        } else {
            self.on_screen(world, owner, entity, |drawn| drawn.get_packed(described))
        };
        packed.map(Packed::into_vec)
    }

    fn view_rules(self, owner: OwnerId) -> ViewRules {
        self.presences.of(owner).map_or(self.context.view_rules, |presence| presence.view_rules)
    }

    /// Reads something of an entity as an Owner's screen had it.
    fn on_screen<T>(
        self,
        world: &World,
        owner: OwnerId,
        entity: Entity,
        read: impl FnOnce(Drawn<'_>) -> Option<T>,
    ) -> Option<T> {
        let cadence = self.context.cadence;
        let history = History::new(world, cadence, self.context.frame);
        let echoes = EchoValues { world, past: self.context.received.unwrap_or(&history), cadence };
        let screen = Screen { echoes, owner, view_time: &|| self.view_time(owner) };
        read(Picture { echoes, viewer: &screen }.entity(entity)?)
    }
}
