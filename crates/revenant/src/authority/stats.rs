//! What the Authority counts.

use std::time::Duration;

/// Figures for the whole match. Counts run from its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Frames simulated, without replays.
    pub frames: u64,
    /// Replays caused by late inputs and commands.
    pub rollbacks: u64,
    /// Frames simulated in those replays.
    pub frames_replayed: u64,
    /// Tentative deaths that a rollback undid.
    pub revived: u64,
    /// Births of replicated entities and Constructs that have committed.
    pub spawns: u64,
    /// Deaths of those that have committed.
    pub despawns: u64,
    /// How many frames the horizon trails the present now.
    pub horizon_lag_frames: u64,
    /// Slots that have an occupant now.
    pub slots_in_use: u64,
    /// Times a slot was given that had been used before.
    pub slots_reused: u64,
}

/// Figures for one Owner. Counts run from the start of its connection.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct OwnerStats {
    /// From sending a datagram to reading its acknowledgement, smoothed.
    pub round_trip: Duration,
    /// The share of recent datagrams that were never acknowledged.
    pub loss: f32,
    /// How many frames early its newest input arrived. Below zero it was late.
    pub lead_frames: f32,
    /// Frames for which its input arrived before the frame committed.
    pub inputs_counted: u64,
    /// Frames since its first input that committed without one.
    pub inputs_missed: u64,
    /// Inputs that arrived after their frame was simulated, and within the window.
    pub inputs_late: u64,
    /// Datagrams whose inputs were all below the horizon, or too far ahead.
    pub inputs_refused: u64,
    /// Inputs whose view time was further back than lag compensation reaches.
    pub view_times_clamped: u64,
    /// Commands that ran in another frame than they were stamped with.
    pub commands_moved: u64,
    /// Datagrams that could not be read.
    pub datagrams_refused: u64,
    /// Unreliable messages to it that its budget or its link had no room for.
    pub messages_dropped: u64,
    /// Bytes that the transport has taken for it, on the stream and in datagrams.
    pub bytes_sent: u64,
    /// Bytes of its acknowledgements and inputs.
    pub bytes_received: u64,
    /// Entities and Constructs that it has been told of and still has.
    pub entities: u64,
    /// Those that it may see, whose spawns wait for room.
    pub spawns_deferred: u64,
    /// The size of the entities that it predicts, of which the limit is 8 MiB.
    pub predicted_bytes: u64,
    /// Bytes that wait for its stream.
    pub backlog_bytes: u64,
    /// Datagrams that are neither acknowledged nor given up.
    pub datagrams_in_flight: u64,
}

/// What the Authority knows of its standby.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StandbyStats {
    /// Where Owners will find it.
    pub address: String,
    /// Whether it can take over.
    pub is_ready: bool,
    /// Whether it is a newer build that waits to be handed the match.
    pub is_upgrade: bool,
    /// How many final frames it is not known to have, once it has loaded the match.
    pub frames_behind: Option<u64>,
    /// All that it has been sent.
    pub bytes_sent: u64,
}
