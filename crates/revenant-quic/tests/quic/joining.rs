//! A whole crowd joins a real Authority over links that lose much or take long, and stays.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use revenant::*;
use revenant_quic::{Client, ClientBuilder, Impairment, Relay, Server};

use crate::harness::{LOOPBACK, closed, outcome};

const CROWD: usize = 40;
/// Longer than the silence that ends a link.
const STAY: Duration = Duration::from_secs(6);
/// It only ends a test that has already failed.
const PATIENCE: Duration = Duration::from_secs(120);

/// In how many frames a player's held button has counted.
#[derive(Component, Clone)]
struct Steps(u32);

struct Walk;

impl Game for Walk {
    type Input = bool;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Steps>().add::<Replicated>()?;
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut steps, player)) in world.query::<(&mut Steps, &ControlledBy)>() {
            if *step.input(player) {
                steps.0 += 1;
            }
        }
    }

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Steps(0), ControlledBy(owner))).unwrap();
        }
    }
}

fn link(rtt_ms: u64, loss: f64) -> Impairment {
    Impairment::default().rtt(Duration::from_millis(rtt_ms)).loss(loss)
}

/// An Authority, and a crowd of Owners who all hold their button.
struct Match {
    authority: Authority<Walk>,
    server: Server,
    players: Vec<(Owner<Walk>, Client)>,
    start: Instant,
    _relay: Relay,
}

impl Match {
    fn new(server: Server, link: Impairment) -> Self {
        let relay = Relay::start(&server.url(), link, 1).unwrap();
        let player = |_| {
            let owner = Owner::new(Walk, OwnerSettings::default()).unwrap();
            (owner, Client::connect(&relay.url()).unwrap())
        };
        Self {
            authority: Authority::new(Walk, Settings::default()).unwrap(),
            server,
            players: (0..CROWD).map(player).collect(),
            start: Instant::now(),
            _relay: relay,
        }
    }

    /// Runs until `done`, and fails as soon as any Owner is refused or dropped.
    fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            assert!(self.start.elapsed() < PATIENCE, "the match never got that far");
            self.authority.update(self.start.elapsed(), &mut self.server).unwrap();
            for (owner, client) in &mut self.players {
                let now = self.start.elapsed();
                if let Err(error) = owner.update(now, client, true) {
                    panic!("after {now:?}: {error}");
                }
            }
            sleep(Duration::from_millis(33));
        }
    }

    fn all_play(&self) -> bool {
        self.players.iter().all(|(owner, _)| owner.status() == Status::Playing)
    }

    fn all_have_walked(&self) -> bool {
        let steps = self.authority.world().read::<&Steps>();
        steps.filter(|(_, steps)| steps.0 >= 60).count() == CROWD
    }

    fn join_and_stay(&mut self) {
        self.run_until(Self::all_play);
        let joined = self.start.elapsed();
        println!("all play after {joined:.1?}");
        self.run_until(|game| game.start.elapsed() > joined + STAY);
        assert!(self.all_play());
        assert_eq!(self.authority.owners().count(), CROWD);
    }
}

#[test]
fn a_crowd_joins_and_plays_at_300_ms_and_a_fifth_lost() {
    let mut game = Match::new(Server::bind(LOOPBACK).unwrap(), link(300, 0.2));
    game.join_and_stay();
    game.run_until(Match::all_have_walked);
}

#[test]
fn a_crowd_joins_and_plays_at_100_ms_and_half_lost() {
    let mut game = Match::new(Server::bind(LOOPBACK).unwrap(), link(100, 0.5));
    game.join_and_stay();
    game.run_until(Match::all_have_walked);
}

#[test]
fn a_crowd_joins_and_plays_at_two_seconds_though_most_must_prove_their_address() {
    let server = Server::builder().handshakes_max(64).bind(LOOPBACK).unwrap();
    let mut game = Match::new(server, link(2000, 0.05));
    game.join_and_stay();
    game.run_until(Match::all_have_walked);
}

/// Connects a crowd, and waits until every link is open at both ends.
fn open_all(server: &mut Server, url: &str, builder: &ClientBuilder) -> Vec<Client> {
    let mut clients: Vec<_> = (0..CROWD).map(|_| builder.clone().connect(url).unwrap()).collect();
    for client in &mut clients {
        outcome(client).unwrap();
    }
    for _ in &clients {
        outcome(server).unwrap();
    }
    clients
}

#[test]
fn a_certificate_of_several_packets_arrives_where_half_are_lost() {
    // This is more than a server may send before the client's address is proved.
    let mut names: Vec<_> = (0..180).map(|number| format!("host-{number:04}.example")).collect();
    names.push("127.0.0.1".into());
    let made = rcgen::generate_simple_self_signed(names).unwrap();
    assert!(made.cert.der().len() > 3600);
    let directory = tempfile::TempDir::new().unwrap();
    let chain = directory.path().join("chain.pem");
    let key = directory.path().join("key.pem");
    fs::write(&chain, made.cert.pem()).unwrap();
    fs::write(&key, made.signing_key.serialize_pem()).unwrap();
    let mut server = Server::builder().certificate_pem_files(&chain, key).bind(LOOPBACK).unwrap();
    let relay = Relay::start(&server.url(), link(100, 0.5), 2).unwrap();

    open_all(&mut server, &relay.url(), &Client::builder().roots_pem_file(chain));
}

#[test]
fn links_with_nothing_to_send_stay_open_where_half_is_lost() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let relay = Relay::start(&server.url(), link(100, 0.5), 3).unwrap();
    let mut clients = open_all(&mut server, &relay.url(), &Client::builder());

    sleep(2 * STAY);

    relay.set(Impairment::default());
    drop(server);
    for client in &mut clients {
        assert_eq!(closed(client), "the server has shut down");
    }
}

#[test]
fn an_applicant_comes_with_the_address_that_it_connected_from() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let settings = Settings::default().wait_for_admission(PATIENCE);
    let mut authority = Authority::new(Walk, settings).unwrap();
    let mut players = [(); 2].map(|()| {
        let owner = Owner::new(Walk, OwnerSettings::default()).unwrap();
        (owner, Client::connect(&server.url()).unwrap())
    });

    let start = Instant::now();
    let mut addresses = Vec::new();
    while addresses.len() < 2 && start.elapsed() < PATIENCE {
        for (owner, client) in &mut players {
            owner.update(start.elapsed(), client, false).unwrap();
        }
        authority.update(start.elapsed(), &mut server).unwrap();
        addresses.extend(authority.applications().map(|applicant| applicant.address().unwrap()));
        sleep(Duration::from_millis(5));
    }

    assert!(addresses.iter().all(|address| address.ip().is_loopback()), "{addresses:?}");
    assert_ne!(addresses[0].port(), addresses[1].port());
}
