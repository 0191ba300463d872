//! The rules of time, lives, values and ids, each in the one situation that needs it.

mod baselines;
mod counters;
mod despawn;
mod groups;
mod horizon;
mod ids;
mod inputs;
mod large_values;
mod lives;
mod replay;
mod scene;
mod settings;
mod snapshots;
mod strict;
mod tenancies;
mod yard;
