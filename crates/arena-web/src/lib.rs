//! The arena's Owner in a browser: the same game and the same core, on wasm32 over WebTransport or WebSocket.
//!
//! `page/main.js` owns the loop, the keys and the canvas. `build.sh` builds both into a folder.
#![cfg(target_family = "wasm")]

mod picture;

use std::time::Duration;

use arena::{Arena, Controls, Rename};
use revenant::{Button, Error, Owner, OwnerSettings, Rejoin, SeatKey, Status};
use revenant_quic::Client;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// One player in one match. After a lost link it finds the way back to its seat by itself.
#[wasm_bindgen]
#[derive(Debug)]
pub struct Session {
    owner: Owner<Arena>,
    transport: Rejoin<Client>,
    has_played: bool,
    /// Why the match is over for this player, once it is.
    ending: Option<String>,
}

#[wasm_bindgen]
impl Session {
    /// Starts joining the server at a join URL. With the key of an earlier session it asks for that seat.
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str, name: String, seat_key: Option<Vec<u8>>) -> Result<Self, JsError> {
        let mut settings = OwnerSettings::default();
        if let Some(bytes) = seat_key.and_then(|bytes| bytes.try_into().ok()) {
            settings = settings.seat_key(SeatKey::from_bytes(bytes));
        }
        let mut owner = Owner::new(Arena::default(), settings)?;
        owner.command(&Rename(name))?;
        let transport = Rejoin::new(url, Client::connect).map_err(|error| match error {
            // The player has the text before their eyes, so it is not repeated.
            revenant_quic::Error::Url { problem, .. } => {
                JsError::new(&format!("This is not a join URL: {problem}."))
            }
            other => other.into(),
        })?;
        Ok(Self { owner, transport, has_played: false, ending: None })
    }

    /// Updates the Owner. A link that ends is no error: see `ending`.
    pub fn update(
        &mut self,
        now_ms: f64,
        turn: i8,
        thrust: bool,
        fire: bool,
        beam: bool,
        boost: bool,
    ) -> Result<(), JsError> {
        let controls = Controls {
            turn,
            thrust,
            fire: Button::hold(fire),
            beam: Button::hold(beam),
            boost: Button::new(false, boost),
        };
        let now = Duration::try_from_secs_f64(now_ms / 1000.0)?;
        self.transport.follow(now, &self.owner);
        match self.owner.update(now, &mut self.transport, controls) {
            Err(Error::Disconnected(_)) if self.owner.has_lost_its_server() => {}
            Err(Error::Disconnected(reason)) => self.ending = Some(reason),
            other => other?,
        }
        self.has_played |= self.owner.status() == Status::Playing;
        Ok(())
    }

    /// How the link is doing: `joining`, `good`, `unstable`, or `lost` while it is being found again.
    pub fn link(&self) -> String {
        let is_unstable = self.owner.health().is_some_and(|health| health.is_unstable());
        let state = match self.owner.status() {
            Status::Playing if is_unstable => "unstable",
            Status::Playing => "good",
            _ if self.has_played => "lost",
            _ => "joining",
        };
        state.into()
    }

    /// The cause and the reason as JSON, once the player has been refused or cannot come back.
    pub fn ending(&self) -> Option<String> {
        let reason = self.ending.as_ref()?;
        let cause = self.owner.cause().map(|cause| cause.to_string());
        Some(json!({ "cause": cause, "reason": reason, "has_played": self.has_played }).to_string())
    }

    /// The key to the player's seat, once the Authority has given one.
    pub fn seat_key(&self) -> Option<Vec<u8>> {
        self.owner.seat_key().map(|key| key.to_bytes().into())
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
        self.owner.leave(&mut self.transport);
    }
}
