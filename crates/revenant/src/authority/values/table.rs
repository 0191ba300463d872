//! One replicated component as Echoes get it: each changed value quantised or encoded once a
//! snapshot, by slot, whatever the number of Owners.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{
    changes::Changes,
    frequent::{FrequentValues, StoredPage},
    handle_set::HandleSet,
    models::{Edition, Models},
    rare::{LargeValue, RareValues},
    rates::Rates,
};
use crate::{
    authority::{
        interest::Unmasked,
        lives::{PageMask, SlotSet, Slots},
    },
    bits::{PAGE, bit_of, indexes, mixed::Effort, page_of},
    id::Entity,
    schema::{Precision, ValueError},
    wire::{
        Against, Baselines, NetHandle, Slot, SnapshotNumber, Space, TableInfo, Tracks,
        block::Coding,
    },
    world::{AnyColumn, Encoded},
};

/// Values that were over a limit when they were to be sent.
pub(super) type Refusals = Vec<(Entity, ValueError)>;

/// A snapshot with up to this many changes of a component is worth coding thoroughly.
const THOROUGH_CHANGES_MAX: usize = 1024;
/// From this many changes on, encoding them once less is worth a slightly older baseline for a few Owners.
const SHARED_CHANGES_MIN: usize = 256;
/// How many pages are searched for samples in one snapshot.
const SAMPLED_PAGES_MAX: u32 = 64;

pub(crate) struct Table {
    info: TableInfo,
    /// The slots whose entities have the component.
    present: HandleSet,
    changes: Changes,
    /// One of these two has the values, as `info` says.
    frequent: FrequentValues,
    rare: RareValues,
    /// Present for a frequent component in a match that is compact.
    models: Option<Box<Models>>,
    /// A bit for each age of baseline that several Owners are at. It is zero unless [`Table::favours_sharing`].
    usual_ages: u32,
    /// The handle that the search for samples goes on from.
    next_sample: u32,
    /// The large values that changed in this snapshot.
    large_changes: Vec<Slot>,
    /// Pages of entity indexes with writes that wait for a snapshot that is due.
    waiting: Vec<PageMask>,
    /// By page of indexes, the writes that wait for the beat of their entity.
    held_back: BTreeMap<u32, u64>,
    /// Whether this snapshot is one that the component's rate asks for.
    is_due: bool,
    /// Whether the one before was.
    was_due: bool,
    last_due: SnapshotNumber,
    encoded: Encoded,
}

impl Table {
    pub(super) fn new(info: TableInfo, is_compact: bool) -> Self {
        let quads = info.lanes.as_ref().map_or(0, |lanes| lanes.quads());
        Self {
            present: HandleSet::default(),
            changes: Changes::default(),
            frequent: FrequentValues::new(info.space, quads),
            rare: RareValues::default(),
            // Every Owner is sent a model, so none is fitted to secrets.
            models: info
                .lanes
                .as_ref()
                .filter(|_| is_compact && !info.is_restricted())
                .map(|lanes| Box::new(Models::new(lanes))),
            usual_ages: 0,
            next_sample: 0,
            large_changes: Vec::new(),
            waiting: Vec::new(),
            held_back: BTreeMap::new(),
            is_due: true,
            was_due: false,
            last_due: SnapshotNumber::NONE,
            encoded: Encoded::default(),
            info,
        }
    }

    #[inline]
    pub(crate) fn info(&self) -> &TableInfo {
        &self.info
    }

    #[inline]
    pub(crate) fn is_frequent(&self) -> bool {
        self.info.lanes.is_some()
    }

    /// Whether an entity's own rate holds for this component. One with `every` has a rate already, and a
    /// restricted one must not show a value from before it could be seen.
    #[inline]
    pub(crate) fn follows_rates(&self) -> bool {
        let info = &self.info;
        self.is_frequent()
            && info.every == 1
            && info.space == Space::Entities
            && !info.is_restricted()
    }

    /// The snapshot that the table is up to.
    #[inline]
    pub(crate) fn now(&self) -> SnapshotNumber {
        self.changes.now()
    }

    /// Whether the table has the world's newest values, and none waits for its turn.
    pub(crate) fn is_up_to_date(&self) -> bool {
        self.is_due
    }

