//! The values of one component type, addressed by entity index.
//!
//! A column knows nothing of lives: the values of a dead entity stay until its death commits.
//! Every write but [`Column::discard`] goes through the journal, which is how it is undone and how
//! a flush learns of it.

use std::{cmp::Reverse, ops::Range};

use super::{
    follower::Follower,
    journal::{HistoryMode, Journal, Saved, SharedJournal, Stored, WholePage},
    links::Links,
    paging::directory::{Directory, Segment, Segments, SegmentsMut},
    paging::page::{Page, WriteCells},
    paging::sparse::IndexSet,
};
use crate::{
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    id::{Entity, Epoch, Frame},
};

type Observer<T> = Box<dyn FnMut(Entity, &T) + Send + Sync>;

pub(crate) struct Column<T> {
    pages: Directory<Page<T>>,
    /// Always there, except while an item of a query borrows it for one write.
    journal: Option<Box<Journal<T>>>,
    /// The pages with a `changed` mask, ascending.
    changed_pages: Vec<u32>,
    /// The pages with an `unsent` mask.
    unsent_pages: Vec<u32>,
    /// Whether the snapshot path takes this column's changes.
    sent: bool,
    observers: Vec<Observer<T>>,
    links: Option<Links<T>>,
    /// Present once an engine has asked what is stale.
    follower: Option<Box<Follower>>,
    /// The segments that have been emptied and are not freed yet.
    emptied: Vec<u32>,
}

#[inline]
fn journal<T>(journal: &mut Option<Box<Journal<T>>>) -> &mut Journal<T> {
    journal.as_mut().expect("only a write borrows the journal")
}

/// Writes to one page. The masks are brought up to date when it is dropped.
pub(in crate::world) struct PageWriter<'a, T: Stored> {
    number: u32,
    values: &'a mut [Option<T>; PAGE],
    present: &'a mut u64,
    writes: WriteCells<'a>,
    journal: &'a mut Journal<T>,
    saved: u64,
    written: u64,
}

impl<T: Stored> PageWriter<'_, T> {
    #[inline(always)]
    pub(in crate::world) fn put(&mut self, index: u32, value: T) {
        debug_assert_eq!(page_of(index), self.number);
        let place = &mut self.values[offset_of(index)];
        if self.saved & bit_of(index) == 0 {
            self.journal.before_write(self.writes, index, place.as_ref());
        }
        *place = Some(value);
        self.written |= bit_of(index);
    }

    /// Writes one value or more to the indexes from `first` on, within the page. `None` leaves one as it is.
    #[inline(always)]
    pub(super) fn put_run(&mut self, first: u32, values: impl ExactSizeIterator<Item = Option<T>>) {
        let mut run = u64::MAX >> (PAGE - values.len()) << offset_of(first);
        if run & !self.saved != 0 {
            for (index, value) in indexes(self.number, run).zip(values) {
                if let Some(value) = value {
                    self.put(index, value);
                }
            }
            return;
        }
        let places = &mut self.values[offset_of(first)..];
        for (step, (place, value)) in places.iter_mut().zip(values).enumerate() {
            match value {
                Some(value) => *place = Some(value),
                None => run &= !(bit_of(first) << step),
            }
        }
        self.written |= run;
    }
}

impl<T: Stored> Drop for PageWriter<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.present |= self.written;
        self.writes.written().update(|written| written | self.written);
        self.journal.touch(self.writes, self.number, self.written);
    }
}

impl<T: Stored> Column<T> {
    pub(super) fn new() -> Self {
        Self {
            pages: Directory::default(),
            journal: Some(Box::new(Journal::new())),
            changed_pages: Vec::new(),
            unsent_pages: Vec::new(),
            sent: false,
            observers: Vec::new(),
            links: None,
            follower: None,
            emptied: Vec::new(),
        }
    }

    fn history(&self) -> &Journal<T> {
        self.journal.as_ref().expect("only a write borrows the journal")
    }

