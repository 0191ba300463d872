//! Which ids are alive, and which have died in frames that can still be rolled back.
//!
//! An entity that dies is *buried*: its life moves to a second column, and its values stay where
//! they are. It is *released*, and its values dropped, once the death is final.

use std::{collections::VecDeque, panic::Location};

use rustc_hash::FxHashSet;

use super::{
    coding::codec::Derived,
    coding::layers::{LayerRequest, LayerWriter},
    column::Column,
    journal::HistoryMode,
    paging::directory::Segments,
    paging::page::Page,
    paging::sparse::IndexSet,
};
use crate::{
    bits::{PAGE, offset_of},
    id::{Entity, Epoch, Frame},
    schema::{Component, ValueError},
};

/// One life of an index. A replay may give the same id to another birth, which `born` and `kind`
/// tell apart.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Life {
    pub(crate) version: u16,
    /// A hash of the component types that the entity was spawned with.
    pub(crate) kind: u16,
    /// The low half of the frame of birth.
    pub(crate) born: u32,
}

impl Life {
    pub(crate) fn is_born_in(self, frame: Frame) -> bool {
        self.born == frame.number() as u32
    }

    pub(crate) fn is_born_since(self, frame: Frame) -> bool {
        self.born.wrapping_sub(frame.number() as u32) as i32 >= 0
    }
}

/// The call in the game's source that spawned an entity, if a replay may run it again.
pub(crate) type Site = Option<&'static Location<'static>>;

pub(crate) struct Lives {
    /// Written only through `start`, `end` and `rewind`, which keep `confirmed` true.
    alive: Column<Life>,
    /// An entity that is known to be alive, for a caller who asks for one component after another.
    confirmed: Option<Entity>,
    /// The dead whose values are still in the columns.
    buried: Column<Life>,
    /// Births and deaths that have not committed, oldest first.
    births: VecDeque<(Epoch, Entity, Site)>,
    deaths: VecDeque<(Epoch, Entity)>,
    /// The deaths of the current epoch, from the first time that one is asked for.
    died_now: Option<FxHashSet<Entity>>,
}

/// Births and deaths that have become final, each with its frame, oldest first.
#[derive(Debug, Default)]
pub(crate) struct CommittedLives {
    pub(crate) births: Vec<(Frame, Entity)>,
    pub(crate) deaths: Vec<(Frame, Entity)>,
}

/// The lives of one page.
#[derive(Clone, Copy)]
pub(in crate::world) struct LifePage<'a>(&'a [Option<Life>; PAGE]);

impl LifePage<'_> {
    /// Whether an entity of this page is alive.
    #[inline(always)]
    pub(in crate::world) fn has(self, entity: Entity) -> bool {
        self.0[offset_of(entity.index())].is_some_and(|life| life.version == entity.version())
    }
}

impl Lives {
    pub(in crate::world) fn new() -> Self {
        Self {
            alive: Column::new(),
            confirmed: None,
            buried: Column::new(),
            births: VecDeque::new(),
            deaths: VecDeque::new(),
            died_now: None,
        }
    }

    pub(in crate::world) fn start(&mut self, index: u32, life: Life) {
        self.confirmed = None;
        self.alive.put(index, life);
    }

    pub(in crate::world) fn end(&mut self, index: u32) -> Option<Life> {
        self.confirmed = None;
        self.alive.remove(index)
    }

    /// Ends a life, and keeps it as the holder of its index. It does nothing to the dead.
    pub(in crate::world) fn bury(&mut self, entity: Entity) {
        if let Some(life) = self.life(entity) {
            self.end(entity.index());
            self.buried.put(entity.index(), life);
        }
    }

    /// Makes an index alive, in place of any life that is buried there.
    pub(in crate::world) fn start_over_buried(&mut self, index: u32, life: Life) {
        self.buried.remove(index);
        self.start(index, life);
    }

    /// Takes the holder off an index, in a way that a rewind undoes. Returns whether it had one.
    pub(in crate::world) fn vacate(&mut self, index: u32) -> bool {
        let was_buried = self.buried.remove(index).is_some();
        let was_alive = self.end(index).is_some();
        was_buried || was_alive
    }

    /// Forgets a buried entity for good. Returns whether it was buried.
    pub(in crate::world) fn release(&mut self, entity: Entity) -> bool {
        let life = self.buried.get(entity.index());
        let is_buried = life.is_some_and(|life| life.version == entity.version());
        if is_buried {
            self.buried.discard(entity.index());
        }
        is_buried
    }

