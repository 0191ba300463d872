//! One Owner with a seat, and the points that it looks from.

use smallvec::{SmallVec, smallvec};

use super::{
    grid::{Point, VIEWPOINTS_MAX, Viewpoint},
    predictors::Predictors,
};
use crate::{
    game::Pilot,
    id::{Entity, OwnerId},
};

type Entities = SmallVec<[Entity; VIEWPOINTS_MAX]>;

#[derive(Clone, Debug)]
pub(super) struct Viewer {
    pub(super) owner: OwnerId,
    pub(super) is_spectator: bool,
    viewpoints: SmallVec<[Viewpoint; 1]>,
    /// What [`Viewpoint::AllControlled`] looks from. One that is gone keeps its place until another takes it.
    followed: Entities,
}

impl Viewer {
    pub(super) fn new(owner: OwnerId, is_spectator: bool) -> Self {
        let viewpoints = smallvec![Viewpoint::default()];
        Self { owner, is_spectator, viewpoints, followed: Entities::new() }
    }

    pub(super) fn viewpoints(&self) -> &[Viewpoint] {
        &self.viewpoints
    }

    /// Returns whether that is a change.
    pub(super) fn set_viewpoints(&mut self, viewpoints: &[Viewpoint]) -> bool {
        let is_change = *self.viewpoints != *viewpoints;
        if is_change {
            self.viewpoints = SmallVec::from_slice(viewpoints);
            self.followed.clear();
        }
        is_change
    }

    /// The entities that its viewpoints name.
    pub(super) fn named_mut(&mut self) -> impl Iterator<Item = &mut Entity> {
        self.viewpoints.iter_mut().filter_map(|viewpoint| match viewpoint {
            Viewpoint::Entity(entity) => Some(entity),
            _ => None,
        })
    }

    /// Where it looks from now. Each viewpoint keeps its position in the list, and has `None` while it is nowhere.
    pub(super) fn points(
        &mut self,
        predictors: &Predictors,
        locate: impl Fn(Entity) -> Option<Point>,
    ) -> SmallVec<[Option<Point>; VIEWPOINTS_MAX]> {
        let mut points: SmallVec<[Option<Point>; VIEWPOINTS_MAX]> = SmallVec::new();
        for &viewpoint in &self.viewpoints {
            points.push(match viewpoint {
                Viewpoint::Point([x, y]) => Some([x, y, 0.0]),
                Viewpoint::Point3(point) => Some(point),
                Viewpoint::Entity(entity) => locate(entity),
                Viewpoint::Controlled => self.own(1, predictors, &locate).pop().and_then(&locate),
                Viewpoint::AllControlled => continue,
            });
        }
        if self.viewpoints.contains(&Viewpoint::AllControlled) {
            let own = self.own(VIEWPOINTS_MAX, predictors, &locate);
            self.follow(&own);
            let still_own =
                self.followed.iter().map(|entity| own.contains(entity).then_some(*entity));
            points.extend(still_own.map(|entity| entity.and_then(&locate)));
        }
        points
    }

    /// The first few entities with a position that it controls, or if there is none, that it owns.
    fn own(
        &self,
        count_max: usize,
        predictors: &Predictors,
        locate: &impl Fn(Entity) -> Option<Point>,
    ) -> Entities {
        let placed = |pilot: Pilot| -> Entities {
            let piloted = predictors.piloted_by(pilot);
            piloted.filter(|&entity| locate(entity).is_some()).take(count_max).collect()
        };
        let controlled = placed(Pilot::Controller(self.owner));
        if controlled.is_empty() { placed(Pilot::Owner(self.owner)) } else { controlled }
    }

    fn follow(&mut self, own: &[Entity]) {
        for &entity in own {
            if self.followed.contains(&entity) {
                continue;
            }
            match self.followed.iter_mut().find(|followed| !own.contains(followed)) {
                Some(vacant) => *vacant = entity,
                None => self.followed.push(entity),
            }
        }
    }
}