    #[inline(always)]
    pub(super) fn values_of(&self, page: u32) -> Option<&[Option<T>; PAGE]> {
        self.pages.get(page)?.values()
    }

    #[inline(always)]
    pub(in crate::world) fn segment(&self, number: u32) -> Option<&Segment<Page<T>>> {
        self.pages.segment(number)
    }

    pub(super) fn segments(&self) -> Segments<'_, Page<T>> {
        self.pages.segments()
    }

    /// The pages and the journal apart, for a query that hands out many values to write at once.
    pub(in crate::world) fn split_for_writing(
        &mut self,
    ) -> (SegmentsMut<'_, Page<T>>, SharedJournal<'_, T>) {
        (self.pages.segments_mut(), SharedJournal::new(&mut self.journal))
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

    /// The value now, or as `at` began.
    #[inline]
    pub(crate) fn get_maybe_at(&self, index: u32, at: Option<Epoch>) -> Option<&T> {
        match at {
            None => self.get(index),
            Some(epoch) => self.get_at(index, epoch),
        }
    }

    /// Each page that has values, with a bit for each, ascending.
    pub(crate) fn masks(&self) -> impl Iterator<Item = (u32, u64)> {
        self.pages.iter().map(|(number, page)| (number, page.present))
    }

    /// The lowest index from `first` on that has a value.
    pub(super) fn next_present(&self, first: u32) -> Option<u32> {
        let start = page_of(first);
        let in_first_page = self.present(start) & !(bit_of(first) - 1);
        if in_first_page != 0 {
            return indexes(start, in_first_page).next();
        }
        let mut segments = self.pages.segments();
        segments.skip_to(page_of(start));
        let pages = segments.flat_map(|segment| indexes(segment.number(), segment.used()));
        pages.filter(|&page| page > start).find_map(|page| indexes(page, self.present(page)).next())
    }

    /// Every value with its index, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages =
            self.pages.iter().filter_map(|(at, page)| Some((at, page, page.values.as_ref()?)));
        pages.flat_map(|(number, page, values)| {
            indexes(number, page.present)
                .filter_map(|index| Some((index, values[offset_of(index)].as_ref()?)))
        })
    }

    /// Whether it has a value, now or in its history.
    pub(super) fn is_used(&self) -> bool {
        !self.history().is_empty() || self.masks().any(|(_, mask)| mask != 0)
    }

    /// See [`Journal::walk_back`].
    pub(super) fn walk_back<'a>(
        &'a self,
        page: u32,
        frames: Range<Frame>,
        visit: impl FnMut(Option<Frame>, u64, &[Option<&'a T>; PAGE]),
    ) {
        if let Some(page) = self.pages.get(page) {
            self.history().walk_back(page, frames, visit);
        }
    }

    /// The indexes written from the start of `from` to the start of `to`, perhaps repeated.
    pub(crate) fn written_between(&self, from: Epoch, to: Epoch) -> impl Iterator<Item = u32> {
        self.history()
            .between(from, to)
            .flat_map(|undo| indexes(page_of(undo.index), undo.written()))
    }

    /// Appends those of `among` that were written in these epochs, which have ended. The time it
    /// takes follows the pages of `among`, and not what was written elsewhere.
    pub(super) fn written_among(&self, among: &IndexSet, epochs: Range<Epoch>, out: &mut Vec<u32>) {
        let journal = self.history();
        let numbers = journal.numbers_in(epochs);
        if numbers.is_empty() {
            return;
        }
        for (number, mask) in among.pages() {
            if let Some(page) = self.pages.get(number) {
                out.extend(indexes(number, mask & journal.written_in(page, &numbers)));
            }
        }
    }

    /// Appends those of `among` that were written since the last flush.
    pub(super) fn unflushed_among(&self, among: &IndexSet, out: &mut Vec<u32>) {
        if let Some(follower) = &self.follower {
            out.extend(follower.unflushed.indexes().filter(|&index| among.contains(index)));
        }
        if !self.history().has_touched() {
            return;
        }
        for (number, mask) in among.pages() {
            if let Some(page) = self.pages.get(number) {
                out.extend(indexes(number, mask & page.writes.touched()));
            }
        }
    }

    /// A copy of the present value at each index written since `epoch` began, perhaps repeated.
    /// `holder` names the entity at an index, and an index without one is left out.
    pub(super) fn copy_written_since(
        &mut self,
        epoch: Epoch,
        holder: impl Fn(u32) -> Option<Entity>,
    ) -> Vec<(Entity, Option<T>)> {
        self.close_epoch();
        let records = self.history().since(epoch);
        let written = records.flat_map(|undo| indexes(page_of(undo.index), undo.written()));
        let copy = |index| Some((holder(index)?, self.get(index).and_then(T::copied)));
        written.filter_map(copy).collect()
    }

    #[inline(always)]
    fn before_write(journal: &mut Journal<T>, page: &mut Page<T>, index: u32) {
        if !journal.is_open(page) || page.writes.cells().needs_journal(index) {
            Self::before_first_write(journal, page, index);
        }
        page.writes.cells().mark(index);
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
        debug_assert!(self.links.is_none());
        let page = self.pages.occupy(number);
        let journal = journal(&mut self.journal);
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
        let page = self.pages.occupy(page_of(index));
        let journal = journal(&mut self.journal);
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
        debug_assert_eq!(self.present(number), 0);
        if let Some(values) = self.pages.get_mut(number).and_then(|page| page.values.take()) {
            journal(&mut self.journal).recycle_empty(values);
        }
        if self.pages.vacate(number) {
            self.emptied.push(page_of(number));
        }
    }

    /// Tells the journal what was written to each page that it has saved whole.
    fn close_epoch(&mut self) {
        let pages = &mut self.pages;
        journal(&mut self.journal).close(|page| {
            pages.get_mut(page).map_or(0, |page| page.writes.cells().written().get())
        });
    }

    pub(super) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        self.close_epoch();
        journal(&mut self.journal).begin(epoch, mode);
    }

    /// Restores the values as `epoch` began. An epoch must begin before the next write.
    pub(super) fn rewind(&mut self, epoch: Epoch) {
        self.close_epoch();
        for _ in 0..journal(&mut self.journal).unwind(epoch) {
            let journal = journal(&mut self.journal);
            let Some((undo, previous)) = journal.pop() else { break };
            let index = undo.index;
            let number = page_of(undo.index);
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

    pub(super) fn forget_before(&mut self, epoch: Epoch) {
        journal(&mut self.journal).forget_before(epoch);
        self.shrink();
    }

    /// Frees the empty segments that neither history nor a change mask refers to.
    fn shrink(&mut self) {
        let awaits_flush = |follower: &Follower| follower.unflushed.pages().next().is_some();
        if self.emptied.is_empty() || self.follower.as_deref().is_some_and(awaits_flush) {
            return;
        }
        let journal = journal(&mut self.journal);
        let is_idle = |page: &Page<T>| {
            !journal.remembers(page) && page.writes.touched() | page.changed | page.unsent == 0
        };
        // Freeing the highest first moves the fewest others.
        self.emptied.sort_unstable_by_key(|&number| Reverse(number));
        self.emptied.dedup();
        self.emptied.retain(|&number| self.pages.free_when_idle(number, is_idle));
    }

    /// Turns the writes since the last flush into the column's changes, and tells the observers.
    /// `living` gives the entity that is alive at an index.
    pub(super) fn flush_and_notify(&mut self, living: impl Fn(u32) -> Option<Entity>) {
        self.flush();
        self.prune_links();
        let mut observers = std::mem::take(&mut self.observers);
        for observer in &mut observers {
            for index in self.changes().flat_map(|(number, page)| indexes(number, page.changed)) {
                if let Some((entity, value)) = living(index).zip(self.get(index)) {
                    observer(entity, value);
                }
            }
        }
        self.observers = observers;
    }

    /// Turns the writes since the last flush into the column's changes.
    pub(super) fn flush(&mut self) {
        for number in self.changed_pages.drain(..) {
            if let Some(page) = self.pages.get_mut(number) {
                page.changed = 0;
            }
        }
        if self.follower.is_some() {
            self.hand_back_marks();
        }
        journal(&mut self.journal).take_touched(&mut self.changed_pages);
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

    /// The indexes that were written since the last call. At the first, that is all that have a value.
    pub(in crate::world) fn take_stale(&mut self) -> IndexSet {
        if self.follower.is_none() {
            let mut follower = Follower::default();
            for (number, mask) in self.masks() {
                follower.stale.insert_mask(number, mask);
            }
            self.follower = Some(Box::new(follower));
        }
        self.take_marks().map(|follower| std::mem::take(&mut follower.stale)).unwrap_or_default()
    }

    /// Counts an index as written for the follower alone.
    pub(in crate::world) fn make_stale(&mut self, index: u32) {
        if let Some(follower) = &mut self.follower {
            follower.stale.insert(index);
        }
    }

    /// Moves the marks of all writes to the follower.
    fn take_marks(&mut self) -> Option<&mut Follower> {
        let follower = self.follower.as_deref_mut()?;
        for number in journal(&mut self.journal).drain_touched() {
            let mask =
                self.pages.get_mut(number).map_or(0, |page| page.writes.cells().touched().take());
            follower.stale.insert_mask(number, mask);
            follower.unflushed.insert_mask(number, mask);
        }
        Some(follower)
    }

    /// Puts back all the marks that the follower has taken, as a flush begins.
    #[inline(never)]
    fn hand_back_marks(&mut self) {
        let Some(follower) = self.take_marks() else { return };
        for (number, mask) in std::mem::take(&mut follower.unflushed).pages() {
            if let Some(page) = self.pages.get_mut(number) {
                journal(&mut self.journal).touch(page.writes.cells(), number, mask);
            }
        }
    }

    /// The pages that the last flush found written, ascending.
    pub(in crate::world) fn changes(&self) -> impl Iterator<Item = (u32, &Page<T>)> {
        self.changed_pages.iter().filter_map(|&number| Some((number, self.pages.get(number)?)))
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changed_pages.is_empty()
    }

    pub(in crate::world) fn observe(&mut self, observer: Observer<T>) {
        self.observers.push(observer);
    }

    /// Has each flush from here on add its changes to those that [`Column::take_unsent`] gives.
    pub(super) fn start_sending(&mut self) {
        self.sent = true;
    }

    /// Moves out the pages and masks of what has been flushed since the last call.
    pub(super) fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>) {
        for number in self.unsent_pages.drain(..) {
            if let Some(page) = self.pages.get_mut(number) {
                pages.push((number, std::mem::take(&mut page.unsent)));
            }
        }
    }

    /// Has an empty column keep [`Links`] from each value's `target` back to the value.
    pub(in crate::world) fn keep_links(&mut self, target: fn(&T) -> Entity) {
        debug_assert!(self.iter().next().is_none());
        self.links = Some(Links::new(target));
    }

    pub(in crate::world) fn links(&self) -> Option<&Links<T>> {
        self.links.as_ref()
    }

    fn prune_links(&mut self) {
        if let Some(mut links) = self.links.take_if(|links| links.needs_pruning()) {
            links.rebuild(self.iter().chain(self.history().saved_values()));
            self.links = Some(links);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Component;

    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Number(u32);

    fn epoch(frame: u64) -> Epoch {
        Epoch::outside(Frame::new(frame))
    }

    /// A full page whose values are the number of the last frame, after frames 1 to `last`. From
    /// the second frame on, the mode decides whether the journal saves values or the whole page.
    fn written_every_frame(last: u32, mode: HistoryMode) -> Column<Number> {
        let mut column = Column::new();
        for frame in 1..=last {
            column.begin(epoch(frame.into()), mode);
            for index in 0..PAGE as u32 {
                column.put(index, Number(frame));
            }
        }
        column
    }

    fn changed(column: &Column<Number>) -> Vec<u32> {
        column.changes().flat_map(|(number, page)| indexes(number, page.changed)).collect()
    }

    #[test]
    fn a_rewind_undoes_writes_additions_and_removals() {
        let mut column = Column::new();
        column.put(1, Number(10));
        column.put(2, Number(20));
        column.begin(epoch(1), HistoryMode::Values);
        column.put(1, Number(11));
        column.put(1, Number(12));
        column.remove(2);
        column.put(5000, Number(30));

        column.rewind(epoch(1));

        assert_eq!(column.iter().collect::<Vec<_>>(), [(1, &Number(10)), (2, &Number(20))]);
    }

    #[test]
    fn the_past_is_the_same_whether_values_or_pages_are_saved() {
        for (mode, records) in [(HistoryMode::Values, 3 * PAGE), (HistoryMode::ValuesAndPages, 3)] {
            let mut column = written_every_frame(4, mode);
            assert_eq!(column.history().since(epoch(2)).count(), records);

            let past = [1, 2, 3, 4, 5].map(|frame| column.get_at(7, epoch(frame)).map(|n| n.0));
            assert_eq!(past, [None, Some(1), Some(2), Some(3), Some(4)]);
            column.rewind(epoch(3));
            assert_eq!(column.get(7), Some(&Number(2)));
        }
    }

    #[test]
    fn a_page_saved_whole_does_not_bring_back_a_discarded_value() {
        let mut column = written_every_frame(2, HistoryMode::ValuesAndPages);
        column.begin(epoch(3), HistoryMode::ValuesAndPages);
        column.put(0, Number(3));
        column.discard(7);

        column.rewind(epoch(3));

        assert_eq!((column.get(0), column.get(7)), (Some(&Number(2)), None));
    }

    #[test]
    fn forgetting_keeps_the_later_epochs_and_the_current_one() {
        let mut column = written_every_frame(4, HistoryMode::ValuesAndPages);

        column.forget_before(epoch(3));
        assert_eq!(column.get_at(7, epoch(3)), Some(&Number(2)));
        column.forget_before(epoch(9));
        column.rewind(epoch(4));

        assert_eq!(column.get(7), Some(&Number(3)));
    }

    #[test]
    fn a_flush_reports_a_write_once_and_again_when_it_is_undone() {
        let mut column = Column::new();
        column.begin(epoch(1), HistoryMode::Values);
        column.put(200, Number(1));
        column.put(3, Number(1));

        column.flush();
        assert_eq!(changed(&column), [3, 200]);
        column.flush();
        assert!(!column.has_changes());
        column.rewind(epoch(1));
        column.flush();
        assert_eq!(changed(&column), [3, 200]);
    }

    #[test]
    fn an_emptied_segment_is_freed_only_once_history_forgets_it() {
        let mut column = Column::new();
        column.put(1, Number(1));
        column.begin(epoch(1), HistoryMode::Values);
        column.remove(1);
        column.begin(epoch(2), HistoryMode::Values);

        column.flush();
        column.flush();
        assert_eq!(column.segments().count(), 1);
        column.forget_before(epoch(2));
        assert_eq!(column.segments().count(), 0);
    }

    #[test]
    fn pruning_keeps_the_links_that_a_rewind_could_bring_back() {
        let mut column = Column::new();
        column.keep_links(|number: &Number| Entity::new(number.0, 0));
        column.put(1, Number(100));
        column.put(1, Number(200));
        column.begin(epoch(1), HistoryMode::Values);
        column.put(1, Number(300));

        column.flush_and_notify(|_| None);

        let links = column.links().unwrap();
        assert_eq!([100, 200, 300].map(|target| links.referrers(target).count()), [0, 1, 1]);
    }
}
