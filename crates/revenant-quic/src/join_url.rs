//! The join URL: `https://HOST:PORT/#sha256=HASH[,HASH]`.
//!
//! The hashes name the only certificates a client may accept. Without any, the certificate must
//! chain to a trusted root.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use crate::Error;

/// The SHA-256 hash of a certificate in DER form.
pub(crate) type Hash = [u8; 32];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct JoinUrl {
    /// A name or an IP address, without brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) hashes: Vec<Hash>,
}

impl JoinUrl {
    pub(crate) fn parse(url: &str) -> Result<Self, Error> {
        Self::read(url.trim()).map_err(|problem| Error::Url { url: url.into(), problem })
    }

    fn read(url: &str) -> Result<Self, &'static str> {
        let rest = url
            .strip_prefix("https://")
            .ok_or("it must start with https://, as the one that the server gives does")?;
        let (location, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let authority = location.strip_suffix('/').unwrap_or(location);
        if authority.contains(['/', '?']) {
            return Err("only #sha256= and the certificate hash may follow the host and port");
        }
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, port),
            _ => (authority, "443"),
        };
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(host) if host.parse::<Ipv6Addr>().is_ok() => host,
            None if !host.contains(':') && is_host(host) => host,
            _ => return Err("its host is not a name or an IP address"),
        };
        let port = port.parse().ok().filter(|&port| port != 0);
        let port = port.ok_or("its port must be a number from 1 to 65535")?;
        let hashes = match fragment.strip_prefix("sha256=") {
            Some(list) => list.split(',').map(read_hash).collect(),
            None => fragment.is_empty().then(Vec::new),
        };
        let hashes = hashes.ok_or("it must end in #sha256= and 64 hex digits; copy it whole")?;
        Ok(Self { host: host.into(), port, hashes })
    }

    /// The host and port, as a person would write them.
    pub(crate) fn authority(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

pub(crate) fn is_host(host: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    // A last label of digits alone is a mistyped IP address.
    let is_name = host.split('.').all(is_label)
        && host.rsplit('.').next().is_some_and(|last| last.parse::<u64>().is_err());
    is_name || host.parse::<IpAddr>().is_ok()
}

fn read_hash(hex: &str) -> Option<Hash> {
    let digits: Vec<u32> = hex.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let digits: [u32; 64] = digits.try_into().ok()?;
    Some(std::array::from_fn(|index| (digits[2 * index] << 4 | digits[2 * index + 1]) as u8))
}

impl fmt::Display for JoinUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "https://{}/", self.authority())?;
        for (index, hash) in self.hashes.iter().enumerate() {
            formatter.write_str(if index == 0 { "#sha256=" } else { "," })?;
            hash.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_reads_back_as_written() {
        for host in ["127.0.0.1", "::1", "play.example"] {
            for hashes in [vec![], vec![[0xa5; 32]], vec![[0x0f; 32], [0xf0; 32]]] {
                let url = JoinUrl { host: host.into(), port: 4433, hashes };
                assert_eq!(JoinUrl::parse(&format!(" {url}\r\n")).unwrap(), url);
            }
        }
    }

    #[test]
    fn the_port_defaults_to_443() {
        assert_eq!(JoinUrl::parse("https://[::1]").unwrap().authority(), "[::1]:443");
    }

    #[test]
    fn a_wrong_url_names_its_wrong_part() {
        for (url, part) in [
            ("", "https://"),
            ("127.0.0.1:4433", "https://"),
            ("https://:4433", "its host"),
            ("https://127.0.0:4433", "its host"),
            ("https://::1:4433", "its host"),
            ("https://127.0.0.1:0", "its port"),
            ("https://127.0.0.1:70000", "its port"),
            ("https://127.0.0.1:4433/play", "may follow"),
            ("https://127.0.0.1:4433/#sha256=", "64 hex digits"),
            ("https://127.0.0.1:4433/#sha256=abcé", "64 hex digits"),
        ] {
            let message = JoinUrl::parse(url).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }
}
