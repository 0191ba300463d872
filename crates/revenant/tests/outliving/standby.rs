//! Following a match, and taking it over.

use std::time::Duration;

use revenant::{
    Authority, Cause, Error, Notice, OwnerNotice, OwnerSettings, Settings, Standby, StandbyError,
    StandbyKey, StandbySettings, Standing, transport::Offline,
};
use revenant_sim::{Cluster, Conditions, Network, Player, Server};

use crate::mill::{Grain, MILL, Mill, Place, Sprite, link, played, throwing};

const FIRST: Server = Server::FIRST;
const LEASE: Duration = Duration::from_secs(1);

/// Adds a player, and a standby that is ready.
fn followed(mut cluster: Cluster<Mill>) -> (Cluster<Mill>, Player, Server) {
    let player = cluster.add_player(MILL, OwnerSettings::default(), link());
    cluster.run(60).unwrap();
    let standby = add_standby(&mut cluster);
    (cluster, player, standby)
}

fn add_standby(cluster: &mut Cluster<Mill>) -> Server {
    let standby = cluster.add_standby(MILL, Conditions::default().rtt(Duration::from_millis(20)));
    cluster.run_until(120, |cluster| cluster.is_ready(standby)).unwrap();
    cluster.run(20).unwrap();
    standby
}

fn without_lease(seed: u64) -> (Cluster<Mill>, Player, Server) {
    followed(Cluster::new(MILL, Settings::default(), seed))
}

fn with_lease(seed: u64) -> (Cluster<Mill>, Player, Server) {
    followed(Cluster::with_lease(MILL, Settings::default(), seed, LEASE))
}

fn horizon(cluster: &Cluster<Mill>, server: Server) -> u64 {
    cluster.authority(server).unwrap().horizon().number()
}

#[test]
fn a_player_follows_one_takeover_after_another_with_its_seat_ids_and_local_components() {
    let (mut cluster, player, mut standby) = without_lease(1);
    let id = cluster.owner(player).id();
    let rock = cluster.authority_mut(FIRST).unwrap().world_mut().spawn(Place(4.0)).unwrap();
    cluster.run(30).unwrap();
    cluster.owner_mut(player).world_mut().insert(rock, Sprite).unwrap();

    for term in 1..=3 {
        cluster.set_input(player, throwing());
        cluster.run(term).unwrap();
        cluster.kill(cluster.leader().unwrap());
        cluster
            .run_until(90, |cluster| cluster.leader() == Some(standby) && cluster.are_all_seated())
            .unwrap();

        let owner = cluster.owner(player);
        assert_eq!((owner.id(), owner.term()), (id, Some(term)));
        assert!(owner.world().has::<Sprite>(rock));
        assert!(
            !cluster
                .take_owner_notices(player)
                .iter()
                .any(|notice| matches!(notice, OwnerNotice::Rewound(_)))
        );
        standby = add_standby(&mut cluster);
    }
}

#[test]
fn a_standby_has_the_changes_from_outside_step() {
    let (mut cluster, _, standby) = without_lease(2);

    cluster.authority_mut(FIRST).unwrap().world_mut().insert_resource(Grain(1_000_000));
    cluster.run(100).unwrap();

    assert!(
        cluster.standby(standby).unwrap().world().unwrap().resource::<Grain>().unwrap().0
            > 1_000_000
    );
}

#[test]
fn a_resource_that_is_not_saved_costs_the_standby_only_once_it_exists() {
    let (mut cluster, _, standby) = without_lease(2);

    assert_eq!(cluster.authority_mut(FIRST).unwrap().world_mut().resource_mut::<String>(), None);
    cluster.run(20).unwrap();
    assert!(cluster.is_ready(standby));

    cluster.authority_mut(FIRST).unwrap().world_mut().insert_resource(String::new());
    cluster.run(20).unwrap();
    assert!(cluster.error(standby).unwrap().to_string().contains("String"));
}

#[test]
fn losing_the_standby_holds_commits_for_little_over_half_a_second_and_another_can_join() {
    let (mut cluster, _, standby) = with_lease(3);
    cluster.kill(standby);
    cluster.run(5).unwrap();
    let held_at = horizon(&cluster, FIRST);

    let ticks = cluster.run_until(120, |cluster| horizon(cluster, FIRST) > held_at).unwrap();

    assert!((20..=36).contains(&ticks), "{ticks}");
    assert!(
        cluster
            .take_notices(FIRST)
            .iter()
            .any(|notice| matches!(notice, Notice::StandbyLost { .. }))
    );
    add_standby(&mut cluster);
}

#[test]
fn a_standby_whose_frames_differ_gives_up_and_the_match_goes_on() {
    let mut cluster = Cluster::with_lease(MILL, Settings::default(), 4, LEASE);
    let standby = cluster.add_standby(Mill { is_patched: true }, Conditions::default());

    cluster.run(200).unwrap();

    assert!(
        matches!(cluster.error(standby), Some(StandbyError::Diverged(_))),
        "{:?}",
        cluster.error(standby)
    );
    assert!(horizon(&cluster, FIRST) > 180);
}

#[test]
fn an_upgrade_with_other_rules_takes_the_match_at_the_frame_where_it_stopped() {
    let (mut cluster, player, standby) = with_lease(5);
    let upgrade = cluster.add_upgrade(Mill { is_patched: true }, Conditions::default());
    cluster.run(20).unwrap();

    cluster.authority_mut(FIRST).unwrap().hand_over().unwrap();
    cluster.run_until(60, |cluster| cluster.leader() == Some(upgrade)).unwrap();

    let [old, new] = [FIRST, upgrade].map(|server| cluster.authority(server).unwrap());
    assert_eq!(
        (old.standing(), old.present(), old.world().checksum()),
        (Standing::StoodDown, new.present(), new.world().checksum())
    );
    assert!(matches!(
        cluster.error(standby),
        Some(StandbyError::Disconnected { cause: Cause::Replaced, .. })
    ));
    cluster.run_until(60, Cluster::are_all_seated).unwrap();
    assert_eq!(cluster.owner(player).term(), Some(1));
}

