//! The captured match: a game that uses each coding of protocol 2, and what its two ends do between updates.

use std::time::Duration;

use revenant::{
    Authority, Button, Component, ControlledBy, ControllerOnly, Delivery, Entity, EventStatus,
    Game, Hidden, Net, OwnedBy, Owner, OwnerSettings, PredictedByAll, RelayedInputs, Replicated,
    SentEvery, Settings, Status, Step, World, WorldError,
    glam::{Quat, Vec3},
    transport::Transport,
};

pub(crate) const TICKS: u16 = 480;
/// From here on nothing moves, so both ends come to rest whatever their clocks do.
const LAST_MOVE: u16 = 380;

#[derive(Component, Clone, Copy, Default)]
#[net(frequent)]
struct Pose {
    #[net(precision = 0.01, lerp)]
    position: Vec3,
    #[net(bits = 10, lerp)]
    rotation: Quat,
}

#[derive(Component, Clone)]
struct Bird(f32);

#[derive(Component, Clone)]
struct Ammo(u8);

#[derive(Component, Clone)]
struct Arrow {
    archer: Entity,
    dies: u64,
}

/// Restricted.
#[derive(Component, Clone)]
struct Name(String);

/// Ownable.
#[derive(Component, Clone)]
struct Cursor(u16);

/// Too large for a datagram.
#[derive(Component, Clone)]
struct Map(Vec<u8>);

#[derive(Component, Clone)]
struct Round(u8);

#[derive(Net)]
struct Rename(String);

#[derive(Net)]
struct Chat(String);

#[derive(Net)]
struct Twang;

#[derive(Net, Clone, Copy, Default)]
pub(crate) struct Controls {
    walk: [i8; 6],
    fire: Button,
}

pub(crate) struct Fair;

impl Game for Fair {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Pose>().add::<Replicated>()?;
        world.component::<Arrow>().add::<Replicated>()?;
        world.component::<Map>().add::<Replicated>()?;
        world.component::<Ammo>().add::<ControllerOnly>()?;
        world.component::<Bird>();
        world.component::<RelayedInputs>();
        world.component::<SentEvery>();
        world.restrict::<Name>()?;
        world.ownable::<Cursor>(|write| Some(write.new))?;
        world.construct::<Round>()?;
        world.command::<Rename>()?;
        world.message::<Chat>()?;
        world.event::<Twang>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame().number();
        for (archer, (mut pose, mut ammo, pilot)) in
            world.query::<(&mut Pose, &mut Ammo, &ControlledBy)>()
        {
            let controls = step.input(pilot);
            pose.position.x += f32::from(controls.walk[0]) / 64.0;
            if controls.fire.pressed() {
                ammo.0 -= 1;
                step.spawn_for(pilot, (*pose, Arrow { archer, dies: frame + 20 })).unwrap();
                step.emit(archer, Twang).unwrap();
            }
        }
        for (arrow, _) in world.read::<&Arrow>().filter(|(_, arrow)| arrow.dies <= frame) {
            step.despawn(arrow);
        }
        for (sender, Rename(name)) in step.commands() {
            for archer in world.controlled_by(sender) {
                step.insert(archer, Name(name.clone())).unwrap();
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Pose::default(), Ammo(10), ControlledBy(owner))).unwrap();
            step.spawn((Cursor(0), OwnedBy(owner))).unwrap();
        }
        // Only arithmetic, which is the same on every platform.
        let time = step.frame().number().min(LAST_MOVE.into()) as f32 / 60.0;
        for (_, (mut pose, Bird(pace))) in world.query::<(&mut Pose, &Bird)>() {
            let turn = time * pace;
            pose.position = Vec3::new(turn * turn, 9.0 - turn, turn * turn * turn / 50.0);
            let length = (1.0 + turn * turn).sqrt();
            pose.rotation = Quat::from_xyzw(0.0, turn / length, 0.0, 1.0 / length);
        }
    }
}

pub(crate) fn time_of(tick: u16) -> Duration {
    Duration::from_secs(tick.into()) / 60
}

/// One line for each entity and Construct. A map is given by its sum.
fn describe(world: &World) -> String {
    let line = |resident: revenant::Resident<'_>| {
        let mut values = resident.to_json();
        if let Some(Map(bytes)) = resident.get() {
            let sum = (1..).zip(bytes).map(|(place, &byte)| place * u64::from(byte)).sum::<u64>();
            values.insert("Map".into(), sum.into());
        }
        format!("{} {}\n", resident.id(), serde_json::Value::Object(values))
    };
    world.residents().filter(|resident| resident.is_alive()).map(line).collect()
}

