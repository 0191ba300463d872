//! The history of one page as bytes, for a keyframe.
//!
//! A *layer* has the values that one frame left in one column, or those from before the oldest frame. It
//! is a list of entries: a byte with the place in the page, and then the exact value unless it was removed.

use std::ops::Range;

use super::codec::Codec;
use crate::{
    bits::{DecodeError, PAGE, Put, Reader, indexes, offset_of},
    id::Frame,
    schema::{Precision, ValueError},
    world::{storage::column::Column, types::Encoded},
};

const HAS_VALUE: u8 = 1 << 7;

/// Writes the layers of one page after another.
#[derive(Debug, Default)]
pub(crate) struct LayerWriter {
    /// Each layer: its column, its age and its entries.
    pub(crate) out: Vec<u8>,
    pub(crate) values_written: usize,
    entries: Vec<u8>,
    value: Encoded,
}

/// Which layers to write.
#[derive(Clone, Debug)]
pub(crate) struct LayerRequest {
    pub(crate) page: u32,
    /// The entries to write. The others are of no living entity.
    pub(crate) alive: u64,
    pub(crate) frames: Range<Frame>,
    /// What the keyframe calls the column.
    pub(crate) column: u64,
}

impl LayerWriter {
    pub(in crate::world::storage) fn write_column<C: Codec>(
        &mut self,
        codec: &C,
        column: &Column<C::Value>,
        request: &LayerRequest,
    ) -> Result<(), ValueError> {
        let mut result = Ok(());
        column.walk_back(request.page, request.frames.clone(), |frame, written, values| {
            if result.is_ok() && written & request.alive != 0 {
                result = self.write_entries(codec, written & request.alive, values);
                self.finish_layer(frame, request);
            }
        });
        result
    }

    fn write_entries<C: Codec>(
        &mut self,
        codec: &C,
        mask: u64,
        values: &[Option<&C::Value>; PAGE],
    ) -> Result<(), ValueError> {
        self.entries.clear();
        self.values_written += mask.count_ones() as usize;
        for offset in indexes(0, mask).map(offset_of) {
            let Some(value) = values[offset] else {
                self.entries.push(offset as u8);
                continue;
            };
            self.value.clear();
            codec.encode(value, Precision::Exact, &mut self.value)?;
            self.entries.push(offset as u8 | HAS_VALUE);
            self.entries.put_sized(&self.value.bytes);
        }
        Ok(())
    }

    /// The last frame has an age of one, and what is from before them all has zero.
    fn finish_layer(&mut self, frame: Option<Frame>, request: &LayerRequest) {
        self.out.put_varint(request.column);
        self.out.put_varint(frame.map_or(0, |frame| request.frames.end.since(frame)));
        self.out.put_sized(&self.entries);
    }
}

/// One entry of a layer: an index, and its value unless that was removed.
pub(in crate::world) fn read_entry<'a>(
    reader: &mut Reader<'a>,
    page: u32,
    alive: u64,
) -> Result<(u32, Option<&'a [u8]>), DecodeError> {
    let head = reader.u8()?;
    let offset = u32::from(head & !HAS_VALUE);
    if alive.checked_shr(offset).is_none_or(|bits| bits & 1 == 0) {
        return Err(DecodeError::Invalid("value, which is of no living entity"));
    }
    let value = if head & HAS_VALUE == 0 { None } else { Some(reader.sized()?) };
    Ok((page << 6 | offset, value))
}
