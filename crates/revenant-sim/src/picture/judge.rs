//! Comparing one picture with the Authority's history.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::RangeInclusive,
};

use revenant::Entity;

use super::{
    geometry::{Bounds, Point},
    looks::{Look, Watches},
    report::PictureReport,
};

/// The share by which a clock is steered, which is not counted as uneven.
const STEERING: f64 = 0.1;
/// Rounding in the arithmetic of times.
const EPSILON: f64 = 1e-3;

/// What each entity looked like after each recent frame, as the Authority first simulated it.
pub(super) type History = BTreeMap<Entity, VecDeque<(f64, Look)>>;

/// One entity in one picture.
#[derive(Debug)]
pub(super) struct Shown {
    pub(super) look: Look,
    /// The time that the view gives for it.
    pub(super) time: f64,
    pub(super) is_judged: bool,
    pub(super) is_predicted: bool,
    /// Whether it has lately changed timelines or vehicles, and may be between two times.
    pub(super) may_glide: bool,
    /// The frame of the newest event of it that was reported with this picture.
    pub(super) event: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Picture {
    /// When it was drawn, in frames.
    pub(super) at: f64,
    pub(super) view_time: f64,
    pub(super) entities: BTreeMap<Entity, Shown>,
}

pub(super) struct Judge<'a> {
    pub(super) watches: &'a Watches,
    pub(super) history: &'a History,
    pub(super) send_interval: f64,
    /// How far from its time a value is searched for, in frames.
    pub(super) reach: f64,
}

/// One entity of a picture, with its history.
#[derive(Clone, Copy)]
struct Case<'a> {
    entity: Entity,
    shown: &'a Shown,
    past: &'a VecDeque<(f64, Look)>,
    /// How many frames apart the values are that it is drawn between.
    spacing: f64,
}

impl<'a> Case<'a> {
    fn within(self, frames: RangeInclusive<f64>) -> impl Iterator<Item = &'a (f64, Look)> {
        let first = self.past.partition_point(|(frame, _)| frame < frames.start());
        self.past.range(first..).take_while(move |(frame, _)| frame <= frames.end())
    }

    fn near(self, frames: f64) -> impl Iterator<Item = &'a (f64, Look)> {
        self.within(self.shown.time - frames..=self.shown.time + frames)
    }

    /// Its true places near its time, with the parent and the count of jumps that it is drawn with.
    fn places(self, motion: usize, frames: f64) -> impl Iterator<Item = (f64, Point)> {
        let alike = self.near(frames).filter(move |(_, look)| look.cut == self.shown.look.cut);
        alike.filter_map(move |(frame, look)| Some((*frame, look.places[motion]?)))
    }
}

