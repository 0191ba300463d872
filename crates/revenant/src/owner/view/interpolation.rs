//! The world as it is to be drawn: each value at the time that its entity is shown at.

use std::collections::BTreeMap;

use super::{
    changes::Changes,
    smoothing::Smoothing,
    timing::{Delays, EchoTimes},
};
use crate::{
    bits::{bit_of, indexes, page_of},
    id::{Entity, Epoch, is_construct},
    owner::replica::{Replica, Steady},
    schema::{Component, Packed, RuntimeType},
    timeline::Timeline,
    world::{
        AttachedTo, ChildOf, ColumnId, Construct, Derived, Described, Drawable, Moment, Offset,
        Picture, Stage, Viewer,
    },
};

/// The two times that one picture shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PictureTime {
    /// The view time, at which Echoes are shown.
    pub(crate) echoes: f64,
    /// How far Predicted entities are shown behind their newest frame, from zero to one frame.
    pub(crate) predicted_behind: f32,
}

/// All that a picture is made from, but for what eases it.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) replica: &'a Replica,
    pub(super) changes: &'a Changes,
    pub(super) delays: &'a Delays,
    pub(super) time: PictureTime,
}

impl<'a> Scene<'a> {
    #[inline]
    pub(super) fn echoes(self) -> EchoTimes<'a> {
        let Self { timeline, replica, delays, time, .. } = self;
        EchoTimes { view_time: time.echoes.max(0.0), delays, replica, world: &timeline.world }
    }

    #[inline]
    pub(super) fn predicted_moment(self) -> Moment {
        let previous = Epoch::outside(self.timeline.present() - 1);
        Moment::Predicted { previous, behind: self.time.predicted_behind }
    }

    pub(super) fn predicted_time(self) -> f64 {
        self.timeline.present().number() as f64 - 1.0 - f64::from(self.time.predicted_behind)
    }

    #[inline]
    pub(super) fn eased_by(self, smoothing: &'a Smoothing) -> View<'a> {
        View { scene: self, smoothing, steady: None }
    }
}

/// What to draw as of the last update, at whatever rate updates come.
///
/// All that it gives of an Echo is as of one time, a little in the past: every component, their
/// coming and going, and its parent. A Predicted entity is between its last two frames, with
/// corrections smoothed. Fields marked `lerp` glide and the others step.
///
/// ```
/// # use revenant::{Component, View};
/// # #[derive(Component, Clone)] struct Position(f32);
/// # #[derive(Component, Clone)] struct Health(u8);
/// fn draw(view: View<'_>) {
///     for (entity, Position(x)) in view.iter() {
///         let is_down = view.get::<Health>(entity).is_some_and(|health| health.0 == 0);
///         println!("{entity} at {x}, down: {is_down}");
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) scene: Scene<'a>,
    pub(super) smoothing: &'a Smoothing,
    /// Present if most Echoes can be drawn the short way.
    pub(super) steady: Option<Steady>,
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("time", &self.time()).finish_non_exhaustive()
    }
}

impl<'a> View<'a> {
    /// The time that Echoes are shown at, in frames. A whole number is the state after that frame.
    ///
    /// Those whose values come less often than snapshots are shown later: see [`View::time_of`].
    #[inline]
    pub fn time(self) -> f64 {
        self.scene.echoes().view_time
    }

    /// The time that one entity or Construct is shown at, in frames, if it is shown.
    pub fn time_of(self, entity: Entity) -> Option<f64> {
        Some(match self.moment(entity)? {
            Moment::Echo(time) => time,
            Moment::Predicted { .. } | Moment::Present => self.scene.predicted_time(),
        })
    }

