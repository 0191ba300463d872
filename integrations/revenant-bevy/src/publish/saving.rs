//! The calls that save a match, go on with one, and let a standby follow it.

use bevy_ecs::prelude::*;
use revenant::{Authority, Game, Save, Settings, StandbyKey};

use super::{Server, check_plugin, settings_for};
use crate::{AppTransport, SavingError, link::Link, listing, step::Follower};

impl<G: Game<Input: Clone>> Server<G> {
    /// Goes on with a saved match, as [`Authority::resume`] does.
    ///
    /// In its first update, the match's entities take the place of all that have [`Replicate`](crate::Replicate), and
    /// its saved and replicated resources that of the app's. Each entity has its old id, and its listed components with
    /// whatever those require. With a [`Game`] of your own, the match's entities stay in Revenant's world.
    ///
    /// ```
    /// # use bevy_app::App;
    /// # use bevy_ecs::prelude::*;
    /// use revenant::{Settings, transport::Memory};
    /// use revenant_bevy::{step::*, *};
    ///
    /// #[derive(Component, revenant::Component, Clone, Debug, PartialEq)]
    /// struct Gold(u32);
    ///
    /// let [mut first, mut second] = [App::new(), App::new()];
    /// for app in [&mut first, &mut second] {
    ///     app.add_plugins(PublishPlugin::<Scheduled>::default()).replicate::<Gold>();
    /// }
    /// let game: Scheduled = Scheduled::new(first.world());
    /// first.insert_resource(Server::new(first.world(), game.clone(), Settings::default(), Memory::new())?);
    /// first.world_mut().spawn((Replicate, Gold(7)));
    /// first.update();
    /// let save = first.world().resource::<Server<Scheduled>>().save()?;
    ///
    /// second.insert_resource(Server::resume(second.world(), game, Settings::default(), &save, Memory::new())?);
    /// second.update();
    /// assert_eq!(second.world_mut().query::<&Gold>().single(second.world())?, &Gold(7));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn resume(
        world: &World,
        game: G,
        settings: Settings,
        save: &Save,
        transport: impl AppTransport,
    ) -> Result<Self, SavingError> {
        check_plugin::<G>(world)?;
        let settings = settings_for(&game, settings);
        let mut authority = Authority::resume(game, settings, save)?;
        listing::check::<G>(world, authority.world_mut())?;
        Ok(Self::inheriting(world, authority, Link::new(transport), Follower::default()))
    }

    /// [Saves](Authority::save) the match as of its horizon, all at once.
    ///
    /// This and the calls below fail if the app has listed a type that a save would lose, whether or not the match
    /// has a value of it yet.
    pub fn save(&self) -> Result<Save, SavingError> {
        self.check_saved()?;
        Ok(self.authority().save()?)
    }

    /// [Begins a save](Authority::start_save) that the next updates finish, a few milliseconds in each.
    pub fn start_save(&mut self) -> Result<(), SavingError> {
        self.check_saved()?;
        Ok(self.authority_mut().start_save()?)
    }

    /// The save that [`start_save`](Self::start_save) began, once it is whole.
    pub fn take_save(&mut self) -> Result<Option<Save>, SavingError> {
        self.check_saved()?;
        Ok(self.authority_mut().take_save()?)
    }

    /// [Lets](Authority::accept_standby) a [`StandbyServer`](crate::StandbyServer) with this key follow the match.
    pub fn accept_standby(&mut self, key: StandbyKey) -> Result<(), SavingError> {
        self.check_saved()?;
        Ok(self.authority_mut().accept_standby(key)?)
    }

    fn check_saved(&self) -> Result<(), SavingError> {
        match self.unsaved() {
            [] => Ok(()),
            names => Err(SavingError::Unsaved { names: names.to_vec() }),
        }
    }
}
