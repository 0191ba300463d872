//! What a mover's state is sent as.

use revenant::Component;
use workload::{STEPS_PER_METRE, State};

pub trait Pose: Component + Copy {
    fn of(state: &State) -> Self;
    fn position(&self) -> [f32; 3];
    fn heading(&self) -> u16;
}

/// Four lanes.
#[derive(Component, Clone, Copy)]
#[net(frequent)]
pub struct Narrow {
    #[net(precision = 1.0 / STEPS_PER_METRE, lerp)]
    position: [f32; 3],
    #[net(bits = 10)]
    heading: u16,
}

impl Pose for Narrow {
    fn of(state: &State) -> Self {
        Self { position: state.position, heading: state.heading }
    }

    fn position(&self) -> [f32; 3] {
        self.position
    }

    fn heading(&self) -> u16 {
        self.heading
    }
}

/// Ten lanes, of which three never change.
#[derive(Component, Clone, Copy)]
#[net(frequent)]
pub struct Wide {
    narrow: Narrow,
    #[net(precision = 1.0 / 64.0)]
    velocity: [f32; 3],
    #[net(precision = 1.0 / 256.0)]
    scale: [f32; 3],
}

impl Pose for Wide {
    fn of(state: &State) -> Self {
        Self { narrow: Narrow::of(state), velocity: state.velocity, scale: [1.0; 3] }
    }

    fn position(&self) -> [f32; 3] {
        self.narrow.position
    }

    fn heading(&self) -> u16 {
        self.narrow.heading
    }
}
