//! The wire's decoders, each by itself, for the fuzz targets. Nothing here plays a match, so each is fast.
//!
//! An error is the expected answer to most bytes. Only a panic, or work without a bound, is a finding.

use std::sync::Arc;

use crate::{
    bits::{DecodeError, Reader},
    evolution::{Dialect, NewerSchema, Payloads, Types},
    game::Game,
    id::{Frame, Layout},
    timeline::Timeline,
    wire::{
        Against, Catalog, LaneScratch, SnapshotNumber, Space, Successor, TableInfo, Tracks,
        block::{Block, Blocks},
        closing::Closing,
        command::Command,
        compact::{CompactScratch, Model},
        edits::{apply_edits, write_edits},
        group::{self, GroupStart, Records},
        handshake::{Hello, Welcome},
        lifecycle::{DestroyHead, LargeHead, SpawnHead, read_event},
        limits::DOWNSTREAM_BYTES_MAX,
        model::ModelHead,
        relayed::RelayedRuns,
        report::{Report, Upstream},
        snapshot::Datagram,
        standby::{self, FromStandby, ToStandby},
        stream::{Inbox, Kind},
        versions::Protocol,
        writes,
    },
    world::{PayloadClass, Side, World},
};

/// Near the first snapshots and frames of a match, so that its traffic makes good seeds.
const SNAPSHOT: SnapshotNumber = SnapshotNumber(90);
const FRAME: Frame = Frame::new(30);
/// What a patch or an edit is applied to.
const OLD_VALUE: &[u8] =
    b"An old value, with some bytes that come again. An old value, with some more.";

/// The decoders for one game's types.
pub struct Decoders {
    timeline: Timeline,
    catalog: Catalog,
    blocks: Blocks,
}