    /// Whether the entity has appeared and not vanished, or is a living local one.
    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        let world = &self.scene.timeline.world;
        self.scene.changes.is_shown(entity)
            || (world.is_made_here(entity) && world.is_alive(entity))
    }

    /// A component as it is to be drawn. Read a `#[net(local)]` one from the world.
    #[inline]
    pub fn get<T: Component>(self, entity: Entity) -> Option<T> {
        let column = self.scene.timeline.world.column_to_read::<T>()?;
        self.get_with(&Derived::CODEC, column, entity)
    }

    /// The same as a [packed](RuntimeType) value.
    pub fn get_packed(
        self,
        entity: Entity,
        described: &RuntimeType,
    ) -> Option<impl AsRef<[u8]> + use<>> {
        let registry = &self.scene.timeline.world.registry;
        let column = registry.described_to_read(described)?;
        if registry.info(column).is_packed() {
            return self.get_with(&Described::<Packed>::new(described), column, entity);
        }
        Eyes(self).picture().entity(entity)?.get_packed(described)
    }

    #[inline]
    fn get_with<D: Drawable>(
        &self,
        codec: &D,
        column: ColumnId,
        entity: Entity,
    ) -> Option<D::Value> {
        match self.get_steady(codec, column, entity.index()) {
            Some((holder, value)) if holder == entity => Some(value),
            _ => self.get_in_full(codec, column, entity),
        }
    }

    #[inline(never)]
    fn get_in_full<D: Drawable>(
        &self,
        codec: &D,
        column: ColumnId,
        entity: Entity,
    ) -> Option<D::Value> {
        Eyes(*self).picture().entity(entity)?.get_with(codec, column)
    }

    /// The Echo at an index and its value, unless there is more to drawing it than interpolation.
    #[inline(always)]
    fn get_steady<D: Drawable>(
        &self,
        codec: &D,
        column: ColumnId,
        index: u32,
    ) -> Option<(Entity, D::Value)> {
        let steady = self.steady.filter(|_| codec.is_frequent() && codec.every() == 1)?;
        let world = &self.scene.timeline.world;
        let (entity, sample) = self.scene.replica.sample_steady(steady, index, column)?;
        let may_ride = || self.scene.replica.has_ever_had(entity, world.column_of::<AttachedTo>());
        if self.smoothing.is_eased(entity, column)
            || (world.drawing.is_placed(column) && may_ride())
        {
            return None;
        }
        if world.drawing.slow_types().can_delay() && self.scene.echoes().may_be_slow(entity) {
            return None;
        }
        let value = sample.read_with(codec, world, index)?;
        debug_assert_eq!(
            self.get_in_full(codec, column, entity).map(|in_full| codec.exact_bytes(&in_full)),
            Some(codec.exact_bytes(&value)),
            "the short way differs for {entity}"
        );
        Some((entity, value))
    }

    /// The parent that an entity is to be drawn under.
    pub fn parent(self, entity: Entity) -> Option<Entity> {
        self.get(entity).map(|ChildOf(parent)| parent).filter(|parent| !parent.is_none())
    }

    /// Each entity in view that has a `T`, with its value, in id order.
    pub fn iter<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + 'a {
        self.holders::<T>(false)
    }

    /// The value of a Construct as it is to be drawn.
    pub fn resolve<T: Component>(self, construct: Construct<T>) -> Option<T> {
        self.get(construct.id())
    }

    /// The Constructs of one type that are in view, in id order.
    pub fn constructs<T: Component>(self) -> impl Iterator<Item = (Construct<T>, T)> + 'a {
        self.holders(true).map(|(id, value)| (Construct::new(id), value))
    }

    /// Each entity or Construct in view that has a component, with its [packed](RuntimeType) value, in id order.
    pub fn iter_packed(
        self,
        described: &RuntimeType,
    ) -> impl Iterator<Item = (Entity, impl AsRef<[u8]> + use<>)> {
        let world = &self.scene.timeline.world;
        let column = world.registry.described_to_read(described);
        let held = column.into_iter().flat_map(|column| world.any_column(column).masks());
        let pages = self.with_lately_lost(column, held);
        pages.flat_map(|(page, mask)| indexes(page, mask)).filter_map(move |index| {
            let entity = world.lives.holder(index)?;
            Some((entity, self.get_packed(entity, described)?))
        })
    }

    /// Adds to the pages that hold a component those entities which are drawn with it, though the world
    /// has taken it off them.
    fn with_lately_lost(
        self,
        column: Option<ColumnId>,
        held: impl Iterator<Item = (u32, u64)>,
    ) -> impl Iterator<Item = (u32, u64)> {
        let mut lost: BTreeMap<u32, u64> = BTreeMap::new();
        for entity in column.into_iter().flat_map(|column| self.scene.replica.lately_lost(column)) {
            *lost.entry(page_of(entity.index())).or_default() |= bit_of(entity.index());
        }
        union(held, lost.into_iter())
    }

    /// The entities or the Constructs that are drawn with a `T`.
    fn holders<T: Component>(self, constructs: bool) -> impl Iterator<Item = (Entity, T)> + 'a {
        let world = &self.scene.timeline.world;
        let column = world.column_to_read::<T>();
        let held = world.column::<T>().into_iter().flat_map(|column| column.masks());
        let mut pages = self
            .with_lately_lost(column, held)
            .filter(move |&(page, _)| is_construct(page << 6) == constructs);
        let mut left = indexes(0, 0);
        std::iter::from_fn(move || {
            let codec = &Derived::<T>::CODEC;
            let column = column?;
            loop {
                let Some(index) = left.next() else {
                    left = pages.next().map(|(page, mask)| indexes(page, mask))?;
                    continue;
                };
                let in_full = || {
                    let entity = world.lives.holder(index)?;
                    Some((entity, self.get_in_full(codec, column, entity)?))
                };
                if let Some(drawn) = self.get_steady(codec, column, index).or_else(in_full) {
                    return Some(drawn);
                }
            }
        })
    }

    /// The exact bytes of a component as it would be drawn at a moment.
    pub(super) fn paint(
        self,
        entity: Entity,
        column: ColumnId,
        moment: Moment,
        stage: Stage,
    ) -> Option<Vec<u8>> {
        Eyes(self).picture().paint(entity, column, moment, stage)
    }

    /// When an entity is shown, if it is.
    #[inline]
    pub(super) fn moment(self, entity: Entity) -> Option<Moment> {
        let world = &self.scene.timeline.world;
        if !self.scene.changes.is_shown(entity) {
            self.contains(entity).then_some(Moment::Present)
        } else if world.is_predicted_index(entity.index()) {
            Some(self.scene.predicted_moment())
        } else {
            Some(Moment::Echo(self.scene.echoes().time_of(entity)))
        }
    }
}

