//! A whole match in one process and in virtual time, for tests.

use std::{collections::BTreeSet, fmt, time::Duration};

use revenant::{
    Authority, Change, Difference, Error, Game, Net, Notice, Owner, OwnerId, OwnerNotice,
    OwnerSettings, Settings, Status, disagreement, transport::LinkId,
};

use crate::{Conditions, Endpoint, Network};

/// How many ticks joining may take before a test gives up.
const JOIN_TICKS_MAX: u64 = 6000;

/// One of the Owners of a [`Match`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Player(pub(crate) usize);

impl Player {
    /// The one who joined after this many others.
    pub fn nth(position: usize) -> Self {
        Self(position)
    }
}

type Serve<G> = Box<dyn FnMut(&mut Authority<G>) + Send + Sync>;

struct Seated<G: Game> {
    owner: Owner<G>,
    endpoint: Endpoint,
    input: G::Input,
    clock: Duration,
    clock_rate: f64,
    frozen: bool,
    has_left: bool,
    changes: Vec<Change>,
    notices: Vec<OwnerNotice>,
    errors: Vec<Error>,
}

/// An Authority and its Owners on a [`Network`].
///
/// A tick advances time, updates the Authority, and then updates each Owner. Their notices,
/// changes and errors are kept until they are taken. Messages and events last for one tick.
/// Being a test tool, it panics where a test should fail.
///
/// ```
/// use std::time::Duration;
///
/// use revenant::{Game, Settings, Step, World, WorldError};
/// use revenant_sim::{Conditions, Match};
///
/// #[derive(Clone)]
/// struct Empty;
///
/// impl Game for Empty {
///     type Input = ();
///     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
///     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// }
///
/// let mut game = Match::new(Empty, Settings::default(), 7);
/// let player = game.join(Conditions::default().rtt(Duration::from_millis(100)).loss(0.05));
/// let rock = game.authority_mut().world_mut().spawn(())?;
/// game.run(60);
/// assert!(game.owner(player).world().is_alive(rock));
/// assert_eq!(game.disagreement(), None);
/// # Ok::<(), WorldError>(())
/// ```
pub struct Match<G: Game> {
    game: G,
    authority: Authority<G>,
    network: Network,
    listener: Endpoint,
    players: Vec<Seated<G>>,
    tick_time: Duration,
    is_authority_frozen: bool,
    notices: Vec<Notice>,
    spectators: BTreeSet<OwnerId>,
    serve: Serve<G>,
}

