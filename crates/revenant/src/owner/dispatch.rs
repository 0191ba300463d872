//! Which part takes each thing that the Authority sends. A new stream message gets an arm here.

use crate::{
    bits::{DecodeError, Reader},
    id::{Frame, OwnerId},
    owner::{
        connection::{Receiver, Session},
        notice::OwnerNotice,
        prediction::Prediction,
        replica::Replica,
        view::ViewState,
    },
    timeline::Timeline,
    transport::Cause,
    wire::{
        Catalog, Lineage, SnapshotNumber, Space, closing::Closing, handshake::Welcome,
        lifecycle::read_event, snapshot::SnapshotPart, stream::Kind,
    },
    world::{Payload, PayloadClass},
};

const UNEXPECTED: DecodeError = DecodeError::Invalid("kind of message");

/// The parts of an Owner, borrowed while the connection reads.
pub(super) struct Dispatch<'a> {
    pub(super) timeline: &'a mut Timeline,
    pub(super) replica: &'a mut Replica,
    pub(super) prediction: &'a mut Prediction,
    pub(super) view: &'a mut ViewState,
    pub(super) notices: &'a mut Vec<OwnerNotice>,
    pub(super) messages: &'a mut Vec<Payload>,
}

impl Receiver for Dispatch<'_> {
    fn welcome(
        &mut self,
        session: &Session,
        earlier: Option<OwnerId>,
        catalog: &Catalog,
    ) -> Result<(), Closing> {
        let welcome = session.welcome();
        let world = &mut self.timeline.world;
        match earlier {
            None => world.lay_out_owner(&welcome.layout).map_err(|error| {
                Closing::new(Cause::OtherMatch, format!("the match's ids do not fit: {error}"))
            })?,
            Some(owner) if owner == session.owner() && world.layout() == Some(&welcome.layout) => {}
            Some(_) => {
                return Err(Closing::new(
                    Cause::OtherMatch,
                    "this is another match; make a new Owner to join it",
                ));
            }
        }
        if session.has_moved() {
            let Lineage { term, began, .. } = welcome.lineage;
            self.notices.push(OwnerNotice::NewTerm { term, began });
        }
        if let Some(frame) = session.rewound_to() {
            self.replica.entities_mut().end_born_since(frame, world);
            self.view.events_mut().forget_since(frame);
            self.notices.push(OwnerNotice::Rewound(frame));
        }
        self.view.start_session(earlier.is_some(), self.replica);
        self.replica.set_catalog(catalog, world);
        self.replica.start_session(welcome, session.clocks().extrapolation_frames(), world);
        self.prediction.start_session(welcome, self.timeline);
        self.notices.push(OwnerNotice::Connected(session.owner()));
        Ok(())
    }

    fn message(&mut self, kind: Kind, body: Reader<'_>) -> Result<(), DecodeError> {
        let world = &mut self.timeline.world;
        match kind {
            Kind::EntitySpawn => self.replica.read_spawns(Space::Entities, body, world),
            Kind::ConstructSpawn => self.replica.read_spawns(Space::Constructs, body, world),
            Kind::LastValues => self.replica.read_last_values(body, world),
            Kind::EntityDestroy => self.replica.read_despawns(Space::Entities, body, world),
            Kind::ConstructDestroy => self.replica.read_despawns(Space::Constructs, body, world),
            Kind::Model => self.replica.read_model(body),
            Kind::Events => self.read_events(body),
            _ => Err(UNEXPECTED),
        }
    }

    fn chunked_message(&mut self, kind: Kind, body: Reader<'_>) -> Result<(), DecodeError> {
        let world = &mut self.timeline.world;
        match kind {
            Kind::LargeValue => self.replica.read_large_value(body, world),
            Kind::LargeEdit => self.replica.read_large_edit(body, world),
            Kind::Message => self.read_user_message(body),
            _ => Err(UNEXPECTED),
        }
    }

    fn unreliable_message(&mut self, body: Reader<'_>) -> Result<(), DecodeError> {
        self.read_user_message(body)
    }

    fn snapshot(&mut self, part: SnapshotPart<'_>, welcome: &Welcome) -> Result<(), DecodeError> {
        let SnapshotPart { head, close, fragment, blocks } = part;
        let world = &mut self.timeline.world;
        // The group comes between checking the blocks and storing them, so that a datagram with a
        // fault in either leaves nothing of the other.
        let checked = self.replica.read_snapshot(&head, blocks, world)?;
        if let Some(fragment) = fragment {
            self.prediction.read_fragment(fragment, welcome)?;
        }
        self.replica.apply_snapshot(checked, &head, close, world);
        if let Some(feedback) = head.feedback {
            self.prediction.inputs_mut().note_wanted(feedback.wanted);
        }
        Ok(())
    }

    fn newest_snapshot(&self) -> Option<(SnapshotNumber, Frame)> {
        self.replica.newest_snapshot()
    }
}

impl Dispatch<'_> {
    fn read_events(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let mut events = Vec::new();
        let payloads = self.replica.catalog().payloads(&self.timeline.world.registry);
        while !body.is_empty() {
            events.extend(read_event(&mut body, payloads)?);
        }
        for event in events {
            self.view.events_mut().confirm(event);
        }
        Ok(())
    }

    fn read_user_message(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let payloads = self.replica.catalog().payloads(&self.timeline.world.registry);
        let message = payloads.read_if_known(PayloadClass::Message, &mut body)?;
        body.finish()?;
        self.messages.extend(message);
        Ok(())
    }
}
