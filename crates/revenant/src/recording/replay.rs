//! Simulating a recording again.

use std::{fmt, ops::Range, sync::Arc};

use super::{
    RecordingError,
    container::{HEAD_BYTES, Records},
    entry::FrameCodec,
    header::Header,
    sections::Unreadable,
};
use crate::{
    game::{Engine, Game},
    id::Frame,
    timeline::{Committed, Players, Timeline},
    world::World,
};

/// A recorded match, simulated again and checked against its checksums.
///
/// ```no_run
/// # fn check(game: impl revenant::Game) -> Result<(), Box<dyn std::error::Error>> {
/// let mut replay = revenant::Replay::new(game, std::fs::read("match.rvnt")?)?;
/// if let Some(frame) = replay.verify()? {
///     println!("this build first differs in frame {frame}");
///     replay.seek(frame)?;
///     println!("before it there were {} entities", replay.world().entities().count());
/// }
/// # Ok(()) }
/// ```
pub struct Replay<G: Game> {
    game: Arc<G>,
    players: Players<G>,
    bytes: Vec<u8>,
    records: Records,
    timeline: Timeline,
    codec: FrameCodec,
    committed: Committed,
    first: Frame,
    /// The first frame whose checksum has never been compared.
    unchecked: Frame,
    first_difference: Option<Frame>,
}

impl<G: Game> fmt::Debug for Replay<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay")
            .field("frames", &self.frames())
            .field("present", &self.present())
            .finish_non_exhaustive()
    }
}

/// The error for a fault in the record with this body.
fn locate(body: &Range<usize>) -> impl Fn(Unreadable) -> RecordingError + use<> {
    let offset = body.start - HEAD_BYTES;
    move |fault| match fault {
        Unreadable::Malformed(error) => RecordingError::Malformed { offset, error },
        Unreadable::Unsupported(tag) => RecordingError::Unsupported { offset, tag },
    }
}

/// The recorded match before its first frame, and the reader of its frames.
fn set_up<G: Game>(
    game: &Arc<G>,
    bytes: &[u8],
    records: &Records,
) -> Result<(Timeline, FrameCodec), RecordingError> {
    let locate = locate(&records.header);
    let header = Header::read(records.format, &bytes[records.header.clone()]).map_err(&locate)?;
    let (timeline, command_types) = header.set_up(game, locate)?;
    Ok((timeline, FrameCodec::new(records.format, command_types)))
}

impl<G: Game> Replay<G> {
    /// Checks the integrity of a whole recording and that it is of this game. It simulates nothing.
    pub fn new(game: G, bytes: impl Into<Vec<u8>>) -> Result<Self, RecordingError> {
        let game = Arc::new(game);
        let bytes = bytes.into();
        let records = Records::find(&bytes)?;
        let (timeline, codec) = set_up(&game, &bytes, &records)?;
        let first = timeline.present();
        Ok(Self {
            game,
            players: Players::default(),
            bytes,
            records,
            timeline,
            codec,
            committed: Committed::default(),
            first,
            unchecked: first,
            first_difference: None,
        })
    }

    /// The frames that the recording holds whole.
    pub fn frames(&self) -> Range<Frame> {
        self.first..self.first + self.records.frames.len() as u64
    }

    /// Whether the recording stops without having been finished, as after a crash.
    pub fn is_truncated(&self) -> bool {
        self.records.truncated
    }

    /// Frames a second.
    pub fn frame_rate(&self) -> u32 {
        self.timeline.rules().frame_rate
    }

    /// The next frame to be simulated.
    pub fn present(&self) -> Frame {
        self.timeline.present()
    }

    /// The world after the frame before the present.
    pub fn world(&self) -> &World {
        &self.timeline.world
    }

    /// Of the frames simulated so far, the first that came out otherwise than it was recorded.
    pub fn first_difference(&self) -> Option<Frame> {
        self.first_difference
    }

    /// Simulates to the end, and returns the first frame that differs, if one does.
    pub fn verify(&mut self) -> Result<Option<Frame>, RecordingError> {
        self.seek(self.frames().end)?;
        Ok(self.first_difference)
    }

    /// Makes `frame` the present, or the nearest frame that can be. Going back simulates again
    /// from the start.
    pub fn seek(&mut self, frame: Frame) -> Result<(), RecordingError> {
        self.run_to(frame, None)
    }

    /// Like [`seek`](Self::seek), with `engine` running the frames. Going back starts with a new world, so it
    /// takes an engine that has run none.
    pub fn seek_with(
        &mut self,
        frame: Frame,
        engine: &mut impl Engine<G>,
    ) -> Result<(), RecordingError> {
        self.run_to(frame, Some(engine))
    }

    fn run_to(
        &mut self,
        frame: Frame,
        mut engine: Option<&mut dyn Engine<G>>,
    ) -> Result<(), RecordingError> {
        let frame = frame.clamp(self.first, self.frames().end);
        if frame < self.present() {
            (self.timeline, self.codec) = set_up(&self.game, &self.bytes, &self.records)?;
        }
        while self.present() < frame {
            self.advance(engine.as_mut().map(|engine| &mut **engine as &mut dyn Engine<G>))?;
        }
        Ok(())
    }

    fn advance<'a>(
        &'a mut self,
        engine: Option<&'a mut dyn Engine<G>>,
    ) -> Result<(), RecordingError> {
        let frame = self.timeline.present();
        let timeline = &mut self.timeline;
        let body = &self.records.frames[frame.since(self.first) as usize];
        let entry = self.codec.read(timeline, &self.bytes[body.clone()]).map_err(locate(body))?;
        let recorded = entry.checksum;
        self.codec.feed(entry, timeline);
        timeline.advance(&mut self.players.runner(&self.game, engine), None);
        timeline.commit(frame + 1, &mut self.committed);
        for &(_, entity) in &self.committed.lives.deaths {
            timeline.world.release(entity);
        }
        timeline.trim_history();
        let world = &mut timeline.world;
        world.flush_changes();

        if frame == self.unchecked && self.first_difference.is_none() {
            self.unchecked = frame + 1;
            if world.checksum() != recorded {
                self.first_difference = Some(frame);
            }
        }
        Ok(())
    }
}
