//! The undo log of one column.
//!
//! The first write to a value in an epoch saves it. A page that was mostly written last time is
//! saved whole instead, which costs one copy, and is restored by swapping a pointer. The records
//! of a page are chained, so a past value is found without searching the log.
//!
//! It keeps two things true. Undoing the records from the newest back to the start of an epoch
//! gives the values as that epoch began. A page is in `touched_pages` exactly when its `touched`
//! mask is not zero, so a flush visits only what was written.

use std::{cell::Cell, collections::VecDeque, ops::Range};

use super::paging::page::{Page, Values, WriteCells, no_values};
use crate::{
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    id::{Epoch, Frame},
    schema::Component,
};

/// A value of which history keeps copies.
pub(crate) trait Stored: Sized + Send + Sync + 'static {
    /// A clone, or `None` if the value is local.
    fn copied(&self) -> Option<Self>;

    fn copy_all(from: &[Option<Self>], to: &mut [Option<Self>]) {
        for (to, from) in to.iter_mut().zip(from) {
            *to = from.as_ref().and_then(Self::copied);
        }
    }
}

impl<T: Component> Stored for T {
    #[inline(always)]
    fn copied(&self) -> Option<Self> {
        self.duplicate()
    }

    #[inline(always)]
    fn copy_all(from: &[Option<Self>], to: &mut [Option<Self>]) {
        Self::duplicate_all(from, to);
    }
}

/// How many values must have been written for the page to be saved whole the next time.
const DENSE_MIN: u32 = 16;
/// How many emptied pages are kept beyond what one epoch has saved.
const SPARE_MIN: usize = 8;

/// A page as it was before an epoch wrote to it.
pub(super) struct WholePage<T> {
    pub(super) values: Values<T>,
    pub(super) present: u64,
    /// Filled in when the epoch ends.
    pub(super) written: u64,
}

pub(super) enum Saved<T> {
    Value(Option<T>),
    Page(WholePage<T>),
}

/// One record of the log.
pub(super) struct Undo<T> {
    /// For a whole page, its first index.
    pub(super) index: u32,
    /// How far back the page's previous record is, or zero.
    back: u32,
    pub(super) saved: Saved<T>,
}

impl<T> Undo<T> {
    /// The number of the page's record before this one, or zero, given this one's `number`.
    #[inline]
    fn previous(&self, number: u64) -> u64 {
        if self.back == 0 { 0 } else { number - u64::from(self.back) }
    }

    /// A bit for each entry of the page whose write this undoes.
    pub(super) fn written(&self) -> u64 {
        match &self.saved {
            Saved::Value(_) => bit_of(self.index),
            Saved::Page(page) => page.written,
        }
    }
}

/// What history does with writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HistoryMode {
    Off,
    /// For a world where some writes go unrecorded, which restoring a whole page would undo.
    Values,
    ValuesAndPages,
}

/// Records are numbered from one, in the order they were made.
pub(super) struct Journal<T> {
    log: VecDeque<Undo<T>>,
    /// How many records have left the front of `log`.
    forgotten: u64,
    /// For each epoch with records, and for the current one: how many records came before it.
    starts: VecDeque<(Epoch, u64)>,
    /// How many records came before the current epoch.
    start: u64,
    mode: HistoryMode,
    /// The numbers of this epoch's whole-page records.
    open_pages: Vec<u64>,
    /// Pages of values to use again, so that a steady game allocates nothing.
    spare: Vec<Values<T>>,
    touched_pages: Vec<u32>,
}

impl<T: Stored> Journal<T> {
    pub(super) fn new() -> Self {
        Self {
            log: VecDeque::new(),
            forgotten: 0,
            starts: VecDeque::new(),
            start: 0,
            mode: HistoryMode::Off,
            open_pages: Vec::new(),
            spare: Vec::new(),
            touched_pages: Vec::new(),
        }
    }

    /// The number of the newest record.
    fn end(&self) -> u64 {
        self.forgotten + self.log.len() as u64
    }

    /// Whether a rewind could still write to the page.
    pub(super) fn remembers(&self, page: &Page<T>) -> bool {
        page.writes.newest_undo() > self.forgotten
    }

    /// Whether the page has a record in this epoch.
    #[inline(always)]
    pub(super) fn is_open(&self, page: &Page<T>) -> bool {
        page.writes.newest_undo() > self.start
    }

