//! The ends of a network, and those of QUIC.

use std::{
    ffi::{CString, c_char},
    sync::{Arc, Mutex},
};

use revenant::transport::{LinkId, Transport};
use revenant_quic::{Client, Server};
use revenant_sim::Network;

use crate::{
    failure::{Failure, c_text, guard, rv_result},
    handles::{self, Handle},
    pointers::{Out, optional_text, read_sized, text},
};

/// A server's or a player's end of a network. It does its work inside the updates that it is passed to.
pub struct rv_transport {}

impl Handle for rv_transport {
    type Object = Mutex<End>;
}

pub(crate) struct End {
    pub(crate) transport: Box<dyn Transport + Send>,
    /// A QUIC server's.
    url: Option<CString>,
    /// A simulated player's.
    pub(crate) simulated: Option<(Network, LinkId)>,
}

impl End {
    pub(crate) fn new(transport: impl Transport + Send + 'static) -> Self {
        Self { transport: Box::new(transport), url: None, simulated: None }
    }

    pub(crate) fn into_handle(self) -> *mut rv_transport {
        handles::insert(Arc::new(Mutex::new(self)))
    }
}

/// A handle to any transport, for C code that is linked into a Rust program. It is the C code's to free.
pub fn transport_handle(transport: impl Transport + Send + 'static) -> *mut rv_transport {
    End::new(transport).into_handle()
}

/// A QUIC server. Leave at zero what does not apply.
#[repr(C)]
pub struct rv_quic_desc {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// Where to listen, such as "127.0.0.1:4433". Port 0 picks a free one.
    pub address: *const c_char,
    /// Null, or the host that the join URL names.
    pub public_host: *const c_char,
    /// Null, or a PEM file with a certificate chain. Without one the server makes a certificate, and
    /// the join URL has its hash.
    pub certificate_file: *const c_char,
    /// The PEM file with that certificate's key.
    pub key_file: *const c_char,
}

/// Opens a server's socket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_quic_listen(
    desc: *const rv_quic_desc,
    made: *mut *mut rv_transport,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let desc = read_sized(desc, "desc")?;
        let mut builder = Server::builder();
        if let Some(host) = optional_text(desc.public_host, "public_host")? {
            builder = builder.public_host(host);
        }
        if !(desc.certificate_file.is_null() && desc.key_file.is_null()) {
            let certificate = text(desc.certificate_file, "certificate_file")?;
            builder = builder.certificate_pem_files(certificate, text(desc.key_file, "key_file")?);
        }
        let server = builder.bind(text(desc.address, "address")?)?;
        let url = Some(c_text(server.url()));
        Ok(made.put(End { url, ..End::new(server) }.into_handle()))
    })
}

/// Gives the URL that players join a QUIC server by. The library owns it, until the transport is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_quic_url(
    transport: *const rv_transport,
    url: *mut *const c_char,
) -> rv_result {
    guard(|| {
        let url = Out::new(url, "url")?;
        handles::with(transport, |end| {
            let no_server = || Failure::argument("the transport is no QUIC server");
            Ok(url.put(end.url.as_ref().ok_or_else(no_server)?.as_ptr()))
        })
    })
}

/// Begins to connect to a server. It does not wait: the Owner's updates tell how it goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_quic_connect(
    url: *const c_char,
    made: *mut *mut rv_transport,
) -> rv_result {
    guard(|| Ok(Out::new(made, "made")?.put(transport_handle(Client::connect(text(url, "url")?)?))))
}

/// Frees a transport, which closes its links.
#[unsafe(no_mangle)]
pub extern "C" fn rv_transport_free(transport: *mut rv_transport) -> rv_result {
    guard(|| handles::free_idle(transport))
}
