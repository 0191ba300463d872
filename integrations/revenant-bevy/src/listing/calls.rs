//! The calls on an `App` that list types.

use std::{
    any::{TypeId, type_name},
    marker::PhantomData,
};

use bevy_app::App;
use bevy_ecs::{prelude::*, system::ScheduleSystem};
use revenant::{ControllerOnly, Game, Net, Replicated, Tag};

use super::{Copiers, Listed, Listing, MakeRoute};
use crate::{
    FromClient, FromServer, GameEvent, Replicable, ToClients, ToServer,
    pairing::{Converted, Overwrite, Pairing, Same, Wrapped},
    routes::{CommandRoute, EventRoute, MessageRoute, ServerCommandRoute},
    step::{
        AttachedTo, ConvertedResource, Emitted, Extra, FrameCommands, Jumps, Kept, MovesEvery,
        Ownable, OwnedBy, OwnershipRequests, Rebuild, ResourceForm, SameResource, SentEvery,
        ServerCommands, Shared, VisibleTo, declare_rebuilt, kept_component, kept_resource,
        paired_component, saved_resource, sent_resource, step_messages,
    },
};

fn add_component<P: Pairing, T: Tag>(app: &mut App) -> &mut App {
    let listed = Listed {
        key: TypeId::of::<(P, T)>(),
        name: type_name::<P::Net>(),
        register: |world| world.component::<P::Net>().add::<T>().map(drop),
        // A game may send a type to fewer Owners than the app lists, and never to more.
        is_sent: |world| {
            let component = world.component::<P::Net>();
            component.has::<T>() || component.has::<ControllerOnly>()
        },
        makes: Copiers::of::<P, true>(),
    };
    Listing::add(app, listed)
}

/// Lists something that needs no type in Revenant's world.
fn add_untyped<K: 'static>(app: &mut App, makes: Extra) -> &mut App {
    let listed = Listed {
        key: TypeId::of::<K>(),
        name: type_name::<K>(),
        register: |_| Ok(()),
        is_sent: |_| true,
        makes,
    };
    Listing::add(app, listed)
}

fn add_saved_resource<F: ResourceForm>(app: &mut App) -> &mut App {
    let listed = Listed {
        key: TypeId::of::<F::Bevy>(),
        name: type_name::<F::Bevy>(),
        register: |world| world.save_resource::<Shared<F::Net>>(),
        is_sent: |world| world.save_resource::<Shared<F::Net>>().is_ok(),
        makes: Extra::Resource(saved_resource::<F>),
    };
    Listing::add_saved(app, listed)
}

