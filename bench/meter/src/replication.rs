//! Drives any replication library through a workload. A new library implements [`Peer`].

use std::collections::{HashMap, HashSet, VecDeque};

use workload::{MEASURED_FRAMES, Pipe, Replica, Sim, Spec, View, WARMUP_FRAMES, WORKLOADS};

use crate::{Line, arg_or, peak_memory_mb, selected, timed};

/// Frames the clients get to converge after the world stops; the link stays lossy.
const SETTLE_LIMIT: u32 = 120;

pub trait Message {
    fn size(&self) -> usize;
    fn reliable(&self) -> bool;
}

pub trait Peer {
    type Message: Message;

    /// A server with `spec.clients` connected clients and no entities.
    fn new(spec: &Spec) -> Self;
    /// Clients below this number keep a real world and are checked; the rest only acknowledge.
    fn real_clients(&self) -> usize;
    /// Copies the frame's despawns, changes and spawns into the library. Timed as `write_us`.
    fn write(&mut self, sim: &Sim);
    /// Passes on the frame's visibility changes. Timed, and part of `server_us`.
    fn set_visibility(&mut self, sim: &Sim, view: &View);
    /// Receives, collects and serializes. Timed as `server_us`.
    fn server_frame(
        &mut self,
        inbox: Vec<(usize, Self::Message)>,
        outbox: &mut Vec<(usize, Self::Message)>,
    );
    /// Applies and acknowledges. Timed as `client_us` for client 0.
    fn client_frame(&mut self, client: usize, inbox: Vec<Self::Message>) -> Vec<Self::Message>;
    fn replicas(&mut self, client: usize) -> Vec<Replica>;
}

struct Session<P: Peer> {
    peer: P,
    frame: u32,
    down: Vec<Pipe<P::Message>>,
    up: Vec<Pipe<P::Message>>,
    outbox: Vec<(usize, P::Message)>,
}

impl<P: Peer> Session<P> {
    /// One network frame; returns the server's and client 0's CPU microseconds.
    fn exchange(&mut self) -> (f64, f64) {
        let frame = self.frame;
        self.frame += 1;
        let mut inbox = Vec::new();
        for (client, pipe) in self.up.iter_mut().enumerate() {
            inbox.extend(pipe.receive(frame).into_iter().map(|message| (client, message)));
        }
        let ((), server_us) = timed(|| self.peer.server_frame(inbox, &mut self.outbox));
        for (client, message) in self.outbox.drain(..) {
            send(&mut self.down[client], frame, message);
        }
        let mut client_us = 0.0;
        for client in 0..self.down.len() {
            let inbox = self.down[client].receive(frame);
            let (replies, us) = timed(|| self.peer.client_frame(client, inbox));
            if client == 0 {
                client_us = us;
            }
            for message in replies {
                send(&mut self.up[client], frame, message);
            }
        }
        (server_us, client_us)
    }

    /// Downstream bytes, downstream datagrams and upstream bytes so far.
    fn traffic(&self) -> [u64; 3] {
        [
            self.down.iter().map(|pipe| pipe.bytes).sum(),
            self.down.iter().map(|pipe| pipe.datagrams).sum(),
            self.up.iter().map(|pipe| pipe.bytes).sum(),
        ]
    }

    /// Counts of missing, stale and surplus entities, summed over the real clients.
    fn wrong(&mut self, expected: &[HashMap<String, Replica>]) -> [usize; 3] {
        let [mut missing, mut stale, mut surplus] = [0; 3];
        for (client, expected) in expected.iter().enumerate() {
            let mut found = HashSet::new();
            for held in self.peer.replicas(client) {
                match expected.get(&held.label) {
                    Some(right) if found.insert(&right.label) => {
                        stale += usize::from(held != *right)
                    }
                    _ => surplus += 1,
                }
            }
            missing += expected.len() - found.len();
        }
        [missing, stale, surplus]
    }
}

fn send<M: Message>(pipe: &mut Pipe<M>, frame: u32, message: M) {
    let (size, reliable) = (message.size(), message.reliable());
    pipe.send(frame, message, size, reliable);
}

/// Runs the workloads chosen on the command line, printing one line each.
pub fn run<P: Peer>(peer: &str, variant: &str) {
    run_varied::<P>(peer, variant, Some);
}

/// Like [`run`], for a variant that changes the workloads, or applies to some of them only.
pub fn run_varied<P: Peer>(peer: &str, variant: &str, vary: fn(Spec) -> Option<Spec>) {
    for spec in WORKLOADS.into_iter().filter_map(vary) {
        if selected("variant", variant) && selected("workload", spec.name) {
            let spec = Spec {
                entities: arg_or("entities", spec.entities),
                clients: arg_or("clients", spec.clients as u32) as usize,
                ..spec
            };
            measure::<P>(spec, Line::new(peer, variant, spec.name)).print();
        }
    }
}

