//! Result codes, the last error's message, and the wall that no panic crosses.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    ffi::{CString, c_char},
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind},
};

use revenant::{
    Error, SaveError, WorldError,
    schema::{ShapeError, ValueError},
};

pub(crate) use rv_result::*;

/// What a call came to. Errors are below zero, and later versions may add more of them.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum rv_result {
    /// It is done, or the answer is yes.
    RV_OK = 0,
    /// The answer is no, there is no such thing, or the index is past the end.
    RV_ABSENT = 1,
    /// A pointer is null.
    RV_ERROR_NULL = -1,
    /// A handle has been freed, is of another kind, or was lent to a callback that has returned.
    RV_ERROR_HANDLE = -2,
    /// The size of a struct or a value is not the one that the library expects.
    RV_ERROR_SIZE = -3,
    /// The handle is in use, by another thread or by the call that runs this callback.
    RV_ERROR_BUSY = -4,
    /// An argument, a setting or the description of a type makes no sense.
    RV_ERROR_ARGUMENT = -5,
    /// A value is over a limit, or is no value of its type.
    RV_ERROR_VALUE = -6,
    /// The entity is not alive.
    RV_ERROR_NO_ENTITY = -7,
    /// The Owner is not in the match.
    RV_ERROR_NO_OWNER = -8,
    /// The type was not added to the game in the role that this call needs.
    RV_ERROR_UNREGISTERED = -9,
    /// The call is not allowed now, or a limit has been reached.
    RV_ERROR_REFUSED = -10,
    /// The Owner's connection has ended, which only one update says. Updating it with a new transport
    /// takes its seat again. Once it has left, or its `cause` is `RV_CAUSE_SEAT_LOST`, make a new Owner.
    RV_ERROR_DISCONNECTED = -11,
    /// Too many commands or messages are waiting. Try again after an update.
    RV_ERROR_BACKLOG = -12,
    /// A socket could not be opened, or a URL or a certificate could not be used.
    RV_ERROR_NETWORK = -13,
    /// A match could not be saved, or a save could not be read, written or resumed.
    RV_ERROR_SAVE = -14,
    /// Two worlds, or two runs of one frame, differ.
    RV_ERROR_DIFFERENCE = -15,
    /// The library has a bug. The handle that it was using can now only be freed.
    RV_ERROR_PANIC = -16,
}

#[derive(Debug)]
pub(crate) struct Failure {
    code: rv_result,
    message: String,
}

pub(crate) type Outcome<T = rv_result> = Result<T, Failure>;

impl Failure {
    pub(crate) fn new(code: rv_result, message: impl Display) -> Self {
        Self { code, message: message.to_string() }
    }

    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(RV_ERROR_ARGUMENT, message)
    }

    /// Says where it happened.
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::new(self.code, format!("{place}: {}", self.message))
    }

    fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Self::new(RV_ERROR_PANIC, format!("the library has panicked: {text}"))
    }
}

impl From<WorldError> for Failure {
    fn from(error: WorldError) -> Self {
        let code = match error {
            WorldError::Value(_) => RV_ERROR_VALUE,
            WorldError::NoSuchEntity(_) => RV_ERROR_NO_ENTITY,
            WorldError::NoSuchOwner(_) => RV_ERROR_NO_OWNER,
            WorldError::Undescribed { .. } => RV_ERROR_UNREGISTERED,
            WorldError::Unregistered { name, .. } => {
                let advice = format!("{name} is not registered; add it with `rv_game_add`");
                return Self::new(RV_ERROR_UNREGISTERED, advice);
            }
            WorldError::NameClash(name) => {
                return Self::argument(format!("two different types are named {name}"));
            }
            WorldError::TagClash { .. } => RV_ERROR_ARGUMENT,
            _ => RV_ERROR_REFUSED,
        };
        Self::new(code, error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::World(error) => return error.into(),
            Error::Setting { .. } => RV_ERROR_ARGUMENT,
            Error::TooLarge { .. } => RV_ERROR_VALUE,
            Error::Disconnected(_) => RV_ERROR_DISCONNECTED,
            Error::Backlog | Error::OwnerBacklog { .. } | Error::TooManyCommands { .. } => {
                RV_ERROR_BACKLOG
            }
            Error::Nondeterministic(_) => RV_ERROR_DIFFERENCE,
            _ => RV_ERROR_REFUSED,
        };
        Self::new(code, error)
    }
}

macro_rules! codes {
    ($($error:ty => $code:ident),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new($code, error)
            }
        }
    )*};
}

codes! {
    ValueError => RV_ERROR_VALUE,
    ShapeError => RV_ERROR_ARGUMENT,
    SaveError => RV_ERROR_SAVE,
    revenant_quic::Error => RV_ERROR_NETWORK
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Text for C, in which a zero byte would end it early.
pub(crate) fn c_text(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\u{fffd}")).unwrap_or_default()
}

pub(crate) fn yes_or_no(answer: bool) -> rv_result {
    if answer { RV_OK } else { RV_ABSENT }
}

/// Runs the body of an exported function, and keeps the message of its failure.
pub(crate) fn guard<F: FnOnce() -> Outcome>(body: F) -> rv_result {
    let failure = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(result)) => return result,
        Ok(Err(failure)) => failure,
        Err(payload) => Failure::of_panic(&*payload),
    };
    // A closure's type is named after the function that it is written in.
    let function = type_name::<F>().split("::").find(|part| part.starts_with("rv_"));
    let message = c_text(format!("{}: {}", function.unwrap_or("revenant"), failure.message));
    // This fails only while the thread ends, when no one is left to read the message.
    LAST_ERROR.try_with(|last| last.replace(message)).ok();
    failure.code
}

/// The message of this thread's last error, or "" if it has had none. The library owns it, and it
/// lasts until the thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn rv_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}
