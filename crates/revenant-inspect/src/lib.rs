//! A web inspector for a Revenant match: the Authority's world beside an Owner's, a timeline of
//! rollbacks and corrections, every entity's fields, and where the bytes go.
//!
//! With no page open, an inspector reads only the update's notices, each Owner's counters and four names. The page
//! lists at most 256 Owners. For a recording it has no Owner's view, timeline or traffic.
//!
//! The page shows hidden state and has no password. It refuses requests from another origin, or for any host but
//! `localhost` or its own IP address, and logs those at `debug`. Text from the game is never treated as markup.
//!
//! ```
//! # use revenant::*;
//! # #[derive(Component, Clone)] struct Position([f32; 2]);
//! # struct MyGame;
//! # impl Game for MyGame {
//! #     type Input = ();
//! #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
//! #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
//! # }
//! # let mut authority = Authority::new(MyGame, Settings::default())?;
//! use revenant_inspect::Inspector;
//!
//! let mut inspector = Inspector::builder().position(|p: &Position| p.0).attach(&mut authority)?;
//! println!("{}", inspector.url());
//!
//! // After each update:
//! inspector.watch(&authority, None);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The page asks and the game's thread answers, with bounded work and without ever waiting.

// Each module imports only those above it.
mod error;

mod id;

mod question;

mod controls;

mod drawing;

mod hints;

mod history;

mod answer;

mod server;

mod inspector;

mod scrubber;

mod builder;

pub use builder::Builder;
pub use controls::Control;
pub use drawing::{Axis, Mark, Shape, Subject};
pub use error::Error;
pub use inspector::Inspector;
pub use scrubber::Scrubber;
