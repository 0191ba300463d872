//! What a replicated entity is on an Owner, and every way in which that changes.

use crate::{
    id::Frame,
    wire::{
        SnapshotNumber,
        lifecycle::{DestroyHead, Ending},
    },
};

/// When and why a tenancy ended. It is packed to keep rows small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed)]
pub(crate) struct End {
    frame: Frame,
    snapshot: SnapshotNumber,
    ending: Ending,
}

impl From<DestroyHead> for End {
    fn from(head: DestroyHead) -> Self {
        Self { frame: head.frame, snapshot: head.snapshot, ending: head.ending }
    }
}

impl End {
    pub(crate) fn frame(self) -> Frame {
        self.frame
    }

    pub(crate) fn snapshot(self) -> SnapshotNumber {
        self.snapshot
    }

    /// Whether the entity lives on where this Owner may not see it.
    pub(crate) fn is_out_of_view(self) -> bool {
        self.ending == Ending::OutOfView
    }

    /// The view time from which an Echo is not shown. One that dies is shown through its last frame.
    pub(crate) fn hidden_from(self) -> Frame {
        if self.is_out_of_view() { self.frame } else { self.frame + 1 }
    }
}

/// What a replicated entity is on an Owner. Each row stores one.
///
/// | Transition | When | From | To |
/// |---|---|---|---|
/// | `spawn` | its spawn arrives | `Unspawned` | `AwaitingValues` or `AwaitingGroup` |
/// | `carry` | a group has it, and the stream does not | `Unspawned` | `Carried` |
/// | `group_arrived` | a group as new as its spawn is used | `AwaitingGroup` | `AwaitingValues` |
/// | `enter` | it is tried for the world | `AwaitingValues`, `Blocked` | `Echo`, or one of those |
/// | `predict` | a group or a predicted spawn takes its index | any that has the index | `Predicted` |
/// | `set_controlled` | a group is used | `Predicted` | `Predicted` |
/// | `stop_predicting` | the prediction lets go of its index | `Predicted` | `AwaitingValues`, or `Ended` |
/// | `despawn` | its despawn arrives, or it leaves the group that carried it | `Echo` | `Leaving` |
/// | | | `Predicted` | `Predicted`, with an end |
/// | | | any other | `Ended` |
/// | `supersede` | a newer spawn names its index | any that has not ended | `Superseded` |
///
/// A row is freed once it has ended and either the view has let go of it or it is superseded.
///
/// A predicted spawn has no row until a group confirms it. That row is `Predicted` from the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// The tag is the first byte, which a row keeps beside its entity.
#[repr(u8)]
pub(crate) enum EntityState {
    /// The row is free, or holds values that have overtaken their spawn.
    #[default]
    Unspawned,
    /// It was Predicted, and stays out of the world until a group says whether it still is.
    AwaitingGroup,
    /// A group has it and the prediction has not taken it, as when a local entity has its index.
    Carried,
    /// It is to be an Echo, as soon as the large values that its spawn promised have come.
    AwaitingValues,
    /// It is to be an Echo, but a local entity has its index.
    Blocked,
    /// It is alive in the world, and its newest values are written there as they arrive.
    Echo,
    /// The prediction has its index, so only groups and `step` write there. Values are still
    /// stored, for when it turns into an Echo. The index may hold a mispredicted spawn in its place.
    Predicted {
        /// Whether the last group said that this Owner controls it.
        controlled: bool,
        /// Its despawn, if that has come. The groups still decide when it dies.
        end: Option<End>,
    },
    /// An Echo whose despawn has come. It is buried, and the view shows its last moments.
    Leaving(End),
    /// Its despawn has come, and the view has nothing more of it to show.
    Ended(End),
    /// A newer tenancy has its index. It only keeps its slot until its despawn comes.
    Superseded,
}

/// What keeps an entity from entering the world as an Echo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    LargeValues,
    LocalEntity,
}

impl EntityState {
    pub(crate) fn end(self) -> Option<End> {
        match self {
            Self::Predicted { end, .. } => end,
            Self::Leaving(end) | Self::Ended(end) => Some(end),
            _ => None,
        }
    }

    /// Whether the world has its values as an Echo's, alive or buried.
    pub(crate) fn is_echo_in_world(self) -> bool {
        matches!(self, Self::Echo | Self::Leaving(_))
    }