/// The pages of two ascending lists, each once, with the bits of both.
fn union(
    a: impl Iterator<Item = (u32, u64)>,
    b: impl Iterator<Item = (u32, u64)>,
) -> impl Iterator<Item = (u32, u64)> {
    let mut a = a.peekable();
    let mut b = b.peekable();
    std::iter::from_fn(move || {
        let &(page, _) = [a.peek(), b.peek()].into_iter().flatten().min()?;
        let masks = [a.next_if(|next| next.0 == page), b.next_if(|next| next.0 == page)];
        Some((page, masks.into_iter().flatten().fold(0, |all, (_, mask)| all | mask)))
    })
}

/// The view as the [`Viewer`] of its picture.
struct Eyes<'a>(View<'a>);

impl Eyes<'_> {
    #[inline]
    fn picture(&self) -> Picture<'_> {
        Picture { echoes: self.0.scene.echoes().values(), viewer: self }
    }
}

impl Viewer for Eyes<'_> {
    #[inline]
    fn moment(&self, entity: Entity) -> Option<Moment> {
        self.0.moment(entity)
    }

    #[inline]
    fn offsets(
        &self,
        entity: Entity,
        column: ColumnId,
        stage: Stage,
        add: &mut dyn FnMut(Offset<'_>),
    ) {
        let echo_time = || self.0.scene.echoes().time_of(entity);
        self.0.smoothing.offsets(entity, column, stage, echo_time).for_each(add);
    }
}
