//! The checker of values: each one that an Echo has is one that the Authority had for that very
//! entity, and none is older than the one before it.
//!
//! The log takes a print of each value from the Authority's world, in every frame and every replay.

use revenant::{ControlledBy, Entity, Frame, Owner, OwnerId, Without, World};
use rustc_hash::FxHashMap;

use super::{
    choices::secrets,
    digest::mix,
    game::{Birth, Churn, Glow, Label, Link, Meter, Mood, Pose, Shots, Team},
    reached::{Reached, Situation},
};
use crate::{
    Violation,
    check::{Lives, Watch, ensure},
};

const HAD: &str = "every value an Owner holds is one the Authority had for that entity";
const FORWARD: &str = "an older value never replaces a newer one";
const ONE_MEANING: &str = "no id or slot has two meanings";
const SECRET: &str = "nothing hidden is revealed";

/// For how many ticks a value is remembered after the Authority last had it.
const MEMORY_TICKS: u32 = 1 << 11;
const PARTS: [&str; 6] = ["Birth", "Pose", "Glow", "Label", "Link", "Construct"];
const ABSENT: u64 = 0;

/// An entity's or a Construct's values, in the order of `PARTS`, with its references apart: those
/// may arrive as "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Prints {
    parts: [u64; PARTS.len()],
    references: [Entity; 2],
}

fn key(entity: Entity, part: usize, print: u64) -> u64 {
    mix(entity.to_bits() << 4 | part as u64, print)
}

fn birth_print(birth: &Birth) -> u64 {
    mix(birth.frame.number(), birth.mark.into())
}

fn each_print(world: &World, mut each: impl FnMut(Entity, Prints)) {
    let present = |value: u32| 1 << 63 | u64::from(value);
    for (entity, (birth, pose, glow, label, link)) in
        world.read::<(&Birth, &Pose, Option<&Glow>, Option<&Label>, Option<&Link>)>()
    {
        let parts = [
            birth_print(birth),
            mix((pose.at[0] as u64) << 32 ^ pose.at[1] as u64, pose.mark.into()),
            glow.map_or(ABSENT, |glow| present(glow.0)),
            label.map_or(ABSENT, |label| present(label.salt) | (label.text.len() as u64) << 32),
            link.map_or(ABSENT, |link| present(link.salt)),
            ABSENT,
        ];
        let references = link.map_or([Entity::NONE; 2], |link| [link.target, link.team.id()]);
        each(entity, Prints { parts, references });
    }
    let of_construct = |value: u32, reference: Entity| Prints {
        parts: [ABSENT, ABSENT, ABSENT, ABSENT, ABSENT, present(value)],
        references: [reference, Entity::NONE],
    };
    world.constructs::<Team>().for_each(|(c, t)| each(c.id(), of_construct(t.salt, t.captain)));
    world.constructs::<Meter>().for_each(|(c, m)| each(c.id(), of_construct(m.0, Entity::NONE)));
}

impl Prints {
    /// The keys of the parts that can change.
    fn keys(self, entity: Entity) -> impl Iterator<Item = (usize, u64)> {
        let parts = if self.parts[5] == ABSENT { 1..5 } else { 5..6 };
        parts.map(move |part| (part, key(entity, part, self.parts[part])))
    }

    /// Each reference, with a key that ties it to the rest of its value.
    fn reference_keys(self, entity: Entity) -> impl Iterator<Item = (Entity, u64)> {
        let (targets, salt) = (self.references.into_iter(), self.parts[4] | self.parts[5]);
        let targets = targets.filter(|target| !target.is_none());
        targets.map(move |target| (target, key(entity, PARTS.len(), mix(salt, target.to_bits()))))
    }

    fn hash(self, entity: Entity) -> u64 {
        let references = self.references.map(Entity::to_bits);
        self.parts.into_iter().chain(references).fold(entity.to_bits(), mix)
    }
}

/// A hash of the world as `frame` starts. The full checksum is slow, so only some frames have it.
pub(super) fn hash(world: &World, frame: Frame) -> u64 {
    let mut sum = world.resource::<Mood>().map_or(0, |mood| mood.0);
    each_print(world, |entity, prints| sum = sum.wrapping_add(prints.hash(entity)));
    if frame.number().is_multiple_of(32) { mix(sum, world.checksum()) } else { sum }
}

/// The first and the last tick in which the Authority had a value.
#[derive(Clone, Copy, Debug)]
struct Span(u32, u32);

