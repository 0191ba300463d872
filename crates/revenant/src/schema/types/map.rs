//! Maps and sets. Hints apply to a map's values, never to keys.
//!
//! Ordered collections are written in their own order, and hashed ones in the order of their bytes.
//! Masking references can disorder keys or make two equal, so decoding takes any order and keeps
//! the last of equal keys.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::mem;

use super::sequence::{decode_all, encode_all};
use crate::id::Entity;
use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError, to_bytes};

/// As [`encode_all`], but sorts the elements by their bytes.
///
/// The scratch space is the tail of the two output buffers, so that nothing else is allocated.
fn encode_sorted<T, I: ExactSizeIterator>(
    elements: I,
    hints: Hints,
    out: &mut Encoder<'_>,
    write: impl Fn(I::Item, &mut Encoder<'_>) -> Result<(), ValueError>,
) -> Result<(), ValueError> {
    let count = elements.len();
    out.length(hints, count)?;
    // A row for each element: where its bytes start and end, then where its references do.
    let start = out.bytes.len();
    let table = out.references.len();
    out.references.resize(table + 4 * count, 0);
    out.nested(count.saturating_mul(size_of::<T>()), |out| {
        elements.enumerate().try_for_each(|(index, element)| {
            let bytes = out.bytes.len();
            let references = out.references.len();
            out.element(|out| write(element, out)).map_err(|error| error.within("[]"))?;
            let row = [bytes, out.bytes.len(), references, out.references.len()];
            out.references[table + 4 * index..][..4].copy_from_slice(&row.map(|at| at as u32));
            Ok(())
        })
    })?;

    let end = out.bytes.len();
    let references_end = out.references.len();
    let (rows, _) = out.references[table..][..4 * count].as_chunks_mut::<4>();
    rows.sort_unstable_by_key(|row| &out.bytes[row[0] as usize..row[1] as usize]);
    for row in (table..).step_by(4).take(count) {
        let [from, to, first, last] = [0, 1, 2, 3].map(|at| out.references[row + at] as usize);
        let destination = start + out.bytes.len() - end;
        for reference in first..last {
            let within = out.references[reference] as usize - from;
            out.references.push((destination + within) as u32);
        }
        out.bytes.extend_from_within(from..to);
    }
    out.bytes.drain(start..end);
    out.references.drain(table..references_end);
    Ok(())
}

/// Implements a map and its set. `$hashed` says that their own order differs between machines.
macro_rules! keyed {
    ($map:ident, $set:ident, key: [$($bound:tt)+], $(hasher: $hasher:ident,)?
     encode: $encode:ident, hashed: $hashed:literal) => {
        impl<K, V $(, $hasher)?> Net for $map<K, V $(, $hasher)?>
        where
            K: Net + $($bound)+,
            V: Net,
            $($hasher: BuildHasher + Default + Send + Sync + 'static,)?
        {
            const ACCEPTS: Accepts = V::ACCEPTS.with_max();

            fn shape(hints: Hints) -> Shape {
                let pair = vec![K::shape(Hints::NONE), V::shape(hints.for_elements())];
                let entry = Box::new(Shape::new(Kind::Tuple(pair), Hints::NONE));
                Shape::new(Kind::Map { family: stringify!($map), entry }, hints)
            }

            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                $encode::<(K, V), _>(self.iter(), hints, out, |(key, value), out| {
                    key.encode(Hints::NONE, out)?;
                    value.encode(hints.for_elements(), out)
                })
            }

            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let entries = decode_all(hints, input, |input| {
                    Ok((K::decode(Hints::NONE, input)?, V::decode(hints.for_elements(), input)?))
                });
                entries.map(Self::from_iter)
            }

            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                for (key, value) in self {
                    if let (Some(from), Some(to)) = (from.get(key), to.get(key)) {
                        value.nudge(hints, from, to, amount);
                    }
                }
            }

            fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
                if !K::MAY_REFER {
                    for value in self.values_mut() {
                        value.visit_references(visit);
                    }
                    return;
                }
                let mut entries = Vec::from_iter(mem::take(self));
                if $hashed {
                    // Keys that become equal must leave the same survivor on every machine.
                    entries.sort_by_cached_key(|(key, _)| to_bytes(key).ok());
                }
                entries.visit_references(visit);
                self.extend(entries);
            }

            fn latch(&mut self, earlier: &Self) {
                for (key, value) in self {
                    if let Some(earlier) = earlier.get(key) {
                        value.latch(earlier);
                    }
                }
            }

            fn subtract_sums(&mut self, other: &Self) {
                for (key, value) in self {
                    if let Some(other) = other.get(key) {
                        value.subtract_sums(other);
                    }
                }
            }

            fn release(&mut self) {
                for value in self.values_mut() {
                    value.release();
                }
            }
        }

        impl<K $(, $hasher)?> Net for $set<K $(, $hasher)?>
        where
            K: Net + $($bound)+,
            $($hasher: BuildHasher + Default + Send + Sync + 'static,)?
        {
            const ACCEPTS: Accepts = Accepts::NOTHING.with_max();

            fn shape(hints: Hints) -> Shape {
                let element = Box::new(K::shape(Hints::NONE));
                Shape::new(Kind::List { family: stringify!($set), element }, hints)
            }

            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                $encode::<K, _>(self.iter(), hints, out, |key, out| key.encode(Hints::NONE, out))
            }

            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                decode_all(hints, input, |input| K::decode(Hints::NONE, input)).map(Self::from_iter)
            }

            fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
                if K::MAY_REFER {
                    let mut keys = Vec::from_iter(mem::take(self));
                    keys.visit_references(visit);
                    self.extend(keys);
                }
            }
        }
    };
}

keyed!(BTreeMap, BTreeSet, key: [Ord], encode: encode_all, hashed: false);
keyed!(HashMap, HashSet, key: [Eq + Hash], hasher: S, encode: encode_sorted, hashed: true);
