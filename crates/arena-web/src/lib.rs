//! The arena's Owner in a browser: the same game and the same core, on wasm32 over WebTransport or WebSocket.
//!
//! `page/main.js` owns the loop, the keys and the canvas. `build.sh` builds both into a folder.
#![cfg(target_family = "wasm")]

mod picture;

use std::time::Duration;

use arena::{Arena, Controls, Rename};
use revenant::{Button, Owner, OwnerSettings};
use revenant_quic::Client;
use serde_json::Value;
use wasm_bindgen::prelude::*;

/// One player in one match.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Session {
    owner: Owner<Arena>,
    client: Client,
}

#[wasm_bindgen]
impl Session {
    /// Starts joining the server at a join URL.
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str, name: String) -> Result<Self, JsError> {
        let mut owner = Owner::new(Arena::default(), OwnerSettings::default())?;
        owner.command(&Rename(name))?;
        Ok(Self { owner, client: Client::connect(url)? })
    }

    /// Updates the Owner. It throws the reason when the connection has ended.
    pub fn update(
        &mut self,
        now_ms: f64,
        turn: i8,
        thrust: bool,
        fire: bool,
        beam: bool,
        boost: bool,
    ) -> Result<(), JsError> {
        let (fire, beam, boost) =
            (Button::hold(fire), Button::hold(beam), Button::new(false, boost));
        let now = Duration::try_from_secs_f64(now_ms / 1000.0)?;
        Ok(self.owner.update(
            now,
            &mut self.client,
            Controls { turn, thrust, fire, beam, boost },
        )?)
    }

    /// What to draw after the last update, as JSON.
    pub fn picture(&self) -> String {
        picture::of(&self.owner).to_string()
    }

    /// Every entity and Construct with its fields, as JSON by id.
    pub fn world(&self) -> String {
        let living = self.owner.world().residents().filter(|resident| resident.is_alive());
        Value::from_iter(living.map(|r| (r.id().to_string(), r.to_json()))).to_string()
    }

    /// Gives up the seat.
    pub fn leave(&mut self) {
        self.owner.leave(&mut self.client);
    }
}
