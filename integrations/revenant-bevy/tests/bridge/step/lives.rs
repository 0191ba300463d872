//! Deaths that are undone, and entities that pass between the timelines.

use bevy_ecs::prelude::*;
use revenant::{Button, Settings};
use revenant_bevy::{step::*, *};
use revenant_sim::Direction;

use super::game::*;
use crate::rig::{Ammo, Health, Position, Sprite};

#[test]
fn a_late_input_revives_the_same_entity_on_the_server_and_clients_never_lose_it() {
    let mut rig = alone(true);
    let frame = rig.client(0).owner().next_input_frame() + 40;
    let balloon = rig.spawn((Health(3), Fades(frame), Sprite(1)));
    let string = rig.spawn((Health(1), ChildOf(balloon)));
    rig.run_until(|rig| rig.client(0).owner().next_input_frame() == frame);

    give(&mut rig, 0, Hands { rescue: Button::tap(), ..Hands::default() });
    rig.run_until(|rig| all::<Health>(rig.truth()).is_empty());
    rig.settle();

    assert_eq!(rig.host().authority().stats().revived, 2);
    assert_eq!(all::<Sprite>(rig.truth()), [balloon]);
    assert_eq!([rig.seen(0, balloon), rig.seen(0, string)], [Some(&Health(3)), Some(&Health(1))]);
}

#[test]
fn a_predicted_despawn_hides_at_once_and_is_undone_with_the_sprite_if_the_server_never_hears_of_it()
{
    let mut rig = alone(false);
    let balloon = rig.spawn((Health(3), PredictedByAll));
    rig.settle();
    let twin = rig.twin(0, balloon).unwrap();
    rig.world(0).entity_mut(twin).insert(Sprite(1));
    let pop = Hands { pop: Some(twin.into()), ..Hands::default() };

    rig.network.drop_datagrams(rig.links[0], Direction::Up, true);
    give(&mut rig, 0, pop);
    assert_eq!(all::<Sprite>(rig.world(0)), []);
    rig.settle();
    assert_eq!(all::<Sprite>(rig.world(0)), [twin]);

    rig.network.drop_datagrams(rig.links[0], Direction::Up, false);
    rig.settle();
    give(&mut rig, 0, pop);
    rig.settle();
    assert!(rig.world(0).get_entity(twin).is_err() && rig.truth().get_entity(balloon).is_err());
}

#[test]
fn bevys_own_despawn_is_sent_and_warned_of_once() {
    let mut rig = alone(false);
    let balloons = [(); 2].map(|()| rig.spawn(Health(3)));
    rig.settle();

    for balloon in balloons {
        let burst = rig.twin(0, balloon).map(Reference::from);
        give(&mut rig, 0, Hands { burst, ..Hands::default() });
        rig.run(40);
    }

    assert_eq!(errors(rig.truth()), [BridgeError::PlainDespawn]);
    assert_eq!(rig.client(0).owner().world().read::<&Health>().count(), 0);
}

#[test]
fn an_entity_keeps_what_is_not_sent_as_it_becomes_predicted_and_an_echo_again() {
    let mut rig = alone(false);
    let balloon = rig.spawn((Position(0.0), Drift(0.25)));
    rig.settle();
    let twin = rig.twin(0, balloon).unwrap();
    rig.world(0).entity_mut(twin).insert((Age(5), Sprite(1)));

    for is_predicted in [true, false, true] {
        let predictors = PredictedBy(Vec::from_iter(is_predicted.then(|| rig.id(0))));
        rig.truth().entity_mut(balloon).insert(predictors);
        rig.run(150);

        let truth = rig.truth().get::<Position>(balloon).unwrap().0;
        let twin = rig.world(0).entity(twin);
        assert_eq!(
            (twin.contains::<Predicted>(), twin.contains::<Echo>()),
            (is_predicted, !is_predicted)
        );
        assert_eq!(twin.get::<Position>().unwrap().0 > truth, is_predicted);
        assert_eq!((twin.get(), twin.get()), (Some(&Age(5)), Some(&Sprite(1))));
    }
    assert_eq!(rig.client(0).owner().stats().corrections, 0);
}

#[test]
fn a_restricted_component_reaches_only_its_viewers() {
    let mut rig = open(Settings::default(), 1);
    let [friend, foe] = [(); 2].map(|()| rig.join(link(40)));
    let viewers = VisibleTo::<Ammo>(revenant::VisibleTo::no_one().owner(rig.id(friend)));

    let chest = rig.spawn((Health(1), Ammo(9), viewers));
    rig.settle();

    assert_eq!([rig.seen(friend, chest), rig.seen(foe, chest)], [Some(&Ammo(9)), None]);
    assert_eq!(rig.seen(foe, chest), Some(&Health(1)));
}

#[test]
fn a_write_to_an_owned_entity_shows_at_once_and_the_server_checks_it() {
    let mut rig = alone(false);
    let owned = OwnedBy(rig.id(0));
    let hand = rig.spawn((Reach(0), owned));
    rig.settle();
    let twin = rig.twin(0, hand).unwrap();

    rig.client(0).write(twin, Reach(200)).unwrap();
    rig.run(2);
    assert_eq!(
        [rig.seen(0, hand), rig.server.world().get(hand)],
        [Some(&Reach(200)), Some(&Reach(0))]
    );
    rig.settle();

    assert_eq!([rig.seen(0, hand), rig.server.world().get(hand)], [Some(&Reach(100)); 2]);
}
