//! What can fail at a call. What fails later arrives as a closed link.

/// Why a node could not start, listen or begin to connect.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is no ticket, or a damaged one.
    #[error("the ticket cannot be used: {0}")]
    Ticket(&'static str),
    /// The host is reached through a relay that this node was not given.
    #[error(
        "the host uses a relay that this program does not know: give both the same relays, with \
         `NodeBuilder::relay` or `NodeBuilder::public_relays`"
    )]
    UnknownRelay,
    /// A relay's address is no HTTP or HTTPS URL.
    #[error("{0:?} is not a relay's URL, such as \"https://relay.example.com\"")]
    RelayUrl(String),
    /// What was given to [`relay_root`](crate::NodeBuilder::relay_root) is no certificate in DER.
    #[error(
        "a relay's root is not a certificate in DER: convert one in PEM with `openssl x509 -outform der`"
    )]
    RelayRoot,
    /// The host is on a network, and this node is only on loopback.
    #[error(
        "this node is only on loopback, and the host is not: start it with `NodeBuilder::bind`, \
         such as at 0.0.0.0:0"
    )]
    OnlyLoopback,
    /// The node has a [`Server`](crate::Server) already.
    #[error("this node is listening already: drop its `Server` first")]
    AlreadyListening,
    /// The system refused a socket or a thread.
    #[error("the node cannot start: {0}")]
    Start(String),
}
