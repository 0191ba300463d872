//! The record of one frame.

use std::collections::BTreeMap;

use super::{
    checking::Checking,
    commands::CommandTypes,
    format::Format,
    header::write_header,
    sections::{self, Unreadable, put_section, read_sections},
};
use crate::{
    bits::{DecodeError, Put, Reader},
    game::{Lag, ViewRules},
    id::{Frame, OwnerId},
    schema::ValueError,
    timeline::{Input, InputBytes, Timeline},
    wire::Catalog,
    world::{Edits, Payload, PayloadClass},
};

const JOINED: u8 = 1;
const LEFT: u8 = 2;
const INPUT: u8 = 4;
const LAG: u8 = 8;
const COMMANDS: u8 = 16;
/// Beside `JOINED`, from format 2 on: the Owner draws as the first release does.
const FIRST_RELEASE: u8 = 32;

/// Writes or reads the frames of one recording, in order.
pub(crate) struct FrameCodec {
    format: Format,
    checking: Checking,
    /// Whether the next record follows a keyframe, and so has each input whole.
    is_after_keyframe: bool,
    command_types: CommandTypes,
    /// The Owners who play, by seat, each with its last input. A record has only what changed.
    players: BTreeMap<u16, (OwnerId, Input)>,
    /// Working memory: the content of one section.
    section: Vec<u8>,
}

impl FrameCodec {
    pub(super) fn new(format: Format, checking: Checking, command_types: CommandTypes) -> Self {
        let players = BTreeMap::new();
        Self {
            format,
            checking,
            is_after_keyframe: false,
            command_types,
            players,
            section: Vec::new(),
        }
    }

    /// A writer of the frames from the timeline's horizon on. Their header is appended to `out`.
    pub(crate) fn for_writing(
        timeline: &Timeline,
        catalog: &Catalog,
        checking: Checking,
        is_mid_match: bool,
        out: &mut Vec<u8>,
    ) -> Self {
        let command_types = write_header(timeline, catalog, is_mid_match, out);
        Self {
            is_after_keyframe: is_mid_match,
            ..Self::new(Format::NEWEST, checking, command_types)
        }
    }

    pub(super) fn checking(&self) -> Checking {
        self.checking
    }

    /// Has the next record that is written depend on no earlier one.
    pub(super) fn note_keyframe(&mut self) {
        self.is_after_keyframe = true;
    }

    /// Readies a reader for the record after a keyframe that has these players.
    pub(super) fn start_with(&mut self, players: impl Iterator<Item = OwnerId>) {
        self.players = players.map(|owner| (owner.seat(), (owner, Input::default()))).collect();
        self.is_after_keyframe = true;
    }

    /// Appends the record of a frame whose last replay has run, and whose log is still held.
    pub(crate) fn write(
        &mut self,
        timeline: &Timeline,
        frame: Frame,
        out: &mut Vec<u8>,
    ) -> Result<(), ValueError> {
        out.put(&self.checking.checksum(timeline, frame).to_le_bytes());
        let is_whole = std::mem::take(&mut self.is_after_keyframe);
        for seat in timeline.seats() {
            let number = seat.owner().seat();
            if seat.left() == Some(frame) {
                self.players.remove(&number);
                out.push(LEFT);
                out.put_varint(number.into());
            }
            let Some(input) = seat.applied(frame).filter(|_| seat.plays_in(frame)) else {
                continue;
            };
            let (_, last) = self.players.entry(number).or_insert((seat.owner(), Input::default()));
            let joined = seat.joined() == frame;
            let commands = seat.commands_in(frame).count();
            let flag = |set: bool, flag: u8| if set { flag } else { 0 };
            let flags = flag(joined, JOINED)
                | flag(joined && seat.view_rules() == ViewRules::FirstRelease, FIRST_RELEASE)
                | flag(joined || is_whole || last.bytes != input.bytes, INPUT)
                | flag(is_whole || last.lag != input.lag, LAG)
                | flag(commands > 0, COMMANDS);
            if flags == 0 {
                continue;
            }
            out.push(flags);
            out.put_varint(number.into());
            if joined {
                out.put_varint(seat.owner().generation().into());
            }
            if flags & INPUT != 0 {
                out.put_sized(&input.bytes);
            }
            if flags & LAG != 0 {
                out.put_varint(input.lag.0.into());
            }
            if commands > 0 {
                out.put_varint(commands as u64);
                for command in seat.commands_in(frame) {
                    command.write(out, |_| true);
                }
            }
            last.clone_from(input);
        }
        out.push(0);
        self.write_sections(timeline, frame, out)
    }

    fn write_sections(
        &mut self,
        timeline: &Timeline,
        frame: Frame,
        out: &mut Vec<u8>,
    ) -> Result<(), ValueError> {
        debug_assert_eq!(self.format, Format::NEWEST, "older formats are only read");
        let edits = timeline.edits_of(frame);
        if !edits.is_empty() {
            self.section.clear();
            edits.encode(&timeline.world, &mut self.section)?;
            put_section(out, sections::frame::EDITS, &self.section);
        }
        self.section.clear();
        self.command_types.write(timeline.authority_commands_of(frame), &mut self.section);
        put_section(out, sections::frame::COMMANDS, &self.section);
        self.section.clear();
        edits.encode_resources(&timeline.world, &mut self.section)?;
        put_section(out, sections::frame::RESOURCES, &self.section);
        if edits.need_rebuilding(&timeline.world) {
            put_section(out, sections::frame::REBUILD, &[1]);
        }
        Ok(())
    }

