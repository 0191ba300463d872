//! A match at one committed frame, and its file.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fmt,
    fs::{self, OpenOptions},
    io::{self, Write},
    path::Path,
};

use crate::{
    bits::{DecodeError, Put, Reader},
    id::Frame,
    keyframe::{Head, SaveError},
    records::{FileFault, RecordWriter, Records, Signature},
    schema::{Net, from_bytes, to_bytes},
    wire::Lineage,
};

const SIGNATURE: &Signature = b"RVNTSAV\n";
const VERSION: u32 = 1;

// The first byte of a record that is no piece of the keyframe.
const ORIGIN: u8 = 1;
const ROLL: u8 = 2;
const ATTACHMENT: u8 = 3;

/// The Authority that made a save.
#[derive(Net, Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) lineage: Lineage,
    /// Whether it had stopped, so that no Owner has heard of a later frame.
    pub(crate) had_stopped: bool,
}

/// A match as one committed frame left it: the world with its ids, the seats, and who may see what.
///
/// It holds all hidden state, so keep it as private as the server. Of the seat keys it has only hashes.
///
/// | Saved | Not saved |
/// |---|---|
/// | Entities and Constructs with their ids, and every component that rolls back | `Local` components |
/// | Each range of ids, the seed, and the history that lag compensation reads | `Settings`, hooks, the `Game` value |
/// | Seats | Connections, applicants, and commands and messages on their way |
/// | What was shown and hidden, rooms, viewpoints, budgets and priorities | Your variables, unless attached |
/// | Resources that the game has declared | Statistics |
///
/// ```
/// # use revenant::{transport::Offline, *};
/// # use std::time::Duration;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # struct Realm;
/// # impl Game for Realm {
/// #     type Input = ();
/// #     fn register(world: &mut World) -> Result<(), WorldError> { world.component::<Gold>(); Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// let mut authority = Authority::new(Realm, Settings::default())?;
/// let chest = authority.world_mut().spawn(Gold(7))?;
/// authority.update(Duration::ZERO, &mut Offline)?;
/// let bytes = authority.save()?.to_bytes();
///
/// let resumed = Authority::resume(Realm, Settings::default(), &Save::from_bytes(&bytes)?)?;
/// assert_eq!(resumed.world().get(chest), Some(&Gold(7)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Save {
    pub(crate) frame: Frame,
    pub(crate) origin: Origin,
    pub(crate) roll: Vec<u8>,
    /// The first is the head.
    pub(crate) keyframe: Vec<Vec<u8>>,
    pub(crate) attachments: BTreeMap<String, Vec<u8>>,
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save").field("frame", &self.frame).finish_non_exhaustive()
    }
}

impl Save {
    /// The frame that a resumed match simulates first.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Has the Authority that resumes this save take a [term](crate::Authority::term) above this one.
    ///
    /// Owners refuse a lower term than they have known. So to go back past a later restart or takeover, give a
    /// number that only grows, such as the seconds since 1970.
    pub fn outrank(&mut self, term: u64) {
        self.origin.lineage.term = self.origin.lineage.term.max(term);
    }

    /// Adds bytes of the server's own under a name, such as its certificate. They replace any that had it.
    ///
    /// # Panics
    /// If there are 1 GiB or more.
    pub fn attach(&mut self, name: &str, bytes: Vec<u8>) {
        assert!(name.len() + bytes.len() < 1 << 30, "an attachment must be smaller than 1 GiB");
        self.attachments.insert(name.to_owned(), bytes);
    }

    /// What was [attached](Self::attach) under a name.
    pub fn attachment(&self, name: &str) -> Option<&[u8]> {
        self.attachments.get(name).map(Vec::as_slice)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes: Vec<u8> = Vec::new();
        self.write_to(&mut bytes).expect("no record is too large, and memory takes any write");
        bytes
    }

    fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut records = RecordWriter::new(SIGNATURE, VERSION);
        records
            .push(&[&[ORIGIN], &to_bytes(&self.origin).map_err(io::Error::other)?[..]].concat())?;
        records.push(&[&[ROLL], &self.roll[..]].concat())?;
        for (name, bytes) in &self.attachments {
            let mut body: Vec<u8> = vec![ATTACHMENT];
            body.put_sized(name.as_bytes());
            body.put(bytes);
            records.push(&body)?;
        }
        for piece in &self.keyframe {
            records.push_keyframe_piece(piece)?;
            records.flush_to(out)?;
        }
        records.push(&[])?;
        records.flush_to(out)
    }

    /// Checks the integrity of a whole file. Whether it is of this game shows when it is resumed.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let records = Records::find(bytes, SIGNATURE, VERSION).map_err(|fault| match fault {
            FileFault::Foreign => SaveError::Foreign,
            FileFault::Empty => SaveError::Truncated,
            FileFault::Version(version) => SaveError::Version(version),
            FileFault::Damaged { offset } => SaveError::Damaged { offset },
        })?;
        if records.is_truncated {
            return Err(SaveError::Truncated);
        }
        let keyframe =
            Vec::from_iter(records.keyframe_pieces.into_iter().map(|at| bytes[at].to_vec()));
        let frame = Head::frame_of(keyframe.first().ok_or(DecodeError::Truncated)?)?;
        let origin = Origin::default();
        let mut save =
            Self { frame, origin, roll: Vec::new(), keyframe, attachments: BTreeMap::new() };
        for body in records.bodies {
            let mut reader = Reader::new(&bytes[body]);
            match reader.u8()? {
                ORIGIN => save.origin = from_bytes(reader.rest())?,
                ROLL => save.roll.put(reader.rest()),
                ATTACHMENT => {
                    drop(save.attachments.insert(reader.text()?.to_owned(), reader.rest().to_vec()))
                }
                _ => return Err(DecodeError::Invalid("kind of record").into()),
            }
        }
        Ok(save)
    }

    /// Reads a file that [`write_file`](Self::write_file) wrote.
    pub fn read_file(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        let path = path.as_ref();
        Self::from_bytes(
            &fs::read(path).map_err(|error| SaveError::File { path: path.into(), error })?,
        )
    }

    /// Writes a file that only its owner may read, and waits for the disk. So call it on another thread.
    ///
    /// It is written beside `path`, with `.partial` added, and then renamed. A crash at any moment leaves
    /// the old file or the new one.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        let mut partial = OsString::from(path);
        partial.push(".partial");
        // A file that a crash has left may have other permissions, or be a link to somewhere else.
        let remove = || fs::remove_file(&partial).ok();
        remove();
        let written = self.write_new(partial.as_ref()).and_then(|()| fs::rename(&partial, path));
        written.and_then(|()| sync_folder_of(path)).map_err(|error| {
            remove();
            SaveError::File { path: path.into(), error }
        })
    }

    fn write_new(&self, path: &Path) -> io::Result<()> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(path)?;
        self.write_to(&mut file)?;
        file.sync_all()
    }
}

/// Makes a rename last through a power cut. Only Unix needs that, or allows it.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    match std::path::absolute(path)?.parent() {
        Some(folder) if cfg!(unix) => fs::File::open(folder)?.sync_all(),
        _ => Ok(()),
    }
}
