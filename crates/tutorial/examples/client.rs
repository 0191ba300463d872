//! Joins the server at the URL given, plays for three seconds, and prints what a game would draw.

use std::{
    error::Error,
    thread::sleep,
    time::{Duration, Instant},
};

use revenant::{Button, Change, Owner, OwnerSettings, glam::Vec2};
use revenant_quic::Client;
use tutorial::{Controls, Duel, Position, Shot};

fn main() -> Result<(), Box<dyn Error>> {
    let url = std::env::args().nth(1).ok_or("give the join URL that the server printed")?;
    let mut client = Client::connect(&url)?;
    let mut owner = Owner::new(Duel, OwnerSettings::default())?;

    let start = Instant::now();
    for picture in 0..180 {
        let controls = Controls { heading: Vec2::Y, fire: Button::new(false, picture == 60) };
        owner.update(start.elapsed(), &mut client, controls)?;

        for change in owner.changes() {
            match change {
                Change::Appeared(entity) | Change::Revived(entity) => println!("show {entity}"),
                Change::Vanished(entity, _) => println!("hide {entity}"),
                Change::Released(entity) => println!("drop the sprite of {entity}"),
            }
        }
        for shot in owner.events::<Shot>().filter(|report| report.first) {
            println!("bang, from {}", shot.source);
        }
        for (entity, position) in owner.view().iter::<Position>() {
            if picture % 30 == 0 {
                println!("draw {entity} at {:.2}", position.0);
            }
        }
        sleep(Duration::from_secs(1) / 60);
    }
    owner.leave(&mut client);
    Ok(())
}