    /// Lists a birth as tentative.
    pub(in crate::world) fn list_birth(&mut self, epoch: Epoch, entity: Entity, site: Site) {
        self.births.push_back((epoch, entity, site));
    }

    /// Lists these as the only tentative births.
    pub(in crate::world) fn relist_births(&mut self, epoch: Epoch, entities: &[Entity]) {
        self.births = entities.iter().map(|&entity| (epoch, entity, None)).collect();
    }

    /// Lists a death as tentative.
    pub(in crate::world) fn list_death(&mut self, epoch: Epoch, entity: Entity) {
        self.deaths.push_back((epoch, entity));
        if let Some(died_now) = &mut self.died_now {
            died_now.insert(entity);
        }
    }

    /// Whether `entity` has died in `epoch`, which is the current one.
    pub(in crate::world) fn has_died_in(&mut self, epoch: Epoch, entity: Entity) -> bool {
        let recent = self.deaths.iter().rev().take_while(|(at, _)| *at == epoch);
        self.died_now
            .get_or_insert_with(|| recent.map(|&(_, dead)| dead).collect())
            .contains(&entity)
    }

    /// The living, in id order.
    pub(in crate::world) fn living(&self) -> impl Iterator<Item = Entity> {
        self.alive.iter().map(|(index, life)| Entity::new(index, life.version))
    }

    /// The living in id order, and then the buried.
    pub(in crate::world) fn holders(&self) -> impl Iterator<Item = Entity> {
        let buried = self.buried.iter().map(|(index, life)| Entity::new(index, life.version));
        self.living().chain(buried)
    }

    /// The pages of the living and then those of the buried, each with a bit for every one.
    pub(in crate::world) fn held_pages(&self) -> impl Iterator<Item = (u32, u64)> {
        self.alive.masks().chain(self.buried.masks())
    }

    /// A bit for each index of a page that was alive as `frame` began.
    pub(crate) fn alive_at(&self, page: u32, frame: Frame) -> u64 {
        let mut alive: u64 = 0;
        self.alive.walk_back(page, frame..frame, |_, present, _| alive = present);
        alive
    }

    pub(in crate::world) fn write_layers(
        &self,
        request: &LayerRequest,
        out: &mut LayerWriter,
    ) -> Result<(), ValueError> {
        out.write_column(&Derived::CODEC, &self.alive, request)
    }

