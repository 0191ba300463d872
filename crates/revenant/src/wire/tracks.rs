//! The recent values of one frequent component, by snapshot number. Both ends keep these, and
//! agree on every snapshot that the Owner has acknowledged: those are the baselines.
//!
//! A value that has never changed takes one place. On its first change it gets a track, a ring
//! with a place for each recent snapshot. Tracks are stored 64 abreast, so that one snapshot of
//! many neighbours is contiguous.

use super::SnapshotNumber;
use crate::bits::Quad;

/// How many snapshots a track holds.
pub(crate) const RING: u32 = 32;
/// The oldest baseline that is used. The rest of the ring is for datagrams that are overtaken.
pub(crate) const BASELINE_AGE_MAX: u32 = 24;

#[derive(Clone, Copy, Debug)]
struct Head {
    /// Where the track starts in the ring, in values.
    track: u32,
    /// Before this snapshot the value is the base. `NEWEST` if there is no track.
    first: SnapshotNumber,
    newest: SnapshotNumber,
    /// Bit `n` is set if the value `n` snapshots before the newest was stored, and not inferred.
    stored: u32,
}

const UNCHANGED: Head =
    Head { track: 0, first: SnapshotNumber::NEWEST, newest: SnapshotNumber::NONE, stored: 0 };

#[derive(Debug)]
pub(crate) struct Tracks {
    quads: usize,
    heads: Vec<Head>,
    base: Vec<Quad>,
    ring: Vec<Quad>,
    made: u32,
    free: Vec<u32>,
}

/// Most values are one quad, for which a call to `memcpy` would cost more than all else.
#[inline(always)]
pub(crate) fn copy_quads(to: &mut [Quad], from: &[Quad]) {
    match (to, from) {
        ([to], [from]) => *to = *from,
        (to, from) => to.copy_from_slice(from),
    }
}

impl Tracks {
    pub(crate) fn new(quads: usize) -> Self {
        let (heads, base, ring, free) = Default::default();
        Self { quads, heads, base, ring, made: 0, free }
    }

    /// Makes room for `key`. Until something is stored, its value is zero.
    #[inline]
    pub(crate) fn reach(&mut self, key: usize) {
        if key >= self.heads.len() {
            self.heads.resize(key + 1, UNCHANGED);
            self.base.resize((key + 1) * self.quads, [0; 4]);
        }
    }

    pub(crate) fn clear(&mut self, key: usize) {
        let Some(head) = self.heads.get_mut(key) else { return };
        if head.stored != 0 {
            self.free.push(head.track);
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
        (track + at.0 % RING * 64) as usize * self.quads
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

    /// Whether `value` is the newest value.
    #[inline(always)]
    pub(crate) fn holds(&self, key: usize, value: &[Quad]) -> bool {
        match (self.value(key, SnapshotNumber::NEWEST), value) {
            ([held], [value]) => held == value,
            (held, value) => held == value,
        }
    }

    pub(crate) fn has_any(&self, key: usize) -> bool {
        self.heads.get(key).is_some_and(|head| head.stored != 0)
    }

    /// Whether a value was stored for exactly this snapshot.
    pub(crate) fn has(&self, key: usize, at: SnapshotNumber) -> bool {
        let head = &self.heads[key];
        at <= head.newest && head.stored.checked_shr(head.newest.since(at)).unwrap_or(0) & 1 == 1
    }

    /// Stores the value of snapshot `at`, and returns whether it is the newest.
    #[inline(always)]
    pub(crate) fn store(&mut self, key: usize, at: SnapshotNumber, value: &[Quad]) -> bool {
        let head = &mut self.heads[key];
        if at.0 != head.newest.0.wrapping_add(1) || head.stored == 0 {
            return self.store_apart(key, at, value);
        }
        (head.newest, head.stored) = (at, head.stored << 1 | 1);
        let track = head.track;
        self.write(track, at, value);
        true
    }

    #[inline(always)]
    fn write(&mut self, track: u32, at: SnapshotNumber, value: &[Quad]) {
        let place = self.place(track, at);
        copy_quads(&mut self.ring[place..][..self.quads], value);
    }

    /// Stores a value that does not directly follow the newest. A value stands until the next.
    fn store_apart(&mut self, key: usize, at: SnapshotNumber, value: &[Quad]) -> bool {
        let mut head = self.heads[key];
        if head.stored == 0 {
            head = Head { track: self.new_track(), first: at, newest: at, stored: 0 };
        }
        if at > head.newest {
            let from = self.place(head.track, head.newest);
            for between in (head.newest + 1).max(at - (RING - 1)).0..at.0 {
                let to = self.place(head.track, SnapshotNumber(between));
                self.ring.copy_within(from..from + self.quads, to);
            }
            head.stored = head.stored.checked_shl(at.since(head.newest)).unwrap_or(0);
            head.newest = at;
        }
        let age = head.newest.since(at);
        if age < RING {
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
        self.free.pop().unwrap_or_else(|| {
            let (bank, lane) = (self.made / 64, self.made % 64);
            self.made += 1;
            self.ring.resize(((bank + 1) * RING * 64) as usize * self.quads, [0; 4]);
            bank * RING * 64 + lane
        })
    }
}
