//! The first message each way. A refusal is the link's close reason.

use std::{fmt, ops::RangeInclusive};

use super::versions::{Capabilities, Protocol, Versions, read_extensions, write_extensions};
use crate::{
    bits::{DecodeError, Put, Reader},
    game::ViewRules,
    id::{Frame, Layout, OwnerId},
    schema::{from_bytes, to_bytes},
    timeline::Rules,
    wire::{
        Digest, Lineage, SnapshotNumber,
        limits::{FRAME_RATE_MAX, FRAMES_APART_MAX, LEAD_SECONDS_LEAST, TOKEN_BYTES_MAX},
    },
};

const MAGIC: [u8; 4] = *b"RVNT";
/// As in the settings. An Owner may have to simulate this many frames in one update.
const PREDICTION_FRAMES_MAX: u64 = 10_000;
/// The welcome's extension that has [`Welcome::prediction_and_view_frames`].
const FOLLOWING_LIMIT: u64 = 1;
/// The welcome's extension that has [`Welcome::lineage`]. A match's first Authority leaves it out.
const LINEAGE: u64 = 2;
/// The hello's extension that has [`Hello::types`].
const TYPES: u64 = 1;

/// The secret that lets an Owner take its seat again after a lost connection.
///
/// An [`Owner`](crate::Owner) keeps and uses its own. Save the bytes to come back in a new process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SeatKey {
    pub(crate) owner: OwnerId,
    pub(crate) secret: [u8; 16],
}

impl SeatKey {
    /// The key as bytes. Whoever has them can take the seat.
    pub fn to_bytes(self) -> [u8; 20] {
        let mut bytes = [0; 20];
        bytes[..2].copy_from_slice(&self.owner.seat().to_le_bytes());
        bytes[2..4].copy_from_slice(&self.owner.generation().to_le_bytes());
        bytes[4..].copy_from_slice(&self.secret);
        bytes
    }

    /// The reverse of [`SeatKey::to_bytes`].
    pub fn from_bytes(bytes: [u8; 20]) -> Self {
        let [a, b, c, d, secret @ ..] = bytes;
        Self { owner: OwnerId::new(u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])), secret }
    }

    /// What the Authority keeps in place of the key.
    pub(crate) fn digest(self) -> Digest {
        Digest::of(&self.to_bytes())
    }
}

impl fmt::Debug for SeatKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SeatKey").field("owner", &self.owner).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct Hello<'a> {
    pub(crate) capabilities: Capabilities,
    pub(crate) spectator: bool,
    pub(crate) key: Option<SeatKey>,
    pub(crate) token: &'a [u8],
    pub(crate) schema: &'a [u8],
    /// The Owner's types in full, once the Authority has sent its own.
    pub(crate) types: Option<&'a [u8]>,
}

impl<'a> Hello<'a> {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put(&MAGIC);
        Versions::from(Protocol::V2).write(out);
        self.capabilities.write(out);
        write_extensions(self.types.map(|types| (TYPES, types)).as_slice(), out);
        out.push(u8::from(self.spectator) | u8::from(self.key.is_some()) << 1);
        if let Some(key) = self.key {
            out.put(&key.to_bytes());
        }
        out.put_sized(self.token);
        out.put(self.schema);
    }

    /// The versions that the Owner speaks, which come first in every version.
    pub(crate) fn read_versions(reader: &mut Reader<'_>) -> Result<Versions, DecodeError> {
        if reader.array()? != MAGIC {
            return Err(DecodeError::Invalid("greeting"));
        }
        Versions::read(reader)
    }

    /// Reads what follows the versions.
    pub(crate) fn read(mut reader: Reader<'a>) -> Result<Self, DecodeError> {
        let capabilities = Capabilities::read(&mut reader)?;
        let mut types = None;
        read_extensions(&mut reader, |number, extension| {
            if number == TYPES {
                types = Some(extension.rest());
            }
            Ok(())
        })?;
        Ok(Self { types, ..Self::read_request(reader, capabilities)? })
    }

    /// Reads the part that is the same in every version.
    pub(crate) fn read_request(
        mut reader: Reader<'a>,
        capabilities: Capabilities,
    ) -> Result<Self, DecodeError> {
        let flags = reader.u8()?;
        let key = if flags & 2 != 0 { Some(SeatKey::from_bytes(reader.array()?)) } else { None };
        let token = reader.sized()?;
        if token.len() > TOKEN_BYTES_MAX {
            return Err(DecodeError::Invalid("token, which is too long"));
        }
        let spectator = flags & 1 != 0;
        Ok(Self { capabilities, spectator, key, token, schema: reader.rest(), types: None })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Welcome {
    /// Those that both ends have.
    pub(crate) capabilities: Capabilities,
    pub(crate) key: SeatKey,
    pub(crate) session: u8,
    pub(crate) spectator: bool,
    /// Whether the Authority waits for every input.
    pub(crate) strict: bool,
    pub(crate) rules: Rules,
    pub(crate) layout: Layout,
    /// How far an Owner may predict past its newest group.
    pub(crate) prediction_frames: u64,
    /// If the Owner may predict further on a slow link: how far its prediction may then be ahead of
    /// its view. A freed id rests for as long.
    pub(crate) prediction_and_view_frames: Option<u64>,
    /// No group is of an earlier frame.
    pub(crate) frame: Frame,
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) lineage: Lineage,
}

