//! Revenant's prelude beside Bevy's. A name that both have is an error only where it is used.

mod both {
    #![allow(unused_imports)]
    pub(crate) use bevy_app::prelude::*;
    pub(crate) use bevy_ecs::prelude::*;
    pub(crate) use bevy_state::prelude::*;
    pub(crate) use bevy_time::prelude::*;
    pub(crate) use revenant::prelude::*;
}

#[allow(unused_imports)]
use both::{
    AttachedTo, Authority, Change, Changed, ChildOf, Component, Construct, ControlledBy,
    ControllerOnly, Delivery, Entity, EventStatus, Frame, Game, Grid, Hidden, Host, InRooms, Local,
    MovesEvery, Net, NetBundle, NetComponent, NetEntity, NetWorld, Notice, OwnedBy, Owner, OwnerId,
    OwnerNotice, OwnerSettings, Ownership, PredictedBy, PredictedByAll, RelayedInputs, Replicated,
    Room, SentEvery, Settings, Status, Step, View, Viewpoint, VisibleTo, With, Without, World,
    WorldError,
};

#[derive(Component, NetComponent, Clone, Debug, PartialEq)]
struct Health(u8);

#[test]
fn one_type_is_a_component_of_both_worlds_with_both_preludes_imported_whole() {
    let mut theirs = World::new();
    let mut ours = NetWorld::new();
    ours.component::<Health>().add::<Replicated>().unwrap();

    let drawn: Entity = theirs.spawn(Health(3)).id();
    let simulated: NetEntity = ours.spawn(Health(3)).unwrap();

    assert_eq!([theirs.get(drawn), ours.get(simulated)], [Some(&Health(3)); 2]);
}
