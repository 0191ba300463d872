use revenant::schema::{Component, Net};

#[derive(Net)]
struct Unknown(#[net(precison = 0.1)] f32);

#[derive(Net)]
struct Twice(#[net(lerp, lerp)] f32);

#[derive(Net)]
struct NoValue(#[net(precision)] f32);

#[derive(Net)]
struct TeleportAlone(#[net(teleport = 5.0)] f32);

#[derive(Net)]
struct SkippedAndRounded(#[net(skip, precision = 0.1)] f32);

#[derive(Net)]
#[net(frequent)]
struct NotAComponent(f32);

#[derive(Component, Clone)]
#[net(frequent, every = 17)]
struct TooRare(f32);

#[derive(Component)]
#[net(local, frequent)]
struct LocalAndFrequent(f32);

#[derive(Net)]
enum OnVariant {
    #[net(skip)]
    A,
}

#[derive(Net)]
union Either {
    a: u8,
}

#[derive(Net)]
struct Borrowed<'a>(&'a str);

#[derive(Net)]
struct Wrapping(#[net(sum, bits = 4)] u8);

fn main() {}
