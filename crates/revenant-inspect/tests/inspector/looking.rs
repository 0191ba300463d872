//! What the page is told.

use revenant::{ControlledBy, Entity, OwnedBy};
use revenant_inspect::{Axis, Inspector};
use revenant_sim::{Conditions, Direction};
use serde_json::{Value, json};

use crate::rig::{Air, Controls, Drowns, Label, Position, Rig};

fn role_in(scene: &Value, entity: Entity) -> Option<&str> {
    let marks = scene["marks"].as_array().unwrap();
    marks.iter().find(|mark| mark["id"] == entity.to_string())?["role"].as_str()
}

#[test]
fn predicted_entities_and_echoes_are_told_apart_with_their_fields() {
    let mut rig = Rig::new();
    let buoy = (Position([3.0, 4.0]), Label("<script>".to_owned()));
    let buoy = rig.game.authority_mut().world_mut().spawn(buoy).unwrap();
    rig.run(40);

    let answer = rig.look(&json!({"selected": buoy.to_string()}));

    assert_eq!(role_in(&answer["owner"], rig.diver()), Some("predicted"));
    assert_eq!(role_in(&answer["owner"], buoy), Some("echo"));
    assert_eq!(answer["selected"]["owner"]["Label"], "<script>");
    assert_eq!(answer["selected"]["slot"], rig.game.authority().handle(buoy).unwrap().number());
    assert!(answer["traffic"]["owners"][0]["bytes_sent"].as_u64().unwrap() > 0);
}

#[test]
fn a_death_is_shown_as_tentative_and_then_as_revived_with_the_reason() {
    let mut rig = Rig::new();
    let (diver, link, dies) =
        (rig.diver(), rig.game.link(rig.player), rig.game.authority().present() + 10);
    rig.game.authority_mut().world_mut().insert(diver, Drowns(dies.number())).unwrap();
    rig.game.network().drop_datagrams(link, Direction::Up, true);
    rig.game.set_input(rig.player, Controls { surface: true });
    rig.run(15);
    let during = rig.look(&json!({}));
    assert_eq!(role_in(&during["authority"], diver), Some("tentative"));

    rig.game.network().drop_datagrams(link, Direction::Up, false);
    rig.run(10);

    let after = rig.look(&json!({"seen": during["seen"], "selected": diver.to_string()}));
    assert_eq!(role_in(&after["authority"], diver), Some("predicted"));
    assert_eq!(after["selected"]["death"]["revived"][0], dies.number());
    let (rollback, revival) = (&after["log"][0], &after["log"][1]);
    assert!(
        rollback["reason"].as_str().unwrap().starts_with("Late input from Diver"),
        "{rollback}"
    );
    assert_eq!(
        (&revival["kind"], &revival["entity"]),
        (&json!("revival"), &json!(diver.to_string()))
    );
    assert_eq!(after["samples"].as_array().unwrap().len(), 10);
}

#[test]
fn a_death_passes_through_all_four_phases_in_order() {
    let mut rig = Rig::new();
    let buoy = rig.game.authority_mut().world_mut().spawn(Position([0.0; 2])).unwrap();
    rig.run(30);
    let slot = rig.game.authority().handle(buoy).unwrap().number();

    rig.game.authority_mut().world_mut().despawn(buoy);
    rig.run(200);

    let answer = rig.look(&json!({"selected": buoy.to_string()}));
    let death = &answer["selected"]["death"];
    let frames = ["tentative", "committed", "sent", "applied"].map(|phase| death[phase].as_u64());
    assert!(frames[0].is_some() && frames.is_sorted() && frames[2] < frames[3], "{death}");
    assert_eq!(death["slot"], slot);
}

