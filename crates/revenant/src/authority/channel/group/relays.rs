//! The other Owners' inputs in one Owner's group, and when each last changed.

use std::collections::BTreeMap;

use crate::{
    authority::{interest::OwnerVisibility, values::Relays},
    id::OwnerId,
    wire::{Slot, SnapshotNumber, relayed},
};

#[derive(Debug, Default)]
struct SentRun {
    /// With this Owner's references masked.
    bytes: Vec<u8>,
    changed_at: SnapshotNumber,
}

#[derive(Debug, Default)]
pub(crate) struct RelayState {
    runs: BTreeMap<OwnerId, SentRun>,
    /// When an Owner last came into `runs`, or left it.
    owners_changed_at: SnapshotNumber,

    // Kept for their capacity.
    owners: Vec<OwnerId>,
    masked: Vec<u8>,
}

impl RelayState {
    /// Catches up with snapshot `now`. `slots` are those of the group's entities that have inputs relayed.
    pub(crate) fn update(
        &mut self,
        now: SnapshotNumber,
        slots: impl Iterator<Item = Slot>,
        relays: &Relays,
        visibility: OwnerVisibility<'_>,
    ) {
        self.owners.clear();
        self.owners.extend(slots.flat_map(|slot| visibility.relayed_for(slot)));
        self.owners.sort_unstable();
        self.owners.dedup();
        self.owners.retain(|&owner| relays.run_of(owner).is_some());
        if !self.runs.keys().eq(&self.owners) {
            self.owners_changed_at = now;
            self.runs.retain(|owner, _| self.owners.binary_search(owner).is_ok());
        }
        for &owner in &self.owners {
            let Some(run) = relays.run_of(owner) else { continue };
            self.masked.clear();
            visibility.put_value(run, &mut self.masked);
            let sent = self.runs.entry(owner).or_default();
            if sent.bytes != self.masked {
                std::mem::swap(&mut sent.bytes, &mut self.masked);
                sent.changed_at = now;
            }
        }
    }

    /// Fills `out` with what an Owner who has `base` lacks, which may be nothing.
    pub(crate) fn write(&self, base: SnapshotNumber, out: &mut Vec<u8>) {
        out.clear();
        let is_whole = self.owners_changed_at > base;
        let lacking = self.runs.iter().filter(|(_, sent)| is_whole || sent.changed_at > base);
        if is_whole || lacking.clone().next().is_some() {
            relayed::write(is_whole, lacking.map(|(&owner, sent)| (owner, &sent.bytes[..])), out);
        }
    }
}
