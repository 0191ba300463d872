//! The recent values of one frequent component, by snapshot number. Both ends keep these, and
//! agree on every snapshot that the Owner has acknowledged: those are the baselines.
//!
//! A value that has never changed takes one place. On its first change it gets a track, a ring
//! with a place for each recent snapshot. The rings are stored a row to a snapshot, so one snapshot
//! of neighbours is contiguous, and a block of them is read and written as a slice.
//!
//! Every place of a track from its first snapshot to its newest, as far back as the ring reaches,
//! holds the value as of that snapshot. A snapshot that stored nothing has a copy of the value
//! before it, so a read never searches. A key is a handle on the Authority, and a row on an Owner.

use std::{cmp::Reverse, collections::BinaryHeap, ops::RangeInclusive};

use wide::i32x4;

use crate::{
    bits::{PAGE, Quad, indexes, vectorised},
    wire::SnapshotNumber,
};

/// How many snapshots a track holds.
pub(crate) const RING: u32 = 32;
/// The oldest baseline that is used. The rest of the ring is for datagrams that are overtaken.
pub(crate) const BASELINE_AGE_MAX: u32 = 24;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
struct TrackHead {
    /// Where the track starts in the ring, in quads.
    track: u32,
    /// Before this snapshot the value is the base. `NEWEST` if there is no track.
    first: SnapshotNumber,
    newest: SnapshotNumber,
    /// Bit `n` is set if the value `n` snapshots before the newest was stored, and not inferred.
    stored: u32,
}

const UNCHANGED: TrackHead =
    TrackHead { track: 0, first: SnapshotNumber::NEWEST, newest: SnapshotNumber::NONE, stored: 0 };

/// Where the values of up to 64 keys are, over a span of snapshots.
pub(super) struct Located<'a> {
    tracks: &'a Tracks,
    keys: &'a [u32],
    places: Places,
}

#[expect(clippy::large_enum_variant, reason = "it lives on the stack for one block")]
enum Places {
    /// Side by side, from the track of this head.
    Run(TrackHead),
    /// Each in its track. That is wrong for the keys with a bit in `irregular`, whose tracks do not span
    /// the snapshots.
    Scattered { tracks: [u32; PAGE], irregular: u64 },
}

impl<'a> Located<'a> {
    /// One quad of each value as of a snapshot. They are gathered into `scratch` unless they lie side
    /// by side already.
    #[inline(always)]
    pub(super) fn read<'b>(
        &self,
        quad: usize,
        at: SnapshotNumber,
        scratch: &'b mut [Quad; PAGE],
    ) -> &'b [Quad]
    where
        'a: 'b,
    {
        let Self { tracks, keys, .. } = *self;
        let out = &mut scratch[..keys.len()];
        match &self.places {
            Places::Run(head) => {
                let run = &tracks.ring[tracks.place(head.track, at.min(head.newest))..];
                if tracks.quads == 1 {
                    return &run[..keys.len()];
                }
                for (position, out) in out.iter_mut().enumerate() {
                    *out = run[position * tracks.quads + quad];
                }
            }
            Places::Scattered { tracks: places, irregular } => {
                if let Some(row) =
                    tracks.ring.get(tracks.place(quad as u32, at)..).filter(|row| !row.is_empty())
                {
                    for (out, &track) in out.iter_mut().zip(places) {
                        *out = row[track as usize];
                    }
                }
                for position in indexes(0, *irregular).map(|position| position as usize) {
                    out[position] = tracks.value(keys[position] as usize, at)[quad];
                }
            }
        }
        out
    }
}

#[derive(Debug)]
pub(crate) struct Tracks {
    /// How many quads a value has.
    quads: usize,
    /// By key.
    heads: Vec<TrackHead>,
    /// By key: the value from before any that is stored.
    base: Vec<Quad>,
    ring: Vec<Quad>,
    /// How many quads one snapshot has room for in the ring, and how many of them are tracks.
    row: usize,
    made: usize,
    /// The lowest is given first, which keeps neighbours together.
    free: BinaryHeap<Reverse<u32>>,
}

