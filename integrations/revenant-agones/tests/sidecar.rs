//! The official SDK against a stand-in sidecar, each on a loopback port of its own.

use std::{
    net::TcpListener,
    thread::{self, sleep},
    time::{Duration, Instant},
};

use revenant::{
    Authority, Game, Owner, OwnerSettings, Status, Step, World, WorldError, transport::Memory,
};
use revenant_agones::{Agones, Error, Settings, StandIn};
use revenant_sim::{Conditions, Match};

const PERIOD: Duration = Duration::from_millis(5);

#[derive(Clone)]
struct Lobby;

impl Game for Lobby {
    type Input = ();

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

fn settings(port: u16) -> Settings {
    Settings::default().port(port).report_period(PERIOD).catch_sigterm(false)
}

fn connected() -> (StandIn, Agones, Match<Lobby>) {
    let sidecar = StandIn::start().unwrap();
    sidecar.add_counter("players", 4);
    let agones = Agones::connect_with(settings(sidecar.port())).unwrap();
    (sidecar, agones, Match::new(Lobby, revenant::Settings::default(), 0))
}

/// Runs a game's loop until `done`.
#[track_caller]
fn serve(agones: &Agones, game: &mut Match<Lobby>, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting");
        game.tick();
        agones.update(game.authority());
        sleep(PERIOD / 5);
    }
}

#[test]
fn a_server_goes_from_scheduled_through_ready_and_allocated_to_shutdown() {
    let (sidecar, agones, mut game) = connected();
    assert_eq!(sidecar.state(), "Scheduled");
    agones.annotate("url", "somewhere").unwrap();
    agones.ready().unwrap();
    assert_eq!(sidecar.state(), "Ready");
    assert_eq!(sidecar.annotation("url").as_deref(), Some("somewhere"));
    assert!(!agones.is_allocated());

    sidecar.set_state("Allocated");
    serve(&agones, &mut game, || agones.is_allocated());
    assert!(!agones.is_terminating());
    assert_eq!(agones.take_errors().count(), 0);
    agones.shutdown().unwrap();
    assert_eq!(sidecar.state(), "Shutdown");
}

#[test]
fn connecting_waits_for_the_sidecar_and_then_for_an_address() {
    let sidecar = StandIn::start().unwrap();
    sidecar.set_down(true);
    sidecar.set_address("");
    sidecar.add_port("game", 7123);
    let settings = settings(sidecar.port());
    let connecting = thread::spawn(|| Agones::connect_with(settings));
    sleep(Duration::from_millis(200));
    sidecar.set_down(false);
    sleep(Duration::from_millis(400));
    sidecar.set_address("node.test");

    let agones = connecting.join().unwrap().unwrap();
    assert_eq!(agones.address(), "node.test");
    assert_eq!(agones.ports().collect::<Vec<_>>(), [("game", 7123)]);
}

#[test]
fn health_is_reported_only_while_the_loop_runs() {
    let (sidecar, agones, mut game) = connected();
    sleep(PERIOD * 40);
    assert_eq!(sidecar.health_pings(), 0);
    agones.update(game.authority());
    sleep(PERIOD * 40);
    assert!(sidecar.health_pings() <= 1);
    serve(&agones, &mut game, || sidecar.health_pings() >= 10);
}

#[test]
fn the_player_count_follows_the_seats() {
    let (sidecar, agones, mut game) = connected();
    let [first, _] = [(); 2].map(|()| game.join(Conditions::default()));
    serve(&agones, &mut game, || sidecar.counter("players") == Some(2));
    game.leave(first);
    serve(&agones, &mut game, || sidecar.counter("players") == Some(1));
}

