//! Running `step` ahead of the Authority, and counting how its spawns turn out.

use std::collections::VecDeque;

use super::confirmed::Confirmed;
use crate::{
    id::{Entity, Epoch, Frame},
    owner::replica::{Entities, Replica},
    timeline::{Runner, Timeline},
    world::{Life, World},
};

/// Simulates the present frame, for the first time or again.
pub(super) fn simulate_frame(
    timeline: &mut Timeline,
    replica: &mut Replica,
    runner: &mut dyn Runner,
) {
    let frame = timeline.present();
    timeline.advance(runner, Some(replica));
    for entity in born_in(frame, &timeline.world) {
        replica.entities_mut().note_predicted_index(entity.index());
    }
}

/// The entities that `step` spawned in `frame`, which is the last one simulated.
fn born_in(frame: Frame, world: &World) -> impl Iterator<Item = Entity> {
    let births = world.lives.tentative_births();
    births.take_while(move |&(at, _)| at == Epoch::step(frame)).map(|(_, entity)| entity)
}

#[derive(Clone, Copy, Debug)]
struct PredictedSpawn {
    frame: Frame,
    entity: Entity,
    life: Life,
}

impl PredictedSpawn {
    /// Whether the Authority gave this birth the same id, going by the first group after it.
    fn is_kept(self, group: &Confirmed, entities: &Entities) -> bool {
        if let Some(record) =
            group.record(self.entity.index()).filter(|r| r.entity() == self.entity)
        {
            return record.life() == self.life;
        }
        // It may have died since, or turned into an Echo.
        let row = entities.row_of(self.entity);
        row.is_some_and(|row| row.end().is_some() || self.life.is_born_in(row.first_frame()))
            || group
                .resting()
                .iter()
                .rev()
                .take_while(|resting| resting.died >= self.frame)
                .any(|resting| resting.entity == self.entity)
    }
}

/// Counts predicted spawns for the statistics. Nothing else depends on it.
#[derive(Debug, Default)]
pub(super) struct SpawnCounter {
    /// Those whose frames have not committed, oldest first.
    open: VecDeque<PredictedSpawn>,
    predicted: u64,
    kept: u64,
}

impl SpawnCounter {
    pub(super) fn start_session(&mut self) {
        self.open.clear();
    }

    pub(super) fn predicted(&self) -> u64 {
        self.predicted
    }

    pub(super) fn kept(&self) -> u64 {
        self.kept
    }

    /// Counts the spawns of a frame that has just been simulated for the first time.
    pub(super) fn count_predicted(&mut self, frame: Frame, world: &World) {
        for entity in born_in(frame, world) {
            if let Some(life) = world.lives.life(entity) {
                self.open.push_back(PredictedSpawn { frame, entity, life });
                self.predicted += 1;
            }
        }
    }

    pub(super) fn count_kept(&mut self, group: &Confirmed, entities: &Entities) {
        while let Some(spawn) = self.open.pop_front_if(|spawn| spawn.frame < group.frame()) {
            if spawn.is_kept(group, entities) {
                self.kept += 1;
            }
        }
    }
}
