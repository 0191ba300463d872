//! The server's certificate: its own, renewed as browsers require, or a real one from PEM files.
//!
//! A browser accepts a certificate by hash only if it is P-256 and valid for at most 14 days. Each
//! of ours serves for 12. For the last 6 of those the join URL also names its successor, so any URL
//! works for at least 6 days.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use quinn_proto::ServerConfig;
use quinn_proto::crypto::rustls::QuicServerConfig;
use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tracing::warn;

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
    Given(Arc<CertifiedKey>),
}

impl Certificates {
    pub(crate) fn own() -> Result<Self, Error> {
        Ok(Self::Own(Mutex::new(Rotation::new(SystemTime::now())?)))
    }

    pub(crate) fn from_pem_files(chain_path: &Path, key_path: &Path) -> Result<Self, Error> {
        let chain = read_certificates(chain_path)?;
        let key = PrivateKeyDer::from_pem_file(key_path)
            .map_err(|error| pem_error(key_path, error, "private key"))?;
        let certified = CertifiedKey::from_der(chain, key, &settings::crypto());
        certified.map(|certified| Self::Given(Arc::new(certified))).map_err(|error| Error::Pem {
            path: key_path.into(),
            problem: format!("it does not go with {} ({error})", chain_path.display()),
        })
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
        let mut tls = rustls::ServerConfig::builder_with_provider(settings::crypto())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(Error::system)?
            .with_no_client_auth()
            .with_cert_resolver(self);
        tls.alpn_protocols = vec![ALPN_NATIVE.into(), ALPN_BROWSER.into()];
        // No session is resumed, so every connection checks the certificate.
        tls.send_tls13_tickets = 0;
        let tls = QuicServerConfig::try_from(tls).map_err(Error::system)?;
        Ok(ServerConfig::with_crypto(Arc::new(tls)))
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(match self {
            Self::Own(rotation) => Arc::clone(&up_to_date(rotation).current),
            Self::Given(certified) => Arc::clone(certified),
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

#[derive(Debug)]
pub(crate) struct Rotation {
    since: SystemTime,
    current: Arc<CertifiedKey>,
    next: Option<Arc<CertifiedKey>>,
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
        [&self.current].into_iter().chain(&self.next).map(|key| hash(&key.cert[0])).collect()
    }
}

fn generate(since: SystemTime) -> Result<Arc<CertifiedKey>, Error> {
    let start =
        rcgen::date_time_ymd(1970, 1, 1) + since.duration_since(UNIX_EPOCH).unwrap_or_default();
    let mut params = CertificateParams::new(["localhost".into()]).map_err(Error::system)?;
    params.not_before = start - MARGIN;
    params.not_after = start + SERVICE + MARGIN;
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).map_err(Error::system)?;
    let chain = vec![params.self_signed(&key).map_err(Error::system)?.der().clone()];
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    CertifiedKey::from_der(chain, key, &settings::crypto()).map(Arc::new).map_err(Error::system)
}

/// Every certificate in a PEM file, of which there is at least one.
pub(super) fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|all| if all.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(all) })
        .map_err(|error| pem_error(path, error, "certificate"))
}

fn pem_error(path: &Path, error: pem::Error, wanted: &str) -> Error {
    let problem = match error {
        pem::Error::Io(error) => error.to_string(),
        _ => format!("it holds no readable {wanted} in PEM form"),
    };
    Error::Pem { path: path.into(), problem }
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
    fn a_clock_that_jumps_either_way_gets_a_fresh_certificate() {
        let (start, year) = (SystemTime::now(), Duration::from_hours(24 * 365));
        let mut rotation = Rotation::new(start).unwrap();
        for now in [start + year, start - year] {
            rotation.advance(now).unwrap();
            assert_eq!(rotation.since, now);
        }
    }
}
