//! What an Owner is told of the Authorities that a match has had, and of the next.

use super::secrets::Digest;
use crate::{id::Frame, schema::Net};

/// The most bytes in a standby's address.
pub(crate) const ADDRESS_BYTES_MAX: usize = 512;

/// Where an Authority stands among those of its match.
///
/// A standby goes on with the history that Owners have heard. A save may be older than that, so each time
/// one is resumed, history starts a new *branch*.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lineage {
    /// It is higher than that of the Authority which this one follows.
    pub(crate) term: u64,
    /// The first frame that this one simulated, unless it is the first.
    pub(crate) began: Frame,
    branch: [u8; 8],
    parent: [u8; 8],
    /// The frame from which the parent may have gone another way. `None` if it stopped there.
    forked_at: Option<Frame>,
}

impl Lineage {
    /// That of a standby which takes over at a frame.
    pub(crate) fn next(self, began: Frame) -> Self {
        Self { term: self.term.saturating_add(1), began, ..self }
    }

    /// That of an Authority which resumes a save. `branch` is random.
    pub(crate) fn fork(self, began: Frame, branch: [u8; 8], had_stopped: bool) -> Self {
        let forked_at = (!had_stopped).then_some(began);
        Self { branch, parent: self.branch, forked_at, ..self.next(began) }
    }

    /// The frame from which what was heard under `earlier` may not hold here, if there is one.
    pub(crate) fn differs_from(self, earlier: Self) -> Option<Frame> {
        if earlier.branch == self.branch {
            None
        } else if earlier.branch == self.parent {
            self.forked_at
        } else {
            Some(Frame::default())
        }
    }
}

/// The message that names the standby. Each takes the place of the last.
#[derive(Net, Clone, Debug, Default)]
pub(crate) struct Successor {
    #[net(max = ADDRESS_BYTES_MAX)]
    pub(crate) address: Option<String>,
    /// The standby key, for an Owner who is asked to be the standby.
    pub(crate) invitation: Option<Digest>,
}
