//! Getting groups across to one Owner.
//!
//! A group that fits a send goes out once, and the next takes its place if it is lost. Any other is
//! *reliable*: it goes out as the link has room, and each lost part goes again. Once all of it has
//! gone out, later groups take it as their base, so nothing large is sent twice.

use std::{collections::VecDeque, ops::Range, time::Duration};

use crate::{
    id::Frame,
    wire::{
        SnapshotNumber,
        fragment::{Fragment, UNIT_BYTES},
        limits::{GROUP_BYTES_MAX, RELIABLE_GROUPS_MAX},
    },
};

/// The most groups that are remembered for their acknowledgement.
const SENT_MAX: usize = 4096;
/// A part is lost once a datagram sent this much later has arrived, and an eighth of a round trip.
const REORDERING_TIME: Duration = Duration::from_millis(25);
/// If no group has arrived for this much longer than a round trip, too many of their datagrams are
/// lost for a whole one to come by luck.
const PATIENCE: Duration = Duration::from_millis(200);
/// The most bytes of groups in one send, so that a large one does not hold up a frame.
const SEND_BYTES_MAX: usize = 256 << 10;
/// What may be on its way at first, over a transport that does not say how much room it has.
const WINDOW_BYTES_MIN: usize = 32 << 10;
/// Each byte that arrives widens that window by one, and each that is lost narrows it by this many.
const LOSS_WEIGHT: usize = 4;
/// State changes too fast for the link when two groups in a row take this long to go out.
const SLOW_GROUP_TIME: Duration = Duration::from_millis(250);

/// A group that the Owner has, or is sure to get.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Base {
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) frame: Frame,
}

#[derive(Debug)]
struct ReliableGroup {
    snapshot: SnapshotNumber,
    bytes: Vec<u8>,
}

/// Some units of a reliable group.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    snapshot: SnapshotNumber,
    units: Range<usize>,
}

impl Part {
    fn bytes(&self) -> usize {
        self.units.len() * UNIT_BYTES
    }
}

#[derive(Debug)]
struct SentPart {
    part: Part,
    sequence: u64,
    at: Duration,
}

#[derive(Debug)]
pub(crate) struct Transfers {
    base: Base,
    /// The newest group that the Owner has used, and when it said so.
    acknowledged: SnapshotNumber,
    acknowledged_at: Duration,
    /// The groups after that one.
    sent: VecDeque<Base>,
    /// The reliable ones among them.
    reliable: VecDeque<ReliableGroup>,
    reliable_bytes: usize,
    /// What has never gone out of the newest, and when that was made.
    unsent: Option<(Part, Duration)>,
    lost: VecDeque<Part>,
    in_flight: VecDeque<SentPart>,
    in_flight_bytes: usize,
    window_bytes: usize,
    slow_groups_in_a_row: u32,
    spare: Vec<Vec<u8>>,
}

impl Transfers {
    pub(crate) fn new(now: Duration) -> Self {
        Self {
            base: Base::default(),
            acknowledged: SnapshotNumber::NONE,
            acknowledged_at: now,
            sent: VecDeque::new(),
            reliable: VecDeque::new(),
            reliable_bytes: 0,
            unsent: None,
            lost: VecDeque::new(),
            in_flight: VecDeque::new(),
            in_flight_bytes: 0,
            window_bytes: WINDOW_BYTES_MIN,
            slow_groups_in_a_row: 0,
            spare: Vec::new(),
        }
    }

    /// What the next group is coded against.
    pub(crate) fn base(&self) -> Base {
        self.base
    }

    /// The newest group that the Owner has used.
    pub(crate) fn acknowledged(&self) -> SnapshotNumber {
        self.acknowledged
    }

    /// How many bytes of groups may go out now, given what the budget and the link allow.
    pub(crate) fn allowance(&self, allowed: usize, is_room_known: bool) -> usize {
        let window = self.window_bytes.saturating_sub(self.in_flight_bytes);
        allowed.min(SEND_BYTES_MAX).min(if is_room_known { usize::MAX } else { window })
    }

