//! What a save holds, and what it refuses to lose.

use revenant::{
    Authority, Component, Entity, Game, InRooms, OwnerNotice, OwnerSettings, Room, Save, SaveError,
    Settings, StandbyKey, Standing, Step, World, WorldError,
};
use revenant_sim::{Cluster, Conditions, Match, Server};

use crate::mill::{
    Controls, Deliver, Grain, Ledger, MILL, Mill, Place, Sprite, Weight, link, played, run_frame,
};

fn resume(save: &Save) -> Authority<Mill> {
    Authority::resume(MILL, Settings::default(), &Save::from_bytes(&save.to_bytes()).unwrap())
        .unwrap()
}

#[test]
fn a_resumed_match_given_the_same_inputs_has_the_checksums_of_one_that_never_stopped() {
    for seed in 0..5 {
        let mut game = played(seed);
        for player in game.players() {
            game.set_input(player, Controls::default());
        }
        game.run(15);
        let mut resumed = resume(&game.authority().save().unwrap());

        for frame in 0..400 {
            while resumed.present() < game.authority().present() {
                run_frame(&mut resumed);
            }
            assert_eq!(
                resumed.world().checksum(),
                game.authority().world().checksum(),
                "{seed}, {frame}"
            );
            assert_eq!(resumed.world().resource::<Grain>(), game.authority().world().resource());
            game.authority_mut().command(&Deliver(frame % 5)).unwrap();
            resumed.command(&Deliver(frame % 5)).unwrap();
            game.tick();
        }
        assert!(resumed.world().entities().any(|entity| entity.version() > 1));
    }
}

#[test]
fn a_save_is_of_the_committed_world_and_not_of_the_present() {
    let mut game = played(1);
    game.freeze(game.players().next().unwrap(), true);
    game.run(10);
    let authority = game.authority();
    let committed = authority.committed();

    let resumed = resume(&authority.save().unwrap());

    assert!(committed.frame() + 3 < authority.present());
    assert_ne!(committed.checksum(), authority.world().checksum());
    assert_eq!(
        (resumed.present(), resumed.world().checksum()),
        (committed.frame(), committed.checksum())
    );
    assert!(resumed.world().entities().eq(committed.entities()));
    assert!(resumed.world().read::<&Weight>().eq(committed.iter::<Weight>()));
    assert_eq!(resumed.world().resource::<Grain>(), committed.resource());
    assert_eq!(
        Vec::from_iter(resumed.world().constructs::<Ledger>().map(|(_, ledger)| ledger.0)),
        [5]
    );
}

#[test]
fn a_large_save_takes_several_updates_and_holds_the_frame_that_it_began_in() {
    let mut authority = Authority::new(MILL, Settings::default()).unwrap();
    let spawn = |number| authority.world_mut().spawn((Place(0.0), Weight(number))).unwrap();
    let rocks = Vec::from_iter((0..100_000).map(spawn));
    run_frame(&mut authority);
    let checksum = authority.committed().checksum();

    authority.start_save().unwrap();
    let mut updates = 0;
    let save = loop {
        updates += 1;
        let world = authority.world_mut();
        world.despawn(rocks[rocks.len() - updates]);
        world.insert(rocks[90_000 + updates], Weight(0)).unwrap();
        run_frame(&mut authority);
        if let Some(save) = authority.take_save().unwrap() {
            break save;
        }
    };

    assert!(updates > 1);
    assert_eq!(resume(&save).world().checksum(), checksum);
}

#[test]
fn players_come_back_to_a_restarted_server_with_their_seats_secrets_and_local_components() {
    let mut cluster = Cluster::new(MILL, Settings::default(), 2);
    let [one, other] = [(); 2].map(|()| cluster.add_player(MILL, OwnerSettings::default(), link()));
    cluster.run_until(120, Cluster::are_all_seated).unwrap();
    let ids = [one, other].map(|player| cluster.owner(player).id().unwrap());
    let authority = cluster.authority_mut(Server::FIRST).unwrap();
    let [rock, secret] = [(); 2].map(|()| authority.world_mut().spawn(Place(1.0)).unwrap());
    authority.hide(ids[1], secret).unwrap();
    cluster.run(30).unwrap();
    cluster.owner_mut(one).world_mut().insert(rock, Sprite).unwrap();

    cluster.authority_mut(Server::FIRST).unwrap().stop();
    cluster.run(20).unwrap();
    let stopped = cluster.authority(Server::FIRST).unwrap();
    assert_eq!(stopped.standing(), Standing::Stopped);
    cluster.restart(Server::FIRST, MILL, &stopped.save().unwrap()).unwrap();
    cluster.run_until(120, Cluster::are_all_seated).unwrap();
    cluster.run(30).unwrap();

    assert_eq!([one, other].map(|player| cluster.owner(player).id().unwrap()), ids);
    assert_eq!(
        [one, other].map(|player| cluster.owner(player).world().is_alive(secret)),
        [true, false]
    );
    assert!(cluster.owner(one).world().has::<Sprite>(rock));
    assert!(
        !cluster
            .take_owner_notices(one)
            .iter()
            .any(|notice| matches!(notice, OwnerNotice::Rewound(_)))
    );
}

