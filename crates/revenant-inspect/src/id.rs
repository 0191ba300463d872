//! How the page is told of an entity or an Owner.

use revenant::{Entity, OwnerId};
use serde::{Serialize, Serializer};

/// An entity as people write it: `#7v0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Id(pub(crate) Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// An Owner as people write its id: `owner 1.0`. The page looks its name up by this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OwnerKey(pub(crate) OwnerId);

impl Serialize for OwnerKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
