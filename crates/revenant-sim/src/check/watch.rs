//! The record of one Owner: what its world holds and what its user has been told, against the
//! Authority's committed lives.

use revenant::{
    Authority, Change, Entity, Frame, Game, Owner, OwnerId, OwnerNotice, Status, Why, disagreement,
};
use rustc_hash::FxHashMap;

use super::{Census, Lives, Violation, ensure};

const COMMITTED: &str = "an Owner hears only of committed births";
const SECRET: &str = "nothing hidden is revealed";
const DEATH: &str = "no death is announced and then undone";
const IN_ORDER: &str = "changes come in order";
const AGREE: &str = "all worlds agree at rest";
const NO_LEAK: &str = "nothing has leaked";

#[derive(Clone, Copy, Debug, Default)]
struct Told {
    shown: bool,
    /// Whether the id is known to mean the committed entity, and not a guess at a birth.
    anchored: bool,
    /// Whether it is from an earlier connection, which the Owner cannot know the end of.
    leftover: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Watch {
    told: FxHashMap<Entity, Told>,
    /// The Owner's horizon as its connection began. It moves with the first group.
    first_horizon: Frame,
    alive: Vec<Entity>,
}

impl Watch {
    /// Whether the Owner has had a group on this connection, and its whole first world.
    pub(crate) fn is_reconciled<G: Game>(&self, owner: &Owner<G>) -> bool {
        owner.status() == Status::Playing && owner.horizon() > self.first_horizon
    }

    /// What was alive in the Owner's world after its last update.
    pub(crate) fn alive(&self) -> &[Entity] {
        &self.alive
    }

    /// Takes in an update of the Owner.
    pub(crate) fn check<G: Game>(
        &mut self,
        owner: &Owner<G>,
        lives: &Lives,
        census: &mut Census,
    ) -> Result<(), Violation> {
        let Some(id) = owner.id() else { return Ok(()) };
        ensure!(owner.stats().groups_refused == 0, "every group can be read", "{id} refused one");
        if owner.notices().any(|notice| matches!(notice, OwnerNotice::Connected(_))) {
            self.first_horizon = owner.horizon();
            self.told.values_mut().for_each(|told| (told.leftover, told.anchored) = (true, false));
        }
        for change in owner.changes().chain(owner.construct_changes()) {
            self.check_change(change, id, lives)?;
        }
        self.alive.clear();
        self.alive.extend(census.of(owner.world()));
        if owner.status() == Status::Playing {
            for position in 0..self.alive.len() {
                self.check_living(self.alive[position], (owner, id), lives)?;
            }
        }
        Ok(())
    }

    fn check_change(
        &mut self,
        change: Change,
        id: OwnerId,
        lives: &Lives,
    ) -> Result<(), Violation> {
        let entity = change.entity();
        let told = self.told.get(&entity).copied();
        let in_order = match change {
            Change::Appeared(_) => told.is_none_or(|told| !told.shown),
            Change::Vanished(..) => told.is_some_and(|told| told.shown),
            Change::Revived(_) | Change::Released(_) => told.is_some_and(|told| !told.shown),
        };
        ensure!(in_order, IN_ORDER, "{id} is told {change:?} after {told:?}");

        let sure = told.is_some_and(|told| told.anchored && !told.leftover);
        if let Some(life) = lives.get(entity).filter(|life| sure && life.died.is_none()) {
            let has_left_view = life.sight(id).is_some_and(|sight| sight.exits > 0);
            let has_cause = match change {
                Change::Vanished(_, Why::OutOfView) | Change::Released(_) => has_left_view,
                Change::Vanished(..) => life.foreseeable,
                Change::Appeared(_) | Change::Revived(_) => true,
            };
            ensure!(has_cause, DEATH, "{id} is told {change:?}, and no such thing has committed");
        }
        match change {
            Change::Released(_) => drop(self.told.remove(&entity)),
            _ => {
                self.told.entry(entity).or_default().shown = !matches!(change, Change::Vanished(..))
            }
        }
        Ok(())
    }

    fn check_living<G: Game>(
        &mut self,
        entity: Entity,
        (owner, id): (&Owner<G>, OwnerId),
        lives: &Lives,
    ) -> Result<(), Violation> {
        let (predicted, reconciled) = (owner.is_predicted(entity), self.is_reconciled(owner));
        let Some(life) = lives.get(entity) else {
            ensure!(predicted, COMMITTED, "{id} has {entity}, whose birth has not committed");
            return Ok(());
        };
        let anchored = !predicted || (reconciled && life.born_before <= owner.horizon());
        ensure!(!anchored || life.sight(id).is_some(), SECRET, "{id} has {entity}");
        // The death of an Echo comes on the stream, which no group waits for.
        if let Some(died) = life.died.filter(|_| reconciled && predicted) {
            let horizon = owner.horizon();
            ensure!(
                horizon <= died,
                DEATH,
                "{id} is confirmed up to frame {horizon} and has {entity}, which died in {died}"
            );
        }
        self.told.entry(entity).and_modify(|told| told.anchored |= anchored);
        Ok(())
    }

    /// In a match at rest, a connected Owner holds and shows exactly what it may see.
    pub(crate) fn check_rest<G: Game>(
        &self,
        authority: &Authority<G>,
        owner: &Owner<G>,
    ) -> Result<(), Violation> {
        let status = owner.status();
        if status == Status::Disconnected {
            return Ok(());
        }
        let stats = owner.id().and_then(|id| Some((id, authority.owner_stats(id)?)));
        let Some((id, stats)) = stats.filter(|_| status == Status::Playing) else {
            let detail = format!("{:?} is {status:?}, and is served with {stats:?}", owner.id());
            return Err(Violation { claim: AGREE, detail });
        };
        let (held, told) = (self.alive.len(), self.told.len());
        if let Some(difference) = disagreement(authority, owner) {
            return Err(Violation { claim: AGREE, detail: format!("on {id}, {difference}") });
        }
        let unshown = self.alive.iter().find(|e| !self.told.get(e).is_some_and(|told| told.shown));
        ensure!(unshown.is_none(), AGREE, "{id} has {unshown:?} and does not show it");
        let dead = || self.told.keys().filter(|entity| !self.alive.contains(entity)).min();
        ensure!(held == told, NO_LEAK, "{id} was never told Released of {:?}", dead());
        let clean = (stats.entities, stats.spawns_deferred, stats.backlog_bytes);
        ensure!(clean == (held as u64, 0, 0), NO_LEAK, "{id} holds {held}, and has {stats:?}");
        Ok(())
    }
}
