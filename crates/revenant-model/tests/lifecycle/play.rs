//! One match: a plot under a schedule of faults, and then a perfect network.

use std::{collections::BTreeSet, time::Duration};

use revenant::{Authority, Button, Entity, Owner, OwnerSettings, Settings, Status};

use crate::{
    game::{Controls, START, Stage, find},
    judge::{Judge, Mark, Promise, Sight, Verdict, WINDOW_FRAMES},
    link::{Choice, Lane, Packet, Port, Schedule, Way},
    ownership::Writer,
    plots::{Beat, Name, Plot, Second},
};

const FRAME: Duration = Duration::from_millis(20);
/// Time enough after the last fault has ended for all to arrive and commit.
const LAST_FRAME: i64 = 22;

/// An Owner with its link. The first is the pilot.
struct Peer {
    owner: Owner<Stage>,
    port: Port,
    down: Lane,
    up: Lane,
    sight: Sight,
    writer: Writer,
    /// The frames whose snapshots have arrived.
    snapshots: BTreeSet<i64>,
}

/// The pilot's one press.
#[derive(Clone, Copy)]
struct Press {
    frame: u64,
    /// When the first report that has it was sent.
    sent: i64,
    arrived: bool,
}

struct Play<'a> {
    plot: &'static Plot,
    /// The frame being simulated, counted as the plot does.
    now: i64,
    authority: Authority<Stage>,
    port: Port,
    peers: Vec<Peer>,
    schedule: Schedule<'a>,
    judge: Judge,
    press: Option<Press>,
    newest_report: i64,
    /// When the last spawn was sent, and the last into a slot that had been used.
    spawned: Option<i64>,
    reused: Option<i64>,
    hidden: Vec<(Name, Entity)>,
}

/// Returns the verdict, and the faults that could be added after the last of these.
pub(crate) fn play(plot: &'static Plot, faults: &[Choice]) -> (Verdict, Vec<Choice>) {
    let stage = Stage { plot, witness: Default::default() };
    let settings = Settings::default().frame_rate(50).window(FRAME * WINDOW_FRAMES as u32);
    let peer = |spectator: bool| Peer {
        owner: Owner::new(stage.clone(), OwnerSettings::default().spectator(spectator)).unwrap(),
        port: Port::default(),
        down: Lane::default(),
        up: Lane::default(),
        sight: Sight::default(),
        writer: Writer::default(),
        snapshots: BTreeSet::new(),
    };
    let mut play = Play {
        plot,
        now: 0,
        authority: Authority::new(stage.clone(), settings).unwrap(),
        port: Port::default(),
        peers: [peer(false)]
            .into_iter()
            .chain(plot.second.map(|second| peer(second == Second::Watcher)))
            .collect(),
        schedule: Schedule::new(faults),
        judge: Judge::new(stage.witness.clone()),
        press: None,
        newest_report: -START,
        spawned: None,
        reused: None,
        hidden: Vec::new(),
    };
    play.peers[0].up.losing = 0..plot.muted;
    for now in -START..=LAST_FRAME {
        play.now = now;
        play.update_authority();
        (0..play.peers.len()).for_each(|place| play.update_owner(place));
    }
    for peer in &play.peers {
        play.judge.at_rest(&play.authority, &peer.owner, &peer.sight);
        peer.writer.judge_at_rest(play.authority.world(), &mut play.judge);
    }
    (play.judge.verdict, play.schedule.further)
}

