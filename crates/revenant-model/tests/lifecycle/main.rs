//! Checks the lifecycle on the real Authority and Owner, under every schedule of a few faults.
//!
//! Neither can be cloned, so a state is a plot and the faults chosen so far, and it is judged by
//! playing the match from its start until the network has healed. Nothing short of that history
//! tells all that the two hold, so no two states are merged. None is met twice either, since a
//! further fault is only ever put on a later packet.
//!
//! Each of the judge's properties must hold in every match, and each of its rare situations must occur in some. A
//! failure names the property, the plot and the faults.

mod game;
mod judge;
mod link;
mod ownership;
mod play;
mod plots;

use std::hash::{Hash, Hasher};

use judge::{Mark, Promise, Verdict};
use link::Choice;
use plots::PLOTS;
use stateright::{Checker, HasDiscoveries, Model, Property};

struct Lifecycle {
    faults_max: usize,
}

#[derive(Clone, Debug)]
struct State {
    plot: usize,
    faults: Vec<Choice>,
    /// These follow from the two above.
    further: Vec<Choice>,
    verdict: Verdict,
}

impl PartialEq for State {
    fn eq(&self, other: &Self) -> bool {
        (self.plot, &self.faults) == (other.plot, &other.faults)
    }
}

impl Hash for State {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.plot, &self.faults).hash(hasher);
    }
}

impl Lifecycle {
    fn state(&self, plot: usize, faults: Vec<Choice>) -> State {
        let (verdict, further) = play::play(&PLOTS[plot], &faults);
        let further = if faults.len() < self.faults_max { further } else { Vec::new() };
        State { plot, faults, further, verdict }
    }
}

macro_rules! properties {
    (always [$($promise:ident),*] sometimes [$($mark:ident),*]) => {
        vec![
            $(Property::always(stringify!($promise), |_, state: &State| {
                !state.verdict.broken.contains_key(&Promise::$promise)
            }),)*
            $(Property::sometimes(stringify!($mark), |_, state: &State| {
                state.verdict.marks.contains(&Mark::$mark)
            }),)*
        ]
    };
}

impl Model for Lifecycle {
    type State = State;
    type Action = Choice;

    fn init_states(&self) -> Vec<State> {
        (0..PLOTS.len()).map(|plot| self.state(plot, Vec::new())).collect()
    }

    fn actions(&self, state: &State, actions: &mut Vec<Choice>) {
        actions.extend(&state.further);
    }

    fn next_state(&self, state: &State, fault: Choice) -> Option<State> {
        Some(self.state(state.plot, [&state.faults[..], &[fault]].concat()))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        properties! {
            always [
                HorizonStaysInTheWindow, CommittedFramesAreFinal, InputsCountUntilTheHorizon,
                SlotsFollowCommittedLives, OnlyCommittedBirthsAreSeen, OnlyCommittedDeathsAreSeen,
                ValuesAreTheEntitysOwn, ValuesNeverGoBack, HiddenStaysHidden,
                RightPredictionsNeverFlicker, GroupsAreWholeFrames, GroupsWaitForNothingUnrelated,
                OnlyTheOwnerWrites, TheNewestWriteStands, WorldsAgreeAfterHealing
            ]
            sometimes [
                DeathRevived, BirthUndone, InputTooLate, SlotReused, ReturnedToView,
                SeenWhileTentativelyDead, SeenAsLastCommitted,
                PredictedSpawnKept, PredictedSpawnCancelled,
                DatagramOvertookWelcome, DatagramOvertookSpawn, DatagramOutlivedItsSlot,
                DatagramRepeated, AcknowledgementOvertaken,
                GroupOvertookStream, EchoBecamePredicted, PredictedBecameEcho, LargeGroupMended,
                WriterChanged, FormerOwnerWroteInVain, WriteUndoneByLateRequest
            ]
        }
    }
}

fn check(faults_max: usize) {
    let checker = Lifecycle { faults_max }.checker().finish_when(HasDiscoveries::AnyFailures);
    let checker = checker.spawn_dfs().join();
    for path in checker.discoveries().into_values() {
        let State { plot, faults, verdict, .. } = path.last_state();
        assert!(
            verdict.broken.is_empty(),
            "{:?} in {:?} with {faults:?}",
            verdict.broken,
            PLOTS[*plot].name
        );
    }
    checker.assert_properties();
    println!("{} schedules of up to {faults_max} faults", checker.unique_state_count());
}

/// `FAULTS` sets how many. Each one more takes some twenty times as long.
#[test]
fn the_lifecycle_holds_under_every_schedule_of_a_few_faults() {
    let faults = std::env::var("FAULTS");
    check(faults.map_or(2, |text| text.parse().expect("FAULTS must be a whole number")));
}
