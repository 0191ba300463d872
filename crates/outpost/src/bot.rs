//! A player that is a program. It knows only what its Owner tells it, and aims at what it draws.

use glam::{Vec2, Vec3, Vec3Swizzles};
use revenant::{AttachedTo, Button, Component, Entity, Owner, World};

use crate::{
    Body, Car, Controls, EDGE, Facing, Gate, Loot, Outpost, PingAt, Position, Seat, Site, Soldier,
    Team, cars::BOARDING_REACH, reach, rifles::RANGE,
};

/// It presses a button at most once in this many frames, which leaves time to see the result.
const PATIENCE_FRAMES: u64 = 30;
/// It goes for no pile that is further off.
const GREED: f32 = 8.0;
/// How far beside a target its aim wanders, so that some shots graze and some miss.
const UNSTEADINESS: f32 = 0.7;

/// Makes for the middle, shoots at whatever it sees, and takes what lies on its way. The first two players
/// of each team crew its car.
#[derive(Clone, Debug, Default)]
pub struct Bot {
    /// The frames that it has played.
    age: u64,
}

/// What a bot goes by in one frame.
struct Senses<'a> {
    owner: &'a Owner<Outpost>,
    soldier: Entity,
    team: Team,
    at: Vec3,
    /// A time in seconds that differs from bot to bot.
    clock: f32,
}

impl Bot {
    /// The input for the Owner's next update.
    pub fn play(&mut self, owner: &mut Owner<Outpost>) -> Controls {
        let Some(id) = owner.id() else { return Controls::default() };
        let Some(soldier) = Soldier::of(owner.world(), id) else { return Controls::default() };
        let Some(&Position(at)) = owner.world().get(soldier) else { return Controls::default() };
        self.age += 1;
        let clock = self.age as f32 / 60.0 + f32::from(id.seat()) * 7.0;
        let senses = Senses { owner, soldier, team: Team::of(id), at, clock };
        let every = |frames: u64| (self.age + u64::from(id.seat()) * 13).is_multiple_of(frames);

        let mut controls = match owner.world().get(soldier) {
            Some(Seat::Driver) => senses.drive(),
            Some(Seat::Gunner) => Controls::default(),
            None => senses.walk(id.seat() < 4, every(PATIENCE_FRAMES)),
        };
        let target = senses.target();
        controls.aim = target.map_or(controls.aim, |target| senses.aim_at(target));
        controls.fire = Button::hold(target.is_some());
        controls.throw = Button::new(false, target.is_some() && every(10 * PATIENCE_FRAMES));
        controls.jump = Button::new(false, every(7 * PATIENCE_FRAMES));
        controls.discard = Button::new(false, every(31 * PATIENCE_FRAMES));
        if let Some(target) = target.filter(|_| every(20 * PATIENCE_FRAMES)) {
            owner.command(&PingAt(target)).ok();
        }
        controls
    }
}

impl Senses<'_> {
    fn world(&self) -> &World {
        self.owner.world()
    }

    /// The nearest of some places, if it is within a distance.
    fn nearest(&self, places: impl Iterator<Item = Vec3>, within: f32) -> Option<Vec3> {
        let near = places.filter(|place| place.distance(self.at) < within);
        near.min_by(|a, b| a.distance(self.at).total_cmp(&b.distance(self.at)))
    }

    /// Where the foes with a `T` are drawn.
    fn foes<T: Component>(&self) -> impl Iterator<Item = Vec3> {
        let foes = self
            .world()
            .read::<(&T, Option<&Team>)>()
            .filter(|(_, (_, team))| *team != Some(&self.team));
        foes.filter_map(|(foe, _)| Some(self.owner.view().get::<Position>(foe)?.0))
    }

    /// A soldier if there is one in range, or else a monster that is close.
    fn target(&self) -> Option<Vec3> {
        self.nearest(self.foes::<Soldier>(), RANGE * 0.6)
            .or_else(|| self.nearest(self.foes::<Body>(), RANGE * 0.4))
    }

    fn aim_at(&self, target: Vec3) -> Vec3 {
        let wobble = Vec3::new(
            (self.clock * 2.3).sin(),
            (self.clock * 1.7).sin() / 2.0,
            (self.clock * 3.1).cos(),
        );
        (target + wobble * UNSTEADINESS - self.at).normalize_or_zero()
    }

    /// A car that stands still and has a seat free.
    fn car(&self) -> Option<Vec3> {
        let world = self.world();
        let riders =
            |car: Entity| world.read::<&AttachedTo>().filter(|(_, of)| of.0 == car).count();
        let cars = world.read::<(&Car, &Position)>().filter(|&(car, _)| riders(car) < 2);
        self.nearest(cars.map(|(_, (_, position))| position.0), RANGE / 2.0)
    }

    fn walk(&self, wants_a_car: bool, may_press: bool) -> Controls {
        let world = self.world();
        let car = self.car().filter(|_| wants_a_car);
        let piles = world.read::<(&Loot, &Site)>().map(|(_, (_, site))| site.0);
        let roaming = Vec3::new((self.clock / 9.0).sin(), 0.0, (self.clock / 5.0).cos()) * 45.0;
        // It gives up on piles now and then, as one may lie behind a wall.
        let pile = self.nearest(piles, GREED).filter(|_| self.clock % 6.0 < 4.0);
        let way = car.or(pile).unwrap_or(roaming) - self.at;
        let is_worth_a_press = |thing: Entity| world.get(thing) != Some(&Gate { is_open: true });
        let has_something_at_hand = reach::at_hand(world, self.at).is_some_and(is_worth_a_press);
        Controls {
            stick: way.xz().clamp_length_max(1.0),
            aim: way.normalize_or_zero(),
            interact: Button::new(false, may_press && has_something_at_hand),
            board: Button::new(
                false,
                may_press && car.is_some_and(|car| car.distance(self.at) < BOARDING_REACH),
            ),
            ..Controls::default()
        }
    }

    /// Waits for a gunner for a while, and then weaves about the field.
    fn drive(&self) -> Controls {
        let world = self.world();
        let Some(&AttachedTo(car)) = world.get(self.soldier) else { return Controls::default() };
        let is_alone = world.read::<&AttachedTo>().filter(|(_, of)| of.0 == car).count() < 2;
        let Some(&Facing(forward)) =
            world.get(car).filter(|_| !is_alone || self.clock % 20.0 > 14.0)
        else {
            return Controls::default();
        };
        let homeward = forward.perp().dot(-self.at.xz()).signum();
        let steering =
            if self.at.length() > EDGE * 0.6 { homeward } else { (self.clock * 1.3).sin() };
        Controls { stick: Vec2::new(steering, 1.0), ..Controls::default() }
    }
}