/// Writes all that is fixed for a match. A recording starts with the same.
pub(crate) fn write_match(rules: &Rules, layout: &Layout, out: &mut Vec<u8>) {
    out.put(&rules.seed.to_le_bytes());
    let Layout { authority, outside, local, seats_first, ids_per_seat, seats } = layout;
    for ids in [authority, outside, local] {
        out.put_varint((*ids.start()).into());
        out.put_varint((*ids.end()).into());
    }
    for number in [*seats_first, *ids_per_seat, (*seats).into(), rules.frame_rate] {
        out.put_varint(number.into());
    }
    for frames in [rules.hold_frames, rules.rest_frames, rules.lag_frames] {
        out.put_varint(frames);
    }
}

/// The send interval is not among what is read, and is left at one.
pub(crate) fn read_match(reader: &mut Reader<'_>) -> Result<(Rules, Layout), DecodeError> {
    let seed = reader.u64()?;
    let layout = Layout {
        authority: read_range(reader)?,
        outside: read_range(reader)?,
        local: read_range(reader)?,
        seats_first: reader.narrow()?,
        ids_per_seat: reader.narrow()?,
        seats: reader.narrow()?,
    };
    let frame_rate = read_rate(reader)?;
    let mut frames = || read_frames(reader, FRAMES_APART_MAX * 4);
    let hold_frames = frames()?;
    let rest_frames = frames()?;
    let lag_frames = frames()?;
    let rules = Rules {
        frame_rate,
        seed,
        hold_frames,
        rest_frames,
        lag_frames,
        send_interval: 1,
        view_rules: ViewRules::OneInstant,
    };
    Ok((rules, layout))
}

fn read_range(reader: &mut Reader<'_>) -> Result<RangeInclusive<u32>, DecodeError> {
    Ok(reader.narrow()?..=reader.narrow()?)
}

pub(crate) fn read_rate(reader: &mut Reader<'_>) -> Result<u32, DecodeError> {
    match reader.narrow()? {
        rate @ 1..=FRAME_RATE_MAX => Ok(rate),
        _ => Err(DecodeError::Invalid("rate")),
    }
}

fn read_frames(reader: &mut Reader<'_>, most: u64) -> Result<u64, DecodeError> {
    let frames = reader.varint()?;
    if frames > most {
        return Err(DecodeError::Invalid("number of frames"));
    }
    Ok(frames)
}

/// A frame that leaves room to count on, and to be exact as a float with its fraction.
pub(crate) fn read_frame(reader: &mut Reader<'_>) -> Result<Frame, DecodeError> {
    read_frames(reader, 1 << 44).map(Frame::new)
}

impl Welcome {
    /// How far past its present the Authority is sure to take an input.
    pub(crate) fn lead_frames_max(&self) -> u64 {
        let least = LEAD_SECONDS_LEAST * u64::from(self.rules.frame_rate);
        match self.prediction_and_view_frames {
            Some(_) => least,
            None => least.max(2 * self.prediction_frames),
        }
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(Protocol::NEWEST.number());
        self.capabilities.write(out);
        let mut limit: Vec<u8> = Vec::new();
        if let Some(frames) = self.prediction_and_view_frames {
            limit.put_varint(frames);
        }
        let mut lineage: Vec<u8> = Vec::new();
        if self.lineage != Lineage::default() {
            lineage.put_sized(&to_bytes(&self.lineage).expect("it has only numbers"));
        }
        let mut extensions = vec![(FOLLOWING_LIMIT, &limit[..]), (LINEAGE, &lineage[..])];
        extensions.retain(|(_, bytes)| !bytes.is_empty());
        write_extensions(&extensions, out);
        self.write_seat_and_match(out);
    }

    /// Writes the part that is the same in every version.
    pub(crate) fn write_seat_and_match(&self, out: &mut Vec<u8>) {
        out.put(&self.key.to_bytes());
        out.put(&[self.session, u8::from(self.spectator) | u8::from(self.strict) << 1]);
        write_match(&self.rules, &self.layout, out);
        let frame = self.frame.number();
        let snapshot = self.snapshot.0.into();
        for number in [self.rules.send_interval.into(), self.prediction_frames, frame, snapshot] {
            out.put_varint(number);
        }
    }

    pub(crate) fn read(mut reader: Reader<'_>) -> Result<Self, DecodeError> {
        if reader.varint()? != Protocol::NEWEST.number() {
            return Err(DecodeError::Invalid("version of the protocol, which was not offered"));
        }
        let capabilities = Capabilities::read(&mut reader)?;
        if capabilities != capabilities.in_common() {
            return Err(DecodeError::Invalid("capability, which was not offered"));
        }
        let mut prediction_and_view_frames = None;
        let mut lineage = Lineage::default();
        read_extensions(&mut reader, |number, mut extension| {
            if number == LINEAGE {
                lineage = from_bytes(extension.sized()?)?;
            } else if number == FOLLOWING_LIMIT {
                let frames = read_frames(&mut extension, PREDICTION_FRAMES_MAX)?;
                prediction_and_view_frames = Some(frames);
            }
            Ok(())
        })?;
        let key = SeatKey::from_bytes(reader.array()?);
        let [session, flags] = reader.array()?;
        let (mut rules, layout) = read_match(&mut reader)?;
        if key.owner.seat() >= layout.seats {
            return Err(DecodeError::Invalid("seat"));
        }
        rules.send_interval = read_rate(&mut reader)?;
        let prediction_frames = read_frames(&mut reader, PREDICTION_FRAMES_MAX)?;
        let frame = read_frame(&mut reader)?;
        let snapshot = SnapshotNumber(reader.narrow()?);
        reader.finish()?;

        Ok(Self {
            capabilities,
            prediction_and_view_frames,
            key,
            session,
            spectator: flags & 1 != 0,
            strict: flags & 2 != 0,
            rules,
            layout,
            prediction_frames,
            frame,
            snapshot,
            lineage,
        })
    }
}