    /// Whether a new group may be made: all before it have gone out, and the Owner has room for it.
    pub(crate) fn may_begin(&self) -> bool {
        self.unsent.is_none()
            && self.lost.is_empty()
            && self.reliable.len() < RELIABLE_GROUPS_MAX
            && self.reliable_bytes < GROUP_BYTES_MAX / 2
    }

    /// Whether groups that are sent only once have been arriving.
    pub(crate) fn is_getting_through(&self, now: Duration, round_trip: Duration) -> bool {
        self.sent.len() < 2 || now - self.acknowledged_at <= round_trip + PATIENCE
    }

    /// Notes a group that has gone out whole, and is not sent again.
    pub(crate) fn note_sent_once(&mut self, group: Base) {
        self.remember(group);
        self.slow_groups_in_a_row = 0;
    }

    /// Takes a group's bytes to send until they have arrived, and leaves an empty buffer.
    pub(crate) fn begin_reliable(&mut self, group: Base, bytes: &mut Vec<u8>, now: Duration) {
        debug_assert!(self.may_begin());
        let bytes = std::mem::replace(bytes, self.spare.pop().unwrap_or_default());
        let snapshot = group.snapshot;
        self.unsent = Some((Part { snapshot, units: 0..bytes.len().div_ceil(UNIT_BYTES) }, now));
        self.reliable_bytes += bytes.len();
        self.reliable.push_back(ReliableGroup { snapshot, bytes });
        self.remember(group);
        self.base = group;
    }

    fn remember(&mut self, group: Base) {
        if self.sent.len() == SENT_MAX {
            // The oldest is the likeliest to be used next, by an Owner whose groups are held up.
            self.sent.pop_back();
        }
        self.sent.push_back(group);
    }

