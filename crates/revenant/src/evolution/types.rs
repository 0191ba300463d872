//! A list of a game's types, with all that another build needs to read their values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::SchemaError;
use crate::{
    bits::DecodeError,
    schema::{
        Description, Net, NodeId, Purpose, Shape, Translation, ValueError, Versions, from_bytes,
    },
    world::{Audience, ComponentInfo, PayloadClass, Registry, World},
};

const INPUT_NAME: &str = "Input";

#[derive(Net, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Input,
    Component,
    Construct,
    Event,
    Command,
    Message,
    Resource,
}

impl Role {
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Component | Self::Construct)
    }

    pub(super) fn is_payload(self) -> bool {
        matches!(self, Self::Event | Self::Command | Self::Message)
    }

    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Component => "component",
            Self::Construct => "Construct",
            Self::Event => "event",
            Self::Command => "command",
            Self::Message => "message",
            Self::Resource => "saved resource",
        }
    }
}

/// How a component is sent.
#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sending {
    pub(crate) is_controller_only: bool,
    pub(crate) every: u32,
    /// For a frequent component, the width of each lane.
    pub(crate) lane_bits: Option<Vec<u8>>,
}

#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub(super) struct Listed {
    pub(super) role: Role,
    pub(super) name: String,
    pub(super) node: NodeId,
    pub(super) sending: Option<Sending>,
}

#[derive(Net, Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Types {
    listed: Vec<Listed>,
    description: Description,
}

impl Types {
    /// All that is sent: the input, and then the components and the payloads in the order of their numbers.
    pub(crate) fn sent(registry: &Registry, input: &Shape) -> Result<Self, ValueError> {
        let mut types = Self::default();
        types.add(Role::Input, INPUT_NAME, input, None)?;
        for (_, info) in registry.sent_columns() {
            let sending = Sending {
                is_controller_only: info.audience == Audience::Controller,
                every: info.every,
                lane_bits: info.lane_bits.clone(),
            };
            types.add_component(info, Some(sending))?;
        }
        for info in registry.payloads() {
            let role = match info.class {
                PayloadClass::Event => Role::Event,
                PayloadClass::Command | PayloadClass::AuthorityCommand => Role::Command,
                PayloadClass::Message => Role::Message,
            };
            types.add(role, &info.name, &info.shape, None)?;
        }
        Ok(types)
    }

    /// What a keyframe has: the input, these components, and then the resources that are saved.
    pub(crate) fn saved<'a>(
        world: &World,
        input: &Shape,
        components: impl Iterator<Item = &'a ComponentInfo>,
    ) -> Result<Self, ValueError> {
        let mut types = Self::default();
        types.add(Role::Input, INPUT_NAME, input, None)?;
        for info in components {
            types.add_component(info, None)?;
        }
        for resource in world.saved_resources() {
            types.add(Role::Resource, &resource.name, &resource.shape, None)?;
        }
        Ok(types)
    }

    fn add_component(
        &mut self,
        info: &ComponentInfo,
        sending: Option<Sending>,
    ) -> Result<(), ValueError> {
        let role = if info.construct { Role::Construct } else { Role::Component };
        self.add(role, &info.name, &info.shape, sending)
    }

    fn add(
        &mut self,
        role: Role,
        name: &str,
        shape: &Shape,
        sending: Option<Sending>,
    ) -> Result<(), ValueError> {
        let node = self.description.add(shape)?;
        self.listed.push(Listed { role, name: name.to_owned(), node, sending });
        Ok(())
    }

    /// Reads bytes that are not trusted.
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        let types: Self = from_bytes(bytes)?;
        types.check()?;
        Ok(types)
    }

    /// Fails unless the input comes first and only there, and all nodes exist.
    pub(super) fn check(&self) -> Result<(), DecodeError> {
        let is_in_place =
            |(listed, at): (&Listed, usize)| (listed.role == Role::Input) == (at == 0);
        if self.listed.is_empty() || !self.listed.iter().zip(0..).all(is_in_place) {
            return Err(DecodeError::Invalid("list of types"));
        }
        self.description.check(self.listed.iter().map(|listed| listed.node))
    }

    pub(super) fn listed(&self) -> &[Listed] {
        &self.listed
    }

    /// The role and the name of each type.
    pub(crate) fn names(&self) -> impl Iterator<Item = (Role, &str)> {
        self.listed.iter().map(|listed| (listed.role, listed.name.as_str()))
    }

    /// For each type of an older version, its place here, if it has one.
    pub(super) fn places_of(&self, older: &Self) -> Result<Vec<Option<usize>>, SchemaError> {
        const AMBIGUOUS: &str = "is the name of two types; give one `#[net(name = \"…\")]`";
        let mut places: FxHashMap<(Role, &str), Option<usize>> = FxHashMap::default();
        for (place, key) in self.names().enumerate() {
            places.entry(key).and_modify(|known| *known = None).or_insert(Some(place));
        }
        let older_names: FxHashSet<(Role, &str)> = older.names().collect();
        let mut taken: FxHashSet<usize> = FxHashSet::default();
        let place_of = |(role, name): (Role, &str)| {
            let renamed = self.description.renamed(name);
            // A version that has both names is from after the rename.
            let is_renamed = role != Role::Input && !older_names.contains(&(role, &*renamed));
            match places.get(&(role, if is_renamed { &*renamed } else { name })) {
                None => Ok(None),
                Some(&Some(place)) if taken.insert(place) => Ok(Some(place)),
                Some(_) => Err(SchemaError::new(name, AMBIGUOUS)),
            }
        };
        older.names().map(place_of).collect()
    }

    pub(super) fn versions<'a>(&'a self, older: &'a Self) -> Versions<'a> {
        Versions { older: &older.description, newer: &self.description }
    }

    /// The translation between a type of an older version and one of these, given their places.
    pub(super) fn translation(
        &self,
        older: &Self,
        [old, new]: [usize; 2],
        purpose: Purpose<'_>,
    ) -> Result<Translation, SchemaError> {
        let new = &self.listed[new];
        let nodes = [older.listed[old].node, new.node];
        Ok(Translation::plan(&new.name, self.versions(older), nodes, purpose)?)
    }
}
