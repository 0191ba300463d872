use revenant::schema::{Component, Net};

#[derive(Net)]
struct Timer {
    started: std::time::Instant,
}

#[derive(Component)]
struct Unique(u8);

#[derive(Net)]
struct Typed(#[net(sum)] String);

fn main() {}
