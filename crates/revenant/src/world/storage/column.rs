//! The values of one component type, addressed by entity index.
//!
//! A column knows nothing of lives: the values of a dead entity stay until its death commits.

use super::{
    directory::Directory,
    journal::{HistoryMode, Journal, Saved, WholePage},
    page::{Page, WriteCells},
};
use crate::{
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    id::{Entity, Epoch},
    schema::Component,
    world::entities::hierarchy::Links,
};

pub(in crate::world) type Observer<T> = Box<dyn FnMut(Entity, &T) + Send + Sync>;

pub(crate) struct Column<T> {
    pub(in crate::world) pages: Directory<Page<T>>,
    /// Always there, except while an item of a query borrows it for one write.
    pub(in crate::world) journal: Option<Box<Journal<T>>>,
    pub(in crate::world) changed_pages: Vec<u32>,
    pub(in crate::world) unsent_pages: Vec<u32>,
    /// Whether the snapshot path takes this column's changes.
    pub(in crate::world) sent: bool,
    pub(in crate::world) observers: Vec<Observer<T>>,
    pub(in crate::world) links: Option<Links<T>>,
    /// A group has been emptied and is not freed yet.
    may_shrink: bool,
}

#[inline]
pub(in crate::world) fn journal<T>(journal: &mut Option<Box<Journal<T>>>) -> &mut Journal<T> {
    journal.as_mut().expect("only a write borrows the journal")
}

/// Writes to one page. The masks are brought up to date when it is dropped.
pub(in crate::world) struct PageWriter<'a, T: Component> {
    number: u32,
    values: &'a mut [Option<T>; PAGE],
    present: &'a mut u64,
    writes: WriteCells<'a>,
    journal: &'a mut Journal<T>,
    saved: u64,
    written: u64,
}

impl<T: Component> PageWriter<'_, T> {
    #[inline(always)]
    pub(in crate::world) fn put(&mut self, index: u32, value: T) {
        let place = &mut self.values[offset_of(index)];
        if self.saved & bit_of(index) == 0 {
            self.journal.before_write(self.writes, index, place.as_ref());
        }
        *place = Some(value);
        self.written |= bit_of(index);
    }
}

impl<T: Component> Drop for PageWriter<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.present |= self.written;
        self.writes.written().update(|written| written | self.written);
        self.journal.touch(self.writes, self.number, self.written);
    }
}

impl<T: Component> Column<T> {
    pub(in crate::world) fn new() -> Self {
        Self {
            pages: Directory::default(),
            journal: Some(Box::new(Journal::new())),
            changed_pages: Vec::new(),
            unsent_pages: Vec::new(),
            sent: false,
            observers: Vec::new(),
            links: None,
            may_shrink: false,
        }
    }

