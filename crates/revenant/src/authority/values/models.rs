//! The models that one frequent component is range coded with, and when to fit a new one.

use crate::wire::{
    Against, Lanes,
    compact::{Model, ModelNumber, Samples},
};

/// The first model is fitted to this many samples, and each other after three times as many more as there
/// have been, up to a limit.
const SAMPLES_FIRST: usize = 256;
const SAMPLES_BETWEEN_MAX: usize = 16384;
/// One in this many changes is sampled, so that the samples are as recent as the bytes that they stand for.
const CHANGES_PER_SAMPLE: usize = 8;
/// The fewest and the most that a snapshot is asked for. It is the most until there are enough for a good fit.
const SAMPLES_MIN: usize = 4;
const SAMPLES_MAX: usize = 32;
/// How many of the latest samples tell what the motion costs now.
const SAMPLES_RECENT: f32 = 256.0;
/// Motion is taken to be of another kind once that differs by this factor from what it cost at the last fit.
const DRIFT_MAX: f32 = 1.25;

/// Counts the models of one component. The first is the general one, which is never sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edition(u32);

impl Edition {
    pub(crate) fn number(self) -> ModelNumber {
        self.0.checked_sub(1).map_or(ModelNumber::GENERAL, ModelNumber::of_fitted)
    }
}

#[derive(Debug)]
pub(crate) struct Models {
    general: Model,
    edition: Edition,
    /// The newest that was fitted, and the one before. An Owner with neither gets the general one.
    fitted: [Option<Model>; 2],
    /// The newest, as it is sent.
    bytes: Vec<u8>,
    samples: Samples,
    /// How many samples had been taken at the last fit, and will have been at the next that is planned.
    last_fit_at: usize,
    next_fit_at: usize,
    /// The bits that the newest model took for the average sample at the last fit, and takes for recent ones.
    bits_at_fit: f32,
    bits_now: f32,
    /// How many values have changed since the newest model was kept.
    changes: usize,
}

impl Models {
    pub(super) fn new(lanes: &Lanes) -> Self {
        let general = Model::general(lanes);
        Self {
            next_fit_at: SAMPLES_FIRST.min(Samples::capacity(&general)),
            last_fit_at: 0,
            bits_at_fit: 0.0,
            bits_now: 0.0,
            general,
            edition: Edition::default(),
            fitted: [None, None],
            bytes: Vec::new(),
            samples: Samples::default(),
            changes: 0,
        }
    }

    pub(crate) fn newest(&self) -> (Edition, &[u8]) {
        (self.edition, &self.bytes)
    }

    /// The model for an Owner who holds this edition.
    #[inline]
    pub(crate) fn for_holder_of(&self, held: Edition) -> (ModelNumber, &Model) {
        match self.fitted.get((self.edition.0 - held.0) as usize) {
            Some(Some(model)) => (held.number(), model),
            _ => (ModelNumber::GENERAL, &self.general),
        }
    }

    /// How many samples a snapshot with this many changes should give.
    pub(super) fn samples_wanted(&self, changes: usize) -> usize {
        if self.samples.taken() < Samples::capacity(&self.general) {
            SAMPLES_MAX
        } else {
            (changes / CHANGES_PER_SAMPLE).clamp(SAMPLES_MIN, SAMPLES_MAX)
        }
    }

    /// Takes samples from a snapshot in which this many values have changed.
    pub(super) fn sample(&mut self, against: Against<'_>, changes: usize) {
        self.samples.take(against, &self.general);
        self.changes += changes;
        let (_, current) = self.for_holder_of(self.edition);
        let latest = self.samples.latest_bits_with(current, against.keys.len());
        self.bits_now =
            latest.fold(self.bits_now, |mean, bits| mean + (bits - mean) / SAMPLES_RECENT);
    }

    /// A fit is due as planned, and sooner if the motion has changed and enough of the samples are of the new kind.
    fn is_fit_due(&self) -> bool {
        let taken = self.samples.taken();
        let has_new_samples = taken - self.last_fit_at >= Samples::capacity(&self.general) / 2;
        // The bit that is added keeps motion that costs next to nothing from counting as changed.
        let drift = (self.bits_now + 1.0) / (self.bits_at_fit + 1.0);
        let has_drifted = self.last_fit_at > 0 && drift.max(drift.recip()) > DRIFT_MAX;
        taken >= self.next_fit_at || (has_drifted && has_new_samples)
    }

    /// Fits a model if one is due, which takes a few milliseconds. Returns whether it did.
    ///
    /// The model is kept if it would save more than sending it costs, over as many changes as the one
    /// before has served.
    pub(crate) fn fit_if_due(&mut self) -> bool {
        if !self.is_fit_due() {
            return false;
        }
        let taken = self.samples.taken();
        self.last_fit_at = taken;
        if taken >= self.next_fit_at {
            self.next_fit_at = taken + (3 * taken).min(SAMPLES_BETWEEN_MAX);
        }
        let (_, current) = self.for_holder_of(self.edition);
        let model = self.samples.fit(current);
        let mut bytes: Vec<u8> = Vec::new();
        model.write(&mut bytes);
        let current_bits = self.samples.bits_with(current);
        // A model suits its own samples better than it will suit others, by about a bit for each byte it has.
        let flattery = bytes.len() as f32 / taken.min(Samples::capacity(&model)) as f32;
        let bits = self.samples.bits_with(&model) + flattery;
        // The general model gives way sooner, since a match that has just begun has most of its changes to come.
        let changes_to_come = self.changes * if self.edition == Edition::default() { 4 } else { 1 };
        self.bits_at_fit = current_bits;
        if (current_bits - bits) * changes_to_come as f32 > 8.0 * bytes.len() as f32 {
            tracing::debug!(current_bits, bits, bytes = bytes.len(), "a new model is fitted");
            self.fitted = [Some(model), self.fitted[0].take()];
            self.bytes = bytes;
            self.edition.0 += 1;
            self.changes = 0;
            self.bits_at_fit = bits;
        }
        true
    }
}