/// Lists what an [`App`] sends and receives. A server and its clients list the same types, in any
/// order, so put these calls in a plugin that both add.
///
/// List a type before [`Published::new`](crate::Published::new) or [`Scheduled::new`](crate::step::Scheduled::new). A game of your own registers it in
/// [`Game::register`] too. Otherwise it is [`BridgeError::Unregistered`](crate::BridgeError::Unregistered).
///
/// `ChildOf`, `ControlledBy`, `Hidden`, `InRooms`, `PredictedByAll`, `PredictedBy` and `RelayedInputs` are always
/// listed.
pub trait ReplicationAppExt: sealed::Sealed {
    /// Replicates a type that is both a Bevy component and a Revenant one.
    fn replicate<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), to the client in the entity's
    /// [`ControlledBy`](crate::ControlledBy) alone.
    fn replicate_to_controller<T: Replicable + revenant::Component + Clone>(&mut self)
    -> &mut Self;

    /// Replicates the Bevy component `B` as the Revenant component `N`, for a `B` that is not
    /// yours to change. While `B::try_from` fails, the client's entity has no `B`.
    ///
    /// Only what the conversion carries rolls back. To roll back the fields that it leaves out, list `B` with
    /// [`roll_back`](Self::roll_back) too.
    fn replicate_as<B, N>(&mut self) -> &mut Self
    where
        B: Replicable + TryFrom<N>,
        N: revenant::Component + Clone + for<'a> From<&'a B>;

    /// Replicates one of the components that change how an entity is drawn, such as [`Jumps`].
    ///
    /// The others are `MovesEvery`, `SentEvery` and `AttachedTo`. With `Jumps` listed, `commands.jump` marks a
    /// teleport.
    fn replicate_built_in<T: BuiltIn>(&mut self) -> &mut Self;

    /// Shows a component or Construct of a game that knows nothing of Bevy as
    /// [`Mirrored<T>`](crate::Mirrored).
    fn mirror<T: revenant::Component + Clone + PartialEq>(&mut self) -> &mut Self;

    /// Carries `M` both ways in the game `G`. Write it as [`ToClients`] or [`ToServer`], and read
    /// it as [`FromServer`] or [`FromClient`].
    ///
    /// On a client, a message that names an entity which has not appeared yet waits for it, for up to a second. Later
    /// messages of its type wait behind it.
    fn add_net_message<G: Game, M: Net>(&mut self) -> &mut Self;

    /// Has a client write each report of the event `E` of the game `G` as a [`GameEvent`].
    fn mirror_event<G: Game, E: Net>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), to the clients that the entity's [`VisibleTo<T>`] names, or
    /// without one to its controller.
    fn replicate_restricted<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, replicates a component that the player in the entity's
    /// [`OwnedBy`] may [write](crate::Client::write).
    ///
    /// The step reads who has called `Client::request_ownership` from `OwnershipRequests`, and grants it by inserting
    /// `OwnedBy`.
    fn replicate_ownable<T: Ownable + Replicable + revenant::Component + Clone>(
        &mut self,
    ) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, sends a resource from the server, where it also rolls back.
    fn replicate_resource<R: Resource + revenant::Component + Clone + PartialEq>(
        &mut self,
    ) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, rolls a component of replicated entities back without sending it.
    /// A match with one cannot be saved, unless you [`rebuild`](Self::rebuild) it.
    ///
    /// Setting such a component outside the step stops a recording, unless its type is rebuilt.
    fn roll_back<T: Component<Mutability: Overwrite<T>> + Clone>(&mut self) -> &mut Self;

    /// The same for a resource. It is cloned in each frame that changes it.
    fn roll_back_resource<R: Resource + Clone>(&mut self) -> &mut Self;

    /// Like [`roll_back`](Self::roll_back), for a component that has an encoding. Saves, recordings and a standby
    /// then have it too, and clients still do not.
    fn save_component<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self;

    /// The same for a resource.
    fn save_resource<R: Resource + Net + Clone>(&mut self) -> &mut Self;

    /// Rolls back and saves the resource `R` as an `N`, for an `R` that is not yours to change.
    fn save_resource_as<R, N>(&mut self) -> &mut Self
    where
        R: Resource + From<N>,
        N: Net + Clone + for<'a> From<&'a R>;

    /// Has `systems` work out `T` again from what is saved. `T` is a component or a resource that only rolls back, or a
    /// listed type with a `#[net(skip)]` field.
    ///
    /// All such systems run once a match has been loaded into Bevy, before its next frame. On a standby or in a
    /// [`Playback`](crate::step::Playback) they also run after the server has changed any of their types from outside
    /// the step. They must not spawn or despawn a replicated entity.
    ///
    /// Loading a match removes each listed resource that the save lacks. So a newer build that adds a resource
    /// inserts it in one of these systems.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// use revenant_bevy::ReplicationAppExt;
    ///
    /// #[derive(Component, revenant::Component, Clone, PartialEq)]
    /// struct Wall(u32);
    /// #[derive(Resource, Clone, Default)]
    /// struct BlockedTiles(std::collections::BTreeSet<u32>);
    ///
    /// fn find_blocked_tiles(walls: Query<&Wall>, mut blocked: ResMut<BlockedTiles>) {
    ///     blocked.0 = walls.iter().map(|wall| wall.0).collect();
    /// }
    ///
    /// # let mut app = bevy_app::App::new();
    /// app.replicate::<Wall>().init_resource::<BlockedTiles>();
    /// app.roll_back_resource::<BlockedTiles>().rebuild::<BlockedTiles, _>(find_blocked_tiles);
    /// ```
    fn rebuild<T: Clone + 'static, M>(
        &mut self,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;

    /// Has the systems of the step read the [commands](crate::Client::command) of one type as [`FrameCommands`].
    fn add_net_command<G: Game, C: Net>(&mut self) -> &mut Self;

    /// Has the systems of the step read the [server's commands](crate::Server::command) of one type as
    /// [`ServerCommands`].
    fn add_server_command<G: Game, C: Net>(&mut self) -> &mut Self;

    /// Adds a Bevy message that the systems of the step write. The step reads it only within the frame that
    /// wrote it. Other systems read what a frame wrote when it first ran, and nothing from a replay.
    ///
    /// So use `Emit` instead for what a late input may cause.
    fn add_step_message<M: Message>(&mut self) -> &mut Self;
}

