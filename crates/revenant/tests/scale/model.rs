//! All the rules of interest at once, against a model that works everything out from scratch.

use std::collections::{BTreeMap, BTreeSet};

use revenant::{
    ChildOf, ControlledBy, Entity, Hidden, InRooms, OwnerId, OwnerSettings, Room, Settings,
    Viewpoint,
};
use revenant_sim::{Match, Player, Rng};

use crate::game::*;

const RADIUS: f32 = 10.0;
const HYSTERESIS: f32 = 4.0;

#[derive(Default)]
struct Thing {
    position: Option<[f32; 2]>,
    hidden: bool,
    rooms: Option<Vec<Room>>,
    parent: Option<Entity>,
    pilot: Option<OwnerId>,
    dying: bool,
}

#[derive(Default)]
struct Viewer {
    choices: BTreeMap<Entity, bool>,
    rooms: BTreeSet<Room>,
    viewpoint: Viewpoint,
    eye: Option<[f32; 2]>,
    near: BTreeSet<Entity>,
}

struct Model {
    visible_by_default: bool,
    things: BTreeMap<Entity, Thing>,
    viewers: BTreeMap<OwnerId, Viewer>,
}

impl Model {
    fn sees(&self, id: OwnerId, entity: Entity) -> bool {
        let (viewer, thing) = (&self.viewers[&id], &self.things[&entity]);
        let in_room = |rooms: &Vec<Room>| rooms.iter().any(|room| viewer.rooms.contains(room));
        let placed = match (thing.parent, thing.position) {
            (Some(parent), _) => self.sees(id, parent),
            (None, Some(_)) => viewer.near.contains(&entity),
            (None, None) => thing.rooms.is_some() || self.visible_by_default,
        };
        let by_rule = !thing.hidden && thing.rooms.as_ref().is_none_or(in_room) && placed;
        viewer.choices.get(&entity).copied().unwrap_or(thing.pilot == Some(id) || by_rule)
    }

    fn look(&mut self) {
        for (&id, viewer) in &mut self.viewers {
            let mut piloted = self.things.values().filter(|thing| thing.pilot == Some(id));
            let eye = match viewer.viewpoint {
                Viewpoint::Point(point) => Some(point),
                Viewpoint::Entity(entity) => self.things.get(&entity).and_then(|t| t.position),
                _ => piloted.find_map(|thing| thing.position),
            };
            viewer.eye = eye.or(viewer.eye);
            let is_near = |(entity, thing): &(&Entity, &Thing)| {
                let reach = RADIUS + if viewer.near.contains(entity) { HYSTERESIS } else { 0.0 };
                let apart = |([x, y], [px, py]): ([f32; 2], [f32; 2])| (x - px).hypot(y - py);
                viewer.eye.zip(thing.position).is_some_and(|pair| apart(pair) <= reach)
            };
            viewer.near = self.things.iter().filter(is_near).map(|(&entity, _)| entity).collect();
        }
    }

    /// The dead are looked from for one more send.
    fn advance(&mut self) {
        self.look();
        self.things.retain(|_, thing| !thing.dying);
        self.look();
    }

    fn kill(&mut self, entity: Entity) {
        self.things.get_mut(&entity).unwrap().dying = true;
        let children = self.things.iter().filter(|(_, thing)| thing.parent == Some(entity));
        let children: Vec<Entity> = children.map(|(&child, _)| child).collect();
        children.into_iter().for_each(|child| self.kill(child));
    }
}

struct Trial {
    play: Play,
    model: Model,
    players: Vec<Player>,
    rng: Rng,
}

impl Trial {
    fn new(seed: u64, settings: Settings) -> Self {
        let visible_by_default = !seed.is_multiple_of(3);
        let settings =
            settings.visible_by_default(visible_by_default).grid(grid(RADIUS, HYSTERESIS));
        let model = Model { visible_by_default, things: BTreeMap::new(), viewers: BTreeMap::new() };
        Self {
            play: Match::new(Field, settings, seed),
            model,
            players: vec![],
            rng: Rng::new(seed),
        }
    }

    fn point(&mut self) -> [f32; 2] {
        [(); 2].map(|()| self.rng.below(37) as f32 - 18.0)
    }

    fn thing(&mut self) -> Option<Entity> {
        let mut living = self.model.things.iter().filter(|(_, thing)| !thing.dying);
        living.nth(self.rng.index(self.model.things.len())).map(|(&entity, _)| entity)
    }

    fn viewer(&mut self) -> Option<OwnerId> {
        self.model.viewers.keys().nth(self.rng.index(self.model.viewers.len())).copied()
    }

    fn change_something(&mut self) {
        match self.rng.below(40) {
            0 => self.change_players(),
            1..=4 if self.model.things.len() < 80 => {
                let entity = spawn(&mut self.play, Health(1));
                self.model.things.insert(entity, Thing::default());
            }
            5..=14 => drop(self.change_viewer()),
            _ => drop(self.change_thing()),
        }
    }

    fn change_players(&mut self) {
        let conditions = link(self.rng.below(60)).loss(0.05);
        let position = self.rng.index(self.players.len());
        let seated = self.players.get(position).filter(|&&p| self.play.owner(p).id().is_some());
        match (self.rng.below(4), seated.copied()) {
            (0, Some(player)) if self.players.len() > 2 => {
                self.model.viewers.remove(&self.play.id(player));
                self.players.remove(position);
                self.play.leave(player);
            }
            (1, Some(player)) => self.play.reconnect(player, conditions),
            _ if self.players.len() < 5 => {
                let settings = OwnerSettings::default().input_margin(-3.0);
                let settings = settings.spectator(self.rng.chance(0.2));
                self.players.push(self.play.add(settings, conditions));
            }
            _ => {}
        }
    }

