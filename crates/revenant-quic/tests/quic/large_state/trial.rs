//! Gives a playing Owner a large Predicted value over a narrow link, and watches it arrive.
//!
//! The tests judge what does not depend on the machine's speed, and the `arrival` example the time.

use std::error::Error;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::{
    Authority, Button, Component, ControlledBy, Entity, Game, Owner, OwnerSettings, Replicated,
    Settings, Step, World, WorldError,
};
use revenant_quic::{Client, Impairment, Relay, Server};
use revenant_sim::Rng;

/// It only ends a trial that has already failed.
const PATIENCE: Duration = Duration::from_secs(90);
/// Several frames apart, so that no two presses fall into one frame.
const UPDATES_PER_PRESS: u64 = 6;
/// About two seconds.
const SPELL_UPDATES: u64 = 120;

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Component, Clone)]
struct Presses(u64);

#[derive(Component, Clone)]
struct Cargo(#[net(max = 1 << 20)] Vec<u8>);

struct Haul;

impl Game for Haul {
    type Input = Button;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Presses>().add::<Replicated>()?;
        world.component::<Cargo>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut presses, player)) in world.query::<(&mut Presses, &ControlledBy)>() {
            if step.input(player).pressed() {
                presses.0 += 1;
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Presses(0), ControlledBy(owner))).expect("the range has room");
        }
    }
}

/// What happened from the moment that the Authority was given the value.
#[derive(Debug)]
pub(crate) struct Arrival {
    /// Until the Owner's world held all of it.
    pub(crate) time: Duration,
    /// Until then, and for about two seconds in any case.
    pub(crate) presses_made: u64,
    pub(crate) presses_counted: u64,
    /// On the relay, both ways and until well after the arrival, beyond what play took before.
    pub(crate) extra_bytes: u64,
}

struct Trial {
    authority: Authority<Haul>,
    server: Server,
    owner: Owner<Haul>,
    client: Client,
    relay: Relay,
    start: Instant,
    updates: u64,
    is_pressing: bool,
    presses_made: u64,
}

impl Trial {
    fn new(bits_per_second: u64) -> Outcome<Self> {
        let link = Impairment::default()
            .rtt(Duration::from_millis(100))
            .bottleneck(bits_per_second, Duration::from_millis(500));
        let server = Server::bind("127.0.0.1:0")?;
        let relay = Relay::start(&server.url(), link, 1)?;
        Ok(Self {
            authority: Authority::new(Haul, Settings::default())?,
            server,
            owner: Owner::new(Haul, OwnerSettings::default())?,
            client: Client::connect(&relay.url())?,
            relay,
            start: Instant::now(),
            updates: 0,
            is_pressing: false,
            presses_made: 0,
        })
    }

    /// An Owner that is dropped or timed out is an error.
    fn run_until(&mut self, goal: &str, done: impl Fn(&Self) -> bool) -> Outcome<()> {
        while !done(self) {
            if self.start.elapsed() > PATIENCE {
                return Err(format!("gave up waiting until {goal}").into());
            }
            let presses = self.is_pressing && self.updates.is_multiple_of(UPDATES_PER_PRESS);
            let input = if presses { Button::tap() } else { Button::default() };
            self.presses_made += u64::from(presses);
            self.updates += 1;
            self.authority.update(self.start.elapsed(), &mut self.server)?;
            self.owner.update(self.start.elapsed(), &mut self.client, input)?;
            sleep(self.authority.next_frame_at().saturating_sub(self.start.elapsed()));
        }
        Ok(())
    }

    fn run_to_update(&mut self, update: u64) -> Outcome<()> {
        self.run_until("the updates have run", |trial| trial.updates >= update)
    }

    fn avatar(&self) -> Option<Entity> {
        self.owner.predicted().next()
    }

    fn presses_counted(&self) -> u64 {
        self.authority.world().read::<&Presses>().map(|(_, presses)| presses.0).sum()
    }
}

/// Runs one trial, with a value of this many random bytes and a round trip of 100 ms.
pub(crate) fn run(size: usize, bits_per_second: u64) -> Outcome<Arrival> {
    let mut trial = Trial::new(bits_per_second)?;
    trial.run_until("the Owner has its avatar", |trial| trial.avatar().is_some())?;
    let avatar = trial.avatar().expect("it has just been found");
    trial.relay.take_stats();
    trial.run_to_update(trial.updates + SPELL_UPDATES)?;
    let usual_bytes_per_update = trial.relay.take_stats().forwarded_bytes() / SPELL_UPDATES;

    let mut rng = Rng::new(1);
    let bytes: Vec<u8> = (0..size).map(|_| rng.next_u64() as u8).collect();
    trial.authority.world_mut().insert(avatar, Cargo(bytes.clone()))?;
    let given_at = Instant::now();
    let given_update = trial.updates;
    trial.is_pressing = true;
    trial.run_until("the value has arrived", |trial| {
        trial.owner.world().get::<Cargo>(avatar).is_some_and(|cargo| cargo.0 == bytes)
    })?;
    let time = given_at.elapsed();

    trial.run_to_update(given_update + SPELL_UPDATES)?;
    trial.is_pressing = false;
    trial.run_to_update(trial.updates + SPELL_UPDATES)?;
    let usual_bytes = usual_bytes_per_update * (trial.updates - given_update);
    Ok(Arrival {
        time,
        presses_made: trial.presses_made,
        presses_counted: trial.presses_counted(),
        extra_bytes: trial.relay.take_stats().forwarded_bytes().saturating_sub(usual_bytes),
    })
}
