//! A standby's link to its Authority: the handshake, and messages in and out.

use super::{error::StandbyError, settings::StandbySettings};
use crate::{
    bits::DecodeError,
    id::Frame,
    transport::{Cause, Incoming, LinkId, Transport},
    wire::{
        StandbyKey,
        closing::Closing,
        standby::{self, FromStandby, MESSAGE_BYTES_MAX, Nonces, Offer, ToStandby, VERSION},
        stream::{Inbox, Kind},
    },
};

/// The most that one update takes from the transport, so that a flood cannot keep it from ending.
const INCOMING_MAX: usize = 1 << 16;
/// The longest message before the Authority has proved its key.
const CHALLENGE_BYTES_MAX: usize = 256;

/// How a link has ended.
#[derive(Clone, Debug)]
pub(super) enum Ending {
    /// The Authority has stood down.
    HandedOver,
    /// The transport ended it, as when the other process has exited.
    Lost(Closing),
    /// The Authority ended it, and goes on.
    Dismissed(Closing),
}

/// What one update has brought.
#[derive(Debug, Default)]
pub(super) struct Arrived {
    pub(super) has_bytes: bool,
    pub(super) ending: Option<Ending>,
}

#[derive(Debug)]
pub(super) struct Link {
    key: StandbyKey,
    nonce: [u8; 16],
    /// Taken when the Authority has proved its key.
    offer: Option<Offer>,
    id: Option<LinkId>,
    inbox: Inbox,
    outbox: Vec<u8>,
}

impl Link {
    pub(super) fn new(settings: &StandbySettings, id: [u8; 8], nonce: [u8; 16]) -> Self {
        let offer = Offer {
            id,
            address: settings.address.clone(),
            lease: settings.lease.as_ref().map(|lease| lease.name().to_owned()),
            is_upgrade: settings.is_upgrade,
        };
        Self {
            key: settings.key.clone(),
            nonce,
            offer: Some(offer),
            id: None,
            inbox: Inbox::default(),
            outbox: standby::write(&FromStandby::Hello { version: VERSION, nonce }, 0),
        }
    }

    pub(super) fn has_shaken_hands(&self) -> bool {
        self.offer.is_none()
    }

    /// Takes all that the transport has.
    pub(super) fn receive(&mut self, transport: &mut dyn Transport) -> Arrived {
        let mut arrived = Arrived::default();
        for _ in 0..INCOMING_MAX {
            match transport.receive() {
                None => break,
                Some((link, Incoming::Opened)) => self.id = Some(link),
                Some((_, Incoming::Datagram(_))) => {}
                Some((_, Incoming::Stream(bytes))) => {
                    self.inbox.push(bytes);
                    arrived.has_bytes = true;
                }
                Some((link, Incoming::Closed(text))) => {
                    let text = text.to_owned();
                    self.id = None;
                    arrived.ending = Some(match Closing::read(&text) {
                        Some(Closing { cause: Cause::Superseded, .. }) => Ending::HandedOver,
                        Some(closing) => Ending::Dismissed(closing),
                        None => Ending::Lost(Closing::new(
                            transport.close_cause(link).unwrap_or(Cause::Closed),
                            text,
                        )),
                    });
                    break;
                }
            }
        }
        arrived
    }

    /// The next whole message and its tail, once the handshake is done.
    pub(super) fn pop(&mut self) -> Result<Option<(ToStandby, &[u8])>, StandbyError> {
        if self.offer.is_some() && !self.answer_challenge()? {
            return Ok(None);
        }
        Ok(self.inbox.pop(MESSAGE_BYTES_MAX)?.map(read).transpose()?)
    }

    /// Returns whether the challenge has come.
    fn answer_challenge(&mut self) -> Result<bool, StandbyError> {
        let Some(message) = self.inbox.pop(CHALLENGE_BYTES_MAX)? else { return Ok(false) };
        let (ToStandby::Challenge { nonce, signature }, _) = read(message)? else {
            return Err(DecodeError::Invalid("first message").into());
        };
        let nonces = Nonces { standby: self.nonce, authority: nonce };
        if !signature.matches(&nonces.signed_by_authority(&self.key)) {
            return Err(StandbyError::WrongKey);
        }
        if let Some(offer) = self.offer.take() {
            let signature = nonces.signed_by_standby(&self.key);
            self.outbox.extend(standby::write(&FromStandby::Proof { signature, offer }, 0));
        }
        Ok(true)
    }

    /// A later one says all that this does, so none is added to a stream that is backed up.
    pub(super) fn acknowledge(&mut self, has_until: Option<Frame>) {
        if self.has_shaken_hands() && self.outbox.is_empty() {
            self.outbox = standby::write(&FromStandby::Ack { has_until }, 0);
        }
    }

    pub(super) fn flush(&mut self, transport: &mut dyn Transport) {
        if let Some(link) = self.id.filter(|_| !self.outbox.is_empty()) {
            let taken = transport.send_stream(link, &self.outbox).min(self.outbox.len());
            self.outbox.drain(..taken);
        }
        transport.flush();
    }

    pub(super) fn close(&mut self, closing: &Closing, transport: &mut dyn Transport) {
        if let Some(link) = self.id.take() {
            transport.close(link, &closing.write());
            transport.flush();
        }
    }
}

fn read(message: &[u8]) -> Result<(ToStandby, &[u8]), DecodeError> {
    match Kind::split(message)? {
        (Kind::Standby, body) => standby::read(body),
        _ => Err(DecodeError::Invalid("kind of message")),
    }
}
