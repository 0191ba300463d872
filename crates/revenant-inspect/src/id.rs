//! How the page is told of an entity.

use revenant::Entity;
use serde::{Serialize, Serializer};

/// An entity as people write it: `#7v0`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Id(pub(crate) Entity);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
