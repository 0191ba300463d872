//! The client's app. `page/main.js` has the keys and the canvas, which keeps a renderer out of this build.

use bevy::prelude::*;
use revenant_bevy::{Client, Disconnected, MirrorPlugin, Predicted};
use wasm_bindgen::prelude::*;

use crate::{Square, Squares, rules};

#[wasm_bindgen]
pub struct Player(App);

#[wasm_bindgen]
impl Player {
    /// Starts joining the server at a join URL.
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str) -> Result<Self, JsError> {
        let mut app = App::new();
        app.add_plugins((MirrorPlugin::<Squares>::default(), rules));
        let transport = revenant_quic::Client::connect(url)?;
        app.insert_resource(Client::new(
            app.world(),
            Squares::new(app.world()),
            default(),
            transport,
        )?);
        Ok(Self(app))
    }

    /// Updates the app, and returns three numbers for each square: x, y, and 1 if it is predicted. It throws the
    /// reason when the connection has ended.
    pub fn update(&mut self, right: f32, down: f32) -> Result<Vec<f32>, JsError> {
        self.0.world_mut().resource_mut::<Client<Squares>>().set_input(Vec2::new(right, down));
        self.0.update();

        let world = self.0.world_mut();
        if let Some(end) = world.resource_mut::<Messages<Disconnected>>().drain().next() {
            return Err(JsError::new(&end.reason));
        }
        let mut squares = world.query::<(&Square, Has<Predicted>)>();
        Ok(squares
            .iter(world)
            .flat_map(|(Square(at), is_own)| [at.x, at.y, f32::from(is_own)])
            .collect())
    }
}
