//! The checker that an id means one birth to a player, on whichever server it plays.

use std::collections::BTreeSet;

use revenant::{Authority, Change, Entity, Owner, OwnerId, OwnerNotice, Why};

use super::game::{Harbour, Sticker};
use crate::{Violation, check::ensure};

const ONE_MEANING: &str = "no id has two meanings";
const KEPT: &str = "a player keeps its seat, ids and Local components";
const AGREE: &str = "all worlds agree at rest";

#[derive(Debug, Default)]
pub(super) struct Watch {
    seat: Option<OwnerId>,
    /// The Echoes that it has been shown, and those whose deaths it has heard of, since the match last went back.
    shown: BTreeSet<Entity>,
    dead: BTreeSet<Entity>,
    pub(super) rewinds: u64,
}

impl Watch {
    /// Takes in an update of the Owner, and puts a sticker on each new Echo.
    pub(super) fn check(&mut self, owner: &mut Owner<Harbour>) -> Result<(), Violation> {
        let game = *owner.game();
        let id = owner.id();
        ensure!(self.seat.is_none() || self.seat == id, KEPT, "{:?} has become {id:?}", self.seat);
        self.seat = id;
        ensure!(owner.stats().groups_refused == 0, "every group can be read", "{id:?} refused one");
        for change in owner.changes() {
            self.check_change(change, owner)?;
        }
        if owner.notices().any(|notice| matches!(notice, OwnerNotice::Rewound(_))) {
            self.rewinds += 1;
            self.shown.clear();
            self.dead.clear();
        }
        let world = owner.world();
        for (entity, Sticker(mark)) in world.read::<&Sticker>() {
            let found = game.contents(world, entity).map(|contents| contents.mark);
            ensure!(
                found == Some(*mark),
                ONE_MEANING,
                "on {id:?}, {entity} was {mark} and is {found:?}"
            );
        }
        for &entity in self.shown.iter().filter(|&&entity| world.is_alive(entity)) {
            ensure!(world.has::<Sticker>(entity), KEPT, "on {id:?}, {entity} has lost its sticker");
        }
        Ok(())
    }

    fn check_change(
        &mut self,
        change: Change,
        owner: &mut Owner<Harbour>,
    ) -> Result<(), Violation> {
        let entity = change.entity();
        match change {
            Change::Appeared(_) | Change::Revived(_) if !owner.is_predicted(entity) => {
                let claim = "no death is announced and then undone";
                ensure!(!self.dead.contains(&entity), claim, "{:?} is told {change:?}", self.seat);
                if let Some(contents) = owner.game().contents(owner.world(), entity) {
                    owner.world_mut().insert(entity, Sticker(contents.mark)).ok();
                    self.shown.insert(entity);
                }
            }
            Change::Vanished(_, Why::Despawned) if self.shown.remove(&entity) => {
                self.dead.insert(entity);
            }
            Change::Vanished(..) => drop(self.shown.remove(&entity)),
            _ => {}
        }
        Ok(())
    }

    /// In a match at rest, the Owner has and draws just what it may see, as far as its version knows that.
    pub(super) fn check_rest(
        authority: &Authority<Harbour>,
        owner: &Owner<Harbour>,
    ) -> Result<(), Violation> {
        let id = owner.id().unwrap_or_default();
        let visible = Vec::from_iter(
            authority.world().entities().filter(|&entity| authority.is_visible(id, entity)),
        );
        let held = Vec::from_iter(owner.world().entities());
        ensure!(visible == held, AGREE, "{id} has {held:?} of {visible:?}");
        for entity in held {
            let ours = authority.game().contents(authority.world(), entity);
            let theirs = owner.game().contents(owner.world(), entity);
            ensure!(ours == theirs, AGREE, "{id} has {theirs:?} for {entity}, which is {ours:?}");
            let drawn = Harbour::drawn_at(owner, entity);
            ensure!(drawn == ours.map(|ours| ours.at), AGREE, "{id} draws {entity} at {drawn:?}");
        }
        Ok(())
    }
}
