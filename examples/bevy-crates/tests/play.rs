//! The multiplayer form's own rules, played without a window.

#[path = "../src/bin/multi.rs"]
pub mod multi;
#[path = "../../../integrations/revenant-avian/tests/physics/rig.rs"]
mod rig;

use std::time::Duration;

use avian3d::prelude::*;
use bevy::prelude::*;
use multi::{Character, Controls, Crate, Crates};
use revenant::{Button, OwnerId, Settings, StandbyStatus, Status, disagreement};
use revenant_avian::dim3::NetPosition;
use revenant_bevy::{Client, ControlledBy, NetId, Server};
use revenant_sim::{PictureChecker, PictureReport, Player, Rng};
use rig::{Rig, link};

fn open(round_trip_ms: u64, margin: f32) -> Rig<Controls> {
    let mut rig = Rig::new(multi::rules, Settings::default(), 1);
    rig.join(link(round_trip_ms), margin);
    rig
}

fn crates(app: &mut App) -> Vec<Vec3> {
    let world = app.world_mut();
    let mut places = Vec::from_iter(
        world.query_filtered::<&Position, With<Crate>>().iter(world).map(|place| place.0),
    );
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    places
}

/// Crosses the yard in ever other directions and shoots, from frame 200 until `end`.
fn roam(frame: u64, end: u64) -> Controls {
    if !(200..end).contains(&frame) {
        return Controls::default();
    }
    let leg = (frame - 200) / 130;
    let heading = leg as f32 * 2.4 + (frame % 5) as f32 * 0.01;
    Controls {
        walk: Vec2::Y.rotate(Vec2::from_angle(heading)),
        shoot: Button::new(false, frame.is_multiple_of(23)),
    }
}

#[test]
fn ten_thousand_frames_of_walking_pushing_and_shooting_alone_need_no_correction() {
    let mut rig = open(150, 1.25);
    let mut frames_with_a_crate_moving = 0;

    for frame in 1..10_300 {
        let before = crates(&mut rig.server);
        rig.play_to(frame, |_, frame| roam(frame, 10_200));
        frames_with_a_crate_moving += u32::from(crates(&mut rig.server) != before);
    }

    let stats = rig.owner(0).stats();
    assert_eq!(stats.corrections, 0);
    assert!(stats.predicted_spawns > 400 && stats.predicted_spawns == stats.predicted_spawns_kept);
    assert!(frames_with_a_crate_moving > 1000, "{frames_with_a_crate_moving}");
    println!(
        "{frames_with_a_crate_moving} frames with a crate moving, {} bytes down",
        rig.authority().owner_stats(rig.owner(0).id().unwrap()).unwrap().bytes_sent
    );
}

#[test]
fn the_server_commits_the_same_state_whether_inputs_come_late_or_on_time() {
    let [on_time, late] = [1.25, -3.0].map(|margin| {
        let mut rig = open(150, margin);
        rig.play_to(830, |_, frame| roam(frame, 800));
        (rig.authority().stats().rollbacks, rig.state())
    });

    assert!(on_time.0 == 0 && late.0 > 500);
    assert_eq!(on_time.1, late.1);
}

/// Checks that the three worlds end alike, and returns what each player has seen on the way.
fn push_one_crate_together(loss: f64) -> [PictureReport; 2] {
    let mut rig = Rig::<Controls>::new(multi::rules, Settings::default(), 1);
    for _ in 0..2 {
        rig.join(link(150).jitter(Duration::from_millis(10)).loss(loss), 1.25);
        rig.rest_to(rig.authority().present().number() + 90);
    }
    let start = crates(&mut rig.server);
    let mut checker = PictureChecker::new(60, 60);
    checker.watch_motion(0.002, |position: &NetPosition| Position::from(*position).to_array());

    for _ in 0..700 {
        rig.tick(|client, frame| {
            let sway = ((frame / 20 + client as u64) % 2) as f32 * 0.4 - 0.2;
            let controls = Controls {
                walk: Vec2::new(sway, 1.0),
                shoot: Button::new(false, frame.is_multiple_of(50)),
            };
            if frame < 420 { controls } else { Controls::default() }
        });
        checker.look_at(rig.network.now(), rig.authority(), rig.owners().map(Some));
    }

    let end = crates(&mut rig.server);
    assert!(end.iter().any(|place| place.z < start[0].z - 3.0), "{end:?}");
    [0, 1].map(|client| {
        assert_eq!(crates(&mut rig.clients[client]), end);
        let report = checker.report(Player::nth(client));
        println!("{} corrections; {report}", rig.owner(client).stats().corrections);
        assert!(report.pictures > 500 && report.overshoot.checked > 100, "{report}");
        report
    })
}

#[test]
fn two_players_who_push_one_crate_converge_and_see_nothing_torn() {
    for report in push_one_crate_together(0.0) {
        assert_eq!((report.tearing.count, report.overshoot.count), (0, 0), "{report}");
        assert!(report.jumps.share() <= 0.01, "{report}");
    }
}

