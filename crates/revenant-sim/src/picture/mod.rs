//! A checker for what players see, which fits any game. Worlds can agree although every picture on
//! the way was wrong, so this keeps the Authority's history, and holds each picture against it.

mod geometry;
mod judge;
mod looks;
mod report;

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    time::Duration,
};

use revenant::{
    Authority, Component, Entity, EventStatus, Frame, Game, Net, Owner, Resident, Status,
};

use judge::{History, Judge, Picture, Shown};
use looks::{Source, Watches};
pub use report::{PictureReport, Worst};

use crate::{Match, Player};

/// A picture is judged this long after it was drawn, when the frames that it predicts have happened.
const JUDGED_AFTER_SECONDS: f64 = 1.0;
const HISTORY_SECONDS: f64 = 6.0;
/// How long an entity may glide after it has changed timelines or vehicles.
const GLIDE_SECONDS: f64 = 2.0;

type EventReader<G> = fn(&Owner<G>) -> Vec<(Entity, Frame)>;

/// All that is kept of one Owner.
#[derive(Default)]
struct Screen {
    last_judged: Option<Picture>,
    waiting: VecDeque<Picture>,
    /// When each entity last changed timelines or vehicles, in frames.
    switched_at: BTreeMap<Entity, f64>,
    report: PictureReport,
}

/// Ticks a [`Match`] of your own game, and compares each picture of each Owner with the Authority's
/// history. Its [report](PictureReport) has tearing, overshoot, uneven motion and jumps.
///
/// Tell it which components to watch. Parents, [jumps](revenant::Step::jump) and
/// [vehicles](revenant::AttachedTo) always are. A picture is judged a second after it was drawn.
///
/// ```
/// use revenant::{Component, Game, Replicated, Settings, Step, World, WorldError};
/// use revenant_sim::{Conditions, Match, PictureChecker};
///
/// #[derive(Component, Clone)]
/// #[net(frequent)]
/// struct Position(#[net(precision = 0.01, lerp)] f32);
///
/// #[derive(Clone)]
/// struct Drift;
///
/// impl Game for Drift {
///     type Input = ();
///     fn register(world: &mut World) -> Result<(), WorldError> {
///         world.component::<Position>().add::<Replicated>()?;
///         Ok(())
///     }
///     fn step(&self, world: &mut World, _: &Step<'_, Self>) {
///         for (_, mut position) in world.query::<&mut Position>() {
///             position.0 += 0.5;
///         }
///     }
/// }
///
/// let mut game = Match::new(Drift, Settings::default().send_rate(20), 7);
/// game.authority_mut().world_mut().spawn(Position(0.0))?;
/// let player = game.join(Conditions::default());
///
/// let mut checker = PictureChecker::new(60, 20);
/// checker.watch_motion(0.01, |position: &Position| [position.0, 0.0, 0.0]);
/// checker.run(&mut game, 600);
///
/// let report = checker.report(player);
/// assert!(report.uneven.checked > 0 && report.uneven.count + report.tearing.count == 0, "{report}");
/// # Ok::<(), WorldError>(())
/// ```
pub struct PictureChecker<G: Game> {
    frame_rate: f64,
    send_interval: f64,
    watches: Watches,
    events: Vec<EventReader<G>>,
    is_watched: Box<dyn Fn(Entity) -> bool + Send + Sync>,
    history: History,
    /// The first frame of the history and its newest.
    recorded: Option<(f64, f64)>,
    screens: BTreeMap<Player, Screen>,
}

