//! The calls that say what each Owner sees. They take effect at the next send, and are not rolled
//! back. One that names a birth which has not committed follows that birth through replays.

use super::{
    Authority,
    interest::{VIEWPOINTS_MAX, Viewpoint},
};
use crate::{
    error::Error,
    game::Game,
    id::{Entity, OwnerId, Seat},
    schema::Component,
    world::{ColumnId, Room, WorldError},
};

impl<G: Game> Authority<G> {
    /// Shows an entity or Construct to one Owner, whatever the other rules say.
    pub fn show(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, Some(true))
    }

    /// Hides an entity or Construct from one Owner, even from its controller.
    ///
    /// If a replay makes it doubtful which birth was meant, each that might be it is hidden, with a
    /// [`Notice::HiddenInDoubt`](crate::Notice::HiddenInDoubt).
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// let trap = authority.world_mut().spawn(Position(Vec2::X))?;
    /// authority.hide(player, trap)?;
    /// # link.run(&mut authority, &mut owner, 10);
    /// // However many updates follow:
    /// assert!(!owner.world().is_alive(trap));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn hide(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, Some(false))
    }

    /// Takes back a [`show`](Self::show) or a [`hide`](Self::hide).
    pub fn reset_visibility(&mut self, owner: OwnerId, entity: Entity) -> Result<(), Error> {
        self.choose(owner, entity, None)
    }

    fn choose(
        &mut self,
        owner: OwnerId,
        entity: Entity,
        visible: Option<bool>,
    ) -> Result<(), Error> {
        self.check_pair(owner, entity)?;
        self.parts.interest.choose(Seat::of(owner), entity, visible, self.parts.lifecycle.slots());
        Ok(())
    }

    /// A tentatively dead entity counts as there, since it may yet live again.
    pub(super) fn check_pair(&self, owner: OwnerId, entity: Entity) -> Result<(), WorldError> {
        self.check_member(owner)?;
        let exists = self.world().lives.holder(entity.index()) == Some(entity);
        exists.then_some(()).ok_or(WorldError::NoSuchEntity(entity))
    }

    /// Lets an Owner see the entities that are [in](crate::InRooms) a room.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// const RED_TEAM: Room = Room(1);
    /// let flag = authority.world_mut().spawn((Position(Vec2::X), InRooms(vec![RED_TEAM])))?;
    /// authority.enter_room(player, RED_TEAM)?;
    /// # link.run(&mut authority, &mut owner, 10);
    /// // A few updates later:
    /// assert!(owner.world().is_alive(flag));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn enter_room(&mut self, owner: OwnerId, room: Room) -> Result<(), Error> {
        self.check_member(owner)?;
        self.parts.interest.set_room(Seat::of(owner), room, true);
        Ok(())
    }

    /// Takes an Owner out of a room.
    pub fn leave_room(&mut self, owner: OwnerId, room: Room) -> Result<(), Error> {
        self.check_member(owner)?;
        self.parts.interest.set_room(Seat::of(owner), room, false);
        Ok(())
    }

    /// Says where an Owner looks from, for the [`Grid`](crate::Grid).
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// authority.set_viewpoint(player, Viewpoint::Point([120.0, 40.0]))?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_viewpoint(&mut self, owner: OwnerId, viewpoint: Viewpoint) -> Result<(), Error> {
        self.set_viewpoints(owner, &[viewpoint])
    }

    /// Has an Owner look from up to eight places at once, as on a split screen. It sees what is near any of them.
    ///
    /// At each send, each viewpoint reads the cells around it: 9 in a plane, and 27 in space. An entity that
    /// several of them see is sent once.
    pub fn set_viewpoints(
        &mut self,
        owner: OwnerId,
        viewpoints: &[Viewpoint],
    ) -> Result<(), Error> {
        if viewpoints.len() > VIEWPOINTS_MAX {
            return Err(Error::Setting { name: "set_viewpoints", allowed: "at most 8 viewpoints" });
        }
        for viewpoint in viewpoints {
            let point: &[f32] = match viewpoint {
                Viewpoint::Point(point) => point,
                Viewpoint::Point3(point) => point,
                _ => &[],
            };
            if !point.iter().all(|axis| axis.is_finite()) {
                return Err(Error::Setting { name: "set_viewpoint", allowed: "a finite point" });
            }
            if let Viewpoint::Entity(entity) = *viewpoint {
                self.check_pair(owner, entity)?;
            }
        }
        self.check_member(owner)?;
        self.parts.interest.set_viewpoints(Seat::of(owner), viewpoints);
        Ok(())
    }

    /// Whether an Owner could see one component of an entity at the last send, if the entity had it.
    pub fn is_component_visible<T: Component>(&self, owner: OwnerId, entity: Entity) -> bool {
        let column = self.world().column_to_read::<T>();
        column.is_some_and(|column| self.is_column_visible(owner, entity, column))
    }

    /// The names of an entity's components that an Owner could see at the last send.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let (mut authority, mut owner, mut link) = playing();
    /// # let (player, ship) = pilot(&owner);
    /// let names: Vec<&str> = authority.visible_components(player, ship).collect();
    /// assert!(names.contains(&"Ammo") && !names.contains(&"Bullet"));
    /// ```
    pub fn visible_components(&self, owner: OwnerId, entity: Entity) -> impl Iterator<Item = &str> {
        let world = self.world();
        let columns = self.parts.catalog.tables.iter().map(|table| table.column);
        columns
            .filter(move |&column| world.any_column(column).has(entity.index(), None))
            .filter(move |&column| self.is_column_visible(owner, entity, column))
            .map(move |column| world.registry.info(column).name.as_str())
    }

    /// Whether an Owner was to predict an entity at the last send. It must see the entity for that.
    pub fn is_predicted_by(&self, owner: OwnerId, entity: Entity) -> bool {
        let predictors = self.parts.interest.predictors();
        let slot = self.parts.lifecycle.slots().of(entity);
        self.is_visible(owner, entity)
            && self.parts.simulation.timeline().seat(owner).is_some()
            && slot.is_some_and(|slot| predictors.of(slot).includes(Seat::of(owner)))
    }

    pub(crate) fn is_column_visible(
        &self,
        owner: OwnerId,
        entity: Entity,
        column: ColumnId,
    ) -> bool {
        let slots = self.parts.lifecycle.slots();
        let visibility = self.parts.interest.visibility(Seat::of(owner), slots);
        let table = self.parts.catalog.tables.iter().find(|table| table.column == column);
        self.is_visible(owner, entity)
            && table
                .zip(slots.of(entity))
                .is_some_and(|(table, slot)| visibility.sees_component(table, slot))
    }

    /// Whether an Owner could see a committed entity or Construct at the last send.
    pub fn is_visible(&self, owner: OwnerId, entity: Entity) -> bool {
        let visibility =
            self.parts.interest.visibility(Seat::of(owner), self.parts.lifecycle.slots());
        self.check_member(owner).is_ok() && visibility.sees(entity)
    }
}
