//! The first record: the rules of the match, and its types.

use std::sync::Arc;

use super::{
    RecordingError,
    commands::{CommandTypes, ListedType},
    format::Format,
    sections::{
        Unreadable,
        header::{COMMAND_TYPES, MID_MATCH, SCHEMA, SEND_INTERVAL},
        put_section, read_sections,
    },
};
use crate::{
    bits::{Put, Reader},
    game::{Game, ViewRules},
    id::{Frame, Layout},
    timeline::{Rules, Timeline},
    wire::{
        Catalog,
        handshake::{read_frame, read_match, read_rate, write_match},
    },
    world::{Side, World},
};

/// Appends the header of a log that starts at the timeline's horizon.
pub(super) fn write_header(
    timeline: &Timeline,
    catalog: &Catalog,
    is_mid_match: bool,
    out: &mut Vec<u8>,
) -> CommandTypes {
    write_match(&timeline.rules(), timeline.world.layout().expect("its world is laid out"), out);
    out.put_varint(timeline.horizon().number());
    let mut section = Vec::new();
    catalog.write(&mut section);
    put_section(out, SCHEMA, &section);
    section.clear();
    let types = CommandTypes::write_list(&timeline.world.registry, &mut section);
    put_section(out, COMMAND_TYPES, &section);
    let send_interval = timeline.rules().send_interval;
    if send_interval > 1 {
        section.clear();
        section.put_varint(send_interval.into());
        put_section(out, SEND_INTERVAL, &section);
    }
    if is_mid_match {
        put_section(out, MID_MATCH, &[1]);
    }
    types
}

/// A header that has been read, and not yet compared with the game.
pub(super) struct Header<'a> {
    format: Format,
    rules: Rules,
    layout: Layout,
    first: Frame,
    schema: &'a [u8],
    command_types: Vec<ListedType>,
    pub(super) is_mid_match: bool,
}

impl<'a> Header<'a> {
    pub(super) fn read(format: Format, body: &'a [u8]) -> Result<Self, Unreadable> {
        let mut reader = Reader::new(body);
        let (mut rules, layout) = read_match(&mut reader)?;
        let first = read_frame(&mut reader)?;
        let [schema, command_types, send_interval, mid_match] = match format {
            Format::One => [reader.rest(), &[], &[], &[]],
            Format::Two => {
                read_sections(reader.rest(), [SCHEMA, COMMAND_TYPES, SEND_INTERVAL, MID_MATCH])?
            }
        };
        if format == Format::One {
            rules.view_rules = ViewRules::FirstRelease;
        }
        if !send_interval.is_empty() {
            let mut section = Reader::new(send_interval);
            rules.send_interval = read_rate(&mut section)?;
            section.finish()?;
        }
        let command_types = CommandTypes::read_list(command_types)?;
        let is_mid_match = !mid_match.is_empty();
        Ok(Self { format, rules, layout, first, schema, command_types, is_mid_match })
    }

    /// The match before its first frame. `locate` says where in the file a fault of the header is.
    pub(super) fn set_up<G: Game>(
        &self,
        game: &Arc<G>,
        locate: impl Fn(Unreadable) -> RecordingError,
    ) -> Result<(Timeline, CommandTypes), RecordingError> {
        let world = World::new();
        // `Game::register` runs again, and must draw the ids that it drew for the recording.
        if self.format == Format::One {
            world.ids.lock().count_from_last_versions();
        }
        let mut timeline = Timeline::over(world, Arc::clone(game), Side::Authority, &self.layout)?;
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape())?;
        let difference = catalog.difference(self.schema, ["this game", "the recording"]);
        if let Some(difference) = difference.map_err(|error| locate(error.into()))? {
            return Err(RecordingError::Schema(difference));
        }
        let types = CommandTypes::find(&self.command_types, &timeline.world.registry)?;
        timeline.start(self.rules, self.first);
        Ok((timeline, types))
    }
}
