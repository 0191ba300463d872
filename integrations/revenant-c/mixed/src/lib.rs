//! The player of `player.c`, for a Rust test to update.

#![allow(unsafe_code, reason = "it calls C")]

use std::{ffi::c_void, ptr::NonNull};

use revenant_c::rv_transport;
pub use revenant_c::transport_handle;

unsafe extern "C" {
    fn player_new(link: *mut c_void) -> *mut c_void;
    fn player_update(player: NonNull<c_void>, now: f64, speed: f32, fires: bool);
    fn player_checksum(player: NonNull<c_void>) -> u64;
    fn player_spawns_kept(player: NonNull<c_void>) -> u64;
}

/// A player that is written in C. It ends the process on any error.
#[derive(Debug)]
pub struct CPlayer(NonNull<c_void>);

// SAFETY, in each method: the pointer is the one that `player_new` gave, which is never freed.
impl CPlayer {
    /// A player who joins over this link.
    pub fn new(link: *mut rv_transport) -> Self {
        let link: *mut c_void = link.cast();
        Self(NonNull::new(unsafe { player_new(link) }).expect("there is memory"))
    }

    /// One update, at a time in seconds.
    pub fn update(&mut self, now: f64, speed: f32, fires: bool) {
        unsafe { player_update(self.0, now, speed, fires) }
    }

    /// The checksum of its world.
    pub fn checksum(&self) -> u64 {
        unsafe { player_checksum(self.0) }
    }

    /// How many of the spawns that it predicted were confirmed.
    pub fn spawns_kept(&self) -> u64 {
        unsafe { player_spawns_kept(self.0) }
    }
}