/// The bound is the simulator's for such a link.
#[test]
fn two_players_who_push_one_crate_converge_at_five_percent_loss() {
    for report in push_one_crate_together(0.05) {
        let flaws = [report.tearing, report.overshoot, report.jumps];
        assert!(flaws.iter().all(|flaw| flaw.share() <= 0.05), "{report}");
    }
}

/// Each crate and character of a client, with its id and its controller.
fn cast(app: &mut App) -> Vec<(NetId, Entity, Option<OwnerId>)> {
    let world = app.world_mut();
    let mut lasting = world
        .query_filtered::<(Entity, Option<&ControlledBy>), Or<(With<Crate>, With<Character>)>>();
    let ids = world.resource::<Client<Crates>>().entities();
    let mut cast = Vec::from_iter(
        lasting
            .iter(world)
            .map(|(entity, by)| (ids.id(entity).unwrap(), entity, by.map(Into::into))),
    );
    cast.sort();
    cast
}

fn character_places(server: &App, cast: &[(NetId, Entity, Option<OwnerId>)]) -> Vec<Vec3> {
    let ids = server.world().resource::<Server<Crates>>().entities();
    let characters = cast.iter().filter(|(.., by)| by.is_some());
    characters
        .map(|&(id, ..)| server.world().get::<Position>(ids.entity(id).unwrap()).unwrap().0)
        .collect()
}

fn survive_a_takeover(seed: u64) {
    let mut rng = Rng::new(seed);
    let mut rig = Rig::<Controls>::new(multi::rules, Settings::default().seed(seed), seed);
    for _ in 0..2 {
        let conditions = link(20 + rng.below(130)).jitter(Duration::from_millis(rng.below(20)));
        rig.join(conditions.loss(0.05 * rng.fraction()), 1.25);
    }
    rig.rest_to(20 + rng.below(60));
    rig.add_standby(link(1 + rng.below(10)));
    rig.rest_to(150);
    let walk = |walk: Vec2| {
        move |client: usize, frame: u64| Controls {
            walk,
            shoot: Button::new(false, (frame + client as u64 * 9).is_multiple_of(31)),
        }
    };
    // They reach the pyramid in frame 225.
    rig.play_to(240 + rng.below(40), walk(Vec2::Y));
    let crates_before = crates(&mut rig.server);
    rig.tick(walk(Vec2::Y));
    assert_ne!(crates(&mut rig.server), crates_before, "seed {seed}: no crate is moving");
    assert_eq!(rig.standby().standby().status(), StandbyStatus::Ready, "seed {seed}");
    let seats = Vec::from_iter(rig.owners().map(|owner| owner.id().unwrap()));
    let casts = [0, 1].map(|client| cast(&mut rig.clients[client]));
    let committed = rig.authority().horizon();

    rig.kill_server(walk(Vec2::Y));

    assert!(rig.authority().present() >= committed, "seed {seed}: a commit was lost");
    let taken_over = rig.authority().present().number();
    rig.play_to(taken_over + 120, walk(Vec2::Y));
    let places = character_places(&rig.server, &casts[0]);
    rig.play_to(taken_over + 190, walk(Vec2::NEG_Y));
    for (before, after) in places.into_iter().zip(character_places(&rig.server, &casts[0])) {
        assert!(
            after.z > before.z + 1.0,
            "seed {seed}: a player did not get from {before} to {after}"
        );
    }
    rig.rest_to(taken_over + 500);
    assert_eq!(casts[0].len(), 8);
    for (client, before) in casts.into_iter().enumerate() {
        let owner = rig.owner(client);
        let place = (owner.status(), owner.id(), owner.term());
        assert_eq!(place, (Status::Playing, Some(seats[client]), Some(1)), "seed {seed}");
        assert_eq!(disagreement(rig.authority(), owner), None, "seed {seed}");
        assert_eq!(cast(&mut rig.clients[client]), before, "seed {seed}");
        assert_eq!(crates(&mut rig.clients[client]), crates(&mut rig.server), "seed {seed}");
    }
}

/// `SEEDS` sets how many.
#[test]
fn players_who_push_crates_as_the_server_dies_go_on_in_their_seats_with_its_standby() {
    let seeds =
        std::env::var("SEEDS").map_or(2, |text| text.parse().expect("SEEDS must be a number"));
    (0..seeds).for_each(survive_a_takeover);
}

#[test]
fn the_multiplayer_form_is_at_most_forty_lines_longer_and_the_manual_quotes_both() {
    let forms = [include_str!("../src/bin/single.rs"), include_str!("../src/bin/multi.rs")];
    assert!(forms[1].lines().count() <= forms[0].lines().count() + 40);

    let quotes = include_str!("../../../docs/avian.md").split("<td>\n\n```rust,ignore\n").skip(1);
    let quotes = Vec::from_iter(quotes.map(|rest| rest.split("```").next().unwrap()));
    assert!(quotes.len() >= 2);
    for (quote, form) in quotes.into_iter().zip(forms.into_iter().cycle()) {
        assert!(form.contains(quote), "the manual has\n{quote}");
    }
}
