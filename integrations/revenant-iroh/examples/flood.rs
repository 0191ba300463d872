//! Fills a link, to measure it. `.ci/nat` runs both ends on one machine, so that they share a clock.
//!
//! ```sh
//! flood host RELAY_URL CERTIFICATE_FILE [stream]
//! flood join RELAY_URL CERTIFICATE_FILE TICKET SECONDS
//! ```
//!
//! The host sends all the datagrams that there is room for, and with `stream` it fills the stream too.
//! The guest prints what arrives in each second, and then the figures of all but the first
//! seconds, with the oldest datagram of the whole run.
//! It fails unless the host's last words get through the full link.

use std::{
    error::Error,
    fs,
    thread::sleep,
    time::{Duration, Instant, SystemTime},
};

use revenant::transport::{Incoming, Transport};
use revenant_iroh::Node;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const FRAME: Duration = Duration::from_micros(16_667);
const DATAGRAM_BYTES: usize = 1000;
/// The time in which the link finds its path and its rate.
const SETTLING_SECONDS: u32 = 3;
const FAREWELL: &str = "the measurement is over";

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let node = |relay: &str, certificate: &str| -> Outcome<Node> {
        Ok(Node::builder().relay(relay).relay_root(fs::read(certificate)?).start()?)
    };
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["host", relay, certificate] => host(&node(relay, certificate)?, false),
        ["host", relay, certificate, "stream"] => host(&node(relay, certificate)?, true),
        ["join", relay, certificate, ticket, seconds] => {
            join(&node(relay, certificate)?, ticket, seconds.parse()?)
        }
        _ => Err("usage: flood host | join, as the top of its source says".into()),
    }
}

fn clock_ms() -> Outcome<u64> {
    Ok(SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64)
}

fn host(node: &Node, fills_stream: bool) -> Outcome {
    let mut server = node.listen()?;
    while node.ticket().is_none() {
        sleep(FRAME);
    }
    eprintln!("ticket {}", node.ticket().ok_or("the relay has gone")?);
    let mut guest = None;
    loop {
        while let Some((link, incoming)) = server.receive() {
            match incoming {
                Incoming::Stream(_) => {
                    server.close(link, FAREWELL);
                    return Ok(());
                }
                Incoming::Closed(reason) => return Err(reason.into()),
                _ => guest = Some(link),
            }
        }
        if let Some(link) = guest {
            let mut datagram = [0; DATAGRAM_BYTES];
            datagram[..8].copy_from_slice(&clock_ms()?.to_le_bytes());
            while server.datagram_room(link) > 0 {
                server.send_datagram(link, &datagram);
            }
            while fills_stream && server.send_stream(link, &datagram) > 0 {}
        }
        server.flush();
        sleep(FRAME);
    }
}

#[derive(Default)]
struct Arrivals {
    ages_ms: Vec<u64>,
    stream_bytes: usize,
}

impl Arrivals {
    fn summary(&mut self, seconds: u32) -> String {
        self.ages_ms.sort_unstable();
        let age =
            |percent: usize| *self.ages_ms.get(self.ages_ms.len() * percent / 100).unwrap_or(&0);
        let kbit = |bytes: usize| bytes * 8 / 1000 / seconds as usize;
        format!(
            "datagram_kbit={} stream_kbit={} median_age_ms={} p99_age_ms={}",
            kbit(self.ages_ms.len() * DATAGRAM_BYTES),
            kbit(self.stream_bytes),
            age(50),
            age(99),
        )
    }
}

fn join(node: &Node, ticket: &str, seconds: u32) -> Outcome {
    let mut client = node.connect(ticket)?;
    let link = loop {
        match client.receive() {
            Some((_, Incoming::Closed(reason))) => return Err(reason.into()),
            Some((link, _)) => break link,
            None => sleep(FRAME),
        }
    };
    let (start, mut settled) = (Instant::now(), Arrivals::default());
    let mut oldest_ms = 0;
    for second in 1..=SETTLING_SECONDS + seconds {
        let mut arrivals = Arrivals::default();
        while start.elapsed() < Duration::from_secs(second.into()) {
            match client.receive() {
                Some((_, Incoming::Datagram(bytes))) => {
                    let sent = u64::from_le_bytes(bytes[..8].try_into()?);
                    arrivals.ages_ms.push(clock_ms()?.saturating_sub(sent));
                }
                Some((_, Incoming::Stream(bytes))) => arrivals.stream_bytes += bytes.len(),
                Some((_, Incoming::Closed(reason))) => return Err(reason.into()),
                _ => sleep(Duration::from_millis(2)),
            }
        }
        eprintln!("second {second}: direct={} {}", client.is_direct(), arrivals.summary(1));
        oldest_ms = arrivals.ages_ms.iter().copied().fold(oldest_ms, u64::max);
        if second > SETTLING_SECONDS {
            settled.ages_ms.append(&mut arrivals.ages_ms);
            settled.stream_bytes += arrivals.stream_bytes;
        }
    }
    println!("direct={} {} oldest_ms={oldest_ms}", client.is_direct(), settled.summary(seconds));
    client.send_stream(link, b"enough");
    loop {
        match client.receive() {
            Some((_, Incoming::Closed(FAREWELL))) => return Ok(()),
            Some((_, Incoming::Closed(reason))) => return Err(reason.into()),
            Some(_) => {}
            None => sleep(FRAME),
        }
    }
}
