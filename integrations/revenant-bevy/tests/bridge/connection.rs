//! Joining, leaving and coming back.

use bevy_ecs::prelude::*;
use bevy_state::prelude::*;
use revenant::{Notice, OwnerNotice, Settings};
use revenant_bevy::{ConnectionState::*, *};

use crate::rig::*;

fn states_entered(world: &mut World) -> Vec<ConnectionState> {
    let transitions = take::<StateTransitionEvent<ConnectionState>>(world);
    transitions.into_iter().filter_map(|transition| transition.entered).collect()
}

#[test]
fn the_state_and_the_notices_follow_the_connection() {
    let mut rig = Rig::new(list, Yard::new, Settings::default().budget(20_000), 1);
    (0..300).for_each(|number| _ = rig.spawn(Health(number)));
    rig.run(2);
    rig.add(list, slow());
    keep::<StateTransitionEvent<ConnectionState>>(&mut rig.clients[0]);
    rig.run(120);
    let owner = rig.id(0);
    assert_eq!(states_entered(rig.world(0)), [Disconnected, Connecting, Loading, Playing]);
    let notices = [OwnerNotice::Connected(owner), OwnerNotice::Loaded].map(ClientNotice);
    assert_eq!(take::<ClientNotice>(rig.world(0)), notices);

    rig.network.cut(rig.links[0]);
    rig.run(10);
    rig.reconnect(0, slow());
    rig.run(120);
    assert_eq!(states_entered(rig.world(0)), [Disconnected, Connecting, Loading, Playing]);

    rig.client(0).leave();
    rig.settle();
    assert_eq!(states_entered(rig.world(0)), [Disconnected]);
    let notices = Vec::from_iter(take(rig.truth()).into_iter().map(|ServerNotice(notice)| notice));
    assert!(
        matches!(notices[..], [
            Notice::Joined { .. },
            Notice::Disconnected { .. },
            Notice::Reconnected(back),
            Notice::Left(gone),
        ] if back == owner && gone == owner),
        "{notices:?}"
    );
}

#[test]
fn a_kicked_client_is_told_why() {
    let mut rig = Rig::yard();
    let owner = rig.id(0);
    rig.host().authority_mut().kick(owner, "too loud").unwrap();
    rig.settle();
    assert_eq!(take::<revenant_bevy::Disconnected>(rig.world(0))[0].reason, "too loud");
    assert_eq!(rig.state(0), Disconnected);
}

#[test]
fn a_reconnection_keeps_entities_and_their_sprites_and_catches_up() {
    let mut rig = Rig::yard();
    let [tree, leaf] = [(); 2].map(|()| rig.spawn((Health(1), Position(1.0))));
    rig.settle();
    let twin = rig.twin(0, tree).unwrap();
    rig.world(0).entity_mut(twin).insert(Sprite(4));

    rig.network.cut(rig.links[0]);
    rig.truth().despawn(leaf);
    rig.truth().entity_mut(tree).insert(Position(8.0)).remove::<Health>();
    rig.settle();
    assert_eq!(rig.remote(0).len(), 2);

    rig.reconnect(0, slow());
    rig.settle();
    assert_eq!(rig.remote(0), [twin]);
    assert_eq!(rig.seen(0, tree), Some(&Sprite(4)));
    assert_eq!(rig.seen(0, tree), Some(&Position(8.0)));
    assert_eq!(rig.seen::<Health>(0, tree), None);
}

#[test]
fn removing_the_client_despawns_what_it_mirrored() {
    let mut rig = Rig::yard();
    let ship = rig.spawn(());
    rig.spawn(ChildOf(ship));
    rig.settle();
    assert_eq!(rig.remote(0).len(), 2);

    rig.world(0).remove_resource::<Client<Yard>>();
    rig.run(1);
    assert_eq!(rig.remote(0), []);
    assert_eq!(rig.state(0), Disconnected);
}

#[test]
fn a_client_that_leaves_before_its_link_opens_never_joins() {
    let mut rig = Rig::new(list, Yard::new, Settings::default(), 1);
    rig.add(list, slow());
    rig.client(0).leave();
    rig.settle();
    assert_eq!(rig.state(0), Disconnected);
    assert_eq!(rig.host().authority().owners().count(), 0);
}
