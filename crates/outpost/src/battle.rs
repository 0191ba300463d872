//! The match as a whole: its first frame, its score and its end.

use revenant::{Component, Construct, Entity, Frame, Step, World};

use crate::{Outpost, Team, cars, gates, loot};

/// The state of the match. There is one, as a Construct.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Battle {
    /// How many soldiers each [`Team`] has lost.
    pub losses: [u32; 2],
    /// The frame from which everything stands still, if one has been set.
    pub ends: Option<Frame>,
}

impl Battle {
    /// The battle, once it has begun.
    pub fn of(world: &World) -> Option<Self> {
        world.constructs::<Self>().next().map(|(_, battle)| *battle)
    }

    fn of_mut(world: &mut World) -> Option<&mut Self> {
        let (battle, _): (Construct<Self>, _) = world.constructs().next()?;
        world.resolve_mut(battle)
    }

    /// Ends the battle with a frame, unless it ends sooner already. Returns whether that changed anything.
    pub fn end_at(world: &mut World, frame: Frame) -> bool {
        let Some(battle) = Self::of_mut(world) else { return false };
        let is_sooner = battle.ends.is_none_or(|ends| frame < ends);
        if is_sooner {
            battle.ends = Some(frame);
        }
        is_sooner
    }

    pub(crate) fn is_raging(world: &World, frame: Frame) -> bool {
        Self::of(world).is_some_and(|battle| battle.ends.is_none_or(|ends| frame < ends))
    }

    pub(crate) fn count_loss(world: &mut World, team: Team) {
        if let Some(battle) = Self::of_mut(world) {
            battle.losses[team as usize] += 1;
        }
    }
}

/// Builds the field in the first frame.
pub(crate) fn begin(world: &mut World, step: &Step<'_, Outpost>, piles_of_loot: u32) {
    if Battle::of(world).is_some() {
        return;
    }
    world.create(Battle::default()).ok();
    gates::build(world);
    for team in Team::ALL {
        cars::park(world, team);
    }
    loot::scatter(world, &mut step.random(Entity::NONE), piles_of_loot);
}
