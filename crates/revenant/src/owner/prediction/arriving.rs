//! Groups as they arrive: put together from fragments, and kept until they can be used.

use std::collections::VecDeque;

use crate::{
    bits::DecodeError,
    id::Frame,
    wire::{
        SnapshotNumber,
        fragment::{Fragment, UNIT_BYTES},
        group::GroupHead,
        limits::{GROUP_MESSAGE_BYTES_MAX, RELIABLE_GROUPS_MAX, UNRELIABLE_GROUP_BYTES_MAX},
    },
};

/// How many groups that are sent only once may wait. That covers the longest input delay.
const UNRELIABLE_MAX: usize = 36;

const INVALID: DecodeError = DecodeError::Invalid("fragment");

#[derive(Debug, Default)]
pub(super) struct ArrivingGroup {
    snapshot: SnapshotNumber,
    is_reliable: bool,
    bytes: Vec<u8>,
    /// For each unit, whether it has arrived.
    has_unit: Vec<bool>,
    units_missing: usize,
    /// Known once all of the group has arrived.
    head: Option<GroupHead>,
}

impl ArrivingGroup {
    pub(super) fn snapshot(&self) -> SnapshotNumber {
        self.snapshot
    }

    /// Whether later groups may be coded against it, so that none is of use without it.
    pub(super) fn is_reliable(&self) -> bool {
        self.is_reliable
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn begin(&mut self, fragment: Fragment<'_>) {
        self.snapshot = fragment.snapshot;
        self.is_reliable = fragment.is_reliable;
        self.bytes.clear();
        self.bytes.resize(fragment.group_bytes, 0);
        self.units_missing = fragment.group_bytes.div_ceil(UNIT_BYTES);
        self.has_unit.clear();
        self.has_unit.resize(self.units_missing, false);
        self.head = None;
    }

    /// A fragment that would complete a group with a bad head is not counted as having arrived.
    fn add(&mut self, fragment: Fragment<'_>, first_frame: Frame) -> Result<(), DecodeError> {
        if fragment.group_bytes != self.bytes.len() || fragment.is_reliable != self.is_reliable {
            return Err(INVALID);
        }
        let mut new_units: usize = 0;
        for (unit, bytes) in fragment.units().zip(fragment.bytes.chunks(UNIT_BYTES)) {
            if !self.has_unit[unit] {
                self.bytes[unit * UNIT_BYTES..][..bytes.len()].copy_from_slice(bytes);
                new_units += 1;
            }
        }
        if new_units == self.units_missing {
            self.head = Some(GroupHead::read(&self.bytes, self.snapshot, first_frame)?);
        }
        self.units_missing -= new_units;
        self.has_unit[fragment.units()].fill(true);
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(super) struct ArrivingGroups {
    /// In the order of their snapshots.
    groups: VecDeque<ArrivingGroup>,
    spare: Vec<ArrivingGroup>,
}

impl ArrivingGroups {
    /// Keeps a fragment, unless the group of snapshot `used` has made it needless.
    pub(super) fn add(
        &mut self,
        fragment: Fragment<'_>,
        used: SnapshotNumber,
        first_frame: Frame,
    ) -> Result<(), DecodeError> {
        if fragment.snapshot <= used {
            return Ok(());
        }
        let position = match self.groups.binary_search_by_key(&fragment.snapshot, |g| g.snapshot) {
            Ok(position) => return self.groups[position].add(fragment, first_frame),
            Err(position) => position,
        };
        if !self.has_room_for(fragment) {
            return Err(DecodeError::Invalid("group, which is over the limit"));
        }
        let mut group = self.spare.pop().unwrap_or_default();
        group.begin(fragment);
        group.add(fragment, first_frame)?;
        self.groups.insert(position, group);
        self.drop_an_unreliable_one_if_crowded();
        Ok(())
    }

    fn has_room_for(&self, fragment: Fragment<'_>) -> bool {
        if !fragment.is_reliable {
            return fragment.group_bytes <= UNRELIABLE_GROUP_BYTES_MAX;
        }
        let reliable = self.groups.iter().filter(|group| group.is_reliable);
        let bytes: usize = reliable.clone().map(|group| group.bytes.len()).sum();
        reliable.count() < RELIABLE_GROUPS_MAX
            && bytes + fragment.group_bytes <= GROUP_MESSAGE_BYTES_MAX
    }

    /// The oldest whole one stays. Behind a stream that lags, it may be the only one whose gate
    /// opens before it would be dropped.
    fn drop_an_unreliable_one_if_crowded(&mut self) {
        let mut unreliable = self.groups.iter().enumerate().filter(|(_, group)| !group.is_reliable);
        if unreliable.clone().count() <= UNRELIABLE_MAX {
            return;
        }
        let oldest_whole = unreliable.clone().find(|(_, group)| group.head.is_some());
        let kept = oldest_whole.map(|(position, _)| position);
        if let Some((position, _)) = unreliable.find(|&(position, _)| Some(position) != kept)
            && let Some(dropped) = self.groups.remove(position)
        {
            self.recycle(dropped);
        }
    }

    /// Takes out the newest whole group that `is_usable` allows.
    pub(super) fn take_newest(
        &mut self,
        is_usable: impl Fn(GroupHead) -> bool,
    ) -> Option<ArrivingGroup> {
        let position = self.groups.iter().rposition(|group| group.head.is_some_and(&is_usable))?;
        self.groups.remove(position)
    }

    /// Drops the groups that the one of `snapshot` stands in for.
    pub(super) fn drop_before(&mut self, snapshot: SnapshotNumber) {
        while let Some(older) = self.groups.pop_front_if(|group| group.snapshot < snapshot) {
            self.recycle(older);
        }
    }

    /// Keeps the memory of a small group.
    pub(super) fn recycle(&mut self, group: ArrivingGroup) {
        if group.bytes.capacity() <= 4 * UNRELIABLE_GROUP_BYTES_MAX
            && self.spare.len() <= UNRELIABLE_MAX
        {
            self.spare.push(group);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All zeros is a group with a valid head.
    const BYTES: [u8; 300] = [0; 300];

    fn add(groups: &mut ArrivingGroups, snapshot: u32, part: std::ops::Range<usize>) {
        let fragment = Fragment {
            snapshot: SnapshotNumber(snapshot),
            is_reliable: false,
            group_bytes: BYTES.len(),
            offset: part.start,
            bytes: &BYTES[part],
        };
        groups.add(fragment, SnapshotNumber::NONE, Frame::default()).unwrap();
    }

    fn newest(groups: &mut ArrivingGroups, before: u32) -> Option<u32> {
        groups.take_newest(|head| head.snapshot.0 < before).map(|group| group.snapshot.0)
    }

    #[test]
    fn a_group_is_whole_once_every_unit_has_come_in_any_order() {
        let mut groups = ArrivingGroups::default();

        add(&mut groups, 100, 256..300);
        add(&mut groups, 100, 128..300);
        assert_eq!(newest(&mut groups, u32::MAX), None);

        add(&mut groups, 100, 0..128);
        assert_eq!(newest(&mut groups, u32::MAX), Some(100));
    }

    #[test]
    fn the_oldest_whole_group_outlasts_any_number_of_newer_ones() {
        let mut groups = ArrivingGroups::default();

        for snapshot in 100..500 {
            add(&mut groups, snapshot, 0..300);
        }

        assert_eq!(groups.groups.len(), UNRELIABLE_MAX);
        assert_eq!(newest(&mut groups, 400), Some(100));
    }
}
