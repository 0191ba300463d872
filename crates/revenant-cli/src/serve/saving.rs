//! `--save` and `--resume`.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    thread::{self, JoinHandle},
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Context, bail};
use clap::ValueEnum;
use revenant::{Authority, Save, SaveError, Settings, Standing};
use revenant_quic::Server;

use crate::{
    console::say,
    games::{self, Sample},
    values,
};

// The names of a save's attachments.
const GAME: &str = "game";
const IDENTITY: &str = "identity";

#[derive(clap::Args)]
#[group(id = "saving")]
pub(super) struct Args {
    /// Save the match in this file when the server stops, and every few seconds
    ///
    /// It is saved at the start too. A save of another match in that file is renamed to FILE.1, and any other file
    /// is refused. If another server may have the match by the end, the last save goes to FILE.last.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The time between saves
    #[arg(long, value_name = "S", default_value = "3", value_parser = values::seconds)]
    #[arg(requires = "save")]
    save_every: Duration,
    /// Go on with the match that is saved in this file
    ///
    /// On the same address, players keep their join URL and their seats. Add `--save` to keep saving.
    #[arg(long, value_name = "FILE", conflicts_with = "standby_of")]
    resume: Option<PathBuf>,
}

impl Args {
    pub(super) fn read(&self) -> anyhow::Result<Option<Resumed>> {
        let Some(path) = &self.resume else { return Ok(None) };
        let name = path.display().to_string();
        let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Some(Resumed { save: Save::from_bytes(&bytes).context(name.clone())?, name }))
    }

    /// Fails now if the file is no save, or cannot be written. It is left alone until this server has the match.
    pub(super) fn autosave(&self) -> anyhow::Result<Option<Autosave>> {
        let Some(path) = self.save.clone() else { return Ok(None) };
        let name = path.display();
        match Save::read_file(&path) {
            Err(SaveError::Foreign) => {
                bail!("{name} exists and is not a save; choose another file")
            }
            Err(SaveError::File { error, .. }) if error.kind() != io::ErrorKind::NotFound => {
                bail!("cannot use {name}: {error}")
            }
            _ => {}
        }
        let probe = path.with_added_extension(format!("probe-{}", std::process::id()));
        let probed = File::create_new(&probe).and_then(|_| fs::remove_file(&probe));
        probed.with_context(|| format!("cannot save to {name}"))?;

        let resumed: Option<PathBuf> =
            self.resume.as_ref().and_then(|path| path.canonicalize().ok());
        let is_own = resumed.is_some() && path.canonicalize().ok() == resumed;
        Ok(Some(Autosave {
            path,
            is_own,
            every: self.save_every,
            due: Duration::ZERO,
            writing: None,
        }))
    }
}

/// The save that `--resume` names.
pub(super) struct Resumed {
    name: String,
    save: Save,
}

impl Resumed {
    pub(super) fn game(&self) -> Option<games::Name> {
        games::Name::from_str(str::from_utf8(self.save.attachment(GAME)?).ok()?, true).ok()
    }

    pub(super) fn identity(&self) -> Option<&[u8]> {
        self.save.attachment(IDENTITY)
    }

    pub(super) fn resume<G: Sample>(mut self, settings: Settings) -> anyhow::Result<Authority<G>> {
        // Players may have known later servers than the one that made this save.
        self.save.outrank(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
        Authority::resume(G::default(), settings, &self.save).context(self.name)
    }
}

/// Saves a match now and then, with one file being written at a time.
pub(super) struct Autosave {
    path: PathBuf,
    /// Whether the file can hold no other match than this one.
    is_own: bool,
    every: Duration,
    due: Duration,
    writing: Option<JoinHandle<Result<(), SaveError>>>,
}

impl Autosave {
    /// Call it after each update. After an error, it tries again when the next save is due.
    pub(super) fn update<G: Sample>(
        &mut self,
        authority: &mut Authority<G>,
        server: &Server,
        now: Duration,
    ) -> anyhow::Result<()> {
        if let Some(writing) = self.writing.take_if(|writing| writing.is_finished()) {
            outcome(writing)?;
        }
        // Without the lease, the file may be another server's.
        if self.writing.is_some() || authority.standing() != Standing::Serving {
            return Ok(());
        }
        if let Some(save) = authority.take_save()? {
            self.keep_another_match()?;
            let (save, path) = (labelled::<G>(save, server), self.path.clone());
            self.writing = Some(thread::spawn(move || save.write_file(path)));
        } else if now >= self.due {
            self.due = now + self.every;
            authority.start_save()?;
        }
        Ok(())
    }

    /// Saves for the last time. If the match and its file may be another server's, the save goes beside that.
    pub(super) fn finish<G: Sample>(
        mut self,
        authority: &Authority<G>,
        server: &Server,
    ) -> anyhow::Result<()> {
        if let Some(Err(error)) = self.writing.take().map(outcome) {
            say(format_args!("warning: {error}"));
        }
        if matches!(authority.standing(), Standing::Serving | Standing::Stopped) {
            self.keep_another_match()?;
            labelled::<G>(authority.save()?, server).write_file(&self.path)?;
        } else if authority.stats().frames > 0 {
            let beside = self.path.with_added_extension("last");
            labelled::<G>(authority.save()?, server).write_file(&beside)?;
            say(format_args!(
                "the match may go on elsewhere, so its last save is in {}",
                beside.display()
            ));
        }
        Ok(())
    }

    fn keep_another_match(&mut self) -> anyhow::Result<()> {
        let Self { path, is_own, .. } = self;
        if !*is_own && fs::metadata(&path).is_ok_and(|file| file.len() > 0) {
            let mut names =
                (1..u32::MAX).map(|number| path.with_added_extension(number.to_string()));
            let kept = names.find(|name| !name.exists()).context("no name is free")?;
            fs::rename(&path, &kept)
                .with_context(|| format!("cannot rename {}", path.display()))?;
            say(format_args!(
                "warning: the match in {} is now in {}",
                path.display(),
                kept.display()
            ));
        }
        *is_own = true;
        Ok(())
    }
}

fn outcome(writing: JoinHandle<Result<(), SaveError>>) -> Result<(), SaveError> {
    writing.join().expect("writing a file does not panic")
}

fn labelled<G: Sample>(mut save: Save, server: &Server) -> Save {
    save.attach(GAME, G::TITLE.into());
    if let Some(identity) = server.identity() {
        save.attach(IDENTITY, identity);
    }
    save
}
