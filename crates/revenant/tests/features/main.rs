//! What a game chooses about who predicts, sees, writes and joins, and the world's conveniences.

mod game;

mod admission;
mod costs;
mod engine;
mod interest;
mod ownership;
mod predictors;
mod rates;
mod relays;
mod restricted;
mod world;
