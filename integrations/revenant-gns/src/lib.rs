#![doc = include_str!("../README.md")]

mod client;
mod error;
mod lanes;
mod message;
mod node;
mod reasons;
mod server;
mod settings;
mod window;

pub use client::Client;
pub use error::Error;
pub use server::Server;
pub use settings::Settings;