    pub(in crate::world) fn history(&self) -> &Journal<T> {
        self.journal.as_ref().expect("only a write borrows the journal")
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> Option<&T> {
        self.pages.get(page_of(index))?.values.as_ref()?[offset_of(index)].as_ref()
    }

    #[inline]
    pub(crate) fn present(&self, page: u32) -> u64 {
        self.pages.get(page).map_or(0, |page| page.present)
    }

    /// The value as `epoch` began.
    pub(crate) fn get_at(&self, index: u32, epoch: Epoch) -> Option<&T> {
        let page = self.pages.get(page_of(index))?;
        let now = || page.values.as_ref()?[offset_of(index)].as_ref();
        self.history().past(page, index, epoch).unwrap_or_else(now)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages =
            self.pages.iter().filter_map(|(at, page)| Some((at, page, page.values.as_ref()?)));
        pages.flat_map(|(number, page, values)| {
            indexes(number, page.present)
                .filter_map(|index| Some((index, values[offset_of(index)].as_ref()?)))
        })
    }

    /// The indexes written from the start of `from` to the start of `to`, perhaps repeated.
    pub(crate) fn written_between(&self, from: Epoch, to: Epoch) -> impl Iterator<Item = u32> {
        self.history()
            .between(from, to)
            .flat_map(|undo| indexes(page_of(undo.index), undo.written()))
    }

    #[inline(always)]
    fn before_write(journal: &mut Journal<T>, page: &mut Page<T>, index: u32) {
        if !journal.is_open(page) || Journal::<T>::must_see(page.writes.cells(), index) {
            Self::before_first_write(journal, page, index);
        }
        Journal::<T>::mark(page.writes.cells(), index);
    }

    #[inline(never)]
    fn before_first_write(journal: &mut Journal<T>, page: &mut Page<T>, index: u32) {
        journal.open(page_of(index), page);
        let old = page.values.as_ref().and_then(|values| values[offset_of(index)].as_ref());
        journal.before_write(page.writes.cells(), index, old);
    }

    /// Opens a page for several writes, of which there must be at least one. It does not keep the
    /// links up, so it is for types without references.
    #[inline(always)]
    pub(in crate::world) fn page_writer(&mut self, number: u32) -> PageWriter<'_, T> {
        let (page, journal) = (self.pages.occupy(number), journal(&mut self.journal));
        journal.open(number, page);
        let values = page.values.get_or_insert_with(|| journal.empty_values());
        let writes = page.writes.cells();
        PageWriter {
            number,
            values,
            present: &mut page.present,
            writes,
            journal,
            saved: writes.saved().get(),
            written: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        let page = self.pages.get_mut(page_of(index))?;
        if page.present & bit_of(index) == 0 {
            return None;
        }
        Self::before_write(journal(&mut self.journal), page, index);
        page.values.as_mut()?[offset_of(index)].as_mut()
    }

    #[inline]
    pub(crate) fn put(&mut self, index: u32, value: T) {
        if let Some(links) = &mut self.links {
            links.note(index, &value);
        }
        let (page, journal) = (self.pages.occupy(page_of(index)), journal(&mut self.journal));
        Self::before_write(journal, page, index);
        page.present |= bit_of(index);
        page.values.get_or_insert_with(|| journal.empty_values())[offset_of(index)] = Some(value);
    }

    pub(crate) fn remove(&mut self, index: u32) -> Option<T> {
        let page = self.pages.get_mut(page_of(index))?;
        if page.present & bit_of(index) == 0 {
            return None;
        }
        Self::before_write(journal(&mut self.journal), page, index);
        self.discard(index)
    }

    /// Removes a value without a trace in history or in the change masks.
    pub(crate) fn discard(&mut self, index: u32) -> Option<T> {
        let page = self.pages.get_mut(page_of(index))?;
        let value = page.values.as_mut()?[offset_of(index)].take()?;
        page.present &= !bit_of(index);
        if page.present == 0 {
            self.free_page(page_of(index));
        }
        Some(value)
    }

    fn free_page(&mut self, number: u32) {
        if let Some(values) = self.pages.get_mut(number).and_then(|page| page.values.take()) {
            journal(&mut self.journal).recycle_empty(values);
        }
        self.pages.vacate(number);
        self.may_shrink |= self.pages.group(page_of(number)).is_some_and(|group| group.used == 0);
    }

    pub(in crate::world) fn close_epoch(&mut self) {
        let pages = &mut self.pages;
        journal(&mut self.journal).close(|page| {
            pages.get_mut(page).map_or(0, |page| page.writes.cells().written().get())
        });
    }

    pub(in crate::world) fn begin(&mut self, epoch: Epoch, recording: HistoryMode) {
        self.close_epoch();
        journal(&mut self.journal).begin(epoch, recording);
    }

    /// Restores the values as `epoch` began. An epoch must begin before the next write.
    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        self.close_epoch();
        for _ in 0..journal(&mut self.journal).unwind(epoch) {
            let journal = journal(&mut self.journal);
            let Some((undo, previous)) = journal.pop() else { break };
            let (index, number) = (undo.index, page_of(undo.index));
            let page = self.pages.occupy(number);
            let writes = page.writes.cells();
            writes.newest_undo().set(previous);
            journal.touch(writes, number, undo.written());
            match undo.saved {
                Saved::Value(value) => {
                    page.present &= !bit_of(index);
                    page.present |= if value.is_some() { bit_of(index) } else { 0 };
                    page.values.get_or_insert_with(|| journal.empty_values())[offset_of(index)] =
                        value;
                }
                Saved::Page(saved) => Self::restore_page(journal, page, saved),
            }
            if page.present == 0 {
                self.free_page(number);
            }
        }
    }

    fn restore_page(journal: &mut Journal<T>, page: &mut Page<T>, mut saved: WholePage<T>) {
        // The copy may hold the remains of entities whose deaths have committed since.
        let discarded = saved.present & !saved.written & !page.present;
        for index in indexes(0, discarded) {
            saved.values[offset_of(index)] = None;
        }
        page.present = saved.present & !discarded;
        if let Some(values) = page.values.replace(saved.values) {
            journal.recycle(values);
        }
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        journal(&mut self.journal).forget_before(epoch);
        self.shrink();
    }

    pub(in crate::world) fn shrink(&mut self) {
        if self.may_shrink {
            let journal = journal(&mut self.journal);
            self.pages.shrink(|page| {
                !journal.remembers(page) && page.writes.touched() | page.changed | page.unsent == 0
            });
            self.may_shrink = self.pages.groups().iter().any(|group| group.used == 0);
        }
    }

    /// Turns the writes since the last flush into the column's changes.
    pub(in crate::world) fn flush(&mut self) {
        for number in self.changed_pages.drain(..) {
            if let Some(page) = self.pages.get_mut(number) {
                page.changed = 0;
            }
        }
        self.changed_pages.append(&mut journal(&mut self.journal).touched_pages);
        if !self.changed_pages.is_sorted() {
            self.changed_pages.sort_unstable();
        }
        for &number in &self.changed_pages {
            let Some(page) = self.pages.get_mut(number) else { continue };
            page.changed = page.writes.cells().touched().take();
            if self.sent {
                if page.unsent == 0 {
                    self.unsent_pages.push(number);
                }
                page.unsent |= page.changed;
            }
        }
        self.shrink();
    }

    /// The pages that the last flush found written, ascending.
    pub(in crate::world) fn changes(&self) -> impl Iterator<Item = (u32, &Page<T>)> {
        self.changed_pages.iter().filter_map(|&number| Some((number, self.pages.get(number)?)))
    }
}
