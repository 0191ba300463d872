//! How far ahead of the local time the newest snapshot can be relied on to be.
//!
//! That lead falls while the next snapshot is awaited, and rises when it comes. Its lowest recent
//! value says how far the view has to trail. A single deep dip, such as a hitch of the Authority,
//! is left out: more delay would not undo it, and would last for seconds.

use std::collections::VecDeque;

/// How many samples count. One is taken in about every frame.
const SAMPLES_MAX: usize = 256;
const SAMPLE_FRAMES_MIN: f64 = 0.75;
/// A lead that is this far below the safe one is a dip.
const DIP_SECONDS: f64 = 0.05;
const DIP_FRAMES_MIN: f64 = 2.0;
/// Nothing is a dip until the link has been watched for this long.
const WARM_UP_SECONDS: f64 = 1.0;
/// A dip that follows another within this time is the link's habit, and counts.
const HABIT_SECONDS: f64 = 4.0;
/// After this long, a lower lead or a higher one is the new state of things.
const FALL_SECONDS: f64 = 0.5;
const RISE_SECONDS: f64 = 0.75;

#[derive(Clone, Copy, Debug)]
struct Lead {
    /// The local time. Both are in frames.
    at: f64,
    frames: f64,
}

/// Snapshots that have been arriving far later than usual.
#[derive(Debug)]
struct Dip {
    /// When the first of them came, and the lead that the last one left.
    began_at: f64,
    last: f64,
    samples: Vec<Lead>,
}

#[derive(Debug)]
pub(super) struct Leads {
    frame_rate: f64,
    send_interval: f64,
    /// The most that the safe lead is below the usual one.
    spread_max: f64,
    first_at: Option<f64>,
    last_sample_at: f64,
    /// The samples since the last snapshot came.
    waiting: Vec<Lead>,
    counted: VecDeque<Lead>,
    dip: Option<Dip>,
    last_dip_ended_at: f64,
    safe: Option<f64>,
    /// Working memory.
    sorted: Vec<f64>,
}

impl Leads {
    pub(super) fn new(frame_rate: u32, send_interval: u32, spread_max: f64) -> Self {
        Self {
            frame_rate: frame_rate.into(),
            send_interval: send_interval.into(),
            spread_max,
            first_at: None,
            last_sample_at: f64::NEG_INFINITY,
            waiting: Vec::with_capacity(SAMPLES_MAX),
            counted: VecDeque::with_capacity(2 * SAMPLES_MAX),
            dip: None,
            last_dip_ended_at: f64::NEG_INFINITY,
            safe: None,
            sorted: Vec::with_capacity(SAMPLES_MAX),
        }
    }

    /// The lead that the next snapshot is all but sure to keep, once one has come.
    pub(super) fn safe(&self) -> Option<f64> {
        // For as long as snapshots are late, the view must not run ahead of them.
        let in_dip = self.dip.as_ref().map(|dip| dip.last - (self.send_interval - 1.0));
        self.safe.map(|safe| safe.min(in_dip.unwrap_or(safe)))
    }

    /// Notes the lead at an update, if it is time for a sample.
    pub(super) fn sample(&mut self, at: f64, frames: f64) {
        if at - self.last_sample_at >= SAMPLE_FRAMES_MIN {
            self.last_sample_at = at;
            self.waiting.push(Lead { at, frames });
        }
    }

    /// Notes that a newer snapshot has come, which leaves this lead.
    pub(super) fn note_arrival(&mut self, at: f64, frames: f64) {
        let first_at = *self.first_at.get_or_insert(at);
        let Some(safe) = self.safe else {
            let frames = frames - (self.send_interval - 1.0);
            self.counted.push_back(Lead { at, frames });
            self.safe = Some(frames);
            return;
        };
        let lowest = self.waiting.iter().map(|lead| lead.frames).fold(frames, f64::min);
        let is_warm = at - first_at >= WARM_UP_SECONDS * self.frame_rate;
        if is_warm && lowest < safe - self.dip_frames() {
            self.go_on_with_dip(at, frames);
        } else {
            self.end_dip(at);
            self.counted.extend(self.waiting.drain(..));
            self.follow_a_rise(at);
        }
        self.counted.drain(..self.counted.len().saturating_sub(SAMPLES_MAX));
        let count = self.counted.len();
        self.safe =
            Some(self.quantile(count, 0.002).max(self.quantile(count, 0.5) - self.spread_max));
    }

    fn dip_frames(&self) -> f64 {
        (DIP_SECONDS * self.frame_rate).max(DIP_FRAMES_MIN)
    }

    fn go_on_with_dip(&mut self, at: f64, frames: f64) {
        let dip = self.dip.get_or_insert(Dip { began_at: at, last: frames, samples: Vec::new() });
        dip.last = frames;
        dip.samples.append(&mut self.waiting);
        if at - dip.began_at >= FALL_SECONDS * self.frame_rate {
            // The wait for the first late snapshot is no part of the new state.
            self.counted.clear();
            self.counted.extend(dip.samples.iter().filter(|lead| lead.at >= dip.began_at));
            self.counted.push_back(Lead { at, frames });
            self.dip = None;
        }
    }

    fn end_dip(&mut self, at: f64) {
        let Some(dip) = self.dip.take() else { return };
        if dip.began_at - self.last_dip_ended_at < HABIT_SECONDS * self.frame_rate {
            self.counted.extend(dip.samples);
        }
        self.last_dip_ended_at = at;
    }

    /// Forgets the older samples if all the latest are far above them.
    fn follow_a_rise(&mut self, at: f64) {
        let older =
            self.counted.partition_point(|lead| lead.at < at - RISE_SECONDS * self.frame_rate);
        let lowest = self.counted.range(older..).map(|lead| lead.frames).reduce(f64::min);
        let (Some(lowest), Some(safe)) = (lowest, self.safe) else { return };
        let usual_most = lowest - self.dip_frames();
        if older > 0 && safe < usual_most && self.quantile(older, 0.5) < usual_most {
            self.counted.drain(..older);
        }
    }

    /// A quantile of the oldest `count` samples, of which there is at least one.
    fn quantile(&mut self, count: usize, share: f64) -> f64 {
        self.sorted.clear();
        self.sorted.extend(self.counted.range(..count).map(|lead| lead.frames));
        let rank = ((count - 1) as f64 * share).round() as usize;
        *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The safe lead after 600 frames, in each of which the newest snapshot is `late` frames old.
    fn safe_after(late: impl Fn(u32) -> u32) -> f64 {
        let mut leads = Leads::new(60, 1, 16.0);
        let mut newest = 0;
        for now in 100..700 {
            if now - late(now) > newest {
                newest = now - late(now);
                leads.note_arrival(now.into(), f64::from(newest) - f64::from(now));
            }
            leads.sample(now.into(), f64::from(newest) - f64::from(now));
        }
        leads.safe().unwrap()
    }

    /// How late snapshots are in a hitch of ten frames.
    fn hitch(now: u32, from: u32) -> u32 {
        if (from..=from + 10).contains(&now) { now - from } else { 0 }
    }

    #[test]
    fn one_hitch_adds_no_delay_and_a_second_does() {
        assert_eq!(safe_after(|now| hitch(now, 650)), 0.0);
        assert!(safe_after(|now| hitch(now, 550) + hitch(now, 650)) <= -9.0);
    }

    #[test]
    fn a_longer_route_and_a_shorter_one_are_followed_within_a_second() {
        assert_eq!(safe_after(|now| if now < 640 { 0 } else { 12 }), -12.0);
        assert_eq!(safe_after(|now| if now < 640 { 12 } else { 0 }), 0.0);
    }
}
