//! The promises of a transport, one function each.

use revenant::transport::LinkId;

use super::rig::{Outcome, Rig};
use crate::Rng;

const LISTENER: usize = 0;
const CLIENT: usize = 1;
const BOTH_WAYS: [(usize, usize); 2] = [(LISTENER, CLIENT), (CLIENT, LISTENER)];
/// More than a transport may take for a peer that reads nothing.
const UNREAD_BYTES_MAX: usize = 64 << 20;

type Claim = (&'static str, fn(&mut Rig<'_>) -> Outcome);

pub(super) const ONE_LINK: &[Claim] = &[
    ("a link opens once at each end", |rig| rig.settle()),
    ("datagrams arrive whole", datagrams_arrive_whole),
    ("the stream arrives complete and in order", stream_arrives_in_order),
    ("datagrams do not starve the stream", datagrams_do_not_starve_the_stream),
    ("an unread stream fills up and loses nothing", unread_stream_fills_up),
    ("calls on an unknown link do nothing", unknown_link_is_ignored),
    ("the listener's reason reaches the client", |rig| close_is_final(rig, LISTENER, CLIENT)),
    ("the client's reason reaches the listener", |rig| close_is_final(rig, CLIENT, LISTENER)),
    ("dropping a client closes its link", dropping_a_client_closes),
];

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn noise(length: usize) -> Vec<u8> {
    let mut rng = Rng::new(length as u64);
    (0..length).map(|_| rng.next_u64() as u8).collect()
}

fn datagrams_arrive_whole(rig: &mut Rig<'_>) -> Outcome {
    for (from, to) in BOTH_WAYS {
        let link = rig.ends[from].link();
        let largest = rig.ends[from].transport.datagram_bytes_max(link);
        require(largest >= 1000, || format!("datagram_bytes_max is {largest}, under 1,000"))?;
        let sent = [1, 2, 300, largest.min(1 << 16)].map(noise);
        for datagram in &sent {
            rig.until(&format!("room for and a datagram of {} bytes", datagram.len()), |ends| {
                if ends[from].transport.datagram_room(link) >= datagram.len().min(1000) {
                    ends[from].transport.send_datagram(link, datagram);
                }
                ends[to].heard().datagrams.contains(datagram)
            })?;
        }
        let end = &rig.ends[to];
        require(end.heard().datagrams.iter().all(|datagram| sent.contains(datagram)), || {
            format!("the {} got a datagram that was never sent", end.name)
        })?;
    }
    Ok(())
}

/// Sends `bytes[sent..]` in writes of many sizes, and checks that all of `bytes` arrives.
fn transfer(
    rig: &mut Rig<'_>,
    (from, to): (usize, usize),
    bytes: &[u8],
    mut sent: usize,
) -> Outcome {
    let link = rig.ends[from].link();
    let mut rng = Rng::new(0);
    let mut overclaimed = false;
    rig.until(&format!("{} bytes of stream", bytes.len()), |ends| {
        for scale in [4, 1 << 8, 1 << 16, 1 << 20] {
            let offered = rng.index(scale).min(bytes.len() - sent);
            let taken = ends[from].transport.send_stream(link, &bytes[sent..sent + offered]);
            overclaimed |= taken > offered;
            sent += taken.min(offered);
        }
        overclaimed || ends[to].heard().stream.len() >= bytes.len()
    })?;
    require(!overclaimed, || "send_stream claims more than it was given".into())?;
    let (name, got) = (rig.ends[to].name, &rig.ends[to].heard().stream);
    require(got == bytes, || {
        let same = got.iter().zip(bytes).take_while(|(got, sent)| got == sent).count();
        format!("the {name}'s stream differs from what was sent at byte {same}")
    })
}

fn stream_arrives_in_order(rig: &mut Rig<'_>) -> Outcome {
    BOTH_WAYS.into_iter().try_for_each(|way| transfer(rig, way, &noise(100_000), 0))
}

fn datagrams_do_not_starve_the_stream(rig: &mut Rig<'_>) -> Outcome {
    let link = rig.ends[LISTENER].link();
    let (bytes, mut sent) = (noise(20_000), 0);
    rig.until("the stream while datagrams take all their room", |ends| {
        let listener = &mut ends[LISTENER].transport;
        for _ in 0..(listener.datagram_room(link) / 1000).min(32) {
            listener.send_datagram(link, &[0; 1000]);
        }
        sent = bytes.len().min(sent + listener.send_stream(link, &bytes[sent..]));
        ends[CLIENT].heard().stream.len() >= bytes.len()
    })
}

