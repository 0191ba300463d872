//! A game in two versions. The newer has renamed a type and a field, and has gained fields and types of every kind.

use revenant::{
    Button, Component, ControlledBy, Entity, Frame, Game, Hidden, Net, Owner, Replicated, Step,
    World, WorldError,
};

use crate::simulation::digest::mix;

const CRATES: usize = 24;
/// Each crate goes out of view now and then, for this long.
const FOG_FRAMES: u64 = 48;
const LARGE_BYTES: usize = 900;

#[derive(Net, Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    pub(super) push: i8,
    pub(super) fire: Button,
}

/// The frame in which a shot dies.
#[derive(Component, Clone, Copy)]
struct Fuse(Frame);

/// A resource: the hash of all that players have done and seen.
#[derive(Net, Clone, Copy, Default)]
struct Tide(u64);

/// A resource that ends the play.
#[derive(Net, Clone, Copy)]
pub(super) struct Calm;

/// What an Owner has attached to an Echo: the mark that it appeared with.
#[derive(Component)]
#[net(local)]
pub(super) struct Sticker(pub(super) u32);

/// All that both versions know of an entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Contents {
    pub(super) at: [i32; 2],
    /// No two births have the same.
    pub(super) mark: u32,
    pub(super) text: String,
}

/// The types of one version.
trait Version {
    type Place: Component;
    type Load: Component;
    type Sunk: Net;
    type Shove: Net;

    fn place(at: [i32; 2]) -> Self::Place;
    fn at(place: &Self::Place) -> [i32; 2];
    fn load(mark: u32, text: String) -> Self::Load;
    fn unload(load: &Self::Load) -> (u32, &str);
    fn sunk(mark: u32) -> Self::Sunk;
    fn shove(by: i8) -> Self::Shove;
    fn shoved(shove: &Self::Shove) -> i8;
}

struct Older;

#[derive(Component, Clone, Copy)]
#[net(frequent, name = "Place")]
struct OldPlace {
    #[net(lerp)]
    x: i32,
    #[net(lerp)]
    y: i32,
}

#[derive(Component, Clone)]
struct Load {
    mark: u32,
    label: String,
}

#[derive(Net)]
#[net(name = "Sunk")]
struct OldSunk {
    mark: u32,
}

#[derive(Net)]
#[net(name = "Shove")]
struct OldShove {
    by: i8,
}

impl Version for Older {
    type Place = OldPlace;
    type Load = Load;
    type Sunk = OldSunk;
    type Shove = OldShove;

    fn place([x, y]: [i32; 2]) -> OldPlace {
        OldPlace { x, y }
    }

    fn at(place: &OldPlace) -> [i32; 2] {
        [place.x, place.y]
    }

    fn load(mark: u32, label: String) -> Load {
        Load { mark, label }
    }

    fn unload(load: &Load) -> (u32, &str) {
        (load.mark, &load.label)
    }

    fn sunk(mark: u32) -> OldSunk {
        OldSunk { mark }
    }

    fn shove(by: i8) -> OldShove {
        OldShove { by }
    }

    fn shoved(shove: &OldShove) -> i8 {
        shove.by
    }
}

struct Newer;

#[derive(Component, Clone, Copy)]
#[net(frequent)]
struct Place {
    #[net(lerp)]
    x: i32,
    #[net(default)]
    wake: [i32; 3],
    #[net(lerp)]
    y: i32,
}

#[derive(Component, Clone)]
#[net(was = "Load")]
struct Cargo {
    #[net(default = vec![7])]
    seals: Vec<u16>,
    #[net(was = "label")]
    text: String,
    mark: u32,
}

#[derive(Net)]
struct Sunk {
    #[net(default)]
    depth: Option<u16>,
    mark: u32,
}

#[derive(Net)]
struct Shove {
    #[net(default = 1)]
    times: i8,
    by: i8,
}

/// These sort before the older types, and so change their numbers.
#[derive(Component, Clone, Copy)]
#[net(frequent)]
struct Aura(u32);

#[derive(Component, Clone)]
struct Badge(String);

#[derive(Net)]
struct Bell(u32);

impl Version for Newer {
    type Place = Place;
    type Load = Cargo;
    type Sunk = Sunk;
    type Shove = Shove;

    fn place([x, y]: [i32; 2]) -> Place {
        Place { x, wake: [y, x ^ y, -x], y }
    }

    fn at(place: &Place) -> [i32; 2] {
        [place.x, place.y]
    }

    fn load(mark: u32, text: String) -> Cargo {
        Cargo { seals: vec![mark as u16; mark as usize % 3], text, mark }
    }

    fn unload(load: &Cargo) -> (u32, &str) {
        (load.mark, &load.text)
    }

    fn sunk(mark: u32) -> Sunk {
        Sunk { depth: Some(mark as u16), mark }
    }

    fn shove(by: i8) -> Shove {
        Shove { times: 1, by }
    }

