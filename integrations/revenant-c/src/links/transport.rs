//! The ends of a network, and those of QUIC.

use std::{
    ffi::{CString, c_char},
    sync::{Arc, Mutex},
};

use revenant::transport::Transport;
use revenant_quic::{Client, Server, WebSocketSettings};
use revenant_sim::{Endpoint, Network};

use crate::{
    boundary::{
        failure::{Failure, Outcome, RV_OK, c_text, guard, rv_result},
        handles::{self, Handle},
        pointers::{Out, optional_text, read_sized, text},
    },
    save::rv_save,
};

/// A server's or a player's end of a network. It does its work inside the updates that it is passed to.
pub struct rv_transport {}

impl Handle for rv_transport {
    type Object = Mutex<End>;
}

pub(crate) enum End {
    /// `urls` are those that have been lent out.
    QuicServer {
        server: Box<Server>,
        urls: Vec<CString>,
    },
    SimulatedPlayer {
        endpoint: Endpoint,
        network: Network,
    },
    Other(Box<dyn Transport + Send>),
}

impl End {
    pub(crate) fn transport(&mut self) -> &mut dyn Transport {
        match self {
            Self::QuicServer { server, .. } => server,
            Self::SimulatedPlayer { endpoint, .. } => endpoint,
            Self::Other(transport) => transport,
        }
    }

    fn as_quic_server(&mut self) -> Outcome<(&Server, &mut Vec<CString>)> {
        match self {
            Self::QuicServer { server, urls } => Ok((server, urls)),
            _ => Err(Failure::argument("the transport is no QUIC server")),
        }
    }

    pub(crate) fn into_handle(self) -> *mut rv_transport {
        handles::insert(Arc::new(Mutex::new(self)))
    }
}

/// A handle to any transport, for C code that is linked into a Rust program. It is the C code's to free.
pub fn transport_handle(transport: impl Transport + Send + 'static) -> *mut rv_transport {
    End::Other(Box::new(transport)).into_handle()
}

/// The name under which a save has the certificate of its server.
const IDENTITY: &str = "identity";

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
    /// Null, or a save that has had `rv_quic_attach_identity`. On the same address, the old join URL then works.
    pub resumed: *const rv_save,
    /// Null, or a TCP address on which to serve WebSocket too, for players whose network blocks UDP.
    pub websocket_address: *const c_char,
    /// Null, or the "wss://" URL of a reverse proxy in front of that address.
    pub websocket_url: *const c_char,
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
        if !desc.resumed.is_null() {
            let save = handles::get(desc.resumed)?;
            builder =
                builder.identity(handles::lock(&save)?.attachment(IDENTITY).unwrap_or_default());
        }
        if !(desc.websocket_address.is_null() && desc.websocket_url.is_null()) {
            let address = text(desc.websocket_address, "websocket_address")?;
            builder =
                builder.websocket(match optional_text(desc.websocket_url, "websocket_url")? {
                    Some(proxy) => WebSocketSettings::behind_proxy(address, proxy),
                    None => WebSocketSettings::new(address),
                });
        }
        let server = Box::new(builder.bind(text(desc.address, "address")?)?);
        Ok(made.put(End::QuicServer { server, urls: Vec::new() }.into_handle()))
    })
}

/// Gives the URL that players join a QUIC server by. The library owns it, until the transport is freed.
/// It changes every six days as the server renews its own certificate, so ask each time that you hand it out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_quic_url(
    transport: *const rv_transport,
    url: *mut *const c_char,
) -> rv_result {
    guard(|| {
        let url = Out::new(url, "url")?;
        handles::with(transport, |end| {
            let (server, urls) = end.as_quic_server()?;
            let newest = c_text(server.url());
            if urls.last() != Some(&newest) {
                urls.push(newest);
            }
            Ok(url.put(urls[urls.len() - 1].as_ptr()))
        })
    })
}

/// Adds to a save the certificate that a QUIC server has made, so that its join URL outlasts a restart.
#[unsafe(no_mangle)]
pub extern "C" fn rv_quic_attach_identity(
    transport: *const rv_transport,
    save: *mut rv_save,
) -> rv_result {
    guard(|| {
        handles::with(save, |save| {
            handles::with(transport, |end| {
                save.attach(IDENTITY, end.as_quic_server()?.0.identity().unwrap_or_default());
                Ok(RV_OK)
            })
        })
    })
}

/// Begins to connect to a server, over WebSocket if that is offered and UDP does not get through.
/// It does not wait: the Owner's updates tell how it goes.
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
