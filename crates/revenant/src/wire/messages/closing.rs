//! Why a link is closed, as the other end is told.
//!
//! A transport carries only a line of text. The cause goes in front of it as `#` and a number, so
//! that it crosses any transport, and survives one that cuts the text short.

use crate::transport::{Cause, Incoming, Transport};

/// Each cause's number is its place here, so new ones go at the end.
const CAUSES: [Cause; 20] = [
    Cause::Closed,
    Cause::Full,
    Cause::Busy,
    Cause::WrongVersion,
    Cause::OtherSchema,
    Cause::NotAdmitted,
    Cause::SeatLost,
    Cause::OtherMatch,
    Cause::Replaced,
    Cause::Kicked,
    Cause::Left,
    Cause::TimedOut,
    Cause::Stalled,
    Cause::TooSlow,
    Cause::TooFast,
    Cause::OverLimit,
    Cause::Malformed,
    Cause::Unreachable,
    Cause::Untrusted,
    Cause::Superseded,
];

/// The reason that an Owner gives for leaving.
pub(crate) const LEAVING: &str = "the Owner left the match";

/// A cause for programs, and a reason for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Closing {
    pub(crate) cause: Cause,
    pub(crate) reason: String,
}

impl Closing {
    pub(crate) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into() }
    }

    /// The text to close a link with.
    pub(crate) fn write(&self) -> String {
        let number = CAUSES.iter().position(|&cause| cause == self.cause);
        debug_assert!(number.is_some(), "every cause has a number");
        format!("#{} {}", number.unwrap_or(0), self.reason)
    }

    /// Reads what [`Closing::write`] wrote. Any other text is the transport's own, or is from a
    /// peer on protocol 1.
    pub(crate) fn read(text: &str) -> Option<Self> {
        let (number, reason) = text.strip_prefix('#')?.split_once(' ')?;
        let cause = CAUSES.get(usize::from(number.parse::<u16>().ok()?));
        Some(Self::new(cause.copied().unwrap_or(Cause::Closed), reason))
    }
}

/// Closes each link that has opened on a listener, for a server that has no match to offer.
pub(crate) fn turn_away(listener: &mut dyn Transport, closing: &Closing) {
    /// So that a flood cannot keep an update from ending.
    const INCOMING_MAX: usize = 1 << 16;
    for _ in 0..INCOMING_MAX {
        match listener.receive() {
            Some((link, Incoming::Opened)) => listener.close(link, &closing.write()),
            Some(_) => {}
            None => break,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_that_looks_like_a_cause_stays_text() {
        let closing = Closing::new(Cause::Kicked, "#10 is not your number");

        assert_eq!(Closing::read(&closing.write()), Some(closing));
    }

    #[test]
    fn a_cause_of_a_later_version_keeps_its_reason() {
        assert_eq!(Closing::read("#900 moved"), Some(Closing::new(Cause::Closed, "moved")));
    }

    #[test]
    fn plain_text_has_no_cause() {
        assert_eq!(Closing::read("#hash tags"), None);
        assert_eq!(Closing::read("timed out"), None);
    }
}
