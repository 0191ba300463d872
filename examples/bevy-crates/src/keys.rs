//! The keys, through leafwing-input-manager: WASD or the arrows to walk, and Space to shoot.

use bevy::prelude::*;
use leafwing_input_manager::{plugin::InputManagerSystem, prelude::*};

#[derive(Actionlike, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
pub enum Action {
    #[actionlike(DualAxis)]
    Walk,
    Shoot,
}

/// The state of the player's keys.
pub type Keys<'w, 's> = Single<'w, 's, &'static ActionState<Action>>;

/// A system in this set, in `PreUpdate`, finds this picture's keys.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReadKeys;

pub fn plugin(app: &mut App) {
    app.add_plugins(InputManagerPlugin::<Action>::default());
    app.configure_sets(PreUpdate, ReadKeys.after(InputManagerSystem::Update));
    app.world_mut().spawn(
        InputMap::new([(Action::Shoot, KeyCode::Space)])
            .with_dual_axis(Action::Walk, VirtualDPad::wasd())
            .with_dual_axis(Action::Walk, VirtualDPad::arrow_keys()),
    );
}
