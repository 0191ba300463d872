//! The units that a trace declares, in its header or in a row under it. The default is metres.

use anyhow::Result;

use super::sheet::Cell;

/// The spellings of each length, and how many metres it is.
const LENGTHS: [(&[&str], f64); 6] = [
    (&["m", "metre", "metres", "meter", "meters"], 1.0),
    (&["cm"], 0.01),
    (&["mm"], 0.001),
    (&["km"], 1000.0),
    (&["ft", "feet"], 0.3048),
    (&["in", "inches"], 0.0254),
];
/// The same for times, in seconds.
const TIMES: [(&[&str], f64); 2] = [(&["s", "sec", "second"], 1.0), (&["h", "hour"], 3600.0)];

/// What each column is multiplied by to give metres, or metres a second.
pub(super) struct Units {
    position: [f64; 3],
    velocity: [f64; 3],
}

impl Default for Units {
    fn default() -> Self {
        Self { position: [1.0; 3], velocity: [1.0; 3] }
    }
}

impl Units {
    /// Takes the units of the columns from `x` to `vz`. A blank cell declares nothing.
    pub(super) fn declare(&mut self, [x, y, z, .., vx, vy, vz]: [Cell<'_>; 10]) -> Result<()> {
        for (scale, cell) in self.position.iter_mut().zip([x, y, z]) {
            if !cell.is_blank() {
                let unknown = || cell.expected("a unit: m, cm, mm, km, ft or in");
                *scale = look_up(&LENGTHS, cell.text).ok_or_else(unknown)?;
            }
        }
        for (scale, cell) in self.velocity.iter_mut().zip([vx, vy, vz]) {
            if !cell.is_blank() {
                let unknown = || cell.expected("a unit such as m/s, cm/s or km/h");
                *scale = speed(cell.text).ok_or_else(unknown)?;
            }
        }
        Ok(())
    }

    pub(super) fn position(&self) -> [f64; 3] {
        self.position
    }

    pub(super) fn velocity(&self) -> [f64; 3] {
        self.velocity
    }
}

fn look_up(units: &[(&[&str], f64)], text: &str) -> Option<f64> {
    let text = text.trim_matches(['(', ')', '[', ']', ' ']).to_lowercase();
    units.iter().find(|(spellings, _)| spellings.contains(&text.as_str())).map(|(_, size)| *size)
}

fn speed(text: &str) -> Option<f64> {
    let (length, time) = text.split_once('/')?;
    Some(look_up(&LENGTHS, length)? / look_up(&TIMES, time)?)
}
