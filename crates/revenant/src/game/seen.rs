//! What an Owner had on its screen: who predicts what, and values at a view time.

use crate::{
    bits::Quad,
    id::{Entity, Epoch, Frame, OwnerId, Seat},
    schema::{Component, Hints},
    world::{ColumnId, ControlledBy, PredictedByAll, World, dequantise},
};

/// How far an Owner's view trailed the frame before its input's, in 64ths of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lag(pub(crate) u16);

impl Lag {
    const STEPS: f64 = 64.0;

    pub(crate) fn of_frames(frames: f64) -> Self {
        Self((frames * Self::STEPS).round() as u16)
    }

    /// The view time of an input for `frame`. A whole number is the state after that frame.
    pub(crate) fn view_time(self, frame: Frame) -> f64 {
        (frame.number() as f64 - 1.0 - f64::from(self.0) / Self::STEPS).max(0.0)
    }
}

/// Two received values, and how far a time lies from the first towards the second.
pub(crate) struct Sample<'a> {
    pub(crate) from: &'a [Quad],
    pub(crate) to: &'a [Quad],
    pub(crate) amount: f32,
}

impl Sample<'_> {
    pub(crate) fn value<T: Component>(&self) -> Option<T> {
        let from: T = dequantise(self.from)?;
        let to: T = dequantise(self.to)?;
        // Past the second value, the fields that do not interpolate have reached it too.
        let (mut value, amount) = match self.amount {
            1.0.. => (to.duplicate()?, self.amount - 1.0),
            _ => (from.duplicate()?, self.amount),
        };
        value.nudge(Hints::NONE, &from, &to, amount);
        Some(value)
    }
}

/// An Owner's record of the values it has received.
pub(crate) trait ReceivedValues {
    /// Whether an Echo is still to appear at a view time.
    fn is_to_come(&self, entity: Entity, time: f64) -> bool;
    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>>;
}

/// The one Owner who predicts an entity as its own: its controller, or else its spawner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pilot {
    Controller(OwnerId),
    /// Whoever has the seat whose range the id is from.
    Spawner(Seat),
}

impl Pilot {
    pub(crate) fn seat(self) -> Seat {
        match self {
            Self::Controller(owner) => Seat::of(owner),
            Self::Spawner(seat) => seat,
        }
    }

    pub(crate) fn is(self, owner: OwnerId) -> bool {
        match self {
            Self::Controller(controller) => controller == owner,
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
        match self.value_at::<ControlledBy>(index, at) {
            Some(&ControlledBy(owner)) => Some(Pilot::Controller(owner)),
            None => self.layout()?.seat_of(index).map(Pilot::Spawner),
        }
    }

    pub(super) fn is_predicted_by(&self, entity: Entity, owner: OwnerId) -> bool {
        self.has::<PredictedByAll>(entity)
            || self.pilot_of(entity.index(), None).is_some_and(|pilot| pilot.is(owner))
    }

    /// A living entity's value at a time that history still holds, interpolated.
    pub(super) fn value_in_history<T: Component>(&self, entity: Entity, time: f64) -> Option<T> {
        let frame = Frame::new(time as u64);
        let amount = time.fract() as f32;
        let after = |frame: Frame| {
            let epoch = Epoch::outside(frame + 1);
            self.lives.life_at(entity, epoch).and(self.value_at::<T>(entity.index(), Some(epoch)))
        };
        let from = after(frame)?;
        let mut value = from.duplicate()?;
        if amount > 0.0
            && let Some(to) = after(frame + 1)
        {
            value.nudge(Hints::NONE, from, to, amount);
        }
        Some(value)
    }
}
