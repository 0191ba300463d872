//! What an app lists to be sent. A server or a client makes its copiers and routes from the list.

use std::{
    any::{TypeId, type_name},
    marker::PhantomData,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use revenant::{ControllerOnly, Game, Net, Replicated, Tag, WorldError};

use crate::{
    BridgeError, FromClient, FromServer, GameEvent, Replicable, ToClients, ToServer,
    mirror::{Reflect, reflector},
    pairing::{Converted, Overwrite, Pairing, Same, Wrapped},
    publish::{Publish, publisher},
    routes::{CommandRoute, EventRoute, MessageRoute, Route},
    step::{
        Cross, Emitted, Extra, FrameCommands, Kept, Ownable, OwnedBy, VisibleTo, kept_component,
        kept_resource, paired_component, sent_resource, step_messages,
    },
};

pub(crate) type Register = fn(&mut revenant::World) -> Result<(), WorldError>;

/// One listed type.
pub(crate) struct Listed<T> {
    key: TypeId,
    name: &'static str,
    pub(crate) register: Register,
    /// Whether the world of a running game, which takes no new type, sends this one.
    is_sent: fn(&mut revenant::World) -> bool,
    makes: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Copiers {
    pub(crate) publisher: fn(&mut World) -> Box<dyn Publish>,
    pub(crate) reflector: fn() -> Box<dyn Reflect>,
    pub(crate) crosser: fn(&mut World) -> Box<dyn Cross>,
}

impl Copiers {
    fn of<P: Pairing, const IS_SENT: bool>() -> Self {
        Self {
            publisher: publisher::<P>,
            reflector: reflector::<P>,
            crosser: paired_component::<P, IS_SENT>,
        }
    }
}

pub(crate) type MakeRoute<G> = fn() -> Box<dyn Route<G>>;

/// The listed components, or the messages and events of one game. It only grows.
#[derive(Resource)]
pub(crate) struct Listing<T: Copy + Send + Sync + 'static>(Vec<Listed<T>>);

impl<T: Copy + Send + Sync + 'static> Listing<T> {
    pub(crate) fn of(world: &World) -> &[Listed<T>] {
        world.get_resource::<Self>().map_or(&[], |listing| &listing.0)
    }

    /// What the types after the first `taken` make. One that `game` does not send is an error.
    pub(crate) fn take(
        world: &World,
        taken: &mut usize,
        game: &mut revenant::World,
        errors: &mut Vec<BridgeError>,
    ) -> Vec<T> {
        let new = Self::of(world).get(*taken..).unwrap_or_default();
        *taken += new.len();
        let (sent, unsent): (Vec<_>, Vec<_>) = new.iter().partition(|one| (one.is_sent)(game));
        errors.extend(unsent.iter().map(|listed| BridgeError::Unregistered(listed.name)));
        sent.iter().map(|listed| listed.makes).collect()
    }

    fn add(app: &mut App, listed: Listed<T>) -> &mut App {
        let mut listing = app.world_mut().get_resource_or_insert_with(|| Self(Vec::new()));
        if listing.0.iter().all(|other| other.key != listed.key) {
            listing.0.push(listed);
        }
        app
    }
}

/// Fails if the app lists a type that `game` does not send.
pub(crate) fn check<G: Game>(world: &World, game: &mut revenant::World) -> Result<(), BridgeError> {
    let mut errors = Vec::new();
    Listing::<Copiers>::take(world, &mut 0, game, &mut errors);
    Listing::<MakeRoute<G>>::take(world, &mut 0, game, &mut errors);
    errors.into_iter().next().map_or(Ok(()), Err)
}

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

/// Lists what an [`App`] sends and receives. A server and its clients list the same types, in any
/// order, so put these calls in a plugin that both add.
///
/// List a type before [`Published::new`](crate::Published::new) or [`Scheduled::new`](crate::step::Scheduled::new). A game of your own registers it in
/// [`Game::register`] too. Otherwise it is [`BridgeError::Unregistered`].
pub trait ReplicationAppExt: sealed::Sealed {
    /// Replicates a type that is both a Bevy component and a Revenant one.
    fn replicate<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), to the client in the entity's
    /// [`ControlledBy`](crate::ControlledBy) alone.
    fn replicate_to_controller<T: Replicable + revenant::Component + Clone>(&mut self)
    -> &mut Self;

    /// Replicates the Bevy component `B` as the Revenant component `N`, for a `B` that is not
    /// yours to change. While `B::try_from` fails, the client's entity has no `B`.
    fn replicate_as<B, N>(&mut self) -> &mut Self
    where
        B: Replicable + TryFrom<N>,
        N: revenant::Component + Clone + for<'a> From<&'a B>;

    /// Shows a component or Construct of a game that knows nothing of Bevy as
    /// [`Mirrored<T>`](crate::Mirrored).
    fn mirror<T: revenant::Component + Clone + PartialEq>(&mut self) -> &mut Self;

    /// Carries `M` both ways in the game `G`. Write it as [`ToClients`] or [`ToServer`], and read
    /// it as [`FromServer`] or [`FromClient`].
    fn add_net_message<G: Game, M: Net>(&mut self) -> &mut Self;

    /// Has a client write each report of the event `E` of the game `G` as a [`GameEvent`].
    fn mirror_event<G: Game, E: Net>(&mut self) -> &mut Self;

    /// Like [`replicate`](Self::replicate), to the clients that the entity's [`VisibleTo<T>`] names, or
    /// without one to its controller.
    fn replicate_restricted<T: Replicable + revenant::Component + Clone>(&mut self) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, replicates a component that the player in the entity's
    /// [`OwnedBy`] may [write](crate::Client::write).
    fn replicate_ownable<T: Ownable + Replicable + revenant::Component + Clone>(
        &mut self,
    ) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, sends a resource from the server, where it also rolls back.
    fn replicate_resource<R: Resource + revenant::Component + Clone + PartialEq>(
        &mut self,
    ) -> &mut Self;

    /// In a [`Scheduled`](crate::step::Scheduled) game, rolls a component of replicated entities back without sending it.
    fn roll_back<T: Component<Mutability: Overwrite<T>> + Clone>(&mut self) -> &mut Self;

    /// The same for a resource. It is cloned in each frame that changes it.
    fn roll_back_resource<R: Resource + Clone>(&mut self) -> &mut Self;

    /// Has the systems of the step read the [commands](crate::Client::command) of one type as [`FrameCommands`].
    fn add_net_command<G: Game, C: Net>(&mut self) -> &mut Self;

    /// Adds a Bevy message that the systems of the step write. The step reads it only within the frame that
    /// wrote it. Other systems read what a frame wrote when it first ran, and nothing from a replay.
    fn add_step_message<M: Message>(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy_app::App {}
}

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
            makes: Extra::Component(kept_component::<T>),
        };
        Listing::add(self, listed)
    }

    fn roll_back_resource<R: Resource + Clone>(&mut self) -> &mut Self {
        add_untyped::<R>(self, Extra::Resource(kept_resource::<R>))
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

    fn add_step_message<M: Message>(&mut self) -> &mut Self {
        add_untyped::<Messages<M>>(self.add_message::<M>(), Extra::Message(step_messages::<M>))
    }
}
