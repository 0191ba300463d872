//! The text that names a host: its key, and either its relay or its own addresses.
//!
//! A relay goes by two bytes of a hash of its URL. That keeps a ticket short, and means that no ticket can send a
//! program to a relay which its game has not named.

use std::net::SocketAddr;

use data_encoding::BASE32_DNSSEC;
use iroh::{EndpointAddr, EndpointId, RelayUrl, TransportAddr};

use crate::Error;

const FORMAT: u8 = 1;
const ADDRESSES_MAX: usize = 4;
/// More than a ticket with that many IPv6 addresses takes.
const CHARACTERS_MAX: usize = 256;
const MISTYPED: Error = Error::Ticket("it has been cut short or mistyped; copy it again");

type Fields = (u8, [u8; 32], Option<[u8; 2]>, Vec<SocketAddr>);

fn short_hash(bytes: &[u8]) -> [u8; 2] {
    (crc32fast::hash(bytes) as u16).to_le_bytes()
}

fn name_of(relay: &RelayUrl) -> [u8; 2] {
    short_hash(relay.as_str().as_bytes())
}

/// With a relay, the addresses are left out: the two ends tell each other those once they have met.
fn addresses_max(relay: Option<[u8; 2]>) -> usize {
    if relay.is_some() { 0 } else { ADDRESSES_MAX }
}

pub(crate) fn write(host: &EndpointAddr) -> String {
    let relay = host.relay_urls().next().map(name_of);
    let addresses = host.ip_addrs().copied().take(addresses_max(relay)).collect();
    encode(&(FORMAT, *host.id.as_bytes(), relay, addresses))
}

fn encode(fields: &Fields) -> String {
    let mut bytes = postcard::to_stdvec(fields).expect("a vector has room");
    bytes.extend(short_hash(&bytes));
    BASE32_DNSSEC.encode(&bytes)
}

/// Capitals, spaces, line breaks, hyphens and quotes, as a chat or a person may add them, make no difference.
pub(crate) fn read(text: &str, relays: &[RelayUrl]) -> Result<EndpointAddr, Error> {
    if text.contains("://") {
        return Err(Error::Ticket("it is a URL, and a ticket is only letters and digits"));
    }
    let characters = text.chars().filter(|character| character.is_alphanumeric());
    let text: String = characters.take(CHARACTERS_MAX).collect();
    let bytes = BASE32_DNSSEC.decode(text.as_bytes()).map_err(|_| MISTYPED)?;
    let (bytes, _) = bytes
        .split_last_chunk()
        .filter(|(bytes, check)| short_hash(bytes) == **check)
        .ok_or(MISTYPED)?;
    if bytes.first() != Some(&FORMAT) {
        return Err(Error::Ticket("it is from a newer version of the game"));
    }
    let (_, key, relay, addresses): Fields = postcard::from_bytes(bytes).map_err(|_| MISTYPED)?;
    if addresses.len() > addresses_max(relay) {
        return Err(Error::Ticket("it lists more addresses than a host's ticket does"));
    }
    let id = EndpointId::from_bytes(&key).map_err(|_| MISTYPED)?;
    let host = EndpointAddr::from_parts(id, addresses.into_iter().map(TransportAddr::Ip));
    let Some(name) = relay else { return Ok(host) };
    let relay = relays.iter().find(|relay| name_of(relay) == name).ok_or(Error::UnknownRelay)?;
    Ok(host.with_relay_url(relay.clone()))
}

#[cfg(test)]
mod tests {
    use iroh::SecretKey;

    use super::*;

    const PINNED: &str = "07l4kr33sae542luul87m4peonspahrmlqvbsusi88fekq8k8r92o0dv94061u8";

    fn relay() -> RelayUrl {
        "https://relay.example.com".parse().unwrap()
    }

    fn host() -> EndpointAddr {
        EndpointAddr::new(SecretKey::from_bytes(&[7; 32]).public()).with_relay_url(relay())
    }

    #[test]
    fn a_ticket_with_a_relay_is_short_and_has_no_address() {
        let ticket = write(&host().with_ip_addr("192.0.2.1:9".parse().unwrap()));

        assert_eq!(ticket, PINNED);
        assert_eq!(read(&ticket, &[relay()]).unwrap(), host());
    }

    #[test]
    fn the_longest_ticket_reads_back() {
        let address = |last| TransportAddr::Ip(([last; 8], u16::MAX).into());
        let host = EndpointAddr::from_parts(host().id, (1..=ADDRESSES_MAX as u16).map(address));

        assert_eq!(read(&write(&host), &[]).unwrap(), host);
    }

    #[test]
    fn a_ticket_with_more_addresses_than_a_node_writes_is_refused() {
        for (relay_name, count) in [(None, ADDRESSES_MAX + 1), (Some(name_of(&relay())), 1)] {
            let addresses = vec!["192.0.2.1:9".parse().unwrap(); count];
            let ticket = encode(&(FORMAT, *host().id.as_bytes(), relay_name, addresses));

            assert!(matches!(read(&ticket, &[relay()]), Err(Error::Ticket(_))));
        }
    }

    #[test]
    fn a_ticket_survives_being_passed_on_by_people() {
        let (start, end) = PINNED.split_at(30);
        for text in [
            format!("\u{feff} {PINNED}\r\n"),
            format!("“{PINNED}”."),
            format!("{start}-\n{end}"),
            PINNED.to_uppercase(),
        ] {
            assert_eq!(read(&text, &[relay()]).unwrap(), host(), "{text}");
        }
    }

    #[test]
    fn a_ticket_that_is_cut_or_has_one_wrong_character_is_refused() {
        for place in 0..PINNED.len() {
            let other = if &PINNED[place..=place] == "0" { "g" } else { "0" };
            let mistyped = [&PINNED[..place], other, &PINNED[place + 1..]].concat();
            for text in [&mistyped, &PINNED[..place]] {
                assert!(matches!(read(text, &[relay()]), Err(Error::Ticket(_))), "{text}");
            }
        }
    }

    #[test]
    fn a_ticket_cannot_name_a_relay_that_the_game_has_not() {
        let other = "https://other.example.com".parse().unwrap();

        assert!(matches!(read(PINNED, &[other]), Err(Error::UnknownRelay)));
    }
}
