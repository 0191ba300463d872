//! Which part of an older type has become which part of a newer one.

use rustc_hash::FxHashMap;

use super::description::{Description, Field, Variant};

/// Two versions of the same types.
#[derive(Clone, Copy)]
pub(crate) struct Versions<'a> {
    pub(crate) older: &'a Description,
    pub(crate) newer: &'a Description,
}

/// A change that cannot be bridged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mismatch {
    /// The type and the field, such as `Inventory.items[].name`.
    pub(crate) path: String,
    pub(crate) problem: String,
}

impl Mismatch {
    pub(crate) fn new(path: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { path: path.into(), problem: problem.into() }
    }
}

/// For each newer name, the position of the older one that it was. `former` gives a newer one's earlier names.
///
/// A rename goes first, so a field may take a name that another has given up.
fn pair_by_name<'a>(
    older: impl Iterator<Item = &'a str>,
    newer: &[&'a str],
    former: impl Fn(usize) -> Vec<&'a str>,
) -> Vec<Option<usize>> {
    let mut unclaimed: FxHashMap<&str, usize> = older.zip(0..).collect();
    let is_known = Vec::from_iter(newer.iter().map(|name| unclaimed.contains_key(name)));
    let mut pairs: Vec<Option<usize>> = vec![None; newer.len()];
    for position in (0..newer.len()).filter(|&position| !is_known[position]) {
        pairs[position] = former(position).into_iter().find_map(|name| unclaimed.remove(name));
    }
    for position in (0..newer.len()).filter(|&position| is_known[position]) {
        pairs[position] = unclaimed.remove(newer[position]);
    }
    pairs
}

fn borrowed(names: &[String]) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

pub(super) fn pair_fields(older: &[Field], newer: &[Field]) -> Vec<Option<usize>> {
    let names = Vec::from_iter(newer.iter().map(|field| field.name.as_str()));
    pair_by_name(older.iter().map(|field| &*field.name), &names, |at| borrowed(&newer[at].was))
}

pub(super) fn pair_variants(older: &[Variant], newer: &[Variant]) -> Vec<Option<usize>> {
    let names = Vec::from_iter(newer.iter().map(|variant| variant.name.as_str()));
    pair_by_name(older.iter().map(|variant| &*variant.name), &names, |at| borrowed(&newer[at].was))
}

/// The same pairs from the other side: for each of `count` older parts, the newer one.
pub(super) fn reversed(pairs: &[Option<usize>], count: usize) -> Vec<Option<usize>> {
    let mut reversed: Vec<Option<usize>> = vec![None; count];
    for (newer, older) in pairs.iter().enumerate() {
        if let Some(older) = *older {
            reversed[older] = Some(newer);
        }
    }
    reversed
}
