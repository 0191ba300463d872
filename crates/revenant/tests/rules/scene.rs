//! A match of [`Yard`], with short names for what the tests do to it.
//!
//! Links are perfect unless a test says otherwise, so an Owner has in the same tick whatever the
//! Authority sends, and the Authority has the answer in the next.

use std::{
    collections::BTreeMap,
    ops::{Deref, DerefMut},
    time::Duration,
};

use revenant::{Bundle, ControlledBy, Entity, OwnerSettings, Settings, Status, World};
use revenant_sim::{Conditions, Direction, Match, Player};

use crate::yard::{Controls, Deed, Label, Log, Plan, Position, Stamped, Yard, age_of, stamp};

/// The default window, at the default frame rate.
pub(crate) const WINDOW_FRAMES: u64 = 6;

pub(crate) fn rtt_ms(milliseconds: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(milliseconds))
}

pub(crate) fn bad_link() -> Conditions {
    let link = rtt_ms(100).jitter(Duration::from_millis(30)).loss(0.1).duplication(0.05);
    link.reordering(0.05, Duration::from_millis(700))
}

pub(crate) fn spectator() -> OwnerSettings {
    OwnerSettings::default().spectator(true)
}

pub(crate) struct Scene(Match<Yard>);

impl Deref for Scene {
    type Target = Match<Yard>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Scene {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self::with(Settings::default())
    }

    pub(crate) fn with(settings: Settings) -> Self {
        Self::seeded(settings, 1)
    }

    pub(crate) fn seeded(settings: Settings, seed: u64) -> Self {
        Self(Match::new(Yard, settings, seed))
    }

    pub(crate) fn player(&mut self) -> Player {
        self.enter(OwnerSettings::default())
    }

    pub(crate) fn watcher(&mut self) -> Player {
        self.enter(spectator())
    }

    fn enter(&mut self, settings: OwnerSettings) -> Player {
        let player = self.add(settings, Conditions::default());
        assert!(self.run_until(600, |game| game.owner(player).status() == Status::Playing));
        self.run(20);
        player
    }

    pub(crate) fn present(&self) -> u64 {
        self.authority().present().number()
    }

    pub(crate) fn horizon(&self) -> u64 {
        self.authority().horizon().number()
    }

    /// Runs until `frame` is the next that the Authority simulates.
    pub(crate) fn run_to(&mut self, frame: u64) {
        assert!(self.run_until(1000, |game| game.authority().present().number() == frame));
    }

    pub(crate) fn truth(&self) -> &World {
        self.authority().world()
    }

    pub(crate) fn edit(&mut self) -> &mut World {
        self.authority_mut().world_mut()
    }

    pub(crate) fn log(&self) -> &Log {
        self.truth().resource().unwrap()
    }

