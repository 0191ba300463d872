//! A match with several servers, in one process and in virtual time.

mod addresses;
mod keeper;
mod process;

use std::{fmt, time::Duration};

use revenant::{
    Authority, Error, Game, Net, Notice, Owner, OwnerNotice, OwnerSettings, Rejoin, Save,
    SaveError, Settings, Standby, StandbyError, StandbyKey, StandbySettings, StandbyStatus,
    Standing, Status,
};

use self::{
    addresses::{Addresses, address_of},
    keeper::Keeper,
    process::{Following, Process, Role},
};
use crate::{Conditions, Endpoint, Network, Player, Rng, Violation, check::ensure};

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
const NOTHING_TAKEN_BACK: &str = "a takeover takes back nothing that had committed";

/// One of the processes of a [`Cluster`] that serve or stand by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Server(usize);

impl Server {
    /// The one that the match begins on.
    pub const FIRST: Self = Self(0);
}

struct Seated<G: Game> {
    owner: Owner<G>,
    transport: Rejoin<Endpoint>,
    input: G::Input,
    notices: Vec<OwnerNotice>,
}

/// A match whose servers can die, hang, be cut off and be replaced. Each player has a [`Rejoin`].
///
/// A tick is 1/60 s. It updates the servers and then the players, and checks that no Authority has committed a
/// frame that its successor lacks. Each process is given a game of its own, so they can be of different versions.
///
/// ```
/// # use revenant::*;
/// # #[derive(Clone)] struct Empty;
/// # impl Game for Empty {
/// #     type Input = ();
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// use revenant_sim::{Cluster, Conditions, Server};
///
/// let mut cluster = Cluster::new(Empty, Settings::default(), 7);
/// let player = cluster.add_player(Empty, OwnerSettings::default(), Conditions::default());
/// let standby = cluster.add_standby(Empty, Conditions::default());
/// cluster.run(60)?;
///
/// cluster.kill(Server::FIRST);
/// cluster.run(60)?;
/// assert_eq!(cluster.leader(), Some(standby));
/// assert_eq!(cluster.owner(player).term(), Some(1));
/// # Ok::<(), revenant_sim::Violation>(())
/// ```
pub struct Cluster<G: Game> {
    settings: Settings,
    rng: Rng,
    now: Duration,
    addresses: Addresses,
    keeper: Option<Keeper>,
    servers: Vec<Process<G>>,
    players: Vec<Seated<G>>,
}

impl<G: Game> fmt::Debug for Cluster<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("now", &self.now).finish_non_exhaustive()
    }
}

fn key() -> StandbyKey {
    StandbyKey::new(b"the key of a simulated cluster").expect("it is long enough")
}

/// Setting up. Being a test tool, it panics where a test should fail.
impl<G: Game<Input: Clone>> Cluster<G> {
    /// One server, which accepts a standby. A standby takes over after silence.
    #[track_caller]
    pub fn new(game: G, settings: Settings, seed: u64) -> Self {
        Self::start(game, settings, seed, None)
    }

    /// The same, with a lease of this length to decide who takes over.
    #[track_caller]
    pub fn with_lease(game: G, settings: Settings, seed: u64, length: Duration) -> Self {
        Self::start(game, settings, seed, Some(Keeper::new(length)))
    }

    #[track_caller]
    fn start(game: G, settings: Settings, seed: u64, keeper: Option<Keeper>) -> Self {
        let authority =
            Authority::new(game, settings.clone()).expect("the Authority cannot be made");
        let mut cluster = Self {
            settings,
            rng: Rng::new(seed),
            now: Duration::ZERO,
            addresses: Addresses::default(),
            keeper,
            servers: Vec::new(),
            players: Vec::new(),
        };
        let process = cluster.serving(0, authority).expect("the Authority cannot accept a standby");
        cluster.servers.push(process);
        cluster
    }

    fn listen(&mut self, server: usize) -> Network {
        let network = Network::new(self.rng.next_u64());
        network.advance_to(self.now);
        self.addresses.bind(server, &network);
        network
    }

    fn serving(
        &mut self,
        server: usize,
        mut authority: Authority<G>,
    ) -> Result<Process<G>, SaveError> {
        authority.accept_standby(key())?;
        let lease = self.keeper.as_ref().map(Keeper::lease);
        if let Some(lease) = &lease {
            authority.hold_lease(lease.clone())?;
        }
        Ok(Process::new(Role::Serving(Box::new(authority)), self.listen(server), lease))
    }

