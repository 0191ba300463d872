//! Parsers for arguments. Each refuses NaN, infinity and whatever else is outside its range.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr, time::Duration};

pub(crate) fn within<T>(text: &str, range: RangeInclusive<T>, what: &str) -> Result<T, String>
where
    T: FromStr + PartialOrd + Display,
{
    let value = text.trim().parse().ok().filter(|value| range.contains(value));
    value.ok_or_else(|| format!("expected {what} from {} to {}", range.start(), range.end()))
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    within(text, 0.1..=1e7, "seconds").map(Duration::from_secs_f64)
}

pub(crate) fn delay(text: &str) -> Result<Duration, String> {
    within(text, 0.0..=2000.0, "milliseconds").map(|ms: f64| Duration::from_secs_f64(ms / 1000.0))
}

/// A percentage, as a fraction.
pub(crate) fn percent(text: &str) -> Result<f64, String> {
    within(text.trim_end_matches('%'), 0.0..=100.0, "a percentage").map(|all: f64| all / 100.0)
}

pub(crate) fn bots(text: &str) -> Result<usize, String> {
    within(text, 1..=1000, "a whole number")
}
