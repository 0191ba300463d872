//! The keyboard as the arena's input.

use arena::{Arena, Bot, Controls};
use bevy::{input::InputSystems, prelude::*};
use revenant::Button;
use revenant_bevy::{Client, MirrorSystems};

/// Flies until a key is pressed.
#[derive(Resource)]
struct Autopilot(Option<Bot>);

pub fn plugin(app: &mut App) {
    app.insert_resource(Autopilot(Some(Bot::new(99))));
    let has_joined = resource_exists::<Client<Arena>>;
    // Between these two, a key shows in the picture that it was pressed in.
    app.add_systems(PreUpdate, fly.after(InputSystems).before(MirrorSystems).run_if(has_joined));
    app.add_systems(Last, leave.run_if(on_message::<AppExit>).run_if(has_joined));
}

fn fly(
    keys: Res<ButtonInput<KeyCode>>,
    mut autopilot: ResMut<Autopilot>,
    mut client: ResMut<Client<Arena>>,
) {
    autopilot.0.take_if(|_| keys.get_just_pressed().len() > 0);
    let held = |either: [KeyCode; 2]| keys.any_pressed(either);
    let button = |key| Button::new(keys.pressed(key), keys.just_pressed(key));
    let controls = match &mut autopilot.0 {
        Some(bot) => bot.play(client.owner_mut()),
        None => Controls {
            turn: i8::from(held([KeyCode::ArrowLeft, KeyCode::KeyA]))
                - i8::from(held([KeyCode::ArrowRight, KeyCode::KeyD])),
            thrust: held([KeyCode::ArrowUp, KeyCode::KeyW]),
            fire: button(KeyCode::Space),
            beam: button(KeyCode::KeyE),
            boost: button(KeyCode::ShiftLeft),
        },
    };
    client.set_input(controls);
}

fn leave(mut client: ResMut<Client<Arena>>) {
    client.leave();
}
