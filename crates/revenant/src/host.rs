//! An Authority and an ordinary Owner in one process.

use std::{sync::Arc, time::Duration};

use crate::{
    authority::{Authority, Settings},
    error::Error,
    game::Game,
    health::SteadyTime,
    owner::{Owner, OwnerSettings},
    transport::{Both, LinkId, Memory, Transport},
};

/// The first link of the first of [`Both`] transports.
const OWN_LINK: LinkId = LinkId::new(0);

/// A player who is also the server. Its Owner is like any other, over a link in memory.
///
/// With [`Offline`](crate::transport::Offline) as the transport, it is a game for one.
///
/// ```
/// # use revenant::{transport::Offline, *};
/// # use std::time::Duration;
/// # struct Duel;
/// # impl Game for Duel {
/// #     type Input = ();
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// let mut host = Host::new(Duel, Settings::default(), OwnerSettings::default())?;
/// let rock = host.authority_mut().world_mut().spawn(())?;
/// for tick in 0..30 {
///     host.update(Duration::from_secs(tick) / 60, &mut Offline, ())?;
/// }
/// assert!(host.owner().view().contains(rock));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Host<G: Game> {
    authority: Authority<G>,
    owner: Owner<G>,
    listener: Memory,
    client: Memory,
    time: SteadyTime,
    last_update: Option<Duration>,
    /// The time that the Authority has let go of after stalls. The Owner's clock leaves it out too,
    /// or it would run that far ahead.
    skipped: Duration,
}

impl<G: Game> Host<G> {
    /// A match whose first Owner is the Host's own. That one never waits for admission.
    pub fn new(game: G, settings: Settings, owner_settings: OwnerSettings) -> Result<Self, Error> {
        let game = Arc::new(game);
        let authority = Authority::sharing(Arc::clone(&game), settings)?;
        Ok(Self::from_parts(authority, Owner::sharing(game, owner_settings)?))
    }

    /// A Host of an Authority that has [resumed](Authority::resume) a match or [taken it over](crate::Standby::take_over).
    ///
    /// An Owner that has been playing in that match comes back to its seat, with its world. The Authority must not have
    /// been updated yet.
    pub fn from_parts(mut authority: Authority<G>, owner: Owner<G>) -> Self {
        let (listener, client) = Memory::pair();
        authority.trust(OWN_LINK);
        // The last Host made that key.
        if owner.standby_key().is_some() {
            authority.refuse_standby();
        }
        Self {
            authority,
            owner,
            listener,
            client,
            time: SteadyTime::default(),
            last_update: None,
            skipped: Duration::ZERO,
        }
    }

    /// Updates the Host's Owner with `input`, and then the Authority, which serves the other Owners
    /// over `transport`.
    pub fn update(
        &mut self,
        now: Duration,
        transport: &mut impl Transport,
        input: G::Input,
    ) -> Result<(), Error> {
        let time = self.time.read(now);
        let passed = time.saturating_sub(self.last_update.unwrap_or(time));
        self.last_update = Some(time);
        self.skipped += passed.saturating_sub(self.authority.catch_up_time());
        let played = self.owner.update(time.saturating_sub(self.skipped), &mut self.client, input);
        self.authority.update(now, &mut Both::new(&mut self.listener, transport)).and(played)
    }

    /// The server half.
    pub fn authority(&self) -> &Authority<G> {
        &self.authority
    }

    /// The server half, to change.
    pub fn authority_mut(&mut self) -> &mut Authority<G> {
        &mut self.authority
    }

    /// The player half.
    pub fn owner(&self) -> &Owner<G> {
        &self.owner
    }

    /// The player half, to change.
    pub fn owner_mut(&mut self) -> &mut Owner<G> {
        &mut self.owner
    }
}
