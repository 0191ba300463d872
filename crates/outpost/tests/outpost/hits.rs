//! What becomes of the hits that Owners predict.

use std::collections::BTreeMap;

use outpost::{Body, Hit};
use revenant::{Entity, EventReport, EventStatus, Frame};
use revenant_sim::Player;

use crate::field::Field;

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) confirmed: u32,
    /// The Authority had buried the target by the frame of the shot.
    pub(crate) target_dead: u32,
    /// The target lived, and the shooter did not.
    pub(crate) shooter_dead: u32,
    /// Both lived, and the shot missed or hit another.
    pub(crate) missed: u32,
}

impl Tally {
    /// Of the hits on living targets.
    pub(crate) fn share_confirmed(&self) -> f64 {
        f64::from(self.confirmed) / f64::from(self.confirmed + self.shooter_dead + self.missed)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Hits {
    pub(crate) tally: Tally,
    /// The targets of the hits that are not settled yet.
    open: BTreeMap<(Player, Frame), Entity>,
    /// The last frame that each body began alive on the Authority.
    last_alive: BTreeMap<Entity, Frame>,
}

impl Hits {
    /// Call it after each tick.
    pub(crate) fn watch(&mut self, field: &Field, players: &[Player]) {
        let authority = field.authority();
        let bodies = authority.world().read::<&Body>();
        self.last_alive.extend(bodies.map(|(body, _)| (body, authority.present())));
        for &player in players {
            for report in field.owner(player).events::<Hit>() {
                if report.status == EventStatus::Predicted {
                    self.open.insert((player, report.frame), report.event.0);
                } else if !report.first
                    && let Some(target) = self.open.remove(&(player, report.frame))
                {
                    self.settle(target, &report);
                }
            }
        }
    }

    fn settle(&mut self, target: Entity, report: &EventReport<Hit>) {
        let was_dead = |body| self.last_alive.get(&body).is_none_or(|&last| last < report.frame);
        // A target that this very shot has killed is named as none by the time that the event is sent.
        let has_killed =
            report.event.0.is_none() && self.last_alive.get(&target) == Some(&report.frame);
        if was_dead(target) {
            self.tally.target_dead += 1;
        } else if was_dead(report.source) {
            self.tally.shooter_dead += 1;
        } else if report.status == EventStatus::Confirmed
            && (report.event.0 == target || has_killed)
        {
            self.tally.confirmed += 1;
        } else {
            self.tally.missed += 1;
        }
    }
}
