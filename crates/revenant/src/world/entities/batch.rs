//! Writing one component of many entities, with the lookups done once for each page.

use smallvec::SmallVec;

use super::{bundle::sealed::Bundle, checker::Target};
use crate::{
    bits::page_of,
    id::{Entity, is_construct},
    schema::Component,
    world::{
        World,
        error::WorldError,
        storage::{Column, Lives},
    },
};

/// How many scattered entities are fetched into the cache together.
const CHUNK: usize = 64;
/// With fewer writes to a page than this, the time goes to cache misses.
const DENSE_MIN: usize = 32;

impl World {
    /// Does what [`World::insert`] does for each pair, several times faster if they are in id
    /// order. It suits copying a component in from an engine every frame.
    ///
    /// It stops at the first pair that is refused. The pairs before that one stay.
    pub fn insert_batch<T: Component>(
        &mut self,
        values: impl IntoIterator<Item = (Entity, T)>,
    ) -> Result<(), WorldError> {
        let mut values = values.into_iter();
        let Some(first) = values.next() else { return Ok(()) };
        first.1.check(&mut self.checker(Target::Entity))?;
        let id = self.registry.require::<T>("component")?;
        // Each of these needs a look at every single pair.
        let one_by_one =
            T::LANES.is_none() || self.components.is_local(id) || self.predicted.is_some();
        let Some(column) = self.components.typed_mut::<T>(id).filter(|_| !one_by_one) else {
            let mut values = [first].into_iter().chain(values);
            return values.try_for_each(|(entity, value)| self.insert(entity, value));
        };
        let mut next = Some(first);
        let mut chunk = SmallVec::<[(Entity, T); CHUNK]>::new();
        while let Some((entity, value)) = next {
            let written;
            (next, written) = write_page(&self.lives, column, entity, value, &mut values)?;
            if written < DENSE_MIN {
                chunk.extend(next.into_iter().chain(values.by_ref()).take(CHUNK));
                write_scattered(&self.lives, column, &mut chunk)?;
                next = values.next();
            }
        }
        Ok(())
    }
}

/// Writes `first` and the pairs after it in the same page. Returns the next pair, and the count.
#[inline(always)]
fn write_page<T: Component>(
    lives: &Lives,
    column: &mut Column<T>,
    first: Entity,
    value: T,
    rest: &mut impl Iterator<Item = (Entity, T)>,
) -> Result<(Option<(Entity, T)>, usize), WorldError> {
    let page = page_of(first.index());
    let lives = lives.page(page);
    if is_construct(first.index()) || !lives.has(first) {
        return Err(WorldError::NoSuchEntity(first));
    }
    let mut writer = column.page_writer(page);
    let mut count = 1;
    writer.put(first.index(), value);
    loop {
        match rest.next() {
            Some((entity, value)) if page_of(entity.index()) == page && lives.has(entity) => {
                writer.put(entity.index(), value);
                count += 1;
            }
            other => return Ok((other, count)),
        }
    }
}

/// Reads every place before it writes any. The short loops let their cache misses overlap.
#[inline(never)]
fn write_scattered<T: Component>(
    lives: &Lives,
    column: &mut Column<T>,
    chunk: &mut SmallVec<[(Entity, T); CHUNK]>,
) -> Result<(), WorldError> {
    let alive = chunk.iter().filter(|(entity, _)| lives.is_alive(*entity)).count();
    let present = chunk.iter().filter(|(entity, _)| column.get(entity.index()).is_some()).count();
    std::hint::black_box((alive, present));
    let mut values = chunk.drain(..);
    let mut next = values.next();
    while let Some((entity, value)) = next {
        next = write_page(lives, column, entity, value, &mut values)?.0;
    }
    Ok(())
}