    /// Reads the record of the timeline's present frame, and changes nothing.
    pub(super) fn read(&self, timeline: &Timeline, body: &[u8]) -> Result<Entry, Unreadable> {
        let mut reader = Reader::new(body);
        let checksum = reader.u64()?;
        let mut changes: Vec<SeatChange> = Vec::new();
        while let flags @ 1.. = reader.u8()? {
            let change = self.read_seat_change(timeline, flags, &mut reader)?;
            if changes.last().is_some_and(|last| last.owner.seat() >= change.owner.seat()) {
                return Err(DecodeError::Invalid("order of seats").into());
            }
            changes.push(change);
        }
        if self.is_after_keyframe && !self.players.keys().all(|seat| has_change(&changes, *seat)) {
            return Err(DecodeError::Invalid("input").into());
        }
        let world = &timeline.world;
        let edits = Edits::default();
        let mut entry = Entry { checksum, changes, edits, rebuilds: false, commands: Vec::new() };
        if self.format == Format::One {
            entry.edits = Edits::decode(reader.rest(), world)?;
            return Ok(entry);
        }
        use sections::frame::{COMMANDS, EDITS, REBUILD, RESOURCES};
        let [edits, commands, resources, rebuild] =
            read_sections(reader.rest(), [EDITS, COMMANDS, RESOURCES, REBUILD])?;
        if !edits.is_empty() {
            entry.edits = Edits::decode(edits, world)?;
        }
        entry.edits.decode_resources(resources, world)?;
        entry.rebuilds = !rebuild.is_empty();
        entry.commands = self.command_types.read(commands, &world.registry)?;
        Ok(entry)
    }

    fn read_seat_change(
        &self,
        timeline: &Timeline,
        flags: u8,
        reader: &mut Reader<'_>,
    ) -> Result<SeatChange, DecodeError> {
        let may_name_rules = self.format != Format::One && flags & JOINED != 0;
        let highest = if may_name_rules { FIRST_RELEASE } else { COMMANDS };
        if flags >= highest << 1 || (flags & LEFT != 0 && flags != LEFT) {
            return Err(DecodeError::Invalid("set of flags"));
        }
        let seat: u16 = reader.narrow()?;
        let exists = timeline.world.layout().is_some_and(|layout| seat < layout.seats);
        let (owner, mut input) = match (self.players.get(&seat), flags & JOINED != 0) {
            (Some(player), false) => player.clone(),
            (None, true) if exists => (OwnerId::new(seat, reader.narrow()?), Input::default()),
            _ => return Err(DecodeError::Invalid("seat")),
        };
        if flags & INPUT != 0 {
            input.bytes = InputBytes::from_slice(reader.sized()?);
        }
        if flags & LAG != 0 {
            input.lag = Lag(reader.narrow()?);
        }
        let lag_max = Lag::of_frames(timeline.rules().lag_frames as f64);
        // One who leaves just after a keyframe has had no input in this log.
        if flags != LEFT && (input.lag > lag_max || !timeline.is_input(&input.bytes)) {
            return Err(DecodeError::Invalid("input"));
        }
        let count = if flags & COMMANDS != 0 { reader.varint()? } else { 0 };
        let command = |_| timeline.world.registry.read_payload(PayloadClass::Command, reader);
        let commands = (0..count).map(command).collect::<Result<_, _>>()?;
        Ok(SeatChange { owner, flags, input, commands })
    }

    /// Puts all that goes into the present frame in the timeline.
    pub(super) fn feed(&mut self, mut entry: Entry, timeline: &mut Timeline) {
        let frame = timeline.present();
        self.is_after_keyframe = false;
        entry.edits.apply(timeline.edit());
        if entry.rebuilds {
            timeline.edit().run_rebuild_hooks();
        }
        for command in entry.commands {
            timeline.put_authority_command(command);
        }
        for SeatChange { owner, flags, input, commands } in entry.changes {
            if flags == LEFT {
                self.players.remove(&owner.seat());
                timeline.leave(owner);
                continue;
            }
            if flags & JOINED != 0 {
                let view_rules = match flags & FIRST_RELEASE {
                    0 => timeline.rules().view_rules,
                    _ => ViewRules::FirstRelease,
                };
                timeline.join(owner, view_rules);
            }
            self.players.insert(owner.seat(), (owner, input));
            for command in commands {
                timeline.put_command(owner, frame, command);
            }
        }
        for (owner, input) in self.players.values() {
            timeline.put_input(*owner, frame, input.clone());
        }
    }
}

/// A record that has been read and checked.
pub(super) struct Entry {
    pub(super) checksum: u64,
    changes: Vec<SeatChange>,
    edits: Edits,
    /// Whether the game's hooks run after them.
    rebuilds: bool,
    /// The Authority's own.
    commands: Vec<Payload>,
}

/// What is new for one Owner.
struct SeatChange {
    owner: OwnerId,
    flags: u8,
    input: Input,
    commands: Vec<Payload>,
}

fn has_change(changes: &[SeatChange], seat: u16) -> bool {
    changes.binary_search_by_key(&seat, |change| change.owner.seat()).is_ok()
}
