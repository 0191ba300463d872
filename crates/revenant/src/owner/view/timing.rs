//! The time at which each Echo is shown: the view time, less the delays that its values need.
//!
//! One delay is declared, by the schema and the world. The other follows from a budget. When the
//! declared one changes, as for a crate that is put on a slow ship, it does so gradually.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    id::Entity,
    owner::replica::Replica,
    world::{ChildOf, EchoValues, World},
};

/// By how much of a frame in each frame a declared delay changes.
const SLEW: f64 = 0.25;

/// An entity whose declared delay is changing, or may be about to.
#[derive(Clone, Copy, Debug)]
struct Changing {
    declared: f64,
    /// How far the delay that is shown still is from that.
    excess: f64,
    /// The view time by which all that has arrived of it has been reached.
    until: f64,
}

#[derive(Debug, Default)]
pub(super) struct Delays {
    changing: FxHashMap<Entity, Changing>,
    /// The longest that any entity has declared.
    longest: f64,
    view_time: f64,
}

impl Delays {
    /// Brings the delays up to a new view time.
    pub(super) fn advance(&mut self, view_time: f64, replica: &mut Replica, world: &World) {
        let view_time = view_time.max(0.0);
        let before = std::mem::replace(&mut self.view_time, view_time);
        if !world.drawing.slow_types().can_delay() {
            return;
        }
        let changed: SmallVec<[Entity; 16]> = replica.take_delays_changed().collect();
        let until = replica.newest_frame().unwrap_or_default().number() as f64;
        for entity in changed {
            let declared = declared_delay(entity, before, replica, world);
            self.changing
                .entry(entity)
                .or_insert(Changing { declared, excess: 0.0, until })
                .until = until;
        }
        let most = (view_time - before).max(0.0) * SLEW;
        self.changing.retain(|&entity, changing| {
            let declared = declared_delay(entity, view_time, replica, world);
            let excess = changing.excess + changing.declared - declared;
            *changing =
                Changing { declared, excess: excess - excess.clamp(-most, most), ..*changing };
            self.longest = self.longest.max(declared);
            let is_over = changing.excess == 0.0 && view_time > changing.until;
            !is_over && replica.entities().row_of(entity).is_some()
        });
    }

    /// Notes the delay of an entity that may be new.
    #[inline]
    pub(super) fn note(&mut self, entity: Entity, replica: &Replica, world: &World) {
        if world.drawing.slow_types().can_delay() {
            self.longest =
                self.longest.max(values(replica, world).own_delay(entity, self.view_time));
        }
    }

    /// How many frames before the view time a value that is drawn can be from, without a budget.
    pub(super) fn reach(&self, replica: &Replica) -> f64 {
        2.0 * self.longest + replica.cadence().interval()
    }
}

#[inline]
fn values<'a>(replica: &'a Replica, world: &'a World) -> EchoValues<'a> {
    EchoValues { world, past: replica, cadence: replica.cadence() }
}

/// A parent that has died counts for as long as it may be shown.
fn is_echo(parent: Entity, world: &World) -> bool {
    world.lives.holder(parent.index()) == Some(parent) && !world.is_predicted_index(parent.index())
}

fn declared_delay(entity: Entity, view_time: f64, replica: &Replica, world: &World) -> f64 {
    values(replica, world).declared_delay(entity, view_time, |parent| is_echo(parent, world))
}

/// The Echoes of one update, and when each is shown.
#[derive(Clone, Copy)]
pub(super) struct EchoTimes<'a> {
    pub(super) view_time: f64,
    pub(super) delays: &'a Delays,
    pub(super) replica: &'a Replica,
    pub(super) world: &'a World,
}

impl<'a> EchoTimes<'a> {
    #[inline]
    pub(super) fn values(self) -> EchoValues<'a> {
        values(self.replica, self.world)
    }

    #[inline]
    pub(super) fn time_of(self, entity: Entity) -> f64 {
        let time = self.view_time - self.replica.turn_delay(entity);
        if self.world.drawing.slow_types().can_delay() {
            time - self.delay_of(entity)
        } else {
            time
        }
    }

    /// Whether an Echo has, or has had, anything that can give it a delay or a pace.
    pub(super) fn may_be_slow(self, entity: Entity) -> bool {
        let causes = self.world.drawing.slow_types().delaying_columns().map(Some);
        let mut causes = causes.chain([self.world.column_of::<ChildOf>()]);
        // A delay from an earlier stay in view may still be wearing off.
        self.delays.changing.contains_key(&entity)
            || causes.any(|column| self.replica.has_ever_had(entity, column))
    }

    /// The declared delay, as far as it has taken effect. A child follows its parent's as it changes.
    fn delay_of(self, entity: Entity) -> f64 {
        let lineage =
            self.values().lineage(entity, self.view_time, |parent| is_echo(parent, self.world));
        let lineage: SmallVec<[Entity; 8]> = lineage.collect();
        lineage.iter().rev().fold(0.0, |of_parent: f64, member| {
            let excess = self.delays.changing.get(member).map_or(0.0, |changing| changing.excess);
            of_parent.max(self.values().own_delay(*member, self.view_time)) + excess
        })
    }
}
