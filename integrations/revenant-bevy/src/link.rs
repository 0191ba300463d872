//! Any transport, held in a Bevy resource.

use std::sync::{Mutex, PoisonError};

use revenant::transport::Transport;

/// A resource must be `Sync` and a transport need not be. The mutex is never locked.
pub(crate) struct Link(Mutex<Box<dyn Transport + Send>>);

impl Link {
    pub(crate) fn new(transport: impl Transport + Send + 'static) -> Self {
        Self(Mutex::new(Box::new(transport)))
    }

    pub(crate) fn transport(&mut self) -> &mut Box<dyn Transport + Send> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}
