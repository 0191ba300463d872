//! One QUIC connection as a link: a stream and datagrams, for a native peer or a browser.
//!
//! QUIC doubles its wait after each unanswered packet. So on a lossy or long path a link adds packets of its own, at
//! a steady pace:
//!
//! - Once a handshake has lasted 200 ms, `repeats` sends copies of its packets every 100 ms. That is at most 12 kB/s
//!   from a client. A server sends at most three times the bytes of the client's copies.
//! - While stream bytes are unacknowledged and nothing else has been sent for 50 ms, `probes` sends a ping, whose
//!   answer shows what was lost. That is at most 20 a second.
//! - Before the link's first datagram, `stream_copies` also sends copies of those bytes, which are the greeting and
//!   the hello. That is at most 16 KiB in a link's life.
//! - Once the other end has been silent for 1.5 s, `probes` sends a ping every 100 ms, until the link closes.
//! - When a full congestion window has held everything back for 250 ms, `probes` lets up to ten packets pass.
//!
//! `cargo test -p revenant-quic --test quic joining -- --nocapture` has 40 Owners connect at once through a relay. On
//! two shared cores of an Intel Xeon at 2.6 GHz it gives:
//!
//! | Round trip | Loss each way | All 40 are playing after |
//! |---|---|---|
//! | 300 ms | 20% | About 2.5 s |
//! | 100 ms | 50% | About 2.5 s |
//! | 2 s, most with a Retry | 5% | 8 to 12 s |

mod settings;

mod streams;

mod reasons;

mod webtransport;

mod sender;

mod repeats;

mod stream_copies;

mod held_acks;

mod probes;

mod lifecycle;

pub(super) use lifecycle::Link;
pub(super) use settings::transport_config;
#[cfg(feature = "fuzzing")]
pub(crate) use webtransport::read_pieces;
