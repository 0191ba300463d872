//! The first piece of a keyframe: all but the pages.

use super::error::SaveError;
use crate::{
    bits::{DecodeError, Put, Reader},
    evolution::{Role, Types},
    game::{Lag, ViewRules},
    id::{AllocatorState, Entity, Epoch, Frame, Layout, OwnerId, RangeState, Resting},
    schema::to_bytes,
    timeline::{Input, InputBytes, Rules, SeatLog, Timeline},
    wire::handshake::{read_frame, read_match, read_rate, write_match},
    world::ColumnId,
};

/// The first byte of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Piece {
    Head,
    Pages,
    End,
}

impl Piece {
    pub(crate) fn split(piece: &[u8]) -> Result<(Self, Reader<'_>), DecodeError> {
        let mut reader = Reader::new(piece);
        let kind = [Self::Head, Self::Pages, Self::End].get(usize::from(reader.u8()?)).copied();
        Ok((kind.ok_or(DecodeError::Invalid("piece of a keyframe"))?, reader))
    }
}

/// An Owner who plays in the frame before the keyframe's.
#[derive(Clone, Debug)]
pub(super) struct SavedSeat {
    pub(super) owner: OwnerId,
    pub(super) view_rules: ViewRules,
    pub(super) last_known: Option<(Frame, Input)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Head<'a> {
    /// The first frame that the keyframe lacks.
    pub(crate) frame: Frame,
    pub(crate) rules: Rules,
    pub(crate) layout: Layout,
    pub(super) types: Types,
    pub(super) ids: AllocatorState,
    pub(super) active_range_start: u32,
    pub(super) seats: Vec<SavedSeat>,
    /// The value of each resource among the types, if the world has it.
    pub(super) resources: Vec<Option<&'a [u8]>>,
}

/// The head of the timeline's horizon, for pages with these columns.
pub(super) fn write_head(timeline: &Timeline, columns: &[ColumnId]) -> Result<Vec<u8>, SaveError> {
    let world = &timeline.world;
    let frame = timeline.horizon();
    let mut out: Vec<u8> = vec![Piece::Head as u8];
    out.put_varint(frame.number());
    write_match(
        &timeline.rules(),
        world.layout().expect("a timeline's world is laid out"),
        &mut out,
    );
    out.put_varint(timeline.rules().send_interval.into());
    let components = columns.iter().map(|&column| world.registry.info(column));
    out.put_sized(&to_bytes(&Types::saved(world, &timeline.input_shape(), components)?)?);
    write_ids(&world.ids.lock().whole_state_at(Epoch::outside(frame)), &mut out);
    out.put_varint(world.active_range_start().into());
    let seats = timeline.seats().iter().filter(|seat| seat.joined() < frame);
    out.put_varint(seats.clone().count() as u64);
    for seat in seats {
        write_seat(seat, &mut out);
    }
    for resource in world.saved_resources() {
        out.put_optional(world.saved_resource_at(resource, frame)?.as_deref());
    }
    Ok(out)
}

fn write_ids(ids: &AllocatorState, out: &mut Vec<u8>) {
    out.put_varint(ids.ranges.len() as u64);
    for RangeState { indexes, fresh, resting, ahead } in &ids.ranges {
        out.put_varint((*indexes.start()).into());
        out.put_varint((*indexes.end()).into());
        out.put_varint(*fresh);
        out.put_varint(resting.len() as u64);
        for Resting { died, entity } in resting {
            out.put_varint(died.number());
            out.put_varint(entity.to_bits());
        }
        out.put_varint(ahead.len() as u64);
        for &index in ahead {
            out.put_varint(index.into());
        }
    }
    out.put_varint(ids.highest_versions.len() as u64);
    for (&index, &version) in &ids.highest_versions {
        out.put_varint(index.into());
        out.put_varint(version.into());
    }
}

