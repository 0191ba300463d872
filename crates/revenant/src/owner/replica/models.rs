//! The models that the Authority's entropy coder may use, by component and number.

use rustc_hash::FxHashMap;

use crate::{
    bits::{DecodeError, Reader},
    wire::{
        SnapshotNumber, TableId, TableInfo,
        compact::{Model, ModelNumber},
        model::ModelHead,
    },
};

const UNKNOWN: DecodeError = DecodeError::Invalid("model");

/// It is empty unless the match is compact.
#[derive(Debug, Default)]
pub(super) struct Models {
    /// Each with the snapshot in which it was sent.
    known: FxHashMap<(TableId, ModelNumber), (SnapshotNumber, Model)>,
}

impl Models {
    pub(super) fn start_session(&mut self) {
        self.known.clear();
    }

    fn general(&mut self, table: &TableInfo) -> Result<&Model, DecodeError> {
        let lanes = table.lanes.as_ref().ok_or(UNKNOWN)?;
        let entry = self.known.entry((table.id, ModelNumber::GENERAL));
        Ok(&entry.or_insert_with(|| (SnapshotNumber::NONE, Model::general(lanes))).1)
    }

    pub(super) fn read(
        &mut self,
        head: ModelHead,
        body: Reader<'_>,
        tables: &[TableInfo],
    ) -> Result<(), DecodeError> {
        let model =
            self.general(tables.get(head.table.place()).ok_or(UNKNOWN)?)?.read_like(body)?;
        self.known.insert((head.table, head.number), (head.snapshot, model));
        Ok(())
    }

    /// Makes sure that [`Models::get`] has the model that a block of snapshot `at` means.
    pub(super) fn require(
        &mut self,
        table: &TableInfo,
        number: ModelNumber,
        at: SnapshotNumber,
    ) -> Result<(), DecodeError> {
        match self.known.get(&(table.id, number)) {
            Some((sent_at, _)) if *sent_at <= at => Ok(()),
            None if number == ModelNumber::GENERAL => self.general(table).map(drop),
            _ => Err(UNKNOWN),
        }
    }

    pub(super) fn get(&self, table: TableId, number: ModelNumber) -> Option<&Model> {
        self.known.get(&(table, number)).map(|(_, model)| model)
    }
}
