//! The Authority's own commands in a recording.
//!
//! A recording numbers their types by its own list, so a game that has gained a type since still
//! reads it.

use super::RecordingError;
use crate::{
    bits::{DecodeError, Put, Reader},
    timeline::{AUTHORITY_COMMAND_BYTES_MAX, AUTHORITY_COMMANDS_MAX},
    world::{Payload, PayloadId, Registry},
};

/// A type as a header lists it.
#[derive(Debug)]
pub(super) struct ListedType {
    name: String,
    /// The path and the type of each field.
    fields: Vec<(String, String)>,
}

/// This build's number for each type of a recording, in the recording's order.
#[derive(Debug, Default)]
pub(super) struct CommandTypes(Vec<PayloadId>);

impl CommandTypes {
    /// All of a game's types. They are listed in `out`.
    pub(super) fn write_list(registry: &Registry, out: &mut Vec<u8>) -> Self {
        let mut kinds = Vec::new();
        for (kind, info) in registry.authority_commands() {
            kinds.push(kind);
            let fields = info.shape.describe();
            out.put_sized(info.name.as_bytes());
            out.put_varint(fields.len() as u64);
            for (path, field_type) in fields {
                out.put_sized(path.as_bytes());
                out.put_sized(field_type.as_bytes());
            }
        }
        Self(kinds)
    }

    pub(super) fn read_list(bytes: &[u8]) -> Result<Vec<ListedType>, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut list = Vec::new();
        while !reader.is_empty() {
            let name = reader.text()?.to_owned();
            let mut fields = Vec::new();
            for _ in 0..reader.varint()? {
                fields.push((reader.text()?.to_owned(), reader.text()?.to_owned()));
            }
            list.push(ListedType { name, fields });
        }
        Ok(list)
    }

    /// Finds each listed type among the game's, which may have more.
    pub(super) fn find(list: &[ListedType], registry: &Registry) -> Result<Self, RecordingError> {
        let find = |ListedType { name, fields }: &ListedType| {
            let found = registry.authority_commands().find(|(_, info)| info.name == *name);
            let difference = match found {
                Some((kind, info)) if info.shape.describe() == *fields => return Ok(kind),
                Some(_) => "has other fields in this game than in the recording",
                None => "is in the recording but not in this game",
            };
            Err(RecordingError::Schema(format!("Authority command {name} {difference}")))
        };
        list.iter().map(find).collect::<Result<_, _>>().map(Self)
    }

    /// Appends the commands of one frame.
    pub(super) fn write(&self, commands: &[Payload], out: &mut Vec<u8>) {
        for command in commands {
            let number = self.0.partition_point(|&kind| kind < command.kind);
            debug_assert_eq!(self.0.get(number), Some(&command.kind), "the header lists each type");
            out.put_varint(number as u64);
            out.put_sized(&command.value.bytes);
        }
    }

    /// Reads the commands of one frame, and checks each.
    pub(super) fn read(
        &self,
        bytes: &[u8],
        registry: &Registry,
    ) -> Result<Vec<Payload>, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut commands = Vec::new();
        while !reader.is_empty() {
            let kind = self.0.get(reader.narrow::<usize>()?);
            let kind = *kind.ok_or(DecodeError::Invalid("type number"))?;
            let value = reader.sized()?;
            if commands.len() == AUTHORITY_COMMANDS_MAX || value.len() > AUTHORITY_COMMAND_BYTES_MAX
            {
                return Err(DecodeError::Invalid("number or size of commands"));
            }
            commands.push(registry.check_payload(kind, value)?);
        }
        Ok(commands)
    }
}
