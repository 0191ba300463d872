//! Packing a block in which a few numbers may be far larger than the rest.
//!
//! Each lane has either the width of its largest number, or Golomb codes. The lanes with a width share
//! one store for each entry, while a Golomb code takes a store of its own. So a lane gets those only
//! where they save enough to pay for the time.

use wide::{bytemuck::cast, f32x4, i32x4, u32x4};

use super::{
    BitReader, BitWriter, DecodeError,
    pack::{GOLOMB_MAX, Small, pack_words, unpack_words, width_of},
};

/// A lane starts with a code of this many bits: its width, or else `FIRST_ORDER` plus its order.
const CODE_BITS: u32 = 6;
const FIRST_ORDER: u32 = 33;
const ORDER_MAX: i32 = 30;

/// How much time is spent to save bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effort {
    Quick,
    Thorough,
}

impl Effort {
    /// Whether a block's coding is chosen from a sample of its entries.
    #[inline(always)]
    pub(crate) fn samples(self, entries: usize) -> bool {
        self == Self::Quick && entries > GOLOMB_MAX
    }

    /// What a Golomb code is taken to cost beyond its number's width, in quarters of a bit. That is
    /// about six in bits, and the rest stands for time.
    #[inline(always)]
    fn golomb_toll(self, entries: usize) -> i32 {
        if self.samples(entries) { 14 } else { 5 }
    }
}

/// The width of each number, by way of a float's exponent. It is wrong from 25 bits on, which can only
/// lead to a poor choice.
#[inline(always)]
fn rough_widths(small: Small) -> i32x4 {
    let float = f32x4::from_i32x4(cast(small)).abs().fast_max(f32x4::HALF);
    (cast::<f32x4, i32x4>(float) >> 23_u32) - i32x4::splat(126)
}

/// What is known of a block's numbers, lane by lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    any: u32x4,
    width_sums: i32x4,
}

impl Tally {
    #[inline(always)]
    pub(crate) fn add(&mut self, small: Small) {
        self.any |= u32x4::from_array(small);
        self.width_sums += rough_widths(small);
    }

    /// The tally of a block, from this one of `sampled` of its entries and all its numbers or-ed together.
    #[inline(always)]
    pub(crate) fn widened(self, sampled: usize, entries: usize, any: u32x4) -> Self {
        let scale = i32x4::splat(256 * entries as i32 / sampled as i32);
        Self { any, width_sums: (self.width_sums * scale) >> 8_u32 }
    }

    /// The Golomb order that is about the best for a lane.
    #[inline(always)]
    fn mean_width(self, lane: usize, entries: usize) -> i32 {
        (self.width_sums.to_array()[lane] / entries as i32).clamp(0, ORDER_MAX)
    }

    #[inline(always)]
    pub(crate) fn is_zero(self) -> bool {
        self.any == u32x4::ZERO
    }

    /// The quarter bits that each lane would take with one width, and with Golomb codes.
    #[inline(always)]
    fn costs(self, entries: usize, effort: Effort) -> (i32x4, i32x4) {
        let count = i32x4::splat(entries as i32);
        let widths: i32x4 = cast(self.widths());
        let toll = i32x4::splat(entries as i32 * effort.golomb_toll(entries));
        ((widths * count) << 2_u32, (self.width_sums << 2_u32) + toll)
    }

    #[inline(always)]
    fn widths(self) -> [u32; 4] {
        let [a, b, c, d] = self.any.to_array();
        [width_of(a), width_of(b), width_of(c), width_of(d)]
    }

    /// Takes from `other` the lanes that are cheaper there, and returns those with all bits set.
    #[inline(always)]
    pub(crate) fn take_cheaper(&mut self, other: Self, entries: usize, effort: Effort) -> u32x4 {
        let (own_fixed, own_golomb) = self.costs(entries, effort);
        let (other_fixed, other_golomb) = other.costs(entries, effort);
        let cheaper: i32x4 = (other_fixed.min(other_golomb) - own_fixed.min(own_golomb)) >> 31_u32;
        self.width_sums ^= (self.width_sums ^ other.width_sums) & cheaper;
        self.any ^= (self.any ^ other.any) & cast::<i32x4, u32x4>(cheaper);
        cast(cheaper)
    }
}