    /// Readies a page for writes in this epoch.
    #[inline(always)]
    pub(super) fn open(&mut self, number: u32, page: &mut Page<T>) {
        if !self.is_open(page) {
            self.open_first(number, page);
        }
    }

    #[inline(always)]
    fn open_first(&mut self, number: u32, page: &mut Page<T>) {
        let writes = page.writes.cells();
        let written_before = writes.written().replace(0);
        // With history off, every entry counts as saved, so no write makes a record.
        writes.saved().set(if self.mode == HistoryMode::Off { !0 } else { 0 });
        // Cloning values that own memory costs too much to do for those that may not change.
        let whole = self.mode == HistoryMode::ValuesAndPages && !std::mem::needs_drop::<T>();
        // The test for two bits or more spares the count, which is slow without POPCNT.
        let several = written_before & written_before.wrapping_sub(1) != 0;
        if whole && several && written_before.count_ones() >= DENSE_MIN {
            self.save_whole(number, page);
        }
    }

    #[inline(never)]
    fn save_whole(&mut self, number: u32, page: &mut Page<T>) {
        let Some(values) = &page.values else { return };
        let mut copy = self.spare.pop().unwrap_or_else(no_values);
        T::copy_all(&**values, &mut *copy);
        let saved = WholePage { values: copy, present: page.present, written: 0 };
        let writes = page.writes.cells();
        self.push(number << 6, writes, Saved::Page(saved));
        self.open_pages.push(self.end());
        writes.saved().set(!0);
    }

    /// Saves `old` unless this epoch has saved the entry already. The page must be open.
    #[inline]
    pub(super) fn before_write(&mut self, writes: WriteCells<'_>, index: u32, old: Option<&T>) {
        if writes.saved().get() & bit_of(index) == 0 {
            writes.saved().update(|saved| saved | bit_of(index));
            self.push(index, writes, Saved::Value(old.and_then(T::copied)));
        }
        self.touch(writes, page_of(index), bit_of(index));
    }

    /// Marks entries of a page for the next flush.
    #[inline]
    pub(super) fn touch(&mut self, writes: WriteCells<'_>, page: u32, mask: u64) {
        if writes.touched().get() == 0 && mask != 0 {
            self.touched_pages.push(page);
        }
        writes.touched().update(|touched| touched | mask);
    }

    /// Whether anything was written since the last flush.
    pub(super) fn has_touched(&self) -> bool {
        !self.touched_pages.is_empty()
    }

    /// Moves the numbers of the pages touched since the last call to the end of `pages`. The caller
    /// clears their `touched` masks.
    pub(super) fn take_touched(&mut self, pages: &mut Vec<u32>) {
        pages.append(&mut self.touched_pages);
    }

    /// The same, one by one.
    pub(super) fn drain_touched(&mut self) -> impl Iterator<Item = u32> {
        self.touched_pages.drain(..)
    }

    /// Appends a record, and makes it the newest in its page's chain.
    #[inline]
    fn push(&mut self, index: u32, writes: WriteCells<'_>, saved: Saved<T>) {
        let number = self.end() + 1;
        let previous = writes.newest_undo().replace(number);
        let back = if previous > self.forgotten { (number - previous) as u32 } else { 0 };
        self.log.push_back(Undo { index, back, saved });
    }

    /// Finishes this epoch's whole-page records with what was written to each page.
    pub(super) fn close(&mut self, mut written: impl FnMut(u32) -> u64) {
        for &number in &self.open_pages {
            let undo = &mut self.log[(number - self.forgotten - 1) as usize];
            debug_assert!(matches!(undo.saved, Saved::Page(_)));
            if let Saved::Page(page) = &mut undo.saved {
                page.written = written(page_of(undo.index));
            }
        }
    }

