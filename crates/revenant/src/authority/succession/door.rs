//! A standby's handshake, in which each end proves the key to the other without sending it.

use std::collections::BTreeMap;

use super::outgoing::Outgoing;
use crate::{
    transport::{Cause, LinkId, Transport},
    wire::{
        StandbyKey,
        closing::Closing,
        random_bytes,
        standby::{FromStandby, Nonces, Offer, ToStandby, VERSION},
    },
};

/// A link that has been challenged.
#[derive(Debug)]
struct Caller {
    nonces: Nonces,
    outgoing: Outgoing,
}

#[derive(Debug, Default)]
pub(super) struct Door {
    key: Option<StandbyKey>,
    callers: BTreeMap<LinkId, Caller>,
}

impl Door {
    /// Returns whether that is a change.
    pub(super) fn set_key(&mut self, key: StandbyKey) -> bool {
        let is_same = self.key.as_ref().is_some_and(|old| old.0.matches(&key.0));
        self.key = Some(key);
        !is_same
    }

    pub(super) fn withdraw_key(&mut self) {
        self.key = None;
    }

    /// Takes a message from a link that is no standby's yet. Returns its offer once it has proved the key.
    pub(super) fn hear(
        &mut self,
        link: LinkId,
        message: FromStandby,
    ) -> Result<Option<Offer>, Closing> {
        let Some(key) = &self.key else {
            return Err(Closing::new(Cause::NotAdmitted, "this Authority accepts no standby"));
        };
        match (message, self.callers.remove(&link)) {
            (FromStandby::Hello { version: VERSION, nonce }, None) => {
                let own =
                    random_bytes().map_err(|error| Closing::new(Cause::Busy, error.to_string()))?;
                let nonces = Nonces { standby: nonce, authority: own };
                let mut outgoing = Outgoing::default();
                let signature = nonces.signed_by_authority(key);
                outgoing.push(&ToStandby::Challenge { nonce: own, signature }, Vec::new());
                self.callers.insert(link, Caller { nonces, outgoing });
                Ok(None)
            }
            (FromStandby::Hello { version, .. }, None) => {
                let reason =
                    format!("the standby speaks version {version}, and the Authority {VERSION}");
                Err(Closing::new(Cause::WrongVersion, reason))
            }
            (FromStandby::Proof { signature, offer }, Some(caller)) => {
                if !signature.matches(&caller.nonces.signed_by_standby(key)) {
                    return Err(Closing::new(Cause::NotAdmitted, "the standby has another key"));
                }
                Ok(Some(offer))
            }
            _ => Err(Closing::new(Cause::Malformed, "the standby's handshake is out of order")),
        }
    }

    /// Sends the challenges, and forgets the links that have ended.
    pub(super) fn flush(
        &mut self,
        is_open: impl Fn(LinkId) -> bool,
        transport: &mut dyn Transport,
    ) {
        self.callers.retain(|&link, caller| {
            caller.outgoing.flush(transport, link);
            is_open(link)
        });
    }
}
