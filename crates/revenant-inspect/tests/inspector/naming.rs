//! What Owners are called, and what a search finds.

use revenant::{Entity, OwnedBy, OwnerId, World};
use revenant_inspect::{Inspector, Mark};
use revenant_sim::Conditions;
use serde_json::{Value, json};

use crate::rig::{Label, Position, Rig};

/// An Owner is called by its diver's label, so it has no name until that is set, or after it dies.
fn labelled() -> Rig {
    let name = |world: &World, owner: OwnerId| {
        Some(world.get::<Label>(world.controlled_by(owner).next()?)?.0.clone())
    };
    let builder = Inspector::builder().owner_name(name);
    Rig::with(builder.draw(|subject| Some(Mark::at(subject.get::<Position>()?.0).label("Afloat"))))
}

fn label(rig: &mut Rig, entity: Entity, text: &str) {
    rig.game.authority_mut().world_mut().insert(entity, Label(text.to_owned())).unwrap();
    rig.run(5);
}

fn search(rig: &mut Rig, words: &str) -> Vec<Value> {
    let mut found = Vec::new();
    let mut from = json!(0);
    while !from.is_null() {
        let listing = &rig.look(&json!({"search": words, "list_from": from}))["listing"];
        found.extend(listing["rows"].as_array().unwrap().iter().map(|row| row["id"].clone()));
        from = listing["next"].clone();
    }
    found
}

#[test]
fn an_owner_has_its_last_name_in_every_line_from_joining_to_leaving() {
    let mut rig = labelled();
    let guest = rig.game.add(Default::default(), Conditions::default());
    rig.run(60);
    let diver = rig.game.authority().world().controlled_by(rig.game.id(guest)).next().unwrap();
    label(&mut rig, diver, "Guest 1");
    label(&mut rig, diver, "Ada");

    rig.game.authority_mut().world_mut().despawn(diver);
    rig.game.leave(guest);
    rig.run(30);

    let answer = rig.look(&json!({}));
    let log = answer["log"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "notice");
    assert_eq!(Vec::from_iter(log.map(|entry| &entry["reason"])), ["Ada joined", "Ada left"]);
}

#[test]
fn a_search_finds_labels_owners_and_text_as_the_page_shows_them() {
    let mut rig = labelled();
    let diver = rig.diver();
    let id = rig.game.id(rig.player);
    label(&mut rig, diver, "Ada \"Deep\" L");
    let torch = rig.game.authority_mut().world_mut().spawn(OwnedBy(id)).unwrap();
    let [diver, torch] = [diver, torch].map(|entity| json!(entity.to_string()));

    assert_eq!(search(&mut rig, "Afloat: ControlledBy, Position,"), std::slice::from_ref(&diver));
    assert_eq!(search(&mut rig, "label \"deep\""), [diver]);
    assert_eq!(search(&mut rig, "OwnedBy ada"), [torch]);
}
