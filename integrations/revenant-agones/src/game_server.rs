//! What a game server calls.

use std::{fmt, mem, time::Duration};

use agones::{GameServer, Sdk, Status};
use revenant::{Authority, Game, transport::Transport};
use tokio::time::{sleep, timeout};

use crate::{
    Error, Settings,
    error::attempt,
    reporter::{self, Shared},
    worker::Worker,
};

const POLL: Duration = Duration::from_millis(100);
const ANNOTATING: &str = "set an annotation";
pub(crate) const ANNOTATION_PREFIX: &str = "agones.dev/sdk-";
pub(crate) const LOCAL_LABEL: &str = "islocal";
pub(crate) const POD_ADDRESS: &str = "PodIP";

/// A game server's connection to its Agones sidecar.
///
/// The methods that return a `Result` wait for the sidecar, so call them before and after a match.
/// The others never wait. Dropping it stops the health pings, and tells Agones nothing else.
pub struct Agones {
    sdk: Sdk,
    /// The GameServer's status at the start. Its address and ports do not change.
    status: Status,
    is_local: bool,
    timeout: Duration,
    shared: Shared,
    worker: Worker,
}

impl Agones {
    /// Waits for the sidecar to answer, and for the GameServer to have an address.
    pub fn connect() -> Result<Self, Error> {
        Self::connect_with(Settings::default())
    }

    /// [`Agones::connect`] with settings.
    pub fn connect_with(settings: Settings) -> Result<Self, Error> {
        let (port, timeout) = (settings.sidecar_port()?, settings.timeout);
        let worker = Worker::start("revenant-agones").map_err(Error::System)?;
        let (sdk, server, shared) = worker.run(open(port, settings))?;
        let is_local = is_local(&server);
        Ok(Self {
            sdk,
            status: server.status.unwrap_or_default(),
            is_local,
            timeout,
            shared,
            worker,
        })
    }

    /// The address at which players reach this server: its node's.
    pub fn address(&self) -> &str {
        &self.status.address
    }

    /// The pod's own address, which players must use under the port policy `None`. It waits until Agones has noted it.
    pub fn pod_address(&self) -> Result<String, Error> {
        let mut sdk = self.sdk.clone();
        self.call("give the pod's address", async move {
            loop {
                let addresses = sdk.get_gameserver().await?.status.unwrap_or_default().addresses;
                if let Some(pod) =
                    addresses.into_iter().find(|address| address.r#type == POD_ADDRESS)
                {
                    return Ok(pod.address);
                }
                sleep(POLL).await;
            }
        })
    }

    /// Whether the sidecar is Agones' `sdk-server --local`, with no manifest. The port that it reports is made up, and leads nowhere.
    pub fn is_local(&self) -> bool {
        self.is_local
    }

    /// The name of each of the GameServer's ports, and the number that it has on the node.
    pub fn ports(&self) -> impl Iterator<Item = (&str, u16)> {
        let ports = self.status.ports.iter();
        ports.filter_map(|port| Some((port.name.as_str(), port.port.try_into().ok()?)))
    }

    /// Sets the annotation `agones.dev/sdk-KEY`, which whoever allocates this server can read. It
    /// is the way to hand out a join URL.
    ///
    /// The sidecar only queues the change, so this waits until the GameServer has it. A [`ready`](Self::ready)
    /// after it can then never offer a server without its URL.
    pub fn annotate(&self, key: &str, value: &str) -> Result<(), Error> {
        self.call(ANNOTATING, annotate(self.sdk.clone(), key.to_owned(), value.to_owned()))
    }

    /// [`Agones::annotate`] without the wait, for use in the game's loop. A failure comes up in [`Agones::take_errors`].
    pub fn annotate_in_background(&self, key: &str, value: &str) {
        let annotating = annotate(self.sdk.clone(), key.to_owned(), value.to_owned());
        let (shared, timeout) = (self.shared.clone(), self.timeout);
        self.worker.spawn(async move {
            shared.check(attempt(ANNOTATING, timeout, annotating).await, &mut false);
        });
    }

    /// Offers this server for allocation. Call it once the transport listens.
    pub fn ready(&self) -> Result<(), Error> {
        let mut sdk = self.sdk.clone();
        self.call("mark the server Ready", async move { sdk.ready().await })
    }

    /// Call this after each update. Agones hears that the server is healthy only while you do. The
    /// player count is the seats taken, spectators and those who may reconnect included.
    pub fn update<G: Game>(&self, authority: &Authority<G>) {
        let players = authority.owners().count();
        let state = &mut *self.shared.lock();
        (state.has_updated, state.players) = (true, players);
    }

    /// Whether this server has been allocated for a match.
    pub fn is_allocated(&self) -> bool {
        self.shared.lock().is_allocated
    }

    /// Whether SIGTERM has come, or the GameServer is in the state Shutdown. End the match then.
    pub fn is_terminating(&self) -> bool {
        self.shared.lock().is_terminating
    }

    /// What has failed in the background since the last call. Log these and play on: each is tried
    /// again, and reported once until it succeeds.
    pub fn take_errors(&self) -> impl Iterator<Item = Error> + use<> {
        mem::take(&mut self.shared.lock().errors).into_iter()
    }

    /// Closes every Owner's link with `reason`, in one last update at `now`, and then calls
    /// [`Agones::shutdown`].
    pub fn end_match<G: Game>(
        self,
        authority: &mut Authority<G>,
        now: Duration,
        transport: &mut impl Transport,
        reason: &str,
    ) -> Result<(), Error> {
        let owners: Vec<_> = authority.owners().collect();
        let kicked = owners.into_iter().try_for_each(|owner| authority.kick(owner, reason));
        let told = kicked.and_then(|()| authority.update(now, transport));
        self.shutdown().and(told.map_err(Error::from))
    }

    /// Has Agones delete this GameServer. A Fleet starts another in its place.
    pub fn shutdown(self) -> Result<(), Error> {
        // The sidecar keeps only the last state that it was asked for, so no allocation may follow.
        self.shared.lock().is_terminating = true;
        let mut sdk = self.sdk.clone();
        self.call("shut the server down", async move { sdk.shutdown().await })
    }

    fn call<T: Send + 'static>(
        &self,
        call: &'static str,
        future: impl Future<Output = agones::errors::Result<T>> + Send + 'static,
    ) -> Result<T, Error> {
        self.worker.run(attempt(call, self.timeout, future))
    }
}

