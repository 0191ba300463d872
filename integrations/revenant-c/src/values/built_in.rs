//! The components that the library itself acts on, as C types.

use std::mem::offset_of;

use revenant::{
    ChildOf, Component, ControlledBy, Hidden, InRooms, Jumps, MovesEvery, PredictedBy,
    PredictedByAll, RelayedInputs, RuntimeType, SentEvery, World,
};

use crate::{
    boundary::{
        failure::{Failure, Outcome, guard, rv_result},
        handles,
        pointers::Out,
    },
    values::{
        native::{Native, rv_slice},
        types::{Type, rv_type},
    },
};

/// A component of the library's own. Every game has the first five. One that uses a later one adds
/// it as an `RV_COMPONENT`.
pub type rv_built_in = u32;
/// An `rv_owner_id`: the player whose input drives the entity, and who predicts it.
pub const RV_CONTROLLED_BY: rv_built_in = 1;
/// An `rv_entity`: the parent, with which the entity is seen and despawned.
pub const RV_CHILD_OF: rv_built_in = 2;
/// A tag: every player who sees the entity predicts it.
pub const RV_PREDICTED_BY_ALL: rv_built_in = 3;
/// A tag: only those who predict the entity for themselves, or are shown it, see it.
pub const RV_HIDDEN: rv_built_in = 4;
/// An `rv_slice` of `uint32_t`: only players in one of these rooms see the entity.
pub const RV_IN_ROOMS: rv_built_in = 5;
/// An `rv_slice` of `rv_owner_id`: who predicts the entity, beside its controller.
pub const RV_PREDICTED_BY: rv_built_in = 6;
/// An `rv_slice` of `rv_owner_id`: whose inputs go to those who predict the entity.
pub const RV_RELAYED_INPUTS: rv_built_in = 7;
/// A `uint8_t` that wraps: add one, and this frame's move is not drawn half way.
pub const RV_JUMPS: rv_built_in = 8;
/// A `uint8_t`: the server moves the entity only once in this many frames.
pub const RV_MOVES_EVERY: rv_built_in = 9;
/// A `uint8_t`: the entity's frequent components are sent only once in this many frames.
pub const RV_SENT_EVERY: rv_built_in = 10;

pub(crate) struct BuiltIn {
    pub(crate) described: RuntimeType,
    native: Native,
    pub(crate) register: fn(&mut World),
}

impl BuiltIn {
    fn of<T: Component>(native: Native) -> Self {
        let described = RuntimeType::of::<T>().expect("each of these has a packed form");
        Self { described, native, register: |world| _ = world.component::<T>() }
    }

    fn numbered(which: rv_built_in) -> Option<Self> {
        Some(match which {
            RV_CONTROLLED_BY => Self::of::<ControlledBy>(Native::Bytes(4)),
            RV_CHILD_OF => Self::of::<ChildOf>(Native::Bytes(8)),
            RV_PREDICTED_BY_ALL => Self::of::<PredictedByAll>(Native::Bytes(0)),
            RV_HIDDEN => Self::of::<Hidden>(Native::Bytes(0)),
            RV_IN_ROOMS => Self::of::<InRooms>(list_of_u32()),
            RV_PREDICTED_BY => Self::of::<PredictedBy>(list_of_u32()),
            RV_RELAYED_INPUTS => Self::of::<RelayedInputs>(list_of_u32()),
            RV_JUMPS => Self::of::<Jumps>(Native::Bytes(1)),
            RV_MOVES_EVERY => Self::of::<MovesEvery>(Native::Bytes(1)),
            RV_SENT_EVERY => Self::of::<SentEvery>(Native::Bytes(1)),
            _ => return None,
        })
    }

    pub(crate) fn find(described: &RuntimeType) -> Option<Self> {
        (1..).map_while(Self::numbered).find(|built_in| built_in.described == *described)
    }
}

fn list_of_u32() -> Native {
    Native::List(Box::new(Native::Bytes(4)))
}

/// Gives a new handle to one of the library's own components.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_type_new_built_in(
    which: rv_built_in,
    made: *mut *mut rv_type,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let unknown = || Failure::argument(format!("{which} is no `rv_built_in`"));
        let BuiltIn { described, native, .. } = BuiltIn::numbered(which).ok_or_else(unknown)?;
        Ok(made.put(Type::new(described, native).into_handle()))
    })
}

/// Who sees one `RV_RESTRICTED` component of an entity. Without this, only its controller does.
#[repr(C)]
pub struct rv_visible_to {
    /// Everyone who sees the entity.
    pub everyone: bool,
    /// The entity's controller.
    pub controller: bool,
    /// Every spectator.
    pub spectators: bool,
    /// Whoever is in one of these rooms, each a `uint32_t`.
    pub rooms: rv_slice,
    /// These players, each an `rv_owner_id`.
    pub owners: rv_slice,
}

fn visible_to(restricted: &RuntimeType) -> Outcome<*mut rv_type> {
    let described = World::new().runtime_restrict(restricted)?;
    let fields = vec![
        (offset_of!(rv_visible_to, everyone), Native::Bytes(3)),
        (offset_of!(rv_visible_to, rooms), list_of_u32()),
        (offset_of!(rv_visible_to, owners), list_of_u32()),
    ];
    Ok(Type::new(described, Native::of_struct(fields, size_of::<rv_visible_to>())).into_handle())
}

/// Gives the component that says who sees `restricted`. Its value is an `rv_visible_to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_type_new_visible_to(
    restricted: *const rv_type,
    made: *mut *mut rv_type,
) -> rv_result {
    guard(|| Ok(Out::new(made, "made")?.put(visible_to(&handles::get(restricted)?.described)?)))
}
