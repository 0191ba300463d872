//! Turning the bytes of one version of a type into those of another.
//!
//! It only finds where each part ends. Whether the result is a value is for the type's own decoder to say.

use std::ops::Range;

use smallvec::SmallVec;

use super::description::{DefaultBytes, Width};
use crate::{
    bits::{DecodeError, Put, Reader},
    schema::{Precision, VALUE_BYTES_MAX},
};

/// Every struct and option is a level here, so this is looser than the limit on boxes.
pub(super) const LEVELS_MAX: u32 = 128;
const TOO_INTRICATE: DecodeError = DecodeError::Invalid("nesting or number of parts");

pub(super) type StepId = usize;

/// Where a field of the result comes from.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// The field that was read at this position.
    Read(usize),
    Default(DefaultBytes),
}

#[derive(Clone, Debug, Default)]
pub(super) struct RecordSteps {
    /// For each field that is read, in order.
    pub(super) reads: Vec<StepId>,
    /// For each field that is written, in order.
    pub(super) writes: Vec<Source>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Copy {
        exact: Width,
        declared: Width,
    },
    Option(StepId),
    /// A box has no bytes of its own, and counts as an array of one.
    Array {
        element: StepId,
        length: u64,
    },
    List(StepId),
    Record(RecordSteps),
    /// For each variant that is read, the number that is written.
    Enum(Vec<(usize, RecordSteps)>),
}

/// The way from one version of a type to another. Its first step is for the whole value.
#[derive(Clone, Debug)]
pub(crate) struct Translation {
    pub(super) steps: Vec<Step>,
    pub(super) changes_bytes: bool,
}

impl Translation {
    /// False if both versions have the same bytes, as after a rename.
    pub(crate) fn changes_bytes(&self) -> bool {
        self.changes_bytes
    }

    /// Translates bytes that are not trusted.
    pub(crate) fn apply(&self, bytes: &[u8], precision: Precision) -> Result<Vec<u8>, DecodeError> {
        let mut run = Run {
            steps: &self.steps,
            precision,
            reader: Reader::new(bytes),
            out: Vec::with_capacity(bytes.len()),
            steps_left: 16 * bytes.len() + 1024,
        };
        run.step(0, 0)?;
        run.reader.finish()?;
        Ok(run.out)
    }
}

struct Run<'a> {
    steps: &'a [Step],
    precision: Precision,
    reader: Reader<'a>,
    out: Vec<u8>,
    /// A description can have any number of parts that take no bytes.
    steps_left: usize,
}

impl Run<'_> {
    fn step(&mut self, id: StepId, level: u32) -> Result<(), DecodeError> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(TOO_INTRICATE)?;
        if level > LEVELS_MAX || self.out.len() > 2 * VALUE_BYTES_MAX {
            return Err(TOO_INTRICATE);
        }
        let steps = self.steps;
        match &steps[id] {
            Step::Copy { exact, declared } => {
                self.copy(if self.precision == Precision::Exact { *exact } else { *declared })
            }
            Step::Option(inner) => {
                let tag = self.reader.u8()?;
                self.out.push(tag);
                if tag == 0 { Ok(()) } else { self.step(*inner, level + 1) }
            }
            Step::Array { element, length } => {
                (0..*length).try_for_each(|_| self.step(*element, level + 1))
            }
            Step::List(element) => {
                let length = self.reader.varint()?;
                self.out.put_varint(length);
                (0..length).try_for_each(|_| self.element(*element, level + 1))
            }
            Step::Record(record) => self.record(record, level + 1),
            Step::Enum(variants) => {
                let variant = variants.get(self.reader.narrow::<usize>()?);
                let (number, record) = variant.ok_or(DecodeError::Invalid("variant"))?;
                self.out.put_varint(*number as u64);
                self.record(record, level + 1)
            }
        }
    }

    fn copy(&mut self, width: Width) -> Result<(), DecodeError> {
        let before = self.reader.rest();
        match width {
            Width::Bytes(count) => self.reader.take(count.into()).map(drop)?,
            Width::Varints(count) => (0..count).try_for_each(|_| self.reader.varint().map(drop))?,
            Width::Sized => self.reader.sized().map(drop)?,
        }
        self.out.put(&before[..before.len() - self.reader.rest().len()]);
        Ok(())
    }

    /// An element that has no bytes is padded to one, which may hold of only one of the versions.
    fn element(&mut self, id: StepId, level: u32) -> Result<(), DecodeError> {
        let unread = self.reader.rest().len();
        let written = self.out.len();
        self.step(id, level)?;
        if self.reader.rest().len() == unread {
            self.reader.u8()?;
        }
        if self.out.len() == written {
            self.out.push(0);
        }
        Ok(())
    }

    /// Translates each field, and then puts those that are wanted in their new order.
    fn record(&mut self, record: &RecordSteps, level: u32) -> Result<(), DecodeError> {
        let start = self.out.len();
        let mut fields: SmallVec<[Range<usize>; 8]> = SmallVec::new();
        for &field in &record.reads {
            let before = self.out.len();
            self.step(field, level)?;
            fields.push(before..self.out.len());
        }
        let end = self.out.len();
        for source in &record.writes {
            match (source, self.precision) {
                (Source::Read(position), _) => {
                    self.out.extend_from_within(fields[*position].clone())
                }
                (Source::Default(default), Precision::Exact) => self.out.put(&default.exact),
                (Source::Default(default), Precision::Declared) => self.out.put(&default.declared),
            }
        }
        self.out.drain(start..end);
        Ok(())
    }
}
