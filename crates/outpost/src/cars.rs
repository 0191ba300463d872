//! A car for a driver and a gunner.
//!
//! Both predict it, and the gunner is sent the driver's stick to do so. Everyone draws the riders on the
//! car as they see it, whether each is Predicted or an Echo.

use glam::{Vec2, Vec3};
use revenant::{
    AttachedTo, Component, ControlledBy, Drawn, Entity, OwnerId, RelayedInputs, Step, With, World,
};

use crate::{
    Facing, Outpost, Position, Soldier, Team,
    space::{Block, flat, slide},
};

pub(crate) const BOARDING_REACH: f32 = 3.5;
const RADIUS: f32 = 1.4;
const SPEED_MAX: f32 = 14.0;
/// In metres a second, each second.
const ACCELERATION: f32 = 8.0;
const TURNING_RADIUS: f32 = 10.0;

/// Marks a car.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Car;

/// How fast a car goes forward.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub struct Speed(#[net(precision = 0.1)] pub f32);

/// Where a soldier sits in the car that it is [`AttachedTo`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// In front. The first to get in sits here.
    Driver,
    /// Behind, and higher.
    Gunner,
}

impl Seat {
    /// Where the rider of this seat has its feet.
    pub fn on(self, Position(car): Position, Facing(forward): Facing) -> Position {
        let (ahead, above) = match self {
            Self::Driver => (0.6, 0.3),
            Self::Gunner => (-0.8, 1.0),
        };
        Position(car + flat(forward * ahead) + Vec3::Y * above)
    }
}

pub(crate) fn place_rider(rider: Drawn<'_>, car: Drawn<'_>) -> Option<Position> {
    Some(rider.get::<Seat>()?.on(car.get()?, car.get()?))
}

pub(crate) fn park(world: &mut World, team: Team) {
    let parts = (Car, Position(team.base() + Vec3::Z * 10.0), Facing(Vec2::Y), Speed(0.0));
    world.spawn(parts).ok();
}

pub(crate) fn drive(world: &mut World, step: &Step<'_, Outpost>) {
    let blocks = Block::all(world);
    let cars = world.query::<(&mut Position, &mut Facing, &mut Speed, Option<&ControlledBy>)>();
    for (_, (mut position, mut facing, mut speed, driver)) in cars {
        let stick = driver
            .map_or(Vec2::ZERO, |driver| step.input(driver).stick)
            .clamp(-Vec2::ONE, Vec2::ONE);
        let most = ACCELERATION * step.seconds();
        speed.0 += (stick.y * SPEED_MAX - speed.0).clamp(-most, most);
        let distance = speed.0 * step.seconds();
        if distance != 0.0 {
            facing.0 =
                (facing.0 + facing.0.perp() * (stick.x * distance / TURNING_RADIUS)).normalize();
            position.0 = slide(position.0, flat(facing.0 * distance), RADIUS, &blocks);
        }
    }
}

/// A rider's own position is what it shoots from, and what it is seen from.
pub(crate) fn carry_riders(world: &mut World) {
    let riders = world.read::<(&Seat, &AttachedTo)>();
    let places = riders.filter_map(|(rider, (seat, car))| {
        Some((rider, seat.on(*world.get(car.0)?, *world.get(car.0)?)))
    });
    for (rider, place) in Vec::from_iter(places) {
        if let Some(position) = world.get_mut::<Position>(rider) {
            *position = place;
        }
    }
}

/// The player in one seat of a car.
fn player_in(world: &World, car: Entity, seat: Seat) -> Option<OwnerId> {
    let mut riders = world.read::<(&Seat, &AttachedTo, &ControlledBy)>();
    riders
        .find(|(_, (taken, of, _))| **taken == seat && of.0 == car)
        .map(|(_, (.., player))| player.0)
}

fn free_seat_near(world: &World, at: Vec3) -> Option<(AttachedTo, Seat)> {
    let cars = world
        .read::<(&Position, With<Car>)>()
        .filter(|(_, (car, ()))| car.0.distance(at) <= BOARDING_REACH);
    let mut seats =
        cars.flat_map(|(car, _)| [Seat::Driver, Seat::Gunner].map(|seat| (AttachedTo(car), seat)));
    seats.find(|&(car, seat)| player_in(world, car.0, seat).is_none())
}

/// Two may want one seat, so the Authority gives them out.
pub(crate) fn board(world: &mut World, step: &Step<'_, Outpost>) {
    for player in step.owners().filter(|&player| step.input(player).board.pressed()) {
        let Some(soldier) = Soldier::of(world, player) else { continue };
        if world.has::<Seat>(soldier) {
            world.remove_bundle::<(AttachedTo, Seat)>(soldier);
        } else if let Some(seat) =
            world.get(soldier).and_then(|&Position(at)| free_seat_near(world, at))
        {
            world.insert(soldier, seat).ok();
        }
    }
}

/// Gives each car to whoever sits in it now, however they came or went.
pub(crate) fn follow_crews(world: &mut World) {
    for car in Vec::from_iter(world.read::<&Car>().map(|(car, _)| car)) {
        let driver = player_in(world, car, Seat::Driver);
        let gunner = player_in(world, car, Seat::Gunner);
        world.set_predictors(car, gunner).ok();
        match driver {
            _ if driver == world.get(car).map(|&ControlledBy(player)| player) => {}
            Some(driver) => {
                _ = world.insert(car, (ControlledBy(driver), RelayedInputs(vec![driver])))
            }
            None => world.remove_bundle::<(ControlledBy, RelayedInputs)>(car),
        }
    }
}
