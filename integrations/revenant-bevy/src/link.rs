//! Any transport, held in a Bevy resource.

use revenant::transport::Transport;

/// A transport that a [`Client`](crate::Client) or a [`Server`](crate::Server) can hold. That is any that is
/// `Send`, and in a browser any at all.
#[cfg(not(target_family = "wasm"))]
pub trait AppTransport: Transport + Send + 'static {}
#[cfg(not(target_family = "wasm"))]
impl<T: Transport + Send + 'static> AppTransport for T {}

/// A transport that a [`Client`](crate::Client) or a [`Server`](crate::Server) can hold. In a browser that is any.
#[cfg(target_family = "wasm")]
pub trait AppTransport: Transport + 'static {}
#[cfg(target_family = "wasm")]
impl<T: Transport + 'static> AppTransport for T {}

/// A resource must be `Sync`, and a transport need not be.
#[cfg(not(target_family = "wasm"))]
use bevy_platform::cell::SyncCell as Cell;
/// A browser's transport must stay on its thread. The plugins use it from exclusive systems, which do.
#[cfg(target_family = "wasm")]
use send_wrapper::SendWrapper as Cell;

pub(crate) struct Link<T: ?Sized = dyn AppTransport>(Cell<Box<T>>);

impl Link {
    pub(crate) fn new(transport: impl AppTransport) -> Self {
        Self::boxed(Box::new(transport))
    }
}

impl<T: ?Sized> Link<T> {
    pub(crate) fn boxed(transport: Box<T>) -> Self {
        Self(Cell::new(transport))
    }

    pub(crate) fn transport(&mut self) -> &mut Box<T> {
        #[cfg(not(target_family = "wasm"))]
        return self.0.get();
        #[cfg(target_family = "wasm")]
        return &mut self.0;
    }
}
