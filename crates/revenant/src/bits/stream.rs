//! Numbers of any width, least significant bit first.

use super::DecodeError;

/// The widest number that one call reads or writes.
pub(crate) const WIDTH_MAX: u32 = 56;

/// Writes into a buffer that has eight bytes to spare, so that every write is one store.
pub(crate) struct BitWriter<'a> {
    buffer: &'a mut [u8],
    position: usize,
    pending: u64,
    filled: u32,
}

impl<'a> BitWriter<'a> {
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, position: 0, pending: 0, filled: 0 }
    }

    /// Writes `value`, which has no bit set above `width`.
    #[inline]
    pub(crate) fn put(&mut self, value: u64, width: u32) {
        self.pending |= value << self.filled;
        self.filled += width;
        self.buffer[self.position..self.position + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.position += (self.filled >> 3) as usize;
        self.pending >>= self.filled & !7;
        self.filled &= 7;
    }

    /// Writes `count` zeros and a one.
    #[inline]
    pub(crate) fn put_unary(&mut self, mut count: u32) {
        while count >= WIDTH_MAX {
            self.put(0, WIDTH_MAX);
            count -= WIDTH_MAX;
        }
        self.put(1 << count, count + 1);
    }

    /// How many bytes were written.
    pub(crate) fn finish(self) -> usize {
        self.position + usize::from(self.filled > 0)
    }
}

/// Reads zeros past the end, which [`BitReader::finish`] then reports.
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    bit: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, bit: 0 }
    }

    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.bit >> 3..).unwrap_or_default();
        let word =
            rest.first_chunk().map_or_else(|| padded(rest), |word| u64::from_le_bytes(*word));
        word >> (self.bit & 7)
    }

    #[inline]
    pub(crate) fn get(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit += width as usize;
        value
    }

    #[inline]
    pub(crate) fn get_unary(&mut self) -> Result<u32, DecodeError> {
        let start = self.bit;
        loop {
            let zeros = self.peek().trailing_zeros();
            if zeros < WIDTH_MAX {
                self.bit += zeros as usize + 1;
                return Ok((self.bit - start - 1) as u32);
            }
            self.bit += WIDTH_MAX as usize;
            if self.bit >> 3 > self.bytes.len() {
                return Err(DecodeError::Truncated);
            }
        }
    }

    /// How many bytes were read.
    pub(crate) fn finish(self) -> Result<usize, DecodeError> {
        Some(self.bit.div_ceil(8))
            .filter(|&used| used <= self.bytes.len())
            .ok_or(DecodeError::Truncated)
    }
}

#[cold]
fn padded(rest: &[u8]) -> u64 {
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
