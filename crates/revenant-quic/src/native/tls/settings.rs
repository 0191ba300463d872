//! What both ends of a TLS handshake must agree on.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// The protocol name of native clients.
pub(super) const ALPN_NATIVE: &[u8] = b"revenant/1";
/// The protocol name of browsers.
pub(crate) const ALPN_BROWSER: &[u8] = b"h3";

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
pub(super) fn crypto() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
