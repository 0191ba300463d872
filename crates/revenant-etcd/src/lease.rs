//! The lease, as a game holds it.

use std::{
    path::PathBuf,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use revenant::{Lease, LeaseRequest, LeaseState};

use crate::{claim::Claim, error::Error, gateway::Gateway, tls::PemFiles, worker::Exchange};

const NAME_BYTES_MAX: usize = 512;

/// One process's end of a lease in etcd. A thread of its own makes the calls, so an update never waits for etcd.
///
/// Dropping it gives the lease up, which waits for etcd's answer or for that call to time out.
#[derive(Debug)]
pub struct EtcdLease {
    name: String,
    exchange: Arc<Exchange>,
    thread: Option<JoinHandle<()>>,
}

impl EtcdLease {
    /// Checks that etcd answers. `urls` are those of the cluster's members, with commas between.
    ///
    /// Each match needs a `name` of its own, which its server and its standby share.
    pub fn connect(urls: &str, name: &str) -> Result<Self, Error> {
        Self::builder().connect(urls, name)
    }

    /// A lease of another length, or one that is reached over TLS.
    pub fn builder() -> EtcdLeaseBuilder {
        EtcdLeaseBuilder { length: Duration::from_secs(2), files: PemFiles::default() }
    }
}

impl Lease for EtcdLease {
    fn name(&self) -> &str {
        &self.name
    }

    fn poll(&mut self, request: LeaseRequest) -> LeaseState {
        self.exchange.poll(request)
    }
}

impl Drop for EtcdLease {
    fn drop(&mut self) {
        self.exchange.close();
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the lease's thread has panicked");
        }
    }
}

/// The settings of an [`EtcdLease`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EtcdLeaseBuilder {
    length: Duration,
    files: PemFiles,
}

impl EtcdLeaseBuilder {
    /// How long the lease outlasts a server that has died, and how long a server may be without etcd before its
    /// match pauses. It is rounded up to whole seconds. Default: 2 s, the least that etcd grants by default.
    pub fn length(self, length: Duration) -> Self {
        Self { length, ..self }
    }

    /// The certificates that etcd's own must chain to. An `https` URL needs them.
    pub fn roots_pem_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.files.roots = Some(path.into());
        self
    }

    /// This process's certificate chain and private key, for an etcd that asks its clients for one.
    pub fn certificate_pem_files(
        mut self,
        chain: impl Into<PathBuf>,
        key: impl Into<PathBuf>,
    ) -> Self {
        self.files.identity = Some((chain.into(), key.into()));
        self
    }

    /// Checks that etcd answers, as [`EtcdLease::connect`] does.
    pub fn connect(self, urls: &str, name: &str) -> Result<EtcdLease, Error> {
        let length = self.length;
        if !(1..=NAME_BYTES_MAX).contains(&name.len()) {
            return Err(Error::Name);
        }
        if !(Duration::from_secs(1)..=Duration::from_hours(1)).contains(&length) {
            return Err(Error::Length);
        }
        // A member that is silent leaves time to renew the lease at the next.
        let claim = Claim::open(Gateway::new(urls, &self.files, length / 3)?, name, length)?;
        let exchange = Arc::new(Exchange::new());
        let shared = Arc::clone(&exchange);
        let thread = thread::Builder::new().name("revenant-etcd".into());
        let thread = thread.spawn(move || shared.work(claim, length)).map_err(Error::Thread)?;
        Ok(EtcdLease { name: name.to_owned(), exchange, thread: Some(thread) })
    }
}
