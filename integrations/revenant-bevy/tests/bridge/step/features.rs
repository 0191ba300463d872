//! Ownership, the server's commands, jumps, riders and recordings, in Bevy's terms.

use bevy_app::App;
use bevy_ecs::prelude::*;
use revenant::{Button, Net, OwnerSettings, Settings};
use revenant_bevy::{step::*, *};

use super::game::*;
use crate::rig::{Health, Position, Rig, app};

/// Adds to an entity's health.
#[derive(Net)]
struct Bless(Reference, u16);

fn grant(
    mut commands: Commands,
    requests: Res<OwnershipRequests>,
    free: Query<(), Without<OwnedBy>>,
) {
    for (owner, entity) in requests.iter().filter(|&(_, entity)| free.contains(entity)) {
        commands.entity(entity).insert(OwnedBy(owner));
    }
}

fn bless(blessings: Res<ServerCommands<Bless>>, mut healths: Query<&mut Health>) {
    for Bless(patient, amount) in blessings.iter() {
        healths.get_mut(patient.entity().unwrap()).unwrap().0 += amount;
    }
}

fn extended(app: &mut App) {
    rules(app);
    app.replicate_built_in::<Jumps>().replicate_built_in::<MovesEvery>();
    app.replicate_built_in::<SentEvery>().replicate_built_in::<AttachedTo>();
    app.add_server_command::<Range, Bless>().add_systems(ServerStep, (grant, bless));
}

/// A rider sits one metre ahead of its vehicle.
fn game(world: &World) -> Range {
    Range::new(world).registering(|world| {
        world.attachment(|_, vehicle| Some(Position(vehicle.get::<Position>()?.0 + 1.0)))
    })
}

/// One client, for each of whose changes of input the server replays.
fn late(settings: Settings) -> Rig<Range> {
    let mut rig = Rig::new(extended, game, settings, 1);
    rig.owner_settings = OwnerSettings::default().input_margin(-3.0);
    rig.join(link(100));
    rig.settle();
    rig
}

#[test]
fn a_player_asks_for_an_entity_writes_it_and_gives_it_back() {
    let mut rig = late(Settings::default());
    let hand = rig.spawn(Reach(1));
    rig.settle();
    let (player, twin) = (rig.id(0), rig.twin(0, hand).unwrap());

    rig.client(0).request_ownership(twin).unwrap();
    rig.settle();
    assert_eq!(rig.seen(0, hand), Some(&OwnedBy(player)));
    rig.client(0).write(twin, Reach(7)).unwrap();
    rig.settle();
    rig.client(0).release_ownership(twin).unwrap();
    rig.settle();

    assert_eq!(
        (rig.truth().get(hand).copied(), rig.seen::<OwnedBy>(0, hand)),
        (Some(Reach(7)), None)
    );
    assert!(rig.seen::<Echo>(0, hand).is_some());
}

#[test]
fn a_command_of_the_server_builds_on_what_a_late_input_has_done() {
    let mut rig = late(Settings::default());
    let patient = rig.spawn(Health(0));
    rig.settle();
    let twin = rig.twin(0, patient).unwrap();

    for _ in 0..10 {
        rig.client(0).command(Heal(twin.into())).unwrap();
        rig.host().command(Bless(patient.into(), 100)).unwrap();
        rig.run(1);
    }
    rig.settle();

    assert!(rig.host().authority().stats().rollbacks > 0);
    assert_eq!(rig.seen(0, patient), Some(&Health(1010)));
}

#[test]
fn a_jump_is_not_drawn_half_way_and_any_other_move_is() {
    let [jumped, moved] = [true, false].map(|is_jump| {
        let mut rig = late(Settings::default().send_rate(10));
        let mage = rig.spawn(Position(0.0));
        rig.settle();
        rig.truth().get_mut::<Position>(mage).unwrap().0 = 8.0;
        if is_jump {
            rig.truth().commands().jump(mage);
            rig.truth().flush();
        }
        let path = (0..40).map(|_| {
            rig.run(1);
            rig.seen::<Position>(0, mage).unwrap().0
        });
        path.filter(|&drawn| drawn != 0.0 && drawn != 8.0).count()
    });

    assert!(jumped == 0 && moved > 2, "{jumped} and {moved} pictures in between");
}

