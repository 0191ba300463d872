//! avian's two clocks, in the form that is rolled back and saved.

use std::time::Duration;

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Net;
use revenant_bevy::ReplicationAppExt;

use super::avian;

pub(crate) fn list(app: &mut App) {
    app.save_resource_as::<Time<Physics>, PhysicsClock>();
    app.save_resource_as::<Time<Substeps>, SubstepClock>();
}

/// What any of Bevy's clocks holds, in nanoseconds.
#[derive(Net, Clone, Copy)]
struct Reading {
    elapsed: u64,
    delta: u64,
    wrap_period: u64,
}

impl Reading {
    fn of<T: Default>(time: &Time<T>) -> Self {
        let nanos = |time: Duration| u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        Self {
            elapsed: nanos(time.elapsed()),
            delta: nanos(time.delta()),
            wrap_period: nanos(time.wrap_period()),
        }
    }

    fn to_time<T: Default>(self) -> Time<T> {
        let mut time: Time<T> = Time::default();
        time.set_wrap_period(Duration::from_nanos(self.wrap_period.max(1)));
        time.advance_by(Duration::from_nanos(self.elapsed.saturating_sub(self.delta)));
        time.advance_by(Duration::from_nanos(self.delta));
        time
    }
}

#[derive(Net, Clone)]
#[net(name = "avian::PhysicsClock")]
struct PhysicsClock {
    reading: Reading,
    speed: f64,
    is_paused: bool,
}

impl From<&Time<Physics>> for PhysicsClock {
    fn from(time: &Time<Physics>) -> Self {
        Self {
            reading: Reading::of(time),
            speed: time.relative_speed_f64(),
            is_paused: time.is_paused(),
        }
    }
}

impl From<PhysicsClock> for Time<Physics> {
    fn from(clock: PhysicsClock) -> Self {
        let mut time: Self = clock.reading.to_time();
        // avian asserts this.
        if clock.speed.is_finite() && clock.speed >= 0.0 {
            time.set_relative_speed_f64(clock.speed);
        }
        if clock.is_paused {
            time.pause();
        }
        time
    }
}

#[derive(Net, Clone)]
#[net(name = "avian::SubstepClock")]
struct SubstepClock(Reading);

impl From<&Time<Substeps>> for SubstepClock {
    fn from(time: &Time<Substeps>) -> Self {
        Self(Reading::of(time))
    }
}

impl From<SubstepClock> for Time<Substeps> {
    fn from(clock: SubstepClock) -> Self {
        clock.0.to_time()
    }
}
