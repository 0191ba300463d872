//! Checks a takeover on the real Authority, Standby and Owner, under every schedule of a few faults.
//!
//! As in the check of the lifecycle, a state is the faults chosen so far, and is judged by playing the match.
//!
//! The server or the standby may die, hang or lose the lease's keeper, and the link between them may be cut.
//! Nothing may be taken back, and the match must go on if both servers live.

mod play;

use play::{Fault, Mark, Timed, Verdict};
use stateright::{Checker, HasDiscoveries, Model, Property};

/// The first fault comes in one of these ticks after the standby starts, from its handshake until it is ready.
const FIRST_TICKS: [u64; 8] = [0, 3, 5, 7, 8, 9, 11, 16];
/// A later one comes at once, or on either side of the lease's end and of the wait for a silent peer.
const GAP_TICKS: [u64; 5] = [0, 2, 24, 32, 60];
const PROMISES: &str = "every promise holds";

struct Takeover {
    faults_max: usize,
    has_lease: bool,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct State {
    faults: Vec<Timed>,
    verdict: Verdict,
}

impl State {
    fn has(&self, mark: Mark) -> bool {
        self.verdict.marks.contains(&mark)
    }
}

impl Takeover {
    fn state(&self, faults: Vec<Timed>) -> State {
        State { verdict: play::play(self.has_lease, &faults), faults }
    }
}

impl Model for Takeover {
    type State = State;
    type Action = Timed;

    fn init_states(&self) -> Vec<State> {
        vec![self.state(Vec::new())]
    }

    fn actions(&self, state: &State, actions: &mut Vec<Timed>) {
        if state.faults.len() == self.faults_max {
            return;
        }
        let waits: &[u64] = if state.faults.is_empty() { &FIRST_TICKS } else { &GAP_TICKS };
        for fault in
            Fault::ALL.into_iter().filter(|&new| state.faults.iter().all(|old| old.fault != new))
        {
            actions.extend(waits.iter().map(|&after_ticks| Timed { after_ticks, fault }));
        }
    }

    fn next_state(&self, state: &State, fault: Timed) -> Option<State> {
        Some(self.state([&state.faults[..], &[fault]].concat()))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(PROMISES, |_, state: &State| state.verdict.broken.is_none()),
            Property::sometimes("taken over", |_, state: &State| state.has(Mark::TakenOver)),
            Property::sometimes("gone on alone", |_, state: &State| state.has(Mark::GoneOnAlone)),
            Property::sometimes("stale heir refused", |_, state: &State| {
                state.has(Mark::StaleHeirRefused)
            }),
            Property::sometimes("stood down", |_, state: &State| state.has(Mark::StoodDown)),
        ]
    }
}

fn check(model: Takeover) -> impl Checker<Takeover> {
    model.checker().finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join()
}

fn counterexample(checker: &impl Checker<Takeover>) -> Option<State> {
    Some(checker.discovery(PROMISES)?.last_state().clone())
}

/// `FAULTS` sets how many. Each one more takes some twenty times as long.
#[test]
fn with_a_lease_nothing_is_taken_back_under_any_schedule_of_a_few_faults() {
    let faults = std::env::var("FAULTS");
    let faults_max = faults.map_or(2, |text| text.parse().expect("FAULTS must be a whole number"));

    let checker = check(Takeover { faults_max, has_lease: true });

    assert_eq!(counterexample(&checker), None);
    checker.assert_properties();
    println!("{} schedules of up to {faults_max} faults", checker.unique_state_count());
}

#[test]
fn without_a_lease_the_check_finds_two_authorities() {
    let found = counterexample(&check(Takeover { faults_max: 1, has_lease: false })).unwrap();

    assert!(found.verdict.broken.as_ref().unwrap().contains("takes back nothing"), "{found:?}");
}
