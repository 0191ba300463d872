//! One Owner who watches a stage.

use std::time::Duration;

use revenant::*;
use revenant_sim::{Conditions, Match, Player};

use crate::game::*;

pub(crate) const SEND_RATES: [u32; 3] = [10, 20, 60];

pub(crate) fn at_100_ms() -> Conditions {
    Conditions::default().rtt(Duration::from_millis(100))
}

pub(crate) struct Rig {
    pub(crate) game: Match<Stage>,
    pub(crate) player: Player,
}

impl Rig {
    pub(crate) fn new(send_rate: u32) -> Self {
        Self::with(Settings::default().send_rate(send_rate), at_100_ms(), 60)
    }

    pub(crate) fn with(settings: Settings, conditions: Conditions, screen_rate: u32) -> Self {
        let mut game = Match::new(Stage::default(), settings, 7);
        game.set_tick_time(Duration::from_secs(1) / screen_rate);
        let player = game.join(conditions);
        game.run(2 * u64::from(screen_rate));
        Self { game, player }
    }

    pub(crate) fn world(&mut self) -> &mut World {
        self.game.authority_mut().world_mut()
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world().spawn(bundle).unwrap()
    }

    /// Spawns an entity, and runs until it has long been shown.
    pub(crate) fn show(&mut self, bundle: impl Bundle) -> Entity {
        let entity = self.spawn(bundle);
        self.game.run(90);
        entity
    }

    pub(crate) fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world().insert(entity, bundle).unwrap();
    }

    pub(crate) fn owner(&self) -> &Owner<Stage> {
        self.game.owner(self.player)
    }

    /// What `look` finds in each of the next pictures.
    pub(crate) fn film<T>(&mut self, pictures: u32, mut look: impl FnMut(View<'_>) -> T) -> Vec<T> {
        let picture = |_| {
            self.game.tick();
            look(self.owner().view())
        };
        (0..pictures).map(picture).collect()
    }

    /// Where an entity is drawn in each of the next pictures.
    pub(crate) fn follow(&mut self, pictures: u32, entity: Entity) -> Vec<f32> {
        self.film(pictures, |view| place(view, entity).unwrap())
    }
}

/// Whichever position an entity is drawn with.
pub(crate) fn place(view: View<'_>, entity: Entity) -> Option<f32> {
    let lazy = view.get::<LazyPosition>(entity).map(|place| place.0);
    view.get::<Position>(entity).map(|place| place.0).or(lazy)
}

/// The shortest step from one place to the next, and the longest.
pub(crate) fn steps(places: &[f32]) -> (f32, f32) {
    let steps = places.windows(2).map(|pair| pair[1] - pair[0]);
    steps.fold((f32::MAX, f32::MIN), |(least, most), step| (least.min(step), most.max(step)))
}

/// Asserts that each step is within a share of `speed`.
#[track_caller]
pub(crate) fn assert_even(places: &[f32], speed: f32, share: f32) {
    let (least, most) = steps(places);
    let is_even = least >= speed * (1.0 - share) && most <= speed * (1.0 + share);
    assert!(is_even, "steps are from {least} to {most}, for a speed of {speed}");
}
