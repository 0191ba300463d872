//! A timeline that is fed the records of frames, for a replay or a standby.

use std::sync::Arc;

use super::{
    RecordingError, checking::Checking, entry::FrameCodec, format::Format, header::Header,
};
use crate::{
    game::Game,
    keyframe::{self, Head, SaveError},
    timeline::{Committed, Runner, Timeline},
};

pub(crate) struct Playback {
    timeline: Timeline,
    codec: FrameCodec,
    committed: Committed,
    /// Whether the header says that the first frame follows a keyframe.
    is_mid_match: bool,
}

impl Playback {
    /// The match of a header, which starts at byte `offset`, before its first frame.
    pub(crate) fn open<G: Game>(
        game: &Arc<G>,
        format: Format,
        checking: Checking,
        header: &[u8],
        offset: usize,
    ) -> Result<Self, RecordingError> {
        let header = Header::read(format, header).map_err(|fault| fault.at(offset))?;
        let (timeline, command_types) = header.set_up(game, |fault| fault.at(offset))?;
        let codec = FrameCodec::new(format, checking, command_types);
        Ok(Self {
            timeline,
            codec,
            committed: Committed::default(),
            is_mid_match: header.is_mid_match,
        })
    }

    pub(crate) fn is_mid_match(&self) -> bool {
        self.is_mid_match
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub(crate) fn into_timeline(self) -> Timeline {
        self.timeline
    }

    /// Goes to a keyframe. It must have played nothing, and is of no more use after an error.
    pub(crate) fn load<'a>(
        &mut self,
        head: &Head<'_>,
        pieces: impl Iterator<Item = &'a [u8]>,
    ) -> Result<(), SaveError> {
        keyframe::load(&mut self.timeline, head, pieces)?;
        self.codec.start_with(head.players());
        Ok(())
    }

    /// Simulates the present frame from its record, which starts at byte `offset`. Returns false if it `checks`, and
    /// the frame has come out otherwise than it was recorded.
    pub(crate) fn play(
        &mut self,
        body: &[u8],
        offset: usize,
        runner: &mut dyn Runner,
        checks: bool,
    ) -> Result<bool, RecordingError> {
        let frame = self.timeline.present();
        let entry = self.codec.read(&self.timeline, body).map_err(|fault| fault.at(offset))?;
        let recorded = entry.checksum;
        let checking = self.codec.checking();
        self.codec.feed(entry, &mut self.timeline);
        let agrees =
            |timeline: &Timeline| !checks || checking.checksum(timeline, frame) == recorded;
        Ok(self.timeline.run_final_frame(runner, &mut self.committed, agrees))
    }
}
