//! One Owner's Predicted group: what is in it, and how far it has got.

mod entities;
mod relays;
mod seat_state;
mod transfers;

pub(crate) use entities::{GroupEntities, GroupEntity, Recheck};
pub(crate) use relays::RelayState;
pub(crate) use seat_state::SeatState;
pub(crate) use transfers::{Base, Transfers};

use crate::{authority::protocol_1, id::Entity};

#[derive(Debug)]
pub(crate) enum GroupState {
    /// It predicts nothing.
    Spectator,
    Player(Box<PlayerGroup>),
    Protocol1(Box<protocol_1::WholeGroups>),
}

impl GroupState {
    /// Whether the Owner hears of an entity only from a group that it is not known to have used.
    pub(crate) fn is_on_its_way(&self, entity: Entity) -> bool {
        match self {
            Self::Player(group) => {
                group.entities.is_first_told_after(entity, group.transfers.acknowledged())
            }
            Self::Spectator | Self::Protocol1(_) => false,
        }
    }
}

/// The parts of a group, each of which keeps its own fields.
#[derive(Debug)]
pub(crate) struct PlayerGroup {
    pub(crate) entities: GroupEntities,
    pub(crate) seat_state: SeatState,
    pub(crate) relays: RelayState,
    pub(crate) transfers: Transfers,
}
