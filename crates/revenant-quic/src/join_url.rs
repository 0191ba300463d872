//! The join URL: `https://HOST:PORT/#sha256=HASH[,HASH]&tcp=PORT&ws=URL`. Each part after the `#` may be absent.
//!
//! The hashes name the only certificates a client may accept. Without any, the certificate must
//! chain to a trusted root. `tcp` is the port of a WebSocket on the same host, under that certificate. `ws`
//! is any other WebSocket, such as a proxy's.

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
    pub(crate) tcp_port: Option<u16>,
    pub(crate) websocket: Option<WebSocketUrl>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WebSocketUrl {
    pub(crate) has_tls: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
    /// What follows the first slash.
    path: String,
}

impl WebSocketUrl {
    pub(crate) fn at(host: &str, port: u16, has_tls: bool) -> Self {
        Self { has_tls, host: host.into(), port, path: String::new() }
    }

    pub(crate) fn parse(url: &str) -> Result<Self, &'static str> {
        let (has_tls, default_port, rest) = match url.split_once("://") {
            Some(("wss", rest)) => (true, "443", rest),
            Some(("ws", rest)) => (false, "80", rest),
            _ => return Err("a WebSocket's URL must start with wss:// or ws://"),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%?=".contains(&byte)) {
            return Err("a WebSocket's path may have only letters, digits and /-._~%?=");
        }
        let (host, port) = read_authority(authority, default_port)?;
        Ok(Self { path: path.into(), ..Self::at(host, port, has_tls) })
    }
}

impl fmt::Display for WebSocketUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.has_tls { "wss" } else { "ws" };
        write!(formatter, "{scheme}://{}/{}", write_authority(&self.host, self.port), self.path)
    }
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
        let (host, port) = read_authority(authority, "443")?;
        let mut url = Self::new(host, port);
        for part in fragment.split('&').filter(|_| !fragment.is_empty()) {
            let cut_short = "it must end in #sha256= and 64 hex digits; copy it whole";
            match part.split_once('=').ok_or(cut_short)? {
                ("sha256", list) => {
                    url.hashes =
                        list.split(',').map(read_hash).collect::<Option<_>>().ok_or(cut_short)?;
                }
                ("tcp", port) => url.tcp_port = Some(read_port(port)?),
                ("ws", websocket) => url.websocket = Some(WebSocketUrl::parse(websocket)?),
                // A later version may name a further way in. It puts that after what this one knows.
                _ if url != Self::new(host, port) => {}
                _ => return Err(cut_short),
            }
        }
        Ok(url)
    }

    pub(crate) fn new(host: &str, port: u16) -> Self {
        Self { host: host.into(), port, hashes: Vec::new(), tcp_port: None, websocket: None }
    }

    /// The host and port, as a person would write them.
    pub(crate) fn authority(&self) -> String {
        write_authority(&self.host, self.port)
    }
}

fn write_authority(host: &str, port: u16) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

fn read_authority<'a>(
    authority: &'a str,
    default_port: &'a str,
) -> Result<(&'a str, u16), &'static str> {
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => (host, port),
        _ => (authority, default_port),
    };
    let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(host) if host.parse::<Ipv6Addr>().is_ok() => host,
        None if !host.contains(':') && is_host(host) => host,
        _ => return Err("its host is not a name or an IP address"),
    };
    Ok((host, read_port(port)?))
}

fn read_port(port: &str) -> Result<u16, &'static str> {
    port.parse().ok().filter(|&port| port != 0).ok_or("its port must be a number from 1 to 65535")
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
        let tcp = self.tcp_port.map(|port| format!("tcp={port}"));
        let websocket = self.websocket.as_ref().map(|url| format!("ws={url}"));
        let mut separator = if self.hashes.is_empty() { '#' } else { '&' };
        for part in [tcp, websocket].into_iter().flatten() {
            write!(formatter, "{separator}{part}")?;
            separator = '&';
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
                let plain = JoinUrl { hashes, ..JoinUrl::new(host, 4433) };
                let own = JoinUrl { tcp_port: Some(443), ..plain.clone() };
                let websocket = WebSocketUrl::parse("wss://proxy.example/match/7?as=guest").ok();
                for url in [plain.clone(), own.clone(), JoinUrl { websocket, ..own }] {
                    assert_eq!(JoinUrl::parse(&format!(" {url}\r\n")).unwrap(), url);
                }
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
            ("https://127.0.0.1:4433/#sha=00", "64 hex digits"),
            ("https://127.0.0.1:4433/#tcp=0", "its port"),
            ("https://127.0.0.1:4433/#ws=http://a", "wss://"),
            ("https://127.0.0.1:4433/#ws=ws://a/b\r\nc", "path"),
        ] {
            let message = JoinUrl::parse(url).unwrap_err().to_string();
            assert!(message.contains(part), "{message}");
        }
    }
}
