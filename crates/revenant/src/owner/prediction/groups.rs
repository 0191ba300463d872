//! From the fragments that arrive to the confirmed state.

use std::collections::VecDeque;

use super::{
    arriving::ArrivingGroups,
    confirmed::{Confirmed, GroupCheck, GroupListener, Place, ReadGroup},
    suspects::Suspects,
};
use crate::{
    bits::DecodeError,
    id::{Entity, Frame},
    owner::{
        connection::Session,
        replica::{Entities, Replica},
    },
    timeline::Timeline,
    transport::Cause,
    wire::{
        closing::Closing,
        fragment::Fragment,
        group::{Departure, GroupHead, Joining},
        handshake::Welcome,
    },
    world::World,
};

/// The most frames that wait for their events one by one. Later ones join the last of them.
const AWAITING_EVENTS_MAX: usize = 1024;

/// Every event before `frame` has arrived once this many stream messages have.
#[derive(Clone, Copy, Debug)]
struct EventsGate {
    frame: Frame,
    messages: u64,
}

#[derive(Debug, Default)]
pub(super) struct ReceivedGroups {
    arriving: ArrivingGroups,
    confirmed: Confirmed,
    awaiting_events: VecDeque<EventsGate>,
    /// Kept for its capacity.
    read: ReadGroup,
}

/// What came of trying the groups that have arrived.
#[derive(Debug, Default)]
pub(super) struct Used {
    pub(super) any: bool,
    /// How many could not be read. Later ones stand in for them.
    pub(super) refused: u64,
    /// Why the link must end, if one could not be used that no later one can stand in for.
    pub(super) failure: Option<Closing>,
}

impl ReceivedGroups {
    pub(super) fn confirmed(&self) -> &Confirmed {
        &self.confirmed
    }

    pub(super) fn add_fragment(
        &mut self,
        fragment: Fragment<'_>,
        welcome: &Welcome,
    ) -> Result<(), DecodeError> {
        if welcome.spectator {
            return Err(DecodeError::Invalid("group"));
        }
        self.arriving.add(fragment, self.confirmed.snapshot(), welcome.frame)
    }

    /// Brings the confirmed state up to the newest group that has its base, its stream messages and
    /// a frame that `is_due`.
    pub(super) fn use_all(
        &mut self,
        session: &Session,
        is_due: impl Fn(Frame) -> bool,
        replica: &mut Replica,
        timeline: &Timeline,
        suspects: &mut Suspects,
    ) -> Used {
        let mut used = Used::default();
        while let Some(group) = self.arriving.take_newest(|head| {
            head.base <= self.confirmed.snapshot()
                && head.gate <= session.messages_applied()
                && is_due(head.frame)
        }) {
            let check = GroupCheck {
                welcome: session.welcome(),
                tables: &replica.catalog().tables,
                dialect: replica.catalog().dialect(),
                timeline,
            };
            match self.confirmed.read(group.bytes(), group.snapshot(), check, &mut self.read) {
                Ok(()) => match replica.check_room(self.read.count_new(&self.confirmed)) {
                    Ok(()) => {
                        self.apply(replica, &timeline.world, suspects);
                        self.arriving.drop_before(group.snapshot());
                        used.any = true;
                    }
                    Err(error) => used.failure = Some(unreadable(Cause::OverLimit, error)),
                },
                Err(error) if group.is_reliable() => {
                    used.failure = Some(unreadable(Cause::Malformed, error))
                }
                Err(error) => {
                    tracing::debug!(%error, "a group was refused");
                    used.refused += 1;
                }
            }
            self.arriving.recycle(group);
        }
        used
    }

    fn apply(&mut self, replica: &mut Replica, world: &World, suspects: &mut Suspects) {
        let (catalog, entities) = replica.catalog_and_entities_mut();
        self.confirmed.apply(&self.read, &catalog.tables, &mut News { entities, world, suspects });

        let gate =
            EventsGate { frame: self.confirmed.frame(), messages: self.confirmed.events_gate() };
        let is_full = self.awaiting_events.len() == AWAITING_EVENTS_MAX;
        self.awaiting_events.pop_back_if(|last| is_full || last.messages >= gate.messages);
        self.awaiting_events.push_back(gate);
    }

    /// The newest confirmed frame whose earlier events have all arrived, if that has moved on.
    pub(super) fn take_settled_frame(&mut self, messages_applied: u64) -> Option<Frame> {
        let is_open = |gate: &mut EventsGate| gate.messages <= messages_applied;
        let opened = std::iter::from_fn(|| self.awaiting_events.pop_front_if(is_open));
        opened.last().map(|gate| gate.frame)
    }
}

fn unreadable(cause: Cause, error: DecodeError) -> Closing {
    Closing::new(cause, format!("the Authority sent a group that cannot be read: {error}"))
}

/// Passes on what a group changes.
struct News<'a> {
    entities: &'a mut Entities,
    world: &'a World,
    suspects: &'a mut Suspects,
}

impl GroupListener for News<'_> {
    fn depart(&mut self, departure: Departure, head: GroupHead) {
        self.entities.leave_group(departure, head, self.world);
    }

    fn join(&mut self, entity: Entity, joining: Joining, head: GroupHead) {
        if !joining.has_tenancy {
            self.entities.join_group(entity, head, self.world);
        }
    }

    fn change(&mut self, place: Place) {
        self.suspects.add(place);
    }
}
