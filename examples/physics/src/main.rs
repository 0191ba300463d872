//! Two players shove the crates about for five seconds, one of them with inputs that come late.

use std::time::Duration;

use revenant::{OwnerSettings, Settings};
use revenant_physics_example::{Motion, Push, Solid, Yard};
use revenant_sim::{Conditions, Match};

fn main() {
    let mut game = Match::new(Yard, Settings::default(), 1);
    let link = Conditions::default().rtt(Duration::from_millis(100));
    let punctual = game.join(link);
    let late = game.join_with(OwnerSettings::default().input_margin(-3.0), link);

    for push in [[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]] {
        game.set_input(punctual, Push(push));
        game.set_input(late, Push([-push[0], push[1]]));
        game.run(60);
    }

    for (entity, (solid, motion)) in game.authority().world().read::<(&Solid, &Motion)>() {
        println!("{solid:?} {entity} is at {:.2?}", motion.position);
    }
    let stats = game.authority().stats();
    println!("{} rollbacks replayed {} frames", stats.rollbacks, stats.frames_replayed);
    for (name, player) in [("punctual", punctual), ("late", late)] {
        println!(
            "the {name} player was corrected {} times",
            game.owner(player).stats().corrections
        );
    }
}
