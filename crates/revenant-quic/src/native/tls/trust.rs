//! How a client verifies its server: by the hashes in the join URL, or by trusted roots.
//!
//! Either way the server must also prove that it holds the certificate's key.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use quinn_proto::crypto::rustls::QuicClientConfig;
use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tracing::warn;

use super::{certificates, pem_files, settings};
use crate::Error;
use crate::join_url::Hash;

/// Read once, since that means parsing hundreds of files.
static PLATFORM_ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let loaded = rustls_native_certs::load_native_certs();
    for error in &loaded.errors {
        warn!(%error, "could not read some of the platform's root certificates");
    }
    let mut roots = RootCertStore::empty();
    let (_, unusable) = roots.add_parsable_certificates(loaded.certs);
    if unusable > 0 {
        warn!(unusable, "could not parse some of the platform's root certificates");
    }
    Arc::new(roots)
});

#[derive(Clone)]
pub(crate) enum Trust {
    Hashes(Vec<Hash>),
    Roots(Arc<RootCertStore>),
    Platform,
}

impl Trust {
    pub(crate) fn from_pem_file(path: &Path) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        for certificate in pem_files::read_certificates(path)? {
            let refused =
                |error: rustls::Error| Error::Pem { path: path.into(), problem: error.to_string() };
            roots.add(certificate).map_err(refused)?;
        }
        Ok(Self::Roots(Arc::new(roots)))
    }

    pub(crate) fn into_quic_tls(self) -> Result<Arc<QuicClientConfig>, Error> {
        QuicClientConfig::try_from(
            self.into_tls(settings::ALPN_NATIVE, &[&rustls::version::TLS13])?,
        )
        .map(Arc::new)
        .map_err(Error::system)
    }

    /// This may read the platform's roots from disk.
    pub(crate) fn into_tls(
        self,
        protocol: &[u8],
        versions: &[&'static rustls::SupportedProtocolVersion],
    ) -> Result<rustls::ClientConfig, Error> {
        let crypto = settings::crypto();
        let algorithms = crypto.signature_verification_algorithms;
        let builder = rustls::ClientConfig::builder_with_provider(crypto)
            .with_protocol_versions(versions)
            .map_err(Error::system)?;
        let mut tls = match self {
            Self::Hashes(hashes) => builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(Pinned { hashes, algorithms })),
            Self::Roots(roots) => builder.with_root_certificates(roots),
            Self::Platform => builder.with_root_certificates(Arc::clone(&PLATFORM_ROOTS)),
        }
        .with_no_client_auth();
        tls.alpn_protocols = vec![protocol.into()];
        tls.resumption = Resumption::disabled();
        Ok(tls)
    }
}

/// Accepts exactly the certificates named. Their names and dates add nothing to that.
#[derive(Debug)]
struct Pinned {
    hashes: Vec<Hash>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.hashes.contains(&certificates::hash(certificate)) {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
