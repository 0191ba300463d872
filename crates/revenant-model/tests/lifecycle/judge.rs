//! What must hold after every update. The judge knows the truth from the game's own notes, and
//! reads both ends only as a user would.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use revenant::{Authority, Change, Entity, Notice, Owner, Why, disagreement};

use crate::{
    game::{Contents, Stage, Witness, controlled, find, values},
    ownership::judge_frame,
    plots::Name,
};

pub(crate) const WINDOW_FRAMES: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Promise {
    HorizonStaysInTheWindow,
    CommittedFramesAreFinal,
    /// An input takes effect exactly if it arrives before its frame commits.
    InputsCountUntilTheHorizon,
    /// Exactly those alive at the horizon have slots, and no two the same.
    SlotsFollowCommittedLives,
    OnlyCommittedBirthsAreSeen,
    OnlyCommittedDeathsAreSeen,
    /// An entity has all its values, and each is one that the Authority gave to it.
    ValuesAreTheEntitysOwn,
    ValuesNeverGoBack,
    HiddenStaysHidden,
    RightPredictionsNeverFlicker,
    /// What an Owner controls is, all together, as one committed frame began: that of its horizon.
    GroupsAreWholeFrames,
    /// A group that arrives is used at once, whatever the stream still has of other entities.
    GroupsWaitForNothingUnrelated,
    /// A write counts only if its Owner owned the entity as that frame began.
    OnlyTheOwnerWrites,
    TheNewestWriteStands,
    WorldsAgreeAfterHealing,
}

/// A situation that some schedule must reach, or the check would prove little.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    DeathRevived,
    BirthUndone,
    InputTooLate,
    SlotReused,
    ReturnedToView,
    SeenWhileTentativelyDead,
    /// Its spawn has come without the datagram that has the values it died with.
    SeenAsLastCommitted,
    PredictedSpawnKept,
    PredictedSpawnCancelled,
    DatagramOvertookWelcome,
    DatagramOvertookSpawn,
    DatagramOutlivedItsSlot,
    DatagramRepeated,
    AcknowledgementOvertaken,
    GroupOvertookStream,
    EchoBecamePredicted,
    PredictedBecameEcho,
    /// A group of several datagrams is used after later ones were made.
    LargeGroupMended,
    WriterChanged,
    FormerOwnerWroteInVain,
    WriteUndoneByLateRequest,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Verdict {
    /// Each with how it was first broken.
    pub(crate) broken: BTreeMap<Promise, String>,
    pub(crate) marks: BTreeSet<Mark>,
}

/// What one Owner has shown so far.
#[derive(Default)]
pub(crate) struct Sight {
    /// For each Echo, how far each of its values has come among those that it has had.
    echoes: BTreeMap<Entity, [usize; 2]>,
    seen: BTreeSet<Entity>,
    mispredicted: BTreeSet<Entity>,
    controlled: BTreeMap<Entity, Contents>,
}

pub(crate) struct Judge {
    witness: Arc<Mutex<Witness>>,
    pub(crate) verdict: Verdict,
    /// The frame of the press, if it arrived in time.
    pub(crate) press: Option<u64>,
    pub(crate) may_leave_view: BTreeSet<Entity>,
    horizon: u64,
    /// Whose births have committed, and who of them is alive at the horizon.
    born: BTreeSet<Entity>,
    alive: Vec<Entity>,
}

impl Judge {
    pub(crate) fn new(witness: Arc<Mutex<Witness>>) -> Self {
        let (verdict, press, may_leave_view, horizon, born, alive) = Default::default();
        Self { witness, verdict, press, may_leave_view, horizon, born, alive }
    }

    pub(crate) fn require(&mut self, promise: Promise, holds: bool, how: impl FnOnce() -> String) {
        if !holds {
            self.verdict.broken.entry(promise).or_insert_with(how);
        }
    }

    pub(crate) fn mark(&mut self, mark: Mark, reached: bool) {
        self.verdict.marks.extend(reached.then_some(mark));
    }

    pub(crate) fn authority(&mut self, authority: &Authority<Stage>) {
        let witness = Arc::clone(&self.witness);
        let witness = &mut *witness.lock().unwrap();
        let (present, horizon) = (authority.present().number(), authority.horizon().number());
        let before = std::mem::replace(&mut self.horizon, horizon);
        let within = before <= horizon && (horizon..=horizon + WINDOW_FRAMES).contains(&present);
        self.require(Promise::HorizonStaysInTheWindow, within, || {
            format!("it went from {before} to {horizon} at {present}")
        });
        let earliest = witness.earliest.take().unwrap_or(present);
        self.require(Promise::CommittedFramesAreFinal, earliest >= before, || {
            format!("frame {earliest} ran with the horizon at {before}")
        });
        for frame in before..horizon {
            let (alive, pressed) = &witness.frames[frame as usize];
            self.born.extend(alive);
            self.alive.clone_from(alive);
            let right = *pressed == (self.press == Some(frame));
            self.require(Promise::InputsCountUntilTheHorizon, right, || {
                format!("frame {frame} committed with pressed = {pressed}")
            });
            judge_frame(witness.holdings[&frame.saturating_sub(1)], witness.holdings[&frame], self);
        }
        self.mark(Mark::WriteUndoneByLateRequest, witness.has_undone_a_write);

        let mut handles = BTreeSet::new();
        for &entity in witness.values.keys() {
            let (handle, due) = (authority.handle(entity), self.alive.contains(&entity));
            let right = handle.is_some() == due && handle.is_none_or(|h| handles.insert(h));
            self.require(Promise::SlotsFollowCommittedLives, right, || {
                format!("{entity} has {handle:?} at {present}")
            });
        }
        self.mark(Mark::SlotReused, authority.stats().slots_reused > 0);
        for notice in authority.notices() {
            self.mark(Mark::DeathRevived, matches!(notice, Notice::Revived { .. }));
            let lost = matches!(notice, Notice::Disconnected { .. } | Notice::Refused { .. });
            self.require(Promise::WorldsAgreeAfterHealing, !lost, || format!("{notice:?}"));
        }
    }

