//! One Owner's commands, put back in the order in which they were given.

use std::collections::BTreeMap;

use crate::wire::{command::Command, limits::COMMANDS_PENDING_MAX};

/// The Owner has more commands on their way than it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TooManyCommands;

#[derive(Debug, Default)]
pub(super) struct CommandOrder {
    /// How many have been taken out, which is the number of the next.
    taken: u64,
    /// Those that wait for an earlier one, or for room in the log.
    waiting: BTreeMap<u64, Command>,
}

impl CommandOrder {
    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    pub(super) fn check(&self, number: u64) -> Result<(), TooManyCommands> {
        if number < self.taken + COMMANDS_PENDING_MAX as u64 {
            Ok(())
        } else {
            Err(TooManyCommands)
        }
    }

    /// Keeps a command that has passed [`CommandOrder::check`], unless it is a repeat.
    pub(super) fn add(&mut self, command: Command) {
        debug_assert!(self.check(command.number).is_ok());
        if command.number >= self.taken {
            self.waiting.entry(command.number).or_insert(command);
        }
    }

    pub(super) fn has_next(&self) -> bool {
        self.waiting.first_key_value().is_some_and(|(&number, _)| number == self.taken)
    }

    pub(super) fn take_next(&mut self) -> Option<Command> {
        let command = self.waiting.remove(&self.taken)?;
        self.taken += 1;
        Some(command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        id::Frame,
        world::{Encoded, Payload, PayloadId},
    };

    fn take_after(order: &mut CommandOrder, numbers: &[u64]) -> Vec<u64> {
        for &number in numbers {
            let payload = Payload { kind: PayloadId(0), value: Encoded::default() };
            order.add(Command { number, frame: Frame::default(), payload });
        }
        std::iter::from_fn(|| order.take_next()).map(|command| command.number).collect()
    }

    #[test]
    fn a_command_waits_for_those_before_it_and_is_taken_once() {
        let mut order = CommandOrder::default();

        assert_eq!(take_after(&mut order, &[0, 2, 3]), [0]);
        assert_eq!(take_after(&mut order, &[0, 2, 1]), [1, 2, 3]);
        assert!(take_after(&mut order, &[3]).is_empty());
    }
}
