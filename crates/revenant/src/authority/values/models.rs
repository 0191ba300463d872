//! The models that one frequent component is range coded with, and when to fit a new one.

use crate::wire::{
    Against, Lanes,
    compact::{Model, ModelNumber, Samples},
};

/// The first model is fitted to this many samples, and each other after three times as many more as there
/// have been, up to a limit.
const SAMPLES_FIRST: usize = 256;
const SAMPLES_BETWEEN_MAX: usize = 4096;
/// How many samples are taken in a snapshot, until there are enough for a good fit and afterwards.
const SAMPLES_AT_FIRST: usize = 32;
const SAMPLES_LATER: usize = 4;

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
    next_fit_at: usize,
    /// How many values have changed since the last fit.
    changes: usize,
}

impl Models {
    pub(super) fn new(lanes: &Lanes) -> Self {
        let general = Model::general(lanes);
        Self {
            next_fit_at: SAMPLES_FIRST.min(Samples::capacity(&general)),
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

    /// How many samples this snapshot should give.
    pub(super) fn samples_wanted(&self) -> usize {
        if self.samples.taken() < Samples::capacity(&self.general) {
            SAMPLES_AT_FIRST
        } else {
            SAMPLES_LATER
        }
    }

    /// Takes samples from a snapshot in which this many values have changed.
    pub(super) fn sample(&mut self, against: Against<'_>, changes: usize) {
        self.samples.take(against, &self.general);
        self.changes += changes;
    }

    /// Fits a model if one is due, which takes a few milliseconds. Returns whether it did.
    ///
    /// The model is kept if over as many changes again it would save more than sending it costs.
    pub(crate) fn fit_if_due(&mut self) -> bool {
        let taken = self.samples.taken();
        if taken < self.next_fit_at {
            return false;
        }
        self.next_fit_at = taken + (3 * taken).min(SAMPLES_BETWEEN_MAX);
        let (_, current) = self.for_holder_of(self.edition);
        let model = self.samples.fit(current);
        let mut bytes: Vec<u8> = Vec::new();
        model.write(&mut bytes);
        // A model suits its own samples better than it will suit others, by about a bit for each byte it has.
        let flattery = bytes.len() as f32 / taken.min(Samples::capacity(&model)) as f32;
        let saved_bits =
            self.samples.bits_with(current) - self.samples.bits_with(&model) - flattery;
        let changes_to_come =
            std::mem::take(&mut self.changes) * if self.next_fit_at == 4 * taken { 4 } else { 1 };
        if saved_bits * changes_to_come as f32 > 8.0 * bytes.len() as f32 {
            tracing::debug!(saved_bits, bytes = bytes.len(), "a new model is fitted");
            self.fitted = [Some(model), self.fitted[0].take()];
            self.bytes = bytes;
            self.edition.0 += 1;
        }
        true
    }
}
