//! An Owner's events, commands and messages, for types that are described at run time.

use super::{Owner, notice::EventReport};
use crate::{
    error::Error,
    game::Game,
    schema::RuntimeType,
    wire::{Delivery, limits::UPSTREAM_BYTES_MAX},
    world::PayloadClass,
};

/// The calls for types that are described at run time. Values are [packed](RuntimeType).
impl<G: Game> Owner<G> {
    /// See [`Owner::events`].
    pub fn events_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = EventReport<Vec<u8>>> + use<G> {
        let kind = self.world().registry.described_payload_to_read(PayloadClass::Event, described);
        self.core.event_reports(|event| event.unpack(kind, described)).into_iter()
    }

    /// See [`Owner::messages`].
    pub fn messages_packed(
        &self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = Vec<u8>> + use<G> {
        let kind =
            self.world().registry.described_payload_to_read(PayloadClass::Message, described);
        let messages = self.core.messages().iter();
        Vec::from_iter(messages.filter_map(|message| message.unpack(kind, described))).into_iter()
    }

    /// See [`Owner::command`].
    pub fn command_packed(&mut self, described: &RuntimeType, command: &[u8]) -> Result<(), Error> {
        let payload = self.world().registry.encode_packed_payload(
            PayloadClass::Command,
            described,
            command,
        )?;
        Error::check_size(described.name(), payload.value.bytes.len(), UPSTREAM_BYTES_MAX)?;
        self.core.queue_command(payload)
    }

    /// See [`Owner::send`].
    pub fn send_packed(
        &mut self,
        described: &RuntimeType,
        message: &[u8],
        delivery: Delivery,
    ) -> Result<(), Error> {
        let payload = self.world().registry.encode_packed_payload(
            PayloadClass::Message,
            described,
            message,
        )?;
        delivery.check(described.name(), &payload, UPSTREAM_BYTES_MAX)?;
        self.core.queue_message(payload, delivery)
    }
}
