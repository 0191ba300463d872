//! A match that goes on in another app: from a save, and on a standby.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use revenant::{
    Button, Net, OwnerNotice, OwnerSettings, Save, SaveError, Settings, StandbyError, StandbyKey,
    StandbySettings, disagreement, transport::Offline,
};
use revenant_bevy::{step::*, *};

use super::game::*;
use crate::{
    rig::{Health, Position, Rig, Sprite, Target, app, take},
    succession::{Succession, key},
};

/// How many frames a balloon has lived. An observer starts it at zero, and clients are not sent it.
#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
struct Wear(u32);

/// The balloon that the server likes best.
#[derive(Resource, Net, Clone, Debug, Default, PartialEq)]
struct Favourite(Reference);

/// The sum of all health, which follows from the balloons.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
struct TotalHealth(u16);

#[derive(Net, Clone)]
struct SavedDistance(i32);

impl From<&Distance> for SavedDistance {
    fn from(distance: &Distance) -> Self {
        Self(distance.0)
    }
}

impl From<SavedDistance> for Distance {
    fn from(distance: SavedDistance) -> Self {
        Self(distance.0)
    }
}

/// A bullet has flown from its gun for as long as it has lived, while the guns stand still.
fn find_ages(mut bullets: Query<(&Bullet, &Position, &Target, &mut Age)>, guns: Query<&Position>) {
    for (bullet, position, Target(gun), mut age) in &mut bullets {
        let start = guns.get(gun.entity().unwrap()).unwrap();
        age.0 = ((position.0 - start.0) / bullet.0).round() as u32;
    }
}

fn add_up_health(balloons: Query<&Health>, mut total: ResMut<TotalHealth>) {
    total.0 = balloons.iter().map(|health| health.0).sum();
}

/// The balloons wear, and the favourite drifts as fast as all are healthy.
fn wear(
    mut balloons: Query<(Entity, &mut Wear, &mut Position)>,
    favourite: Res<Favourite>,
    total: Res<TotalHealth>,
) {
    for (balloon, mut wear, mut position) in &mut balloons {
        wear.0 += 1;
        if favourite.0.entity() == Some(balloon) {
            position.0 += f32::from(total.0);
        }
    }
}

fn lasting(app: &mut App) {
    rules(app);
    app.save_component::<Wear>().save_resource_as::<Distance, SavedDistance>();
    app.init_resource::<Favourite>().save_resource::<Favourite>();
    app.init_resource::<TotalHealth>().roll_back_resource::<TotalHealth>();
    app.rebuild::<TotalHealth, _>(add_up_health).rebuild::<Age, _>(find_ages);
    // No entity here has these.
    app.rebuild::<Fades, _>(|| {}).rebuild::<Misfires, _>(|| {});
    app.add_systems(ServerStep, wear);
    app.add_observer(|add: On![Add, Health], mut commands: Commands| {
        commands.entity(add.entity).insert(Wear(0));
    });
}

fn add_balloon(rig: &mut Rig<Range>, health: u16) -> Entity {
    rig.truth().resource_mut::<TotalHealth>().0 += health;
    rig.spawn((Health(health), Position(0.0)))
}

/// One player who is always late has walked, and has just fired. Returns the favourite balloon's id.
fn under_way() -> (Succession<Range>, NetId) {
    let mut servers = Succession::new(lasting, Range::new);
    servers.rig.owner_settings = OwnerSettings::default().input_margin(-3.0);
    servers.join(link(100));
    let rig = &mut servers.rig;
    let parent = add_balloon(rig, 2);
    let favourite = add_balloon(rig, 3);
    rig.truth().entity_mut(favourite).insert(ChildOf(parent));
    rig.truth().insert_resource(Favourite(favourite.into()));
    rig.settle();
    give(rig, 0, Hands { walk: 5, ..Hands::default() });
    rig.run(20);
    give(rig, 0, Hands { fire: Button::tap(), ..Hands::default() });
    rig.run(20);
    let id = rig.host().entities().id(favourite).unwrap();
    (servers, id)
}

fn resume(mut app: App, save: &Save) -> App {
    let game = Range::new(app.world());
    let resumed = Server::resume(app.world(), game, Settings::default(), save, Offline);
    app.insert_resource(resumed.unwrap());
    app
}

fn server(app: &App) -> &Server<Range> {
    app.world().resource()
}