    pub(crate) fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.edit().spawn(bundle).unwrap()
    }

    pub(crate) fn spawn_stamped(&mut self, count: usize) -> Vec<Entity> {
        (0..count).map(|_| self.spawn((Position(0), Stamped))).collect()
    }

    pub(crate) fn spawn_ship(&mut self, pilot: Player) -> Entity {
        let pilot = ControlledBy(self.id(pilot));
        self.spawn((Position(0), pilot))
    }

    pub(crate) fn put(&mut self, entity: Entity, bundle: impl Bundle) {
        self.edit().insert(entity, bundle).unwrap();
    }

    pub(crate) fn despawn(&mut self, entity: Entity) {
        assert!(self.edit().despawn(entity));
    }

    pub(crate) fn plan(&mut self, frame: u64, deed: Deed) {
        self.edit().resource_mut::<Plan>().unwrap().certain.push((frame, deed));
    }

    pub(crate) fn plan_unless_vetoed(&mut self, frame: u64, deed: Deed) {
        self.edit().resource_mut::<Plan>().unwrap().unless_vetoed.push((frame, deed));
    }

    pub(crate) fn set_visible(&mut self, player: Player, entity: Entity, visible: bool) {
        let (owner, authority) = (self.id(player), self.authority_mut());
        if visible { authority.show(owner, entity) } else { authority.hide(owner, entity) }
            .unwrap();
    }

    /// The Authority's entity with this label.
    pub(crate) fn named(&self, text: &str) -> Option<Entity> {
        self.truth().read::<&Label>().find(|(_, label)| label.0 == text).map(|(entity, _)| entity)
    }

    pub(crate) fn true_position(&self, entity: Entity) -> Option<i32> {
        self.truth().get::<Position>(entity).map(|position| position.0)
    }

    pub(crate) fn has(&self, player: Player, entity: Entity) -> bool {
        self.owner(player).world().is_alive(entity)
    }

    pub(crate) fn position(&self, player: Player, entity: Entity) -> Option<i32> {
        self.owner(player).world().get::<Position>(entity).map(|position| position.0)
    }

    pub(crate) fn label(&self, player: Player, entity: Entity) -> Option<&str> {
        self.owner(player).world().get::<Label>(entity).map(|label| label.0.as_str())
    }

    /// Stops the stream from the Authority, or lets it run again.
    pub(crate) fn stall(&self, player: Player, on: bool) {
        self.network().stall_stream(self.link(player), Direction::Down, on);
    }

    pub(crate) fn lose(&self, player: Player, direction: Direction, on: bool) {
        self.network().drop_datagrams(self.link(player), direction, on);
    }

    pub(crate) fn set_link(&self, player: Player, direction: Direction, conditions: Conditions) {
        self.network().set_conditions(self.link(player), direction, conditions);
    }

    pub(crate) fn hold(&self, player: Player, direction: Direction, on: bool) {
        self.network().hold_datagrams(self.link(player), direction, on);
    }

    /// Runs a tick, and returns the datagrams to the Owner that were held in it. Earlier ones are lost.
    pub(crate) fn capture(&mut self, player: Player) -> Vec<Vec<u8>> {
        self.hold(player, Direction::Down, true);
        self.network().take_held(self.link(player), Direction::Down);
        self.tick();
        self.network().take_held(self.link(player), Direction::Down)
    }

    /// Hands an Owner datagrams, which it reads in the next tick.
    pub(crate) fn deliver(&self, player: Player, datagrams: &[Vec<u8>]) {
        for datagram in datagrams {
            self.network().inject_datagram(self.link(player), Direction::Down, datagram);
        }
    }

    /// Gives an input for `frame` alone, and holds it and all that follow until they are released.
    pub(crate) fn give_late(&mut self, player: Player, frame: u64, controls: Controls) {
        assert!(self.run_until(1000, |game| game.owner(player).present().number() == frame));
        self.hold(player, Direction::Up, true);
        self.set_input(player, controls);
        self.tick();
        self.set_input(player, Controls::default());
    }

    /// Hands the Authority the inputs that were held, which it reads in the next tick.
    pub(crate) fn release_inputs(&self, player: Player) {
        let (network, link) = (self.network(), self.link(player));
        network.hold_datagrams(link, Direction::Up, false);
        for datagram in network.take_held(link, Direction::Up) {
            network.inject_datagram(link, Direction::Up, &datagram);
        }
    }

    /// Runs a tick in which the inputs of a player arrive only if it ends a burst of `ticks`.
    pub(crate) fn tick_in_bursts(&mut self, player: Player, ticks: u64) {
        if self.present().is_multiple_of(ticks) {
            self.release_inputs(player);
        }
        self.hold(player, Direction::Up, true);
        self.tick();
    }

    /// Stops the stamping, so that the match can come to rest.
    pub(crate) fn stop_stamping(&mut self) {
        let stamped: Vec<Entity> =
            self.truth().read::<&Stamped>().map(|(entity, _)| entity).collect();
        for entity in stamped {
            self.edit().remove::<Stamped>(entity);
        }
    }

    #[track_caller]
    pub(crate) fn assert_agreed(&mut self) {
        for player in self.players() {
            assert_eq!(self.take_errors(player), []);
        }
        assert_eq!(self.disagreement(), None);
    }
}

/// Follows one Owner's stamped Echoes.
#[derive(Default)]
pub(crate) struct Stamps {
    pub(crate) ages: BTreeMap<Entity, i32>,
}

impl Stamps {
    /// Each of the entities must be absent, or have a value that it once had and no older one than before.
    #[track_caller]
    pub(crate) fn check(&mut self, scene: &Scene, player: Player, entities: &[Entity]) {
        for &entity in entities.iter().filter(|&&entity| scene.has(player, entity)) {
            let value = scene.position(player, entity).expect("an Echo has lost its position");
            let age = age_of(value);
            assert_eq!(value, stamp(entity, age), "{entity} never had this value");
            let before = self.ages.insert(entity, age).unwrap_or(0);
            assert!(age >= before, "{entity} went back from age {before} to {age}");
        }
    }
}
