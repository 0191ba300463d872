//! The call with which a server loop changes the match in a way that a replay runs again.

use std::any::type_name;

use super::Authority;
use crate::{
    error::Error,
    game::Game,
    schema::{Net, RuntimeType},
    timeline::{AUTHORITY_COMMAND_BYTES_MAX, AUTHORITY_COMMANDS_MAX},
    world::{Payload, PayloadClass, WorldError},
};

impl<G: Game> Authority<G> {
    /// Gives a command for the next frame, which reads it from
    /// [`Step::authority_commands`](crate::Step::authority_commands).
    ///
    /// A replay runs a command again, on the world as the late input has left it. A write through
    /// [`world_mut`](Self::world_mut) is only repeated, and covers up what that input did to the
    /// component. So use a command for whatever builds on the present value, such as adding gold.
    ///
    /// A frame takes 4,096 commands of up to 64 KiB each. A reference in one must be none, or name
    /// an entity that is alive or may yet live again.
    ///
    /// ```
    /// # use revenant::{transport::Memory, *};
    /// # #[derive(Component, Clone)] struct Purse(u32);
    /// #[derive(Net)]
    /// struct AddGold(Entity, u32);
    ///
    /// # struct Market;
    /// impl Game for Market {
    /// #   type Input = ();
    /// #   fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    ///     fn register(world: &mut World) -> Result<(), WorldError> {
    ///         world.component::<Purse>();
    ///         world.authority_command::<AddGold>()
    ///     }
    ///
    ///     fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
    ///         for AddGold(to, gold) in step.authority_commands() {
    ///             if let Some(purse) = world.get_mut::<Purse>(to) {
    ///                 purse.0 += gold;
    ///             }
    ///         }
    ///     }
    /// }
    ///
    /// let mut authority = Authority::new(Market, Settings::default())?;
    /// let trader = authority.world_mut().spawn(Purse(5))?;
    /// authority.command(&AddGold(trader, 10))?;
    /// authority.update(std::time::Duration::ZERO, &mut Memory::new())?;
    /// assert_eq!(authority.world().get::<Purse>(trader).map(|purse| purse.0), Some(15));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn command<C: Net>(&mut self, command: &C) -> Result<(), Error> {
        let payload =
            self.world().registry.encode_payload(PayloadClass::AuthorityCommand, command)?;
        self.put_command(type_name::<C>(), payload)
    }

    /// The same for a [packed](RuntimeType) value.
    pub fn command_packed(&mut self, described: &RuntimeType, command: &[u8]) -> Result<(), Error> {
        let registry = &self.world().registry;
        let payload =
            registry.encode_packed_payload(PayloadClass::AuthorityCommand, described, command)?;
        self.put_command(described.name(), payload)
    }

    fn put_command(&mut self, name: &'static str, payload: Payload) -> Result<(), Error> {
        let timeline = self.parts.simulation.timeline();
        let world = &timeline.world;
        Error::check_size(name, payload.value.bytes.len(), AUTHORITY_COMMAND_BYTES_MAX)?;
        // Such an id binds to no birth, and a replay could give it to any.
        let unheld =
            payload.value.targets().find(|&target| world.lives.held_life(target).is_none());
        if let Some(target) = unheld {
            return Err(WorldError::NoSuchEntity(target).into());
        }
        if timeline.authority_commands_waiting() >= AUTHORITY_COMMANDS_MAX {
            return Err(Error::TooManyCommands { count_max: AUTHORITY_COMMANDS_MAX });
        }
        self.parts.simulation.put_authority_command(payload);
        Ok(())
    }
}
