//! The record of the Authority's committed lives: each one's slot, death and audience.

use revenant::{
    Authority, ChildOf, ControlledBy, Entity, Frame, Game, NetHandle, Notice, OwnedBy, OwnerId,
    Phase, PredictedBy, PredictedByAll, Spawner,
};
use rustc_hash::FxHashMap;

use super::{Census, Violation, ensure};

const ONE_MEANING: &str = "no id or slot has two meanings";
const FINAL: &str = "a committed birth or death is final";
const BOUNDED: &str = "queues stay bounded";
const NO_LEAK: &str = "nothing has leaked";

/// For how many updates a life is remembered after its despawn was sent.
const MEMORY_UPDATES: u64 = 1 << 13;
/// An Owner is dropped at 16 MiB, which one send may overshoot.
const BACKLOG_BYTES_MAX: u64 = 32 << 20;
const DATAGRAMS_MAX: u64 = 1 << 14;

type Slot = (bool, NetHandle);

fn slot(entity: Entity, handle: NetHandle) -> Slot {
    (entity.is_construct(), handle)
}

/// What one Owner has been allowed to see of one entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sight {
    owner: OwnerId,
    visible: bool,
    /// How often the entity has gone out of view.
    pub(crate) exits: u32,
}

#[derive(Debug)]
pub(crate) struct Life {
    handle: NetHandle,
    /// The horizon when the birth had committed.
    pub(crate) born_before: Frame,
    /// The frame of its death, once that has committed.
    pub(crate) died: Option<Frame>,
    /// Whether an Owner may have had reason to predict its death.
    pub(crate) foreseeable: bool,
    sights: Vec<Sight>,
    /// The last update in which it had its slot.
    seen: u64,
}

impl Life {
    /// `None` if the Owner has never been allowed to see it.
    pub(crate) fn sight(&self, owner: OwnerId) -> Option<Sight> {
        self.sights.iter().find(|sight| sight.owner == owner).copied()
    }