async fn annotate(mut sdk: Sdk, key: String, value: String) -> agones::errors::Result<()> {
    sdk.set_annotation(&key, &value).await?;
    let key = format!("{ANNOTATION_PREFIX}{key}");
    loop {
        let meta = sdk.get_gameserver().await?.object_meta.unwrap_or_default();
        if meta.annotations.get(&key) == Some(&value) {
            return Ok(());
        }
        sleep(POLL).await;
    }
}

fn is_local(server: &GameServer) -> bool {
    server.object_meta.as_ref().is_some_and(|meta| meta.labels.contains_key(LOCAL_LABEL))
}

async fn open(port: u16, mut settings: Settings) -> Result<(Sdk, GameServer, Shared), Error> {
    // The SDK gives up after 30 s, whatever the timeout.
    let connect = async {
        loop {
            match Sdk::new_with_host(Some("http://127.0.0.1".into()), Some(port), None).await {
                Err(agones::errors::Error::TimedOut(_)) => {}
                result => return result,
            }
        }
    };
    let Ok(Ok(mut sdk)) = timeout(settings.timeout, connect).await else {
        return Err(Error::Unreachable { port, waited: settings.timeout });
    };

    // A container can start before the controller has noted where its pod runs.
    let placed = async {
        loop {
            let server = sdk.get_gameserver().await?;
            if server.status.as_ref().is_some_and(|status| !status.address.is_empty()) {
                return Ok(server);
            }
            sleep(POLL).await;
        }
    };
    let server = attempt("give the GameServer's address", settings.timeout, placed).await?;
    if is_local(&server) {
        // It has no manifest in which to declare one.
        let counters = server.status.as_ref().map(|status| &status.counters);
        settings.player_counter.take_if(|name| !counters.is_some_and(|all| all.contains_key(name)));
    }
    let shared = Shared::default();
    shared.lock().note(&server);
    reporter::start(&sdk, &settings, &shared).map_err(Error::System)?;
    Ok((sdk, server, shared))
}

impl fmt::Debug for Agones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agones").field("address", &self.address()).finish_non_exhaustive()
    }
}
