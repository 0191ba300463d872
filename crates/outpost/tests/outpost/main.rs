//! Outpost on a poor link: 120 ms, 10 ms of jitter and 5% loss.

mod field;
mod hits;

mod battle;
mod car;
mod reach;
mod secrets;
