//! A reference names the same entity in every app, under each app's own Bevy id.

use bevy_app::App;
use bevy_ecs::prelude::*;
use revenant::Settings;
use revenant_bevy::*;

use crate::rig::*;

fn target_of(rig: &Rig, holder: Entity) -> Option<Entity> {
    rig.seen::<Target>(0, holder).unwrap().0.entity()
}

#[test]
fn entities_born_together_refer_to_each_other_from_their_first_picture() {
    let mut rig = Rig::yard();
    let [cat, dog] = [(); 2].map(|()| rig.spawn(()));
    rig.truth().entity_mut(cat).insert(Target(dog.into()));
    rig.truth().entity_mut(dog).insert(Target(cat.into()));
    rig.run_until(|rig| rig.twin(0, cat).is_some());
    assert_ne!(rig.twin(0, cat), Some(cat), "the test needs ids that differ");
    assert_eq!(target_of(&rig, cat), rig.twin(0, dog));
    assert_eq!(target_of(&rig, dog), rig.twin(0, cat));
}

#[test]
fn a_reference_follows_its_target_into_and_out_of_the_clients_world() {
    let mut rig = Rig::yard();
    let (prey, owner) = (rig.truth().spawn_empty().id(), rig.id(0));
    let hunter = rig.spawn(Target(prey.into()));
    rig.settle();
    assert_eq!(target_of(&rig, hunter), None);

    rig.truth().entity_mut(prey).insert(Replicate);
    rig.settle();
    let first = rig.twin(0, prey).unwrap();
    assert_eq!(target_of(&rig, hunter), Some(first));

    rig.host().hide(owner, prey);
    rig.settle();
    assert_eq!(target_of(&rig, hunter), None);

    rig.host().reset_visibility(owner, prey);
    rig.settle();
    let second = rig.twin(0, prey).unwrap();
    assert_ne!(second, first);
    assert_eq!(target_of(&rig, hunter), Some(second));

    rig.truth().despawn(prey);
    rig.settle();
    assert_eq!(target_of(&rig, hunter), None);
}

#[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
struct Bag {
    items: Vec<(u8, Option<Reference>)>,
    /// Not a `Reference`, so not translated.
    maker: NetId,
}

#[test]
fn references_are_found_at_any_depth_and_plain_ids_stay() {
    let mut rig = Rig::new(|app| _ = app.replicate::<Bag>(), Yard::new, Settings::default(), 1);
    rig.join(slow());
    let (coin, local) = (rig.spawn(()), rig.truth().spawn_empty().id());
    rig.run(1);
    let maker = rig.host().entities().id(coin).unwrap();
    let bag =
        rig.spawn(Bag { items: vec![(1, Some(local.into())), (2, Some(coin.into()))], maker });
    rig.settle();
    let items = vec![(1, None), (2, Some(rig.twin(0, coin).unwrap().into()))];
    assert_eq!(rig.seen(0, bag), Some(&Bag { items, maker }));
}

#[derive(Component, PartialEq)]
#[relationship(relationship_target = Crew)]
struct Aboard(Entity);

#[derive(Component)]
#[relationship_target(relationship = Aboard)]
struct Crew(Vec<Entity>);

#[derive(revenant::Component, Clone)]
struct NetAboard(Reference);

impl From<&Aboard> for NetAboard {
    fn from(aboard: &Aboard) -> Self {
        Self(aboard.0.into())
    }
}

impl TryFrom<NetAboard> for Aboard {
    type Error = ();

    fn try_from(aboard: NetAboard) -> Result<Self, ()> {
        aboard.0.entity().map(Self).ok_or(())
    }
}

#[test]
fn a_relationship_of_ones_own_holds_while_its_target_is_there() {
    let list = |app: &mut App| _ = app.replicate_as::<Aboard, NetAboard>();
    let mut rig = Rig::new(list, Yard::new, Settings::default(), 1);
    rig.join(slow());
    let boat = rig.spawn(Hidden);
    let sailor = rig.spawn(Aboard(boat));
    rig.settle();
    assert!(rig.twin(0, sailor).is_some() && rig.seen::<Aboard>(0, sailor).is_none());

    rig.truth().entity_mut(boat).remove::<Hidden>();
    rig.settle();
    assert_eq!(rig.seen::<Crew>(0, boat).unwrap().0, [rig.twin(0, sailor).unwrap()]);
}
