//! Sizes on a logarithmic scale, in integers, so that both ends get the same.

/// How many classes of size a miss can be in.
pub(super) const SIZES: usize = 64;

/// About four times the binary logarithm of `2 × size + 1`.
#[inline(always)]
pub(super) fn level(size: u64) -> i32 {
    let odd = 2 * size.min(1 << 40) + 1;
    let octave = odd.ilog2();
    (4 * octave) as i32 + (odd << 2 >> octave & 3) as i32
}

/// The class of a size. Up to three each has its own, and after that there are two to an octave.
#[inline(always)]
pub(super) fn class_of(size: u32) -> usize {
    if size < 4 {
        return size as usize;
    }
    let octave = size.ilog2();
    (2 * octave + (size >> (octave - 1) & 1)) as usize
}

/// How many bits tell the sizes of a class apart.
#[inline(always)]
pub(super) fn bits_within(class: usize) -> u32 {
    (class as u32 / 2).saturating_sub(1)
}

/// The least size of a class, or of the one past the last.
#[inline(always)]
pub(super) fn least_of(class: usize) -> u64 {
    if class < 4 { class as u64 } else { (2 + class as u64 % 2) << bits_within(class) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_classes_cover_every_size_once() {
        for class in 0..SIZES {
            let greatest = least_of(class) + (1 << bits_within(class)) - 1;

            assert_eq!(class_of(least_of(class) as u32), class);
            assert_eq!(class_of(greatest as u32), class);
            assert_eq!(greatest + 1, least_of(class + 1));
        }
        assert_eq!(least_of(SIZES), 1 << 32);
    }
}
