//! A match that outlives its server and its version: saves, standbys and schemas that change.

mod mill;

mod files;
mod hosts;
mod saves;
mod standby;
mod versions;
