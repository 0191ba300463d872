//! A trace: the lives of its actors, and what happens to them in each frame.

use std::{collections::HashMap, fmt};

use anyhow::{Result, ensure};
use glam::{DQuat, DVec3};

use super::{
    body::{self, State},
    number::Notation,
    sheet::{Cell, Sheet},
    units::Units,
};

const COLUMNS: [&str; 13] =
    ["frame", "event", "actor", "x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz"];
/// Nearly four days at 30 frames a second. A longer trace is more likely to hold timestamps.
const FRAMES_MAX: i128 = 10_000_000;
/// How far a quaternion's length may be from one.
const LENGTH_ERROR_MAX: f64 = 0.05;

#[derive(Default)]
pub(super) struct Motion {
    /// In order of frame.
    events: Vec<Event>,
    /// In order of spawn.
    pub(super) lives: Vec<Life>,
    /// What the file leaves out, and what was taken in its place.
    pub(super) assumptions: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    frame: i128,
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

/// An actor from a spawn to its despawn. Its name may then be used again.
pub(super) struct Life {
    actor: String,
    line: usize,
    has_spawn_row: bool,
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
        let assumptions = check_columns(&sheet)?;
        let notation = sheet
            .rows()
            .map_while(Result::ok)
            .find_map(|row| row.cells()[3..].iter().find_map(|cell| Notation::shown_by(cell.text)));
        let notation = notation.or(sheet.is_comma_separated().then_some(Notation::Point));
        let mut reader = Reader { notation, precision, ..Reader::default() };
        let [_, _, _, units @ ..] = sheet.header_units();
        reader.units.declare(units)?;
        for row in sheet.rows() {
            reader.add(row?.cells())?;
        }
        let mut motion = Self { assumptions, ..reader.motion };
        ensure!(!motion.events.is_empty(), sheet.fault("no rows follow the header"));
        if let Some(life) = motion.lives.iter().find(|life| !life.has_spawn_row) {
            motion.assumptions.push(format!(
                "an actor without a spawn row spawns at its first move, as {} does on line {}",
                life.actor, life.line
            ));
        }
        Ok(motion)
    }

    /// How many frames there are, from the first row's to the last's.
    pub(super) fn frames(&self) -> u64 {
        let ends = self.events.first().zip(self.events.last());
        ends.map_or(0, |(first, last)| (last.frame - first.frame + 1) as u64)
    }

    /// The events of each frame, which may be none.
    pub(super) fn by_frame(&self) -> impl Iterator<Item = &[Event]> {
        let mut rest = &self.events[..];
        (0..self.frames()).map(move |offset| {
            let frame = self.events[0].frame + i128::from(offset);
            let events;
            (events, rest) = rest.split_at(rest.partition_point(|event| event.frame == frame));
            events
        })
    }
}

/// A rotation or a velocity may be left out, but only as a whole. Returns what is assumed then.
fn check_columns(sheet: &Sheet<13>) -> Result<Vec<String>> {
    sheet.require(&["frame", "actor", "x", "y"])?;
    let velocity: &[&str] = if sheet.has("z") { &["vx", "vy", "vz"] } else { &["vx", "vy"] };
    let optional: [(&[&str], &str); 4] = [
        (&["event"], "every row is a move"),
        (&["z"], "the motion is in a plane"),
        (&["qx", "qy", "qz", "qw"], "nothing rotates"),
        (velocity, "every velocity is zero"),
    ];
    let mut assumptions = Vec::new();
    for (names, assumed) in optional {
        if names.iter().any(|name| sheet.has(name)) {
            sheet.require(names)?;
        } else {
            assumptions.push(format!("the header has no {}, so {assumed}", names.join(", ")));
        }
    }
    Ok(assumptions)
}

#[derive(Default)]
struct Reader {
    motion: Motion,
    /// The life of each actor that has one now.
    alive: HashMap<String, usize>,
    /// The last life of each actor that has been despawned.
    ended: HashMap<String, usize>,
    notation: Option<Notation>,
    units: Units,
    precision: f64,
}

