//! The calls that send and read the game's messages, which are outside the simulation.

use std::any::type_name;

use smallvec::SmallVec;

use super::{Authority, channel::Channel};
use crate::{
    error::Error,
    game::Game,
    health::Trouble,
    id::{Frame, OwnerId},
    schema::{Net, RuntimeType},
    wire::Delivery,
    world::{Payload, PayloadClass},
};

impl<G: Game> Authority<G> {
    /// The messages of one type that arrived in the last update.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// for (sender, Chat(text)) in authority.messages() {
    ///     authority.broadcast(&Chat(format!("{sender}: {text}")), Delivery::Reliable)?;
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn messages<M: Net>(&self) -> impl Iterator<Item = (OwnerId, M)> + use<G, M> {
        let kind = self.world().registry.payload_to_read::<M>(PayloadClass::Message);
        let messages = self.parts.sessions.messages().iter();
        let decoded = messages.filter_map(|(owner, message)| Some((*owner, message.decode(kind)?)));
        Vec::from_iter(decoded).into_iter()
    }

    /// Sends a message to some Owners with the next snapshot. Those not connected are passed over.
    ///
    /// A reliable message with references waits until the present frame commits, so that it can
    /// name an entity that has only just been spawned.
    ///
    /// Up to 16 MiB of reliable messages wait for each Owner. If this one does not fit, it is sent
    /// to no one, and the call fails with [`Error::OwnerBacklog`]. An Owner whose link is silent or
    /// stalled cannot hold up the others that way: it is disconnected as too slow.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// authority.send([player], &Chat("Welcome".into()), Delivery::Reliable)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn send<M: Net>(
        &mut self,
        to: impl IntoIterator<Item = OwnerId>,
        message: &M,
        delivery: Delivery,
    ) -> Result<(), Error> {
        let payload = self.world().registry.encode_payload(PayloadClass::Message, message)?;
        self.send_payload(to, type_name::<M>(), &payload, delivery)
    }

    /// [`Authority::messages`] as [packed](RuntimeType) values.
    pub fn messages_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = (OwnerId, Vec<u8>)> + use<G> {
        let kind =
            self.world().registry.described_payload_to_read(PayloadClass::Message, described);
        let messages = self.parts.sessions.messages().iter();
        let unpacked = messages
            .filter_map(|(owner, message)| Some((*owner, message.unpack(kind, described)?)));
        Vec::from_iter(unpacked).into_iter()
    }

    /// [`Authority::send`] for a [packed](RuntimeType) value.
    pub fn send_packed(
        &mut self,
        to: impl IntoIterator<Item = OwnerId>,
        described: &RuntimeType,
        message: &[u8],
        delivery: Delivery,
    ) -> Result<(), Error> {
        let payload = self.world().registry.encode_packed_payload(
            PayloadClass::Message,
            described,
            message,
        )?;
        self.send_payload(to, described.name(), &payload, delivery)
    }

    fn send_payload(
        &mut self,
        to: impl IntoIterator<Item = OwnerId>,
        name: &'static str,
        payload: &Payload,
        delivery: Delivery,
    ) -> Result<(), Error> {
        delivery.check(name, payload, usize::MAX)?;
        match delivery {
            Delivery::Reliable => {
                return self.send_reliably(&SmallVec::<[_; 16]>::from_iter(to), payload);
            }
            Delivery::Unreliable => {
                for owner in to {
                    if let Some(channel) = self.parts.channels.of_owner(owner) {
                        channel.parts().messages.push_unreliable(payload.clone());
                    }
                }
            }
        }
        Ok(())
    }

    fn send_reliably(&mut self, to: &[OwnerId], payload: &Payload) -> Result<(), Error> {
        let bytes = payload.value.bytes.len();
        let ready =
            if payload.value.references.is_empty() { Frame::default() } else { self.present() + 1 };
        let parts = &mut self.parts;
        for &owner in to {
            let Some(channel) = parts.channels.of_owner(owner) else { continue };
            if !channel.has_room_for_message(bytes) {
                let trouble = channel.health(&parts.simulation).trouble;
                if !matches!(trouble, Some(Trouble::Silent | Trouble::Stalled)) {
                    return Err(Error::OwnerBacklog { owner });
                }
            }
        }
        for &owner in to {
            let Some(channel) = parts.channels.of_owner(owner) else { continue };
            if channel.has_room_for_message(bytes) {
                channel.parts().messages.push_reliable(payload.clone(), ready);
            } else {
                parts.sessions.drop_link_later(channel.peer().link, Channel::too_slow());
            }
        }
        Ok(())
    }

    /// Sends a message to every connected Owner.
    pub fn broadcast<M: Net>(&mut self, message: &M, delivery: Delivery) -> Result<(), Error> {
        let owners: Vec<OwnerId> = self.owners().collect();
        self.send(owners, message, delivery)
    }
}
