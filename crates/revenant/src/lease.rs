//! The right to be a match's Authority, as some keeper outside the match grants it.

use std::fmt;

/// Names one [`Standby`](crate::Standby) to the keeper of a [`Lease`]. It is random.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StandbyId(pub(crate) [u8; 8]);

impl StandbyId {
    /// The id with this number, for the tests of a [`Lease`].
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits.to_le_bytes())
    }
}

/// Sixteen hex digits.
impl fmt::Display for StandbyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", u64::from_le_bytes(self.0))
    }
}

/// What an Authority or a standby wants of its [`Lease`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeaseRequest {
    /// To hold the lease, and have only this standby, or none, on record as its heir.
    ///
    /// It may be taken if no one holds it. Once another has held it since this end did, it is lost. An end that has
    /// never held it should lose it too on finding that the match is alive elsewhere, since its own is older.
    Hold(Option<StandbyId>),
    /// To take the lease once it is free, as the heir on record. That leaves no heir. If the record has
    /// another heir or none, it is lost.
    Inherit(StandbyId),
    /// Not to hold the lease.
    Nothing,
}

/// The keeper's answer to a [`LeaseRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LeaseState {
    /// This end does not hold the lease, or cannot be sure that it still does.
    Waiting,
    /// It holds the lease, and the keeper may still have an earlier heir on record.
    Recording,
    /// It holds the lease, and the keeper has confirmed this request since it was last changed. No earlier
    /// request can take effect any more.
    Held,
    /// The request can never be granted.
    Lost,
}

/// Decides who may be a match's Authority, so that a partition cannot leave two.
///
/// The `revenant-etcd` crate has one that is kept in etcd. At most one end holds a lease at any time, and it runs
/// out unless it is polled.
pub trait Lease: Send + Sync + 'static {
    /// What the keeper calls it, in at most 512 bytes. An Authority and its standby must have the same.
    fn name(&self) -> &str;

    /// Says what this end wants now, and returns how far the keeper has granted that. It must not block.
    fn poll(&mut self, request: LeaseRequest) -> LeaseState;
}
