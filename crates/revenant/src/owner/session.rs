//! One connection: the handshake, and the reports that go back.

use std::time::Duration;

use super::{
    Core, OwnerNotice, Status, clock::Clocks, groups::Groups, mirror::Mirror, receipts::Receipts,
};
use crate::{
    bits::Reader,
    error::Error,
    id::Frame,
    transport::{LinkId, Transport},
    wire::{
        handshake::{Hello, Welcome},
        limits::{DATAGRAM_BYTES_MAX, DATAGRAM_BYTES_MIN},
        report::{INPUTS_MAX, write_message_head},
        stream::{Inbox, Kind, Outbox},
    },
    world::IndexSet,
};

/// How fast the stream is written: half of what the Authority lets through.
const STREAM_BYTES_PER_SECOND: f64 = 256.0 * 1024.0;
/// The most reports a second, for the same reason.
const REPORT_INTERVAL_MIN: Duration = Duration::from_millis(4);

/// What lasts from the Authority's welcome until the link ends.
#[derive(Debug)]
pub(super) struct Session {
    pub(super) welcome: Welcome,
    pub(super) clocks: Clocks,
    pub(super) receipts: Receipts,
    pub(super) groups: Groups,
    pub(super) messages_applied: u64,
    /// A long message, while its chunks arrive.
    pub(super) chunks: Vec<u8>,
    /// The first frame whose input the Authority still wants.
    pub(super) wanted: Frame,
    pub(super) has_given_input: bool,
    pub(super) commands: u64,
    reports: u16,
    unreliable: u16,
    last_report: Option<(f64, Duration)>,
}

impl Core {
    pub(super) fn open(&mut self, link: LinkId) {
        self.last_view_time = self.view_time();
        (self.link, self.status, self.heard) = (Some(link), Status::Connecting, self.now);
        (self.session, self.inbox, self.outbox) = (None, Inbox::default(), Outbox::default());
        let (mut schema, mut body): (Vec<u8>, Vec<u8>) = Default::default();
        self.catalog.write(&mut schema);
        let settings = &self.settings;
        Hello {
            spectator: settings.spectator,
            key: settings.key,
            token: &settings.token,
            schema: &schema,
        }
        .write(&mut body);
        self.outbox.push(Kind::Hello, &[&body]);
    }

    /// Notes that the link has ended. The world stays as it is, for a reconnection to take up.
    pub(super) fn lose_link(&mut self, reason: &str) {
        (self.link, self.status, self.last_view_time) =
            (None, Status::Disconnected, self.view_time());
        self.session = None;
        self.failure = Some(Error::Disconnected(reason.to_owned()));
    }

    pub(super) fn read_welcome(&mut self, body: Reader<'_>) -> Result<(), String> {
        let welcome = Welcome::read(body)
            .map_err(|error| format!("the Authority's welcome cannot be read: {error}"))?;
        let world = &mut self.timeline.world;
        if !self.has_joined {
            world
                .lay_out_owner(&welcome.layout)
                .map_err(|error| format!("the match's ids do not fit: {error}"))?;
        } else if world.layout() != Some(&welcome.layout)
            || self.settings.key.map(|k| k.owner) != Some(welcome.key.owner)
        {
            return Err("this is another match; make a new Owner to join it".to_owned());
        }
        self.is_resyncing = std::mem::replace(&mut self.has_joined, true);
        self.start_over(&welcome);
        let clocks = Clocks::new(welcome.rules.frame_rate, welcome.send_interval, self.now);
        self.mirror.extrapolation_frames = clocks.in_frames(self.settings.extrapolation_limit);
        self.mirror.snapshots.interval_frames = welcome.send_interval.into();
        (self.settings.key, self.status) = (Some(welcome.key), Status::Loading);
        // A seat's key outweighs the setting.
        self.settings.spectator = welcome.spectator;
        self.notices.push(OwnerNotice::Connected(welcome.key.owner));
        self.session = Some(Session {
            welcome,
            clocks,
            receipts: Receipts::default(),
            groups: Groups::default(),
            messages_applied: 0,
            chunks: Vec::new(),
            wanted: Frame::default(),
            has_given_input: false,
            commands: 0,
            reports: 0,
            unreliable: 0,
            last_report: None,
        });
        Ok(())
    }

