//! The way of recent deaths through the four phases.

use std::collections::{HashMap, VecDeque};

use revenant::{Entity, Frame, NetHandle, Phase};
use serde::Serialize;

use super::portraits::Portrait;
use crate::id::Id;

const DEATHS_MAX: usize = 2048;
/// Revivals are rare, and are kept apart so that ordinary deaths do not push them out.
const REVIVALS_MAX: usize = 128;
const LISTED_MAX: usize = 8;

/// The Authority's notice that a death has reached a phase.
pub(super) struct Despawn {
    pub(super) entity: Entity,
    pub(super) handle: Option<NetHandle>,
    pub(super) died: Frame,
    pub(super) phase: Phase,
}

/// The Authority's present when each phase was reached.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Death {
    id: Id,
    /// Its label and components, or nothing if it was gone before it could be looked at.
    what: String,
    #[serde(skip)]
    portrait: Portrait,
    slot: Option<u32>,
    died: u64,
    tentative: Option<u64>,
    committed: Option<u64>,
    sent: Option<u64>,
    /// When the Owner that is shown released it.
    applied: Option<u64>,
    /// The frames of the last death that a rollback undid, and of that rollback.
    revived: Option<[u64; 2]>,
}

impl Death {
    pub(crate) fn portrait(&self) -> &Portrait {
        &self.portrait
    }
}

#[derive(Default)]
pub(super) struct Deaths {
    by_entity: HashMap<Entity, Death>,
    order: VecDeque<Entity>,
    revivals: VecDeque<Entity>,
}

impl Deaths {
    /// `portray` is called only for a death that is new.
    pub(super) fn reach(
        &mut self,
        despawn: Despawn,
        now: Frame,
        portray: impl FnOnce() -> Portrait,
    ) {
        let Despawn { entity, handle, died, phase } = despawn;
        let death = self.by_entity.entry(entity).or_insert_with(|| {
            self.order.push_back(entity);
            let portrait = portray();
            Death {
                id: Id(entity),
                what: portrait.text(),
                portrait,
                slot: None,
                died: 0,
                tentative: None,
                committed: None,
                sent: None,
                applied: None,
                revived: None,
            }
        });
        death.died = died.number();
        death.slot = handle.map(NetHandle::number).or(death.slot);
        let reached = match phase {
            Phase::Tentative => &mut death.tentative,
            Phase::Committed => &mut death.committed,
            Phase::Sent => &mut death.sent,
        };
        reached.get_or_insert(now.number());
        if self.order.len() > DEATHS_MAX
            && let Some(oldest) = self.order.pop_front()
            && !self.revivals.contains(&oldest)
        {
            self.by_entity.remove(&oldest);
        }
    }

    pub(super) fn revive(&mut self, entity: Entity, died: Frame, now: Frame) {
        let Some(death) = self.by_entity.get_mut(&entity) else { return };
        death.tentative = None;
        death.revived = Some([died.number(), now.number()]);
        self.revivals.push_back(entity);
        if self.revivals.len() > REVIVALS_MAX
            && let Some(oldest) = self.revivals.pop_front()
            && !self.revivals.contains(&oldest)
        {
            self.by_entity.remove(&oldest);
        }
    }

    pub(super) fn release(&mut self, entity: Entity, now: Frame) {
        if let Some(death) = self.by_entity.get_mut(&entity).filter(|death| death.sent.is_some()) {
            death.applied = Some(now.number());
        }
    }

    pub(super) fn of(&self, entity: Entity) -> Option<&Death> {
        self.by_entity.get(&entity)
    }

    /// The newest first.
    pub(super) fn recent(&self) -> Vec<Death> {
        let deaths = self.order.iter().rev().filter_map(|entity| self.of(*entity));
        deaths.take(LISTED_MAX).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reach(deaths: &mut Deaths, index: usize, phase: Phase, now: u64) -> Entity {
        let entity = Entity::new(index as u32, 0);
        let despawn = Despawn { entity, handle: None, died: Frame::new(1), phase };
        deaths.reach(despawn, Frame::new(now), Portrait::default);
        entity
    }

    #[test]
    fn a_death_keeps_the_first_time_of_each_phase_and_is_applied_only_once_sent() {
        let mut deaths = Deaths::default();

        let entity = reach(&mut deaths, 0, Phase::Tentative, 2);
        reach(&mut deaths, 0, Phase::Tentative, 3);
        deaths.release(entity, Frame::new(4));
        assert_eq!(deaths.of(entity).unwrap().applied, None);
        reach(&mut deaths, 0, Phase::Committed, 5);
        reach(&mut deaths, 0, Phase::Sent, 6);
        deaths.release(entity, Frame::new(7));

        let Death { tentative, committed, sent, applied, .. } = *deaths.of(entity).unwrap();
        assert_eq!([tentative, committed, sent, applied], [2, 5, 6, 7].map(Some));
    }

    #[test]
    fn later_deaths_push_out_an_old_one_unless_it_was_undone() {
        let mut deaths = Deaths::default();
        let plain = reach(&mut deaths, 0, Phase::Tentative, 2);
        let undone = reach(&mut deaths, 1, Phase::Tentative, 2);
        deaths.revive(undone, Frame::new(1), Frame::new(3));

        for index in 2..2 + DEATHS_MAX {
            reach(&mut deaths, index, Phase::Tentative, 4);
        }

        assert!(deaths.of(plain).is_none());
        assert_eq!(deaths.of(undone).unwrap().revived, Some([1, 3]));
    }
}