    pub(crate) fn owner(
        &mut self,
        authority: &Authority<Stage>,
        owner: &Owner<Stage>,
        sight: &mut Sight,
    ) {
        let witness = Arc::clone(&self.witness);
        let (witness, world) = (witness.lock().unwrap(), owner.world());
        let secret = find(world, Name::Secret);
        self.require(Promise::HiddenStaysHidden, secret.is_none(), || format!("{secret:?}"));
        for (entity, _) in sight.echoes.extract_if(.., |&entity, _| !world.is_alive(entity)) {
            let may_go = !self.alive.contains(&entity) || self.may_leave_view.contains(&entity);
            self.require(Promise::OnlyCommittedDeathsAreSeen, may_go, || format!("{entity} went"));
        }
        for entity in world.entities().filter(|&entity| !owner.is_predicted(entity)) {
            let born = self.born.contains(&entity);
            self.require(Promise::OnlyCommittedBirthsAreSeen, born, || format!("{entity} came"));
            let had = witness.values.get(&entity).map_or(&[][..], Vec::as_slice);
            if !sight.echoes.contains_key(&entity) {
                let dying = authority.tentative_deaths().any(|(_, dead)| dead == entity);
                self.mark(Mark::SeenWhileTentativelyDead, dying);
                let is_older = |value: &Option<u16>| value.as_ref() != had.last();
                let committed = dying && values(world, entity).iter().all(is_older);
                self.mark(Mark::SeenAsLastCommitted, committed);
                self.mark(Mark::ReturnedToView, !sight.seen.insert(entity));
            }
            let places = sight.echoes.entry(entity).or_default();
            for (place, value) in places.iter_mut().zip(values(world, entity)) {
                let how =
                    || format!("{entity} has {value:?} of {had:?} at {}", authority.present());
                let own = value.is_some_and(|value| had.contains(&value));
                let further = had[*place..].iter().position(|&had| Some(had) == value);
                self.require(Promise::ValuesAreTheEntitysOwn, own, how);
                self.require(Promise::ValuesNeverGoBack, !own || further.is_some(), how);
                *place += further.unwrap_or(0);
            }
        }
        for change in owner.changes() {
            if let Change::Vanished(entity, Why::Mispredicted) = change {
                sight.mispredicted.insert(entity);
            }
        }
    }

    /// Judges the pilot, once it has had a group.
    pub(crate) fn group(
        &mut self,
        authority: &Authority<Stage>,
        owner: &Owner<Stage>,
        sight: &mut Sight,
    ) {
        let horizon = owner.horizon().number() as usize;
        let mut held = controlled(owner.world());
        held.retain(|&entity, _| owner.is_predicted(entity));
        let committed = self.witness.lock().unwrap().controlled[horizon - 1].clone();
        self.require(Promise::GroupsAreWholeFrames, held == committed, || {
            format!("at {horizon} it has {held:?}, and not {committed:?}")
        });

        let has_cargo =
            |all: &BTreeMap<_, Contents>| all.values().any(|(_, cargo)| cargo.is_some());
        let is_late = authority.horizon().number() > self.first_cargo_frame() + 2;
        self.mark(
            Mark::LargeGroupMended,
            has_cargo(&held) && !has_cargo(&sight.controlled) && is_late,
        );
        let gained = held.keys().any(|entity| sight.seen.contains(entity));
        self.mark(Mark::EchoBecamePredicted, gained);
        let lost = |entity: &Entity| !held.contains_key(entity) && owner.world().is_alive(*entity);
        self.mark(Mark::PredictedBecameEcho, sight.controlled.keys().any(lost));
        sight.controlled = held;
    }

    fn first_cargo_frame(&self) -> u64 {
        let frames = &self.witness.lock().unwrap().controlled;
        frames.iter().take_while(|all| all.values().all(|(_, cargo)| cargo.is_none())).count()
            as u64
    }

    pub(crate) fn at_rest(
        &mut self,
        authority: &Authority<Stage>,
        owner: &Owner<Stage>,
        sight: &Sight,
    ) {
        let difference = disagreement(authority, owner);
        self.require(Promise::WorldsAgreeAfterHealing, difference.is_none(), || {
            format!("{difference:?}")
        });
        let flickered = sight.mispredicted.intersection(&self.born).next().copied();
        self.require(Promise::RightPredictionsNeverFlicker, flickered.is_none(), || {
            format!("{flickered:?} was called mispredicted, and was born")
        });
        let names = |values: &Vec<u16>| values.iter().any(|v| v / 100 != values[0] / 100);
        // A replay has given an id to another birth.
        let reborn = self.witness.lock().unwrap().values.values().any(names);
        self.mark(Mark::BirthUndone, reborn);
        let (spawns, kept) = (owner.stats().predicted_spawns, owner.stats().predicted_spawns_kept);
        self.mark(Mark::PredictedSpawnKept, kept > 0);
        self.mark(Mark::PredictedSpawnCancelled, kept < spawns);
    }
}