    /// Forgets all that the last connection said. Its entities stay in the world, and keep what is
    /// attached to them if the new connection spawns them too. Predicted events wait for its groups.
    fn start_over(&mut self, welcome: &Welcome) {
        self.presence.review_all();
        let world = &mut self.timeline.world;
        world
            .predicted_indexes()
            .filter_map(|index| world.lives.holder(index))
            .for_each(|e| self.presence.review(e));
        // No group has confirmed these births, and the Authority may give their ids to others.
        let unconfirmed: Vec<u32> =
            world.lives.tentative_births().map(|(_, e)| e.index()).collect();
        unconfirmed.into_iter().for_each(|index| world.vacate(index));
        world.predicted = Some(IndexSet::default());
        self.mirror = Mirror::new(&self.catalog);
        let commands = std::mem::take(&mut self.prediction).commands;
        self.prediction.commands = commands;

        // The old prediction may have run past the new present, and history only goes forward.
        self.timeline.leap_to(self.timeline.present() + 1);
        self.timeline.start(welcome.rules, welcome.frame);
        if !welcome.spectator {
            self.timeline.join(welcome.key.owner);
        }
    }

    pub(super) fn finish_loading(&mut self) {
        if self.status == Status::Loading {
            self.status = Status::Playing;
            self.notices.push(OwnerNotice::Loaded);
            if std::mem::take(&mut self.is_resyncing) {
                let world = &self.timeline.world;
                world
                    .shared_entities()
                    .filter(|&e| !world.is_made_here(e))
                    .for_each(|e| self.presence.review(e));
            }
        }
    }

    /// Sends what has gathered, and a report if there are new inputs or a frame has passed.
    pub(super) fn send(
        &mut self,
        new_inputs: bool,
        passed: Duration,
        transport: &mut dyn Transport,
    ) {
        let Some(link) = self.link else { return };
        if let Some(session) = &mut self.session {
            for (message, reliable) in self.messages_out.drain(..) {
                self.bytes.clear();
                if reliable {
                    message.write(&mut self.bytes, |_| true);
                    self.outbox.push(Kind::Message, &[&self.bytes]);
                } else {
                    session.unreliable = session.unreliable.wrapping_add(1);
                    write_message_head(
                        session.welcome.session,
                        session.unreliable,
                        &mut self.bytes,
                    );
                    message.write(&mut self.bytes, |_| true);
                    transport.send_datagram(link, &self.bytes);
                }
            }
            let due = |(frames, time): (f64, Duration)| {
                self.now - time >= REPORT_INTERVAL_MIN
                    && (new_inputs || session.clocks.local() - frames >= 0.99)
            };
            if session.last_report.is_none_or(due) {
                self.send_report(link, transport);
            }
        }
        let allowance = self.stream_allowance + passed.as_secs_f64() * STREAM_BYTES_PER_SECOND;
        let allowance = allowance.min(STREAM_BYTES_PER_SECOND);
        self.stream_allowance =
            allowance - self.outbox.flush_up_to(allowance as usize, transport, link) as f64;
    }

    fn send_report(&mut self, link: LinkId, transport: &mut dyn Transport) {
        let Some(session) = &mut self.session else { return };
        session.reports = session.reports.wrapping_add(1);
        session.last_report = Some((session.clocks.local(), self.now));
        session.clocks.note_report(session.reports);

        let report = &mut self.report;
        (report.number, report.applied, report.commands) =
            (session.reports, session.messages_applied, session.commands);
        report.group = session.groups.newest();
        report.stored.clear();
        report.stored.extend(session.receipts.take_for_report());
        report.inputs.clear();
        let bytes_max =
            transport.datagram_bytes_max(link).clamp(DATAGRAM_BYTES_MIN, DATAGRAM_BYTES_MAX);
        if let Some(seat) = self.timeline.seat(session.welcome.key.owner) {
            let known = |frame: u64| seat.known(Frame::new(frame));
            let mut frames = session.wanted.max(self.timeline.horizon()).number()
                ..self.prediction.next_input.number();
            // The Authority gives up on whatever is older than a report's inputs. So when not all fit,
            // a strict one is sent the oldest, and any other the newest.
            if session.welcome.strict {
                frames.start =
                    frames.clone().find(|&frame| known(frame).is_some()).unwrap_or(frames.end);
                frames.end = frames.start
                    + report.room_for(frames.clone().map_while(known), bytes_max) as u64;
            }
            report.newest = Frame::new(frames.end) - 1;
            report.inputs.extend(frames.rev().map_while(known).take(INPUTS_MAX).cloned());
        }
        self.bytes.clear();

        report.write(session.welcome.session, bytes_max, &mut self.bytes);
        transport.send_datagram(link, &self.bytes);
    }
}
