//! Groups as they arrive: put together from fragments, decoded, and kept until they can be used.
//!
//! A group that is refused changes nothing. Those that are kept ascend by snapshot and by frame.

use std::collections::VecDeque;

use crate::{
    bits::DecodeError,
    id::{Frame, Seat},
    wire::{
        SnapshotNumber, TableInfo,
        group::{GROUPS_KEPT, Group},
        handshake::Welcome,
        limits::GROUP_FRAGMENTS_MAX,
        snapshot::Fragment,
    },
    world::World,
};

/// How many groups may be in pieces at once.
const ASSEMBLIES: usize = 4;
/// No match reaches a frame of more bits, and arithmetic on one could overflow.
const FRAME_BITS_MAX: u32 = 45;

/// What a group must fit to be kept.
#[derive(Clone, Copy)]
pub(crate) struct GroupCheck<'a> {
    pub(crate) welcome: &'a Welcome,
    pub(crate) tables: &'a [TableInfo],
    pub(crate) world: &'a World,
}

impl GroupCheck<'_> {
    fn check(self, group: &Group, baseline: &Group) -> Result<(), DecodeError> {
        if group.frame < self.welcome.frame || group.frame.number() >> FRAME_BITS_MAX != 0 {
            return Err(DecodeError::Invalid("frame"));
        }
        group.check(baseline, Seat::of(self.welcome.key.owner), self.tables, self.world)
    }
}

/// The fragments of one group.
#[derive(Debug, Default)]
struct Assembly {
    snapshot: SnapshotNumber,
    /// A bit for each piece that is there.
    arrived: u32,
    pieces: [Vec<u8>; GROUP_FRAGMENTS_MAX],
}

impl Assembly {
    /// Takes a fragment. If it was the last one missing, this returns true and leaves the group's
    /// bytes in `whole`.
    fn add(
        &mut self,
        snapshot: SnapshotNumber,
        fragment: Fragment<'_>,
        whole: &mut Vec<u8>,
    ) -> bool {
        if self.snapshot > snapshot {
            return false;
        }
        let index = usize::from(fragment.index);
        let earlier = if self.snapshot == snapshot { self.arrived } else { 0 };
        let arrived = earlier | 1 << index;
        if arrived != (1 << fragment.count) - 1 {
            self.snapshot = snapshot;
            self.arrived = arrived;
            fragment.bytes.clone_into(&mut self.pieces[index]);
            return false;
        }
        // The group may yet be refused, so its last fragment is not noted.
        whole.clear();
        for (place, piece) in self.pieces[..fragment.count.into()].iter().enumerate() {
            whole.extend(if place == index { fragment.bytes } else { piece });
        }
        true
    }
}

#[derive(Debug, Default)]
pub(super) struct Groups {
    assemblies: [Assembly; ASSEMBLIES],
    kept: VecDeque<Group>,
    /// The group that the Authority last coded against.
    baseline: SnapshotNumber,
    /// The group that the prediction was last reconciled with.
    used: SnapshotNumber,

    // Kept for their capacity.
    spare: Group,
    whole: Vec<u8>,
}

impl Groups {
    /// The newest group that was decoded, which is the one to acknowledge.
    pub(super) fn newest(&self) -> SnapshotNumber {
        self.kept.back().map_or(SnapshotNumber::NONE, |group| group.snapshot)
    }

    /// Takes a fragment from a datagram, and reads the group if that completes it.
    pub(super) fn read_fragment(
        &mut self,
        snapshot: SnapshotNumber,
        fragment: Fragment<'_>,
        check: GroupCheck<'_>,
    ) -> Result<(), DecodeError> {
        let assembly = &mut self.assemblies[snapshot.0 as usize % ASSEMBLIES];
        if !assembly.add(snapshot, fragment, &mut self.whole) {
            return Ok(());
        }
        let whole = std::mem::take(&mut self.whole);
        let result = self.read(snapshot, &whole, check);
        self.whole = whole;
        result
    }

    /// Reads a whole group and keeps it, unless a newer one is there.
    pub(super) fn read(
        &mut self,
        snapshot: SnapshotNumber,
        bytes: &[u8],
        check: GroupCheck<'_>,
    ) -> Result<(), DecodeError> {
        if check.welcome.spectator {
            return Err(DecodeError::Invalid("group"));
        }
        self.decode(snapshot, bytes, |group, baseline| check.check(group, baseline))
    }