#[derive(Debug, Default)]
pub(super) struct Values {
    spans: FxHashMap<u64, Span>,
    tick: u32,
    pub(super) last_secrets: secrets::LastSecrets,
}

impl Values {
    pub(super) fn begin_tick(&mut self) {
        self.tick += 1;
        if self.tick.is_multiple_of(MEMORY_TICKS / 4) {
            self.spans.retain(|_, span| self.tick - span.1 < MEMORY_TICKS);
        }
    }

    fn put(&mut self, key: u64) {
        self.spans.entry(key).or_insert(Span(self.tick, 0)).1 = self.tick;
    }

    /// Logs the values of the Authority's world, which may be speculative.
    pub(super) fn note(&mut self, world: &World) {
        each_print(world, |entity, prints| {
            prints.keys(entity).for_each(|(_, key)| self.put(key));
            prints.reference_keys(entity).for_each(|(_, key)| self.put(key));
        });
        secrets::value_keys(world).for_each(|key| self.put(key));
    }

    /// Logs the values of the Authority's world as `frame` ends, and those that a replay is about to add.
    pub(super) fn note_end_of(&mut self, world: &World, frame: Frame) {
        self.note(world);
        self.last_secrets.keys(world, frame + 1).into_iter().for_each(|key| self.put(key));
    }

    /// Logs the committed world as `frame` begins. Only that says which birth an id means, and who may have a secret.
    pub(super) fn note_committed(&mut self, world: &World, frame: Frame) {
        each_print(world, |entity, prints| {
            self.put(key(entity, 0, prints.parts[0]));
            let keys = prints.keys(entity).map(|(_, key)| key);
            for key in keys.chain(prints.reference_keys(entity).map(|(_, key)| key)) {
                self.spans.entry(key).or_insert(Span(self.tick, self.tick));
            }
        });
        world.read::<&ControlledBy>().for_each(|(ship, by)| self.put(pilot_key(ship, by.0)));
        let granted = secrets::value_keys(world).chain(secrets::relay_keys(world, frame));
        granted.for_each(|key| self.put(key));
    }

    pub(super) fn note_press(&mut self, frame: Frame, owner: OwnerId, press: u32) {
        self.put(press_key(frame, owner, press));
    }

    pub(super) fn has_press(&self, frame: Frame, owner: OwnerId, press: u32) -> bool {
        self.has(press_key(frame, owner, press))
    }

    pub(super) fn has(&self, key: u64) -> bool {
        self.spans.contains_key(&key)
    }
}

fn press_key(frame: Frame, owner: OwnerId, press: u32) -> u64 {
    mix(pilot_key(Entity::NONE, owner), mix(frame.number(), press.into()))
}

fn pilot_key(ship: Entity, owner: OwnerId) -> u64 {
    key(ship, PARTS.len() + 1, u64::from(owner.seat()) << 16 | u64::from(owner.generation()))
}

/// What was last seen of one entity on an Owner.
#[derive(Debug, Default)]
struct Held {
    prints: Prints,
    /// For each part, a tick that its value cannot be from before.
    floors: [u32; PARTS.len()],
    predicted: bool,
    /// Whether an earlier connection left it, so that its values may be predicted ones.
    leftover: bool,
    update: u64,
}

/// One Owner's values.
#[derive(Debug, Default)]
pub(super) struct Holdings {
    held: FxHashMap<Entity, Held>,
    updates: u64,
    prints: Vec<(Entity, Prints)>,
}

/// What an Owner's values are checked against.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub(super) values: &'a Values,
    pub(super) lives: &'a Lives,
    pub(super) watch: &'a Watch,
}

impl Holdings {
    pub(super) fn note_connected(&mut self) {
        self.held.values_mut().for_each(|held| held.leftover = true);
    }

