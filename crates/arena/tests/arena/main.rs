//! The arena, played in virtual time.

mod recorded;

use std::time::Duration;

use arena::{
    Arena, Beam, Bot, Bullet, Controls, Heading, Health, Name, Pickup, Player, Position, Round,
    Ship, Turret, TurretBase,
};
use glam::Vec2;
use revenant::{Button, Entity, EventStatus, Frame, OwnerSettings, Settings};
use revenant_sim::{Conditions, Match};

fn link(rtt_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(rtt_ms))
}

/// Six bots, one of whose inputs all arrive late, play 15 seconds and come to rest.
fn played(settings: Settings, seed: u64) -> Match<Arena> {
    let mut game = Match::new(Arena::ending_at(Frame::new(900)), settings.seed(seed), seed);
    let rough = link(100).jitter(Duration::from_millis(10)).loss(0.02);
    let margins = [-4.0, 1.25, 1.25, 1.25, 1.25, 1.25];
    let players = margins.map(|at| game.add(OwnerSettings::default().input_margin(at), rough));
    let mut bots: Vec<Bot> = (0..players.len()).map(Bot::new).collect();
    for _ in 0..1050 {
        for (bot, player) in bots.iter_mut().zip(players) {
            let controls = bot.play(game.owner_mut(player));
            game.set_input(player, controls);
        }
        game.tick();
    }
    game
}

fn ship(game: &Match<Arena>, player: revenant_sim::Player) -> Entity {
    Ship::of(game.authority().world(), game.id(player)).expect("the player has a ship")
}

/// Runs one tick with nothing in the arena that could hurt or mend a ship.
fn tick_undisturbed(game: &mut Match<Arena>) {
    let world = game.authority_mut().world_mut();
    let bases = world.read::<&TurretBase>().map(|(entity, _)| entity);
    let props: Vec<Entity> = bases.chain(world.read::<&Pickup>().map(|(e, _)| e)).collect();
    props.into_iter().for_each(|prop| _ = world.despawn(prop));
    game.tick();
}

#[test]
fn a_round_of_bots_comes_to_rest_in_agreement() {
    for seed in 0..6 {
        let settings = Settings::default();
        let game =
            played(if seed % 2 == 0 { settings.grid(Arena::grid()) } else { settings }, seed);

        assert_eq!(game.disagreement(), None, "seed {seed}");
        let (stats, world) = (game.authority().stats(), game.authority().world());
        assert!(stats.rollbacks > 0 && stats.revived > 0 && stats.slots_reused > 0, "{stats:?}");
        assert!(world.read::<&Position>().count() > 20);
        assert!(Round::of(world).unwrap().leaders[0].score >= 10, "nobody was destroyed");
        let owners = game.players().map(|player| game.owner(player).stats());
        let (kept, all) = owners.fold((0, 0), |(kept, all), stats| {
            (kept + stats.predicted_spawns_kept, all + stats.predicted_spawns)
        });
        println!("seed {seed}: {kept} of {all} kept, {stats:?}");
        assert!(all > 100 && kept * 10 >= all * 9, "seed {seed}: {kept} of {all} kept");
    }
}

#[test]
fn every_frame_replays_to_the_same_state() {
    let game = played(Settings::default().check_determinism(true), 7);
    assert_eq!(game.disagreement(), None);
}

#[test]
fn bots_introduce_themselves_to_everyone() {
    let game = played(Settings::default(), 8);
    let world = game.owner(game.players().next().unwrap()).world();
    for (number, player) in game.players().enumerate() {
        let entity = Player::of(world, game.id(player)).unwrap();
        assert_eq!(world.get(entity), Some(&Name(format!("Bot {number}"))));
    }
}

#[test]
fn bullets_that_hit_cause_their_shooter_no_correction() {
    let mut game = Match::new(Arena::default(), Settings::default(), 1);
    let (shooter, victim) = (game.join(link(150)), game.join(link(20)));
    (0..90).for_each(|_| tick_undisturbed(&mut game));
    let (gunship, target) = (ship(&game, shooter), ship(&game, victim));
    let world = game.authority_mut().world_mut();
    world.insert(gunship, (Position(Vec2::ZERO), Heading(0))).unwrap();
    world.insert(target, Position(Vec2::new(8.0, 0.0))).unwrap();
    (0..60).for_each(|_| tick_undisturbed(&mut game));
    let before = game.owner(shooter).stats().corrections;

    game.set_input(shooter, Controls { fire: Button::hold(true), ..Controls::default() });
    (0..300).for_each(|_| tick_undisturbed(&mut game));

    assert!(!game.authority().world().is_alive(target));
    assert_ne!(ship(&game, victim), target, "the victim has respawned");
    assert!(game.owner(shooter).world().read::<&Bullet>().count() > 0);
    assert_eq!(game.owner(shooter).stats().corrections, before);
}

