//! A standby's copy of the match: the keyframe as it arrives, and then the frames.

use std::{collections::VecDeque, sync::Arc};

use super::error::StandbyError;
use crate::{
    authority::{Roll, Settings},
    bits::{DecodeError, Reader},
    game::Game,
    id::Frame,
    keyframe::{self, Fit, Head, Piece, SaveError},
    recording::{Checking, Format, Playback},
    timeline::{Runner, Timeline},
    wire::Lineage,
    world::Side,
};

const OUT_OF_ORDER: DecodeError = DecodeError::Invalid("order of messages");
/// The most that may wait to be loaded or simulated.
const WAITING_BYTES_MAX: usize = 1 << 30;

/// What the keyframe goes into.
enum Holder {
    /// The same build, which repeats the frames.
    Following(Box<Playback>),
    /// A newer one. It has a timeline once the keyframe's head has come.
    Upgrading(Option<Box<Timeline>>),
}

pub(super) struct MatchCopy {
    holder: Holder,
    lineage: Lineage,
    roll: Roll,
    /// The keyframe so far, until it has been loaded.
    pieces: Vec<Vec<u8>>,
    is_loaded: bool,
    /// The records that have arrived and have not been simulated.
    records: VecDeque<Vec<u8>>,
    waiting_bytes: usize,
}

impl MatchCopy {
    /// `header` is that of the log, which an upgrade is not sent.
    pub(super) fn begin<G: Game>(
        game: &Arc<G>,
        lineage: Lineage,
        header: Option<&[u8]>,
    ) -> Result<Self, StandbyError> {
        let holder = match header {
            Some(header) => Holder::Following(Box::new(Playback::open(
                game,
                Format::NEWEST,
                Checking::InTurns,
                header,
                0,
            )?)),
            None => Holder::Upgrading(None),
        };
        Ok(Self {
            holder,
            lineage,
            roll: Roll::default(),
            pieces: Vec::new(),
            is_loaded: false,
            records: VecDeque::new(),
            waiting_bytes: 0,
        })
    }

    /// The timeline, once the keyframe has been loaded.
    pub(super) fn timeline(&self) -> Option<&Timeline> {
        match &self.holder {
            _ if !self.is_loaded => None,
            Holder::Following(playback) => Some(playback.timeline()),
            Holder::Upgrading(timeline) => timeline.as_deref(),
        }
    }

    /// The first frame that has not arrived, once the keyframe has been loaded.
    pub(super) fn has_until(&self) -> Option<Frame> {
        Some(self.timeline()?.present() + self.records.len() as u64)
    }

    fn count_waiting(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        self.waiting_bytes += waiting_size(bytes);
        if self.waiting_bytes > WAITING_BYTES_MAX {
            Err(DecodeError::Invalid("size"))
        } else {
            Ok(())
        }
    }

    pub(super) fn add_piece<G: Game>(
        &mut self,
        piece: &[u8],
        game: &Arc<G>,
        settings: &Settings,
    ) -> Result<(), StandbyError> {
        if self.is_loaded {
            return Err(OUT_OF_ORDER.into());
        }
        self.count_waiting(piece)?;
        if self.pieces.is_empty() {
            self.check_head(&Head::read(piece)?, game, settings)?;
        }
        self.pieces.push(piece.to_vec());
        if Piece::split(piece)?.0 == Piece::End {
            self.load()?;
        }
        Ok(())
    }

    /// Fails now for whatever would keep it from taking over later.
    fn check_head<G: Game>(
        &mut self,
        head: &Head<'_>,
        game: &Arc<G>,
        settings: &Settings,
    ) -> Result<(), StandbyError> {
        let settings = settings.clone().continuing(head.rules, &head.layout, head.frame);
        let settings = settings.map_err(SaveError::from)?;
        let timeline = match &mut self.holder {
            Holder::Following(playback) => playback.timeline(),
            Holder::Upgrading(timeline) => {
                let new = Timeline::new(Arc::clone(game), Side::Authority, &head.layout);
                &**timeline.insert(Box::new(new.map_err(SaveError::from)?))
            }
        };
        settings.check_against(&timeline.world).map_err(SaveError::from)?;
        let is_exact = Fit::new(head, timeline)?.is_exact();
        if !is_exact && matches!(self.holder, Holder::Following(_)) {
            return Err(StandbyError::OtherBuild(
                "the types that it saves have other fields".to_owned(),
            ));
        }
        Ok(())
    }

    fn load(&mut self) -> Result<(), StandbyError> {
        let pieces = std::mem::take(&mut self.pieces);
        self.waiting_bytes -= pieces.iter().map(|piece| waiting_size(piece)).sum::<usize>();
        let head = Head::read(&pieces[0])?;
        let pages = pieces[1..].iter().map(Vec::as_slice);
        match &mut self.holder {
            Holder::Following(playback) => playback.load(&head, pages)?,
            Holder::Upgrading(Some(timeline)) => keyframe::load(timeline, &head, pages)?,
            Holder::Upgrading(None) => return Err(OUT_OF_ORDER.into()),
        }
        self.is_loaded = true;
        Ok(())
    }

    pub(super) fn add_log(&mut self, tail: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader::new(tail);
        self.roll.read(reader.sized()?)?;
        while !reader.is_empty() {
            let record = reader.sized()?;
            if matches!(self.holder, Holder::Upgrading(_)) {
                return Err(OUT_OF_ORDER);
            }
            self.count_waiting(record)?;
            self.records.push_back(record.to_vec());
        }
        Ok(())
    }

    /// Simulates the frames that have arrived, and checks each.
    pub(super) fn catch_up(&mut self, runner: &mut dyn Runner) -> Result<(), StandbyError> {
        let Holder::Following(playback) = &mut self.holder else { return Ok(()) };
        while let Some(record) = self.records.pop_front_if(|_| self.is_loaded) {
            self.waiting_bytes -= waiting_size(&record);
            let frame = playback.timeline().present();
            if !playback.play(&record, 0, runner, true)? {
                return Err(StandbyError::Diverged(frame));
            }
        }
        Ok(())
    }

    /// All that an Authority needs to go on, if the keyframe has been loaded.
    pub(super) fn into_parts(self) -> Option<(Timeline, Roll, Lineage)> {
        debug_assert!(self.records.is_empty(), "every frame that has arrived has been simulated");
        let timeline = match self.holder {
            _ if !self.is_loaded => return None,
            Holder::Following(playback) => playback.into_timeline(),
            Holder::Upgrading(timeline) => *timeline?,
        };
        Some((timeline, self.roll, self.lineage))
    }
}

fn waiting_size(bytes: &[u8]) -> usize {
    bytes.len() + size_of::<Vec<u8>>()
}