fn write_seat(seat: &SeatLog, out: &mut Vec<u8>) {
    out.put_varint(seat.owner().seat().into());
    out.put_varint(seat.owner().generation().into());
    out.push((seat.view_rules() == ViewRules::FirstRelease).into());
    out.put_optional(seat.last_known().map(|(_, input)| &input.bytes[..]));
    if let Some((frame, input)) = seat.last_known() {
        out.put_varint(frame.number());
        out.put_varint(input.lag.0.into());
    }
}

/// Reads a count, and that many items. Each takes at least a byte, so the input bounds the memory.
fn read_list<'a, T, C: FromIterator<T>>(
    reader: &mut Reader<'a>,
    read: impl Fn(&mut Reader<'a>) -> Result<T, DecodeError>,
) -> Result<C, DecodeError> {
    (0..reader.varint()?).map(|_| read(reader)).collect()
}

fn read_range(reader: &mut Reader<'_>) -> Result<RangeState, DecodeError> {
    let resting = |reader: &mut Reader<'_>| {
        let died = read_frame(reader)?;
        let entity = Entity::from_bits(reader.varint()?).ok_or(DecodeError::Invalid("entity"))?;
        Ok(Resting { died, entity })
    };
    Ok(RangeState {
        indexes: reader.narrow()?..=reader.narrow()?,
        fresh: reader.varint()?,
        resting: read_list(reader, resting)?,
        ahead: read_list(reader, Reader::narrow)?,
    })
}

fn read_seat(reader: &mut Reader<'_>) -> Result<SavedSeat, DecodeError> {
    let owner = OwnerId::new(reader.narrow()?, reader.narrow()?);
    let view_rules =
        if reader.u8()? == 0 { ViewRules::OneInstant } else { ViewRules::FirstRelease };
    let last_known = match reader.optional()?.map(InputBytes::from_slice) {
        Some(bytes) => Some((read_frame(reader)?, Input { bytes, lag: Lag(reader.narrow()?) })),
        None => None,
    };
    Ok(SavedSeat { owner, view_rules, last_known })
}

impl<'a> Head<'a> {
    /// The frame of a head, without reading the rest.
    pub(crate) fn frame_of(piece: &[u8]) -> Result<Frame, DecodeError> {
        match Piece::split(piece)? {
            (Piece::Head, mut reader) => read_frame(&mut reader),
            _ => Err(DecodeError::Invalid("start of a keyframe")),
        }
    }

    pub(crate) fn read(piece: &'a [u8]) -> Result<Self, DecodeError> {
        let frame = Self::frame_of(piece)?;
        let (_, mut reader) = Piece::split(piece)?;
        read_frame(&mut reader)?;
        let (mut rules, layout) = read_match(&mut reader)?;
        rules.send_interval = read_rate(&mut reader)?;
        let types = Types::read(reader.sized()?)?;
        let ids = AllocatorState {
            ranges: read_list(&mut reader, read_range)?,
            highest_versions: read_list(&mut reader, |reader| {
                Ok((reader.narrow()?, reader.narrow()?))
            })?,
        };
        let active_range_start = reader.narrow()?;
        let seats: Vec<SavedSeat> = read_list(&mut reader, read_seat)?;
        let are_valid = seats.is_sorted_by(|a, b| a.owner.seat() < b.owner.seat())
            && seats
                .last()
                .is_none_or(|last| last.owner.seat() < layout.seats && frame.number() > 0);
        if !are_valid {
            return Err(DecodeError::Invalid("seat"));
        }
        let resources = types.names().filter(|(role, _)| *role == Role::Resource);
        let resources = resources.map(|_| reader.optional()).collect::<Result<_, _>>()?;
        reader.finish()?;
        Ok(Self { frame, rules, layout, types, ids, active_range_start, seats, resources })
    }

    /// The Owners who play in the frame before the keyframe's.
    pub(crate) fn players(&self) -> impl Iterator<Item = OwnerId> {
        self.seats.iter().map(|seat| seat.owner)
    }
}
