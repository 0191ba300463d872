use revenant::schema::{Component, Net};

#[derive(Net)]
struct Misfits {
    #[net(precision = 0.1)]
    text: String,
    #[net(precision = 0.0)]
    zero: f32,
    #[net(bits = 9)]
    narrow: u8,
    #[net(bits = 9)]
    no_angle: f32,
    #[net(max = 4)]
    number: u32,
    #[net(lerp)]
    flag: bool,
}

#[derive(Component, Clone)]
#[net(frequent)]
struct Chaser {
    speed: f32,
    target: revenant::Entity,
}

#[derive(Component, Clone)]
#[net(frequent)]
struct Wide([u8; 65]);

fn main() {}
