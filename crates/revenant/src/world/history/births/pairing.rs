//! Which births in two runs of one frame are the same.
//!
//! Two births are paired only if nothing speaks for another pairing. A birth that is left over
//! loses its calls with a notice, which is the lesser harm than a call that lands on another.
//!
//! Two births can be the same only if they share the frame, the range, the types of the bundle and the spawning
//! call in the game's source. They are then compared as their frame left them. A *measure* is a component that is
//! frequent or holds only floats, as a position does. All other components are a birth's *traits*.
//!
//! - If traits and measures are equal, and both runs have as many such births, they pair in order.
//! - If only measures differ, and both runs have as many births with those traits, they pair in order, unless equal
//!   measures suggest another pairing.
//! - If traits differ, and both runs have as many births that were spawned for that Owner or are controlled by it,
//!   they pair in order.
//!
//! Any other birth is left over. A rollback hashes each birth of the replayed frames twice for this.

use super::birth::{Birth, Counterpart};

/// Sets the counterpart of each birth. It leaves both lists in no particular order.
pub(super) fn pair(old: &mut [Birth], new: &mut [Birth]) {
    for_each_class(old, new, |birth| (birth.origin, birth.traits), pair_alike);
    // An Owner's late input is expected to change the values of what is spawned for that Owner.
    let is_unpaired = |birth: &Birth| birth.counterpart == Counterpart::None;
    let by_owner = |birth: &Birth| (birth.origin, birth.owner);
    for_each_class(old, new, by_owner, |old, new| {
        let is_owned = old[0].owner.is_some();
        if is_owned && old.len() == new.len() && old.iter().chain(&*new).all(is_unpaired) {
            pair_in_order(old, new);
        }
    });
}

/// Pairs births that differ at most in their measures, such as where they stand.
fn pair_alike(old: &mut [Birth], new: &mut [Birth]) {
    let by_measures = |birth: &Birth| birth.measures;
    for_each_class(old, new, by_measures, |old, new| {
        if old.len() == new.len() {
            pair_in_order(old, new);
        } else {
            doubt(old.iter_mut().chain(new));
        }
    });
    if !old.iter().any(is_left_over) || !new.iter().any(is_left_over) {
        return;
    }
    if old.len() != new.len() {
        return doubt(old.iter_mut().chain(new).filter(|birth| is_left_over(birth)));
    }
    // Either they have all moved, or one has gone and another has come. Their order and their
    // measures must tell the same story.
    old.sort_unstable_by_key(|birth| birth.order);
    new.sort_unstable_by_key(|birth| birth.order);
    let agrees = |(old, new): (&Birth, &Birth)| {
        is_left_over(old) || old.counterpart == Counterpart::Is(new.entity)
    };
    if old.iter().zip(&*new).all(agrees) {
        pair_in_order(old, new);
    } else {
        doubt(old.iter_mut().chain(new));
    }
}

fn is_left_over(birth: &Birth) -> bool {
    !matches!(birth.counterpart, Counterpart::Is(_))
}

fn pair_in_order(old: &mut [Birth], new: &mut [Birth]) {
    for (old, new) in old.iter_mut().zip(new) {
        old.counterpart = Counterpart::Is(new.entity);
        new.counterpart = Counterpart::Is(old.entity);
    }
}

fn doubt<'a>(births: impl Iterator<Item = &'a mut Birth>) {
    for birth in births {
        birth.counterpart = Counterpart::InDoubt;
    }
}

/// Calls `visit` for each key that both lists have, with their births of that key in order.
fn for_each_class<K: Ord>(
    old: &mut [Birth],
    new: &mut [Birth],
    key: impl Fn(&Birth) -> K,
    mut visit: impl FnMut(&mut [Birth], &mut [Birth]),
) {
    old.sort_unstable_by_key(|birth| (key(birth), birth.order));
    new.sort_unstable_by_key(|birth| (key(birth), birth.order));
    let mut new_classes = new.chunk_by_mut(|a, b| key(a) == key(b)).peekable();
    for old in old.chunk_by_mut(|a, b| key(a) == key(b)) {
        let wanted = key(&old[0]);
        while new_classes.next_if(|new| key(&new[0]) < wanted).is_some() {}
        if let Some(new) = new_classes.next_if(|new| key(&new[0]) == wanted) {
            visit(old, new);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::{Entity, Frame};

    /// Births of one origin, each given as its traits and its measures.
    fn run(births: &[(char, u64)], owner: Option<u64>) -> Vec<Birth> {
        let birth = |(order, &(traits, measures)): (u32, &(char, u64))| Birth {
            entity: Entity::new(order, 0),
            frame: Frame::new(1),
            order,
            family: 0,
            origin: 0,
            traits: traits.into(),
            measures,
            owner,
            counterpart: Counterpart::None,
        };
        (0..).zip(births).map(birth).collect()
    }

    /// For each old birth, the position of its counterpart among the new ones.
    fn places(mut old: Vec<Birth>, mut new: Vec<Birth>) -> Vec<Option<u32>> {
        pair(&mut old, &mut new);
        old.sort_by_key(|birth| birth.order);
        let place = |birth: &Birth| match birth.counterpart {
            Counterpart::Is(entity) => Some(entity.index()),
            _ => None,
        };
        old.iter().map(place).collect()
    }

    fn paired(old: &[(char, u64)], new: &[(char, u64)]) -> Vec<Option<u32>> {
        places(run(old, None), run(new, None))
    }

    #[test]
    fn a_birth_is_found_behind_a_new_one_by_its_traits_or_its_measures() {
        assert_eq!(paired(&[('a', 1)], &[('b', 1), ('a', 2)]), [Some(1)]);
        assert_eq!(paired(&[('a', 1)], &[('a', 2), ('a', 1)]), [Some(1)]);
    }

    #[test]
    fn equal_births_pair_in_order_only_if_there_are_as_many() {
        assert_eq!(paired(&[('a', 1); 2], &[('b', 1), ('a', 1), ('a', 1)]), [Some(1), Some(2)]);
        assert_eq!(paired(&[('a', 1)], &[('a', 1); 2]), [None]);
        assert_eq!(paired(&[('a', 1); 2], &[('a', 1)]), [None, None]);
    }

    #[test]
    fn births_that_have_moved_pair_in_order_unless_their_measures_say_otherwise() {
        assert_eq!(paired(&[('a', 1), ('a', 2)], &[('a', 5), ('a', 6)]), [Some(0), Some(1)]);
        assert_eq!(paired(&[('a', 1), ('a', 2)], &[('a', 2), ('a', 1)]), [Some(1), Some(0)]);
        assert_eq!(paired(&[('a', 1), ('a', 2)], &[('a', 2), ('a', 3)]), [None, None]);
        assert_eq!(paired(&[('a', 1)], &[('a', 2), ('a', 3)]), [None]);
    }

    #[test]
    fn other_traits_make_another_birth_unless_it_is_for_the_same_owner() {
        let for_owners = |old, new| places(run(&[('a', 1)], old), run(&[('b', 1)], new));

        assert_eq!(for_owners(None, None), [None]);
        assert_eq!(for_owners(Some(1), Some(2)), [None]);
        assert_eq!(for_owners(Some(1), Some(1)), [Some(0)]);
    }
}