#[test]
fn a_beam_hits_where_its_shooter_saw_the_target() {
    let mut game = Match::new(Arena::default(), Settings::default(), 2);
    let (shooter, runner) = (game.join(link(200)), game.join(link(20)));
    (0..90).for_each(|_| tick_undisturbed(&mut game));
    let (gunship, target) = (ship(&game, shooter), ship(&game, runner));
    let world = game.authority_mut().world_mut();
    world.insert(gunship, (Position(Vec2::ZERO), Heading(0))).unwrap();
    let start = (Position(Vec2::new(15.0, -20.0)), Heading(Heading::STEPS / 4), Health::FULL);
    world.insert(target, start).unwrap();
    (0..60).for_each(|_| tick_undisturbed(&mut game));
    game.set_input(runner, Controls { thrust: true, ..Controls::default() });
    let seen_y =
        |game: &Match<Arena>| game.owner(shooter).view().get::<Position>(target).unwrap().0.y;
    while seen_y(&game) < 0.0 {
        tick_undisturbed(&mut game);
    }

    game.set_input(shooter, Controls { beam: Button::tap(), ..Controls::default() });
    let mut reports = Vec::new();
    for _ in 0..60 {
        tick_undisturbed(&mut game);
        reports.extend(game.owner(shooter).events::<Beam>().map(|r| (r.status, r.event.hit)));
    }

    let hit = Some(target);
    assert_eq!(reports, [(EventStatus::Predicted, hit), (EventStatus::Confirmed, hit)]);
    assert_eq!(game.authority().world().get(target), Some(&Health(Health::FULL.0 - 1)));
}

#[test]
fn a_turret_falls_with_its_base() {
    let mut game = Match::new(Arena::default(), Settings::default(), 3);
    let player = game.join(link(50));
    game.run(60);
    let (construct, &turret) = game.owner(player).world().constructs::<Turret>().next().unwrap();
    assert!(game.owner(player).world().children(turret.base).eq(turret.guns));

    game.authority_mut().world_mut().despawn(turret.base);
    game.run(30);

    let world = game.owner(player).world();
    assert_eq!(world.resolve(construct), None);
    assert!(turret.guns.iter().all(|&gun| !world.is_alive(gun)));
}

#[test]
fn a_player_who_leaves_takes_its_ship_along() {
    let mut game = Match::new(Arena::default(), Settings::default(), 4);
    let (leaver, watcher) = (game.join(link(50)), game.join(link(50)));
    let owner = game.id(leaver);
    assert!(Ship::of(game.owner(watcher).world(), owner).is_some());

    game.leave(leaver);
    game.run(60);

    let world = game.owner(watcher).world();
    assert_eq!((Ship::of(world, owner), Player::of(world, owner)), (None, None));
}

#[test]
fn headings_point_where_sine_and_cosine_do() {
    for steps in 0..Heading::STEPS {
        let angle = f32::from(steps) / f32::from(Heading::STEPS) * std::f32::consts::TAU;
        assert!(Heading(steps).direction().distance(Vec2::from_angle(angle)) < 0.003);
    }
}

#[test]
fn a_flame_lit_in_the_frame_that_a_beam_destroys_its_ship_goes_with_it() {
    let mut game = Match::new(Arena::default(), Settings::default(), 2);
    let [shooter, victim] = [(); 2].map(|()| game.add(OwnerSettings::default(), link(20)));
    (0..120).for_each(|_| tick_undisturbed(&mut game));
    let (gunship, target) = (ship(&game, shooter), ship(&game, victim));
    let world = game.authority_mut().world_mut();
    world.insert(gunship, (Position(Vec2::ZERO), Heading(0))).unwrap();
    world.insert(target, (Position(Vec2::new(10.0, 0.0)), Health(1))).unwrap();
    (0..60).for_each(|_| tick_undisturbed(&mut game));

    assert_eq!(game.owner(shooter).present(), game.owner(victim).present());
    game.set_input(shooter, Controls { beam: Button::tap(), ..Controls::default() });
    game.set_input(victim, Controls { boost: Button::tap(), ..Controls::default() });
    game.run(30);
    assert!(!game.authority().world().is_alive(target));
    assert_eq!(game.authority().world().read::<&arena::Flame>().count(), 0);
}
