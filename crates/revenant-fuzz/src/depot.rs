//! A game in two versions. The newer has gained fields of each kind, and types.

use revenant::{Component, ControlledBy, Entity, Game, Net, Replicated, Step, World, WorldError};

/// Declares one version, with the fields that it has beyond the older one's.
macro_rules! version {
    ($module:ident, { $($lanes:tt)* }, { $($fields:tt)* }, $more:expr) => {
        pub(crate) mod $module {
            use super::*;

            #[derive(Component, Clone, Default)]
            #[net(frequent)]
            pub(crate) struct Place {
                $($lanes)*
                #[net(precision = 0.01, lerp)]
                pub(crate) x: f32,
            }

            #[derive(Net, Clone, Default)]
            pub(crate) struct Crate {
                $($fields)*
                label: String,
                on: Option<Entity>,
                inside: Vec<Crate>,
            }

            #[derive(Component, Clone)]
            pub(crate) enum Cargo {
                Empty,
                Full(Crate),
            }

            #[derive(Net, Clone, Default)]
            pub(crate) struct Order(Crate);

            #[derive(Net, Clone, Default)]
            struct Receipt(Crate);

            #[derive(Net, Clone, Default)]
            struct Stock(Crate);

            pub(crate) struct Depot;

            impl Game for Depot {
                type Input = Crate;

                fn register(world: &mut World) -> Result<(), WorldError> {
                    world.component::<Place>().add::<Replicated>()?;
                    world.component::<Cargo>().add::<Replicated>()?;
                    world.command::<Order>()?;
                    world.event::<Receipt>()?;
                    world.save_resource::<Stock>()?;
                    $more(world)
                }

                fn step(&self, world: &mut World, _: &Step<'_, Self>) {
                    for (_, mut place) in world.query::<&mut Place>() {
                        place.x += 0.5;
                    }
                }

                fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
                    let full = Crate { inside: vec![Crate::default()], ..Crate::default() };
                    for owner in step.joined() {
                        let ship = (Place::default(), Cargo::Full(full.clone()), ControlledBy(owner));
                        _ = step.spawn(ship);
                        _ = step.spawn((Place::default(), Cargo::Empty));
                    }
                    for (_, Order(ordered)) in step.commands() {
                        _ = step.spawn(Cargo::Full(ordered.clone()));
                        _ = step.emit(Entity::NONE, Receipt(ordered.clone()));
                        world.insert_resource(Stock(ordered));
                    }
                }
            }
        }
    };
}

#[derive(Component, Clone)]
struct Alarm(u8);

version!(older, {}, {}, |_| Ok(()));
version!(
    newer,
    { #[net(default)] floor: u64, },
    { #[net(default = Some([1, 2]))] seal: Option<[u16; 2]>, },
    |world: &mut World| world.component::<Alarm>().add::<Replicated>().map(drop)
);