    pub(super) fn check(
        &mut self,
        (owner, id): (&Owner<Churn>, OwnerId),
        evidence: Evidence<'_>,
        reached: &mut Reached,
    ) -> Result<(), Violation> {
        let (world, Evidence { values, watch, .. }) = (owner.world(), evidence);
        self.updates += 1;
        self.prints.clear();
        each_print(world, |entity, prints| self.prints.push((entity, prints)));
        let bare = || watch.alive().iter().find(|e| self.prints.iter().all(|(own, _)| own != *e));
        let whole = self.prints.len() == watch.alive().len();
        ensure!(whole, "a spawn carries every value", "{id} has {:?} without them", bare());

        for &(entity, prints) in &self.prints {
            let predicted = owner.is_predicted(entity);
            let held = self.held.entry(entity).or_insert(Held { predicted, ..Held::default() });
            reached.add(Situation::ControlPassed, predicted && !held.predicted && !held.leftover);
            reached.add(Situation::ControlLost, !predicted && held.predicted && !held.leftover);
            if predicted {
                let confirmed =
                    world.get::<Birth>(entity).is_some_and(|b| b.frame < owner.horizon());
                let wrong = confirmed && !values.has(key(entity, 0, prints.parts[0]));
                ensure!(
                    !wrong || !watch.is_reconciled(owner),
                    ONE_MEANING,
                    "{id} predicts {entity} from a birth that did not commit"
                );
                held.floors = Default::default();
            } else if prints != held.prints {
                held.check_echo((owner, id), (entity, prints), evidence, reached)?;
            }
            (held.prints, held.predicted, held.update) = (prints, predicted, self.updates);
        }
        self.held.retain(|_, held| held.update == self.updates);

        for (ship, _) in world.read::<&Shots>() {
            ensure!(
                values.has(pilot_key(ship, id)) || !watch.is_reconciled(owner),
                SECRET,
                "{id} has the ControllerOnly value of {ship}"
            );
        }
        if self.updates.is_multiple_of(8) { check_view(owner, id) } else { Ok(()) }
    }
}

impl Held {
    fn check_echo(
        &mut self,
        (owner, id): (&Owner<Churn>, OwnerId),
        (entity, prints): (Entity, Prints),
        Evidence { values, lives, .. }: Evidence<'_>,
        reached: &mut Reached,
    ) -> Result<(), Violation> {
        let world = owner.world();
        let shown = || world.to_json(entity).map(|json| format!("{json:.40?}")).unwrap_or_default();
        let same_birth = values.has(key(entity, 0, prints.parts[0]));
        ensure!(same_birth, ONE_MEANING, "{id} has another birth as {entity}: {}", shown());

        // A new tenancy may start from the last committed values, which are older.
        let sight = lives.get(entity).and_then(|life| life.sight(id));
        let one_tenancy = !self.leftover && sight.is_some_and(|sight| sight.exits == 0);
        for (part, key) in prints.keys(entity) {
            let (name, before) = (PARTS[part], self.prints.parts[part]);
            let Some(&Span(first, last)) = values.spans.get(&key) else {
                let detail = format!("{id} has a stray {name} on {entity}: {}", shown());
                return Err(Violation { claim: HAD, detail });
            };
            if prints.parts[part] != before {
                let forward = !one_tenancy || last >= self.floors[part];
                ensure!(forward, FORWARD, "on {id}, the {name} of {entity} went back: {}", shown());
                self.floors[part] = self.floors[part].max(first);
                reached.add(Situation::ComponentRemoved, prints.parts[part] == ABSENT);
            }
        }
        for (target, key) in prints.reference_keys(entity) {
            ensure!(values.has(key), HAD, "on {id}, {entity} has a stray reference to {target}");
            ensure!(may_name(lives, id, target), SECRET, "on {id}, {entity} refers to {target}");
        }
        let linked = prints.parts[4] != ABSENT && prints.parts[4] == self.prints.parts[4];
        let masked = prints.references[0].is_none() && !self.prints.references[0].is_none();
        reached.add(Situation::ReferenceMasked, linked && masked);
        if let Some(label) = world.get::<Label>(entity)
            && prints.parts[3] != self.prints.parts[3]
        {
            let whole = label.text == Label::new(label.salt, label.text.len()).text;
            ensure!(whole, HAD, "{id} has a spliced Label on {entity}");
            reached.add(Situation::LargeValue, label.text.len() > 1400);
        }
        Ok(())
    }
}

/// Whether an Owner may have been told an id. No checker sees who could in the last send of a life.
pub(super) fn may_name(lives: &Lives, owner: OwnerId, target: Entity) -> bool {
    lives.get(target).is_some_and(|life| life.sight(owner).is_some() || life.died.is_some())
}

/// Interpolation mixes the values of one entity only.
fn check_view(owner: &Owner<Churn>, id: OwnerId) -> Result<(), Violation> {
    for (entity, (birth, _)) in owner.world().read::<(&Birth, Without<ControlledBy>)>() {
        let drawn = owner.view().get::<Pose>(entity);
        let own = drawn.is_none_or(|pose| pose.mark == birth.mark);
        ensure!(own, HAD, "{id} draws {entity}, of {birth:?}, at {drawn:?}");
    }
    Ok(())
}