impl<G: Game> fmt::Debug for Match<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Match")
            .field("authority", &self.authority)
            .field("players", &self.players.len())
            .finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone> + Clone> Match<G> {
    /// A match with no Owners, whose network's faults follow from `seed`. A tick is 1/60 s.
    #[track_caller]
    pub fn new(game: G, settings: Settings, seed: u64) -> Self {
        let authority =
            Authority::new(game.clone(), settings).expect("the Authority cannot be made");
        let (network, tick_time) = (Network::new(seed), Duration::from_secs(1) / 60);
        let listener = network.listener();
        Self {
            game,
            authority,
            network,
            listener,
            players: Vec::new(),
            tick_time,
            is_authority_frozen: false,
            notices: Vec::new(),
            spectators: BTreeSet::new(),
            serve: Box::new(|_| {}),
        }
    }

    /// Sets the time that a tick takes.
    pub fn set_tick_time(&mut self, tick_time: Duration) {
        self.tick_time = tick_time;
    }

    /// Runs your server's own code between each two updates of the Authority, where it reads
    /// notices and messages, and answers them. It replaces any that was set before.
    pub fn between_updates(
        &mut self,
        serve: impl FnMut(&mut Authority<G>) + Send + Sync + 'static,
    ) {
        self.serve = Box::new(serve);
    }

    /// Adds an Owner, which starts to connect in the next tick.
    #[track_caller]
    pub fn add(&mut self, settings: OwnerSettings, conditions: Conditions) -> Player {
        self.players.push(Seated {
            owner: Owner::new(self.game.clone(), settings).expect("the Owner cannot be made"),
            endpoint: self.network.connect(conditions),
            input: G::Input::default(),
            clock: self.network.now(),
            clock_rate: 1.0,
            frozen: false,
            has_left: false,
            changes: Vec::new(),
            notices: Vec::new(),
            errors: Vec::new(),
        });
        Player(self.players.len() - 1)
    }

    /// Adds an Owner, and runs until it has the world and its clocks have settled.
    #[track_caller]
    pub fn join(&mut self, conditions: Conditions) -> Player {
        self.join_with(OwnerSettings::default(), conditions)
    }

    /// [`Match::join`] with settings.
    #[track_caller]
    pub fn join_with(&mut self, settings: OwnerSettings, conditions: Conditions) -> Player {
        let player = self.add(settings, conditions);
        let joined =
            self.run_until(JOIN_TICKS_MAX, |game| game.owner(player).status() == Status::Playing);
        assert!(joined, "the Owner did not join: {:?}", self.players[player.0].errors);
        self.run(60);
        player
    }

    /// Gives an Owner a new link, and closes its old one.
    pub fn reconnect(&mut self, player: Player, conditions: Conditions) {
        self.players[player.0].endpoint = self.network.connect(conditions);
        self.players[player.0].has_left = false;
    }

    /// Has an Owner give up its seat.
    pub fn leave(&mut self, player: Player) {
        let Seated { owner, endpoint, has_left, .. } = &mut self.players[player.0];
        owner.leave(endpoint);
        *has_left = true;
    }

    pub(crate) fn has_left(&self, player: Player) -> bool {
        self.players[player.0].has_left
    }

    pub(crate) fn is_spectator(&self, player: Player) -> bool {
        self.owner(player).id().is_some_and(|id| self.spectators.contains(&id))
    }

    /// The input of an Owner's next update.
    pub(crate) fn input(&self, player: Player) -> &G::Input {
        &self.players[player.0].input
    }

    /// Sets an Owner's input from now on. Its presses last for one tick.
    pub fn set_input(&mut self, player: Player, input: G::Input) {
        self.players[player.0].input = input;
    }

    /// Stops or resumes an Owner's updates, while its clock runs on.
    pub fn freeze(&mut self, player: Player, frozen: bool) {
        self.players[player.0].frozen = frozen;
    }

    /// Stops or resumes the Authority's updates, while its clock runs on, as when a server hangs.
    pub fn freeze_authority(&mut self, frozen: bool) {
        self.is_authority_frozen = frozen;
    }

    pub(crate) fn is_frozen(&self, player: Player) -> bool {
        self.players[player.0].frozen
    }

    /// Makes an Owner's clock run at this multiple of true time.
    pub fn set_clock_rate(&mut self, player: Player, rate: f64) {
        self.players[player.0].clock_rate = rate;
    }

    #[track_caller]
    fn update_authority(&mut self, now: Duration) {
        if let Err(error) = self.authority.update(now, &mut self.listener) {
            panic!("{error}");
        }
        for notice in self.authority.notices() {
            if let Notice::Joined { owner, spectator: true } = notice {
                self.spectators.insert(owner);
            }
            self.notices.push(notice);
        }
    }

    /// Runs one tick.
    #[track_caller]
    pub fn tick(&mut self) {
        if !self.is_authority_frozen {
            (self.serve)(&mut self.authority);
        }
        let now = self.network.now() + self.tick_time;
        self.network.advance_to(now);
        if !self.is_authority_frozen {
            self.update_authority(now);
        }
        for seated in &mut self.players {
            seated.clock += self.tick_time.mul_f64(seated.clock_rate);
            if !seated.frozen {
                let result =
                    seated.owner.update(seated.clock, &mut seated.endpoint, seated.input.clone());
                seated.input.release();
                seated.errors.extend(result.err());
                seated
                    .changes
                    .extend(seated.owner.changes().chain(seated.owner.construct_changes()));
                seated.notices.extend(seated.owner.notices());
            }
        }
    }

    /// Runs this many ticks.
    #[track_caller]
    pub fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.tick();
        }
    }

    /// Runs until `done` holds, for at most `ticks_max`, and returns whether it does.
    #[must_use]
    #[track_caller]
    pub fn run_until(&mut self, ticks_max: u64, mut done: impl FnMut(&Self) -> bool) -> bool {
        for _ in 0..ticks_max {
            if done(self) {
                return true;
            }
            self.tick();
        }
        done(self)
    }

    /// The first [disagreement] of any connected Owner with the Authority.
    pub fn disagreement(&self) -> Option<(Player, Difference)> {
        let connected =
            self.players().filter(|&player| self.owner(player).status() != Status::Disconnected);
        { connected }
            .find_map(|player| Some((player, disagreement(&self.authority, self.owner(player))?)))
    }

    /// The Authority.
    pub fn authority(&self) -> &Authority<G> {
        &self.authority
    }

    /// The Authority, to change.
    pub fn authority_mut(&mut self) -> &mut Authority<G> {
        &mut self.authority
    }

    /// Every Owner that has been added.
    pub fn players(&self) -> impl Iterator<Item = Player> + use<G> {
        (0..self.players.len()).map(Player)
    }

    /// An Owner.
    pub fn owner(&self, player: Player) -> &Owner<G> {
        &self.players[player.0].owner
    }

    /// An Owner, to change.
    pub fn owner_mut(&mut self, player: Player) -> &mut Owner<G> {
        &mut self.players[player.0].owner
    }

    /// The id of an Owner that has been given a seat.
    #[track_caller]
    pub fn id(&self, player: Player) -> OwnerId {
        self.owner(player).id().expect("the Owner has no seat")
    }

    /// The network, for its faults and its time.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// An Owner's present link.
    pub fn link(&self, player: Player) -> LinkId {
        self.players[player.0].endpoint.link()
    }

    /// The Authority's notices since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// An Owner's changes to entities and Constructs since the last call.
    pub fn take_changes(&mut self, player: Player) -> Vec<Change> {
        std::mem::take(&mut self.players[player.0].changes)
    }

    /// An Owner's notices since the last call.
    pub fn take_owner_notices(&mut self, player: Player) -> Vec<OwnerNotice> {
        std::mem::take(&mut self.players[player.0].notices)
    }

    /// The errors of an Owner's updates since the last call.
    pub fn take_errors(&mut self, player: Player) -> Vec<Error> {
        std::mem::take(&mut self.players[player.0].errors)
    }
}
