//! How a server proves who it is, and how a client checks. Every connection is verified.

mod settings;

mod pem_files;

mod certificates;

mod trust;

pub(super) use certificates::{Certificates, Identity};
pub(super) use settings::ALPN_BROWSER;
pub(super) use trust::Trust;