    fn change_viewer(&mut self) -> Option<()> {
        let (id, entity, point) = (self.viewer()?, self.thing()?, self.point());
        let (viewer, authority) = (self.model.viewers.get_mut(&id)?, self.play.authority_mut());
        let room = Room(self.rng.below(3) as u32);
        let result = match self.rng.below(8) {
            kind @ (0 | 1) => {
                viewer.choices.insert(entity, kind == 0);
                if kind == 0 { authority.show(id, entity) } else { authority.hide(id, entity) }
            }
            2 | 3 => {
                viewer.choices.remove(&entity);
                authority.reset_visibility(id, entity)
            }
            4 | 5 if viewer.rooms.insert(room) => authority.enter_room(id, room),
            4 | 5 => {
                viewer.rooms.remove(&room);
                authority.leave_room(id, room)
            }
            _ => {
                let kinds =
                    [Viewpoint::Controlled, Viewpoint::Entity(entity), Viewpoint::Point(point)];
                viewer.viewpoint = kinds[self.rng.index(3)];
                authority.set_viewpoint(id, viewer.viewpoint)
            }
        };
        result.unwrap();
        Some(())
    }

    fn change_thing(&mut self) -> Option<()> {
        let (entity, other, id, point) =
            (self.thing()?, self.thing()?, self.viewer(), self.point());
        let (thing, world) = (self.model.things.get_mut(&entity)?, world(&mut self.play));
        let rng = &mut self.rng;
        match rng.below(20) {
            0 => {
                world.despawn(entity);
                self.model.kill(entity);
            }
            1..=2 => {
                thing.hidden = rng.chance(0.3);
                world.toggle::<Hidden>(entity, thing.hidden).unwrap();
            }
            3..=5 => {
                let rooms = (0..3).filter(|_| rng.chance(0.5)).map(Room).collect();
                thing.rooms = rng.chance(0.5).then_some(rooms);
                put(world, entity, thing.rooms.clone().map(InRooms));
            }
            6..=7 if world.set_parent(entity, other).is_ok() => thing.parent = Some(other),
            6..=8 => {
                thing.parent = None;
                world.remove::<ChildOf>(entity);
            }
            9..=10 => {
                thing.pilot = id.filter(|_| rng.chance(0.6));
                put(world, entity, thing.pilot.map(ControlledBy));
            }
            _ => {
                let nudged = thing.position.map(|[x, y]| [x + rng.below(7) as f32 - 3.0, y]);
                let to = nudged.filter(|_| rng.chance(0.5)).unwrap_or(point);
                thing.position = rng.chance(0.85).then_some(to);
                put(world, entity, thing.position.map(Position));
            }
        }
        Some(())
    }

    /// Compares the model with what the Authority says, or with what the Owners hold.
    fn compare(&self, holds: impl Fn(Player, OwnerId, Entity) -> bool, context: &str) -> [u64; 2] {
        let mut answers = [0; 2];
        for &player in &self.players {
            let Some(id) = self.play.owner(player).id() else { continue };
            for &entity in self.model.things.keys() {
                let expected = self.model.sees(id, entity);
                assert_eq!(holds(player, id, entity), expected, "{context}: {id} and {entity}");
                answers[usize::from(expected)] += 1;
            }
        }
        answers
    }

    fn run(&mut self, seed: u64, rounds: u32, (changes, ticks): (u32, u64)) {
        let mut answers = [0; 2];
        (0..3).for_each(|_| self.change_players());
        for round in 1..=rounds {
            let context = format!("seed {seed}, round {round}");
            (0..changes).for_each(|_| self.change_something());
            self.play.run(ticks);
            self.model.advance();
            for id in self.players.iter().filter_map(|&player| self.play.owner(player).id()) {
                self.model.viewers.entry(id).or_default();
            }
            let authority = self.play.authority();
            let [no, yes] =
                self.compare(|_, id, entity| authority.is_visible(id, entity), &context);
            answers = [answers[0] + no, answers[1] + yes];
            if round.is_multiple_of(100) {
                self.play.run(2 * SECOND);
                for id in self.players.iter().map(|&player| self.play.id(player)) {
                    self.model.viewers.entry(id).or_default();
                }
                self.compare(|player, _, entity| has(&self.play, player, entity), &context);
                assert_eq!(self.play.disagreement(), None, "{context}");
            }
        }
        assert!(answers.iter().all(|&count| count > 300), "seed {seed}: {answers:?}");
    }
}

fn put<T: revenant::Component>(world: &mut revenant::World, entity: Entity, value: Option<T>) {
    match value {
        Some(value) => world.insert(entity, value).unwrap(),
        None => drop(world.remove::<T>(entity)),
    }
}

#[test]
fn many_changes_in_a_frame_leave_owners_seeing_what_the_model_does() {
    for seed in 0..24 {
        let settings = Settings::default().window(std::time::Duration::ZERO);
        Trial::new(seed, settings).run(seed, 300, (8, 2));
    }
}

#[test]
fn with_late_inputs_owners_come_to_see_what_the_model_does() {
    for seed in 100..108 {
        Trial::new(seed, Settings::default()).run(seed, 600, (1, 9));
    }
}
