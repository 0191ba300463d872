//! Types that are described at run time, beside the derived types that they stand for.

mod derived;
mod described;
mod matches;
mod refusals;
mod values;