    fn shoved(shove: &Shove) -> i8 {
        shove.by * shove.times
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Harbour {
    Older,
    Newer,
}

/// Calls a function with the types of a game's version.
macro_rules! in_version {
    ($game:expr, $function:ident($($argument:expr),*)) => {
        match $game {
            Harbour::Older => $function::<Older>($($argument),*),
            Harbour::Newer => $function::<Newer>($($argument),*),
        }
    };
}

impl Harbour {
    pub(super) fn contents(self, world: &World, entity: Entity) -> Option<Contents> {
        in_version!(self, contents(world, entity))
    }

    /// Where an Owner draws an entity.
    pub(super) fn drawn_at(owner: &Owner<Self>, entity: Entity) -> Option<[i32; 2]> {
        in_version!(owner.game(), drawn_at(owner, entity))
    }

    /// Gives a command, unless too many wait.
    pub(super) fn shove(owner: &mut Owner<Self>, by: i8) {
        in_version!(*owner.game(), shove(owner, by));
    }
}

fn contents<V: Version>(world: &World, entity: Entity) -> Option<Contents> {
    let (mark, text) = V::unload(world.get(entity)?);
    Some(Contents { at: V::at(world.get(entity)?), mark, text: text.to_owned() })
}

fn drawn_at<V: Version>(owner: &Owner<Harbour>, entity: Entity) -> Option<[i32; 2]> {
    owner.view().get(entity).as_ref().map(V::at)
}

fn shove<V: Version>(owner: &mut Owner<Harbour>, by: i8) {
    owner.command(&V::shove(by)).ok();
}

impl Game for Harbour {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Fuse>().add::<Replicated>()?;
        world.component::<Sticker>();
        world.save_resource::<Tide>()?;
        world.save_resource::<Calm>()
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        if *self == Self::Newer {
            world.component::<Aura>().add::<Replicated>()?;
            world.component::<Badge>().add::<Replicated>()?;
            world.event::<Bell>()?;
        }
        in_version!(self, register(world))
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        in_version!(self, sail(world, step));
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        if world.resource::<Calm>().is_some() {
            return;
        }
        in_version!(self, rule(world, step));
        if *self == Self::Newer {
            decorate(world, step);
        }
    }
}

fn register<V: Version>(world: &mut World) -> Result<(), WorldError> {
    world.component::<V::Place>().add::<Replicated>()?;
    world.component::<V::Load>().add::<Replicated>()?;
    world.event::<V::Sunk>()?;
    world.command::<V::Shove>()
}

/// The part that Owners predict.
fn sail<V: Version>(world: &mut World, step: &Step<'_, Harbour>) {
    for (shot, _) in world.query::<&mut Fuse>().filter(|(_, fuse)| fuse.0 <= step.frame()) {
        step.despawn(shot);
    }
    for (ship, (mut place, pilot)) in world.query::<(&mut V::Place, &ControlledBy)>() {
        let controls = step.input(pilot);
        let shoves = step.commands::<V::Shove>().filter(|(owner, _)| *owner == pilot.0);
        let [x, y] = V::at(&place);
        let at = [
            x + i32::from(controls.push),
            y + shoves.map(|(_, shove)| i32::from(V::shoved(&shove))).sum::<i32>(),
        ];
        if at != [x, y] {
            *place = V::place(at);
        }
        if controls.fire.pressed() {
            let load = V::load(step.random(ship).bits() as u32, String::new());
            step.spawn_for(pilot, (V::place(at), load, Fuse(step.frame() + 9)))
                .expect("the range has room");
        }
    }
}

fn rule<V: Version>(world: &mut World, step: &Step<'_, Harbour>) {
    let is_crate = |&entity: &Entity| {
        world.has::<V::Load>(entity)
            && !world.has::<ControlledBy>(entity)
            && !world.has::<Fuse>(entity)
    };
    let crates = Vec::from_iter(world.entities().filter(is_crate));
    let mut tide =
        mix(world.resource::<Tide>().copied().unwrap_or_default().0, step.frame().number());
    for owner in step.owners().filter(|&owner| step.input(owner).fire.pressed()) {
        // Lag compensation reads history, so a keyframe that lacks any of that soon shows.
        for place in crates.iter().filter_map(|&entity| step.seen::<V::Place>(world, owner, entity))
        {
            tide = mix(tide, V::at(&place)[0] as u64);
        }
    }
    world.insert_resource(Tide(tide));

    for (&entity, roll) in crates.iter().zip((1..).map(|turn| mix(tide, turn))) {
        let Some(Contents { at: [x, y], mark, mut text }) = contents::<V>(world, entity) else {
            continue;
        };
        let is_in_fog = ((step.frame().number() + u64::from(mark)) / FOG_FRAMES).is_multiple_of(4);
        if !is_in_fog {
            world.remove::<Hidden>(entity);
        } else if !world.has::<Hidden>(entity) {
            world.insert(entity, Hidden).expect("the crate is alive");
        }
        let changed = match roll % 128 {
            0 => {
                step.despawn(entity);
                step.emit(Entity::NONE, V::sunk(mark))
            }
            1..4 => {
                text.push('+');
                world.insert(entity, V::load(mark, text))
            }
            _ => world.insert(entity, V::place([x + 3, y - (mark % 3) as i32])),
        };
        changed.expect("the crate is alive");
    }
    if crates.len() < CRATES {
        let text = "~".repeat(if tide.is_multiple_of(8) { LARGE_BYTES } else { 3 });
        step.spawn((V::place([0, 0]), V::load((tide >> 32) as u32, text)))
            .expect("the range has room");
    }
    for owner in step.joined() {
        let ship =
            (V::place([0, 0]), V::load(!tide as u32, owner.to_string()), ControlledBy(owner));
        step.spawn(ship).expect("the range has room");
    }
}

/// All that only the newer version does.
fn decorate(world: &mut World, step: &Step<'_, Harbour>) {
    for entity in Vec::from_iter(world.entities()) {
        let mut random = step.random(entity);
        let changed = match random.below(32) {
            0 => world.insert(entity, Badge("*".repeat(random.below(2) as usize * LARGE_BYTES))),
            1 => step.emit(entity, Bell(random.below(9))),
            2 => {
                world.remove_bundle::<(Aura, Badge)>(entity);
                Ok(())
            }
            _ => world.insert(entity, Aura(step.frame().number() as u32)),
        };
        changed.expect("the entity is alive");
    }
}