impl Play<'_> {
    fn time(&self) -> Duration {
        FRAME * (START + self.now) as u32
    }

    fn update_authority(&mut self) {
        for packet in self.peers[0].up.take_due(self.now - 1) {
            self.note_report(&packet);
            self.port.incoming.push_back(packet);
        }
        for peer in &mut self.peers[1..] {
            self.port.incoming.extend(peer.up.take_due(self.now - 1));
        }
        let now = self.now;
        for (_, beat) in self.plot.beats.iter().filter(|(at, _)| *at == now) {
            self.choose_visibility(*beat);
        }

        let before = self.authority.stats();
        self.authority.update(self.time(), &mut self.port).unwrap();
        self.judge.authority(&self.authority);
        let after = self.authority.stats();
        self.spawned = (after.spawns > before.spawns).then_some(self.now).or(self.spawned);
        self.reused =
            (after.slots_reused > before.slots_reused).then_some(self.now).or(self.reused);

        for packet in self.port.outgoing.drain(..) {
            let way = if packet.is_stream { Way::Stream } else { Way::Snapshot };
            let (lane, way) =
                (&mut self.peers[packet.link as usize].down, (packet.link == 0).then_some(way));
            lane.send(Packet { sent: self.now, ..packet }, way, &mut self.schedule);
        }
    }

    fn note_report(&mut self, report: &Packet) {
        self.judge.mark(Mark::AcknowledgementOvertaken, report.sent < self.newest_report);
        self.newest_report = self.newest_report.max(report.sent);
        let is_first_to_carry = |press: &&mut Press| !press.arrived && report.sent >= press.sent;
        if let Some(press) = self.press.as_mut().filter(is_first_to_carry) {
            press.arrived = true;
            let in_time = press.frame >= self.authority.horizon().number();
            self.judge.press = in_time.then_some(press.frame);
            self.judge.mark(Mark::InputTooLate, !in_time);
        }
    }

    fn choose_visibility(&mut self, beat: Beat) {
        let Some(pilot) = self.authority.owners().next() else { return };
        match beat {
            Beat::Hide(name) => {
                let entity = find(self.authority.world(), name).unwrap();
                self.authority.hide(pilot, entity).unwrap();
                self.hidden.push((name, entity));
                self.judge.may_leave_view.insert(entity);
            }
            Beat::Show(name) => {
                let (_, entity) = self.hidden.iter().find(|(hidden, _)| *hidden == name).unwrap();
                // It fails if the entity's death has committed.
                let shown = self.authority.show(pilot, *entity).is_ok();
                self.judge.require(
                    Promise::SlotsFollowCommittedLives,
                    shown == self.authority.handle(*entity).is_some(),
                    || format!("{entity} has a slot and cannot be shown, or the reverse"),
                );
            }
            _ => {}
        }
    }

    fn update_owner(&mut self, place: usize) {
        let (now, time) = (self.now, self.time());
        let peer = &mut self.peers[place];
        if now == if self.plot.joins_late { 0 } else { -START } {
            peer.port.opened.push_back(place as u64);
            self.port.opened.push_back(place as u64);
        }
        let due = peer.down.take_due(now);
        let stalled = |sent: Option<i64>| peer.down.stalled().any(|bytes| Some(bytes.sent) == sent);
        for snapshot in due.iter().filter(|packet| !packet.is_stream) {
            let unwelcomed =
                peer.owner.status() == Status::Connecting && peer.down.stalled().next().is_some();
            let outlived = self.reused.is_some_and(|at| snapshot.sent < at - 1 && at <= now);
            self.judge.mark(Mark::DatagramOvertookWelcome, unwelcomed);
            self.judge.mark(Mark::DatagramOvertookSpawn, !unwelcomed && stalled(self.spawned));
            self.judge.mark(Mark::DatagramOutlivedItsSlot, outlived && !stalled(self.reused));
            self.judge.mark(Mark::DatagramRepeated, !peer.snapshots.insert(snapshot.sent));
        }
        let has_newest_snapshot = due.iter().any(|packet| !packet.is_stream && packet.sent == now);
        let was_playing = peer.owner.status() == Status::Playing;
        peer.port.incoming.extend(due);

        peer.writer.play(&mut peer.owner, self.plot);
        let frame = peer.owner.present().number();
        let pressing = |beat: Beat| {
            let due = self.plot.beats.contains(&(frame as i64 - START, beat));
            Button::new(false, due && place == 0 && self.press.is_none())
        };
        let input = Controls { save: pressing(Beat::Save), fire: pressing(Beat::Fire) };
        let presses = input.save.pressed() || input.fire.pressed();
        let result = peer.owner.update(time, &mut peer.port, input);
        if presses && peer.owner.present().number() > frame {
            self.press = Some(Press { frame, sent: now, arrived: false });
        }
        self.judge
            .require(Promise::WorldsAgreeAfterHealing, result.is_ok(), || format!("{result:?}"));
        self.judge.owner(&self.authority, &peer.owner, &mut peer.sight);
        if place == 0 && peer.owner.predicted().next().is_some() {
            self.judge.group(&self.authority, &peer.owner, &mut peer.sight);
        }
        if place == 0 && was_playing && has_newest_snapshot && self.plot.has_plain_groups() {
            let horizons = [peer.owner.horizon(), self.authority.horizon()];
            let is_used = horizons[0] == horizons[1];
            self.judge.require(Promise::GroupsWaitForNothingUnrelated, is_used, || {
                format!("the horizons are {horizons:?}")
            });
            self.judge.mark(Mark::GroupOvertookStream, peer.down.stalled().next().is_some());
        }

        for packet in peer.port.outgoing.drain(..) {
            let way = (place == 0 && !packet.is_stream).then_some(Way::Report);
            peer.up.send(Packet { sent: now, ..packet }, way, &mut self.schedule);
        }
    }
}