/// A component of this crate that a game sends only once it has [listed](ReplicationAppExt::replicate_built_in) it.
pub trait BuiltIn: sealed::List {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_app::App {}

    pub trait List {
        fn list(app: &mut bevy_app::App) -> &mut bevy_app::App;
    }
}

macro_rules! built_in {
    ($($name:ident),*) => {$(
        impl BuiltIn for $name {}

        impl sealed::List for $name {
            fn list(app: &mut App) -> &mut App {
                add_component::<Self, Replicated>(app)
            }
        }
    )*};
}
built_in!(AttachedTo, Jumps, MovesEvery, SentEvery);

impl ReplicationAppExt for App {
    fn replicate<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self {
        add_component::<Same<T>, Replicated>(self)
    }

    fn replicate_to_controller<T: Replicable + revenant::Component + Clone>(
        &mut self,
    ) -> &mut Self {
        add_component::<Same<T>, ControllerOnly>(self)
    }

    fn replicate_as<B, N>(&mut self) -> &mut Self
    where
        B: Replicable + TryFrom<N>,
        N: revenant::Component + Clone + for<'a> From<&'a B>,
    {
        add_component::<Converted<B, N>, Replicated>(self)
    }

    fn replicate_built_in<T: BuiltIn>(&mut self) -> &mut Self {
        T::list(self)
    }

    fn mirror<T: revenant::Component + Clone + PartialEq>(&mut self) -> &mut Self {
        add_component::<Wrapped<T>, Replicated>(self)
    }

    fn add_net_message<G: Game, M: Net>(&mut self) -> &mut Self {
        self.add_message::<ToClients<M>>().add_message::<FromServer<M>>();
        self.add_message::<ToServer<M>>().add_message::<FromClient<M>>();
        let listed = Listed::<MakeRoute<G>> {
            key: TypeId::of::<MessageRoute<M>>(),
            name: type_name::<M>(),
            register: |world| world.message::<M>(),
            is_sent: |world| world.message::<M>().is_ok(),
            makes: || Box::new(MessageRoute::<M>::default()),
        };
        Listing::add(self, listed)
    }

    fn mirror_event<G: Game, E: Net>(&mut self) -> &mut Self {
        let listed = Listed::<MakeRoute<G>> {
            key: TypeId::of::<EventRoute<E>>(),
            name: type_name::<E>(),
            register: |world| world.event::<E>(),
            is_sent: |world| world.event::<E>().is_ok(),
            makes: || Box::new(EventRoute::<E>::default()),
        };
        self.add_message::<GameEvent<E>>().insert_resource(Emitted::<E>(Vec::new()));
        Listing::add(self, listed)
    }

    fn replicate_restricted<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self {
        let viewers = Listed {
            key: TypeId::of::<VisibleTo<T>>(),
            name: type_name::<T>(),
            register: |world| world.restrict::<T>(),
            is_sent: |world| world.restrict::<T>().is_ok(),
            makes: Copiers::of::<VisibleTo<T>, false>(),
        };
        Listing::add(self.replicate::<T>(), viewers)
    }

    fn replicate_ownable<T: Ownable + Replicable + revenant::Component + Clone>(
        &mut self,
    ) -> &mut Self {
        let listed = Listed {
            key: TypeId::of::<(Same<T>, Replicated)>(),
            name: type_name::<T>(),
            register: |world| world.ownable(T::check),
            is_sent: |world| {
                world.command::<revenant::Ownership>().is_ok()
                    && world.component::<T>().has::<Replicated>()
            },
            makes: Copiers::of::<Same<T>, true>(),
        };
        // It takes the place of a plain listing of the type.
        if let Some(mut listing) = self.world_mut().get_resource_mut::<Listing<Copiers>>() {
            for plain in listing.0.iter_mut().filter(|plain| plain.key == listed.key) {
                plain.register = listed.register;
            }
        }
        self.init_resource::<OwnershipRequests>();
        add_component::<OwnedBy, Replicated>(Listing::add(self, listed))
    }

