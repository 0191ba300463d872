//! Every field type reaches an Owner through delta coding, over a link that loses, repeats and
//! reorders. What an Owner should hold is worked out from the binary form, which has no lanes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    time::Duration,
};

use revenant::{
    Button, Component, ControlledBy, Entity, Frame, Game, Net, OwnerId, Replicated, Settings, Step,
    World, WorldError,
    schema::{Hints, Precision, from_bytes_with, to_bytes, to_bytes_with},
};
use revenant_sim::{Conditions, Match, Rng};

#[derive(Component, Clone)]
#[net(frequent)]
struct Integers(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize, u128, i128, bool, char);

#[derive(Component, Clone)]
#[net(frequent)]
struct Floats {
    single: f32,
    double: f64,
    #[net(precision = 0.01, lerp)]
    stepped: f32,
    #[net(precision = 0.001)]
    far: f64,
    #[net(angle, bits = 10, lerp)]
    yaw: f32,
}

#[derive(Component, Clone)]
#[net(frequent)]
struct Wrapping(
    #[net(bits = 1)] u8,
    #[net(bits = 10, lerp)] u16,
    #[net(bits = 31)] u32,
    #[net(bits = 32)] u32,
    #[net(bits = 40)] u64,
);

#[derive(Net, Clone)]
enum Stance {
    Idle,
    Walk(i8),
    Aim { at: [i16; 2], zoom: Option<u8> },
}

#[derive(Net, Clone)]
struct Pair<T>(T, T);

#[derive(Component, Clone)]
#[net(frequent, every = 3)]
struct Compound {
    stance: Stance,
    nested: Pair<Option<(bool, i32)>>,
    others: (Button, OwnerId, Frame, ()),
    #[net(skip)]
    _scratch: u8,
}

#[derive(Component, Clone)]
#[net(frequent)]
struct Lanes<const N: usize>([i32; N]);

#[cfg(feature = "glam")]
#[derive(Component, Clone)]
#[net(frequent)]
struct Vectors(
    #[net(precision = 0.125, lerp)] glam::Vec3,
    glam::Vec2,
    glam::IVec4,
    #[net(bits = 12)] glam::UVec2,
    glam::Quat,
    #[net(bits = 10, lerp)] glam::Quat,
);

#[derive(Component, Clone)]
struct Rare {
    text: String,
    lists: (Vec<Stance>, VecDeque<u64>, BTreeSet<i8>, HashSet<u16>),
    maps: (BTreeMap<String, Pair<u8>>, HashMap<u32, Option<Entity>>),
    boxed: Option<Box<Floats>>,
    target: Entity,
    #[cfg(feature = "serde")]
    #[net(serde)]
    opaque: std::ops::Range<u64>,
}

/// A value that follows from some lanes and a few living entities.
trait Drawn: Component {
    fn draw(lanes: &[i32], _targets: &[Entity]) -> Self {
        from_lanes(lanes)
    }
}

fn from_lanes<T: Net>(lanes: &[i32]) -> T {
    T::dequantise(Hints::NONE, &lanes[..T::LANES.unwrap()]).unwrap()
}

impl Drawn for Integers {}
impl Drawn for Wrapping {}
impl Drawn for Compound {}
impl<const N: usize> Drawn for Lanes<N> {}
#[cfg(feature = "glam")]
impl Drawn for Vectors {}

impl Drawn for Floats {
    /// Now and then any bits at all: between steps, out of range, infinite or NaN.
    fn draw(lanes: &[i32], _: &[Entity]) -> Self {
        let floats: Self = from_lanes(lanes);
        let odd = [f32::from_bits(lanes[0] as u32), f32::INFINITY, f32::NAN, f32::MIN];
        match odd.get(lanes[1] as usize % 16) {
            Some(&odd) => Self { stepped: odd, far: odd.into(), yaw: odd, ..floats },
            None => floats,
        }
    }
}

