//! The types that a world knows, and who is sent each. It holds no values of entities.

// Each module imports only those above it.
mod encoded;

mod built_in;

mod viewers;

mod component;

mod payload;

mod warnings;

mod registry;

mod tags;

pub(super) use built_in::is_always_sent;
pub use built_in::{
    AttachedTo, ChildOf, ControlledBy, Hidden, InRooms, Jumps, MovesEvery, OwnedBy, PredictedBy,
    PredictedByAll, RelayedInputs, Room, SentEvery,
};
pub(super) use component::quads_of;
pub(crate) use component::{Audience, ColumnId, ComponentInfo};
pub(crate) use encoded::{Encoded, mask_references, reference_at};
pub(crate) use payload::{Payload, PayloadClass, PayloadId};
pub(crate) use registry::Registry;
pub use tags::{ControllerOnly, Local, Replicated, Tag};
pub(super) use tags::{audience_of, is_tag, refuse_tag, tag_name};
pub(crate) use viewers::Viewers;
pub use viewers::VisibleTo;
pub use warnings::Warning;