#[test]
fn an_id_that_an_older_save_gives_to_another_birth_keeps_nothing_of_the_first() {
    let mut cluster = Cluster::new(MILL, Settings::default(), 3);
    let player = cluster.add_player(MILL, OwnerSettings::default(), link());
    cluster.run(60).unwrap();
    let save = cluster.authority(Server::FIRST).unwrap().save().unwrap();
    let spawn = |cluster: &mut Cluster<Mill>, at| {
        cluster.authority_mut(Server::FIRST).unwrap().world_mut().spawn(Place(at)).unwrap()
    };
    let lost = spawn(&mut cluster, 1.0);
    cluster.run(30).unwrap();
    cluster.owner_mut(player).world_mut().insert(lost, Sprite).unwrap();

    cluster.restart(Server::FIRST, MILL, &save).unwrap();
    assert_eq!(spawn(&mut cluster, 2.0), lost);
    cluster.run(150).unwrap();

    assert!(cluster.take_owner_notices(player).contains(&OwnerNotice::Rewound(save.frame())));
    let world = cluster.owner(player).world();
    assert_eq!((world.get(lost), world.has::<Sprite>(lost)), (Some(&Place(2.0)), false));
}

#[test]
fn a_save_of_a_stopped_match_that_its_standby_went_on_with_tells_players_that_it_goes_back() {
    let mut cluster = Cluster::new(MILL, Settings::default(), 4);
    let player = cluster.add_player(MILL, OwnerSettings::default(), link());
    let standby = cluster.add_standby(MILL, Conditions::default());
    cluster.run(60).unwrap();
    cluster.authority_mut(Server::FIRST).unwrap().stop();
    cluster.run(20).unwrap();
    let save = cluster.authority(Server::FIRST).unwrap().save().unwrap();
    cluster.kill(Server::FIRST);
    cluster.run(150).unwrap();
    assert_eq!(cluster.owner(player).term(), Some(1));

    cluster.restart(standby, MILL, &save).unwrap();
    cluster.run(150).unwrap();

    assert!(cluster.take_owner_notices(player).contains(&OwnerNotice::Rewound(save.frame())));
}

#[test]
fn rooms_are_saved() {
    let mut game = Match::new(MILL, Settings::default(), 5);
    let [inside, outside] = [(); 2].map(|()| game.join(link())).map(|player| game.id(player));
    let room = Room(7);
    game.authority_mut().enter_room(inside, room).unwrap();
    let secret = game.authority_mut().world_mut().spawn(InRooms(vec![room])).unwrap();
    game.run(20);

    let mut resumed = resume(&game.authority().save().unwrap());
    run_frame(&mut resumed);

    assert_eq!([inside, outside].map(|owner| resumed.is_visible(owner, secret)), [true, false]);
}

#[derive(Clone, Debug, PartialEq)]
struct Paths(usize);

#[derive(Component, Clone)]
#[net(unsent)]
struct Solver;

#[derive(Component, Clone)]
struct Wall {
    #[net(skip)]
    _mesh: u32,
}

struct Maze {
    has_hooks: bool,
}

fn find_paths(world: &mut World) {
    world.insert_resource(Paths(world.read::<&Wall>().count()));
}

impl Game for Maze {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Solver>();
        world.component::<Wall>();
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        if self.has_hooks {
            world.rebuild::<Paths>(find_paths)?;
            world.rebuild::<Wall>(|_| {})?;
            world.rebuild::<Solver>(|world| {
                for wall in Vec::<Entity>::from_iter(world.entities()) {
                    world.insert(wall, Solver).unwrap();
                }
            })?;
        }
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        step.spawn((Wall { _mesh: 1 }, Solver)).unwrap();
        find_paths(world);
    }
}

fn maze(has_hooks: bool) -> Authority<Maze> {
    let mut authority = Authority::new(Maze { has_hooks }, Settings::default()).unwrap();
    (0..3).for_each(|_| run_frame(&mut authority));
    authority
}

#[test]
fn saving_or_accepting_a_standby_names_all_state_that_would_be_lost() {
    let mut authority = maze(false);
    let key = StandbyKey::new(&[7; 16]).unwrap();

    for refusal in
        [authority.save().map(drop), authority.start_save(), authority.accept_standby(key)]
    {
        let Err(SaveError::Unsaved { names, .. }) = refusal else { panic!("{refusal:?}") };
        assert_eq!(names.len(), 3, "{names:?}");
        assert!(
            names[0].contains("Paths") && names[1].contains("mesh") && names[2].contains("Solver"),
            "{names:?}"
        );
    }
}

#[test]
fn hooks_rebuild_what_has_no_encoding() {
    let save = maze(true).save().unwrap();

    let resumed = Authority::resume(Maze { has_hooks: true }, Settings::default(), &save).unwrap();

    assert_eq!(resumed.world().resource(), Some(&Paths(3)));
    assert_eq!(resumed.world().read::<&Solver>().count(), 3);
}

#[test]
fn another_games_save_and_another_frame_rate_are_refused_by_name() {
    let foreign = Authority::resume(MILL, Settings::default(), &maze(true).save().unwrap());
    let save = played(6).authority().save().unwrap();
    let slower = Authority::resume(MILL, Settings::default().frame_rate(30).send_rate(30), &save);

    assert!(
        matches!(&foreign, Err(SaveError::Schema(error)) if error.path() == "Wall"),
        "{foreign:?}"
    );
    assert!(slower.unwrap_err().to_string().contains("frame_rate"));
}