/// Most values are one quad, for which a call to `memcpy` would cost more than all else.
#[inline(always)]
pub(crate) fn copy_quads(to: &mut [Quad], from: &[Quad]) {
    match (to, from) {
        ([to], [from]) => *to = *from,
        (to, from) => to.copy_from_slice(from),
    }
}

#[inline(always)]
fn equal(a: &[Quad], b: &[Quad]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| i32x4::from_array(a) == i32x4::from_array(b))
}

/// A bit for each value that is the same in both lists.
#[inline(always)]
fn same_values(old: &[Quad], new: &[Quad], quads: usize) -> u64 {
    let mut same: u64 = 0;
    for (position, (old, new)) in old.chunks_exact(quads).zip(new.chunks_exact(quads)).enumerate() {
        same |= u64::from(equal(old, new)) << position;
    }
    same
}

impl Tracks {
    pub(crate) fn new(quads: usize) -> Self {
        Self {
            quads,
            heads: Vec::new(),
            base: Vec::new(),
            ring: Vec::new(),
            row: 0,
            made: 0,
            free: BinaryHeap::new(),
        }
    }

    /// Makes room for `key`. Until something is stored, its value is zero.
    #[inline]
    pub(crate) fn reach(&mut self, key: usize) {
        if key >= self.heads.len() {
            self.heads.resize(key + 1, UNCHANGED);
            self.base.resize((key + 1) * self.quads, [0; 4]);
        }
    }

    /// Forgets all values of `key`, and frees its track.
    pub(crate) fn clear(&mut self, key: usize) {
        let Some(head) = self.heads.get_mut(key) else { return };
        if head.stored != 0 {
            self.free.push(Reverse(head.track));
        }
        *head = UNCHANGED;
        self.base[key * self.quads..][..self.quads].fill([0; 4]);
    }

    /// Sets the value from before any that is stored.
    pub(crate) fn set_base(&mut self, key: usize, value: &[Quad]) {
        self.reach(key);
        copy_quads(&mut self.base[key * self.quads..][..self.quads], value);
    }

    #[inline(always)]
    fn place(&self, track: u32, at: SnapshotNumber) -> usize {
        track as usize + (at.0 % RING) as usize * self.row
    }

    /// The value as of snapshot `at`, which is no more than a ring older than the newest.
    #[inline(always)]
    pub(crate) fn value(&self, key: usize, at: SnapshotNumber) -> &[Quad] {
        let head = &self.heads[key];
        if at < head.first || head.stored == 0 {
            return &self.base[key * self.quads..][..self.quads];
        }
        &self.ring[self.place(head.track, at.min(head.newest))..][..self.quads]
    }

    /// If the keys' values lie side by side and have the same newest snapshot: a
    /// head that stands for them all, with the first track and the latest first snapshot.
    #[inline(always)]
    fn shared_head(&self, keys: &[u32]) -> Option<TrackHead> {
        let (&start, &last) = keys.first().zip(keys.last())?;
        let heads = self
            .heads
            .get(start as usize..=last as usize)
            .filter(|heads| heads.len() == keys.len())?;
        // Compares all heads with the first in one vector each. Only the track may differ, by a value's
        // length for each key.
        let vector = |head: &TrackHead| {
            i32x4::from_array([
                head.track as i32,
                head.first.0 as i32,
                head.newest.0 as i32,
                head.stored as i32,
            ])
        };
        let mut expected = vector(&heads[0]);
        let mut differences = i32x4::ZERO;
        for head in heads {
            differences |= vector(head) ^ expected;
            expected += i32x4::from_array([self.quads as i32, 0, 0, 0]);
        }
        let skips = (start..).zip(keys).fold(0, |skips, (expected, key)| skips | (expected ^ key));
        let [tracks, firsts, newests, _] = differences.to_array();
        let first =
            if firsts == 0 { heads[0].first } else { heads.iter().map(|head| head.first).max()? };
        if skips != 0 || tracks | newests != 0 || first == SnapshotNumber::NEWEST {
            return None;
        }
        Some(TrackHead { first, ..heads[0] })
    }

