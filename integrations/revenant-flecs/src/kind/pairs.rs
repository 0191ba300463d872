//! All the pairs of one relationship, as one component.
//!
//! A networked target is sent as its id, and any other as its path. A pair whose target has neither
//! is local, and is left alone. No pair is added that flecs would abort on.

use flecs_ecs::prelude::*;
use revenant::{
    Entity as Id, Net,
    schema::{Hints, Shape},
};

use super::{
    Kind, Unfinished, Writes, name,
    reflected::set_if_new,
    runtime::{Packing, Runtime, wire_name},
    shape::reflect,
};
use crate::{
    Error,
    hierarchy::{can_link, targets},
    ids::{from_flecs, is_local, networked},
    names::{look_up, namesakes, path_of},
    raw::{Layout, data_type},
    tags::Networked,
};

/// flecs counts the ids of a table in 16 bits, and makes a table for each pair that is added.
const PAIRS_MAX: usize = 4096;

/// Whether an entity has one of the traits that only a relationship has.
pub(super) fn is_relationship(entity: EntityView<'_>) -> bool {
    let traits = [
        flecs::Relationship::ID,
        flecs::Exclusive::ID,
        flecs::Acyclic::ID,
        flecs::Symmetric::ID,
        flecs::Transitive::ID,
    ];
    traits.into_iter().any(|id| entity.has(id))
}

pub(super) fn kind(relationship: EntityView<'_>) -> Result<Kind, Error> {
    let name = format!("({}, *)", wire_name(relationship)?);
    let mut fields = vec![("target", Id::shape(Hints::NONE)), ("path", String::shape(Hints::NONE))];
    let mut pairs = Pairs { relationship: relationship.id(), layout: None };
    // flecs tracks the changes of only one pair for a wildcard.
    let mut writes = Writes::None;
    if data_type(&relationship.world(), *relationship.id()).is_some()
        && !relationship.has(flecs::PairIsTag::ID)
    {
        let (layout, shape) = reflect(relationship)?;
        fields.push(("value", shape));
        pairs.layout = Some(layout);
        writes = Writes::Untracked;
    }
    let shape = Shape::record(&name, [("pairs", Shape::list(Shape::record("Pair", fields), None))]);
    let term = ecs_pair(*relationship.id(), flecs::Wildcard::ID);
    Ok(Runtime::of(relationship, shape)?.into_kind(relationship, term, writes, pairs))
}

struct Pairs {
    relationship: Entity,
    /// That of the relationship's data.
    layout: Option<Layout>,
}

/// One pair, as it was received.
struct Sent<'a> {
    target: Id,
    path: &'a str,
    value: &'a [u8],
}

impl Pairs {
    fn id(&self, target: Entity) -> u64 {
        ecs_pair(*self.relationship, *target)
    }

