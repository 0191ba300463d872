//! The server's certificate: its own, renewed as browsers require, or a real one from PEM files.
//!
//! A browser accepts a certificate by hash only if it is P-256 and valid for at most 14 days. Each
//! of ours serves for 12. For the last 6 of those the join URL also names its successor, so any URL
//! works for at least 6 days.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use quinn_proto::ServerConfig;
use quinn_proto::crypto::rustls::QuicServerConfig;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use revenant::schema::{Net, from_bytes, to_bytes};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tracing::warn;

use super::pem_files::PemFiles;
use super::settings::{self, ALPN_BROWSER, ALPN_NATIVE};
use crate::Error;
use crate::join_url::Hash;
use crate::native::sync::lock;

const SERVICE: Duration = Duration::from_hours(12 * 24);
const NOTICE: Duration = Duration::from_hours(6 * 24);
/// Validity before and after the service, for clients whose clocks are wrong.
const MARGIN: Duration = Duration::from_hours(23);

pub(super) fn hash(certificate: &[u8]) -> Hash {
    let mut hash = Hash::default();
    hash.copy_from_slice(ring::digest::digest(&ring::digest::SHA256, certificate).as_ref());
    hash
}

#[derive(Debug)]
pub(crate) enum Certificates {
    Own(Mutex<Rotation>),
    Given(PemFiles),
}

impl Certificates {
    pub(crate) fn own() -> Result<Self, Error> {
        Ok(Self::Own(Mutex::new(Rotation::new(SystemTime::now())?)))
    }

    pub(crate) fn from_identity(identity: &Identity) -> Result<Self, Error> {
        let stored: StoredRotation = from_bytes(&identity.0).map_err(Error::identity)?;
        let since = UNIX_EPOCH.checked_add(Duration::from_secs(stored.since_seconds));
        // A later one is of no use, and adding to it could overflow.
        let since = since.filter(|&since| since < SystemTime::now() + SERVICE);
        Ok(Self::Own(Mutex::new(Rotation {
            since: since.unwrap_or(UNIX_EPOCH),
            current: OwnCertificate::new(stored.current).map_err(Error::identity)?,
            next: stored.next.map(OwnCertificate::new).transpose().map_err(Error::identity)?,
        })))
    }

    /// A real certificate has none.
    pub(crate) fn identity(&self) -> Option<Identity> {
        let Self::Own(rotation) = self else { return None };
        let rotation = up_to_date(rotation);
        let stored = StoredRotation {
            since_seconds: rotation.since.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
            current: rotation.current.der.clone(),
            next: rotation.next.as_ref().map(|next| next.der.clone()),
        };
        Some(Identity(to_bytes(&stored).expect("a certificate is within the limit of its field")))
    }

    pub(crate) fn from_pem_files(chain_path: &Path, key_path: &Path) -> Result<Self, Error> {
        PemFiles::read(chain_path, key_path).map(Self::Given)
    }

    /// Reads a real certificate's files again. The server's own renews itself.
    pub(crate) fn reload(&self) -> Result<(), Error> {
        match self {
            Self::Own(_) => Ok(()),
            Self::Given(files) => files.reload(),
        }
    }

    /// The hashes for the join URL. A real certificate needs none.
    pub(crate) fn hashes(&self) -> Vec<Hash> {
        match self {
            Self::Own(rotation) => up_to_date(rotation).hashes(),
            Self::Given(_) => Vec::new(),
        }
    }

    /// The settings of a server that presents these certificates.
    pub(crate) fn into_server_config(self: Arc<Self>) -> Result<ServerConfig, Error> {
        let tls = QuicServerConfig::try_from(self.into_tls(&[ALPN_NATIVE, ALPN_BROWSER])?)
            .map_err(Error::system)?;
        Ok(ServerConfig::with_crypto(Arc::new(tls)))
    }

    pub(crate) fn into_tls(
        self: Arc<Self>,
        protocols: &[&[u8]],
    ) -> Result<rustls::ServerConfig, Error> {
        let mut tls = rustls::ServerConfig::builder_with_provider(settings::crypto())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(Error::system)?
            .with_no_client_auth()
            .with_cert_resolver(self);
        tls.alpn_protocols = protocols.iter().map(|&protocol| protocol.into()).collect();
        // No session is resumed, so every connection checks the certificate.
        tls.send_tls13_tickets = 0;
        Ok(tls)
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(match self {
            Self::Own(rotation) => Arc::clone(&up_to_date(rotation).current.certified),
            Self::Given(files) => files.current(Instant::now()),
        })
    }
}

fn up_to_date(rotation: &Mutex<Rotation>) -> MutexGuard<'_, Rotation> {
    let mut rotation = lock(rotation);
    // On failure the old certificate stays, and the next call tries again.
    if let Err(error) = rotation.advance(SystemTime::now()) {
        warn!(%error, "could not renew the server's certificate");
    }
    rotation
}

