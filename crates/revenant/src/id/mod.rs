//! Names for things: entities, frames and Owners, and the ranges that entity ids come from.

mod entity;
mod frame;
mod owner_id;

pub use entity::Entity;
pub use frame::Frame;
pub use owner_id::OwnerId;