#[test]
fn a_hundred_thousand_entities_give_bounded_answers_and_can_be_searched() {
    let mut rig = Rig::new();
    let world = rig.game.authority_mut().world_mut();
    for number in 0..100_000 {
        world.spawn((Position([number as f32; 2]), Label(format!("Buoy {number}")))).unwrap();
    }
    let index = |number: u32| 0x40_0000 + number;

    let answer = rig.look(&json!({"list_from": 0}));
    assert_eq!(answer["authority"]["entities"], 100_001);
    assert!((1000..=3000).contains(&answer["authority"]["marks"].as_array().unwrap().len()));
    assert!(answer.to_string().len() < 400_000);

    let (mut from, mut found) = (json!(index(99_000)), Vec::new());
    while !from.is_null() {
        let answer = rig.look(&json!({"search": "label BUOY 99999", "list_from": from}));
        let rows = answer["listing"]["rows"].as_array().unwrap();
        found.extend(rows.iter().map(|row| row["index"].clone()));
        from = answer["listing"]["next"].clone();
    }
    assert_eq!(found, [index(99_999)]);
    let answer = rig.look(&json!({"search": format!("#{}", index(70_000)), "list_from": 0}));
    assert_eq!(answer["listing"]["rows"][0]["index"], index(70_000));
}

#[test]
fn controls_reach_the_game_within_their_limits() {
    let mut rig = Rig::new();
    assert_eq!((rig.inspector.value("Depth"), rig.inspector.take_press("Ping")), (30, false));

    rig.look(&json!({"set": {"Depth": 5000, "Unknown": 1}, "pressed": ["Ping"]}));

    assert_eq!(rig.inspector.value("Depth"), 90);
    assert_eq!([(); 2].map(|()| rig.inspector.take_press("Ping")), [true, false]);
}

#[test]
fn a_death_on_a_good_link_says_what_died_and_what_took_its_place() {
    let mut rig = Rig::new();
    rig.run(30);
    let diver = rig.diver();
    let question = json!({"selected": diver.to_string()});
    rig.look(&question);

    // As on a dedicated server, no Owner's world is at hand.
    rig.game.authority_mut().world_mut().despawn(diver);
    for _ in 0..30 {
        rig.game.tick();
        rig.inspector.watch(rig.game.authority(), None);
    }
    let dead = rig.look(&question);
    let next = (Position([0.0; 2]), ControlledBy(rig.game.id(rig.player)));
    let next = rig.game.authority_mut().world_mut().spawn(next).unwrap();

    assert_eq!(dead["selected"]["death"]["what"], "ControlledBy, Position");
    assert!(dead["selected"]["successor"].is_null());
    assert_eq!(rig.look(&question)["selected"]["successor"], next.to_string());
}

#[test]
fn an_entity_shows_who_controls_owns_and_predicts_it_and_who_sees_what() {
    let mut rig = Rig::with(Inspector::builder());
    let other = rig.game.join(Conditions::default());
    let [own, other] = [rig.player, other].map(|player| rig.game.id(player));
    let diver = rig.diver();
    let world = rig.game.authority_mut().world_mut();
    world.insert(diver, Air(9)).unwrap();
    let torch = world.spawn((Position([0.0; 2]), OwnedBy(other))).unwrap();
    rig.run(30);

    let [diver, torch] =
        [diver, torch].map(|id| rig.look(&json!({"selected": id.to_string()}))["selected"].take());

    let [own, other] = [own, other].map(|owner| owner.to_string());
    assert_eq!([&diver["controlled_by"], &diver["predicted_by"]], [&json!(own), &json!([own])]);
    assert_eq!([&torch["owned_by"], &torch["predicted_by"]], [&json!(other), &json!([other])]);
    let views = diver["audiences"].as_array().unwrap().iter().map(|audience| {
        let sees_air = audience["components"].as_array().unwrap().contains(&json!("Air"));
        (audience["owners"].clone(), sees_air)
    });
    assert_eq!(Vec::from_iter(views), [(json!([own]), true), (json!([other]), false)]);
}

#[test]
fn a_three_dimensional_game_gives_the_page_all_three_coordinates() {
    let builder = Inspector::builder().position_3d(|&Position([x, y]): &Position| [x, y, -7.0]);
    let mut rig = Rig::with(builder.up(Axis::Z));
    rig.run(10);

    let answer = rig.look(&json!({}));

    assert_eq!(answer["authority"]["marks"][0]["at"], json!([0.0, 0.0, -7.0]));
    assert_eq!(answer["up"], "z");
}
