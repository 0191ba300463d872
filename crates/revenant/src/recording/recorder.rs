//! Writing a recording as frames commit.

use std::io::Write;

use super::{
    RecordingError,
    container::{Format, RecordWriter},
    entry::FrameCodec,
    header::write_header,
};
use crate::{
    id::{Frame, Layout},
    timeline::Timeline,
    wire::Catalog,
};

pub(crate) struct Recorder {
    out: Box<dyn Write + Send + Sync>,
    records: RecordWriter,
    frames: FrameCodec,
    body: Vec<u8>,
}

impl Recorder {
    /// Writes the header of a match that has not simulated a frame.
    pub(crate) fn start(
        mut out: Box<dyn Write + Send + Sync>,
        timeline: &Timeline,
        layout: &Layout,
        catalog: &Catalog,
    ) -> Result<Self, RecordingError> {
        let mut records = RecordWriter::new();
        let mut body = Vec::new();
        let command_types = write_header(timeline, layout, catalog, &mut body);
        records.push(&body)?;
        records.flush_to(&mut out)?;
        Ok(Self { out, records, frames: FrameCodec::new(Format::NEWEST, command_types), body })
    }

    /// Writes the frames that commit when the timeline's horizon moves to `horizon`.
    pub(crate) fn commit(
        &mut self,
        timeline: &Timeline,
        horizon: Frame,
    ) -> Result<(), RecordingError> {
        for frame in (timeline.horizon().number()..horizon.number()).map(Frame::new) {
            self.body.clear();
            self.frames
                .write(timeline, frame, &mut self.body)
                .map_err(|error| RecordingError::Value { frame, error })?;
            self.records.push(&self.body)?;
        }
        Ok(self.records.flush_to(&mut self.out)?)
    }

    pub(crate) fn finish(mut self) -> Result<(), RecordingError> {
        self.records.push(&[])?;
        Ok(self.records.flush_to(&mut self.out)?)
    }
}
