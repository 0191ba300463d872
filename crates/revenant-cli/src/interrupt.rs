//! Signals. The first Ctrl-C or SIGTERM asks the command to wind up and report, and a second ends
//! it at once.
//!
//! That second one exits with 130. A closed terminal counts as the first, unless the command runs under `nohup`.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Call it before any thread starts, since threads inherit which signals are blocked.
pub(crate) fn install() -> anyhow::Result<()> {
    #[cfg(unix)]
    unix::install().context("cannot set up signals")?;
    let handler = || {
        if REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

#[cfg(unix)]
mod unix {
    use std::{sync::atomic::Ordering, thread};

    use nix::sys::signal::{SigHandler, SigSet, Signal, signal};

    pub(super) fn install() -> anyhow::Result<()> {
        // A write past `ulimit -f` then fails like one to a full disk.
        ignore(Signal::SIGXFSZ)?;

        // `ctrlc` would take a hang-up for Ctrl-C even under `nohup`, and a closing terminal can
        // send two. So the signal is blocked, and only this thread takes it.
        let hang_up = SigSet::from(Signal::SIGHUP);
        hang_up.thread_block()?;
        let is_under_nohup = ignore(Signal::SIGHUP)?;
        if !is_under_nohup {
            thread::Builder::new().name("hang-up".to_owned()).spawn(move || {
                if hang_up.wait().is_ok() {
                    super::REQUESTED.store(true, Ordering::Relaxed);
                }
            })?;
        }
        Ok(())
    }

    /// Returns whether the signal was ignored already.
    #[expect(unsafe_code, reason = "no safe call tells whether a signal is ignored")]
    fn ignore(which: Signal) -> nix::Result<bool> {
        // SAFETY: ignoring a signal installs no handler, and the old handler is never called.
        let before = unsafe { signal(which, SigHandler::SigIgn) }?;
        Ok(matches!(before, SigHandler::SigIgn))
    }
}
