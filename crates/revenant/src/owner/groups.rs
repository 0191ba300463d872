//! Groups as they arrive: put together from fragments, decoded, and kept until they can be used.

use std::collections::VecDeque;

use crate::{
    bits::DecodeError,
    id::Frame,
    wire::{
        SnapshotNumber,
        group::{GROUPS_KEPT, Group},
        limits::GROUP_FRAGMENTS_MAX,
        snapshot::Fragment,
    },
};

/// How many groups may be in pieces at once.
const ASSEMBLIES: usize = 4;

#[derive(Debug, Default)]
struct Assembly {
    snapshot: SnapshotNumber,
    arrived: u32,
    pieces: [Vec<u8>; GROUP_FRAGMENTS_MAX],
}

#[derive(Debug, Default)]
pub(super) struct Groups {
    assemblies: [Assembly; ASSEMBLIES],
    /// Ascending.
    kept: VecDeque<Group>,
    /// The group that the Authority last coded against.
    baseline: SnapshotNumber,
    used: SnapshotNumber,
    spare: Group,
}

impl Groups {
    pub(super) fn newest(&self) -> SnapshotNumber {
        self.kept.back().map_or(SnapshotNumber::NONE, |group| group.snapshot)
    }

    /// Takes a fragment, and leaves the group's bytes in `whole` if it was the last one missing.
    pub(super) fn assemble(
        &mut self,
        snapshot: SnapshotNumber,
        fragment: Fragment<'_>,
        whole: &mut Vec<u8>,
    ) -> bool {
        let assembly = &mut self.assemblies[snapshot.0 as usize % ASSEMBLIES];
        if assembly.snapshot > snapshot {
            return false;
        }
        let earlier = if assembly.snapshot == snapshot { assembly.arrived } else { 0 };
        let (arrived, index) = (earlier | 1 << fragment.index, usize::from(fragment.index));
        let complete = arrived == (1 << fragment.count) - 1;
        if complete {
            // The group may yet be refused, so its last fragment is not noted.
            whole.clear();
            for (place, piece) in assembly.pieces[..fragment.count.into()].iter().enumerate() {
                whole.extend(if place == index { fragment.bytes } else { piece });
            }
        } else {
            (assembly.snapshot, assembly.arrived) = (snapshot, arrived);
            fragment.bytes.clone_into(&mut assembly.pieces[index]);
        }
        complete
    }

    /// Decodes a whole group and keeps it, unless a newer one is there. `check` gets it and its
    /// baseline.
    pub(super) fn decode(
        &mut self,
        snapshot: SnapshotNumber,
        bytes: &[u8],
        check: impl FnOnce(&Group, &Group) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        if snapshot <= self.newest() {
            return Ok(());
        }
        let (named, empty) = (Group::baseline_of(snapshot, bytes)?, Group::default());
        let baseline = self.kept.iter().chain([&empty]).find(|group| group.snapshot == named);
        let baseline = baseline.ok_or(DecodeError::Invalid("baseline"))?;
        self.spare.read(snapshot, bytes, baseline)?;
        if self.kept.back().is_some_and(|newest| newest.frame > self.spare.frame) {
            return Err(DecodeError::Invalid("frame"));
        }
        check(&self.spare, baseline)?;
        self.baseline = named;
        self.kept.push_back(std::mem::take(&mut self.spare));
        self.spare = self.evict().unwrap_or_default();
        Ok(())
    }

    /// Drops the oldest group that is not needed. The oldest unused one always is: on a stream
    /// that lags, it may be the only one whose gate opens before it would be dropped.
    fn evict(&mut self) -> Option<Group> {
        let oldest_unused =
            self.kept.iter().map(|group| group.snapshot).find(|&snapshot| snapshot > self.used);
        let done =
            self.kept.front().is_some_and(|group| group.snapshot < self.baseline.min(self.used));
        let needless = |group: &Group| {
            group.snapshot != self.baseline && Some(group.snapshot) != oldest_unused
        };
        let position = self
            .kept
            .iter()
            .position(needless)
            .filter(|_| done || self.kept.len() > GROUPS_KEPT + 2)?;
        self.kept.remove(position)
    }

    /// The newest group that is due, is newer than the last one used, and whose lifecycle messages
    /// have all been applied. Without them, an entity that it lacks could be dead or an Echo.
    pub(super) fn take_usable(
        &mut self,
        messages_applied: u64,
        is_due: impl Fn(Frame) -> bool,
    ) -> Option<(usize, Group)> {
        let position = self.kept.iter().rposition(|group| {
            group.snapshot > self.used && group.gate <= messages_applied && is_due(group.frame)
        })?;
        self.used = self.kept[position].snapshot;
        Some((position, std::mem::take(&mut self.kept[position])))
    }

    pub(super) fn put_back(&mut self, position: usize, group: Group) {
        self.kept[position] = group;
    }
}
