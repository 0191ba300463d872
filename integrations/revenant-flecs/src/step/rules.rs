//! Which pipelines are the step, and which commands their systems read.

use std::{any::Any, fmt};

use flecs_ecs::prelude::*;
use revenant::{Net, OwnerId, Step};

use crate::{Error, FlecsGame, kind::name};

/// Takes a frame's commands of one type, as a `Vec<(OwnerId, C)>`.
type ReadCommands<I> = fn(&Step<'_, FlecsGame<I>>) -> Box<dyn Any>;

/// The pipelines that are a game's step. `I` is what a player sends each frame.
pub struct Rules<I: Net + Default + Clone = ()> {
    pub(super) pipeline: Entity,
    pub(super) authority_pipeline: Option<Entity>,
    pub(super) commands: Vec<ReadCommands<I>>,
}

impl<I: Net + Default + Clone> Rules<I> {
    /// Has `pipeline` run in each frame on both sides, as [`Game::step`](revenant::Game::step) would.
    pub fn new(pipeline: impl Into<Entity>) -> Self {
        Self { pipeline: pipeline.into(), authority_pipeline: None, commands: Vec::new() }
    }

    /// Has `pipeline` run after the other on the server alone, as
    /// [`Game::authority_step`](revenant::Game::authority_step) would.
    #[must_use]
    pub fn authority_pipeline(self, pipeline: impl Into<Entity>) -> Self {
        Self { authority_pipeline: Some(pipeline.into()), ..self }
    }

    /// Lets systems read the [commands](crate::FlecsStep::commands) of a type that the game has
    /// [registered](FlecsGame::with).
    #[must_use]
    pub fn command<C: Net>(mut self) -> Self {
        self.commands.push(|step| Box::new(Vec::<(OwnerId, C)>::from_iter(step.commands())));
        self
    }

    /// flecs would follow a null pointer to run anything else.
    pub(super) fn check(&self, world: &World) -> Result<(), Error> {
        for pipeline in self.authority_pipeline.into_iter().chain([self.pipeline]) {
            if *pipeline == 0 || !world.is_alive(pipeline) {
                return Err(Error::NotAPipeline(crate::from_flecs(pipeline).to_string()));
            }
            let pipeline = world.entity_from_id(pipeline);
            if !pipeline.has(flecs::pipeline::Pipeline::ID) {
                return Err(Error::NotAPipeline(name(pipeline)));
            }
        }
        Ok(())
    }
}

impl<I: Net + Default + Clone> fmt::Debug for Rules<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules")
            .field("pipeline", &self.pipeline)
            .field("authority_pipeline", &self.authority_pipeline)
            .finish_non_exhaustive()
    }
}
