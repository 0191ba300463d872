//! A real certificate in files, which whoever renews it replaces while the server runs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use tracing::warn;

use super::settings;
use crate::Error;
use crate::native::sync::lock;

const READ_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub(crate) struct PemFiles {
    chain: PathBuf,
    key: PathBuf,
    /// The last pair that could be used.
    certified: Mutex<Arc<CertifiedKey>>,
    read_at: Mutex<Instant>,
}

impl PemFiles {
    pub(super) fn read(chain: &Path, key: &Path) -> Result<Self, Error> {
        let certified = Mutex::new(read_pair(chain, key)?);
        Ok(Self {
            chain: chain.into(),
            key: key.into(),
            certified,
            read_at: Mutex::new(Instant::now()),
        })
    }

    pub(super) fn reload(&self) -> Result<(), Error> {
        let certified = read_pair(&self.chain, &self.key)?;
        *lock(&self.certified) = certified;
        Ok(())
    }

    /// The certificate for a handshake. Now and then, this reads the files again.
    pub(super) fn current(&self, now: Instant) -> Arc<CertifiedKey> {
        let mut read_at = lock(&self.read_at);
        if now >= *read_at + READ_INTERVAL {
            *read_at = now;
            if let Err(error) = self.reload() {
                warn!(%error, "the server keeps the certificate that it has");
            }
        }
        Arc::clone(&lock(&self.certified))
    }
}

fn read_pair(chain_path: &Path, key_path: &Path) -> Result<Arc<CertifiedKey>, Error> {
    let chain = read_certificates(chain_path)?;
    let key = PrivateKeyDer::from_pem_file(key_path)
        .map_err(|error| pem_error(key_path, error, "private key"))?;
    CertifiedKey::from_der(chain, key, &settings::crypto()).map(Arc::new).map_err(|error| {
        Error::Pem {
            path: key_path.into(),
            problem: format!("it does not go with {} ({error})", chain_path.display()),
        }
    })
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
    use std::fs;

    use super::*;

    #[test]
    fn new_files_are_taken_within_a_minute_once_both_are_there() {
        let folder = tempfile::tempdir().unwrap();
        let [chain, key] = ["chain.pem", "key.pem"].map(|name| folder.path().join(name));
        let [old, new] =
            [(); 2].map(|()| rcgen::generate_simple_self_signed(["localhost".into()]).unwrap());
        fs::write(&chain, old.cert.pem()).unwrap();
        fs::write(&key, old.signing_key.serialize_pem()).unwrap();
        let files = PemFiles::read(&chain, &key).unwrap();
        let start = Instant::now();
        let served_after =
            |minutes: u32| files.current(start + READ_INTERVAL * minutes).cert[0].clone();

        fs::write(&chain, new.cert.pem()).unwrap();
        assert_eq!(served_after(1), *old.cert.der());
        fs::write(&key, new.signing_key.serialize_pem()).unwrap();

        assert_eq!(served_after(2), *new.cert.der());
    }
}
