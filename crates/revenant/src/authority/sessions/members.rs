//! The seats of a match. A member keeps its seat through a lost connection, and a seat is given
//! again only when its leave has committed and its entities are gone or have been let go.

use std::time::Duration;

use crate::{
    authority::seats::SeatSet,
    id::{Epoch, OwnerId, RangeId, Seat},
    timeline::Timeline,
    wire::{Digest, handshake::SeatKey},
    world::PredictedBy,
};

/// An Owner who has a seat.
#[derive(Debug)]
pub(crate) struct Member {
    owner: OwnerId,
    /// The hash of its key. The key itself is not kept, so neither a save nor a standby has it.
    key: Digest,
    is_spectator: bool,
    /// Since when it has had no connection.
    away_since: Option<Duration>,
    /// In bytes a second.
    budget: Option<u32>,
}

impl Member {
    pub(crate) fn new(
        owner: OwnerId,
        key: Digest,
        is_spectator: bool,
        budget: Option<u32>,
    ) -> Self {
        Self { owner, key, is_spectator, away_since: None, budget }
    }

    pub(crate) fn key(&self) -> Digest {
        self.key
    }

    pub(super) fn has_key(&self, key: SeatKey) -> bool {
        self.key.matches(&key.digest())
    }

    pub(crate) fn is_spectator(&self) -> bool {
        self.is_spectator
    }

    pub(crate) fn budget(&self) -> Option<u32> {
        self.budget
    }
}

/// A seat that has been given at least once.
#[derive(Debug)]
struct UsedSeat {
    member: Option<Member>,
    /// The Owner who has it, or had it last.
    last: OwnerId,
    /// Its range of ids, if a player has had it.
    range: Option<RangeId>,
    /// Counts its connections.
    sessions: u8,
}

impl UsedSeat {
    /// The id of its next Owner, if it may have one.
    fn successor(&self, timeline: &Timeline) -> Option<OwnerId> {
        let has_left = self.member.is_none() && timeline.seat(self.last).is_none();
        let horizon = Epoch::outside(timeline.horizon());
        let is_empty = |range| timeline.world.ids.lock().is_empty_since(range, horizon);
        if !has_left
            || !(self.range.is_none_or(is_empty) || has_let_go(Seat::of(self.last), timeline))
        {
            return None;
        }
        Some(OwnerId::new(self.last.seat(), self.last.generation().checked_add(1)?))
    }
}

/// Whether all that is left in a seat's range has been let go, so that its next Owner inherits none of it,
/// and leaves that Owner at least half of the ids.
fn has_let_go(seat: Seat, timeline: &Timeline) -> bool {
    let world = &timeline.world;
    let Some(layout) = world.layout().filter(|_| world.column_of::<PredictedBy>().is_some()) else {
        return false;
    };
    let times = [Some(Epoch::outside(timeline.horizon())), None];
    let is_let_go =
        |index: u32| times.iter().all(|&at| world.value_at::<PredictedBy>(index, at).is_some());
    let mut held = layout.seat(seat).filter(|&index| world.lives.holder(index).is_some());
    held.by_ref().take(layout.ids_per_seat as usize / 2).all(is_let_go) && held.next().is_none()
}

#[derive(Debug, Default)]
pub(super) struct Members {
    seats: Vec<UsedSeat>,
    /// Those whose members have changed since that was last asked.
    changed: SeatSet,
}

impl Members {
    pub(super) fn get(&self, owner: OwnerId) -> Option<&Member> {
        let seat = self.seats.get(Seat::of(owner).place())?;
        seat.member.as_ref().filter(|_| seat.last == owner)
    }

    fn get_mut(&mut self, owner: OwnerId) -> Option<&mut Member> {
        let seat = self.seats.get_mut(Seat::of(owner).place())?;
        seat.member.as_mut().filter(|_| seat.last == owner)
    }

    fn iter(&self) -> impl Iterator<Item = &Member> {
        self.seats.iter().filter_map(|seat| seat.member.as_ref())
    }