    /// Finds the values of up to 64 keys, to read them as of some of these snapshots.
    #[inline(always)]
    pub(super) fn locate<'a>(
        &'a self,
        keys: &'a [u32],
        span: RangeInclusive<SnapshotNumber>,
    ) -> Located<'a> {
        debug_assert!(keys.len() <= PAGE);
        let (oldest, newest) = span.into_inner();
        if let Some(head) = self.shared_head(keys).filter(|head| head.first <= oldest) {
            return Located { tracks: self, keys, places: Places::Run(head) };
        }
        // Short loops, one after another, let many of their cache misses overlap.
        let mut tracks: [u32; PAGE] = [0; PAGE];
        let mut irregular: u64 = 0;
        for (position, &key) in (0..PAGE).zip(keys) {
            let head = &self.heads[key as usize];
            tracks[position] = head.track;
            irregular |= u64::from((head.newest < newest) | (head.first > oldest)) << position;
        }
        Located { tracks: self, keys, places: Places::Scattered { tracks, irregular } }
    }

    /// Whether `value` is the newest value.
    #[inline(always)]
    pub(crate) fn holds(&self, key: usize, value: &[Quad]) -> bool {
        equal(self.value(key, SnapshotNumber::NEWEST), value)
    }

    /// Whether a value was stored for exactly this snapshot.
    pub(crate) fn has(&self, key: usize, at: SnapshotNumber) -> bool {
        let head = &self.heads[key];
        at <= head.newest && head.stored.checked_shr(head.newest.since(at)).unwrap_or(0) & 1 == 1
    }

    /// The values of a snapshot and of the next, if both were stored.
    #[inline(always)]
    pub(crate) fn stored_pair(&self, key: usize, at: SnapshotNumber) -> Option<[&[Quad]; 2]> {
        let head = &self.heads[key];
        let age = head.newest.0.checked_sub(at.0 + 1)?;
        let value = |at: SnapshotNumber| &self.ring[self.place(head.track, at)..][..self.quads];
        (head.stored.checked_shr(age)? & 3 == 3).then(|| [value(at), value(at + 1)])
    }

    /// The snapshots that the ring has a place for, if anything was stored.
    #[inline]
    pub(crate) fn held(&self, key: usize) -> Option<RangeInclusive<SnapshotNumber>> {
        let head = self.heads.get(key).filter(|head| head.stored != 0)?;
        Some(head.first.max(head.newest - (RING - 1))..=head.newest)
    }

    /// Whether the value as of `at` is the base.
    #[inline]
    pub(crate) fn is_before_first(&self, key: usize, at: SnapshotNumber) -> bool {
        self.heads[key].stored == 0 || at < self.heads[key].first
    }

    /// The last snapshot up to `at` for which the ring has a stored value.
    #[inline]
    pub(crate) fn stored_until(&self, key: usize, at: SnapshotNumber) -> Option<SnapshotNumber> {
        let head = &self.heads[key];
        let age = head.newest.since(at);
        let earlier = head.stored.checked_shr(age).filter(|&bits| bits != 0)?;
        Some(head.newest - (age + earlier.trailing_zeros()))
    }

    /// The first snapshot after `at` for which it has one.
    #[inline]
    pub(crate) fn stored_after(&self, key: usize, at: SnapshotNumber) -> Option<SnapshotNumber> {
        let head = &self.heads[key];
        let younger = 1u32.checked_shl(head.newest.since(at)).map_or(!0, |bit| bit - 1);
        Some(head.newest - (head.stored & younger).checked_ilog2()?)
    }

    /// Stores the values of snapshot `at` for up to 64 keys, and returns a bit for each that is its
    /// key's newest. With `CHANGES`, a value that equals the one before gets no bit.
    pub(crate) fn store_all<const CHANGES: bool>(
        &mut self,
        keys: &[u32],
        at: SnapshotNumber,
        values: &[Quad],
    ) -> u64 {
        vectorised(
            #[inline(always)]
            || self.store_all_inline::<CHANGES>(keys, at, values),
        )
    }

    #[inline(always)]
    fn store_all_inline<const CHANGES: bool>(
        &mut self,
        keys: &[u32],
        at: SnapshotNumber,
        values: &[Quad],
    ) -> u64 {
        debug_assert!(keys.len() <= PAGE && values.len() >= keys.len() * self.quads);
        // Neighbours that were all stored in the snapshot before take one copy.
        if let Some(head) = self.shared_head(keys).filter(|head| head.newest + 1 == at) {
            let values = &values[..keys.len() * self.quads];
            let all = u64::MAX >> (PAGE - keys.len());
            let old = &self.ring[self.place(head.track, head.newest)..][..values.len()];
            let same = match self.quads {
                _ if !CHANGES => 0,
                1 => same_values(old, values, 1),
                quads => same_values(old, values, quads),
            };
            let place = self.place(head.track, at);
            self.ring[place..][..values.len()].copy_from_slice(values);
            for head in &mut self.heads[keys[0] as usize..][..keys.len()] {
                head.newest = at;
                head.stored = head.stored << 1 | 1;
            }
            return all & !same;
        }
        match self.quads {
            1 => self.store_strided::<CHANGES>(keys, at, values, 1),
            quads => self.store_strided::<CHANGES>(keys, at, values, quads),
        }
    }

    /// Stores in place for each key whose newest snapshot is the one before `at`, where no gap
    /// needs filling. The irregular rest go through [`Tracks::store`].
    #[inline(always)]
    fn store_strided<const CHANGES: bool>(
        &mut self,
        keys: &[u32],
        at: SnapshotNumber,
        values: &[Quad],
        quads: usize,
    ) -> u64 {
        let here = self.place(0, at);
        let before = self.place(0, at - 1);
        let previous = at - 1;
        let heads = &mut self.heads[..];
        let ring = &mut self.ring[..];
        let mut same: u64 = 0;
        let mut irregular: u64 = 0;
        for (position, (&key, value)) in keys.iter().zip(values.chunks_exact(quads)).enumerate() {
            let head = &mut heads[key as usize];
            let track = head.track as usize;
            if head.newest != previous || head.stored == 0 {
                irregular |= 1 << position;
            } else if CHANGES && equal(&ring[track + before..][..quads], value) {
                same |= 1 << position;
            } else {
                head.newest = at;
                head.stored = head.stored << 1 | 1;
                ring[track + here..][..quads].copy_from_slice(value);
            }
        }
        for position in indexes(0, irregular).map(|position| position as usize) {
            let key = keys[position] as usize;
            let value = &values[position * quads..][..quads];
            let unchanged = CHANGES && self.holds(key, value);
            let is_newest_change = !unchanged && self.store(key, at, value);
            same |= u64::from(!is_newest_change) << position;
        }
        !same & u64::MAX.checked_shr(64 - keys.len() as u32).unwrap_or(0)
    }

    #[inline(always)]
    fn write(&mut self, track: u32, at: SnapshotNumber, value: &[Quad]) {
        let place = self.place(track, at);
        copy_quads(&mut self.ring[place..][..self.quads], value);
    }

    /// Stores the value of snapshot `at`, and returns whether it is the newest. It stands until the
    /// next one that is stored.
    pub(crate) fn store(&mut self, key: usize, at: SnapshotNumber, value: &[Quad]) -> bool {
        let mut head = self.heads[key];
        if head.stored == 0 {
            head = TrackHead { track: self.new_track(), first: at, newest: at, stored: 0 };
        }
        if at > head.newest {
            // The old value stood through the snapshots in between.
            let from = self.place(head.track, head.newest);
            for between in (head.newest + 1).max(at - (RING - 1)).0..at.0 {
                let to = self.place(head.track, SnapshotNumber(between));
                for quad in 0..self.quads {
                    self.ring[to + quad] = self.ring[from + quad];
                }
            }
            head.stored = head.stored.checked_shl(at.since(head.newest)).unwrap_or(0);
            head.newest = at;
        }
        let age = head.newest.since(at);
        if age < RING {
            // A value that arrives late replaces the copies after it, up to the next stored value.
            let standing = (0..age).rev().take_while(|later| head.stored >> later & 1 == 0);
            for age in std::iter::once(age).chain(standing) {
                self.write(head.track, head.newest - age, value);
            }
            head.stored |= 1 << age;
            head.first = head.first.min(at);
        }
        self.heads[key] = head;
        age == 0
    }

    fn new_track(&mut self) -> u32 {
        if let Some(Reverse(track)) = self.free.pop() {
            return track;
        }
        if self.made + self.quads > self.row {
            // An odd number of cache lines keeps a track's places from competing for one set.
            let row = (self.row * 2 + self.quads).next_multiple_of(8) + 4;
            let mut ring: Vec<Quad> = vec![[0; 4]; row * RING as usize];
            for (new, old) in
                ring.chunks_exact_mut(row).zip(self.ring.chunks_exact(self.row.max(1)))
            {
                new[..old.len()].copy_from_slice(old);
            }
            self.ring = ring;
            self.row = row;
        }
        self.made += self.quads;
        (self.made - self.quads) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(tracks: &mut Tracks, key: usize, at: u32, value: i32) -> bool {
        tracks.reach(key);
        tracks.store(key, SnapshotNumber(at), &[[value; 4]])
    }

    fn value(tracks: &Tracks, key: usize, at: u32) -> i32 {
        tracks.value(key, SnapshotNumber(at))[0][0]
    }

    #[test]
    fn a_value_stands_until_the_next_that_is_stored() {
        let mut tracks = Tracks::new(1);
        tracks.set_base(0, &[[1; 4]]);
        store(&mut tracks, 0, 3, 30);
        store(&mut tracks, 0, 6, 60);

        assert_eq!([2, 3, 5, 6, 99].map(|at| value(&tracks, 0, at)), [1, 30, 30, 60, 60]);
        assert_eq!([3, 5, 6].map(|at| tracks.has(0, SnapshotNumber(at))), [true, false, true]);
    }

    #[test]
    fn a_late_value_fills_its_gap_and_leaves_newer_ones() {
        let mut tracks = Tracks::new(1);
        store(&mut tracks, 0, 2, 20);
        store(&mut tracks, 0, 7, 70);

        assert!(!store(&mut tracks, 0, 4, 40));

        assert_eq!([3, 4, 6, 7].map(|at| value(&tracks, 0, at)), [20, 40, 40, 70]);
    }

    #[test]
    fn a_value_older_than_the_ring_overwrites_nothing() {
        let mut tracks = Tracks::new(1);
        store(&mut tracks, 0, 1 + RING, 50);

        assert!(!store(&mut tracks, 0, 1, 10));

        assert_eq!(value(&tracks, 0, 1 + RING), 50);
    }

    #[test]
    fn values_survive_the_growth_of_the_ring_and_the_reuse_of_a_track() {
        let mut tracks = Tracks::new(1);
        for key in 0..100 {
            store(&mut tracks, key, 5, key as i32);
        }

        tracks.clear(7);
        store(&mut tracks, 100, 6, -1);

        assert_eq!(tracks.made, 100);
        assert_eq!([1, 7, 99, 100].map(|key| value(&tracks, key, 5)), [1, 0, 99, 0]);
    }

    #[test]
    fn storing_a_block_reports_the_changes_whether_or_not_its_keys_are_neighbours() {
        for keys in [[0, 1, 2], [0, 2, 9]] {
            let mut tracks = Tracks::new(1);
            tracks.reach(9);
            tracks.store_all::<true>(&keys, SnapshotNumber(1), &[[1; 4], [2; 4], [3; 4]]);

            let newer = [[8; 4], [2; 4], [9; 4]];
            let changed = tracks.store_all::<true>(&keys, SnapshotNumber(2), &newer);

            assert_eq!(changed, 0b101);
            let located = tracks.locate(&keys, SnapshotNumber(1)..=SnapshotNumber(2));
            let read =
                [2, 1].map(|at| located.read(0, SnapshotNumber(at), &mut [[0; 4]; PAGE]).to_vec());
            assert_eq!(read, [newer, [[1; 4], [2; 4], [3; 4]]]);
        }
    }
}