impl Drawn for Rare {
    fn draw(lanes: &[i32], targets: &[Entity]) -> Self {
        let some = |lane: usize| lanes[8..].iter().copied().take(lanes[lane] as usize % 5);
        let target = |lane: i32| targets.get(lane as usize % 8).copied();
        // Some are too large for a datagram.
        let repeats = if lanes[0] as usize % 97 == 5 { 700 } else { lanes[0] as usize % 4 };
        Self {
            text: "aé🦀".repeat(repeats),
            lists: (
                some(1).map(|lane| from_lanes(&[lane; 8])).collect(),
                some(2).map(|lane| lane as u64).collect(),
                some(3).map(|lane| lane as i8).collect(),
                some(4).map(|lane| lane as u16).collect(),
            ),
            maps: (
                some(5).map(|lane| (lane.to_string(), Pair(lane as u8, 0))).collect(),
                some(6).map(|lane| (lane as u32, target(lane))).collect(),
            ),
            boxed: (lanes[7] % 2 == 0).then(|| Box::new(Floats::draw(lanes, targets))),
            target: target(lanes[8]).unwrap_or_default(),
            #[cfg(feature = "serde")]
            opaque: lanes[9] as u64..lanes[10] as u64,
        }
    }
}

/// Writes or removes a component, and returns what an Echo should get.
type Write = fn(&mut World, Entity, Option<&[i32]>, &[Entity]) -> Held;

/// The calls that the test needs for one component type.
struct Kind {
    name: &'static str,
    register: fn(&mut World),
    write: Write,
    read: fn(&World, Entity) -> Held,
}

/// A component's exact bytes, if the entity has it.
type Held = Option<Vec<u8>>;

fn kind<T: Drawn>() -> Kind {
    Kind {
        name: std::any::type_name::<T>(),
        register: |world| _ = world.component::<T>().add::<Replicated>().unwrap(),
        write: |world, entity, lanes, targets| {
            let Some(value) = lanes.map(|lanes| T::draw(lanes, targets)) else {
                return world.remove::<T>(entity).and(None);
            };
            let sent = to_bytes_with(&value, Precision::Declared).unwrap();
            world.insert(entity, value).unwrap();
            to_bytes(&from_bytes_with::<T>(&sent, Precision::Declared).unwrap()).ok()
        },
        read: |world, entity| world.get::<T>(entity).map(|value| to_bytes(value).unwrap()),
    }
}

fn kinds() -> Vec<Kind> {
    vec![
        kind::<Integers>(),
        kind::<Floats>(),
        kind::<Wrapping>(),
        kind::<Compound>(),
        kind::<Lanes<0>>(),
        kind::<Lanes<1>>(),
        kind::<Lanes<4>>(),
        kind::<Lanes<64>>(),
        #[cfg(feature = "glam")]
        kind::<Vectors>(),
        kind::<Rare>(),
    ]
}

#[derive(Clone)]
struct Zoo;