/// The best Golomb order of each lane, and the bits that it takes. It lies near the mean width.
#[inline(always)]
fn best_orders(block: &[Small], tally: Tally) -> ([i32; 4], [i32; 4]) {
    const TRIED: usize = 3;
    let count = block.len() as i32;
    let mut lowest = [0; 4];
    for (lane, lowest) in lowest.iter_mut().enumerate() {
        *lowest = (tally.mean_width(lane, block.len()) - 1).clamp(0, ORDER_MAX - 2);
    }
    let mut beyond_orders = [i32x4::ZERO; TRIED];
    for &small in block {
        let mut extra = rough_widths(small) - i32x4::from_array(lowest);
        for bits in &mut beyond_orders {
            *bits += (extra + extra).max(i32x4::ONE);
            extra -= i32x4::ONE;
        }
    }
    let mut best = (lowest, [i32::MAX; 4]);
    for (step, beyond_order) in (0..).zip(beyond_orders) {
        for (lane, beyond_order) in beyond_order.to_array().into_iter().enumerate() {
            let order = lowest[lane] + step;
            let bits = order * count + beyond_order;
            if bits < best.1[lane] {
                (best.0[lane], best.1[lane]) = (order, bits);
            }
        }
    }
    best
}

/// Writes the first `lanes` lanes of a block that `tally` is of. The others must be zero. It leaves
/// other numbers in `block`.
#[inline(always)]
pub(crate) fn pack(
    block: &mut [Small],
    lanes: usize,
    tally: Tally,
    effort: Effort,
    out: &mut BitWriter<'_>,
) {
    let mut codes = tally.widths();
    debug_assert!(codes[lanes..].iter().all(|&width| width == 0));
    let (fixed, golomb) = tally.costs(block.len(), effort);
    let savings = (fixed - golomb).to_array();
    if effort.samples(block.len()) {
        for lane in (0..lanes).filter(|&lane| savings[lane] > 0) {
            codes[lane] = FIRST_ORDER + tally.mean_width(lane, block.len()) as u32;
        }
    } else if savings.iter().any(|&saving| saving > 0) {
        let (orders, bits) = best_orders(block, tally);
        for lane in 0..lanes {
            if savings[lane] > 0 && 4 * bits[lane] < fixed.to_array()[lane] {
                codes[lane] = FIRST_ORDER + orders[lane] as u32;
            }
        }
    }
    let head = codes.iter().rev().fold(0, |head, &code| head << CODE_BITS | u64::from(code));
    out.put(head, CODE_BITS * lanes as u32);
    for (lane, &code) in codes.iter().enumerate() {
        if let Some(order) = code.checked_sub(FIRST_ORDER) {
            let numbers = block.iter_mut().map(|small| std::mem::take(&mut small[lane]));
            out.put_all_golomb(numbers, order);
        }
    }
    let widths = widths_of(codes);
    if widths != [0; 4] {
        pack_words(block, widths, out);
    }
}

#[inline(always)]
fn widths_of(codes: [u32; 4]) -> [u32; 4] {
    codes.map(|code| if code < FIRST_ORDER { code } else { 0 })
}