#[test]
fn a_resumed_match_has_its_saved_and_rebuilt_state_and_goes_on_as_if_it_had_never_stopped() {
    let (Succession { mut rig, .. }, favourite) = under_way();
    assert_eq!(all::<Bullet>(rig.truth()).len(), 2);
    rig.host().start_save().unwrap();
    rig.run(1);
    let save = rig.host().take_save().unwrap().unwrap();

    let mut app = resume(app(PublishPlugin::<Range>::default(), lasting), &save);
    rig.run(50);
    let committed = server(&rig.server).authority().committed();
    while server(&app).authority().horizon() < committed.frame() {
        app.update();
    }

    assert_eq!(server(&app).authority().committed().checksum(), committed.checksum());
    let favourite = server(&app).entities().entity(favourite).unwrap();
    let world = app.world_mut();
    assert_eq!(world.resource::<Favourite>(), &Favourite(favourite.into()));
    assert_eq!(world.get(world.get::<ChildOf>(favourite).unwrap().parent()), Some(&Health(2)));
    assert!(world.get::<Wear>(favourite).unwrap().0 > 100);
    assert_eq!(world.resource::<Score>(), &Score(2));
    assert_eq!(world.resource::<Distance>(), &Distance(10));
    assert_eq!(all::<Bullet>(world), []);
    assert_eq!(errors(world), []);
}

#[test]
fn a_saved_component_is_not_sent() {
    let (Succession { mut rig, .. }, favourite) = under_way();

    let twin = rig.client(0).entities().entity(favourite).unwrap();

    assert_eq!(rig.world(0).get(twin), Some(&Wear(0)));
}

#[test]
fn a_save_that_is_resumed_in_its_own_app_takes_the_place_of_what_is_there() {
    let (Succession { mut rig, .. }, _) = under_way();
    let save = rig.host().save().unwrap();
    add_balloon(&mut rig, 9);
    rig.truth().insert_resource(Distance(77));
    let scenery = rig.truth().spawn(Sprite(1)).id();
    rig.run(5);

    let mut app = resume(rig.server, &save);
    app.update();
    app.update();

    let world = app.world_mut();
    assert_eq!((all::<Health>(world).len(), all::<Gun>(world).len()), (2, 2));
    assert_eq!(world.resource::<Distance>(), &Distance(10));
    assert_eq!(world.resource::<TotalHealth>(), &TotalHealth(5));
    assert_eq!(world.get(scenery), Some(&Sprite(1)));
    assert_eq!(errors(world), []);
}

#[test]
fn a_save_from_before_the_first_frame_leaves_the_app_as_it_starts() {
    let mut rig = Rig::new(lasting, Range::new, Settings::default(), 1);
    let save = rig.host().save().unwrap();

    let mut app = resume(app(PublishPlugin::<Range>::default(), lasting), &save);
    app.update();

    assert_eq!(app.world().get_resource(), Some(&Distance(0)));
}

#[test]
fn a_resource_that_the_save_lacks_is_removed_unless_a_rebuilding_system_inserts_it() {
    #[derive(Resource, Net, Clone, Default)]
    struct Countdown(u8);
    #[derive(Resource, Net, Clone, Default)]
    struct Weather(u8);
    let newer = |app: &mut App| {
        lasting(app);
        app.init_resource::<Countdown>().save_resource::<Countdown>();
        app.init_resource::<Weather>().save_resource::<Weather>();
        app.rebuild::<Weather, _>(|mut commands: Commands| commands.init_resource::<Weather>());
    };
    let (Succession { mut rig, .. }, _) = under_way();

    let mut app =
        resume(app(PublishPlugin::<Range>::default(), newer), &rig.host().save().unwrap());
    app.update();

    assert!(!app.world().contains_resource::<Countdown>());
    assert!(app.world().contains_resource::<Weather>());
}

#[test]
fn state_that_a_save_would_lose_is_named_by_its_own_type_before_there_is_any() {
    let mut rig = Rig::new(
        |app| {
            rules(app);
            app.rebuild::<Fades, _>(|| {});
        },
        Range::new,
        Settings::default(),
        1,
    );
    let mut host = rig.host();

    let refusals = [host.save().err(), host.start_save().err(), host.accept_standby(key()).err()];

    let module = "bridge::step::game";
    let lost = ["Age", "Misfires", "Distance"].map(|name| format!("{module}::{name}"));
    for refusal in refusals {
        let Some(SavingError::Unsaved { names, .. }) = refusal else { panic!("{refusal:?}") };
        assert_eq!(names, lost);
    }
}

#[test]
fn a_save_is_refused_by_an_app_without_the_plugin_or_with_other_types() {
    let (Succession { mut rig, .. }, _) = under_way();
    let save = rig.host().save().unwrap();

    let [bare, other] = [App::new(), app(PublishPlugin::<Range>::default(), rules)].map(|app| {
        Server::resume(app.world(), Range::new(app.world()), Settings::default(), &save, Offline)
    });

    assert!(matches!(bare, Err(SavingError::Bridge(BridgeError::MissingPlugin(_)))));
    assert!(matches!(other, Err(SavingError::Revenant(SaveError::Schema(_)))), "{other:?}");
}

