//! The schema of a match: what is sent, numbered in an order that registration cannot affect.

use std::collections::BTreeMap;

use super::{Lanes, Space, TableId, TableInfo};
use crate::{
    bits::{DecodeError, Put, Reader},
    schema::Shape,
    world::{Audience, ColumnId, ComponentInfo, Registry, SLOWEST_RATE, SentEvery, WorldError},
};

/// For each type, under a title such as "component Position": its fields and their types.
type Listing = BTreeMap<String, Vec<(String, String)>>;

#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    /// The `Replicated` components by name, and then the `ControllerOnly` ones.
    pub(crate) tables: Vec<TableInfo>,
    /// How many rates an entity can be sent at.
    pub(crate) rates: usize,
    listing: Listing,
}

impl Catalog {
    pub(crate) fn new(registry: &Registry, input: &Shape) -> Result<Self, WorldError> {
        let mut sent: Vec<_> = registry.columns().filter(|(_, info)| info.is_sent()).collect();
        sent.sort_by_key(|(_, info)| (info.audience == Audience::Controller, &info.name));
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
        Ok(Self { tables, rates: 1 + slow_rates, listing })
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
