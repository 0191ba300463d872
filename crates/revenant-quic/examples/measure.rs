//! Measures the transport over real sockets on loopback.
//!
//! `measure paths` sends at 60 Hz through impaired relays. `measure fill` sends all that narrow
//! links have room for, from their first moment. `measure crowd [CLIENTS]` serves clients that run
//! in a second process.
//!
//! `fill` fills `datagram_room` with 1,000-byte datagrams at 60 Hz, with no warm-up, over a round trip of 100 ms. The
//! table gives the payload that has arrived, as a share of what the link could have carried since it opened. Headers
//! take 6%. `docs/internals/quic.md` names the machine, and has the figures of `paths` and `crowd`.
//!
//! | Link | Longest queue | By 1 s | By 2 s | By 5 s | By 20 s | Lost to a full queue |
//! |---|---|---|---|---|---|---|
//! | 256 kbit/s | 100 ms | 84% | 86% | 87% | 87% | 15 of 579 |
//! | 256 kbit/s | 500 ms | 87% | 83% | 86% | 87% | 3 of 562 |
//! | 1 Mbit/s | 100 ms | 77% | 83% | 89% | 91% | 31 of 2,318 |
//! | 1 Mbit/s | 500 ms | 77% | 79% | 87% | 90% | 0 of 2,268 |

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{env, thread};

use revenant::transport::{Incoming, LinkId, Transport};
use revenant_quic::{Client, Impairment, Relay, Server};

const WARM_UP_FRAMES: u32 = 3 * 60;
const SECONDS: u32 = 20;
const FRAMES: u32 = WARM_UP_FRAMES + SECONDS * 60;

type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

fn main() -> Outcome {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["paths"] => paths(),
        ["fill"] => fill(),
        ["crowd"] => crowd("200"),
        ["crowd", clients] => crowd(clients),
        ["join", url, clients] => join(url, clients.parse()?),
        _ => Err("usage: measure paths | measure fill | measure crowd [CLIENTS]".into()),
    }
}

fn paths() -> Outcome {
    let ms = Duration::from_millis;
    let far = Impairment::default().rtt(ms(100)).jitter(ms(10));
    let narrow = far.bottleneck(256_000, ms(1000));
    let runs = [
        ("no loss", far, 1100),
        ("10% loss", far.loss(0.1), 300),
        ("10% loss", far.loss(0.1), 1100),
        ("20% loss", far.loss(0.2), 1100),
        ("50 ms jitter", far.jitter(ms(50)), 1100),
        ("256 kbit/s", narrow, 300),
        ("256 kbit/s", narrow, 1100),
        ("256 kbit/s, 10% loss", narrow.loss(0.1), 1100),
    ];
    let runs = runs.map(|(name, path, bytes)| thread::spawn(move || one_path(name, path, bytes)));
    runs.into_iter().try_for_each(|run| run.join().expect("a run does not panic"))
}

fn one_path(name: &str, impairment: Impairment, bytes: usize) -> Outcome {
    let mut server = Server::bind("127.0.0.1:0")?;
    let relay = Relay::start(&server.url(), impairment, 1)?;
    let (mut client, mut down, mut up) = (Client::connect(&relay.url())?, End::new(), End::new());
    let start = Instant::now();
    for frame in 0..FRAMES {
        if frame == WARM_UP_FRAMES {
            (down.sent, up.ages) = (0, Vec::new());
            relay.take_stats();
        }
        down.receive(&mut server);
        down.send(&mut server, 1, bytes);
        up.send(&mut client, 1, 60);
        // Polling between frames keeps the wait for the next frame out of the age.
        while start.elapsed() < frame_end(frame) {
            up.receive(&mut client);
            thread::sleep(Duration::from_millis(1));
        }
    }
    let stats = relay.take_stats();
    println!(
        "{name}, {bytes} B a frame: room for {:.1}% of frames, {} kbit/s arrive, age {}, \
         queue p50 {:?} p99 {:?}, {} overflowed",
        100.0 * f64::from(down.sent) / f64::from(SECONDS * 60),
        up.ages.len() * bytes * 8 / 1000 / SECONDS as usize,
        percentiles(&mut up.ages),
        stats.queue_delay(0.5),
        stats.queue_delay(0.99),
        stats.overflowed(),
    );
    Ok(())
}

fn fill() -> Outcome {
    let runs = [256_000, 1_000_000].into_iter().flat_map(|bits_per_second| {
        [100, 500].map(|queue_ms| thread::spawn(move || fill_one(bits_per_second, queue_ms)))
    });
    let runs: Vec<_> = runs.collect();
    runs.into_iter().try_for_each(|run| run.join().expect("a run does not panic"))
}

