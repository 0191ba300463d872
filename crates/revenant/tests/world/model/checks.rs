//! Every way to read a world, compared with the model.

use std::collections::BTreeSet;

use revenant::{Changed, ChildOf, Entity, With, Without};

use super::{Badge, Thing, Trial};
use crate::sandbox::{Burning, Health, Label, Score};

impl Trial {
    fn those(&self, test: impl Fn(&Thing) -> bool) -> Vec<Entity> {
        self.plain.things.iter().filter(|(_, thing)| test(thing)).map(|(e, _)| *e).collect()
    }

    pub(super) fn check_contents(&mut self) {
        let (entity, world, plain) = (self.pick(), &self.world, &self.plain);
        let all =
            world.read::<(Option<&Health>, Option<&Label>, Option<&Burning>, Option<&ChildOf>)>();
        let mut all = all.filter(|(entity, _)| world.component_name(*entity).is_none());
        for (expected_entity, expected) in &plain.things {
            let (entity, (health, label, burning, parent)) = all.next().expect("one is missing");
            let found = Thing {
                health: health.map(|health| health.0),
                label: label.map(|label| label.0.clone()),
                burning: burning.is_some(),
                parent: parent.map(|parent| parent.0),
            };
            assert_eq!((&entity, &found), (expected_entity, expected));
        }
        assert_eq!(all.next().map(|(entity, _)| entity), None);
        assert!(world.entities().eq(plain.things.keys().copied()));

        let filtered = world.read::<(With<Health>, Without<Burning>)>().map(|(entity, _)| entity);
        assert!(filtered.eq(self.those(|thing| thing.health.is_some() && !thing.burning)));
        for (entity, badge) in world.read::<&Badge>() {
            assert_eq!(badge.0, entity, "a Local component has passed to another entity");
        }

        let thing = plain.things.get(&entity);
        assert_eq!(world.is_alive(entity), thing.is_some());
        assert_eq!(world.entity_at(entity.index()), plain.at(entity.index()));
        assert_eq!(world.get(entity).copied(), thing.and_then(|thing| thing.health).map(Health));
        assert_eq!(world.children(entity).collect::<Vec<_>>(), plain.children(entity));
        assert_eq!(world.resource(), plain.resource.as_ref());
        let scores = world.constructs::<Score>().map(|(score, value)| (score.id(), value.0));
        assert!(scores.eq(plain.scores.clone()));
    }

    pub(super) fn check_flush(&mut self) {
        self.world.flush();
        let (world, writes) = (&self.world, std::mem::take(&mut self.unflushed));
        let bits = |(first, mask): (u32, u64)| {
            (0..64).filter(move |bit| mask >> bit & 1 == 1).map(move |bit| first + bit)
        };
        let changed: BTreeSet<u32> = world.changed_pages::<Health>().flat_map(bits).collect();
        assert!(changed.is_superset(&writes.certain), "{:?}", &writes.certain - &changed);
        assert!(changed.is_subset(&writes.possible), "{:?}", &changed - &writes.possible);
        assert_eq!(world.changed::<&Health>(), !changed.is_empty());

        let among = |has: bool| {
            let those = self.those(|thing| thing.health.is_some() == has).into_iter();
            those.filter(|entity| changed.contains(&entity.index()))
        };
        assert!(world.read::<Changed<Health>>().map(|(entity, _)| entity).eq(among(true)));
        assert!(world.removed::<Health>().eq(among(false)));
    }
}
