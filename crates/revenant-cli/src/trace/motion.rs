//! A trace: the lives of its actors, and what happens to them in each frame.

use std::{collections::HashMap, fmt};

use anyhow::{Result, ensure};
use glam::{DQuat, DVec3};

use super::{
    body::{self, State},
    number::Notation,
    sheet::{Cell, Sheet},
};

const COLUMNS: [&str; 13] =
    ["frame", "event", "actor", "x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz"];
/// Nearly four days at 30 frames a second. A longer trace is more likely to hold timestamps.
const FRAMES_MAX: u64 = 10_000_000;
/// How far a quaternion's length may be from one.
const LENGTH_ERROR_MAX: f64 = 0.05;

#[derive(Default)]
pub(super) struct Motion {
    /// In order of frame.
    events: Vec<Event>,
    /// In order of spawn.
    pub(super) lives: Vec<Life>,
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    frame: u64,
    pub(super) life: usize,
    pub(super) action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Spawn,
    /// To this one of the life's states.
    Move(usize),
    Despawn,
}

/// An actor from a spawn to its despawn. The number may then be used again.
pub(super) struct Life {
    actor: u64,
    line: usize,
    pub(super) states: Vec<State>,
}

impl fmt::Display for Life {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "actor {}, spawned on line {}", self.actor, self.line)
    }
}

impl Motion {
    pub(super) fn read(bytes: &[u8], precision: f64) -> Result<Self> {
        let sheet = Sheet::open(bytes, COLUMNS)?;
        let notation = sheet
            .rows()
            .map_while(Result::ok)
            .find_map(|row| row.cells()[3..].iter().find_map(|cell| Notation::shown_by(cell.text)));
        let notation = notation.or(sheet.is_comma_separated().then_some(Notation::Point));
        let mut reader = Reader { notation, precision, ..Reader::default() };
        for row in sheet.rows() {
            reader.add(row?.cells())?;
        }
        ensure!(!reader.motion.events.is_empty(), sheet.fault("no rows follow the header"));
        Ok(reader.motion)
    }

    /// How many frames there are, from the first row's to the last's.
    pub(super) fn frames(&self) -> u64 {
        let ends = self.events.first().zip(self.events.last());
        ends.map_or(0, |(first, last)| last.frame - first.frame + 1)
    }

    /// The events of each frame, which may be none.
    pub(super) fn by_frame(&self) -> impl Iterator<Item = &[Event]> {
        let mut rest = &self.events[..];
        (0..self.frames()).map(move |offset| {
            let frame = self.events[0].frame + offset;
            let events;
            (events, rest) = rest.split_at(rest.partition_point(|event| event.frame == frame));
            events
        })
    }
}

#[derive(Default)]
struct Reader {
    motion: Motion,
    /// The life of each actor that has one now.
    alive: HashMap<u64, usize>,
    notation: Option<Notation>,
    precision: f64,
}

impl Reader {
    fn add(&mut self, [frame, event, actor, values @ ..]: [Cell<'_>; 13]) -> Result<()> {
        let (frame, number) = (self.frame(frame)?, self.whole(actor)?);
        let living = self.alive.get(&number).copied();
        let not_alive = || actor.fault(format!("actor {number} is not alive; spawn it first"));
        let (life, action) = match event.text.to_lowercase().as_str() {
            "spawn" => {
                if let Some(life) = living.map(|life| &self.motion.lives[life]) {
                    return Err(actor.fault(format!("{life}, is still alive; despawn it first")));
                }
                self.alive.insert(number, self.motion.lives.len());
                self.motion.lives.push(Life { actor: number, line: actor.line, states: vec![] });
                (self.motion.lives.len() - 1, Action::Spawn)
            }
            "move" => {
                let (life, state) = (living.ok_or_else(not_alive)?, self.state(values)?);
                let states = &mut self.motion.lives[life].states;
                states.push(state);
                (life, Action::Move(states.len() - 1))
            }
            "despawn" => (self.alive.remove(&number).ok_or_else(not_alive)?, Action::Despawn),
            _ => return Err(event.expected("spawn, move or despawn")),
        };
        if !matches!(action, Action::Move(_))
            && let Some(filled) = values.iter().find(|cell| !cell.is_blank())
        {
            return Err(filled.fault("only a move has values; put them in a move row below"));
        }
        self.motion.events.push(Event { frame, life, action });
        Ok(())
    }

    fn frame(&self, cell: Cell<'_>) -> Result<u64> {
        let (frame, events) = (self.whole(cell)?, &self.motion.events);
        let Some((first, last)) = events.first().zip(events.last()) else { return Ok(frame) };
        ensure!(
            frame >= last.frame,
            cell.fault(format!("frame {frame} follows frame {}; sort by frame", last.frame))
        );
        ensure!(
            frame - first.frame < FRAMES_MAX,
            cell.fault(format!("frame {frame} makes the trace longer than {FRAMES_MAX} frames"))
        );
        Ok(frame)
    }

    fn state(&self, [x, y, z, qx, qy, qz, qw, vx, vy, vz]: [Cell<'_>; 10]) -> Result<State> {
        let reach = body::reach(self.precision);
        let position = DVec3::from(self.numbers([x, y, z], reach, " at this --precision")?);
        let rotation =
            DQuat::from_array(self.numbers([qx, qy, qz, qw], 2.0, " in a quaternion")?);
        let velocity = DVec3::from(self.numbers([vx, vy, vz], body::SPEED_MAX, " for a speed")?);
        let length = rotation.length();
        ensure!(
            (length - 1.0).abs() <= LENGTH_ERROR_MAX,
            qx.fault(format!("the quaternion qx, qy, qz, qw has length {length:.3}, and not 1"))
        );
        Ok(State { position, rotation: rotation.normalize(), velocity })
    }

    fn numbers<const N: usize>(
        &self,
        cells: [Cell<'_>; N],
        limit: f64,
        why: &str,
    ) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, cell) in numbers.iter_mut().zip(cells) {
            *number = Notation::parse(self.notation, cell.text).map_err(|e| cell.expected(e))?;
            ensure!(number.abs() <= limit, cell.expected(format!("at most ±{limit:.0}{why}")));
        }
        Ok(numbers)
    }

    fn whole(&self, cell: Cell<'_>) -> Result<u64> {
        let as_decimal = || {
            let number = Notation::parse(self.notation, cell.text).ok()?;
            ((0.0..1e15).contains(&number) && number.fract() == 0.0).then_some(number as u64)
        };
        let number = cell.text.parse().ok().or_else(as_decimal);
        number.ok_or_else(|| cell.expected("a whole number from 0 up"))
    }
}