    /// If the entity has come into view, returns whether it has been there before.
    fn note_visible(&mut self, owner: OwnerId, visible: bool) -> Option<bool> {
        match self.sights.iter_mut().find(|sight| sight.owner == owner) {
            Some(sight) => {
                sight.exits += u32::from(sight.visible && !visible);
                (!std::mem::replace(&mut sight.visible, visible) && visible).then_some(true)
            }
            None => {
                self.sights.extend(visible.then_some(Sight { owner, visible, exits: 0 }));
                visible.then_some(false)
            }
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Lives {
    /// Set for a game in which an Owner's `step` despawns only what `spawn_for` made.
    pub(crate) only_spawns_die_predicted: bool,
    lives: FxHashMap<Entity, Life>,
    occupants: FxHashMap<Slot, Entity>,
    /// By index, the highest version whose death has committed.
    buried: FxHashMap<u32, u16>,
    /// The most slots that were in use at once, and one past the highest handle given.
    slots_peak: usize,
    pub(crate) handles_end: u32,
    /// How often an entity has returned to view, and has come into view tentatively dead.
    pub(crate) returns: u64,
    pub(crate) dying_entries: u64,
    horizon: Frame,
    updates: u64,
    owners: Vec<OwnerId>,
}

impl Lives {
    /// The record of an entity whose birth has committed.
    pub(crate) fn get(&self, entity: Entity) -> Option<&Life> {
        self.lives.get(&entity)
    }

    /// Whether another entity has the slot that this one had.
    pub(crate) fn has_successor(&self, entity: Entity) -> bool {
        let occupant = self.get(entity).and_then(|l| self.occupants.get(&slot(entity, l.handle)));
        occupant.is_some_and(|&occupant| occupant != entity)
    }

    /// Takes in an update of the Authority, which must report its phases.
    pub(crate) fn check<G: Game>(
        &mut self,
        authority: &Authority<G>,
        census: &mut Census,
    ) -> Result<(), Violation> {
        let (horizon, present) = (authority.horizon(), authority.present());
        let before = std::mem::replace(&mut self.horizon, horizon);
        ensure!(
            (before..=present).contains(&horizon),
            FINAL,
            "the horizon went from {before} to {horizon}, with the present at {present}"
        );
        self.updates += 1;
        self.owners.clear();
        self.owners.extend(authority.owners());

        for &entity in census.of(authority.world()) {
            self.check_living(authority, entity)?;
        }
        for (_, entity) in authority.tentative_deaths() {
            self.dying_entries += self.check_living(authority, entity)?;
        }
        let mut freed = Vec::new();
        for notice in authority.notices() {
            if let Notice::Despawn { entity, handle: Some(handle), died, phase, .. } = notice
                && phase != Phase::Tentative
            {
                ensure!(died < horizon, FINAL, "{entity} is {phase:?} from open frame {died}");
                self.occupy(entity, handle)?.died = Some(died);
                self.buried.insert(entity.index(), entity.version());
                freed.extend((phase == Phase::Sent).then_some(slot(entity, handle)));
            }
        }
        self.check_slots(&freed, authority.stats().slots_in_use)?;
        if self.updates.is_multiple_of(MEMORY_UPDATES / 8) {
            let updates = self.updates;
            self.lives.retain(|_, life| updates - life.seen < MEMORY_UPDATES);
        }
        self.check_queues(authority)
    }

    /// Checks an entity that is alive, or only tentatively dead. Returns for how many Owners it
    /// has come into view.
    fn check_living<G: Game>(
        &mut self,
        authority: &Authority<G>,
        entity: Entity,
    ) -> Result<u64, Violation> {
        let Some(handle) = authority.handle(entity) else {
            ensure!(self.get(entity).is_none(), FINAL, "{entity} is there, and has lost its slot");
            return Ok(0);
        };
        let (world, owners) = (authority.world(), std::mem::take(&mut self.owners));
        let only_spawns = self.only_spawns_die_predicted;
        let life = self.occupy(entity, handle)?;
        ensure!(life.died.is_none(), FINAL, "{entity} lives after its death has committed");
        // A child dies with its parent, which may be such a spawn.
        life.foreseeable |= world.layout().is_some_and(|l| l.spawner(entity) != Spawner::Authority)
            || world.resident(entity).is_some_and(|held| {
                (!only_spawns || held.get::<ChildOf>().is_some())
                    && (held.get::<ControlledBy>().is_some()
                        || held.get::<OwnedBy>().is_some()
                        || held.get::<PredictedBy>().is_some()
                        || held.get::<PredictedByAll>().is_some())
            });
        let entered =
            owners.iter().filter_map(|&id| life.note_visible(id, authority.is_visible(id, entity)));
        let (entries, returns) =
            entered.fold((0, 0), |(e, r), again| (e + 1, r + u64::from(again)));
        (self.owners, self.returns) = (owners, self.returns + returns);
        Ok(entries)
    }

    fn occupy(&mut self, entity: Entity, handle: NetHandle) -> Result<&mut Life, Violation> {
        if !self.lives.contains_key(&entity) {
            let last = self.buried.get(&entity.index());
            ensure!(last < Some(&entity.version()), ONE_MEANING, "{entity} is born a second time");
            let other = self.occupants.insert(slot(entity, handle), entity);
            ensure!(other.is_none(), ONE_MEANING, "{entity} gets the {handle} of {other:?}");
            self.handles_end = self.handles_end.max(handle.number() + 1);
        }
        let life = self.lives.entry(entity).or_insert_with(|| Life {
            handle,
            born_before: self.horizon,
            died: None,
            foreseeable: false,
            sights: Vec::new(),
            seen: 0,
        });
        ensure!(life.handle == handle, ONE_MEANING, "{entity} has {} and {handle}", life.handle);
        life.seen = self.updates;
        Ok(life)
    }

    fn check_slots(&mut self, freed: &[Slot], in_use: u64) -> Result<(), Violation> {
        self.slots_peak = self.slots_peak.max(self.occupants.len());
        let (end, peak) = (self.handles_end, self.slots_peak);
        ensure!(end as usize <= peak, BOUNDED, "{end} slots exist, and {peak} were ever needed");
        for slot in freed {
            self.occupants.remove(slot);
        }
        for entity in self.occupants.values() {
            let accounted = |life: &Life| life.seen == self.updates || life.died.is_some();
            let accounted = self.get(*entity).is_some_and(accounted);
            ensure!(accounted, FINAL, "{entity} had a slot, and is gone with no committed death");
        }
        let known = self.occupants.len() as u64;
        ensure!(
            in_use == known,
            NO_LEAK,
            "{in_use} slots are in use, and {known} entities and Constructs have one"
        );
        Ok(())
    }

    fn check_queues<G: Game>(&self, authority: &Authority<G>) -> Result<(), Violation> {
        for &owner in &self.owners {
            let Some(stats) = authority.owner_stats(owner) else { continue };
            let bounded = stats.backlog_bytes <= BACKLOG_BYTES_MAX
                && stats.datagrams_in_flight <= DATAGRAMS_MAX
                && stats.entities + stats.spawns_deferred <= self.occupants.len() as u64;
            ensure!(bounded, BOUNDED, "{owner} has {stats:?}");
        }
        Ok(())
    }

    /// In a match at rest, exactly the living have slots.
    pub(crate) fn check_rest<G: Game>(
        &self,
        authority: &Authority<G>,
        census: &mut Census,
    ) -> Result<(), Violation> {
        let dying = authority.tentative_deaths().next();
        ensure!(dying.is_none(), NO_LEAK, "the death {dying:?} has not committed");
        let (alive, slots) = (census.of(authority.world()).len(), self.occupants.len());
        ensure!(alive == slots, NO_LEAK, "{alive} are alive, and {slots} have slots");
        Ok(())
    }
}
