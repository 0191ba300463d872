//! Interest, budgets and statistics: what each Owner gets of a world that is too large to send.

mod budgets;
mod compact;
mod edits;
mod game;
mod grid;
mod growth;
mod joins;
#[cfg(feature = "metrics")]
mod metrics_export;
mod model;
#[cfg(feature = "parallel")]
mod parallel;
mod priorities;
mod secrets;
mod statistics;
mod visibility;
