//! The settings of an Authority and of an Owner, in which zero stands for the default.

use std::time::Duration;

use revenant::{Delivery, Grid, Layout, OwnerSettings, SeatKey, Settings};

use crate::{
    boundary::{
        failure::{Failure, Outcome},
        handles,
        pointers::{bytes, read_sized, seconds},
    },
    values::types::rv_type,
};

/// The size of the key to a seat.
pub const RV_SEAT_KEY_SIZE: usize = 20;
/// The most seats. With them, every replicated entity has an index below 2^24.
pub const RV_SEATS_MAX: u32 = 1024;

/// How a message travels.
pub type rv_delivery = u32;
/// It arrives once, and in order.
pub const RV_RELIABLE: rv_delivery = 1;
/// It may be lost, and must fit in a datagram.
pub const RV_UNRELIABLE: rv_delivery = 2;

pub(crate) fn delivery_of(delivery: rv_delivery) -> Outcome<Delivery> {
    match delivery {
        RV_RELIABLE => Ok(Delivery::Reliable),
        RV_UNRELIABLE => Ok(Delivery::Unreliable),
        other => Err(Failure::argument(format!("{other} is no `rv_delivery`"))),
    }
}

/// A server's settings. Zero gives the default. Times are in seconds, and one below zero means no time at
/// all, which a `timeout` cannot be.
#[repr(C)]
pub struct rv_authority_settings {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// Frames a second. Default: 60.
    pub frame_rate: u32,
    /// Snapshots a second. Default: one for each frame.
    pub send_rate: u32,
    /// How late an input may be, which is how far the server rolls back. Default: 0.1.
    pub window: f64,
    /// How far back `rv_step_seen` reaches. Default: 0.4.
    pub lag_compensation: f64,
    /// How long a player may be silent. Default: 10.
    pub timeout: f64,
    /// How long a lost player's seat waits for it. Default: 10.
    pub reconnect_time: f64,
    /// The seed of `rv_step_random`.
    pub seed: u64,
    /// The most players and spectators at a time. Default: `RV_SEATS_MAX`.
    pub seats: u32,
    /// The most bytes a second for each player. Default: what its link carries.
    pub budget: u32,
    /// Spends time on sending fewer bytes.
    pub compact: bool,
    /// Hides each entity that no rule of interest shows.
    pub hidden_by_default: bool,
    /// Lets in players whose build lacks some types, or fields that have a default.
    pub accept_older_owners: bool,
    /// For tests: simulates each frame twice, and fails the update if the results differ.
    pub check_determinism: bool,
    /// Null, or the component that places entities on a grid, so that a player sees only those near the one
    /// it controls. Its first fields must be two `float`s, or three with `grid_3d`.
    pub grid_position: *const rv_type,
    /// How far a player sees on the grid.
    pub grid_radius: f32,
    /// Gives the grid a third axis.
    pub grid_3d: bool,
}

/// Applies a time, unless it is to keep its default.
fn with_time<S>(settings: S, time: f64, name: &str, set: fn(S, Duration) -> S) -> Outcome<S> {
    Ok(match time {
        0.0 => settings,
        ..0.0 if name != "timeout" => set(settings, Duration::ZERO),
        _ => set(settings, seconds(time, name)?),
    })
}

fn with_count<S>(settings: S, count: u32, set: fn(S, u32) -> S) -> S {
    if count == 0 { settings } else { set(settings, count) }
}

fn grid<const AXES: usize>(given: &rv_authority_settings) -> Outcome<Grid> {
    let ty = handles::get(given.grid_position)?;
    if ty.described.leading_floats() < AXES {
        let name = ty.described.name();
        return Err(Failure::argument(format!(
            "`grid_position`: {name} does not start with {AXES} floats"
        )));
    }
    Ok(Grid::over_packed::<AXES>(given.grid_radius, &ty.described, |packed| {
        let (floats, _) = packed.as_chunks::<4>();
        std::array::from_fn(|axis| f32::from_le_bytes(floats[axis]))
    }))
}

pub(crate) unsafe fn read_authority_settings(
    pointer: *const rv_authority_settings,
) -> Outcome<Settings> {
    let given = read_sized(pointer, "settings")?;
    if given.seats > RV_SEATS_MAX {
        return Err(Failure::argument(format!("`seats` must be at most {RV_SEATS_MAX}")));
    }
    let layout =
        with_count(Layout::default(), given.seats, |layout, seats| layout.seats(seats as u16));
    let mut settings = Settings::default()
        .layout(layout)
        .seed(given.seed)
        .compact(given.compact)
        .visible_by_default(!given.hidden_by_default)
        .accept_older_owners(given.accept_older_owners)
        .check_determinism(given.check_determinism);
    settings = with_count(settings, given.frame_rate, Settings::frame_rate);
    settings = with_count(settings, given.send_rate, Settings::send_rate);
    settings = with_count(settings, given.budget, Settings::budget);
    settings = with_time(settings, given.window, "window", Settings::window)?;
    settings = with_time(
        settings,
        given.lag_compensation,
        "lag_compensation",
        Settings::lag_compensation,
    )?;
    settings = with_time(settings, given.timeout, "timeout", Settings::timeout)?;
    settings =
        with_time(settings, given.reconnect_time, "reconnect_time", Settings::reconnect_time)?;
    if given.grid_position.is_null() {
        return Ok(settings);
    }
    Ok(settings.grid(if given.grid_3d { grid::<3>(&given)? } else { grid::<2>(&given)? }))
}

/// A player's settings. Zero gives the default. Times are in seconds, and one below zero means no time at
/// all, which a `timeout` cannot be.
#[repr(C)]
pub struct rv_owner_settings {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// Null, or up to 4 KiB for the server's `admit` callback.
    pub token: *const u8,
    /// How many bytes the token has.
    pub token_size: usize,
    /// Null, or what `rv_owner_seat_key` gave an earlier process, to take its seat again.
    pub seat_key: *const u8,
    /// Only watches.
    pub spectator: bool,
    /// Delays each input by up to 30 frames, to predict that many fewer.
    pub input_delay: u32,
    /// How many frames early inputs aim to arrive. Below zero they arrive late. Default: 1.25.
    pub input_margin: f32,
    /// How long the view takes to glide over a correction. Default: 0.12.
    pub smoothing: f64,
    /// How long the server may be silent. Default: 10.
    pub timeout: f64,
}

pub(crate) unsafe fn read_owner_settings(
    pointer: *const rv_owner_settings,
) -> Outcome<OwnerSettings> {
    let given = read_sized(pointer, "settings")?;
    let mut settings = OwnerSettings::default()
        .token(bytes(given.token, given.token_size, "token")?)
        .spectator(given.spectator)
        .input_delay(given.input_delay);
    if !given.seat_key.is_null() {
        let key = bytes(given.seat_key, RV_SEAT_KEY_SIZE, "seat_key")?;
        settings = settings.seat_key(SeatKey::from_bytes(std::array::from_fn(|index| key[index])));
    }
    if given.input_margin != 0.0 {
        settings = settings.input_margin(given.input_margin);
    }
    settings = with_time(settings, given.smoothing, "smoothing", OwnerSettings::smoothing)?;
    with_time(settings, given.timeout, "timeout", OwnerSettings::timeout)
}
