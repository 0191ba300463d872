//! One component of one entity as it is drawn: its value at its moment, eased, and on its vehicle.

use std::{any::Any, borrow::Borrow, fmt};

use super::{
    echoes::{EchoValues, SlowTypes},
    sample::Drawable,
};
use crate::{
    id::{Entity, Epoch},
    schema::{Component, Packed, Precision, RuntimeType},
    world::{
        World,
        storage::{Derived, Described, Stored},
        types::{AttachedTo, ChildOf, ColumnId, Jumps, Registry},
    },
};

/// How many vehicles can be stacked under a rider. It also ends a cycle of attachments.
const VEHICLES_MAX: u8 = 8;

/// When an entity is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moment {
    /// As the world has it now.
    Present,
    /// This part of a frame before the present, towards the state as `previous` began.
    Predicted { previous: Epoch, behind: f32 },
    /// As an Echo, at its own time.
    Echo(f64),
}

/// How far a value has come on its way to the screen, and so which value an [`Offset`] is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The entity's own, which is not drawn while it rides.
    Own,
    /// The one that would be drawn if the entity had no vehicle. No offset is of this stage.
    Unplaced,
    /// The one that is drawn, on a vehicle or not.
    Placed,
}

/// A multiple of the difference between two exact values, which is added to what is drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offset<'a> {
    pub(crate) from: &'a [u8],
    pub(crate) to: &'a [u8],
    pub(crate) amount: f32,
}

/// Whoever a picture is for.
pub(crate) trait Viewer {
    /// `None` for an entity that is not shown.
    fn moment(&self, entity: Entity) -> Option<Moment>;

    /// Calls `add` with whatever still eases a value over a discontinuity.
    fn offsets(&self, _: Entity, _: ColumnId, _: Stage, _add: &mut dyn FnMut(Offset<'_>)) {}
}

type Placement<T> = fn(Drawn<'_>, Drawn<'_>) -> Option<T>;

/// Gives the exact bytes of what is drawn of a column.
type Paint = dyn Fn(Drawn<'_>, ColumnId) -> Option<Vec<u8>> + Send + Sync;

/// Draws one type for a caller who does not know it.
struct Painter {
    paint: Box<Paint>,
    /// A [`Placement`] of the type.
    placement: Option<Box<dyn Any + Send + Sync>>,
}

/// What a world knows of how its types are drawn.
#[derive(Default)]
pub(crate) struct Drawing {
    /// By column.
    painters: Vec<Painter>,
    slow_types: SlowTypes,
}

impl Drawing {
    pub(in crate::world) fn add_column(&mut self, codec: impl Drawable) {
        let paint = move |drawn: Drawn<'_>, column: ColumnId| {
            let bytes = codec.exact_bytes(&drawn.get_with(&codec, column)?);
            let entity = drawn.entity;
            bytes
                .inspect_err(|error| tracing::debug!(%error, %entity, "a value cannot be eased"))
                .ok()
        };
        self.painters.push(Painter { paint: Box::new(paint), placement: None });
    }

    pub(in crate::world) fn set_placement<T: Component>(
        &mut self,
        column: ColumnId,
        place: Placement<T>,
    ) {
        self.painters[column.0 as usize].placement = Some(Box::new(place));
    }

    /// Takes note of the types that are sent, once no more can be added.
    pub(in crate::world) fn settle(&mut self, registry: &Registry) {
        self.slow_types = SlowTypes::of(registry);
    }

    #[inline]
    pub(crate) fn slow_types(&self) -> &SlowTypes {
        &self.slow_types
    }

    /// Whether a rider's value of this column is drawn on its vehicle.
    pub(crate) fn is_placed(&self, column: ColumnId) -> bool {
        self.painters[column.0 as usize].placement.is_some()
    }

    #[inline]
    fn placement<T: 'static>(&self, column: ColumnId) -> Option<Placement<T>> {
        self.painters[column.0 as usize].placement.as_ref()?.downcast_ref().copied()
    }
}

/// All that one viewer sees.
#[derive(Clone, Copy)]
pub(crate) struct Picture<'a> {
    pub(crate) echoes: EchoValues<'a>,
    pub(crate) viewer: &'a dyn Viewer,
}

impl<'a> Picture<'a> {
    /// An entity, if it is shown.
    #[inline]
    pub(crate) fn entity(self, entity: Entity) -> Option<Drawn<'a>> {
        let moment = self.viewer.moment(entity)?;
        Some(Drawn {
            picture: self,
            entity,
            moment,
            stage: Stage::Placed,
            vehicles_left: VEHICLES_MAX,
        })
    }

    /// The exact bytes of a component as it would be drawn at a moment.
    pub(crate) fn paint(
        self,
        entity: Entity,
        column: ColumnId,
        moment: Moment,
        stage: Stage,
    ) -> Option<Vec<u8>> {
        Drawn { picture: self, entity, moment, stage, vehicles_left: VEHICLES_MAX }.paint(column)
    }
}

