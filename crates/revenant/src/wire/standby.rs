//! What a standby and its Authority say to each other, all on the stream.
//!
//! Each message is a head behind its length, and then a tail of bytes that other modules read.

use super::{
    lineage::{ADDRESS_BYTES_MAX, Lineage},
    messages::stream::Kind,
    secrets::{Digest, StandbyKey},
};
use crate::{
    bits::{DecodeError, Put, Reader},
    id::Frame,
    schema::{Net, from_bytes, to_bytes},
};

/// The version of these messages.
pub(crate) const VERSION: u32 = 1;
/// The longest message to a standby. One page of a keyframe is never split.
pub(crate) const MESSAGE_BYTES_MAX: usize = 256 << 20;

/// What a standby says of itself.
#[derive(Net, Clone, Debug)]
pub(crate) struct Offer {
    /// Names it to the keeper of the lease.
    pub(crate) id: [u8; 8],
    #[net(max = ADDRESS_BYTES_MAX)]
    pub(crate) address: String,
    /// The name of its lease, if it has one.
    pub(crate) lease: Option<String>,
    pub(crate) is_upgrade: bool,
}

#[derive(Net, Clone, Debug)]
pub(crate) enum FromStandby {
    Hello {
        version: u32,
        nonce: [u8; 16],
    },
    Proof {
        signature: Digest,
        offer: Offer,
    },
    /// Answers whatever has arrived. Once the keyframe is loaded, it has the first frame that the standby lacks.
    Ack {
        has_until: Option<Frame>,
    },
}

#[derive(Net, Clone, Debug)]
pub(crate) enum ToStandby {
    Challenge {
        nonce: [u8; 16],
        signature: Digest,
    },
    /// The tail is a recording's header, or empty for an upgrade.
    Begin {
        lineage: Lineage,
    },
    /// The tail is a piece of the keyframe.
    Piece,
    /// The tail has changes to the roll, and then the record of each new frame, all behind their lengths.
    Log,
    /// From here on, Owners hear of nothing that the standby lacks.
    Ready,
}

/// The two numbers that make one handshake unlike any other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Nonces {
    pub(crate) standby: [u8; 16],
    pub(crate) authority: [u8; 16],
}

impl Nonces {
    pub(crate) fn signed_by_authority(self, key: &StandbyKey) -> Digest {
        key.sign(&[b"authority", &self.standby[..], &self.authority].concat())
    }

    pub(crate) fn signed_by_standby(self, key: &StandbyKey) -> Digest {
        key.sign(&[b"standby", &self.standby[..], &self.authority].concat())
    }
}

/// The stream bytes of a message, up to where its tail of this length begins.
pub(crate) fn write(head: &impl Net, tail_bytes: usize) -> Vec<u8> {
    let mut body: Vec<u8> = vec![Kind::Standby as u8];
    body.put_sized(&to_bytes(head).expect("the settings have checked the lengths of its texts"));
    let mut bytes: Vec<u8> = Vec::new();
    bytes.put_varint((body.len() + tail_bytes) as u64);
    bytes.put(&body);
    bytes
}

/// The head and the tail of a message's body.
pub(crate) fn read<T: Net>(mut body: Reader<'_>) -> Result<(T, &[u8]), DecodeError> {
    Ok((from_bytes(body.sized()?)?, body.rest()))
}
