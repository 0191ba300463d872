//! The lines that the game draws for a moment, for events such as shots.

use crate::drawing::Point;

const STREAK_UPDATES: u64 = 12;
const STREAKS_MAX: usize = 256;

/// From one point to another.
pub(crate) type Line = [Point; 2];

/// Each line, with the update that it began in.
#[derive(Default)]
pub(super) struct Streaks(Vec<(u64, Line)>);

impl Streaks {
    pub(super) fn add(&mut self, update: u64, line: Line) {
        if self.0.len() < STREAKS_MAX {
            self.0.push((update, line));
        }
    }

    pub(super) fn expire(&mut self, update: u64) {
        self.0.retain(|(began, _)| update - began < STREAK_UPDATES);
    }

    pub(super) fn lines(&self) -> Vec<Line> {
        self.0.iter().map(|(_, line)| *line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streaks_are_bounded_in_number_and_in_age() {
        let mut streaks = Streaks::default();
        for _ in 0..2 * STREAKS_MAX {
            streaks.add(5, [Point::Flat([0.0; 2]); 2]);
        }

        streaks.expire(5 + STREAK_UPDATES - 1);
        assert_eq!(streaks.lines().len(), STREAKS_MAX);

        streaks.expire(5 + STREAK_UPDATES);
        assert!(streaks.lines().is_empty());
    }
}
