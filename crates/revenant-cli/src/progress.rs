//! A progress bar on standard error, drawn only on a terminal.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::console;

/// The bar's position. The bar is cleared when this is dropped.
pub(crate) struct Progress(Arc<AtomicU64>);

impl Progress {
    /// A bar of `length` steps, or a running clock if the end is not known.
    pub(crate) fn new(label: &'static str, length: Option<u64>) -> Self {
        let (bar, template) = match length {
            Some(length) => (ProgressBar::new(length), "{msg} [{bar:40}] {percent}%"),
            None => (ProgressBar::no_length(), "{msg} for {elapsed}; Ctrl-C ends it"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style.progress_chars("=> ")).with_message(label);
        let position = Arc::default();
        console::show(bar.with_finish(ProgressFinish::AndClear), Arc::downgrade(&position));
        Self(position)
    }

    pub(crate) fn set(&self, steps: u64) {
        self.0.store(steps, Ordering::Relaxed);
    }
}