#[test]
fn a_counter_that_the_manifest_lacks_is_named_once() {
    let (sidecar, _, mut game) = connected();
    let agones = Agones::connect_with(settings(sidecar.port()).player_counter(Some("pilots")));
    let (agones, mut errors) = (agones.unwrap(), Vec::new());
    serve(&agones, &mut game, || {
        errors.extend(agones.take_errors().map(|error| error.to_string()));
        !errors.is_empty() && sidecar.health_pings() >= 20
    });
    assert_eq!(errors.len(), 1);
    assert!(errors[0].contains(r#"did not set the GameServer's Counter "pilots""#), "{errors:?}");
}

#[test]
fn reports_resume_after_an_outage() {
    let (sidecar, agones, mut game) = connected();
    serve(&agones, &mut game, || sidecar.health_pings() > 0);
    sidecar.set_down(true);
    game.join(Conditions::default());
    let mut failures = 0;
    serve(&agones, &mut game, || {
        failures += agones.take_errors().count();
        failures == 2
    });
    let error = agones.ready().unwrap_err().to_string();
    assert!(error.contains("mark the server Ready: the stand-in is down"), "{error}");

    let pings = sidecar.health_pings();
    sidecar.set_state("Shutdown");
    sidecar.set_down(false);
    serve(&agones, &mut game, || {
        let has_count = sidecar.counter("players") == Some(1);
        has_count && sidecar.health_pings() > pings + 3 && agones.is_terminating()
    });
}

#[test]
fn ending_the_match_tells_the_players_why() {
    let (sidecar, agones, _) = connected();
    let (mut listener, mut link) = Memory::pair();
    let mut authority = Authority::new(Lobby, revenant::Settings::default()).unwrap();
    let mut owner = Owner::new(Lobby, OwnerSettings::default()).unwrap();
    let at = |tick| Duration::from_secs(tick) / 60;
    for tick in 0..60 {
        authority.update(at(tick), &mut listener).unwrap();
        owner.update(at(tick), &mut link, ()).unwrap();
    }
    assert_eq!(owner.status(), Status::Playing);

    agones.end_match(&mut authority, at(60), &mut listener, "time is up").unwrap();
    assert_eq!(sidecar.state(), "Shutdown");
    let error = owner.update(at(60), &mut link, ()).unwrap_err();
    assert!(error.to_string().contains("time is up"), "{error}");
}

#[test]
fn a_port_where_no_sidecar_answers_is_named() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    let error = Agones::connect_with(settings(port).timeout(PERIOD * 40)).unwrap_err();
    assert!(matches!(error, Error::Unreachable { .. }));
    assert!(
        error.to_string().starts_with(&format!("no Agones sidecar answered on 127.0.0.1:{port}"))
    );
}

#[test]
fn a_ready_server_allocates_itself_for_a_player_only_if_it_is_set_to() {
    for allocates in [false, true] {
        let (sidecar, _, mut game) = connected();
        let agones = Agones::connect_with(settings(sidecar.port()).allocate_on_join(allocates));
        let agones = agones.unwrap();
        agones.ready().unwrap();
        serve(&agones, &mut game, || sidecar.health_pings() >= 30);
        assert_eq!(sidecar.state(), "Ready");

        game.join(Conditions::default());
        serve(&agones, &mut game, || {
            sidecar.health_pings() >= 90 && agones.is_allocated() == allocates
        });

        assert_eq!(sidecar.state(), if allocates { "Allocated" } else { "Ready" });
    }
}

#[test]
fn the_local_sdk_server_is_not_asked_for_a_counter_that_it_cannot_have() {
    let (sidecar, (.., mut game)) = (StandIn::start_local().unwrap(), connected());
    let agones = Agones::connect_with(settings(sidecar.port())).unwrap();

    serve(&agones, &mut game, || sidecar.health_pings() >= 20);

    assert!(agones.is_local());
    assert_eq!(agones.take_errors().count(), 0);
}

#[test]
fn the_pods_address_is_waited_for() {
    let (sidecar, agones, _) = connected();

    let asking = thread::spawn(move || agones.pod_address());
    sleep(Duration::from_millis(200));
    sidecar.add_pod_address("10.0.0.7");

    assert_eq!(asking.join().unwrap().unwrap(), "10.0.0.7");
}

#[test]
fn an_annotation_in_the_background_is_set_or_its_failure_reported() {
    let (sidecar, agones, mut game) = connected();
    agones.annotate_in_background("url", "newer");
    serve(&agones, &mut game, || sidecar.annotation("url").is_some());

    sidecar.set_down(true);
    agones.annotate_in_background("url", "newest");

    let is_of_it = |error: Error| error.to_string().contains("set an annotation");
    serve(&agones, &mut game, || agones.take_errors().any(is_of_it));
    assert_eq!(sidecar.annotation("url").as_deref(), Some("newer"));
}