    fn parse<'a>(&self, mut packed: &'a [u8]) -> Option<Vec<Sent<'a>>> {
        packed.split_off(..size_of::<u32>())?;
        let mut pairs = Vec::new();
        while let Some((target, rest)) = packed.split_first_chunk() {
            let (length, rest) = rest.split_first_chunk()?;
            packed = rest;
            let path = packed.split_off(..u32::from_le_bytes(*length) as usize)?;
            pairs.push(Sent {
                target: Id::from_bits(u64::from_le_bytes(*target))?,
                path: str::from_utf8(path).ok()?,
                value: match &self.layout {
                    Some(layout) => layout.split_off(&mut packed)?,
                    None => &[],
                },
            });
        }
        Some(pairs)
    }

    /// Why flecs would abort on a pair that the entity does not have yet, if it would.
    fn objection(&self, entity: EntityView<'_>, target: EntityView<'_>) -> Option<&'static str> {
        let world = entity.world();
        let relationship = world.entity_from_id(self.relationship);
        let one_of = match relationship.has(flecs::OneOf::ID) {
            true => Some(relationship),
            false => relationship.target(flecs::OneOf::ID, 0),
        };
        let is_wildcard = [flecs::Wildcard::ID, flecs::Any::ID].contains(&*target.id());
        let is_base = target.has(flecs::Prefab::ID) && !target.has(flecs::Final::ID);
        if is_wildcard || target.has(flecs::Relationship::ID) {
            Some("flecs does not allow that entity as a target")
        } else if one_of.is_some_and(|scope| !target.has((flecs::ChildOf::ID, scope.id()))) {
            Some("the relationship's `OneOf` trait rules that target out")
        } else if self.relationship == flecs::IsA::ID && (!is_base || target.has(Networked::id())) {
            Some("only a local prefab that is not `Final` can be a base")
        } else if self.relationship == flecs::IsA::ID && !namesakes(entity, target).is_empty() {
            Some("the entity has a child with the name of one of the prefab's")
        } else if self.layout.is_none() && data_type(&world, self.id(target.id())).is_some() {
            Some("the pair would hold its target's data, which is not sent")
        } else if !can_link(entity, self.relationship, target) {
            Some("that makes a cycle, or too long a chain")
        } else {
            None
        }
    }

    fn remove(&self, entity: EntityView<'_>, target: EntityView<'_>) {
        entity.remove(self.id(target.id()));
        if self.relationship != flecs::IsA::ID {
            return;
        }
        // flecs leaves the parts, whose names would be in the way of the next prefab or a replay.
        let world = entity.world();
        for part in namesakes(entity, target).into_iter().filter(|&part| is_local(&world, part)) {
            world.entity_from_id(part).destruct();
        }
    }

    fn refuse(&self, entity: EntityView<'_>, sent: &Sent<'_>, problem: &'static str) -> Unfinished {
        let relationship = name(entity.world().entity_from_id(self.relationship));
        let target = if sent.target.is_none() { sent.path.into() } else { sent.target.to_string() };
        let pair = format!("({relationship}, {target})");
        Unfinished::Refused(Error::Pair { entity: from_flecs(entity), pair, problem })
    }

    fn add(
        &self,
        entity: EntityView<'_>,
        sent: &Sent<'_>,
        target: Option<Entity>,
    ) -> Result<(), Unfinished> {
        let world = entity.world();
        let Some(target) = target.filter(|&target| world.is_alive(target)) else {
            return Err(match sent.path {
                "" => Unfinished::Waiting,
                _ => self.refuse(entity, sent, "nothing in this world has that path"),
            });
        };
        let id = self.id(target);
        if !entity.owns(id)
            && let Some(problem) = self.objection(entity, world.entity_from_id(target))
        {
            return Err(self.refuse(entity, sent, problem));
        }
        match &self.layout {
            Some(layout) => set_if_new(entity, id, layout, sent.value),
            None => _ = entity.add(id),
        }
        Ok(())
    }
}

impl Packing for Pairs {
    fn pack(&self, entity: EntityView<'_>, refer: &dyn Fn(Entity) -> Id) -> Option<Vec<u8>> {
        let world = entity.world();
        let address = |target: Entity| match refer(target) {
            Id::NONE => Some((Id::NONE, path_of(world.entity_from_id(target))?, target)),
            id => Some((id, String::new(), target)),
        };
        let mut pairs =
            Vec::from_iter(targets(entity, self.relationship).into_iter().filter_map(address));
        if pairs.is_empty() {
            return None;
        }
        pairs.sort_unstable();
        let mut packed = Vec::from((pairs.len() as u32).to_le_bytes());
        for (id, path, target) in pairs {
            packed.extend(id.to_bits().to_le_bytes());
            packed.extend((path.len() as u32).to_le_bytes());
            packed.extend(path.as_bytes());
            if let Some(layout) = &self.layout {
                layout.pack(entity, self.id(target), refer, &mut packed);
            }
        }
        Some(packed)
    }

    fn unpack(&self, entity: EntityView<'_>, packed: Option<&[u8]>) -> Result<(), Unfinished> {
        let world = entity.world();
        let sent = packed.and_then(|packed| self.parse(packed)).unwrap_or_default();
        if let Some(excess) = sent.get(PAIRS_MAX) {
            return Err(self.refuse(
                entity,
                excess,
                "the entity has too many pairs of this relationship",
            ));
        }
        let wanted = Vec::from_iter(sent.iter().map(|sent| match sent.target {
            Id::NONE => look_up(&world, sent.path),
            id => networked(&world, id).map(|target| target.id()),
        }));
        for target in targets(entity, self.relationship) {
            let view = world.entity_from_id(target);
            if !wanted.contains(&Some(target))
                && (view.has(Networked::id()) || path_of(view).is_some())
            {
                self.remove(entity, view);
            }
        }
        let mut outcome = Ok(());
        for (sent, target) in sent.iter().zip(wanted) {
            let added = self.add(entity, sent, target);
            // A refusal must not hide behind a pair that only waits.
            if added.is_err() && !matches!(outcome, Err(Unfinished::Refused(_))) {
                outcome = added;
            }
        }
        outcome
    }
}
