//! Reading what the other end of a link sends, when one of them has an older schema.

use std::sync::Arc;

use super::{
    error::SchemaError,
    types::{Listed, Role, Sending, Types},
};
use crate::{
    bits::{DecodeError, Reader},
    schema::{LaneMap, Precision, Purpose, Translation, ValueMap},
    timeline::InputBytes,
    world::{Payload, PayloadClass, PayloadId, Registry},
};

const UNKNOWN_TYPE: DecodeError = DecodeError::Invalid("type number");

/// The other end's inputs and payloads, in this end's terms.
#[derive(Debug)]
pub(crate) struct Dialect {
    input: Translation,
    /// By the other end's numbers. `None` for a type that this end does not read.
    payloads: Vec<Option<(PayloadId, Translation)>>,
}

impl Dialect {
    /// How the Authority reads an older Owner. It fails unless that Owner can read the Authority too.
    pub(crate) fn of_older_owner(own: &Types, owners: &Types) -> Result<Self, SchemaError> {
        NewerSchema::fit(owners, own)?;
        let purpose = Purpose::FromOlderOwner;
        let places = find_all(own, owners)?;
        let mut payloads: Vec<Option<(PayloadId, Translation)>> = Vec::new();
        for (old, (listed, &new)) in owners.listed().iter().zip(&places).enumerate() {
            match listed.role {
                Role::Command | Role::Message => {
                    let translation = own.translation(owners, [old, new], purpose)?;
                    payloads.push(Some((payload_id(own, new), translation)));
                }
                Role::Event => payloads.push(None),
                _ => {}
            }
        }
        Ok(Self { input: own.translation(owners, [0, 0], purpose)?, payloads })
    }

    /// Replaces an input of the other end's with this end's form of it.
    pub(crate) fn translate_input(&self, input: &mut InputBytes) -> Result<(), DecodeError> {
        if self.input.changes_bytes() {
            *input = self.input.apply(input, Precision::Declared)?.into();
        }
        Ok(())
    }
}

/// The place among the newer types of each older one. All must still be there.
fn find_all(newer: &Types, older: &Types) -> Result<Vec<usize>, SchemaError> {
    let found = |(place, listed): (Option<usize>, &Listed)| {
        place.ok_or_else(|| {
            let problem =
                format!("is a {} of the Owner's that the Authority lacks", listed.role.word());
            SchemaError::new(&listed.name, problem)
        })
    };
    newer.places_of(older)?.into_iter().zip(older.listed()).map(found).collect()
}

fn payload_id(types: &Types, place: usize) -> PayloadId {
    let earlier = types.listed()[..place].iter().filter(|listed| listed.role.is_payload());
    PayloadId(earlier.count() as u16)
}

/// One of the Authority's components, as an older Owner has it.
#[derive(Debug)]
pub(crate) struct NewerTable {
    pub(crate) role: Role,
    pub(crate) sending: Sending,
    /// Its place among the Owner's own tables, unless it is new.
    pub(crate) own: Option<usize>,
    /// Present if its values have another form there.
    pub(crate) map: Option<Arc<ValueMap>>,
}

/// How an older Owner reads the Authority.
#[derive(Debug)]
pub(crate) struct NewerSchema {
    /// By the Authority's numbers.
    pub(crate) tables: Vec<NewerTable>,
    pub(crate) dialect: Dialect,
}

