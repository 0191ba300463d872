//! A TCP socket that gives only so many bytes at a time, so that a flood cannot hold up the user's loop.
//!
//! The count is kept beneath TLS and WebSocket. Both read on by themselves for as long as bytes come
//! that make no whole message, such as padding or empty fragments.

use std::io::{self, IoSlice, Read, Write};
use std::net::TcpStream;

const BYTES_PER_TURN_MAX: usize = 512 << 10;

pub(super) struct Tcp {
    socket: TcpStream,
    bytes_left: usize,
}

impl Tcp {
    /// The whole of a handshake is its first turn.
    pub(super) fn new(socket: TcpStream) -> Self {
        Self { socket, bytes_left: BYTES_PER_TURN_MAX }
    }

    pub(super) fn begin_turn(&mut self) {
        self.bytes_left = BYTES_PER_TURN_MAX;
    }

    pub(super) fn stop_blocking(&self) -> io::Result<()> {
        self.socket.set_nonblocking(true)
    }
}

impl Read for Tcp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes_left == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let room = buffer.len().min(self.bytes_left);
        let read = self.socket.read(&mut buffer[..room])?;
        self.bytes_left -= read;
        Ok(read)
    }
}

impl Write for Tcp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.socket.write(bytes)
    }

    fn write_vectored(&mut self, pieces: &[IoSlice<'_>]) -> io::Result<usize> {
        self.socket.write_vectored(pieces)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.socket.flush()
    }
}
