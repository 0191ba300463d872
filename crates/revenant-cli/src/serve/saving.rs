//! `--save` and `--resume`.

use std::{
    fs, io,
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Context, bail};
use clap::ValueEnum;
use revenant::{Authority, Save, SaveError, Settings, Standing};
use revenant_quic::Server;

use crate::{
    games::{self, Sample},
    report::say,
    values,
};

// The names of a save's attachments.
const GAME: &str = "game";
const IDENTITY: &str = "identity";

#[derive(clap::Args)]
#[group(id = "saving")]
pub(super) struct Args {
    /// Save the match in this file when the server stops, and every few seconds
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// The time between saves
    #[arg(long, value_name = "S", default_value = "3", value_parser = values::seconds)]
    #[arg(requires = "save")]
    save_every: Duration,
    /// Go on with the match that is saved in this file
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

    /// Fails if saving would replace a file that is no save.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        let Some(path) = &self.save else { return Ok(()) };
        match Save::read_file(path) {
            Err(SaveError::Foreign) => {
                bail!("{} exists and is not a save; choose another file", path.display())
            }
            Err(SaveError::File { error, .. }) if error.kind() != io::ErrorKind::NotFound => {
                bail!("cannot use {}: {error}", path.display())
            }
            _ => Ok(()),
        }
    }

    /// Saves once now, so that a server that cannot save never starts. One that has taken over has players waiting.
    pub(super) fn start<G: Sample>(
        &self,
        authority: &Authority<G>,
        server: &Server,
        has_taken_over: bool,
    ) -> anyhow::Result<Option<Autosave>> {
        let Some(path) = self.save.clone() else { return Ok(None) };
        let autosave =
            Autosave { path, every: self.save_every, due: Duration::ZERO, writing: None };
        if !has_taken_over {
            self.keep_another_match(&autosave.path)?;
            autosave.save_now(authority, server).context("cannot save")?;
        }
        Ok(Some(autosave))
    }

    /// Renames the file if it holds a save which is not the one that is being resumed.
    fn keep_another_match(&self, path: &Path) -> anyhow::Result<()> {
        let resumed: Option<PathBuf> =
            self.resume.as_ref().and_then(|path| path.canonicalize().ok());
        let is_filled = fs::metadata(path).is_ok_and(|file| file.len() > 0);
        if is_filled && path.canonicalize().ok() != resumed {
            let mut names =
                (1..u32::MAX).map(|number| path.with_added_extension(number.to_string()));
            let kept = names.find(|name| !name.exists()).context("no name is free")?;
            fs::rename(path, &kept).with_context(|| format!("cannot rename {}", path.display()))?;
            say(format_args!(
                "warning: the match in {} is now in {}",
                path.display(),
                kept.display()
            ));
        }
        Ok(())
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

    pub(super) fn resume<G: Sample>(self, settings: Settings) -> anyhow::Result<Authority<G>> {
        Authority::resume(G::default(), settings, &self.save).context(self.name)
    }
}

/// Saves a match now and then, with one file being written at a time.
pub(super) struct Autosave {
    path: PathBuf,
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
    ) -> Result<(), SaveError> {
        if let Some(writing) = self.writing.take_if(|writing| writing.is_finished()) {
            outcome(writing)?;
        }
        // Without the lease, the file may be another server's by now.
        if self.writing.is_some() || authority.standing() != Standing::Serving {
            return Ok(());
        }
        if let Some(save) = authority.take_save()? {
            let (save, path) = (labelled::<G>(save, server), self.path.clone());
            self.writing = Some(thread::spawn(move || save.write_file(path)));
        } else if now >= self.due {
            self.due = now + self.every;
            authority.start_save()?;
        }
        Ok(())
    }

    /// Saves for the last time, unless the match may be another server's.
    pub(super) fn finish<G: Sample>(
        mut self,
        authority: &Authority<G>,
        server: &Server,
    ) -> Result<(), SaveError> {
        let written = self.writing.take().map_or(Ok(()), outcome);
        match authority.standing() {
            Standing::Serving | Standing::Stopped => self.save_now(authority, server),
            _ => written,
        }
    }

    fn save_now<G: Sample>(
        &self,
        authority: &Authority<G>,
        server: &Server,
    ) -> Result<(), SaveError> {
        labelled::<G>(authority.save()?, server).write_file(&self.path)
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
