//! The group travels on its own, and yet nothing that names one of its entities comes before it.

use revenant::{ControlledBy, Delivery, Entity, OwnerSettings, PredictedByAll, Settings};
use revenant_sim::Match;

use crate::{
    game::{Cargo, Clink, Field, LookAt, Noisy, Target},
    rig::{KBIT_256, Rig, SECOND, link},
};

#[test]
fn an_owner_that_plays_has_its_predicted_entities() {
    let mut game = Match::new(Field::default(), Settings::default(), 1);
    let chest = game.authority_mut().world_mut().spawn((Cargo(vec![7; 20_000]), PredictedByAll));
    let player = game.add(OwnerSettings::default(), link(100).bandwidth(KBIT_256));

    assert!(game.run_until(600, |game| game.owner(player).status() == revenant::Status::Playing));

    assert!(game.owner(player).is_predicted(chest.unwrap()));
}

#[test]
fn a_message_and_an_event_wait_for_the_predicted_entity_that_they_name() {
    let mut rig = Rig::on(link(100).bandwidth(KBIT_256));
    let (id, cargo) = (rig.game.id(rig.player), Cargo(rig.noise(12_000)));
    let chest = rig.world_mut().spawn((cargo, ControlledBy(id), Noisy)).unwrap();
    rig.game.authority_mut().send([id], &LookAt(chest), Delivery::Reliable).unwrap();

    let mut heard = 0;
    for _ in 0..120 {
        rig.tick();
        let owner = rig.owner();
        let messages = owner.messages::<LookAt>().map(|message| message.0);
        for named in messages.chain(owner.events::<Clink>().map(|report| report.source)) {
            assert!(named == chest && owner.world().is_alive(chest));
            heard += 1;
        }
    }

    assert_eq!(heard, 2);
}

#[test]
fn a_reference_that_was_cleared_while_its_target_was_hidden_does_not_come_back() {
    let mut rig = Rig::on(link(100));
    let (id, foe) = (rig.game.id(rig.player), rig.world_mut().spawn(()).unwrap());
    rig.give_walker(Target(foe));
    rig.play(SECOND);

    rig.game.authority_mut().hide(id, foe).unwrap();
    rig.play(SECOND);
    rig.give_walker(Target(Entity::NONE));
    rig.play(SECOND);
    rig.game.authority_mut().show(id, foe).unwrap();
    rig.play(SECOND);

    assert_eq!(rig.owner().world().get(rig.walker), Some(&Target(Entity::NONE)));
}
