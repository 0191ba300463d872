//! A shooting range on a line. Each player walks with two guns, and bullets pop balloons.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_time::Time;
use revenant::{Button, Frame, Net, OwnerSettings, Settings};
use revenant_bevy::{step::*, *};
use revenant_sim::Conditions;

use crate::rig::{self, Ammo, Health, Position, Rig, Sprite, Target, keep};

pub(crate) type Range = Scheduled<Hands>;

#[derive(Net, Clone, Copy, Debug, Default)]
pub(crate) struct Hands {
    pub(crate) walk: i8,
    pub(crate) fire: Button,
    /// Pops this balloon, by a despawn that can be undone or by Bevy's own.
    pub(crate) pop: Option<Reference>,
    pub(crate) burst: Option<Reference>,
    /// Keeps the balloons from fading in this frame.
    pub(crate) rescue: Button,
    pub(crate) look: Button,
}

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gun(pub(crate) f32);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
#[require(Age)]
pub(crate) struct Bullet(pub(crate) f32);

/// It only rolls back.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Age(pub(crate) u32);

/// The frame in which a balloon goes, unless someone rescues it.
#[derive(Component, Clone, Copy)]
pub(crate) struct Fades(pub(crate) Frame);

/// The frame in which the server fires a gun for its player, who cannot foresee that.
#[derive(Component, Clone, Copy)]
pub(crate) struct Misfires(pub(crate) Frame);

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Drift(pub(crate) f32);

/// Its owner writes it, and the server keeps it at most 100.
#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reach(pub(crate) u8);

impl Ownable for Reach {
    fn check(write: revenant::Proposal<'_, Self>) -> Option<Self> {
        Some(Self(write.new.0.min(100)))
    }
}

/// How many bullets have been fired. It is sent.
#[derive(Resource, revenant::Component, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Score(pub(crate) u32);

/// How far all have walked. It only rolls back.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Distance(pub(crate) i32);

/// How often observers have seen a bullet come and go.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Observed {
    pub(crate) added: u32,
    pub(crate) despawned: u32,
}

#[derive(Message, Clone, Debug, PartialEq)]
pub(crate) struct Fired;

#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spotted(pub(crate) f32);

#[derive(Net)]
pub(crate) struct Heal(pub(crate) Reference);

const BULLET_FRAMES: u32 = 40;

fn walk(
    mut guns: Query<(&mut Position, &ControlledBy)>,
    inputs: Res<Inputs<Hands>>,
    time: Res<Time>,
    mut distance: ResMut<Distance>,
) {
    for (mut position, player) in &mut guns {
        position.0 += f32::from(inputs.of(player).walk) * time.delta_secs();
        distance.0 += i32::from(inputs.of(player).walk);
    }
}

fn fire(
    mut commands: Commands,
    guns: Query<(Entity, &Gun, &Position, &ControlledBy)>,
    inputs: Res<Inputs<Hands>>,
    dice: Dice,
    mut fired: MessageWriter<Fired>,
) {
    for (entity, gun, position, player) in &guns {
        if inputs.of(player).fire.pressed() {
            let bullet = Bullet(gun.0 + dice.of(entity).between(0.0..1.0));
            commands
                .spawn_for(player, (bullet, *position, Target(entity.into())))
                .with_child(Sprite(7));
            fired.write(Fired);
        }
    }
}

fn fly(mut commands: Commands, mut bullets: Query<(Entity, &Bullet, &mut Position, &mut Age)>) {
    for (entity, bullet, mut position, mut age) in &mut bullets {
        position.0 += bullet.0;
        age.0 += 1;
        if age.0 == BULLET_FRAMES {
            commands.despawn_replicated(entity);
        }
    }
}

fn drift(mut balloons: Query<(&mut Position, &Drift)>) {
    for (mut position, drift) in &mut balloons {
        position.0 += drift.0;
    }
}

fn pop(mut commands: Commands, inputs: Res<Inputs<Hands>>) {
    for (_, hands) in inputs.iter() {
        if let Some(balloon) = hands.pop.and_then(Reference::entity) {
            commands.despawn_replicated(balloon);
        }
        if let Some(balloon) = hands.burst.and_then(Reference::entity) {
            commands.entity(balloon).try_despawn();
        }
    }
}

