//! The *roll*: who has each seat, and what the game has said that each may see.
//!
//! None of that is in the timeline, so it goes beside a keyframe. A standby is sent it whole, and then each
//! entry that has changed.

use std::collections::BTreeMap;

use crate::{
    authority::{
        interest::{Interest, Viewpoint},
        sessions::Sessions,
    },
    bits::{DecodeError, Put, Reader},
    id::{Entity, OwnerId, Seat},
    schema::{Net, ValueError, from_bytes, to_bytes},
    wire::Digest,
    world::Room,
};

#[derive(Net, Clone, Debug)]
pub(crate) struct SavedMember {
    pub(crate) key: Digest,
    pub(crate) is_spectator: bool,
    pub(crate) budget: Option<u32>,
    pub(crate) rooms: Vec<Room>,
    pub(crate) viewpoints: Vec<Viewpoint>,
}

/// What has been said of one entity, by seat.
#[derive(Net, Clone, Debug)]
pub(crate) struct Said {
    pub(crate) choices: Vec<(u16, bool)>,
    pub(crate) priorities: Vec<(u16, f32)>,
}

#[derive(Net)]
enum Entry {
    Seat { last: OwnerId, member: Option<SavedMember> },
    Entity(Entity, Said),
}

/// The newest entry for each seat and entity.
#[derive(Debug, Default)]
pub(crate) struct Roll {
    pub(crate) seats: BTreeMap<u16, (OwnerId, Option<SavedMember>)>,
    pub(crate) entities: BTreeMap<Entity, Said>,
}

impl Roll {
    /// Takes in entries that are not trusted.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        while !reader.is_empty() {
            match from_bytes(reader.sized()?)? {
                Entry::Seat { last, member } => {
                    drop(self.seats.insert(last.seat(), (last, member)))
                }
                Entry::Entity(entity, said)
                    if said.choices.is_empty() && said.priorities.is_empty() =>
                {
                    self.entities.remove(&entity);
                }
                Entry::Entity(entity, said) => drop(self.entities.insert(entity, said)),
            }
        }
        Ok(())
    }
}

pub(crate) fn write_whole(sessions: &Sessions, interest: &Interest) -> Result<Vec<u8>, ValueError> {
    let entities = interest.entities_spoken_of().filter(|entity| !entity.is_stand_in());
    write(sessions.seats_used().collect(), entities.collect(), sessions, interest)
}

/// The entries that have changed since the last call.
pub(super) fn write_changes(
    sessions: &mut Sessions,
    interest: &mut Interest,
) -> Result<Vec<u8>, ValueError> {
    let seats = Vec::from_iter(
        sessions.take_changed_seats().iter().chain(interest.take_changed_seats().iter()),
    );
    write(seats, interest.take_changed_entities().collect(), sessions, interest)
}

fn write(
    seats: Vec<Seat>,
    mut entities: Vec<Entity>,
    sessions: &Sessions,
    interest: &Interest,
) -> Result<Vec<u8>, ValueError> {
    fn numbered<T: Copy>(values: &[(Seat, T)]) -> Vec<(u16, T)> {
        values.iter().map(|&(seat, value)| (seat.0, value)).collect()
    }
    let mut out: Vec<u8> = Vec::new();
    for seat in seats {
        let Some((last, member)) = sessions.seat(seat) else { continue };
        let member = member.map(|member| SavedMember {
            key: member.key(),
            is_spectator: member.is_spectator(),
            budget: member.budget(),
            rooms: interest.rooms_of(seat),
            viewpoints: interest.viewpoints_of(seat).to_vec(),
        });
        out.put_sized(&to_bytes(&Entry::Seat { last, member })?);
    }
    entities.sort_unstable();
    entities.dedup();
    for entity in entities {
        let choices = numbered(interest.choices_of(entity));
        let said = Said { choices, priorities: numbered(interest.priorities_of(entity)) };
        out.put_sized(&to_bytes(&Entry::Entity(entity, said))?);
    }
    Ok(out)
}
