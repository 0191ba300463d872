//! A sidecar for tests: the state of one GameServer, and the controls that a cluster would have.

mod service;

use std::{collections::BTreeMap, fmt, io, net::Ipv4Addr};

use agones::{GameServer, ObjectMeta, Port, Status};
use tokio::{net::TcpListener, sync::watch};
use tonic::transport::{Server, server::TcpIncoming};

use crate::{
    game_server::{ANNOTATION_PREFIX, LOCAL_LABEL, POD_ADDRESS},
    worker::Worker,
};
use service::Sidecar;

#[derive(Clone, Default)]
struct Record {
    status: Status,
    annotations: BTreeMap<String, String>,
    /// Each Counter's count and capacity.
    counters: BTreeMap<String, (i64, i64)>,
    health_pings: u64,
    is_local: bool,
    is_down: bool,
}

impl Record {
    fn game_server(&self) -> GameServer {
        let mut meta = ObjectMeta::default();
        for (key, value) in &self.annotations {
            meta.annotations.insert(format!("{ANNOTATION_PREFIX}{key}"), value.clone());
        }
        if self.is_local {
            meta.labels.insert(LOCAL_LABEL.into(), "true".into());
        }
        let mut status = self.status.clone();
        for (name, &(count, capacity)) in &self.counters {
            let counter = status.counters.entry(name.clone()).or_default();
            counter.count = count;
            counter.capacity = capacity;
        }
        GameServer { object_meta: Some(meta), status: Some(status), spec: None }
    }
}

/// A stand-in for the Agones sidecar, which answers the calls that [`Agones`](crate::Agones) makes.
///
/// It speaks the SDK's gRPC on a free loopback port. Like the real one, it sets an annotation only
/// half a second after it is asked to. It does not judge health, delete anything or send signals.
///
/// ```
/// use revenant_agones::{Agones, Settings, StandIn};
///
/// let sidecar = StandIn::start()?;
/// sidecar.add_counter("players", 8);
///
/// let agones = Agones::connect_with(Settings::default().port(sidecar.port()))?;
/// agones.ready()?;
/// assert_eq!(sidecar.state(), "Ready");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct StandIn {
    port: u16,
    record: watch::Sender<Record>,
    _worker: Worker,
}

impl StandIn {
    /// The sidecar of a Scheduled GameServer at 127.0.0.1, with no ports and no Counters.
    pub fn start() -> io::Result<Self> {
        let (state, address) = ("Scheduled".into(), Ipv4Addr::LOCALHOST.to_string());
        let status = Status { state, address, ..Status::default() };
        let record = watch::Sender::new(Record { status, ..Record::default() });
        let (stable, beta) = (Sidecar::<false>(record.clone()), Sidecar::<true>(record.clone()));
        let worker = Worker::start("agones-stand-in")?;
        let port = worker.run(async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            let port = listener.local_addr()?.port();
            let clients =
                TcpIncoming::from_listener(listener, true, None).map_err(io::Error::other)?;
            let router = Server::builder().add_service(stable).add_service(beta);
            tokio::spawn(router.serve_with_incoming(clients));
            io::Result::Ok(port)
        })?;
        Ok(Self { port, record, _worker: worker })
    }

    /// A sidecar like Agones' `sdk-server --local`: Ready from the start, with a made-up port and no Counter for players.
    pub fn start_local() -> io::Result<Self> {
        let sidecar = Self::start()?;
        sidecar.record.send_modify(|record| record.is_local = true);
        sidecar.set_state("Ready");
        sidecar.add_port("default", 7777);
        Ok(sidecar)
    }

    /// Its gRPC port, for [`Settings::port`](crate::Settings::port) or `AGONES_SDK_GRPC_PORT`.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Sets the address of the GameServer's node. An empty one means that it has none yet.
    pub fn set_address(&self, address: &str) {
        self.record.send_modify(|record| record.status.address = address.into());
    }

    /// Gives the GameServer's pod an address.
    pub fn add_pod_address(&self, address: &str) {
        self.record.send_modify(|record| {
            let pod = record.status.addresses.push_mut(Default::default());
            pod.r#type = POD_ADDRESS.into();
            pod.address = address.into();
        });
    }

    /// Gives the GameServer a port on its node.
    pub fn add_port(&self, name: &str, port: u16) {
        let port = Port { name: name.into(), port: port.into() };
        self.record.send_modify(|record| record.status.ports.push(port));
    }

    /// Declares a Counter, as a GameServer's manifest does.
    pub fn add_counter(&self, name: &str, capacity: i64) {
        self.record.send_modify(|record| _ = record.counters.insert(name.into(), (0, capacity)));
    }

    /// Sets the GameServer's state, as an allocation does with `Allocated`.
    pub fn set_state(&self, state: &str) {
        self.record.send_modify(|record| record.status.state = state.into());
    }

    /// While down, it breaks its streams and refuses every call.
    pub fn set_down(&self, is_down: bool) {
        self.record.send_modify(|record| record.is_down = is_down);
    }

    /// The GameServer's state, such as `Ready` or `Shutdown`.
    pub fn state(&self) -> String {
        self.record.borrow().status.state.clone()
    }

    /// How many health pings have arrived.
    pub fn health_pings(&self) -> u64 {
        self.record.borrow().health_pings
    }

    /// A Counter's count.
    pub fn counter(&self, name: &str) -> Option<i64> {
        self.record.borrow().counters.get(name).map(|&(count, _)| count)
    }

    /// What the server has set with [`Agones::annotate`](crate::Agones::annotate).
    pub fn annotation(&self, key: &str) -> Option<String> {
        self.record.borrow().annotations.get(key).cloned()
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandIn").field("port", &self.port).finish_non_exhaustive()
    }
}
