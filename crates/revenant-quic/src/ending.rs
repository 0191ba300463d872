//! How a link ended: a sentence for people, and a cause for programs.
//!
//! The cause crosses the network as the code of a QUIC or WebTransport close, so no end has to
//! read the sentence.

use revenant::Cause;

/// The causes that one end tells the other, by code. Code 0 is a close by the transport's user.
const CODES: [(u32, Cause); 4] =
    [(1, Cause::Closed), (2, Cause::Full), (3, Cause::TimedOut), (4, Cause::Malformed)];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ending {
    /// Absent when a user called `Transport::close`, and so only the reason says why.
    pub(crate) cause: Option<Cause>,
    pub(crate) reason: String,
}

impl Ending {
    /// The transport itself ends the link.
    pub(crate) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause: Some(cause), reason: reason.into() }
    }

    pub(crate) fn by_user(reason: impl Into<String>) -> Self {
        Self { cause: None, reason: reason.into() }
    }

    /// The other end has closed the link with this code.
    pub(crate) fn from_code(code: u64, reason: String) -> Self {
        if code == 0 {
            return Self::by_user(reason);
        }
        let known = CODES.iter().find(|&&(known, _)| u64::from(known) == code);
        Self::new(known.map_or(Cause::Closed, |&(_, cause)| cause), reason)
    }

    /// The code that tells the other end. A cause with none of its own goes as `Closed`.
    pub(crate) fn code(&self) -> u32 {
        let Some(cause) = self.cause else { return 0 };
        let (code, _) = CODES.iter().find(|&&(_, known)| known == cause).unwrap_or(&CODES[0]);
        *code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_told(ending: &Ending) -> Ending {
        Ending::from_code(ending.code().into(), ending.reason.clone())
    }

    #[test]
    fn a_cause_with_a_code_reaches_the_other_end_and_a_users_close_has_none() {
        for (_, cause) in CODES {
            assert_eq!(as_told(&Ending::new(cause, "why")), Ending::new(cause, "why"));
        }
        assert_eq!(as_told(&Ending::by_user("why")), Ending::by_user("why"));
    }

    #[test]
    fn any_other_cause_or_code_reads_as_closed() {
        assert_eq!(as_told(&Ending::new(Cause::Untrusted, "why")).cause, Some(Cause::Closed));
        assert_eq!(Ending::from_code(u64::MAX, "why".into()).cause, Some(Cause::Closed));
    }
}
