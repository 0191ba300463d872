//! What is known of each connected Owner: what it holds, what it has acknowledged, what waits for
//! it, and how much it may be sent. None of it rolls back, since nothing sent can be taken back.

// Each module imports only those above it.
mod acks;

mod public;

mod tenancies;

mod turns;

mod budget;

mod favourites;

mod messages;

mod models;

mod stream;

mod group;

mod monitor;

mod state;

mod channels;

pub(crate) use acks::{Acks, Wanted};
pub(crate) use budget::Budget;
pub(crate) use channels::Channels;
pub(crate) use favourites::Chosen;
pub(crate) use group::{Base, GroupEntity, GroupState, PlayerGroup, Recheck, Transfers};
pub(crate) use models::HeldModels;
pub(crate) use public::PublicSlots;
pub(crate) use state::{Channel, ChannelParts, Peer};
pub(crate) use stream::{EditCache, Stream};
pub(crate) use tenancies::{SpawnSet, Tenancies};
pub(crate) use turns::SweepPosition;
