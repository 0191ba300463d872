//! Numbers of any width, least significant bit first.

use super::DecodeError;

/// The widest number that one call reads or writes.
pub(crate) const WIDTH_MAX: u32 = 56;

/// How many Golomb codes of a usual length fit in that.
const CODES_PER_LOAD: usize = 4;

/// Writes into a buffer that has eight bytes to spare, so that every write is one store.
pub(crate) struct BitWriter<'a> {
    buffer: &'a mut [u8],
    position: usize,
    /// The bits of the byte at `position`, of which there are `filled`, fewer than eight.
    pending: u64,
    filled: u32,
}

impl<'a> BitWriter<'a> {
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, position: 0, pending: 0, filled: 0 }
    }

    /// Writes `value`, which has no bit set above `width`.
    #[inline(always)]
    pub(crate) fn put(&mut self, value: u64, width: u32) {
        debug_assert!(width <= WIDTH_MAX && value >> width == 0);
        // Seven pending bits and `WIDTH_MAX` new ones fit one word. All of it is stored, and the
        // position moves past the whole bytes only, so the next store overwrites the rest.
        self.pending |= value << self.filled;
        self.filled += width;
        self.buffer[self.position..self.position + 8].copy_from_slice(&self.pending.to_le_bytes());
        self.position += (self.filled >> 3) as usize;
        self.pending >>= self.filled & !7;
        self.filled &= 7;
    }

    /// Writes values of one width, with the writer's state in registers.
    #[inline(always)]
    pub(crate) fn put_all(&mut self, values: impl Iterator<Item = u64>, width: u32) {
        let mut local = BitWriter { buffer: &mut *self.buffer, ..*self };
        for value in values {
            local.put(value, width);
        }
        self.position = local.position;
        self.pending = local.pending;
        self.filled = local.filled;
    }

    /// The same for Golomb codes of one order.
    #[inline(always)]
    pub(crate) fn put_all_golomb(&mut self, values: impl Iterator<Item = u32>, order: u32) {
        let mut local = BitWriter { buffer: &mut *self.buffer, ..*self };
        for value in values {
            local.put_golomb(value, order);
        }
        self.position = local.position;
        self.pending = local.pending;
        self.filled = local.filled;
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

    /// Writes the high bits of `value` in unary, and then its `low_bits`, which are at most 31.
    #[inline(always)]
    pub(crate) fn put_rice(&mut self, value: u32, low_bits: u32) {
        let high = value >> low_bits;
        let low = u64::from(value) & ((1 << low_bits) - 1);
        if high < WIDTH_MAX - 32 {
            return self.put((low << 1 | 1) << high, high + 1 + low_bits);
        }
        self.put_unary(high);
        self.put(low, low_bits);
    }

    /// Writes an exponential Golomb code. A number below `2^order` is a one and its `order` bits. A wider
    /// one is a zero for each extra bit, a one, and its bits but the highest.
    #[inline(always)]
    pub(crate) fn put_golomb(&mut self, value: u32, order: u32) {
        let extra = (u32::BITS - value.leading_zeros()).saturating_sub(order);
        let kept = order + extra.saturating_sub(1);
        let low = u64::from(value) & ((1 << kept) - 1);
        if extra + kept < WIDTH_MAX {
            return self.put((low << 1 | 1) << extra, extra + 1 + kept);
        }
        self.put(1 << extra, extra + 1);
        self.put(low, kept);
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

    /// A word whose lowest `WIDTH_MAX` bits, at least, are the next in the stream.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let at = self.bit >> 3;
        let word = match self.bytes.get(at..at + 8).and_then(|word| word.try_into().ok()) {
            Some(word) => u64::from_le_bytes(word),
            None => padded(self.bytes.get(at..).unwrap_or_default()),
        };
        word >> (self.bit & 7)
    }

    #[inline(always)]
    pub(crate) fn get(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit += width as usize;
        value
    }

    /// Fills `out` from words that start `width` bits apart. A word's higher bits are not cleared.
    #[inline(always)]
    pub(crate) fn get_all<T>(&mut self, out: &mut [T], width: u32, from_word: impl Fn(u64) -> T) {
        let mut local = BitReader { ..*self };
        for out in out {
            *out = from_word(local.peek());
            local.bit += width as usize;
        }
        self.bit = local.bit;
    }

    /// Counts the zeros before the next one, and reads past both.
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

    /// Fills `out` with Golomb codes of one order, with the reader's state in registers.
    #[inline(always)]
    pub(crate) fn get_all_golomb<'b>(
        &mut self,
        out: impl Iterator<Item = &'b mut u32>,
        order: u32,
    ) -> Result<(), DecodeError> {
        let mut local = BitReader { ..*self };
        // Several short codes come from one load, so that each waits only for a shift of the one before.
        let mut word: u64 = 0;
        let mut bits_left: u32 = 0;
        for (position, out) in out.enumerate() {
            if position % CODES_PER_LOAD == 0 {
                word = local.peek();
                bits_left = WIDTH_MAX;
            }
            let extra = word.trailing_zeros();
            let length = order + (2 * extra).max(1);
            if length > bits_left || extra > u32::BITS - order {
                *out = local.get_golomb(order)?;
                word = local.peek();
                bits_left = WIDTH_MAX;
                continue;
            }
            let kept = length - extra - 1;
            *out = (u64::from(extra > 0) << kept | word >> (extra + 1) & ((1 << kept) - 1)) as u32;
            word >>= length;
            bits_left -= length;
            local.bit += length as usize;
        }
        self.bit = local.bit;
        Ok(())
    }

    /// Reads what [`BitWriter::put_golomb`] wrote, of an order below 32.
    #[inline(always)]
    pub(crate) fn get_golomb(&mut self, order: u32) -> Result<u32, DecodeError> {
        let word = self.peek();
        let extra = word.trailing_zeros();
        if extra > u32::BITS - order {
            return Err(DecodeError::Invalid("width"));
        }
        let kept = order + extra.saturating_sub(1);
        self.bit += extra as usize + 1;
        let rest = if extra + kept < WIDTH_MAX { word >> (extra + 1) } else { self.peek() };
        self.bit += kept as usize;
        Ok((u64::from(extra > 0) << kept | rest & ((1 << kept) - 1)) as u32)
    }

    /// How many bytes were read.
    pub(crate) fn finish(self) -> Result<usize, DecodeError> {
        let used = self.bit.div_ceil(8);
        if used <= self.bytes.len() { Ok(used) } else { Err(DecodeError::Truncated) }
    }
}

#[cold]
fn padded(rest: &[u8]) -> u64 {
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_read_back() {
        let number = |width: u32| 0xA5C3_96F0_5A3C_69E1 & ((1 << width) - 1);
        let mut buffer = [0; 256];
        let mut writer = BitWriter::new(&mut buffer);
        for width in 0..=WIDTH_MAX {
            writer.put(number(width), width);
        }
        writer.put_unary(130);
        let used = writer.finish();

        let mut reader = BitReader::new(&buffer[..used]);
        for width in 0..=WIDTH_MAX {
            assert_eq!(reader.get(width), number(width));
        }
        assert_eq!(reader.get_unary(), Ok(130));
        assert_eq!(reader.finish(), Ok(used));
    }

    #[test]
    fn reading_past_the_end_gives_zeros_and_then_an_error() {
        let mut reader = BitReader::new(&[0xFF]);

        assert_eq!(reader.get(12), 0xFF);
        assert_eq!(reader.finish(), Err(DecodeError::Truncated));
        assert_eq!(BitReader::new(&[0; 20]).get_unary(), Err(DecodeError::Truncated));
    }
}
