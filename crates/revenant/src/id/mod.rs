//! Names for things: entities, frames and Owners, and the ranges that entity ids come from.

mod allocator;
mod entity;
mod frame;
mod layout;
mod owner_id;
mod range;
mod seat;
mod versions;

pub(crate) use allocator::{AllocatorState, SharedAllocator};
pub use allocator::{RangeError, RangeId};
pub use entity::Entity;
pub(crate) use frame::Epoch;
pub use frame::Frame;
pub(crate) use layout::{COMPONENTS, CONSTRUCTS, is_construct};
pub use layout::{Layout, Spawner};
pub use owner_id::OwnerId;
pub(crate) use range::{RangeState, Resting};
pub(crate) use seat::Seat;
