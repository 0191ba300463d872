//! This Owner's schema, and the Authority's if that is newer.

use crate::{
    evolution::{NewerSchema, Types},
    schema::to_bytes,
    transport::Cause,
    wire::{Catalog, closing::Closing},
};

pub(super) struct Schemas {
    own: Catalog,
    /// The own catalog, as the greeting carries it.
    listing: Vec<u8>,
    /// Present once the Authority on this link has sent its types. It comes with the own types in full.
    newer: Option<(Catalog, Vec<u8>)>,
}

impl Schemas {
    pub(super) fn new(own: &Catalog) -> Self {
        let mut listing: Vec<u8> = Vec::new();
        own.write(&mut listing);
        Self { own: own.clone(), listing, newer: None }
    }

    pub(super) fn start_link(&mut self) {
        self.newer = None;
    }

    pub(super) fn listing(&self) -> &[u8] {
        &self.listing
    }

    /// The own types in full, if the Authority needs them.
    pub(super) fn types(&self) -> Option<&[u8]> {
        self.newer.as_ref().map(|(_, types)| &types[..])
    }

    /// The catalog by which the Authority on this link is read.
    pub(super) fn catalog(&self) -> &Catalog {
        self.newer.as_ref().map_or(&self.own, |(catalog, _)| catalog)
    }

    /// Takes the Authority's types. An error is the reason to end the link.
    pub(super) fn read_newer(&mut self, bytes: &[u8]) -> Result<(), Closing> {
        let malformed = |error: &dyn std::fmt::Display| {
            Closing::new(Cause::Malformed, format!("the Authority's types cannot be read: {error}"))
        };
        let unfit = |error: &dyn std::fmt::Display| {
            Closing::new(Cause::OtherSchema, format!("the schemas differ: {error}"))
        };
        if self.newer.is_some() {
            return Err(malformed(&"they came twice"));
        }
        let types = Types::read(bytes).map_err(|error| malformed(&error))?;
        let newer = NewerSchema::fit(self.own.types(), &types).map_err(|error| unfit(&error))?;
        let catalog = self.own.under(newer).map_err(|error| malformed(&error))?;
        self.newer = Some((catalog, to_bytes(self.own.types()).map_err(|error| unfit(&error))?));
        Ok(())
    }
}
