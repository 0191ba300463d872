//! Which ids are alive, and which have died in frames that can still be rolled back.

use std::collections::VecDeque;

use super::{column::Column, erased::AnyColumn, journal::HistoryMode};
use crate::{
    bits::{PAGE, offset_of},
    id::{Entity, Epoch, Frame},
    schema::Component,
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

pub(crate) struct Lives {
    /// Written only through `start` and `end`.
    pub(in crate::world) alive: Column<Life>,
    /// An entity that is known to be alive, for a caller who asks for one component after another.
    confirmed: Option<Entity>,
    /// The dead whose values are still in the columns.
    pub(in crate::world) buried: Column<Life>,
    /// Births and deaths that have not committed, oldest first.
    pub(in crate::world) births: VecDeque<(Epoch, Entity)>,
    pub(in crate::world) deaths: VecDeque<(Epoch, Entity)>,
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
        let (births, deaths) = (VecDeque::new(), VecDeque::new());
        Self { alive: Column::new(), confirmed: None, buried: Column::new(), births, deaths }
    }

    pub(in crate::world) fn start(&mut self, index: u32, life: Life) {
        self.confirmed = None;
        self.alive.put(index, life);
    }

    pub(in crate::world) fn end(&mut self, index: u32) -> Option<Life> {
        self.confirmed = None;
        self.alive.remove(index)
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
        LifePage(
            self.alive
                .pages
                .get(page)
                .and_then(|page| page.values.as_deref())
                .unwrap_or(&[None; PAGE]),
        )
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

    /// The deaths that a rollback could still undo, oldest first.
    pub(crate) fn tentative_deaths(&self) -> impl Iterator<Item = (Epoch, Entity)> {
        self.deaths.iter().copied()
    }

    /// The births that a rollback could still undo, newest first.
    pub(crate) fn tentative_births(&self) -> impl Iterator<Item = (Epoch, Entity)> {
        self.births.iter().rev().copied()
    }

    /// The entity that was alive at `index` as `epoch` began.
    pub(crate) fn entity_then(&self, index: u32, epoch: Epoch) -> Option<Entity> {
        self.alive.get_at(index, epoch).map(|life| Entity::new(index, life.version))
    }

    /// Moves the births and deaths from before `epoch` into `committed`, in place of what it had.
    pub(crate) fn commit_before(&mut self, epoch: Epoch, committed: &mut CommittedLives) {
        let lists =
            [(&mut self.births, &mut committed.births), (&mut self.deaths, &mut committed.deaths)];
        for (tentative, committed) in lists {
            committed.clear();
            while let Some((at, entity)) = tentative.pop_front_if(|(at, _)| *at < epoch) {
                committed.push((at.frame(), entity));
            }
        }
    }

    pub(in crate::world) fn columns(&mut self) -> [&mut dyn AnyColumn; 2] {
        [&mut self.alive, &mut self.buried]
    }

    pub(in crate::world) fn begin(&mut self, epoch: Epoch, recording: HistoryMode) {
        self.alive.begin(epoch, recording);
        self.buried.begin(epoch, recording);
    }

    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        self.confirmed = None;
        self.alive.rewind(epoch);
        self.buried.rewind(epoch);
        while self.births.pop_back_if(|(at, _)| *at >= epoch).is_some() {}
        while self.deaths.pop_back_if(|(at, _)| *at >= epoch).is_some() {}
    }
}
