//! Writing a recording as frames commit.

use std::io::Write;

use super::{RecordingError, checking::Checking, entry::FrameCodec, format::new_file};
use crate::{
    id::{Entity, Frame},
    keyframe::{Capture, SaveError},
    records::RecordWriter,
    timeline::Timeline,
    wire::Catalog,
    world::World,
};

/// The keyframe that is being written.
struct OpenKeyframe {
    capture: Capture,
    /// Whether the recording starts from it. Any other only speeds up seeking, and may be given up.
    is_first: bool,
}

pub(crate) struct Recorder {
    out: Box<dyn Write + Send + Sync>,
    records: RecordWriter,
    /// `None` until the first frame is known.
    frames: Option<FrameCodec>,
    catalog: Catalog,
    /// The horizon from which the next keyframe is due, the first among them.
    next_keyframe: Frame,
    keyframe_frames: u64,
    keyframe: Option<OpenKeyframe>,
    body: Vec<u8>,
}

impl Recorder {
    /// Starts a recording, with a keyframe once in `keyframe_frames`.
    ///
    /// In mid-match, its first frame is the present or a later one, as earlier logs lack the values of their edits.
    pub(crate) fn start(
        out: Box<dyn Write + Send + Sync>,
        timeline: &Timeline,
        catalog: &Catalog,
        is_mid_match: bool,
        keyframe_frames: u64,
    ) -> Result<Self, RecordingError> {
        let mut recorder = Self {
            out,
            records: new_file(),
            frames: None,
            catalog: catalog.clone(),
            next_keyframe: timeline.present(),
            keyframe_frames,
            keyframe: None,
            body: Vec::new(),
        };
        if is_mid_match {
            Capture::check(&timeline.world)?;
        } else {
            recorder.begin(timeline, false)?;
            recorder.records.flush_to(&mut recorder.out)?;
        }
        Ok(recorder)
    }

    fn begin(&mut self, timeline: &Timeline, is_mid_match: bool) -> Result<(), RecordingError> {
        if is_mid_match {
            self.keyframe =
                Some(OpenKeyframe { capture: Capture::start(timeline)?, is_first: true });
        }
        self.next_keyframe = timeline.horizon() + self.keyframe_frames;
        self.body.clear();
        let Self { catalog, body, .. } = self;
        self.frames =
            Some(FrameCodec::for_writing(timeline, catalog, Checking::Whole, is_mid_match, body));
        Ok(self.records.push(&self.body)?)
    }

    /// Writes the frames that commit when the timeline's horizon moves to `horizon`.
    pub(crate) fn commit(
        &mut self,
        timeline: &Timeline,
        horizon: Frame,
    ) -> Result<(), RecordingError> {
        if timeline.horizon() >= self.next_keyframe && self.keyframe.is_none() {
            self.start_keyframe(timeline)?;
        }
        self.continue_keyframe(&timeline.world, Capture::advance)?;
        let Some(frames) = &mut self.frames else { return Ok(()) };
        for frame in (timeline.horizon().number()..horizon.number()).map(Frame::new) {
            self.body.clear();
            frames
                .write(timeline, frame, &mut self.body)
                .map_err(|error| RecordingError::Value { frame, error })?;
            self.records.push(&self.body)?;
        }
        Ok(self.records.flush_to(&mut self.out)?)
    }

    fn start_keyframe(&mut self, timeline: &Timeline) -> Result<(), RecordingError> {
        let Some(frames) = &mut self.frames else { return self.begin(timeline, true) };
        self.next_keyframe = timeline.horizon() + self.keyframe_frames;
        match Capture::start(timeline) {
            Ok(capture) => {
                frames.note_keyframe();
                self.keyframe = Some(OpenKeyframe { capture, is_first: false });
            }
            Err(error) => tracing::info!(%error, "the recording goes without a keyframe"),
        }
        Ok(())
    }

    fn continue_keyframe(
        &mut self,
        world: &World,
        work: fn(&mut Capture, &World) -> Result<(), SaveError>,
    ) -> Result<(), RecordingError> {
        let Some(mut keyframe) = self.keyframe.take() else { return Ok(()) };
        match work(&mut keyframe.capture, world) {
            Err(error) if keyframe.is_first => return Err(error.into()),
            Err(error) => tracing::warn!(%error, "the recording gives up a keyframe"),
            Ok(()) => {
                for piece in keyframe.capture.take_pieces() {
                    self.records.push_keyframe_piece(&piece)?;
                }
                self.keyframe = Some(keyframe).filter(|keyframe| !keyframe.capture.is_finished());
            }
        }
        Ok(())
    }

    /// See [`Capture::oldest_needed`].
    pub(crate) fn oldest_needed(&self) -> Option<Frame> {
        self.keyframe.as_ref()?.capture.oldest_needed()
    }

    /// See [`Capture::before_release`].
    pub(crate) fn before_release(&mut self, entity: Entity, world: &World) {
        if let Some(keyframe) = &mut self.keyframe {
            keyframe.capture.before_release(entity, world);
        }
    }

    pub(crate) fn finish(mut self, timeline: &Timeline) -> Result<(), RecordingError> {
        if self.frames.is_none() {
            self.begin(timeline, true)?;
        }
        self.keyframe.take_if(|keyframe| !keyframe.is_first);
        self.continue_keyframe(&timeline.world, Capture::finish)?;
        self.records.push(&[])?;
        Ok(self.records.flush_to(&mut self.out)?)
    }
}