fn fill_one(bits_per_second: u64, queue_ms: u64) -> Outcome {
    const BYTES: usize = 1000;
    let ms = Duration::from_millis;
    let narrow = Impairment::default().rtt(ms(100)).bottleneck(bits_per_second, ms(queue_ms));
    let mut server = Server::bind("127.0.0.1:0")?;
    let relay = Relay::start(&server.url(), narrow, 1)?;
    let mut client = Client::connect(&relay.url())?;
    let mut down = End::new();
    let mut up = End::new();
    let connecting = Instant::now();
    while down.links.is_empty() {
        if connecting.elapsed() > Duration::from_secs(20) {
            return Err("the link did not open".into());
        }
        down.receive(&mut server);
        thread::sleep(ms(1));
    }

    let start = Instant::now();
    let mut shares = Vec::new();
    for frame in 0..SECONDS * 60 {
        down.receive(&mut server);
        down.send(&mut server, usize::MAX, BYTES);
        up.send(&mut client, 1, 60);
        thread::sleep(frame_end(frame).saturating_sub(start.elapsed()));
        up.receive(&mut client);
        if [1, 2, 3, 5, 10, SECONDS].map(|second| second * 60).contains(&(frame + 1)) {
            let seconds = start.elapsed().as_secs_f64();
            let share = (up.ages.len() * BYTES * 8) as f64 / (bits_per_second as f64 * seconds);
            shares.push(format!("{:.0}% by {seconds:.0} s", 100.0 * share));
        }
    }
    let stats = relay.take_stats();
    println!(
        "{} kbit/s, {queue_ms} ms of queue: {}; {} of {} overflowed, queue p50 {:?} p99 {:?}",
        bits_per_second / 1000,
        shares.join(", "),
        stats.overflowed(),
        down.sent,
        stats.queue_delay(0.5),
        stats.queue_delay(0.99),
    );
    Ok(())
}

fn crowd(clients: &str) -> Outcome {
    let mut server = Server::bind("127.0.0.1:0")?;
    let mut child =
        Command::new(env::current_exe()?).args(["join", &server.url(), clients]).spawn()?;
    let (mut end, mut work, start) = (End::new(), Vec::new(), Instant::now());
    // The clients start later, so the server runs on until they have finished counting.
    let frames = FRAMES + 120;
    for frame in 0..frames {
        if frame == frames - SECONDS * 60 {
            (end.sent, end.ages, work) = (0, Vec::new(), Vec::new());
        }
        let began = Instant::now();
        end.receive(&mut server);
        end.send(&mut server, 3, 1100);
        work.push(began.elapsed());
        thread::sleep(frame_end(frame).saturating_sub(start.elapsed()));
    }
    println!(
        "server: {} links, {} datagrams sent and {} received a second, time in the loop {}",
        end.links.len(),
        end.sent / SECONDS,
        end.ages.len() / SECONDS as usize,
        percentiles(&mut work),
    );
    child.wait()?;
    Ok(())
}

fn join(url: &str, count: usize) -> Outcome {
    let connect = |_| Client::connect(url).map(|client| (client, End::new()));
    let mut clients = (0..count).map(connect).collect::<Result<Vec<_>, _>>()?;
    let (mut ages, start) = (Vec::new(), Instant::now());
    for frame in 0..FRAMES + 150 {
        for (client, end) in &mut clients {
            end.receive(client);
            end.send(client, 1, 60);
            ages.extend(end.ages.drain(..).filter(|_| (WARM_UP_FRAMES..FRAMES).contains(&frame)));
        }
        thread::sleep(frame_end(frame).saturating_sub(start.elapsed()));
    }
    println!(
        "clients: {} datagrams received a second, age at the next frame {}",
        ages.len() / SECONDS as usize,
        percentiles(&mut ages),
    );
    Ok(())
}

/// Sends datagrams that carry the time, and notes the age of those it receives.
struct End {
    links: Vec<LinkId>,
    sent: u32,
    ages: Vec<Duration>,
}

impl End {
    fn new() -> Self {
        Self { links: Vec::new(), sent: 0, ages: Vec::new() }
    }

    fn receive(&mut self, transport: &mut impl Transport) {
        while let Some((link, incoming)) = transport.receive() {
            match incoming {
                Incoming::Opened => self.links.push(link),
                Incoming::Datagram(bytes) => {
                    let sent = bytes.first_chunk().map_or(0, |stamp| u64::from_le_bytes(*stamp));
                    self.ages.push(Duration::from_micros(microseconds().saturating_sub(sent)));
                }
                Incoming::Stream(_) => {}
                Incoming::Closed(reason) => {
                    self.links.retain(|&open| open != link);
                    eprintln!("closed: {reason}");
                }
            }
        }
    }

    fn send(&mut self, transport: &mut impl Transport, count: usize, bytes: usize) {
        let mut datagram = vec![0; bytes];
        datagram[..8].copy_from_slice(&microseconds().to_le_bytes());
        for &link in &self.links {
            for _ in 0..count.min(transport.datagram_room(link) / bytes) {
                transport.send_datagram(link, &datagram);
                self.sent += 1;
            }
        }
        transport.flush();
    }
}

fn frame_end(frame: u32) -> Duration {
    Duration::from_secs(1) * (frame + 1) / 60
}

fn microseconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

fn percentiles(samples: &mut [Duration]) -> String {
    samples.sort_unstable();
    let at = |percent| samples.get(samples.len() * percent / 100).copied().unwrap_or_default();
    format!("p50 {:.1?} p99 {:.1?}", at(50), at(99))
}