impl Reader {
    fn add(&mut self, [frame, event, actor, values @ ..]: [Cell<'_>; 13]) -> Result<()> {
        let kind = if event.exists() { event.text.to_lowercase() } else { "move".to_owned() };
        let is_event = event.exists() && ["spawn", "move", "despawn"].contains(&kind.as_str());
        let has_number = self.whole(frame).is_some()
            || values[..3].iter().any(|cell| Notation::parse(self.notation, cell.text).is_ok());
        if !is_event && !has_number && self.motion.events.is_empty() {
            return self.units.declare(values);
        }

        let frame = self.frame(frame)?;
        let name = self.actor(actor)?;
        let not_alive = || actor.fault(format!("actor {name} is not alive; spawn it first"));
        match (kind.as_str(), self.alive.get(&name).copied()) {
            ("spawn", Some(life)) => {
                let life = &self.motion.lives[life];
                return Err(actor.fault(format!("{life}, is still alive; despawn it first")));
            }
            ("spawn", None) => {
                let life = self.spawn(frame, name, actor.line, true);
                if !self.is_padding(values) {
                    self.add_move(frame, life, self.state(without_blank_parts(values))?);
                }
            }
            ("move", Some(life)) => self.add_move(frame, life, self.state(values.map(Some))?),
            ("move", None) => {
                let last_life = self.ended.get(&name).map(|&life| &self.motion.lives[life]);
                ensure!(last_life.is_none_or(|life| !life.has_spawn_row), not_alive());
                let life = self.spawn(frame, name, actor.line, false);
                self.add_move(frame, life, self.state(values.map(Some))?);
            }
            // Values on this row would never be sent, so they are not read.
            ("despawn", Some(life)) => {
                self.alive.remove(&name);
                self.ended.insert(name, life);
                self.motion.events.push(Event { frame, life, action: Action::Despawn });
            }
            ("despawn", None) => return Err(not_alive()),
            _ => return Err(event.expected("spawn, move or despawn")),
        }
        Ok(())
    }

    /// Returns the new life.
    fn spawn(&mut self, frame: i128, actor: String, line: usize, has_spawn_row: bool) -> usize {
        let life = self.motion.lives.len();
        self.alive.insert(actor.clone(), life);
        self.motion.lives.push(Life { actor, line, has_spawn_row, states: Vec::new() });
        self.motion.events.push(Event { frame, life, action: Action::Spawn });
        life
    }

    fn add_move(&mut self, frame: i128, life: usize, state: State) {
        let states = &mut self.motion.lives[life].states;
        self.motion.events.push(Event { frame, life, action: Action::Move(states.len()) });
        states.push(state);
    }

    /// Whether a spawn row's values are blank, or zeros in place of blanks. A quaternion of zeros
    /// tells those from a body at the origin.
    fn is_padding(&self, values: [Cell<'_>; 10]) -> bool {
        let is_zero = |cell: &Cell<'_>| Notation::parse(self.notation, cell.text) == Ok(0.0);
        values.iter().all(Cell::is_blank)
            || (values[3..7].iter().all(is_zero)
                && values.iter().all(|cell| cell.is_blank() || is_zero(cell)))
    }

    /// A number is the same actor however it is spelt. Any other text is a name.
    fn actor(&self, cell: Cell<'_>) -> Result<String> {
        ensure!(!cell.is_blank(), cell.expected("a number or a name"));
        // Names in another encoding would all look alike.
        ensure!(
            !cell.text.contains(char::REPLACEMENT_CHARACTER),
            cell.fault("the name is not UTF-8; save the file as UTF-8")
        );
        Ok(match self.whole(cell) {
            Some(number) => number.to_string(),
            None => Vec::from_iter(cell.text.split_whitespace()).join(" "),
        })
    }

    fn frame(&self, cell: Cell<'_>) -> Result<i128> {
        let frame = self.whole(cell).ok_or_else(|| cell.expected("a whole number"))?;
        let events = &self.motion.events;
        let Some((first, last)) = events.first().zip(events.last()) else { return Ok(frame) };
        ensure!(
            frame >= last.frame,
            cell.fault(format!("frame {frame} follows frame {}; sort by frame", last.frame))
        );
        ensure!(
            frame.saturating_sub(first.frame) < FRAMES_MAX,
            cell.fault(format!("frame {frame} makes the trace longer than {FRAMES_MAX} frames"))
        );
        Ok(frame)
    }

    /// A value that is `None`, or whose column the file lacks, is that of a body at rest.
    fn state(&self, values: [Option<Cell<'_>>; 10]) -> Result<State> {
        let [x, y, z, qx, qy, qz, qw, vx, vy, vz] = values.map(|cell| cell.filter(Cell::exists));
        let reach = body::reach(self.precision);
        let position =
            self.numbers([x, y, z], self.units.position(), reach, " m at this --precision")?;
        let rotation = match qx {
            None => DQuat::IDENTITY,
            Some(first) => {
                let parts = self.numbers([qx, qy, qz, qw], [1.0; 4], 2.0, " in a quaternion")?;
                let length = DQuat::from_array(parts).length();
                ensure!(
                    (length - 1.0).abs() <= LENGTH_ERROR_MAX,
                    first.fault(format!(
                        "the quaternion qx, qy, qz, qw has length {length:.3}, and not 1"
                    ))
                );
                DQuat::from_array(parts).normalize()
            }
        };
        let velocity =
            self.numbers([vx, vy, vz], self.units.velocity(), body::SPEED_MAX, " m/s")?;
        Ok(State { position: DVec3::from(position), rotation, velocity: DVec3::from(velocity) })
    }

    fn numbers<const N: usize>(
        &self,
        cells: [Option<Cell<'_>>; N],
        scales: [f64; N],
        limit: f64,
        why: &str,
    ) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for ((number, cell), scale) in numbers.iter_mut().zip(cells).zip(scales) {
            let Some(cell) = cell else { continue };
            *number =
                scale * Notation::parse(self.notation, cell.text).map_err(|e| cell.expected(e))?;
            ensure!(number.abs() <= limit, cell.expected(format!("at most ±{limit:.0}{why}")));
        }
        Ok(numbers)
    }

    fn whole(&self, cell: Cell<'_>) -> Option<i128> {
        cell.text.parse().ok().or_else(|| {
            let number = Notation::parse(self.notation, cell.text).ok()?;
            (number.abs() < 1e15 && number.fract() == 0.0).then_some(number as i128)
        })
    }
}

/// A spawn row may give a position and leave its rotation or its velocity blank.
fn without_blank_parts(values: [Cell<'_>; 10]) -> [Option<Cell<'_>>; 10] {
    let mut given = values.map(Some);
    for part in [3..7, 7..10] {
        if values[part.clone()].iter().all(Cell::is_blank) {
            given[part].fill(None);
        }
    }
    given
}
