//! Packing a block of small numbers, four lanes at a time.
//!
//! A large block gives each lane the width of its largest number, which takes one store for each
//! entry. In a small block one outlier would widen too much, and time matters little, so each
//! number is written as an exponential Golomb code of the lane's order.

use wide::{bytemuck::cast, i32x4, u32x4};

use super::{BitReader, BitWriter, DecodeError, stream::WIDTH_MAX};

/// Four lanes of one value: the width of a vector register on every target.
pub(crate) type Quad = [i32; 4];

/// Four numbers that are near zero, as unsigned.
pub(crate) type Small = [u32; 4];

/// The most entries in a block that is packed with Golomb codes.
pub(super) const GOLOMB_MAX: usize = 20;

/// The most bytes that [`pack`] writes for one entry.
pub(crate) const SMALL_BYTES_MAX: usize = 4 * 9;

/// The widths of four lanes, modulo which their differences wrap. They are kept as masks because
/// SSE2 cannot shift lanes by different amounts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wrap {
    mask: i32x4,
    sign: i32x4,
}

impl Wrap {
    pub(crate) fn new(widths: [u8; 4]) -> Self {
        let mask = widths.map(|width| (u32::MAX >> (32 - width)) as i32).into();
        Self { mask, sign: widths.map(|width| 1 << (width - 1)).into() }
    }

    /// `a - b`, the short way round.
    #[inline(always)]
    pub(crate) fn difference(self, a: i32x4, b: i32x4) -> i32x4 {
        (((a - b) & self.mask) ^ self.sign) - self.sign
    }

    /// `value` in the lanes' widths.
    #[inline(always)]
    pub(crate) fn reduce(self, value: i32x4) -> Quad {
        (value & self.mask).to_array()
    }

    /// The difference with its sign in the lowest bit.
    #[inline(always)]
    pub(crate) fn residual(self, value: i32x4, predicted: i32x4) -> Small {
        let difference = self.difference(value, predicted);
        cast((difference + difference) ^ (difference >> 31_u32))
    }

    /// The reverse of [`Wrap::residual`].
    #[inline(always)]
    pub(crate) fn restore(self, small: Small, predicted: i32x4) -> Quad {
        let half: i32x4 = cast(u32x4::from_array(small) >> 1_u32);
        let small: i32x4 = cast(small);
        let sign: i32x4 = (small << 31_u32) >> 31_u32;
        self.reduce(predicted + (half ^ sign))
    }
}

#[inline(always)]
pub(super) fn width_of(value: u32) -> u32 {
    32 - value.leading_zeros()
}

/// About how many bits each lane of the block would take, for choosing between predictions.
#[inline]
pub(crate) fn cost(block: &[Small]) -> [u32; 4] {
    if block.len() > GOLOMB_MAX {
        return widths(block);
    }
    block.iter().fold([0; 4], |sum, small| std::array::from_fn(|i| sum[i] + width_of(small[i])))
}

#[inline(always)]
fn widths(block: &[Small]) -> [u32; 4] {
    let [a, b, c, d] =
        block.iter().fold(u32x4::ZERO, |any, &small| any | u32x4::from_array(small)).to_array();
    [width_of(a), width_of(b), width_of(c), width_of(d)]
}

/// Where each lane starts in a word that holds all four, and the word's width.
#[inline(always)]
fn offsets(widths: [u32; 4]) -> ([u32; 4], u32) {
    let [a, b, c, d] = widths;
    ([0, a, a + b, a + b + c], a + b + c + d)
}

/// Writes the first `lanes` lanes of a block. The others must be zero.
#[inline(always)]
pub(crate) fn pack(block: &[Small], lanes: usize, out: &mut BitWriter<'_>) {
    debug_assert_eq!(widths(block)[lanes..].iter().sum::<u32>(), 0);
    if block.len() <= GOLOMB_MAX {
        for lane in 0..lanes {
            pack_golomb(block, lane, out);
        }
        return;
    }
    let widths = widths(block);
    for &width in &widths[..lanes] {
        out.put(width.into(), 6);
    }
    pack_words(block, widths, out);
}

/// Writes each entry in turn, its lanes from the first. No number is wider than its lane.
#[inline(always)]
pub(super) fn pack_words(block: &[Small], widths: [u32; 4], out: &mut BitWriter<'_>) {
    // The three branches write the same bits. They differ only in how many go into one store.
    let (at, total) = offsets(widths);
    if total <= WIDTH_MAX {
        // Multiplying is faster than shifting by a variable, on x86-64 without BMI2.
        let scale: [u64; 3] = std::hint::black_box([1 << at[1], 1 << at[2], 1 << at[3]]);
        let word = |&[a, b, c, d]: &Small| {
            u64::from(a)
                + u64::from(b) * scale[0]
                + u64::from(c) * scale[1]
                + u64::from(d) * scale[2]
        };
        if 2 * total <= WIDTH_MAX {
            let (pairs, odd) = block.as_chunks();
            out.put_all(pairs.iter().map(|[a, b]| word(a) | word(b) << total), 2 * total);
            out.put_all(odd.iter().map(word), total);
        } else {
            out.put_all(block.iter().map(word), total);
        }
    } else {
        for small in block {
            for (&value, &width) in small.iter().zip(&widths) {
                out.put(value.into(), width);
            }
        }
    }
}

