//! The schema of a match: what is sent, numbered in an order that registration cannot affect.

use std::{collections::BTreeMap, sync::Arc};

use super::{Lanes, Space, TableId, TableInfo};
use crate::{
    bits::{DecodeError, Put, Reader},
    evolution::{Dialect, NewerSchema, Payloads, Role, Sending, Types},
    schema::{Shape, derived::LANES_MAX},
    world::{Audience, ColumnId, ComponentInfo, Registry, SLOWEST_RATE, SentEvery, WorldError},
};

/// What a world and the derive allow.
const TABLES_MAX: usize = 1023;
const EVERY_MAX: u32 = 16;

/// For each type, under a title such as "component Position": its fields and their types.
type Listing = BTreeMap<String, Vec<(String, String)>>;

#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    /// The `Replicated` components by name, and then the `ControllerOnly` ones.
    pub(crate) tables: Vec<TableInfo>,
    /// How many rates an entity can be sent at.
    pub(crate) rates: usize,
    listing: Listing,
    /// The same types in full, for a build whose own differ.
    types: Arc<Types>,
    /// On an older Owner: how the Authority's inputs and payloads are read.
    dialect: Option<Arc<Dialect>>,
}

impl Catalog {
    pub(crate) fn new(registry: &Registry, input: &Shape) -> Result<Self, WorldError> {
        let sent = registry.sent_columns();
        let table = |(id, &(column, info)): (u16, &(ColumnId, &ComponentInfo))| TableInfo {
            id: TableId(id),
            column,
            space: if info.construct { Space::Constructs } else { Space::Entities },
            is_controller_only: info.audience == Audience::Controller,
            viewers: info.viewers,
            lanes: info.lane_bits.as_deref().map(|bits| Lanes::new(bits, info.quads)),
            every: info.every,
            interpolates: info.interpolates,
            has_references: info.shape.has_references(),
            map: None,
        };
        let tables = (0..).zip(&sent).map(table).collect();

        let components = sent.iter().map(|(_, info)| ("component", &info.name, describe(info)));
        let payloads =
            registry.payloads().iter().map(|p| (p.class.word(), &p.name, p.shape.describe()));
        let mut listing = Listing::from([("the input".to_owned(), input.describe())]);
        for (class, name, fields) in components.chain(payloads) {
            if listing.insert(format!("{class} {name}"), fields).is_some() {
                return Err(WorldError::NameClash(name.clone()));
            }
        }
        let slow_rates = registry.column_of::<SentEvery>().map_or(0, |_| SLOWEST_RATE as usize);
        let types = Arc::new(Types::sent(registry, input)?);
        Ok(Self { tables, rates: 1 + slow_rates, listing, types, dialect: None })
    }

    pub(crate) fn types(&self) -> &Types {
        &self.types
    }

    pub(crate) fn dialect(&self) -> Option<&Dialect> {
        self.dialect.as_deref()
    }

    /// What reads the Authority's payloads on an Owner.
    pub(crate) fn payloads<'a>(&'a self, registry: &'a Registry) -> Payloads<'a> {
        Payloads { registry, dialect: self.dialect() }
    }

    /// An Owner's catalog for an Authority with a newer schema. Its tables are the Authority's.
    pub(crate) fn under(&self, newer: NewerSchema) -> Result<Self, DecodeError> {
        let mut tables: Vec<TableInfo> = Vec::new();
        for table in newer.tables {
            let Sending { is_controller_only, every, lane_bits } = table.sending;
            let bits = lane_bits.as_deref().unwrap_or_default();
            let is_valid = tables.len() < TABLES_MAX
                && tables.last().is_none_or(|last| last.is_controller_only <= is_controller_only)
                && (1..=EVERY_MAX).contains(&every)
                && bits.len() <= LANES_MAX
                && bits.iter().all(|width| (1..=32).contains(width));
            if !is_valid {
                return Err(DecodeError::Invalid("list of components"));
            }
            let own = table.own.map(|place| &self.tables[place]);
            tables.push(TableInfo {
                id: TableId(tables.len() as u16),
                column: own.map_or(ColumnId::NONE, |own| own.column),
                space: if table.role == Role::Construct {
                    Space::Constructs
                } else {
                    Space::Entities
                },
                is_controller_only,
                viewers: own.and_then(|own| own.viewers),
                lanes: lane_bits.is_some().then(|| Lanes::new(bits, bits.len().div_ceil(4).max(1))),
                every,
                interpolates: own.is_some_and(|own| own.interpolates),
                has_references: own.is_some_and(|own| own.has_references),
                map: table.map,
            });
        }
        Ok(Self { tables, dialect: Some(Arc::new(newer.dialect)), ..self.clone() })
    }

    /// The `Replicated` components.
    pub(crate) fn replicated(&self) -> &[TableInfo] {
        &self.tables[..self.tables.partition_point(|table| !table.is_controller_only)]
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        for (title, fields) in &self.listing {
            out.put_sized(title.as_bytes());
            out.put_varint(fields.len() as u64);
            for (path, kind) in fields {
                out.put_sized(path.as_bytes());
                out.put_sized(kind.as_bytes());
            }
        }
    }

    /// Says where a listing that [`Catalog::write`] wrote first differs from this one.
    pub(crate) fn difference(
        &self,
        other: &[u8],
        sides: [&str; 2],
    ) -> Result<Option<String>, DecodeError> {
        let mut reader = Reader::new(other);
        let mut other = Listing::new();
        while !reader.is_empty() {
            let title = reader.text()?.to_owned();
            let count = reader.varint()?;
            let field = |_| Ok((reader.text()?.to_owned(), reader.text()?.to_owned()));
            other.insert(title, (0..count).map(field).collect::<Result<_, DecodeError>>()?);
        }
        let [here, there] = sides;
        let mut titles = self.listing.keys().chain(other.keys());
        Ok(titles.find_map(|title| match (self.listing.get(title), other.get(title)) {
            (Some(ours), Some(theirs)) => {
                let at =
                    (0..ours.len().max(theirs.len())).find(|&i| ours.get(i) != theirs.get(i))?;
                let [ours, theirs] = [ours, theirs].map(|fields| field_text(fields.get(at)));
                Some(format!("{title} has {ours} in {here} but {theirs} in {there}"))
            }
            (Some(_), None) => Some(format!("{title} is in {here} but not in {there}")),
            (None, _) => Some(format!("{title} is in {there} but not in {here}")),
        }))
    }
}

fn field_text(field: Option<&(String, String)>) -> String {
    match field {
        Some((path, kind)) if path.is_empty() => format!("`{kind}`"),
        Some((path, kind)) => format!("the field `{path}: {kind}`"),
        None => "no further field".to_owned(),
    }
}

fn describe(info: &ComponentInfo) -> Vec<(String, String)> {
    let audience = match (info.construct, info.audience) {
        (true, _) => "Construct",
        (false, Audience::Controller) => "ControllerOnly",
        (false, _) => "Replicated",
    };
    let rate = match info.lane_bits {
        Some(_) => format!("frequent, every {}", info.every),
        None => "rare".to_owned(),
    };
    let mut fields = vec![(String::new(), format!("{audience}, {rate}"))];
    fields.extend(info.shape.describe());
    fields
}
