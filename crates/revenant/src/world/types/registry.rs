//! The types that a world knows: components, and what travels beside them.

use std::any::{TypeId, type_name};

use rustc_hash::FxHashMap;

use super::{
    component::{Audience, ColumnId, ComponentInfo},
    encoded::Encoded,
    payload::{Payload, PayloadClass, PayloadId, PayloadInfo},
    viewers::subject_of,
    warnings::{Warning, Warnings},
};
use crate::{
    bits::{DecodeError, Reader},
    id::Entity,
    schema::{Component, InputType, Net, Precision, RuntimeType, Shape, TypeKey},
    world::error::WorldError,
};

/// Every registered type. Types are only ever added, so a [`ColumnId`] stays valid.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    /// By [`ColumnId`].
    components: Vec<ComponentInfo>,
    /// Sorted by class and name, so that the order of registration does not matter.
    payloads: Vec<PayloadInfo>,
    by_type: FxHashMap<TypeId, ColumnId>,
    /// The components that were built at run time, by the hash of their description.
    by_description: FxHashMap<u64, ColumnId>,
    pub(crate) input: InputType,
    pub(crate) warnings: Warnings,
}

impl Registry {
    pub(crate) fn column_of<T: 'static>(&self) -> Option<ColumnId> {
        self.by_type.get(&TypeId::of::<T>()).copied()
    }

    #[inline]
    pub(crate) fn column_of_described(&self, described: &RuntimeType) -> Option<ColumnId> {
        match described.key() {
            TypeKey::Derived(id) => self.by_type.get(&id).copied(),
            TypeKey::Built(hash) => self.by_description.get(&hash).copied(),
        }
    }

    /// The same for a type that the user asks for. One that is not registered is warned about.
    #[inline]
    pub(crate) fn described_to_read(&self, described: &RuntimeType) -> Option<ColumnId> {
        let column = self.column_of_described(described);
        if column.is_none() {
            self.warnings.note_undescribed(described.name(), "component");
        }
        column
    }

    /// The column of `T`, or an error that tells the user to register it with `call`.
    pub(crate) fn require<T: 'static>(&self, call: &'static str) -> Result<ColumnId, WorldError> {
        self.column_of::<T>().ok_or_else(|| Self::unregistered(type_name::<T>(), call))
    }

    /// The error for a type that lacks `call`. A `VisibleTo` comes with the restriction of its component.
    #[cold]
    pub(in crate::world) fn unregistered(name: &'static str, call: &'static str) -> WorldError {
        match subject_of(name) {
            Some(name) => WorldError::Unregistered { name, call: "restrict" },
            None => WorldError::Unregistered { name, call },
        }
    }

    #[inline]
    pub(crate) fn info(&self, column: ColumnId) -> &ComponentInfo {
        &self.components[column.0 as usize]
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        (0..).map(ColumnId).zip(&self.components)
    }

    /// The `Replicated` components by name, and then the `ControllerOnly` ones. That is their order on the wire.
    pub(crate) fn sent_columns(&self) -> Vec<(ColumnId, &ComponentInfo)> {
        let mut sent = Vec::from_iter(self.columns().filter(|(_, info)| info.is_sent()));
        sent.sort_by_key(|(_, info)| (info.audience == Audience::Controller, &info.name));
        sent
    }

    /// The columns that are not `Local`.
    pub(in crate::world) fn rolled_back_columns(
        &self,
    ) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        self.columns().filter(|(_, info)| info.audience != Audience::Local)
    }

    /// The types of events, Owners' commands and messages, by [`PayloadId`].
    pub(crate) fn payloads(&self) -> &[PayloadInfo] {
        let is_sent = |info: &PayloadInfo| info.class != PayloadClass::AuthorityCommand;
        &self.payloads[..self.payloads.partition_point(is_sent)]
    }

    /// The types of the Authority's own commands, by name.
    pub(crate) fn authority_commands(&self) -> impl Iterator<Item = (PayloadId, &PayloadInfo)> {
        (0..).map(PayloadId).zip(&self.payloads).skip(self.payloads().len())
    }

    /// Adds a component type, for which `entity` stands.
    pub(in crate::world) fn add_component<T: Component>(&mut self, entity: Entity) -> ColumnId {
        let column = ColumnId(self.components.len() as u32);
        let earlier = self.by_type.insert(TypeId::of::<T>(), column);
        debug_assert!(earlier.is_none(), "a type has one column");
        self.components.push(ComponentInfo::of::<T>(entity));
        column
    }

    /// The same for a type that was built at run time, with this hash.
    pub(in crate::world) fn add_described(
        &mut self,
        described: &RuntimeType,
        hash: u64,
        entity: Entity,
    ) -> ColumnId {
        let column = ColumnId(self.components.len() as u32);
        self.by_description.insert(hash, column);
        self.components.push(ComponentInfo::described(described, entity));
        column
    }

    pub(in crate::world) fn set_audience(&mut self, column: ColumnId, audience: Audience) {
        self.components[column.0 as usize].audience = audience;
    }

    /// Makes a component type the value of Constructs.
    pub(in crate::world) fn set_construct(&mut self, column: ColumnId) {
        self.components[column.0 as usize].construct = true;
    }

    /// Has the values of `viewers` say who sees each value of `column`.
    pub(in crate::world) fn set_viewers(&mut self, column: ColumnId, viewers: ColumnId) {
        self.components[column.0 as usize].viewers = Some(viewers);
        self.components[viewers.0 as usize].hides_nothing = false;
    }

    /// Warns of each `lerp` that can have no effect, once all types are registered.
    pub(crate) fn check_lerps(&self, input: &Shape) {
        let warn = |name: &str, advice: &'static str| {
            self.warnings.add(Warning::UselessLerp { name: name.to_owned(), advice });
        };
        for info in self.components.iter().filter(|info| info.interpolates) {
            if !info.is_sent() {
                warn(&info.name, "it is not sent, so no Echo has it; tag it `Replicated`");
            } else if info.shape.always_teleports() {
                warn(
                    &info.name,
                    "`teleport` is below `precision`, so every move is a jump; raise it",
                );
            }
        }
        let is_component = |name: &str| self.components.iter().any(|info| info.name == name);
        for shape in self.payloads.iter().map(|info| &info.shape).chain([input]) {
            if shape.has_own_lerp() && !is_component(&shape.name()) {
                warn(&shape.name(), "only components are interpolated; remove it");
            }
        }
    }

    /// The number of a type that the user asks for values of. One that has none is warned about.
    pub(crate) fn payload_to_read<T: Net>(&self, class: PayloadClass) -> Option<PayloadId> {
        let kind = self.payload_of::<T>(class).ok();
        if kind.is_none() {
            self.warnings.note_unregistered::<T>(class.word());
        }
        kind
    }

    pub(in crate::world) fn add_payload<T: Net>(&mut self, class: PayloadClass) {
        self.insert_payload(PayloadInfo::of::<T>(class));
    }

    pub(in crate::world) fn add_described_payload(
        &mut self,
        class: PayloadClass,
        described: &RuntimeType,
    ) {
        self.insert_payload(PayloadInfo::described(class, described));
    }

    fn insert_payload(&mut self, info: PayloadInfo) {
        self.payloads.push(info);
        self.payloads.sort_by(|a, b| (a.class, &a.name).cmp(&(b.class, &b.name)));
    }

    pub(crate) fn payload_of<T: Net>(&self, class: PayloadClass) -> Result<PayloadId, WorldError> {
        match self.payloads.iter().position(|info| info.is::<T>() && info.class == class) {
            Some(position) => Ok(PayloadId(position as u16)),
            None => Err(WorldError::Unregistered { name: type_name::<T>(), call: class.word() }),
        }
    }

    pub(crate) fn encode_payload<T: Net>(
        &self,
        class: PayloadClass,
        value: &T,
    ) -> Result<Payload, WorldError> {
        Ok(Payload { kind: self.payload_of::<T>(class)?, value: Encoded::of(value)? })
    }

    pub(crate) fn described_payload(
        &self,
        class: PayloadClass,
        described: &RuntimeType,
    ) -> Result<PayloadId, WorldError> {
        let is_it = |info: &PayloadInfo| info.key() == described.key() && info.class == class;
        match self.payloads.iter().position(is_it) {
            Some(position) => Ok(PayloadId(position as u16)),
            None => Err(WorldError::Undescribed { name: described.name(), role: class.word() }),
        }
    }

    /// [`Registry::payload_to_read`] for a type that is described at run time.
    pub(crate) fn described_payload_to_read(
        &self,
        class: PayloadClass,
        described: &RuntimeType,
    ) -> Option<PayloadId> {
        let kind = self.described_payload(class, described).ok();
        if kind.is_none() {
            self.warnings.note_undescribed(described.name(), class.word());
        }
        kind
    }

    pub(crate) fn encode_packed_payload(
        &self,
        class: PayloadClass,
        described: &RuntimeType,
        packed: &[u8],
    ) -> Result<Payload, WorldError> {
        let kind = self.described_payload(class, described)?;
        Ok(Payload { kind, value: Encoded::of_packed(described, packed, Precision::Declared)? })
    }

    /// A payload from bytes that are not trusted.
    pub(crate) fn check_payload(
        &self,
        kind: PayloadId,
        bytes: &[u8],
    ) -> Result<Payload, DecodeError> {
        let info = self.payloads.get(usize::from(kind.0));
        Ok(Payload { kind, value: info.ok_or(DecodeError::Invalid("type number"))?.recode(bytes)? })
    }

    /// Reads what [`Payload::write`] wrote, which must be a value of a type with this class.
    pub(crate) fn read_payload(
        &self,
        class: PayloadClass,
        reader: &mut Reader<'_>,
    ) -> Result<Payload, DecodeError> {
        let kind = PayloadId(reader.narrow()?);
        self.check_payload_of(class, kind, reader.sized()?)
    }

    /// [`Registry::check_payload`] for a type that must have this class.
    pub(crate) fn check_payload_of(
        &self,
        class: PayloadClass,
        kind: PayloadId,
        bytes: &[u8],
    ) -> Result<Payload, DecodeError> {
        let info = self.payloads.get(usize::from(kind.0)).filter(|info| info.class == class);
        Ok(Payload { kind, value: info.ok_or(DecodeError::Invalid("type number"))?.recode(bytes)? })
    }
}
