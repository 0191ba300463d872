//! A TCP stream, with or without TLS.

use std::io::{self, Read, Write};

use rustls::{ClientConnection, ServerConnection, StreamOwned};

use super::tcp::Tcp;

pub(super) enum Stream {
    Plain(Tcp),
    Server(Box<StreamOwned<ServerConnection, Tcp>>),
    Client(Box<StreamOwned<ClientConnection, Tcp>>),
}

trait ReadWrite: Read + Write {}

impl<T: Read + Write> ReadWrite for T {}

impl Stream {
    pub(super) fn tcp(&mut self) -> &mut Tcp {
        match self {
            Self::Plain(tcp) => tcp,
            Self::Server(tls) => tls.get_mut(),
            Self::Client(tls) => tls.get_mut(),
        }
    }

    fn inner(&mut self) -> &mut dyn ReadWrite {
        match self {
            Self::Plain(tcp) => tcp,
            Self::Server(tls) => tls,
            Self::Client(tls) => tls,
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner().read(buffer)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.inner().write(bytes)? {
            // This is how rustls says that its buffer is full, and tungstenite would take it for the end.
            0 if !bytes.is_empty() => Err(io::ErrorKind::WouldBlock.into()),
            written => Ok(written),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner().flush()
    }
}