    pub(crate) fn is_controlled(self) -> bool {
        matches!(self, Self::Predicted { controlled: true, .. })
    }

    pub(super) fn may_enter(self) -> bool {
        matches!(self, Self::AwaitingValues | Self::Blocked)
    }

    pub(super) fn spawn(&mut self, as_predicted: bool) {
        debug_assert_eq!(*self, Self::Unspawned, "a row serves one tenancy");
        *self = if as_predicted { Self::AwaitingGroup } else { Self::AwaitingValues };
    }

    pub(super) fn carry(&mut self) {
        debug_assert_eq!(*self, Self::Unspawned, "a row serves one stay in the group");
        *self = Self::Carried;
    }

    pub(super) fn group_arrived(&mut self) {
        if *self == Self::AwaitingGroup {
            *self = Self::AwaitingValues;
        }
    }

    pub(super) fn enter(&mut self, obstacle: Option<Obstacle>) {
        debug_assert!(self.may_enter(), "{self:?} cannot become an Echo");
        *self = match obstacle {
            Some(Obstacle::LargeValues) => Self::AwaitingValues,
            Some(Obstacle::LocalEntity) => Self::Blocked,
            None => Self::Echo,
        };
    }

    pub(super) fn predict(&mut self) {
        debug_assert!(!matches!(self, Self::Unspawned | Self::Superseded), "{self:?} has no index");
        *self = Self::Predicted { controlled: self.is_controlled(), end: self.end() };
    }

    pub(super) fn set_controlled(&mut self, is_controlled: bool) {
        debug_assert!(matches!(self, Self::Predicted { .. }), "{self:?} is not predicted");
        if let Self::Predicted { controlled, .. } = self {
            *controlled = is_controlled;
        }
    }

    pub(super) fn stop_predicting(&mut self) {
        debug_assert!(matches!(self, Self::Predicted { .. }), "{self:?} is not predicted");
        *self = self.end().map_or(Self::AwaitingValues, Self::Ended);
    }

    pub(super) fn despawn(&mut self, end: End) {
        debug_assert!(self.end().is_none(), "a tenancy gives up its slot when it ends");
        *self = match *self {
            Self::Echo => Self::Leaving(end),
            Self::Predicted { controlled, .. } => Self::Predicted { controlled, end: Some(end) },
            _ => Self::Ended(end),
        };
    }

    pub(super) fn supersede(&mut self) {
        debug_assert!(self.end().is_none(), "a row that has ended is freed instead");
        *self = Self::Superseded;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn end(ending: Ending) -> End {
        End { frame: Frame::new(9), snapshot: SnapshotNumber(4), ending }
    }

    fn spawned(as_predicted: bool) -> EntityState {
        let mut state = EntityState::default();
        state.spawn(as_predicted);
        state
    }

    #[test]
    fn an_echo_waits_out_its_obstacles_and_stays_for_the_view_when_it_dies() {
        let mut state = spawned(false);
        state.enter(Some(Obstacle::LargeValues));
        state.enter(Some(Obstacle::LocalEntity));
        assert_eq!(state, EntityState::Blocked);

        state.enter(None);
        state.despawn(end(Ending::Despawned));

        assert_eq!(state, EntityState::Leaving(end(Ending::Despawned)));
        assert!(state.is_echo_in_world() && !state.may_enter());
    }

    #[test]
    fn one_spawned_as_predicted_becomes_an_echo_only_after_a_group() {
        let mut state = spawned(true);
        assert!(!state.may_enter());

        state.group_arrived();

        assert!(state.may_enter());
    }

    #[test]
    fn a_predicted_entity_keeps_its_control_and_its_end_until_the_prediction_lets_go() {
        let end = end(Ending::Despawned);
        let mut state = spawned(true);
        state.predict();
        state.set_controlled(true);

        state.despawn(end);
        state.group_arrived();
        state.predict();
        assert_eq!(state, EntityState::Predicted { controlled: true, end: Some(end) });

        state.stop_predicting();
        assert_eq!(state, EntityState::Ended(end));
    }

    #[test]
    fn an_echo_that_dies_is_shown_a_frame_longer_than_one_that_leaves_the_view() {
        assert_eq!(end(Ending::Despawned).hidden_from(), Frame::new(10));
        assert_eq!(end(Ending::OutOfView).hidden_from(), Frame::new(9));
    }
}
