//! A Predicted value that outgrows its limit is reported once, and the Owner keeps the last one.

use std::fmt::Debug;

use revenant::{Bundle, Component, Notice};

use crate::{
    game::{Belt, Pouch},
    rig::{Rig, SECOND, link},
};

fn assert_the_last_value_is_kept<T: Component + Bundle + PartialEq + Debug>(
    holding: fn(Vec<u8>) -> T,
    items: fn(&mut T) -> &mut Vec<u8>,
) {
    let mut rig = Rig::on(link(100));
    let walker = rig.walker;
    rig.give_walker(holding(vec![1, 2, 3]));
    rig.play(SECOND);
    rig.game.take_notices();

    items(rig.world_mut().get_mut(walker).unwrap()).push(4);
    rig.play(2 * SECOND);

    let is_about_it = |n: &Notice| matches!(n, Notice::NotSent { entity, .. } if *entity == walker);
    let notices = rig.game.take_notices().into_iter().filter(is_about_it).count();
    let kept = rig.owner().world().get::<T>(walker);
    assert_eq!((notices, kept), (1, Some(&holding(vec![1, 2, 3]))), "the notices, and the value");

    items(rig.world_mut().get_mut(walker).unwrap()).remove(0);
    rig.play(SECOND);

    assert_eq!(rig.owner().world().get(walker), Some(&holding(vec![2, 3, 4])));
    assert_eq!(rig.report().inputs.share(), 1.0);
}

#[test]
fn a_replicated_value_over_its_limit_is_reported_once_and_the_last_is_kept() {
    assert_the_last_value_is_kept(Belt, |belt| &mut belt.0);
}

#[test]
fn a_controller_only_value_over_its_limit_is_reported_once_and_the_last_is_kept() {
    assert_the_last_value_is_kept(Pouch, |pouch| &mut pouch.0);
}
