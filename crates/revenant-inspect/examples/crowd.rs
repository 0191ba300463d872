//! An inspector on a world of 100,000 entities. It prints the page's address.

use std::{error::Error, thread, time::Instant};

use revenant::{Authority, Component, Game, Settings, Step, World, WorldError, transport::Offline};
use revenant_inspect::Inspector;

#[derive(Component, Clone)]
struct Position([f32; 2]);

#[derive(Component, Clone)]
struct Name(String);

struct Galaxy;

impl Game for Galaxy {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>();
        world.component::<Name>();
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let turn = 0.1 * step.seconds();
        for (_, mut position) in world.query::<&mut Position>() {
            let [x, y] = &mut position.0;
            *x -= *y * turn;
            *y += *x * turn;
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut authority = Authority::new(Galaxy, Settings::default().frame_rate(30))?;
    for number in 0..100_000 {
        let (distance, (sin, cos)) = ((number as f32).sqrt(), (number as f32 * 2.4).sin_cos());
        let star = (Position([distance * cos, distance * sin]), Name(format!("Star {number}")));
        authority.world_mut().spawn(star)?;
    }
    let mut inspector = Inspector::builder().position(|p: &Position| p.0).attach(&mut authority)?;
    println!("{}", inspector.url());

    let started = Instant::now();
    loop {
        authority.update(started.elapsed(), &mut Offline)?;
        inspector.watch(&authority, None);
        thread::sleep(authority.next_frame_at().saturating_sub(started.elapsed()));
    }
}
