//! Telling Owners where the standby is, and asking one of them to be it.

use crate::{
    authority::channel::{Channel, Channels},
    id::OwnerId,
    schema::to_bytes,
    wire::{Digest, Successor, stream::Kind, versions::Protocol},
};

/// What every connected Owner has been told.
#[derive(Debug, Default)]
pub(super) struct Announcement {
    address: Option<String>,
    invited: Option<(OwnerId, Digest)>,
}

impl Announcement {
    pub(super) fn set_address(&mut self, address: Option<&str>, channels: &mut Channels) {
        if self.address.as_deref() != address {
            self.address = address.map(str::to_owned);
            for channel in channels.iter_mut() {
                self.tell(channel);
            }
        }
    }

    pub(super) fn invited(&self) -> Option<OwnerId> {
        self.invited.map(|(owner, _)| owner)
    }

    pub(super) fn set_invited(
        &mut self,
        invited: Option<(OwnerId, Digest)>,
        channels: &mut Channels,
    ) {
        let before = std::mem::replace(&mut self.invited, invited);
        for (owner, _) in before.into_iter().chain(invited) {
            if let Some(channel) = channels.of_owner(owner) {
                self.tell(channel);
            }
        }
    }

    /// Tells an Owner who has just connected, if there is anything to tell.
    pub(super) fn greet(&self, owner: OwnerId, channels: &mut Channels) {
        if let Some(channel) = channels.of_owner(owner)
            && (self.address.is_some() || self.invited.is_some())
        {
            self.tell(channel);
        }
    }

    fn tell(&self, channel: &mut Channel) {
        let peer = channel.peer();
        let invitation = self.invited.filter(|&(owner, _)| owner == peer.owner).map(|(_, key)| key);
        let message = to_bytes(&Successor { address: self.address.clone(), invitation });
        if peer.protocol != Protocol::V1 {
            channel
                .parts()
                .stream
                .push(Kind::Successor, &message.expect("the address was read under this limit"));
        }
    }
}
