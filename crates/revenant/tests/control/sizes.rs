//! Unchanging Predicted state of any size up to a megabyte arrives about as fast as the link allows.
//! Inputs count meanwhile, and nobody is timed out.

use std::time::Duration;

use revenant::Entity;

use crate::{
    game::Stash,
    rig::{KBIT_256, MBIT_1, Rig, SECOND, link},
};

const BYTES_MAX: usize = 1_000_000;
const UNIT_BYTES: usize = 125;

/// Gives the player this many bytes of state, and returns the entities that hold them.
type Give = fn(&mut Rig, usize) -> Vec<Entity>;

fn replicated_value(rig: &mut Rig, bytes: usize) -> Vec<Entity> {
    rig.spawn_units(1, bytes)
}

fn controller_only_value(rig: &mut Rig, bytes: usize) -> Vec<Entity> {
    let stash = Stash(rig.noise(bytes));
    rig.give_walker(stash);
    vec![rig.walker]
}

fn many_units(rig: &mut Rig, bytes: usize) -> Vec<Entity> {
    rig.spawn_units(bytes / UNIT_BYTES, UNIT_BYTES)
}

/// Each kilobyte up to 20, where datagrams and the link's queue run out one after the other, and
/// then a fifth more each time.
fn sizes() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(1000), |&bytes| {
        let next = if bytes < 20_000 { bytes + 1000 } else { bytes + bytes / 5 };
        (bytes < BYTES_MAX).then_some(next.min(BYTES_MAX))
    })
}

fn carry(give: Give, bytes: usize, bytes_per_second: u64) -> Result<(), String> {
    let mut rig = Rig::on(link(100).bandwidth(bytes_per_second));
    let sending = Duration::from_secs_f64(bytes as f64 / bytes_per_second as f64);
    let time_max = 2 * SECOND + sending * 3 / 2;
    rig.checker.set_pause_max(time_max + SECOND);

    let entities = give(&mut rig, bytes);
    rig.wait_for(&entities, time_max)?;
    // The Owner must also get going again, and not fall behind the next group.
    for _ in 0..60 {
        rig.try_tick().map_err(|violation| violation.to_string())?;
    }

    let report = rig.report();
    if report.inputs.share() < 0.99 {
        return Err(report.to_string());
    }
    let behind = rig.game.authority().horizon().since(rig.owner().horizon());
    if behind > 30 {
        return Err(format!("a second after the arrival, the Owner is {behind} frames behind"));
    }
    Ok(())
}

fn assert_every_size_arrives(give: Give, bytes_per_second: u64) {
    let failures: Vec<String> = sizes()
        .filter_map(|bytes| {
            let failure = carry(give, bytes, bytes_per_second).err()?;
            Some(format!("{bytes} bytes: {failure}"))
        })
        .collect();
    let (failed, all) = (failures.len(), sizes().count());
    assert!(failures.is_empty(), "{failed} of {all} sizes fail:\n{}", failures.join("\n"));
}

#[test]
fn a_replicated_value_of_any_size_arrives_over_256_kilobits() {
    assert_every_size_arrives(replicated_value, KBIT_256);
}

#[test]
fn a_replicated_value_of_any_size_arrives_over_a_megabit() {
    assert_every_size_arrives(replicated_value, MBIT_1);
}

#[test]
fn a_controller_only_value_of_any_size_arrives_over_256_kilobits() {
    assert_every_size_arrives(controller_only_value, KBIT_256);
}

#[test]
fn a_controller_only_value_of_any_size_arrives_over_a_megabit() {
    assert_every_size_arrives(controller_only_value, MBIT_1);
}

#[test]
fn any_number_of_units_arrives_over_256_kilobits() {
    assert_every_size_arrives(many_units, KBIT_256);
}

#[test]
fn any_number_of_units_arrives_over_a_megabit() {
    assert_every_size_arrives(many_units, MBIT_1);
}
