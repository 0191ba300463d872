//! A mistake is an error value that names its cause, and the match goes on.

use bevy_app::App;
use bevy_ecs::prelude::*;
use revenant::{OwnerSettings, Settings, transport::Offline};
use revenant_bevy::*;

use crate::rig::*;

#[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
struct Latecomer;

#[track_caller]
fn only_error(world: &mut World) -> BridgeError {
    let errors = take::<BridgeError>(world);
    assert_eq!(errors.len(), 1, "{errors:?}");
    errors[0].clone()
}

#[track_caller]
fn assert_says(error: impl ToString, words: &str) {
    assert!(error.to_string().contains(words), "{}", error.to_string());
}

#[test]
fn a_component_that_the_game_does_not_register_is_refused() {
    let app = app(MirrorPlugin::<arena::Arena>::default(), |app| _ = app.replicate::<Latecomer>());
    let game = arena::Arena::default();
    let error = Client::new(app.world(), game, OwnerSettings::default(), Offline).unwrap_err();
    assert!(matches!(error, BridgeError::Unregistered(name) if name.ends_with("Latecomer")));
}

#[test]
fn a_component_that_is_listed_too_late_is_reported_once_and_not_sent() {
    let mut rig = Rig::yard();
    rig.server.replicate::<Latecomer>();
    rig.clients[0].replicate::<Latecomer>();
    let rock = rig.spawn((Latecomer, Health(2)));
    rig.run(60);
    assert_says(only_error(rig.truth()), "Latecomer");
    assert_says(only_error(rig.world(0)), "Latecomer");
    assert_eq!((rig.seen(0, rock), rig.seen(0, rock)), (Some(&Health(2)), None::<&Latecomer>));
}

#[test]
fn a_component_cannot_be_both_public_and_for_the_controller() {
    let both = |app: &mut App| _ = app.replicate::<Ammo>().replicate_to_controller::<Ammo>();
    let app = app(PublishPlugin::<Yard>::default(), both);
    let server = Server::new(app.world(), Yard::new(app.world()), Settings::default(), Offline);
    assert_says(server.unwrap_err(), "Ammo cannot be tagged ControllerOnly");
}

#[test]
fn a_missing_plugin_or_a_bad_setting_is_named() {
    let app = app(PublishPlugin::<Yard>::default(), list);
    let (world, settings) = (app.world(), Settings::default);
    let server = Server::new(world, <Published>::new(world), settings(), Offline);
    assert_says(server.unwrap_err(), "PublishPlugin");
    let client = Client::new(world, Yard::new(world), OwnerSettings::default(), Offline);
    assert_says(client.unwrap_err(), "MirrorPlugin");
    let server = Server::new(world, Yard::new(world), settings().frame_rate(0), Offline);
    assert_says(server.unwrap_err(), "frame_rate");
}

#[test]
fn a_client_that_lists_other_types_is_refused_with_the_difference() {
    let mut rig = Rig::yard();
    let odd = rig.add(|app| list(app.replicate::<Latecomer>()), slow());
    rig.settle();
    assert_eq!(rig.state(odd), ConnectionState::Disconnected);
    assert_says(&take::<Disconnected>(rig.world(odd))[0].reason, "Latecomer");
}

#[test]
fn a_value_over_its_limit_is_reported_and_holds_up_no_other() {
    let mut rig = Rig::yard();
    let [wordy, terse] = [(); 2].map(|()| rig.spawn(Label("old".into())));
    rig.settle();
    rig.truth().entity_mut(wordy).insert(Label("x".repeat(17)));
    rig.truth().entity_mut(terse).insert(Label("new".into()));
    rig.run(60);
    let error = only_error(rig.truth());
    assert!(matches!(error, BridgeError::NotPublished { entity, .. } if entity == wordy));
    assert_eq!(rig.seen(0, wordy), Some(&Label("old".into())));
    assert_eq!(rig.seen(0, terse), Some(&Label("new".into())));

    rig.world(0).write_message(ToServer::new(Chat("x".repeat(17), Reference::NONE)));
    rig.run(1);
    assert_says(only_error(rig.world(0)), "Chat");
}

#[test]
fn showing_an_entity_that_is_not_replicated_is_reported() {
    let mut rig = Rig::yard();
    let (local, owner) = (rig.truth().spawn_empty().id(), rig.id(0));
    rig.host().show(owner, local);
    rig.run(1);
    assert_eq!(only_error(rig.truth()), BridgeError::NotReplicated(local));
}

#[test]
fn an_entity_despawned_behind_the_bridges_back_holds_up_no_other() {
    let mut rig = Rig::yard();
    let rocks = [(); 3].map(|()| rig.spawn(Position(0.0)));
    rig.settle();
    let id = rig.host().entities().id(rocks[1]).unwrap();
    rig.host().authority_mut().world_mut().despawn(id);
    let twin = rig.twin(0, rocks[0]).unwrap();
    rig.world(0).despawn(twin);

    rocks.iter().for_each(|&rock| _ = rig.truth().entity_mut(rock).insert(Position(2.0)));
    rig.run(60);
    assert_says(only_error(rig.truth()), "is not alive");
    assert_eq!(rig.seen(0, rocks[2]), Some(&Position(2.0)));

    rig.truth().despawn(rocks[0]);
    rig.settle();
    assert_eq!(rig.remote(0).len(), 1);
}
