//! An entity that two players own by turns, and write to whenever they believe that they may.

use std::ops::Range;

use revenant::{Component, Entity, OwnedBy, Owner, Ownership, World};

use crate::{
    game::{START, Stage, find},
    judge::{Judge, Mark, Promise},
    plots::{Beat, Name, Plot},
};

/// The frames in which an owner writes, counted as a plot does.
const WRITING: Range<i64> = 0..10;

/// The last write: by which seat, and for which frame.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pen {
    seat: u16,
    frame: u64,
}

/// The entity with the pen, after one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Holding {
    owner: Option<u16>,
    pen: Pen,
}

impl Holding {
    pub(crate) fn of(world: &World) -> Self {
        let held = world.read::<(&Pen, Option<&OwnedBy>)>().next();
        held.map_or_else(Self::default, |(_, (&pen, owned))| Self {
            owner: owned.map(|by| by.0.seat()),
            pen,
        })
    }
}

/// What one player has asked and written.
#[derive(Default)]
pub(crate) struct Writer {
    has_asked: bool,
    last: Option<Pen>,
}

impl Writer {
    /// Acts for the Owner's next frame.
    pub(crate) fn play(&mut self, owner: &mut Owner<Stage>, plot: &Plot) {
        let entity: Option<Entity> = find(owner.world(), Name::A);
        let Some((id, entity)) = owner.id().zip(entity) else { return };
        let frame = owner.present().number();
        let in_plot = frame as i64 - START;
        let is_due = |&(at, beat): &(i64, Beat)| at <= in_plot && beat == Beat::Request(id.seat());
        if !self.has_asked && plot.beats.iter().any(is_due) {
            self.has_asked = true;
            owner.command(&Ownership::Request(entity)).unwrap();
        }
        if WRITING.contains(&in_plot) && owner.owns(entity) {
            let pen = Pen { seat: id.seat(), frame };
            owner.write(entity, pen).unwrap();
            self.last = Some(pen);
        }
    }

    /// Once all has committed, the last write of the last owner stands.
    pub(crate) fn judge_at_rest(&self, truth: &World, judge: &mut Judge) {
        let Some(last) = self.last else { return };
        let Holding { owner, pen } = Holding::of(truth);
        let is_owner = owner == Some(last.seat);
        judge.require(Promise::TheNewestWriteStands, !is_owner || pen == last, || {
            format!("{last:?} was written, and {pen:?} stands")
        });
        judge.mark(Mark::FormerOwnerWroteInVain, !is_owner && pen != last);
    }
}

/// Judges what a committed frame has made of the entity.
pub(crate) fn judge_frame(before: Holding, after: Holding, judge: &mut Judge) {
    if before.pen == after.pen {
        return;
    }
    let how = || format!("{before:?} became {after:?}");
    judge.require(Promise::OnlyTheOwnerWrites, before.owner == Some(after.pen.seat), how);
    let is_same_writer = before.pen.seat == after.pen.seat;
    judge.require(Promise::TheNewestWriteStands, !is_same_writer || before.pen < after.pen, how);
    judge.mark(Mark::WriterChanged, !is_same_writer && before.pen != Pen::default());
}

/// Whether a frame has another owner when it is simulated again, and has lost a write by that.
pub(crate) fn undoes_a_write(first: Holding, again: Holding) -> bool {
    first.owner != again.owner && first.pen.frame > again.pen.frame
}