    pub(super) fn owners(&self) -> impl Iterator<Item = OwnerId> {
        self.iter().map(|member| member.owner)
    }

    /// Those who have had no connection for `time` or longer. `until` says up to when each has been away.
    pub(super) fn absent(
        &self,
        time: Duration,
        until: impl Fn(OwnerId) -> Duration,
    ) -> impl Iterator<Item = OwnerId> {
        let is_absent = move |member: &&Member| {
            member.away_since.is_some_and(|at| until(member.owner).saturating_sub(at) >= time)
        };
        self.iter().filter(is_absent).map(|member| member.owner)
    }

    /// The id that the next new member would get, in a match with this many seats.
    pub(super) fn vacancy(&self, seats: u16, timeline: &Timeline) -> Option<OwnerId> {
        let reused = self.seats.iter().find_map(|seat| seat.successor(timeline));
        let unused = u16::try_from(self.seats.len()).ok().filter(|&seat| seat < seats);
        reused.or(unused.map(|seat| OwnerId::new(seat, 0)))
    }

    /// Seats a member under the id that [`Members::vacancy`] gave.
    pub(super) fn add(&mut self, member: Member, range: Option<RangeId>) {
        let owner = member.owner;
        self.changed.set(Seat::of(owner), true);
        match self.seats.get_mut(Seat::of(owner).place()) {
            Some(seat) => {
                debug_assert!(seat.member.is_none(), "a seat has one Owner at a time");
                seat.member = Some(member);
                seat.last = owner;
                seat.range = range.or(seat.range);
            }
            None => {
                debug_assert_eq!(Seat::of(owner).place(), self.seats.len(), "seats go in order");
                self.seats.push(UsedSeat { member: Some(member), last: owner, range, sessions: 0 });
            }
        }
    }

    pub(super) fn remove(&mut self, owner: OwnerId) {
        self.seats[Seat::of(owner).place()].member = None;
        self.changed.set(Seat::of(owner), true);
    }

    /// Adds the next seat as an earlier Authority left it.
    pub(super) fn inherit(
        &mut self,
        last: OwnerId,
        member: Option<Member>,
        range: Option<RangeId>,
    ) {
        debug_assert_eq!(Seat::of(last).place(), self.seats.len(), "seats go in order");
        self.seats.push(UsedSeat { member, last, range, sessions: 0 });
    }

    /// Starts the time in which the members of an earlier Authority may come back.
    pub(super) fn await_all(&mut self, now: Duration) {
        for member in self.seats.iter_mut().filter_map(|seat| seat.member.as_mut()) {
            member.away_since = Some(now);
        }
    }

    /// How many seats have been given at least once.
    pub(super) fn seats_used(&self) -> u16 {
        self.seats.len() as u16
    }

    /// The last Owner of one of those, and the member if it is still there.
    pub(super) fn seat(&self, seat: Seat) -> Option<(OwnerId, Option<&Member>)> {
        self.seats.get(seat.place()).map(|seat| (seat.last, seat.member.as_ref()))
    }

    pub(super) fn take_changed(&mut self) -> SeatSet {
        std::mem::take(&mut self.changed)
    }

    /// Notes a new connection. Returns the member, and a number that tells this connection from the
    /// seat's earlier ones.
    pub(super) fn connect(&mut self, owner: OwnerId) -> Option<(&Member, u8)> {
        let seat = self.seats.get_mut(Seat::of(owner).place())?;
        let member = seat.member.as_mut()?;
        member.away_since = None;
        seat.sessions = seat.sessions.wrapping_add(1);
        Some((member, seat.sessions))
    }

    pub(super) fn disconnect(&mut self, owner: OwnerId, now: Duration) {
        if let Some(member) = self.get_mut(owner) {
            member.away_since = Some(now);
        }
    }

    pub(super) fn set_budget(&mut self, owner: OwnerId, budget: Option<u32>) {
        if let Some(member) = self.get_mut(owner) {
            member.budget = budget;
            self.changed.set(Seat::of(owner), true);
        }
    }
}
