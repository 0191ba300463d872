//! The certificates with which etcd and this process know each other.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::pki_types::{CertificateDer, pem::PemObject};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use crate::error::Error;

#[derive(Clone, Debug, Default)]
pub(crate) struct PemFiles {
    pub(crate) roots: Option<PathBuf>,
    /// A chain and its key.
    pub(crate) identity: Option<(PathBuf, PathBuf)>,
}

impl PemFiles {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    pub(crate) fn read(&self) -> Result<TlsConfig, Error> {
        let roots = self.roots.as_deref().map(read_certificates).transpose()?.unwrap_or_default();
        let identity = match &self.identity {
            Some((chain, key)) => {
                Some(ClientCert::new_with_certs(&read_certificates(chain)?, read_key(key)?))
            }
            None => None,
        };
        Ok(TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .root_certs(RootCerts::new_with_certs(&roots))
            .client_cert(identity)
            .build())
    }
}

fn unusable(path: &Path, problem: impl ToString) -> Error {
    Error::Pem { path: path.into(), problem: problem.to_string() }
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate<'static>>, Error> {
    let all: Vec<CertificateDer<'_>> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .map_err(|error| unusable(path, error))?;
    if all.is_empty() {
        return Err(unusable(path, "it holds no certificate in PEM form"));
    }
    Ok(all.iter().map(|der| Certificate::from_der(der).to_owned()).collect())
}

fn read_key(path: &Path) -> Result<PrivateKey<'static>, Error> {
    let pem = std::fs::read(path).map_err(|error| unusable(path, error))?;
    PrivateKey::from_pem(&pem).map_err(|error| unusable(path, error))
}