    /// `check` gets the decoded group and its baseline.
    fn decode(
        &mut self,
        snapshot: SnapshotNumber,
        bytes: &[u8],
        check: impl FnOnce(&Group, &Group) -> Result<(), DecodeError>,
    ) -> Result<(), DecodeError> {
        if snapshot <= self.newest() {
            return Ok(());
        }
        let named = Group::baseline_of(snapshot, bytes)?;
        let empty = Group::default();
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

    /// Drops the oldest group that is not needed, if one is done with or there are too many.
    ///
    /// The baseline is always needed, and so is the oldest unused group: on a stream that lags, it
    /// may be the only one whose gate opens before it would be dropped.
    fn evict(&mut self) -> Option<Group> {
        let is_oldest_done = self.kept.front()?.snapshot < self.baseline.min(self.used);
        if !is_oldest_done && self.kept.len() <= GROUPS_KEPT + 2 {
            return None;
        }
        let snapshots = || self.kept.iter().map(|group| group.snapshot);
        let oldest_unused = snapshots().find(|&snapshot| snapshot > self.used);
        let is_needless = |snapshot| snapshot != self.baseline && Some(snapshot) != oldest_unused;
        let position = snapshots().position(is_needless)?;
        self.kept.remove(position)
    }

    /// Marks as used, and returns, the newest group that is due, is newer than the last one used,
    /// and whose gate is open.
    ///
    /// The gate opens when the lifecycle messages sent before the group have all been applied.
    /// Without them, an entity that the group lacks could be either dead or an Echo.
    pub(super) fn use_next(
        &mut self,
        messages_applied: u64,
        is_due: impl Fn(Frame) -> bool,
    ) -> Option<&Group> {
        let group = self.kept.iter().rfind(|group| {
            group.snapshot > self.used && group.gate <= messages_applied && is_due(group.frame)
        })?;
        self.used = group.snapshot;
        Some(group)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(number: u32, gate: u64) -> Group {
        let mut group = Group::default();
        group.snapshot = SnapshotNumber(number);
        group.frame = Frame::new(number.into());
        group.gate = gate;
        group
    }

    fn receive(groups: &mut Groups, group: &Group, baseline: &Group) -> Result<(), DecodeError> {
        let mut bytes = Vec::new();
        group.write(baseline, &mut bytes);
        groups.decode(group.snapshot, &bytes, |_, _| Ok(()))
    }

    fn use_next(groups: &mut Groups, messages_applied: u64) -> Option<u32> {
        groups.use_next(messages_applied, |_| true).map(|group| group.snapshot.0)
    }

    #[test]
    fn fragments_join_in_any_order_and_an_older_group_does_not_disturb_them() {
        let mut assembly = Assembly::default();
        let mut whole = Vec::new();
        let mut add = |snapshot, index, bytes| {
            assembly.add(SnapshotNumber(snapshot), Fragment { index, count: 3, bytes }, &mut whole)
        };

        assert!(!add(9, 2, b"c"));
        assert!(!add(9, 0, b"a"));
        assert!(!add(5, 1, b"x"));
        assert!(add(9, 1, b"b"));

        assert_eq!(whole, b"abc");
    }

    #[test]
    fn a_group_waits_for_its_gate_and_is_used_once() {
        let mut groups = Groups::default();
        for group in [group(1, 2), group(2, 2), group(3, 5)] {
            receive(&mut groups, &group, &Group::default()).unwrap();
        }

        assert_eq!(use_next(&mut groups, 1), None);
        assert_eq!(use_next(&mut groups, 2), Some(2));
        assert_eq!(use_next(&mut groups, 2), None);
        assert_eq!(use_next(&mut groups, 5), Some(3));
    }

    #[test]
    fn a_group_whose_baseline_is_missing_is_refused_and_not_acknowledged() {
        let mut groups = Groups::default();

        let result = receive(&mut groups, &group(2, 0), &group(1, 0));

        assert_eq!(result, Err(DecodeError::Invalid("baseline")));
        assert_eq!(groups.newest(), SnapshotNumber::NONE);
    }

    #[test]
    fn the_oldest_unused_group_outlasts_a_stream_that_lags() {
        let mut groups = Groups::default();

        for number in 1..200 {
            receive(&mut groups, &group(number, number.into()), &Group::default()).unwrap();
        }

        assert_eq!(groups.kept.len(), GROUPS_KEPT + 2);
        assert_eq!(use_next(&mut groups, 1), Some(1));
    }
}
