//! The Authority's own commands for one frame.

use crate::{
    id::Entity,
    world::{Births, DroppedCall, OutsideCall, Payload, World},
};

/// The most commands that the Authority gives for one frame.
pub(crate) const AUTHORITY_COMMANDS_MAX: usize = 4096;
/// The most bytes in one of them.
pub(crate) const AUTHORITY_COMMAND_BYTES_MAX: usize = 64 << 10;

#[derive(Default)]
pub(super) struct AuthorityCommands {
    /// In order, with references to the births that they were given for.
    given: Vec<Payload>,
    /// As the frame's last run saw them, with none for each entity that was not alive.
    applied: Vec<Payload>,
    /// The entities for which it saw none.
    missed: Vec<Entity>,
}

impl AuthorityCommands {
    pub(super) fn len(&self) -> usize {
        self.given.len()
    }

    pub(super) fn push(&mut self, command: Payload) {
        self.given.push(command);
    }

    /// Moves each reference to the id that its birth has in the replay that is running.
    pub(super) fn follow(&mut self, births: &Births) {
        for command in &mut self.given {
            command.value.replace_references(|target| births.follow(target));
        }
    }

    /// Readies the commands for a run of their frame.
    pub(super) fn apply(&mut self, world: &World) {
        self.missed.clear();
        self.applied.clone_from(&self.given);
        for command in &mut self.applied {
            command.value.mask(|target| {
                let is_alive = world.lives.is_alive(target);
                if !is_alive {
                    self.missed.push(target);
                }
                is_alive
            });
        }
    }

    pub(super) fn applied(&self) -> &[Payload] {
        &self.applied
    }

    pub(super) fn dropped(&self) -> impl Iterator<Item = DroppedCall> {
        let call = OutsideCall::CommandReference;
        self.missed.iter().map(move |&entity| DroppedCall { entity, call })
    }

    pub(super) fn clear(&mut self) {
        self.given.clear();
        self.applied.clear();
        self.missed.clear();
    }
}
