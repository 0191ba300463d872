//! The `parallel` feature by the wall clock: `open-world` with 1,000 Owners and the built-in grid,
//! on one thread and on two. The two matches take turns frame by frame, so drift hits both alike.

use std::time::Instant;

use bench_revenant::Revenant;
use meter::{
    arg_or, percentile,
    replication::{Message, Peer},
};
use rayon::{ThreadPool, ThreadPoolBuilder};
use workload::{MEASURED_FRAMES, Pipe, Sim, Spec, View, WARMUP_FRAMES, WORKLOADS};

type Packet = <Revenant<true> as Peer>::Message;

struct Match {
    peer: Revenant<true>,
    pool: ThreadPool,
    down: Vec<Pipe<Packet>>,
    up: Vec<Pipe<Packet>>,
    wall_us: Vec<f64>,
}

fn send(pipe: &mut Pipe<Packet>, frame: u32, packet: Packet) {
    let (size, reliable) = (packet.size(), packet.reliable());
    pipe.send(frame, packet, size, reliable);
}

impl Match {
    fn new(spec: &Spec, threads: usize) -> Self {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let pipes = |upstream| {
            (0..spec.clients).map(|client| Pipe::new(spec.link, client, upstream)).collect()
        };
        let peer = pool.install(|| Revenant::new(spec));
        Self { peer, pool, down: pipes(false), up: pipes(true), wall_us: Vec::new() }
    }

    fn frame(&mut self, frame: u32, sim: &Sim) {
        let arrived = self.up.iter_mut().enumerate();
        let inbox = arrived
            .flat_map(|(client, pipe)| pipe.receive(frame).into_iter().map(move |p| (client, p)))
            .collect();
        let mut outbox: Vec<(usize, Packet)> = Vec::with_capacity(4 * self.down.len());
        self.pool.install(|| {
            let start = Instant::now();
            self.peer.write(sim);
            self.peer.set_visibility(sim, &View::default());
            self.peer.server_frame(inbox, &mut outbox);
            self.wall_us.push(start.elapsed().as_secs_f64() * 1e6);
        });
        outbox.into_iter().for_each(|(client, packet)| send(&mut self.down[client], frame, packet));
        for (client, (down, up)) in self.down.iter_mut().zip(&mut self.up).enumerate() {
            self.peer
                .client_frame(client, down.receive(frame))
                .into_iter()
                .for_each(|packet| send(up, frame, packet));
        }
    }
}

fn main() {
    let open_world = WORKLOADS.into_iter().find(|spec| spec.sight.is_some()).unwrap();
    let spec = Spec { clients: arg_or("clients", 1000) as usize, ..open_world };
    let (warmup, frames) = (arg_or("warmup", WARMUP_FRAMES), arg_or("frames", MEASURED_FRAMES));
    let (mut sim, mut matches) = (Sim::new(spec), [1, 2].map(|threads| Match::new(&spec, threads)));
    for frame in 0..warmup + frames {
        matches.iter_mut().for_each(|game| game.frame(frame, &sim));
        sim.step();
    }
    let [one, two] =
        matches.each_ref().map(|game| percentile(&game.wall_us[warmup as usize..], 50));
    let [bytes_one, bytes_two] =
        matches.each_ref().map(|game| game.down.iter().map(|pipe| pipe.bytes).sum::<u64>());
    println!(
        r#"{{"peer":"revenant","variant":"parallel","workload":"open-world","clients":{},"one_thread_wall_us_p50":{one:.2},"two_threads_wall_us_p50":{two:.2},"speedup":{:.2},"correct":{}}}"#,
        spec.clients,
        one / two,
        bytes_one == bytes_two,
    );
}
