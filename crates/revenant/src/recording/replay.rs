//! Simulating a recording again.

use std::{fmt, ops::Range, sync::Arc};

use super::{
    RecordingError,
    checking::Checking,
    format::{Contents, Keyframe},
    playback::Playback,
};
use crate::{
    game::{Engine, Game},
    id::Frame,
    keyframe::{Head, SaveError},
    records::HEAD_BYTES,
    timeline::Players,
    world::World,
};

/// A seek simulates its way to a keyframe that is nearer than this, and so checks those frames.
const LEAP_FRAMES_MIN: u64 = 256;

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
    contents: Contents,
    playback: Playback,
    first: Frame,
    /// The checksums of all frames before this one have been compared.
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

/// The recorded match at a keyframe, or without one before its first frame.
fn set_up<G: Game>(
    game: &Arc<G>,
    bytes: &[u8],
    contents: &Contents,
    keyframe: Option<&Keyframe>,
) -> Result<Playback, RecordingError> {
    let Contents { format, header, .. } = contents;
    let offset = header.start - HEAD_BYTES;
    let mut playback =
        Playback::open(game, *format, Checking::Whole, &bytes[header.clone()], offset)?;
    let first = playback.timeline().present();
    let keyframe = match keyframe {
        None if playback.is_mid_match() => {
            let found = contents.keyframes.first().filter(|keyframe| keyframe.frame == first);
            found.ok_or(RecordingError::NoHeader)?
        }
        None => return Ok(playback),
        Some(keyframe) => keyframe,
    };
    let mut pieces = keyframe.pieces.iter().map(|piece| &bytes[piece.clone()]);
    let head = Head::read(pieces.next().unwrap_or_default()).map_err(SaveError::from)?;
    playback.load(&head, pieces)?;
    Ok(playback)
}

impl<G: Game> Replay<G> {
    /// Checks the integrity of a whole recording and that it is of this game. It simulates nothing.
    pub fn new(game: G, bytes: impl Into<Vec<u8>>) -> Result<Self, RecordingError> {
        let game = Arc::new(game);
        let bytes = bytes.into();
        let contents = Contents::find(&bytes)?;
        let playback = set_up(&game, &bytes, &contents, None)?;
        let first = playback.timeline().present();
        Ok(Self {
            game,
            players: Players::default(),
            bytes,
            contents,
            playback,
            first,
            unchecked: first,
            first_difference: None,
        })
    }

    /// The frames that the recording holds whole.
    pub fn frames(&self) -> Range<Frame> {
        self.first..self.first + self.contents.frames.len() as u64
    }

    /// Whether the recording stops without having been finished, as after a crash.
    pub fn is_truncated(&self) -> bool {
        self.contents.is_truncated
    }

    /// The last frame, up to this one, that a [seek](Self::seek) can start from: a keyframe, or the first frame.
    pub fn keyframe_before(&self, frame: Frame) -> Frame {
        let mut keyframes = self.contents.keyframes.iter().map(|keyframe| keyframe.frame);
        keyframes.rfind(|&found| found <= frame).map_or(self.first, |found| found.max(self.first))
    }

    /// Frames a second.
    pub fn frame_rate(&self) -> u32 {
        self.playback.timeline().rules().frame_rate
    }

    /// The next frame to be simulated.
    pub fn present(&self) -> Frame {
        self.playback.timeline().present()
    }

    /// The world after the frame before the present.
    pub fn world(&self) -> &World {
        &self.playback.timeline().world
    }

    /// Of the frames simulated so far, the first that came out otherwise than it was recorded.
    pub fn first_difference(&self) -> Option<Frame> {
        self.first_difference
    }

    /// Simulates to the end, skipping no frame that has not been checked, and returns the first that differs, if one does.
    pub fn verify(&mut self) -> Result<Option<Frame>, RecordingError> {
        if self.present() > self.unchecked && self.first_difference != Some(self.unchecked) {
            self.seek(self.unchecked)?;
        }
        self.run_to(self.frames().end, None)?;
        Ok(self.first_difference)
    }

    /// Makes `frame` the present, or the nearest frame that can be.
    ///
    /// To go back, or 256 frames or more ahead, it loads the last keyframe before that, and simulates from
    /// there. The frames that it leaps over are not checked.
    pub fn seek(&mut self, frame: Frame) -> Result<(), RecordingError> {
        self.leap_towards(frame, true)?;
        self.run_to(frame, None)
    }

    /// Like [`seek`](Self::seek), with `engine` running the frames. Going back starts with a new world, so it
    /// takes an engine that has run none. For that reason it leaps ahead only from the first frame.
    pub fn seek_with(
        &mut self,
        frame: Frame,
        engine: &mut impl Engine<G>,
    ) -> Result<(), RecordingError> {
        self.leap_towards(frame, self.present() == self.first)?;
        self.run_to(frame, Some(engine))
    }

    /// Starts again from the best place for `frame`, unless that is the present.
    fn leap_towards(&mut self, frame: Frame, may_leap_ahead: bool) -> Result<(), RecordingError> {
        let frame = frame.clamp(self.first, self.frames().end);
        let goes_back = frame < self.present();
        let is_of_use = |keyframe: &&Keyframe| {
            let is_far = may_leap_ahead && keyframe.frame >= self.present() + LEAP_FRAMES_MIN;
            self.first < keyframe.frame && keyframe.frame <= frame && (goes_back || is_far)
        };
        if let Some(keyframe) = self.contents.keyframes.iter().rfind(is_of_use) {
            match set_up(&self.game, &self.bytes, &self.contents, Some(keyframe)) {
                Ok(playback) => {
                    self.playback = playback;
                    return Ok(());
                }
                // A type that is never sent has changed, which the frames alone do not mind.
                Err(RecordingError::Keyframe(SaveError::Schema(error))) => {
                    tracing::warn!(%error, "a keyframe does not fit this build, and is passed over");
                }
                Err(error) => return Err(error),
            }
        }
        if goes_back {
            self.playback = set_up(&self.game, &self.bytes, &self.contents, None)?;
        }
        Ok(())
    }

    fn run_to(
        &mut self,
        frame: Frame,
        mut engine: Option<&mut dyn Engine<G>>,
    ) -> Result<(), RecordingError> {
        while self.present() < frame.min(self.frames().end) {
            self.advance(engine.as_mut().map(|engine| &mut **engine as &mut dyn Engine<G>))?;
        }
        Ok(())
    }

    fn advance<'a>(
        &'a mut self,
        engine: Option<&'a mut dyn Engine<G>>,
    ) -> Result<(), RecordingError> {
        let frame = self.present();
        let body = &self.contents.frames[frame.since(self.first) as usize];
        let checks =
            frame >= self.unchecked && self.first_difference.is_none_or(|found| frame < found);
        let runner = &mut self.players.runner(&self.game, engine);
        let offset = body.start - HEAD_BYTES;
        if !self.playback.play(&self.bytes[body.clone()], offset, runner, checks)? {
            self.first_difference = Some(frame);
        } else if checks && frame == self.unchecked {
            self.unchecked = frame + 1;
        }
        Ok(())
    }
}
