//! quinn's settings for a game, where its defaults suit downloads.

use std::sync::Arc;
use std::time::Duration;

use quinn_proto::{Side, TransportConfig, VarInt};

use crate::native::congestion::SharedRate;
use crate::protocol::TIMEOUT_SECONDS;

/// One frame's worth for most games. The rest waits outside quinn, where it can expire.
pub(super) const DATAGRAM_QUEUE_BYTES: usize = 4 << 10;
const STREAM_WINDOW_BYTES: u32 = 256 << 10;

/// The settings of one link. Each has its own, to carry its rate.
pub(crate) fn transport_config(side: Side, rate: Arc<SharedRate>) -> Arc<TransportConfig> {
    // A browser opens three control streams, and may add some that mean nothing.
    let control_streams: u8 = if side.is_server() { 8 } else { 0 };
    let mut config = TransportConfig::default();
    config
        .max_idle_timeout(Some(VarInt::from_u32(TIMEOUT_SECONDS * 1000).into()))
        .keep_alive_interval(Some(Duration::from_secs(1)))
        // The default of 333 ms makes each lost handshake packet cost a second.
        .initial_rtt(Duration::from_millis(100))
        .max_concurrent_bidi_streams(1_u8.into())
        .max_concurrent_uni_streams(control_streams.into())
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window((2 * STREAM_WINDOW_BYTES).into())
        .send_window(STREAM_WINDOW_BYTES.into())
        .datagram_send_buffer_size(DATAGRAM_QUEUE_BYTES)
        .datagram_receive_buffer_size(Some(256 << 10))
        // Datagrams fit the smallest path, so probing for a larger one gains nothing.
        .mtu_discovery_config(None)
        .congestion_controller_factory(rate);
    Arc::new(config)
}
