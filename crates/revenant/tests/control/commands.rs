//! A command runs in the frame that the Owner predicted it in, although packets are lost.

use revenant::PredictedByAll;

use crate::{
    game::{Clink, Item, Take},
    rig::{Rig, SECOND, link},
};

/// What the player saw and heard of taking one item.
#[derive(Default)]
struct Taking {
    was_put_back: bool,
    sounds: usize,
}

fn take_an_item(rig: &mut Rig) -> Taking {
    let item = rig.world_mut().spawn((Item { taken: false }, PredictedByAll)).unwrap();
    rig.wait_for(&[item], 2 * SECOND).unwrap();
    rig.game.owner_mut(rig.player).command(&Take(item)).unwrap();

    let mut taking = Taking::default();
    let mut was_taken = false;
    for _ in 0..60 {
        rig.tick();
        let is_taken = rig.owner().world().get(item) == Some(&Item { taken: true });
        taking.was_put_back |= was_taken && !is_taken;
        was_taken = is_taken;
        taking.sounds += rig.owner().events::<Clink>().filter(|report| report.first).count();
    }
    assert!(was_taken, "the command has not run");
    rig.world_mut().despawn(item);
    taking
}

#[test]
fn an_item_that_is_taken_stays_taken_and_sounds_once() {
    let mut rig = Rig::on(link(120).loss(0.05));

    let takings: Vec<Taking> = (0..400).map(|_| take_an_item(&mut rig)).collect();

    let put_back = takings.iter().filter(|taking| taking.was_put_back).count();
    let not_once = takings.iter().filter(|taking| taking.sounds != 1).count();
    assert_eq!((put_back, not_once), (0, 0), "of 400: those put back, and those not heard once");
}
