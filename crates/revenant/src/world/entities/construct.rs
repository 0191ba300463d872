//! Constructs: replicated objects that are no entities.
//!
//! They are stored in pages of their own, above every entity, which no query reaches. All else is
//! an entity's: a versioned id, rollback, and the four phases of a despawn.

use std::{cmp::Ordering, fmt, hash, marker::PhantomData, panic::Location};

use super::{bundle::sealed::Bundle, checker::Target};
use crate::{
    bits::DecodeError,
    id::{Entity, RangeId, is_construct},
    schema::{Component, Decoder, Encoder, Hints, Net, Shape, ValueError},
    world::{World, error::WorldError},
};

/// A reference to a replicated object that is no entity, such as the state of a match or a team.
///
/// It holds one value of type `T`, which is registered with [`World::construct`].
///
/// ```
/// # use revenant::{Component, World};
/// #[derive(Component, Clone)]
/// struct Score(u32);
///
/// let mut world = World::new();
/// world.construct::<Score>()?;
/// let score = world.create(Score(0))?;
/// world.resolve_mut(score).unwrap().0 += 1;
/// assert_eq!(world.constructs::<Score>().map(|(_, score)| score.0).sum::<u32>(), 1);
/// # Ok::<(), revenant::WorldError>(())
/// ```
pub struct Construct<T> {
    id: Entity,
    value: PhantomData<fn() -> T>,
}

impl<T> Construct<T> {
    /// The reference to no Construct.
    pub const NONE: Self = Self::new(Entity::NONE);

    pub(crate) const fn new(id: Entity) -> Self {
        Self { id, value: PhantomData }
    }

    /// The id without its type, as visibility calls and notices use it. No entity has this id.
    pub const fn id(self) -> Entity {
        self.id
    }

    /// Whether this is [`Construct::NONE`].
    pub const fn is_none(self) -> bool {
        self.id.is_none()
    }
}

impl<T> Clone for Construct<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Construct<T> {}

impl<T> Default for Construct<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Construct<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Construct<T> {}

impl<T> Ord for Construct<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T> PartialOrd for Construct<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> hash::Hash for Construct<T> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T> fmt::Debug for Construct<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Construct({})", self.id)
    }
}

impl<T: 'static> Net for Construct<T> {
    const NULLABLE: bool = true;

    fn shape(hints: Hints) -> Shape {
        Entity::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        self.id.encode(hints, out)
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Entity::decode(hints, input).map(Self::new)
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        visit(&mut self.id);
    }
}

impl World {
    /// Creates a Construct. Only the Authority can: an Owner gets [`Construct::NONE`].
    #[track_caller]
    pub fn create<T: Component>(&mut self, value: T) -> Result<Construct<T>, WorldError> {
        value.check(&mut self.checker(Target::Construct))?;
        self.spawn_from(self.construct_range(), value, Some(Location::caller())).map(Construct::new)
    }

    /// The range that [`World::create`] draws from now. An Owner has none.
    pub(in crate::world) fn construct_range(&self) -> Option<RangeId> {
        let range =
            if self.position.in_step() { RangeId::CONSTRUCTS } else { RangeId::CONSTRUCTS_OUTSIDE };
        self.predicted.is_none().then_some(range)
    }

    /// Ends a Construct's life, and returns whether it did.
    pub fn destroy<T: Component>(&mut self, construct: Construct<T>) -> bool {
        // An Owner may have chosen the id, so it need not be of this type.
        let index = construct.id.index();
        let holds_one = self.column::<T>().is_some_and(|column| column.get(index).is_some());
        is_construct(index) && holds_one && self.end(construct.id)
    }

    /// The value of a living Construct.
    pub fn resolve<T: Component>(&self, construct: Construct<T>) -> Option<&T> {
        self.get(construct.id)
    }

    /// The value of a living Construct, to change. In an Owner's `step` this is `None`.
    pub fn resolve_mut<T: Component>(&mut self, construct: Construct<T>) -> Option<&mut T> {
        self.get_mut(construct.id)
    }

    /// The living Constructs of one type, in id order.
    pub fn constructs<T: Component>(&self) -> impl Iterator<Item = (Construct<T>, &T)> {
        let of_constructs = |&column: &_| self.registry.info(column).construct;
        let column = self.registry.column_of::<T>().filter(of_constructs);
        if column.is_none() {
            self.registry.warnings.note_unregistered::<T>("construct");
        }
        let values = column
            .and_then(|column| self.components.typed(column))
            .into_iter()
            .flat_map(|c| c.iter());
        values.filter_map(|(index, value)| {
            Some((Construct::new(self.lives.entity_at(index)?), value))
        })
    }
}