#[test]
fn a_server_that_went_on_alone_and_then_died_is_not_succeeded() {
    let (mut cluster, _, standby) = with_lease(6);
    cluster.cut_off_standby(standby, true);
    cluster.cut_off_keeper(standby, true);
    cluster.run(90).unwrap();

    cluster.kill(FIRST);
    cluster.cut_off_keeper(standby, false);
    cluster.run(200).unwrap();

    assert!(matches!(cluster.error(standby), Some(StandbyError::NotHeir)));
}

#[test]
fn a_standby_that_hears_of_its_dismissal_as_it_inherits_the_lease_takes_over() {
    for ticks_apart in 0..6 {
        let (mut cluster, _, standby) = with_lease(6);
        cluster.cut_off_standby(standby, true);
        for server in [FIRST, standby] {
            cluster.cut_off_keeper(server, true);
        }
        cluster.run(120).unwrap();

        cluster.cut_off_keeper(standby, false);
        cluster.run(ticks_apart).unwrap();
        cluster.cut_off_standby(standby, false);
        cluster.run(10).unwrap();
        cluster.cut_off_keeper(FIRST, false);

        cluster
            .run_until(200, |cluster| cluster.leader() == Some(standby) && cluster.are_all_seated())
            .unwrap();
    }
}

#[test]
fn a_server_that_hangs_and_wakes_stands_down() {
    let (mut cluster, _, standby) = with_lease(7);
    cluster.cut_off_standby(standby, true);
    cluster.freeze(FIRST, true);
    cluster.run(120).unwrap();

    cluster.freeze(FIRST, false);
    cluster.run(30).unwrap();

    assert_eq!(cluster.authority(FIRST).unwrap().standing(), Standing::StoodDown);
    assert!(cluster.leader() == Some(standby) && cluster.are_all_seated());
}

#[test]
fn a_standby_that_has_stalled_takes_over_only_once_it_has_heard_that_it_is_still_followed() {
    for (stall_ticks, is_dropped) in [(25, false), (60, true)] {
        let (mut cluster, _, standby) = without_lease(9);
        cluster.freeze(standby, true);
        cluster.cut_off_standby(standby, is_dropped);
        cluster.run(stall_ticks).unwrap();

        cluster.freeze(standby, false);
        cluster.run(60).unwrap();
        cluster.kill(FIRST);
        cluster.run(60).unwrap();

        assert_eq!(cluster.leader(), (!is_dropped).then_some(standby));
    }
}

#[test]
fn an_invited_players_key_is_withdrawn_when_it_is_kicked() {
    let mut game = played(1);
    let player = game.players().next().unwrap();
    let id = game.id(player);
    game.authority_mut().invite_standby(id).unwrap();
    game.run(20);
    let settings = StandbySettings::new(game.owner(player).standby_key().unwrap(), "here");
    let mut standby = Standby::new(MILL, Settings::default(), settings).unwrap();
    let mut link = game.network().connect(Conditions::default());

    let error = (0..100).find_map(|tick| {
        if tick == 60 {
            assert!(game.authority().standby_stats().unwrap().is_ready);
            game.authority_mut().kick(id, "cheating").unwrap();
        }
        game.tick();
        standby.update(game.network().now(), &mut link, &mut Offline).err()
    });

    assert!(
        matches!(error, Some(StandbyError::Disconnected { cause: Cause::NotAdmitted, .. })),
        "{error:?}"
    );
}

#[test]
fn without_a_lease_a_cut_between_the_two_leaves_two_authorities() {
    let (mut cluster, _, standby) = without_lease(8);

    cluster.cut_off_standby(standby, true);

    assert!(cluster.run(120).unwrap_err().claim.contains("takes back nothing"));
}

/// How a standby with the key `[1; 16]` fares at an Authority that has this one.
fn refusal(key: Option<[u8; 16]>) -> StandbyError {
    let network = Network::new(9);
    let (mut listener, mut link) = (network.listener(), network.connect(Conditions::default()));
    let mut authority = Authority::new(MILL, Settings::default()).unwrap();
    if let Some(key) = key {
        authority.accept_standby(StandbyKey::new(&key).unwrap()).unwrap();
    }
    let settings = StandbySettings::new(StandbyKey::new(&[1; 16]).unwrap(), "here");
    let mut standby = Standby::new(MILL, Settings::default(), settings).unwrap();
    let error = (1..30).map(|tick| Duration::from_millis(16 * tick)).find_map(|now| {
        network.advance_to(now);
        authority.update(now, &mut listener).unwrap();
        assert!(authority.standby_stats().is_none() && standby.world().is_none());
        standby.update(now, &mut link, &mut Offline).err()
    });
    assert!(matches!(authority.hand_over(), Err(Error::NoStandby)));
    assert!(matches!(standby.take_over(), Err(StandbyError::NotChosen)));
    error.unwrap()
}

#[test]
fn a_standby_without_the_key_is_sent_nothing_of_the_match() {
    assert!(matches!(refusal(Some([2; 16])), StandbyError::WrongKey));
    assert!(matches!(refusal(None), StandbyError::Disconnected { cause: Cause::NotAdmitted, .. }));
    assert!(StandbyKey::new(b"too short").is_err());
}
