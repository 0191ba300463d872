//! Predicted state that rests costs no bytes.

use revenant::{Entity, PredictedByAll};

use crate::{
    game::{Item, Stash},
    rig::{Rig, SECOND, link},
};

fn bytes_per_second(rig: &mut Rig) -> u64 {
    let before = rig.bytes_sent();
    rig.play(5 * SECOND);
    (rig.bytes_sent() - before) / 5
}

#[track_caller]
fn assert_costs_nothing_at_rest(add: impl FnOnce(&mut Rig) -> Vec<Entity>) {
    let mut rig = Rig::on(link(100));
    let without = bytes_per_second(&mut rig);

    let entities = add(&mut rig);
    rig.wait_for(&entities, 2 * SECOND).unwrap();
    rig.play(SECOND);
    let with = bytes_per_second(&mut rig);

    // Counters and offsets may take a few more bytes in each of the 60 snapshots.
    assert!(with <= without + 4 * 60, "{with} bytes a second with it, and {without} without");
    assert!(without < 3000, "{without} bytes a second for one walker");
}

#[test]
fn an_untouched_inventory_adds_no_bytes_to_a_walk() {
    assert_costs_nothing_at_rest(|rig| {
        let stash = Stash(rig.noise(6000));
        rig.give_walker(stash);
        vec![rig.walker]
    });
}

#[test]
fn a_thousand_motionless_items_that_all_predict_cost_no_bytes() {
    assert_costs_nothing_at_rest(|rig| {
        let spawn = |_| rig.world_mut().spawn((Item { taken: false }, PredictedByAll)).unwrap();
        (0..1000).map(spawn).collect()
    });
}