    /// Starts a standby of the [leader](Self::leader), over a link with these conditions.
    #[track_caller]
    pub fn add_standby(&mut self, game: G, conditions: Conditions) -> Server {
        self.add_follower(game, conditions, false)
    }

    /// Starts a newer build, which waits for the leader's [`hand_over`](Authority::hand_over).
    #[track_caller]
    pub fn add_upgrade(&mut self, game: G, conditions: Conditions) -> Server {
        self.add_follower(game, conditions, true)
    }

    #[track_caller]
    fn add_follower(&mut self, game: G, conditions: Conditions, is_upgrade: bool) -> Server {
        let Server(leader) = self.leader().expect("no server has the match");
        let server = self.servers.len();
        let lease = self.keeper.as_ref().map(Keeper::lease);
        let mut settings = StandbySettings::new(key(), address_of(server)).upgrade(is_upgrade);
        if let Some(lease) = &lease {
            settings = settings.lease(lease.clone());
        }
        let standby = Standby::new(game, self.settings.clone(), settings)
            .expect("the standby cannot be made");
        let network = self.servers[leader].network.clone();
        let following = Following {
            server: leader,
            endpoint: network.connect(conditions),
            network,
            took_over_at: None,
        };
        let process = Process::new(Role::StandingBy(Box::new(standby)), self.listen(server), lease);
        self.servers.push(Process { following: Some(following), ..process });
        Server(server)
    }

    /// Adds a player, who starts to connect to the leader in the next tick.
    #[track_caller]
    pub fn add_player(
        &mut self,
        game: G,
        settings: OwnerSettings,
        conditions: Conditions,
    ) -> Player {
        let Server(leader) = self.leader().expect("no server has the match");
        let addresses = self.addresses.clone();
        let transport =
            Rejoin::new(&address_of(leader), move |address| addresses.dial(address, conditions));
        self.players.push(Seated {
            owner: Owner::new(game, settings).expect("the Owner cannot be made"),
            transport: transport.expect("the leader has an address"),
            input: G::Input::default(),
            notices: Vec::new(),
        });
        Player(self.players.len() - 1)
    }
}

/// Faults.
impl<G: Game<Input: Clone>> Cluster<G> {
    /// Ends a server's process without a word to anyone.
    pub fn kill(&mut self, server: Server) {
        self.servers[server.0].is_dead = true;
    }

    /// Has a server hang, or wake.
    pub fn freeze(&mut self, server: Server, frozen: bool) {
        self.servers[server.0].is_frozen = frozen;
    }

    /// Kills a server, and starts another at its address from a save.
    pub fn restart(&mut self, server: Server, game: G, save: &Save) -> Result<(), SaveError> {
        let authority = Authority::resume(game, self.settings.clone(), save)?;
        self.servers[server.0] = self.serving(server.0, authority)?;
        for process in &mut self.servers {
            // What a save has lost is no takeover's fault.
            if let Some(following) =
                process.following.as_mut().filter(|following| following.server == server.0)
            {
                following.took_over_at = None;
            }
        }
        Ok(())
    }

    /// While on, nothing passes between a standby and the server that it follows.
    pub fn cut_off_standby(&mut self, standby: Server, on: bool) {
        if let Some(following) = &self.servers[standby.0].following {
            following.network.partition(following.endpoint.link(), on);
        }
    }

    /// While on, a server cannot reach the keeper of the lease.
    pub fn cut_off_keeper(&mut self, server: Server, on: bool) {
        if let Some(lease) = &self.servers[server.0].lease {
            lease.cut_off(on);
        }
    }

    /// While on, no player can reach a server.
    pub fn cut_off_players(&mut self, server: Server, on: bool) {
        self.addresses.cut_off_players(server.0, on);
    }
}

/// Running, and looking.
impl<G: Game<Input: Clone>> Cluster<G> {
    /// Runs and checks one tick.
    pub fn tick(&mut self) -> Result<(), Violation> {
        self.now += TICK;
        if let Some(keeper) = &self.keeper {
            keeper.advance_to(self.now);
        }
        for process in &self.servers {
            process.network.advance_to(self.now);
        }
        for process in &mut self.servers {
            process.update(self.now)?;
        }
        for seated in &mut self.players {
            seated.transport.follow(self.now, &seated.owner);
            let result = seated.owner.update(self.now, &mut seated.transport, seated.input.clone());
            seated.input.release();
            seated.notices.extend(seated.owner.notices());
            let is_expected = matches!(result, Ok(()) | Err(Error::Disconnected(_)));
            ensure!(is_expected, "a valid call succeeds", "{result:?}");
        }
        self.check_takeovers()
    }