fn unread_stream_fills_up(rig: &mut Rig<'_>) -> Outcome {
    let link = rig.ends[LISTENER].link();
    let block = noise(1 << 16);
    let mut sent = Vec::new();
    rig.ends[CLIENT].reading = false;
    for _ in 0..40 {
        while let taken @ 1.. = rig.ends[LISTENER].transport.send_stream(link, &block) {
            sent.extend_from_slice(&block[..taken.min(block.len())]);
            require(sent.len() <= UNREAD_BYTES_MAX, || {
                "send_stream took over 64 MiB that nobody reads".into()
            })?;
        }
        rig.step()?;
    }
    rig.ends[CLIENT].reading = true;
    let already = sent.len();
    sent.extend_from_slice(b"and room returns");
    transfer(rig, (LISTENER, CLIENT), &sent, already)
}

fn unknown_link_is_ignored(rig: &mut Rig<'_>) -> Outcome {
    for end in &mut rig.ends {
        let unknown = LinkId::new(end.link().number() ^ (1 << 20));
        end.transport.datagram_bytes_max(unknown);
        end.transport.datagram_room(unknown);
        end.transport.send_datagram(unknown, b"astray");
        let taken = end.transport.send_stream(unknown, b"astray");
        require(taken == 0, || format!("the {}'s send_stream took {taken} bytes", end.name))?;
        end.transport.close(unknown, "astray");
    }
    rig.settle()?;
    rig.ends.iter().try_for_each(|end| {
        let heard = end.heard();
        let quiet = heard.datagrams.is_empty() && heard.stream.is_empty() && heard.closed.is_none();
        require(quiet, || format!("the {} got an event from them", end.name))
    })
}

fn close_is_final(rig: &mut Rig<'_>, closer: usize, other: usize) -> Outcome {
    const REASON: &str = "the match is over: à bientôt";
    // The closing end must not be told of these, though they are on their way or waiting.
    let link = rig.ends[other].link();
    rig.ends[other].transport.send_datagram(link, b"unread");
    rig.ends[other].transport.send_stream(link, b"unread");
    rig.ends[closer].reading = false;
    rig.settle()?;
    rig.ends[closer].reading = true;

    let link = rig.ends[closer].link();
    rig.ends[closer].close(link, REASON);
    rig.ends[closer].close(link, "a second close does nothing");
    rig.until("Closed", |ends| ends[other].heard().closed.is_some())?;
    let reason = rig.ends[other].heard().closed.as_deref().unwrap_or_default();
    require(reason == REASON, || format!("the reason {REASON:?} arrived as {reason:?}"))?;

    for end in &mut rig.ends {
        let link = end.link();
        end.transport.send_datagram(link, b"late");
        let taken = end.transport.send_stream(link, b"late");
        require(taken == 0, || format!("the {}'s closed stream took {taken} bytes", end.name))?;
    }
    rig.settle()
}

fn dropping_a_client_closes(rig: &mut Rig<'_>) -> Outcome {
    rig.ends.truncate(CLIENT);
    rig.until("Closed", |ends| ends[LISTENER].heard().closed.is_some())?;
    require(rig.ends[LISTENER].heard().closed.as_deref() != Some(""), || {
        "Closed gives no reason".into()
    })
}

/// Each link carries its own name down and back, while the listener closes one after another.
pub(super) fn links_are_separate(rig: &mut Rig<'_>) -> Outcome {
    let links: Vec<LinkId> = rig.ends[LISTENER].links.keys().copied().collect();
    for link in links {
        let name = link.number().to_le_bytes();
        let mut sent = 0;
        let mut found = None;
        rig.until(&format!("the stream of {link:?}"), |ends| {
            sent = name.len().min(sent + ends[LISTENER].transport.send_stream(link, &name[sent..]));
            found = (CLIENT..ends.len()).find(|&client| ends[client].heard().stream == name);
            found.is_some()
        })?;
        let client = found.unwrap_or(CLIENT);
        rig.until(&format!("the answer on {link:?}"), |ends| {
            let own = ends[client].link();
            ends[client].transport.send_datagram(own, &name);
            !ends[LISTENER].links[&link].datagrams.is_empty()
        })?;
        let answers = &rig.ends[LISTENER].links[&link].datagrams;
        require(answers.iter().all(|answer| *answer == name), || {
            format!("{link:?} delivered another link's datagram")
        })?;
        rig.ends[LISTENER].close(link, "done");
        rig.until(&format!("Closed on {link:?}"), |ends| ends[client].heard().closed.is_some())?;
    }
    Ok(())
}