    /// Files the records from here on under `epoch`. The epoch before must have been closed.
    pub(super) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        let end = self.end();
        // An epoch without records needs no entry, so a column at rest does not grow.
        self.starts.pop_back_if(|(_, start)| *start == end);
        self.starts.push_back((epoch, end));
        self.start = end;
        self.mode = mode;
        self.open_pages.clear();
    }

    /// How many records came before `epoch`.
    fn start_of(&self, epoch: Epoch) -> u64 {
        let position = self.starts.partition_point(|(at, _)| *at < epoch);
        self.starts.get(position).map_or(self.end(), |(_, start)| *start)
    }

    /// The records from the start of `epoch` on.
    pub(super) fn since(&self, epoch: Epoch) -> impl Iterator<Item = &Undo<T>> {
        self.log.range((self.start_of(epoch) - self.forgotten) as usize..)
    }

    pub(super) fn between(&self, from: Epoch, to: Epoch) -> impl Iterator<Item = &Undo<T>> {
        self.since(from).take(self.start_of(to).saturating_sub(self.start_of(from)) as usize)
    }

    /// The numbers of the records that were made in these epochs.
    pub(super) fn numbers_in(&self, epochs: Range<Epoch>) -> Range<u64> {
        self.start_of(epochs.start) + 1..self.start_of(epochs.end) + 1
    }

    /// A bit for each entry of a page that the records with these numbers have saved.
    pub(super) fn written_in(&self, page: &Page<T>, numbers: &Range<u64>) -> u64 {
        let mut number = page.writes.newest_undo();
        let mut written: u64 = 0;
        while number >= numbers.start {
            let undo = &self.log[(number - self.forgotten - 1) as usize];
            if number < numbers.end {
                written |= undo.written();
            }
            number = undo.previous(number);
        }
        written
    }

    /// What `index` held as `epoch` began, or `None` if it has not been saved since.
    pub(super) fn past(&self, page: &Page<T>, index: u32, epoch: Epoch) -> Option<Option<&T>> {
        let mut number = page.writes.newest_undo();
        let mut found = None;
        let start = self.start_of(epoch);
        // The chain runs from newest to oldest, and the oldest record since `start` has the answer.
        while number > start {
            let undo = &self.log[(number - self.forgotten - 1) as usize];
            match &undo.saved {
                Saved::Value(value) if undo.index == index => found = Some(value.as_ref()),
                Saved::Page(page) => found = Some(page.values[offset_of(index)].as_ref()),
                Saved::Value(_) => {}
            }
            number = undo.previous(number);
        }
        found
    }

    pub(super) fn is_empty(&self) -> bool {
        self.log.is_empty()
    }

    /// Tells `visit` the history of a page in `frames`, newest first: each frame that wrote to it, with the
    /// entries written and the values that it left. Last come the values before them all, under no frame.
    pub(super) fn walk_back<'a>(
        &'a self,
        page: &'a Page<T>,
        frames: Range<Frame>,
        mut visit: impl FnMut(Option<Frame>, u64, &[Option<&'a T>; PAGE]),
    ) {
        let mut values: [Option<&T>; PAGE] =
            std::array::from_fn(|offset| page.values.as_ref()?[offset].as_ref());
        let mut next = page.writes.newest_undo();
        // The current epoch has not said yet what it wrote, so later pages are taken whole.
        self.step_back(&mut next, frames.end, !0, &mut values);
        for frame in (frames.start.number()..frames.end.number()).rev().map(Frame::new) {
            if next <= self.forgotten {
                break;
            }
            let after = values;
            // The other entries of a saved page may be remains that were released without a trace.
            let written = self.step_back(&mut next, frame, 0, &mut values);
            if written != 0 {
                visit(Some(frame), written, &after);
            }
        }
        let present =
            (0..).zip(&values).map(|(offset, value)| u64::from(value.is_some()) << offset);
        visit(None, present.sum(), &values);
    }

    /// Takes `values` back through a page's records, from number `next` to the start of `frame`. Returns the
    /// entries that those wrote. Of a whole page, the entries in `also` are taken too.
    fn step_back<'a>(
        &'a self,
        next: &mut u64,
        frame: Frame,
        also: u64,
        values: &mut [Option<&'a T>; PAGE],
    ) -> u64 {
        let start = self.start_of(Epoch::outside(frame));
        let mut written: u64 = 0;
        while *next > start {
            let undo = &self.log[(*next - self.forgotten - 1) as usize];
            written |= undo.written();
            match &undo.saved {
                Saved::Value(value) => values[offset_of(undo.index)] = value.as_ref(),
                Saved::Page(page) => {
                    for offset in indexes(0, page.written | also).map(offset_of) {
                        values[offset] = page.values[offset].as_ref();
                    }
                }
            }
            *next = undo.previous(*next);
        }
        written
    }

    /// Drops the epochs from `epoch` on, and says how many records to [`Journal::pop`].
    pub(super) fn unwind(&mut self, epoch: Epoch) -> u64 {
        let count = self.end() - self.start_of(epoch);
        while self.starts.pop_back_if(|(at, _)| *at >= epoch).is_some() {}
        self.open_pages.clear();
        count
    }

    /// The newest record, and the number of the one before it in its page.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(Undo<T>, u64)> {
        let number = self.end();
        let undo = self.log.pop_back()?;
        let previous = undo.previous(number);
        Some((undo, previous))
    }

    /// Drops the records from before `epoch`, but none of the current epoch: the pages' `saved`
    /// masks and `open_pages` rely on those.
    pub(super) fn forget_before(&mut self, epoch: Epoch) {
        let count = self.start_of(epoch).min(self.start) - self.forgotten;
        for undo in self.log.drain(..count as usize) {
            if let Saved::Page(page) = undo.saved {
                self.spare.push(page.values);
            }
        }
        self.forgotten += count;
        debug_assert!(self.open_pages.iter().all(|&number| number > self.forgotten));
        while self.starts.len() > 1 && self.starts.pop_front_if(|(at, _)| *at < epoch).is_some() {}
    }

    /// Keeps a page that history has finished with, whatever it holds.
    #[inline]
    pub(super) fn recycle(&mut self, values: Values<T>) {
        self.spare.push(values);
    }

    /// Keeps a few pages that the world has emptied, and frees the rest.
    pub(super) fn recycle_empty(&mut self, values: Values<T>) {
        debug_assert!(values.iter().all(Option::is_none));
        if self.spare.len() < SPARE_MIN {
            self.spare.push(values);
        }
    }

    pub(super) fn empty_values(&mut self) -> Values<T> {
        let Some(mut values) = self.spare.pop() else { return no_values() };
        values.fill_with(|| None);
        values
    }

    /// Every saved value, with its index.
    pub(super) fn saved_values(&self) -> impl Iterator<Item = (u32, &T)> {
        self.log.iter().flat_map(|undo| {
            let mask = match &undo.saved {
                Saved::Value(_) => bit_of(undo.index),
                Saved::Page(page) => page.present,
            };
            indexes(page_of(undo.index), mask).filter_map(|index| match &undo.saved {
                Saved::Value(value) => Some((index, value.as_ref()?)),
                Saved::Page(page) => Some((index, page.values[offset_of(index)].as_ref()?)),
            })
        })
    }
}