    fn check_takeovers(&self) -> Result<(), Violation> {
        for (heir, process) in self.servers.iter().enumerate() {
            let Some(Following { server, took_over_at: Some(began), .. }) = process.following
            else {
                continue;
            };
            let Some(horizon) = self.servers[server].authority().map(Authority::horizon) else {
                continue;
            };
            ensure!(
                horizon <= began,
                NOTHING_TAKEN_BACK,
                "server {server} has committed up to frame {horizon}, and server {heir} took over at {began}"
            );
        }
        Ok(())
    }

    /// Runs and checks this many ticks.
    pub fn run(&mut self, ticks: u64) -> Result<(), Violation> {
        (0..ticks).try_for_each(|_| self.tick())
    }

    /// Runs until `done` holds, and fails if it does not within `ticks_max`. Returns the ticks that it took.
    pub fn run_until(
        &mut self,
        ticks_max: u64,
        mut done: impl FnMut(&Self) -> bool,
    ) -> Result<u64, Violation> {
        let mut ticks: u64 = 0;
        while !done(self) {
            ensure!(ticks < ticks_max, "nothing starves", "it is not done after {ticks} ticks");
            self.tick()?;
            ticks += 1;
        }
        Ok(ticks)
    }

    /// The living server with the highest term that has not stood down.
    pub fn leader(&self) -> Option<Server> {
        let living = self.servers.iter().enumerate().filter(|(_, process)| !process.is_dead);
        let serving = living.filter_map(|(server, process)| Some((server, process.authority()?)));
        let standing = serving.filter(|(_, authority)| authority.standing() != Standing::StoodDown);
        standing.max_by_key(|(_, authority)| authority.term()).map(|(server, _)| Server(server))
    }

    /// Whether every player is playing, and has its seat from the leader.
    pub fn are_all_seated(&self) -> bool {
        let Some(leader) = self.leader().and_then(|leader| self.authority(leader)) else {
            return false;
        };
        self.players.iter().all(|Seated { owner, .. }| {
            owner.status() == Status::Playing
                && owner.term() == Some(leader.term())
                && !owner.has_lost_its_server()
                && owner.id().is_some_and(|id| leader.owner_stats(id).is_some())
        })
    }

    /// A server's Authority, if it has or has had the match.
    pub fn authority(&self, server: Server) -> Option<&Authority<G>> {
        self.servers[server.0].authority()
    }

    /// The same, to change.
    pub fn authority_mut(&mut self, server: Server) -> Option<&mut Authority<G>> {
        match &mut self.servers[server.0].role {
            Role::Serving(authority) => Some(authority),
            _ => None,
        }
    }

    /// A server's standby, while it is one.
    pub fn standby(&self, server: Server) -> Option<&Standby<G>> {
        match &self.servers[server.0].role {
            Role::StandingBy(standby) => Some(standby),
            _ => None,
        }
    }

    /// Whether a server is a standby that can take over.
    pub fn is_ready(&self, server: Server) -> bool {
        self.standby(server).is_some_and(|standby| standby.status() == StandbyStatus::Ready)
    }

    /// Why a standby has given up, if it has.
    pub fn error(&self, server: Server) -> Option<&StandbyError> {
        match &self.servers[server.0].role {
            Role::GivenUp(error) => Some(error),
            _ => None,
        }
    }

    /// A server's notices since the last call.
    pub fn take_notices(&mut self, server: Server) -> Vec<Notice> {
        std::mem::take(&mut self.servers[server.0].notices)
    }

    /// Every player that has been added.
    pub fn players(&self) -> impl Iterator<Item = Player> + use<G> {
        (0..self.players.len()).map(Player)
    }

    /// A player's Owner.
    pub fn owner(&self, player: Player) -> &Owner<G> {
        &self.players[player.0].owner
    }

    /// The same, to change.
    pub fn owner_mut(&mut self, player: Player) -> &mut Owner<G> {
        &mut self.players[player.0].owner
    }

    /// Sets a player's input from now on. Its presses last for one tick.
    pub fn set_input(&mut self, player: Player, input: G::Input) {
        self.players[player.0].input = input;
    }

    /// A player's notices since the last call.
    pub fn take_owner_notices(&mut self, player: Player) -> Vec<OwnerNotice> {
        std::mem::take(&mut self.players[player.0].notices)
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.now
    }
}
