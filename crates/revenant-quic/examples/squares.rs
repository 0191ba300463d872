//! Two squares, each moved by its own Owner over QUIC, until all three worlds agree on them.

use std::{error::Error, thread::sleep, time::Instant};

use revenant::{glam::Vec2, *};
use revenant_quic::{Client, Server};

#[derive(Component, Clone)]
#[net(frequent)]
struct Position(#[net(precision = 0.01, lerp)] Vec2);

struct Squares;

impl Game for Squares {
    type Input = Vec2;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, player)) in world.query::<(&mut Position, &ControlledBy)>() {
            position.0 += step.input(player).clamp_length_max(1.0) * step.seconds();
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Position(Vec2::ZERO), ControlledBy(owner))).expect("an id is free");
        }
    }
}

fn show(who: &str, world: &World) {
    let squares = world.read::<&Position>().map(|(id, at)| format!("  {id} {:.2}", at.0));
    println!("{who:>9}{}", squares.collect::<String>());
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut server = Server::bind("127.0.0.1:0")?;
    let mut authority = Authority::new(Squares, Settings::default())?;
    let mut players = Vec::new();
    for heading in [Vec2::X, Vec2::Y] {
        let owner = Owner::new(Squares, OwnerSettings::default())?;
        players.push((owner, Client::connect(&server.url())?, heading));
    }

    let start = Instant::now();
    for tick in 1..=1200 {
        authority.update(start.elapsed(), &mut server)?;
        for (owner, client, heading) in &mut players {
            owner.update(
                start.elapsed(),
                client,
                if tick < 120 { *heading } else { Vec2::ZERO },
            )?;
        }
        if tick % 50 == 0 {
            println!("frame {}", authority.present());
            show("Authority", authority.world());
            players.iter().for_each(|(owner, ..)| show("Owner", owner.world()));
            let agrees = |owner: &Owner<_>| {
                owner.status() == Status::Playing && disagreement(&authority, owner).is_none()
            };
            if tick > 120 && players.iter().all(|(owner, ..)| agrees(owner)) {
                println!("all three worlds agree");
                return Ok(());
            }
        }
        sleep(authority.next_frame_at().saturating_sub(start.elapsed()));
    }
    Err("the worlds did not agree".into())
}