/// Reads what [`pack`] wrote. `spare` is as long as `block`, or longer.
#[inline(always)]
pub(crate) fn unpack(
    input: &mut BitReader<'_>,
    lanes: usize,
    block: &mut [Small],
    spare: &mut [Small],
) -> Result<(), DecodeError> {
    let head = input.get(CODE_BITS * lanes as u32);
    let codes = [0, 1, 2, 3].map(|lane| (head >> (lane * CODE_BITS)) as u32 % (1 << CODE_BITS));
    let widths = widths_of(codes);
    if widths == codes {
        unpack_words(input, widths, block);
        return Ok(());
    }
    let coded = &mut spare[..block.len()];
    coded.fill([0; 4]);
    for (lane, &code) in codes.iter().enumerate() {
        if let Some(order) = code.checked_sub(FIRST_ORDER) {
            input.get_all_golomb(coded.iter_mut().map(|small| &mut small[lane]), order)?;
        }
    }
    unpack_words(input, widths, block);
    for (small, &coded) in block.iter_mut().zip(&*coded) {
        *small = (u32x4::from_array(*small) | u32x4::from_array(coded)).to_array();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::bits::{PAGE, pack::SMALL_BYTES_MAX, vectorised};

    #[inline(always)]
    fn packed(block: &[Small], effort: Effort) -> Vec<u8> {
        let mut tally = Tally::default();
        block.iter().for_each(|&small| tally.add(small));
        let mut buffer = vec![0; (block.len() + 1) * SMALL_BYTES_MAX];
        let mut writer = BitWriter::new(&mut buffer);
        pack(&mut block.to_vec(), 4, tally, effort, &mut writer);
        let used = writer.finish();
        buffer[..used].to_vec()
    }

    /// Reads a block one bit at a time, as `docs/internals/wire.md` describes it.
    fn read_by_the_book(bytes: &[u8], entries: usize) -> Vec<Small> {
        let mut bits =
            bytes.iter().flat_map(|byte| (0..8).map(move |bit| u64::from(byte >> bit & 1)));
        let mut take =
            |width: u32| (0..width).map(|bit| bits.next().unwrap() << bit).sum::<u64>() as u32;
        let codes = [(); 4].map(|()| take(6));
        let mut block = vec![[0; 4]; entries];
        for lane in (0..4).filter(|&lane| codes[lane] > 32) {
            let order = codes[lane] - 33;
            for small in &mut block {
                small[lane] = match (0..).find(|_| take(1) == 1).unwrap() {
                    0 => take(order),
                    extra => 1 << (order + extra - 1) | take(order + extra - 1),
                };
            }
        }
        for small in &mut block {
            for lane in (0..4).filter(|&lane| codes[lane] <= 32) {
                small[lane] = take(codes[lane]);
            }
        }
        block
    }

    fn blocks() -> impl Strategy<Value = Vec<Small>> {
        let number = |usual: u32| {
            let shift = prop_oneof![20 => Just(usual), 1 => 0..32_u32];
            (any::<u32>(), shift).prop_map(|(number, shift)| number.checked_shr(shift).unwrap_or(0))
        };
        prop::array::uniform4(0..=32_u32)
            .prop_flat_map(move |usual| prop::collection::vec(usual.map(number), 1..=PAGE))
    }

    proptest! {
        #[test]
        fn every_path_writes_and_reads_what_a_scalar_reader_does(block in blocks(), is_quick: bool) {
            let effort = if is_quick { Effort::Quick } else { Effort::Thorough };
            let bytes = packed(&block, effort);
            prop_assert_eq!(&vectorised(#[inline(always)] || packed(&block, effort)), &bytes);
            prop_assert_eq!(&read_by_the_book(&bytes, block.len()), &block);

            let mut reader = BitReader::new(&bytes);
            let mut read = vec![[9; 4]; block.len()];
            vectorised(#[inline(always)] || unpack(&mut reader, 4, &mut read, &mut [[9; 4]; PAGE])).unwrap();
            prop_assert_eq!(read, block);
            prop_assert_eq!(reader.finish(), Ok(bytes.len()));
        }
    }

    #[test]
    fn one_large_number_does_not_widen_the_others() {
        let mut block = [[1, 0, 1, 1]; PAGE];
        let even = packed(&block, Effort::Quick).len();
        block[7][2] = 1 << 20;

        assert!(packed(&block, Effort::Quick).len() <= even + PAGE / 8 + 6);
    }
}
