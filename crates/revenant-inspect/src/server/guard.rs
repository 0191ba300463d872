//! Keeping other web sites out.
//!
//! Any page can make a browser send a request to loopback. It then gives itself away by its
//! `Origin`, or, if it has pointed its own name at this machine, by its `Host`.

use std::net::IpAddr;

use axum::http::{HeaderMap, header, uri::Authority};

/// Why a request to a server that listens on `listening` is refused, if it is.
pub(super) fn refusal(headers: &HeaderMap, listening: IpAddr) -> Option<&'static str> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let Some(host) = host.filter(|host| is_this_machine(host, listening)) else {
        return Some("the inspector answers only to its IP address or to localhost");
    };
    let own = format!("http://{host}");
    let foreign = headers.get_all(header::ORIGIN).iter().any(|origin| origin != own.as_str());
    foreign.then_some("the inspector answers only to its own page")
}

/// Any port will do, since a tunnel changes it.
fn is_this_machine(host: &str, listening: IpAddr) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address == listening || listening.is_unspecified(),
        Err(_) => authority.host().eq_ignore_ascii_case("localhost"),
    }
}
