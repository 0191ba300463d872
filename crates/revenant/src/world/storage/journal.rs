//! The undo log of one column.
//!
//! The first write to a value in an epoch saves it. A page that was mostly written last time is
//! saved whole instead, which costs one copy, and is restored by swapping a pointer. The records
//! of a page are chained, so a past value is found without searching the log.

use std::collections::VecDeque;

use super::page::{Page, Values, WriteCells, no_values};
use crate::{
    bits::{bit_of, indexes, offset_of, page_of},
    id::Epoch,
    schema::Component,
};

/// How many values must have been written for the page to be saved whole the next time.
const DENSE_MIN: u32 = 16;
/// How many emptied pages are kept beyond what one epoch has saved.
const SPARE_MIN: usize = 8;

pub(in crate::world) struct WholePage<T> {
    pub(in crate::world) values: Values<T>,
    pub(in crate::world) present: u64,
    /// Filled in when the epoch ends.
    pub(in crate::world) written: u64,
}

pub(in crate::world) enum Saved<T> {
    Value(Option<T>),
    Page(WholePage<T>),
}

pub(in crate::world) struct Undo<T> {
    pub(in crate::world) index: u32,
    /// How far back the page's previous record is, or zero.
    back: u32,
    pub(in crate::world) saved: Saved<T>,
}

