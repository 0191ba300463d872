//! What a player draws.

use std::ffi::c_void;

use revenant::{Change, Redraw, Why};

use self::rv_change_kind::*;
use crate::{
    boundary::{
        failure::{guard, rv_result, yes_or_no},
        handles,
        ids::{entity_of, rv_entities, rv_entity},
        pointers::Out,
    },
    ends::owner::{Player, rv_owner},
    values::types::rv_type,
};

/// What became of an entity or a Construct.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rv_change_kind {
    /// Show it. If it has only just vanished, a replay has given its id to another birth.
    RV_APPEARED,
    /// It has died, or is predicted to have. Hide it, and keep what you have attached: it may be revived.
    RV_VANISHED_DESPAWNED,
    /// This player may no longer see it. Hide it likewise.
    RV_VANISHED_OUT_OF_VIEW,
    /// Its birth was predicted, and did not happen. Hide it likewise.
    RV_VANISHED_MISPREDICTED,
    /// Show it again.
    RV_REVIVED,
    /// It is gone for good.
    RV_RELEASED,
}

/// The net effect of the last update on one entity or Construct.
#[repr(C)]
pub struct rv_change {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// What became of it.
    pub kind: rv_change_kind,
    /// Its id.
    pub entity: rv_entity,
    /// Whether it is a Construct.
    pub is_construct: bool,
}

impl rv_change {
    fn of(change: Change) -> Self {
        let kind = match change {
            Change::Appeared(_) => RV_APPEARED,
            Change::Vanished(_, Why::OutOfView) => RV_VANISHED_OUT_OF_VIEW,
            Change::Vanished(_, Why::Mispredicted) => RV_VANISHED_MISPREDICTED,
            Change::Vanished(..) => RV_VANISHED_DESPAWNED,
            Change::Revived(_) => RV_REVIVED,
            Change::Released(_) => RV_RELEASED,
        };
        let entity = change.entity();
        Self {
            size: size_of::<Self>(),
            kind,
            entity: entity.to_bits(),
            is_construct: entity.is_construct(),
        }
    }
}

/// Gives one of the last update's changes, counting from zero. They are in id order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_view_change(
    owner: *mut rv_owner,
    index: usize,
    change: *mut rv_change,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, reports, .. }| {
            let all = reports
                .changes
                .get_or_insert_with(|| owner.changes().chain(owner.construct_changes()).collect());
            Ok(Out::sized(change, "change")?.put_some(all.get(index).copied().map(rv_change::of)))
        })
    })
}

/// Whether an entity has appeared and not vanished.
#[unsafe(no_mangle)]
pub extern "C" fn rv_view_contains(owner: *const rv_owner, entity: rv_entity) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            Ok(yes_or_no(player.owner.view().contains(entity_of(entity)?)))
        })
    })
}

/// Gives a component as it is to be drawn. A predicted entity is between its last two frames, with
/// corrections smoothed, and any other a little in the past. Fields with `RV_LERP` glide.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_view_get(
    owner: *const rv_owner,
    entity: rv_entity,
    of: *const rv_type,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            let ty = handles::get(of)?;
            let place = ty.place(value, size)?;
            Ok(place.fill(player.owner.view().get_packed(entity_of(entity)?, &ty.described)))
        })
    })
}

/// Lists the entities or Constructs that are drawn with a component, in id order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_view_entities(
    owner: *const rv_owner,
    of: *const rv_type,
    list: *mut rv_entities,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            let ty = handles::get(of)?;
            let drawn = player.owner.view().iter_packed(&ty.described).map(|(entity, _)| entity);
            Ok(Out::new(list, "list")?.put(rv_entities::of(drawn)))
        })
    })
}

/// Lists those whose component may be drawn otherwise than after the update before, or not at all.
/// It is for an engine that keeps its own copy: an entity at rest costs nothing. The first call for a type
/// gives all that have it. From then on, call it once after every update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_view_due(
    owner: *mut rv_owner,
    of: *const rv_type,
    list: *mut rv_entities,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, redraws, .. }| {
            let described = &handles::get(of)?.described;
            let list = Out::new(list, "list")?;
            let position =
                redraws.iter().position(|(known, _)| known == described).unwrap_or_else(|| {
                    redraws.push((described.clone(), Redraw::default()));
                    redraws.len() - 1
                });
            Ok(list.put(rv_entities::of(redraws[position].1.due_packed(owner.view(), described))))
        })
    })
}
