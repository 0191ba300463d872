//! Cutting one Owner's part of a snapshot into datagrams, each of which decodes alone.

use std::time::Duration;

use super::snapshot::Snapshot;
use crate::{
    authority::channel::{Acks, Budget, Peer},
    bits::Put,
    id::Frame,
    transport::LinkId,
    wire::{
        SnapshotNumber,
        feedback::{Feedback, LinkStatus},
        fragment::{Fragment, UNIT_BYTES},
        snapshot::{Close, Head},
        versions::Protocol,
    },
};

/// Finished datagrams, one after another.
#[derive(Debug, Default)]
pub(super) struct Datagrams {
    bytes: Vec<u8>,
    starts: Vec<(LinkId, usize)>,
}

impl Datagrams {
    pub(super) fn drain(&mut self, mut send: impl FnMut(LinkId, &[u8])) {
        for (position, &(link, start)) in self.starts.iter().enumerate() {
            let end = self.starts.get(position + 1).map_or(self.bytes.len(), |(_, next)| *next);
            send(link, &self.bytes[start..end]);
        }
        self.bytes.clear();
        self.starts.clear();
    }
}

/// One Owner's datagrams while they are being filled. The last one is open.
pub(super) struct DatagramBuilder<'a> {
    out: &'a mut Datagrams,
    acks: &'a mut Acks,
    peer: Peer,
    snapshot: SnapshotNumber,
    frame: Frame,
    time: Duration,
    turn: u8,
    datagram_bytes_max: usize,
    /// The sequence number of the open datagram.
    sequence: u64,
    has_fragment: bool,
    // Places in `out`.
    first_start: usize,
    open_start: usize,
    allowance_end: usize,
}

impl<'a> DatagramBuilder<'a> {
    pub(super) fn new(
        out: &'a mut Datagrams,
        acks: &'a mut Acks,
        peer: Peer,
        snapshot: Snapshot<'_>,
        budget: &Budget,
    ) -> Self {
        let start = out.bytes.len();
        Self {
            out,
            peer,
            snapshot: snapshot.number,
            frame: snapshot.frame(),
            time: snapshot.time,
            turn: if peer.protocol == Protocol::V1 {
                0
            } else {
                budget.turn(snapshot.number, acks.has_loss())
            },
            datagram_bytes_max: budget.datagram_bytes_max(),
            acks,
            sequence: 0,
            has_fragment: false,
            first_start: start,
            open_start: start,
            allowance_end: start,
        }
    }

    /// The record of these datagrams, and of what the Owner holds.
    #[inline]
    pub(super) fn acks(&mut self) -> &mut Acks {
        self.acks
    }

    pub(super) fn protocol(&self) -> Protocol {
        self.peer.protocol
    }

    #[inline]
    pub(super) fn datagram_bytes_max(&self) -> usize {
        self.datagram_bytes_max
    }

    pub(super) fn bytes_used(&self) -> usize {
        self.out.bytes.len() - self.first_start
    }

    /// What is left of the allowance.
    #[inline]
    pub(super) fn bytes_left(&self) -> usize {
        self.allowance_end.saturating_sub(self.out.bytes.len())
    }

    /// Makes sure that at least this much of the allowance is left.
    pub(super) fn allow(&mut self, bytes: usize) {
        self.allowance_end = self.allowance_end.max(self.out.bytes.len().saturating_add(bytes));
    }

    /// Leaves exactly this much of the allowance.
    pub(super) fn allow_only(&mut self, bytes: usize) {
        self.allowance_end = self.out.bytes.len().saturating_add(bytes);
    }

    /// Opens a datagram. The first of a snapshot has what the Owner is told of its link.
    pub(super) fn open(&mut self, feedback: Option<Feedback>, status: Option<LinkStatus>) {
        self.open_start = self.out.bytes.len();
        self.out.starts.push((self.peer.link, self.open_start));
        self.sequence = self.acks.open_datagram(self.snapshot, self.time);
        let head = Head {
            session: self.peer.session,
            sequence: self.sequence,
            snapshot: self.snapshot,
            frame: self.frame,
            first: self.open_start == self.first_start,
            feedback,
            status,
            turn: self.turn,
        };
        head.write(&mut self.out.bytes);
    }

    /// The most of a group that one datagram takes.
    pub(super) fn fragment_bytes_max(&self) -> usize {
        let bytes = self.datagram_bytes_max - Head::BYTES_MAX - Fragment::FRAMING_BYTES_MAX;
        bytes / UNIT_BYTES * UNIT_BYTES
    }

    /// Whether any of these datagrams has a piece of a group.
    pub(super) fn has_fragment(&self) -> bool {
        self.has_fragment
    }

    /// Has `write` put a piece of a group behind a datagram's head, and returns that datagram's
    /// sequence number. All pieces come before any block.
    pub(super) fn put_fragment(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u64 {
        if self.has_fragment {
            self.open(None, None);
        }
        self.has_fragment = true;
        Head::mark_group(&mut self.out.bytes[self.open_start..]);
        write(&mut self.out.bytes);
        debug_assert!(self.out.bytes.len() - self.open_start <= self.datagram_bytes_max);
        self.sequence
    }

    /// Whether blocks of this size fit in an empty datagram.
    #[inline]
    pub(super) fn fits_a_datagram(&self, bytes: usize) -> bool {
        bytes + Head::BYTES_MAX <= self.datagram_bytes_max
    }

    /// Appends whole blocks to the open datagram, or to a new one if they do not fit there.
    #[inline]
    pub(super) fn put(&mut self, blocks: &[u8]) {
        debug_assert!(self.fits_a_datagram(blocks.len()), "the sweep cuts larger sections");
        if self.out.bytes.len() - self.open_start + blocks.len() > self.datagram_bytes_max {
            self.open(None, None);
        }
        self.out.bytes.put(blocks);
    }

    /// Returns the size of all the datagrams. `is_complete` says that no change was left out.
    pub(super) fn finish(self, is_complete: bool) -> usize {
        let close = match self.peer.protocol {
            _ if is_complete => Close::Complete,
            Protocol::V1 => Close::Open,
            Protocol::V2 => Close::CutShort,
        };
        Head::mark_close(&mut self.out.bytes[self.open_start..], close);
        self.bytes_used()
    }
}