/// Reads what [`pack`] wrote. The length of `block` says which of the two forms that is.
#[inline]
pub(crate) fn unpack(
    input: &mut BitReader<'_>,
    lanes: usize,
    block: &mut [Small],
) -> Result<(), DecodeError> {
    if block.len() <= GOLOMB_MAX {
        block.fill([0; 4]);
        return (0..lanes).try_for_each(|lane| unpack_golomb(input, lane, block));
    }
    let mut widths = [0; 4];
    widths[..lanes].fill_with(|| input.get(6) as u32);
    if widths.iter().any(|&width| width > 32) {
        return Err(DecodeError::Invalid("width"));
    }
    unpack_words(input, widths, block);
    Ok(())
}

/// Reads what [`pack_words`] wrote. No width is over 32.
#[inline(always)]
pub(super) fn unpack_words(input: &mut BitReader<'_>, widths: [u32; 4], block: &mut [Small]) {
    let (at, total) = offsets(widths);
    if total <= WIDTH_MAX {
        let masks = u32x4::from_array(widths.map(|width| ((1u64 << width) - 1) as u32));
        input.get_all(block, total, |word| {
            let lanes = [
                word as u32,
                (word >> at[1]) as u32,
                (word >> at[2]) as u32,
                (word >> at[3]) as u32,
            ];
            (u32x4::from_array(lanes) & masks).to_array()
        });
    } else {
        for small in block {
            for (value, &width) in small.iter_mut().zip(&widths) {
                *value = input.get(width) as u32;
            }
        }
    }
}

/// The order that stands for a lane of zeros, which takes no further bits.
const ALL_ZERO: u32 = 31;

#[inline(always)]
fn pack_golomb(block: &[Small], lane: usize, out: &mut BitWriter<'_>) {
    let values = || block.iter().map(|small| small[lane]);
    if values().all(|value| value == 0) {
        return out.put(ALL_ZERO.into(), 5);
    }
    let bits = |order: u32| -> u32 {
        let extra = |value: u32| width_of(value).saturating_sub(order);
        values().map(|value| order + (2 * extra(value)).max(1)).sum()
    };
    // The best order lies near the mean width, so only three are tried.
    let mean = values().map(width_of).sum::<u32>() / block.len() as u32;
    let orders = mean.saturating_sub(1).min(ALL_ZERO - 1)..=(mean + 1).min(ALL_ZERO - 1);
    let order = orders.min_by_key(|&order| bits(order)).unwrap_or(0);
    out.put(order.into(), 5);
    out.put_all_golomb(values(), order);
}

fn unpack_golomb(
    input: &mut BitReader<'_>,
    lane: usize,
    block: &mut [Small],
) -> Result<(), DecodeError> {
    let order = input.get(5) as u32;
    if order == ALL_ZERO {
        return Ok(());
    }
    input.get_all_golomb(block.iter_mut().map(|small| &mut small[lane]), order)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bits::PAGE;

    #[test]
    fn blocks_of_every_length_and_width_read_back_within_the_bound() {
        for length in 1..=PAGE as u32 {
            for (width, lanes) in [(0, 4), (3, 3), (7, 4), (13, 4), (32, 1), (32, 4)] {
                let number =
                    |seed: u32| seed.wrapping_mul(0x9E37_79B9).checked_shr(32 - width).unwrap_or(0);
                let mut block = vec![[0; 4]; length as usize];
                for (seed, small) in (0..).step_by(4).zip(&mut block) {
                    for (lane, value) in (0..).zip(&mut small[..lanes]) {
                        *value = number(seed + lane);
                    }
                }
                let mut buffer = vec![0; block.len() * SMALL_BYTES_MAX + 8];
                let mut writer = BitWriter::new(&mut buffer);
                pack(&block, lanes, &mut writer);
                let used = writer.finish();

                let mut reader = BitReader::new(&buffer[..used]);
                let mut read = vec![[9; 4]; block.len()];
                unpack(&mut reader, lanes, &mut read).unwrap();

                assert_eq!(read, block, "{length} entries of {width} bits");
                assert_eq!(reader.finish(), Ok(used));
            }
        }
    }

    #[test]
    fn a_residual_goes_the_short_way_round() {
        let wrap = Wrap::new([8, 8, 8, 32]);
        let predicted = i32x4::from_array([255, 0, 7, i32::MAX]);
        let value = [0, 255, 7, i32::MIN];

        let residual = wrap.residual(value.into(), predicted);

        assert_eq!(residual, [2, 1, 0, 2]);
        assert_eq!(wrap.restore(residual, predicted), value);
    }
}
