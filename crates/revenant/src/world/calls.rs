//! The calls from outside `step` that a replay can leave without their entity.

use crate::id::Entity;

/// A kind of call from outside `step`, as [`Notice::CallDropped`](crate::Notice::CallDropped)
/// names it.
///
/// A replay takes ids again, so a spawn of `step` that has not committed may get another id, or not happen. A call
/// from outside `step` binds to the spawn that has the id at the call, and follows it to its new id. Writes to
/// `Local` components do too. If the spawn is undone, the call is dropped. That is reported once it is final, so it
/// is then safe to make the call anew.
///
/// Ids in resources, in `Local` components, in skipped or serde fields and in your own variables do not follow.
/// Keep those up from `Notice::Reassigned`, `Notice::Unborn` and `Notice::Reborn`.
///
/// A spawn that a replay moves to another frame counts as undone. So does one that cannot be told from another, as
/// when it has become two equal ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum OutsideCall {
    /// A component of the entity was inserted, written or removed, or the Construct was written.
    Write,
    /// The entity was despawned, or the Construct destroyed.
    Despawn,
    /// The entity was made a parent. The child keeps the parent that it had, if any.
    SetParent,
    /// A value that was written refers to it. That reference is none.
    ValueReference,
    /// An [`Authority::command`](crate::Authority::command) refers to it. The command has run with
    /// none in its place.
    CommandReference,
    /// A message that has not been sent refers to it. It goes out with none in its place.
    MessageReference,
    /// It was shown to an Owner or hidden from one.
    Visibility,
    /// It was given a priority.
    Priority,
    /// It was made an Owner's viewpoint. That Owner looks from where it last did.
    Viewpoint,
}

/// A call that has no effect in this timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DroppedCall {
    /// What the call named. It is a stand-in until the call is reported.
    pub(crate) entity: Entity,
    pub(crate) call: OutsideCall,
}