    /// The pages of the living, for a query to walk.
    pub(in crate::world) fn segments(&self) -> Segments<'_, Page<Life>> {
        self.alive.segments()
    }

    /// [`Lives::is_alive`], which remembers its last yes.
    #[inline(always)]
    pub(in crate::world) fn confirm(&mut self, entity: Entity) -> bool {
        if self.confirmed != Some(entity) {
            if !self.is_alive(entity) {
                return false;
            }
            self.confirmed = Some(entity);
        }
        true
    }

    #[inline(always)]
    pub(in crate::world) fn page(&self, page: u32) -> LifePage<'_> {
        LifePage(self.alive.values_of(page).unwrap_or(&[None; PAGE]))
    }

    #[inline(always)]
    pub(crate) fn life(&self, entity: Entity) -> Option<Life> {
        self.alive.get(entity.index()).copied().filter(|life| life.version == entity.version())
    }

    /// The life of `entity` as `epoch` began.
    pub(crate) fn life_at(&self, entity: Entity, epoch: Epoch) -> Option<Life> {
        let life = self.alive.get_at(entity.index(), epoch).copied();
        life.filter(|life| life.version == entity.version())
    }

    #[inline(always)]
    pub(crate) fn is_alive(&self, entity: Entity) -> bool {
        self.life(entity).is_some()
    }

    pub(crate) fn entity_at(&self, index: u32) -> Option<Entity> {
        self.alive.get(index).map(|life| Entity::new(index, life.version))
    }

    /// The entity whose values are at `index`, alive or buried.
    pub(crate) fn holder(&self, index: u32) -> Option<Entity> {
        let life = self.alive.get(index).or_else(|| self.buried.get(index))?;
        Some(Entity::new(index, life.version))
    }

    /// The life of an entity that is alive or buried.
    pub(crate) fn held_life(&self, entity: Entity) -> Option<Life> {
        let life = self.alive.get(entity.index()).or_else(|| self.buried.get(entity.index()));
        life.copied().filter(|life| life.version == entity.version())
    }

    /// The deaths that a rollback could still undo, oldest first.
    pub(crate) fn tentative_deaths(&self) -> impl Iterator<Item = (Epoch, Entity)> {
        self.deaths.iter().copied()
    }

    /// The births that a rollback could still undo, newest first.
    pub(crate) fn tentative_births(&self) -> impl Iterator<Item = (Epoch, Entity)> {
        self.births.iter().rev().map(|&(at, entity, _)| (at, entity))
    }

    /// The tentative births of one epoch, oldest first.
    pub(in crate::world) fn births_in(&self, epoch: Epoch) -> impl Iterator<Item = (Entity, Site)> {
        let since = self.births.range(self.births.partition_point(|(at, ..)| *at < epoch)..);
        since.take_while(move |(at, ..)| *at == epoch).map(|&(_, entity, site)| (entity, site))
    }

    /// The entity that was alive at `index` as `epoch` began.
    pub(crate) fn entity_then(&self, index: u32, epoch: Epoch) -> Option<Entity> {
        self.alive.get_at(index, epoch).map(|life| Entity::new(index, life.version))
    }

    /// Moves the births and deaths from before `epoch` into `committed`, in place of what it had.
    pub(crate) fn commit_before(&mut self, epoch: Epoch, committed: &mut CommittedLives) {
        committed.births.clear();
        while let Some((at, entity, _)) = self.births.pop_front_if(|(at, ..)| *at < epoch) {
            committed.births.push((at.frame(), entity));
        }
        committed.deaths.clear();
        while let Some((at, entity)) = self.deaths.pop_front_if(|(at, _)| *at < epoch) {
            committed.deaths.push((at.frame(), entity));
        }
    }

    /// The indexes at which a life has begun or ended since the last call.
    pub(in crate::world) fn take_stale(&mut self) -> IndexSet {
        self.alive.take_stale()
    }

    /// Has the next [`Lives::take_stale`] give an index, though its life is the same.
    pub(in crate::world) fn make_stale(&mut self, index: u32) {
        self.alive.make_stale(index);
    }

    pub(in crate::world) fn flush(&mut self) {
        self.alive.flush();
        self.buried.flush();
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        self.alive.forget_before(epoch);
        self.buried.forget_before(epoch);
    }

    pub(in crate::world) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        self.died_now = None;
        self.alive.begin(epoch, mode);
        self.buried.begin(epoch, mode);
    }

    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        self.confirmed = None;
        self.alive.rewind(epoch);
        self.buried.rewind(epoch);
        while self.births.pop_back_if(|(at, ..)| *at >= epoch).is_some() {}
        while self.deaths.pop_back_if(|(at, _)| *at >= epoch).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHIP: Entity = Entity::new(5000, 3);

    fn epoch(frame: u64) -> Epoch {
        Epoch::step(Frame::new(frame))
    }

    /// The ship is born in frame 1 and dies in frame 2.
    fn with_dead_ship() -> Lives {
        let mut lives = Lives::new();
        lives.begin(epoch(1), HistoryMode::Values);
        lives.start(SHIP.index(), Life { version: SHIP.version(), kind: 0, born: 1 });
        lives.list_birth(epoch(1), SHIP, None);
        lives.begin(epoch(2), HistoryMode::Values);
        lives.bury(SHIP);
        lives.list_death(epoch(2), SHIP);
        lives
    }

    #[test]
    fn a_buried_entity_holds_its_index_until_it_is_released() {
        let mut lives = with_dead_ship();

        assert!(!lives.is_alive(SHIP));
        assert!(!lives.release(Entity::new(SHIP.index(), 2)));
        assert_eq!(lives.holder(SHIP.index()), Some(SHIP));
        assert!(lives.release(SHIP));
        assert_eq!(lives.holder(SHIP.index()), None);
    }

    #[test]
    fn a_rewind_revives_the_dead_and_then_undoes_the_birth() {
        let mut lives = with_dead_ship();

        lives.rewind(epoch(2));
        assert!(lives.confirm(SHIP));
        assert_eq!(lives.tentative_deaths().count(), 0);
        lives.rewind(epoch(1));
        assert!(!lives.confirm(SHIP));
        assert_eq!(lives.tentative_births().count(), 0);
    }

    #[test]
    fn a_commit_takes_only_what_came_before_it() {
        let mut lives = with_dead_ship();
        let mut committed = CommittedLives::default();

        lives.commit_before(epoch(2), &mut committed);

        assert_eq!(committed.births, [(Frame::new(1), SHIP)]);
        assert_eq!(committed.deaths, []);
        assert_eq!(lives.tentative_deaths().collect::<Vec<_>>(), [(epoch(2), SHIP)]);
    }
}