    /// Has `send` put up to `bytes_max` of a reliable group in a datagram, lost parts first. It
    /// returns the datagram's sequence number. Returns whether anything was waiting.
    pub(crate) fn send_part(
        &mut self,
        bytes_max: usize,
        now: Duration,
        send: impl FnOnce(Fragment<'_>) -> u64,
    ) -> bool {
        let Some(part) = self.take_part((bytes_max / UNIT_BYTES).max(1), now) else { return false };
        let position = self.reliable.partition_point(|group| group.snapshot < part.snapshot);
        let bytes = &self.reliable[position].bytes;
        let offset = part.units.start * UNIT_BYTES;
        let sequence = send(Fragment {
            snapshot: part.snapshot,
            is_reliable: true,
            group_bytes: bytes.len(),
            offset,
            bytes: &bytes[offset..bytes.len().min(offset + part.bytes())],
        });
        self.in_flight_bytes += part.bytes();
        self.in_flight.push_back(SentPart { part, sequence, at: now });
        true
    }

    fn take_part(&mut self, units_max: usize, now: Duration) -> Option<Part> {
        let from = self.lost.front_mut().or(self.unsent.as_mut().map(|(part, _)| part))?;
        let end = from.units.end.min(from.units.start + units_max);
        let part = Part { snapshot: from.snapshot, units: from.units.start..end };
        from.units.start = end;
        self.lost.pop_front_if(|lost| lost.units.is_empty());
        if let Some((_, begun)) = self.unsent.take_if(|(unsent, _)| unsent.units.is_empty()) {
            let was_slow = now - begun >= SLOW_GROUP_TIME;
            self.slow_groups_in_a_row = if was_slow { self.slow_groups_in_a_row + 1 } else { 0 };
        }
        Some(part)
    }

    /// Takes the sequence numbers of the datagrams that have arrived. The newest of all that ever
    /// did was sent at `newest_sent_at`. Returns whether any had a part.
    pub(crate) fn acknowledge_parts(
        &mut self,
        sequences: &[Range<u64>],
        newest_sent_at: Duration,
        round_trip: Duration,
    ) -> bool {
        let lost_before = newest_sent_at.saturating_sub(REORDERING_TIME + round_trip / 8);
        let mut has_any_arrived = false;
        self.in_flight.retain(|sent| {
            let bytes = sent.part.bytes();
            if sequences.iter().any(|range| range.contains(&sent.sequence)) {
                has_any_arrived = true;
                self.window_bytes = (self.window_bytes + bytes).min(GROUP_BYTES_MAX);
            } else if sent.at < lost_before {
                self.lost.push_back(sent.part.clone());
                self.window_bytes =
                    self.window_bytes.saturating_sub(LOSS_WEIGHT * bytes).max(WINDOW_BYTES_MIN);
            } else {
                return true;
            }
            self.in_flight_bytes -= bytes;
            false
        });
        has_any_arrived
    }

    /// Notes that the Owner has used the group of `snapshot`. Returns whether that is news.
    pub(crate) fn acknowledge_group(&mut self, snapshot: SnapshotNumber, now: Duration) -> bool {
        let Ok(position) = self.sent.binary_search_by_key(&snapshot, |group| group.snapshot) else {
            return false;
        };
        if snapshot > self.base.snapshot {
            self.base = self.sent[position];
        }
        self.sent.drain(..=position);
        self.acknowledged = snapshot;
        self.acknowledged_at = now;
        while let Some(mut done) = self.reliable.pop_front_if(|group| group.snapshot <= snapshot) {
            self.reliable_bytes -= done.bytes.len();
            if self.spare.len() < 2 && done.bytes.capacity() <= SEND_BYTES_MAX {
                done.bytes.clear();
                self.spare.push(done.bytes);
            }
        }
        self.unsent.take_if(|(part, _)| part.snapshot <= snapshot);
        self.lost.retain(|part| part.snapshot > snapshot);
        self.in_flight.retain(|sent| sent.part.snapshot > snapshot);
        self.in_flight_bytes = self.in_flight.iter().map(|sent| sent.part.bytes()).sum();
        true
    }

    /// Whether a group has been made that the Owner has not used.
    pub(crate) fn is_any_outstanding(&self) -> bool {
        !self.sent.is_empty()
    }

    /// Whether the state changes faster than the link carries it.
    pub(crate) fn is_overloaded(&self) -> bool {
        self.slow_groups_in_a_row >= 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: Base = Base { snapshot: SnapshotNumber(100), frame: Frame::new(40) };

    fn ms(milliseconds: u64) -> Duration {
        Duration::from_millis(milliseconds)
    }

    /// Sends all that waits, from this sequence number on, and returns each part's offset.
    fn send_all(transfers: &mut Transfers, first_sequence: u64, now: Duration) -> Vec<usize> {
        let mut offsets = Vec::new();
        while transfers.send_part(1024, now, |fragment| {
            offsets.push(fragment.offset);
            first_sequence + offsets.len() as u64 - 1
        }) {}
        offsets
    }

    #[test]
    fn only_the_lost_part_of_a_reliable_group_is_sent_again() {
        let mut transfers = Transfers::new(ms(0));
        transfers.begin_reliable(GROUP, &mut vec![0; 3000], ms(0));
        assert_eq!(send_all(&mut transfers, 0, ms(0)), [0, 1024, 2048]);

        transfers.acknowledge_parts(&[2..3, 0..1], ms(0), ms(80));
        assert!(send_all(&mut transfers, 9, ms(80)).is_empty(), "it may only have been overtaken");

        transfers.acknowledge_parts(&[2..6, 0..1], ms(50), ms(80));
        assert_eq!(send_all(&mut transfers, 9, ms(130)), [1024]);
    }

    #[test]
    fn the_next_group_builds_on_a_reliable_one_as_soon_as_that_has_gone_out() {
        let mut transfers = Transfers::new(ms(0));

        transfers.begin_reliable(GROUP, &mut vec![0; 3000], ms(0));
        assert!(!transfers.may_begin());
        send_all(&mut transfers, 0, ms(0));

        assert!(transfers.may_begin());
        assert_eq!(transfers.base(), GROUP);
    }

    #[test]
    fn a_group_that_is_sent_once_is_a_base_only_when_it_is_acknowledged() {
        let mut transfers = Transfers::new(ms(0));

        transfers.note_sent_once(GROUP);
        assert!(!transfers.acknowledge_group(GROUP.snapshot + 1, ms(50)));
        assert_eq!(transfers.base(), Base::default());

        assert!(transfers.acknowledge_group(GROUP.snapshot, ms(50)));
        assert_eq!(transfers.base(), GROUP);
    }
}
