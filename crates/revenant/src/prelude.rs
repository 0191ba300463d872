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

pub use crate::{
    AttachedTo, Authority, Button as NetButton, Change, Changed as NetChanged,
    ChildOf as NetChildOf, Component as NetComponent, Construct, ControlledBy, ControllerOnly,
    Delivery, Entity as NetEntity, EventStatus, Frame, Game, Grid, Hidden, Host, InRooms,
    Local as NetLocal, MovesEvery, Net, NetBundle, Notice, OwnedBy, Owner, OwnerId, OwnerNotice,
    OwnerSettings, Ownership, PredictedBy, PredictedByAll, RelayedInputs, Replicated, Room,
    SentEvery, Settings, Status, Step, View, Viewpoint, VisibleTo, With as NetWith,
    Without as NetWithout, World as NetWorld, WorldError,
};
