//! Inputs and messages, with the entities that they name.

use revenant::Button;
use revenant_bevy::*;

use crate::rig::*;

#[test]
fn a_press_reaches_the_server_once_and_what_is_held_in_every_frame() {
    let mut rig = Rig::yard();
    let (duck, owner) = (rig.spawn(()), rig.id(0));
    rig.settle();
    let aim = rig.twin(0, duck).map(Reference::from);
    rig.client(0).set_input(Controls { fire: Button::new(true, true), aim: None });
    rig.client(0).set_input(Controls { fire: Button::new(true, false), aim });
    take::<PlayerInput<Controls>>(rig.truth());
    rig.settle();

    let heard = take::<PlayerInput<Controls>>(rig.truth());
    assert_eq!(heard.len(), 60);
    assert!(heard.windows(2).all(|pair| pair[0].frame + 1 == pair[1].frame));
    assert_eq!(heard.iter().filter(|heard| heard.input.fire.pressed()).count(), 1);
    let held = Controls { fire: Button::new(true, false), aim: Some(duck.into()) };
    assert!(heard[30..].iter().all(|heard| heard.owner == owner && heard.input == held));
}

#[test]
fn a_message_can_name_an_entity_that_has_only_just_been_spawned() {
    let mut rig = Rig::yard();
    rig.settle();
    let gift = rig.spawn(());
    rig.truth().write_message(ToClients::all(Chat("look".into(), gift.into())));
    rig.truth().write_message(ToClients::all(Chat("after".into(), Reference::NONE)));
    rig.run(20);
    let look = Chat("look".into(), rig.twin(0, gift).unwrap().into());
    let expected = [look, Chat("after".into(), Reference::NONE)].map(FromServer);
    assert_eq!(take::<FromServer<Chat>>(rig.world(0)), expected);
}

#[test]
fn a_message_goes_only_to_those_it_is_for() {
    let mut rig = Rig::yard();
    let other = rig.join(slow());
    let (owner, psst) = (rig.id(other), Chat("psst".into(), Reference::NONE));
    rig.truth().write_message(ToClients::only([owner], psst.clone()).unreliable());
    rig.settle();
    assert_eq!(take::<FromServer<Chat>>(rig.world(0)), []);
    assert_eq!(take::<FromServer<Chat>>(rig.world(other)), [FromServer(psst)]);
}

#[test]
fn a_clients_message_names_the_servers_entity_or_none() {
    let mut rig = Rig::yard();
    let (door, owner) = (rig.spawn(()), rig.id(0));
    rig.settle();
    for entity in [rig.twin(0, door).unwrap(), rig.world(0).spawn_empty().id()] {
        rig.world(0).write_message(ToServer::new(Chat("open".into(), entity.into())));
    }
    rig.settle();
    let heard = take::<FromClient<Chat>>(rig.truth());
    let heard = Vec::from_iter(heard.iter().map(|heard| (heard.owner, heard.message.1.entity())));
    assert_eq!(heard, [(owner, Some(door)), (owner, None)]);
}
