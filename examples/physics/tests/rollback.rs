//! The engine's state rolls back with the world, bit for bit.

use std::time::Duration;

use revenant::{Frame, OwnerSettings, Settings};
use revenant_physics_example::{Motion, Push, Solid, Yard};
use revenant_sim::{Conditions, Match, Rng};

const FIRST_PUSH: u64 = 240;
const LAST_PUSH: u64 = 840;
const PUNCTUAL: f32 = 1.25;

/// What a player pushes in a frame: towards the crates at first, and then anywhere.
fn script(player: u64, frame: u64) -> Push {
    let mut rng = Rng::new(frame / 15 * 2 + player);
    match frame {
        ..FIRST_PUSH | LAST_PUSH.. => Push::default(),
        _ if frame < FIRST_PUSH + 40 => Push([1, 1]),
        _ => Push([(); 2].map(|()| rng.below(3) as i8 - 1)),
    }
}

/// Plays the script with two Owners whose inputs aim to be this many frames early, and stops just
/// after the last push has committed.
fn play(settings: Settings, margins: [f32; 2]) -> Match<Yard> {
    let mut game = Match::new(Yard, settings, 1);
    // An update then predicts one frame at most, so each frame gets its own line of the script.
    game.set_tick_time(Duration::from_millis(4));
    let link = Conditions::default().rtt(Duration::from_millis(100));
    let players =
        margins.map(|margin| game.add(OwnerSettings::default().input_margin(margin), link));
    while game.authority().present() < Frame::new(LAST_PUSH + 10) {
        for (number, player) in (0..).zip(players) {
            game.set_input(player, script(number, game.owner(player).present().number()));
        }
        game.tick();
    }
    assert!(game.authority().horizon() > Frame::new(LAST_PUSH));
    game
}

fn motions(game: &Match<Yard>, of: Solid) -> Vec<Motion> {
    let bodies = game.authority().world().read::<(&Solid, &Motion)>();
    bodies.filter(|(_, (solid, _))| **solid == of).map(|(_, (_, motion))| *motion).collect()
}

#[test]
fn late_inputs_commit_the_same_state_as_punctual_ones() {
    let punctual = play(Settings::default(), [PUNCTUAL; 2]);
    let late = play(Settings::default(), [-2.0, -4.0]);

    assert_eq!(punctual.authority().stats().rollbacks, 0);
    assert!(late.authority().stats().rollbacks > 40);
    let turned = motions(&late, Solid::Crate).iter().filter(|m| m.rotation[1].abs() > 0.01).count();
    assert!(turned >= 3, "only {turned} crates were hit");
    for solid in [Solid::Crate, Solid::Disc] {
        assert_eq!(motions(&late, solid), motions(&punctual, solid));
    }
}

#[test]
fn the_game_passes_the_determinism_check() {
    let checked = play(Settings::default().check_determinism(true), [PUNCTUAL; 2]);
    let plain = play(Settings::default(), [PUNCTUAL; 2]);
    assert_eq!(motions(&checked, Solid::Crate), motions(&plain, Solid::Crate));
}

#[test]
fn owners_agree_with_the_authority_once_the_yard_is_at_rest() {
    let mut game = play(Settings::default(), [PUNCTUAL, -3.0]);
    game.set_tick_time(Duration::from_secs(1) / 60);
    game.run(900);

    assert!(game.players().all(|player| game.owner(player).stats().corrections > 0));
    assert_eq!(game.disagreement(), None);
}
