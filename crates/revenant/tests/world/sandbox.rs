//! A small game with one of everything, and the steps that tests of it share.

use std::{sync::Arc, time::Duration};

use revenant::{
    Button, Component, Construct, ControlledBy, ControllerOnly, Entity, Frame, Game, Net, Notice,
    Replicated, Settings, Step, World, WorldError,
};
use revenant_sim::{Conditions, Direction, Match, Player};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.25, lerp)] pub(crate) [f32; 2]);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, every = 4)]
pub(crate) struct Heat(pub(crate) u32);

#[derive(Component, Clone, Debug, Default, PartialEq)]
pub(crate) struct Label(#[net(max = 40)] pub(crate) String);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Health(pub(crate) u16);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Burning;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(pub(crate) Entity);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Inventory(pub(crate) Vec<Entity>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bullet {
    pub(crate) born: u64,
}

/// `ControllerOnly`.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ammo(pub(crate) u16);

/// Untagged: how many commands have named this entity.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Uses(pub(crate) u32);

/// Its count of references tells a test when it is dropped.
#[derive(Component, Debug, Default)]
#[net(local)]
pub(crate) struct Sprite(pub(crate) Arc<()>);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Score(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Turret {
    pub(crate) base: Entity,
    pub(crate) barrel: Entity,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct PartOf(pub(crate) Construct<Turret>);

#[derive(Net, Clone, Default)]
pub(crate) struct Controls {
    pub(crate) fire: Button,
    /// Calls off every deed that does harm.
    pub(crate) truce: Button,
    /// Doubles the presser's own x.
    pub(crate) leap: Button,
    /// Adds 3 to the x of every other ship.
    pub(crate) shove: Button,
}

pub(crate) const PRESSED: Button = Button::new(false, true);

pub(crate) fn fire() -> Controls {
    Controls { fire: PRESSED, ..Controls::default() }
}

#[derive(Net)]
pub(crate) struct Use(pub(crate) Entity);

/// Appends a letter to the label of the sender's ship.
#[derive(Net)]
pub(crate) struct Write(pub(crate) char);

#[derive(Net, Debug, PartialEq)]
pub(crate) struct Chat(#[net(max = 100_000)] pub(crate) String);

#[derive(Net, Debug, PartialEq)]
pub(crate) struct Look(pub(crate) Entity);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    Spawn,
    Despawn(Entity),
    Hurt(Entity),
    Demolish(Construct<Turret>),
}

/// A resource: what the Authority does in which frame.
#[derive(Clone, Default)]
pub(crate) struct Plan(pub(crate) Vec<(u64, Deed)>);

/// How many frames a bullet flies before it comes to rest.
pub(crate) const FLIGHT_FRAMES: u64 = 60;

#[derive(Clone)]
pub(crate) struct Sandbox;

impl Game for Sandbox {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Heat>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Burning>().add::<Replicated>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.component::<Inventory>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<PartOf>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.component::<Uses>();
        world.component::<Sprite>();
        world.construct::<Score>()?;
        world.construct::<Turret>()?;
        world.command::<Use>()?;
        world.command::<Write>()?;
        world.message::<Chat>()?;
        world.message::<Look>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        assert_eq!(world.read::<&Sprite>().count(), 0, "`step` sees no Local component");
        let frame = step.frame().number();
        for (_, (mut position, bullet)) in world.query::<(&mut Position, &Bullet)>() {
            if frame <= bullet.born + FLIGHT_FRAMES {
                position.0[1] += 1.0;
            }
        }
        let ships = world.query::<(&mut Position, &mut Ammo, &mut Label, &ControlledBy)>();
        for (_, (mut position, mut ammo, mut label, pilot)) in ships {
            if step.input(pilot).leap.pressed() {
                position.0[0] *= 2.0;
            }
            if step.owners().any(|other| other != pilot.0 && step.input(other).shove.pressed()) {
                position.0[0] += 3.0;
            }
            if step.input(pilot).fire.pressed() {
                ammo.0 -= 1;
                step.spawn_for(pilot, (*position, Bullet { born: frame })).unwrap();
            }
            for (_, Write(letter)) in step.commands().filter(|(from, _)| *from == pilot.0) {
                label.0.push(letter);
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            let ship = (Position([1.0, 0.0]), ControlledBy(owner), Ammo(100), Label::default());
            step.spawn(ship).unwrap();
        }
        for (ship, pilot) in world.read::<&ControlledBy>() {
            if step.left().any(|owner| owner == pilot.0) {
                step.despawn(ship);
            }
        }
        for (_, Use(target)) in step.commands() {
            world.get_mut::<Uses>(target).into_iter().for_each(|uses| uses.0 += 1);
        }
        if step.owners().any(|owner| step.input(owner).truce.pressed()) {
            let plan = world.resource_mut::<Plan>().into_iter();
            plan.for_each(|plan| plan.0.retain(|(_, deed)| matches!(deed, Deed::Spawn)));
        }
        let Plan(plan) = world.resource().cloned().unwrap_or_default();
        for (_, deed) in plan.into_iter().filter(|(at, _)| *at == step.frame().number()) {
            match deed {
                Deed::Spawn => _ = step.spawn(Health(1)).unwrap(),
                Deed::Despawn(entity) => step.despawn(entity),
                Deed::Hurt(entity) => world.get_mut::<Health>(entity).unwrap().0 -= 1,
                Deed::Demolish(turret) => {
                    let Turret { base, .. } = *world.resolve(turret).unwrap();
                    step.despawn(base);
                    step.destroy(turret);
                }
            }
        }
    }
}

/// The frame that staged scenes happen around. Every Owner has joined by then.
pub(crate) const CUE: u64 = 400;

pub(crate) fn label(text: &str) -> Label {
    Label(text.to_owned())
}

/// A world of one's own with the game's types.
pub(crate) fn world() -> World {
    let mut world = World::new();
    Sandbox::register(&mut world).unwrap();
    world
}

pub(crate) fn rtt(milliseconds: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(milliseconds))
}

pub(crate) fn sandbox() -> Match<Sandbox> {
    Match::new(Sandbox, Settings::default(), 1)
}

/// A match whose window is long enough for a test to hold inputs back.
pub(crate) fn patient_sandbox() -> Match<Sandbox> {
    Match::new(Sandbox, Settings::default().window(Duration::from_millis(500)), 1)
}

/// Short words for what most tests do to a match.
pub(crate) trait Stage {
    /// The Authority's world, to change.
    fn edit(&mut self) -> &mut World;
    fn truth(&self) -> &World;
    fn seen_by(&self, player: Player) -> &World;
    fn ship_of(&self, player: Player) -> Entity;
    /// Runs until the Authority has simulated `frame`.
    fn run_through(&mut self, frame: u64);
    /// Has an Owner give `input` for exactly `frame`.
    fn press(&mut self, player: Player, frame: u64, input: Controls);
    /// Keeps an Owner's inputs from the Authority.
    fn hold(&mut self, player: Player);
    /// Delivers what [`Stage::hold`] kept, in time for the next tick.
    fn release(&mut self, player: Player);
    /// Runs until all is quiet, and checks that all agree.
    fn settle(&mut self);
    /// The first frame of each rollback since the notices were last taken.
    fn rollbacks(&mut self) -> Vec<u64>;
}

impl Stage for Match<Sandbox> {
    fn edit(&mut self) -> &mut World {
        self.authority_mut().world_mut()
    }

    fn truth(&self) -> &World {
        self.authority().world()
    }

    fn seen_by(&self, player: Player) -> &World {
        self.owner(player).world()
    }

    #[track_caller]
    fn ship_of(&self, player: Player) -> Entity {
        let mut ships = self.truth().read::<&ControlledBy>();
        ships.find(|(_, pilot)| pilot.0 == self.id(player)).expect("it has a ship").0
    }

    #[track_caller]
    fn run_through(&mut self, frame: u64) {
        assert!(self.run_until(1000, |game| game.authority().present() == Frame::new(frame + 1)));
    }

    #[track_caller]
    fn press(&mut self, player: Player, frame: u64, input: Controls) {
        assert!(self.run_until(1000, |game| game.owner(player).present() == Frame::new(frame)));
        self.set_input(player, input);
    }

    fn hold(&mut self, player: Player) {
        self.network().hold_datagrams(self.link(player), Direction::Up, true);
    }

    fn release(&mut self, player: Player) {
        let (network, link) = (self.network(), self.link(player));
        network.hold_datagrams(link, Direction::Up, false);
        for datagram in network.take_held(link, Direction::Up) {
            network.inject_datagram(link, Direction::Up, &datagram);
        }
    }

    #[track_caller]
    fn settle(&mut self) {
        self.run(120);
        assert_eq!(self.disagreement(), None);
    }

    fn rollbacks(&mut self) -> Vec<u64> {
        let from = |notice| match notice {
            Notice::RolledBack { from, .. } => Some(from.number()),
            _ => None,
        };
        self.take_notices().into_iter().filter_map(from).collect()
    }
}

/// Has `player` call a truce two frames before [`CUE`], which the Authority has not heard of when
/// it has simulated `through`. [`Stage::release`] tells it.
#[track_caller]
pub(crate) fn call_late_truce(game: &mut Match<Sandbox>, player: Player, through: u64) {
    game.press(player, CUE - 2, Controls { truce: PRESSED, ..Controls::default() });
    game.hold(player);
    game.run_through(through);
}
