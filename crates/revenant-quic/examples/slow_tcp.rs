//! Sends over WebSocket as many datagrams as there is room for, and fails if they arrive too old.
//!
//! It is meant for a loopback that has been slowed down, as `.ci/no-udp` does.

use std::error::Error;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::transport::{Incoming, LinkId, Transport};
use revenant_quic::{Client, Server, WebSocketSettings};

const FRAME: Duration = Duration::from_micros(16_667);
const TIME: Duration = Duration::from_secs(20);
const AGE_MAX: Duration = Duration::from_millis(500);
const DATAGRAM_BYTES: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let mut server =
        Server::builder().websocket(WebSocketSettings::new("127.0.0.1:0")).bind("127.0.0.1:0")?;
    let mut client = Client::builder().without_udp().connect(&server.url())?;
    let mut link: Option<LinkId> = None;
    let mut ages: Vec<Duration> = Vec::new();

    let start = Instant::now();
    while start.elapsed() < TIME {
        while let Some((opened, _)) = server.receive() {
            link = Some(opened);
        }
        if let Some(link) = link {
            let mut datagram = [0; DATAGRAM_BYTES];
            datagram[..8].copy_from_slice(&start.elapsed().as_secs_f64().to_le_bytes());
            for _ in 0..server.datagram_room(link) / DATAGRAM_BYTES {
                server.send_datagram(link, &datagram);
            }
        }
        server.flush();
        while let Some((_, incoming)) = client.receive() {
            match incoming {
                Incoming::Datagram(datagram) => {
                    let sent = f64::from_le_bytes(datagram[..8].try_into()?);
                    ages.push(start.elapsed() - Duration::from_secs_f64(sent));
                }
                Incoming::Closed(reason) => return Err(reason.into()),
                Incoming::Opened | Incoming::Stream(_) => {}
            }
        }
        client.flush();
        sleep(FRAME);
    }

    ages.sort_unstable();
    let percentile =
        |share: usize| ages.get(ages.len() * share / 100).copied().ok_or("nothing arrived");
    let kilobits = (ages.len() * DATAGRAM_BYTES * 8) as f64 / 1000.0 / TIME.as_secs_f64();
    println!(
        "{kilobits:.0} kbit/s arrived, {:.0?} old at p50 and {:.0?} at p99",
        percentile(50)?,
        percentile(99)?
    );
    if percentile(99)? < AGE_MAX { Ok(()) } else { Err("the datagrams are too old".into()) }
}
