//! The demo's recording. It is kept in memory, since it tells which inputs the Authority applied,
//! and is copied to the file of `--record`.

use std::{
    fs::File,
    io::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::record;

/// A clone is the same tape.
#[derive(Clone, Default)]
pub(super) struct Tape(Arc<Mutex<Vec<u8>>>);

impl Tape {
    /// What the Authority is to record into.
    pub(super) fn writer(&self, file: Option<File>) -> Writer {
        Writer { tape: self.clone(), file, has_started: false }
    }

    pub(super) fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.bytes())
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Writer {
    tape: Tape,
    file: Option<File>,
    has_started: bool,
}

impl Write for Writer {
    /// A file that takes nothing keeps the match from starting. One that fails later is given up,
    /// and the tape runs on.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(Err(error)) = self.file.as_mut().map(|file| file.write_all(bytes)) {
            if !self.has_started {
                return Err(error);
            }
            record::warn_stopped(revenant::RecordingError::from(error));
            self.file = None;
        }
        self.has_started = true;
        self.tape.bytes().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