    /// Whether this snapshot is the one in which a link with loss is sent the values of the last turn
    /// again. A lost one would otherwise be missed for a whole period.
    pub(crate) fn is_second_chance(&self) -> bool {
        self.was_due && !self.is_due && self.info.every > 2
    }

    /// How many snapshots ago the table took a value from the world, for an entity that got its slot in
    /// snapshot `admitted`.
    pub(crate) fn staleness(&self, handle: NetHandle, admitted: SnapshotNumber) -> u8 {
        let since_taken = self.now().since(self.last_due.max(admitted));
        since_taken.min(self.changes.age(handle).into()) as u8
    }

    /// Whether this snapshot carries the component.
    pub(crate) fn is_carried(&self) -> bool {
        self.is_due || self.changes.newest() == self.now()
    }

    #[inline]
    pub(crate) fn present(&self) -> &HandleSet {
        &self.present
    }

    #[inline]
    pub(crate) fn changes(&self) -> &Changes {
        &self.changes
    }

    /// The values of a frequent component.
    #[inline]
    pub(crate) fn tracks(&self) -> &Tracks {
        self.frequent.tracks()
    }

    /// How this snapshot's frequent values are coded for an Owner of protocol 2 who holds this model.
    #[inline]
    pub(crate) fn coding(&self, held: Edition) -> Coding<'_> {
        match &self.models {
            Some(models) => {
                let (number, model) = models.for_holder_of(held);
                Coding::Modelled(number, model)
            }
            None if self.changes.count() <= THOROUGH_CHANGES_MAX => {
                Coding::Packed(Effort::Thorough)
            }
            None => Coding::Packed(Effort::Quick),
        }
    }

    pub(crate) fn models(&self) -> Option<&Models> {
        self.models.as_deref()
    }

    pub(crate) fn models_mut(&mut self) -> Option<&mut Models> {
        self.models.as_deref_mut()
    }

    /// Gives the models a few of the values that have changed since three baselines. They are of `public`
    /// entities only, since every Owner is sent what is learnt from them.
    pub(crate) fn take_samples(&mut self, baselines: Baselines, public: &SlotSet, slots: &Slots) {
        let Some(models) = self.models() else { return };
        let wanted = models.samples_wanted(self.changes.count());
        let first = self.info.space.first();
        let mut keys: SmallVec<[u32; PAGE]> = SmallVec::new();
        for _ in 0..self.changes.pages().min(SAMPLED_PAGES_MAX) {
            let page = page_of(self.next_sample);
            let among = public.mask(first.page() + page)
                & self.present.mask(page)
                & !(bit_of(self.next_sample) - 1);
            let has_baselines = |&handle: &u32| {
                slots.occupant(Slot(first.0 + handle)).first_snapshot <= baselines.oldest()
            };
            let changed = indexes(page, self.changes.after(baselines.newer, page, among));
            keys.extend(changed.filter(has_baselines).take(wanted - keys.len()));
            let is_enough = keys.len() == wanted;
            let next = if is_enough { keys[wanted - 1] + 1 } else { (page + 1) * PAGE as u32 };
            self.next_sample = next % (self.changes.pages() * PAGE as u32);
            if is_enough {
                break;
            }
        }
        let against = Against {
            tracks: self.frequent.tracks(),
            keys: &keys,
            now: self.changes.now(),
            baselines,
        };
        if let Some(models) = &mut self.models {
            models.sample(against, self.changes.count());
        }
    }

    /// A value of a rare component, if it is large.
    pub(crate) fn large_value(&self, handle: NetHandle) -> Option<&LargeValue> {
        self.rare.large_value(handle)
    }

    /// A value of a rare component.
    #[inline]
    pub(crate) fn value(&self, handle: NetHandle) -> Unmasked<'_> {
        self.rare.get(handle)
    }

    /// The values that go on the stream, as they are too large for a datagram.
    #[inline]
    pub(crate) fn large(&self) -> &HandleSet {
        self.rare.large()
    }

    /// Those of them that changed in this snapshot.
    pub(crate) fn large_changes(&self) -> &[Slot] {
        &self.large_changes
    }

    fn slot(&self, handle: NetHandle) -> Slot {
        Slot(self.info.space.first().0 + handle.0)
    }

    pub(super) fn begin(&mut self, now: SnapshotNumber, is_due: bool) {
        self.changes.begin(now);
        self.large_changes.clear();
        self.usual_ages = 0;
        self.was_due = std::mem::replace(&mut self.is_due, is_due);
        if is_due {
            self.last_due = now;
        }
    }

    /// Takes in the value of an entity that has just been given its slot. That is no change, since
    /// every Owner learns it from the spawn.
    pub(super) fn admit(
        &mut self,
        column: &dyn AnyColumn,
        entity: Entity,
        handle: NetHandle,
        refusals: &mut Refusals,
    ) {
        debug_assert!(!self.present.contains(handle), "the slot's last occupant was evicted");
        if !self.is_frequent() {
            if let Err(error) = self.read_rare(column, entity.index(), handle) {
                refusals.push((entity, error));
            }
        } else if self.frequent.admit(handle, column, entity.index()) {
            self.present.set(handle, true);
        }
    }

    /// Forgets the occupant of a slot that is being freed.
    pub(super) fn evict(&mut self, handle: NetHandle) {
        self.frequent.forget(handle);
        self.changes.forget(handle);
        if !self.is_frequent() && self.present.contains(handle) {
            self.rare.set(handle, Unmasked::default(), self.changes.now());
        }
        self.present.set(handle, false);
    }

    /// Takes in what has been written since the last snapshot.
    ///
    /// Between the snapshots that a component's rate asks for, the writes are kept for the next
    /// that is due. Which components an entity has goes out at once, whatever their rate.
    pub(super) fn capture(
        &mut self,
        column: &mut dyn AnyColumn,
        slots: &Slots,
        rates: &Rates,
        refusals: &mut Refusals,
    ) {
        let mut written = std::mem::take(&mut self.waiting);
        let first = if self.is_due { 0 } else { written.len() };
        column.take_unsent(&mut written);
        if self.follows_rates() {
            self.keep_to_rates(rates, &mut written);
        }
        if self.is_frequent() {
            self.capture_frequent(column, &written[first..], slots);
        } else {
            self.capture_rare(column, &written[first..], slots, refusals);
        }
        if self.is_due {
            written.clear();
        }
        self.waiting = written;
        self.changes.end_capture();
    }

    /// Leaves in `written` what is due at its entity's rate, with what has waited for that.
    fn keep_to_rates(&mut self, rates: &Rates, written: &mut Vec<PageMask>) {
        // The acknowledgements of a slot's new rate say nothing of what it was sent at its old one.
        for handle in rates.moved().map(Slot::handle) {
            let has_changed =
                self.changes.after(SnapshotNumber::NONE, page_of(handle.0), bit_of(handle.0)) != 0;
            if has_changed {
                self.changes.note_one(handle);
            }
        }
        if !rates.has_slow() && self.held_back.is_empty() {
            return;
        }
        for (page, mask) in written.drain(..) {
            *self.held_back.entry(page).or_default() |= mask;
        }
        self.held_back.retain(|&page, mask| {
            let due = *mask & !rates.held_back(page);
            if due != 0 {
                written.push((page, due));
            }
            *mask &= !due;
            *mask != 0
        });
    }

    fn capture_frequent(&mut self, column: &dyn AnyColumn, written: &[PageMask], slots: &Slots) {
        for &(page, mask) in written {
            let Some(numbers) = slots.by_index().page(page) else { continue };
            let handle_of = |index: u32| Slot(numbers.get(index).unwrap_or(0)).handle();
            let present = column.present(page);
            let mut mask = mask & numbers.present();
            if !self.is_due {
                let had = indexes(page, mask).filter(|&i| self.present.contains(handle_of(i)));
                let had = had.fold(0, |had, index| had | bit_of(index));
                mask &= present ^ had;
            }
            if !self.frequent.has_room_for(mask & present) {
                self.store_staged(column);
            }
            self.frequent.stage(page, mask & present, slots.by_index());
            for index in indexes(page, mask & !present) {
                self.remove_frequent(handle_of(index));
            }
        }
        self.store_staged(column);
    }

    fn store_staged(&mut self, column: &dyn AnyColumn) {
        let Self { frequent, present, changes, .. } = self;
        frequent.store_staged(column, changes.now(), |StoredPage { page, stored, changed }| {
            // A component that is new to its entity has changed even if its value is zero.
            let added = stored & !present.mask(page);
            for handle in indexes(page, added) {
                present.set(NetHandle(handle), true);
            }
            changes.note(page, changed | added);
        });
    }

    fn remove_frequent(&mut self, handle: NetHandle) {
        if self.present.contains(handle) {
            self.frequent.store_absence(handle, self.changes.now());
            self.present.set(handle, false);
            self.changes.note_one(handle);
        }
    }

    fn capture_rare(
        &mut self,
        column: &dyn AnyColumn,
        written: &[PageMask],
        slots: &Slots,
        refusals: &mut Refusals,
    ) {
        for index in written.iter().flat_map(|&(page, mask)| indexes(page, mask)) {
            let Some(slot) = slots.at_index(index) else { continue };
            match self.read_rare(column, index, slot.handle()) {
                Ok(true) => self.send_again(slot.handle()),
                Ok(false) => {}
                Err(error) => refusals.push((slots.occupant(slot).entity, error)),
            }
        }
    }

    /// Returns whether the value differs from the last one. One over a limit is left as it was.
    fn read_rare(
        &mut self,
        column: &dyn AnyColumn,
        index: u32,
        handle: NetHandle,
    ) -> Result<bool, ValueError> {
        self.encoded.clear();
        let is_present = column.encode(index, None, Precision::Declared, &mut self.encoded)?;
        let has_changed = is_present != self.present.contains(handle)
            || (is_present && self.rare.get(handle).bytes != self.encoded.bytes);
        if has_changed {
            self.rare.set(handle, Unmasked::of(&self.encoded), self.changes.now());
            self.present.set(handle, is_present);
        }
        Ok(has_changed)
    }

    /// Has a value sent to every Owner who holds its entity, as if it had changed.
    fn send_again(&mut self, handle: NetHandle) {
        self.changes.note_one(handle);
        if self.large().contains(handle) {
            self.large_changes.push(self.slot(handle));
        }
    }

    /// Has the newest value follow an older one that went out in a spawn.
    ///
    /// Between the snapshots that the rate of a component or an entity asks for, the table's own value may
    /// be older than the spawn's, so it is taken from the world again.
    pub(crate) fn send_newest(
        &mut self,
        column: &dyn AnyColumn,
        entity: Entity,
        handle: NetHandle,
    ) {
        let index = entity.index();
        let is_held_back =
            self.held_back.get(&page_of(index)).is_some_and(|mask| mask & bit_of(index) != 0);
        if self.is_frequent() && (!self.is_due || is_held_back) {
            if column.has(index, None) {
                self.frequent.store_one(handle, column, index, self.changes.now());
                self.present.set(handle, true);
            } else {
                self.remove_frequent(handle);
            }
        }
        self.send_again(handle);
    }

    /// Has every value that refers to one of `targets` sent again.
    pub(super) fn resend_references_to(&mut self, targets: &[Entity], slots: &Slots) {
        if !self.rare.has_referrers() {
            return;
        }
        for &target in targets {
            let mut last = None;
            while let Some(handle) = self.rare.next_referrer(target, last) {
                // A spawn of this snapshot is still to be written, and will have it right.
                if slots.occupant(self.slot(handle)).first_snapshot < self.now() {
                    self.send_again(handle);
                }
                last = Some(handle);
            }
        }
    }

    /// Works out what has changed since each baseline whose age has its bit set in `ages`, once for
    /// all Owners.
    pub(crate) fn prepare_baselines(&mut self, ages: u32) {
        self.changes.prepare(ages);
    }

    /// Whether encoding this snapshot for fewer baselines is worth a few more bytes.
    pub(crate) fn favours_sharing(&self) -> bool {
        self.is_frequent() && self.models.is_none() && self.changes.count() >= SHARED_CHANGES_MIN
    }

    pub(crate) fn set_usual_ages(&mut self, ages: u32) {
        self.usual_ages = ages;
    }

    #[inline]
    pub(crate) fn usual_ages(&self) -> u32 {
        self.usual_ages
    }
}