impl<T> Undo<T> {
    pub(in crate::world) fn written(&self) -> u64 {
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
pub(in crate::world) struct Journal<T> {
    log: VecDeque<Undo<T>>,
    forgotten: u64,
    /// For each epoch with records, and for the current one: how many records came before it.
    starts: VecDeque<(Epoch, u64)>,
    start: u64,
    recording: HistoryMode,
    /// The numbers of this epoch's whole-page records.
    open_pages: Vec<u64>,
    spare: Vec<Values<T>>,
    pub(in crate::world) touched_pages: Vec<u32>,
}

impl<T: Component> Journal<T> {
    pub(in crate::world) fn new() -> Self {
        Self {
            log: VecDeque::new(),
            forgotten: 0,
            starts: VecDeque::new(),
            start: 0,
            recording: HistoryMode::Off,
            open_pages: Vec::new(),
            spare: Vec::new(),
            touched_pages: Vec::new(),
        }
    }

    fn end(&self) -> u64 {
        self.forgotten + self.log.len() as u64
    }

    pub(in crate::world) fn remembers(&self, page: &Page<T>) -> bool {
        page.writes.newest_undo() > self.forgotten
    }

    /// Whether the page has a record in this epoch.
    #[inline(always)]
    pub(in crate::world) fn is_open(&self, page: &Page<T>) -> bool {
        page.writes.newest_undo() > self.start
    }

    /// Readies a page for writes in this epoch.
    #[inline(always)]
    pub(in crate::world) fn open(&mut self, number: u32, page: &mut Page<T>) {
        if !self.is_open(page) {
            self.open_first(number, page);
        }
    }

    #[inline(always)]
    fn open_first(&mut self, number: u32, page: &mut Page<T>) {
        let writes = page.writes.cells();
        let written_before = writes.written().replace(0);
        writes.saved().set(if self.recording == HistoryMode::Off { !0 } else { 0 });
        // Cloning values that own memory costs too much to do for those that may not change.
        let whole = self.recording == HistoryMode::ValuesAndPages && !std::mem::needs_drop::<T>();
        if whole
            && written_before & written_before.wrapping_sub(1) != 0
            && written_before.count_ones() >= DENSE_MIN
        {
            self.save_whole(number, page);
        }
    }

    #[inline(never)]
    fn save_whole(&mut self, number: u32, page: &mut Page<T>) {
        let Some(values) = &page.values else { return };
        let mut copy = self.spare.pop().unwrap_or_else(no_values);
        T::duplicate_all(&**values, &mut *copy);
        let (saved, writes) =
            (WholePage { values: copy, present: page.present, written: 0 }, page.writes.cells());
        self.push(number << 6, writes, Saved::Page(saved));
        self.open_pages.push(self.end());
        writes.saved().set(!0);
    }

    /// Whether a write to `index`, in an open page, needs [`Journal::before_write`].
    #[inline]
    pub(in crate::world) fn must_see(writes: WriteCells<'_>, index: u32) -> bool {
        writes.saved().get() & bit_of(index) == 0 || writes.touched().get() == 0
    }

    #[inline]
    pub(in crate::world) fn before_write(
        &mut self,
        writes: WriteCells<'_>,
        index: u32,
        old: Option<&T>,
    ) {
        if writes.saved().get() & bit_of(index) == 0 {
            writes.saved().update(|saved| saved | bit_of(index));
            self.push(index, writes, Saved::Value(old.and_then(T::duplicate)));
        }
        self.touch(writes, page_of(index), bit_of(index));
    }

    #[inline]
    pub(in crate::world) fn mark(writes: WriteCells<'_>, index: u32) {
        writes.written().update(|written| written | bit_of(index));
        writes.touched().update(|touched| touched | bit_of(index));
    }

    #[inline]
    pub(in crate::world) fn touch(&mut self, writes: WriteCells<'_>, page: u32, mask: u64) {
        if writes.touched().get() == 0 && mask != 0 {
            self.touched_pages.push(page);
        }
        writes.touched().update(|touched| touched | mask);
    }

    #[inline]
    fn push(&mut self, index: u32, writes: WriteCells<'_>, saved: Saved<T>) {
        let number = self.end() + 1;
        let previous = writes.newest_undo().replace(number);
        let back = if previous > self.forgotten { (number - previous) as u32 } else { 0 };
        self.log.push_back(Undo { index, back, saved });
    }

    /// Finishes this epoch's whole-page records with what was written to each page.
    pub(in crate::world) fn close(&mut self, mut written: impl FnMut(u32) -> u64) {
        for &number in &self.open_pages {
            let undo = &mut self.log[(number - self.forgotten - 1) as usize];
            if let Saved::Page(page) = &mut undo.saved {
                page.written = written(page_of(undo.index));
            }
        }
    }

    pub(in crate::world) fn begin(&mut self, epoch: Epoch, recording: HistoryMode) {
        let end = self.end();
        self.starts.pop_back_if(|(_, start)| *start == end);
        self.starts.push_back((epoch, end));
        (self.start, self.recording) = (end, recording);
        self.open_pages.clear();
    }

    /// How many records came before `epoch`.
    pub(in crate::world) fn start_of(&self, epoch: Epoch) -> u64 {
        let position = self.starts.partition_point(|(at, _)| *at < epoch);
        self.starts.get(position).map_or(self.end(), |(_, start)| *start)
    }

    /// The records from the start of `epoch` on.
    pub(in crate::world) fn since(&self, epoch: Epoch) -> impl Iterator<Item = &Undo<T>> {
        self.log.range((self.start_of(epoch) - self.forgotten) as usize..)
    }

    pub(in crate::world) fn between(
        &self,
        from: Epoch,
        to: Epoch,
    ) -> impl Iterator<Item = &Undo<T>> {
        self.since(from).take(self.start_of(to).saturating_sub(self.start_of(from)) as usize)
    }

    /// What `index` held as `epoch` began, or `None` if it has not been saved since.
    pub(in crate::world) fn past(
        &self,
        page: &Page<T>,
        index: u32,
        epoch: Epoch,
    ) -> Option<Option<&T>> {
        let (mut number, mut found) = (page.writes.newest_undo(), None);
        let start = self.start_of(epoch);
        while number > start {
            let undo = &self.log[(number - self.forgotten - 1) as usize];
            match &undo.saved {
                Saved::Value(value) if undo.index == index => found = Some(value.as_ref()),
                Saved::Page(page) => found = Some(page.values[offset_of(index)].as_ref()),
                Saved::Value(_) => {}
            }
            number = if undo.back == 0 { 0 } else { number - u64::from(undo.back) };
        }
        found
    }

    /// Drops the epochs from `epoch` on, and says how many records to [`Journal::pop`].
    pub(in crate::world) fn unwind(&mut self, epoch: Epoch) -> u64 {
        let count = self.end() - self.start_of(epoch);
        while self.starts.pop_back_if(|(at, _)| *at >= epoch).is_some() {}
        self.open_pages.clear();
        count
    }

    /// The newest record, and the number of the one before it in its page.
    #[inline]
    pub(in crate::world) fn pop(&mut self) -> Option<(Undo<T>, u64)> {
        let number = self.end();
        let undo = self.log.pop_back()?;
        let previous = if undo.back == 0 { 0 } else { number - u64::from(undo.back) };
        Some((undo, previous))
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        let count = self.start_of(epoch).min(self.start) - self.forgotten;
        for undo in self.log.drain(..count as usize) {
            if let Saved::Page(page) = undo.saved {
                self.spare.push(page.values);
            }
        }
        self.forgotten += count;
        while self.starts.len() > 1 && self.starts.pop_front_if(|(at, _)| *at < epoch).is_some() {}
    }

    /// Keeps a page that history has finished with, whatever it holds.
    #[inline]
    pub(in crate::world) fn recycle(&mut self, values: Values<T>) {
        self.spare.push(values);
    }

    /// Keeps a few pages that the world has emptied, and frees the rest.
    pub(in crate::world) fn recycle_empty(&mut self, values: Values<T>) {
        if self.spare.len() < SPARE_MIN {
            self.spare.push(values);
        }
    }

    pub(in crate::world) fn empty_values(&mut self) -> Values<T> {
        let Some(mut values) = self.spare.pop() else { return no_values() };
        values.fill_with(|| None);
        values
    }

    /// Every saved value, with its index.
    pub(in crate::world) fn saved_values(&self) -> impl Iterator<Item = (u32, &T)> {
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
