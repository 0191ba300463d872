//! No bytes from the other end cause a panic, unbounded memory or unbounded work, and each limit
//! in `docs/guarantees.md` holds. The peers are mocks in this process.

mod causes;
mod crowds;
mod damage;
mod forge;
mod game;
mod handshake;
mod hostile_authority;
mod memory;
mod mock;
mod queues;
mod script;
mod sizes;
mod specimen;
mod stamps;
mod values;
