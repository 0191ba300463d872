//! What an Owner had on its screen: who predicts what, and values at a view time.

use std::borrow::Borrow;

use crate::{
    id::{Entity, Epoch, Frame, OwnerId, Seat},
    schema::Component,
    world::{
        ControlledBy, Drawable, EchoValues, Moment, OwnedBy, PredictedBy, PredictedByAll, Stored,
        Viewer, World,
    },
};

/// How far an Owner's view trailed the frame before its input's, in 64ths of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lag(pub(crate) u16);

impl Lag {
    const STEPS: f64 = 64.0;
    /// The most that a view time is changed by being sent, in frames.
    pub(crate) const ROUNDING_MAX: f64 = 0.5 / Self::STEPS;

    pub(crate) fn of_frames(frames: f64) -> Self {
        Self((frames * Self::STEPS).round() as u16)
    }

    /// The view time of an input for `frame`. A whole number is the state after that frame.
    pub(crate) fn view_time(self, frame: Frame) -> f64 {
        (frame.number() as f64 - 1.0 - f64::from(self.0) / Self::STEPS).max(0.0)
    }
}

/// By which rules an Owner draws its Echoes, and `step.seen` answers for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ViewRules {
    /// Those of protocol 1, and of recordings of format 1: each component is read between two
    /// neighbouring frames, with no delay, cut or attachment.
    FirstRelease,
    /// Those of `world/picture/`.
    OneInstant,
}

/// The screen of one Owner, as `step` may know it.
pub(super) struct Screen<'a> {
    pub(super) echoes: EchoValues<'a>,
    pub(super) owner: OwnerId,
    /// Gives the view time. A frame depends on that only if it is asked for.
    pub(super) view_time: &'a dyn Fn() -> f64,
}

impl Viewer for Screen<'_> {
    fn moment(&self, entity: Entity) -> Option<Moment> {
        let EchoValues { world, past, .. } = self.echoes;
        if !world.lives.is_alive(entity) {
            return None;
        }
        if world.is_predicted_by(entity, self.owner) {
            return Some(Moment::Present);
        }
        let view_time = (self.view_time)();
        let is_echo =
            |parent: Entity| world.is_alive(parent) && !world.is_predicted_by(parent, self.owner);
        let time = view_time - self.echoes.declared_delay(entity, view_time, is_echo);
        (past.clamp_to_known(entity, time) <= time).then_some(Moment::Echo(time))
    }
}

/// The one Owner who predicts an entity as its own: its controller, else its owner, else its spawner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pilot {
    Controller(OwnerId),
    Owner(OwnerId),
    /// Whoever has the seat whose range the id is from.
    Spawner(Seat),
}

impl Pilot {
    pub(crate) fn seat(self) -> Seat {
        match self {
            Self::Controller(owner) | Self::Owner(owner) => Seat::of(owner),
            Self::Spawner(seat) => seat,
        }
    }

    pub(crate) fn is(self, owner: OwnerId) -> bool {
        match self {
            Self::Controller(pilot) | Self::Owner(pilot) => pilot == owner,
            Self::Spawner(seat) => seat == Seat::of(owner),
        }
    }
}

impl World {
    /// The value of `T` at an index, now or as `at` began, whether or not its entity is alive.
    pub(crate) fn value_at<T: Component>(&self, index: u32, at: Option<Epoch>) -> Option<&T> {
        self.column::<T>()?.get_maybe_at(index, at)
    }

    /// Who predicts an entity as its own, now or as `at` began.
    pub(crate) fn pilot_of(&self, index: u32, at: Option<Epoch>) -> Option<Pilot> {
        if let Some(&ControlledBy(owner)) = self.value_at(index, at) {
            return Some(Pilot::Controller(owner));
        }
        if let Some(&OwnedBy(owner)) = self.value_at(index, at) {
            return Some(Pilot::Owner(owner));
        }
        let spawner = self.layout()?.seat_of(index)?;
        self.value_at::<PredictedBy>(index, at).is_none().then_some(Pilot::Spawner(spawner))
    }

    /// The Owners that an entity names as predicting it, of whom one may be its pilot.
    pub(crate) fn named_predictors(
        &self,
        index: u32,
        at: Option<Epoch>,
    ) -> impl Iterator<Item = OwnerId> {
        let listed = self.value_at::<PredictedBy>(index, at).into_iter().flat_map(|by| &by.0);
        listed.copied().chain(self.value_at::<OwnedBy>(index, at).map(|by| by.0))
    }

    pub(super) fn is_predicted_by(&self, entity: Entity, owner: OwnerId) -> bool {
        let index = entity.index();
        // An Owner is not sent the lists, and knows what has come of them for itself.
        if self.is_an_owners() && self.column_of::<PredictedBy>().is_some() {
            return self.is_predicted_index(index);
        }
        self.has::<PredictedByAll>(entity)
            || self.pilot_of(index, None).is_some_and(|pilot| pilot.is(owner))
            || self.named_predictors(index, None).any(|named| named == owner)
    }

    /// A living entity's value as an Owner saw it, by [`ViewRules::FirstRelease`].
    pub(super) fn seen_at_first<D: Drawable>(
        &self,
        codec: &D,
        entity: Entity,
        owner: OwnerId,
        view_time: impl FnOnce() -> f64,
    ) -> Option<D::Value> {
        if self.is_predicted_by(entity, owner) {
            return D::Value::copied(codec.in_world(self, entity.index(), None)?.borrow());
        }
        let time = view_time();
        let frame = Frame::new(time as u64);
        let amount = time.fract() as f32;
        let after = |frame: Frame| {
            let epoch = Epoch::outside(frame + 1);
            self.lives.life_at(entity, epoch).and(codec.in_world(self, entity.index(), Some(epoch)))
        };
        let from = after(frame)?;
        let mut value = D::Value::copied(from.borrow())?;
        if amount > 0.0
            && let Some(to) = after(frame + 1)
        {
            codec.nudge(&mut value, from.borrow(), to.borrow(), amount);
        }
        Some(value)
    }
}