#[test]
fn a_standby_becomes_the_server_and_a_client_follows_with_its_entities() {
    let (mut servers, favourite) = under_way();
    servers.add_standby();
    // The standby has to rebuild the total for this one.
    add_balloon(&mut servers.rig, 4);
    servers.run(70);
    let standbys =
        servers.standby().resource::<StandbyServer<Range>>().entities().entity(favourite);
    let rig = &mut servers.rig;
    let seat = rig.id(0);
    let twin = rig.client(0).entities().entity(favourite).unwrap();
    rig.world(0).entity_mut(twin).insert(Sprite(3));
    let guns = all::<Gun>(rig.world(0));

    let mut rig = servers.kill_server();
    rig.settle();
    give(&mut rig, 0, Hands { fire: Button::tap(), ..Hands::default() });
    rig.truth().insert_resource(Favourite::default());
    rig.settle();

    assert!(standbys.is_some() && rig.host().entities().entity(favourite) == standbys);
    assert_eq!(rig.truth().resource::<TotalHealth>(), &TotalHealth(9));
    assert_eq!((rig.state(0), rig.id(0)), (ConnectionState::Playing, seat));
    assert_eq!(rig.world(0).get(twin), Some(&Sprite(3)));
    assert_eq!(all::<Gun>(rig.world(0)), guns);
    assert_eq!(rig.world(0).resource::<Score>(), &Score(4));
    assert_eq!(take::<Disconnected>(rig.world(0)), []);
    let owner = rig.clients[0].world().resource::<Client<Range>>().owner();
    assert_eq!(disagreement(server(&rig.server).authority(), owner), None);
}

#[test]
fn what_a_standbys_own_systems_do_to_the_match_is_undone() {
    let (mut servers, favourite) = under_way();
    servers.add_standby();

    let world = servers.standby();
    let stray = world.spawn((Replicate, Health(50))).id();
    let entity = world.resource::<StandbyServer<Range>>().entities().entity(favourite).unwrap();
    world.entity_mut(entity).insert((Wear(0), Health(1)));
    world.insert_resource(Favourite::default());
    world.insert_resource(Score(99));
    servers.run(70);
    let world = servers.standby();
    assert_eq!(world.get(entity), Some(&Health(3)));
    let gun = all::<Gun>(world)[0];
    world.despawn(gun);
    servers.run(70);

    let world = servers.standby();
    assert!(world.contains_resource::<StandbyServer<Range>>());
    assert!(world.get_entity(stray).is_err());
    assert_eq!((all::<Gun>(world).len(), world.resource::<Score>()), (2, &Score(2)));
}

#[test]
fn a_standby_with_another_key_is_removed_and_says_why() {
    let (Succession { mut rig, .. }, _) = under_way();
    rig.host().accept_standby(key()).unwrap();
    let mut app = app(PublishPlugin::<Range>::default(), lasting);
    let settings = StandbySettings::new(StandbyKey::new(&[1; 16]).unwrap(), "nowhere");
    let (game, link) = (Range::new(app.world()), rig.network.connect(link(2)));
    let standby =
        StandbyServer::new(app.world(), game, Settings::default(), settings, link, Offline);
    app.insert_resource(standby.unwrap());

    rig.run_until(|_| {
        app.update();
        !app.world().contains_resource::<StandbyServer<Range>>()
    });

    let ending = app.world_mut().resource_mut::<Messages<StandbyEnded>>().drain().next();
    assert!(
        matches!(ending, Some(StandbyEnded { error: StandbyError::WrongKey, .. })),
        "{ending:?}"
    );
    assert!(!app.world().contains_resource::<Server<Range>>());
}

#[test]
fn a_client_of_a_match_that_has_gone_back_runs_its_frames_as_new_ones() {
    let (mut servers, favourite) = under_way();
    let save = servers.rig.host().save().unwrap();
    servers.run(600);
    let twin = servers.rig.client(0).entities().entity(favourite);

    let mut rig = servers.restart_from(&save);
    rig.settle();
    take::<Fired>(rig.world(0));
    give(&mut rig, 0, Hands { fire: Button::tap(), ..Hands::default() });
    rig.settle();

    let notices = take::<ClientNotice>(rig.world(0));
    assert!(notices.contains(&ClientNotice(OwnerNotice::Rewound(save.frame()))));
    assert_eq!(take::<Fired>(rig.world(0)).len(), 2);
    assert_eq!(rig.client(0).entities().entity(favourite), twin);
}

#[test]
fn a_recording_that_begins_in_mid_match_plays_into_a_new_world() {
    let file = std::env::temp_dir().join(format!("revenant-bevy-mid-{}.rvnt", std::process::id()));
    let (Succession { mut rig, .. }, _) = under_way();
    rig.host().authority_mut().record(std::fs::File::create(&file).unwrap()).unwrap();
    rig.settle();
    rig.host().authority_mut().finish_recording().unwrap();
    let bytes = std::fs::read(&file).unwrap();
    std::fs::remove_file(file).unwrap();

    let mut app = app(PublishPlugin::<Range>::default(), lasting);
    let mut playback = Playback::new(Range::new(app.world()), bytes).unwrap();
    playback.advance_to(app.world_mut(), playback.replay().frames().end).unwrap();

    assert_eq!(playback.replay().first_difference(), None);
    assert_eq!(app.world().resource::<Distance>(), &Distance(10));
}
