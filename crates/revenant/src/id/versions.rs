//! The versions that an index has had above the one that it has now.
//!
//! `make_alive` and `set_version` can put an index back to an older version. Its next reuse must
//! still go above every version that it has had, or a kept id would name another entity. An index
//! whose versions have only risen has no entry here.

use std::collections::{BTreeMap, VecDeque};

use super::{Entity, Epoch};

#[derive(Clone, Debug, Default)]
pub(super) struct HighestVersions {
    /// Only of indexes that are alive. The recycle lists know those of the dead.
    by_index: BTreeMap<u32, u16>,
    /// Each index that was written, with the entry that it had before.
    log: VecDeque<(Epoch, u32, Option<u16>)>,
}

impl HighestVersions {
    pub(super) fn from_entries(by_index: BTreeMap<u32, u16>) -> Self {
        Self { by_index, log: VecDeque::new() }
    }

    pub(super) fn into_entries(self) -> BTreeMap<u32, u16> {
        self.by_index
    }

    /// Notes that the index of `alive` has had the version `earlier`. `saving_in` is the current
    /// epoch if history is on.
    pub(super) fn note(&mut self, alive: Entity, earlier: u16, saving_in: Option<Epoch>) {
        let index = alive.index();
        let before = self.by_index.get(&index).copied();
        if earlier > before.unwrap_or(0).max(alive.version()) {
            self.by_index.insert(index, earlier);
            self.save(index, before, saving_in);
        }
    }

    /// The highest id that the index of `dead` has had, which is then forgotten here.
    pub(super) fn take(&mut self, dead: Entity, saving_in: Option<Epoch>) -> Entity {
        let Some(highest) = self.by_index.remove(&dead.index()) else { return dead };
        self.save(dead.index(), Some(highest), saving_in);
        Entity::new(dead.index(), highest.max(dead.version()))
    }

    fn save(&mut self, index: u32, before: Option<u16>, saving_in: Option<Epoch>) {
        if let Some(epoch) = saving_in {
            self.log.push_back((epoch, index, before));
        }
    }

    pub(super) fn rewind(&mut self, epoch: Epoch) {
        while let Some((_, index, before)) = self.log.pop_back_if(|(at, ..)| *at >= epoch) {
            match before {
                Some(version) => self.by_index.insert(index, version),
                None => self.by_index.remove(&index),
            };
        }
    }

    pub(super) fn forget_before(&mut self, epoch: Epoch) {
        while self.log.pop_front_if(|(at, ..)| *at < epoch).is_some() {}
    }
}
