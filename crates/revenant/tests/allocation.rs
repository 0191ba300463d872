//! While nothing spawns and no heap value changes, an update allocates nothing, on either side.
//!
//! Buffers grow to the largest size they have needed, so each match is played for a while first.

#![allow(unsafe_code, reason = "a global allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    backtrace::Backtrace,
    cell::{Cell, RefCell},
    time::Duration,
};

use revenant::{
    Authority, Button, Component, ControlledBy, Entity, Game, Grid, Net, Owner, OwnerSettings,
    Replicated, Settings, Status, Step, World, WorldError,
    transport::{Incoming, LinkId, Transport},
};
use revenant_sim::{Conditions, Endpoint, Network, Rng};

thread_local! {
    static COUNTING: Cell<bool> = const { Cell::new(false) };
    /// Where each counted allocation was made.
    static COUNTED: RefCell<Vec<Backtrace>> = const { RefCell::new(Vec::new()) };
}

struct Counter;

#[global_allocator]
static ALLOCATOR: Counter = Counter;

// SAFETY: both calls go to the system's allocator unchanged. Growing and zeroing use `alloc`.
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if COUNTING.get() {
            counting(false, || COUNTED.with_borrow_mut(|all| all.push(Backtrace::force_capture())));
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn counting<R>(on: bool, work: impl FnOnce() -> R) -> R {
    let before = COUNTING.replace(on);
    let result = work();
    COUNTING.set(before);
    result
}

/// A transport whose own allocations are left out.
struct Uncounted(Endpoint);

impl Transport for Uncounted {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        counting(false, || self.0.receive())
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        counting(false, || self.0.send_datagram(link, bytes));
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        counting(false, || self.0.send_stream(link, bytes))
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        counting(false, || self.0.close(link, reason));
    }
}