fn heal(orders: Res<FrameCommands<Heal>>, mut healths: Query<&mut Health, Allow<Echo>>) {
    for (_, Heal(patient)) in orders.iter() {
        if let Some(mut health) = patient.entity().and_then(|patient| healths.get_mut(patient).ok())
        {
            health.0 += 1;
        }
    }
}

fn look(
    inputs: Res<Inputs<Hands>>,
    seen: Seen,
    balloons: Query<&Drift, Allow<Echo>>,
    mut spotted: Emit<Spotted>,
) {
    for (owner, _) in inputs.iter().filter(|(_, hands)| hands.look.pressed()) {
        for (balloon, Position(at)) in seen.all(owner) {
            if balloons.contains(balloon) {
                spotted.at(balloon, Spotted(at));
            }
        }
    }
}

fn welcome(mut commands: Commands, inputs: Res<Inputs<Hands>>) {
    for owner in inputs.joined() {
        for speed in [1.0, -3.0] {
            commands.spawn_replicated((Gun(speed), Position(0.0), ControlledBy(owner)));
        }
    }
}

fn misfire(mut commands: Commands, guns: Query<(&Misfires, &ControlledBy)>, frame: Res<NetFrame>) {
    for (_, player) in guns.iter().filter(|(misfires, _)| misfires.0 == frame.frame()) {
        commands.spawn_for(player, (Bullet(0.5), Position(0.0)));
    }
}

fn count(mut fired: MessageReader<Fired>, mut score: ResMut<Score>) {
    for _ in fired.read() {
        score.0 += 1;
    }
}

fn fade(
    mut commands: Commands,
    balloons: Query<(Entity, &Fades)>,
    frame: Res<NetFrame>,
    inputs: Res<Inputs<Hands>>,
) {
    let is_rescued = inputs.iter().any(|(_, hands)| hands.rescue.pressed());
    for (balloon, _) in balloons.iter().filter(|(_, fades)| fades.0 == frame.frame() && !is_rescued)
    {
        commands.despawn_replicated(balloon);
    }
}

pub(crate) fn rules(app: &mut App) {
    app.replicate::<Position>().replicate::<Gun>().replicate::<Bullet>().replicate::<Drift>();
    app.replicate::<Health>().replicate::<Target>().replicate_restricted::<Ammo>();
    app.replicate_ownable::<Reach>()
        .roll_back::<Age>()
        .roll_back::<Fades>()
        .roll_back::<Misfires>();
    app.init_resource::<Score>().replicate_resource::<Score>();
    app.init_resource::<Distance>().roll_back_resource::<Distance>();
    app.add_step_message::<Fired>()
        .add_net_command::<Range, Heal>()
        .mirror_event::<Range, Spotted>();
    app.add_systems(GameStep, (walk, fire, fly, drift, pop, heal, look).chain());
    app.add_systems(ServerStep, (welcome, misfire, count, fade));

    app.init_resource::<Observed>();
    app.add_observer(|_: On![Add, Bullet], mut observed: ResMut<Observed>| observed.added += 1);
    app.add_observer(|_: On![Despawn, Bullet], mut observed: ResMut<Observed>| {
        observed.despawned += 1
    });
    keep::<Fired>(app);
    keep::<GameEvent<Spotted>>(app);
}

pub(crate) fn link(round_trip_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(round_trip_ms))
}

pub(crate) fn open(settings: Settings, seed: u64) -> Rig<Range> {
    Rig::new(rules, Range::new, settings, seed)
}

/// One client that is playing. If it `is_late`, the server replays for each input that changes.
pub(crate) fn alone(is_late: bool) -> Rig<Range> {
    let mut rig = open(Settings::default(), 1);
    if is_late {
        rig.owner_settings = OwnerSettings::default().input_margin(-3.0);
    }
    rig.join(link(150));
    rig.settle();
    rig
}

pub(crate) fn give(rig: &mut Rig<Range>, client: usize, hands: Hands) {
    rig.client(client).set_input(hands);
    rig.run(1);
    rig.client(client).set_input(Hands::default());
}

pub(crate) fn all<T: Component>(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<T>>().iter(world).collect()
}

pub(crate) fn errors(world: &mut World) -> Vec<BridgeError> {
    rig::take(world)
}
