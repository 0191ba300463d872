//! Writing one component of many entities, with the lookups done once for each page.

use super::{World, WorldError, bundle::sealed::Bundle};
use crate::{
    bits::page_of,
    id::{Entity, is_construct},
    schema::Component,
};

impl World {
    /// Does what [`World::insert`] does for each pair, several times faster where neighbouring
    /// pairs have neighbouring ids. It suits copying a component in from an engine every frame.
    ///
    /// It stops at the first pair that is refused. The pairs before that one stay.
    pub fn insert_batch<T: Component>(
        &mut self,
        values: impl IntoIterator<Item = (Entity, T)>,
    ) -> Result<(), WorldError> {
        let mut values = values.into_iter();
        let Some(mut next) = values.next() else { return Ok(()) };
        next.1.check(&mut self.checker(false))?;
        let id = self.registry.require::<T>("component")?;
        // Each of these needs a look at every single pair.
        let one_by_one = T::LANES.is_none() || self.is_local(id) || self.predicted.is_some();
        let Some(column) = self.columns.typed_mut::<T>(id).filter(|_| !one_by_one) else {
            return [next]
                .into_iter()
                .chain(values)
                .try_for_each(|(entity, value)| self.insert(entity, value));
        };
        loop {
            let page = page_of(next.0.index());
            let lives = self.lives.page(page);
            if is_construct(next.0.index()) || !lives.has(next.0) {
                return Err(WorldError::NoSuchEntity(next.0));
            }
            let mut writer = column.page_writer(page);
            writer.put(next.0.index(), next.1);
            next = loop {
                match values.next() {
                    Some((entity, value))
                        if page_of(entity.index()) == page && lives.has(entity) =>
                    {
                        writer.put(entity.index(), value);
                    }
                    Some(other) => break other,
                    None => return Ok(()),
                }
            };
        }
    }
}
