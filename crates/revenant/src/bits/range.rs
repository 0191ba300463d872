//! A range coder: each symbol takes the bits that its probability calls for, fractions included.
//!
//! Its exact output is part of the protocol. A reader takes zeros past the end, so any bytes decode to
//! something, and a writer leaves out the zeros that it would end with.

/// The shares of all symbols add up to 2 to this power.
const SHARE_BITS: u32 = 15;
const SHARES: u32 = 1 << SHARE_BITS;
/// A byte is moved whenever the range falls below this.
const RANGE_MIN: u32 = 1 << 24;
/// The most raw bits that are coded at once.
const RAW_BITS_MAX: u32 = 12;

/// How likely each of `N` symbols is. None is impossible.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Odds<const N: usize> {
    /// The shares of each symbol and of all before it.
    ends: [u16; N],
}

impl<const N: usize> Odds<N> {
    /// From weights below 2⁴⁰, which are not all zero.
    pub(crate) fn new(weights: [u64; N]) -> Self {
        let total: u64 = weights.iter().sum();
        let mut before: u64 = 0;
        let ends = std::array::from_fn(|symbol| {
            before += weights[symbol];
            (before * u64::from(SHARES - N as u32) / total) as u16 + symbol as u16 + 1
        });
        Self { ends }
    }

    /// Where a symbol's shares start, and how many they are.
    #[inline(always)]
    fn shares_of(&self, symbol: usize) -> (u32, u32) {
        let start = symbol.checked_sub(1).map_or(0, |before| self.ends[before]);
        (start.into(), (self.ends[symbol] - start).into())
    }

    /// How many bits a symbol takes.
    pub(crate) fn bits(&self, symbol: usize) -> f32 {
        SHARE_BITS as f32 - (self.shares_of(symbol).1 as f32).log2()
    }
}

pub(crate) struct RangeWriter<'a> {
    out: &'a mut Vec<u8>,
    low: u32,
    range: u32,
}

impl<'a> RangeWriter<'a> {
    /// Writes to `out`, in place of what it had.
    pub(crate) fn new(out: &'a mut Vec<u8>) -> Self {
        out.clear();
        Self { out, low: 0, range: u32::MAX }
    }

    #[inline(always)]
    pub(crate) fn put<const N: usize>(&mut self, odds: &Odds<N>, symbol: usize) {
        let (start, shares) = odds.shares_of(symbol);
        self.narrow(start, shares, SHARE_BITS);
    }

    /// Writes the low `width` bits of `value`, each of which is as likely set as not.
    #[inline(always)]
    pub(crate) fn put_raw(&mut self, mut value: u32, mut width: u32) {
        while width > 0 {
            let bits = width.min(RAW_BITS_MAX);
            self.narrow(value % (1 << bits), 1, bits);
            value >>= bits;
            width -= bits;
        }
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, shares: u32, bits: u32) {
        let share = self.range >> bits;
        self.raise(share * start);
        self.range = share * shares;
        while self.range < RANGE_MIN {
            self.out.push((self.low >> 24) as u8);
            self.low <<= 8;
            self.range <<= 8;
        }
    }

    /// The whole number stays below one, so a carry ends within the bytes that are written.
    #[inline(always)]
    fn raise(&mut self, amount: u32) {
        let mut carries: bool;
        (self.low, carries) = self.low.overflowing_add(amount);
        let mut written = self.out.iter_mut().rev();
        while carries && let Some(byte) = written.next() {
            (*byte, carries) = byte.overflowing_add(1);
        }
    }

    /// Ends on the number in the range that has the most zeros behind it.
    pub(crate) fn finish(mut self) {
        let to_round = self.low.wrapping_neg();
        self.raise(if to_round < self.range { to_round } else { to_round % RANGE_MIN });
        self.out.push((self.low >> 24) as u8);
        while self.out.pop_if(|byte| *byte == 0).is_some() {}
    }
}

pub(crate) struct RangeReader<'a> {
    bytes: std::slice::Iter<'a, u8>,
    /// How far the number lies above the low end of the range.
    offset: u32,
    range: u32,
}

impl<'a> RangeReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let mut reader = Self { bytes: bytes.iter(), offset: 0, range: u32::MAX };
        for _ in 0..4 {
            reader.take_byte();
        }
        reader
    }

    #[inline(always)]
    fn take_byte(&mut self) {
        self.offset = self.offset << 8 | self.bytes.next().copied().map_or(0, u32::from);
    }

    #[inline(always)]
    pub(crate) fn get<const N: usize>(&mut self, odds: &Odds<N>) -> usize {
        let point = self.point(SHARE_BITS) as u16;
        // Counting without a branch vectorises.
        let symbol: u16 = odds.ends.iter().map(|&end| u16::from(end <= point)).sum();
        let (start, shares) = odds.shares_of(symbol.into());
        self.narrow(start, shares, SHARE_BITS);
        symbol.into()
    }

    #[inline(always)]
    pub(crate) fn get_raw(&mut self, width: u32) -> u32 {
        let mut value: u32 = 0;
        let mut done: u32 = 0;
        while done < width {
            let bits = (width - done).min(RAW_BITS_MAX);
            let point = self.point(bits);
            self.narrow(point, 1, bits);
            value |= point << done;
            done += bits;
        }
        value
    }

    #[inline(always)]
    fn point(&self, bits: u32) -> u32 {
        (self.offset / (self.range >> bits)).min((1 << bits) - 1)
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, shares: u32, bits: u32) {
        let share = self.range >> bits;
        self.offset -= share * start;
        self.range = share * shares;
        while self.range < RANGE_MIN {
            self.take_byte();
            self.range <<= 8;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn skewed() -> Odds<4> {
        Odds::new([1000, 0, 20, 1])
    }

    proptest! {
        #[test]
        fn symbols_and_raw_bits_read_back_in_the_bits_that_their_odds_give(
            items in prop::collection::vec((0..4_usize, any::<u32>(), 0..=32_u32), 0..200),
        ) {
            let mut bytes = Vec::new();
            let mut writer = RangeWriter::new(&mut bytes);
            for &(symbol, value, width) in &items {
                writer.put(&skewed(), symbol);
                writer.put_raw(value, width);
            }
            writer.finish();

            let mut reader = RangeReader::new(&bytes);
            for &(symbol, value, width) in &items {
                prop_assert_eq!(reader.get(&skewed()), symbol);
                prop_assert_eq!(u64::from(reader.get_raw(width)), u64::from(value) % (1 << width));
            }
            let bits: f32 = items.iter().map(|&(symbol, _, width)| skewed().bits(symbol) + width as f32).sum();
            prop_assert!(bytes.len() as f32 <= bits / 8.0 + 1.1);
        }

        #[test]
        fn any_bytes_read_as_symbols_that_exist(bytes: Vec<u8>) {
            let mut reader = RangeReader::new(&bytes);
            for width in 0..=32 {
                prop_assert!(reader.get(&skewed()) < 4);
                prop_assert!(u64::from(reader.get_raw(width)) < 1 << width);
            }
        }
    }
}