/// A column's journal, shared by the items of one query. Each takes it out of the cell for the
/// length of a write.
pub(in crate::world) struct SharedJournal<'w, T>(&'w Cell<Option<Box<Journal<T>>>>);

impl<T> Clone for SharedJournal<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for SharedJournal<'_, T> {}

impl<'w, T: Stored> SharedJournal<'w, T> {
    pub(super) fn new(journal: &'w mut Option<Box<Journal<T>>>) -> Self {
        Self(Cell::from_mut(journal))
    }

    /// Readies a page for writes. Each must be announced with [`SharedJournal::note_write`].
    #[inline]
    pub(in crate::world) fn open(
        self,
        number: u32,
        page: &mut Page<T>,
    ) -> (&mut [Option<T>], WriteCells<'_>) {
        self.lend(|journal| journal.open(number, page));
        let values: &mut [Option<T>] = page.values.as_deref_mut().map_or(&mut [], |values| values);
        (values, page.writes.cells())
    }

    /// Notes that `old`, the value at `index`, is about to be written.
    #[inline(always)]
    pub(in crate::world) fn note_write(self, writes: WriteCells<'_>, index: u32, old: &T) {
        if writes.needs_journal(index) {
            self.lend(|journal| journal.before_write(writes, index, Some(old)));
        }
        writes.mark(index);
    }

    fn lend(self, work: impl FnOnce(&mut Journal<T>)) {
        /// Puts the journal back even if cloning a value panics.
        struct Lent<'w, T>(SharedJournal<'w, T>, Option<Box<Journal<T>>>);

        impl<T> Drop for Lent<'_, T> {
            fn drop(&mut self) {
                self.0.0.set(self.1.take());
            }
        }

        if let Some(journal) = &mut Lent(self, self.0.take()).1 {
            work(journal);
        }
    }
}
