//! Standard error and standard output. Other threads write them, so that a reader who has stopped
//! reading never holds up a match, or a command that has been asked to end.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{
        LazyLock, Weak,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

use indicatif::ProgressBar;

use crate::interrupt;

/// Further lines are dropped and counted.
const MESSAGES_WAITING_MAX: usize = 4096;
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// How long a command that is ending waits for a reader.
const WAIT_MAX: Duration = Duration::from_secs(3);

enum Message {
    Line(String),
    /// A bar, which is shown for as long as its position exists.
    Bar(ProgressBar, Weak<AtomicU64>),
    /// Asks for a reply once all before it is written.
    Flush(Sender<()>),
}

static QUEUE: LazyLock<SyncSender<Message>> = LazyLock::new(|| {
    let (queue, messages) = mpsc::sync_channel(MESSAGES_WAITING_MAX);
    thread::spawn(move || write_messages(&messages));
    queue
});
static LINES_DROPPED: AtomicU64 = AtomicU64::new(0);
/// Whether a flush has waited in vain, so that another need not.
static IS_STUCK: AtomicBool = AtomicBool::new(false);

/// Prints a line on standard error, above any progress bar. It never waits, and never panics.
pub(crate) fn say(line: impl Display) {
    if QUEUE.try_send(Message::Line(format!("{line}\n"))).is_err() {
        LINES_DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

/// Draws a bar on standard error until its position is dropped.
pub(crate) fn show(bar: ProgressBar, position: Weak<AtomicU64>) {
    // With a full queue nobody is reading, so the bar is not missed.
    _ = QUEUE.try_send(Message::Bar(bar, position));
}

/// Waits a limited time for all that was said to be written.
pub(crate) fn flush() {
    if IS_STUCK.load(Ordering::Relaxed) {
        return;
    }
    let (reply, written) = mpsc::channel();
    let is_written =
        QUEUE.try_send(Message::Flush(reply)).is_ok() && written.recv_timeout(WAIT_MAX).is_ok();
    IS_STUCK.store(!is_written, Ordering::Relaxed);
}

/// Prints on standard output, after all that was said. It waits for a slow reader, unless the
/// command has been asked to end.
pub(crate) fn print(text: String) -> io::Result<()> {
    flush();
    let (reply, written) = mpsc::channel();
    thread::spawn(move || reply.send(writeln!(io::stdout(), "{text}")));
    let started = Instant::now();
    while !interrupt::requested() || started.elapsed() < WAIT_MAX {
        match written.recv_timeout(REDRAW_INTERVAL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    Err(io::Error::new(io::ErrorKind::TimedOut, "nothing reads standard output"))
}

fn write_messages(messages: &Receiver<Message>) {
    let mut shown: Option<(ProgressBar, Weak<AtomicU64>)> = None;
    loop {
        let message = messages.recv_timeout(REDRAW_INTERVAL);
        if let Some((bar, position)) = &shown {
            match position.upgrade() {
                Some(position) => bar.set_position(position.load(Ordering::Relaxed)),
                None => shown = None,
            }
        }
        match (message, &shown) {
            (Ok(Message::Line(line)), Some((bar, _))) => bar.suspend(|| write_line(&line)),
            (Ok(Message::Line(line)), None) => write_line(&line),
            (Ok(Message::Bar(bar, position)), _) => shown = Some((bar, position)),
            (Ok(Message::Flush(reply)), _) => _ = reply.send(()),
            (Err(_), _) => {}
        }
    }
}

/// A failure to write standard error has nowhere to be reported.
fn write_line(line: &str) {
    _ = io::stderr().write_all(line.as_bytes());
    let dropped = LINES_DROPPED.swap(0, Ordering::Relaxed);
    if dropped > 0 {
        _ = writeln!(io::stderr(), "warning: {dropped} lines were dropped while nothing read them");
    }
}
