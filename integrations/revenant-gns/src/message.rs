//! Moves bytes into and out of Valve's library, around two faults of the binding's safe calls.

#![allow(unsafe_code)]

use std::ptr;

use gns::{GnsNetworkMessage, Payload, ToReceive, sys};

const PREFIX: usize = size_of::<usize>();

/// Bytes to send, behind their own length.
///
/// The library adds its header's size to a reliable message's, and the binding frees a `Vec` by that
/// wrong length. This is freed by the right one.
pub(crate) struct Outgoing(Box<[u8]>);

impl Outgoing {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        Self([&bytes.len().to_ne_bytes(), bytes].concat().into())
    }
}

// SAFETY: the pointer is valid for the length given until `from_raw` rebuilds the same box.
unsafe impl Payload for Outgoing {
    fn into_raw(self) -> (*mut u8, usize) {
        let length = self.0.len() - PREFIX;
        (Box::into_raw(self.0).cast::<u8>().wrapping_add(PREFIX), length)
    }

    unsafe fn from_raw(data: *mut u8, _: usize) -> Self {
        // SAFETY: `data` comes from `into_raw`, so the box starts with the length, just before it.
        unsafe {
            let start = data.sub(PREFIX);
            let length = start.cast::<usize>().read_unaligned();
            Self(Box::from_raw(ptr::slice_from_raw_parts_mut(start, PREFIX + length)))
        }
    }
}

/// Copies a received message. The binding's `payload` makes a slice from a null pointer when a peer
/// sends an empty one, and there is no safe way to ask for the length first.
pub(crate) fn into_bytes(message: GnsNetworkMessage<ToReceive>) -> Vec<u8> {
    // SAFETY: `into_inner` hands over a live message, which is released once, after the copy. Its
    // data holds `m_cbSize` bytes whenever that is above zero.
    unsafe {
        let raw = message.into_inner();
        let bytes = match usize::try_from((*raw).m_cbSize) {
            Ok(length @ 1..) => std::slice::from_raw_parts((*raw).m_pData.cast(), length).to_vec(),
            _ => Vec::new(),
        };
        sys::SteamAPI_SteamNetworkingMessage_t_Release(raw);
        bytes
    }
}
