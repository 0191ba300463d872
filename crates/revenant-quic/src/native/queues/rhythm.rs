//! When the user's loop will next read what has arrived, going by when it did.

use std::time::{Duration, Instant};

#[derive(Default)]
pub(super) struct Rhythm {
    last: Option<Instant>,
    /// The latest gaps between reads.
    gaps: [Duration; 3],
}

impl Rhythm {
    pub(super) fn note_read(&mut self, now: Instant) {
        if let Some(last) = self.last.replace(now) {
            self.gaps.rotate_right(1);
            self.gaps[0] = now - last;
        }
    }

    /// The earliest that the next read is likely. A read that was late does not put the next one off.
    pub(super) fn next_read(&self) -> Option<Instant> {
        let [latest, ..] = self.gaps;
        let shortest = self.gaps.into_iter().min()?;
        Some(self.last? + shortest.saturating_sub(latest - shortest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next_after(reads_ms: &[u64]) -> u128 {
        let start = Instant::now();
        let mut rhythm = Rhythm::default();
        for &at in reads_ms {
            rhythm.note_read(start + Duration::from_millis(at));
        }
        (rhythm.next_read().unwrap() - start).as_millis()
    }

    #[test]
    fn the_next_read_is_never_expected_after_its_beat() {
        assert_eq!(next_after(&[0, 16, 32, 48]), 64);
        assert_eq!(next_after(&[0, 16, 32, 53]), 64);
        assert!(next_after(&[0, 16, 37, 48]) <= 64);
        assert_eq!(next_after(&[0, 16]), 16, "until there is a rhythm, a read is always near");
    }
}
