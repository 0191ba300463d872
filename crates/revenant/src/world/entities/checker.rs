//! Checking values before any of them goes into a world, so that a call that fails changes nothing.

use std::any::type_name;

use crate::{
    schema::{Component, Precision},
    world::{
        error::WorldError,
        types::{Audience, Encoded, Registry, refuse_tag},
    },
};

/// What values are meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Entity,
    Construct,
}

/// Decides whether values may go into a world.
#[doc(hidden)]
pub struct Checker<'a> {
    registry: &'a Registry,
    scratch: &'a mut Encoded,
    in_step: bool,
    target: Target,
}

impl<'a> Checker<'a> {
    #[inline]
    pub(crate) fn new(
        registry: &'a Registry,
        scratch: &'a mut Encoded,
        in_step: bool,
        target: Target,
    ) -> Self {
        Self { registry, scratch, in_step, target }
    }

    #[inline]
    pub(super) fn check<T: Component>(&mut self, value: &T) -> Result<(), WorldError> {
        let call = match self.target {
            Target::Entity => "component",
            Target::Construct => "construct",
        };
        let info = self.registry.info(self.registry.require::<T>(call)?);
        refuse_tag::<T>()?;
        if info.construct != (self.target == Target::Construct) || info.hides_nothing {
            return Err(Registry::unregistered(type_name::<T>(), call));
        }
        if self.in_step && info.audience == Audience::Local {
            return Err(WorldError::LocalInStep(info.name.clone()));
        }
        // A type with lanes has a fixed size, so it is within every limit.
        if T::LANES.is_none() && info.is_sent() {
            self.scratch.clear();
            self.scratch.append(value, Precision::Exact)?;
        }
        Ok(())
    }
}