impl Decoders {
    /// # Panics
    ///
    /// If the game cannot register its types.
    pub fn new(game: impl Game) -> Self {
        let timeline = Timeline::new(Arc::new(game), Side::Owner, &Layout::default());
        let timeline = timeline.expect("the game is valid");
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape());
        Self { catalog: catalog.expect("the game is valid"), timeline, blocks: Blocks::default() }
    }

    fn world(&self) -> &World {
        &self.timeline.world
    }

    fn payloads(&self) -> Payloads<'_> {
        self.catalog.payloads(&self.world().registry)
    }

    /// A datagram from the Authority. Returns the piece of a group that it has, if any.
    pub fn snapshot<'a>(&mut self, bytes: &'a [u8]) -> Result<Option<&'a [u8]>, DecodeError> {
        let session = Reader::new(bytes).u8()?;
        match Datagram::read(bytes, session, SNAPSHOT, FRAME)? {
            Datagram::Snapshot(part) => {
                self.blocks(part.blocks, part.head.snapshot)?;
                Ok(part.fragment.map(|fragment| fragment.bytes))
            }
            Datagram::Message { mut payload, .. } => {
                self.payloads().read(PayloadClass::Message, &mut payload).map(|_| None)
            }
        }
    }

    fn blocks(&mut self, reader: Reader<'_>, now: SnapshotNumber) -> Result<(), DecodeError> {
        let tables = self.catalog.replicated();
        self.blocks.read(reader, now, tables, &self.timeline.world)?;
        for block in &self.blocks.blocks {
            self.restore(block, &tables[block.table.place()], now);
        }
        Ok(())
    }

    /// Works out a block's frequent values, against baselines that are all zero.
    fn restore(&self, block: &Block, table: &TableInfo, now: SnapshotNumber) {
        let Some(lanes) = table.lanes.as_ref().filter(|_| !block.data.is_empty()) else { return };
        let mut tracks = Tracks::new(lanes.quads());
        tracks.reach(0);
        let keys: Vec<u32> = vec![0; block.entries.len()];
        let against = Against { tracks: &tracks, keys: &keys, now, baselines: block.baselines };
        let mut values = vec![[0; 4]; keys.len() * lanes.quads()];
        if block.model.is_some() {
            let bytes = &self.blocks.bytes[block.data.clone()];
            Model::general(lanes).decode(
                bytes,
                against,
                &mut values,
                &mut CompactScratch::default(),
            );
        } else {
            let residuals = &self.blocks.residuals[block.data.clone()];
            lanes.restore(residuals, against, &mut values, &mut LaneScratch::default());
        }
    }

    /// A datagram from an Owner, in each version of the protocol.
    pub fn report(&self, bytes: &[u8]) -> Result<(), DecodeError> {
        let released = self.report_in(Protocol::V1, bytes);
        self.report_in(Protocol::V2, bytes).or(released)
    }

    fn report_in(&self, protocol: Protocol, bytes: &[u8]) -> Result<(), DecodeError> {
        let mut report = Report::default();
        let session = Reader::new(bytes).u8()?;
        if let Upstream::Message { mut payload, .. } =
            report.read(bytes, session, protocol, FRAME)?
        {
            return self.payloads().read(PayloadClass::Message, &mut payload).map(drop);
        }
        let mut commands = Reader::new(&report.command_bytes);
        while !commands.is_empty() {
            Command::read(&mut commands, self.payloads())?;
        }
        writes::read(&report.write_bytes, report.newest, self.world(), None, &mut Vec::new())
    }

    /// The Predicted state of one Owner, once its pieces have been put together.
    pub fn group(&self, bytes: &[u8]) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut start = GroupStart::default();
        start.read(&mut reader, SNAPSHOT, Frame::default())?;
        RelayedRuns::default().read(&start.relayed)?;
        let mut records = Records::default();
        let mut value: Vec<u8> = Vec::new();
        while !reader.is_empty() {
            records.read_head(&mut reader)?;
            while group::read_value(&mut reader, |_| Some(OLD_VALUE), 4, &mut value)?.is_some() {
                value.clear();
            }
        }
        Ok(())
    }

    /// One message of either stream, from its kind on.
    pub fn message(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        let (kind, mut body) = Kind::split(bytes)?;
        match kind {
            Kind::Hello => self.hello(body),
            Kind::Welcome => Welcome::read(body).map(drop),
            Kind::Command => Command::read(&mut body, self.payloads()).map(drop),
            Kind::Message => self.payloads().read(PayloadClass::Message, &mut body).map(drop),
            Kind::EntitySpawn => self.spawns(Space::Entities, body),
            Kind::ConstructSpawn => self.spawns(Space::Constructs, body),
            Kind::LastValues => {
                let now = SnapshotNumber(body.narrow()?);
                self.blocks(body, now)
            }
            Kind::EntityDestroy => {
                DestroyHead::read(body, Space::Entities, &mut Vec::new()).map(drop)
            }
            Kind::ConstructDestroy => {
                DestroyHead::read(body, Space::Constructs, &mut Vec::new()).map(drop)
            }
            Kind::Events => read_event(&mut body, self.payloads()).map(drop),
            Kind::LargeValue | Kind::LargeEdit => LargeHead::read(&mut body).map(drop),
            Kind::Model => self.model(body),
            Kind::Catalog => self.newer_types(body.rest()),
            Kind::Successor => crate::schema::from_bytes::<Successor>(body.rest()).map(drop),
            Kind::Standby => {
                let up = standby::read::<FromStandby>(Reader::new(body.rest())).map(drop);
                standby::read::<ToStandby>(body).map(drop).or(up)
            }
            // These have no body of their own.
            Kind::Loaded | Kind::Chunk | Kind::Group | Kind::Probe => Ok(()),
        }
    }

    fn hello(&self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        Hello::read_versions(&mut body)?;
        let hello = Hello::read(body)?;
        self.catalog.difference(hello.schema, ["here", "there"])?;
        if let Some(types) = hello.types {
            Dialect::of_older_owner(self.catalog.types(), &Types::read(types)?).ok();
        }
        Ok(())
    }

    fn spawns(&mut self, space: Space, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let head = SpawnHead::read(&mut body, space, &mut Vec::new(), &mut Vec::new())?;
        self.blocks(body, head.snapshot)
    }

    fn model(&self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let table = self.catalog.tables.get(ModelHead::read(&mut body)?.table.place());
        let lanes = table.and_then(|table| table.lanes.as_ref());
        Model::general(lanes.ok_or(DecodeError::Invalid("model"))?).read_like(body).map(drop)
    }

    fn newer_types(&self, bytes: &[u8]) -> Result<(), DecodeError> {
        match NewerSchema::fit(self.catalog.types(), &Types::read(bytes)?) {
            Ok(newer) => self.catalog.under(newer).map(drop),
            Err(_) => Ok(()),
        }
    }
}

/// A stream's framing, in pieces whose length the first byte gives, and the same bytes as a reason for closing.
pub fn stream(bytes: &[u8]) {
    let Some((&length, stream)) = bytes.split_first() else { return };
    let mut inbox = Inbox::default();
    for piece in stream.chunks(usize::from(length) + 1) {
        inbox.push(piece);
        while let Ok(Some(_)) = inbox.pop(1 << 10) {}
    }
    Closing::read(&String::from_utf8_lossy(stream));
}

/// Takes the bytes as edits of a large value, and then as a new value that edits must reproduce.
pub fn edits(bytes: &[u8]) {
    apply_edits(OLD_VALUE, bytes, DOWNSTREAM_BYTES_MAX, &mut Vec::new()).ok();

    let mut edits: Vec<u8> = Vec::new();
    let mut value: Vec<u8> = Vec::new();
    write_edits(OLD_VALUE, bytes, &mut edits);
    apply_edits(OLD_VALUE, &edits, DOWNSTREAM_BYTES_MAX, &mut value)
        .expect("they were just written");
    assert_eq!(value, bytes);
}
