//! QUIC and WebTransport.
