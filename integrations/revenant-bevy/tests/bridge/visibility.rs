//! Who is sent what.

use revenant::{Grid, Room, Settings};
use revenant_bevy::*;

use crate::rig::*;

#[test]
fn what_is_for_the_controller_goes_with_control() {
    let mut rig = Rig::yard();
    rig.join(slow());
    let ship = rig.spawn((Ammo(3), Position(0.0)));
    for (pilot, other) in [(0, 1), (1, 0)] {
        let (controlled, place) = (ControlledBy(rig.id(pilot)), Position(pilot as f32 + 5.0));
        rig.truth().entity_mut(ship).insert((controlled, place));
        rig.settle();
        assert_eq!((rig.seen(pilot, ship), rig.seen(other, ship)), (Some(&Ammo(3)), None::<&Ammo>));
        assert!(rig.seen::<Predicted>(pilot, ship).is_some());
        assert!(rig.seen::<Predicted>(other, ship).is_none());
        for client in [pilot, other] {
            assert_eq!(rig.seen(client, ship), Some(&controlled));
            assert_eq!(rig.seen(client, ship), Some(&place));
        }
    }
}

#[test]
fn a_secret_reaches_only_those_it_is_shown_to_or_who_share_its_room() {
    let mut rig = Rig::yard();
    rig.join(slow());
    let (card, plan) = (rig.spawn(Hidden), rig.spawn(InRooms(vec![Room(7)])));
    let owners = [rig.id(0), rig.id(1)];
    rig.host().show(owners[0], card);
    rig.host().authority_mut().enter_room(owners[1], Room(7)).unwrap();
    rig.settle();
    for (client, secret) in [(0, card), (1, plan)] {
        let changes = take::<EntityChange>(rig.world(client));
        let all_it_ever_saw = Vec::from_iter(changes.iter().map(|change| change.entity));
        assert_eq!(all_it_ever_saw, [rig.twin(client, secret).unwrap()]);
    }
}

#[test]
fn a_client_sees_what_is_near_its_viewpoint() {
    let grid = Grid::new(10.0, |position: &Position| [position.0, 0.0]);
    let mut rig = Rig::new(list, Yard::new, Settings::default().grid(grid), 1);
    rig.join(slow());
    let [eye, near, far] = [0.0, 5.0, 100.0].map(|x| rig.spawn(Position(x)));
    let owner = rig.id(0);
    rig.host().view_from(owner, eye);
    rig.settle();
    assert_eq!([near, far].map(|entity| rig.twin(0, entity).is_some()), [true, false]);

    rig.truth().entity_mut(eye).insert(Position(99.0));
    rig.settle();
    assert_eq!([near, far].map(|entity| rig.twin(0, entity).is_some()), [false, true]);
}