impl NewerSchema {
    pub(crate) fn fit(own: &Types, authoritys: &Types) -> Result<Self, SchemaError> {
        let purpose = Purpose::ToOlderOwner;
        let mut own_places: Vec<Option<usize>> = vec![None; authoritys.listed().len()];
        for (old, new) in find_all(authoritys, own)?.into_iter().enumerate() {
            own_places[new] = Some(old);
        }
        let input = authoritys.translation(own, [0, 0], purpose)?;
        let mut schema =
            Self { tables: Vec::new(), dialect: Dialect { input, payloads: Vec::new() } };
        for (new, (listed, old)) in authoritys.listed().iter().zip(own_places).enumerate() {
            if listed.role.is_table() {
                let sending = listed.sending.clone();
                let sending =
                    sending.ok_or_else(|| SchemaError::new(&listed.name, "is not sent"))?;
                let map = old.map(|old| map_values(authoritys, own, [old, new])).transpose()?;
                // The input comes before the tables.
                let own = old.map(|old| old - 1);
                schema.tables.push(NewerTable {
                    role: listed.role,
                    sending,
                    own,
                    map: map.flatten(),
                });
            } else if listed.role.is_payload() {
                let read = old.filter(|_| listed.role != Role::Command).map(|old| {
                    let translation = authoritys.translation(own, [old, new], purpose);
                    translation.map(|translation| (payload_id(own, old), translation))
                });
                schema.dialect.payloads.push(read.transpose()?);
            }
        }
        Ok(schema)
    }
}

/// `None` if the component's values have the same form in both.
fn map_values(
    newer: &Types,
    older: &Types,
    places: [usize; 2],
) -> Result<Option<Arc<ValueMap>>, SchemaError> {
    let old = &older.listed()[places[0]];
    let new = &newer.listed()[places[1]];
    let manner = |listed: &Listed| {
        let sending = listed.sending.as_ref()?;
        Some((sending.is_controller_only, sending.every, sending.lane_bits.is_some()))
    };
    if manner(old) != manner(new) {
        let problem = "has another tag, `frequent` or `every` than older Owners have it with";
        return Err(SchemaError::new(&new.name, problem));
    }
    let bytes = newer.translation(older, places, Purpose::ToOlderOwner)?;
    let [old_bits, new_bits] =
        [old, new].map(|listed| listed.sending.as_ref()?.lane_bits.as_deref());
    if !bytes.changes_bytes() && old_bits == new_bits {
        return Ok(None);
    }
    let lanes = old_bits.zip(new_bits).map(|(old_bits, new_bits)| {
        LaneMap::plan(&new.name, newer.versions(older), [old.node, new.node], [old_bits, new_bits])
    });
    Ok(Some(Arc::new(ValueMap { bytes, lanes: lanes.transpose()? })))
}

/// Reads the payloads that the other end of a link sends.
#[derive(Clone, Copy)]
pub(crate) struct Payloads<'a> {
    pub(crate) registry: &'a Registry,
    /// `None` if both ends have one schema.
    pub(crate) dialect: Option<&'a Dialect>,
}

impl Payloads<'_> {
    /// Reads a payload of this class. It is `None` if only the other end knows its type.
    pub(crate) fn read_if_known(
        self,
        class: PayloadClass,
        reader: &mut Reader<'_>,
    ) -> Result<Option<Payload>, DecodeError> {
        let kind = PayloadId(reader.narrow()?);
        self.check_if_known(class, kind, reader.sized()?)
    }

    /// The same where this end knows every type.
    pub(crate) fn read(
        self,
        class: PayloadClass,
        reader: &mut Reader<'_>,
    ) -> Result<Payload, DecodeError> {
        self.read_if_known(class, reader)?.ok_or(UNKNOWN_TYPE)
    }

    /// A payload from its type's number at the other end, and its bytes.
    pub(crate) fn check_if_known(
        self,
        class: PayloadClass,
        kind: PayloadId,
        bytes: &[u8],
    ) -> Result<Option<Payload>, DecodeError> {
        let Some(dialect) = self.dialect else {
            return self.registry.check_payload_of(class, kind, bytes).map(Some);
        };
        let known = dialect.payloads.get(usize::from(kind.0)).ok_or(UNKNOWN_TYPE)?;
        let Some((kind, translation)) = known else { return Ok(None) };
        let bytes = translation.apply(bytes, Precision::Declared)?;
        self.registry.check_payload_of(class, *kind, &bytes).map(Some)
    }
}