#[test]
fn an_echo_that_rides_a_predicted_vehicle_is_drawn_on_it() {
    let mut rig = late(Settings::default());
    let vehicle = all::<Gun>(rig.truth())[0];
    let rider = rig.spawn((Position(0.0), AttachedTo(vehicle)));
    rig.run(180);

    rig.client(0).set_input(Hands { walk: 60, ..Hands::default() });
    rig.run(20);

    let [below, above] = [vehicle, rider].map(|entity| rig.seen::<Position>(0, entity).unwrap().0);
    assert!(below > 10.0 && above == below + 1.0, "{below} and {above}");
    assert_eq!(rig.seen(0, rider), Some(&AttachedTo(rig.twin(0, vehicle).unwrap())));
}

#[test]
fn an_entity_that_is_sent_seldom_is_drawn_later() {
    let mut rig = late(Settings::default());
    let near = rig.spawn((Position(0.0), Drift(1.0)));
    let far = rig.spawn((Position(0.0), Drift(1.0), SentEvery(8)));
    rig.run(180);

    let [near, far] = [near, far].map(|entity| rig.seen::<Position>(0, entity).unwrap().0);
    assert!((near - far - 7.0).abs() < 0.5, "{near} and {far}");
}

#[test]
fn zero_and_minus_zero_are_told_apart() {
    let mut rig = late(Settings::default());
    let balloon = rig.spawn(Drift(0.0));
    rig.settle();

    rig.truth().get_mut::<Drift>(balloon).unwrap().0 = -0.0;
    rig.run(1);

    let host = rig.host();
    let held = host.authority().world().get::<Drift>(host.entities().id(balloon).unwrap());
    assert!(held.unwrap().0.is_sign_negative());
}

#[test]
fn a_recording_plays_into_a_new_world_and_shows_where_other_rules_differ() {
    let file = std::env::temp_dir().join(format!("revenant-bevy-{}.rvnt", std::process::id()));
    let mut rig = Rig::new(extended, game, Settings::default(), 1);
    rig.host().authority_mut().record(std::fs::File::create(&file).unwrap()).unwrap();
    rig.owner_settings = OwnerSettings::default().input_margin(-3.0);
    let patient = rig.spawn((Health(1), Position(0.0), Drift(0.5)));
    rig.join(link(100));
    rig.settle();
    give(&mut rig, 0, Hands { fire: Button::tap(), ..Hands::default() });
    rig.host().command(Bless(patient.into(), 5)).unwrap();
    rig.settle();
    rig.host().authority_mut().finish_recording().unwrap();
    let bytes = std::fs::read(&file).unwrap();
    std::fs::remove_file(file).unwrap();

    let [same, other] = [false, true].map(|has_other_rules| {
        let mut app = app(PublishPlugin::<Range>::default(), extended);
        if has_other_rules {
            app.add_systems(GameStep, |mut bullets: Query<&mut Bullet>| {
                bullets.iter_mut().for_each(|mut bullet| bullet.0 += 1.0)
            });
        }
        let mut playback = Playback::new(game(app.world()), bytes.clone()).unwrap();
        playback.advance_to(app.world_mut(), playback.replay().frames().end).unwrap();
        let world = app.world_mut();
        assert_eq!(world.resource::<Score>(), &Score(2));
        assert_eq!(world.query::<&Health>().single(world).unwrap(), &Health(6));
        playback.replay().first_difference()
    });

    assert!(same.is_none() && other.is_some());
}

#[test]
fn a_second_match_in_one_app_reads_its_messages_from_the_first_frame() {
    #[derive(Message)]
    struct Tick;
    #[derive(Resource, Default)]
    struct Unread(i32);

    let mut app = app(PublishPlugin::<Scheduled>::default(), |app| {
        let write = |mut ticks: MessageWriter<Tick>, mut unread: ResMut<Unread>| {
            ticks.write(Tick);
            unread.0 += 1;
        };
        let read = |mut ticks: MessageReader<Tick>, mut unread: ResMut<Unread>| {
            unread.0 -= ticks.read().count() as i32
        };
        app.add_step_message::<Tick>()
            .init_resource::<Unread>()
            .add_systems(GameStep, (write, read).chain());
    });
    for _ in 0..2 {
        let game: Scheduled = Scheduled::new(app.world());
        let transport = revenant::transport::Memory::new();
        app.insert_resource(
            Server::new(app.world(), game, Settings::default(), transport).unwrap(),
        );
        (0..10).for_each(|_| app.update());
    }

    assert_eq!(app.world().resource::<Unread>().0, 0);
}