impl<G: Game> fmt::Debug for PictureChecker<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PictureChecker")
            .field("entities", &self.history.len())
            .finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone> + Clone> PictureChecker<G> {
    /// A checker for a match with this many frames and snapshots a second. It can start at any time.
    pub fn new(frame_rate: u32, send_rate: u32) -> Self {
        let frame_rate = f64::from(frame_rate.max(1));
        Self {
            frame_rate,
            send_interval: (frame_rate / f64::from(send_rate.max(1))).round().max(1.0),
            watches: Watches::default(),
            events: Vec::new(),
            is_watched: Box::new(|_| true),
            history: History::new(),
            recorded: None,
            screens: BTreeMap::new(),
        }
    }

    /// Watches a component that glides, as a point. `tolerance` is its precision, or whatever
    /// distance is too small to matter. What has been recorded so far is dropped.
    pub fn watch_motion<T: Component>(&mut self, tolerance: f64, place: fn(&T) -> [f32; 3]) {
        self.watches.add_motion(tolerance, place);
        self.start_afresh();
    }

    /// Watches a component that has no `lerp` field, and its coming and going. What has been
    /// recorded so far is dropped.
    pub fn watch_state<T: Component>(&mut self) {
        self.watches.add_state::<T>();
        self.start_afresh();
    }

    /// Checks that an event is not reported before its source's watched states of that frame.
    pub fn watch_event<E: Net>(&mut self) {
        self.events.push(|owner| {
            let reports = owner.events::<E>();
            let new =
                reports.filter(|report| report.first && report.status == EventStatus::Confirmed);
            new.map(|report| (report.source, report.frame)).collect()
        });
    }

    /// Looks only at some entities, which saves time in a large world.
    pub fn watch_only(&mut self, is_watched: impl Fn(Entity) -> bool + Send + Sync + 'static) {
        self.is_watched = Box::new(is_watched);
    }

    fn start_afresh(&mut self) {
        self.history.clear();
        self.recorded = None;
        self.screens.clear();
    }

    /// Runs and checks this many ticks.
    #[track_caller]
    pub fn run(&mut self, game: &mut Match<G>, ticks: u64) {
        for _ in 0..ticks {
            game.tick();
            self.look(game);
        }
    }

    /// Takes in a tick that you have run, or that another checker has. Call it after every one.
    pub fn look(&mut self, game: &Match<G>) {
        let drawing = |player: Player| (!game.is_frozen(player)).then(|| game.owner(player));
        self.look_at(game.network().now(), game.authority(), game.players().map(drawing));
    }

    /// Takes in a tick of a loop of your own, such as an engine's. Give the Owners in the same order each time,
    /// with `None` for one that has drawn nothing. [`Player::nth`] names them in a report.
    pub fn look_at<'a>(
        &mut self,
        now: Duration,
        authority: &Authority<G>,
        owners: impl IntoIterator<Item = Option<&'a Owner<G>>>,
    ) {
        self.record(authority);
        let now = now.as_secs_f64() * self.frame_rate;
        for (player, owner) in (0..).map(Player::nth).zip(owners) {
            if let Some(owner) = owner.filter(|owner| owner.status() == Status::Playing) {
                let mut screen = self.screens.remove(&player).unwrap_or_default();
                let picture = self.draw(owner, now, &mut screen);
                screen.waiting.push_back(picture);
                self.judge(now, &mut screen);
                self.screens.insert(player, screen);
            }
        }
    }

    fn record(&mut self, authority: &Authority<G>) {
        let frame = authority.present().number() as f64 - 1.0;
        if self.recorded.is_some_and(|(_, newest)| newest == frame) {
            return;
        }
        self.recorded = Some((self.recorded.map_or(frame, |(first, _)| first), frame));
        let world = authority.world();
        let living = world.residents().take_while(|resident| resident.is_alive());
        for entity in living.map(Resident::id).filter(|&entity| (self.is_watched)(entity)) {
            let look = self.watches.look(Source::World(world), entity);
            self.history.entry(entity).or_default().push_back((frame, look));
        }
        let oldest = frame - HISTORY_SECONDS * self.frame_rate;
        self.history.retain(|_, past| {
            while past.pop_front_if(|(frame, _)| *frame < oldest).is_some() {}
            !past.is_empty()
        });
    }

    fn draw(&self, owner: &Owner<G>, now: f64, screen: &mut Screen) -> Picture {
        let view = owner.view();
        let events = Vec::from_iter(self.events.iter().flat_map(|read| read(owner)));
        // Before this, the values that an entity is drawn from may be older than the history.
        let recorded_from = self.recorded.map_or(0.0, |(first, _)| first) + self.frame_rate;
        screen.switched_at.retain(|_, at| now - *at < GLIDE_SECONDS * self.frame_rate);
        let mut entities = BTreeMap::new();
        for &entity in self.history.keys() {
            let Some(time) = view.time_of(entity) else { continue };
            let look = self.watches.look(Source::View(view), entity);
            let is_predicted = owner.is_predicted(entity);
            let last = screen.waiting.back().and_then(|picture| picture.entities.get(&entity));
            let has_switched = |last: &Shown| {
                last.is_predicted != is_predicted || last.look.vehicle != look.vehicle
            };
            if last.is_some_and(has_switched) {
                screen.switched_at.insert(entity, now);
            }
            let frames =
                events.iter().filter(|(source, _)| *source == entity).map(|(_, frame)| frame);
            let event = frames.max().map(|frame| frame.number() as f64);
            let may_glide = screen.switched_at.contains_key(&entity);
            let is_judged = time >= recorded_from;
            entities
                .insert(entity, Shown { look, time, is_judged, is_predicted, may_glide, event });
        }
        Picture { at: now, view_time: view.time(), entities }
    }

    fn judge(&self, now: f64, screen: &mut Screen) {
        let reach = JUDGED_AFTER_SECONDS * self.frame_rate;
        let judge = Judge {
            watches: &self.watches,
            history: &self.history,
            send_interval: self.send_interval,
            reach: reach / 2.0,
        };
        while let Some(picture) = screen.waiting.pop_front_if(|picture| now - picture.at >= reach) {
            judge.judge(&picture, screen.last_judged.as_ref(), &mut screen.report);
            screen.last_judged = Some(picture);
        }
    }

    /// Starts every report afresh. The pictures that have been drawn so far are not judged.
    pub fn clear(&mut self) {
        for screen in self.screens.values_mut() {
            screen.report = PictureReport::default();
            let drawn = screen.waiting.iter_mut().flat_map(|picture| picture.entities.values_mut());
            for shown in drawn {
                shown.is_judged = false;
            }
        }
    }

    /// What has been found in an Owner's pictures.
    pub fn report(&self, player: Player) -> PictureReport {
        self.screens.get(&player).map(|screen| screen.report).unwrap_or_default()
    }
}