/// A [`StoredRotation`] as bytes. It holds private keys.
#[derive(Clone)]
pub(crate) struct Identity(pub(crate) Vec<u8>);

impl fmt::Debug for Identity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Identity").finish_non_exhaustive()
    }
}

/// Users keep this in their saves, so its fields cannot change.
#[derive(Net)]
struct StoredRotation {
    since_seconds: u64,
    current: Der,
    next: Option<Der>,
}

#[derive(Net, Clone)]
struct Der {
    #[net(max = 4096)]
    certificate: Vec<u8>,
    #[net(max = 4096)]
    key: Vec<u8>,
}

struct OwnCertificate {
    der: Der,
    certified: Arc<CertifiedKey>,
}

impl OwnCertificate {
    fn new(der: Der) -> Result<Self, rustls::Error> {
        let chain = vec![der.certificate.clone().into()];
        let key = PrivateKeyDer::Pkcs8(der.key.clone().into());
        let certified = Arc::new(CertifiedKey::from_der(chain, key, &settings::crypto())?);
        Ok(Self { der, certified })
    }
}

impl fmt::Debug for OwnCertificate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.certified.fmt(formatter)
    }
}

#[derive(Debug)]
pub(crate) struct Rotation {
    since: SystemTime,
    current: OwnCertificate,
    next: Option<OwnCertificate>,
}

impl Rotation {
    fn new(now: SystemTime) -> Result<Self, Error> {
        Ok(Self { since: now, current: generate(now)?, next: None })
    }

    fn advance(&mut self, now: SystemTime) -> Result<(), Error> {
        if now >= self.since + SERVICE
            && let Some(next) = self.next.take()
        {
            self.since += SERVICE;
            self.current = next;
        }
        // The clock has jumped out of the time that the certificate is valid for.
        if now >= self.since + SERVICE || now + MARGIN < self.since {
            *self = Self::new(now)?;
        }
        if now + NOTICE >= self.since + SERVICE && self.next.is_none() {
            self.next = Some(generate(self.since + SERVICE)?);
        }
        Ok(())
    }

    fn hashes(&self) -> Vec<Hash> {
        [&self.current]
            .into_iter()
            .chain(&self.next)
            .map(|own| hash(&own.der.certificate))
            .collect()
    }
}

fn generate(since: SystemTime) -> Result<OwnCertificate, Error> {
    let start =
        rcgen::date_time_ymd(1970, 1, 1) + since.duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut params = CertificateParams::new(["localhost".into()]).map_err(Error::system)?;
    params.not_before = start - MARGIN;
    params.not_after = start + SERVICE + MARGIN;
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(Error::system)?;
    let certificate = params.self_signed(&key).map_err(Error::system)?.der().to_vec();
    OwnCertificate::new(Der { certificate, key: key.serialize_der() }).map_err(Error::system)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_is_valid_for_less_than_browsers_allow() {
        assert!(SERVICE + 2 * MARGIN < Duration::from_hours(14 * 24));
    }

    #[test]
    fn every_url_works_for_six_days_and_no_certificate_for_more_than_twelve() {
        let start = SystemTime::now();
        let mut rotation = Rotation::new(start).unwrap();
        let urls: Vec<_> = (0..60)
            .map(|day| {
                rotation.advance(start + Duration::from_hours(24 * day)).unwrap();
                rotation.hashes()
            })
            .collect();

        for days in urls.windows(13) {
            assert!(days[..=6].iter().all(|later| days[0].contains(&later[0])));
            assert_ne!(days[0][0], days[12][0]);
        }
    }

    #[test]
    fn an_identity_has_both_certificates_and_a_damaged_one_is_refused() {
        let week_ago = SystemTime::now() - Duration::from_hours(7 * 24);
        let first = Certificates::Own(Mutex::new(Rotation::new(week_ago).unwrap()));
        let Identity(bytes) = first.identity().unwrap();

        let hashes = Certificates::from_identity(&Identity(bytes.clone())).unwrap().hashes();

        assert_eq!((hashes.len(), hashes), (2, first.hashes()));
        for length in 0..bytes.len() {
            assert!(Certificates::from_identity(&Identity(bytes[..length].to_vec())).is_err());
        }
    }

    #[test]
    fn a_clock_that_jumps_either_way_gets_a_fresh_certificate() {
        let (start, year) = (SystemTime::now(), Duration::from_hours(24 * 365));
        let mut rotation = Rotation::new(start).unwrap();
        for now in [start + year, start - year] {
            rotation.advance(now).unwrap();
            assert_eq!(rotation.since, now);
        }
    }
}