    fn replicate_resource<R: Resource + revenant::Component + Clone + PartialEq>(
        &mut self,
    ) -> &mut Self {
        let listed = Listed {
            key: TypeId::of::<R>(),
            name: type_name::<R>(),
            register: |world| world.construct::<R>(),
            is_sent: |world| world.construct::<R>().is_ok(),
            makes: Extra::Resource(sent_resource::<R>),
        };
        Listing::add(self, listed)
    }

    fn roll_back<T: Component<Mutability: Overwrite<T>> + Clone>(&mut self) -> &mut Self {
        let listed = Listed {
            key: TypeId::of::<Kept<T>>(),
            name: type_name::<T>(),
            register: |world| {
                world.component::<Kept<T>>();
                Ok(())
            },
            // A type that is not sent can be added to a running game.
            is_sent: |world| !world.component::<Kept<T>>().has::<Replicated>(),
            makes: Extra::KeptComponent(TypeId::of::<T>(), kept_component::<T>),
        };
        Listing::add(self, listed)
    }

    fn roll_back_resource<R: Resource + Clone>(&mut self) -> &mut Self {
        add_untyped::<R>(self, Extra::KeptResource(TypeId::of::<R>(), kept_resource::<R>))
    }

    fn save_component<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self {
        let listed = Listed {
            key: TypeId::of::<Kept<T>>(),
            name: type_name::<T>(),
            register: |world| {
                world.component::<T>();
                Ok(())
            },
            is_sent: |world| {
                let component = world.component::<T>();
                !component.has::<Replicated>() && !component.has::<ControllerOnly>()
            },
            makes: Extra::Component(paired_component::<Same<T>, false>),
        };
        Listing::add_saved(self, listed)
    }

    fn save_resource<R: Resource + Net + Clone>(&mut self) -> &mut Self {
        add_saved_resource::<SameResource<R>>(self)
    }

    fn save_resource_as<R, N>(&mut self) -> &mut Self
    where
        R: Resource + From<N>,
        N: Net + Clone + for<'a> From<&'a R>,
    {
        add_saved_resource::<ConvertedResource<R, N>>(self)
    }

    fn rebuild<T: Clone + 'static, M>(
        &mut self,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        let listed = Listed {
            key: TypeId::of::<(Rebuild, T)>(),
            name: type_name::<T>(),
            register: declare_rebuilt::<T>,
            is_sent: |_| true,
            makes: Extra::Rebuilt(TypeId::of::<T>()),
        };
        Listing::add(self.add_systems(Rebuild, systems), listed)
    }

    fn add_net_command<G: Game, C: Net>(&mut self) -> &mut Self {
        let listed = Listed::<MakeRoute<G>> {
            key: TypeId::of::<CommandRoute<C>>(),
            name: type_name::<C>(),
            register: |world| world.command::<C>(),
            is_sent: |world| world.command::<C>().is_ok(),
            makes: || Box::new(CommandRoute::<C>(PhantomData)),
        };
        Listing::add(self.insert_resource(FrameCommands::<C>(Vec::new())), listed)
    }

    fn add_server_command<G: Game, C: Net>(&mut self) -> &mut Self {
        let listed = Listed::<MakeRoute<G>> {
            key: TypeId::of::<ServerCommandRoute<C>>(),
            name: type_name::<C>(),
            register: |world| world.authority_command::<C>(),
            is_sent: |world| world.authority_command::<C>().is_ok(),
            makes: || Box::new(ServerCommandRoute::<C>(PhantomData)),
        };
        Listing::add(self.insert_resource(ServerCommands::<C>(Vec::new())), listed)
    }

    fn add_step_message<M: Message>(&mut self) -> &mut Self {
        add_untyped::<Messages<M>>(self.add_message::<M>(), Extra::Message(step_messages::<M>))
    }
}