impl Game for Zoo {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        kinds().iter().for_each(|kind| (kind.register)(world));
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

/// One component of one entity over time.
struct Track {
    entity: Entity,
    kind: usize,
    lanes: [i32; 64],
    speeds: [i32; 64],
    /// All that it has been, and how far along that each Owner has come.
    past: Vec<Held>,
    reached: [usize; 2],
}

impl Track {
    /// Lanes drift, which is what delta coding predicts, and sometimes do the worst they can.
    fn wander(&mut self, rng: &mut Rng, wildness: f64) {
        const EXTREMES: [i32; 8] = [i32::MIN, i32::MAX, -1, 0, 1023, 1 << 30, -(1 << 30), 65_535];
        if rng.chance(wildness) {
            for _ in 0..=rng.below(64) {
                let lane = rng.index(64);
                match rng.below(4) {
                    0 => self.lanes[lane] = EXTREMES[rng.index(8)],
                    1 => self.lanes[lane] = rng.next_u64() as i32,
                    2 => self.speeds[lane] = rng.next_u64() as i32 >> rng.below(32),
                    _ => self.speeds[lane] = rng.below(5) as i32 - 2,
                }
            }
        }
        for (lane, speed) in self.lanes.iter_mut().zip(self.speeds) {
            *lane = lane.wrapping_add(speed);
        }
    }
}

fn try_seed(seed: u64) {
    let (mut rng, kinds) = (Rng::new(seed), kinds());
    let settings = Settings::default().send_rate([60, 30][rng.index(2)]);
    let mut game = Match::new(Zoo, settings, seed);
    let players = [0.03, 0.25].map(|loss| {
        let link = Conditions::default().rtt(rng.duration(Duration::from_millis(300))).loss(loss);
        let link = link.jitter(Duration::from_millis(30)).duplication(0.05).burst_loss(0.002, 40);
        game.join(link.reordering(0.05, Duration::from_millis(200)))
    });
    let (count, wildness) = ([5, 70][seed as usize % 2], [0.02, 0.5, 0.1][seed as usize % 3]);
    let world = game.authority_mut().world_mut();
    let entities: Vec<Entity> = (0..count).map(|_| world.spawn(()).unwrap()).collect();
    // A Predicted entity travels another way, and `disagreement` holds it to every bit.
    let (predicted, controller) = (entities[0], ControlledBy(game.id(players[0])));
    game.authority_mut().world_mut().insert(predicted, controller).unwrap();
    game.run(90);

    let track = |entity, kind| Track {
        entity,
        kind,
        lanes: [0; 64],
        speeds: [1; 64],
        past: vec![None],
        reached: [0; 2],
    };
    let of_entity = |&entity| (0..kinds.len()).map(move |kind| track(entity, kind));
    let mut tracks: Vec<Track> = entities.iter().flat_map(of_entity).collect();
    let mut values_checked = 0;
    for tick in 0..240 {
        for track in tracks.iter_mut().filter(|_| tick < 90) {
            let is_rare = track.kind == kinds.len() - 1;
            if rng.chance(if is_rare { 0.1 } else { 0.9 }) {
                track.wander(&mut rng, wildness);
                let lanes = (!rng.chance(0.01)).then_some(&track.lanes[..]);
                let world = game.authority_mut().world_mut();
                track.past.push((kinds[track.kind].write)(
                    world,
                    track.entity,
                    lanes,
                    &entities[..4],
                ));
            }
        }
        game.tick();
        if tick == 239 {
            // Large values go on the stream, which at this loss may be seconds behind.
            assert!(game.run_until(600, |game| game.disagreement().is_none()), "seed {seed}");
        }
        let checked = tracks.iter_mut().filter(|t| t.entity != predicted);
        for track in checked.filter(|_| tick < 100 || tick == 239) {
            for (player, reached) in players.into_iter().zip(&mut track.reached) {
                let Kind { name, read, .. } = kinds[track.kind];
                let held = read(game.owner(player).world(), track.entity);
                let first = if tick == 239 { track.past.len() - 1 } else { *reached };
                let Some(further) = track.past[first..].iter().position(|past| *past == held)
                else {
                    let was = track.past.iter().position(|past| *past == held);
                    panic!(
                        "seed {seed}, tick {tick}: {name} of {} is at {was:?}, from {first}",
                        track.entity
                    );
                };
                *reached = first + further;
                values_checked += usize::from(further > 0);
            }
        }
    }
    assert_eq!(game.disagreement(), None, "seed {seed}");
    assert!(values_checked > 20 * tracks.len(), "seed {seed}: only {values_checked} arrived");
    players.into_iter().for_each(|player| assert_eq!(game.take_errors(player), []));
}

#[test]
fn an_owner_holds_only_values_that_were_sent_in_order_and_ends_on_the_last() {
    (0..std::env::var("REVENANT_SEEDS").map_or(8, |seeds| seeds.parse().unwrap()))
        .for_each(try_seed);
}
