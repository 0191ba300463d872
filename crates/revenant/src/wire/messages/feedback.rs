//! What the Authority tells an Owner of its reports and its link, in a snapshot's first datagram.

use crate::{
    bits::{DecodeError, Put, Reader},
    id::Frame,
};

/// How finely arrival times are reported, in steps to a frame.
const ARRIVAL_STEPS: f64 = 16.0;
/// The furthest back that a wanted frame is reported. It is beyond any window, and an Owner who has
/// given no input yet is wanted from frame zero, however long ago that was.
const WANTED_AGE_MAX: u64 = 4095;

const STALLED: u8 = 1;
const INPUTS_LOST: u8 = 1 << 1;
const TOO_FAST: u8 = 1 << 2;

/// What the Authority made of the Owner's newest report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Feedback {
    pub(crate) report: u16,
    /// The Authority's clock when it read that report, in frames.
    pub(crate) arrival: f64,
    /// The first frame whose input the Authority still wants.
    pub(crate) wanted: Frame,
}

impl Feedback {
    /// Writes the frames as their distance from the snapshot's.
    pub(super) fn write(self, frame: Frame, out: &mut Vec<u8>) {
        out.put(&self.report.to_le_bytes());
        out.put_signed(((self.arrival - frame.number() as f64) * ARRIVAL_STEPS).round() as i64);
        let wanted = self.wanted.max(frame - WANTED_AGE_MAX);
        out.put_signed(wanted.number().wrapping_sub(frame.number()) as i64);
    }

    pub(super) fn read(reader: &mut Reader<'_>, frame: Frame) -> Result<Self, DecodeError> {
        let report = reader.u16()?;
        let mut near =
            || i32::try_from(reader.signed()?).map_err(|_| DecodeError::Invalid("feedback"));
        let arrival = frame.number() as f64 + f64::from(near()?) / ARRIVAL_STEPS;
        let wanted = Frame::new(frame.number().saturating_add_signed(near()?.into()));
        Ok(Self { report, arrival, wanted })
    }
}

/// The link as the Authority sees it. It is sent a few times a second, and in every snapshot while
/// the Owner waits to hear that something has arrived.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LinkStatus {
    /// How many of the Owner's commands have been given their frames.
    pub(crate) commands: u64,
    /// How many bytes of the Owner's stream have arrived.
    pub(crate) stream_bytes: u64,
    pub(crate) loss: f32,
    pub(crate) inputs_counted: f32,
    /// Whether what the Authority sends makes no progress.
    pub(crate) is_stalled: bool,
    pub(crate) are_inputs_lost: bool,
    pub(crate) is_predicted_state_too_fast: bool,
}

impl Default for LinkStatus {
    fn default() -> Self {
        Self {
            commands: 0,
            stream_bytes: 0,
            loss: 0.0,
            inputs_counted: 1.0,
            is_stalled: false,
            are_inputs_lost: false,
            is_predicted_state_too_fast: false,
        }
    }
}

impl LinkStatus {
    pub(super) fn write(self, out: &mut Vec<u8>) {
        let share = |share: f32| (share * 255.0).round() as u8;
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let flags = flag(self.is_stalled, STALLED)
            | flag(self.are_inputs_lost, INPUTS_LOST)
            | flag(self.is_predicted_state_too_fast, TOO_FAST);
        out.put_varint(self.commands);
        out.put_varint(self.stream_bytes);
        out.put(&[share(self.loss), share(self.inputs_counted), flags]);
    }

    /// A flag that only a later version knows is passed over.
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let commands = reader.varint()?;
        let stream_bytes = reader.varint()?;
        let [loss, inputs_counted, flags] = reader.array()?;
        Ok(Self {
            commands,
            stream_bytes,
            loss: f32::from(loss) / 255.0,
            inputs_counted: f32::from(inputs_counted) / 255.0,
            is_stalled: flags & STALLED != 0,
            are_inputs_lost: flags & INPUTS_LOST != 0,
            is_predicted_state_too_fast: flags & TOO_FAST != 0,
        })
    }
}