/// An entity as one picture shows it, for the function given to [`World::attachment`].
#[derive(Clone, Copy)]
pub struct Drawn<'a> {
    picture: Picture<'a>,
    entity: Entity,
    moment: Moment,
    stage: Stage,
    vehicles_left: u8,
}

impl fmt::Debug for Drawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Drawn").field("entity", &self.entity).finish_non_exhaustive()
    }
}

impl Drawn<'_> {
    /// Its id.
    pub fn id(self) -> Entity {
        self.entity
    }

    /// A component as it is drawn. The rider's are its own, as if it had no vehicle.
    #[inline]
    pub fn get<T: Component>(self) -> Option<T> {
        self.get_with(&Derived::CODEC, self.picture.echoes.world.column_to_read::<T>()?)
    }

    /// The same as a packed value.
    pub(crate) fn get_packed(self, described: &RuntimeType) -> Option<Packed> {
        let registry = &self.picture.echoes.world.registry;
        let column = registry.described_to_read(described)?;
        if registry.info(column).is_packed() {
            return self.get_with(&Described::new(described), column);
        }
        described.decode(&self.paint(column)?, Precision::Exact).ok()
    }

    fn paint(self, column: ColumnId) -> Option<Vec<u8>> {
        (self.picture.echoes.world.drawing.painters[column.0 as usize].paint)(self, column)
    }

    #[inline]
    pub(crate) fn get_with<D: Drawable>(self, codec: &D, column: ColumnId) -> Option<D::Value> {
        let world = self.picture.echoes.world;
        if world.position.in_step() && world.components.is_local(column) {
            return None;
        }
        let mut value = match self.moment {
            Moment::Present => {
                D::Value::copied(codec.in_world(world, self.entity.index(), None)?.borrow())?
            }
            Moment::Predicted { previous, behind } => {
                between_frames(codec, world, self.entity, previous, behind)?
            }
            Moment::Echo(time) => self.picture.echoes.get(codec, self.entity, column, time)?,
        };
        self.ease(codec, column, Stage::Own, &mut value);
        if let Some(place) = world.drawing.placement(column)
            && self.stage != Stage::Own
        {
            if self.stage == Stage::Placed {
                value = self.on_vehicle(place).unwrap_or(value);
            }
            self.ease(codec, column, Stage::Placed, &mut value);
        }
        Some(value)
    }

    fn on_vehicle<T>(self, place: Placement<T>) -> Option<T> {
        let rider = Self { stage: Stage::Own, ..self };
        let vehicles_left = self.vehicles_left.checked_sub(1)?;
        let AttachedTo(vehicle) = rider.get()?;
        place(rider, Drawn { vehicles_left, ..self.picture.entity(vehicle)? })
    }

    #[inline]
    fn ease<D: Drawable>(self, codec: &D, column: ColumnId, stage: Stage, value: &mut D::Value) {
        self.picture.viewer.offsets(self.entity, column, stage, &mut |offset| {
            let read = |bytes| codec.decode(bytes, Precision::Exact);
            match (read(offset.from), read(offset.to)) {
                (Ok(from), Ok(to)) => codec.nudge(value, &from, &to, offset.amount),
                (Err(error), _) | (_, Err(error)) => {
                    tracing::debug!(%error, entity = %self.entity, "a value cannot be eased");
                }
            }
        });
    }
}

/// A Predicted entity's value between its last two frames.
fn between_frames<D: Drawable>(
    codec: &D,
    world: &World,
    entity: Entity,
    previous: Epoch,
    behind: f32,
) -> Option<D::Value> {
    let newest = codec.in_world(world, entity.index(), None)?;
    let mut value = D::Value::copied(newest.borrow())?;
    if world.has_glided_since(entity, previous)
        && let Some(before) = codec.in_world(world, entity.index(), Some(previous))
    {
        codec.nudge(&mut value, newest.borrow(), before.borrow(), behind);
    }
    Some(value)
}

impl World {
    /// The components whose change is a cut in an entity's motion, now or as `at` began.
    pub(crate) fn cut_state(
        &self,
        entity: Entity,
        at: Option<Epoch>,
    ) -> (Option<ChildOf>, Option<Jumps>) {
        let index = entity.index();
        let parent = self.column().and_then(|parents| parents.get_maybe_at(index, at));
        let jumps = self.column().and_then(|jumps| jumps.get_maybe_at(index, at));
        (parent.copied(), jumps.copied())
    }

    /// Whether an entity was alive as `epoch` began, and has had no cut since.
    pub(crate) fn has_glided_since(&self, entity: Entity, epoch: Epoch) -> bool {
        self.lives.life_at(entity, epoch).is_some()
            && self.cut_state(entity, Some(epoch)) == self.cut_state(entity, None)
    }

    /// The columns of those components.
    pub(crate) fn cut_columns(&self) -> impl Iterator<Item = ColumnId> + use<> {
        [self.registry.column_of::<ChildOf>(), self.registry.column_of::<Jumps>()]
            .into_iter()
            .flatten()
    }
}