#[derive(Component, Clone, Copy)]
#[net(frequent)]
struct Position(#[net(precision = 0.01, lerp)] [f32; 2]);

/// The centre of a mover's circle.
#[derive(Component, Clone, Copy)]
struct Orbit([f32; 2]);

#[derive(Component, Clone, Copy)]
struct Health(u32);

#[derive(Component, Clone, Copy)]
struct Loadout([f32; 16]);

#[derive(Component, Clone, Copy)]
struct Target(Entity);

#[derive(Component, Clone)]
struct Label(String);

#[derive(Net, Clone, Default)]
struct Controls {
    thrust: [f32; 3],
    look: [f32; 2],
    boost: Button,
}

struct Orbits;

impl Game for Orbits {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Loadout>().add::<Replicated>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Orbit>();
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            let Controls { thrust, look, boost } = step.input(pilot);
            let speed = if boost.pressed() { 2.0 } else { 1.0 };
            position.0[0] = position.0[0] * 0.9 + (thrust[0] + look[0]) * speed * step.seconds();
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number() as u32;
        for (entity, (mut position, orbit)) in world.query::<(&mut Position, &Orbit)>() {
            let angle = ((frame + entity.index()) % 120) as f32 / 120.0 * std::f32::consts::TAU;
            position.0 = [orbit.0[0] + 4.0 * angle.cos(), orbit.0[1] + 4.0 * angle.sin()];
        }
        let rare = world.query::<(&mut Health, &mut Loadout, &mut Target)>();
        for (entity, (mut health, mut loadout, mut target)) in rare {
            if (frame + entity.index()).is_multiple_of(60) {
                health.0 = frame % 100;
                loadout.0[3] = frame as f32;
                let other = entity.index() ^ step.random(entity).below(4);
                target.0 = Entity::new(other, entity.version());
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Setup {
    loss: f64,
    input_margin: f32,
    budget: u32,
    /// How far the movers of the second half are from the first, which the Owners are among.
    spread: f32,
}

const CALM: Setup = Setup { loss: 0.0, input_margin: 1.25, budget: 1 << 20, spread: 300.0 };

struct Rig {
    network: Network,
    authority: (Authority<Orbits>, Uncounted),
    owners: Vec<(Owner<Orbits>, Uncounted)>,
    rng: Rng,
}

impl Rig {
    fn new(setup: Setup) -> Self {
        let grid = Grid::new(100.0, |position: &Position| position.0).hysteresis(1.0);
        let settings = Settings::default().grid(grid).budget(setup.budget);
        let (network, authority) = (Network::new(3), Authority::new(Orbits, settings).unwrap());
        let link = Conditions::default().rtt(Duration::from_millis(80)).loss(setup.loss);
        let owner = |_| {
            let settings = OwnerSettings::default().input_margin(setup.input_margin);
            (Owner::new(Orbits, settings).unwrap(), Uncounted(network.connect(link)))
        };
        let (owners, listener) = ((0..3).map(owner).collect(), Uncounted(network.listener()));
        let mut rig = Self { network, authority: (authority, listener), owners, rng: Rng::new(3) };
        rig.run(120, [false; 2]);

        let movers: Vec<Entity> = (0..256).map(|number| rig.spawn_mover(number, setup)).collect();
        for (owner, _) in &rig.owners {
            let (authority, id) = (&mut rig.authority.0, owner.id().unwrap());
            let ship = (Position([0.0; 2]), ControlledBy(id), Label("ship".into()));
            authority.world_mut().spawn(ship).unwrap();
            movers[..8].iter().for_each(|&mover| authority.set_priority(id, mover, 2.0).unwrap());
        }
        rig.run(6000, [false; 2]);
        rig
    }

    fn spawn_mover(&mut self, number: u16, setup: Setup) -> Entity {
        let centre = [f32::from(number % 16) - 8.0, f32::from(number / 128) * setup.spread];
        let rare = (Health(0), Loadout([0.0; 16]), Target(Entity::NONE), Label("mover".into()));
        self.authority.0.world_mut().spawn((Position(centre), Orbit(centre), rare)).unwrap()
    }

    /// Counts inside the updates of the Authority, or of the Owners.
    fn run(&mut self, ticks: u32, [on_authority, on_owners]: [bool; 2]) {
        for _ in 0..ticks {
            let now = self.network.now() + Duration::from_secs(1) / 60;
            self.network.advance_to(now);
            let (authority, listener) = &mut self.authority;
            counting(on_authority, || authority.update(now, listener)).unwrap();
            for (owner, transport) in &mut self.owners {
                let thrust = [self.rng.fraction() as f32 - 0.5; 3];
                let boost = Button::new(false, self.rng.chance(0.1));
                let controls = Controls { thrust, look: [0.1; 2], boost };
                counting(on_owners, || owner.update(now, transport, controls)).unwrap();
            }
        }
    }

    #[track_caller]
    fn assert_no_allocation(&mut self, sides: [bool; 2]) {
        self.run(600, sides);
        let counted = COUNTED.take();
        if let Some(first) = counted.first() {
            panic!("{} allocations, the first at\n{first}", counted.len());
        }
        for (owner, _) in &self.owners {
            assert_eq!(owner.status(), Status::Playing);
            assert!(owner.world().read::<&Position>().count() > 128);
            assert!(owner.world().read::<&Health>().any(|(_, health)| health.0 > 0));
        }
    }
}

const BOTH: [bool; 2] = [true; 2];

#[test]
fn the_counter_sees_the_allocations_of_a_spawn_on_each_side() {
    let mut rig = Rig::new(CALM);
    for sides in [[true, false], [false, true]] {
        rig.spawn_mover(0, CALM);
        rig.run(20, sides);
        assert!(!COUNTED.take().is_empty());
    }
}

#[test]
fn a_steady_match_allocates_nothing() {
    Rig::new(CALM).assert_no_allocation(BOTH);
}

#[test]
fn loss_allocates_nothing() {
    Rig::new(Setup { loss: 0.05, input_margin: 3.0, ..CALM }).assert_no_allocation(BOTH);
}

#[test]
fn a_tight_budget_allocates_nothing() {
    Rig::new(Setup { budget: 12_000, ..CALM }).assert_no_allocation(BOTH);
}

#[test]
fn rollbacks_allocate_nothing() {
    let mut rig = Rig::new(Setup { input_margin: -3.0, ..CALM });
    let before = rig.authority.0.stats().rollbacks;
    rig.assert_no_allocation(BOTH);
    assert!(rig.authority.0.stats().rollbacks > before + 500);
}

/// To an Owner, an entity that comes into view is a spawn.
#[test]
fn entities_crossing_the_edge_of_view_allocate_nothing_on_the_authority() {
    let mut rig = Rig::new(Setup { spread: 101.0, ..CALM });
    rig.assert_no_allocation([true, false]);
    let changes = (0..120).map(|_| {
        rig.run(1, [false; 2]);
        rig.owners[0].0.changes().count()
    });
    assert!(changes.sum::<usize>() > 200);
}