fn measure<P: Peer>(spec: Spec, line: Line) -> Line {
    let (warmup, frames) = (arg_or("warmup", WARMUP_FRAMES), arg_or("frames", MEASURED_FRAMES));
    let delay_max = spec.link.delay_max as usize;
    // Frames between two checks of freshness.
    let check_every = 2 * delay_max;
    assert!(warmup > 0 && frames as usize > delay_max);
    let pipes =
        |upstream| (0..spec.clients).map(|client| Pipe::new(spec.link, client, upstream)).collect();
    let (down, up) = (pipes(false), pipes(true));
    let mut session = Session { peer: P::new(&spec), frame: 0, down, up, outbox: Vec::new() };
    let real = session.peer.real_clients();
    assert!(real >= spec.clients.min(delay_max), "each link delay needs a real client");
    let (mut sim, mut view) = (Sim::new(spec), View::default());

    let [mut server, mut write, mut both, mut visibility, mut client] = [const { Vec::new() }; 5];
    let (mut updates, mut before) = (0, [0; 3]);
    let (mut fresh, mut owed) = (0, 0);
    // For the last frames, newest first: the movers each real client should see.
    let mut recent = VecDeque::<Vec<Vec<Replica>>>::new();
    for frame in 0..warmup + frames {
        if frame > 0 {
            sim.step();
        }
        view.update(&sim);
        if frame == warmup {
            before = session.traffic();
        }
        let ((), write_us) = timed(|| session.peer.write(&sim));
        let ((), visibility_us) = timed(|| session.peer.set_visibility(&sim, &view));
        let (server_us, client_us) = session.exchange();
        if frame >= warmup {
            server.push(server_us + visibility_us);
            write.push(write_us);
            both.push(server_us + visibility_us + write_us);
            visibility.push(visibility_us);
            client.push(client_us);
            updates += view.mover_updates(&sim);
        }
        let until_check = (warmup + frames - 1 - frame) as usize % check_every;
        if until_check <= delay_max {
            let movers = |client| {
                let states = view.visible(&sim, client).into_iter().map(|id| sim.state(id));
                states.filter(|state| state.moving).map(|state| state.replica()).collect()
            };
            recent.push_front((0..real).map(movers).collect());
            recent.truncate(delay_max + 1);
        }
        // Check 1: while the world moves, clients trail it by their link delay and no more.
        if until_check == 0 && frame >= warmup + spec.link.delay_max {
            for client in 0..real {
                let held: HashSet<Replica> = session.peer.replicas(client).into_iter().collect();
                let due = &recent[spec.link.delay(client) as usize][client];
                fresh += due.iter().filter(|replica| held.contains(replica)).count();
                owed += due.len();
            }
        }
    }
    let after = session.traffic();
    let [bytes, datagrams, up_bytes] = [0, 1, 2].map(|i| (after[i] - before[i]) as f64);

    // Check 2: once it stops, they hold exactly what they should see.
    let by_label = |client| {
        let states = view.visible(&sim, client).into_iter().map(|id| sim.state(id));
        states.map(|state| (state.label.clone(), state.replica())).collect()
    };
    let expected: Vec<HashMap<String, Replica>> = (0..real).map(by_label).collect();
    let (mut settle, mut wrong) = (0, session.wrong(&expected));
    assert!(wrong != [0; 3], "the check should fail while updates are in flight");
    while wrong != [0; 3] && settle < SETTLE_LIMIT {
        for _ in 0..4 {
            session.exchange();
        }
        settle += 4;
        wrong = session.wrong(&expected);
    }

    let client_frames = f64::from(frames) * spec.clients as f64;
    line.raw("entities", spec.entities)
        .raw("clients", spec.clients)
        .raw("real_clients", real)
        .raw("warmup", warmup)
        .raw("frames", frames)
        .spread("server_us", &server)
        .spread("visibility_us", &visibility)
        .spread("write_us", &write)
        .spread("server_and_write_us", &both)
        .spread("client_us", &client)
        .num("bytes_per_client_frame", bytes / client_frames)
        .num("datagrams_per_client_frame", datagrams / client_frames)
        .num("up_bytes_per_client_frame", up_bytes / client_frames)
        .num("updates_per_client_frame", updates as f64 / client_frames)
        .num("bits_per_update", bytes * 8.0 / updates as f64)
        .num("fresh_percent", 100.0 * fresh as f64 / owed as f64)
        .num("peak_memory_mb", peak_memory_mb())
        .raw("settle_frames", settle)
        .raw("checked_entities", expected.iter().map(HashMap::len).sum::<usize>())
        .raw("missing", wrong[0])
        .raw("stale", wrong[1])
        .raw("surplus", wrong[2])
        .raw("correct", wrong == [0; 3])
}
