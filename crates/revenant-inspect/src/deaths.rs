//! The way of recent deaths through the four phases.

use std::collections::{HashMap, VecDeque};

use revenant::{Entity, Frame, NetHandle, Phase, World};
use serde::Serialize;

use crate::protocol::Id;

const DEATHS_MAX: usize = 2048;
/// Revivals are rare, and are kept apart so that ordinary deaths do not push them out.
const REVIVALS_MAX: usize = 128;
const LISTED_MAX: usize = 8;

/// The Authority's present when each phase was reached.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Death {
    id: Id,
    what: String,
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

#[derive(Default)]
pub(crate) struct Deaths {
    by_entity: HashMap<Entity, Death>,
    order: VecDeque<Entity>,
    revivals: VecDeque<Entity>,
}

impl Deaths {
    pub(crate) fn reach(
        &mut self,
        world: &World,
        (entity, handle, died): (Entity, Option<NetHandle>, Frame),
        phase: Phase,
        now: Frame,
    ) {
        let death = self.by_entity.entry(entity).or_insert_with(|| {
            self.order.push_back(entity);
            let names = world.resident(entity).into_iter().flat_map(|r| r.component_names());
            Death {
                id: Id(entity),
                what: names.collect::<Vec<_>>().join(", "),
                slot: None,
                died: 0,
                tentative: None,
                committed: None,
                sent: None,
                applied: None,
                revived: None,
            }
        });
        (death.died, death.slot) = (died.number(), handle.map(NetHandle::number).or(death.slot));
        let reached = match phase {
            Phase::Tentative => &mut death.tentative,
            Phase::Committed => &mut death.committed,
            Phase::Sent => &mut death.sent,
        };
        reached.get_or_insert(now.number());
        if self.order.len() > DEATHS_MAX
            && let Some(oldest) = self.order.pop_front().filter(|e| !self.revivals.contains(e))
        {
            self.by_entity.remove(&oldest);
        }
    }

    pub(crate) fn revive(&mut self, entity: Entity, died: Frame, now: Frame) {
        let Some(death) = self.by_entity.get_mut(&entity) else { return };
        (death.tentative, death.revived) = (None, Some([died.number(), now.number()]));
        self.revivals.push_back(entity);
        if self.revivals.len() > REVIVALS_MAX
            && let Some(oldest) = self.revivals.pop_front().filter(|e| !self.revivals.contains(e))
        {
            self.by_entity.remove(&oldest);
        }
    }

    pub(crate) fn release(&mut self, entity: Entity, now: Frame) {
        if let Some(death) = self.by_entity.get_mut(&entity).filter(|death| death.sent.is_some()) {
            death.applied = Some(now.number());
        }
    }

    pub(crate) fn of(&self, entity: Entity) -> Option<&Death> {
        self.by_entity.get(&entity)
    }

    /// The newest first.
    pub(crate) fn recent(&self) -> Vec<Death> {
        let deaths = self.order.iter().rev().filter_map(|entity| self.of(*entity));
        deaths.take(LISTED_MAX).cloned().collect()
    }
}
