//! The ids whose values are to be written in this update.

use rustc_hash::FxHashMap;

use crate::NetId;

const PAGE: u32 = 64;

/// A list of ids from which any one can be struck quickly, above all if its neighbour was struck just before.
#[derive(Default)]
pub(super) struct Due {
    /// Each id at its index within a page. The others are none.
    pages: Vec<[NetId; PAGE as usize]>,
    /// Where in `pages` each page is, and which was asked for last.
    places: FxHashMap<u32, usize>,
    last: Option<(u32, usize)>,
    /// Those whose index another id of the list has.
    displaced: Vec<NetId>,
    len: usize,
}

impl Due {
    #[inline]
    pub(super) fn add(&mut self, id: NetId) {
        let place = self.place_of(id).unwrap_or_else(|| {
            self.places.insert(id.index() / PAGE, self.pages.len());
            self.pages.push([NetId::NONE; PAGE as usize]);
            self.pages.len() - 1
        });
        let slot = &mut self.pages[place][(id.index() % PAGE) as usize];
        if slot.is_none() {
            *slot = id;
            self.len += 1;
        } else if *slot != id {
            self.displaced.push(id);
        }
    }

    /// Returns whether it was in the list.
    #[inline]
    pub(super) fn strike(&mut self, id: NetId) -> bool {
        let Some(place) = self.place_of(id) else { return false };
        let slot = &mut self.pages[place][(id.index() % PAGE) as usize];
        let is_due = *slot == id;
        if is_due {
            *slot = NetId::NONE;
            self.len -= 1;
        }
        is_due
    }

    /// Moves all that are left to `ids`.
    pub(super) fn drain_into(&mut self, ids: &mut Vec<NetId>) {
        if std::mem::take(&mut self.len) > 0 {
            ids.extend(self.pages.iter().flatten().filter(|id| !id.is_none()));
        }
        ids.append(&mut self.displaced);
        self.pages.clear();
        self.places.clear();
        self.last = None;
    }

    #[inline]
    fn place_of(&mut self, id: NetId) -> Option<usize> {
        let page = id.index() / PAGE;
        if self.last.is_none_or(|(last, _)| last != page) {
            self.last = Some((page, *self.places.get(&page)?));
        }
        self.last.map(|(_, place)| place)
    }
}
