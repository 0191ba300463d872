//! A progress bar on standard error, drawn only on a terminal.

use std::fmt::Display;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::report::say;

/// It clears itself when dropped.
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// A bar of `length` steps, or a running clock if the end is not known.
    pub(crate) fn new(label: &'static str, length: Option<u64>) -> Self {
        let (bar, template) = match length {
            Some(length) => (ProgressBar::new(length), "{msg} [{bar:40}] {percent}%"),
            None => (ProgressBar::no_length(), "{msg} for {elapsed}; Ctrl-C ends it"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style.progress_chars("=> ")).with_message(label);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }

    pub(crate) fn set(&self, steps: u64) {
        self.0.set_position(steps);
    }

    /// Prints a line above the bar.
    pub(crate) fn say(&self, line: impl Display) {
        self.0.suspend(|| say(line));
    }
}