impl Judge<'_> {
    pub(super) fn judge(
        &self,
        picture: &Picture,
        before: Option<&Picture>,
        report: &mut PictureReport,
    ) {
        report.pictures += 1;
        for (&entity, shown) in picture.entities.iter().filter(|(_, shown)| shown.is_judged) {
            let Some(past) = self.history.get(&entity) else { continue };
            let delay = (picture.view_time - shown.time).max(0.0);
            let case = Case { entity, shown, past, spacing: self.send_interval + delay };
            let is_at_its_time =
                !shown.is_predicted && !shown.may_glide && shown.look.vehicle.is_none();
            if !shown.is_predicted {
                report.delay.note(delay, entity, shown.time);
                report.tearing.note(self.state_tearing(case) - EPSILON, entity, shown.time);
            }
            for (motion, place) in shown.look.places.iter().enumerate() {
                let Some(place) = *place else { continue };
                if is_at_its_time {
                    self.judge_place(case, motion, place, report);
                }
                if !shown.may_glide {
                    self.judge_ride(case, motion, place, picture, report);
                }
                let last =
                    before.and_then(|before| Some((before.at, before.entities.get(&entity)?)));
                if let Some((last_at, last)) = last
                    && last.look.cut == shown.look.cut
                    && let Some(last_place) = last.look.places[motion]
                {
                    let frames = if is_at_its_time { case.spacing + 1.0 } else { self.reach };
                    let step = Step { by: place - last_place, frames: picture.at - last_at };
                    self.judge_step(case, motion, step, frames + step.frames, report);
                }
            }
        }
    }

    /// A value that steps is never ahead of its entity, and is behind only until its next snapshot.
    fn state_tearing(&self, case: Case<'_>) -> f64 {
        let Shown { look, time, event, .. } = case.shown;
        let of_moves = if look.stride > 1.0 { case.spacing } else { 0.0 };
        // It waits for the slowest of the entity's values that glide.
        let motions =
            self.watches.motions.iter().zip(&look.places).filter(|(_, place)| place.is_some());
        let of_motions = motions.map(|(motion, _)| motion.every).max().unwrap_or(1);
        let tearing = |every: u32, is_same: &dyn Fn(&Look) -> bool| {
            let oldest = time - self.send_interval * f64::from(every + of_motions - 1) - of_moves;
            let oldest = event.map_or(oldest, |frame| frame.max(oldest));
            let frames = case.near(self.reach).filter(|(_, look)| is_same(look));
            frames.map(|(frame, _)| (frame - time).max(oldest - frame)).fold(self.reach, f64::min)
        };
        let of_cut = tearing(1, &|truth| truth.cut == look.cut);
        let states = self.watches.states.iter().enumerate();
        let of_states = states.map(|(place, state)| {
            tearing(state.every, &|truth| truth.states[place] == look.states[place])
        });
        of_states.fold(of_cut, f64::max)
    }

    fn judge_place(&self, case: Case<'_>, motion: usize, place: Point, report: &mut PictureReport) {
        let Case { entity, shown, spacing, .. } = case;
        let tolerance = self.watches.motions[motion].tolerance;
        let bounds =
            |frames: f64| Bounds::around(case.places(motion, frames).map(|(_, place)| place));
        let Some(widest) = bounds(self.reach + spacing) else { return };
        let overshoot = widest.distance_to(place) - tolerance;
        report.overshoot.note(overshoot, entity, shown.time);
        if overshoot <= 0.0 {
            let holds = |extra: &u32| {
                let bounds = bounds(spacing + f64::from(*extra) + EPSILON);
                bounds.is_some_and(|bounds| bounds.distance_to(place) <= tolerance)
            };
            let extra = (0..self.reach as u32).find(holds).map_or(self.reach, f64::from);
            report.tearing.note(extra, entity, shown.time);
        }
    }

    /// A rider is as far from its vehicle as it truly was, at about its own time.
    fn judge_ride(
        &self,
        case: Case<'_>,
        motion: usize,
        place: Point,
        picture: &Picture,
        report: &mut PictureReport,
    ) {
        let Some(vehicle) = case.shown.look.vehicle else { return };
        let drawn = picture.entities.get(&vehicle).and_then(|shown| shown.look.places[motion]);
        let Some((drawn, past)) = drawn.zip(self.history.get(&vehicle)) else { return };
        let offsets = case.places(motion, case.spacing).filter_map(|(frame, place)| {
            let (_, look) = Case { past, ..case }.within(frame..=frame).next()?;
            Some(place - look.places[motion]?)
        });
        if let Some(bounds) = Bounds::around(offsets) {
            let tolerance = 2.0 * self.watches.motions[motion].tolerance;
            report.riders.note(
                bounds.distance_to(place - drawn) - tolerance,
                case.entity,
                case.shown.time,
            );
        }
    }

    /// `frames` is how far from the entity's time the values are that the step may come from.
    fn judge_step(
        &self,
        case: Case<'_>,
        motion: usize,
        step: Step,
        frames: f64,
        report: &mut PictureReport,
    ) {
        let Case { entity, shown, .. } = case;
        let tolerance = self.watches.motions[motion].tolerance;
        let frames = frames + shown.look.stride - 1.0;
        let places = Vec::from_iter(case.places(motion, frames));
        let velocities =
            Vec::from_iter(places.iter().enumerate().filter_map(|(position, &(from, start))| {
                let &(to, end) =
                    places[position..].iter().find(|(to, _)| to - from >= shown.look.stride)?;
                Some((end - start) * (1.0 / (to - from)))
            }));
        let Some(spread) = Bounds::around(velocities.iter().copied()) else { return };
        let fastest = velocities.iter().map(|velocity| velocity.length()).fold(0.0, f64::max);
        let travel = (step.by.length() - 2.0 * tolerance).max(0.0) / fastest.max(tolerance);
        report.jumps.note(travel - 2.0 * step.frames, entity, shown.time);

        let has_cut = case.near(frames).count() > places.len();
        let is_whole = places[0].0 < shown.time - frames + self.send_interval + 1.0
            && places[places.len() - 1].0 > shown.time + frames - self.send_interval - 1.0;
        if is_whole && !has_cut && fastest > tolerance && spread.diagonal() <= tolerance {
            let expected = velocities[0] * step.frames;
            let error = ((step.by - expected).length() - 2.0 * tolerance) / expected.length();
            report.uneven.note(error - STEERING - EPSILON, entity, shown.time);
        }
    }
}

/// How an entity has moved since the last picture, and how many frames ago that was drawn.
#[derive(Clone, Copy)]
struct Step {
    by: Point,
    frames: f64,
}
