//! What most games use, under names that Bevy's prelude does not have.
//!
//! Where Bevy has the name, ours begins with `Net` here. So both preludes can be imported whole.
//!
//! ```
//! use revenant::prelude::*;
//!
//! #[derive(NetComponent, Clone)]
//! struct Health(u8);
//!
//! let mut world = NetWorld::new();
//! world.component::<Health>().add::<Replicated>()?;
//! let hero: NetEntity = world.spawn(Health(100))?;
//! # Ok::<(), WorldError>(())
//! ```

pub use revenant_derive::NetBundle;

pub use crate::{
    authority::{Authority, Grid, Notice, Settings, Viewpoint},
    game::{Game, Step},
    host::Host,
    id::{Entity as NetEntity, Frame, OwnerId},
    owner::{Change, EventStatus, Owner, OwnerNotice, OwnerSettings, Status, View},
    schema::{Button as NetButton, Component as NetComponent, Net},
    wire::Delivery,
    world::{
        AttachedTo, Changed as NetChanged, ChildOf as NetChildOf, Construct, ControlledBy,
        ControllerOnly, Hidden, InRooms, Local as NetLocal, MovesEvery, OwnedBy, Ownership,
        PredictedBy, PredictedByAll, RelayedInputs, Replicated, Room, SentEvery, VisibleTo,
        With as NetWith, Without as NetWithout, World as NetWorld, WorldError,
    },
};
