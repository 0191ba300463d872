//! Keeps the calls that the timeline does not log bound to their births, and reports what
//! replays do to births and calls.
//!
//! Those calls are the ones on visibility, and the messages that wait to be sent.

use super::{
    channel::Channels,
    interest::Interest,
    notice::{Notice, Notices},
};
use crate::{
    timeline::Committed,
    world::{BirthChange, Births, DroppedCall, OutsideCall, Payload},
};

/// Moves each call to the id that its birth has after the replay that has just run.
pub(super) fn follow(
    births: &Births,
    interest: &mut Interest,
    channels: &mut Channels,
    notices: &mut Notices,
) {
    for &change in births.changes() {
        notices.push(match change {
            BirthChange::Reassigned { from, to, born } => Notice::Reassigned { from, to, born },
            BirthChange::Undone { entity, born } => Notice::Unborn { entity, born },
            BirthChange::Redone { was, entity, born } => Notice::Reborn { was, entity, born },
        });
    }
    if births.has_moves() {
        interest.follow_births(births);
        for message in waiting_messages(channels) {
            message.value.replace_references(|target| births.follow(target));
        }
    }
    interest.hide_lookalikes(births, notices);
}

/// Reports the calls that have come to nothing in the frames that have just committed.
pub(super) fn report_dropped(
    committed: &mut Committed,
    interest: &mut Interest,
    channels: &mut Channels,
    notices: &mut Notices,
) {
    let Committed { lost_births, dropped_calls: dropped, .. } = committed;
    if !lost_births.is_empty() {
        interest.forget_births(lost_births, dropped);
        for message in waiting_messages(channels) {
            for target in message.value.targets() {
                dropped.extend(lost_births.drops(OutsideCall::MessageReference, target));
            }
        }
    }
    dropped.sort_unstable();
    dropped.dedup();
    for &DroppedCall { entity, call } in &*dropped {
        notices.push(Notice::CallDropped { entity, call });
    }
}

fn waiting_messages(channels: &mut Channels) -> impl Iterator<Item = &mut Payload> {
    channels.iter_mut().flat_map(|channel| channel.parts().messages.waiting_mut())
}
