//! Writes the sample trace: five carts on circles, one of which is replaced, and a bouncing ball.
//!
//! `cargo run --example sample_trace > crates/revenant-cli/samples/carts.csv`

use glam::{DQuat, DVec3};

const FRAMES: u32 = 90;
const FRAME_RATE: f64 = 30.0;
const CARTS: u32 = 5;
const BALL: u32 = CARTS;
/// An actor that never moves.
const GOAL: u32 = CARTS + 1;
/// The frames in which the first cart is away. Its number is then used again.
const AWAY: std::ops::Range<u32> = 40..55;

fn main() {
    println!("frame,event,actor,x,y,z,qx,qy,qz,qw,vx,vy,vz");
    (0..=GOAL).for_each(|actor| life(0, "spawn", actor));
    for frame in 0..FRAMES {
        if frame == AWAY.start {
            life(frame, "despawn", 0);
        } else if frame == AWAY.end {
            life(frame, "spawn", 0);
        }
        for actor in (0..CARTS).filter(|&actor| actor != 0 || !AWAY.contains(&frame)) {
            cart(frame, actor);
        }
        ball(frame);
    }
}

fn cart(frame: u32, actor: u32) {
    let (radius, speed) = (8.0 + 4.0 * f64::from(actor), 12.0);
    let angle = f64::from(actor) + speed / radius * f64::from(frame) / FRAME_RATE;
    let rotation = DQuat::from_rotation_z(angle);
    motion(frame, actor, rotation * DVec3::X * radius, rotation, rotation * DVec3::Y * speed);
}

fn ball(frame: u32) {
    let seconds = f64::from(frame) / FRAME_RATE;
    let since_bounce = seconds % 1.2;
    let height = since_bounce * (6.0 - 5.0 * since_bounce);
    let (position, spin) =
        (DVec3::new(3.0 * seconds, 0.0, height), DQuat::from_rotation_y(seconds));
    motion(frame, BALL, position, spin, DVec3::new(3.0, 0.0, 6.0 - 10.0 * since_bounce));
}

fn life(frame: u32, event: &str, actor: u32) {
    println!("{frame},{event},{actor},,,,,,,,,,");
}

fn motion(frame: u32, actor: u32, position: DVec3, rotation: DQuat, velocity: DVec3) {
    let values = [&position.to_array()[..], &rotation.to_array(), &velocity.to_array()].concat();
    let cells: Vec<String> = values.iter().map(|value| format!("{value:.4}")).collect();
    println!("{frame},move,{actor},{}", cells.join(","));
}
