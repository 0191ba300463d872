//! One QUIC connection as a link: a stream and datagrams, for a native peer or a browser.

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
