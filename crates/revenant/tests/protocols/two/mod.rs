//! What protocol 2 has put on the wire keeps its meaning.
//!
//! The two captures are all that an Authority and a player received in one match, at 50 ms and 3% loss, with the entropy
//! coder on. The text files beside them are what each end then held, and had reported. The tests give the captures to
//! today's ends, which must come to the same.
//!
//! A released capture is never made again: a new coding is negotiated, and gets a capture of its own. This made them:
//!
//! ```sh
//! cargo test -p revenant --test protocols -- --ignored two::
//! ```

mod game;

use std::time::Duration;

use revenant::{OwnerId, OwnerSettings, disagreement};
use revenant_sim::{Conditions, Network};

use self::game::{Client, Server, TICKS};
use crate::traffic::{Entry, Logged, Playback, from_file, to_file};

#[test]
fn an_owner_reads_what_an_authority_sent() {
    let mut transport = Playback::new(from_file(include_bytes!("owner.capture")));
    let mut client = Client::new(OwnerSettings::default());

    for tick in 0..TICKS {
        transport.tick = tick;
        client.tick(tick, &mut transport);
    }

    assert_eq!(client.owner.stats().datagrams_refused, 0);
    assert_eq!(client.owner.stats().groups_refused, 0);
    assert_eq!(client.outcome(), include_str!("owner.txt"));
}

#[test]
fn an_authority_reads_what_its_owners_sent() {
    let mut transport = Playback::new(from_file(include_bytes!("authority.capture")));
    let mut server = Server::new();

    for tick in 0..TICKS {
        transport.tick = tick;
        server.tick(tick, &mut transport);
    }

    let refused = |owner: OwnerId| server.authority.owner_stats(owner).unwrap().datagrams_refused;
    assert_eq!(Vec::from_iter(server.authority.owners().map(refused)), [0, 0]);
    assert_eq!(server.outcome(), include_str!("authority.txt"));
}

#[test]
#[ignore = "it writes the captures"]
fn capture_a_match_whose_worlds_agree() {
    let network = Network::new(2);
    let link = Conditions::default().rtt(Duration::from_millis(50)).loss(0.03);
    let (mut server, mut listener) = (Server::new(), Logged::new(network.listener()));
    let mut players = [(); 2]
        .map(|()| (Client::new(OwnerSettings::default()), Logged::new(network.connect(link))));

    for tick in 0..TICKS {
        network.advance_to(game::time_of(tick));
        listener.begin(tick);
        server.tick(tick, &mut listener);
        for (client, transport) in &mut players {
            transport.begin(tick);
            client.tick(tick, transport);
        }
    }

    let [(client, transport), _] = players;
    assert_eq!(disagreement(&server.authority, &client.owner), None);
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(format!("{}/tests/protocols/two/{name}", env!("CARGO_MANIFEST_DIR")), bytes)
            .unwrap();
    };
    let received = |mut entries: Vec<Entry>| {
        entries.retain(|entry| entry.incoming().is_some());
        to_file(&entries)
    };
    write("authority.capture", &received(listener.into_entries()));
    write("owner.capture", &received(transport.into_entries()));
    write("authority.txt", server.outcome().as_bytes());
    write("owner.txt", client.outcome().as_bytes());
}
