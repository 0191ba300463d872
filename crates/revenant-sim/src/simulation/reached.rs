//! Counts of the rare situations. A run that passes says nothing of one that never occurred.

macro_rules! situations {
    ($($situation:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Situation { $($situation,)* }

        const NAMES: &[&str] = &[$($name,)*];
    };
}

situations! {
    Rollback "rollbacks",
    Revived "deaths_revived",
    BirthReassigned "births_given_another_id",
    EditReplayed "outside_edits_replayed",
    WindowExhausted "window_exhausted",
    StrictPause "strict_pauses",
    InputDiscarded "inputs_discarded",
    CommandMoved "commands_moved",
    StaleReference "stale_references",
    SlotReused "slots_reused",
    SlotReusedWhileHeld "slots_reused_while_an_owner_holds_the_last_tenant",
    IndexReused "indexes_reused",
    IndexRetired "indexes_retired",
    RangeFull "ranges_full",
    ConstructDestroyed "constructs_destroyed",
    SpawnWhileDying "in_view_first_while_tentatively_dead",
    ReturnToView "returns_to_view",
    SpawnDeferred "spawns_deferred",
    StreamBacklog "stream_backlogs",
    LargeValue "large_values_received",
    ComponentRemoved "components_removed_from_echoes",
    ReferenceMasked "references_masked",
    DatagramRefused "datagrams_refused",
    Correction "corrections",
    ControlPassed "echoes_become_predicted",
    ControlLost "predicted_become_echoes",
    SpawnMispredicted "spawns_mispredicted",
    IdReborn "predicted_ids_given_to_another_birth",
    PredictedDeathUndone "predicted_deaths_revived",
    EventCancelled "events_cancelled",
    PredictionLimit "prediction_limit_hit",
    Disconnect "disconnections",
    Reconnect "reconnections",
    Refused "joins_refused",
    SeatReused "seats_reused",
    Wrap16 "frames_wrapped_16_bits",
    Wrap32 "frames_wrapped_32_bits",
    NarrowChurn "churn_on_narrow_links",
    DistantChurn "churn_on_long_round_trips",
    SecretShown "restricted_values_received",
    PressRelayed "presses_relayed",
    WriteCommitted "writes_committed",
    OwnershipRequested "ownership_requests",
    VerdictAwaited "verdicts_awaited",
    LargeStateArrived "large_predicted_states_arrived",
    PlayedFarAway "played_at_round_trips_over_a_second",
    StallPlayedThrough "stream_stalls_played_through",
    StallEnded "stalled_links_ended",
    PicturesJudged "pictures_judged",
    PicturesUnderBudget "pictures_judged_under_a_budget",
    KeyframeReplayed "replays_from_keyframes",
    CrashSurvived "takeovers_after_a_crash",
    HangSurvived "takeovers_after_a_hang",
    PartitionTakenOver "takeovers_in_a_partition",
    HandedOver "matches_handed_over",
    StandbyLost "standbys_lost",
    Upgraded "upgrades",
    Restarted "restarts_from_a_last_save",
    Rewound "restarts_from_an_older_save",
    OlderOwnerServed "older_owners_served",
}

/// How often each rare situation occurred.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reached([u64; NAMES.len()]);

impl Default for Reached {
    fn default() -> Self {
        Self([0; NAMES.len()])
    }
}

impl Reached {
    /// The name and the count of each situation, also of those that never occurred.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        NAMES.iter().copied().zip(self.0)
    }

    pub(super) fn add(&mut self, situation: Situation, count: impl Into<u64>) {
        self.0[situation as usize] += count.into();
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
    }
}
