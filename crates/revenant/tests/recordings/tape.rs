//! A disk in memory, and the container as `docs/internals/files.md` describes it.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
};

#[derive(Clone, Default)]
pub(crate) struct Tape {
    bytes: Arc<Mutex<Vec<u8>>>,
    capacity: Option<usize>,
}

impl Tape {
    pub(crate) fn with_room_for(bytes: usize) -> Self {
        Self { capacity: Some(bytes), ..Self::default() }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.bytes.lock().unwrap().clone()
    }
}

impl Write for Tape {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock().unwrap();
        let room = self.capacity.map_or(more.len(), |capacity| capacity - bytes.len());
        if room == 0 {
            return Err(io::ErrorKind::StorageFull.into());
        }
        bytes.write(&more[..room.min(more.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The bodies of an undamaged recording's records.
pub(crate) fn bodies(recording: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut bodies) = (&recording[12..], Vec::new());
    while let Some(length) = rest.first_chunk() {
        let length = u32::from_le_bytes(*length) as usize;
        bodies.push(rest[8..8 + length].to_vec());
        rest = &rest[12 + length..];
    }
    bodies
}

/// A recording of any bodies in the newest format, whose integrity checks hold.
pub(crate) fn sealed(bodies: &[Vec<u8>]) -> Vec<u8> {
    sealed_as(2, bodies)
}

pub(crate) fn sealed_as(version: u32, bodies: &[Vec<u8>]) -> Vec<u8> {
    let mut recording = [&b"RVNTREC\n"[..], &version.to_le_bytes()].concat();
    let mut crc = crc32fast::Hasher::new();
    for body in bodies {
        crc.update(body);
        recording.extend((body.len() as u32).to_le_bytes());
        recording.extend((!(body.len() as u32)).to_le_bytes());
        recording.extend(body);
        recording.extend(crc.clone().finalize().to_le_bytes());
    }
    recording
}
