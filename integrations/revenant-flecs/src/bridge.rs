//! What a Publisher and a Mirror share: the flecs world, its guard and its replicated types.

use flecs_ecs::prelude::*;

use crate::{
    Error,
    ids::{Guard, Versions},
    kind::{self, Kind},
    tags::Replicated,
};

pub(crate) struct Bridge {
    pub(crate) kinds: Vec<(Entity, Kind)>,
    /// The components that were tagged too late, and have been reported.
    late: Vec<Entity>,
    pub(crate) guard: Guard,
    pub(crate) world: World,
}

impl Bridge {
    pub(crate) fn new(
        world: &World,
        net: &mut revenant::World,
        versions: Versions,
    ) -> Result<Self, Error> {
        check_immediate(world, "new")?;
        let mut kinds = Vec::new();
        for (component, kind) in kind::tagged(world) {
            let kind = kind?;
            if !kind.0.is_sent(net) {
                return Err(Error::NotSent(kind::name(world.entity_from_id(component))));
            }
            kinds.push((component, kind));
        }
        let guard = Guard::new(world, versions)?;
        Ok(Self { kinds, late: Vec::new(), guard, world: world.clone() })
    }

    /// Reports, once, a component that has been tagged since the bridge was made.
    pub(crate) fn check_tags(&mut self) -> Result<(), Error> {
        if self.world.count(Replicated::id()) as usize == self.kinds.len() + self.late.len() {
            return Ok(());
        }
        let known = self.kinds.iter().map(|(component, _)| component).chain(&self.late);
        let mut tagged = kind::tagged(&self.world).into_iter().map(|(component, _)| component);
        let Some(late) = tagged.find(|tagged| known.clone().all(|known| known != tagged)) else {
            return Ok(());
        };
        self.late.push(late);
        Err(Error::Unregistered(kind::name(self.world.entity_from_id(late))))
    }
}

/// Changing a version while flecs defers commands is an abort.
pub(crate) fn is_immediate(world: &World) -> bool {
    !world.is_deferred() && !world.is_readonly()
}

pub(crate) fn check_immediate(world: &World, call: &'static str) -> Result<(), Error> {
    if is_immediate(world) { Ok(()) } else { Err(Error::Deferred(call)) }
}
