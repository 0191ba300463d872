//! Sixty-four things to a word: the unit that pages, queries and snapshots all work in.

/// How many entries a page has.
pub(crate) const PAGE: usize = 64;

/// The page that `index` lies in.
#[inline]
pub(crate) const fn page_of(index: u32) -> u32 {
    index >> 6
}

/// Where `index` lies in its page.
#[inline]
pub(crate) const fn offset_of(index: u32) -> usize {
    (index & 63) as usize
}

/// The bit for `index` in its page's masks.
#[inline]
pub(crate) const fn bit_of(index: u32) -> u64 {
    1 << (index & 63)
}

/// The indexes whose bits are set in one page's mask, ascending.
#[inline]
pub(crate) fn indexes(page: u32, mut mask: u64) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let offset = (mask != 0).then(|| mask.trailing_zeros())?;
        mask &= mask - 1;
        Some(page << 6 | offset)
    })
}