pub(crate) struct Server {
    pub(crate) authority: Authority<Fair>,
    chats: Vec<String>,
}

impl Server {
    /// Each setting that a welcome carries is given, so that the captures outlive a change of default.
    pub(crate) fn new() -> Self {
        let settings = Settings::default()
            .frame_rate(60)
            .send_rate(60)
            .seed(1)
            .window(Duration::from_millis(100))
            .input_hold(Duration::from_millis(250))
            .lag_compensation(Duration::from_millis(400))
            .compact(true);
        Self { authority: Authority::new(Fair, settings).unwrap(), chats: Vec::new() }
    }

    pub(crate) fn tick(&mut self, tick: u16, transport: &mut impl Transport) {
        self.edit(tick).unwrap();
        self.authority.update(time_of(tick), transport).unwrap();
        for (sender, chat) in self.authority.messages::<Chat>() {
            let delivery = if chat.0 == "psst" { Delivery::Unreliable } else { Delivery::Reliable };
            self.authority.broadcast(&chat, delivery).unwrap();
            self.chats.push(format!("{sender}: {}", chat.0));
        }
    }

    fn edit(&mut self, tick: u16) -> Result<(), WorldError> {
        let owners = Vec::from_iter(self.authority.owners());
        let world = self.authority.world_mut();
        let first_bird = world.read::<&Bird>().map(|(bird, _)| bird).next().unwrap_or_default();
        let map = || Map((0..3000).map(|place| (place % 251) as u8).collect());
        match tick {
            0 => {
                world.create(Round(1))?;
                world.spawn(map())?;
                for pace in 1..=24 {
                    world.spawn((Pose::default(), Bird(pace as f32 / 16.0)))?;
                }
                world.spawn((Pose::default(), Bird(2.0), SentEvery(4)))?;
            }
            60 => _ = world.spawn((map(), PredictedByAll, RelayedInputs(owners)))?,
            150 | 200 => {
                for (_, mut map) in world.query::<&mut Map>() {
                    map.0.insert(tick.into(), 7);
                }
            }
            220 => world.insert(first_bird, Hidden)?,
            250 => _ = world.remove::<Hidden>(first_bird),
            280 => _ = world.despawn(first_bird),
            300 => {
                let round = world.constructs::<Round>().map(|(round, _)| round).next().unwrap();
                world.destroy(round);
                world.create(Round(2))?;
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn outcome(&self) -> String {
        format!("chats {:?}\n{}", self.chats, describe(self.authority.world()))
    }
}

pub(crate) struct Client {
    pub(crate) owner: Owner<Fair>,
    chats: Vec<String>,
    twangs: usize,
}

impl Client {
    pub(crate) fn new(settings: OwnerSettings) -> Self {
        Self { owner: Owner::new(Fair, settings).unwrap(), chats: Vec::new(), twangs: 0 }
    }

    pub(crate) fn tick(&mut self, tick: u16, transport: &mut impl Transport) {
        let is_playing = self.owner.status() == Status::Playing;
        let controls = if is_playing { self.play(tick) } else { Controls::default() };
        self.owner.update(time_of(tick), transport, controls).unwrap();
        self.chats.extend(self.owner.messages::<Chat>().map(|chat| chat.0));
        let reports = self.owner.events::<Twang>();
        self.twangs += reports.filter(|report| report.status == EventStatus::Confirmed).count();
    }

    fn play(&mut self, tick: u16) -> Controls {
        let owner = &mut self.owner;
        match tick {
            70 => owner.command(&Rename("Ada".into())).unwrap(),
            // Too long to go with the inputs.
            80 => owner.command(&Rename("Ada".repeat(120))).unwrap(),
            90 => owner.send(&Chat("hello".into()), Delivery::Reliable).unwrap(),
            100 => owner.send(&Chat("psst".into()), Delivery::Unreliable).unwrap(),
            110 => owner.command(&Rename("Grace".into())).unwrap(),
            120..140 => {
                let cursor = owner.predicted().find(|&entity| owner.owns(entity)).unwrap();
                owner.write(cursor, Cursor(tick)).unwrap();
            }
            _ => {}
        }
        let pace = if (50..170).contains(&tick) { (tick % 9) as i8 } else { 0 };
        let fires = [60, 75, 110, 140, 190].contains(&tick);
        Controls { walk: [pace, 1, 2, 3, 4, 5], fire: Button::new(false, fires) }
    }

    pub(crate) fn outcome(&self) -> String {
        format!("chats {:?}\ntwangs {}\n{}", self.chats, self.twangs, describe(self.owner.world()))
    }
}
