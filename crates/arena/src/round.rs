//! The state of the match, which is a Construct.

use revenant::{Component, Entity, Frame, Net, Step, World};

use crate::{Arena, Player, Score};

const LEADERS_MAX: usize = 5;
/// The arena grows so that each player has this many square metres.
const AREA_PER_PLAYER: f32 = 512.0;
const PLAYERS_MIN: usize = 8;

/// The state of the match.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Round {
    /// The first frame in which nothing moves. Owners know it ahead, so they predict the stop.
    pub ends: Option<Frame>,
    /// How far the walls are from the middle. They move out as players join, and never back.
    pub reach: f32,
    /// The best scores, highest first.
    #[net(max = LEADERS_MAX)]
    pub leaders: Vec<Standing>,
}

/// A line of the leader board.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    /// The [`Player`].
    pub player: Entity,
    /// Its score.
    pub score: u32,
}

impl Round {
    /// The round, which an Authority has from its first frame and an Owner once it has loaded.
    pub fn of(world: &World) -> Option<&Self> {
        world.constructs::<Self>().next().map(|(_, round)| round)
    }

    /// Ends the round at `frame`, from outside `step`. Returns whether there is a round yet.
    pub fn end_at(world: &mut World, frame: Frame) -> bool {
        let construct = world.constructs::<Self>().next().map(|(construct, _)| construct);
        let round = construct.and_then(|construct| world.resolve_mut(construct));
        round.map(|round| round.ends = Some(frame)).is_some()
    }

    /// Whether everything stands still in this frame.
    pub fn is_over(&self, frame: Frame) -> bool {
        self.ends.is_some_and(|ends| frame >= ends)
    }
}

/// The arena's reach, unless the round has yet to start or is over.
pub(crate) fn reach_in_play(world: &World, step: &Step<'_, Arena>) -> Option<f32> {
    Round::of(world).filter(|round| !round.is_over(step.frame())).map(|round| round.reach)
}

/// How many players an arena of this reach is meant for.
pub(crate) fn places(reach: f32) -> usize {
    (4.0 * reach * reach / AREA_PER_PLAYER).round() as usize
}

/// Starts the round, and keeps its size and its leaders up to date.
pub(crate) fn keep(world: &mut World, ends: Option<Frame>) {
    let players = world.read::<(&Player, &Score)>();
    let mut leaders: Vec<Standing> =
        players.map(|(player, (_, score))| Standing { player, score: score.0 }).collect();
    let places = leaders.len().max(1).next_multiple_of(PLAYERS_MIN);
    let reach = (places as f32 * AREA_PER_PLAYER).sqrt() / 2.0;
    leaders.sort_by_key(|standing| std::cmp::Reverse(standing.score));
    leaders.truncate(LEADERS_MAX);

    let Some((construct, before)) = world.constructs::<Round>().next() else {
        _ = world.create(Round { ends, reach, leaders });
        return;
    };
    let after = Round { ends: before.ends, reach: reach.max(before.reach), leaders };
    // Asking to write marks a value as changed, so compare first.
    if after != *before
        && let Some(round) = world.resolve_mut(construct)
    {
        *round = after;
    }
}
