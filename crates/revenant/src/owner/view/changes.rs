//! What the user knows of each entity, and the changes that bring that up to date.
//!
//! For each entity the changes come in an order that a user can rely on: `Appeared` first,
//! `Vanished` and `Revived` by turns, and `Released` last and only once it has vanished.

use rustc_hash::FxHashMap;

use crate::{
    id::{Entity, Frame},
    owner::notice::{Change, Why},
    world::{Life, World},
};

/// Which birth an id was shown for. A replay can give the same id to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Birth {
    Echo,
    /// A Predicted entity's that a group has confirmed.
    Confirmed(Life),
    /// A predicted spawn's, whose frame has not committed.
    Unconfirmed(Life),
    /// An unconfirmed one whose id the Authority has given to an Echo.
    Withdrawn,
}

impl Birth {
    pub(super) fn life(self) -> Option<Life> {
        match self {
            Self::Confirmed(life) | Self::Unconfirmed(life) => Some(life),
            Self::Echo | Self::Withdrawn => None,
        }
    }

    /// Whether the id now stands for something other than it was shown for.
    fn is_replaced_by(self, new: Self) -> bool {
        match (self, new) {
            (Self::Withdrawn, _) | (Self::Echo, Self::Unconfirmed(_)) => true,
            _ => self.life().zip(new.life()).is_some_and(|(old, new)| old != new),
        }
    }
}

/// What the view is to make of an entity.
#[derive(Clone, Copy, Debug)]
pub(super) enum Appearance {
    Shown(Birth),
    /// It is not shown, and may be later.
    Hidden(Why),
    /// It is never shown again.
    Gone(Why),
}

/// How what is shown of an entity follows from what was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Continuity {
    /// It stays shown, and has passed between Echo and Predicted.
    Switched,
    Other,
}

/// An entity that has appeared and has not been released.
#[derive(Clone, Copy, Debug)]
struct Known {
    is_shown: bool,
    birth: Birth,
}

#[derive(Debug, Default)]
pub(super) struct Changes {
    known: FxHashMap<Entity, Known>,
    /// What this update has to report.
    changes: Vec<Change>,
    /// The entities whose remains go at the start of the next update.
    released: Vec<Entity>,
}

impl Changes {
    /// Forgets the last update's changes, and drops the remains of what it released.
    pub(super) fn begin_update(&mut self, world: &mut World) {
        self.changes.clear();
        for entity in self.released.drain(..) {
            world.release(entity);
        }
    }

    pub(super) fn list(&self) -> &[Change] {
        &self.changes
    }

    /// The entities that have appeared and have not been released, in no order.
    pub(super) fn known(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.known.keys().copied()
    }

    #[inline]
    pub(super) fn is_shown(&self, entity: Entity) -> bool {
        self.known.get(&entity).is_some_and(|known| known.is_shown)
    }

    pub(super) fn birth_of(&self, entity: Entity) -> Option<Birth> {
        self.known.get(&entity).map(|known| known.birth)
    }

    /// Takes back an unconfirmed birth if the Echo that has its id was born in another frame.
    pub(super) fn withdraw_unless_born_in(&mut self, entity: Entity, frame: Frame) {
        let Some(known) = self.known.get_mut(&entity) else { return };
        if matches!(known.birth, Birth::Unconfirmed(life) if !life.is_born_in(frame)) {
            if known.is_shown {
                self.changes.push(Change::Vanished(entity, Why::Mispredicted));
            }
            *known = Known { is_shown: false, birth: Birth::Withdrawn };
        }
    }

    /// Reports whatever takes the user from what they know of an entity to `appearance`.
    pub(super) fn set(&mut self, entity: Entity, appearance: Appearance) -> Continuity {
        match appearance {
            Appearance::Shown(birth) => return self.show(entity, birth),
            Appearance::Hidden(why) => self.hide(entity, why),
            Appearance::Gone(why) => {
                self.hide(entity, why);
                if self.known.remove(&entity).is_some() {
                    self.changes.push(Change::Released(entity));
                }
                self.released.push(entity);
            }
        }
        Continuity::Other
    }

    fn show(&mut self, entity: Entity, birth: Birth) -> Continuity {
        match self.known.insert(entity, Known { is_shown: true, birth }) {
            None => self.changes.push(Change::Appeared(entity)),
            Some(old) if old.birth.is_replaced_by(birth) => {
                if old.is_shown {
                    self.changes.push(Change::Vanished(entity, Why::Mispredicted));
                }
                self.changes.push(Change::Appeared(entity));
            }
            Some(old) if !old.is_shown => self.changes.push(Change::Revived(entity)),
            Some(old) if (old.birth == Birth::Echo) != (birth == Birth::Echo) => {
                return Continuity::Switched;
            }
            Some(_) => {}
        }
        Continuity::Other
    }

    fn hide(&mut self, entity: Entity, why: Why) {
        if let Some(known) = self.known.get_mut(&entity)
            && known.is_shown
        {
            known.is_shown = false;
            self.changes.push(Change::Vanished(entity, why));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Appearance::{Gone, Hidden, Shown},
        Change::{Appeared, Released, Revived, Vanished},
        *,
    };

    fn ship() -> Entity {
        Entity::new(1000, 0)
    }

    fn born_in(frame: u32) -> Life {
        Life { version: 0, kind: 0, born: frame }
    }

    fn after(appearances: &[Appearance]) -> Changes {
        let mut changes = Changes::default();
        for &appearance in appearances {
            changes.set(ship(), appearance);
        }
        changes
    }

    #[test]
    fn only_a_difference_is_reported() {
        let shown = Shown(Birth::Echo);
        let hidden = Hidden(Why::OutOfView);

        let changes = after(&[hidden, shown, shown, hidden, hidden, shown, Gone(Why::Despawned)]);

        let expected = [
            Appeared(ship()),
            Vanished(ship(), Why::OutOfView),
            Revived(ship()),
            Vanished(ship(), Why::Despawned),
            Released(ship()),
        ];
        assert_eq!(changes.list(), expected);
    }

    #[test]
    fn an_entity_that_never_appeared_goes_without_a_word() {
        assert_eq!(after(&[Gone(Why::Despawned)]).list(), []);
    }

    #[test]
    fn an_id_appears_again_for_another_birth_and_not_for_its_confirmation() {
        let changes = after(&[
            Shown(Birth::Unconfirmed(born_in(5))),
            Shown(Birth::Unconfirmed(born_in(6))),
            Shown(Birth::Confirmed(born_in(6))),
        ]);

        let expected = [Appeared(ship()), Vanished(ship(), Why::Mispredicted), Appeared(ship())];
        assert_eq!(changes.list(), expected);
    }

    #[test]
    fn an_echo_of_another_frame_is_not_taken_for_the_predicted_spawn() {
        let mut changes = after(&[Shown(Birth::Unconfirmed(born_in(5)))]);
        changes.withdraw_unless_born_in(ship(), Frame::new(5));
        assert!(changes.is_shown(ship()));

        changes.withdraw_unless_born_in(ship(), Frame::new(6));
        changes.set(ship(), Shown(Birth::Echo));

        let expected = [Appeared(ship()), Vanished(ship(), Why::Mispredicted), Appeared(ship())];
        assert_eq!(changes.list(), expected);
    }
}
